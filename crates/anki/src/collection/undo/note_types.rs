//! Undoing changes to note types.

use cardwright_core::Result;
use serde_json::Value;

use super::Undo;
use super::decks::merge_back;
use crate::collection::plan::{Change, note_type_id};

impl Undo<'_> {
    pub(super) fn restore_note_types(&mut self) -> Result<()> {
        for change in &self.record.note_types {
            let Change(Some(before), Some(after)) = change else { continue };
            let id = note_type_id(after);
            let name = &self.session.note_types()?.get(id)?.name.clone();
            let now = self.session.read_note_type(id)?;
            match reversed(before, after, &now) {
                Some(restored) => self.plan.put_note_type(self.session, now, restored)?,
                None => self.conflicts.push(format!("the note type '{name}' was edited")),
            }
        }
        Ok(())
    }
}

/// Each field and template goes back by itself, so later edits to the others stay.
fn reversed(before: &Value, after: &Value, now: &Value) -> Option<Value> {
    let mut restored = now.clone();
    for key in ["name", "config"] {
        restored[key] = merge_back(&before[key], &after[key], &now[key])?;
    }
    for key in ["fields", "templates"] {
        let changed = before[key].as_array()?.iter().zip(after[key].as_array()?).enumerate();
        for (index, (before, after)) in changed.filter(|(_, (before, after))| before != after) {
            *restored[key].get_mut(index)? = merge_back(before, after, now[key].get(index)?)?;
        }
    }
    Some(restored)
}
