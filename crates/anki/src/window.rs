//! The tools for Anki's window: showing the person something, and seeing what they see.

use cardwright_core::{Error, Result};
use cardwright_server::{Call, Effect, NoArguments, Reply};
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use crate::collection::{CardId, DeckId, NoteId, Session};
use crate::declare::Declaration;
use crate::{Anki, render};

const MOST_LISTED: usize = 200;

pub const TOOLS: &[Declaration] = &[SHOW_IN_ANKI, GET_ANKI_VIEW];

const SHOW_IN_ANKI: Declaration = Declaration::new(
    "show_in_anki",
    Effect::Read,
    "Open Anki's browser on a search, or its editor on a note, for the person to see. Needs Anki open.",
    |tool| tool.runs(show_in_anki).toolset("window"),
);

const GET_ANKI_VIEW: Declaration = Declaration::new(
    "get_anki_view",
    Effect::Read,
    "What the person sees in Anki now: the card under review, and the notes selected or being \
     edited. For \"this card\". Keep an answer to yourself unless answer_shown.",
    |tool| tool.runs(get_anki_view).toolset("window"),
);

#[derive(Deserialize, JsonSchema)]
struct ShowInAnki {
    query: Option<String>,
    note_id: Option<NoteId>,
}

fn show_in_anki(anki: &Anki, _: &Call, input: ShowInAnki) -> Result<Reply> {
    // Checked here, since Anki would answer a bad search with a dialog that blocks it.
    let session = anki.collection.session()?;
    let (search, notes) = match (input.query.filter(|it| !it.trim().is_empty()), input.note_id) {
        (Some(query), None) => (query.clone(), session.search_notes(&query)?.len()),
        (None, Some(id)) => (format!("nid:{}", session.note(id)?.id), 1),
        _ => return Err(Error::invalid("Give either query or note_id.")),
    };
    drop(session);
    let request = json!({"action": "browse", "search": search, "select": input.note_id.is_some()});
    match anki.collection.engine.ask_window::<IgnoredAny>(&request)? {
        Some(_) => Reply::json(&json!({"shown": true, "notes": notes})),
        None => Err(Error::unavailable(
            "Anki is not open. Ask the person to start it, with the Cardwright add-on installed.",
        )),
    }
}

/// What the add-on reports, regardless of the rules.
#[derive(Deserialize)]
struct Screen {
    screen: String,
    deck_id: DeckId,
    card_id: Option<CardId>,
    answer_shown: bool,
    /// Absent while the browser is closed.
    selected: Option<Vec<NoteId>>,
    editing: Vec<NoteId>,
}

fn get_anki_view(anki: &Anki, _: &Call, _: NoArguments) -> Result<Reply> {
    let request = json!({"action": "describe"});
    let Some(screen) = anki.collection.engine.ask_window::<Screen>(&request)? else {
        return Reply::json(&json!({"screen": "closed"}));
    };
    let session = anki.collection.session()?;
    let shows_a_deck = screen.screen != "deckBrowser";
    let mut view = json!({"screen": if shows_a_deck { &screen.screen } else { "decks" }});
    let decks = session.decks()?;
    if let Some(deck) = decks.get(screen.deck_id).filter(|deck| shows_a_deck && deck.is_visible()) {
        view["deck"] = json!(deck.name);
    }
    if let Some(card) = reviewed_card(&session, &screen)? {
        view["card"] = card;
    }
    if let Some(selected) = &screen.selected {
        let ids = visible(&session, selected)?;
        let listed = &ids[..ids.len().min(MOST_LISTED)];
        view["browser"] = json!({"selected": ids.len(), "selected_note_ids": listed});
    }
    let editing = visible(&session, &screen.editing)?;
    if !editing.is_empty() {
        view["editing_note_ids"] = json!(editing);
    }
    Reply::json(&view)
}

fn reviewed_card(session: &Session, screen: &Screen) -> Result<Option<Value>> {
    let (cards, _) = session.visible_cards(screen.card_id.as_slice())?;
    let Some(card) = cards.first() else { return Ok(None) };
    let sides = render::saved_card(&session.lease, card.id.0)?;
    Ok(Some(json!({
        "card_id": card.id,
        "note_id": card.note_id,
        "question": sides.question(),
        "answer": sides.answer(),
        "answer_shown": screen.answer_shown,
    })))
}

fn visible(session: &Session, ids: &[NoteId]) -> Result<Vec<NoteId>> {
    Ok(session.visible_notes(ids)?.iter().map(|note| note.id).collect())
}
