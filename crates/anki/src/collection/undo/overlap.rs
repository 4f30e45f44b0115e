//! Whether a later journal entry changed a value that an earlier one did.
//!
//! Comparing values cannot tell: a later change may have set one back to what it was before, and
//! undoing the two out of order would then end with the earlier change made.

use cardwright_core::names::fold;
use rustc_hash::FxHashSet;

use super::cards::{hold, progress};
use crate::collection::plan::{Change, NoteChange, Record};
use crate::collection::{CardId, NoteId};

#[derive(PartialEq, Eq, Hash)]
enum Part {
    Field(String),
    Tag(String),
    Home(CardId),
    Flags(CardId),
    Hold(CardId),
    Progress(CardId),
}

fn changed_parts(record: &Record) -> FxHashSet<(NoteId, Part)> {
    let mut parts = FxHashSet::default();
    for change in &record.notes {
        if let NoteChange::Edited { id, fields, tags_added, tags_removed } = change {
            parts.extend(fields.iter().map(|(name, ..)| (*id, Part::Field(name.clone()))));
            parts.extend(
                tags_added.iter().chain(tags_removed).map(|tag| (*id, Part::Tag(fold(tag)))),
            );
        }
    }
    for change in &record.cards {
        if let Change(Some(before), Some(after)) = change {
            let changes = [
                (before.home() != after.home(), Part::Home(after.id)),
                (before.flags != after.flags, Part::Flags(after.id)),
                (hold(before) != hold(after), Part::Hold(after.id)),
                (progress(before) != progress(after), Part::Progress(after.id)),
            ];
            let changed = changes.into_iter().filter(|(is_changed, _)| *is_changed);
            parts.extend(changed.map(|(_, part)| (after.note_id, part)));
        }
    }
    parts
}

/// The notes in which both changed the same thing, in the order of their ids.
pub fn overlap(earlier: &Record, later: &Record) -> Vec<NoteId> {
    let (earlier, later) = (changed_parts(earlier), changed_parts(later));
    let mut notes: Vec<NoteId> = later.intersection(&earlier).map(|(note, _)| *note).collect();
    notes.sort_unstable();
    notes.dedup();
    notes
}
