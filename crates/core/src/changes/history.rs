//! Reading the journal, and planning the undoing of an entry.

use rusqlite::{Connection, OptionalExtension};
use serde::Serialize;

use super::{ChangeId, Journal, Proposal, Store};
use crate::system::iso_time;
use crate::{Error, Result};

#[derive(Debug, Serialize)]
pub struct Entry {
    pub change_id: ChangeId,
    pub at: String,
    pub client: String,
    pub tool: String,
    pub summary: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub undoes: Option<ChangeId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub undone_by: Option<ChangeId>,
}

#[derive(Debug, Serialize)]
pub struct History {
    pub changes: Vec<Entry>,
    /// Where the next page starts, if there is one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_before: Option<ChangeId>,
}

impl Journal {
    /// The newest entries that are not hidden, from those with an id below `before`.
    pub fn list<S: Store>(
        &self,
        store: &mut S,
        limit: usize,
        before: Option<ChangeId>,
    ) -> Result<History> {
        self.settle(store)?;
        let filtered = store.hides_anything()?;
        let mut changes: Vec<Entry> = Vec::new();
        let mut below = before.unwrap_or(ChangeId::MAX);
        while let Some(entry) = self.with(|db| entry_below(db, below))? {
            below = entry.change_id;
            if filtered && store.hides(&self.record::<S>(below)?)? {
                continue;
            }
            if changes.len() == limit {
                let next_before = changes.last().map(|entry| entry.change_id);
                return Ok(History { changes, next_before });
            }
            changes.push(entry);
        }
        Ok(History { changes, next_before: None })
    }

    /// The proposal that takes a change back. Applying it makes an entry of its own.
    pub fn reversal<S: Store>(&self, store: &mut S, id: ChangeId) -> Result<Proposal<S::Plan>> {
        self.settle(store)?;
        let missing = || Error::not_found(format!("Change not found: {id}. See list_changes."));
        let entry = self.with(|db| entry_below(db, id.saturating_add(1)))?;
        let entry = entry.filter(|entry| entry.change_id == id).ok_or_else(missing)?;
        if store.hides(&self.record::<S>(id)?)? {
            return Err(missing());
        }
        let mut chain = self.with(|db| undo_chain(db, id))?;
        if let Some(&last) = chain.last()
            && store.was_taken_back(self.record::<S>(last)?)?
        {
            chain.pop();
        }
        if chain.len() % 2 == 1 {
            let undo = chain[0];
            return Err(Error::conflict(format!(
                "Change {id} was already undone by change {undo}. Undo that one to make it again."
            )));
        }
        // What was made again may have new ids, which only the entry that did so knows.
        let target = chain.last().copied().unwrap_or(id);
        let mut record = self.record::<S>(target)?;
        let blocked = self.meet_later_entries(store, target, &mut record)?;
        let plan = match (store.reverse(&record), blocked) {
            (reversed, None) => reversed?,
            // The store's own refusal says more of what is in the way.
            (Err(error), Some((later, _))) => {
                let message = format!("{error} The latest in the way is {later}.");
                return Err(Error::new(error.kind, message));
            }
            (Ok(_), Some((later, shared))) => {
                return Err(Error::conflict(format!(
                    "Nothing was undone, because that would overwrite later work: {later} \
                     also changed {shared}. Undo that one first, or make the edit directly."
                )));
            }
        };
        let summary = match entry.summary.strip_prefix("Undo: ") {
            Some(original) if entry.undoes.is_some() => format!("Redo: {original}"),
            _ => format!("Undo: {}", entry.summary.trim_start_matches("Redo: ")),
        };
        Ok(Proposal { undoes: Some(target), ..Proposal::new("undo_change", summary, plan) })
    }

    /// Brings a record's ids up to date, and gives any later change in its way, with what they share.
    fn meet_later_entries<S: Store>(
        &self,
        store: &mut S,
        id: ChangeId,
        record: &mut S::Record,
    ) -> Result<Option<(String, String)>> {
        let (mut below, mut blocked) = (ChangeId::MAX, None);
        while let Some(entry) =
            self.with(|db| entry_below(db, below))?.filter(|entry| entry.change_id > id)
        {
            below = entry.change_id;
            let later = self.record::<S>(below)?;
            store.follow(record, &later);
            if blocked.is_none()
                && (entry.undoes, entry.undone_by) == (None, None)
                && let Some(shared) = store.overlap(record, &later)
            {
                let name = if store.hides(&later)? {
                    "another change".into()
                } else {
                    format!("change {below}")
                };
                blocked = (!store.was_taken_back(later)?).then_some((name, shared));
            }
        }
        Ok(blocked)
    }

    fn record<S: Store>(&self, id: ChangeId) -> Result<S::Record> {
        let sql = "select json from records where id = ?";
        let json: String = self.with(|db| db.query_row(sql, [id], |row| row.get(0)))?;
        self.read_record(&json)
    }
}

fn entry_below(db: &Connection, below: ChangeId) -> rusqlite::Result<Option<Entry>> {
    let sql = "select id, at, client, tool, summary, undoes from changes
               where id < ? and finished order by id desc limit 1";
    let entry = db.prepare_cached(sql)?.query_row([below], |row| {
        Ok(Entry {
            change_id: row.get(0)?,
            at: iso_time(row.get(1)?),
            client: row.get(2)?,
            tool: row.get(3)?,
            summary: row.get(4)?,
            undoes: row.get(5)?,
            undone_by: undone_by(db, row.get(0)?)?,
        })
    });
    entry.optional()
}

/// An undo that was itself undone no longer counts, so the length of the chain decides.
fn undone_by(db: &Connection, id: ChangeId) -> rusqlite::Result<Option<ChangeId>> {
    let chain = undo_chain(db, id)?;
    Ok(chain.first().copied().filter(|_| chain.len() % 2 == 1))
}

/// The entry that undid this one, the one that undid that, and so on.
fn undo_chain(db: &Connection, id: ChangeId) -> rusqlite::Result<Vec<ChangeId>> {
    let mut latest =
        db.prepare_cached("select max(id) from changes where undoes = ? and finished")?;
    let mut chain: Vec<ChangeId> = Vec::new();
    while let Some(undo) = latest.query_row([*chain.last().unwrap_or(&id)], |row| row.get(0))? {
        chain.push(undo);
    }
    Ok(chain)
}
