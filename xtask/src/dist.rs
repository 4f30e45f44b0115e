//! Building the packages for this platform into `dist/`, and testing them.

use std::env::{self, consts};
use std::fs;

use crate::python;
use crate::shell::{Result, cargo, program, root, run};

const VERSION: &str = env!("CARGO_PKG_VERSION");

pub fn build() -> Result {
    python::prepare()?;
    let dist = root().join("dist");
    if dist.exists() {
        fs::remove_dir_all(&dist)?;
    }
    run(python::module("maturin").args(["build", "--release", "--out", "dist"]))?;
    let platform = format!("{}-{}", consts::OS, consts::ARCH);
    let bundle = |product: &str| format!("dist/cardwright-{product}-{VERSION}-{platform}.mcpb");
    pack(&["setup", "--bundle", &bundle("anki")])?;
    pack(&["setup", "--bundle", &bundle("mochi"), "--mochi"])?;
    pack(&["addon", "pack", &format!("dist/cardwright-{VERSION}-{platform}.ankiaddon")])?;
    Ok(fs::write(dist.join("server.json"), registry_entry())?)
}

pub fn test() -> Result {
    build()?;
    run(program("npm").args(["ci", "--ignore-scripts", "--prefix", "tests/dist"]))?;
    let released = root().join("target/release/cardwright");
    run(python::pytest().arg("tests/dist").env("CARDWRIGHT_BIN", released))?;
    run(&mut program("actionlint"))
}

/// The program packs itself, just as it does for the export button in the add-on.
fn pack(arguments: &[&str]) -> Result {
    let program = ["run", "--quiet", "--release", "--locked", "--package", "cardwright"];
    run(cargo().args(program).arg("--").args(arguments))
}

/// The MCP registry names a server after the account that publishes it.
fn registry_entry() -> String {
    let owner = env::var("GITHUB_REPOSITORY_OWNER");
    let namespace = owner.map_or("local".to_owned(), |owner| format!("io.github.{owner}"));
    let template = include_str!("../../packaging/server.json");
    template.replace("@NAMESPACE@", &namespace).replace("@VERSION@", VERSION)
}
