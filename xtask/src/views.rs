//! The Node.js tools that check and test `ui/`. Building the program needs none of them.

use std::fs;
use std::process::Command;

use crate::shell::{Result, program, root, run};

fn npm() -> Command {
    let mut command = program(if cfg!(windows) { "npm.cmd" } else { "npm" });
    command.current_dir(root().join("ui"));
    command
}

fn prepare() -> Result {
    let wanted = fs::read(root().join("ui/package-lock.json"))?;
    let record = root().join("ui/node_modules/installed-lock.json");
    if fs::read(&record).is_ok_and(|installed| installed == wanted) {
        return Ok(());
    }
    run(npm().args(["ci", "--ignore-scripts", "--no-audit", "--no-fund"]))?;
    Ok(fs::write(record, wanted)?)
}

/// Without Node.js, the tests of the views skip.
pub fn prepare_if_possible() -> Result {
    if npm().arg("--version").output().is_ok() { prepare() } else { Ok(()) }
}

pub fn lint() -> Result {
    prepare()?;
    run(npm().args(["run", "--silent", "lint"]))
}
