//! Finding broken and weak cards.

pub mod rules;
