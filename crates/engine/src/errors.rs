//! Anki's errors in our terms, with the way out where one is known.

use cardwright_core::{Error, Result};
use prost::Message;

use crate::wire::Reply;

#[derive(Message)]
struct BackendError {
    #[prost(string, tag = "1")]
    message: String,
    #[prost(int32, tag = "2")]
    kind: i32,
}

// Values of `BackendError.Kind`.
const INTERRUPTED: i32 = 2;
const IO: i32 = 4;
const DATABASE: i32 = 5;
const NETWORK: i32 = 6;
const SYNC_AUTH: i32 = 7;
const SYNC_OTHER: i32 = 8;
const NOT_FOUND: i32 = 11;
const SYSTEM: i32 = 20;
const SCHEDULER_UPGRADE: i32 = 21;
const SYNC_SERVER_MESSAGE: i32 = 23;

/// Anki describes most database errors by dumping them, so they are told apart by a word.
const DATABASE_ADVICE: [(&str, &str); 9] = [
    (
        "already open",
        "Anki has this collection open without the Cardwright add-on. \
         Install the add-on in Anki, or close Anki.",
    ),
    (
        "FileTooNew",
        "This collection is too new for the Anki engine in use. Open it in Anki with the \
         Cardwright add-on, or update Cardwright.",
    ),
    ("FileTooOld", "This collection is too old to open. Import it into Anki first."),
    ("NotADatabase", "This file is not an Anki collection. Name a profile's collection.anki2."),
    (
        "DatabaseCorrupt",
        "The collection is damaged. In Anki, run Tools > Check Database or restore a backup.",
    ),
    ("pattern too complex", "Anki takes about 50,000 bytes in one search term. Search for less."),
    ("DiskFull", "The disk is full. Free some space and try again."),
    ("code: ReadOnly", "The collection or its folder is read-only. Make both writable."),
    ("CannotOpen", "The collection cannot be opened. Check that it and its folder are writable."),
];

impl Reply {
    pub fn into_result(self) -> Result<Vec<u8>> {
        match self {
            Self::Done(payload) => Ok(payload),
            Self::Refused(reason) if reason == "Anki already open" => {
                Err(explain(BackendError { message: reason, kind: DATABASE }))
            }
            Self::Refused(reason) => Err(Error::unavailable(reason)),
            Self::AnkiError(encoded) => {
                Err(BackendError::decode(&*encoded).map_or_else(Error::internal, explain))
            }
        }
    }
}

fn explain(error: BackendError) -> Error {
    let message = error.message.replace(['\u{2068}', '\u{2069}'], "");
    match error.kind {
        DATABASE => match DATABASE_ADVICE.iter().find(|(word, _)| message.contains(word)) {
            Some((_, advice)) => Error::unavailable(advice),
            None => Error::internal(format!("Anki's database reported: {message}")),
        },
        // Anki blames its database for an unknown id; only the end says what is missing.
        NOT_FOUND => Error::not_found(&message[message.find("No such").unwrap_or(0)..]),
        SCHEDULER_UPGRADE => Error::unavailable(
            "This collection still uses Anki's old v1 scheduler. Open it in Anki, accept the \
             scheduler update on the deck list, and try again.",
        ),
        SYNC_AUTH => Error::denied(message),
        INTERRUPTED => Error::unavailable("Anki was interrupted before it finished."),
        IO | NETWORK | SYNC_OTHER | SYSTEM | SYNC_SERVER_MESSAGE => Error::unavailable(message),
        _ => Error::invalid(message),
    }
}
