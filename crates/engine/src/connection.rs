//! Finds a collection's bridge and introduces itself.

use std::fs::{self, File, TryLockError};
use std::sync::Arc;
use std::time::Duration;

use cardwright_core::{Error, Result};
use serde::Deserialize;

use crate::calls::Calls;
use crate::wire::{Kind, PROTOCOL, Reply, Wire};
use crate::{Location, Version};

const GREETING_TIMEOUT: Duration = Duration::from_secs(30);

/// What a bridge publishes in `bridge.json`.
#[derive(Deserialize)]
struct Card {
    protocol: u32,
    port: u16,
    secret: String,
    /// The bridge's half of the greeting, so that a stranger on its old port learns nothing.
    proof: String,
    version: String,
    window: bool,
}

pub struct Connection {
    pub wire: Wire,
    pub calls: Arc<Calls>,
    pub location: Location,
    pub version: Version,
    pub has_window: bool,
}

/// A bridge holds its lock for life, so a file left by one that was killed misleads nobody.
pub fn has_bridge(location: &Location) -> bool {
    File::open(location.data_folder().join("bridge.lock"))
        .is_ok_and(|lock| matches!(lock.try_lock_shared(), Err(TryLockError::WouldBlock)))
}

impl Card {
    fn read(location: &Location) -> Result<Option<Self>> {
        let card = fs::read(location.data_folder().join("bridge.json")).unwrap_or_default();
        match serde_json::from_slice::<Self>(&card) {
            Ok(card) if card.protocol != PROTOCOL => Err(Error::unavailable(
                "Another release of Cardwright, or of its add-on, holds this collection. \
                 Update both to the same release, and restart them.",
            )),
            card => Ok(card.ok()),
        }
    }

    fn greet(&self) -> Option<Wire> {
        let mut wire = Wire::connect(self.port, GREETING_TIMEOUT).ok()?;
        let proof =
            wire.ask_within((Kind::Hello, self.secret.as_bytes()), GREETING_TIMEOUT).ok()?;
        (proof == Reply::Done(self.proof.clone().into_bytes())).then_some(wire)
    }
}

/// The way to Anki's window, and its release. `None` unless it is open with the add-on.
pub fn to_window(location: &Location) -> Result<Option<(Wire, Version)>> {
    let card = if has_bridge(location) { Card::read(location)? } else { None };
    Ok(card
        .filter(|card| card.window)
        .and_then(|card| Some((card.greet()?, Version::parse(&card.version)))))
}

impl Connection {
    /// `None` while the bridge is still arriving or already leaving.
    pub fn open(location: &Location) -> Result<Option<Self>> {
        let Some(card) = Card::read(location)? else { return Ok(None) };
        let Some(mut wire) = card.greet() else { return Ok(None) };
        let Ok(descriptors) = wire.ask_within((Kind::Describe, &[]), GREETING_TIMEOUT) else {
            return Ok(None);
        };
        let version = Version::parse(&card.version);
        let calls = Arc::new(Calls::new(version, &descriptors.into_result()?)?);
        Ok(Some(Self { wire, calls, location: location.clone(), version, has_window: card.window }))
    }

    /// Has a bridge on the wheel close the collection and exit. Its hanging up is the answer.
    pub fn dismiss(mut self) {
        let _ = self.wire.ask_within((Kind::Quit, &[]), GREETING_TIMEOUT);
    }
}
