//! Cardwright's Anki tools: a folder for each subject, all built on `collection`.

mod cards;
mod catalogue;
mod changes;
mod collection;
mod content;
mod decks;
mod declare;
pub mod demo;
mod files;
mod media;
mod note_types;
mod notes;
mod paging;
mod permissions;
mod quality;
mod render;
mod resources;
mod similarity;
mod statistics;
mod study;
pub mod sync;
mod tags;
mod views;
mod window;

pub use catalogue::Anki;
