//! Loading and patching a copy of one of Anki's tables.

use std::ops::Deref;

use cardwright_core::Result;
use cardwright_engine::Lease;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;

use super::{Mirrored, Source};
use crate::collection::id_list;

/// Loading in pieces keeps memory low on both sides, and lets Anki's window work in between.
const ROWS_AT_ONCE: usize = 10_000;

pub trait Row: DeserializeOwned + Send + Sync + 'static {
    const SOURCE: Source;
    /// `select … from table`, with no condition.
    const SELECT: &'static str;

    fn id(&self) -> i64;
}

/// Hands over every row, in pieces, in the order of their ids.
pub fn scan_rows<R: Row>(lease: &Lease, take: impl FnMut(Vec<R>) + Send) -> Result<()> {
    scan_rows_after(lease, i64::MIN, take)
}

fn scan_rows_after<R: Row>(
    lease: &Lease,
    start: i64,
    mut take: impl FnMut(Vec<R>) + Send,
) -> Result<()> {
    let sql = format!("{} where id > ? order by id limit {ROWS_AT_ONCE}", R::SELECT);
    let after = |id: i64| lease.query::<R>(&sql, &[json!(id)]);
    let mut rows = after(start)?;
    while let Some(last) = rows.get(ROWS_AT_ONCE - 1).map(Row::id) {
        // One piece is taken in while Anki reads the next.
        rows = rayon::in_place_scope(|scope| {
            scope.spawn(|_| take(rows));
            after(last)
        })?;
    }
    take(rows);
    Ok(())
}

/// Those of the changed rows that still exist, in the order of their ids.
pub fn changed_rows<R: Row>(lease: &Lease, changed: &[i64]) -> Result<Vec<R>> {
    let sql = format!("{} where id in (select value from json_each(?)) order by id", R::SELECT);
    lease.query(&sql, &[id_list(changed)])
}

/// Rows in the order of their ids.
pub struct Rows<R>(Vec<R>);

impl<R: Row> Rows<R> {
    pub fn load_after(lease: &Lease, id: i64) -> Result<Self> {
        let mut all = Vec::new();
        scan_rows_after(lease, id, |rows| all.extend(rows))?;
        Ok(Self(all))
    }

    /// Only those that meet a condition about a list of ids, `?1`.
    pub fn load_where(lease: &Lease, condition: &str, ids: &[impl Serialize]) -> Result<Self> {
        let sql = format!("{} where {condition}", R::SELECT);
        let mut rows: Vec<R> = lease.query(&sql, &[id_list(ids)])?;
        rows.sort_unstable_by_key(Row::id);
        Ok(Self(rows))
    }

    pub fn by_id(&self, id: i64) -> Option<&R> {
        self.0.binary_search_by_key(&id, Row::id).ok().map(|index| &self.0[index])
    }
}

impl<R> Deref for Rows<R> {
    type Target = [R];

    fn deref(&self) -> &[R] {
        &self.0
    }
}

impl<R: Row> Mirrored for Rows<R> {
    const SOURCE: Source = R::SOURCE;

    fn load(lease: &Lease) -> Result<Self> {
        Self::load_after(lease, i64::MIN)
    }

    fn update(&mut self, lease: &Lease, changed: &[i64]) -> Result<()> {
        let fresh: Vec<R> = changed_rows(lease, changed)?;
        if fresh.len() < changed.len() {
            let exists = |id: &i64| fresh.binary_search_by_key(id, Row::id).is_ok();
            let removed: Vec<i64> = changed.iter().copied().filter(|id| !exists(id)).collect();
            self.0.retain(|row| removed.binary_search(&row.id()).is_err());
        }
        let known = self.0.len();
        for row in fresh {
            match self.0[..known].binary_search_by_key(&row.id(), Row::id) {
                Ok(index) => self.0[index] = row,
                Err(_) => self.0.push(row),
            }
        }
        if !self.0[known.saturating_sub(1)..].is_sorted_by_key(Row::id) {
            self.0.sort_by_key(Row::id);
        }
        Ok(())
    }
}
