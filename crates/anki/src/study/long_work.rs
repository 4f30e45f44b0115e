//! Having Anki work on many cards.

use cardwright_core::{Error, Result};
use cardwright_server::Call;

use crate::collection::CardId;

/// A search for exactly these cards, by which Anki's own work stays within the rules.
pub fn card_search(cards: &[CardId]) -> String {
    let ids: Vec<String> = cards.iter().map(CardId::to_string).collect();
    format!("cid:{}", if ids.is_empty() { "0".to_owned() } else { ids.join(",") })
}

pub fn check_not_cancelled(call: &Call) -> Result<()> {
    if call.is_cancelled() { Err(Error::denied("Cancelled. Nothing was changed.")) } else { Ok(()) }
}
