//! `build_filtered_deck`
//!
//! Anki's own rebuild would move hidden and protected cards, and select the deck. So it is only
//! rehearsed, and the plan puts the cards that we may change where the rehearsal put them.

use cardwright_core::names::counted;
use cardwright_core::policy::Access;
use cardwright_core::system::random_text;
use cardwright_core::{Error, Result};
use cardwright_server::Effect;
use rustc_hash::FxHashSet;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::long_work::card_search;
use super::named;
use crate::collection::mirror::CardTable;
use crate::collection::plan::{Plan, Step};
use crate::collection::search::both;
use crate::collection::{Card, CardId, CardSelector, Deck, DeckId, Session};
use crate::declare::Declaration;
use crate::views;

const USUAL_LIMIT: u32 = 100;

pub const BUILD_FILTERED_DECK: Declaration = Declaration::new(
    "build_filtered_deck",
    Effect::Change,
    "Borrow cards into a filtered deck, to cram with get_due_cards. Leaves out suspended and buried cards. \
     Without query, rebuilds it. A new one takes 100 at random.",
    |tool| tool.writes(build_filtered_deck).toolset(super::TOOLSET).view(views::CHANGE),
);

#[derive(Deserialize, JsonSchema)]
struct Arguments {
    #[schemars(extend("x-aliases" = ["name", "deck"]))]
    deck_name: String,
    #[schemars(extend("x-aliases" = ["search"]))]
    query: Option<String>,
    #[schemars(range(min = 1, max = 99_999))]
    limit: Option<u32>,
    order: Option<Order>,
    /// Default true; false leaves the cards' schedules alone
    reschedule: Option<bool>,
    /// Send its cards home and keep the deck
    #[serde(default)]
    empty: bool,
}

// With Anki's numbers for them. A doc comment would reach the model.
#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Order {
    OldestSeen = 0,
    Random = 1,
    MostLapses = 4,
    Added = 5,
    Due = 6,
}

fn build_filtered_deck(session: &Session, arguments: Arguments) -> Result<Plan> {
    session.require_current_scheduler()?;
    session.today()?;
    let decks = session.decks()?;
    let name = decks.usable_name(&arguments.deck_name)?;
    let query = named(&arguments.query);
    if arguments.empty && query.is_some() {
        return Err(Error::invalid("Give either query or empty, not both."));
    }
    let existing = match query {
        Some(_) => decks.existing(&name),
        None => Some(decks.find(&name).map_err(|error| error.about("A new deck needs a query"))?),
    };
    decks.check_editable(&name)?;
    if existing.is_some_and(|deck| !deck.is_filtered) {
        return Err(Error::invalid(format!(
            "'{name}' is an ordinary deck. Choose a new name, and name this deck in the query."
        )));
    }

    let mut plan = Plan::new("");
    let id = existing.map_or(DeckId(0), |deck| deck.id);
    let stored: Value = session.lease.call("GetOrCreateFilteredDeck", json!({"did": id}))?;
    let config = configured(&stored["config"], existing.is_some(), &arguments);
    let id = match existing {
        Some(deck) => {
            let mut message = plan.touch_deck(session, deck)?;
            if std::mem::replace(&mut message["filtered"], config.clone()) != config {
                plan.step(Step::PutDeck(message));
            }
            deck.id
        }
        None => plan.new_filtered_deck(session, &name, config.clone())?,
    };
    let config = within_rules(session, config, arguments.empty, &mut plan)?;
    let placed = rehearse(session, existing, config, id)?;
    let borrowed = placed.iter().filter(|card| card.deck == id).count();
    if borrowed == 0 && existing.is_none() {
        return Err(Error::invalid(
            "No card can be borrowed for that query, so no deck was made. Cards that are \
             suspended, buried, protected or in another filtered deck are left out.",
        ));
    }

    let present = session.studiable_cards(&Vec::from_iter(placed.iter().map(|card| card.id)))?;
    let moved = placed.into_iter().zip(present.iter()).filter(|(after, now)| after != *now);
    let moved: Vec<Card> = moved.map(|(after, _)| after).collect();
    plan.touch_cards(present.only(|card| moved.binary_search_by_key(&card.id, |it| it.id).is_ok()));
    plan.step(Step::PutCards(moved));
    plan.summary = match arguments.empty {
        true => format!("Empty the filtered deck '{name}'"),
        false => format!("Fill the filtered deck '{name}' with {}", counted(borrowed, "card")),
    };
    plan.waits |= query.is_some();
    plan.answer(json!({"deck_name": name, "card_count": borrowed}));
    Ok(plan)
}

/// Anki's `Deck.Filtered`, with what the caller gave in place of what it had.
fn configured(stored: &Value, exists: bool, arguments: &Arguments) -> Value {
    let mut config = stored.clone();
    let mut terms =
        config["search_terms"].as_array().filter(|_| exists).cloned().unwrap_or_default();
    if terms.is_empty() {
        terms.push(json!({"search": "", "limit": USUAL_LIMIT, "order": Order::Random as u8}));
    }
    if let Some(query) = named(&arguments.query) {
        terms.truncate(1);
        terms[0]["search"] = json!(query);
    }
    if let Some(limit) = arguments.limit {
        terms[0]["limit"] = json!(limit);
    }
    if let Some(order) = arguments.order {
        terms[0]["order"] = json!(order as u8);
    }
    if let Some(reschedule) = arguments.reschedule {
        config["reschedule"] = json!(reschedule);
    }
    config["search_terms"] = json!(terms);
    config
}

/// The same settings, with searches that pass over every card that we may not change.
fn within_rules(
    session: &Session,
    mut config: Value,
    empty: bool,
    plan: &mut Plan,
) -> Result<Value> {
    if empty {
        config["search_terms"] = json!([]);
        return Ok(config);
    }
    let (decks, visibility) = (session.decks()?, session.visibility()?);
    let mut closed = Vec::new();
    if !visibility.shows_everything() {
        let table = session.mirrored::<CardTable>()?;
        closed.extend(table.iter().filter(|it| !visibility.shows_card(it)).map(|it| it.id));
    }
    let protects = session.policy.protects_tags()
        || decks.all().iter().any(|deck| matches!(deck.access, Access::Protected(_)));
    let (mut protected, mut resting) = (FxHashSet::default(), FxHashSet::default());
    for term in config["search_terms"].as_array_mut().into_iter().flatten() {
        let stored = term["search"].as_str().filter(|search| !search.trim().is_empty());
        let query = stored.unwrap_or("deck:*").to_owned();
        // This also has Anki check the search, where a refusal costs the person nothing.
        let matches = session.search_cards(&query)?;
        resting
            .extend(session.search_cards(&both("(is:suspended or is:buried)", &query)?)?.to_vec());
        if protects {
            let selector =
                CardSelector { card_ids: None, note_ids: None, query: Some(query.clone()) };
            let open: FxHashSet<_> =
                session.writable_cards(&selector)?.iter().map(|it| it.id).collect();
            protected.extend(matches.iter().copied().filter(|id| !open.contains(id)));
            closed.extend(&protected);
        }
        term["search"] = json!(both(&format!("-{}", card_search(&closed)), &query)?);
    }
    plan.leave_out(protected.len(), "card");
    if !resting.is_empty() {
        let cards = counted(resting.len(), "matching card");
        plan.notice(format!("Left out as suspended or buried: {cards}."));
    }
    Ok(config)
}

/// The visible cards that leave or enter the deck, as Anki would leave them, in the order of ids.
fn rehearse(
    session: &Session,
    existing: Option<&Deck>,
    config: Value,
    id: DeckId,
) -> Result<Vec<Card>> {
    #[derive(Deserialize)]
    struct Built {
        id: DeckId,
    }
    let lease = &session.lease;
    let members = |deck: DeckId| -> Result<Vec<CardId>> {
        let rows: Vec<(CardId,)> =
            lease.query("select id from cards where did = ?", &[json!(deck)])?;
        Ok(rows.into_iter().map(|row| row.0).collect())
    };
    let mut ids = members(id)?;
    // Asked now, since a hidden card could seem visible once it has been sent home.
    ids = session.visible_cards(&ids)?.0.iter().map(|card| card.id).collect();
    let request = json!({
        "id": existing.map_or(DeckId(0), |deck| deck.id),
        "name": existing.map_or_else(|| random_text(16), |deck| Ok(deck.name.clone()))?,
        "config": config,
        "allow_empty": true,
    });
    lease.rehearse(|| {
        let built: Built = lease.call("AddOrUpdateFilteredDeck", request)?;
        let cards = members(built.id).and_then(|now| session.visible_cards(&[ids, now].concat()));
        lease.undo_unnoticed()?;
        let (mut cards, _) = cards?;
        cards.iter_mut().filter(|card| card.deck == built.id).for_each(|card| card.deck = id);
        Ok(cards)
    })
}
