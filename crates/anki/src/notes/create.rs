//! Adding notes.

use cardwright_core::names::{counted, some_of};
use cardwright_core::{Error, ErrorKind, Result};
use cardwright_server::Effect;
use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::Deserialize;

use super::created::{Report, answer_ids, answer_note};
use super::draft::pairs;
use super::{Draft, Duplicates, Fields, Likeness, Original};
use crate::collection::plan::{NewNote, Plan, Step};
use crate::collection::{DeckId, NoteType, NoteTypes, Session};
use crate::content::Format;
use crate::declare::Declaration;

pub const CREATE_NOTE: Declaration = Declaration::new(
    "create_note",
    Effect::Add,
    "Add one note to an existing deck. An exact duplicate is refused.",
    |tool| tool.writes(create_note),
)
.finished_by(answer_note);

pub const CREATE_NOTES: Declaration = Declaration::new(
    "create_notes",
    Effect::Add,
    "Add up to 10,000 notes of any type, creating decks as needed. Faulty notes and exact \
     duplicates are skipped and listed in `errors`, so resending is harmless. Cloze: {{c1::answer}}.",
    |tool| tool.writes(create_notes),
)
.finished_by(answer_ids);

/// Beyond this many, the same few notices only repeat.
const MOST_NOTICES: usize = 100;

#[derive(Deserialize, JsonSchema)]
struct One {
    /// Note type, such as Basic or Cloze
    #[schemars(extend("x-aliases" = ["note_type"]))]
    model_name: String,
    /// Text by field name
    fields: Fields,
    #[schemars(extend("x-aliases" = ["deck"]))]
    deck_name: String,
    tags: Option<Vec<String>>,
    format: Option<Format>,
    allow_duplicate: Option<bool>,
}

#[derive(Deserialize, JsonSchema)]
struct Batch {
    #[schemars(length(min = 1, max = 10_000))]
    notes: Vec<Item>,
    /// For notes that name none
    #[schemars(extend("x-aliases" = ["deck_name"]))]
    deck: Option<String>,
    #[schemars(extend("x-aliases" = ["model_name"], "x-unlisted" = true))]
    note_type: Option<String>,
    format: Option<Format>,
    allow_duplicate: Option<bool>,
    /// For scripts, which need every id.
    #[serde(default)]
    #[schemars(extend("x-unlisted" = true))]
    whole: bool,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Item {
    /// Basic (default), Cloze or any other
    #[schemars(extend("x-aliases" = ["model_name"]))]
    note_type: Option<String>,
    #[schemars(extend("x-aliases" = ["deck_name"]))]
    deck: Option<String>,
    /// Text by field name; or use front and back (Basic), text and backExtra (Cloze)
    fields: Option<Fields>,
    front: Option<String>,
    back: Option<String>,
    text: Option<String>,
    back_extra: Option<String>,
    tags: Option<Vec<String>>,
    #[schemars(extend("x-unlisted" = true))]
    format: Option<Format>,
    #[schemars(extend("x-unlisted" = true))]
    allow_duplicate: Option<bool>,
}

impl Item {
    fn given_fields(&self) -> impl Iterator<Item = (&str, &str)> {
        let shorthand = [
            ("Front", &self.front),
            ("Back", &self.back),
            ("Text", &self.text),
            ("Back Extra", &self.back_extra),
        ];
        // Models fill the shorthand of the other note type with "".
        let filled = shorthand.into_iter().filter_map(|(name, text)| Some((name, given(text)?)));
        self.fields.iter().flat_map(pairs).chain(filled)
    }

    fn draft<'a>(
        &self,
        session: &'a Session,
        note_type: &'a NoteType,
        format: Format,
    ) -> Result<Draft<'a>> {
        session.policy.check_note_type(&note_type.name)?;
        let mut draft = Draft::blank(session, note_type);
        draft.set_fields(self.given_fields(), self.format.unwrap_or(format))?;
        draft.set_tags(self.tags.as_deref().unwrap_or_default())?;
        draft.check(&draft.content)?;
        Ok(draft)
    }
}

fn given(text: &Option<String>) -> Option<&str> {
    text.as_deref().filter(|text| !text.is_empty())
}

fn create_note(session: &Session, input: One) -> Result<Plan> {
    let (decks, types) = (session.decks()?, session.note_types()?);
    let deck = decks.find(decks.name_for_adding(Some(&input.deck_name))).map_err(|error| {
        match error.kind {
            ErrorKind::NotFound => {
                Error::not_found(format!("{error} create_deck makes a new one."))
            }
            _ => error,
        }
    })?;
    let mut plan = Plan::new(format!("Add 1 note to '{}'", deck.name));
    let deck = plan.destination(session, &deck.name)?;
    let item = Item { fields: Some(input.fields), tags: input.tags, ..Item::default() };
    let note_type = types.find(&session.lease, &input.model_name)?;
    let Draft { content, notices, .. } =
        item.draft(session, note_type, input.format.unwrap_or_default())?;
    plan.notices = notices;
    match Duplicates::for_batch(session, [&content].into_iter())?.judge(&content, 0) {
        Likeness::Same(original) if input.allow_duplicate != Some(true) => {
            return Err(Error::conflict(format!("Not added: {}", duplicate_of(original))));
        }
        Likeness::SameFront(original) => plan.notice(same_front_as(original)),
        _ => {}
    }
    plan.step(Step::AddNotes(vec![NewNote { deck, content }]));
    Ok(plan)
}

fn create_notes(session: &Session, batch: Batch) -> Result<Plan> {
    let (decks, types) = (session.decks()?, session.note_types()?);
    let mut plan = Plan::new("");
    let mut chosen_types = FxHashMap::default();
    let mut drafts = Vec::new();
    for item in &batch.notes {
        let implied = if given(&item.text).is_some() { "Cloze" } else { "Basic" };
        let name = given(&item.note_type).or(given(&batch.note_type)).unwrap_or(implied);
        let note_type = chosen_types
            .entry(name)
            .or_insert_with(|| choose_type(session, &types, name, &mut plan));
        drafts.push(
            note_type
                .clone()
                .and_then(|kind| item.draft(session, kind, batch.format.unwrap_or_default())),
        );
    }
    let contents = drafts.iter().flatten().map(|draft| &draft.content);
    let mut duplicates = Duplicates::for_batch(session, contents)?;

    let (mut notes, mut errors) = (Vec::new(), Vec::new());
    let mut report = Report { pending_ids: Vec::new(), is_whole: batch.whole };
    let mut created_as: FxHashMap<usize, usize> = FxHashMap::default();
    let mut destinations: FxHashMap<&str, DeckId> = FxHashMap::default();
    for (number, (item, draft)) in (1..).zip(batch.notes.iter().zip(drafts)) {
        let deck_name = decks.name_for_adding(given(&item.deck).or(given(&batch.deck)));
        let accept = |mut draft: Draft| {
            if !destinations.contains_key(deck_name) {
                // Tried apart first, so that a note that is skipped leaves no new deck.
                Plan::new("").destination(session, deck_name)?;
            }
            match duplicates.judge(&draft.content, number) {
                Likeness::Same(original)
                    if item.allow_duplicate.or(batch.allow_duplicate) != Some(true) =>
                {
                    if let Original::InBatch(first) = original {
                        report
                            .pending_ids
                            .extend(created_as.get(&first).map(|index| (errors.len(), *index)));
                    }
                    return Err(Error::conflict(duplicate_of(original)));
                }
                Likeness::SameFront(original) => draft.notices.push(same_front_as(original)),
                _ => {}
            }
            if !destinations.contains_key(deck_name) {
                destinations.insert(deck_name, plan.destination(session, deck_name)?);
            }
            plan.notices
                .extend(draft.notices.iter().map(|notice| format!("Note {number}: {notice}")));
            Ok(NewNote { deck: destinations[deck_name], content: draft.content })
        };
        match draft.and_then(accept) {
            Ok(note) => {
                created_as.insert(number, notes.len());
                notes.push(note);
            }
            Err(error)
                if matches!(
                    error.kind,
                    ErrorKind::Invalid | ErrorKind::NotFound | ErrorKind::Conflict
                ) =>
            {
                errors.push(format!("Note {number}: {error}"));
            }
            Err(error) => return Err(error.about(format_args!("No note was added. Note {number}"))),
        }
    }
    plan.shorten_notices(MOST_NOTICES);
    plan.notice_new_decks(&decks);
    let mut names: Vec<String> = destinations.keys().map(|name| format!("'{name}'")).collect();
    names.sort();
    plan.summary = format!("Add {} to {}", counted(notes.len(), "note"), some_of(&names));
    report.add_to(&mut plan, errors);
    plan.step(Step::AddNotes(notes));
    Ok(plan)
}

fn choose_type<'a>(
    session: &Session,
    types: &'a NoteTypes,
    name: &str,
    plan: &mut Plan,
) -> Result<&'a NoteType> {
    let note_type = types.find(&session.lease, name)?;
    if types.named(name).is_none() {
        plan.notice(format!("'{name}' is called '{}' in this collection.", note_type.name));
    }
    Ok(note_type)
}

fn name_of(original: Original) -> String {
    match original {
        Original::Stored(id) => format!("note {id}"),
        Original::InBatch(number) => format!("note {number} of this batch"),
    }
}

fn duplicate_of(original: Original) -> String {
    format!("duplicate of {}; allow_duplicate adds it anyway", name_of(original))
}

fn same_front_as(original: Original) -> String {
    format!("Added, though {} has the same first field.", name_of(original))
}
