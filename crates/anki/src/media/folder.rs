//! Which files the media folder holds.

use std::path::Path;

use cardwright_core::names::{self, fold};
use percent_encoding::percent_decode_str;
use rustc_hash::FxHashSet;

use crate::content::stored;

/// The names in the media folder, in the form in which a note's reference finds them.
pub struct MediaFolder(FxHashSet<String>);

impl MediaFolder {
    pub fn list(folder: &Path) -> Self {
        let entries = folder.read_dir().into_iter().flatten().flatten();
        Self(entries.map(|entry| Self::key(&entry.file_name().to_string_lossy())).collect())
    }

    fn key(name: &str) -> String {
        if cfg!(target_os = "linux") { names::composed(name) } else { fold(name) }
    }

    pub fn first_missing(&self, fields: &[&str]) -> Option<String> {
        let has = |name: &str| self.0.contains(&Self::key(name));
        let mut names = fields.iter().flat_map(|field| stored::media_names(field));
        names.find(|name| !has(name) && !has(&percent_decode_str(name).decode_utf8_lossy()))
    }
}
