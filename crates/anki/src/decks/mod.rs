//! Decks.

mod counts;
mod delete;
mod edit;
mod read;
mod today;

pub use today::{Left, left_today};

use crate::declare::Declaration;

pub const TOOLS: &[Declaration] = &[
    read::LIST_DECKS,
    read::GET_DECK_INFO,
    read::GET_REVIEW_STATS,
    edit::CREATE_DECK,
    edit::UPDATE_DECK,
    delete::DELETE_DECK,
    delete::DELETE_DECKS,
];
