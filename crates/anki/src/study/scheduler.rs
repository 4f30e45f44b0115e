//! Reading Anki's queue for any deck, while leaving the person's Anki as it was.

use base64::prelude::{BASE64_STANDARD, Engine};
use cardwright_core::Result;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::collection::{CardId, DeckId, Session};

/// Selecting it makes Anki drop its queue, whichever deck was selected before.
const NO_DECK: DeckId = DeckId(-1);

/// Anki's `SchedulingStates`, left encoded because most are never looked into.
#[derive(Clone, Deserialize)]
#[serde(try_from = "String")]
pub struct States(pub Vec<u8>);

impl TryFrom<String> for States {
    type Error = base64::DecodeError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        BASE64_STANDARD.decode(text).map(Self)
    }
}

impl States {
    pub fn decode(&self, session: &Session) -> Result<Value> {
        session.lease.decode("anki.scheduler.SchedulingStates", &self.0)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(from = "u8", rename_all = "lowercase")]
pub enum Kind {
    New,
    Learning,
    Review,
}

impl From<u8> for Kind {
    fn from(queue: u8) -> Self {
        match queue {
            0 => Self::New,
            1 => Self::Learning,
            _ => Self::Review,
        }
    }
}

#[derive(Deserialize)]
pub struct Queued {
    pub cards: Vec<QueuedCard>,
    pub new_count: usize,
    pub learning_count: usize,
    pub review_count: usize,
}

#[derive(Deserialize)]
pub struct QueuedCard {
    pub card: Scheduled,
    #[serde(rename = "queue")]
    pub kind: Kind,
    pub states: States,
}

#[derive(Deserialize)]
pub struct Scheduled {
    pub id: CardId,
    pub due: i64,
}

/// The first cards of a deck's queue, hidden ones included.
pub fn queued_cards(session: &Session, deck: DeckId, most: usize) -> Result<Queued> {
    with_deck_selected(session, deck, || {
        session.lease.call("GetQueuedCards", json!({"fetch_limit": most}))
    })
}

/// Anki spreads reviews over the days, and spares easy days, only while a queue is built.
pub fn next_states(session: &Session, card: CardId, deck: DeckId) -> Result<Value> {
    with_deck_selected(session, deck, || {
        session.lease.call::<IgnoredAny>("GetQueuedCards", json!({}))?;
        session.lease.call("GetSchedulingStates", json!({"cid": card}))
    })
}

/// Leaves no queue built: the card that the person is looking at may no longer be on top of it,
/// and Anki would then refuse their rating.
fn with_deck_selected<T>(
    session: &Session,
    deck: DeckId,
    read: impl FnOnce() -> Result<T>,
) -> Result<T> {
    let lease = &session.lease;
    let select = |deck: DeckId| lease.call::<()>("SetCurrentDeck", json!({"did": deck}));
    let is_selected = session.stamp().selected_deck == Some(deck);
    lease.rehearse(|| {
        if is_selected {
            select(NO_DECK)?;
            lease.undo_unnoticed()?;
        } else {
            select(deck)?;
        }
        let output = read();
        if is_selected {
            select(NO_DECK)?;
        }
        lease.undo_unnoticed()?;
        output
    })
}
