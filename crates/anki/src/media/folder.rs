//! Which files the media folder holds.

use std::path::{Path, PathBuf};

use cardwright_core::Result;
use cardwright_core::names::{self, fold};
use cardwright_core::text::shorten;
use percent_encoding::percent_decode_str;
use rustc_hash::FxHashSet;

use super::HiddenMedia;
use crate::collection::Session;
use crate::content::stored;

/// The file that a note means by this name, and the name's spelling on disk.
pub(super) fn find(folder: &Path, name: &str) -> Option<(PathBuf, String)> {
    let spellings = [names::composed(name), decoded(name)];
    spellings.into_iter().find_map(|name| Some((file_in(folder, &name)?, name)))
}

/// Says so if a field names a file that is not there, and did not before. It says nothing while
/// decks are hidden, since that would confirm a guess at the name of one of their files.
pub fn missing_notice(session: &Session, before: &str, after: &str) -> Result<Option<String>> {
    let named = stored::media_names(after);
    if named.is_empty() || session.decks()?.hides_any() {
        return Ok(None);
    }
    let known = FxHashSet::from_iter(stored::media_names(before));
    let folder = session.lease.location().media_folder();
    let missing = named.iter().find(|name| !known.contains(*name) && find(&folder, name).is_none());
    Ok(missing.map(|name| {
        format!("'{}' is not in the media folder. Add it with add_media.", shorten(name, 120))
    }))
}

/// Only a file of just that name: no other folder, no link, and no alias that the system accepts.
fn file_in(folder: &Path, name: &str) -> Option<PathBuf> {
    let real = folder.join(name).canonicalize().ok().filter(|real| real.is_file())?;
    let is_there = real.parent()? == folder.canonicalize().ok()?;
    (is_there && fold(real.file_name()?.to_str()?) == fold(name)).then_some(real)
}

fn decoded(name: &str) -> String {
    names::composed(&percent_decode_str(name).decode_utf8_lossy())
}

/// The names in the media folder, in the form in which a note's reference finds them. Those of
/// hidden notes' files are left out, or a note that guesses at one would confirm it.
pub struct MediaFolder(FxHashSet<String>);

impl MediaFolder {
    pub fn list(session: &Session) -> Result<Self> {
        let hidden = HiddenMedia::of(session)?;
        let entries = session.lease.location().media_folder().read_dir().into_iter().flatten();
        let names = entries.flatten().map(|entry| Self::key(&entry.file_name().to_string_lossy()));
        Ok(Self(names.filter(|name| !hidden.contains(name)).collect()))
    }

    fn key(name: &str) -> String {
        if cfg!(target_os = "linux") { names::composed(name) } else { fold(name) }
    }

    pub fn first_missing(&self, fields: &[&str]) -> Option<String> {
        let has = |name: &str| self.0.contains(&Self::key(name));
        let mut names = fields.iter().flat_map(|field| stored::media_names(field));
        names.find(|name| !has(name) && !has(&decoded(name)))
    }
}
