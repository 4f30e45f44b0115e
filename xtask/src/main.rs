//! `cargo xtask TASK`: the project's tests, checks and packages.

mod dist;
mod python;
mod shell;
mod views;

use std::env;
use std::process::ExitCode;

use crate::shell::{Result, cargo, run};

const USAGE: &str = "\
cargo xtask test [PYTEST ARGUMENTS]   run all tests
cargo xtask lint                      check formatting, lints and types
cargo xtask docs                      rewrite docs/tools.md and the snapshots of tool definitions
cargo xtask dist                      build this platform's packages into dist/
cargo xtask test-dist                 install debug builds of them, and try other people's clients";

fn main() -> ExitCode {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let outcome = match arguments.split_first() {
        Some((task, rest)) if task == "test" => test(rest),
        Some((task, [])) if task == "lint" => lint(),
        Some((task, [])) if task == "docs" => docs(),
        Some((task, [])) if task == "dist" => dist::build(),
        Some((task, [])) if task == "test-dist" => dist::test(),
        _ => Err(USAGE.into()),
    };
    outcome
        .inspect_err(|error| eprintln!("{error}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn test(pytest_arguments: &[String]) -> Result {
    python::prepare()?;
    views::prepare_if_possible()?;
    run(cargo().args(["build", "--locked"]))?;
    run(cargo().args(["test", "--locked"]).env("CARDWRIGHT_PYTHON", python::interpreter()))?;
    run(python::pytest().args(pytest_arguments))
}

fn docs() -> Result {
    run(cargo().args(["test", "--quiet", "--test", "tool_reference"]).env("UPDATE_EXPECT", "1"))
}

fn lint() -> Result {
    python::prepare()?;
    run(cargo().args(["fmt", "--all", "--check"]))?;
    run(cargo().args(["clippy", "--locked", "--workspace", "--all-targets", "--", "-Dwarnings"]))?;
    views::lint()?;
    run(python::module("ruff").args(["format", "--check"]))?;
    run(python::module("ruff").arg("check"))?;
    run(&mut python::module("mypy"))
}
