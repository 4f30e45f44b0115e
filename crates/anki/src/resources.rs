//! The resources: each deck, any note, and the search syntax.

use cardwright_core::{Error, Result};
use cardwright_server::{Resource, ResourceText};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde_json::json;

use crate::cards::describe_cards;
use crate::collection::search::exact_term;
use crate::collection::{NoteId, Session};
use crate::notes::{Page, Shape, describe};
use crate::paging::{PAGE_BYTES, fitting, weight};
use crate::{Anki, views};

const DECK: &str = "anki://deck/";
const NOTE: &str = "anki://note/";
const SYNTAX: &str = "anki://search-syntax";
const JSON: &str = "application/json";
const MARKDOWN: &str = "text/markdown";
const NOTES_PER_DECK: usize = 100;
const ESCAPED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b':').remove(b'-').remove(b'_').remove(b'.').remove(b'(').remove(b')');

fn resource(uri: String, name: &str, description: &str, mime: &'static str) -> Resource {
    Resource { uri, name: name.to_owned(), description: description.to_owned(), mime }
}

pub fn templates() -> Vec<Resource> {
    vec![
        resource(format!("{DECK}{{name}}"), "deck", "The first notes of a deck, up to 100", JSON),
        resource(format!("{NOTE}{{id}}"), "note", "A note with its cards", JSON),
    ]
}

/// Clients list resources as they connect, so a collection that is out of reach has no decks here.
pub fn list(anki: &Anki) -> Vec<Resource> {
    let syntax = resource(SYNTAX.to_owned(), "Search syntax", "How to write a query", MARKDOWN);
    let decks = deck_names(anki).unwrap_or_default().into_iter().map(|name| {
        resource(format!("{DECK}{}", utf8_percent_encode(&name, ESCAPED)), &name, "Deck", JSON)
    });
    [syntax].into_iter().chain(decks).chain(views::resources()).collect()
}

pub fn deck_names(anki: &Anki) -> Result<Vec<String>> {
    let session = anki.collection.session()?;
    session.policy.check_read()?;
    Ok(session.decks()?.visible().map(|deck| deck.name.clone()).collect())
}

pub fn read(anki: &Anki, uri: &str) -> Result<ResourceText> {
    if uri == SYNTAX {
        return Ok(ResourceText {
            mime: MARKDOWN,
            text: include_str!("search_syntax.md").to_owned(),
        });
    }
    if let Some(view) = views::read(uri) {
        return Ok(view);
    }
    let text = match (uri.strip_prefix(DECK), uri.strip_prefix(NOTE).map(str::parse)) {
        (Some(name), _) => read_deck(&anki.collection.session()?, name)?,
        (_, Some(Ok(id))) => read_note(&anki.collection.session()?, NoteId(id))?,
        _ => {
            return Err(Error::not_found(format!(
                "Resource not found: {uri}. Use {DECK}NAME, {NOTE}ID or {SYNTAX}."
            )));
        }
    };
    Ok(ResourceText { mime: JSON, text })
}

fn read_deck(session: &Session, escaped: &str) -> Result<String> {
    session.policy.check_read()?;
    let decks = session.decks()?;
    let deck = decks.find(&percent_decode_str(escaped).decode_utf8_lossy())?;
    let ids = session.search_notes(&exact_term("deck", &deck.name))?;
    let notes = session.notes(&ids[..ids.len().min(NOTES_PER_DECK)])?;
    let page = Page::of(session, &notes, &Shape::default(), PAGE_BYTES)?;
    let notes: serde_json::Value = serde_json::from_str(&page.json)?;
    let mut read = json!({"deck_name": deck.name, "note_count": ids.len(), "notes": notes});
    if page.count < ids.len() {
        read["more"] =
            json!(format!("search_notes with query '', this deck_name and offset {}", page.count));
    }
    Ok(read.to_string())
}

fn read_note(session: &Session, id: NoteId) -> Result<String> {
    let note = session.note(id)?;
    let mut cards = describe_cards(session, note.clone())?;
    let (listed, count) = fitting(cards.iter(), PAGE_BYTES / 2)?;
    let mut described = describe(session, &note, PAGE_BYTES.saturating_sub(weight(&listed)))?;
    if cards.drain(count..).count() > 0 {
        described.insert("more_cards".to_owned(), json!("get_cards_for_note lists them all"));
    }
    described.insert("cards".to_owned(), cards.into());
    Ok(serde_json::to_string(&described)?)
}
