//! The account as the journal sees it.

use cardwright_core::Result;
use cardwright_core::changes::{Log, Store};

use super::confirm::look_for;
use super::run::{StepResult, run};
use super::{Plan, Record, reverse, verify};
use crate::decks::hides_decks;
use crate::mirror::{Need, View};
use crate::session::Session;

pub struct Account<'s, 'a> {
    session: &'s mut Session<'a>,
    /// Says where cards are now, without a request for each.
    view: Option<View<'a>>,
    pub results: Vec<StepResult>,
}

impl<'s, 'a> Account<'s, 'a> {
    pub fn new(session: &'s mut Session<'a>) -> Self {
        Self { session, view: None, results: Vec::new() }
    }
}

impl Store for Account<'_, '_> {
    type Plan = Plan;
    type Record = Record;

    fn verify(&mut self, plan: &Plan) -> Result<()> {
        verify::verify(self.session, plan)
    }

    fn apply(&mut self, plan: &Plan, log: &mut Log<'_, Record>) -> Result<()> {
        self.results = run(self.session, plan, log)?;
        Ok(())
    }

    fn settle(&mut self, mut record: Record) -> Result<Option<Record>> {
        for step in std::mem::take(&mut record.in_doubt) {
            let found = match look_for(self.session.mochi, &step, record.doubt_since, &record.done)
            {
                // Its deck has been deleted since.
                Err(failure) if failure.is_rejection() || failure.is_status(404) => None,
                found => found?,
            };
            record.done.extend(found);
        }
        Ok((!record.done.is_empty()).then_some(record))
    }

    fn reverse(&mut self, record: &Record) -> Result<Plan> {
        self.view = None;
        reverse::reverse(self.session, record)
    }

    fn hides_anything(&mut self) -> Result<bool> {
        Ok(hides_decks(&self.session.policy))
    }

    fn hides(&mut self, record: &Record) -> Result<bool> {
        if !self.hides_anything()? {
            return Ok(false);
        }
        if self.view.is_none() {
            self.view = Some(self.session.mochi.mirror.view(self.session, Need::Hint)?);
        }
        let is_hidden_now = |id| self.view.as_ref().is_some_and(|view| view.hides(id));
        Ok(record.done.iter().any(|step| {
            step.decks().into_iter().any(|deck| self.session.decks.hides(deck))
                || step.id().is_some_and(is_hidden_now)
        }))
    }
}
