//! Anki's day numbers as dates.

use cardwright_core::{Context, Result};
use chrono::{NaiveDate, TimeDelta};

use crate::collection::{Session, Today};

const DAY: i64 = 86_400;
/// A `due` above this is a time in seconds rather than a day number.
const EARLIEST_TIME: i64 = 1_000_000_000;

/// Negative for a card that is overdue.
pub fn days_until_due(due: i64, today: Today) -> i64 {
    if due > EARLIEST_TIME {
        (due - today.next_day_at) / DAY
    } else {
        due - i64::from(today.days_elapsed)
    }
}

/// The date on which Anki's present day began: in the small hours, that is yesterday's.
pub fn present_date(session: &Session) -> Result<NaiveDate> {
    let sql = "select date(?, 'unixepoch', 'localtime', '-1 day')";
    let rows: Vec<(String,)> = session.lease.query(sql, &[session.today()?.next_day_at.into()])?;
    rows.first().map_or("", |row| &row.0).parse().could_not("tell today's date")
}

pub fn date_after(date: NaiveDate, days: i64) -> NaiveDate {
    TimeDelta::try_days(days).and_then(|days| date.checked_add_signed(days)).unwrap_or(date)
}
