//! Reading JSON-RPC, and refusing what is not.

use rmcp::ErrorData;
use rmcp::model::{ClientJsonRpcMessage, RequestId};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;
use serde_json::{Value, json};

const MEGABYTE: usize = 1024 * 1024;
/// Room for 10,000 long notes, or a 45 MB file in base64.
pub const MESSAGE_BYTES: usize = 64 * MEGABYTE;
const BATCH_MESSAGES: usize = 100;
/// PowerShell puts it before what it pipes, and Notepad before what it saves.
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// As much of a message as is needed to route or refuse it.
#[derive(Default, Deserialize)]
pub struct Envelope {
    pub id: Option<RequestId>,
    pub method: Option<String>,
}

impl Envelope {
    pub fn of(message: &[u8]) -> Self {
        serde_json::from_slice(message).unwrap_or_default()
    }
}

/// The messages in what a client sent, of which there is at least one. Revision 2025-03-26 has
/// batches, and lets each of their replies go out alone.
pub fn split(sent: &[u8]) -> Result<Vec<&[u8]>, Value> {
    let sent = sent.strip_prefix(BYTE_ORDER_MARK).unwrap_or(sent);
    if !sent.trim_ascii_start().starts_with(b"[") {
        return Ok(vec![sent]);
    }
    // Counted first, which takes no memory.
    let count = serde_json::from_slice::<Vec<IgnoredAny>>(sent).map_err(unreadable)?.len();
    if !(1..=BATCH_MESSAGES).contains(&count) {
        return Err(invalid(None, format!("A batch holds 1 to {BATCH_MESSAGES} messages.")));
    }
    let messages: Vec<&RawValue> = serde_json::from_slice(sent).map_err(unreadable)?;
    Ok(messages.into_iter().map(|message| message.get().as_bytes()).collect())
}

/// The message, or the JSON-RPC error to answer it with.
pub fn parse(message: &[u8]) -> Result<ClientJsonRpcMessage, Value> {
    serde_json::from_slice(message).map_err(|error| {
        // Without its id the client would wait on. Half of a surrogate pair does not hide that.
        let id = Envelope::of(message).id;
        match error.is_data() {
            true => invalid(id, "Not a valid JSON-RPC 2.0 message."),
            false => refusal(id, parse_error(error)),
        }
    })
}

pub fn invalid(id: Option<RequestId>, reason: impl Into<String>) -> Value {
    refusal(id, ErrorData::invalid_request(reason.into(), None))
}

pub fn too_large() -> String {
    let limit = MESSAGE_BYTES / MEGABYTE;
    format!("The message is over {limit} MiB. Send the notes in parts, or a file by its path.")
}

fn unreadable(error: serde_json::Error) -> Value {
    refusal(None, parse_error(error))
}

fn parse_error(error: serde_json::Error) -> ErrorData {
    ErrorData::parse_error(format!("Parse error: {error}"), None)
}

fn refusal(id: Option<RequestId>, error: ErrorData) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "error": error})
}
