//! A write, described before it happens.
//!
//! A plan lists steps for Anki and holds the notes, cards and decks that they touch, as they are
//! now. From that, one piece of code checks the rules, previews it, notices later changes, and
//! works out what really changed, which is all that undo needs.

mod capture;
mod foresee;
mod generated;
mod note_type;
mod notices;
mod package;
mod preview;
mod record;
mod run;
mod step;
mod store;
mod trash;
mod verify;

use std::collections::{BTreeMap, BTreeSet};

use cardwright_core::names::counted;
use cardwright_core::{Error, Result};
pub use note_type::{note_type_id, note_type_parts};
pub use notices::NOTICE_ROOM;
pub use package::Package;
pub use record::{Change, NoteChange, Record, Review};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
pub use step::{NewNote, Step};

use super::mirror::Bookmark;
use super::{Card, CardId, Deck, DeckId, Note, NoteId, NoteTypeId, Session, Writable};

/// A write that changes more existing notes than this waits for approval.
const MOST_NOTES_UNASKED: usize = 100;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Plan {
    /// One line, for the journal and Anki's Undo menu.
    pub summary: String,
    pub(super) steps: Vec<Step>,
    /// Notes whose content the steps change.
    pub(super) notes: Vec<Note>,
    /// Cards that the steps change, and their notes.
    pub(super) cards: Vec<Card>,
    pub(super) owners: Vec<Note>,
    /// Anki's `Deck` messages.
    pub(super) decks: Vec<Value>,
    /// Anki's `DeckConfig` messages.
    pub(super) presets: Vec<Value>,
    /// Made before any step. Steps refer to them by `DeckId::planned`.
    pub(super) new_decks: Vec<NewDeck>,
    /// Which of the new decks takes the place of each deleted one.
    pub(super) successors: BTreeMap<DeckId, DeckId>,
    destination_names: BTreeMap<DeckId, String>,
    field_names: BTreeMap<NoteTypeId, Vec<String>>,
    /// Studying is allowed where changing is not: in protected decks and on protected tags.
    pub is_study: bool,
    /// Whether it needs `apply_change`, whatever its size.
    pub waits: bool,
    /// Set if it cannot be undone or forces a full sync.
    pub lasting: Option<Lasting>,
    /// What the tool will answer, beside `change_id`.
    pub result: Map<String, Value>,
    /// What the model should know, shown in the preview and in the result.
    pub notices: Vec<String>,
    /// False once it has been stored, from when the collection may have moved on.
    #[serde(skip)]
    is_fresh: bool,
    /// Where the feed stood before its notes and cards were read.
    read_after: Option<Bookmark>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct NewDeck {
    pub name: String,
    /// The `Deck` message of one that is filtered, or is being brought back.
    pub former: Option<Value>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Lasting {
    /// The words that `apply_change` must be given.
    pub confirmation: String,
    /// Put to the person, and given as the reason why undo refuses.
    pub consequence: String,
}

impl Plan {
    pub fn new(summary: impl Into<String>) -> Self {
        Self { summary: summary.into(), is_fresh: true, ..Self::default() }
    }

    /// Runs a planner that takes all its notes and cards from this session. If none is written
    /// before the plan is applied, they then need not be read and compared again.
    pub fn made_in(session: &Session, planner: impl FnOnce() -> Result<Self>) -> Result<Self> {
        let read_after = session.stamp().bookmark();
        Ok(Self { read_after, ..planner()? })
    }

    pub fn step(&mut self, step: Step) {
        if !step.is_empty() {
            self.steps.push(step);
        }
    }

    /// Adds keys to the tool's answer.
    pub fn answer(&mut self, keys: Value) {
        if let Value::Object(keys) = keys {
            self.result.extend(keys);
        }
    }

    /// Declares the notes whose fields or tags the steps may change.
    pub fn touch_notes(&mut self, mut notes: Writable<Note>) -> Vec<NoteId> {
        self.note_selection(&mut notes, "note");
        let ids = notes.iter().map(|note| note.id).collect();
        add_sorted(&mut self.notes, notes.items, |note| note.id);
        ids
    }

    /// Declares the cards that the steps may change, so that undo can put them back.
    pub fn touch_cards(&mut self, mut cards: Writable<Card>) -> Vec<CardId> {
        self.note_selection(&mut cards, "card");
        let ids = cards.iter().map(|card| card.id).collect();
        let mut used = super::select::owner_ids(&cards);
        used.sort_unstable();
        cards.owners.retain(|note| used.binary_search(&note.id).is_ok());
        add_sorted(&mut self.owners, cards.owners, |note| note.id);
        add_sorted(&mut self.cards, cards.items, |card| card.id);
        ids
    }

    /// Declares a deck that the steps may change or remove, and gives its `Deck` message.
    pub fn touch_deck(&mut self, session: &Session, deck: &Deck) -> Result<Value> {
        let message = session.read_deck(deck.id)?;
        if !self.decks.iter().any(|known| deck_id(known) == deck.id) {
            self.decks.push(message.clone());
        }
        Ok(message)
    }

    /// Overwrites a preset. Both are `DeckConfig` messages.
    pub fn put_preset(&mut self, now: &Value, changed: Value) {
        self.presets.push(now.clone());
        self.step(Step::PutPreset(changed));
    }

    fn note_selection<T>(&mut self, selection: &mut Writable<T>, noun: &str) {
        self.waits |= selection.by_query;
        self.notices.extend(selection.hint.take());
        self.leave_out(selection.left_out, noun);
    }

    /// Reports the matches of a query that a rule protects.
    pub fn leave_out(&mut self, count: usize, noun: &str) {
        if count > 0 {
            self.answer(json!({"left_out": count}));
            self.notice(format!(
                "Left out {} that a rule protects; see get_permissions.",
                counted(count, noun)
            ));
        }
    }

    /// The deck that a caller named as a place for cards, which the plan makes if it is missing.
    pub fn destination(&mut self, session: &Session, name: &str) -> Result<DeckId> {
        let decks = session.decks()?;
        let name = decks.usable_name(name)?;
        decks.check_editable(&name)?;
        match decks.existing(&name) {
            Some(deck) if deck.is_filtered => Err(filtered_destination(deck)),
            Some(deck) => Ok(deck.id),
            None => decks.check_parents(&name).map(|()| self.new_deck(&name, None)),
        }
    }

    /// Makes an empty filtered deck with these `Deck.Filtered` settings.
    pub fn new_filtered_deck(
        &mut self,
        session: &Session,
        name: &str,
        settings: Value,
    ) -> Result<DeckId> {
        session.decks()?.check_parents(name)?;
        Ok(self.new_deck(name, Some(json!({"common": {}, "filtered": settings}))))
    }

    pub(super) fn new_deck(&mut self, name: &str, former: Option<Value>) -> DeckId {
        let known = self.new_decks.iter().position(|deck| deck.name == name);
        let index = known.unwrap_or_else(|| {
            self.new_decks.push(NewDeck { name: name.to_owned(), former });
            self.new_decks.len() - 1
        });
        DeckId::planned(index)
    }

    /// The name of a deck that a step refers to, whether or not it exists yet.
    pub(super) fn deck_name<'a>(&'a self, decks: &'a super::Decks, id: DeckId) -> &'a str {
        let new = id.planned_index().and_then(|index| self.new_decks.get(index));
        new.map_or_else(|| decks.name_of(id), |deck| &deck.name)
    }

    /// The existing decks that it puts cards in, or makes decks under.
    pub(super) fn destinations(&self, decks: &super::Decks) -> Vec<DeckId> {
        let above = self.new_decks.iter().flat_map(|new| super::deck_names::ancestors(&new.name));
        let mut ids: Vec<DeckId> = above.filter_map(|name| Some(decks.named(name)?.id)).collect();
        for step in &self.steps {
            match step {
                Step::AddNotes(notes) => ids.extend(notes.iter().map(|note| note.deck)),
                Step::MoveCards(_, deck) => ids.push(*deck),
                Step::ImportPackage(package) => ids.extend(&package.decks),
                Step::PutCards(cards) => {
                    ids.extend(cards.iter().flat_map(|card| [card.deck, card.home()]))
                }
                _ => {}
            }
        }
        ids
    }

    fn renaming_to(&self, name: &str) -> Option<&Value> {
        self.steps.iter().find_map(|step| match step {
            Step::PutDeck(message) if deck_name(message) == name => Some(message),
            _ => None,
        })
    }

    /// Notes what its ids stand for, which can change while it waits for approval.
    pub fn prepare_to_wait(&mut self, session: &Session) -> Result<()> {
        self.is_fresh = false;
        let (decks, types) = (session.decks()?, session.note_types()?);
        let named = self.destinations(&decks).into_iter().filter_map(|id| decks.get(id));
        self.destination_names = named.map(|deck| (deck.id, deck.name.clone())).collect();
        for id in BTreeSet::from_iter(self.new_notes().map(|note| note.content.note_type)) {
            self.field_names.insert(id, types.get(id)?.fields.clone());
        }
        Ok(())
    }

    pub fn changes_nothing(&self) -> bool {
        self.steps.is_empty() && self.new_decks.is_empty()
    }

    pub fn needs_approval(&self) -> bool {
        self.waits || self.lasting.is_some() || self.touched_notes().count() > MOST_NOTES_UNASKED
    }

    fn new_notes(&self) -> impl Iterator<Item = &NewNote> {
        self.steps.iter().flat_map(|step| match step {
            Step::AddNotes(notes) => &notes[..],
            _ => &[],
        })
    }

    fn only_adds_notes(&self) -> bool {
        self.steps.iter().all(|step| matches!(step, Step::AddNotes(_)))
    }

    fn touched_notes(&self) -> impl Iterator<Item = &Note> {
        let unedited = |note: &&Note| super::note::among(&self.notes, note.id).is_none();
        self.notes.iter().chain(self.owners.iter().filter(unedited))
    }
}

fn filtered_destination(deck: &Deck) -> Error {
    Error::invalid(format!(
        "'{}' is a filtered deck, which only borrows cards. Choose an ordinary deck.",
        deck.name
    ))
}

pub(super) fn deck_id(message: &Value) -> DeckId {
    DeckId(message["id"].as_i64().unwrap_or_default())
}

pub(super) fn deck_name(message: &Value) -> &str {
    message["name"].as_str().unwrap_or_default()
}

fn add_sorted<T, K: Ord>(all: &mut Vec<T>, more: Vec<T>, key: impl Fn(&T) -> K) {
    all.extend(more);
    all.sort_by_key(&key);
    all.dedup_by_key(|item| key(item));
}

impl Session<'_> {
    /// Anki's `Deck` message, less what changes without the deck's content changing.
    pub fn read_deck(&self, id: DeckId) -> Result<Value> {
        let mut message: Map<String, Value> = self.lease.call("GetDeck", json!({"did": id}))?;
        message.retain(|key, _| key != "mtime_secs" && key != "usn");
        Ok(Value::Object(message))
    }
}
