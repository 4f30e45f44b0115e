//! `submit_answer`

use cardwright_core::system::now_millis;
use cardwright_core::{Error, Result};
use cardwright_server::{Call, Effect, Reply};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::card::span;
use super::handouts::{self, Handout};
use super::queue::Basis;
use super::{RATINGS, scheduler};
use crate::Anki;
use crate::changes::submit;
use crate::collection::plan::{Plan, Record, Step};
use crate::collection::{Card, CardId, Session, queue};
use crate::declare::Declaration;

pub const SUBMIT_ANSWER: Declaration = Declaration::new(
    "submit_answer",
    Effect::Change,
    "Rate a card from get_due_cards, once, after the person has answered. undo_change takes it back.",
    |tool| tool.runs(submit_answer),
)
.finished_by(describe_outcome);

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Arguments {
    card_id: CardId,
    /// 1 Again (wrong), 2 Hard, 3 Good, 4 Easy
    #[schemars(range(min = 1, max = 4), extend("x-aliases" = ["rating"]))]
    ease: usize,
    /// The card view knows better than we do how long the card was shown.
    #[schemars(range(min = 0), extend("x-unlisted" = true))]
    seconds: Option<f64>,
    #[schemars(extend("x-unlisted" = true))]
    preview: Option<bool>,
}

fn submit_answer(anki: &Anki, call: &Call, arguments: Arguments) -> Result<Reply> {
    let session = &anki.collection.session()?;
    session.require_current_scheduler()?;
    let before = Basis::now(session)?;
    let (cards, notes) = session.cards(&[arguments.card_id])?;
    let (card, decks) = (&cards[0], session.decks()?);
    let handout = open_handout(session, card)?;

    let rating = RATINGS[arguments.ease - 1];
    let mut plan = Plan::new(format!("Answer '{rating}' to: {}", notes[0].content.title()));
    (plan.is_study, plan.waits) = (true, arguments.preview == Some(true));
    // An answer can bury siblings, and counts towards the day's limits of every deck above.
    let siblings: Vec<CardId> = notes[0].cards(&decks).map(|place| place.card).collect();
    plan.touch_cards(session.studiable_cards(&siblings)?);
    for deck in std::iter::successors(decks.get(card.deck), |deck| decks.get(deck.parent?)) {
        plan.touch_deck(session, deck)?;
    }
    // While Anki has a queue it takes answers only for the first card. Saving a card drops it.
    plan.step(Step::PutCards(vec![card.clone()]));
    plan.step(Step::Call("AnswerCard".into(), request(session, card, handout, &arguments)?));

    let outcome = submit(session, call, SUBMIT_ANSWER.name, plan)?;
    if outcome.contains_key("change_id") {
        // The answer is recorded whatever happens here, and queues can be read again.
        let kept = anki.queues.take().and_then(|queues| {
            let (now, (cards, _)) = (Basis::now(session).ok()?, session.cards(&siblings).ok()?);
            queues.after_answer([before, now], card.id, &cards)
        });
        anki.queues.keep(kept);
    }
    Reply::json(&outcome)
}

fn open_handout(session: &Session, card: &Card) -> Result<Handout> {
    let refusal = |why: &str| {
        Err(Error::conflict(format!(
            "Card {} {why}, so nothing was recorded. get_due_cards gives the cards to answer.",
            card.id
        )))
    };
    match handouts::find(session, card.id)? {
        Some(handout) if !handout.is_open_for(session, card)? => {
            refusal("was already answered, moved or rescheduled since it was handed out")
        }
        _ if card.queue == queue::SUSPENDED => refusal("is suspended"),
        _ if card.queue < 0 => refusal("is buried until tomorrow"),
        Some(handout) => Ok(handout),
        None => refusal("has not been handed out"),
    }
}

/// Anki's `CardAnswer`. Anki caps the time itself.
fn request(
    session: &Session,
    card: &Card,
    handout: Handout,
    arguments: &Arguments,
) -> Result<Value> {
    let (lease, now) = (&session.lease, now_millis());
    let millis = match arguments.seconds {
        Some(seconds) => (seconds * 1000.0) as i64,
        // Of several cards handed out together, each is studied after the one before.
        None => {
            let sql = "select coalesce(max(id), 0) from revlog where id <= ?";
            let last: Vec<(i64,)> = lease.query(sql, &[json!(now)])?;
            now - last.first().map_or(0, |row| row.0).max(handout.at)
        }
    };
    // The intervals that were shown are kept to, unless the day or the options have changed.
    let offered = match handout.options == session.options_fingerprint()? {
        true => handout.states,
        false => scheduler::next_states(session, card.id, card.deck)?,
    };
    let present: Value = lease.call("GetSchedulingStates", json!({"cid": card.id}))?;
    Ok(json!({
        "card_id": card.id,
        "current_state": present["current"],
        "new_state": offered[RATINGS[arguments.ease - 1]],
        "rating": arguments.ease - 1,
        "answered_at_millis": now,
        "milliseconds_taken": millis.clamp(0, i32::MAX.into()),
    }))
}

fn describe_outcome(_: &Session, record: &Record, result: &mut Map<String, Value>) -> Result<()> {
    let Some(review) = record.reviews.iter().find_map(|change| change.1.as_ref()) else {
        return Ok(());
    };
    result.insert("changed".into(), json!(1));
    let mut cards = record.cards.iter().filter_map(|change| change.1.as_ref());
    if cards.any(|card| card.id == review.1 && card.queue == queue::SUSPENDED) {
        result.insert("suspended".into(), json!(true));
    } else if review.interval() != 0 {
        result.insert("next".into(), json!(span(review.interval())));
    }
    // The only edit that an answer makes to a note is Anki's leech tag.
    if !record.notes.is_empty() {
        result.insert("became_leech".into(), json!(true));
    }
    Ok(())
}
