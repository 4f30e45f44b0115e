//! Searching the mirror.

use std::cmp::Reverse;

use cardwright_core::Result;
use cardwright_core::names::fold;
use cardwright_core::room::PAGE_BYTES;
use cardwright_core::system::iso_time;
use cardwright_server::{Call, Effect, Reply, Tool};
use chrono::NaiveTime;
use memchr::memmem::Finder;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{fit, parse_time};
use crate::Mochi;
use crate::api::Id;
use crate::markdown::tags;
use crate::mirror::{Entry, Need, View};
use crate::present::add_if;
use crate::session::Session;

/// Offered when nothing matches.
const NEAREST: usize = 5;
const LEAST_LIKENESS: f32 = 0.15;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Search {
    /// Text to find, in any case. If no card has the phrase, cards with all its words match.
    #[schemars(length(max = 2_000))]
    query: Option<String>,
    deck_id: Option<Id>,
    include_subdecks: Option<bool>,
    /// A card must have them all.
    tags: Option<Vec<String>>,
    /// ISO date or time, inclusive.
    created_after: Option<String>,
    /// Exclusive.
    created_before: Option<String>,
    /// Default 20.
    #[schemars(range(min = 1, max = 50))]
    limit: Option<usize>,
    #[schemars(range(max = 100_000))]
    offset: Option<usize>,
    /// Read the account again first. Otherwise edits made in Mochi may take a minute to show.
    refresh: Option<bool>,
}

pub fn tools() -> Vec<Tool<Mochi>> {
    let description = "Search the whole account, template fields included. Best matches come \
                       first, or the newest cards when there is no query.";
    vec![Tool::new("search_cards", Effect::Read, description, search_cards)]
}

fn search_cards(mochi: &Mochi, call: &Call, search: Search) -> Result<Reply> {
    let millis = |name, text: &Option<String>| -> Result<_> {
        Ok(parse_time(name, text.as_deref(), NaiveTime::MIN)?.map(|time| time.timestamp_millis()))
    };
    let after = millis("createdAfter", &search.created_after)?;
    let before = millis("createdBefore", &search.created_before)?;
    let mut session = Session::reading(mochi, call)?;
    let need = if search.refresh == Some(true) { Need::Latest } else { Need::Answer };
    let mut view = mochi.mirror.view(&mut session, need)?;
    if let Some(deck) = search.deck_id.as_ref().filter(|id| !view.has_deck(id)) {
        // Either this says what is wrong with the id, or the deck is newer than the mirror.
        drop(view);
        session.deck(deck)?;
        view = mochi.mirror.view(&mut session, Need::Latest)?;
    }
    let answer = |view: &View| results(view, &search, after, before);
    fit::cards(&mochi.mirror.disclose(&mut session, view, answer)?, PAGE_BYTES)
}

fn results(view: &View, search: &Search, after: Option<i64>, before: Option<i64>) -> Value {
    let wanted_tags = tags::keys(search.tags.iter().flatten());
    let query = fold(search.query.as_deref().unwrap_or_default());
    let scope = search.deck_id.clone().map(|id| {
        let id = view.decks.find(id.as_str()).map_or(id.clone(), |node| node.deck.id.clone());
        if search.include_subdecks == Some(true) { view.decks.family_ids(&id) } else { [id].into() }
    });
    let scope = scope.map(|ids| view.deck_set(|deck| deck.is_some_and(|id| ids.contains(id))));
    let is_in_scope = |entry: &Entry| scope.as_ref().is_none_or(|decks| decks.holds(entry));
    let passes = |entry: &Entry| {
        wanted_tags.iter().all(|tag| entry.tag_keys.contains(tag))
            && after.is_none_or(|after| entry.created.is_some_and(|created| created >= after))
            && before.is_none_or(|before| entry.created.is_some_and(|created| created < before))
            && !view.is_trashed(entry)
    };
    let scanned: Vec<&Entry> = view.entries().filter(|entry| is_in_scope(entry)).collect();
    let holding = |parts: &[&str]| -> Vec<&Entry> {
        let finders: Vec<_> = parts.iter().map(Finder::new).collect();
        let holds =
            |entry: &Entry| finders.iter().all(|it| it.find(entry.folded.as_bytes()).is_some());
        scanned.iter().copied().filter(|entry| holds(entry) && passes(entry)).collect()
    };
    let words: Vec<&str> = query.split_whitespace().collect();
    let mut found = holding(&[&query]);
    if found.is_empty() && words.len() > 1 {
        found = holding(&words);
    }

    let total = found.len();
    let offset = search.offset.unwrap_or(0);
    let best = best_first(view, &query, found, offset + search.limit.unwrap_or(20));
    // Even on a page past the end, the count tells that this card matches.
    best.first().inspect(|entry| _ = view.reveal(entry));
    let cards: Vec<_> = best.iter().skip(offset).map(|entry| view.row(entry)).collect();
    let mut shown = json!({
        "cards": cards,
        "totalFound": total,
        "scannedCount": scanned.len(),
        "truncated": false,
        "partial": !view.is_fresh,
        "asOf": view.as_of.map(iso_time),
    });
    if total == 0 {
        let near = view.ranked(&query, NEAREST, |entry| is_in_scope(entry) && passes(entry));
        let near = near.iter().filter(|(_, score)| *score >= LEAST_LIKENESS);
        let near: Vec<_> = near.map(|(entry, _)| view.row(entry)).collect();
        add_if(&mut shown, !near.is_empty(), "nearest", near);
    }
    add_if(&mut shown, !view.is_fresh, "message", view.caveat());
    shown
}

/// The first `count` in an order that does not depend on `count`, so that pages fit together: the
/// best ranked, then the rest from the newest.
fn best_first<'a>(
    view: &'a View,
    query: &str,
    mut found: Vec<&'a Entry>,
    count: usize,
) -> Vec<&'a Entry> {
    const RANKED: usize = 100;
    let mut best: Vec<&Entry> = Vec::new();
    if !query.is_empty() && found.len() > 1 {
        let mut is_left =
            vec![false; found.iter().map(|entry| entry.number + 1).max().unwrap_or(0)];
        found.iter().for_each(|entry| is_left[entry.number] = true);
        let ranked = view.ranked(query, RANKED, |entry| is_left.get(entry.number) == Some(&true));
        best.extend(ranked.into_iter().map(|(entry, _)| entry));
        best.iter().for_each(|entry| is_left[entry.number] = false);
        found.retain(|entry| is_left[entry.number]);
    }
    let missing = count.saturating_sub(best.len());
    let newest = |entry: &&'a Entry| (Reverse(entry.created), entry.id());
    if (1..found.len()).contains(&missing) {
        found.select_nth_unstable_by_key(missing, newest);
    }
    found.truncate(missing);
    found.sort_unstable_by_key(newest);
    best.extend(found);
    best.truncate(count);
    best
}
