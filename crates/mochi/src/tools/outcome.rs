//! Replies to calls that write.

use cardwright_core::changes::Proposal;
use cardwright_core::{ErrorKind, Result, diff};
use cardwright_server::Reply;
use serde_json::{Value, json};

use crate::api::Id;
use crate::changes::{Exclusive, Plan, Report, StepResult};
use crate::present::add_if;

/// A write that has no preview tool waits all the same if it changes more cards than this.
const MOST_UNPREVIEWED: usize = 100;
/// How many cards a preview spells out.
pub const SHOWN_IN_PREVIEW: usize = 50;
const DIFF_IN_A_LIST: usize = 1_500;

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
    let results: Vec<Value> = report.results.iter().map(step).collect();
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

/// The first of a preview's entries, and how many more there are.
pub fn listed(entries: impl ExactSizeIterator<Item = String>) -> String {
    let more = entries.len().saturating_sub(SHOWN_IN_PREVIEW);
    let shown = entries.take(SHOWN_IN_PREVIEW);
    let rest = (more > 0).then(|| format!("... and {more} more"));
    shown.chain(rest).collect::<Vec<_>>().join("\n\n")
}

/// A long diff loses its unchanged lines first, and then its middle.
pub fn abridged(difference: &str) -> String {
    if difference.len() <= DIFF_IN_A_LIST {
        return difference.to_owned();
    }
    let changed: Vec<_> = difference.lines().filter(|line| !line.starts_with(' ')).collect();
    diff::keep_ends(&changed.join("\n"), DIFF_IN_A_LIST)
}
