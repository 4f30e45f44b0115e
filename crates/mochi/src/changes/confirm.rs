//! Finding out what became of a step whose answer never came.

use std::collections::HashSet;

use super::Step;
use super::verify::differences;
use crate::Mochi;
use crate::api::{Card, CardState, Deck, Id, Outcome};
use crate::mirror::millis;

/// How far off our reading of Mochi's clock may be.
const CLOCK_SLACK_MILLIS: i64 = 5 * 60_000;

/// The step as it took effect, if it did. It was sent after `since`, and is none of `done`.
pub fn look_for(mochi: &Mochi, step: &Step, since: i64, done: &[Step]) -> Outcome<Option<Step>> {
    let taken: HashSet<&Id> = done.iter().filter_map(Step::id).collect();
    let mut step = step.without_upload();
    let took_effect = match &mut step {
        Step::CreateCard { id, state } => {
            let Some(deck) = &state.deck_id else { return Ok(None) };
            let cards = mochi.api.cards_in(deck)?;
            let earliest = mochi.api.their_time(since) - CLOCK_SLACK_MILLIS;
            let is_ours = |card: &Card| {
                let created = card.created_at.as_deref().and_then(millis);
                is_same_text(&card.state, state)
                    && created.is_none_or(|created| created >= earliest)
                    && !taken.contains(&card.id)
                    && !mochi.mirror.knew(&card.id, since)
            };
            let cards = cards.into_iter().filter(is_ours);
            let card = cards.max_by(|one, other| one.created_at.cmp(&other.created_at));
            *id = card.inspect(|card| mochi.mirror.note(card)).map(|card| card.id);
            id.is_some()
        }
        Step::CreateDeck { id, state } => {
            // No live deck of this name was there before: `create_deck` saw to that.
            let deck = mochi.api.all::<Deck>()?.into_iter().find(|deck| deck.state == *state);
            *id = deck.inspect(|deck| mochi.mirror.note(deck)).map(|deck| deck.id);
            id.is_some()
        }
        Step::EditCard { id, before, after, .. } => {
            let card = mochi.api.get::<Card>(id)?.inspect(|card| mochi.mirror.note(card));
            let meant = differences(before, after);
            let missing = |card: Card| differences(&card.state, after);
            before != after
                && card.map(missing).is_some_and(|parts| !parts.iter().any(|it| meant.contains(it)))
        }
        Step::DestroyCard { id, .. } => {
            let is_gone = mochi.api.get::<Card>(id)?.is_none();
            if is_gone {
                mochi.mirror.forget(id);
            }
            is_gone
        }
        Step::EditDeck { id, after, .. } => {
            let deck = mochi.api.get::<Deck>(id)?.inspect(|deck| mochi.mirror.note(deck));
            deck.is_some_and(|deck| deck.state == *after)
        }
    };
    Ok(took_effect.then_some(step))
}

fn is_same_text(card: &CardState, sent: &CardState) -> bool {
    !card.trashed && card.content.trim() == sent.content.trim() && card.fields == sent.fields
}
