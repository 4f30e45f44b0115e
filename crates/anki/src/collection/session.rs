//! One tool call's hold on the collection.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use cardwright_core::changes::Journal;
use cardwright_core::policy::{Policy, PolicyReader};
use cardwright_core::system::now_millis;
use cardwright_core::{Error, Result};
use cardwright_engine::{Engine, Lease, Source};
use serde::Deserialize;
use serde_json::json;

use super::mirror::{Mirror, Mirrored, Stamp};
use super::{Decks, NoteTypes};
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
        let mut slot = self.journal.lock().unwrap_or_else(PoisonError::into_inner);
        slot.take_if(|(open, _)| open != folder);
        slot.get_or_insert_with(|| (folder.to_owned(), Arc::new(Journal::new(folder)))).1.clone()
    }

    pub fn session(&self) -> Result<Session<'_>> {
        let may_write = self.auto_sync.as_ref().map_or(Ok(()), |it| it.before_work(&self.engine));
        let lease = self.engine.lease()?;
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
        };
        session.catch_up()?;
        Ok(session)
    }
}

pub struct Session<'a> {
    mirror: &'a Mutex<Mirror>,
    /// Fails while a write would be lost to the next sync.
    pub(super) may_write: Result<()>,
    today: OnceCell<Today>,
    pub journal: Arc<Journal>,
    pub policy: Arc<Policy>,
    /// Knows nothing of the rules: ids given to it must come from a selection, and ids that come
    /// from it must pass through one.
    pub lease: Lease<'a>,
}

/// The scheduler's day, which starts at the hour that the person chose.
#[derive(Debug, Clone, Copy, Deserialize)]
pub struct Today {
    pub days_elapsed: i32,
    /// In seconds since 1970.
    pub next_day_at: i64,
}

impl Session<'_> {
    /// Never contended, as the lease is exclusive. A table is out of the mirror while it is being
    /// updated, so a panic leaves none half done.
    pub(super) fn mirror(&self) -> MutexGuard<'_, Mirror> {
        self.mirror.lock().unwrap_or_else(PoisonError::into_inner)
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

    /// Notices what was written since the session began, by us or by the person.
    pub fn catch_up(&self) -> Result<()> {
        self.mirror().catch_up(&self.lease)
    }

    pub(super) fn stamp(&self) -> Stamp {
        self.mirror().stamp().clone()
    }

    /// Ask before reading cards: on a new day this is what makes Anki unbury them.
    pub fn today(&self) -> Result<Today> {
        if let Some(today) = self.today.get() {
            return Ok(*today);
        }
        let ask = || self.lease.call::<Today>("SchedTimingToday", json!({}));
        let mut today = ask()?;
        if today.next_day_at > now_millis() / 1000 + 86_400 {
            self.forget_day()?;
            today = ask()?;
        }
        self.catch_up()?;
        Ok(*self.today.get_or_init(|| today))
    }

    /// Anki keeps its day until that ends, so after a clock is put back it would schedule from a
    /// day in the future. It works the day out anew when the rollover hour changes.
    fn forget_day(&self) -> Result<()> {
        let preferences: serde_json::Value = self.lease.call("GetPreferences", json!({}))?;
        let mut scheduling = preferences["scheduling"].clone();
        scheduling["rollover"] = json!(u8::from(scheduling["rollover"] == 0));
        self.lease.rehearse(|| {
            self.lease.call::<()>("SetPreferences", json!({"scheduling": scheduling}))?;
            self.lease.undo_unnoticed()
        })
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
