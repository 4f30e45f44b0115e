//! The tools, a file for each subject.

mod apply;
mod attach;
mod compose;
mod create;
mod decks;
mod delete;
mod edit;
mod fit;
mod history;
mod organise;
mod outcome;
mod read;
mod search;
mod shortened;
mod tagging;

use cardwright_core::{Error, Result};
use cardwright_server::Tool;
use chrono::{DateTime, NaiveDate, NaiveDateTime, NaiveTime, Utc};

use crate::Mochi;

/// Each card of a batch takes requests of its own, one after another.
const LARGEST_BATCH: usize = 1_000;

pub fn all() -> Vec<Tool<Mochi>> {
    let subjects = [
        decks::tools(),
        read::tools(),
        search::tools(),
        create::tools(),
        edit::tools(),
        tagging::tools(),
        apply::tools(),
        organise::tools(),
        attach::tools(),
        delete::tools(),
        history::tools(),
    ];
    subjects.into_iter().flatten().collect()
}

/// A date or a time, which is in UTC unless it says otherwise. A date alone is taken `at` a time.
fn parse_time(argument: &str, text: Option<&str>, at: NaiveTime) -> Result<Option<DateTime<Utc>>> {
    let Some(text) = text.map(str::trim).filter(|text| !text.is_empty()) else { return Ok(None) };
    let zoneless = || {
        let text = text.replacen(' ', "T", 1);
        let whole_day = || text.parse().map(|day: NaiveDate| day.and_time(at));
        let to_the_minute = || NaiveDateTime::parse_from_str(&text, "%Y-%m-%dT%H:%M");
        text.parse().or_else(|_| to_the_minute()).or_else(|_| whole_day()).map(|it| it.and_utc())
    };
    text.parse().or_else(|_| zoneless()).map(Some).map_err(|_| {
        Error::invalid(format!(
            "{argument} is not a date: '{text}'. Write 2026-01-31 or 2026-01-31T09:00:00Z."
        ))
    })
}
