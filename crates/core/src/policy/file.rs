//! Reading `config.json` afresh for every call.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use super::{Policy, REMEMBERED_FILE, Settings};
use crate::sync::lock;
use crate::{Error, Result};

pub const SETTINGS_FILE: &str = "config.json";

/// The settings' path and text, and whether any decks are remembered beside them.
type Seen = (PathBuf, String, bool);

/// Keeps the compiled rules for as long as the file's text stays the same.
pub struct PolicyReader {
    read_only: bool,
    tag_separator: &'static str,
    last: Mutex<Option<(Seen, Arc<Policy>)>>,
}

impl PolicyReader {
    /// `tag_separator` is what nests tags: `::` in Anki, `/` in Mochi.
    pub fn new(read_only: bool, tag_separator: &'static str) -> Self {
        Self { read_only, tag_separator, last: Mutex::default() }
    }

    /// No file means the defaults. A file that cannot be understood closes all access.
    pub fn read(&self, folder: &Path) -> Result<Arc<Policy>> {
        let path = folder.join(SETTINGS_FILE);
        let text = read_or_empty_object(&path)?;
        let seen = (path, text, folder.join(REMEMBERED_FILE).exists());
        let mut last = lock(&self.last);
        if let Some((_, policy)) = last.as_ref().filter(|(last, _)| *last == seen) {
            return Ok(policy.clone());
        }
        let settings = Settings::parse(&seen.1).map_err(|error| closed(&seen.0, error))?;
        let policy = Arc::new(Policy::new(settings, folder, self.read_only, self.tag_separator));
        *last = Some((seen, policy.clone()));
        Ok(policy)
    }
}

pub(super) fn read_or_empty_object(path: &Path) -> Result<String> {
    match std::fs::read_to_string(path) {
        Ok(text) => Ok(text.trim_start_matches('\u{feff}').to_owned()),
        // A link that leads nowhere is a file that we cannot read, not the absence of one.
        Err(error) if error.kind() == ErrorKind::NotFound && !path.is_symlink() => Ok("{}".into()),
        Err(error) => Err(closed(path, error)),
    }
}

pub(super) fn closed(path: &Path, cause: impl std::fmt::Display) -> Error {
    Error::denied(format!(
        "Access is closed because {} cannot be read: {cause}. Ask the person to correct that \
         file; no restart is needed.",
        path.display()
    ))
}
