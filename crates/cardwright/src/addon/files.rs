//! What the add-on's folder holds.

use std::env::consts::{ARCH, EXE_SUFFIX, OS};

use cardwright_core::Result;

use crate::setup::archive::{LICENSE, Member};

macro_rules! embedded {
    ($($path:literal),* $(,)?) => {
        &[
            ("bridge.py", cardwright_engine::BRIDGE_SOURCE),
            $(($path, include_str!(concat!("../../../../addon/", $path)))),*
        ]
    };
}

const FILES: &[(&str, &str)] = embedded![
    "__init__.py",
    "adding.py",
    "dialog/__init__.py",
    "dialog/activity.py",
    "dialog/clients.py",
    "dialog/permissions.py",
    "dialog/server.py",
    "dialog/widgets.py",
    "editors.py",
    "gate.py",
    "host.py",
    "lifecycle.py",
    "manifest.json",
    "notices.py",
    "pages.py",
    "patching.py",
    "program.py",
    "refresh.py",
    "reload.py",
    "rows.py",
    "scratch.py",
    "screen.py",
    "server.py",
    "sync.py",
    "threads.py",
    "worker.py",
];

/// The add-on with this very program. One add-on can hold the programs of several systems.
pub fn members() -> Result<Vec<Member>> {
    let program = Member::this_program(format!("bin/{OS}-{ARCH}/cardwright{EXE_SUFFIX}"))?;
    let texts = FILES.iter().chain(&[("LICENSE", LICENSE)]);
    Ok(texts.map(|(path, text)| Member::file(*path, *text)).chain([program]).collect())
}
