//! Days in a row with at least one answer. A day that is not over does not end the run.

use cardwright_core::Result;
use serde_json::json;

use super::log::{DAY_MILLIS, Log, RECENT_DAYS};
use super::scope::Scope;
use crate::collection::{Session, id_list};

pub fn streak(session: &Session, scope: &Scope) -> Result<usize> {
    let has_answers = |log: &Log, day: usize| scope.answers(log.on(day)).next().is_some();
    let first_gap = |log: &Log| (1..RECENT_DAYS).find(|&day| !has_answers(log, day));
    let (today, recent_gap) =
        Log::with(session, RECENT_DAYS, |log| (has_answers(log, 0), first_gap(log)))?;
    let gap = recent_gap.map_or_else(|| first_earlier_gap(session, scope), Ok)?;
    Ok(gap - 1 + usize::from(today))
}

/// One look into the log's index for each day, which spares loading years of reviews.
fn first_earlier_gap(session: &Session, scope: &Scope) -> Result<usize> {
    let tomorrow = session.today()?.next_day_at * 1000;
    let mut values = vec![json!(RECENT_DAYS), json!(tomorrow), json!(DAY_MILLIS)];
    let mut is_in_scope = "true";
    if let Some((decks, unseen)) = scope.outline(session)? {
        values.extend([id_list(&decks), id_list(&unseen)]);
        is_in_scope = "exists (select 1 from cards where id = cid
              and (+did in (select value from json_each(?4))
                or odid and odid in (select value from json_each(?4))))
            and +cid not in (select value from json_each(?5))";
    }
    let sql = format!(
        "select max(day) from (
          with recursive days(day) as (
            select ?1 union all
            select day + 1 from days where exists (
              select 1 from revlog
              where id >= ?2 - (day + 1) * ?3 and id < ?2 - day * ?3 and ease > 0 and type < 4
                and {is_in_scope}))
          select day from days)"
    );
    let rows: Vec<(usize,)> = session.lease.query(&sql, &values)?;
    Ok(rows.first().map_or(RECENT_DAYS, |row| row.0))
}
