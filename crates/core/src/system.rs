//! Folders, secrets and the clock.

use std::fs::{self, DirBuilder};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use chrono::{DateTime, SecondsFormat, Utc};

use crate::{Context, Error, Result};

/// Where engines and Mochi's data live.
pub fn home() -> Result<PathBuf> {
    std::env::var_os("CARDWRIGHT_HOME")
        .filter(|folder| !folder.is_empty())
        .map(PathBuf::from)
        .or_else(|| Some(dirs::data_local_dir()?.join("cardwright")))
        .ok_or_else(|| Error::unavailable("This user has no home folder. Set CARDWRIGHT_HOME."))
}

/// Makes a folder, and its parents, that only this user can enter.
pub fn create_private_folder(path: &Path) -> Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path).could_not(format_args!("create {}", path.display()))
}

/// Writes a file so that a reader, or a crash, finds the old contents or the new, never half. A new
/// file is private. An old one keeps its permissions, and a link stays a link.
pub fn write_whole(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    let target = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let folder = target.parent().unwrap_or(path);
    create_private_folder(folder)?;
    let write = || -> io::Result<()> {
        let mut draft = tempfile::NamedTempFile::new_in(folder)?;
        draft.write_all(contents.as_ref())?;
        if let Ok(old) = target.metadata() {
            draft.as_file().set_permissions(old.permissions())?;
        }
        draft.as_file().sync_all()?;
        draft.persist(&target)?;
        Ok(())
    };
    write().could_not(format_args!("write {}", path.display()))
}

/// Lower-case letters and digits from the system's secure source, five bits each.
pub fn random_text(length: usize) -> Result<String> {
    const ALPHABET: &[u8; 32] = b"abcdefghijkmnpqrstuvwxyz23456789";
    let mut bytes = vec![0; length];
    getrandom::fill(&mut bytes).could_not("get random bytes")?;
    Ok(bytes.into_iter().map(|byte| char::from(ALPHABET[usize::from(byte % 32)])).collect())
}

pub fn now_millis() -> i64 {
    Utc::now().timestamp_millis()
}

/// A moment in UTC, to the second: `2027-01-02T06:30:00Z`.
pub fn iso_time(millis: i64) -> String {
    let moment = DateTime::from_timestamp_millis(millis).unwrap_or_default();
    moment.to_rfc3339_opts(SecondsFormat::Secs, true)
}
