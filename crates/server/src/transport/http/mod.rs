//! One listener for Streamable HTTP, the older SSE transport and a health check.

mod guard;
mod peer;
mod sessions;
mod sse;
mod streamable;

use std::net::{SocketAddr, TcpListener};
use std::sync::Arc;

use axum::extract::DefaultBodyLimit;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Json, Router, middleware};
use cardwright_core::{Context, Result};
use serde_json::json;

pub use self::guard::Access;
use self::guard::Guard;
use self::peer::Peer;
use super::{message, runtime};
use crate::Server;
use crate::protocol::Handler;

const HEALTH_PATH: &str = "/health";
/// Otherwise nginx holds a stream's events back.
const UNBUFFERED: [(&str, &str); 1] = [("x-accel-buffering", "no")];

impl Server {
    /// Serves until the process ends.
    pub fn serve_http(self, listener: TcpListener, access: Access) -> Result<()> {
        let address = listener.local_addr().could_not("read the listening address")?;
        let routes = self.routes(address, access)?;
        let serving = async {
            listener.set_nonblocking(true)?;
            let listener = tokio::net::TcpListener::from_std(listener)?;
            axum::serve(listener, routes.into_make_service_with_connect_info::<Peer>()).await
        };
        runtime()?.block_on(serving).could_not("serve HTTP")
    }

    fn routes(self, address: SocketAddr, access: Access) -> Result<Router> {
        let health =
            json!({"status": "ok", "service": self.name, "version": env!("CARGO_PKG_VERSION")});
        // Behind a tunnel everybody arrives from loopback, so the address cannot tell who is near.
        let handler = Handler::new(self, access.token.is_some());
        let guard = Arc::new(Guard::new(address, access)?);
        Ok(Router::new()
            .route(HEALTH_PATH, get(async || Json(health)))
            .merge(streamable::routes(handler.clone()))
            .merge(sse::routes(handler))
            .fallback(async || refuse(StatusCode::NOT_FOUND, "MCP is served at /mcp and /sse."))
            .layer(DefaultBodyLimit::disable())
            .layer(middleware::from_fn_with_state(guard, guard::admit)))
    }
}

fn refuse(status: StatusCode, reason: impl Into<String>) -> Response {
    (status, Json(message::invalid(None, reason))).into_response()
}
