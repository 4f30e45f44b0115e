//! Deleting decks, whose cards go to the trash.

use cardwright_core::Result;
use cardwright_core::names::{counted, some_of};
use cardwright_server::Effect;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use crate::collection::plan::{Plan, Step};
use crate::collection::{Card, DEFAULT_DECK, Deck, Session};
use crate::declare::Declaration;

pub const DELETE_DECK: Declaration = Declaration::new(
    "delete_deck",
    Effect::Delete,
    "Delete a deck and its sub-decks. Their cards go to the trash; a filtered deck's go home.",
    |tool| tool.writes(delete_deck).view(crate::views::CHANGE),
);

pub const DELETE_DECKS: Declaration = Declaration::new(
    "delete_decks",
    Effect::Delete,
    "As delete_deck, for several at once.",
    |tool| tool.writes(delete_decks).camel_cased().view(crate::views::CHANGE),
);

#[derive(Deserialize, JsonSchema)]
struct One {
    #[schemars(extend("x-aliases" = ["deck", "name"]))]
    deck_name: String,
}

#[derive(Deserialize, JsonSchema)]
struct Several {
    #[schemars(length(min = 1))]
    deck_names: Vec<String>,
}

fn delete_deck(session: &Session, input: One) -> Result<Plan> {
    let decks = session.decks()?;
    let deck = decks.find(&input.deck_name)?;
    let mut plan = delete(session, &[deck])?;
    plan.answer(json!({"deck_name": deck.name, "deleted": !is_always_kept(deck)}));
    Ok(plan)
}

fn delete_decks(session: &Session, input: Several) -> Result<Plan> {
    let decks = session.decks()?;
    let mut roots =
        input.deck_names.iter().map(|name| decks.find(name)).collect::<Result<Vec<_>>>()?;
    roots.sort_by_key(|deck| &deck.name);
    roots.dedup_by_key(|deck| deck.id);
    let mut plan = delete(session, &roots)?;
    plan.answer(json!({"changed": roots.iter().filter(|deck| !is_always_kept(deck)).count()}));
    Ok(plan)
}

fn delete(session: &Session, roots: &[&Deck]) -> Result<Plan> {
    let decks = session.decks()?;
    roots.iter().try_for_each(|root| decks.check_subtree_editable(root))?;
    let is_chosen = |deck: &&Deck| roots.iter().any(|root| root.contains(deck));
    let mut doomed: Vec<&Deck> = decks.all().iter().filter(is_chosen).collect();
    let cards = session.writable_cards_in(&doomed)?;
    let is_own = |card: &&Card| decks.get(card.home()).as_ref().is_some_and(is_chosen);
    let own: Vec<Card> = cards.iter().filter(is_own).cloned().collect();

    let names: Vec<String> = roots.iter().map(|deck| format!("'{}'", deck.name)).collect();
    let mut plan = Plan::new(match roots.iter().all(|deck| deck.is_filtered) {
        true => format!("Delete filtered deck {}", some_of(&names)),
        false => format!("Delete deck {} with {}", some_of(&names), counted(own.len(), "card")),
    });
    plan.waits = !cards.is_empty();
    plan.answer(json!({"cards_deleted": own.len()}));
    if own.len() < cards.len() {
        plan.notice(format!(
            "Not deleted, but sent home from a filtered deck: {}.",
            counted(cards.len() - own.len(), "card")
        ));
    }
    if doomed.iter().any(|deck| deck.id == DEFAULT_DECK) {
        plan.notice("Anki always keeps its default deck, so that one is only emptied.");
        doomed.retain(|deck| !is_always_kept(deck));
    }
    plan.touch_cards(cards);
    plan.trash(&decks, own);
    for deck in &doomed {
        plan.touch_deck(session, deck)?;
    }
    plan.step(Step::RemoveDecks(doomed.iter().map(|deck| deck.id).collect()));
    Ok(plan)
}

fn is_always_kept(deck: &Deck) -> bool {
    deck.id == DEFAULT_DECK && deck.parent.is_none()
}
