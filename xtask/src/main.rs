//! `cargo xtask TASK`: the project's tests, checks and packages.

mod python;
mod shell;
mod views;

use std::env;
use std::process::ExitCode;

use crate::shell::{Result, cargo, run};

const USAGE: &str = "\
cargo xtask test [PYTEST ARGUMENTS]   run all tests
cargo xtask lint                      check formatting, lints and types";

fn main() -> ExitCode {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let outcome = match arguments.split_first() {
        Some((task, rest)) if task == "test" => test(rest),
        Some((task, [])) if task == "lint" => lint(),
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
    run(python::module("pytest")
        .args(["--numprocesses", "auto", "--maxprocesses", "4"])
        .args(pytest_arguments))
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
