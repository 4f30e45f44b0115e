//! Suspending, rescheduling and resetting cards.

use cardwright_core::names::counted;
use cardwright_core::{Error, Result};
use cardwright_server::Effect;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use crate::changes::count_cards;
use crate::collection::plan::{Plan, Step};
use crate::collection::{Card, CardSelector, Session, Writable, queue};
use crate::declare::Declaration;

pub const SUSPEND_CARDS: Declaration =
    Declaration::new("suspend_cards", Effect::Change, "Suspend or unsuspend cards.", |tool| {
        tool.writes(suspend_cards).camel_cased().view(crate::views::CHANGE)
    })
    .finished_by(count_cards);

pub const RESCHEDULE_CARDS: Declaration = Declaration::new(
    "reschedule_cards",
    Effect::Change,
    "Make cards due `days` from today (0 is today), or spread them over a range. New cards become \
     review cards, and suspended ones are unsuspended.",
    |tool| tool.writes(reschedule_cards).camel_cased().view(crate::views::CHANGE),
)
.finished_by(count_cards);

pub const FORGET_CARDS: Declaration = Declaration::new(
    "forget_cards",
    Effect::Change,
    "Reset cards to new, at the end of the new queue, and unsuspend them. Their history is kept.",
    |tool| tool.writes(forget_cards).camel_cased().view(crate::views::CHANGE),
)
.finished_by(count_cards);

#[derive(Deserialize, JsonSchema)]
struct Suspension {
    #[serde(flatten)]
    selector: CardSelector,
    suspend: bool,
}

#[derive(Deserialize, JsonSchema)]
struct Rescheduling {
    #[serde(flatten)]
    selector: CardSelector,
    #[schemars(range(max = 36_500))]
    days: u32,
    /// Spread them at random from `days` to this many days
    #[schemars(range(max = 36_500))]
    up_to_days: Option<u32>,
}

fn select(session: &Session, selector: &CardSelector) -> Result<Writable<Card>> {
    session.require_current_scheduler()?;
    session.today()?;
    session.writable_cards(selector)
}

fn suspend_cards(session: &Session, Suspension { selector, suspend }: Suspension) -> Result<Plan> {
    let cards =
        select(session, &selector)?.only(|card| (card.queue == queue::SUSPENDED) != suspend);
    let verb = if suspend { "Suspend" } else { "Unsuspend" };
    let mut plan = Plan::new(format!("{verb} {}", counted(cards.len(), "card")));
    let ids = plan.touch_cards(cards);
    plan.step(match suspend {
        true => Step::on_cards("BuryOrSuspendCards", "card_ids", ids, json!({"mode": 0})),
        false => Step::on_cards("RestoreBuriedAndSuspendedCards", "cids", ids, json!({})),
    });
    Ok(plan)
}

fn reschedule_cards(
    session: &Session,
    Rescheduling { selector, days, up_to_days }: Rescheduling,
) -> Result<Plan> {
    let last = up_to_days.unwrap_or(days);
    if last < days {
        return Err(Error::invalid(format!(
            "up_to_days counts from today, so it must be at least {days}. Leave it out for one day."
        )));
    }
    let cards = select(session, &selector)?;
    let when = match last == days {
        true => counted(days as usize, "day"),
        false => format!("{days} to {last} days"),
    };
    let mut plan = Plan::new(format!("Make {} due in {when}", counted(cards.len(), "card")));
    warn_of_unsuspending(&mut plan, &cards);
    let ids = plan.touch_cards(cards);
    plan.step(Step::on_cards(
        "SetDueDate",
        "card_ids",
        ids,
        json!({"days": format!("{days}-{last}")}),
    ));
    Ok(plan)
}

fn forget_cards(session: &Session, selector: CardSelector) -> Result<Plan> {
    let cards = select(session, &selector)?;
    let mut plan = Plan::new(format!("Reset {} to new", counted(cards.len(), "card")));
    warn_of_unsuspending(&mut plan, &cards);
    let ids = plan.touch_cards(cards);
    plan.step(Step::on_cards("ScheduleCardsAsNew", "card_ids", ids, json!({"log": true})));
    Ok(plan)
}

fn warn_of_unsuspending(plan: &mut Plan, cards: &[Card]) {
    let suspended = cards.iter().filter(|card| card.queue == queue::SUSPENDED).count();
    if suspended > 0 {
        plan.notice(format!("This unsuspends {}.", counted(suspended, "suspended card")));
    }
}
