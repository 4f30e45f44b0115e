//! Syncing through Anki's engine. The side of a full sync is always the person's to choose.

mod account;
mod automatic;
mod run;
mod tool;

pub use account::{download, sign_in, sign_out};
pub use automatic::AutoSync;

use crate::declare::Declaration;

pub const TOOLS: &[Declaration] = &[tool::SYNC];
