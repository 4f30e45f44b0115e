//! The journal's tools.

use cardwright_core::Result;
use cardwright_core::changes::ChangeId;
use cardwright_server::{Call, Effect, Reply};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::apply::{count_notes, propose};
use crate::Anki;
use crate::collection::Session;
use crate::declare::Declaration;
use crate::paging::{PAGE_BYTES, fitting};

pub const LIST_CHANGES: Declaration = Declaration::new(
    "list_changes",
    Effect::Read,
    "Who changed what through this server, and when; newest first.",
    |tool| tool.reads(list_changes),
);

pub const UNDO_CHANGE: Declaration = Declaration::new(
    "undo_change",
    Effect::Change,
    "Reverse any one change, in any order, deletions included. Keeps later edits, and refuses \
     rather than overwrite them.",
    |tool| tool.runs(undo_change),
)
.finished_by(|session, record, result| {
    count_notes(session, record, result)?;
    let others = [
        ("cards_changed", record.cards.len()),
        ("decks_changed", record.decks.len()),
        ("presets_changed", record.presets.len()),
    ];
    result.extend(others.into_iter().filter(|it| it.1 > 0).map(|(key, n)| (key.into(), json!(n))));
    Ok(())
});

#[derive(Deserialize, JsonSchema)]
struct Listing {
    #[schemars(range(min = 1, max = 200))]
    limit: Option<usize>,
    /// Only change ids below this
    before: Option<ChangeId>,
}

fn list_changes(mut session: &Session, input: Listing) -> Result<Reply> {
    let journal = session.journal.clone();
    let mut history = journal.list(&mut session, input.limit.unwrap_or(20), input.before)?;
    let (_, count) = fitting(history.changes.iter(), PAGE_BYTES)?;
    if history.changes.drain(count..).count() > 0 {
        history.next_before = history.changes.last().map(|entry| entry.change_id);
    }
    Reply::json(&history)
}

#[derive(Deserialize, JsonSchema)]
struct Undoing {
    change_id: ChangeId,
    preview: Option<bool>,
}

fn undo_change(anki: &Anki, call: &Call, input: Undoing) -> Result<Reply> {
    let session = &anki.collection.session()?;
    let mut proposal = session.journal.reversal(&mut &*session, input.change_id)?;
    proposal.plan.summary.clone_from(&proposal.summary);
    proposal.plan.waits |= input.preview == Some(true);
    proposal.plan.answer(json!({"summary": proposal.summary}));
    Reply::json(&propose(session, call, proposal)?)
}
