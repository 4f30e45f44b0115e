//! Turning one step into requests.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use cardwright_core::Error;
use cardwright_core::system::now_millis;
use chrono::{DateTime, SecondsFormat};
use serde::Serialize;
use serde_json::{Map, Value, json};

use super::Step;
use crate::Mochi;
use crate::api::{Card, CardState, Deck, DeckState, Failure, Id, Object};

const TRASHED: &str = "trashed?";

pub enum Setback {
    Failed(Failure),
    /// Mochi refused, or ignored, a move into the trash.
    NoTrash(String),
    NoRestore(String),
}

impl From<Failure> for Setback {
    fn from(failure: Failure) -> Self {
        Self::Failed(failure)
    }
}

impl From<Setback> for Error {
    fn from(setback: Setback) -> Self {
        match setback {
            Setback::Failed(failure) => failure.into(),
            Setback::NoTrash(cause) => Self::denied(format!(
                "Mochi would not move it to the trash, and nothing was deleted. {cause} Offer to \
                 archive it instead (archive_cards, or update_deck for a deck), which takes it \
                 out of study and keeps it."
            )),
            Setback::NoRestore(cause) => Self::denied(format!(
                "Mochi would not take it out of the trash. {cause} The person can restore it from \
                 Trash in Mochi."
            )),
        }
    }
}

/// The step as it took effect.
pub fn send(mochi: &Mochi, step: &Step) -> Result<Step, Setback> {
    let mut done = step.without_upload();
    if let Step::EditCard { id, upload: Some(file), .. } = step {
        let bytes = BASE64_STANDARD.decode(&file.base64);
        let bytes = bytes.map_err(|error| Failure::Unsent(error.to_string()))?;
        mochi.api.attach(id, &file.name, &file.mime, &bytes)?;
    }
    match &mut done {
        Step::CreateCard { id, state } => {
            // Without an explicit null, a plain card would take its deck's template.
            let mut body = card_changes(&CardState::default(), state);
            body.insert("content".into(), json!(state.content));
            body.insert("template-id".into(), json!(state.template_id));
            let card: Card = create(mochi, body)?;
            adopt_text(state, &card);
            *id = Some(card.id);
        }
        Step::EditCard { id, before, after, .. } if before != after => {
            let trash = (before.trashed != after.trashed).then_some(after.trashed);
            let body = card_changes(before, after);
            let rewrites = body.contains_key("content");
            let card = update(mochi, id, body, trash, |card: &Card| card.state.trashed)?;
            if rewrites {
                adopt_text(after, &card);
            }
        }
        Step::EditCard { .. } => {}
        Step::DestroyCard { id, .. } => {
            mochi.api.destroy_card(id)?;
            mochi.mirror.forget(id);
        }
        Step::CreateDeck { id, state } => {
            *id = Some(create::<Deck>(mochi, deck_changes(&DeckState::default(), state))?.id);
        }
        Step::EditDeck { id, before, after, .. } => {
            let trash = (before.trashed != after.trashed).then_some(after.trashed);
            update(mochi, id, deck_changes(before, after), trash, |deck: &Deck| {
                deck.state.trashed
            })?;
        }
    }
    Ok(done)
}

/// Mochi may tidy a text. Undoing must not take that for someone's later edit.
fn adopt_text(state: &mut CardState, stored: &Card) {
    if !stored.state.content.is_empty() {
        state.content.clone_from(&stored.state.content);
    }
}

fn create<T: Object + Serialize>(mochi: &Mochi, body: Map<String, Value>) -> Result<T, Failure> {
    mochi.api.create(&body.into()).inspect(|object| mochi.mirror.note(object))
}

/// Clients disagree on whether null or false restores, so both are tried and the result is checked.
fn update<T: Object + Serialize>(
    mochi: &Mochi,
    id: &Id,
    mut body: Map<String, Value>,
    trash: Option<bool>,
    is_trashed: fn(&T) -> bool,
) -> Result<T, Setback> {
    let post = |body: &Map<String, Value>| {
        mochi.api.update(id, &body.clone().into()).inspect(|object| mochi.mirror.note(object))
    };
    let Some(trash) = trash else { return Ok(post(&body)?) };
    let now = DateTime::from_timestamp_millis(mochi.api.their_time(now_millis()));
    let now = now.unwrap_or_default().to_rfc3339_opts(SecondsFormat::Millis, true);
    let mut cause = String::new();
    for value in if trash { vec![json!(now)] } else { vec![Value::Null, json!(false)] } {
        body.insert(TRASHED.into(), value);
        cause = match post(&body) {
            Ok(object) if is_trashed(&object) == trash => return Ok(object),
            Ok(_) => "It ignored the request.".into(),
            Err(failure) if failure.is_rejection() => Error::from(failure).message,
            Err(failure) => return Err(failure.into()),
        };
    }
    Err(if trash { Setback::NoTrash(cause) } else { Setback::NoRestore(cause) })
}

/// Only what differs: Mochi keeps the keys that are left out.
fn card_changes(before: &CardState, after: &CardState) -> Map<String, Value> {
    differing([
        ("deck-id", json!(before.deck_id), json!(after.deck_id)),
        ("content", json!(before.content), json!(after.content)),
        ("fields", before.fields_body(), after.fields_body()),
        ("manual-tags", json!(before.manual_tags), json!(after.manual_tags)),
        ("archived?", json!(before.archived), json!(after.archived)),
    ])
}

fn deck_changes(before: &DeckState, after: &DeckState) -> Map<String, Value> {
    differing([
        ("name", json!(before.name), json!(after.name)),
        ("parent-id", json!(before.parent_id), json!(after.parent_id)),
        ("archived?", json!(before.archived), json!(after.archived)),
    ])
}

fn differing<const N: usize>(keys: [(&str, Value, Value); N]) -> Map<String, Value> {
    let changed = keys.into_iter().filter(|(_, before, after)| before != after);
    changed.map(|(key, _, after)| (key.to_owned(), after)).collect()
}
