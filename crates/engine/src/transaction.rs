//! Writes that happen wholly or not at all, as one named step in Anki's Undo menu.

use std::cell::Cell;
use std::ops::Deref;

use cardwright_core::{Error, Result};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::wire::{Kind, Reply};
use crate::{Lease, Select};

const MERGE: &str = "MergeUndoEntries";
/// Any statement but a `select` does it.
const WIPE_UNDO: &str = "values (0)";
/// An empty payload says that nothing changed, so "unknown" needs a value of its own.
const UNKNOWN_CHANGES: &[u8] = b"?";

pub struct Transaction<'a> {
    lease: &'a Lease<'a>,
    /// The call that folds all later undo steps into ours.
    merge: Vec<u8>,
    /// What it last answered, and how many calls the lease had made by then.
    merged: Cell<Option<(Reply, usize)>>,
    is_open: bool,
}

#[derive(Deserialize)]
struct UndoStep {
    val: u32,
}

impl Lease<'_> {
    /// Starts a transaction, which is rolled back if it is dropped. Validate first: a write that
    /// Anki refuses wipes the person's undo history.
    pub fn begin(&self, undo_name: &str) -> Result<Transaction<'_>> {
        const NAME_STEP: &str = "AddCustomUndoEntry";
        self.back_up_if_due()?;
        let naming = self.calls.encode(NAME_STEP, json!({"val": undo_name}))?;
        let mut replies = self.ask_chain(&[(Kind::Begin, &[]), (Kind::Call, &naming)])?;
        replies.next().into_result()?;
        let (merge, merged) = Default::default();
        let mut transaction = Transaction { lease: self, merge, merged, is_open: true };
        let step: UndoStep = self.calls.decode(NAME_STEP, &replies.next().into_result()?)?;
        transaction.merge = self.calls.encode(MERGE, json!({"val": step.val}))?;
        Ok(transaction)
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
        let undo = self.calls.encode("Undo", json!({}))?;
        // Any operation clears Redo, and one that changes nothing leaves no step.
        let nothing = self.calls.encode("UpdateNotes", json!({}))?;
        self.count_call();
        let mut replies = self.ask_chain(&[(Kind::Call, &undo), (Kind::Call, &nothing)])?;
        replies.next().into_result().and(replies.next().into_result()).map(drop)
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
            self.count_call();
            // Anki keeps only 30 undo steps, so merging cannot wait for the end.
            let frames = [(Kind::Call, &call[..]), (Kind::Call, &self.merge)];
            let mut replies = self.ask_chain_while(&frames, || next = calls.next())?;
            answers.push(self.calls.decode(name, &replies.next().into_result()?)?);
            self.merged.set(Some((replies.next(), self.calls_made.get())));
        }
        Ok(answers)
    }

    /// Saves a round trip if `expected` is the lease's first query afterwards. `meanwhile` is run
    /// while Anki waits for the disk, and must not use the lease.
    pub fn commit(mut self, expected: Option<Select>, meanwhile: impl FnOnce()) -> Result<()> {
        let merged = match self.merged.take() {
            Some((reply, calls_made)) if calls_made == self.calls_made.get() => reply,
            _ => self.ask_chain(&[(Kind::Call, &self.merge)])?.next(),
        };
        let changes = merged.into_result().unwrap_or_else(|_| UNKNOWN_CHANGES.to_vec());
        match &changes[..] {
            [] => self.withdraw_undo_step()?,
            // Something wiped our step, and undoing only the writes after it would be wrong.
            UNKNOWN_CHANGES => self.execute(WIPE_UNDO, &[])?,
            _ => {}
        }
        let mut frames = vec![(Kind::Commit, &changes[..])];
        frames.extend(expected.as_ref().map(Select::frame));
        let mut replies = self.ask_chain_while(&frames, meanwhile).map_err(|_| {
            Error::unavailable(
                "Anki's engine stopped while saving. The change was made wholly or not at all: \
                 look before repeating it.",
            )
        })?;
        replies.next().into_result()?;
        self.is_open = false;
        self.has_committed.set(true);
        self.answered_ahead.set(expected.map(|select| (select, replies.next())));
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
