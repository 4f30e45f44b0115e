//! Building the packages for this platform, and testing them.

use std::env::consts::{ARCH, OS};
use std::{env, fs};

use crate::python;
use crate::shell::{Result, cargo, program, root, run};

const VERSION: &str = env!("CARGO_PKG_VERSION");

pub fn build() -> Result {
    build_into("dist", "release")
}

/// Optimising would take longer than all the tests, and changes nothing in how a package is made.
pub fn test() -> Result {
    build_into("target/test-dist", "dev")?;
    run(program("npm").args(["ci", "--ignore-scripts", "--prefix", "tests/dist"]))?;
    run(python::pytest().arg("tests/dist"))?;
    run(&mut program("actionlint"))
}

fn build_into(folder: &str, profile: &str) -> Result {
    python::prepare()?;
    let output = root().join(folder);
    if output.exists() {
        fs::remove_dir_all(&output)?;
    }
    run(python::module("maturin").args(["build", "--profile", profile, "--out", folder]))?;

    // The program packs itself, just as it does for the export button in the add-on.
    let pack = |arguments: &[&str], file: &str| {
        let program = ["run", "--quiet", "--locked", "--profile", profile, "--bin", "cardwright"];
        run(cargo().args(program).arg("--").args(arguments).arg(format!("{folder}/{file}")))
    };
    let bundle = |server: &str| format!("cardwright-{server}-{VERSION}-{OS}-{ARCH}.mcpb");
    pack(&["setup", "--bundle"], &bundle("anki"))?;
    pack(&["setup", "--mochi", "--bundle"], &bundle("mochi"))?;
    pack(&["addon", "pack"], "cardwright.ankiaddon")?;
    Ok(fs::write(output.join("server.json"), registry_entry())?)
}

/// The MCP registry names a server after the account that publishes it.
fn registry_entry() -> String {
    let owner = env::var("GITHUB_REPOSITORY_OWNER");
    let namespace = owner.map_or("local".to_owned(), |owner| format!("io.github.{owner}"));
    let template = include_str!("../../packaging/server.json");
    template.replace("@NAMESPACE@", &namespace).replace("@VERSION@", VERSION)
}
