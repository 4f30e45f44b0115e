//! Recording a few new notes before Anki has given them ids.
//!
//! Adding them takes about as long as the journal's wait for the disk, so the two go side by side.
//! The exact record replaces the foreseen one a moment later. If a failure comes in between, the
//! notes are found by their guids.

use cardwright_core::Result;
use cardwright_core::names::composed;
use cardwright_engine::Lease;

use super::record::ForeseenNote;
use super::run::NOTES_AT_ONCE;
use super::{Change, NewNote, NoteChange, Plan, Record};
use crate::collection::card::{card_type, queue, read_cards};
use crate::collection::note::read_notes;
use crate::collection::{Card, Content, DeckId, Decks, NoteId, id_list};

impl Record {
    /// `None` unless a few new notes are the whole change.
    pub(super) fn foresee(plan: &Plan, decks: &Decks, guids: &[String]) -> Option<Self> {
        if !plan.only_adds_notes() || !plan.new_decks.is_empty() || guids.len() > NOTES_AT_ONCE {
            return None;
        }
        let notes = plan.new_notes().zip(guids).map(|(NewNote { deck, content }, guid)| {
            ForeseenNote { guid: guid.clone(), deck: *deck, content: content.clone() }
        });
        let mut record = Self { foreseen: notes.collect(), ..Self::default() };
        record.name_decks(decks, plan.new_notes().map(|note| note.deck));
        Some(record)
    }

    /// The record of those foreseen notes that exist. Their cards are recorded as new ones in the
    /// deck that was asked for, so that undo takes anything else for later work.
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
            self.cards.extend(cards.into_iter().map(|it| Change(None, Some(as_added(deck, it)))));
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
