//! The one tool that destroys the person's notes.

use cardwright_core::Result;
use cardwright_core::names::{counted, fold};
use cardwright_core::policy::protected;
use cardwright_core::system::{iso_time, now_millis, random_text};
use cardwright_server::{Effect, NoArguments};
use rustc_hash::FxHashSet;
use serde_json::json;

use crate::collection::plan::{Lasting, Plan, Step};
use crate::collection::{Card, Deck, NoteId, Session, TRASH};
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
    let protected_decks = &session.policy.settings.protected_decks;
    if let Some(rule) = protected_decks.iter().find(|name| fold(name) == fold(TRASH)) {
        return Err(protected("The trash", &format!("'{rule}' in protected_decks")));
    }
    let trashed = session.trashed_cards()?;
    let (living, deleted_before) = notes_to_keep(session, &trashed)?;
    let cards = trashed
        .only(|card| !living.contains(&card.note_id) && !deleted_before.contains(&card.note_id));
    let mut plan = Plan::new(format!("Destroy {} in the trash", counted(cards.len(), "card")));
    for (notes, reason) in [
        (living, "their other cards are in use, so no import could bring these back"),
        (deleted_before, "they were deleted once before, and deleting them again would break sync"),
    ] {
        if !notes.is_empty() {
            plan.notice(format!(
                "Cards of {} stay in the trash: {reason}.",
                counted(notes.len(), "note")
            ));
        }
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

/// The notes that have a card outside the trash, and those with one that cannot be deleted again.
fn notes_to_keep(
    session: &Session,
    trashed: &[Card],
) -> Result<(FxHashSet<NoteId>, FxHashSet<NoteId>)> {
    let owners: Vec<NoteId> = trashed.iter().map(|card| card.note_id).collect();
    let living = session.visible_notes(&owners)?.iter().map(|note| note.id).collect();
    let indestructible = session.deleted_before(trashed)?;
    let stuck = trashed.iter().filter(|card| indestructible.contains(&card.id));
    Ok((living, stuck.map(|card| card.note_id).collect()))
}
