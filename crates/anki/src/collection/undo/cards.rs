//! Undoing changes to cards. A card's deck, flag, suspension and progress go back separately, so
//! that undoing a move keeps a review made since.

use cardwright_core::names::counted;

use serde_json::Value;

use super::decks::merge_back;
use super::{Undo, back};
use crate::collection::plan::{Change, Step};
use crate::collection::{Card, DeckId, card, queue};

impl Undo<'_> {
    pub(super) fn restore_cards(&mut self) {
        let (mut restored, mut gone) = (Vec::new(), 0);
        for change in &self.record.cards {
            let Change(Some(before), Some(after)) = change else { continue };
            let Some(now) = card::among(&self.cards, after.id).cloned() else {
                gone += 1;
                continue;
            };
            let (before, after) = (self.with_present_decks(before), self.with_present_decks(after));
            match reversed(&before, &after, &now) {
                Some(card) if card == now => {}
                // It would be studied again, though it lies in the trash.
                Some(card)
                    if card.queue != queue::SUSPENDED
                        && card.home() == now.home()
                        && self.in_trash(&now) =>
                {
                    self.conflicts.push(format!("note {} was deleted", now.note_id));
                }
                Some(card) => restored.push(self.with_real_decks(card)),
                None => self
                    .conflicts
                    .push(format!("a card of note {} was studied or changed", now.note_id)),
            }
        }
        if gone > 0 {
            self.plan.notice(format!("Skipped {} deleted since.", counted(gone, "card")));
        }
        self.placed.extend(restored.iter().map(|card| card.id));
        self.touch_cards(restored.iter().map(|card| card.id));
        self.plan.step(Step::PutCards(restored));
    }

    fn in_trash(&self, card: &Card) -> bool {
        self.decks.get(card.home()).is_some_and(|deck| deck.in_trash)
    }

    /// False once Anki's own Undo has taken a rating back.
    pub(super) fn has_progress_to_restore(&self) -> bool {
        self.record.cards.iter().filter_map(|change| change.0.as_ref()).any(|before| {
            card::among(&self.cards, before.id).is_some_and(|now| progress(now) != progress(before))
        })
    }

    pub(super) fn is_as_recorded(&self, now: &Card, recorded: &Card) -> bool {
        let recorded = self.with_present_decks(recorded);
        let state =
            |card: &Card| (card.home(), card.flags, card.queue == -1, card.kind, card.reviews);
        state(now) == state(&recorded)
    }

    fn with_present_decks(&self, card: &Card) -> Card {
        let (deck, original_deck) =
            (self.present_id(card.deck), self.present_id(card.original_deck));
        Card { deck, original_deck, ..card.clone() }
    }

    /// Anki would accept the id of a deck that is gone, and the card would then be in no deck.
    fn with_real_decks(&mut self, mut card: Card) -> Card {
        let home = self.home_for(card.home());
        let can_borrow = card.deck.is_planned()
            || self.decks.get(card.deck).is_some_and(|deck| deck.is_filtered);
        if card.is_filtered() && can_borrow {
            card.original_deck = home;
        } else {
            card.settle_in(home);
        }
        card
    }
}

/// How far the card has been learned, wherever it lies.
pub(super) fn progress(card: &Card) -> [i64; 7] {
    let Card { interval, ease, reviews, lapses, steps_left, .. } = *card;
    [card.kind.into(), card.home_due(), interval, ease, reviews, lapses, steps_left]
}

/// Suspended, buried, or 0 for neither.
pub(super) fn hold(card: &Card) -> i8 {
    card.queue.min(0)
}

fn borrower(card: &Card) -> Option<DeckId> {
    card.is_filtered().then_some(card.deck)
}

fn reversed(before: &Card, after: &Card, now: &Card) -> Option<Card> {
    let home = back(before.home(), after.home(), now.home())?;
    let flags = back(before.flags, after.flags, now.flags)?;
    // Burial ends by itself overnight, which is no later work.
    let lifted = hold(after) < -1 && hold(now) == 0;
    let held = back(hold(before), hold(after), if lifted { hold(after) } else { hold(now) })?;
    back(progress(before), progress(after), progress(now))?;

    let mut card = if progress(now) == progress(after) { before.clone() } else { now.clone() };
    if progress(now) == progress(after) && now.data != after.data {
        let [before, after, now] =
            [before, after, now].map(|card| Value::Object(card.parsed_data()));
        // Where Anki has recomputed the memory state since, only what add-ons stored is later work.
        let mut earlier = card.parsed_data();
        earlier.extend(now.get("cd").map(|custom| ("cd".to_owned(), custom.clone())));
        card.data = merge_back(&before, &after, &now).unwrap_or(Value::Object(earlier)).to_string();
    }
    // A filtered deck that was built or emptied since keeps its way, unless the schedule changes.
    let is_lent_anew = borrower(now) != borrower(after) && borrower(now) != borrower(&card);
    if is_lent_anew && progress(&card) == progress(now) {
        card = Card { data: card.data, ..now.clone() };
    } else if is_lent_anew {
        card.settle_in(home);
    }
    *(if card.is_filtered() { &mut card.original_deck } else { &mut card.deck }) = home;
    card.flags = flags;
    if held != hold(&card) {
        card.queue = if held < 0 { held } else { card.active_queue() };
    }
    Some(card)
}
