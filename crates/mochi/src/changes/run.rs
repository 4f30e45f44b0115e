//! Carrying a plan out. Mochi has no transactions, so each step succeeds or fails alone.

use std::borrow::Cow;

use cardwright_core::changes::Log;
use cardwright_core::system::now_millis;
use cardwright_core::{Error, Result};

use super::confirm::look_for;
use super::send::{Setback, send};
use super::verify::drift;
use super::{Plan, Record, Step};
use crate::api::{Failure, Id};
use crate::session::Session;

/// Saving rewrites the whole record, so it is done once for this many steps.
const STEPS_A_SAVE: usize = 25;
/// After this many in a row, the remaining steps are not tried.
const MOST_OUTAGES: usize = 2;

/// What became of one step.
pub struct StepResult {
    pub id: Option<Id>,
    pub is_deck: bool,
    pub error: Option<Error>,
    pub archived_instead: bool,
}

struct Run<'s, 'a> {
    session: &'s mut Session<'a>,
    record: Record,
    outages: usize,
    /// Why no further step is tried.
    stopped: Option<Error>,
}

pub fn run(session: &mut Session, plan: &Plan, log: &mut Log<Record>) -> Result<Vec<StepResult>> {
    let record = Record { done: Vec::new(), in_doubt: Vec::new(), doubt_since: now_millis() };
    let mut run = Run { session, record, outages: 0, stopped: None };
    let mut results = Vec::new();
    log.set_shortfall((plan.steps.len() > 1).then(|| "interrupted".to_owned()));
    for group in plan.steps.chunks(STEPS_A_SAVE) {
        if run.stopped.is_none() && group.iter().any(Step::changes_anything) {
            match log.save(run.intending(group)) {
                Err(error) if run.record.done.is_empty() => return Err(error),
                saved => run.stopped = saved.err(),
            }
        }
        results.extend(group.iter().map(|step| run.take(step, plan)));
    }

    let Run { record, .. } = run;
    let failed = results.iter().filter(|result| result.error.is_some()).count();
    let applied = format!("{} of {} applied", results.len() - failed, results.len());
    log.set_shortfall(match record.in_doubt.len() {
        0 => (failed > 0).then_some(applied),
        _ if results.len() == 1 => None,
        doubts => Some(format!("{applied}, {doubts} unanswered")),
    });
    let is_settled = record.in_doubt.is_empty();
    let saved = if is_settled && record.done.is_empty() { log.discard() } else { log.save(record) };
    // If that failed, the record of what was intended is still there to be settled.
    if !is_settled || saved.is_err() {
        log.leave_in_doubt();
    }
    Ok(results)
}

impl Run<'_, '_> {
    fn intending(&mut self, group: &[Step]) -> Record {
        if self.record.in_doubt.is_empty() {
            self.record.doubt_since = now_millis();
        }
        let mut record = self.record.clone();
        let steps = group.iter().filter(|step| step.changes_anything());
        record.in_doubt.extend(steps.map(Step::without_upload));
        record
    }

    fn take(&mut self, step: &Step, plan: &Plan) -> StepResult {
        let (id, is_deck) = (step.id().cloned(), step.concerns_a_deck());
        let mut result = StepResult { id, is_deck, error: None, archived_instead: false };
        if !step.changes_anything() {
            return result;
        }
        let outcome = self.check(step, plan).and_then(|()| {
            let since = now_millis();
            let mut step = Cow::Borrowed(step);
            let mut sent = send(self.session.mochi, &step);
            if plan.is_undo
                && let Err(Setback::NoTrash(_)) = sent
            {
                result.archived_instead = true;
                step = Cow::Owned(archiving(&step));
                sent = send(self.session.mochi, &step);
            }
            match sent {
                Err(Setback::Failed(failure)) => self.recover(&step, failure, since),
                sent => Ok(sent?),
            }
        });
        match outcome {
            Ok(done) => {
                self.outages = 0;
                result.id = done.id().cloned();
                self.record.done.push(done);
            }
            Err(error) => result.error = Some(error),
        }
        result
    }

    /// A long batch leaves time for an edit in Mochi after the plan as a whole was verified.
    fn check(&mut self, step: &Step, plan: &Plan) -> Result<()> {
        if self.stopped.is_none() && plan.steps.len() > 1 {
            self.stopped = self.session.advance("Applying the change").err();
        }
        if let Some(cause) = &self.stopped {
            return Err(cause.clone().about("Not tried"));
        }
        step.id().inspect(|id| self.session.expire(id));
        match drift(self.session, step).inspect_err(|error| self.note_outage(error))? {
            Some(what) => Err(Error::conflict(format!("Changed in Mochi meanwhile: {what}."))),
            None => Ok(()),
        }
    }

    fn recover(&mut self, step: &Step, failure: Failure, since: i64) -> Result<Step> {
        let mut error = Error::from(failure.clone());
        let cause = error.clone();
        if failure.may_have_acted() {
            let found = look_for(self.session.mochi, step, since, &self.record.done);
            if let Ok(Some(done)) = found {
                return Ok(done);
            }
            // Mochi may yet get round to a request that it did not answer.
            if found.is_err() || failure.is_outage() {
                self.record.in_doubt.push(step.without_upload());
                error.message += " Whether this took effect is unknown, and it was not sent \
                                  again. list_changes will show it if it did; check before \
                                  repeating it.";
            }
        }
        if failure.is_outage() {
            self.note_outage(&cause);
        }
        Err(error)
    }

    fn note_outage(&mut self, error: &Error) {
        self.outages += 1;
        if self.outages >= MOST_OUTAGES {
            self.stopped = Some(error.clone());
        }
    }
}

/// The step with archiving in place of trashing.
fn archiving(step: &Step) -> Step {
    let mut step = step.clone();
    match &mut step {
        Step::EditCard { after, .. } => (after.trashed, after.archived) = (false, true),
        Step::EditDeck { after, .. } => (after.trashed, after.archived) = (false, true),
        _ => {}
    }
    step
}
