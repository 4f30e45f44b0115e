//! Cardwright's Anki tools.
pub mod content;
