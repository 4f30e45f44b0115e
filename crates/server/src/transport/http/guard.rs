//! The one check that every HTTP request passes.

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;

use axum::body::{Body, HttpBody};
use axum::extract::{ConnectInfo, Request, State};
use axum::http::header::{AUTHORIZATION, HOST, ORIGIN, WWW_AUTHENTICATE};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use cardwright_core::{Error, Result};
use futures::{StreamExt, TryStreamExt, future};
use subtle::ConstantTimeEq;

use super::peer::Peer;
use super::{HEALTH_PATH, refuse};
use crate::transport::message::{MESSAGE_BYTES, too_large};

/// Headers by which a proxy admits that it is one.
const FORWARDING: [&str; 4] = ["forwarded", "x-forwarded-for", "x-forwarded-host", "x-real-ip"];

/// Who may connect, besides this user on this machine.
#[derive(Debug, Default)]
pub struct Access {
    /// If set, every caller must present it, and counts as remote.
    pub token: Option<String>,
    /// Names under which a proxy or tunnel reaches the listener.
    pub allowed_hosts: Vec<String>,
}

impl Access {
    pub fn needs_token(&self, address: SocketAddr) -> bool {
        !address.ip().is_loopback() || !self.allowed_hosts.is_empty()
    }
}

pub(super) struct Guard {
    address: SocketAddr,
    access: Access,
}

pub(super) async fn admit(
    State(guard): State<Arc<Guard>>,
    ConnectInfo(peer): ConnectInfo<Peer>,
    request: Request,
    next: Next,
) -> Response {
    let (head, body) = request.into_parts();
    if let Some(reason) = guard.objection(&head.headers, &peer) {
        return refuse(StatusCode::FORBIDDEN, reason);
    }
    if head.uri.path() == HEALTH_PATH {
        return next.run(Request::from_parts(head, ().into())).await;
    }
    if !guard.has_token(&head.headers) {
        let reason = "Send this server's token in the header 'Authorization: Bearer TOKEN'.";
        let challenge = [(WWW_AUTHENTICATE, "Bearer")];
        return (challenge, refuse(StatusCode::UNAUTHORIZED, reason)).into_response();
    }
    match read_within_limit(body).await {
        Some(bytes) => next.run(Request::from_parts(head, bytes.into())).await,
        None => refuse(StatusCode::PAYLOAD_TOO_LARGE, too_large()),
    }
}

async fn read_within_limit(body: Body) -> Option<Vec<u8>> {
    let stated = body.size_hint().lower();
    let (mut chunks, mut bytes) = (body.into_data_stream(), Vec::new());
    while stated <= MESSAGE_BYTES as u64 && bytes.len() <= MESSAGE_BYTES {
        match chunks.next().await {
            Some(chunk) => bytes.extend_from_slice(&chunk.ok()?),
            None => return Some(bytes),
        }
    }
    // A client reads the refusal only once it has sent everything. Hanging up would hide it.
    tokio::spawn(chunks.try_for_each(|_| future::ok(())));
    None
}

impl Guard {
    pub fn new(address: SocketAddr, access: Access) -> Result<Self> {
        if access.token.is_none() && access.needs_token(address) {
            return Err(Error::invalid("Serving other machines needs a token."));
        }
        Ok(Self { address, access })
    }

    fn objection(&self, headers: &HeaderMap, peer: &Peer) -> Option<&'static str> {
        let host = headers.get(HOST).and_then(|host| Authority::try_from(host.as_bytes()).ok());
        let Some(host) = host.filter(|host| self.answers_to(host.host())) else {
            return Some("This Host is not allowed. Start Cardwright with --allow-host to use it.");
        };
        // Cards' scripts come from another loopback port, and another user can serve a page from
        // our port at another loopback address.
        let is_own = |it: &[u8]| Uri::try_from(it).is_ok_and(|it| it.authority() == Some(&host));
        // A page that loads /sse as a picture or in a frame sends no Origin.
        let is_embedded = headers.get("sec-fetch-site").is_some_and(|site| site != "none")
            && headers.get("sec-fetch-mode").is_some_and(|mode| mode != "cors");
        if is_embedded || !headers.get_all(ORIGIN).iter().all(|origin| is_own(origin.as_bytes())) {
            return Some(
                "Web pages may not call this server. A program must send no Origin header.",
            );
        }
        if self.access.token.is_some() {
            None
        } else if FORWARDING.iter().any(|name| headers.contains_key(*name)) {
            Some("A proxy or tunnel needs a token. Start Cardwright with --allow-host.")
        } else if peer.is_this_user() {
            None
        } else {
            Some(
                "This server answers only the user who runs it, and the system does not attribute \
                 this connection to them. Let the client start Cardwright itself (cardwright \
                 setup), or start the server with CARDWRIGHT_TOKEN set and send that token.",
            )
        }
    }

    /// A web page can point its own name at this machine, but it cannot do so with a bare address.
    fn answers_to(&self, host: &str) -> bool {
        is_loopback(host)
            || self.access.allowed_hosts.iter().any(|allowed| allowed.eq_ignore_ascii_case(host))
            || (!self.address.ip().is_loopback() && ip_address(host).is_some())
    }

    fn has_token(&self, headers: &HeaderMap) -> bool {
        let Some(token) = &self.access.token else { return true };
        let given = headers.get(AUTHORIZATION).and_then(|it| it.to_str().ok()?.split_once(' '));
        given.is_some_and(|(scheme, given)| {
            scheme.eq_ignore_ascii_case("bearer")
                && bool::from(given.trim().as_bytes().ct_eq(token.as_bytes()))
        })
    }
}

fn ip_address(host: &str) -> Option<IpAddr> {
    host.trim_matches(['[', ']']).parse().ok()
}

fn is_loopback(host: &str) -> bool {
    host.eq_ignore_ascii_case("localhost") || ip_address(host).is_some_and(|ip| ip.is_loopback())
}
