//! Cards' states and schedules.

mod list;
mod schedule;

pub use list::describe_cards;

use crate::declare::Declaration;

pub const TOOLS: &[Declaration] = &[
    list::GET_CARDS_FOR_NOTE,
    schedule::SUSPEND_CARDS,
    schedule::RESCHEDULE_CARDS,
    schedule::FORGET_CARDS,
];
