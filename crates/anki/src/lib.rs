//! Cardwright's Anki tools: a folder for each subject, all built on `collection`.

pub mod cards;
mod catalogue;
pub mod changes;
pub mod collection;
pub mod content;
pub mod decks;
pub mod declare;
pub mod demo;
pub mod files;
pub mod media;
pub mod note_types;
pub mod notes;
pub mod paging;
mod permissions;
pub mod quality;
pub mod render;
mod resources;
pub mod similarity;
mod statistics;
mod study;
pub mod sync;
pub mod tags;
pub mod views;
mod window;

pub use catalogue::Anki;

/// Property tests try the same cases on every run.
#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config { rng_seed, failure_persistence: None, ..Default::default() }
}
