//! Notes that say the same, or nearly.

mod duplicates;
mod find;
mod groups;

pub use duplicates::Fingerprint;

use cardwright_core::Result;
use cardwright_server::Reply;
use serde_json::Value;

use crate::declare::Declaration;
use crate::paging::{PAGE_BYTES, weight};

pub const TOOLS: &[Declaration] = &[find::FIND_SIMILAR, duplicates::FIND_DUPLICATES];

/// The result that `describe` gives for as many characters of each note as fit on a page.
fn widest_fitting(mut width: usize, describe: impl Fn(usize) -> Result<Value>) -> Result<Reply> {
    const NARROWEST: usize = 12;
    loop {
        let result = serde_json::value::to_raw_value(&describe(width)?)?;
        if width <= NARROWEST || weight(result.get()) <= PAGE_BYTES {
            return Reply::json(&result);
        }
        width = width * 3 / 4;
    }
}
