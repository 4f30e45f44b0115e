//! The mirror's file, which every process of one account shares.

use std::path::{Path, PathBuf};
use std::sync::Mutex;

use cardwright_core::sync::lock;
use cardwright_core::system::{create_private_folder, now_millis};
use cardwright_core::{Context, Result, sqlite};
use rusqlite::{Connection, ErrorCode, Transaction, TransactionBehavior};
use serde::Serialize;

use crate::api::{Id, Object};

/// The number changes with the format. Nothing is lost by starting another file.
const FILE: &str = "mirror-1.sqlite";

pub struct Database {
    folder: PathBuf,
    connection: Mutex<Option<Connection>>,
}

pub struct Status {
    pub identity: i64,
    pub revision: i64,
    pub as_of: Option<i64>,
    pub fresh_from: Option<i64>,
    pub demanded_at: i64,
    pub scan_began: Option<i64>,
    pub bookmark: Option<String>,
}

impl Database {
    pub fn new(folder: &Path) -> Self {
        Self { folder: folder.to_owned(), connection: Mutex::default() }
    }

    pub fn read<T>(&self, work: impl FnMut(&Transaction) -> rusqlite::Result<T>) -> Result<T> {
        self.transact(TransactionBehavior::Deferred, work)
    }

    pub fn write<T>(&self, work: impl FnMut(&Transaction) -> rusqlite::Result<T>) -> Result<T> {
        self.transact(TransactionBehavior::Immediate, work)
    }

    /// A damaged file is thrown away: it is only a copy.
    fn transact<T>(
        &self,
        behavior: TransactionBehavior,
        mut work: impl FnMut(&Transaction) -> rusqlite::Result<T>,
    ) -> Result<T> {
        let mut slot = lock(&self.connection);
        if slot.is_none() {
            create_private_folder(&self.folder)?;
        }
        let path = self.folder.join(FILE);
        let mut attempt = || -> rusqlite::Result<T> {
            let mut connection = slot.take().map_or_else(|| open(&path), Ok)?;
            let transaction = connection.transaction_with_behavior(behavior)?;
            let value = work(&transaction)?;
            transaction.commit()?;
            *slot = Some(connection);
            Ok(value)
        };
        let outcome = attempt().or_else(|error| match error.sqlite_error_code() {
            // The last two stand for a missing table or row, and a value of the wrong kind.
            Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase | ErrorCode::Unknown)
            | None => {
                for ending in ["", "-wal", "-shm"] {
                    let _ = std::fs::remove_file(self.folder.join(format!("{FILE}{ending}")));
                }
                attempt()
            }
            _ => Err(error),
        });
        outcome.could_not(format_args!("use the search mirror {}", path.display()))
    }
}

fn open(path: &Path) -> rusqlite::Result<Connection> {
    sqlite::open_or_create(path, include_str!("schema.sql"))
}

pub fn status(db: &Transaction) -> rusqlite::Result<Status> {
    db.prepare_cached("select * from status")?.query_row((), |row| {
        Ok(Status {
            identity: row.get("identity")?,
            revision: row.get("revision")?,
            as_of: row.get("as_of")?,
            fresh_from: row.get("fresh_from")?,
            demanded_at: row.get("demanded_at")?,
            scan_began: row.get("scan_began")?,
            bookmark: row.get("bookmark")?,
        })
    })
}

/// Stores objects that were asked for at revision `asked_at`. What was stored since is newer than
/// they are, and stays.
pub fn put<T: Object + Serialize>(
    db: &Transaction,
    objects: &[T],
    asked_at: i64,
) -> rusqlite::Result<()> {
    let (revision, now) = next_revision(db)?;
    let mut upsert = db.prepare_cached(
        "insert into objects values (?1, ?2, ?3, ?4, ?4, ?5) on conflict do update
         set revision = iif(json is ?5, revision, ?3), seen_at = ?4, json = ?5
         where revision <= ?6",
    )?;
    for object in objects {
        let json = serde_json::to_string(object).ok();
        upsert.execute((T::COLLECTION, object.id().as_str(), revision, now, json, asked_at))?;
    }
    Ok(())
}

pub fn remove<T: Object>(db: &Transaction, id: &Id) -> rusqlite::Result<()> {
    let (revision, now) = next_revision(db)?;
    let sql = "insert or replace into objects values (?1, ?2, ?3, ?4, ?4, null)";
    db.execute(sql, (T::COLLECTION, id.as_str(), revision, now)).map(drop)
}

/// Marks as gone whatever a complete listing that began at `began` did not meet.
pub fn sweep<T: Object>(db: &Transaction, began: i64) -> rusqlite::Result<()> {
    let (revision, _) = next_revision(db)?;
    let sql = "update objects set json = null, revision = ?
               where kind = ? and seen_at < ? and json is not null";
    db.execute(sql, (revision, T::COLLECTION, began)).map(drop)
}

/// After the clock has been set back, what is stamped later would never be swept.
pub fn forget_the_future(db: &Transaction) -> rusqlite::Result<()> {
    let now = [now_millis()];
    db.execute("update objects set seen_at = 0 where seen_at > ?", now)?;
    db.execute("update status set scan_began = null where scan_began > ?", now).map(drop)
}

/// With the time, which never lies before the scan's start even if the clock was set back.
fn next_revision(db: &Transaction) -> rusqlite::Result<(i64, i64)> {
    let sql = "update status set revision = revision + 1
               returning revision, max(?, coalesce(scan_began, 0))";
    db.prepare_cached(sql)?.query_row([now_millis()], |row| row.try_into())
}
