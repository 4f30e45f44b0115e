//! Recording a few new notes before Anki has given them ids.
//!
//! Adding them takes about as long as the journal's wait for the disk, so the two go side by side.
//! The exact record replaces the foreseen one while Anki commits. If a power cut loses that, the
//! notes are found by their guids.

use cardwright_core::Result;
use cardwright_core::names::composed;
use cardwright_engine::Lease;

use super::record::ForeseenNote;
use super::{Change, NewNote, NoteChange, Plan, Record};
use crate::collection::card::{card_type, queue, read_cards};
use crate::collection::note::read_notes;
use crate::collection::{Card, Content, DeckId, Decks, NoteId, id_list};

/// With more, the wait is a small part of the time, and all their text would be written twice.
const MOST_NOTES: usize = 100;
/// A card's id is the time of its making, so those made together lie this close.
const MOST_MILLIS_BETWEEN_CARDS: i64 = 10;

impl Record {
    /// `None` unless a few new notes are the whole change.
    pub(super) fn foresee(plan: &Plan, decks: &Decks, guids: &[String]) -> Option<Self> {
        if !plan.only_adds_notes() || !plan.new_decks.is_empty() || guids.len() > MOST_NOTES {
            return None;
        }
        let notes = plan.new_notes().zip(guids).map(|(NewNote { deck, content }, guid)| {
            ForeseenNote { guid: guid.clone(), deck: *deck, content: content.clone() }
        });
        let mut record = Self { foreseen: notes.collect(), ..Self::default() };
        record.name_decks(decks, plan.new_notes().map(|note| note.deck));
        Some(record)
    }

    /// The record of those foreseen notes that exist. Their first cards are recorded as new ones in
    /// the deck that was asked for, so that undo takes anything else for later work.
    pub(super) fn recover(mut self, lease: &Lease) -> Result<Option<Self>> {
        let guids = Vec::from_iter(self.foreseen.iter().map(|note| &note.guid));
        let sql = "select id from notes where guid in (select value from json_each(?))";
        let ids = lease.query::<(NoteId,)>(sql, &[id_list(&guids)])?.into_iter().map(|row| row.0);
        let notes = read_notes(lease, &Vec::from_iter(ids))?;
        for ForeseenNote { guid, deck, content } in self.foreseen.drain(..) {
            let Some(note) = notes.iter().find(|note| note.guid == guid) else { continue };
            let content = as_stored(content, &note.content);
            self.notes.push(NoteChange::Added { id: note.id, guid, content });
            let cards = read_cards(lease, &Vec::from_iter(note.places.iter().map(|it| it.card)))?;
            let mut together = cards.chunk_by(|a, b| b.id.0 - a.id.0 <= MOST_MILLIS_BETWEEN_CARDS);
            let first = together.next().unwrap_or_default().iter().cloned();
            self.cards.extend(first.map(|card| Change(None, Some(as_added(deck, card)))));
        }
        Ok((!notes.is_empty()).then_some(self))
    }
}

/// Anki composes accents, unless the person has turned that off.
fn as_stored(mut given: Content, now: &Content) -> Content {
    for (field, stored) in given.fields.iter_mut().zip(&now.fields) {
        if composed(field) == *stored {
            field.clone_from(stored);
        }
    }
    given
}

fn as_added(deck: DeckId, mut card: Card) -> Card {
    card.settle_in(deck);
    Card { kind: card_type::NEW, queue: queue::NEW, reviews: 0, flags: 0, ..card }
}
