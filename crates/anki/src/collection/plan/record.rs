//! What a change did. These types are the journal's format, which every later release must read.

use std::collections::BTreeMap;

use cardwright_core::Result;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::collection::{Card, CardId, Content, DeckId, NoteId, NoteTypeId, NoteTypes};

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Record {
    /// Added notes come last, in the order in which they were given.
    pub notes: Vec<NoteChange>,
    pub cards: Vec<Change<Card>>,
    /// Anki's `Deck` messages.
    pub decks: Vec<Change<Value>>,
    /// Anki's `DeckConfig` messages.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub presets: Vec<Change<Value>>,
    pub reviews: Vec<Change<Review>>,
    pub added_note_types: Vec<NoteTypeId>,
    /// Anki's `Notetype` messages.
    pub note_types: Vec<Change<Value>>,
    /// Whether the added notes have ids from elsewhere, which can come back and so must not be
    /// marked as deleted.
    pub has_imported_ids: bool,
    /// Of the decks that its notes and cards were in. One that the person removed and made
    /// again is found by name.
    pub deck_names: BTreeMap<DeckId, String>,
    /// The ids of the decks above those, by the names that they had.
    pub parents: BTreeMap<String, DeckId>,
    /// The new id of each deleted deck that it brought back.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub successors: BTreeMap<DeckId, DeckId>,
    pub is_study: bool,
    /// Why it cannot be undone.
    pub lasting: Option<String>,
    /// Stands for `notes` and `cards` in an unfinished entry that was saved while Anki added these.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub foreseen: Vec<ForeseenNote>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct ForeseenNote {
    pub guid: String,
    pub deck: DeckId,
    pub content: Content,
}

/// Before and after. One side is absent for what was added or removed.
#[derive(Debug, Serialize, Deserialize)]
pub struct Change<T>(pub Option<T>, pub Option<T>);

impl<T> Change<T> {
    pub fn either(&self) -> impl Iterator<Item = &T> {
        self.0.iter().chain(&self.1)
    }
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum NoteChange {
    Added {
        id: NoteId,
        guid: String,
        content: Content,
    },
    Removed {
        id: NoteId,
        content: Content,
    },
    Edited {
        id: NoteId,
        /// Each field's name, and its text before and after.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        fields: Vec<(String, String, String)>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        tags_added: Vec<String>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        tags_removed: Vec<String>,
    },
}

impl NoteChange {
    pub fn id(&self) -> NoteId {
        match self {
            Self::Added { id, .. } | Self::Removed { id, .. } | Self::Edited { id, .. } => *id,
        }
    }

    pub(super) fn between(
        id: NoteId,
        before: &Content,
        after: &Content,
        types: &NoteTypes,
    ) -> Result<Option<Self>> {
        let names = &types.get(after.note_type)?.fields;
        let fields: Vec<_> = (names.iter().zip(&before.fields).zip(&after.fields))
            .filter(|((_, before), after)| before != after)
            .map(|((name, before), after)| (name.clone(), before.clone(), after.clone()))
            .collect();
        let only_in = |one: &Content, other: &Content| -> Vec<String> {
            one.tags.iter().filter(|tag| !other.has_tag(tag)).cloned().collect()
        };
        let (tags_added, tags_removed) = (only_in(after, before), only_in(before, after));
        let is_same = fields.is_empty() && tags_added.is_empty() && tags_removed.is_empty();
        Ok((!is_same).then_some(Self::Edited { id, fields, tags_added, tags_removed }))
    }
}

/// A row of the review log, less its sync number: the id, the card, and the other six columns.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Review(pub i64, pub CardId, i64, i64, i64, i64, i64, i64);

impl Review {
    /// Days if positive, and seconds if negative.
    pub fn interval(&self) -> i64 {
        self.3
    }
}

impl Record {
    pub fn added_notes(&self) -> impl Iterator<Item = NoteId> {
        self.notes
            .iter()
            .filter(|note| matches!(note, NoteChange::Added { .. }))
            .map(NoteChange::id)
    }

    /// Every note that it changed, or whose cards it changed, in the order of their ids.
    pub fn note_ids(&self) -> Vec<NoteId> {
        let owners = self.cards.iter().flat_map(Change::either).map(|card| card.note_id);
        let mut ids: Vec<NoteId> = self.notes.iter().map(NoteChange::id).chain(owners).collect();
        ids.sort_unstable();
        ids.dedup();
        ids
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_record_of_format_1_is_read_whole() {
        let stored: Value = serde_json::from_str(include_str!("record-format-1.json")).unwrap();
        let record = Record::deserialize(&stored).unwrap();
        assert_eq!(serde_json::to_value(&record).unwrap(), stored);
        let card = record.cards[0].1.as_ref().unwrap();
        assert_eq!((card.note_id, card.home(), card.interval), (NoteId(11), DeckId(32), 7));
        assert_eq!(record.reviews[0].1.as_ref().unwrap().interval(), -600);
    }

    #[test]
    fn a_foreseen_record_of_format_1_is_read_whole() {
        let content = serde_json::json!({"note_type": 5, "fields": ["q", "a"], "tags": ["t"]});
        let stored =
            serde_json::json!({"foreseen": [{"guid": "g", "deck": 32, "content": content}]});
        let record = Record::deserialize(&stored).unwrap();
        assert_eq!(serde_json::to_value(&record).unwrap()["foreseen"], stored["foreseen"]);
    }
}
