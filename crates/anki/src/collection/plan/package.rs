//! The step that imports an Anki package.

use std::path::PathBuf;

use base64::prelude::{BASE64_STANDARD, Engine};
use cardwright_core::Result;
use cardwright_engine::{Lease, Transaction};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Plan;
use super::verify::outdated;
use crate::collection::{DeckId, Decks, NoteId, NoteTypeId, Session, id_list};

/// Anki saves an import's options as the person's defaults, under these keys.
const REMEMBERED_OPTIONS: [(&str, &str); 5] = [
    ("merge_notetypes", "mergeNotetypes"),
    ("update_notes", "updateNotes"),
    ("update_notetypes", "updateNotetypes"),
    ("with_scheduling", "withScheduling"),
    ("with_deck_configs", "withDeckConfigs"),
];

/// A package of our own making that holds nothing that the collection has, and what is in it.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Package {
    pub path: PathBuf,
    pub with_scheduling: bool,
    pub guids: Vec<String>,
    pub decks: Vec<DeckId>,
    pub note_types: Vec<String>,
    pub adds_note_types: bool,
    pub tags: Vec<String>,
    /// The start of its first few notes.
    pub sample: Vec<String>,
}

impl Package {
    /// Anki's request to import a file without updating any note or note type.
    pub fn request(path: &std::path::Path, with_scheduling: bool) -> Value {
        const NEVER: u8 = 2;
        let options = json!({
            "update_notes": NEVER,
            "update_notetypes": NEVER,
            "with_scheduling": with_scheduling,
            "with_deck_configs": with_scheduling,
        });
        json!({"package_path": path.to_string_lossy(), "options": options})
    }

    fn notes_in(&self, lease: &Lease) -> Result<Vec<NoteId>> {
        let sql = "select id from notes where guid in (select value from json_each(?)) order by id";
        let rows = lease.query::<(NoteId,)>(sql, &[id_list(&self.guids)])?;
        Ok(rows.into_iter().map(|(id,)| id).collect())
    }

    pub(super) fn check(&self, session: &Session, decks: &Decks, plan: &Plan) -> Result<()> {
        let policy = &session.policy;
        self.note_types.iter().try_for_each(|name| policy.check_note_type(name))?;
        self.tags.iter().try_for_each(|tag| policy.check_tag(tag))?;
        if self.adds_note_types {
            policy.check_create_note_type()?;
        }
        // Anki would add cards to a note that is there, and change the settings of such a deck.
        let has_arrived = plan.new_decks.iter().any(|new| decks.named(&new.name).is_some());
        if has_arrived || !self.path.exists() || !self.notes_in(&session.lease)?.is_empty() {
            return Err(outdated("some of the package's notes or decks have been added"));
        }
        Ok(())
    }

    /// Gives the notes and the note types that were added.
    pub(super) fn import(
        &self,
        transaction: &Transaction,
    ) -> Result<(Vec<NoteId>, Vec<NoteTypeId>)> {
        let note_types = || transaction.query::<(NoteTypeId,)>("select id from notetypes", &[]);
        let known_types = note_types()?;
        let presets: Value = transaction.call("GetImportAnkiPackagePresets", json!({}))?;
        transaction
            .write::<()>("ImportAnkiPackage", Self::request(&self.path, self.with_scheduling))?;
        for (option, key) in REMEMBERED_OPTIONS {
            let value = BASE64_STANDARD.encode(presets[option].to_string());
            transaction.write::<()>(
                "SetConfigJson",
                json!({"key": key, "value_json": value, "undoable": true}),
            )?;
        }
        // Whatever stays behind is cleared away by a later import.
        let _ = std::fs::remove_file(&self.path);
        let added_types = note_types()?.into_iter().filter(|id| !known_types.contains(id));
        Ok((self.notes_in(transaction)?, added_types.map(|(id,)| id).collect()))
    }
}
