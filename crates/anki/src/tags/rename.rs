//! Renaming a tag. Anki's own call would rewrite hidden and protected notes too.

use cardwright_core::names::{counted, fold};
use cardwright_core::{Error, Result};
use cardwright_server::Effect;
use schemars::JsonSchema;
use serde::Deserialize;

use super::clean_tags;
use super::names::below;
use crate::changes::count_notes;
use crate::collection::plan::{Plan, Step};
use crate::collection::search::exact_term;
use crate::collection::{NoteSelector, Session};
use crate::declare::Declaration;
use crate::notes::plan_edits;

pub const RENAME_TAG: Declaration = Declaration::new(
    "rename_tag",
    Effect::Change,
    "Rename a tag and those under it on every note. Renaming onto an existing tag merges them.",
    |tool| tool.writes(rename_tag).view(crate::views::CHANGE),
)
.finished_by(count_notes);

#[derive(Deserialize, JsonSchema)]
struct Input {
    #[schemars(extend("x-aliases" = ["old_name", "old_tag", "name"]))]
    tag: String,
    #[schemars(extend("x-aliases" = ["new_tag"]))]
    new_name: String,
}

fn rename_tag(session: &Session, input: Input) -> Result<Plan> {
    let old = session.find_tag(&input.tag)?;
    let mut notices = Vec::new();
    let new = clean_tags(&[input.new_name], &mut notices)?.pop();
    let new =
        new.ok_or_else(|| Error::invalid("new_name is empty. To drop a tag, use remove_tags."))?;
    session.policy.check_tag(&old).and(session.policy.check_tag(&new))?;
    if fold(&old) == fold(&new) {
        return Err(Error::invalid(
            "To Anki those are one tag. To change its case, rename it to something else and then back.",
        ));
    }
    let notes = session
        .writable_notes(&NoteSelector { note_ids: None, query: Some(exact_term("tag", &old)) })?;
    let mut renamed = 0;
    let mut plan = plan_edits(session, notes, |_, draft| {
        renamed += 1;
        for tag in &mut draft.content.tags {
            if let Some(rest) = below(tag, &old) {
                *tag = format!("{new}{rest}");
            }
        }
        Ok(())
    })?;
    plan.summary = format!("Rename tag {old} to {new} on {}", counted(renamed, "note"));
    plan.notices.extend(notices);
    if !plan.changes_nothing() {
        plan.step(Step::ForgetTag(old));
    }
    Ok(plan)
}
