//! An exclusive turn on the collection.

use std::cell::{Cell, RefCell};
use std::sync::{Arc, MutexGuard};

use cardwright_core::{Error, ErrorKind, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::calls::Calls;
use crate::connection::Connection;
use crate::engine::lock;
use crate::wire::{Frame, Kind, Reply};
use crate::{Engine, Location, Version};

/// Replies are read only once all is sent, so that much must fit in a socket's buffer.
const BYTES_AT_ONCE: usize = 32_000;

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
}

#[derive(Serialize)]
#[serde(tag = "kind", rename = "query")]
struct Query<'a> {
    sql: &'a str,
    args: &'a [Value],
    first_row_only: bool,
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

    /// Makes a call that only reads once for each request, with few round trips.
    pub fn call_each<T: DeserializeOwned>(
        &self,
        name: &str,
        requests: impl IntoIterator<Item = Value>,
    ) -> Result<Vec<T>> {
        let encoded = requests.into_iter().map(|request| self.calls.encode(name, request));
        let calls = encoded.collect::<Result<Vec<_>>>()?;
        self.ask_each(Kind::Call, &calls, |reply| self.calls.decode(name, &reply))
    }

    /// Reads a column in which Anki stores one of its messages, named in full.
    pub fn decode<T: DeserializeOwned>(&self, message: &str, stored: &[u8]) -> Result<T> {
        self.calls.decode_message(message, stored)
    }

    /// Runs a `select`. A row is a tuple, even of one column.
    pub fn query<Row: DeserializeOwned>(&self, sql: &str, args: &[Value]) -> Result<Vec<Row>> {
        read_rows(self.ask((Kind::Sql, &select(sql, args)?))?)
    }

    /// Runs a `select` for each argument. One answer is read while Anki works on the next.
    pub fn query_each<Row: DeserializeOwned>(
        &self,
        sql: &str,
        arguments: impl Iterator<Item = Value>,
    ) -> Result<Vec<Vec<Row>>> {
        let queries = arguments.map(|argument| select(sql, &[argument]));
        self.ask_each(Kind::Sql, &queries.collect::<Result<Vec<_>>>()?, read_rows)
    }

    /// Runs any other statement. Anki then wipes its undo history and its study queue.
    pub fn execute(&self, sql: &str, args: &[Value]) -> Result<()> {
        self.ask((Kind::Sql, &statement(sql, args)?)).map(drop)
    }

    pub(crate) fn call_raw(&self, name: &str, request: Value) -> Result<Vec<u8>> {
        self.ask((Kind::Call, &self.calls.encode(name, request)?))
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
            answers.extend(self.exchange_all(
                &frames,
                || (),
                |reply| read(reply.into_result()?),
            )?);
        }
        answers.into_iter().collect()
    }

    pub(crate) fn ask(&self, frame: Frame) -> Result<Vec<u8>> {
        let [reply] = self.exchange([frame])?;
        reply.into_result()
    }

    /// Sends the frames in one round trip. Fails only if the bridge is lost.
    pub(crate) fn exchange<const N: usize>(&self, frames: [Frame; N]) -> Result<[Reply; N]> {
        self.exchange_while(frames, || ())
    }

    /// `meanwhile` runs while the bridge works, and must not use the lease.
    pub(crate) fn exchange_while<const N: usize>(
        &self,
        frames: [Frame; N],
        meanwhile: impl FnOnce(),
    ) -> Result<[Reply; N]> {
        let replies = self.exchange_all(&frames, meanwhile, |reply| reply)?;
        replies.try_into().map_err(|_| Error::internal("A frame went unanswered."))
    }

    /// Each reply is `read` while the bridge works on the next.
    fn exchange_all<T>(
        &self,
        frames: &[Frame],
        meanwhile: impl FnOnce(),
        read: impl Fn(Reply) -> T,
    ) -> Result<Vec<T>> {
        let mut slot = self.connection.borrow_mut();
        // Out of its slot meanwhile, as one with unread replies must never be used again.
        let replies = slot.take().and_then(|mut connection| {
            connection.wire.send(frames).ok()?;
            meanwhile();
            let each = frames.iter().map(|_| connection.wire.receive().ok().map(&read));
            let replies = each.collect::<Option<_>>()?;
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

fn statement(sql: &str, args: &[Value]) -> Result<Vec<u8>> {
    Ok(serde_json::to_vec(&Query { sql, args, first_row_only: false })?)
}

fn select(sql: &str, args: &[Value]) -> Result<Vec<u8>> {
    let verb = sql.trim_start().get(..6);
    if !verb.is_some_and(|verb| verb.eq_ignore_ascii_case("select")) {
        return Err(Error::internal(format!("Anki would wipe its undo history for: {sql}")));
    }
    statement(sql, args)
}

fn read_rows<Row: DeserializeOwned>(reply: Vec<u8>) -> Result<Vec<Row>> {
    Ok(serde_json::from_str(str::from_utf8(&reply).map_err(Error::internal)?)?)
}

impl Drop for Lease<'_> {
    fn drop(&mut self) {
        *lock(&self.engine.holder) = None;
        *self.slot = self.connection.take();
        self.slot.take_if(|open| open.wire.send(&[(Kind::Release, &[])]).is_err());
    }
}
