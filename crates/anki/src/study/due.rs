//! `get_due_cards`

use cardwright_core::Result;
use cardwright_core::system::now_millis;
use cardwright_server::{Call, Effect, Reply};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::queue::{Entry, Queues};
use super::scheduler::{Kind, States};
use super::sides::{Intervals, Sides};
use super::{handouts, named};
use crate::collection::{CardId, NoteId, Session};
use crate::decks::Left;
use crate::declare::Declaration;
use crate::notes::brief;
use crate::paging::weight;
use crate::{Anki, views};

/// What is asked can stand at the very end of a long passage.
const SIDE_CHARS: usize = 10_000;
/// Keeps a reply well within what clients accept. Fields are left out before cards are.
const TEXT_BYTES: usize = 20_000;
const FIELD_BYTES: usize = 15_000;
const MOST_SKIPPED: usize = 1_000;

pub const GET_DUE_CARDS: Declaration = Declaration::new(
    "get_due_cards",
    Effect::Read,
    "The next cards to study, in the order and limits of Anki's scheduler, with \
     question, answer and the interval of each rating. A second block counts what is left today.",
    |tool| tool.runs(get_due_cards).view(views::CARD),
);

#[derive(Deserialize, JsonSchema)]
struct Arguments {
    #[schemars(extend("x-aliases" = ["deck_name"]))]
    deck: Option<String>,
    #[serde(default = "twenty")]
    #[schemars(range(min = 1, max = 100))]
    limit: usize,
    /// For quizzing: hold answers back for get_card
    #[serde(default)]
    question_only: bool,
    /// Skip questions that need a picture or sound
    #[serde(default)]
    skip_media: bool,
}

fn twenty() -> usize {
    20
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct DueCard<'a> {
    card_id: CardId,
    note_id: NoteId,
    deck_name: &'a str,
    model_name: &'a str,
    state: Kind,
    question: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    answer: Option<&'a str>,
    next: &'a Intervals,
    #[serde(skip_serializing_if = "Option::is_none")]
    fields: Option<Value>,
    /// Tags often name the very thing that is asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    tags: Option<Value>,
    due: i64,
    interval: i64,
    ease: i64,
}

#[derive(Serialize)]
struct Remaining {
    #[serde(flatten)]
    counts: Left,
    #[serde(skip_serializing_if = "Option::is_none")]
    skipped: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    note: Option<String>,
}

struct Chosen {
    card: CardId,
    kind: Kind,
    states: States,
    sides: Sides,
    next: Intervals,
}

fn get_due_cards(anki: &Anki, _: &Call, arguments: Arguments) -> Result<Reply> {
    let session = &anki.collection.session()?;
    session.require_current_scheduler()?;
    session.today()?;
    let (decks, note_types) = (session.decks()?, session.note_types()?);
    let deck = named(&arguments.deck).map(|name| decks.find(name)).transpose()?;
    let mut queues = Queues::current(anki.queues.take(), session, deck)?;
    let Choice { chosen, skipped, text_weight } = choose(session, &mut queues, &arguments)?;
    let (counts, next_learning_at) = (queues.counts(), queues.next_learning_at);
    anki.queues.keep(Some(queues));

    let (cards, notes) = session.visible_cards(&Vec::from_iter(chosen.iter().map(|it| it.card)))?;
    // The last card may have taken more than was left for it.
    let mut room_for_fields = FIELD_BYTES.saturating_sub(text_weight.saturating_sub(TEXT_BYTES));
    let (mut shown, mut handed_out) = (Vec::new(), Vec::new());
    for Chosen { card, kind, states, sides, next } in &chosen {
        let Some(card) = cards.iter().find(|it| it.id == *card) else { continue };
        let Some(note) = notes.iter().find(|note| note.id == card.note_id) else { continue };
        let note_type = note_types.get(note.content.note_type)?;
        let reveals = !arguments.question_only;
        let mut content = Value::Null;
        if reveals && room_for_fields > 0 {
            let whole = brief(session, note)?;
            let left = room_for_fields.checked_sub(weight(&whole.to_string()));
            (content, room_for_fields) = left.map_or((Value::Null, 0), |left| (whole, left));
        }
        handed_out.push((card, states));
        shown.push(DueCard {
            card_id: card.id,
            note_id: note.id,
            deck_name: decks.name_of(card.home()),
            model_name: &note_type.name,
            state: *kind,
            question: &sides.question,
            answer: reveals.then_some(&sides.answer),
            next,
            fields: content.get_mut("fields").map(Value::take),
            tags: content.get_mut("tags").map(Value::take),
            due: card.due,
            interval: card.interval,
            ease: card.ease,
        });
    }
    if session.policy.check_write().is_ok() && !handed_out.is_empty() {
        handouts::record(session, session.options_fingerprint()?, &handed_out)?;
    }

    let note = match next_learning_at {
        _ if !arguments.question_only && shown.iter().any(|card| card.fields.is_none()) => {
            Some("Some cards' fields and tags were left out for length: get_note has them.".into())
        }
        Some(due) if shown.is_empty() => {
            let minutes = (due - now_millis() / 1000) / 60 + 1;
            Some(format!("The next learning card is due in {minutes} min."))
        }
        _ => None,
    };
    Reply::json(&shown)?.and_json(&Remaining {
        counts,
        skipped: (skipped > 0).then_some(skipped),
        note,
    })
}

/// The cards to hand out, and how many before them were skipped.
struct Choice {
    chosen: Vec<Chosen>,
    skipped: usize,
    text_weight: usize,
}

fn choose(session: &Session, queues: &mut Queues, arguments: &Arguments) -> Result<Choice> {
    let (mut chosen, mut skipped, mut bytes) = (Vec::new(), 0, 0);
    queues.walk(session, arguments.limit, |entries| {
        render(session, entries)?;
        for entry in entries {
            let Some((sides, next)) = entry.shown.clone() else { continue };
            if arguments.skip_media && sides.needs_media {
                skipped += 1;
            } else {
                let answer = if arguments.question_only { "" } else { &sides.answer };
                bytes += weight(&sides.question) + weight(answer);
                let (card, kind, states) = (entry.card, entry.kind, entry.states.clone());
                chosen.push(Chosen { card, kind, states, sides, next });
            }
            if chosen.len() == arguments.limit || bytes >= TEXT_BYTES || skipped == MOST_SKIPPED {
                return Ok(false);
            }
        }
        Ok(true)
    })?;
    Ok(Choice { chosen, skipped, text_weight: bytes })
}

/// Fills in what is shown of the cards that are handed out for the first time.
fn render(session: &Session, entries: &mut [&mut Entry]) -> Result<()> {
    let fresh = Vec::from_iter(entries.iter_mut().filter(|entry| entry.shown.is_none()));
    let sides =
        Sides::of_each(session, &Vec::from_iter(fresh.iter().map(|it| it.card)), SIDE_CHARS)?;
    let intervals = Intervals::of_each(session, fresh.iter().map(|entry| &entry.states))?;
    for (entry, shown) in fresh.into_iter().zip(sides.into_iter().zip(intervals)) {
        entry.shown = Some(shown);
    }
    Ok(())
}
