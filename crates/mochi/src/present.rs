//! How cards and decks appear in results and previews.

use std::collections::HashSet;

use cardwright_core::diff;
use serde_json::{Map, Value, json};

use crate::api::{Card, CardState, Template, field_text};
use crate::decks::{Decks, Node};
use crate::markdown::{cut, sides, slots, tags};

pub const SIDE_IN_A_ROW: usize = 200;
pub const SNIPPET: usize = 100;

pub fn deck(node: &Node, decks: &Decks) -> Value {
    let parent = node.deck.state.parent_id.as_ref().filter(|id| !decks.hides(Some(id)));
    let mut shown = json!({"id": node.deck.id, "name": node.deck.state.name, "parentId": parent});
    add_if(&mut shown, node.archived, "archived", true);
    shown
}

/// A card in a list.
pub fn row(card: &Card, template: Option<&Template>) -> Value {
    let sides = sides_of(&card.state, template);
    let side = |index| cut(sides.get(index).map_or("", String::as_str), SIDE_IN_A_ROW);
    let mut row = json!({
        "id": card.id,
        "deckId": card.state.deck_id,
        "name": card.name.as_deref().map(|name| cut(name, SIDE_IN_A_ROW)),
        "question": side(0),
        "answer": side(1),
        "tags": card.tags(),
        "createdAt": card.created_at.as_deref().unwrap_or_default(),
        "updatedAt": card.updated_at,
    });
    add_if(&mut row, card.state.archived, "archived", true);
    row
}

/// A card in full.
pub fn card(card: &Card, template: Option<&Template>, decks: &Decks) -> Value {
    let state = &card.state;
    let sides = sides_of(state, template);
    let mut shown = json!({
        "id": card.id,
        "content": state.content,
        "question": sides.first().map_or("", String::as_str),
        "answer": sides.get(1).map_or("", String::as_str),
        "deckId": state.deck_id,
        "tags": card.tags(),
    });
    add_if(&mut shown, sides.len() > 2, "sides", sides.len());
    add_if(&mut shown, template.is_some(), "template", template.map(|it| it.name.as_str()));
    add_if(&mut shown, !state.fields.is_empty(), "fields", named_fields(state, template));
    add_if(&mut shown, !card.attachments.is_empty(), "attachments", card.attachments.clone());
    add_if(&mut shown, state.archived, "archived", true);
    add_if(&mut shown, decks.is_trashed(state), "trashed", true);
    shown
}

pub fn add_if(object: &mut Value, wanted: bool, key: &str, value: impl Into<Value>) {
    if wanted {
        object[key] = value.into();
    }
}

/// The content, then a line for each field.
pub fn body(card: &CardState, template: Option<&Template>) -> String {
    let fields = named_fields(card, template).into_iter();
    let fields = fields.map(|(name, value)| format!("{name}: {}", field_text(&value)));
    let content = Some(card.content.clone()).filter(|content| !content.is_empty());
    content.into_iter().chain(fields).collect::<Vec<_>>().join("\n")
}

/// The line diff of an edit, with a line for each manual tag that comes or goes.
pub fn difference(before: &CardState, after: &CardState, template: Option<&Template>) -> String {
    let mut shown = diff::lines(&body(before, template), &body(after, template));
    for (sign, from, other) in [('-', before, after), ('+', after, before)] {
        let kept: HashSet<_> = other.manual_tags.iter().collect();
        for tag in from.manual_tags.iter().filter(|tag| !kept.contains(tag)) {
            shown += &format!("\n{sign} Tag: {tag}");
        }
    }
    shown
}

/// The tags that a card will have once it is `after`.
pub fn tags_after(card: &Card, after: &CardState) -> Vec<String> {
    let (had, has) = (tags::keys(card.state.tags()), tags::keys(after.tags()));
    let is_kept = |tag: &String| has.contains(&tags::key(tag)) || !had.contains(&tags::key(tag));
    let added = after.manual_tags.iter().filter(|tag| !card.state.manual_tags.contains(tag));
    tags::distinct(card.tags().into_iter().filter(is_kept).chain(added.cloned()))
}

fn named_fields(card: &CardState, template: Option<&Template>) -> Map<String, Value> {
    let mut unnamed = card.fields.clone();
    let mut named = Map::new();
    for field in template.iter().flat_map(|template| &template.fields) {
        if !named.contains_key(&field.name) {
            named.extend(unnamed.remove(&field.id).map(|value| (field.name.clone(), value)));
        }
    }
    named.extend(unnamed);
    named
}

pub fn sides_of(card: &CardState, template: Option<&Template>) -> Vec<String> {
    if !card.shows_fields() {
        return sides::split(&card.content).into_iter().map(str::to_owned).collect();
    }
    let by_side = template.map(slots::by_side).unwrap_or_default();
    let filled = by_side.iter().map(|fields| {
        let values = fields.iter().filter_map(|field| card.fields.get(&field.id));
        values.map(field_text).collect::<Vec<_>>().join("\n")
    });
    let filled: Vec<String> = filled.collect();
    if filled.iter().any(|side| !side.is_empty()) {
        return filled;
    }
    let mut texts = card.texts();
    vec![texts.next().unwrap_or_default().to_owned(), texts.collect::<Vec<_>>().join("\n")]
}
