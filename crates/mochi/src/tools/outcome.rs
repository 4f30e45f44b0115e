//! Replies to calls that write.

use cardwright_core::changes::Proposal;
use cardwright_core::room::{PAGE_BYTES, fits, fitting};
use cardwright_core::{ErrorKind, Result};
use cardwright_server::Reply;
use serde_json::{Value, json};

use crate::api::Id;
use crate::changes::{Exclusive, Plan, Report, StepResult};
use crate::present::add_if;

/// A write that has no preview tool waits all the same if it changes more cards than this.
const MOST_UNPREVIEWED: usize = 100;
/// How many cards a preview spells out.
pub const SHOWN_IN_PREVIEW: usize = 50;
pub const DIFF_IN_A_LIST: usize = 1_500;

/// A refusal is an ordinary result under `key`; a failure to reach Mochi stays an error.
pub fn refusing(key: &str, work: impl FnOnce() -> Result<Value>) -> Result<Reply> {
    match work() {
        Err(error) if !matches!(error.kind, ErrorKind::Unavailable | ErrorKind::Internal) => {
            Reply::json(&json!({"success": false, key: error.message}))
        }
        outcome => Reply::json(&outcome?),
    }
}

/// The keys of both objects.
pub fn joined(mut first: Value, second: Value) -> Value {
    if let (Some(first), Value::Object(second)) = (first.as_object_mut(), second) {
        first.extend(second);
    }
    first
}

/// Applies a proposal and describes the result, or holds it if it has to wait for approval.
pub fn apply_or_hold(
    session: &mut Exclusive,
    proposal: &Proposal<Plan>,
    wants_preview: bool,
    describe: impl FnOnce(Report) -> Result<Value>,
) -> Result<Value> {
    let changes = proposal.plan.steps.iter().filter(|step| step.changes_anything()).count();
    if wants_preview || changes > MOST_UNPREVIEWED || session.policy.always_confirms() {
        let ticket = session.hold(proposal, "apply_change")?;
        return Ok(joined(json!({"preview": proposal.summary}), ticket));
    }
    describe(session.apply(proposal)?)
}

/// The result of a plan of one step, whose failure is the call's.
pub fn single(report: Report, describe: impl FnOnce(Option<&Id>) -> Value) -> Result<Value> {
    let result = report.results.first();
    if let Some(error) = result.and_then(|result| result.error.clone()) {
        return Err(error);
    }
    let described = describe(result.and_then(|result| result.id.as_ref()));
    let mut shown = joined(json!({"success": true}), described);
    add_if(&mut shown, report.change_id.is_some(), "change_id", report.change_id);
    Ok(shown)
}

/// Says of every step, in order, whether it was applied.
pub fn batch(report: Report) -> Result<Value> {
    let total = report.results.len();
    let applied = report.results.iter().filter(|result| result.error.is_none()).count();
    let mut summary = format!("Applied {applied} of {total}.");
    if applied < total && report.change_id.is_some() {
        summary += " undo_change takes back the part that was applied.";
    }
    let mut results: Vec<Value> = report.results.iter().map(step).collect();
    // An outage gives hundreds of cards one error.
    if !fits(&serde_json::to_string(&results)?, PAGE_BYTES) {
        for run in results.chunk_by_mut(|one, next| one.get("error") == next.get("error")) {
            let repeats = run.iter_mut().skip(1).filter_map(|result| result.get_mut("error"));
            repeats.for_each(|error| *error = json!("As above"));
        }
    }
    let mut shown = json!({"success": applied == total, "results": results, "summary": summary});
    add_if(&mut shown, report.change_id.is_some(), "change_id", report.change_id);
    Ok(shown)
}

fn step(result: &StepResult) -> Value {
    let key = if result.is_deck { "deckId" } else { "cardId" };
    let mut shown = json!({key: result.id, "success": result.error.is_none()});
    match &result.error {
        Some(error) => shown["error"] = json!(error.message),
        None if result.archived_instead => {
            shown["note"] = json!("Archived, because Mochi would not move it to the trash.");
        }
        None => {}
    }
    shown
}

/// As many of a preview's first entries as weigh `room`, and how many more there are.
pub fn listed(entries: impl ExactSizeIterator<Item = String>, room: usize) -> Result<String> {
    let total = entries.len();
    let mut shown = Vec::from_iter(entries.take(SHOWN_IN_PREVIEW));
    shown.truncate(fitting(shown.iter(), room)?.1);
    let more = total - shown.len();
    shown.extend((more > 0).then(|| format!("... and {more} more")));
    Ok(shown.join("\n\n"))
}
