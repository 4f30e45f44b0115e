//! Studying: the scheduler's queue, answers, filtered decks and deck options.

mod answer;
mod calendar;
mod card;
mod due;
mod filtered;
mod handouts;
mod long_work;
mod optimize;
mod options;
mod pace;
mod prompt;
mod queue;
mod scheduler;
mod sides;
mod steps;
mod update;
mod workload;

pub use calendar::{days_until_due, present_date};
pub use prompt::review_session;
pub use queue::KeptQueues;
pub use sides::Sides;

use crate::declare::Declaration;

pub const TOOLS: &[Declaration] = &[
    update::UPDATE_CARDS,
    card::GET_CARD,
    due::GET_DUE_CARDS,
    answer::SUBMIT_ANSWER,
    filtered::BUILD_FILTERED_DECK,
    options::DECK_OPTIONS,
    workload::PLAN_WORKLOAD,
];

pub const TOOLSET: &str = "study";
const RATINGS: [&str; 4] = ["again", "hard", "good", "easy"];

/// Models fill arguments that they do not need with "".
pub fn named(argument: &Option<String>) -> Option<&str> {
    argument.as_deref().filter(|text| !text.trim().is_empty())
}
