//! A package, opened in a collection of its own, where it can be read and cut down.

use std::path::Path;
use std::time::Duration;

use cardwright_core::system::create_private_folder;
use cardwright_core::{Context, Result};
use cardwright_engine::{Engine, Lease};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::collection::plan::Package;
use crate::collection::{CardId, DeckId, NoteId};

/// Longer than any preview lives.
const DRAFT_LIFETIME: Duration = Duration::from_secs(3_600);

pub struct Scratch {
    engine: Engine,
    _folder: TempDir,
}

impl Scratch {
    /// Makes it under `drafts`, and clears away what earlier calls left there.
    pub fn new(beside: &Engine, drafts: &Path) -> Result<Self> {
        create_private_folder(drafts)?;
        remove_old_drafts(drafts);
        let folder = tempfile::tempdir_in(drafts).could_not("make a scratch folder")?;
        Ok(Self {
            engine: beside.create_scratch(&folder.path().join("collection.anki2"))?,
            _folder: folder,
        })
    }

    /// Takes a package in, with every card at home.
    pub fn open(&self, package: &Path, with_scheduling: bool) -> Result<Lease<'_>> {
        let lease = self.engine.lease()?;
        // Anki would add a + to the name of an incoming type that a stock one has.
        lease.execute("update notetypes set name = id", &[])?;
        let request = Package::request(package, with_scheduling);
        let imported = lease.call::<()>("ImportAnkiPackage", request);
        imported.map_err(|error| error.about("Anki could not open the package"))?;
        for (deck,) in lease.query::<(DeckId,)>("select distinct did from cards where odid", &[])? {
            lease.call::<()>("EmptyFilteredDeck", json!({"did": deck}))?;
        }
        Ok(lease)
    }
}

/// Frees its files, so that the folder can be removed.
impl Drop for Scratch {
    fn drop(&mut self) {
        self.engine.shut_down();
    }
}

/// Each ordinary deck's id and name.
pub fn deck_names(lease: &Lease) -> Result<Vec<(i64, String)>> {
    let listed: Value = lease.call("GetDeckNames", json!({}))?;
    let entries = listed["entries"].as_array().into_iter().flatten();
    Ok(entries
        .filter_map(|deck| Some((deck["id"].as_i64()?, deck["name"].as_str()?.to_owned())))
        .collect())
}

pub fn cards_in(lease: &Lease, deck: i64) -> Result<Vec<CardId>> {
    let rows = lease.query::<(CardId,)>("select id from cards where did = ?", &[deck.into()])?;
    Ok(rows.into_iter().map(|(id,)| id).collect())
}

/// Writes notes to a package, with all their cards and media.
pub fn write_package(
    lease: &Lease,
    notes: &[NoteId],
    path: &Path,
    with_scheduling: bool,
) -> Result<()> {
    let options = json!({
        "with_scheduling": with_scheduling,
        "with_deck_configs": with_scheduling,
        "with_media": true,
    });
    let limit = json!({"note_ids": {"note_ids": notes}});
    let request = json!({"out_path": path.to_string_lossy(), "options": options, "limit": limit});
    lease.call("ExportAnkiPackage", request)
}

fn remove_old_drafts(folder: &Path) {
    for entry in folder.read_dir().into_iter().flatten().flatten() {
        let changed = entry.metadata().and_then(|draft| draft.modified());
        if changed.is_ok_and(|time| time.elapsed().is_ok_and(|age| age > DRAFT_LIFETIME)) {
            let path = entry.path();
            let _ = std::fs::remove_file(&path).or_else(|_| std::fs::remove_dir_all(&path));
        }
    }
}
