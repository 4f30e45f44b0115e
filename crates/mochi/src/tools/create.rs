//! Previewing new cards.

use std::collections::HashMap;

use cardwright_core::changes::Proposal;
use cardwright_core::names::{self, counted, fold};
use cardwright_core::room::{PAGE_BYTES, cut_to, fitting, weight};
use cardwright_core::{Error, Result};
use cardwright_server::{Call, Effect, Reply, Tool};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::compose::{Fields, set_fields, set_manual_tags};
use super::outcome::{SHOWN_IN_PREVIEW, joined, listed};
use super::{LARGEST_BATCH, apply};
use crate::Mochi;
use crate::api::{Card, CardState, Id, Template};
use crate::changes::Step;
use crate::markdown::cut;
use crate::mirror::{Need, View};
use crate::present::{self, SNIPPET, add_if};
use crate::session::Session;

const SIMILAR_SHOWN: usize = 3;
const LEAST_SIMILARITY: f32 = 0.6;
const CARD_IN_A_LIST: usize = 400;
/// The rest is for warnings of similar cards.
const PREVIEW_ROOM: usize = PAGE_BYTES * 3 / 4;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Destination {
    deck_id: Option<Id>,
    /// The deck's name, in place of deckId.
    deck: Option<String>,
    /// Name or id, for cards given as fields. Default: the deck's template.
    #[schemars(extend("x-aliases" = ["templateId"]))]
    template: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
struct NewCard {
    /// Markdown, with a line of --- between sides.
    content: Option<String>,
    /// Values by field name, in place of content.
    fields: Option<Fields>,
    tags: Option<Vec<String>>,
}

#[derive(Deserialize, JsonSchema)]
struct CreateOne {
    #[serde(flatten)]
    destination: Destination,
    #[serde(flatten)]
    card: NewCard,
}

#[derive(Deserialize, JsonSchema)]
struct CreateMany {
    #[serde(flatten)]
    destination: Destination,
    #[schemars(length(min = 1, max = LARGEST_BATCH))]
    cards: Vec<NewCard>,
    /// Added to every card.
    tags: Option<Vec<String>>,
}

/// A destination, looked up.
struct Target {
    deck: Id,
    label: String,
    template: Option<Template>,
    template_was_named: bool,
}

pub fn tools() -> Vec<Tool<Mochi>> {
    let one = "Preview a new card, plain or from a template. Warns of similar cards.";
    let many = "Preview many new cards for one deck. Warns of similar cards.";
    vec![
        Tool::new("create_card_preview", Effect::Read, one, preview_one),
        Tool::new("create_cards_preview", Effect::Read, many, preview_many),
    ]
}

fn preview_one(mochi: &Mochi, call: &Call, new: CreateOne) -> Result<Reply> {
    let mut session = Session::planning(mochi, call)?;
    let target = Target::find(&mut session, &new.destination, new.card.has_fields())?;
    let state = target.card(new.card, &[])?;
    let summary = format!("Add a card to '{}'", target.label);
    let preview = format!("{summary}:\n{}", target.show(&state));
    let mut shown = json!({"preview": cut_to(&preview, PREVIEW_ROOM)});
    let steps = vec![Step::CreateCard { id: None, state: state.clone() }];
    let ticket = apply::CREATE.hold(&mut session, summary, steps)?;
    for similar in similar_to(&mut session, &[state], &mut shown) {
        add_if(&mut shown, !similar.is_empty(), "similar", similar);
    }
    Reply::json(&joined(shown, ticket))
}

fn preview_many(mochi: &Mochi, call: &Call, new: CreateMany) -> Result<Reply> {
    let mut session = Session::planning(mochi, call)?;
    let has_fields = new.cards.iter().any(NewCard::has_fields);
    let target = Target::find(&mut session, &new.destination, has_fields)?;
    let shared_tags = new.tags.unwrap_or_default();
    let states = new.cards.into_iter().zip(1..).map(|(card, number): (_, usize)| {
        target.card(card, &shared_tags).map_err(|error| error.about(format!("Card {number}")))
    });
    let states = states.collect::<Result<Vec<_>>>()?;

    let summary = format!("Add {} to '{}'", counted(states.len(), "card"), target.label);
    let entries = states.iter().enumerate().map(|(index, state)| {
        format!("{}. {}", index + 1, cut(&target.show(state), CARD_IN_A_LIST))
    });
    let preview = format!("{summary}:\n\n{}", listed(entries, PREVIEW_ROOM)?);
    let room_for_warnings = PAGE_BYTES.saturating_sub(weight(&preview));
    let mut shown = json!({"preview": preview});
    let steps = states.iter().map(|state| Step::CreateCard { id: None, state: state.clone() });
    let proposal = Proposal::new("create_cards", summary, steps.collect::<Vec<_>>().into());
    let ticket = session.hold(&proposal, "apply_change")?;

    let mut first_with_text = HashMap::new();
    let mut warnings = Vec::new();
    let similar = similar_to(&mut session, &states, &mut shown);
    for ((state, similar), number) in states.iter().zip(similar).zip(1_usize..) {
        let first = *first_with_text.entry(fold(&state.text())).or_insert(number);
        if first != number {
            warnings.push(json!({"card": number, "repeatsCard": first}));
        } else if !similar.is_empty() {
            warnings.push(json!({"card": number, "existing": similar}));
        }
    }
    let (_, kept) = fitting(warnings.iter().take(SHOWN_IN_PREVIEW), room_for_warnings)?;
    add_if(&mut shown, warnings.len() > kept, "similarCount", warnings.len());
    warnings.truncate(kept);
    add_if(&mut shown, !warnings.is_empty(), "similar", warnings);
    Reply::json(&joined(shown, ticket))
}

/// For each new card, the existing ones like it. A mirror that lags adds a warning to `shown`.
fn similar_to(session: &mut Session, cards: &[CardState], shown: &mut Value) -> Vec<Vec<Value>> {
    let mirror = &session.mochi.mirror;
    let answer = |view: &View| (similar_in(view, cards), view.caveat());
    let found =
        mirror.view(session, Need::Hint).and_then(|it| mirror.disclose(session, it, answer));
    let (similar, caveat) =
        found.unwrap_or_else(|error| (vec![Vec::new(); cards.len()], Some(error.message)));
    if let Some(caveat) = caveat {
        shown["warning"] = json!(format!("The check for similar cards is incomplete. {caveat}"));
    }
    similar
}

/// Those that no preview has room for are null, and so need no checking.
fn similar_in(view: &View, cards: &[CardState]) -> Vec<Vec<Value>> {
    let describe = |card: &Card| {
        let preview = cut(&card.state.text(), SNIPPET);
        json!({"id": card.id, "deckId": card.state.deck_id, "preview": preview})
    };
    let mut warnings = 0;
    let similar = |new: &CardState| {
        let mut hits = view.ranked(&new.text(), SIMILAR_SHOWN, |entry| !view.is_trashed(entry));
        hits.retain(|(_, score)| *score >= LEAST_SIMILARITY);
        warnings += usize::from(!hits.is_empty());
        let shown = |entry| (warnings <= SHOWN_IN_PREVIEW).then(|| describe(view.reveal(entry)));
        hits.into_iter().map(|(entry, _)| shown(entry).into()).collect()
    };
    cards.iter().map(similar).collect()
}

impl NewCard {
    fn has_fields(&self) -> bool {
        self.fields.as_ref().is_some_and(|fields| !fields.is_empty())
    }
}

impl Target {
    fn find(session: &mut Session, destination: &Destination, has_fields: bool) -> Result<Self> {
        let node = match (&destination.deck_id, &destination.deck) {
            (Some(id), None) => session.deck(id)?,
            (None, Some(name)) => session.every_deck()?.find(name)?,
            _ => return Err(Error::invalid("Give the deck as either deckId or deck (its name).")),
        };
        let (deck, label) = (node.deck.id.clone(), node.label.clone());
        let default = node.deck.template_id.as_ref().filter(|_| has_fields).map(Id::to_string);
        let wanted = destination.template.clone().or(default);
        let template = wanted.map(|wanted| session.template_named(&wanted)).transpose()?;
        if template.is_none() && has_fields {
            let templates = session.mochi.api.all::<Template>()?;
            return Err(Error::invalid(format!(
                "'{label}' has no template of its own. Give content for a plain card, or a \
                 template from: [{}].",
                names::quoted(templates.iter().map(|template| &template.name))
            )));
        }
        Ok(Self { deck, label, template, template_was_named: destination.template.is_some() })
    }

    fn card(&self, new: NewCard, shared_tags: &[String]) -> Result<CardState> {
        let mut card = CardState { deck_id: Some(self.deck.clone()), ..CardState::default() };
        let template = self.template.as_ref().filter(|_| new.has_fields());
        let content = new.content.filter(|content| !content.trim().is_empty());
        match (content, new.fields.zip(template)) {
            (Some(content), None) if !self.template_was_named => card.content = content,
            (None, Some((fields, template))) => {
                card.template_id = Some(template.id.clone());
                set_fields(&mut card, template, fields)?;
            }
            (None, None) => {}
            _ => {
                return Err(Error::invalid(
                    "A template card shows its fields, not its content. Give fields alone, or \
                     content without a template.",
                ));
            }
        }
        if card.is_blank() {
            return Err(Error::invalid("The card is empty. Give content or fields."));
        }
        set_manual_tags(&mut card, &[shared_tags, &new.tags.unwrap_or_default()].concat())?;
        Ok(card)
    }

    fn show(&self, card: &CardState) -> String {
        let mut shown = present::body(card, self.template.as_ref());
        if !card.manual_tags.is_empty() {
            shown += &format!("\nTags: {}", card.manual_tags.join(", "));
        }
        shown
    }
}
