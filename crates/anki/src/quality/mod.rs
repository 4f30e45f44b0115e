//! Seeing cards as they will be, and finding broken and weak ones.

mod check;
mod preview;
mod prompts;
mod rules;

pub use check::CHECK_NOTES;
pub use preview::PREVIEW_NOTE;
pub use prompts::prompts;
