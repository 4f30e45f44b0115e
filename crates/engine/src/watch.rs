//! Following a long call, and stopping it.

use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use cardwright_core::Result;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::connection::Connection;
use crate::wire::Kind;
use crate::{Lease, Location};

const PAUSE: Duration = Duration::from_millis(100);
const REPLY_TIMEOUT: Duration = Duration::from_secs(10);

impl Lease<'_> {
    /// Like `call`, while another thread shows Anki's `Progress` to `goes_on` several times a
    /// second. Once that says no, Anki is asked to stop, and the call fails if it does.
    pub fn call_watched<T: DeserializeOwned>(
        &self,
        name: &str,
        request: Value,
        goes_on: impl FnMut(&Value) -> bool + Send,
    ) -> Result<T> {
        let location = self.location();
        thread::scope(|scope| {
            let (_running, ended) = mpsc::channel();
            scope.spawn(move || watch(location, &ended, goes_on));
            self.call(name, request)
        })
    }
}

/// Gives up on any failure: the call itself does not depend on being watched.
fn watch(
    location: &Location,
    ended: &Receiver<()>,
    mut goes_on: impl FnMut(&Value) -> bool,
) -> Option<()> {
    let still_running = || ended.recv_timeout(PAUSE) == Err(RecvTimeoutError::Timeout);
    still_running().then_some(())?;
    let Connection { mut wire, calls, .. } = Connection::open(location).ok()??;
    let mut ask = |name: &str| -> Option<Value> {
        let request = calls.encode(name, json!({})).ok()?;
        let reply = wire.ask_within((Kind::Aside, &request), REPLY_TIMEOUT).ok()?;
        calls.decode(name, &reply.into_result().ok()?).ok()
    };
    loop {
        if !goes_on(&ask("LatestProgress")?) {
            ask("SetWantsAbort")?;
        }
        still_running().then_some(())?;
    }
}
