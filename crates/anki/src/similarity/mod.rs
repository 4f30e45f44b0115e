//! Notes that say the same, or nearly.

mod duplicates;
mod find;
mod groups;

pub use duplicates::Fingerprint;

use crate::declare::Declaration;

pub const TOOLS: &[Declaration] = &[find::FIND_SIMILAR, duplicates::FIND_DUPLICATES];
