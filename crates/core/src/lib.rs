//! What Cardwright's catalogues share: rules, plans, the journal and text.

mod error;
pub mod names;
pub mod ranking;
pub mod system;
pub mod text;

pub use error::{Context, Error, ErrorKind, Result};
