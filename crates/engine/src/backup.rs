//! Has Anki make one of its ordinary backups before our first write of a day.

use std::fs;
use std::path::PathBuf;
use std::sync::Mutex;

use cardwright_core::sync::lock;
use cardwright_core::{Context, Error, Result, system};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{Engine, Lease, Location};

const MILLIS_A_DAY: i64 = 86_400_000;
/// What the marker file holds in place of a day.
const FAILED: &str = "failed";

/// Remembers the last collection and day (in UTC) found to have a backup, to spare the disk.
#[derive(Default)]
pub struct Backups(Mutex<Option<(Location, i64)>>);

impl Engine {
    /// Most of a backup's time goes into packing a copy. While Anki is open, this has that done
    /// before a write takes its lease, so that the person's own writes need not wait for it.
    pub fn back_up_ahead(&self) -> Result<()> {
        let location = self.location()?;
        if !self.is_backup_due(&location) {
            return Ok(());
        }
        let lease = self.lease()?;
        if !lease.has_window() || *lease.location() != location {
            return Ok(());
        }
        let started = start(&lease, false);
        drop(lease);
        let outcome = started.and_then(|()| self.ask_window(&json!({"action": "await_backup"})));
        if matches!(outcome, Ok(Some(Value::Bool(true))) | Err(_)) {
            // A failure may only mean that Anki has closed. The write tries again, and reports.
            let _ = record(&location, outcome.map(drop));
        }
        Ok(())
    }

    fn is_backup_due(&self, location: &Location) -> bool {
        let Some(Backups(known)) = &self.backups else { return false };
        let (mut known, today) = (lock(known), today());
        if known.as_ref().is_some_and(|(place, day)| place == location && *day == today) {
            return false;
        }
        let is_due = last_outcome(location) != today.to_string();
        *known = (!is_due).then(|| (location.clone(), today));
        is_due
    }
}

impl Lease<'_> {
    /// `begin` does this by itself.
    pub fn back_up_if_due(&self) -> Result<()> {
        match self.engine.is_backup_due(self.location()) {
            true => record(self.location(), start(self, true)),
            false => Ok(()),
        }
    }
}

fn start(lease: &Lease, wait: bool) -> Result<()> {
    #[derive(Deserialize)]
    struct Started {
        val: bool,
    }

    let folder = lease.location().backup_folder();
    system::create_private_folder(&folder)?;
    let request = json!({
        "backup_folder": folder.to_string_lossy(),
        "force": true,
        "wait_for_completion": wait,
    });
    let Started { val: has_started } = lease.call("CreateBackup", request)?;
    // Anki skips a collection that has not changed since its last attempt, even one that failed.
    if !has_started && last_outcome(lease.location()) == FAILED {
        return Err(Error::unavailable(format!(
            "Check that {} is writable and its disk has room. Then restart Anki if it is open, \
             or else wait a few seconds.",
            folder.display()
        )));
    }
    Ok(())
}

fn record(location: &Location, outcome: Result<()>) -> Result<()> {
    let marker = marker(location);
    let written =
        fs::write(&marker, outcome.as_ref().map_or(FAILED.into(), |()| today().to_string()));
    outcome.map_err(|error| error.about("Nothing was changed, as the day's backup failed"))?;
    written.could_not(format_args!("write {}", marker.display()))
}

fn last_outcome(location: &Location) -> String {
    fs::read_to_string(marker(location)).unwrap_or_default()
}

fn marker(location: &Location) -> PathBuf {
    location.data_folder().join("last-backup")
}

fn today() -> i64 {
    system::now_millis() / MILLIS_A_DAY
}
