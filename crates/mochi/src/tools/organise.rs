//! Moving, archiving and restoring cards.

use cardwright_core::changes::Proposal;
use cardwright_core::names::counted;
use cardwright_core::{Error, Result};
use cardwright_server::{Call, Effect, Reply, Tool};
use schemars::JsonSchema;
use serde::Deserialize;

use super::LARGEST_BATCH;
use super::outcome::{apply_or_hold, batch};
use crate::Mochi;
use crate::api::{CardState, Id};
use crate::changes::{Exclusive, Step};

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Selection {
    #[schemars(length(min = 1, max = LARGEST_BATCH))]
    card_ids: Vec<Id>,
    /// Return a token for apply_change instead.
    preview: Option<bool>,
}

#[derive(Deserialize, JsonSchema)]
struct Move {
    #[serde(flatten)]
    selection: Selection,
    /// Name or id.
    #[schemars(extend("x-aliases" = ["deckId"]))]
    deck: String,
}

pub fn tools() -> Vec<Tool<Mochi>> {
    let change = Effect::Change;
    vec![
        Tool::new("move_cards", change, "Move cards to another deck.", move_cards),
        Tool::new("archive_cards", change, "Take cards out of study but keep them.", archive_cards),
        Tool::new("restore_cards", change, "Bring back archived or trashed cards.", restore_cards),
    ]
}

fn move_cards(mochi: &Mochi, call: &Call, Move { selection, deck }: Move) -> Result<Reply> {
    let mut session = Exclusive::writing(mochi, call)?;
    let node = session.every_deck()?.find(&deck)?;
    let (deck, label) = (node.deck.id.clone(), node.label.clone());
    let summary = |cards| format!("Move {cards} to '{label}'");
    change(&mut session, "move_cards", &selection, summary, |card| {
        card.deck_id = Some(deck.clone())
    })
}

fn archive_cards(mochi: &Mochi, call: &Call, selection: Selection) -> Result<Reply> {
    let mut session = Exclusive::writing(mochi, call)?;
    let summary = |cards| format!("Archive {cards}");
    change(&mut session, "archive_cards", &selection, summary, |card| card.archived = true)
}

fn restore_cards(mochi: &Mochi, call: &Call, selection: Selection) -> Result<Reply> {
    let mut session = Exclusive::writing(mochi, call)?;
    for card in session.cards(&selection.card_ids)? {
        let deck = session.decks.node(card.state.deck_id.as_ref());
        if let Some(deck) = deck.filter(|deck| deck.trashed) {
            return Err(Error::invalid(format!(
                "Card {} is in '{}', which is in the trash. Undo that deck's deletion, or use \
                 move_cards first.",
                card.id, deck.label
            )));
        }
    }
    let restore = |card: &mut CardState| (card.archived, card.trashed) = (false, false);
    change(&mut session, "restore_cards", &selection, |cards| format!("Restore {cards}"), restore)
}

fn change(
    session: &mut Exclusive,
    tool: &str,
    selection: &Selection,
    summary: impl FnOnce(String) -> String,
    edit: impl Fn(&mut CardState),
) -> Result<Reply> {
    let cards = session.cards(&selection.card_ids)?;
    let steps: Vec<Step> = cards.iter().map(|card| Step::edit_card(card, &edit)).collect();
    let changed = steps.iter().filter(|step| step.changes_anything()).count();
    let proposal = Proposal::new(tool, summary(counted(changed, "card")), steps.into());
    Reply::json(&apply_or_hold(session, &proposal, selection.preview == Some(true), batch)?)
}
