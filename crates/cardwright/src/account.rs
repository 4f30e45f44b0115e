//! Signing in to a sync server and fetching the collection, on a machine that has no Anki.

use std::io::{self, IsTerminal};

use cardwright_anki::sync;
use cardwright_core::{Context, Result, names};
use cardwright_engine::Source;
use clap::Subcommand;
use indicatif::ProgressBar;
use url::Url;

use crate::exit::{note, print};

#[derive(Subcommand)]
pub enum AccountAction {
    /// Sign in to a sync server. The password is asked for, or read from standard input
    Login {
        user: String,
        /// A sync server of your own [default: AnkiWeb]
        #[arg(long, value_name = "URL")]
        server: Option<Url>,
    },
    /// Forget that sign-in
    Logout,
    /// Fill an empty collection from the sync server
    Download,
}

pub fn run(action: AccountAction, source: Source) -> Result<()> {
    match action {
        AccountAction::Login { user, server } => {
            let server = server.as_ref().map(Url::as_str);
            let collection = sync::sign_in(source, &user, &read_password()?, server)?;
            print(format_args!("Signed in for {}", collection.display()))
        }
        AccountAction::Logout if sync::sign_out(source.clone())? => print("Signed out."),
        AccountAction::Logout => print("There was no sign-in from the command line."),
        AccountAction::Download => {
            let progress = ProgressBar::new_spinner().with_message("Downloading");
            progress.tick();
            let notes = sync::download(source, &|media| {
                progress.set_message(media.to_owned());
                true
            })?;
            progress.finish_and_clear();
            print(format_args!("Downloaded {}.", names::counted(notes as usize, "note")))
        }
    }
}

/// Never an argument, which other users and the shell's history would see.
fn read_password() -> Result<String> {
    if io::stdin().is_terminal() {
        note("Password:");
        return console::Term::stderr().read_secure_line().could_not("read the password");
    }
    let line = io::stdin().lines().next().transpose().could_not("read the password")?;
    Ok(line.unwrap_or_default())
}
