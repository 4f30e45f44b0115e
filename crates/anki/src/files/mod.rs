//! Importing and exporting.

mod archive;
mod columns;
mod directives;
mod export;
mod export_package;
mod hidden;
mod import;
mod import_package;
mod import_table;
mod rehouse;
mod scratch;
mod table;

use std::path::{Path, PathBuf};

pub use cardwright_core::paths;

use crate::declare::Declaration;

pub const TOOLS: &[Declaration] = &[import::IMPORT_FILE, export::EXPORT_DECK];

/// Where our exports and the packages of an emptied trash lie, which may be a hidden place.
fn own_folders(data_folder: &Path) -> [PathBuf; 2] {
    ["exports", "trash"].map(|name| data_folder.join(name))
}
