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
mod prompt;
mod queue;
mod scheduler;
mod sides;
mod steps;
mod update;
mod workload;

pub use answer::SUBMIT_ANSWER;
pub use calendar::days_until_due;
pub use card::GET_CARD;
pub use due::GET_DUE_CARDS;
pub use filtered::BUILD_FILTERED_DECK;
pub use options::DECK_OPTIONS;
pub use prompt::review_session;
pub use queue::KeptQueues;

pub use sides::Sides;
pub use update::UPDATE_CARDS;
pub use workload::PLAN_WORKLOAD;

pub const TOOLSET: &str = "study";
const RATINGS: [&str; 4] = ["again", "hard", "good", "easy"];

/// Models fill arguments that they do not need with "".
pub fn named(argument: &Option<String>) -> Option<&str> {
    argument.as_deref().filter(|text| !text.trim().is_empty())
}
