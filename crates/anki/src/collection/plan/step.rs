//! The things that a plan can ask of Anki.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Package, Review};
use crate::collection::{Card, CardId, Content, DeckId, NoteId};

#[derive(Debug, Serialize, Deserialize)]
pub struct NewNote {
    pub deck: DeckId,
    pub content: Content,
}

/// Whatever exists already and is changed by a step must have been declared with `touch_…`.
#[derive(Debug, Serialize, Deserialize)]
pub enum Step {
    AddNotes(Vec<NewNote>),
    EditNotes(Vec<(NoteId, Content)>),
    AddTags(Vec<NoteId>, Vec<String>),
    /// Takes the tags under these off too.
    RemoveTags(Vec<NoteId>, Vec<String>),
    /// Drops a tag from Anki's sidebar, unless a note still has it.
    ForgetTag(String),
    MoveCards(Vec<CardId>, DeckId),
    /// Overwrites cards whole.
    PutCards(Vec<Card>),
    /// Destroys cards, and the notes that are left without any.
    DestroyCards(Vec<CardId>),
    /// Overwrites a deck with a `Deck` message. Its sub-decks follow a new name.
    PutDeck(Value),
    /// Overwrites a preset with a `DeckConfig` message. Anki then works out its cards' memory
    /// states and remaining steps again, as it does when the change is undone.
    PutPreset(Value),
    /// They must be empty by then, or filtered.
    RemoveDecks(Vec<DeckId>),
    /// Takes a `Notetype` message.
    AddNoteType(Value),
    /// Overwrites a note type. Made by `Plan::put_note_type`.
    PutNoteType {
        before: Value,
        after: Value,
    },
    ImportPackage(Package),
    /// Any other of Anki's calls, with its request.
    Call(String, Value),
    /// Writes these cards to a package. It runs before the transaction.
    Export(Vec<CardId>, PathBuf),
    /// These two are SQL, which wipes Anki's undo history, so they must come last.
    AddReviews(Vec<Review>),
    RemoveReviews(Vec<i64>),
}

impl Step {
    /// One of Anki's calls about cards, or nothing if there are none.
    pub fn on_cards(call: &str, ids_field: &str, ids: Vec<CardId>, mut request: Value) -> Self {
        if ids.is_empty() {
            return Self::PutCards(Vec::new());
        }
        request[ids_field] = serde_json::json!(ids);
        Self::Call(call.to_owned(), request)
    }

    pub(super) fn is_empty(&self) -> bool {
        match self {
            Self::AddNotes(notes) => notes.is_empty(),
            Self::EditNotes(edits) => edits.is_empty(),
            Self::AddTags(ids, _) | Self::RemoveTags(ids, _) => ids.is_empty(),
            Self::MoveCards(ids, _) | Self::DestroyCards(ids) | Self::Export(ids, _) => {
                ids.is_empty()
            }
            Self::PutCards(cards) => cards.is_empty(),
            Self::ImportPackage(package) => package.guids.is_empty(),
            Self::PutNoteType { before, after } => before == after,
            Self::RemoveDecks(ids) => ids.is_empty(),
            Self::AddReviews(reviews) => reviews.is_empty(),
            Self::RemoveReviews(ids) => ids.is_empty(),
            Self::ForgetTag(_)
            | Self::PutDeck(_)
            | Self::PutPreset(_)
            | Self::AddNoteType(_)
            | Self::Call(..) => false,
        }
    }
}
