//! Creating, renaming and describing decks.

use cardwright_core::{Error, Result};
use cardwright_server::Effect;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use crate::collection::Session;
use crate::collection::plan::{Plan, Step};
use crate::content::{Format, prepare_field};
use crate::declare::Declaration;
use crate::paging::refuse_cut;

pub const CREATE_DECK: Declaration = Declaration::new(
    "create_deck",
    Effect::Add,
    "Create a deck and any missing parents, such as 'Spanish::Verbs'. Harmless if it exists.",
    |tool| tool.writes(create_deck),
)
.finished_by(|session, _, result| {
    let decks = session.decks()?;
    let deck = decks.find(result["name"].as_str().unwrap_or_default())?;
    result.extend([("id".to_owned(), json!(deck.id)), ("name".to_owned(), json!(deck.name))]);
    Ok(())
});

pub const UPDATE_DECK: Declaration = Declaration::new(
    "update_deck",
    Effect::Change,
    "Rename or move a deck with its sub-decks, or set its description.",
    |tool| tool.writes(update_deck),
);

#[derive(Deserialize, JsonSchema)]
struct Creation {
    #[schemars(extend("x-aliases" = ["name", "deck"]))]
    deck_name: String,
}

fn create_deck(session: &Session, input: Creation) -> Result<Plan> {
    let decks = session.decks()?;
    let name = decks.usable_name(&input.deck_name)?;
    let mut plan = Plan::new(format!("Create deck '{name}'"));
    let is_new = decks.existing(&name).is_none();
    if is_new {
        plan.destination(session, &name)?;
    }
    plan.answer(json!({"id": null, "name": name, "created": is_new}));
    Ok(plan)
}

#[derive(Deserialize, JsonSchema)]
struct Update {
    #[schemars(extend("x-aliases" = ["deck", "name"]))]
    deck_name: String,
    /// The whole new path
    new_name: Option<String>,
    description: Option<String>,
}

fn update_deck(session: &Session, input: Update) -> Result<Plan> {
    let decks = session.decks()?;
    let deck = decks.find(&input.deck_name)?;
    decks.check_editable(&deck.name)?;
    let mut plan = Plan::new(format!("Describe deck '{}'", deck.name));
    let before = plan.touch_deck(session, deck)?;
    let (mut after, mut updated) = (before.clone(), Vec::new());
    if let Some(name) = input.new_name.filter(|name| !name.is_empty()) {
        let name = decks.usable_name(&name)?;
        plan.summary = format!("Rename deck '{}' to '{name}'", deck.name);
        after["name"] = json!(name);
        updated.push("name");
    }
    if let Some(description) = input.description {
        let Some(existing) = before["normal"]["description"].as_str() else {
            return Err(Error::invalid("A filtered deck has no description. Leave it out."));
        };
        refuse_cut(&description)?;
        // Anki shows it as HTML in its own window, just as it does a field.
        let prepared = prepare_field(&description, Format::Html, existing)?;
        after["normal"]["description"] = json!(prepared.html);
        plan.notices.extend(prepared.repairs);
        updated.push("description");
    }
    if updated.is_empty() {
        return Err(Error::invalid("Give new_name or description, or both."));
    }
    plan.answer(json!({"deck_name": after["name"], "deck_id": deck.id, "updated": true, "updated_fields": updated}));
    if after != before {
        plan.step(Step::PutDeck(after));
    }
    Ok(plan)
}
