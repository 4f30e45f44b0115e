//! `cardwright addon`: all the thinking behind Anki's add-on, whose Python only relays and draws.

mod adopt;
mod decks;
pub mod files;
mod merge;
pub mod settings;

use std::path::PathBuf;
use std::{io, process, thread};

use cardwright_anki::Anki;
use cardwright_core::Result;
use cardwright_engine::Source;
use cardwright_server::Server;
use clap::Subcommand;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::cli::Product;
use crate::exit::{self, Failure};
use crate::setup::archive;
use crate::{listen, serve};

/// Those without arguments read a JSON request from standard input and print a JSON answer.
#[derive(Subcommand)]
pub enum AddonAction {
    /// Serve HTTP at the address in the settings, until standard input closes
    Serve { collection: PathBuf },
    /// Run a tool for the Activity tab, with its arguments on standard input
    Call { collection: PathBuf, tool: String },
    /// Write the file that Anki installs, with this program inside
    Pack { file: PathBuf },
    /// Take over the settings of a replaced add-on, if the collection has none of its own
    Adopt,
    /// Read the settings, and say what they mean for each deck
    Load,
    /// Change unsaved settings as the deck tree asks
    Edit,
    /// Check and write the settings
    Save,
    /// Say where a client on this computer finds a host and port
    Locate,
    /// Combine what was typed into an editor with a change made behind it
    Merge,
}

pub fn run(action: AddonAction) -> Result<(), Failure> {
    match action {
        AddonAction::Serve { collection } => serve_http(collection),
        AddonAction::Call { collection, tool } => {
            let server = Server::new(Anki::new(Source::Collection(collection), false), &[])?;
            Ok(serve::call(&server, "Activity tab", &tool, "-".into())?)
        }
        AddonAction::Pack { file } => Ok(archive::write(&file, files::members()?)?),
        AddonAction::Adopt => answer(adopt::adopt),
        AddonAction::Load => answer(settings::load),
        AddonAction::Edit => answer(decks::edit),
        AddonAction::Save => answer(settings::save),
        AddonAction::Locate => answer(|address: settings::Address| Ok(address.local_url())),
        AddonAction::Merge => answer(merge::merge),
    }
}

fn answer<R: DeserializeOwned, A: Serialize>(act: fn(R) -> Result<A>) -> Result<(), Failure> {
    let respond =
        || exit::print(serde_json::to_string(&act(serde_json::from_reader(io::stdin().lock())?)?)?);
    Ok(respond()?)
}

fn serve_http(collection: PathBuf) -> Result<(), Failure> {
    // Settings that cannot be read close all access, and each call says why.
    let address = settings::Address::of(&settings::read(&collection).unwrap_or_default());
    let source = Source::Collection(collection);
    let anki = Anki::new(source.clone(), false);
    // A line says that Anki has reopened the collection. The pipe closes however Anki ends.
    thread::spawn(move || {
        for _ in io::stdin().lines().map_while(Result::ok) {
            let reopened = Anki::new(source.clone(), false);
            thread::spawn(move || reopened.warm_up());
        }
        process::exit(0);
    });
    // If this fails, the first call does it or says what is wrong.
    let _ = anki.warm_up();
    listen::run(Server::new(anki, &[])?, Product::Anki, Some(address.joined()), vec![])
}
