//! Listing note types.

use cardwright_core::Result;
use cardwright_server::{Effect, Reply};
use serde_json::json;

use crate::collection::Session;
use crate::declare::Declaration;
use crate::paging::{Offset, page};

pub const LIST_NOTE_TYPES: Declaration = Declaration::new(
    "list_note_types",
    Effect::Read,
    "Every note type with the names of its fields and card templates.",
    |tool| tool.reads(list_note_types),
);

fn list_note_types(session: &Session, input: Offset) -> Result<Reply> {
    let types = session.note_types()?;
    let listed = types.0.iter().map(|note_type| {
        json!({
            "id": note_type.id,
            "name": note_type.name,
            "fields": note_type.fields,
            "templates": note_type.templates,
            "field_count": note_type.fields.len(),
            "template_count": note_type.templates.len(),
        })
    });
    page(&listed.collect::<Vec<_>>(), input.offset)
}
