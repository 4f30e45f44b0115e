//! What Cardwright's catalogues share: rules, plans, the journal and text.

pub mod changes;
pub mod diff;
mod error;
pub mod media;
pub mod names;
pub mod paths;
pub mod policy;
pub mod ranking;
pub mod room;
pub mod sqlite;
pub mod sync;
pub mod system;
pub mod text;

pub use error::{Context, Error, ErrorKind, Result};
