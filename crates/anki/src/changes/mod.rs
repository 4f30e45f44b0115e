//! Applying, listing and undoing changes.

mod apply;
mod empty_trash;
mod history;

pub use apply::{APPLY_CHANGE, count_cards, count_notes, submit};
pub use empty_trash::EMPTY_TRASH;
pub use history::{LIST_CHANGES, UNDO_CHANGE};
