//! Seeing cards as they will be, and finding broken and weak ones.

mod check;
mod preview;
mod prompts;
mod rules;

pub use prompts::prompts;

use crate::declare::Declaration;

pub const TOOLS: &[Declaration] = &[preview::PREVIEW_NOTE, check::CHECK_NOTES];
