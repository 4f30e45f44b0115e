//! The HTTP+SSE transport of 2024-11-05, which rmcp leaves out but installed clients still use.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard};

use axum::body::Bytes;
use axum::extract::{Query, State};
use axum::http::StatusCode;
use axum::response::sse::{Event, KeepAlive};
use axum::response::{IntoResponse, Response, Sse};
use axum::routing::{get, post};
use axum::{Json, Router};
use cardwright_core::sync::lock;
use cardwright_core::system;
use futures::channel::mpsc;
use futures::{SinkExt, StreamExt, stream};
use rmcp::RoleServer;
use rmcp::model::{ClientJsonRpcMessage, ServerJsonRpcMessage};
use rmcp::service::{RunningService, serve_directly};
use serde::Deserialize;
use serde_json::json;

use super::{UNBUFFERED, refuse};
use crate::protocol::Handler;
use crate::transport::message::{parse, split};

const QUEUED_MESSAGES: usize = 32;
const SESSION_ID_LENGTH: usize = 26;

struct Sessions {
    handler: Handler,
    inboxes: Mutex<HashMap<String, mpsc::Sender<ClientJsonRpcMessage>>>,
}

impl Sessions {
    fn inboxes(&self) -> MutexGuard<'_, HashMap<String, mpsc::Sender<ClientJsonRpcMessage>>> {
        lock(&self.inboxes)
    }
}

/// Lives as long as the client's stream.
struct Session {
    id: String,
    sessions: Arc<Sessions>,
    _service: RunningService<RoleServer, Handler>,
}

impl Drop for Session {
    fn drop(&mut self) {
        self.sessions.inboxes().remove(&self.id);
    }
}

pub(super) fn routes(handler: Handler) -> Router {
    Router::new()
        .route("/sse", get(open))
        .route("/messages", post(deliver))
        .with_state(Arc::new(Sessions { handler, inboxes: Mutex::default() }))
}

async fn open(State(sessions): State<Arc<Sessions>>) -> Response {
    let id = match system::random_text(SESSION_ID_LENGTH) {
        Ok(id) => id,
        Err(error) => return refuse(StatusCode::INTERNAL_SERVER_ERROR, error.message),
    };
    let (inbox, received) = mpsc::channel(QUEUED_MESSAGES);
    let (outbox, sent) = mpsc::channel::<ServerJsonRpcMessage>(QUEUED_MESSAGES);
    sessions.inboxes().insert(id.clone(), inbox);
    let endpoint = Event::default().event("endpoint").data(format!("/messages?sessionId={id}"));
    // No handshake is demanded: a client that reconnects after Anki restarts does not repeat it.
    let service = serve_directly(sessions.handler.clone(), (outbox, received), None);
    let session = Session { id, sessions, _service: service };
    let messages = sent.map(move |message| {
        let _kept_open = &session;
        Event::default().event("message").json_data(message)
    });
    let events = stream::iter([Ok(endpoint)]).chain(messages);
    (UNBUFFERED, Sse::new(events).keep_alive(KeepAlive::default())).into_response()
}

#[derive(Deserialize)]
struct Address {
    #[serde(default, alias = "sessionId")]
    session_id: String,
}

async fn deliver(
    State(sessions): State<Arc<Sessions>>,
    Query(address): Query<Address>,
    body: Bytes,
) -> Response {
    let messages: Vec<_> = match split(&body).and_then(|all| all.into_iter().map(parse).collect()) {
        Ok(messages) => messages,
        Err(refusal) => return (StatusCode::BAD_REQUEST, Json(refusal)).into_response(),
    };
    let inbox = sessions.inboxes().get(&address.session_id).cloned();
    if let Some(mut inbox) = inbox
        && inbox.send_all(&mut stream::iter(messages).map(Ok)).await.is_ok()
    {
        return (StatusCode::ACCEPTED, Json(json!({"status": "accepted"}))).into_response();
    }
    refuse(StatusCode::NOT_FOUND, "Unknown session. Connect to /sse again.")
}
