//! Finds, installs and calls Anki's engine.
//!
//! Anki's own code does all work on a collection. It is reached through `bridge.py`, which runs
//! in the add-on while Anki is open, and on the `anki` wheel while it is closed. An [`Engine`]
//! finds or starts that bridge, and a [`Lease`] is one caller's exclusive turn on it.

mod backup;
mod calls;
mod connection;
mod engine;
mod errors;
mod health;
mod install;
mod launch;
mod lease;
mod location;
mod profiles;
mod sql;
mod transaction;
mod version;
mod watch;
mod wire;

pub use engine::Engine;
pub use health::Health;
pub use launch::BRIDGE_SOURCE;
pub use lease::{Lease, Request};
pub use location::{Location, Source};
pub use profiles::{SyncAccount, find_base};
pub use sql::Select;
pub use transaction::Transaction;
pub use version::Version;
