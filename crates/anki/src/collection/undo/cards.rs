//! Undoing changes to cards. A card's deck, flag, suspension and progress go back separately, so
//! that undoing a move keeps a review made since.

use cardwright_core::names::counted;

use super::{Undo, back};
use crate::collection::plan::{Change, Step};
use crate::collection::{Card, DeckId, card};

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
        let can_borrow =
            card.deck.0 < 0 || self.decks.get(card.deck).is_some_and(|deck| deck.is_filtered);
        if card.is_filtered() && can_borrow {
            card.original_deck = home;
        } else {
            card.settle_in(home);
        }
        card
    }
}

/// How far the card has been learned, wherever it lies.
fn progress(card: &Card) -> [i64; 7] {
    let Card { interval, ease, reviews, lapses, steps_left, .. } = *card;
    [card.kind.into(), card.home_due(), interval, ease, reviews, lapses, steps_left]
}

/// Suspended, buried, or 0 for neither.
fn hold(card: &Card) -> i8 {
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

    let is_unstudied_since = progress(now) == progress(after);
    let mut card = if is_unstudied_since { before.clone() } else { now.clone() };
    if is_unstudied_since && before.data == after.data {
        card.data.clone_from(&now.data);
    }
    let keeps_borrower = borrower(&card) == borrower(now) || borrower(now) == borrower(after);
    if card.is_filtered() && keeps_borrower {
        card.original_deck = home;
    } else if is_unstudied_since
        && progress(before) == progress(now)
        && now.is_filtered()
        && borrower(now) != borrower(after)
    {
        card = Card { original_deck: home, data: card.data, ..now.clone() };
    } else {
        card.settle_in(home);
    }
    card.flags = flags;
    if held != hold(&card) {
        card.queue = if held < 0 { held } else { card.active_queue() };
    }
    Some(card)
}
