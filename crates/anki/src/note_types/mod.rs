//! Note types.

mod create;
mod list;

pub use create::CREATE_NOTE_TYPE;
pub use list::LIST_NOTE_TYPES;
