//! The ways in which messages reach the server.

pub(crate) mod http;
mod stdio;

use cardwright_core::{Context, Result};
use rmcp::ErrorData;
use rmcp::model::{ClientJsonRpcMessage, RequestId};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::runtime::{Builder, Runtime};

const MEGABYTE: usize = 1024 * 1024;
/// Room for 10,000 long notes, or a 45 MB file in base64.
const MESSAGE_BYTES: usize = 64 * MEGABYTE;

/// One thread moves all messages, since waking a second costs more than a message does.
fn runtime() -> Result<Runtime> {
    Builder::new_current_thread().enable_all().build().could_not("start the server")
}

/// As much of a message as is needed to route or refuse it.
#[derive(Default, Deserialize)]
struct Envelope {
    id: Option<RequestId>,
    method: Option<String>,
}

/// The message, or the JSON-RPC error to answer it with.
fn parse(bytes: &[u8]) -> Result<ClientJsonRpcMessage, Value> {
    serde_json::from_slice(bytes).map_err(|error| {
        if !error.is_data() {
            return refusal(None, ErrorData::parse_error(format!("Parse error: {error}"), None));
        }
        let Envelope { id, .. } = serde_json::from_slice(bytes).unwrap_or_default();
        refusal(id, ErrorData::invalid_request("Not a valid JSON-RPC 2.0 message.", None))
    })
}

fn refusal(id: Option<RequestId>, error: ErrorData) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "error": error})
}

fn too_large() -> String {
    let limit = MESSAGE_BYTES / MEGABYTE;
    format!("The message is over {limit} MiB. Send the notes in parts, or a file by its path.")
}
