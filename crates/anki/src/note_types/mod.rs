//! Note types.

mod create;
mod list;
mod templates;
mod update;

use crate::declare::Declaration;

pub const TOOLS: &[Declaration] =
    &[list::LIST_NOTE_TYPES, create::CREATE_NOTE_TYPE, update::UPDATE_NOTE_TYPE];
