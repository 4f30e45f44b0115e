//! The journal's SQLite file: opening, versioning and pruning it.

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use rusqlite::{Connection, ErrorCode};
use serde::de::DeserializeOwned;

use super::tokens::AtHand;
use crate::sqlite::{self, WAITING_FOR_DISK, WITHOUT_WAITING};
use crate::sync::lock;
use crate::system::{create_private_folder, now_millis};
use crate::{Error, Result};

pub const JOURNAL_FILE: &str = "journal.sqlite";
/// Covers the tables and the records in them.
const FORMAT_VERSION: i64 = 1;
const KEPT_DAYS: i64 = 365;
const KEPT_BYTES: i64 = 256 * 1024 * 1024;

const START_AFRESH: &str =
    "Move that file away to start a new journal; the cards themselves are unharmed";

pub struct Journal {
    folder: PathBuf,
    connection: Mutex<Option<Connection>>,
    pub(super) at_hand: Mutex<AtHand>,
}

impl Journal {
    /// The file is opened, or made, on first use.
    pub fn new(folder: &Path) -> Self {
        Self { folder: folder.to_owned(), connection: Mutex::default(), at_hand: Mutex::default() }
    }

    /// One transaction, which returns once all that was written so far is on disk.
    pub(super) fn durably<T>(
        &self,
        work: impl FnOnce(&Connection) -> rusqlite::Result<T>,
    ) -> Result<T> {
        self.with(|db| atomically(db, work))
    }

    /// One transaction that outlasts a crash, but not a power cut. So it is for what can be lost
    /// with no harm, or is followed by `durably` before anything depends on it.
    pub(super) fn hastily<T>(
        &self,
        work: impl FnOnce(&Connection) -> rusqlite::Result<T>,
    ) -> Result<T> {
        self.with(|db| {
            db.execute_batch(WITHOUT_WAITING)?;
            let value = atomically(db, work)?;
            db.execute_batch(WAITING_FOR_DISK).map(|()| value)
        })
    }

    pub(super) fn with<T>(
        &self,
        work: impl FnOnce(&Connection) -> rusqlite::Result<T>,
    ) -> Result<T> {
        let mut slot = lock(&self.connection);
        let connection = slot.take().map_or_else(|| self.open(), Ok)?;
        let value = work(&connection).map_err(|error| self.explain(&error))?;
        // After a failure the file is opened afresh, as the person may have replaced it.
        *slot = Some(connection);
        Ok(value)
    }

    fn open(&self) -> Result<Connection> {
        create_private_folder(&self.folder)?;
        let path = self.folder.join(JOURNAL_FILE);
        let explain = |error| self.explain(&error);
        let connection =
            sqlite::open_or_create(&path, include_str!("schema.sql")).map_err(explain)?;
        match sqlite::version(&connection).map_err(explain)? {
            FORMAT_VERSION => {
                connection.execute_batch(WAITING_FOR_DISK).map(|()| connection).map_err(explain)
            }
            version => Err(Error::unavailable(format!(
                "{} was written by a newer Cardwright (format {version}; this one reads \
                 {FORMAT_VERSION}). Nothing was changed. Update Cardwright to write again.",
                path.display()
            ))),
        }
    }

    pub(super) fn read_record<R: DeserializeOwned>(&self, json: &str) -> Result<R> {
        serde_json::from_str(json).map_err(|error| self.unusable(error, START_AFRESH))
    }

    fn explain(&self, error: &rusqlite::Error) -> Error {
        let way_out = match error.sqlite_error_code() {
            Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => START_AFRESH,
            Some(ErrorCode::DiskFull) => "Free some disk space and try again",
            _ => "Check that its folder can be written to and that the disk has room",
        };
        self.unusable(error, way_out)
    }

    fn unusable(&self, error: impl Display, way_out: &str) -> Error {
        Error::unavailable(format!(
            "The journal {} cannot be used ({error}), and no change is made without it. {way_out}.",
            self.folder.join(JOURNAL_FILE).display()
        ))
    }
}

fn atomically<T>(
    db: &Connection,
    work: impl FnOnce(&Connection) -> rusqlite::Result<T>,
) -> rusqlite::Result<T> {
    let transaction = db.unchecked_transaction()?;
    let value = work(db)?;
    transaction.commit().map(|()| value)
}

pub(super) fn tidy(db: &Connection) -> rusqlite::Result<()> {
    prune_to(db, now_millis() - KEPT_DAYS * 86_400_000, KEPT_BYTES)?;
    // The log then starts over, and the disk takes less time to overwrite a file than to grow it.
    db.pragma_query(None, "wal_checkpoint", |_| Ok(()))
}

/// Drops the oldest entries past the age or size limit, but never the newest.
pub(super) fn prune_to(db: &Connection, oldest: i64, most_bytes: i64) -> rusqlite::Result<()> {
    let removed = db.prepare_cached(include_str!("prune.sql"))?.execute((oldest, most_bytes))?;
    if removed > 0 {
        // Each step of this statement gives back one page.
        db.pragma_query(None, "incremental_vacuum", |_| Ok(()))?;
    }
    Ok(())
}
