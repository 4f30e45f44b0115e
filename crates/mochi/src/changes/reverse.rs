//! Planning the undoing of a change, around whatever was done since.

use std::collections::{BTreeSet, HashSet};

use cardwright_core::names::some_of;
use cardwright_core::{Error, Result};

use super::verify::differences;
use super::{Holdings, Plan, Record, Step};
use crate::api::{CardState, Deck, DeckState, Id};
use crate::markdown::tags;
use crate::session::Session;

/// Later work that an undo would overwrite.
struct Clash;

/// Steps whose card or deck no longer exists are left out.
pub fn reverse(session: &mut Session, record: &Record) -> Result<Plan> {
    session.read_ahead(record.done.iter().filter_map(Step::card_id))?;
    let mut steps = Vec::new();
    let mut clashes = Vec::new();
    for step in record.done.iter().rev() {
        session.advance("Checking the change")?;
        let Some(id) = step.id() else { continue };
        match opposite(session, step, id)? {
            Some(Ok(opposite)) => steps.push(opposite),
            Some(Err(Clash)) => clashes.push(id),
            None => continue,
        }
        if let Step::EditDeck { held, .. } = step {
            steps.extend(restore_holdings(session, id, held)?);
        }
    }
    if !clashes.is_empty() {
        return Err(Error::conflict(format!(
            "Nothing was undone, because it would overwrite later edits or reviews of: {}. Undo \
             the later changes first, or edit these directly.",
            some_of(&clashes)
        )));
    }
    if steps.is_empty() {
        return Err(Error::conflict("Nothing is left to undo: what it changed no longer exists."));
    }
    Ok(Plan { steps, is_undo: true })
}

fn opposite(session: &mut Session, step: &Step, id: &Id) -> Result<Option<Result<Step, Clash>>> {
    Ok(match step {
        Step::CreateCard { state, .. } => session.find_card(id)?.map(|card| {
            let later = differences(state, &card.state);
            let is_untouched = card.reviews == 0 && later.iter().all(|part| *part == "archived");
            let trashing = Step::edit_card(&card, |card| card.trashed = true);
            (is_untouched || card.state.trashed).then_some(trashing).ok_or(Clash)
        }),
        Step::EditCard { before, after, .. } => session
            .find_card(id)?
            .map(|card| Ok(Step::card_becomes(&card, card_reverted(before, after, &card.state)?))),
        Step::DestroyCard { .. } => {
            return Err(Error::invalid(format!(
                "Card {id} was deleted permanently, which cannot be undone."
            )));
        }
        Step::CreateDeck { state, .. } => deck_now(session, id)?.map(|deck| {
            let now = &deck.state;
            let is_untouched = (&now.name, &now.parent_id) == (&state.name, &state.parent_id);
            let after = DeckState { trashed: true, ..now.clone() };
            let trashing = Step::deck_becomes(&deck, after, Holdings::default());
            (is_untouched || now.trashed).then_some(trashing).ok_or(Clash)
        }),
        Step::EditDeck { before, after, .. } => deck_now(session, id)?.map(|deck| {
            let reverted = deck_reverted(before, after, &deck.state)?;
            Ok(Step::deck_becomes(&deck, reverted, Holdings::default()))
        }),
    })
}

fn deck_now(session: &mut Session, id: &Id) -> Result<Option<Deck>> {
    let decks = session.every_deck()?;
    Ok(decks.node(Some(id)).filter(|_| !decks.hides(Some(id))).map(|node| node.deck.clone()))
}

/// Mochi may mark all that is in a trashed deck as trashed too.
fn restore_holdings(session: &mut Session, deck: &Id, held: &Holdings) -> Result<Vec<Step>> {
    let mut steps = Vec::new();
    for id in &held.subdecks {
        if let Some(subdeck) = deck_now(session, id)?.filter(|subdeck| subdeck.state.trashed) {
            let after = DeckState { trashed: false, ..subdeck.state.clone() };
            steps.push(Step::deck_becomes(&subdeck, after, Holdings::default()));
        }
    }
    let cards: HashSet<&Id> = held.cards.iter().collect();
    for member in held.subdecks.iter().chain([deck]).filter(|_| !cards.is_empty()) {
        if deck_now(session, member)?.is_some() {
            let listed = session.mochi.api.cards_in(member)?.into_iter();
            let marked = listed.filter(|card| card.state.trashed && cards.contains(&card.id));
            steps.extend(marked.map(|card| Step::edit_card(&card, |card| card.trashed = false)));
        }
    }
    Ok(steps)
}

/// What a value should be once a change from `before` to `after` is taken back.
fn reverted<T: PartialEq + Clone>(before: &T, after: &T, now: &T) -> Result<T, Clash> {
    if before == after {
        Ok(now.clone())
    } else if now == after || now == before {
        Ok(before.clone())
    } else {
        Err(Clash)
    }
}

fn card_reverted(
    before: &CardState,
    after: &CardState,
    now: &CardState,
) -> Result<CardState, Clash> {
    let mut card = CardState {
        deck_id: reverted(&before.deck_id, &after.deck_id, &now.deck_id)?,
        content: reverted(&before.content, &after.content, &now.content)?,
        archived: reverted(&before.archived, &after.archived, &now.archived)?,
        trashed: reverted(&before.trashed, &after.trashed, &now.trashed)?,
        manual_tags: reverted(&before.manual_tags, &after.manual_tags, &now.manual_tags)
            .unwrap_or_else(|Clash| tags_reverted(before, after, now)),
        ..now.clone()
    };
    for id in before.fields.keys().chain(after.fields.keys()).collect::<BTreeSet<_>>() {
        let value = reverted(&before.fields.get(id), &after.fields.get(id), &now.fields.get(id))?;
        card.set_field(id, value.cloned().unwrap_or_default());
    }
    Ok(card)
}

fn tags_reverted(before: &CardState, after: &CardState, now: &CardState) -> Vec<String> {
    let (had, got) = (tags::keys(&before.manual_tags), tags::keys(&after.manual_tags));
    let was_added = |tag: &str| got.contains(&tags::key(tag)) && !had.contains(&tags::key(tag));
    let kept = now.manual_tags.iter().filter(|tag| !was_added(tag));
    let removed = before.manual_tags.iter().filter(|tag| !got.contains(&tags::key(tag)));
    tags::distinct(kept.chain(removed).cloned())
}

fn deck_reverted(
    before: &DeckState,
    after: &DeckState,
    now: &DeckState,
) -> Result<DeckState, Clash> {
    Ok(DeckState {
        name: reverted(&before.name, &after.name, &now.name)?,
        parent_id: reverted(&before.parent_id, &after.parent_id, &now.parent_id)?,
        archived: reverted(&before.archived, &after.archived, &now.archived)?,
        trashed: reverted(&before.trashed, &after.trashed, &now.trashed)?,
    })
}
