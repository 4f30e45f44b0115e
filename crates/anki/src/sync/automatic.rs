//! Syncing before and after work, for a server whose collection no Anki window keeps in step.

use std::io::{self, Write};
use std::sync::Mutex;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use cardwright_core::sync::lock;
use cardwright_core::{Error, ErrorKind, Result};
use cardwright_engine::{Engine, Source};

use super::run::{self, Status};

/// Work that starts later than this after the last sync fetches other devices' changes first.
const FRESH_FOR: Duration = Duration::from_secs(120);
/// Changes are sent once calls have paused this long, or have gone on for `FRESH_FOR`.
const PAUSE: Duration = Duration::from_secs(3);

/// Dropping it sends any changes that are still waiting.
pub struct AutoSync {
    /// When, and whether it turned out that a full sync is needed.
    last_fetched: Mutex<Option<(Instant, bool)>>,
    sender: Option<(Sender<()>, JoinHandle<()>)>,
}

impl AutoSync {
    pub fn new(source: Source) -> Self {
        let (work_started, notices) = mpsc::channel();
        let thread = thread::spawn(move || send_after_work(&Engine::new(source), &notices));
        Self { last_fetched: Mutex::default(), sender: Some((work_started, thread)) }
    }

    /// Work goes ahead even if the server cannot be reached; a later sync merges it. The error
    /// says why nothing may be written.
    pub fn before_work(&self, engine: &Engine) -> Result<()> {
        let mut last_fetched = lock(&self.last_fetched);
        if last_fetched.is_none_or(|(at, is_stuck)| is_stuck || at.elapsed() > FRESH_FOR) {
            let is_stuck = sync_and_log(engine) == Some(Status::FullSyncNeeded);
            *last_fetched = Some((Instant::now(), is_stuck));
        }
        if let Some((work_started, _)) = &self.sender {
            let _ = work_started.send(());
        }
        if last_fetched.is_some_and(|(_, is_stuck)| is_stuck) {
            return Err(Error::conflict(
                "Nothing was changed: this collection needs a full sync, which would discard the \
                 change. Ask the person to download it again, with `cardwright anki download`.",
            ));
        }
        Ok(())
    }
}

impl Drop for AutoSync {
    fn drop(&mut self) {
        if let Some((work_started, thread)) = self.sender.take() {
            drop(work_started);
            let _ = thread.join();
        }
    }
}

fn send_after_work(engine: &Engine, notices: &Receiver<()>) {
    while notices.recv().is_ok() {
        let started = Instant::now();
        while started.elapsed() < FRESH_FOR && notices.recv_timeout(PAUSE).is_ok() {}
        // A sync fails if the network is down, and also if another device starts one meanwhile.
        let mut delay = PAUSE;
        while !send(engine) {
            if notices.recv_timeout(delay) == Err(RecvTimeoutError::Disconnected) {
                send(engine);
                return;
            }
            delay = (delay * 2).min(FRESH_FOR);
        }
    }
}

/// False if changes are still waiting and another attempt might get them through.
fn send(engine: &Engine) -> bool {
    has_unsent_changes(engine) != Ok(true) || sync_and_log(engine).is_some()
}

/// While Anki is open, none are ours to send.
fn has_unsent_changes(engine: &Engine) -> Result<bool> {
    let lease = engine.lease()?;
    let unsent = lease.query::<(i64,)>("select 1 from col where mod > ls", &[])?;
    Ok(!lease.has_window() && !unsent.is_empty())
}

fn sync_and_log(engine: &Engine) -> Option<Status> {
    let outcome = run::without_window(engine, &|_| true).map(run::describe);
    let status = outcome.as_ref().ok().map(|outcome| outcome.status);
    let problem = match outcome {
        Ok(outcome) => outcome.message.map(str::to_owned),
        // While Anki is open, syncing is its business.
        Err(error) if error.kind == ErrorKind::Conflict => None,
        Err(error) => Some(error.message),
    };
    if let Some(problem) = problem {
        let _ = writeln!(io::stderr(), "Automatic sync: {problem}");
    }
    status
}
