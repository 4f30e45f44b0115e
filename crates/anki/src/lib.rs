//! Cardwright's Anki tools.
pub mod content;
pub mod demo;
pub mod views;
