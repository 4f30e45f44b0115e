//! Deleting cards and decks.

use cardwright_core::changes::Proposal;
use cardwright_core::names::fold;
use cardwright_core::{Error, Result};
use cardwright_server::{Call, Effect, Reply, Tool};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::outcome::{apply_or_hold, refusing, single};
use crate::Mochi;
use crate::api::{DeckState, Id};
use crate::changes::{Exclusive, Plan, Step, holdings};
use crate::markdown::cut;
use crate::present::SNIPPET;
use crate::session::Session;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct DeleteCard {
    card_id: Id,
    confirmation: String,
    /// Destroys its reviews and files too, beyond undoing.
    permanent: Option<bool>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct DeleteDeck {
    deck_id: Id,
    confirmation: String,
}

pub fn tools() -> Vec<Tool<Mochi>> {
    let card = "Move a card to the trash, once the person agrees. Confirmation: \"delete card \
                <cardId>\", or with permanent, \"delete card <cardId> permanently\".";
    let deck = "Move a deck, its cards and its subdecks to the trash, once the person agrees. Off \
                unless they have allowed it. Confirmation: \"delete deck <deck name>\".";
    vec![
        Tool::new("delete_card", Effect::Delete, card, delete_card),
        Tool::new("delete_deck", Effect::Delete, deck, delete_deck),
    ]
}

fn delete_card(mochi: &Mochi, call: &Call, delete: DeleteCard) -> Result<Reply> {
    let (id, is_permanent) = (&delete.card_id, delete.permanent == Some(true));
    let words = format!("delete card {id}{}", if is_permanent { " permanently" } else { "" });
    let destruction = (mochi.policy().and_then(|policy| policy.check_delete()))
        .and_then(|()| check_words(&delete.confirmation, &words, ""))
        .and_then(|()| is_permanent.then(|| plan_destruction(mochi, call, id)).transpose());
    // Asked before the account is held, since the person may take their time.
    if let Ok(Some((_, question))) = &destruction {
        call.ask_person(question)?;
    }
    refusing("message", || {
        let destruction = destruction?;
        let mut session = Exclusive::writing(mochi, call)?;
        let (plan, summary, message) = match destruction {
            Some((plan, _)) => (
                plan,
                format!("Delete card {id} permanently"),
                format!("Card {id} was deleted permanently."),
            ),
            None => (
                vec![Step::edit_card(&session.card(id)?, |card| card.trashed = true)].into(),
                format!("Move card {id} to the trash"),
                format!("Card {id} is in the trash."),
            ),
        };
        let proposal = Proposal::new("delete_card", summary, plan).confirmed_by(words);
        apply_or_hold(&mut session, &proposal, false, |report| {
            single(report, |_| json!({"message": message}))
        })
    })
}

/// With the question to put to the person.
fn plan_destruction(mochi: &Mochi, call: &Call, id: &Id) -> Result<(Plan, String)> {
    let mut session = Session::planning(mochi, call)?;
    let before = session.card(id)?.state;
    let question = format!(
        "Delete this Mochi card for good, with its reviews and files? It cannot be undone.\n{}",
        cut(&before.text(), SNIPPET)
    );
    let plan = vec![Step::DestroyCard { id: id.clone(), before }].into();
    session.permit(&plan)?;
    Ok((plan, question))
}

fn delete_deck(mochi: &Mochi, call: &Call, delete: DeleteDeck) -> Result<Reply> {
    refusing("message", || {
        mochi.settings.check_deck_delete()?;
        let mut session = Exclusive::writing(mochi, call)?;
        session.policy.check_delete()?;
        let deck = session.every_deck()?.find(delete.deck_id.as_str())?.deck.clone();
        let held = holdings(&mut session, &deck.id)?;
        let (name, contents) = (&deck.state.name, held.describe());
        let words = format!("delete deck {name}");
        check_words(&delete.confirmation, &words, &format!(" {contents} would go with it."))?;
        let after = DeckState { trashed: true, ..deck.state.clone() };
        let steps = vec![Step::deck_becomes(&deck, after, held)];
        let summary = format!("Move the deck '{name}' to the trash, with {contents}");
        let proposal = Proposal::new("delete_deck", summary, steps.into()).confirmed_by(words);
        let message = format!("The deck '{name}' is in the trash, with {contents}.");
        apply_or_hold(&mut session, &proposal, false, |report| {
            single(report, |_| json!({"message": message}))
        })
    })
}

fn check_words(given: &str, wanted: &str, stakes: &str) -> Result<()> {
    if fold(given) == fold(wanted) {
        return Ok(());
    }
    Err(Error::invalid(format!(
        "Nothing was deleted: this needs the confirmation \"{wanted}\", once the person has \
         agreed.{stakes}"
    )))
}
