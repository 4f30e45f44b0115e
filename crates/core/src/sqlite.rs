//! Opening the SQLite files that several of our processes share.

use std::path::Path;
use std::time::Duration;

use rusqlite::{Connection, ErrorCode, TransactionBehavior};

pub const WAITING_FOR_DISK: &str = "pragma synchronous = full";
/// A commit then outlasts a crash, but not a power cut.
pub const WITHOUT_WAITING: &str = "pragma synchronous = normal";
const LOCK_PATIENCE: Duration = Duration::from_secs(20);

/// A new file is given `schema`, which must set its `user_version`.
pub fn open_or_create(path: &Path, schema: &str) -> rusqlite::Result<Connection> {
    let mut connection = Connection::open(path)?;
    connection.busy_timeout(LOCK_PATIENCE)?;
    connection.execute_batch(WITHOUT_WAITING)?;
    if version(&connection)? == 0 {
        // Of two processes that make the file together, one is refused here without waiting.
        match connection
            .execute_batch("pragma auto_vacuum = incremental; pragma journal_mode = wal")
        {
            Err(error) if error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy) => {}
            outcome => outcome?,
        }
        let creation = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        if version(&creation)? == 0 {
            creation.execute_batch(schema)?;
        }
        creation.commit()?;
    }
    Ok(connection)
}

pub fn version(connection: &Connection) -> rusqlite::Result<i64> {
    connection.pragma_query_value(None, "user_version", |row| row.get(0))
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;

    use super::*;

    #[test]
    fn all_who_make_a_file_together_get_it() {
        let (folder, start) = (tempfile::tempdir().unwrap(), Barrier::new(4));
        for round in 0..50 {
            let path = folder.path().join(round.to_string());
            let open = || {
                start.wait();
                let db = open_or_create(&path, "create table t (a); pragma user_version = 1");
                assert_eq!(version(&db.unwrap()), Ok(1));
            };
            std::thread::scope(|scope| (0..4).for_each(|_| drop(scope.spawn(open))));
        }
    }
}
