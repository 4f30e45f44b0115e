//! `update_cards`

use cardwright_core::names::counted;
use cardwright_core::{Error, Result};
use cardwright_server::Effect;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use crate::changes::count_cards;
use crate::collection::plan::{Plan, Step};
use crate::collection::{Card, CardId, CardSelector, Session, card_type, queue};
use crate::declare::Declaration;
use crate::views;

/// In the order of Anki's numbers for them.
pub const FLAGS: [&str; 8] =
    ["none", "red", "orange", "green", "blue", "pink", "turquoise", "purple"];
const BURY_AS_THE_PERSON: u8 = 2;

pub const UPDATE_CARDS: Declaration = Declaration::new(
    "update_cards",
    Effect::Change,
    "Bury cards until tomorrow or unbury them, flag them, or reposition new cards.",
    |tool| tool.writes(update_cards).toolset(super::TOOLSET).view(views::CHANGE),
)
.finished_by(count_cards);

#[derive(Deserialize, JsonSchema)]
struct Arguments {
    #[serde(flatten)]
    selector: CardSelector,
    bury: Option<bool>,
    flag: Option<Flag>,
    /// In the new queue; 0 is first
    #[schemars(range(max = 1_000_000))]
    position: Option<u32>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Flag {
    None,
    Red,
    Orange,
    Green,
    Blue,
    Pink,
    Turquoise,
    Purple,
}

fn update_cards(session: &Session, arguments: Arguments) -> Result<Plan> {
    let Arguments { selector, bury, flag, position } = arguments;
    if bury.is_none() && flag.is_none() && position.is_none() {
        return Err(Error::invalid("Give bury, flag or position. To suspend, use suspend_cards."));
    }
    if bury.is_some() || position.is_some() {
        session.require_current_scheduler()?;
    }
    session.today()?;
    let cards = session.writable_cards(&selector)?;
    let is_new = |card: &Card| card.kind == card_type::NEW;
    let to_bury = |card: &Card| bury == Some(true) && card.queue >= 0;
    let to_unbury = |card: &Card| bury == Some(false) && card.queue < queue::SUSPENDED;
    let to_flag = |card: &Card| flag.is_some_and(|flag| card.flags & 7 != flag as i64);
    let to_place =
        |card: &Card| is_new(card) && position.is_some_and(|at| card.home_due() != i64::from(at));

    let mut plan = Plan::new("");
    let studied = cards.iter().filter(|card| !is_new(card)).count();
    if position.is_some() && studied > 0 {
        plan.notice(format!(
            "Only new cards have a position, which leaves out {}: see reschedule_cards.",
            counted(studied, "card")
        ));
    }
    let mut actions = Vec::new();
    let mut act = |verb: String, chosen: &dyn Fn(&Card) -> bool, call, ids_field, request| {
        let ids: Vec<CardId> = cards.iter().filter(|card| chosen(card)).map(|it| it.id).collect();
        if !ids.is_empty() {
            actions.push(format!("{verb} {}", counted(ids.len(), "card")));
            plan.step(Step::on_cards(call, ids_field, ids, request));
        }
    };
    // They all take the one position, so that no card outside the selection has to move.
    let at = position.unwrap_or_default();
    act(
        format!("Give position {at} to"),
        &to_place,
        "SortCards",
        "card_ids",
        json!({"starting_from": at}),
    );
    let number = flag.map_or(0, |flag| flag as usize);
    act(
        format!("Set flag '{}' on", FLAGS[number]),
        &to_flag,
        "SetFlag",
        "card_ids",
        json!({"flag": number}),
    );
    act(
        "Bury".into(),
        &to_bury,
        "BuryOrSuspendCards",
        "card_ids",
        json!({"mode": BURY_AS_THE_PERSON}),
    );
    act("Unbury".into(), &to_unbury, "RestoreBuriedAndSuspendedCards", "cids", json!({}));

    plan.summary = actions.join("; ");
    plan.touch_cards(cards.only(|it| to_bury(it) || to_unbury(it) || to_flag(it) || to_place(it)));
    Ok(plan)
}
