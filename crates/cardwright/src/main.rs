//! The `cardwright` program.

mod addon;
mod cli;
mod doctor;
mod exit;
mod listen;
mod serve;
mod setup;

use std::process::ExitCode;

use cardwright_anki::Anki;
use cardwright_mochi::Mochi;
use clap::{CommandFactory, Parser};

use crate::cli::{Cli, Command, Product};
use crate::exit::Failure;

fn main() -> ExitCode {
    run(Cli::parse().command).map_or_else(Failure::report, |()| ExitCode::SUCCESS)
}

fn run(command: Command) -> Result<(), Failure> {
    match command {
        Command::Anki { collection, options } => serve::run(
            Anki::new(collection.source()?, options.scope.read_only),
            Product::Anki,
            options,
        ),
        Command::Mochi { options } => {
            serve::run(Mochi::from_env(options.scope.read_only)?, Product::Mochi, options)
        }
        Command::Setup(options) => Ok(setup::run(&options)?),
        Command::Doctor(collection) => Ok(doctor::run(collection.source()?)?),
        Command::Addon { action } => addon::run(action),
        Command::Completions { shell } => {
            let mut script = vec![];
            clap_complete::generate(shell, &mut Cli::command(), "cardwright", &mut script);
            Ok(exit::print(String::from_utf8_lossy(&script))?)
        }
    }
}
