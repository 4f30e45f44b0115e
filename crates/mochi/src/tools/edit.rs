//! Previewing edits to the text of cards.

use std::collections::HashSet;

use cardwright_core::names::{self, counted};
use cardwright_core::room::PAGE_BYTES;
use cardwright_core::{Error, Result, diff};
use cardwright_server::{Call, Effect, Reply, Tool};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::compose::{Fields, set_fields, set_manual_tags, shown_through};
use super::outcome::{DIFF_IN_A_LIST, joined, listed};
use super::{LARGEST_BATCH, apply, fit, shortened};
use crate::Mochi;
use crate::api::{Card, CardState, Id, Template};
use crate::changes::Step;
use crate::markdown::{sides, slots};
use crate::present::{self, add_if};
use crate::session::Session;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Rewrite {
    card_id: Id,
    /// The whole new Markdown.
    content: String,
    /// Replaces the manual tags. Omit to keep them.
    tags: Option<Vec<String>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Amend {
    card_id: Id,
    question: Option<String>,
    answer: Option<String>,
    /// For a template card: new values by field name.
    fields: Option<Fields>,
    /// Replaces the manual tags. Omit to keep them.
    tags: Option<Vec<String>>,
}

#[derive(Deserialize, JsonSchema)]
struct Rewrites {
    #[schemars(length(max = LARGEST_BATCH))]
    updates: Vec<Rewrite>,
}

struct Edit {
    card: Card,
    after: CardState,
    template: Option<Template>,
}

pub fn tools() -> Vec<Tool<Mochi>> {
    vec![
        Tool::new(
            "update_card_preview",
            Effect::Read,
            "Preview replacing a card's whole content.",
            |mochi, call, given| preview_one(mochi, call, |session| Edit::rewrite(session, given)),
        ),
        Tool::new(
            "update_card_fields_preview",
            Effect::Read,
            "Preview changing a card's question, answer, fields or tags. The rest is kept.",
            |mochi, call, given| preview_one(mochi, call, |session| Edit::amend(session, given)),
        ),
        Tool::new(
            "update_cards_batch_preview",
            Effect::Read,
            "Preview replacing the content of several cards.",
            preview_batch,
        ),
    ]
}

fn preview_one(
    mochi: &Mochi,
    call: &Call,
    plan: impl FnOnce(&mut Session) -> Result<Edit>,
) -> Result<Reply> {
    let mut session = Session::planning(mochi, call)?;
    let edit = plan(&mut session)?;
    let mut shown = json!({
        "original": present::body(&edit.card.state, edit.template.as_ref()),
        "proposed": present::body(&edit.after, edit.template.as_ref()),
        "diff": edit.difference(),
        "hasChanges": edit.has_changes(),
    });
    add_if(&mut shown, session.decks.is_trashed(&edit.card.state), "trashed", true);
    let summary = format!("Edit card {}", edit.card.id);
    fit::edit(joined(shown, apply::UPDATE.hold(&mut session, summary, vec![edit.step()])?))
}

fn preview_batch(mochi: &Mochi, call: &Call, Rewrites { updates }: Rewrites) -> Result<Reply> {
    let mut named = HashSet::new();
    if let Some(twice) = updates.iter().find(|update| !named.insert(&update.card_id)) {
        let id = &twice.card_id;
        return Err(Error::invalid(format!("Card {id} is named twice. Give one update a card.")));
    }
    let mut session = Session::planning(mochi, call)?;
    session.read_ahead(updates.iter().map(|update| &update.card_id))?;
    let mut edits = Vec::new();
    for update in updates {
        session.advance("Reading cards")?;
        edits.push(Edit::rewrite(&mut session, update)?);
    }
    let changed: Vec<&Edit> = edits.iter().filter(|edit| edit.has_changes()).collect();
    let summary = format!("Edit {}", counted(changed.len(), "card"));
    let entries = changed.iter().map(|edit| {
        format!("Card {}:\n{}", edit.card.id, diff::abridged(&edit.difference(), DIFF_IN_A_LIST))
    });
    let preview = format!("{summary}:\n\n{}", listed(entries, PAGE_BYTES)?);
    let shown = json!({"preview": preview, "hasChanges": !changed.is_empty()});
    let steps = edits.iter().map(Edit::step).collect();
    Reply::json(&joined(shown, apply::BATCH.hold(&mut session, summary, steps)?))
}

impl Edit {
    fn open(session: &mut Session, id: &Id) -> Result<Self> {
        let card = session.card(id)?;
        Ok(Self { after: card.state.clone(), template: session.template_of(&card.state)?, card })
    }

    fn rewrite(session: &mut Session, rewrite: Rewrite) -> Result<Self> {
        let mut edit = Self::open(session, &rewrite.card_id)?;
        if rewrite.content != edit.after.content {
            if let Some(template) = shown_through(&edit.card, edit.template.as_ref())? {
                return Err(edit.needs_fields(template, "does not show its content"));
            }
            edit.after.content = rewrite.content;
        }
        edit.finish(rewrite.tags)
    }

    fn amend(session: &mut Session, amend: Amend) -> Result<Self> {
        let mut edit = Self::open(session, &amend.card_id)?;
        for (index, side) in [amend.question, amend.answer].into_iter().enumerate() {
            side.map_or(Ok(()), |side| edit.set_side(index, side))?;
        }
        match (amend.fields, &edit.template) {
            (Some(fields), Some(template)) => set_fields(&mut edit.after, template, fields)?,
            (Some(fields), None) if !fields.is_empty() => {
                return Err(Error::invalid("This card has no template. Give question or answer."));
            }
            _ => {}
        }
        edit.finish(amend.tags)
    }

    fn set_side(&mut self, index: usize, text: String) -> Result<()> {
        let Some(template) = shown_through(&self.card, self.template.as_ref())? else {
            self.after.content = sides::replace(&self.after.content, index, &text)?;
            return Ok(());
        };
        match slots::by_side(template).get(index).map(Vec::as_slice) {
            Some([field]) => self.after.set_field(&field.id, text.into()),
            _ => return Err(self.needs_fields(template, "has no single field on that side")),
        }
        Ok(())
    }

    fn needs_fields(&self, template: &Template, because: &str) -> Error {
        Error::invalid(format!(
            "Card {} uses the template '{}', which {because}. Call update_card_fields_preview \
             with fields from: {}.",
            self.card.id,
            template.name,
            names::quoted(template.fields.iter().map(|field| &field.name))
        ))
    }

    fn finish(mut self, tags: Option<Vec<String>>) -> Result<Self> {
        if self.after.is_blank() && !self.card.state.is_blank() {
            return Err(Error::invalid(format!(
                "That would leave card {} empty. To remove it, use delete_card.",
                self.card.id
            )));
        }
        shortened::refuse_copy(&self.card, &self.after, self.template.as_ref())?;
        tags.map_or(Ok(()), |tags| set_manual_tags(&mut self.after, &tags))?;
        Ok(self)
    }

    fn has_changes(&self) -> bool {
        self.after != self.card.state
    }

    fn difference(&self) -> String {
        present::difference(&self.card.state, &self.after, self.template.as_ref())
    }

    fn step(&self) -> Step {
        Step::card_becomes(&self.card, self.after.clone())
    }
}
