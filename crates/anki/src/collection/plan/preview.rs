//! What a waiting plan would do, in counts and a few examples.

use std::collections::BTreeMap;

use cardwright_core::{Result, diff, text};
use serde::Serialize;
use serde_json::{Map, Value, json};

use super::{NOTICE_ROOM, NewNote, NoteChange, Plan, Step, deck_id, deck_name};
use crate::collection::note;
use crate::collection::{Content, Decks, NoteId, NoteTypes, Session};

use crate::paging::{PAGE_BYTES, cut_errors, fitting, weight};

const SAMPLE_SIZE: usize = 8;
/// A batch of up to this many is shown whole, as people approve new cards one by one.
const SHOWN_NEW_NOTES: usize = 50;
const NEW_FIELD_CHARS: usize = 300;
const SAMPLE_ROOM: usize = PAGE_BYTES - NOTICE_ROOM;
const SHOWN_FIELDS: usize = 4;

#[derive(PartialEq, Serialize)]
struct Example {
    #[serde(skip_serializing_if = "Option::is_none")]
    note_id: Option<NoteId>,
    change: String,
}

impl Session<'_> {
    pub fn preview(&self, plan: &Plan) -> Result<Value> {
        let (decks, types) = (self.decks()?, self.note_types()?);
        let mut sample = Vec::new();
        for step in &plan.steps {
            sample.extend(examples(plan, step, &decks, &types)?);
        }
        let shown: Vec<NoteId> = sample.iter().filter_map(|example| example.note_id).collect();
        let others = plan.touched_notes().filter(|note| !shown.contains(&note.id));
        sample.extend(others.take(SAMPLE_SIZE).map(|note| about(note.id, note.content.title())));
        sample.truncate(if plan.only_adds_notes() { SHOWN_NEW_NOTES } else { SAMPLE_SIZE });

        sample.truncate(fitting(sample.iter(), SAMPLE_ROOM)?.1);

        let added = plan.steps.iter().map(|step| match step {
            Step::AddNotes(notes) => notes.len(),
            Step::ImportPackage(package) => package.guids.len(),
            _ => 0,
        });
        let counts = [
            ("new_notes", added.sum()),
            ("notes", plan.touched_notes().count()),
            ("cards", plan.cards.len()),
            ("decks", plan.decks.len()),
            (
                "new_decks",
                plan.new_decks
                    .iter()
                    .filter(|new| !crate::collection::deck_names::is_in_trash(&new.name))
                    .count(),
            ),
        ];
        let counts: Map<String, Value> = counts
            .into_iter()
            .filter(|(_, n)| *n > 0)
            .map(|(key, n)| (key.to_owned(), json!(n)))
            .collect();
        let mut preview = json!({"summary": plan.summary, "counts": counts, "sample": sample});
        if let Some(left_out) = plan.result.get("left_out") {
            preview["counts"]["left_out"] = left_out.clone();
        }
        let notices: Vec<_> =
            plan.lasting.iter().map(|lasting| &lasting.consequence).chain(&plan.notices).collect();
        if !notices.is_empty() {
            preview["notices"] = json!(notices);
        }
        if let Some(errors) = plan.result.get("errors").filter(|errors| **errors != json!([])) {
            let room = PAGE_BYTES.saturating_sub(weight(&preview.to_string()));
            preview["errors"] = errors.clone();
            cut_errors(&mut preview["errors"], room)?;
        }
        Ok(preview)
    }
}

fn readable(content: &Content) -> String {
    let filled = content.fields.iter().filter(|field| !field.is_empty()).take(SHOWN_FIELDS);
    let shown = filled.map(|field| diff::keep_ends(&text::plain(field), NEW_FIELD_CHARS));
    Vec::from_iter(shown).join(" | ")
}

fn about(id: NoteId, change: String) -> Example {
    Example { note_id: Some(id), change }
}

/// The cards of one note would each give the same line.
fn distinct(examples: impl Iterator<Item = Example>) -> Vec<Example> {
    let mut sample = Vec::new();
    for example in examples {
        if sample.len() == SAMPLE_SIZE {
            break;
        }
        sample.extend((!sample.contains(&example)).then_some(example));
    }
    sample
}

fn examples(plan: &Plan, step: &Step, decks: &Decks, types: &NoteTypes) -> Result<Vec<Example>> {
    let general = |change: String| Example { note_id: None, change };
    let noted = |id: &NoteId| note::among(&plan.notes, *id);
    let tagged = |ids: &[NoteId], change: String| -> Vec<Example> {
        let notes = ids.iter().take(SAMPLE_SIZE).filter_map(noted);
        notes
            .map(|note| about(note.id, format!("{} | tags: {change}", note.content.title())))
            .collect()
    };
    let moved = |card: &crate::collection::Card, to| {
        let title = note::among(&plan.owners, card.note_id).map(|note| note.content.title());
        let (from, to) = (decks.name_of(card.home()), plan.deck_name(decks, to));
        (from != to).then(|| {
            about(
                card.note_id,
                format!("{} | deck: [-{from}-]{{+{to}+}}", title.unwrap_or_default()),
            )
        })
    };
    let planned = |id| crate::collection::card::among(&plan.cards, id);
    Ok(match step {
        Step::AddNotes(notes) => {
            let count = if notes.len() <= SHOWN_NEW_NOTES { notes.len() } else { SAMPLE_SIZE };
            let show = |new: &NewNote| {
                let (deck, text) = (plan.deck_name(decks, new.deck), readable(&new.content));
                general(format!("New in '{deck}': {{+{text}+}}"))
            };
            notes.iter().take(count).map(show).collect()
        }
        Step::EditNotes(edits) => (edits.iter().take(SAMPLE_SIZE))
            .filter_map(|(id, after)| Some((noted(id)?, after)))
            .map(|(note, after)| Ok(about(note.id, edit(note.id, &note.content, after, types)?)))
            .collect::<Result<_>>()?,
        Step::AddTags(ids, tags) => tagged(ids, diff::words("", &tags.join(" "))),
        Step::RemoveTags(ids, tags) => tagged(ids, diff::words(&tags.join(" "), "")),
        Step::MoveCards(ids, to) => distinct(ids.iter().filter_map(|&id| moved(planned(id)?, *to))),
        Step::PutCards(cards) => {
            distinct(cards.iter().filter_map(|card| moved(planned(card.id)?, card.home())))
        }
        Step::ImportPackage(package) => {
            package.sample.iter().map(|text| general(format!("New: {text}"))).collect()
        }
        Step::PutNoteType { before, after } => {
            let [mut before, after] =
                [before, after].map(|it| BTreeMap::from_iter(super::note_type_parts(it)));
            let mut parts: Vec<_> = after
                .into_iter()
                .map(|(name, new)| (before.remove(&name).unwrap_or_default(), new, name))
                .collect();
            parts.extend(before.into_iter().map(|(name, old)| (old, String::new(), name)));
            parts.retain(|(old, new, _)| old != new);
            parts
                .iter()
                .map(|(old, new, name)| general(format!("{name}: {}", diff::words(old, new))))
                .collect()
        }
        Step::PutDeck(after) if !plan.is_study => {
            let text = |deck: &Value| {
                format!(
                    "{} | {}",
                    deck_name(deck),
                    deck["normal"]["description"].as_str().unwrap_or("")
                )
            };
            let before = plan.decks.iter().find(|deck| deck_id(deck) == deck_id(after));
            Vec::from_iter(before.map(|before| {
                general(format!("Deck: {}", diff::words(&text(before), &text(after))))
            }))
        }
        _ => Vec::new(),
    })
}

fn edit(id: NoteId, before: &Content, after: &Content, types: &NoteTypes) -> Result<String> {
    let mut parts = vec![before.title()];
    if let Some(NoteChange::Edited { fields, tags_added, tags_removed, .. }) =
        NoteChange::between(id, before, after, types)?
    {
        let shown = fields.iter().take(SHOWN_FIELDS);
        parts.extend(
            shown.map(|(name, before, after)| format!("{name}: {}", diff::words(before, after))),
        );
        parts.extend((fields.len() > SHOWN_FIELDS).then(|| "and more fields".to_owned()));
        if !tags_added.is_empty() || !tags_removed.is_empty() {
            parts.push(format!(
                "tags: {}",
                diff::words(&tags_removed.join(" "), &tags_added.join(" "))
            ));
        }
    }
    Ok(parts.join(" | "))
}
