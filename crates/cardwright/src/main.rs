//! The `cardwright` program.

mod account;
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

use crate::cli::{AnkiAction, Cli, Command, Product};
use crate::exit::Failure;

fn main() -> ExitCode {
    run(Cli::parse().command).map_or_else(Failure::report, |()| ExitCode::SUCCESS)
}

fn run(command: Command) -> Result<(), Failure> {
    match command {
        Command::Anki { collection, options, auto_sync, action } => {
            let source = collection.source()?;
            let action = match action {
                Some(AnkiAction::Account(action)) => return Ok(account::run(action, source)?),
                Some(AnkiAction::Shared(action)) => Some(action),
                None => None,
            };
            let anki = Anki::new(source, options.scope.read_only);
            let anki = if auto_sync { anki.syncing_automatically() } else { anki };
            serve::run(anki, Product::Anki, options, action)
        }
        Command::Mochi { options, action } => {
            let mochi = Mochi::from_env(options.scope.read_only)?;
            if action.is_none() {
                mochi.warm_up();
            }
            serve::run(mochi, Product::Mochi, options, action)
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
