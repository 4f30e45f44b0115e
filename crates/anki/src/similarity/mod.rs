//! Notes that say the same, or nearly.

mod duplicates;
mod find;
mod groups;

pub use duplicates::{FIND_DUPLICATES, Fingerprint};
pub use find::FIND_SIMILAR;
