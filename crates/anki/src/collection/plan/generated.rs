//! Keeping the cards that Anki generates out of places where they do not belong.
//!
//! Anki puts such a card where its template says, or in the deck last added to. Where that is the
//! trash or under a rule, or its note is in the trash, it joins its note's other cards instead.

use cardwright_core::Result;
use cardwright_core::policy::Access;
use rustc_hash::FxHashMap;
use serde_json::json;

use super::run::Run;
use crate::collection::card::read_cards;
use crate::collection::{CardId, DeckId, Note, note, queue};

impl Run<'_> {
    /// Says whether it moved any card.
    pub(super) fn place_generated_cards(&self, notes: &[Note]) -> Result<bool> {
        let in_trash = |id| self.decks.get(id).is_some_and(|deck| deck.in_trash);
        let is_ruled = |id| self.decks.get(id).is_some_and(|deck| deck.access != Access::Editable);
        let asked_for: FxHashMap<_, _> = self.added_notes.iter().copied().collect();
        let mut strays: FxHashMap<CardId, DeckId> = FxHashMap::default();
        for note in notes {
            let before = note::among(&self.plan.notes, note.id);
            let sibling =
                before.and_then(|old| old.cards(self.decks).next().or(old.places.first()));
            let Some(home) = sibling.map(|card| card.home).or(asked_for.get(&note.id).copied())
            else {
                continue;
            };
            let generated = note
                .places
                .iter()
                .filter(|place| !before.is_some_and(|old| old.has_card(place.card)));
            let misplaced = generated
                .filter(|place| in_trash(home) || in_trash(place.home) || is_ruled(place.home));
            strays.extend(misplaced.map(|place| (place.card, home)));
        }
        if strays.is_empty() {
            return Ok(false);
        }
        let mut cards = read_cards(self.transaction, &strays.keys().copied().collect::<Vec<_>>())?;
        for card in &mut cards {
            card.settle_in(strays[&card.id]);
            if in_trash(card.deck) {
                card.queue = queue::SUSPENDED;
            }
        }
        let messages: Vec<_> = cards.iter().map(|card| card.message()).collect();
        self.transaction.write::<()>("UpdateCards", json!({"cards": messages}))?;
        Ok(true)
    }
}
