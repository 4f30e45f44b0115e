//! How learning is going, counted as Anki's own statistics count it.

mod insights;
mod leeches;
mod log;
mod recall;
mod scope;
mod significance;
mod streak;
mod tree;
mod weak_spots;

pub use leeches::is_leech_tag;
pub use recall::tenths;

use crate::declare::Declaration;

pub const TOOLS: &[Declaration] = &[insights::GET_INSIGHTS, weak_spots::GET_WEAK_SPOTS];
