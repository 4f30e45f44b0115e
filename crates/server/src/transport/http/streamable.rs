//! Streamable HTTP at `/mcp`, with a session for a client that opens one and without for the rest.

use std::sync::Arc;

use axum::body::{Body, Bytes};
use axum::extract::State;
use axum::http::header::{ACCEPT, CONTENT_TYPE};
use axum::http::request::Parts;
use axum::http::{HeaderMap, HeaderValue, Method, Request, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::any;
use axum::{Json, Router};
use futures::{Stream, StreamExt, future, stream};
use memchr::{memchr, memmem};
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};

use super::UNBUFFERED;
use super::sessions::Sessions;
use crate::protocol::Handler;
use crate::transport::message::{self, Envelope, MESSAGE_BYTES};

const JSON: &str = "application/json";
const EVENT_STREAM: &str = "text/event-stream";

type Service = StreamableHttpService<Handler, LocalSessionManager>;

struct Endpoint {
    sessions: Sessions,
    with_sessions: Service,
    stateless: Service,
}

pub(super) fn routes(handler: Handler) -> Router {
    let sessions = Sessions::new();
    let service = |with_sessions| {
        // The guard has already checked Host, Origin and size.
        let config = StreamableHttpServerConfig::default()
            .disable_allowed_hosts()
            .with_max_request_body_bytes(MESSAGE_BYTES)
            .with_legacy_session_mode(with_sessions)
            .with_json_response(true)
            .with_sse_retry(None);
        let handler = handler.clone();
        Service::new(move || Ok(handler.clone()), sessions.manager.clone(), config)
    };
    let endpoint = Endpoint { with_sessions: service(true), stateless: service(false), sessions };
    Router::new().route("/mcp", any(answer)).with_state(Arc::new(endpoint))
}

async fn answer(State(endpoint): State<Arc<Endpoint>>, head: Parts, body: Bytes) -> Response {
    if head.method != Method::POST {
        return endpoint.pass_on(&endpoint.with_sessions, head, body).await;
    }
    match message::split(&body).as_deref() {
        Ok([only]) => endpoint.post(head, body.slice_ref(only)).await,
        Ok(batch) => {
            post_batch(endpoint, head, batch.iter().map(|it| body.slice_ref(it)).collect()).await
        }
        Err(refusal) => (StatusCode::BAD_REQUEST, Json(refusal)).into_response(),
    }
}

impl Endpoint {
    async fn post(&self, mut head: Parts, message: Bytes) -> Response {
        let has_session = session_id(&head.headers).is_some();
        let opens_session = !has_session && opens_session(&head, &message);
        // Scripts written for the add-ons that Cardwright replaces send neither header.
        let either = HeaderValue::from_static("application/json, text/event-stream");
        head.headers.insert(ACCEPT, either);
        head.headers.insert(CONTENT_TYPE, HeaderValue::from_static(JSON));
        let service =
            if has_session || opens_session { &self.with_sessions } else { &self.stateless };
        let response = self.pass_on(service, head, message).await;
        if let Some(id) = session_id(response.headers()).filter(|_| opens_session) {
            self.sessions.add(id).await;
        }
        if is_stream(&response) { unwrap_lone_reply(response).await } else { response }
    }

    async fn pass_on(&self, service: &Service, head: Parts, body: Bytes) -> Response {
        let in_use = match session_id(&head.headers) {
            Some(id) => self.sessions.hold(id).await,
            None => None,
        };
        let response = service.handle(Request::from_parts(head, Body::from(body))).await;
        let response = response.map(Body::new);
        if !is_stream(&response) {
            return response;
        }
        let keep_in_use = move |_: &_| _ = &in_use;
        response.map(|body| Body::from_stream(body.into_data_stream().inspect(keep_in_use)))
    }
}

/// Takes the messages in turn, and answers with one stream.
async fn post_batch(endpoint: Arc<Endpoint>, head: Parts, messages: Vec<Bytes>) -> Response {
    let post = move |message| {
        let (endpoint, head) = (endpoint.clone(), head.clone());
        async move { endpoint.post(head, message).await }
    };
    let is_reply = |it: &Response| future::ready(it.status() != StatusCode::ACCEPTED);
    let mut replies = stream::iter(messages).then(post).filter(is_reply).boxed();
    match replies.next().await {
        None => StatusCode::ACCEPTED.into_response(),
        Some(refusal) if !refusal.status().is_success() => refusal,
        Some(first) => {
            let events = stream::iter([first]).chain(replies).flat_map(events);
            ([(CONTENT_TYPE, EVENT_STREAM)], UNBUFFERED, Body::from_stream(events)).into_response()
        }
    }
}

fn events(reply: Response) -> impl Stream<Item = Result<Bytes, axum::Error>> {
    let (before, after) = if is_stream(&reply) { ("", "") } else { ("data: ", "\n\n") };
    let text = |text: &'static str| stream::iter([Ok(text.into())]);
    text(before).chain(reply.into_body().into_data_stream()).chain(text(after))
}

/// In a session rmcp always answers with a stream, and clients hang up on a stream once they have
/// their reply. Plain JSON lets them keep the connection for the next call.
async fn unwrap_lone_reply(response: Response) -> Response {
    let (mut head, body) = response.into_parts();
    let mut events = body.into_data_stream();
    let first = events.next().await;
    if let Some(Ok(event)) = &first
        && let Some(reply) = reply_in(event)
    {
        head.headers.insert(CONTENT_TYPE, HeaderValue::from_static(JSON));
        return Response::from_parts(head, event.slice_ref(reply).into());
    }
    Response::from_parts(head, Body::from_stream(stream::iter(first).chain(events)))
}

/// The data of an event, unless it is a request or a notification. A reply may be long, so only
/// its start is read: rmcp writes `method` straight after `jsonrpc` and `id`.
fn reply_in(event: &[u8]) -> Option<&[u8]> {
    const KEYS_BYTES: usize = 64;
    let data = &event[memmem::find(event, b"data: ")? + "data: ".len()..];
    let data = &data[..memchr(b'\n', data)?];
    memmem::find(data.get(..KEYS_BYTES).unwrap_or(data), b"\"method\":").is_none().then_some(data)
}

fn opens_session(head: &Parts, message: &[u8]) -> bool {
    let accepted = head.headers.get_all(ACCEPT);
    accepted.iter().any(|types| types.to_str().is_ok_and(|types| types.contains(EVENT_STREAM)))
        && Envelope::of(message).method.as_deref() == Some("initialize")
}

fn session_id(headers: &HeaderMap) -> Option<&str> {
    headers.get("mcp-session-id").map(|id| id.to_str().unwrap_or_default())
}

fn is_stream(response: &Response) -> bool {
    response.headers().get(CONTENT_TYPE).is_some_and(|kind| kind == EVENT_STREAM)
}
