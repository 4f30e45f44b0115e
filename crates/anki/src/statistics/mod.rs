//! How learning is going, counted as Anki's own statistics count it.

mod insights;
mod leeches;
mod log;
mod recall;
mod scope;
mod significance;
mod streak;
mod weak_spots;

pub use recall::tenths;

use crate::declare::Declaration;

pub const TOOLS: &[Declaration] = &[insights::GET_INSIGHTS, weak_spots::GET_WEAK_SPOTS];

/// The period that a tool looks at unless told otherwise.
fn a_month() -> usize {
    log::MONTH
}
