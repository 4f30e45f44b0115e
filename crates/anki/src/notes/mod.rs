//! Notes.

mod create;
mod delete;
mod describe;
mod draft;
mod duplicates;
mod edit;
mod relocate;
mod search;
mod update;
mod update_many;

pub use create::{CREATE_NOTE, CREATE_NOTES};
pub use delete::{DELETE_NOTE, DELETE_NOTES};
pub use describe::{Page, Shape, brief, describe};
pub use draft::{Draft, Fields};
pub use duplicates::{Duplicates, Likeness, Original};
pub use edit::plan_edits;
pub use relocate::MOVE_NOTES;
pub use search::{GET_NOTE, OneNote, SEARCH_NOTES};
pub use update::UPDATE_NOTE;
pub use update_many::UPDATE_NOTES;
