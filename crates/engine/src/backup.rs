//! Has Anki make one of its ordinary backups before our first write of a day.

use std::fs;
use std::sync::Mutex;

use cardwright_core::{Context, Result, system};
use serde_json::json;

use crate::engine::lock;
use crate::{Lease, Location};

const MILLIS_A_DAY: i64 = 86_400_000;

/// Remembers the last collection and day (in UTC) found to have a backup, to spare the disk.
#[derive(Default)]
pub struct Backups(Mutex<Option<(Location, i64)>>);

impl Lease<'_> {
    /// `transact` does this by itself.
    pub fn back_up_if_due(&self) -> Result<()> {
        self.engine.backups.as_ref().map_or(Ok(()), |backups| backups.make_if_due(self))
    }
}

impl Backups {
    fn make_if_due(&self, lease: &Lease) -> Result<()> {
        let (location, today) = (lease.location(), system::now_millis() / MILLIS_A_DAY);
        let mut known = lock(&self.0);
        if known.as_ref().is_some_and(|(place, day)| place == location && *day == today) {
            return Ok(());
        }
        let marker = location.data_folder().join("last-backup");
        if fs::read_to_string(&marker).ok() != Some(today.to_string()) {
            let folder = location.backup_folder();
            let request = json!({
                "backup_folder": folder.to_string_lossy(),
                "force": true,
                "wait_for_completion": true,
            });
            system::create_private_folder(&folder)
                .and_then(|()| lease.call::<()>("CreateBackup", request))
                .map_err(|error| error.about("Nothing was changed, as the day's backup failed"))?;
            fs::write(&marker, today.to_string())
                .could_not(format_args!("write {}", marker.display()))?;
        }
        *known = Some((location.clone(), today));
        Ok(())
    }
}
