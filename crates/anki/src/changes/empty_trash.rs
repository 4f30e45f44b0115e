//! The one tool that destroys the person's notes.

use cardwright_core::Result;
use cardwright_core::names::counted;
use cardwright_core::system::{iso_time, now_millis, random_text};
use cardwright_server::{Effect, NoArguments};
use serde_json::json;

use crate::collection::plan::{Lasting, Plan, Step};
use crate::collection::{Deck, Session};
use crate::declare::Declaration;

pub const EMPTY_TRASH: Declaration = Declaration::new(
    "empty_trash",
    Effect::Delete,
    "Destroy all deleted cards, after saving them as an .apkg. Cannot be undone.",
    |tool| tool.writes(empty_trash).view(crate::views::CHANGE),
)
.finished_by(|_, record, result| {
    result.insert("notes_destroyed".to_owned(), json!(record.notes.len()));
    result.insert("cards_destroyed".to_owned(), json!(record.cards.len()));
    Ok(())
});

fn empty_trash(session: &Session, _: NoArguments) -> Result<Plan> {
    let trashed = session.trashed_cards()?;
    let indestructible = session.deleted_before(&trashed)?;
    let cards = trashed.only(|card| !indestructible.contains(&card.id));
    let mut plan = Plan::new(format!("Destroy {} in the trash", counted(cards.len(), "card")));
    if !indestructible.is_empty() {
        plan.notice(format!(
            "{} must stay in the trash: they were deleted once before, and deleting them again \
             would break sync.",
            counted(indestructible.len(), "card")
        ));
    }
    let ids = plan.touch_cards(cards);
    if ids.is_empty() {
        plan.notice("There is nothing in the trash to destroy.");
        return Ok(plan);
    }
    let name = format!("{}-{}.apkg", iso_time(now_millis()).replace(':', ""), random_text(4)?);
    let package = session.lease.location().data_folder().join("trash").join(name);
    plan.answer(json!({"saved_as": package.to_string_lossy()}));
    plan.lasting = Some(Lasting {
        confirmation: "empty trash".to_owned(),
        consequence: format!(
            "The cards are destroyed on every device. Only importing {} brings them back.",
            package.display()
        ),
    });
    plan.step(Step::Export(ids.clone(), package));
    plan.step(Step::DestroyCards(ids.clone()));
    let decks = session.decks()?;
    let bins: Vec<&Deck> =
        decks.all().iter().filter(|deck| deck.in_trash && !deck.is_hidden()).collect();
    plan.remove_emptied(session, bins, |id| ids.binary_search(&id).is_ok(), &[])?;
    Ok(plan)
}
