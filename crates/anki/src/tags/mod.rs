//! Tags.

mod assign;
mod list;
mod names;
mod rename;

pub use names::{MOST_TAGS, clean_tags};

use crate::declare::Declaration;

pub const TOOLS: &[Declaration] =
    &[list::LIST_TAGS, assign::ADD_TAGS, assign::REMOVE_TAGS, rename::RENAME_TAG];
