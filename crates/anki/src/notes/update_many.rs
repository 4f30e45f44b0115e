//! Editing many notes: each in its own way, or all by one rule.

use cardwright_core::names::counted;
use cardwright_core::{Error, Result};
use cardwright_server::Effect;

use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::Deserialize;

use super::Fields;
use super::draft::pairs;
use super::edit::plan_edits;
use super::replace::Replacement;
use super::update::Edit;
use crate::changes::count_notes;
use crate::collection::plan::Plan;
use crate::collection::{NoteSelector, Session};

use crate::content::{Format, leading_gap, prepare_field};
use crate::declare::Declaration;

pub const UPDATE_NOTES: Declaration = Declaration::new(
    "update_notes",
    Effect::Change,
    "Edit many notes in one undoable step. Give `edits`, or select notes and give `set`, `append`, \
     or `find` and `replace`.",
    |tool| tool.writes(update_notes).view(crate::views::CHANGE),
)
.finished_by(count_notes);

#[derive(Deserialize, JsonSchema)]
struct Input {
    #[schemars(length(min = 1))]
    edits: Option<Vec<Edit>>,
    #[serde(flatten)]
    selector: NoteSelector,
    /// New text by field name
    set: Option<Fields>,
    /// Text to add at the very end, by field name
    append: Option<Fields>,
    /// Text or whole HTML tags, case-sensitive
    find: Option<String>,
    replace: Option<String>,
    /// `find` is a regex on the HTML, and `replace` may use ${1}
    regex: Option<bool>,
    /// Replace only in these fields
    in_fields: Option<Vec<String>>,
    format: Option<Format>,
}

fn update_notes(session: &Session, input: Input) -> Result<Plan> {
    let format = input.format.unwrap_or_default();
    let mut replacement = replacement(&input)?;
    let is_given =
        |fields: &Option<Fields>| fields.as_ref().is_some_and(|fields| !fields.is_empty());
    let has_rule = is_given(&input.set) || is_given(&input.append) || replacement.is_some();
    let has_selector = input.selector.note_ids.is_some()
        || input.selector.query.as_ref().is_some_and(|q| !q.is_empty());
    match &input.edits {
        Some(edits) if !has_rule && !has_selector => edit_each(session, edits, format),
        None if has_rule => {
            let notes = session.writable_notes(&input.selector)?;
            let selected = notes.len();
            let mut plan = plan_edits(session, notes, |_, draft| {
                draft.set_fields(input.set.iter().flat_map(pairs), format)?;
                for (field, text) in input.append.iter().flat_map(pairs) {
                    let position = draft.position(field)?;
                    let addition = prepare_field(text.trim_start(), format, "")?;
                    draft.notices.extend(addition.repairs);
                    let field = &draft.content.fields[position];
                    let gap = if field.is_empty() { String::new() } else { leading_gap(text) };
                    let whole = format!("{field}{gap}{}", addition.html);
                    draft.set_field(position, &whole, Format::Html)?;
                }
                replacement.as_mut().map_or(Ok(()), |replacement| replacement.make(draft))
            })?;
            plan.notices.extend(replacement.and_then(|replacement| misses(&replacement, selected)));
            Ok(plan)
        }
        _ => Err(Error::invalid(
            r#"Give either edits alone, or note_ids or query with set, append or find. For example {"query": "deck:Spanish", "find": "colour", "replace": "color"}."#,
        )),
    }
}

fn edit_each(session: &Session, edits: &[Edit], format: Format) -> Result<Plan> {
    let mut by_note = FxHashMap::default();
    if let Some(twice) = edits.iter().find(|edit| by_note.insert(edit.note_id, *edit).is_some()) {
        return Err(Error::invalid(format!(
            "Note {} is in edits twice. Merge the two.",
            twice.note_id
        )));
    }
    let notes = session.writable_notes(&NoteSelector::of(by_note.keys().copied().collect()))?;
    plan_edits(session, notes, |note, draft| by_note[&note.id].make(draft, format))
}

fn replacement(input: &Input) -> Result<Option<Replacement<'_>>> {
    let fields = input.in_fields.as_deref().unwrap_or_default();
    match (input.find.as_deref().unwrap_or(""), input.replace.as_deref()) {
        ("", None | Some("")) => Ok(None),
        ("", _) | (_, None) => {
            Err(Error::invalid(r#"Give both find and replace; "replace": "" removes the text."#))
        }
        (find, Some(text)) => {
            Replacement::new(find, text, input.regex == Some(true), fields).map(Some)
        }
    }
}

fn misses(replacement: &Replacement, selected: usize) -> Option<String> {
    match (replacement.replaced, replacement.spared) {
        (0, 0) if selected > 0 => Some(format!(
            "find occurs nowhere in the {} selected. Case and tags count: get_note shows the HTML.",
            counted(selected, "note")
        )),
        (_, 0) => None,
        (_, spared) => Some(format!(
            "Left {} inside tags, file names or other markup. Only a regex changes those.",
            counted(spared, "occurrence")
        )),
    }
}
