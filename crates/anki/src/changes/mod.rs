//! Applying, listing and undoing changes.

mod apply;
mod empty_trash;
mod history;

pub use apply::{count_cards, count_notes, submit};

use crate::declare::Declaration;

pub const TOOLS: &[Declaration] =
    &[apply::APPLY_CHANGE, history::LIST_CHANGES, history::UNDO_CHANGE, empty_trash::EMPTY_TRASH];
