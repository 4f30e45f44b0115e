//! Streamable HTTP at `/mcp`, with a session for a client that opens one and without for the rest.

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::body::{Body, Bytes};
use axum::extract::State;
use axum::http::header::{ACCEPT, CONTENT_TYPE};
use axum::http::request::Parts;
use axum::http::{HeaderValue, Method, Request};
use axum::response::Response;
use axum::routing::any;
use futures::{StreamExt, stream};
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};

use crate::protocol::Handler;
use crate::transport::{Envelope, MESSAGE_BYTES};

const JSON: &str = "application/json";
const EVENT_STREAM: &str = "text/event-stream";
/// Many clients never recover from an expired session, and a chat may rest over a weekend.
const IDLE_SESSION: Duration = Duration::from_secs(7 * 24 * 3600);

type Service = StreamableHttpService<Handler, LocalSessionManager>;

struct Services {
    with_sessions: Service,
    stateless: Service,
}

pub(super) fn routes(handler: Handler) -> Router {
    let services = Services {
        with_sessions: service(handler.clone(), true),
        stateless: service(handler, false),
    };
    Router::new().route("/mcp", any(answer)).with_state(Arc::new(services))
}

fn service(handler: Handler, with_sessions: bool) -> Service {
    let mut sessions = LocalSessionManager::default();
    sessions.session_config.keep_alive = Some(IDLE_SESSION);
    sessions.session_config.sse_retry = None;
    // The guard has already checked Host, Origin and size.
    let config = StreamableHttpServerConfig::default()
        .disable_allowed_hosts()
        .with_max_request_body_bytes(MESSAGE_BYTES)
        .with_legacy_session_mode(with_sessions)
        .with_json_response(true)
        .with_sse_retry(None);
    Service::new(move || Ok(handler.clone()), Arc::new(sessions), config)
}

async fn answer(State(services): State<Arc<Services>>, mut head: Parts, body: Bytes) -> Response {
    let is_post = head.method == Method::POST;
    let is_session = !is_post || head.headers.contains_key("mcp-session-id");
    let service = if is_session || opens_session(&head, &body) {
        &services.with_sessions
    } else {
        &services.stateless
    };
    if is_post {
        // Scripts written for the add-ons that Cardwright replaces send neither header.
        let either = HeaderValue::from_static("application/json, text/event-stream");
        head.headers.insert(ACCEPT, either);
        head.headers.insert(CONTENT_TYPE, HeaderValue::from_static(JSON));
    }
    let response = service.handle(Request::from_parts(head, Body::from(body))).await.map(Body::new);
    if is_post && response.headers().get(CONTENT_TYPE).is_some_and(|it| it == EVENT_STREAM) {
        return unwrap_lone_reply(response).await;
    }
    response
}

fn opens_session(head: &Parts, body: &[u8]) -> bool {
    let accepted = head.headers.get_all(ACCEPT);
    accepted.iter().any(|types| types.to_str().is_ok_and(|types| types.contains(EVENT_STREAM)))
        && envelope(body).is_some_and(|it| it.method.as_deref() == Some("initialize"))
}

/// In a session rmcp always answers with a stream, and clients hang up on a stream once they have
/// their reply. Plain JSON lets them keep the connection for the next call.
async fn unwrap_lone_reply(response: Response) -> Response {
    let (mut head, body) = response.into_parts();
    let mut events = body.into_data_stream();
    let first = events.next().await;
    if let Some(Ok(event)) = &first
        && let Some(data) =
            event.split(|byte| *byte == b'\n').find_map(|it| it.strip_prefix(b"data: "))
        && envelope(data).is_some_and(|it| it.method.is_none())
    {
        head.headers.insert(CONTENT_TYPE, HeaderValue::from_static(JSON));
        return Response::from_parts(head, event.slice_ref(data).into());
    }
    Response::from_parts(head, Body::from_stream(stream::iter(first).chain(events)))
}

fn envelope(message: &[u8]) -> Option<Envelope> {
    serde_json::from_slice(message).ok()
}
