//! Reading cards and templates straight from Mochi.

use cardwright_core::room::{PAGE_BYTES, fitting, room_for, weight};
use cardwright_core::{Error, Result};
use cardwright_server::{Call, Effect, Reply, Tool};
use chrono::{NaiveTime, SecondsFormat};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::outcome::joined;
use super::{LARGEST_BATCH, fit, parse_time};
use crate::Mochi;
use crate::api::{Card, Field, Id, LARGEST_PAGE, Page, Template};
use crate::markdown::cut;
use crate::present::{self, SNIPPET, add_if};
use crate::session::Session;

/// `get_deck` stops at the first page that brings it to this many, or after which another would not fit.
const DECK_OVERVIEW: usize = 300;
/// Cards fall due at the person's own midnight, which in the west comes after midnight in UTC.
const NOON: NaiveTime = NaiveTime::from_hms_opt(12, 0, 0).unwrap();

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct OneCard {
    card_id: Id,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct ManyCards {
    #[schemars(length(max = LARGEST_BATCH))]
    card_ids: Vec<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct OneDeck {
    deck_id: Id,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Paging {
    deck_id: Option<Id>,
    /// From the previous page.
    bookmark: Option<String>,
    /// Default 50.
    #[schemars(range(min = 1, max = LARGEST_PAGE))]
    page_size: Option<usize>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Due {
    /// With its subdecks.
    deck_id: Option<Id>,
    /// ISO date or time. Default today.
    date: Option<String>,
    /// Default 20.
    #[schemars(range(min = 1, max = LARGEST_PAGE))]
    limit: Option<usize>,
    offset: Option<usize>,
}

#[derive(Deserialize, JsonSchema)]
struct Listing {
    offset: Option<usize>,
}

pub fn tools() -> Vec<Tool<Mochi>> {
    let read = Effect::Read;
    vec![
        Tool::new("get_deck", read, "A deck and the start of each of its own cards.", get_deck),
        Tool::new("get_card", read, "One card in full.", get_card),
        Tool::new("get_cards", read, "Several cards in full.", get_cards),
        Tool::new("list_cards_page", read, "Page through a deck or the account.", list_cards_page),
        Tool::new("get_due_cards", read, "Cards due for review, longest due first.", get_due_cards),
        Tool::new("list_templates", read, "Card templates and their fields.", list_templates),
    ]
}

fn get_card(mochi: &Mochi, call: &Call, OneCard { card_id }: OneCard) -> Result<Reply> {
    let mut session = Session::reading(mochi, call)?;
    let card = session.card(&card_id)?;
    let created = card.created_at.as_deref().unwrap_or_default();
    let mut shown = in_full(&mut session, &card)?;
    shown = joined(shown, json!({"createdAt": created, "updatedAt": card.updated_at}));
    add_if(&mut shown, card.reviews > 0, "reviews", card.reviews);
    add_if(&mut shown, card.due.is_some(), "due", card.due);
    Reply::json(&shown)
}

fn get_cards(mochi: &Mochi, call: &Call, ManyCards { card_ids }: ManyCards) -> Result<Reply> {
    let mut session = Session::reading(mochi, call)?;
    session.read_ahead(&card_ids.iter().filter_map(|id| Id::parse(id)).collect::<Vec<_>>())?;
    let room = room_for(card_ids.len());
    let (mut cards, mut missing, mut failed) = (Vec::new(), Vec::new(), Vec::new());
    for given in card_ids {
        session.advance("Reading cards")?;
        match Id::parse(&given).map_or(Ok(Ok(None)), |id| session.try_card(&id))? {
            Ok(Some(card)) => cards.push(in_full(&mut session, &card)?),
            Ok(None) => missing.push(given),
            Err(failure) => {
                failed.push(json!({"cardId": given, "error": Error::from(failure).message}));
            }
        }
    }
    let rest = cards.split_off(fitting(cards.iter(), room)?.1);
    let mut shown = json!({"cards": cards});
    let rest = Vec::from_iter(rest.into_iter().map(|mut card| card["id"].take()));
    add_if(&mut shown, !rest.is_empty(), "askAgainFor", rest);
    add_if(&mut shown, !missing.is_empty(), "notFound", missing);
    add_if(&mut shown, !failed.is_empty(), "failed", failed);
    Reply::json(&shown)
}

fn get_deck(mochi: &Mochi, call: &Call, OneDeck { deck_id }: OneDeck) -> Result<Reply> {
    let mut session = Session::reading(mochi, call)?;
    let deck_id = session.deck(&deck_id)?.deck.id.clone();
    let brief = |cards: &[Card]| {
        Value::from_iter(cards.iter().map(|card| {
            let name = card.name.as_deref().map(|name| cut(name, SNIPPET));
            json!({"id": card.id, "name": name, "preview": cut(&card.state.text(), SNIPPET)})
        }))
    };
    let is_enough = |cards: &[Card]| {
        let each = weight(&brief(cards).to_string()) / cards.len().max(1);
        cards.len() >= DECK_OVERVIEW || each * (cards.len() + LARGEST_PAGE) > PAGE_BYTES
    };
    let page = gather(&mut session, Some(&deck_id), LARGEST_PAGE, None, is_enough)?;
    let deck = present::deck(session.decks.find(deck_id.as_str())?, &session.decks);
    let mut shown = json!({"deck": deck, "cards": brief(&page.items)});
    if let Some(bookmark) = page.next {
        let message = "Stopped here. list_cards_page goes on from this bookmark.";
        shown = joined(shown, json!({"truncated": true, "bookmark": bookmark, "message": message}));
    }
    fit::cards(&shown, PAGE_BYTES)
}

fn list_cards_page(mochi: &Mochi, call: &Call, paging: Paging) -> Result<Reply> {
    let mut session = Session::reading(mochi, call)?;
    let deck = paging.deck_id.map(|id| session.deck(&id).map(|node| node.deck.id.clone()));
    let bookmark = paging.bookmark.filter(|bookmark| !bookmark.is_empty());
    let size = paging.page_size.unwrap_or(50);
    let page = gather(&mut session, deck.transpose()?.as_ref(), size, bookmark, |cards| {
        !cards.is_empty()
    })?;
    let rows = page.items.iter().map(|card| row(&mut session, card)).collect::<Result<Vec<_>>>()?;
    let mut shown = json!({"cards": rows, "hasMore": page.next.is_some()});
    add_if(&mut shown, page.next.is_some(), "bookmark", page.next);
    fit::cards(&shown, room_for(size))
}

/// Reads whole pages until they hold enough cards that can be shown.
fn gather(
    session: &mut Session,
    deck: Option<&Id>,
    size: usize,
    bookmark: Option<String>,
    is_enough: impl Fn(&[Card]) -> bool,
) -> Result<Page<Card>> {
    let mut gathered = Page { items: Vec::new(), next: None };
    for page in session.mochi.api.card_pages(deck, size, bookmark) {
        let page = page?;
        gathered.next = page.next;
        for card in page.items {
            session.meet(card.state.deck_id.as_ref())?;
            if session.decks.shows(&card.state) {
                gathered.items.push(card);
            }
        }
        if gathered.next.is_none() || is_enough(&gathered.items) {
            break;
        }
        session.advance("Reading cards")?;
    }
    Ok(gathered)
}

fn get_due_cards(mochi: &Mochi, call: &Call, due: Due) -> Result<Reply> {
    let date = parse_time("date", due.date.as_deref(), NOON)?;
    let date = date.map(|date| date.to_rfc3339_opts(SecondsFormat::Millis, true));
    let mut session = Session::reading(mochi, call)?;
    let decks = session.every_deck()?;
    // Whether Mochi's own deck filter covers subdecks is unknown, so it is not used.
    let root = due.deck_id.map(|id| decks.find(id.as_str())).transpose()?;
    let scope = root.map(|root| decks.family_ids(&root.deck.id));
    let mut cards = mochi.api.due(date.as_deref())?;
    cards.retain(|card| {
        let deck = card.state.deck_id.as_ref();
        let is_archived = card.state.archived || decks.node(deck).is_some_and(|it| it.archived);
        let is_in_scope = scope.as_ref().is_none_or(|ids| deck.is_some_and(|id| ids.contains(id)));
        decks.shows(&card.state) && !is_archived && is_in_scope
    });
    cards.sort_by_cached_key(|card| (card.due.is_none(), card.due.clone(), card.id.clone()));
    let limit = due.limit.unwrap_or(20);
    let page = cards.iter().skip(due.offset.unwrap_or(0)).take(limit);
    let shown = page.map(|card| Ok(joined(row(&mut session, card)?, json!({"due": card.due}))));
    let shown = json!({"cards": shown.collect::<Result<Vec<_>>>()?, "totalDue": cards.len()});
    fit::cards(&shown, room_for(limit))
}

fn list_templates(mochi: &Mochi, call: &Call, Listing { offset }: Listing) -> Result<Reply> {
    Session::reading(mochi, call)?;
    let describe = |template: &Template| {
        let field = |field: &Field| json!({"name": field.name, "type": field.kind});
        let fields: Vec<_> = template.fields.iter().map(field).collect();
        let Template { id, name, content, .. } = template;
        json!({"id": id, "name": name, "fields": fields, "content": content})
    };
    let templates: Vec<_> = mochi.api.all::<Template>()?.iter().map(describe).collect();
    Reply::json(&fit::page("templates", &templates, offset)?)
}

fn in_full(session: &mut Session, card: &Card) -> Result<Value> {
    Ok(present::card(card, session.template_of(&card.state)?.as_ref(), &session.decks))
}

fn row(session: &mut Session, card: &Card) -> Result<Value> {
    Ok(present::row(card, session.template_of(&card.state)?.as_ref()))
}
