//! Listing note types.

use cardwright_core::Result;
use cardwright_server::{Effect, Reply};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::collection::{NoteType, Session};
use crate::declare::Declaration;
use crate::paging::{Offset, PAGE_BYTES, cut_to, fits, page, shrunk};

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
    /// Only a note type that was cut mentions it.
    #[serde(default)]
    #[schemars(extend("x-unlisted" = true))]
    whole: bool,
    #[serde(flatten)]
    paging: Offset,
}

fn list_note_types(session: &Session, input: Input) -> Result<Reply> {
    let types = session.note_types()?;
    if let Some(name) = input.model_name.filter(|name| !name.is_empty()) {
        return in_full(session, types.find(&session.lease, &name)?, input.whole);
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

fn in_full(session: &Session, note_type: &NoteType, is_wanted_whole: bool) -> Result<Reply> {
    let message = session.read_note_type(note_type.id)?;
    let described = |room: usize| {
        let fitted = |text: &Value| json!(cut_to(text.as_str().unwrap_or_default(), room));
        let templates = message["templates"].as_array().into_iter().flatten().map(|template| {
            let sides = &template["config"];
            json!({"name": template["name"], "qfmt": fitted(&sides["q_format"]), "afmt": fitted(&sides["a_format"])})
        });
        let (templates, css) = (Value::from_iter(templates), fitted(&message["config"]["css"]));
        json!([{"id": note_type.id, "name": note_type.name, "fields": note_type.fields, "templates": templates, "css": css}]).to_string()
    };
    let whole = described(usize::MAX);
    if is_wanted_whole || fits(&whole, PAGE_BYTES) {
        return Ok(Reply::written(whole));
    }
    Reply::written(shrunk(0..=PAGE_BYTES * 3 / 4, PAGE_BYTES, |length| Ok(described(length)))?)
        .and_json(&json!({"more": "whole: true gives all of it"}))
}
