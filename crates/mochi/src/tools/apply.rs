//! Applying what a preview showed.

use cardwright_core::changes::Proposal;
use cardwright_core::{Error, Result};
use cardwright_server::{Call, Effect, Reply, Tool};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::outcome::{batch, refusing, single};
use crate::Mochi;
use crate::changes::{Exclusive, Plan, Report, Step};
use crate::session::Session;

/// An apply tool that takes the tokens of one kind of preview.
pub struct Kind {
    tool: &'static str,
    confirmation: &'static str,
}

pub const CREATE: Kind = Kind { tool: "apply_create_card", confirmation: "confirm create" };
pub const UPDATE: Kind = Kind { tool: "apply_update_card", confirmation: "confirm update" };
pub const BATCH: Kind =
    Kind { tool: "apply_update_cards_batch", confirmation: "confirm batch update" };
pub const TAGS: Kind = Kind { tool: "apply_tags_update", confirmation: "confirm tags" };

#[derive(Deserialize, JsonSchema)]
struct Confirmed {
    token: String,
    confirmation: String,
}

#[derive(Deserialize, JsonSchema)]
struct AnyToken {
    token: String,
    /// Only if the preview asked for one.
    confirmation: Option<String>,
}

pub fn tools() -> Vec<Tool<Mochi>> {
    vec![
        CREATE.declare(Effect::Add, "Create the card that create_card_preview showed"),
        UPDATE.declare(Effect::Change, "Apply the previewed edit of one card"),
        BATCH.declare(Effect::Change, "Apply the edits that update_cards_batch_preview showed"),
        TAGS.declare(Effect::Change, "Apply previewed tag changes"),
        Tool::new(
            "apply_change",
            Effect::Change,
            "Apply any previewed change by its token, once the person agrees.",
            |mochi, call, AnyToken { token, confirmation }| {
                apply(mochi, call, None, &token, confirmation.as_deref())
            },
        ),
    ]
}

impl Kind {
    pub fn hold(&self, session: &mut Session, summary: String, steps: Vec<Step>) -> Result<Value> {
        let proposal = Proposal::new(self.tool, summary, steps.into());
        session.hold(&proposal.confirmed_by(self.confirmation), self.tool)
    }

    fn declare(&self, effect: Effect, does: &str) -> Tool<Mochi> {
        let Self { tool, confirmation } = *self;
        let description =
            format!("{does}, once the person agrees. Confirmation: \"{confirmation}\".");
        Tool::new(tool, effect, description, move |mochi, call, given: Confirmed| {
            apply(mochi, call, Some(tool), &given.token, Some(&given.confirmation))
        })
    }
}

fn apply(
    mochi: &Mochi,
    call: &Call,
    only_for: Option<&str>,
    token: &str,
    confirmation: Option<&str>,
) -> Result<Reply> {
    refusing("error", || {
        let mut session = Exclusive::writing(mochi, call)?;
        let held = mochi.journal.held::<Plan>(token)?;
        let own = held.proposal.tool.as_str();
        if only_for.is_some_and(|tool| tool != own) {
            let right = if own.starts_with("apply_") { own } else { "apply_change" };
            return Err(Error::invalid(format!("That token is for {right}, and is still good.")));
        }
        held.check_confirmation(confirmation)?;
        describe(&held.proposal, session.redeem(&held)?)
    })
}

fn describe(proposal: &Proposal<Plan>, report: Report) -> Result<Value> {
    match &proposal.plan.steps[..] {
        [Step::CreateCard { state, .. }] if proposal.tool == CREATE.tool => single(
            report,
            |id| json!({"card": {"id": id, "content": state.content, "deckId": state.deck_id}}),
        ),
        [Step::EditCard { after, .. }] if proposal.tool == UPDATE.tool => {
            single(report, |id| json!({"card": {"id": id, "content": after.content}}))
        }
        _ => batch(report),
    }
}
