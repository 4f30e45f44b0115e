//! Applying a plan and recording what it did.

use rusqlite::Connection;
use serde::Serialize;

use super::{ChangeId, Journal, Proposal, Store, database};
use crate::Result;
use crate::system::now_millis;

/// Pruning reads every entry, so it runs only this often, or after a record this large.
const PRUNE_EVERY: ChangeId = 32;
const PRUNE_AFTER_BYTES: usize = 1024 * 1024;

const SAVE_ENTRY: &str = "insert into changes values (?1, ?2, ?3, ?4, ?5, ?6, false, ?7)
    on conflict (id) do update set summary = ?5, undoes = ?6, bytes = ?7 returning id";

pub struct Applied<R> {
    pub change_id: ChangeId,
    pub record: R,
}

/// The journal entry of a change that is under way.
pub struct Log<'a, R> {
    journal: &'a Journal,
    client: &'a str,
    tool: &'a str,
    summary: &'a str,
    undoes: Option<ChangeId>,
    saved: Option<Applied<R>>,
    bytes: usize,
    shortfall: Option<String>,
    in_doubt: bool,
}

impl<R: Serialize> Log<'_, R> {
    /// Returns once the record is on disk. It replaces any that was saved before.
    pub fn save(&mut self, record: R) -> Result<()> {
        let json = serde_json::to_string(&record)?;
        let (summary, undoes) = match &self.shortfall {
            Some(shortfall) => (format!("{} ({shortfall})", self.summary), None),
            None => (self.summary.to_owned(), self.undoes),
        };
        let change_id = self.journal.durably(|db| {
            let id = self.saved.as_ref().map(|saved| saved.change_id);
            let entry =
                (id, now_millis(), self.client, self.tool, summary, undoes, json.len() as i64);
            let id = db.prepare_cached(SAVE_ENTRY)?.query_row(entry, |row| row.get(0))?;
            put_record(db, id, &json).map(|()| id)
        })?;
        self.bytes = json.len();
        self.saved = Some(Applied { change_id, record });
        Ok(())
    }

    /// For a store that is not atomic: how the records saved from now on fall short of the plan.
    /// An undo that falls short does not count as one, so it can be tried again.
    pub fn set_shortfall(&mut self, shortfall: Option<String>) {
        self.shortfall = shortfall;
    }

    /// Leaves the entry unfinished, so that the store is asked later what became of it.
    pub fn leave_in_doubt(&mut self) {
        self.in_doubt = true;
    }

    /// Takes back what was saved, because nothing took effect after all.
    pub fn discard(&mut self) -> Result<()> {
        let Some(Applied { change_id, .. }) = self.saved.take() else { return Ok(()) };
        self.journal.durably(|db| drop_entry(db, change_id))
    }
}

impl Journal {
    /// Verifies, applies and records a plan. `None` means that there was nothing to change.
    pub fn apply<S: Store>(
        &self,
        store: &mut S,
        client: &str,
        proposal: &Proposal<S::Plan>,
    ) -> Result<Option<Applied<S::Record>>> {
        store.verify(&proposal.plan)?;
        self.apply_verified(store, client, proposal)
    }

    pub(super) fn apply_verified<S: Store>(
        &self,
        store: &mut S,
        client: &str,
        proposal: &Proposal<S::Plan>,
    ) -> Result<Option<Applied<S::Record>>> {
        self.settle(store)?;
        let Proposal { tool, summary, undoes, plan, .. } = proposal;
        let mut log = Log {
            journal: self,
            client,
            tool,
            summary,
            undoes: *undoes,
            saved: None,
            bytes: 0,
            shortfall: None,
            in_doubt: false,
        };
        store.apply(plan, &mut log)?;
        if let Some(Applied { change_id, .. }) = log.saved
            && !log.in_doubt
        {
            // The change is made whatever happens here; an entry left unfinished is settled later.
            let _ = self.with(|db| {
                finish(db, change_id)?;
                let due = change_id % PRUNE_EVERY == 0 || log.bytes > PRUNE_AFTER_BYTES;
                if due { database::prune(db) } else { Ok(()) }
            });
        }
        Ok(log.saved)
    }

    /// Finishes or drops the entries that a failure left unfinished.
    pub fn settle<S: Store>(&self, store: &mut S) -> Result<()> {
        let unfinished: Vec<(ChangeId, String)> = self.with(|db| {
            let sql = "select id, json from changes join records using (id) where not finished";
            db.prepare_cached(sql)?.query_map((), |row| row.try_into())?.collect()
        })?;
        for (id, json) in unfinished {
            let record = store.settle(self.read_record(&json)?)?;
            let json = record.map(|record| serde_json::to_string(&record)).transpose()?;
            self.durably(|db| match json {
                Some(json) => put_record(db, id, &json).and_then(|()| finish(db, id)),
                None => drop_entry(db, id),
            })?;
        }
        Ok(())
    }
}

fn drop_entry(db: &Connection, id: ChangeId) -> rusqlite::Result<()> {
    db.execute("delete from changes where id = ?", [id]).map(drop)
}

fn put_record(db: &Connection, id: ChangeId, json: &str) -> rusqlite::Result<()> {
    db.prepare_cached("insert or replace into records values (?, ?)")?.execute((id, json)).map(drop)
}

/// If a power cut loses this mark, the entry is settled again.
fn finish(db: &Connection, id: ChangeId) -> rusqlite::Result<()> {
    db.prepare_cached("update changes set finished = true where id = ?")?.execute([id]).map(drop)
}
