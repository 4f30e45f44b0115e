//! Putting tags on notes and taking them off.

use cardwright_core::names::{self, counted, some_of};
use cardwright_core::{Error, Result};
use cardwright_server::Effect;
use schemars::JsonSchema;
use serde::Deserialize;

use super::clean_tags;
use super::names::below;
use crate::changes::count_notes;
use crate::collection::plan::{Plan, Step};
use crate::collection::{Note, NoteSelector, Session};
use crate::declare::Declaration;

pub const ADD_TAGS: Declaration =
    Declaration::new("add_tags", Effect::Change, "Add tags to notes.", |tool| {
        tool.writes(add_tags).camel_cased().view(crate::views::CHANGE)
    })
    .finished_by(count_notes);

pub const REMOVE_TAGS: Declaration = Declaration::new(
    "remove_tags",
    Effect::Change,
    "Take tags, and those nested under them, off notes.",
    |tool| tool.writes(remove_tags).camel_cased().view(crate::views::CHANGE),
)
.finished_by(count_notes);

#[derive(Deserialize, JsonSchema)]
struct Input {
    #[serde(flatten)]
    selector: NoteSelector,
    #[schemars(length(min = 1))]
    tags: Vec<String>,
}

fn begin(session: &Session, given: &[String]) -> Result<(Plan, Vec<String>)> {
    let mut plan = Plan::new("");
    let tags = clean_tags(given, &mut plan.notices)?;
    if tags.is_empty() {
        return Err(Error::invalid(r#"Give at least one tag, such as ["verb"]."#));
    }
    tags.iter().try_for_each(|tag| session.policy.check_tag(tag))?;
    Ok((plan, tags))
}

fn add_tags(session: &Session, input: Input) -> Result<Plan> {
    let (mut plan, tags) = begin(session, &input.tags)?;
    let lacks_one = |note: &Note| !tags.iter().all(|tag| note.content.has_tag(tag));
    let ids = plan.touch_notes(session.writable_notes(&input.selector)?.only(lacks_one));
    plan.summary = format!("Add tag {} to {}", some_of(&tags), counted(ids.len(), "note"));
    plan.step(Step::AddTags(ids, tags));
    Ok(plan)
}

fn remove_tags(session: &Session, input: Input) -> Result<Plan> {
    let (mut plan, tags) = begin(session, &input.tags)?;
    let has =
        |note: &Note, tag: &str| note.content.tags.iter().any(|own| below(own, tag).is_some());
    let notes = session.writable_notes(&input.selector)?;
    for tag in
        tags.iter().filter(|tag| !notes.is_empty() && !notes.iter().any(|note| has(note, tag)))
    {
        let theirs: std::collections::BTreeSet<&str> =
            notes.iter().flat_map(|note| &note.content.tags).map(String::as_str).collect();
        plan.notice(format!("On these notes: {}", names::not_found("Tag", tag, theirs)));
    }
    let ids = plan.touch_notes(notes.only(|note| tags.iter().any(|tag| has(note, tag))));
    plan.summary = format!("Remove tag {} from {}", some_of(&tags), counted(ids.len(), "note"));
    plan.step(Step::RemoveTags(ids, tags));
    Ok(plan)
}
