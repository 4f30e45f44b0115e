//! What the tools that add notes answer.

use cardwright_core::Result;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::{Duplicates, describe};
use crate::collection::plan::{NOTICE_ROOM, NoteChange, Plan, Record};
use crate::collection::{Note, Session};
use crate::paging::{PAGE_BYTES, cut_errors, fitting, weight};

/// The key under which a plan's answer carries its `Report`.
const REPORT: &str = "report";
/// What the ids leave for errors, at the least.
const ERROR_ROOM: usize = 10_000;

/// How to complete a batch's answer, once its notes have ids.
#[derive(Serialize, Deserialize)]
pub(super) struct Report {
    /// Which errors are to name the id of which created note.
    pub pending_ids: Vec<(usize, usize)>,
    pub is_whole: bool,
}

impl Report {
    pub fn add_to(self, plan: &mut Plan, errors: Vec<String>) {
        plan.answer(json!({"created": [], "errors": errors, REPORT: self}));
    }
}

/// From the record, since an assistant that may only write cannot read the note back.
pub(super) fn answer_note(
    session: &Session,
    record: &Record,
    result: &mut Map<String, Value>,
) -> Result<()> {
    if let Some(NoteChange::Added { id, content, .. }) = record.notes.last() {
        Duplicates::learn(session, *id, content);
        result.extend(describe(session, &Note::unplaced(*id, content.clone()), PAGE_BYTES)?);
        result.insert("card_count".to_owned(), json!(record.cards.len()));
    }
    Ok(())
}

pub(super) fn answer_ids(
    _: &Session,
    record: &Record,
    result: &mut Map<String, Value>,
) -> Result<()> {
    let mut created: Vec<_> = record.added_notes().collect();
    let report: Report = serde_json::from_value(result.shift_remove(REPORT).unwrap_or_default())?;
    for (error, index) in report.pending_ids {
        if let (Some(Value::String(error)), Some(id)) =
            (result["errors"].get_mut(error), created.get(index))
        {
            *error = error.replacen(';', &format!(" (id {id});"), 1);
        }
    }
    if !report.is_whole {
        let room = PAGE_BYTES - NOTICE_ROOM;
        let (errors, _) = fitting(result["errors"].as_array().into_iter().flatten(), ERROR_ROOM)?;
        let (ids, listed) = fitting(created.iter(), room - weight(&errors).min(ERROR_ROOM))?;
        cut_errors(&mut result["errors"], room - weight(&ids))?;
        if listed < created.len() {
            result.insert("created_count".to_owned(), json!(created.len()));
            let way_on = "search_notes with 'added:1' and newest_first lists the other ids";
            result.insert("more".to_owned(), json!(way_on));
            created.truncate(listed);
        }
    }
    result.insert("created".to_owned(), json!(created));
    Ok(())
}
