//! Applying a plan and recording what it did.

use rusqlite::Connection;
use serde::Serialize;

use super::{ChangeId, Journal, Proposal, Store, database};
use crate::system::now_millis;
use crate::{Error, Result};

/// Tidying reads every entry, so it runs only this often, or after a record this large.
const TIDY_EVERY: ChangeId = 32;
const TIDY_AFTER_BYTES: usize = 1024 * 1024;

const SAVE_ENTRY: &str = "insert into changes values (?1, ?2, ?3, ?4, ?5, ?6, false, ?7)
    on conflict (id) do update set summary = ?5, undoes = ?6, bytes = ?7";

/// A change that is made. `Journal::finish` wants it before the store is let go.
#[must_use]
pub struct Applied<R> {
    pub change_id: ChangeId,
    pub record: R,
    bytes: usize,
    in_doubt: bool,
}

/// The journal entry of a change that is under way.
pub struct Log<'a, R> {
    journal: &'a Journal,
    client: &'a str,
    tool: &'a str,
    summary: &'a str,
    undoes: Option<ChangeId>,
    saved: Option<Applied<R>>,
    shortfall: Option<String>,
    in_doubt: bool,
}

impl<R: Serialize> Log<'_, R> {
    /// Returns once the record is on disk. It replaces any that was saved before.
    pub fn save(&mut self, record: R) -> Result<()> {
        let json = serde_json::to_string(&record)?;
        let change_id = self.journal.durably(|db| self.put(db, &json))?;
        self.saved = Some(Applied { change_id, record, bytes: json.len(), in_doubt: false });
        Ok(())
    }

    /// Saves a record from which `Store::settle` could make the exact one, while `work` is done.
    pub fn save_meanwhile<T>(&mut self, foreseen: R, work: impl FnOnce() -> Result<T>) -> Result<T>
    where
        R: Send,
    {
        let mut saving = Ok(());
        let outcome = rayon::in_place_scope(|scope| {
            scope.spawn(|_| saving = self.save(foreseen));
            work()
        });
        saving.and(outcome)
    }

    /// Replaces a foreseen record, without waiting for the disk. If that fails, it is settled later.
    pub fn refine(&mut self, record: R) {
        let write =
            |json: String| self.journal.hastily(|db| self.put(db, &json)).map(|_| json.len());
        let written = serde_json::to_string(&record).map_err(Error::from).and_then(write);
        self.in_doubt |= written.is_err();
        let bytes = written.unwrap_or_default();
        self.saved = self.saved.take().map(|saved| Applied { record, bytes, ..saved });
    }

    fn put(&self, db: &Connection, json: &str) -> rusqlite::Result<ChangeId> {
        let (summary, undoes) = match &self.shortfall {
            Some(shortfall) => (format!("{} ({shortfall})", self.summary), None),
            None => (self.summary.to_owned(), self.undoes),
        };
        let id = self.saved.as_ref().map(|saved| saved.change_id);
        let entry = (id, now_millis(), self.client, self.tool, summary, undoes, json.len() as i64);
        db.prepare_cached(SAVE_ENTRY)?.execute(entry)?;
        let id = id.unwrap_or_else(|| db.last_insert_rowid());
        put_record(db, id, json).map(|()| id)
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
            shortfall: None,
            in_doubt: false,
        };
        store.apply(plan, &mut log)?;
        Ok(log.saved.map(|saved| Applied { in_doubt: log.in_doubt, ..saved }))
    }

    /// The answer need not wait for this, nor hear of its failure: an entry that is left
    /// unfinished is settled later.
    pub fn finish<R>(&self, applied: &Applied<R>) {
        let &Applied { change_id, bytes, in_doubt: false, .. } = applied else { return };
        let _ = self.hastily(|db| mark_finished(db, change_id));
        if change_id % TIDY_EVERY == 0 || bytes > TIDY_AFTER_BYTES {
            let _ = self.with(database::tidy);
        }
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
                Some(json) => put_record(db, id, &json).and_then(|()| mark_finished(db, id)),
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
fn mark_finished(db: &Connection, id: ChangeId) -> rusqlite::Result<()> {
    db.prepare_cached("update changes set finished = true where id = ?")?.execute([id]).map(drop)
}
