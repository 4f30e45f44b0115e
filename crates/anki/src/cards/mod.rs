//! Cards' states and schedules.

mod list;
mod schedule;

pub use list::{GET_CARDS_FOR_NOTE, describe_cards};
pub use schedule::{FORGET_CARDS, RESCHEDULE_CARDS, SUSPEND_CARDS};
