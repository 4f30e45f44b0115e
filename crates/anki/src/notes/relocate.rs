//! Moving notes to another deck.

use cardwright_core::Result;
use cardwright_core::names::counted;
use cardwright_server::Effect;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::changes::count_notes;
use crate::collection::plan::{Plan, Step};
use crate::collection::{NoteSelector, Session};
use crate::declare::Declaration;

pub const MOVE_NOTES: Declaration = Declaration::new(
    "move_notes",
    Effect::Change,
    "Move all cards of these notes to a deck, creating it if needed.",
    |tool| tool.writes(move_notes).camel_cased().view(crate::views::CHANGE),
)
.finished_by(count_notes);

#[derive(Deserialize, JsonSchema)]
struct Input {
    #[serde(flatten)]
    selector: NoteSelector,
    #[schemars(extend("x-aliases" = ["deck_name"]))]
    deck: String,
}

fn move_notes(session: &Session, input: Input) -> Result<Plan> {
    let cards = session.writable_cards_of(session.writable_notes(&input.selector)?)?;
    let mut plan = Plan::new("");
    let deck =
        if cards.is_empty() { Default::default() } else { plan.destination(session, &input.deck)? };
    let ids = plan.touch_cards(cards.only(|card| card.deck != deck));
    plan.summary = format!("Move {} to '{}'", counted(ids.len(), "card"), input.deck.trim());
    plan.notice_new_decks(&*session.decks()?);
    plan.step(Step::MoveCards(ids, deck));
    Ok(plan)
}
