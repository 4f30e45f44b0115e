//! One tool call's hold on the collection.

use std::any::Any;
use std::cell::{OnceCell, RefCell};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};

use cardwright_core::changes::{Applied, Journal};
use cardwright_core::policy::{Policy, PolicyReader};
use cardwright_core::sync::lock;
use cardwright_core::{Error, Result};
use cardwright_engine::{Engine, Lease, Source};

use super::mirror::{Mirror, Mirrored, Stamp};
use super::plan::Record;
use super::{Decks, NoteTypes, Today};
use crate::sync::AutoSync;

/// What outlives a call.
pub struct Collection {
    pub engine: Engine,
    pub auto_sync: Option<AutoSync>,
    policy: PolicyReader,
    mirror: Mutex<Mirror>,
    /// With its folder, which changes when the person switches profiles.
    journal: Mutex<Option<(PathBuf, Arc<Journal>)>>,
}

impl Collection {
    pub fn new(source: Source, read_only: bool) -> Self {
        Self {
            engine: Engine::new(source),
            auto_sync: None,
            policy: PolicyReader::new(read_only, "::"),
            mirror: Mutex::default(),
            journal: Mutex::default(),
        }
    }

    /// The rules, without waiting for the collection.
    pub fn policy(&self) -> Result<Arc<Policy>> {
        self.policy.read(&self.engine.location()?.data_folder())
    }

    pub fn journal(&self, folder: &Path) -> Arc<Journal> {
        let mut slot = lock(&self.journal);
        slot.take_if(|(open, _)| open != folder);
        slot.get_or_insert_with(|| (folder.to_owned(), Arc::new(Journal::new(folder)))).1.clone()
    }

    pub fn session(&self) -> Result<Session<'_>> {
        let may_write = self.auto_sync.as_ref().map_or(Ok(()), |it| it.before_work(&self.engine));
        let lease = self.engine.lease_expecting(|| lock(&self.mirror).next_query().map(Some))?;
        let folder = lease.location().data_folder();
        let policy = self.policy.read(&folder)?;
        let journal = self.journal(&folder);
        let session = Session {
            mirror: &self.mirror,
            may_write,
            today: OnceCell::new(),
            journal,
            policy,
            lease,
            applied: RefCell::default(),
            spent: RefCell::default(),
        };
        session.catch_up()?;
        Ok(session)
    }
}

pub struct Session<'a> {
    mirror: &'a Mutex<Mirror>,
    /// Fails while a write would be lost to the next sync.
    pub(super) may_write: Result<()>,
    pub(super) today: OnceCell<Today>,
    pub journal: Arc<Journal>,
    pub policy: Arc<Policy>,
    /// Knows nothing of the rules: ids given to it must come from a selection, and ids that come
    /// from it must pass through one.
    pub lease: Lease<'a>,
    /// These two come last, so that they are freed after the lease has ended.
    applied: RefCell<Vec<Applied<Record>>>,
    spent: RefCell<Vec<Box<dyn Any>>>,
}

impl Session<'_> {
    /// Never contended, as the lease is exclusive. A table is out of the mirror while it is being
    /// updated, so a panic leaves none half done.
    pub(super) fn mirror(&self) -> MutexGuard<'_, Mirror> {
        lock(self.mirror)
    }

    pub fn decks(&self) -> Result<Arc<Decks>> {
        self.mirror().decks(&self.lease, &self.policy)
    }

    pub fn note_types(&self) -> Result<Arc<NoteTypes>> {
        self.mirrored()
    }

    /// A table or index of the whole collection, hidden notes included, loaded on first need.
    /// Never ask for one after a transaction's first write, which may yet be rolled back.
    pub fn mirrored<T: Mirrored>(&self) -> Result<Arc<T>> {
        self.mirror().table(&self.lease)
    }

    /// Spares a later call the reading of a row that this one has committed and read back.
    pub fn patch_mirrored<T: Mirrored>(&self, id: i64, put: impl FnOnce(&mut T)) {
        self.mirror().patch(id, put);
    }

    /// Notices what was written since the session began, by us or by the person.
    pub fn catch_up(&self) -> Result<()> {
        self.mirror().catch_up(&self.lease)
    }

    /// Leaves the journal's last step until the answer has gone.
    pub fn finish_later(&self, applied: Option<Applied<Record>>) {
        self.applied.borrow_mut().extend(applied);
    }

    /// Freeing thousands of notes takes a while, for which the answer need not wait.
    pub fn free_later(&self, value: impl Any) {
        self.spent.borrow_mut().push(Box::new(value));
    }

    /// As of the last `catch_up`.
    pub fn stamp(&self) -> Stamp {
        self.mirror().stamp().clone()
    }

    /// Anki would refuse too, but a refused call costs the person their undo history.
    pub fn require_current_scheduler(&self) -> Result<()> {
        if self.stamp().scheduler_version >= 2 {
            return Ok(());
        }
        Err(Error::unavailable(
            "This collection uses Anki's old v1 scheduler, with which cards cannot be studied, \
             moved or rescheduled. Ask the person to open it in Anki and choose Update in the \
             notice above the deck list. Cardwright never does that upgrade itself.",
        ))
    }
}

impl Drop for Session<'_> {
    fn drop(&mut self) {
        self.applied.get_mut().iter().for_each(|applied| self.journal.finish(applied));
    }
}
