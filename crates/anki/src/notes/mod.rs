//! Notes.

mod create;
mod created;
mod delete;
mod describe;
mod draft;
mod duplicates;
mod edit;
mod relocate;
mod replace;
mod search;
mod shown;
mod update;
mod update_many;

pub use describe::{Page, Shape, brief, describe};
pub use draft::{Draft, Fields};
pub use duplicates::{Duplicates, Likeness, Original};
pub use edit::plan_edits;
pub use search::OneNote;

use crate::declare::Declaration;

pub const TOOLS: &[Declaration] = &[
    search::SEARCH_NOTES,
    search::GET_NOTE,
    create::CREATE_NOTE,
    create::CREATE_NOTES,
    update::UPDATE_NOTE,
    update_many::UPDATE_NOTES,
    relocate::MOVE_NOTES,
    delete::DELETE_NOTE,
    delete::DELETE_NOTES,
];
