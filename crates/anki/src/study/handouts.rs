//! The cards that were handed out for study, on disk so that any process can take the answer.
//!
//! Only the holder of the collection opens the file. Losing it costs one more `get_due_cards`.

use std::fs;

use cardwright_core::system::now_millis;
use cardwright_core::{Context, Result};
use rusqlite::{Connection, OptionalExtension};
use serde_json::{Value, json};

use super::scheduler::States;
use crate::collection::{Card, CardId, Session};

/// A release that needs other columns takes the next number.
const FILE: &str = "handouts-2.sqlite";
const KEPT_MILLIS: i64 = 86_400_000;
const OPEN: &str = "pragma synchronous = off; pragma journal_mode = memory;
    create table if not exists handouts (
      card integer primary key, at integer, schedule text, options integer, states blob)";

pub struct Handout {
    /// In milliseconds since 1970.
    pub at: i64,
    schedule: String,
    /// The `options_fingerprint` under which `states` hold.
    pub options: i64,
    /// Anki's `SchedulingStates`, from which the intervals were shown.
    pub states: Value,
}

impl Handout {
    /// An answer changes the schedule, and undoing the answer changes it back. Only cramming can
    /// leave a card as it was, so that is looked for in the log.
    pub fn is_open_for(&self, session: &Session, card: &Card) -> Result<bool> {
        let sql = "select 1 from revlog where cid = ? and id > ? and type = 3 and factor = 0";
        let crammed: Vec<(u8,)> = session.lease.query(sql, &[json!(card.id), json!(self.at)])?;
        Ok(crammed.is_empty() && self.schedule == schedule(card))
    }
}

/// All of a card that the offered states were worked out from, and that they would overwrite.
fn schedule(card: &Card) -> String {
    let Card { deck, kind, due, interval, ease, reviews, lapses, steps_left, .. } = card;
    let data: Value = serde_json::from_str(&card.data).unwrap_or_default();
    let memory = ["s", "d"].map(|key| data[key].as_f64().unwrap_or_default());
    format!("{deck} {kind} {due} {interval} {ease} {reviews} {lapses} {steps_left} {memory:?}")
}

pub fn record(session: &Session, options: i64, cards: &[(&Card, &States)]) -> Result<()> {
    let now = now_millis();
    with_file(session, |db| {
        let writing = db.unchecked_transaction()?;
        db.execute("delete from handouts where at < ?", [now - KEPT_MILLIS])?;
        let mut put = db.prepare("insert or replace into handouts values (?, ?, ?, ?, ?)")?;
        for (card, states) in cards {
            put.execute((card.id.0, now, schedule(card), options, &states.0))?;
        }
        writing.commit()
    })
}

pub fn find(session: &Session, card: CardId) -> Result<Option<Handout>> {
    let sql = "select at, schedule, options, states from handouts where card = ? and at >= ?";
    let row: Option<(i64, String, i64, Vec<u8>)> = with_file(session, |db| {
        db.query_row(sql, [card.0, now_millis() - KEPT_MILLIS], |row| row.try_into()).optional()
    })?;
    Ok(row.and_then(|(at, schedule, options, states)| {
        Some(Handout { at, schedule, options, states: States(states).decode(session).ok()? })
    }))
}

/// A file that a crash has damaged is started afresh.
fn with_file<T>(session: &Session, work: impl Fn(&Connection) -> rusqlite::Result<T>) -> Result<T> {
    let path = session.lease.location().data_folder().join(FILE);
    let attempt = || {
        let db = Connection::open(&path)?;
        db.execute_batch(OPEN)?;
        work(&db)
    };
    let afresh = |error| fs::remove_file(&path).map_err(|_| error).and_then(|()| attempt());
    attempt().or_else(afresh).could_not(format_args!("use {}", path.display()))
}
