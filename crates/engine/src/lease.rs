//! An exclusive turn on the collection.

use std::cell::{Cell, RefCell};
use std::io;
use std::sync::{Arc, MutexGuard};

use cardwright_core::sync::lock;
use cardwright_core::{Error, ErrorKind, Result};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::calls::{self, Calls};
use crate::connection::Connection;
use crate::sql::{Select, read_rows, statement};
use crate::wire::{Frame, Kind, Replies, Reply, Wire};
use crate::{Engine, Location, Version};

/// Replies are read only once all is sent, so that much must fit in a socket's buffer.
const BYTES_AT_ONCE: usize = 32_000;

pub enum Request {
    Json(Value),
    Encoded(Vec<u8>),
}

/// Nobody else writes while it is held. The bridge takes it back from a holder that keeps it
/// waiting for a minute in all, so slow work of our own belongs outside.
pub struct Lease<'a> {
    pub(crate) engine: &'a Engine,
    /// Emptied if the bridge is lost.
    connection: RefCell<Option<Connection>>,
    /// Where the connection goes back to.
    slot: MutexGuard<'a, Option<Connection>>,
    pub(crate) calls: Arc<Calls>,
    location: Location,
    version: Version,
    has_window: bool,
    lineage: u64,
    pub(crate) has_committed: Cell<bool>,
    /// Counts all that may have changed Anki's undo history.
    pub(crate) calls_made: Cell<usize>,
    /// A query that rode along with the last exchange, and its answer. The next one outdates it.
    pub(crate) answered_ahead: Cell<Option<(Select, Reply)>>,
}

impl<'a> Lease<'a> {
    pub(crate) fn new(
        engine: &'a Engine,
        slot: MutexGuard<'a, Option<Connection>>,
        connection: Connection,
        lineage: u64,
    ) -> Self {
        *lock(&engine.holder) = Some(std::thread::current().id());
        let Connection { calls, location, version, has_window, .. } = &connection;
        let (calls, location) = (calls.clone(), location.clone());
        let (version, has_window) = (*version, *has_window);
        Self {
            engine,
            connection: RefCell::new(Some(connection)),
            slot,
            calls,
            location,
            version,
            has_window,
            lineage,
            has_committed: Cell::new(false),
            calls_made: Cell::default(),
            answered_ahead: Cell::default(),
        }
    }

    pub fn location(&self) -> &Location {
        &self.location
    }

    pub fn anki_version(&self) -> Version {
        self.version
    }

    /// Whether Anki is open, so that the engine is the add-on's.
    pub fn has_window(&self) -> bool {
        self.has_window
    }

    /// Differs from an earlier lease's whenever anyone but this bridge may have touched the file
    /// in between. The idle bridge's own closing and reopening leave it as it is.
    pub fn lineage(&self) -> u64 {
        self.lineage
    }

    pub fn supports(&self, call: &str) -> bool {
        self.calls.supports(call)
    }

    pub fn has_field(&self, message: &str, field: &str) -> bool {
        self.calls.has_field(message, field)
    }

    /// Makes one of the calls in Anki's `.proto` files, with their field names. In the answer,
    /// enums and 64-bit integers are numbers, bytes are base64, and defaults are present; unset
    /// optional fields and messages are absent. `T` may be `()`.
    pub fn call<T: DeserializeOwned>(&self, name: &str, request: Value) -> Result<T> {
        self.calls.decode(name, &self.call_raw(name, request)?)
    }

    /// Makes a call that only reads once for each request. One answer goes through `take` while
    /// Anki works on the next.
    pub fn call_each<Answer: DeserializeOwned, T>(
        &self,
        name: &str,
        requests: impl Iterator<Item = Request>,
        take: impl Fn(Answer) -> T,
    ) -> Result<Vec<T>> {
        let encoded = requests.map(|request| match request {
            Request::Json(request) => self.calls.encode(name, request),
            Request::Encoded(request) => Ok(calls::payload(name, &request)),
        });
        let calls = encoded.collect::<Result<Vec<_>>>()?;
        self.count_call();
        self.ask_each(Kind::Call, &calls, |reply| self.calls.decode(name, &reply).map(&take))
    }

    /// Reads one of Anki's messages, named in full, from a column or a field that holds it encoded.
    pub fn decode<T: DeserializeOwned>(&self, message: &str, stored: &[u8]) -> Result<T> {
        self.calls.decode_message(message, stored)
    }

    /// Runs a `select`. A row is a tuple, even of one column.
    pub fn query<Row: DeserializeOwned>(&self, sql: &str, args: &[Value]) -> Result<Vec<Row>> {
        self.select(&Select::new(sql, args)?)
    }

    pub fn select<Row: DeserializeOwned>(&self, select: &Select) -> Result<Vec<Row>> {
        match self.answered_ahead.take() {
            Some((asked, reply)) if asked == *select => read_rows(reply.into_result()?),
            _ => read_rows(self.ask(select.frame())?),
        }
    }

    /// Runs a `select` for each argument. The rows of one go through `take` while Anki works on
    /// the next.
    pub fn query_each<Row: DeserializeOwned, T>(
        &self,
        sql: &str,
        arguments: impl Iterator<Item = Value>,
        take: impl Fn(Row) -> T,
    ) -> Result<Vec<T>> {
        let queries = arguments.map(|argument| Ok(Select::new(sql, &[argument])?.0));
        let read = |reply| Ok(Vec::from_iter(read_rows(reply)?.into_iter().map(&take)));
        let pieces = self.ask_each(Kind::Sql, &queries.collect::<Result<Vec<_>>>()?, read)?;
        Ok(pieces.into_iter().flatten().collect())
    }

    /// Runs any other statement. Anki then wipes its undo history and its study queue.
    pub fn execute(&self, sql: &str, args: &[Value]) -> Result<()> {
        self.count_call();
        self.ask((Kind::Sql, &statement(sql, args)?)).map(drop)
    }

    pub(crate) fn call_raw(&self, name: &str, request: Value) -> Result<Vec<u8>> {
        self.count_call();
        self.ask((Kind::Call, &self.calls.encode(name, request)?))
    }

    pub(crate) fn count_call(&self) {
        self.calls_made.update(|count| count + 1);
    }

    fn ask_each<T>(
        &self,
        kind: Kind,
        payloads: &[Vec<u8>],
        read: impl Fn(Vec<u8>) -> Result<T>,
    ) -> Result<Vec<T>> {
        let longest = payloads.iter().map(Vec::len).max().unwrap_or_default();
        let mut answers = Vec::new();
        for some in payloads.chunks((BYTES_AT_ONCE / (longest + 1)).max(1)) {
            let frames = Vec::from_iter(some.iter().map(|payload| (kind, &payload[..])));
            self.talk(|wire| {
                wire.send(&frames)?;
                // Each reply is read while the bridge works on the next.
                for _ in some {
                    answers.push(wire.receive()?.into_result().and_then(&read));
                }
                Ok(())
            })?;
        }
        answers.into_iter().collect()
    }

    pub(crate) fn ask(&self, frame: Frame) -> Result<Vec<u8>> {
        self.ask_chain(&[frame])?.next().into_result()
    }

    /// One round trip. Fails only if the bridge is lost.
    pub(crate) fn ask_chain(&self, frames: &[Frame]) -> Result<Replies> {
        self.ask_chain_while(frames, || ())
    }

    /// `meanwhile` is run while the bridge works, and must not use the lease.
    pub(crate) fn ask_chain_while(
        &self,
        frames: &[Frame],
        meanwhile: impl FnOnce(),
    ) -> Result<Replies> {
        self.talk(|wire| {
            wire.send_chain(frames)?;
            meanwhile();
            wire.receive_chain(frames.len())
        })
    }

    /// `exchange` must read every reply, and must not use the lease.
    fn talk<T>(&self, exchange: impl FnOnce(&mut Wire) -> io::Result<T>) -> Result<T> {
        self.answered_ahead.take();
        let mut slot = self.connection.borrow_mut();
        // Out of its slot meanwhile, as one with unread replies must never be used again.
        let replies = slot.take().and_then(|mut connection| {
            let replies = exchange(&mut connection.wire).ok()?;
            *slot = Some(connection);
            Some(replies)
        });
        replies.ok_or_else(|| {
            if self.has_committed.get() {
                return Error::unavailable(
                    "Anki's engine stopped just after the change was saved. Do not repeat it.",
                );
            }
            Error::new(ErrorKind::Interrupted, "Anki's engine stopped during this call. Try again.")
        })
    }
}

impl Drop for Lease<'_> {
    fn drop(&mut self) {
        *lock(&self.engine.holder) = None;
        *self.slot = self.connection.take();
        self.slot.take_if(|open| open.wire.send(&[(Kind::Release, &[])]).is_err());
    }
}
