//! Putting the add-on into Anki's folder, as Anki's own installer would.

use std::fs;
use std::path::{Path, PathBuf};

use cardwright_core::{Context, Result, system};

use super::{SetupOptions, is_agreed};
use crate::addon::files;
use crate::exit::print;

fn addons() -> Result<PathBuf> {
    Ok(cardwright_engine::find_base()?.join("addons21"))
}

/// Where the add-on is installed. AnkiWeb's copy lies under a number instead of its name.
pub fn installed() -> Option<PathBuf> {
    let mut folders = fs::read_dir(addons().ok()?).ok()?.flatten().map(|entry| entry.path());
    folders.find(|folder| json_in(folder, "manifest.json")["package"] == "cardwright")
}

pub fn is_disabled(folder: &Path) -> bool {
    json_in(folder, "meta.json")["disabled"] == true
}

fn json_in(folder: &Path, name: &str) -> serde_json::Value {
    serde_json::from_slice(&fs::read(folder.join(name)).unwrap_or_default()).unwrap_or_default()
}

pub fn install(options: &SetupOptions) -> Result<()> {
    let folder = installed().unwrap_or(addons()?.join("cardwright"));
    let mut outdated = files::members()?;
    outdated.retain(|it| !fs::read(folder.join(&it.path)).is_ok_and(|bytes| bytes == it.bytes));
    if outdated.is_empty() {
        return print("The add-on is already installed.");
    }
    print(format_args!("Anki: install the add-on in {}", folder.display()))?;
    if !is_agreed(options)? {
        return Ok(());
    }
    for member in outdated {
        system::write_whole(&folder.join(member.path), member.bytes)?;
    }
    print("Done. Restart Anki.")
}

/// Settings and the journal lie beside the collection, and stay.
pub fn remove(options: &SetupOptions) -> Result<()> {
    let Some(folder) = installed() else { return print("The add-on is not installed.") };
    print(format_args!("Anki: remove {}", folder.display()))?;
    if !is_agreed(options)? {
        return Ok(());
    }
    fs::remove_dir_all(&folder).could_not(format_args!("remove {}", folder.display()))?;
    print("Done. Restart Anki.")
}
