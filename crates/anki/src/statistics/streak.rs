//! Days in a row with at least one answer. A day that is not over does not end the run.

use cardwright_core::Result;
use serde_json::json;

use super::log::{DAY_MILLIS, Log, RECENT_DAYS};
use super::scope::Scope;
use crate::collection::Session;

pub fn streak(session: &Session, scope: &Scope) -> Result<usize> {
    let has_answers = |log: &Log, day: usize| scope.answers(log.on(day)).next().is_some();
    let first_gap = |log: &Log, limit: usize| (1..limit).find(|&day| !has_answers(log, day));
    let (today, recent_gap) =
        Log::with(session, RECENT_DAYS, |log| (has_answers(log, 0), first_gap(log, RECENT_DAYS)))?;
    let gap = match recent_gap {
        Some(gap) => gap,
        None if scope.is_whole() => first_gap_in_collection(session)?,
        None => Log::with(session, usize::MAX, |log| first_gap(log, usize::MAX))?.unwrap_or(1),
    };
    Ok(gap - 1 + usize::from(today))
}

/// One look into the log's index for each day, which spares loading years of reviews.
fn first_gap_in_collection(session: &Session) -> Result<usize> {
    let sql = "select max(day) from (
        with recursive days(day) as (
          select ?1 union all
          select day + 1 from days where exists (
            select 1 from revlog
            where id >= ?2 - (day + 1) * ?3 and id < ?2 - day * ?3 and ease > 0 and type < 4))
        select day from days)";
    let tomorrow = session.today()?.next_day_at * 1000;
    let rows: Vec<(usize,)> =
        session.lease.query(sql, &[json!(RECENT_DAYS), json!(tomorrow), json!(DAY_MILLIS)])?;
    Ok(rows.first().map_or(RECENT_DAYS, |row| row.0))
}
