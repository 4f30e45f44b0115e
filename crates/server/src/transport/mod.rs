//! The ways in which messages reach the server.

pub(crate) mod http;
mod message;
mod stdio;

use cardwright_core::{Context, Result};
use tokio::runtime::{Builder, Runtime};

/// One thread moves all messages, since waking a second costs more than a message does.
fn runtime() -> Result<Runtime> {
    Builder::new_current_thread().enable_all().build().could_not("start the server")
}
