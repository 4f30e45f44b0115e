//! Tags.

mod assign;
mod list;
mod names;
mod rename;

pub use assign::{ADD_TAGS, REMOVE_TAGS};
pub use list::LIST_TAGS;
pub use names::clean_tags;
pub use rename::RENAME_TAG;
