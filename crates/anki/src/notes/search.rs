//! Finding and reading notes.

use std::collections::BTreeSet;

use cardwright_core::Result;
use cardwright_core::names::{self, fold};
use cardwright_core::room::room_for;
use cardwright_server::{Effect, Reply};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::{Page, Shape, describe};
use crate::collection::search::{both, exact_term};
use crate::collection::{NoteId, Session};
use crate::declare::Declaration;
use crate::paging::PAGE_BYTES;

pub const SEARCH_NOTES: Declaration = Declaration::new(
    "search_notes",
    Effect::Read,
    "Find notes with an Anki search, such as 'dog tag:verb is:due'; '' finds all. Long fields are \
     cut. A second block gives the total.",
    |tool| tool.reads(search_notes),
);

pub const GET_NOTE: Declaration = Declaration::new(
    "get_note",
    Effect::Read,
    "One note with its fields and tags, uncut unless it is huge.",
    |tool| tool.reads(get_note),
);

#[derive(Deserialize, JsonSchema)]
struct Search {
    query: String,
    /// Only in this deck, whatever its name holds
    #[schemars(extend("x-aliases" = ["deck"]))]
    deck_name: Option<String>,
    #[serde(default = "default_limit")]
    #[schemars(range(min = 1, max = 500))]
    limit: usize,
    #[serde(default)]
    offset: usize,
    /// Return only these fields
    fields: Option<Vec<String>>,
    /// Text without HTML; not for writing back
    plain: Option<bool>,
    count_only: Option<bool>,
    newest_first: Option<bool>,
}

fn default_limit() -> usize {
    50
}

fn search_notes(session: &Session, input: Search) -> Result<Reply> {
    let query = match session.decks()?.find_if_given(input.deck_name.as_deref())? {
        Some(deck) => both(&exact_term("deck", &deck.name), &input.query)?,
        None => input.query,
    };
    let shape =
        Shape { fields: known_fields(session, input.fields)?, plain: input.plain == Some(true) };
    let found = session.search_notes(&query)?;
    let mut summary = json!({"total": found.len()});
    if found.is_empty()
        && let Some(hint) = session.explain_no_match(&query)?
    {
        summary["hint"] = json!(hint);
    }
    if input.count_only == Some(true) {
        return Reply::json(&summary);
    }
    let newest_first = input.newest_first == Some(true);
    let nth = |index: usize| found[if newest_first { found.len() - 1 - index } else { index }];
    let ids: Vec<NoteId> = (input.offset..found.len()).take(input.limit).map(nth).collect();
    let mut notes = session.visible_notes(&ids)?;
    if newest_first {
        notes.reverse();
    }
    let page = Page::of(session, &notes, &shape, room_for(notes.len()))?;
    summary["offset"] = json!(input.offset);
    if page.count < notes.len() {
        summary["next_offset"] = json!(input.offset + page.count);
    }
    Reply::written(page.json).and_json(&summary)
}

fn known_fields(session: &Session, wanted: Option<Vec<String>>) -> Result<Option<Vec<String>>> {
    let Some(wanted) = wanted.filter(|names| !names.is_empty()) else { return Ok(None) };
    let types = session.note_types()?;
    let known: BTreeSet<&str> =
        types.0.iter().flat_map(|kind| &kind.fields).map(String::as_str).collect();
    let check = |name: &String| {
        let found = known.iter().map(|known| fold(known)).find(|known| *known == fold(name));
        found.ok_or_else(|| names::not_found("Field", name, known.iter().copied()))
    };
    wanted.iter().map(check).collect::<Result<_>>().map(Some)
}

#[derive(Deserialize, JsonSchema)]
pub struct OneNote {
    #[schemars(extend("x-aliases" = ["id"]))]
    pub note_id: NoteId,
}

#[derive(Deserialize, JsonSchema)]
struct Read {
    #[serde(flatten)]
    note: OneNote,
    /// Only a note that was cut mentions it.
    #[serde(default)]
    #[schemars(extend("x-unlisted" = true))]
    whole: bool,
}

fn get_note(session: &Session, input: Read) -> Result<Reply> {
    let room = if input.whole { usize::MAX } else { PAGE_BYTES };
    Reply::json(&describe(session, &session.note(input.note.note_id)?, room)?)
}
