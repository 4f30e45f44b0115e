//! A copy of the account on disk, because Mochi's API cannot search.

mod contents;
mod database;
mod disclose;
mod scan;
mod view;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use cardwright_core::sync::lock;
use cardwright_core::system::now_millis;
use cardwright_core::{Context, Error, Result};
use contents::Contents;
pub use contents::{Entry, millis};
use database::{Database, Status};
use serde::Serialize;
use view::Doubts;
pub use view::View;

use crate::api::{Api, Card, Id, Object};
use crate::lock::Turn;
use crate::session::Session;

const FRESH_MILLIS: i64 = 60_000;
const WAIT: Duration = Duration::from_secs(3);
const FIRST_WAIT: Duration = Duration::from_secs(20);
const PROGRESS_EVERY: Duration = Duration::from_millis(500);
/// How long a refresh stands in line behind that of another process.
const TURN_PATIENCE: Duration = Duration::from_secs(3600);

pub struct Mirror {
    api: Arc<Api>,
    file: Database,
    lock: PathBuf,
    contents: Mutex<Contents>,
    refresh: Mutex<Refresh>,
    refreshed: Condvar,
}

#[derive(Default)]
struct Refresh {
    is_running: bool,
    failure: Option<Error>,
}

/// How much a caller needs the mirror to be current.
#[derive(Clone, Copy, PartialEq)]
pub enum Need {
    /// The mirror only adds a hint to the answer.
    Hint,
    Answer,
    /// The person has just changed something in Mochi.
    Latest,
}

impl Status {
    /// A time in the future shows that the clock has been set back, and counts for nothing.
    fn is_fresh(&self) -> bool {
        let now = now_millis();
        self.fresh_from.is_some_and(|from| (now - FRESH_MILLIS..=now).contains(&from))
            && self.as_of <= Some(now)
            && (self.as_of >= Some(self.demanded_at) || self.demanded_at > now)
    }
}

impl Mirror {
    pub fn new(folder: &Path, api: Arc<Api>) -> Self {
        Self {
            api,
            file: Database::new(folder),
            lock: folder.join("refresh.lock"),
            contents: Mutex::default(),
            refresh: Mutex::default(),
            refreshed: Condvar::new(),
        }
    }

    /// Refreshes a stale mirror, waits a bounded time for that, and shows what there is.
    pub fn view(self: &Arc<Self>, session: &mut Session, need: Need) -> Result<View<'_>> {
        if need == Need::Latest {
            self.file
                .write(|db| db.execute("update status set demanded_at = ?", [now_millis()]))?;
        }
        let status = self.file.read(database::status)?;
        let mut failure = None;
        if !status.is_fresh() {
            self.start_refresh()?;
            let is_first = status.as_of.is_none() && need != Need::Hint;
            failure = self.wait(session, if is_first { FIRST_WAIT } else { WAIT })?;
        }
        View::new(self, session, Doubts { failure, withheld: HashSet::new() })
    }

    /// Loads the file into memory. If that fails, the first search tries again and says why.
    pub fn load(&self) {
        let mut contents = self.contents();
        let _ = self.file.read(|db| contents.catch_up(db));
    }

    /// Takes in one of our own writes. If that fails, the next refresh makes up for it.
    pub fn note<T: Object + Serialize>(&self, object: &T) {
        let _ = self.file.write(|db| database::put(db, std::slice::from_ref(object), i64::MAX));
    }

    pub fn forget(&self, card: &Id) {
        let _ = self.file.write(|db| database::remove::<Card>(db, card));
    }

    /// Whether a card had been seen before the given time, or before the clock was set back.
    pub fn knew(&self, card: &Id, before: i64) -> bool {
        let sql = "select 1 from objects where kind = ? and id = ?
                   and first_seen_at not between ? and ?";
        let key = (Card::COLLECTION, card.as_str(), before, now_millis());
        self.file.read(|db| db.prepare_cached(sql)?.exists(key)).unwrap_or(false)
    }

    fn contents(&self) -> MutexGuard<'_, Contents> {
        lock(&self.contents)
    }

    fn refresh_state(&self) -> MutexGuard<'_, Refresh> {
        lock(&self.refresh)
    }

    fn start_refresh(self: &Arc<Self>) -> Result<()> {
        let mut refresh = self.refresh_state();
        if !refresh.is_running {
            let mirror = self.clone();
            let work = move || {
                let failure = mirror.refresh_now().err();
                *mirror.refresh_state() = Refresh { is_running: false, failure };
                mirror.refreshed.notify_all();
            };
            thread::Builder::new().spawn(work).could_not("start a refresh")?;
            *refresh = Refresh { is_running: true, failure: None };
        }
        Ok(())
    }

    fn refresh_now(&self) -> Result<()> {
        let _turn = Turn::wait(&self.lock, TURN_PATIENCE).could_not("refresh the search mirror")?;
        // A scan that was resumed, or overtaken by a demand, leaves need for one more.
        for _ in 0..2 {
            if !self.file.read(database::status)?.is_fresh() {
                scan::run(&self.api, &self.file)?;
            }
        }
        Ok(())
    }

    /// Why the refresh failed, if it did within the time.
    fn wait(&self, session: &mut Session, patience: Duration) -> Result<Option<Error>> {
        let deadline = Instant::now() + patience;
        loop {
            let slice = deadline.saturating_duration_since(Instant::now()).min(PROGRESS_EVERY);
            let (refresh, _) = self
                .refreshed
                .wait_timeout_while(self.refresh_state(), slice, |refresh| refresh.is_running)
                .unwrap_or_else(PoisonError::into_inner);
            if !refresh.is_running || Instant::now() >= deadline {
                return Ok(refresh.failure.clone());
            }
            drop(refresh);
            session.advance("Reading the account from Mochi")?;
        }
    }
}
