//! Note types.

mod create;
mod list;
mod templates;
mod update;

pub use create::CREATE_NOTE_TYPE;
pub use list::LIST_NOTE_TYPES;
pub use update::UPDATE_NOTE_TYPE;
