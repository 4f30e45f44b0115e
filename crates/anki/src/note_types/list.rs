//! Listing note types.

use cardwright_core::Result;
use cardwright_server::{Effect, Reply};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::collection::{NoteType, Session};
use crate::declare::Declaration;
use crate::paging::{CUT_MARK, Offset, PAGE_BYTES, page};

pub const LIST_NOTE_TYPES: Declaration = Declaration::new(
    "list_note_types",
    Effect::Read,
    "Every note type with the names of its fields and card templates.",
    |tool| tool.reads(list_note_types),
);

#[derive(Deserialize, JsonSchema)]
struct Input {
    /// Only this one, with its templates' HTML and CSS
    #[schemars(extend("x-aliases" = ["name", "note_type"]))]
    model_name: Option<String>,
    #[serde(flatten)]
    paging: Offset,
}

fn list_note_types(session: &Session, input: Input) -> Result<Reply> {
    let types = session.note_types()?;
    if let Some(name) = input.model_name.filter(|name| !name.is_empty()) {
        return in_full(session, types.find(&session.lease, &name)?);
    }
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
    page(&listed.collect::<Vec<_>>(), input.paging.offset)
}

fn in_full(session: &Session, note_type: &NoteType) -> Result<Reply> {
    let message = session.read_note_type(note_type.id)?;
    let mut room = PAGE_BYTES;
    let mut fitted = |text: &Value| {
        let text = text.as_str().unwrap_or_default();
        let end =
            (0..=text.len().min(room / 2)).rfind(|&end| text.is_char_boundary(end)).unwrap_or(0);
        room -= end;
        if end == text.len() { text.to_owned() } else { format!("{}{CUT_MARK}", &text[..end]) }
    };
    let css = fitted(&message["config"]["css"]);
    let templates = message["templates"].as_array().into_iter().flatten().map(|template| {
        let sides = &template["config"];
        json!({"name": template["name"], "qfmt": fitted(&sides["q_format"]), "afmt": fitted(&sides["a_format"])})
    });
    let templates: Value = templates.collect();
    Reply::json(&[
        json!({"id": note_type.id, "name": note_type.name, "fields": note_type.fields, "templates": templates, "css": css}),
    ])
}
