//! A card as Anki stores it.

use cardwright_core::Result;
use cardwright_engine::Lease;
use serde::{Deserialize, Serialize, Serializer};
use serde_json::{Map, Value, json};

use super::{CardId, DeckId, NoteId, id_list};

pub mod card_type {
    pub const NEW: i8 = 0;
    pub const LEARNING: i8 = 1;
    pub const REVIEW: i8 = 2;
}

pub mod queue {
    pub const SUSPENDED: i8 = -1;
    pub const NEW: i8 = 0;
    pub const LEARNING: i8 = 1;
    pub const REVIEW: i8 = 2;
    pub const DAY_LEARNING: i8 = 3;
    pub const PREVIEW: i8 = 4;
}

/// The cards that are in the decks `?1`, or have their home there.
pub(super) const IN_DECKS: &str = "did in (select value from json_each(?1))
    or (odid != 0 and odid in (select value from json_each(?1)))";

/// A `due` above this is a time in seconds rather than a day number.
const EARLIEST_TIME: i64 = 1_000_000_000;

/// Read from, and stored in the journal as, a list of these values in this order.
#[derive(Debug, Clone, PartialEq, Deserialize)]
pub struct Card {
    pub id: CardId,
    pub note_id: NoteId,
    pub deck: DeckId,
    pub ordinal: u32,
    pub kind: i8,
    pub queue: i8,
    pub due: i64,
    pub interval: i64,
    /// In permille.
    pub ease: i64,
    pub reviews: i64,
    pub lapses: i64,
    pub steps_left: i64,
    /// These two are set only while the card is in a filtered deck.
    pub original_due: i64,
    pub original_deck: DeckId,
    pub flags: i64,
    /// JSON with the memory state, the position as a new card and add-ons' data.
    pub data: String,
}

impl Serialize for Card {
    #[rustfmt::skip]
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (
            self.id, self.note_id, self.deck, self.ordinal, self.kind, self.queue, self.due,
            self.interval, self.ease, self.reviews, self.lapses, self.steps_left,
            self.original_due, self.original_deck, self.flags, &self.data,
        ).serialize(serializer)
    }
}

impl Card {
    pub fn is_filtered(&self) -> bool {
        self.original_deck.0 != 0
    }

    pub fn home(&self) -> DeckId {
        if self.is_filtered() { self.original_deck } else { self.deck }
    }

    pub fn home_due(&self) -> i64 {
        if self.is_filtered() && self.original_due != 0 { self.original_due } else { self.due }
    }

    /// Sends the card home from any filtered deck, and makes `deck` its home.
    pub fn settle_in(&mut self, deck: DeckId) {
        let was_filtered = self.is_filtered();
        self.due = self.home_due();
        (self.deck, self.original_deck, self.original_due) = (deck, DeckId(0), 0);
        if was_filtered && self.queue >= 0 {
            self.queue = self.active_queue();
        }
    }

    /// The card as it would be outside any filtered deck.
    pub(super) fn at_home(&self) -> Self {
        let mut card = self.clone();
        card.settle_in(self.home());
        card
    }

    /// The queue that the card is in when it is neither suspended nor buried.
    pub(super) fn active_queue(&self) -> i8 {
        match self.kind {
            card_type::NEW => queue::NEW,
            card_type::REVIEW => queue::REVIEW,
            _ if self.home_due() > EARLIEST_TIME => queue::LEARNING,
            _ => queue::DAY_LEARNING,
        }
    }

    pub(super) fn parsed_data(&self) -> Map<String, Value> {
        serde_json::from_str(&self.data).unwrap_or_default()
    }

    /// Anki's `Card` message, which spells out what `data` abbreviates.
    pub(super) fn message(&self) -> Value {
        let mut message = json!({
            "id": self.id,
            "note_id": self.note_id,
            "deck_id": self.deck,
            "template_idx": self.ordinal,
            "ctype": self.kind,
            "queue": self.queue,
            "due": self.due,
            "interval": self.interval.max(0),
            "ease_factor": self.ease,
            "reps": self.reviews,
            "lapses": self.lapses,
            "remaining_steps": self.steps_left,
            "original_due": self.original_due,
            "original_deck_id": self.original_deck,
            "flags": self.flags,
        });
        let mut data = self.parsed_data();
        for (short, field) in [
            ("pos", "original_position"),
            ("dr", "desired_retention"),
            ("decay", "decay"),
            ("lrt", "last_review_time_secs"),
            ("cd", "custom_data"),
        ] {
            if let Some(value) = data.remove(short) {
                message[field] = value;
            }
        }
        if let (Some(stability), Some(difficulty)) = (data.get("s"), data.get("d")) {
            message["memory_state"] = json!({"stability": stability, "difficulty": difficulty});
        }
        message
    }
}

/// Those of the cards that exist, in the order of their ids.
pub(super) fn read_cards(lease: &Lease, ids: &[CardId]) -> Result<Vec<Card>> {
    read_where(lease, "id in (select value from json_each(?1))", ids)
}

pub(super) fn read_cards_in_decks(lease: &Lease, ids: &[DeckId]) -> Result<Vec<Card>> {
    read_where(lease, IN_DECKS, ids)
}

fn read_where(lease: &Lease, condition: &str, ids: &[impl Serialize]) -> Result<Vec<Card>> {
    if ids.is_empty() {
        return Ok(Vec::new());
    }
    // Old or imported collections can hold fractions in the columns that are cast.
    let sql = format!(
        "select id, nid, did, ord, type, queue, cast(due as int), cast(ivl as int),
           cast(factor as int), reps, lapses, left, cast(odue as int), odid, flags,
           cast(data as text)
         from cards where {condition}"
    );
    let mut cards: Vec<Card> = lease.query(&sql, &[id_list(ids)])?;
    cards.sort_unstable_by_key(|card| card.id);
    Ok(cards)
}

/// Finds a card among those that `read_cards` gave.
pub(super) fn among(cards: &[Card], id: CardId) -> Option<&Card> {
    cards.binary_search_by_key(&id, |card| card.id).ok().map(|index| &cards[index])
}
