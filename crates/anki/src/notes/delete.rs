//! Deleting notes, which moves their cards to the trash.

use cardwright_core::Result;
use cardwright_core::names::counted;
use cardwright_server::Effect;
use serde_json::json;

use super::OneNote;
use crate::changes::count_notes;
use crate::collection::plan::Plan;
use crate::collection::{NoteSelector, Session};
use crate::declare::Declaration;

pub const DELETE_NOTE: Declaration =
    Declaration::new("delete_note", Effect::Delete, "Move one note to the trash.", |tool| {
        tool.writes(delete_note)
    });

pub const DELETE_NOTES: Declaration = Declaration::new(
    "delete_notes",
    Effect::Delete,
    "Move notes to the trash, from which undo_change brings them back.",
    |tool| tool.writes(delete_notes).camel_cased().view(crate::views::CHANGE),
)
.finished_by(count_notes);

fn delete_note(session: &Session, input: OneNote) -> Result<Plan> {
    let mut plan = delete_notes(session, NoteSelector::of(vec![input.note_id]))?;
    plan.answer(json!({"note_id": input.note_id, "deleted": true}));
    Ok(plan)
}

fn delete_notes(session: &Session, selector: NoteSelector) -> Result<Plan> {
    let notes = session.writable_notes(&selector)?;
    let mut plan = Plan::new(match &notes[..] {
        [note] => format!("Delete note '{}'", note.content.title()),
        _ => format!("Delete {}", counted(notes.len(), "note")),
    });
    let cards = session.writable_cards_of(notes)?;
    plan.answer(json!({"cards_deleted": cards.len()}));
    plan.trash(&*session.decks()?, cards.to_vec());
    plan.touch_cards(cards);
    Ok(plan)
}
