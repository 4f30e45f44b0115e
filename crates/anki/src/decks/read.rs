//! Listing and describing decks.

use cardwright_core::Result;

use cardwright_server::{Effect, Reply};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::counts::{Counts, DeckCounts};
use super::today::left_today;
use crate::collection::{DeckId, Session};
use crate::declare::Declaration;
use crate::paging::{Offset, PAGE_BYTES, cut_to, page};

pub const LIST_DECKS: Declaration = Declaration::new(
    "list_decks",
    Effect::Read,
    "Every deck with its card count and its new, due and learning cards: sub-decks included, \
     suspended cards only in card_count, daily limits not applied.",
    |tool| tool.reads(list_decks),
);

pub const GET_DECK_INFO: Declaration = Declaration::new(
    "get_deck_info",
    Effect::Read,
    "A deck's description and its cards in each state, sub-decks and suspended cards included. \
     `today` is what is left to study today, within the daily limits.",
    |tool| tool.reads(get_deck_info),
);

pub const GET_REVIEW_STATS: Declaration = Declaration::new(
    "get_review_stats",
    Effect::Read,
    "How many cards are new, learning, in review and mature (suspended ones included; not how many \
     are due), in a deck or overall.",
    |tool| tool.reads(get_review_stats),
);

#[derive(Serialize)]
struct Listed<'a> {
    id: DeckId,
    name: &'a str,
    card_count: u32,
    is_filtered: bool,
    #[serde(rename = "newCount")]
    new: u32,
    #[serde(rename = "dueCount")]
    due: u32,
    #[serde(rename = "learnCount")]
    learning: u32,
}

fn list_decks(session: &Session, input: Offset) -> Result<Reply> {
    let decks = session.decks()?;
    let counts = DeckCounts::count(session, &decks, &session.cards_under(None)?)?;
    let listed = decks.visible().map(|deck| {
        let Counts { cards, new_waiting, review_due, learning_due, .. } = counts.of(deck);
        Listed {
            id: deck.id,
            name: &deck.name,
            card_count: cards,
            is_filtered: deck.is_filtered,
            new: new_waiting,
            due: review_due,
            learning: learning_due,
        }
    });
    page(&listed.collect::<Vec<_>>(), input.offset)
}

#[derive(Deserialize, JsonSchema)]
struct OneDeck {
    #[schemars(extend("x-aliases" = ["deck", "name"]))]
    deck_name: String,
}

fn get_deck_info(session: &Session, input: OneDeck) -> Result<Reply> {
    let decks = session.decks()?;
    let deck = decks.find(&input.deck_name)?;
    let cards = session.cards_under(Some(deck))?;
    let counts = DeckCounts::count(session, &decks, &cards)?.of(deck);
    Reply::json(&json!({
        "id": deck.id,
        "name": deck.name,
        "card_count": counts.cards,
        "new_count": counts.new,
        "learning_count": counts.learning,
        "review_count": counts.review,
        "suspended_count": counts.suspended,
        "is_filtered": deck.is_filtered,
        "today": left_today(session, &decks, &cards)?[&deck.id],
        "config": summary(&session.read_deck(deck.id)?, decks.hides_any()),
    }))
}

/// Under the names that Anki's own deck objects use.
fn summary(message: &Value, decks_are_hidden: bool) -> Value {
    let normal = &message["normal"];
    let Some(terms) = message["filtered"]["search_terms"].as_array() else {
        let description =
            cut_to(normal["description"].as_str().unwrap_or_default(), PAGE_BYTES / 2);
        return json!({"desc": description, "dyn": 0, "conf": normal["config_id"]});
    };
    // A filtered deck's search can name a hidden deck.
    let searches = terms.iter().map(|term| &term["search"]).filter(|_| !decks_are_hidden);
    json!({"desc": "", "dyn": 1, "searches": searches.collect::<Vec<_>>()})
}

#[derive(Deserialize, JsonSchema)]
struct AnyDeck {
    #[schemars(extend("x-aliases" = ["deck"]))]
    deck_name: Option<String>,
}

fn get_review_stats(session: &Session, input: AnyDeck) -> Result<Reply> {
    let decks = session.decks()?;
    let deck = decks.find_if_given(input.deck_name.as_deref())?;
    let all = DeckCounts::count(session, &decks, &session.cards_under(deck)?)?;
    let counts = deck.map_or(all.total, |deck| all.of(deck));
    Reply::json(&json!({
        "deck_name": deck.map_or("All Decks", |deck| &deck.name),
        "total_cards": counts.cards,
        "new_cards": counts.new,
        "learning_cards": counts.learning,
        "review_cards": counts.review,
        "mature_cards": counts.mature,
        "suspended_cards": counts.suspended,
    }))
}
