//! Applying a plan now, or holding it until it is approved.

use std::mem::take;

use cardwright_core::Result;
use cardwright_core::changes::{Applied, Held, Proposal, TOKEN_LIFETIME};
use cardwright_core::policy::Policy;
use cardwright_server::{Call, Effect, Reply};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::Anki;
use crate::catalogue::declaration;
use crate::collection::Session;
use crate::collection::plan::{Plan, Record};
use crate::declare::Declaration;

pub const APPLY_CHANGE: Declaration = Declaration::new(
    "apply_change",
    Effect::Change,
    "Apply a write that returned a preview and token, once the person agrees. A token works once, \
     for 10 minutes, and not if its notes or cards have changed since.",
    |tool| tool.runs(apply_change),
)
.permitted_by(Policy::check_write);

#[derive(Deserialize, JsonSchema)]
struct Input {
    token: String,
    /// The exact words, if the preview asked for any
    confirmation: Option<String>,
}

/// Applies a plan or holds it, and gives the tool's answer.
pub fn submit(
    session: &Session,
    call: &Call,
    tool: &str,
    plan: Plan,
) -> Result<Map<String, Value>> {
    propose(session, call, Proposal::new(tool, plan.summary.clone(), plan))
}

pub(super) fn propose(
    mut session: &Session,
    call: &Call,
    mut proposal: Proposal<Plan>,
) -> Result<Map<String, Value>> {
    if proposal.plan.waits && proposal.plan.changes_nothing() {
        proposal.plan.notice("This would change nothing, so there is nothing to apply.");
    }
    let plan = &proposal.plan;
    if plan.changes_nothing() || !(plan.needs_approval() || session.policy.always_confirms()) {
        let applied = session.journal.clone().apply(&mut session, call.client(), &proposal)?;
        return answer(session, proposal, applied);
    }
    session.verify(plan)?;
    let mut waiting = Map::from_iter([("preview".to_owned(), session.preview(plan)?)]);
    proposal.confirmation = plan.lasting.as_ref().map(|lasting| lasting.confirmation.clone());
    proposal.plan.prepare_to_wait(session)?;
    let confirmation = proposal.confirmation.clone();
    let ticket = session.journal.hold(proposal, TOKEN_LIFETIME)?;
    waiting.insert("token".to_owned(), json!(ticket.token));
    waiting.insert("expires_at".to_owned(), json!(ticket.expires_at));
    waiting.extend(confirmation.map(|words| ("confirmation".to_owned(), json!(words))));
    Ok(waiting)
}

fn apply_change(anki: &Anki, call: &Call, input: Input) -> Result<Reply> {
    let journal = anki.collection.journal(&anki.collection.engine.location()?.data_folder());
    let held: Held<Plan> = journal.held(&input.token)?;
    held.check_confirmation(input.confirmation.as_deref())?;
    let Proposal { tool, summary, plan, .. } = &held.proposal;
    if let Some(lasting) = &plan.lasting {
        // The person is not asked about a plan that would then be refused.
        anki.collection.session()?.verify(plan)?;
        call.ask_person(&format!("{summary}? {}", lasting.consequence))?;
    }
    let session = &anki.collection.session()?;
    declaration(tool).map(|tool| (tool.permit)(&session.policy)).transpose()?;
    let applied = session.journal.redeem(&mut &*session, call.client(), &held)?;
    Ok(call.answer(Reply::json(&answer(session, held.proposal, applied)?)?))
}

fn answer(
    session: &Session,
    mut proposal: Proposal<Plan>,
    applied: Option<Applied<Record>>,
) -> Result<Map<String, Value>> {
    let (mut result, mut notices) =
        (take(&mut proposal.plan.result), take(&mut proposal.plan.notices));
    let (change_id, nothing) = (applied.as_ref().map(|done| done.change_id), Record::default());
    let record = applied.as_ref().map_or(&nothing, |done| &done.record);
    let finish = declaration(&proposal.tool).map(|tool| tool.finish);
    if let Some(Err(error)) = finish.map(|finish| finish(session, record, &mut result)) {
        if change_id.is_none() {
            return Err(error);
        }
        // An error would make the model repeat a write that has been made.
        notices.push(format!("The change was made, but reading it back failed: {error}"));
    }
    session.finish_later(applied);
    session.free_later(proposal);
    result.extend(change_id.map(|id| ("change_id".to_owned(), json!(id))));
    result.extend((!notices.is_empty()).then(|| ("notices".to_owned(), json!(notices))));
    Ok(result)
}

/// Answers with the number of notes that changed, or whose cards did.
pub fn count_notes(_: &Session, record: &Record, result: &mut Map<String, Value>) -> Result<()> {
    result.insert("changed".to_owned(), json!(record.note_ids().len()));
    Ok(())
}

pub fn count_cards(_: &Session, record: &Record, result: &mut Map<String, Value>) -> Result<()> {
    result.insert("changed".to_owned(), json!(record.cards.len()));
    Ok(())
}
