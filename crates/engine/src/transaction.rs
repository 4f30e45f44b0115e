//! Writes that happen wholly or not at all, as one named step in Anki's Undo menu.

use std::ops::Deref;

use cardwright_core::{Error, Result};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::Lease;
use crate::wire::Kind;

const MERGE: &str = "MergeUndoEntries";
/// Any statement but a `select` does it.
const WIPE_UNDO: &str = "values (0)";

pub struct Transaction<'a> {
    lease: &'a Lease<'a>,
    /// The call that folds all later undo steps into ours.
    merge: Vec<u8>,
    is_open: bool,
}

#[derive(Deserialize)]
struct UndoStep {
    val: u32,
}

impl Lease<'_> {
    /// Runs `work` in a transaction, which is rolled back if it fails or panics. Validate first:
    /// a write that Anki refuses wipes the person's undo history.
    pub fn transact<T>(
        &self,
        undo_name: &str,
        work: impl FnOnce(&Transaction) -> Result<T>,
    ) -> Result<T> {
        self.back_up_if_due()?;
        self.ask((Kind::Begin, &[]))?;
        let mut transaction = Transaction { lease: self, merge: Vec::new(), is_open: true };
        let step: UndoStep = self.call("AddCustomUndoEntry", json!({"val": undo_name}))?;
        transaction.merge = self.calls.encode(MERGE, json!({"val": step.val}))?;
        let output = work(&transaction)?;
        transaction.commit()?;
        Ok(output)
    }

    /// Runs `work` and then drops whatever it wrote, for calls that write as they read. Anki's
    /// undo list is not rolled back, so `work` must leave that as it found it.
    pub fn rehearse<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.ask((Kind::Begin, &[]))?;
        let output = work();
        self.ask((Kind::Rollback, &[]))?;
        output
    }

    /// Takes back the last step, and leaves it in neither Undo nor Redo.
    pub fn undo_unnoticed(&self) -> Result<()> {
        self.call::<()>("Undo", json!({}))?;
        // Any operation clears Redo, and one that changes nothing leaves no step.
        self.call("UpdateNotes", json!({}))
    }
}

impl Transaction<'_> {
    /// Makes a call that changes the collection.
    pub fn write<T: DeserializeOwned>(&self, name: &str, request: Value) -> Result<T> {
        Ok(self.write_each(name, [request])?.swap_remove(0))
    }

    /// Makes it once for each request. The next is prepared while Anki works on one.
    pub fn write_each<T: DeserializeOwned>(
        &self,
        name: &str,
        requests: impl IntoIterator<Item = Value>,
    ) -> Result<Vec<T>> {
        let mut calls = requests.into_iter().map(|request| self.calls.encode(name, request));
        let (mut next, mut answers) = (calls.next(), Vec::new());
        while let Some(call) = next.take().transpose()? {
            // Anki keeps only 30 undo steps, so merging cannot wait for the end.
            let frames = [(Kind::Call, &call[..]), (Kind::Call, &self.merge)];
            let [reply, _merged] = self.exchange_while(frames, || next = calls.next())?;
            answers.push(self.calls.decode(name, &reply.into_result()?)?);
        }
        Ok(answers)
    }

    fn commit(&mut self) -> Result<()> {
        let [merged] = self.exchange([(Kind::Call, &self.merge)])?;
        // An empty payload says that nothing changed, so "unknown" needs a value of its own.
        let changes = merged.into_result().unwrap_or_else(|_| b"?".to_vec());
        match &changes[..] {
            [] => self.withdraw_undo_step()?,
            // Something wiped our step, and undoing only the writes after it would be wrong.
            b"?" => self.execute(WIPE_UNDO, &[])?,
            _ => {}
        }
        let [committed] = self.exchange([(Kind::Commit, &changes)]).map_err(|_| {
            Error::unavailable(
                "Anki's engine stopped while saving. The change was made wholly or not at all: \
                 look before repeating it.",
            )
        })?;
        committed.into_result()?;
        self.is_open = false;
        self.has_committed.set(true);
        Ok(())
    }

    /// Takes our step out of Anki's Undo and Redo menus, leaving the person's own.
    fn withdraw_undo_step(&self) -> Result<()> {
        self.ask((Kind::Call, &self.merge))?;
        self.undo_unnoticed()
    }
}

impl Drop for Transaction<'_> {
    fn drop(&mut self) {
        if self.is_open {
            // Should any of this fail, the bridge rolls back when the lease ends.
            let withdrawn = self.withdraw_undo_step();
            let _ = self.ask((Kind::Rollback, &[]));
            let _ = withdrawn.or_else(|_| self.execute(WIPE_UNDO, &[]));
        }
    }
}

impl<'a> Deref for Transaction<'a> {
    type Target = Lease<'a>;

    fn deref(&self) -> &Lease<'a> {
        self.lease
    }
}
