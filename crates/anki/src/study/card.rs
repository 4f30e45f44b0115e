//! `get_card`

use std::borrow::Cow;

use cardwright_core::Result;
use cardwright_core::system::iso_time;
use cardwright_server::{Effect, Reply};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::RATINGS;
use super::calendar::{date_after, days_until_due, present_date};
use super::sides::Sides;
use super::update::FLAGS;
use crate::collection::presets::Presets;
use crate::collection::{Card, CardId, NoteId, Session, card_type, queue};
use crate::declare::Declaration;
use crate::paging::{PAGE_BYTES, cut_to};
use crate::render;
use crate::views::Face;

const SIDE_ROOM: usize = PAGE_BYTES * 2 / 5;
const STATES: [&str; 4] = ["new", "learning", "review", "relearning"];
const LOG_KINDS: [&str; 6] =
    ["learning", "review", "relearning", "filtered", "manual", "rescheduled"];

pub const GET_CARD: Declaration = Declaration::new(
    "get_card",
    Effect::Read,
    "One card's question and answer as text, its schedule, FSRS memory state \
     and latest reviews.",
    |tool| tool.reads(get_card),
);

#[derive(Deserialize, JsonSchema)]
struct Arguments {
    #[schemars(extend("x-aliases" = ["id"]))]
    card_id: CardId,
    /// Reviews to list
    #[serde(default = "five")]
    #[schemars(range(min = 0, max = 500))]
    history: usize,
    /// The card view asks for the sides as Anki would show them.
    #[serde(default)]
    #[schemars(extend("x-unlisted" = true))]
    html: bool,
}

fn five() -> usize {
    5
}

#[derive(Serialize)]
struct Details<'a> {
    card_id: CardId,
    note_id: NoteId,
    deck: &'a str,
    question: Cow<'a, str>,
    answer: Cow<'a, str>,
    state: &'a str,
    #[serde(flatten)]
    particulars: Value,
    reviews: i64,
    lapses: i64,
    /// Newest first.
    history: Vec<Value>,
}

fn get_card(session: &Session, arguments: Arguments) -> Result<Reply> {
    session.today()?;
    let (cards, _) = session.cards(&[arguments.card_id])?;
    let card = &cards[0];
    if arguments.html {
        let sides = render::saved_card(&session.lease, card.id.0)?;
        let face =
            Face::new("", card.ordinal, &sides.question_html, &sides.answer_html, &sides.css);
        return Reply::json(&json!({"faces": [face]}));
    }
    let Sides { question, answer, .. } = Sides::of(session, card.id, usize::MAX)?;
    Reply::json(&Details {
        card_id: card.id,
        note_id: card.note_id,
        deck: session.decks()?.name_of(card.home()),
        question: cut_to(&question, SIDE_ROOM),
        answer: cut_to(&answer, SIDE_ROOM),
        state: STATES.get(card.kind as usize).unwrap_or(&"unknown"),
        particulars: particulars(session, card)?,
        reviews: card.reviews,
        lapses: card.lapses,
        history: history(session, card.id, arguments.history)?,
    })
}

/// What only some cards have.
fn particulars(session: &Session, card: &Card) -> Result<Value> {
    let mut shown = json!({});
    let today = session.today()?;
    match (card.kind, card.queue) {
        (card_type::NEW, _) => shown["position"] = json!(card.home_due()),
        (_, queue::LEARNING) => shown["due"] = json!(iso_time(card.due.saturating_mul(1000))),
        _ => {
            let date = date_after(present_date(session)?, days_until_due(card.home_due(), today));
            shown["due"] = json!(date.to_string());
        }
    }
    if card.queue < 0 {
        shown[if card.queue == queue::SUSPENDED { "suspended" } else { "buried" }] = json!(true);
    }
    if card.flags & 7 != 0 {
        shown["flag"] = json!(FLAGS[(card.flags & 7) as usize]);
    }
    let decks = session.decks()?;
    if let Some(deck) = decks.get(card.deck).filter(|deck| deck.is_filtered && deck.is_visible()) {
        shown["filtered_deck"] = json!(deck.name);
    }
    if card.interval > 0 {
        shown["interval_days"] = json!(card.interval);
    }
    if card.kind != card_type::NEW {
        match memory(session, card)? {
            Some(memory) => shown["memory"] = memory,
            None if card.ease > 0 => shown["ease_percent"] = json!(card.ease / 10),
            None => {}
        }
    }
    Ok(shown)
}

fn memory(session: &Session, card: &Card) -> Result<Option<Value>> {
    #[derive(Deserialize)]
    struct Statistics {
        memory_state: Option<State>,
        fsrs_retrievability: Option<f64>,
    }
    #[derive(Deserialize)]
    struct State {
        stability: f64,
        difficulty: f64,
    }
    if !Presets::uses_fsrs(session)? {
        return Ok(None);
    }
    // Anki stores what it has to work out for the answer.
    let lease = &session.lease;
    let found: Statistics = lease.rehearse(|| lease.call("CardStats", json!({"cid": card.id})))?;
    let hundredths = |value: f64| (value * 100.0).round() / 100.0;
    Ok(found.memory_state.map(|state| {
        let mut memory = json!({
            "stability_days": hundredths(state.stability),
            "difficulty_of_10": hundredths(state.difficulty),
        });
        if let Some(share) = found.fsrs_retrievability {
            memory["recall_percent"] = json!(hundredths(share * 100.0));
        }
        memory
    }))
}

fn history(session: &Session, card: CardId, most: usize) -> Result<Vec<Value>> {
    let sql = "select id, ease, type, cast(ivl as int), cast(time as int) from revlog
               where cid = ? order by id desc limit ?";
    let rows: Vec<(i64, usize, usize, i64, i64)> =
        session.lease.query(sql, &[json!(card), json!(most)])?;
    let entries = rows.into_iter().map(|(at, rating, kind, interval, millis)| {
        let mut entry = json!({"at": iso_time(at), "kind": LOG_KINDS.get(kind)});
        if let Some(rating) = rating.checked_sub(1).and_then(|index| RATINGS.get(index)) {
            entry["rating"] = json!(rating);
            entry["seconds"] = json!((millis as f64 / 100.0).round() / 10.0);
        }
        entry["interval"] = json!(span(interval));
        entry
    });
    Ok(entries.collect())
}

/// An interval of the review log, which counts days if positive and seconds if negative.
pub fn span(interval: i64) -> String {
    match interval {
        0.. => format!("{interval}d"),
        _ => format!("{}m", interval.unsigned_abs().div_ceil(60)),
    }
}
