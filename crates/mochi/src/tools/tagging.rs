//! Previewing tag changes.

use cardwright_core::diff::abridged;
use cardwright_core::names::{counted, quoted};
use cardwright_core::room::{PAGE_BYTES, fitting, weight};
use cardwright_core::{Error, Result};
use cardwright_server::{Call, Effect, Reply, Tool};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::outcome::{DIFF_IN_A_LIST, joined, listed};
use super::{LARGEST_BATCH, apply};
use crate::Mochi;
use crate::api::{Card, CardState, Id};
use crate::changes::Step;
use crate::markdown::tags;
use crate::present::{self, add_if};
use crate::session::Session;

const UPDATES_SHOWN: usize = 200;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Add {
    #[schemars(length(max = LARGEST_BATCH))]
    card_ids: Vec<Id>,
    #[schemars(extend("x-aliases" = ["tags"]))]
    tags_to_add: Vec<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Remove {
    #[schemars(length(max = LARGEST_BATCH))]
    card_ids: Vec<Id>,
    #[schemars(extend("x-aliases" = ["tags"]))]
    tags_to_remove: Vec<String>,
}

pub fn tools() -> Vec<Tool<Mochi>> {
    let removing = "Preview removing tags from cards. An inline #tag is taken out of the text.";
    vec![
        Tool::new("add_tags_preview", Effect::Read, "Preview adding tags to cards.", add),
        Tool::new("remove_tags_preview", Effect::Read, removing, remove),
    ]
}

fn add(mochi: &Mochi, call: &Call, add: Add) -> Result<Reply> {
    let new = tags::clean(&add.tags_to_add)?;
    preview(mochi, call, &add.card_ids, &format!("Add {} to", quoted(&new)), |card| {
        let present = tags::keys(card.tags());
        let mut after = card.state.clone();
        let missing = new.iter().filter(|tag| !present.contains(&tags::key(tag)));
        after.manual_tags.extend(missing.cloned());
        Ok(after)
    })
}

fn remove(mochi: &Mochi, call: &Call, remove: Remove) -> Result<Reply> {
    let named = tags::clean(&remove.tags_to_remove)?;
    let named_keys = tags::keys(&named);
    preview(mochi, call, &remove.card_ids, &format!("Remove {} from", quoted(&named)), |card| {
        let unwanted = &named_keys & &tags::keys(card.tags());
        let mut after = card.state.clone();
        after.manual_tags.retain(|tag| !unwanted.contains(&tags::key(tag)));
        after.content = tags::remove_inline(&after.content, &unwanted);
        for (id, value) in &card.state.fields {
            if let Some(text) = value.as_str() {
                after.set_field(id, tags::remove_inline(text, &unwanted).into());
            }
        }
        let left = present::tags_after(card, &after);
        match left.iter().find(|tag| unwanted.contains(&tags::key(tag))) {
            None => Ok(after),
            Some(tag) => Err(Error::invalid(format!(
                "The tag '{tag}' cannot be removed from card {}: it comes from its template, or is \
                 written in a way that only an edit of the text can change.",
                card.id
            ))),
        }
    })
}

fn preview(
    mochi: &Mochi,
    call: &Call,
    ids: &[Id],
    action: &str,
    retag: impl Fn(&Card) -> Result<CardState>,
) -> Result<Reply> {
    let mut session = Session::planning(mochi, call)?;
    let (mut steps, mut updates, mut text_edits) = (Vec::new(), Vec::<Value>::new(), Vec::new());
    for card in session.cards(ids)? {
        let after = retag(&card)?;
        if after.text() != card.state.text() {
            let template = session.template_of(&after)?;
            let difference = present::difference(&card.state, &after, template.as_ref());
            text_edits.push(format!(
                "Text of card {}:\n{}",
                card.id,
                abridged(&difference, DIFF_IN_A_LIST)
            ));
        }
        let new_tags = present::tags_after(&card, &after);
        updates.push(json!({"cardId": card.id, "oldTags": card.tags(), "newTags": new_tags}));
        steps.push(Step::card_becomes(&card, after));
    }
    let changed = steps.iter().filter(|step| step.changes_anything()).count();
    let summary = format!("{action} {}", counted(changed, "card"));
    let preview = format!("{summary}\n\n{}", listed(text_edits.into_iter(), PAGE_BYTES / 2)?);
    let room = PAGE_BYTES.saturating_sub(weight(&preview));
    let (_, kept) = fitting(updates.iter().take(UPDATES_SHOWN), room)?;
    let omitted = updates.split_off(kept).len();
    let mut shown =
        json!({"preview": preview.trim_end(), "updates": updates, "hasChanges": changed > 0});
    add_if(&mut shown, omitted > 0, "moreUpdates", omitted);
    Reply::json(&joined(shown, apply::TAGS.hold(&mut session, summary, steps)?))
}
