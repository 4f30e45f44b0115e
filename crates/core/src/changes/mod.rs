//! The one way to write: a plan is verified, perhaps held for approval, applied and recorded.
//!
//! An entry is saved as unfinished *before* its change takes effect and is marked finished
//! afterwards. Callers hold their store exclusively, across processes, for each call here, so an
//! unfinished entry that turns up was left by a failure, and the store says what became of it.

mod apply;
mod database;
mod history;
#[cfg(test)]
mod tests;
mod tokens;

pub use apply::{Applied, Log};
pub use database::{JOURNAL_FILE, Journal};
pub use history::{Entry, History};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
pub use tokens::{Held, TOKEN_LIFETIME, Ticket};

use crate::Result;

pub type ChangeId = i64;

/// Where changes take effect: an Anki collection or a Mochi account.
pub trait Store {
    /// What is to change, and the state that it was planned from.
    type Plan: Serialize + DeserializeOwned;
    /// What did change, from what to what. Later releases must be able to read it.
    type Record: Serialize + DeserializeOwned;

    /// Refuses a plan that the settings now forbid, or whose subject changed since it was made.
    fn verify(&mut self, plan: &Self::Plan) -> Result<()>;

    /// Carries a plan out, saving the record to `log` before each effect becomes permanent and
    /// leaving the final record there. Saving nothing means that nothing changed.
    fn apply(&mut self, plan: &Self::Plan, log: &mut Log<'_, Self::Record>) -> Result<()>;

    /// The part of an unfinished record that took effect, if any did, made exact if it was foreseen.
    fn settle(&mut self, record: Self::Record) -> Result<Option<Self::Record>>;

    /// The plan that takes a change back, or a refusal if that would overwrite later work.
    fn reverse(&mut self, record: &Self::Record) -> Result<Self::Plan>;

    /// Whether a finished change has since been taken back by other means, as Anki's own Undo does.
    fn was_taken_back(&mut self, _record: Self::Record) -> Result<bool> {
        Ok(false)
    }

    /// Tells a record that is about to be reversed of ids that a later change replaced.
    fn follow(&mut self, _earlier: &mut Self::Record, _later: &Self::Record) {}

    /// Names what two changes both changed, if the later must then be undone first.
    fn overlap(&mut self, _earlier: &Self::Record, _later: &Self::Record) -> Option<String> {
        None
    }

    /// Whether the settings hide anything at all, which spares reading every record.
    fn hides_anything(&mut self) -> Result<bool>;

    /// Whether a change concerns something hidden, and so does not exist for the assistant.
    fn hides(&mut self, record: &Self::Record) -> Result<bool>;
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Proposal<P> {
    pub tool: String,
    /// One line for the journal, such as "Add 3 notes to 'Spanish'".
    pub summary: String,
    pub plan: P,
    /// The words that must be given with the token.
    pub confirmation: Option<String>,
    pub undoes: Option<ChangeId>,
}

impl<P> Proposal<P> {
    pub fn new(tool: &str, summary: impl Into<String>, plan: P) -> Self {
        let (tool, summary) = (tool.to_owned(), summary.into());
        Self { tool, summary, plan, confirmation: None, undoes: None }
    }

    pub fn confirmed_by(self, words: impl Into<String>) -> Self {
        Self { confirmation: Some(words.into()), ..self }
    }
}
