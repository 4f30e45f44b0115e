//! Reading and writing `config.json` for the dialog.

use std::fs;
use std::io::ErrorKind;
use std::net::ToSocketAddrs;
use std::path::{Path, PathBuf};

use cardwright_core::policy::{PolicyReader, REMEMBERED_FILE, SETTINGS_FILE, Settings};
use cardwright_core::{Context, Error, Result, system};
use cardwright_engine::Location;
use serde::{Deserialize, Serialize};

use super::decks::{self, DeckList, DeckView};
use crate::cli::Product;

#[derive(Serialize, Deserialize)]
pub struct Address {
    host: String,
    pub port: u16,
}

impl Address {
    pub fn of(settings: &Settings) -> Self {
        Self {
            host: settings.host.clone().unwrap_or_else(|| "127.0.0.1".to_owned()),
            port: settings.port.unwrap_or(Product::Anki.default_port()),
        }
    }

    /// In the form that `--http` takes.
    pub fn joined(&self) -> String {
        let (host, port) = (self.host.trim_matches(['[', ']']), self.port);
        if host.contains(':') { format!("[{host}]:{port}") } else { format!("{host}:{port}") }
    }

    /// Where a client on this computer connects. Windows cannot connect to "every address".
    pub fn local_url(&self) -> String {
        let host = match self.host.trim_matches(['[', ']']) {
            "" | "0.0.0.0" => "127.0.0.1",
            "::" => "::1",
            host => host,
        };
        format!("http://{}", Self { host: host.to_owned(), port: self.port }.joined())
    }
}

#[derive(Deserialize)]
pub struct LoadRequest {
    collection: PathBuf,
    decks: DeckList,
}

#[derive(Serialize)]
pub struct Loaded {
    #[serde(flatten)]
    view: DeckView,
    address: Address,
    default_address: Address,
}

#[derive(Deserialize)]
pub struct SaveRequest {
    collection: PathBuf,
    settings: Settings,
}

pub fn folder_of(collection: &Path) -> PathBuf {
    Location { collection: collection.to_owned() }.data_folder()
}

pub fn read(collection: &Path) -> Result<Settings> {
    Ok(PolicyReader::new(false, "::").read(&folder_of(collection))?.settings.clone())
}

pub fn load(request: LoadRequest) -> Result<Loaded> {
    let policy = PolicyReader::new(false, "::").read(&folder_of(&request.collection))?;
    Ok(Loaded {
        view: decks::as_in_force(&policy, &request.decks)?,
        address: Address::of(&policy.settings),
        default_address: Address::of(&Settings::default()),
    })
}

pub fn save(request: SaveRequest) -> Result<()> {
    let address = Address::of(&request.settings);
    if address.joined().to_socket_addrs().is_err() {
        return Err(Error::invalid(format!(
            "Nothing was saved: '{}' is not a host. Use 127.0.0.1 for this computer alone.",
            address.host
        )));
    }
    let folder = folder_of(&request.collection);
    write(&folder, &request.settings)?;
    // The dialog has shown renamed decks' rules under their present names, so these would only
    // overrule what the person chose.
    match fs::remove_file(folder.join(REMEMBERED_FILE)) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        removed => removed.could_not("forget the rules of renamed decks"),
    }
}

/// A server that reads the file meanwhile sees the old settings or the new, whole.
pub fn write(folder: &Path, settings: &Settings) -> Result<()> {
    system::write_whole(&folder.join(SETTINGS_FILE), serde_json::to_string_pretty(settings)? + "\n")
}
