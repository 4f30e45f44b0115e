//! A note as Anki stores it.

use cardwright_core::{Result, text};
use cardwright_engine::Lease;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::tag_names::is_same_tag;
use super::visibility::Standing;
use super::{CardId, DeckId, Decks, NoteId, NoteTypeId, id_list};

const TITLE_CHARS: usize = 80;
pub(super) const NOTES_AT_ONCE: usize = 128;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Content {
    pub note_type: NoteTypeId,
    pub fields: Vec<String>,
    pub tags: Vec<String>,
}

impl Content {
    /// The start of the first field, by which a person knows the note.
    pub fn title(&self) -> String {
        let text = text::plain(self.fields.first().map_or("", String::as_str)).replace('\n', " ");
        cardwright_core::diff::keep_ends(&text, TITLE_CHARS)
    }

    pub fn has_tag(&self, tag: &str) -> bool {
        self.tags.iter().any(|own| is_same_tag(own, tag))
    }

    /// Tags may differ in order and case.
    pub fn is_same_as(&self, other: &Self) -> bool {
        self.fields == other.fields
            && self.tags.len() == other.tags.len()
            && self.tags.iter().all(|tag| other.has_tag(tag))
    }

    /// Anki's `Note` message.
    pub fn message(&self, id: NoteId, guid: &str) -> Value {
        json!({
            "id": id,
            "guid": guid,
            "notetype_id": self.note_type,
            "fields": self.fields,
            "tags": self.tags,
        })
    }
}

/// Where one of a note's cards lies.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Place {
    pub card: CardId,
    pub deck: DeckId,
    pub home: DeckId,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Note {
    pub id: NoteId,
    pub guid: String,
    pub content: Content,
    pub(super) places: Vec<Place>,
}

impl Note {
    /// For describing content that the caller itself wrote.
    pub fn unplaced(id: NoteId, content: Content) -> Self {
        Self { id, guid: String::new(), content, places: Vec::new() }
    }

    /// Its cards that are not in the trash.
    pub fn cards<'a>(&'a self, decks: &'a Decks) -> impl Iterator<Item = &'a Place> {
        self.places.iter().filter(|place| decks.standing(place.deck, place.home) == Standing::Live)
    }

    pub(super) fn has_card(&self, id: CardId) -> bool {
        self.places.iter().any(|place| place.card == id)
    }

    pub(super) fn standing(&self, decks: &Decks) -> Standing {
        let cards = self.places.iter().map(|place| decks.standing(place.deck, place.home));
        cards.max().unwrap_or(Standing::Live)
    }
}

/// Those of the notes that exist, in the order of their ids.
pub(super) fn read_notes(lease: &Lease, ids: &[NoteId]) -> Result<Vec<Note>> {
    let sql = "select id, guid, mid, flds, tags,
                 (select group_concat(concat_ws(',', id, did, iif(odid, odid, did)))
                  from cards where nid = notes.id)
               from notes where id in (select value from json_each(?)) order by id";
    let mut ids = ids.to_vec();
    ids.sort_unstable();
    ids.dedup();
    lease.query_each(sql, ids.chunks(NOTES_AT_ONCE).map(id_list), note_of)
}

type Columns = (NoteId, String, NoteTypeId, String, String, Option<String>);

fn note_of((id, guid, note_type, fields, tags, places): Columns) -> Note {
    let fields = fields.split('\x1f').map(str::to_owned).collect();
    let tags = split_tags(&tags).map(str::to_owned).collect();
    let places = parse_places(places.as_deref().unwrap_or_default());
    Note { id, guid, content: Content { note_type, fields, tags }, places }
}

pub fn split_tags(stored: &str) -> impl Iterator<Item = &str> {
    stored.split([' ', '\u{3000}']).filter(|tag| !tag.is_empty())
}

fn parse_places(numbers: &str) -> Vec<Place> {
    let mut numbers = numbers.split(',').map_while(|number| number.parse().ok());
    let mut next = || {
        let (card, deck, home) = (numbers.next()?, numbers.next()?, numbers.next()?);
        Some(Place { card: CardId(card), deck: DeckId(deck), home: DeckId(home) })
    };
    std::iter::from_fn(&mut next).collect()
}

/// Finds a note among those that `read_notes` gave.
pub(super) fn among(notes: &[Note], id: NoteId) -> Option<&Note> {
    notes.binary_search_by_key(&id, |note| note.id).ok().map(|index| &notes[index])
}
