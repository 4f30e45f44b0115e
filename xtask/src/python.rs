//! The Python environment in `.venv`, which holds Anki, the MCP client and the linters.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use crate::shell::{Result, program, root, run};

const REQUIREMENTS: &str = "tests/requirements.txt";

pub fn interpreter() -> PathBuf {
    root().join(if cfg!(windows) { ".venv/Scripts/python.exe" } else { ".venv/bin/python" })
}

pub fn module(name: &str) -> Command {
    let mut command = program(interpreter());
    command.args(["-m", name]);
    command
}

pub fn pytest() -> Command {
    let mut command = module("pytest");
    command.args(["--numprocesses", "auto", "--maxprocesses", "4"]);
    command
}

/// Makes the environment, or brings it up to date with the requirements.
pub fn prepare() -> Result {
    let wanted = fs::read(root().join(REQUIREMENTS))?;
    let record = root().join(".venv/installed-requirements.txt");
    if fs::read(&record).is_ok_and(|installed| installed == wanted) {
        return Ok(());
    }
    // An attempt that was cut short can leave an interpreter without pip.
    if !module("pip").arg("--version").output().is_ok_and(|output| output.status.success()) {
        let system_python = if cfg!(windows) { "python" } else { "python3" };
        run(program(system_python).args(["-m", "venv", ".venv"]))?;
    }
    let install = ["install", "--quiet", "--disable-pip-version-check", "-r", REQUIREMENTS];
    run(module("pip").args(install))?;
    Ok(fs::write(record, wanted)?)
}
