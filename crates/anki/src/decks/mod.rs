//! Decks.

mod counts;
mod delete;
mod edit;
mod read;
mod today;

pub use delete::{DELETE_DECK, DELETE_DECKS};
pub use edit::{CREATE_DECK, UPDATE_DECK};
pub use read::{GET_DECK_INFO, GET_REVIEW_STATS, LIST_DECKS};
pub use today::{Left, left_today};
