//! A note's cards.

use cardwright_core::Result;
use cardwright_server::{Effect, Reply};
use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::collection::{CardId, Note, Session, id_list};
use crate::declare::Declaration;
use crate::notes::OneNote;
use crate::paging::{Offset, page};

pub const GET_CARDS_FOR_NOTE: Declaration = Declaration::new(
    "get_cards_for_note",
    Effect::Read,
    "A note's cards: ids, decks and Anki's raw scheduling values.",
    |tool| tool.reads(get_cards_for_note),
);

#[derive(Deserialize, JsonSchema)]
struct Input {
    #[serde(flatten)]
    note: OneNote,
    #[serde(flatten)]
    paging: Offset,
}

fn get_cards_for_note(session: &Session, input: Input) -> Result<Reply> {
    page(&describe_cards(session, session.note(input.note.note_id)?)?, input.paging.offset)
}

pub fn describe_cards(session: &Session, note: Note) -> Result<Vec<Value>> {
    let decks = session.decks()?;
    let mut cards = session.cards_of(&[note])?;
    cards.sort_by_key(|card| card.ordinal);
    // Rescheduling by hand is logged too, with no rating.
    let sql = "select cid, max(id) / 1000 from revlog
               where cid in (select value from json_each(?)) and ease > 0 group by cid";
    let ids: Vec<CardId> = cards.iter().map(|card| card.id).collect();
    let last: FxHashMap<CardId, i64> =
        session.lease.query(sql, &[id_list(&ids)])?.into_iter().collect();
    let described = cards.iter().map(|card| {
        json!({
            "id": card.id,
            "note_id": card.note_id,
            "deck_name": decks.name_of(card.home()),
            "type": card.kind,
            "queue": card.queue,
            "due": card.home_due(),
            "interval": card.interval,
            "ease_factor": card.ease,
            "reviews": card.reviews,
            "lapses": card.lapses,
            "last_review": last.get(&card.id).unwrap_or(&0),
        })
    });
    Ok(described.collect())
}
