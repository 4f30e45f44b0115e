//! The journal and the rules.

use cardwright_core::Result;
use cardwright_core::changes::ChangeId;
use cardwright_core::policy::Policy;
use cardwright_server::{Call, Effect, NoArguments, Reply, Tool};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::outcome::{apply_or_hold, batch};
use crate::Mochi;
use crate::changes::Exclusive;
use crate::decks::{Decks, restricts_decks};

#[derive(Deserialize, JsonSchema)]
struct List {
    /// Default 20.
    #[schemars(range(min = 1, max = 200))]
    limit: Option<usize>,
    /// The previous page's next_before.
    before: Option<ChangeId>,
}

#[derive(Deserialize, JsonSchema)]
struct Undo {
    change_id: ChangeId,
    /// Return a token for apply_change instead.
    preview: Option<bool>,
}

pub fn tools() -> Vec<Tool<Mochi>> {
    let undoing = "Take back any one change. Refuses where that would overwrite later work.";
    let rules = "The person's rules on what may be read and changed.";
    vec![
        Tool::new("list_changes", Effect::Read, "Changes made here, newest first.", list_changes),
        Tool::new("undo_change", Effect::Change, undoing, undo_change),
        Tool::new("get_permissions", Effect::Read, rules, get_permissions),
    ]
}

fn list_changes(mochi: &Mochi, call: &Call, list: List) -> Result<Reply> {
    Reply::json(&Exclusive::reading(mochi, call)?.history(list.limit.unwrap_or(20), list.before)?)
}

fn undo_change(mochi: &Mochi, call: &Call, undo: Undo) -> Result<Reply> {
    let mut session = Exclusive::writing(mochi, call)?;
    let proposal = session.reversal(undo.change_id)?;
    Reply::json(&apply_or_hold(&mut session, &proposal, undo.preview == Some(true), batch)?)
}

fn get_permissions(mochi: &Mochi, _: &Call, _: NoArguments) -> Result<Reply> {
    let policy: &Policy = &*mochi.policy()?;
    let decks = match restricts_decks(policy) {
        true => Decks::judge(&mochi.api.all()?, policy)?,
        false => Decks::unjudged(&[], policy)?,
    };
    let mut report = policy.report(&decks.verdicts);
    report["allow_deck_delete"] = json!(mochi.settings.allow_deck_delete);
    Reply::json(&report)
}
