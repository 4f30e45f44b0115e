//! Cardwright's Anki tools.
pub mod content;
pub mod demo;
pub mod files;
pub mod media;
pub mod quality;
pub mod render;
pub mod similarity;
pub mod views;
