//! One client's settings file, with our entry in it or not.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use cardwright_core::{Context, Error, Result, system};
use serde_json::Value;

use super::clients::Client;
use super::format::texts;
use super::launch::Launch;
use crate::cli::Product;

pub struct SettingsFile {
    pub client: Client,
    pub path: PathBuf,
    pub entry: Option<Value>,
    product: Product,
    /// Empty if there is no file.
    text: String,
}

impl SettingsFile {
    pub fn read(client: Client, product: Product) -> Result<Self> {
        let path = client.settings_path();
        let path = path.ok_or_else(|| Error::unavailable("This user has no home folder."))?;
        let text = read_or_empty(&path).map_err(|error| unreadable(&path, error))?;
        let entry = client.format().entry(&text, client.place(product));
        let entry = entry.map_err(|error| unreadable(&path, error))?;
        Ok(Self { client, path, entry, product, text })
    }

    /// Whether the person pointed the entry at a URL, which set-up then leaves alone.
    pub fn is_by_url(&self) -> bool {
        self.entry.as_ref().is_some_and(|entry| entry.get("url").or(entry.get("httpUrl")).is_some())
    }

    /// Old flags stay unless they are given anew: a second set-up must not lift `--read-only`. Only
    /// the demo is left behind, since nobody means to stay on it.
    pub fn keeping_flags(&self, launch: &Launch) -> Launch {
        let old = self.entry.iter().flat_map(|entry| texts(&entry["args"]));
        let old = old.skip_while(|word| *word != self.product.subcommand()).skip(1);
        let old: Vec<&str> = old.collect();
        let is_given = |flag| launch.arguments.iter().any(|new| subject(new) == subject(flag));
        let flags = old.chunk_by(|_, next| !next.starts_with("--"));
        let kept = flags.filter(|words| words[0] != "--demo" && !is_given(words[0]));
        let mut launch = launch.clone();
        launch.arguments.splice(1..1, kept.flatten().map(|word| word.to_string()));
        launch
    }

    /// The file's new text, or `None` if it already has the entry.
    pub fn with(&self, entry: &Value) -> Result<Option<String>> {
        let (format, place) = (self.client.format(), self.client.place(self.product));
        let text =
            format.merge(&self.text, place, entry).map_err(|it| unreadable(&self.path, it))?;
        Ok((format.entry(&text, place)? != self.entry).then_some(text))
    }

    /// The file's text without the entry: exactly the old one, if nothing else has changed since.
    pub fn without_entry(&self) -> Result<Option<String>> {
        let Some(entry) = &self.entry else { return Ok(None) };
        let (format, place) = (self.client.format(), self.client.place(self.product));
        let remaining = format.remove(&self.text, place)?;
        let backup = read_or_empty(&self.backup_path()).ok().filter(|backup| {
            let redone =
                format.merge(backup, place, entry).and_then(|it| format.remove(&it, place));
            format.entry(backup, place) == Ok(None) && redone.as_ref() == Ok(&remaining)
        });
        Ok(Some(backup.unwrap_or(remaining)))
    }

    /// Returns where the old file was kept, if there was one.
    pub fn back_up(&self) -> Result<Option<PathBuf>> {
        let backup = self.path.exists().then(|| self.backup_path());
        backup.map(|backup| system::write_whole(&backup, &self.text).map(|()| backup)).transpose()
    }

    /// The entry may hold a key, which must not outlive it.
    pub fn remove_entry_from_backup(&self) -> Result<()> {
        let (format, place) = (self.client.format(), self.client.place(self.product));
        let backup = read_or_empty(&self.backup_path()).unwrap_or_default();
        if let Ok(Some(_)) = format.entry(&backup, place) {
            system::write_whole(&self.backup_path(), format.remove(&backup, place)?)?;
        }
        Ok(())
    }

    pub fn replace(&self, text: &str) -> Result<()> {
        let shown = self.path.display();
        if read_or_empty(&self.path).ok().as_ref() != Some(&self.text) {
            return Err(Error::conflict(format!("{shown} has just changed. Run this again.")));
        }
        if text.is_empty() && !self.path.is_symlink() {
            return fs::remove_file(&self.path).could_not(format_args!("remove {shown}"));
        }
        system::write_whole(&self.path, text)
    }

    fn backup_path(&self) -> PathBuf {
        let mut path = self.path.clone().into_os_string();
        path.push(".cardwright-backup");
        path.into()
    }
}

/// What a flag settles.
fn subject(flag: &str) -> &str {
    match flag.split('=').next().unwrap_or(flag) {
        "--profile" | "--demo" => "--collection",
        name => name,
    }
}

fn read_or_empty(path: &Path) -> io::Result<String> {
    match fs::read_to_string(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(String::new()),
        read => read,
    }
}

fn unreadable(path: &Path, cause: impl std::fmt::Display) -> Error {
    Error::invalid(format!(
        "{} cannot be understood, so it was left alone: {cause}. Correct it and try again.",
        path.display()
    ))
}
