//! One collection, reached through whichever bridge holds it now.

use std::path::Path;
use std::sync::Mutex;
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

use cardwright_core::sync::lock;
use cardwright_core::{Error, Result};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::backup::Backups;
use crate::connection::{self, Connection};
use crate::location::Target;
use crate::wire::{self, Kind};
use crate::{Lease, Location, Select, Source, Version, install, launch};

/// Longer than any one client may keep the bridge waiting.
const LEASE_TIMEOUT: Duration = Duration::from_secs(180);
const HANDOVER_TIMEOUT: Duration = Duration::from_secs(60);
const RETRY_PAUSE: Duration = Duration::from_millis(10);
const MOST_LAUNCHES: u32 = 5;

pub struct Engine {
    source: Source,
    target: Mutex<Option<Target>>,
    /// Locked for the length of a lease.
    connection: Mutex<Option<Connection>>,
    pub(crate) holder: Mutex<Option<ThreadId>>,
    /// Absent for a collection that we made ourselves.
    pub(crate) backups: Option<Backups>,
}

impl Engine {
    /// Looks for nothing and starts nothing until it is first used.
    pub fn new(source: Source) -> Self {
        Self {
            source,
            target: Mutex::default(),
            connection: Mutex::default(),
            holder: Mutex::default(),
            backups: Some(Backups::default()),
        }
    }

    /// Makes a new, empty collection at `path`, an `.anki2` file that must not exist.
    pub fn create(path: &Path) -> Result<Self> {
        let location = Location::of_file(path)?;
        if location.collection.exists() {
            return Err(Error::conflict(format!("{} already exists.", path.display())));
        }
        let engine = Self {
            source: Source::Collection(location.collection.clone()),
            target: Mutex::new(Some(Target::new(location))),
            backups: None,
            ..Self::new(Source::LastUsed)
        };
        engine.take_lease(b"create", || Ok(None))?;
        Ok(engine)
    }

    /// As `create`, but on the engine inside Anki while that is open, so that none is installed.
    /// The caller must hold no lease.
    pub fn create_scratch(&self, path: &Path) -> Result<Self> {
        let location = Location::of_file(path)?;
        let (collection, folder) = (&location.collection, location.data_folder());
        self.ask_window::<()>(&json!({
            "action": "scratch",
            "collection": collection.to_string_lossy(),
            "folder": folder.to_string_lossy(),
        }))?;
        Self::create(path)
    }

    pub fn source(&self) -> &Source {
        &self.source
    }

    /// Never starts Python.
    pub fn location(&self) -> Result<Location> {
        Ok(self.target()?.location)
    }

    /// Waits for an exclusive turn on the collection, which ends when the lease is dropped.
    pub fn lease(&self) -> Result<Lease<'_>> {
        self.lease_expecting(|| Ok(None))
    }

    /// Saves a round trip if the lease's first query is the one that `first` gives. That is called
    /// while no other thread holds a lease.
    pub fn lease_expecting(&self, first: impl Fn() -> Result<Option<Select>>) -> Result<Lease<'_>> {
        if let Source::MadeOnNeed(path, make) = &self.source
            && !path.exists()
        {
            make(path)?;
        }
        self.take_lease(b"", first)
    }

    /// Puts a request to Anki's window; `None` while Anki is closed. The window may need the
    /// collection to answer, so the caller must hold no lease.
    pub fn ask_window<T: DeserializeOwned>(&self, request: &Value) -> Result<Option<T>> {
        self.refuse_nesting()?;
        // A connection of its own, so that other calls go on while a person answers a dialog.
        let Some((mut window, _)) = connection::to_window(&self.location()?)? else {
            return Ok(None);
        };
        let asked = window.send(&[(Kind::AskHost, &serde_json::to_vec(request)?)]);
        let reply = asked.and_then(|()| window.receive());
        let reply = reply.map_err(|_| Error::unavailable("Anki closed before it answered."))?;
        Ok(Some(serde_json::from_slice(&reply.into_result()?)?))
    }

    /// Frees the collection's files at once, so that they can be moved or deleted.
    pub fn shut_down(&self) {
        if let Some(connection) = lock(&self.connection).take_if(|found| !found.has_window) {
            connection.dismiss();
        }
    }

    pub(crate) fn target(&self) -> Result<Target> {
        let mut known = lock(&self.target);
        match known.as_ref().filter(|target| target.is_current()) {
            Some(target) => Ok(target.clone()),
            // Anki may be in the middle of saving its preferences.
            None => Target::find(&self.source)
                .or_else(|_| {
                    thread::sleep(RETRY_PAUSE);
                    Target::find(&self.source)
                })
                .map(|target| known.insert(target).clone()),
        }
    }

    fn refuse_nesting(&self) -> Result<()> {
        if *lock(&self.holder) == Some(thread::current().id()) {
            return Err(Error::internal("This call already holds the collection."));
        }
        Ok(())
    }

    /// A bridge may leave at any moment between leases, so losing one here only means trying again.
    fn take_lease(
        &self,
        mode: &[u8],
        first: impl Fn() -> Result<Option<Select>>,
    ) -> Result<Lease<'_>> {
        self.refuse_nesting()?;
        let mut slot = lock(&self.connection);
        let first = first()?;
        for _ in 0..MOST_LAUNCHES {
            let target = self.target()?;
            let usable = slot.take().filter(|found| found.location == target.location);
            let mut connection = match usable.filter(|found| suits(found, &target)) {
                Some(connection) => connection,
                None => {
                    // A bridge would make its folder where the collection used to be.
                    if mode.is_empty() {
                        target.location.must_exist()?;
                    }
                    connect(&target)?
                }
            };
            let mut frames = vec![(Kind::Lease, mode)];
            frames.extend(first.as_ref().map(Select::frame));
            match connection.wire.within(LEASE_TIMEOUT, |wire| wire.ask_chain(&frames)) {
                Ok(mut replies) => {
                    let granted = replies.next().into_result().map(|lineage| lineage.try_into());
                    let lease = granted.map(|bytes| u64::from_le_bytes(bytes.unwrap_or_default()));
                    return match lease {
                        Ok(lineage) => {
                            let lease = Lease::new(self, slot, connection, lineage);
                            lease.answered_ahead.set(first.map(|select| (select, replies.next())));
                            Ok(lease)
                        }
                        Err(error) => {
                            *slot = Some(connection);
                            Err(error)
                        }
                    };
                }
                Err(error) if wire::timed_out(&error) => return Err(busy()),
                Err(_) => thread::sleep(RETRY_PAUSE),
            }
        }
        Err(keeps_stopping(&self.location()?))
    }
}

/// The person's own Anki is never too old for their collection, only for us.
fn suits(connection: &Connection, target: &Target) -> bool {
    connection.version >= if connection.has_window { Version::OLDEST } else { target.oldest_engine }
}

fn connect(target: &Target) -> Result<Connection> {
    let location = &target.location;
    let mut deadline = Instant::now() + HANDOVER_TIMEOUT;
    let mut launches = 0;
    while Instant::now() < deadline {
        if !connection::has_bridge(location) {
            if launches == MOST_LAUNCHES {
                return Err(keeps_stopping(location));
            }
            launches += 1;
            launch::launch(target)?;
            deadline = Instant::now() + HANDOVER_TIMEOUT;
        }
        match Connection::open(location)? {
            Some(connection) if suits(&connection, target) => return Ok(connection),
            Some(outdated) => retire(outdated, target)?,
            None => thread::sleep(RETRY_PAUSE),
        }
    }
    Err(busy())
}

/// Makes way for a newer engine, if we are free to install one.
fn retire(outdated: Connection, target: &Target) -> Result<()> {
    let (found, needed) = (outdated.version, target.oldest_engine);
    if outdated.has_window {
        return Err(Error::unavailable(format!(
            "Anki {found} is too old for Cardwright. Update it to {} or later.",
            Version::OLDEST
        )));
    }
    outdated.dismiss();
    match install::chosen_python() {
        None => Ok(()),
        Some(_) => Err(Error::unavailable(format!(
            "This collection needs Anki's engine {needed} or later, but CARDWRIGHT_PYTHON has \
             {found}. Upgrade its anki package, or unset it to have the right one installed."
        ))),
    }
}

fn busy() -> Error {
    Error::unavailable(
        "Anki has been busy for minutes, and nothing was done. Let it finish syncing or close \
         its dialog, and try again.",
    )
}

fn keeps_stopping(location: &Location) -> Error {
    let log = location.data_folder().join("bridge.log");
    Error::unavailable(format!("Anki's engine keeps stopping. See {}.", log.display()))
}
