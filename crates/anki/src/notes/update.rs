//! Editing one note.

use cardwright_core::names::some_of;
use cardwright_core::{Error, Result};
use cardwright_server::Effect;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::draft::pairs;
use super::edit::plan_edits;
use super::{Draft, Fields, describe};
use crate::collection::plan::Plan;
use crate::collection::{NoteId, NoteSelector, Session};
use crate::content::Format;
use crate::declare::Declaration;
use crate::paging::PAGE_BYTES;

pub const UPDATE_NOTE: Declaration = Declaration::new(
    "update_note",
    Effect::Change,
    "Edit one note. Fields that you leave out are kept.",
    |tool| tool.writes(update_note),
)
.finished_by(|session, _, result| {
    let note = session.note(serde_json::from_value(result["id"].clone())?)?;
    result.extend(describe(session, &note, PAGE_BYTES)?);
    Ok(())
});

#[derive(Deserialize, JsonSchema)]
pub(super) struct Edit {
    #[schemars(extend("x-aliases" = ["id"]))]
    pub note_id: NoteId,
    /// New text by field name
    fields: Option<Fields>,
    /// Replaces all its tags; add_tags keeps them
    tags: Option<Vec<String>>,
}

impl Edit {
    pub fn make(&self, draft: &mut Draft, format: Format) -> Result<()> {
        if self.tags.is_none() && self.fields.as_ref().is_none_or(Fields::is_empty) {
            return Err(Error::invalid(
                r#"Give fields or tags, such as {"fields": {"Back": "new"}}."#,
            ));
        }
        draft.set_fields(self.fields.iter().flat_map(pairs), format)?;
        let Some(tags) = &self.tags else { return Ok(()) };
        let mut removed = draft.content.tags.clone();
        draft.set_tags(tags)?;
        removed.retain(|tag| !draft.content.has_tag(tag));
        draft
            .notices
            .extend((!removed.is_empty()).then(|| format!("Removed tag {}.", some_of(&removed))));
        Ok(())
    }
}

#[derive(Deserialize, JsonSchema)]
struct Input {
    #[serde(flatten)]
    edit: Edit,
    format: Option<Format>,
}

fn update_note(session: &Session, Input { edit, format }: Input) -> Result<Plan> {
    let notes = session.writable_notes(&NoteSelector::of(vec![edit.note_id]))?;
    let mut plan =
        plan_edits(session, notes, |_, draft| edit.make(draft, format.unwrap_or_default()))?;
    plan.answer(json!({"id": edit.note_id}));
    Ok(plan)
}
