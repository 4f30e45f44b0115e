//! Editing many notes: each in its own way, or all by one rule.

use cardwright_core::text::shorten;
use cardwright_core::{Error, Result};
use cardwright_server::Effect;
use regex::{NoExpand, Regex, RegexBuilder};
use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::Deserialize;

use super::draft::pairs;
use super::edit::plan_edits;
use super::update::Edit;
use super::{Draft, Fields};
use crate::changes::count_notes;
use crate::collection::plan::Plan;
use crate::collection::{NoteSelector, Session};
use crate::content::markup::orphaned_tag;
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

const MOST_PATTERN_BYTES: usize = 10_000;
const MOST_COMPILED_BYTES: usize = 10 * 1024 * 1024;
/// Bounds a field's growth before it is built, since every match may be replaced by a long text.
const MOST_REPLACED_BYTES: usize = 16 * 1024 * 1024;

#[derive(Deserialize, JsonSchema)]
struct Input {
    #[schemars(length(min = 1))]
    edits: Option<Vec<Edit>>,
    #[serde(flatten)]
    selector: NoteSelector,
    /// New text by field name
    set: Option<Fields>,
    /// Text to add at the end, by field name
    append: Option<Fields>,
    /// Matches the HTML, case-sensitive
    find: Option<String>,
    replace: Option<String>,
    /// `find` is a regex, and `replace` may use ${1}
    regex: Option<bool>,
    /// Replace only in these fields
    in_fields: Option<Vec<String>>,
    format: Option<Format>,
}

fn update_notes(session: &Session, input: Input) -> Result<Plan> {
    let format = input.format.unwrap_or_default();
    let replacement = Replacement::of(&input)?;
    let is_given =
        |fields: &Option<Fields>| fields.as_ref().is_some_and(|fields| !fields.is_empty());
    let has_rule = is_given(&input.set) || is_given(&input.append) || replacement.is_some();
    let has_selector = input.selector.note_ids.is_some()
        || input.selector.query.as_ref().is_some_and(|q| !q.is_empty());
    match &input.edits {
        Some(edits) if !has_rule && !has_selector => edit_each(session, edits, format),
        None if has_rule => {
            plan_edits(session, session.writable_notes(&input.selector)?, |_, draft| {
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
                replacement.as_ref().map_or(Ok(()), |replacement| replacement.make(draft))
            })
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

struct Replacement<'a> {
    pattern: Regex,
    text: &'a str,
    expands: bool,
    fields: &'a [String],
}

impl<'a> Replacement<'a> {
    fn of(input: &'a Input) -> Result<Option<Self>> {
        let (find, text) = match (input.find.as_deref().unwrap_or(""), input.replace.as_deref()) {
            ("", None | Some("")) => return Ok(None),
            ("", _) | (_, None) => {
                return Err(Error::invalid(
                    r#"Give both find and replace; "replace": "" removes the text."#,
                ));
            }
            (find, _) if find.len() > MOST_PATTERN_BYTES => {
                return Err(Error::invalid(format!(
                    "find can have at most {MOST_PATTERN_BYTES} bytes."
                )));
            }
            (find, Some(text)) => (find, text),
        };
        let expands = input.regex == Some(true);
        let source = if expands { find.to_owned() } else { regex::escape(find) };
        let pattern = RegexBuilder::new(&source).size_limit(MOST_COMPILED_BYTES).build();
        let pattern = pattern
            .map_err(|error| Error::invalid(format!("find is not a usable regex: {error}")))?;
        if expands {
            check_groups(&pattern, text)?;
        }
        Ok(Some(Self {
            pattern,
            text,
            expands,
            fields: input.in_fields.as_deref().unwrap_or_default(),
        }))
    }

    fn make(&self, draft: &mut Draft) -> Result<()> {
        let named =
            self.fields.iter().map(|field| draft.position(field)).collect::<Result<Vec<_>>>()?;
        for position in
            (0..draft.note_type.fields.len()).filter(|at| named.is_empty() || named.contains(at))
        {
            let field = &draft.content.fields[position];
            let matches = self.pattern.find_iter(field).count();
            let copies = if self.expands { self.text.matches('$').count() } else { 0 };
            if matches * self.text.len() + copies * field.len() > MOST_REPLACED_BYTES {
                return Err(Error::invalid(
                    "That would make a field of over 16 MB. Check the pattern.",
                ));
            }
            if matches > 0 {
                let replaced = match self.expands {
                    true => self.pattern.replace_all(field, self.text).into_owned(),
                    false => self.pattern.replace_all(field, NoExpand(self.text)).into_owned(),
                };
                if let Some(tag) = orphaned_tag(field, &replaced) {
                    return Err(Error::invalid(format!(
                        "That would leave {} without its partner. Replace both tags with one \
                         regex, such as find '<b>(.*?)</b>' and replace '${{1}}'.",
                        shorten(tag, 40)
                    )));
                }
                draft.set_field(position, &replaced, Format::Html)?;
            }
        }
        Ok(())
    }
}

/// The library replaces an unknown group, such as `$1a` or the `$5` of a price, with nothing.
fn check_groups(pattern: &Regex, text: &str) -> Result<()> {
    let references =
        Regex::new(r"\$\$|\$\{([^}]*)\}|\$([0-9A-Za-z_]+)|\\([0-9])").map_err(Error::internal)?;
    for reference in references.captures_iter(text) {
        let name = reference.get(1).or(reference.get(2)).map(|name| name.as_str());
        let is_group = |name: &str| {
            name.parse().is_ok_and(|index: usize| index < pattern.captures_len())
                || pattern.capture_names().flatten().any(|known| known == name)
        };
        if name.is_some_and(|name| !is_group(name))
            || reference.get(3).is_some_and(|n| is_group(n.as_str()))
        {
            return Err(Error::invalid(format!(
                "'{}' in replace is no group of find. Write a group as ${{1}}, and a dollar sign as $$.",
                &reference[0]
            )));
        }
    }
    Ok(())
}
