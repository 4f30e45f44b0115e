//! Anki's base folder and its `prefs21.db`, which is only ever read.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use cardwright_core::names::fold;
use cardwright_core::{Context, Error, Result};
use rusqlite::{Connection, OpenFlags, OptionalExtension};
use serde::de::DeserializeOwned;
use serde_pickle::{HashableValue, Value};
use url::Url;

use crate::{Location, Version};

pub const COLLECTION: &str = "collection.anki2";
const PREFERENCES: &str = "prefs21.db";
const READ: &str = "read Anki's preferences (prefs21.db)";

/// How to reach a sync server.
#[derive(Clone, PartialEq, Eq)]
pub struct SyncAccount {
    pub key: String,
    /// AnkiWeb when absent.
    pub endpoint: Option<String>,
    pub timeout_seconds: Option<u32>,
    pub sync_media: bool,
}

/// One pickled row. Add-ons store anything there, so only the values asked for are decoded.
#[derive(Default)]
struct Row(BTreeMap<HashableValue, Value>);

impl Row {
    fn read(database: &Connection, name: &str) -> Result<Self> {
        let sql = "select cast(data as blob) from profiles where name = ? collate nocase";
        let pickle: Option<Vec<u8>> =
            database.query_row(sql, [name], |row| row.get(0)).optional().could_not(READ)?;
        let options = serde_pickle::DeOptions::new().replace_unresolved_globals();
        match pickle
            .map(|bytes| serde_pickle::value_from_slice(&bytes, options))
            .transpose()
            .could_not(READ)?
        {
            Some(Value::Dict(values)) => Ok(Self(values)),
            _ => Ok(Self::default()),
        }
    }

    fn get<T: DeserializeOwned>(&self, key: &str) -> Option<T> {
        serde_pickle::from_value(self.0.get(&HashableValue::String(key.to_owned()))?.clone()).ok()
    }

    fn text(&self, key: &str) -> Option<String> {
        self.get(key).filter(|text: &String| !text.is_empty())
    }
}

pub fn last_saved(base: &Path) -> Option<SystemTime> {
    base.join(PREFERENCES).metadata().ok()?.modified().ok()
}

/// `ANKI_BASE`, or else the most recently used of the places where Anki keeps its data.
pub fn find_base() -> Result<PathBuf> {
    let places: Vec<PathBuf> = match std::env::var_os("ANKI_BASE").filter(|base| !base.is_empty()) {
        Some(base) => vec![std::path::absolute(base).could_not("find ANKI_BASE")?],
        None => {
            let sandboxes = [".var/app/net.ankiweb.Anki/data/Anki2", "snap/anki-desktop/common"];
            let sandboxes = sandboxes.iter().filter_map(|path| Some(dirs::home_dir()?.join(path)));
            dirs::data_dir().map(|data| data.join("Anki2")).into_iter().chain(sandboxes).collect()
        }
    };
    let used = places.iter().filter_map(|base| Some((last_saved(base)?, base)));
    used.max().map(|(_, base)| base.clone()).ok_or_else(|| {
        let usual = places.first().map_or(Path::new("the usual place"), PathBuf::as_path);
        Error::unavailable(format!(
            "No Anki profile was found in {}. Start Anki once, set ANKI_BASE to its data folder, \
             or pass --collection FILE.",
            usual.display()
        ))
    })
}

pub struct Profiles {
    base: PathBuf,
    database: Connection,
    global: Row,
}

impl Profiles {
    pub fn open(base: &Path) -> Result<Self> {
        let mut url = Url::from_file_path(base.join(PREFERENCES))
            .map_err(|()| Error::internal("Anki's folder has no absolute path."))?;
        // Takes no lock: Anki does not wait for one, and would fail to save.
        url.set_query(Some("immutable=1"));
        // SQLite wants a network share's host in the path.
        let uri = url.as_str().replacen(
            "file://",
            if url.has_host() { "file:////" } else { "file://" },
            1,
        );
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
        let database = Connection::open_with_flags(uri, flags).could_not(READ)?;
        let global = Row::read(&database, "_global")?;
        Ok(Self { base: base.to_owned(), database, global })
    }

    pub fn last_run_version(&self) -> Version {
        Version(self.global.get("last_run_version").unwrap_or(0))
    }

    pub fn named(&self, wanted: &str) -> Result<Location> {
        let names = self.names()?;
        let exact = names.iter().find(|name| *name == wanted);
        let alike = || names.iter().find(|name| fold(name) == fold(wanted));
        exact.or_else(alike).map(|name| self.location(name)).ok_or_else(|| {
            Error::unavailable(format!(
                "Anki has no profile named \"{wanted}\". Its profiles are: {}.",
                names.join(", ")
            ))
        })
    }

    pub fn last_used(&self) -> Result<Location> {
        let names = self.names()?;
        match (&names[..], &self.global.text("last_loaded_profile_name")) {
            ([only], _) => Ok(self.location(only)),
            (_, Some(last)) if names.contains(last) => Ok(self.location(last)),
            ([], _) => Err(Error::unavailable("Anki has no profile yet. Start Anki once.")),
            _ => Err(Error::unavailable(format!(
                "Anki has several profiles. Choose one with --profile: {}.",
                names.join(", ")
            ))),
        }
    }

    pub fn sync_account(&self, name: &str) -> Result<Option<SyncAccount>> {
        let profile = Row::read(&self.database, name)?;
        Ok(profile.text("syncKey").map(|key| SyncAccount {
            key,
            endpoint: profile.text("currentSyncUrl").or(profile.text("customSyncUrl")),
            timeout_seconds: profile.get("networkTimeout"),
            sync_media: profile.get("syncMedia").unwrap_or(true),
        }))
    }

    fn names(&self) -> Result<Vec<String>> {
        let sql = "select name from profiles where name != '_global' order by name";
        let mut statement = self.database.prepare(sql).could_not(READ)?;
        statement.query_map([], |row| row.get(0)).and_then(Iterator::collect).could_not(READ)
    }

    fn location(&self, name: &str) -> Location {
        Location { collection: self.base.join(name).join(COLLECTION) }
    }
}
