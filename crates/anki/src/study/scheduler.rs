//! Reading Anki's queue for any deck, while leaving the person's Anki as it was.

use cardwright_core::Result;
use cardwright_engine::Lease;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::collection::{CardId, DeckId};

/// Selecting it makes Anki drop its queue, whichever deck was selected before.
const NO_DECK: DeckId = DeckId(-1);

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
    pub states: Value,
}

#[derive(Deserialize)]
pub struct Scheduled {
    pub id: CardId,
    pub due: i64,
}

/// The first cards of a deck's queue, hidden ones included.
pub fn queued_cards(lease: &Lease, deck: DeckId, most: usize) -> Result<Queued> {
    with_deck_selected(lease, deck, || lease.call("GetQueuedCards", json!({"fetch_limit": most})))
}

/// Anki spreads reviews over the days, and spares easy days, only while a queue is built.
pub fn next_states(lease: &Lease, card: CardId, deck: DeckId) -> Result<Value> {
    with_deck_selected(lease, deck, || {
        lease.call::<IgnoredAny>("GetQueuedCards", json!({}))?;
        lease.call("GetSchedulingStates", json!({"cid": card}))
    })
}

/// Leaves no queue built: the card that the person is looking at may no longer be on top of it,
/// and Anki would then refuse their rating.
fn with_deck_selected<T>(
    lease: &Lease,
    deck: DeckId,
    read: impl FnOnce() -> Result<T>,
) -> Result<T> {
    let select = |deck: DeckId| lease.call::<()>("SetCurrentDeck", json!({"did": deck}));
    let sql = "select cast(val as integer) from config where key = 'curDeck'";
    let is_selected = lease.query::<(DeckId,)>(sql, &[])? == [(deck,)];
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
