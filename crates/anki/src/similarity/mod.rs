//! Notes that say the same, or nearly.

mod duplicates;
mod find;
mod groups;

pub use duplicates::Fingerprint;

use cardwright_core::Result;
use cardwright_server::Reply;
use serde_json::Value;

use crate::declare::Declaration;
use crate::paging::{PAGE_BYTES, shrunk};

pub const TOOLS: &[Declaration] = &[find::FIND_SIMILAR, duplicates::FIND_DUPLICATES];

/// The result that `describe` gives for as many characters of each note as fit on a page.
fn widest_fitting(width: usize, describe: impl Fn(usize) -> Result<Value>) -> Result<Reply> {
    const NARROWEST: usize = 12;
    let write = |width| Ok(describe(width)?.to_string());
    shrunk(NARROWEST..=width, PAGE_BYTES, write).map(Reply::written)
}
