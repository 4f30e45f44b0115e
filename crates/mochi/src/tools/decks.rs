//! Listing, creating and rearranging decks.

use cardwright_core::changes::Proposal;
use cardwright_core::names::{fold, nearest};
use cardwright_core::{Error, Result};
use cardwright_server::{Call, Effect, Reply, Tool};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::fit;
use super::outcome::{apply_or_hold, single};
use crate::Mochi;
use crate::api::{DeckState, Id};
use crate::changes::{Exclusive, Holdings, Step};
use crate::decks::Node;
use crate::present::{self, add_if};
use crate::session::Session;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct List {
    include_archived: Option<bool>,
    offset: Option<usize>,
}

#[derive(Deserialize, JsonSchema)]
struct Find {
    /// Part of the name, in any case.
    query: String,
    offset: Option<usize>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Create {
    #[schemars(length(min = 1, max = 100))]
    name: String,
    parent_id: Option<Id>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Update {
    deck_id: Id,
    #[schemars(length(min = 1, max = 100))]
    name: Option<String>,
    /// The new parent's name or id, or "" for the top level.
    #[schemars(extend("x-aliases" = ["parentId"]))]
    parent: Option<String>,
    archived: Option<bool>,
}

pub fn tools() -> Vec<Tool<Mochi>> {
    vec![
        Tool::new("list_decks", Effect::Read, "List the decks.", list_decks),
        Tool::new("find_deck_by_name", Effect::Read, "Find decks by name.", find_deck_by_name),
        Tool::new("create_deck", Effect::Add, "Create a deck, unless it exists.", create_deck),
        Tool::new("update_deck", Effect::Change, "Rename, move or archive a deck.", update_deck),
    ]
}

fn list_decks(mochi: &Mochi, call: &Call, list: List) -> Result<Reply> {
    let mut session = Session::reading(mochi, call)?;
    let decks = session.every_deck()?;
    let listed = decks.live().filter(|node| !node.archived || list.include_archived == Some(true));
    let listed = Vec::from_iter(listed.map(|it| present::deck(it, decks)));
    Reply::json(&fit::page("decks", &listed, list.offset)?)
}

fn find_deck_by_name(mochi: &Mochi, call: &Call, Find { query, offset }: Find) -> Result<Reply> {
    let mut session = Session::reading(mochi, call)?;
    let decks = session.every_deck()?;
    let wanted = fold(&query);
    let active = || decks.live().filter(|node| !node.archived);
    let matches = active().filter(|node| fold(&node.deck.state.name).contains(&wanted));
    let matches: Vec<_> = matches.map(|node| present::deck(node, decks)).collect();
    let mut shown = fit::page("matches", &matches, offset)?;
    if matches.is_empty() {
        let names = nearest(&query, active().map(|node| node.deck.state.name.as_str()));
        add_if(&mut shown, !names.is_empty(), "nearest", names);
    }
    Reply::json(&shown)
}

fn create_deck(mochi: &Mochi, call: &Call, create: Create) -> Result<Reply> {
    let name = deck_name(&create.name)?;
    let mut session = Exclusive::writing(mochi, call)?;
    let decks = session.every_deck()?;
    let parent = create.parent_id.map(|id| decks.find(id.as_str())).transpose()?;
    let parent_id = parent.map(|parent| parent.deck.id.clone());
    let state = DeckState { name: name.clone(), parent_id, ..DeckState::default() };
    // A client that repeats a call must not make a second deck.
    if let Some(existing) = decks.live().find(|node| node.deck.state == state) {
        let deck = json!({"id": existing.deck.id, "name": name});
        return Reply::json(&json!({"success": true, "deck": deck, "created": false}));
    }
    let steps = vec![Step::CreateDeck { id: None, state }];
    let proposal = Proposal::new("create_deck", format!("Create the deck '{name}'"), steps.into());
    Reply::json(&apply_or_hold(&mut session, &proposal, false, |report| {
        single(report, |id| json!({"deck": {"id": id, "name": name}}))
    })?)
}

fn update_deck(mochi: &Mochi, call: &Call, update: Update) -> Result<Reply> {
    let mut session = Exclusive::writing(mochi, call)?;
    let decks = session.every_deck()?;
    let Node { deck, .. } = decks.find(update.deck_id.as_str())?;
    let mut after = deck.state.clone();
    let mut actions = Vec::new();
    if let Some(name) = &update.name {
        after.name = deck_name(name)?;
        actions.push(format!("rename to '{}'", after.name));
    }
    if let Some(parent) = update.parent.as_deref().map(str::trim) {
        let parent = (!parent.is_empty()).then(|| decks.find(parent)).transpose()?;
        after.parent_id = parent.map(|parent| parent.deck.id.clone());
        let place = after.parent_id.as_ref().map(|id| format!("into deck {id}"));
        actions.push(format!("move {}", place.as_deref().unwrap_or("to the top level")));
    }
    if let Some(archived) = update.archived {
        after.archived = archived;
        actions.push(if archived { "archive" } else { "unarchive" }.to_owned());
    }
    if actions.is_empty() {
        return Err(Error::invalid("Nothing to change. Give name, parent or archived."));
    }
    let summary = format!("Deck '{}': {}", deck.state.name, actions.join(", "));
    let parent = after.parent_id.as_ref().filter(|id| !decks.hides(Some(id)));
    let shown = json!({"deck": {"id": deck.id, "name": after.name, "parentId": parent}});
    let steps = vec![Step::deck_becomes(deck, after, Holdings::default())];
    let proposal = Proposal::new("update_deck", summary, steps.into());
    Reply::json(&apply_or_hold(&mut session, &proposal, false, |report| single(report, |_| shown))?)
}

fn deck_name(given: &str) -> Result<String> {
    match given.trim() {
        "" => Err(Error::invalid("A deck's name cannot be blank.")),
        name => Ok(name.to_owned()),
    }
}
