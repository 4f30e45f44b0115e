//! Every write to the account: planned, checked, perhaps held, applied and recorded.

mod confirm;
mod plan;
mod reverse;
mod run;
mod send;
mod store;
mod verify;

use std::ops::{Deref, DerefMut};
use std::time::Duration;

use cardwright_core::changes::{Applied, ChangeId, Held, History, Journal, Proposal};
use cardwright_core::{Context, Result};
use cardwright_server::Call;
pub use plan::{Holdings, Plan, Record, Step, Upload};
pub use run::StepResult;
use serde_json::{Value, json};
use store::Account;
pub use verify::holdings;

use crate::Mochi;
use crate::lock::Turn;
use crate::session::Session;

const TURN_PATIENCE: Duration = Duration::from_secs(45);

/// A session during which no other call, in any process, changes the account or the journal.
pub struct Exclusive<'a> {
    session: Session<'a>,
    _turn: Turn,
}

pub struct Report {
    /// Absent if nothing changed.
    pub change_id: Option<ChangeId>,
    /// One for each step of the plan.
    pub results: Vec<StepResult>,
}

impl Session<'_> {
    pub fn permit(&mut self, plan: &Plan) -> Result<()> {
        plan.steps.iter().try_for_each(|step| verify::permit(self, step, plan))
    }

    /// Keeps a permitted proposal for later, and says how to apply it.
    pub fn hold(&mut self, proposal: &Proposal<Plan>, apply_tool: &str) -> Result<Value> {
        self.permit(&proposal.plan)?;
        let ticket = self.mochi.journal.hold(proposal.clone(), self.mochi.settings.token_life)?;
        let words = proposal.confirmation.as_ref();
        let words = words.map(|words| format!(" and the confirmation \"{words}\""));
        let message = format!(
            "Nothing has changed yet. Once the person agrees, call {apply_tool} with the token{}.",
            words.unwrap_or_default()
        );
        Ok(json!({"token": ticket.token, "expiresAt": ticket.expires_at, "message": message}))
    }
}

impl<'a> Exclusive<'a> {
    pub fn reading(mochi: &'a Mochi, call: &'a Call) -> Result<Self> {
        let lock = mochi.settings.account_folder().join("changes.lock");
        let _turn = Turn::wait(&lock, TURN_PATIENCE).could_not("start, so nothing was changed")?;
        Ok(Self { session: Session::reading(mochi, call)?, _turn })
    }

    pub fn writing(mochi: &'a Mochi, call: &'a Call) -> Result<Self> {
        let exclusive = Self::reading(mochi, call)?;
        exclusive.policy.check_write()?;
        Ok(exclusive)
    }

    pub fn apply(&mut self, proposal: &Proposal<Plan>) -> Result<Report> {
        let (journal, client) = (&self.mochi.journal, self.call.client());
        let mut account = Account::new(&mut self.session);
        let applied = journal.apply(&mut account, client, proposal)?;
        Ok(Report::finishing(journal, applied, account))
    }

    pub fn redeem(&mut self, held: &Held<Plan>) -> Result<Report> {
        let (journal, client) = (&self.mochi.journal, self.call.client());
        let mut account = Account::new(&mut self.session);
        let applied = journal.redeem(&mut account, client, held)?;
        Ok(Report::finishing(journal, applied, account))
    }

    pub fn history(&mut self, limit: usize, before: Option<ChangeId>) -> Result<History> {
        self.session.mochi.journal.list(&mut Account::new(&mut self.session), limit, before)
    }

    pub fn reversal(&mut self, change: ChangeId) -> Result<Proposal<Plan>> {
        self.session.mochi.journal.reversal(&mut Account::new(&mut self.session), change)
    }
}

impl Report {
    fn finishing(journal: &Journal, applied: Option<Applied<Record>>, account: Account) -> Self {
        let applied = applied.inspect(|applied| journal.finish(applied));
        let applied = applied.filter(|applied| !applied.record.done.is_empty());
        Self { change_id: applied.map(|applied| applied.change_id), results: account.results }
    }
}

impl<'a> Deref for Exclusive<'a> {
    type Target = Session<'a>;

    fn deref(&self) -> &Self::Target {
        &self.session
    }
}

impl DerefMut for Exclusive<'_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.session
    }
}
