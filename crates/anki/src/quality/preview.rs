//! `preview_note`

use cardwright_core::{Error, Result};
use cardwright_server::{Effect, Reply};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::rules;
use crate::collection::{Note, NoteId, NoteTypeId, Session};
use crate::content::layout::Layout;
use crate::content::{self, Format, cloze, stored};
use crate::declare::Declaration;
use crate::media::missing_notice;
use crate::paging::{PAGE_BYTES, cut_to};
use crate::render::{self, Sides};
use crate::views;

pub const PREVIEW_NOTE: Declaration = Declaration::new(
    "preview_note",
    Effect::Read,
    "Show each card's two sides as text, and any defects, for a saved note or \
     for model_name and fields. Saves nothing.",
    |tool| tool.reads(preview_note).view(views::CARD),
);

const MOST_CARDS: usize = 20;
/// What all sides together may weigh.
const SIDES_ROOM: usize = PAGE_BYTES * 4 / 5;

#[derive(Deserialize, JsonSchema)]
struct Input {
    /// A saved note; with fields, as it would be after that edit
    note_id: Option<NoteId>,
    #[schemars(extend("x-aliases" = ["note_type"]))]
    model_name: Option<String>,
    #[serde(default)]
    fields: std::collections::BTreeMap<String, String>,
    #[serde(default)]
    format: Format,
    /// For the card view.
    #[serde(default)]
    #[schemars(extend("x-unlisted" = true))]
    html: bool,
}

struct Card {
    name: String,
    ordinal: u16,
    sides: Sides,
}

fn preview_note(session: &Session, input: Input) -> Result<Reply> {
    let types = session.note_types()?;
    let saved = input.note_id.map(|id| session.note(id)).transpose()?;
    let note_type = match &saved {
        Some(note) => types.get(note.content.note_type)?,
        None if input.fields.is_empty() => {
            return Err(Error::invalid("Give note_id, or model_name and fields."));
        }
        None => {
            let has_deletion = input.fields.values().any(|text| text.contains("{{c"));
            let usual = if has_deletion { "Cloze" } else { "Basic" };
            types.find(&session.lease, input.model_name.as_deref().unwrap_or(usual))?
        }
    };
    let mut fields = saved.as_ref().map(|note| note.content.fields.clone()).unwrap_or_default();
    fields.resize(note_type.fields.len(), String::new());
    let mut repairs = Vec::new();
    for (name, text) in &input.fields {
        let field = &mut fields[note_type.field(&session.lease, name)?];
        let prepared =
            content::prepare_field(text, input.format, field).map_err(|error| error.about(name))?;
        repairs.extend(prepared.repairs.into_iter().map(|repair| format!("{name}: {repair}")));
        *field = prepared.html;
    }
    let fields: Vec<&str> = fields.iter().map(String::as_str).collect();
    let definition = stored::definition(&session.lease, note_type.id)?;
    let layout = Layout::of(&definition);
    let (cards, total) = match &saved {
        Some(note) if input.fields.is_empty() => saved_cards(session, &definition, note)?,
        _ => {
            let (cloze_fields, others) = layout.split_cloze(&fields);
            cloze::check_supported(session.lease.anki_version(), &cloze_fields)?;
            content::check_cloze(layout.is_cloze, &cloze_fields, &others)?;
            unsaved_cards(session, note_type.id, &definition, &fields)?
        }
    };
    if input.html {
        let face = |Card { name, ordinal, sides }: &Card| {
            views::Face::new(
                name,
                (*ordinal).into(),
                &sides.question_html,
                &sides.answer_html,
                &sides.css,
            )
        };
        return Reply::json(&json!({"faces": cards.iter().map(face).collect::<Vec<_>>()}));
    }

    let room = SIDES_ROOM / (2 * cards.len().max(2));
    let shown = cards.iter().map(|Card { name, sides, .. }| {
        json!({"name": name, "question": cut_to(&sides.question(), room), "answer": cut_to(&sides.answer(), room)})
    });
    let mut result = json!({"model_name": note_type.name, "cards": shown.collect::<Value>()});
    let mut warnings: Vec<String> =
        rules::defects(&layout, &fields).iter().map(|defect| defect.advice().to_owned()).collect();
    warnings.extend(missing_notice(session, "", &fields.concat())?);
    if total > cards.len() {
        warnings.push(format!("These are the first {MOST_CARDS} of {total} cards."));
    }
    for (key, sentences) in [("repairs", repairs), ("warnings", warnings)] {
        if !sentences.is_empty() {
            result[key] = sentences.into();
        }
    }
    Reply::json(&result)
}

fn saved_cards(session: &Session, definition: &Value, note: &Note) -> Result<(Vec<Card>, usize)> {
    let mut cards = session.cards_of(std::slice::from_ref(note))?;
    cards.sort_by_key(|card| card.ordinal);
    let rendered = cards.iter().take(MOST_CARDS).map(|card| {
        let ordinal = u16::try_from(card.ordinal).unwrap_or_default();
        Ok(Card {
            name: card_name(definition, ordinal),
            ordinal,
            sides: render::saved_card(&session.lease, card.id.0)?,
        })
    });
    Ok((rendered.collect::<Result<_>>()?, cards.len()))
}

fn unsaved_cards(
    session: &Session,
    note_type: NoteTypeId,
    definition: &Value,
    fields: &[&str],
) -> Result<(Vec<Card>, usize)> {
    let templates = definition["templates"].as_array().map_or(&[][..], Vec::as_slice);
    let is_cloze = definition["config"]["kind"] == 1;
    let ordinals: Vec<u16> = if is_cloze {
        let deletions: Vec<_> = fields.iter().flat_map(|field| cloze::deletions(field)).collect();
        cloze::card_numbers(&deletions).into_iter().map(|number| number - 1).collect()
    } else {
        (0..).take(templates.len()).collect()
    };
    let (mut cards, mut total) = (Vec::new(), 0);
    for ordinal in ordinals {
        if is_cloze && cards.len() == MOST_CARDS {
            total += 1;
            continue;
        }
        let template = &definition["templates"][if is_cloze { 0 } else { usize::from(ordinal) }];
        let sides = render::unsaved_card(&session.lease, note_type.0, template, ordinal, fields)?;
        total += usize::from(!sides.is_empty);
        if !sides.is_empty && cards.len() < MOST_CARDS {
            cards.push(Card { name: card_name(definition, ordinal), ordinal, sides });
        }
    }
    if cards.is_empty() {
        return Err(Error::invalid(
            "These fields would make no card, because every front is blank. Fill in the first field.",
        ));
    }
    Ok((cards, total))
}

fn card_name(definition: &Value, ordinal: u16) -> String {
    if definition["config"]["kind"] == 1 {
        return format!("Cloze {}", u32::from(ordinal) + 1);
    }
    definition["templates"][usize::from(ordinal)]["name"].as_str().unwrap_or_default().to_owned()
}
