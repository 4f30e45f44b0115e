//! `check_notes`

use std::collections::BTreeMap;

use cardwright_core::Result;
use cardwright_core::text::shorten;
use cardwright_server::{Effect, Reply};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::rules::{self, Defect};
use crate::collection::{DeckId, NoteId, NoteSelector, Session, id_list, split_tags};
use crate::content::stored::{self, Layouts, StoredNote};
use crate::content::{cloze, markup};
use crate::declare::Declaration;
use crate::media::MediaFolder;
use crate::paging::{PAGE_BYTES, fitting};
use crate::similarity::Fingerprint;
use crate::statistics::is_leech_tag;

pub const CHECK_NOTES: Declaration = Declaration::new(
    "check_notes",
    Effect::Read,
    "Summarise broken cards (blank_front, broken_cloze, missing_media…) and, as advice, \
     weak ones. Default: all notes.",
    |tool| tool.reads(check_notes).toolset("quality"),
);

const EXAMPLES: usize = 3;
const PAGE: usize = 100;
const MISSING_OR_HIDDEN: &str = "The file is not in the media folder, or a hidden note uses it too. \
    Leave the note as it is, and ask the person to run Tools > Check Media in Anki.";

#[derive(Deserialize, JsonSchema)]
struct Input {
    #[serde(flatten)]
    selector: NoteSelector,
    /// List the notes with this defect from the summary
    #[schemars(with = "Option<String>")]
    defect: Option<Defect>,
    #[serde(default)]
    offset: usize,
}

fn check_notes(session: &Session, input: Input) -> Result<Reply> {
    let layouts = session.mirrored::<Layouts>()?;
    let media = MediaFolder::list(session)?;
    let mut found = BTreeMap::<Defect, Vec<NoteId>>::new();
    let (mut contents, mut fronts) = (FxHashSet::default(), FxHashSet::default());
    let checked = stored::scan(session, &input.selector, |notes| {
        let inspect = |note: &StoredNote| {
            let (layout, fields) = (layouts.of(note.note_type), note.fields());
            let mut defects = rules::defects(layout, &fields);
            defects.extend(media.first_missing(&fields).map(|_| Defect::MissingMedia));
            let is_leech = split_tags(&note.tags).any(is_leech_tag);
            defects.extend(is_leech.then_some(Defect::Leech));
            (defects, Fingerprint::of(note, layout))
        };
        let inspected: Vec<_> = notes.par_iter().map(inspect).collect();
        for (note, (mut defects, print)) in notes.iter().zip(inspected) {
            if !contents.insert(print.whole) {
                defects.push(Defect::ExactDuplicate);
            } else if print.front.is_some_and(|front| !fronts.insert(front)) {
                defects.push(Defect::SameQuestion);
            }
            defects.into_iter().for_each(|defect| found.entry(defect).or_default().push(note.id));
        }
        let emptied = with_empty_cards(session, &layouts, notes)?;
        emptied.into_iter().for_each(|id| found.entry(Defect::EmptyCard).or_default().push(id));
        Ok(())
    })?;

    let report = |defect: Defect, ids: &[NoteId], offset: usize, count: usize| -> Result<Value> {
        let shown: Vec<NoteId> = ids.iter().copied().skip(offset).take(count).collect();
        let notes = session.visible_notes(&shown)?.into_iter().map(|note| {
            let fields: Vec<&str> = note.content.fields.iter().map(String::as_str).collect();
            let mut shown = json!({"id": note.id, "text": stored::summary(&fields, 100)});
            let culprit = match defect {
                Defect::MissingMedia => media.first_missing(&fields),
                Defect::TextLostAsHtml => {
                    fields.iter().find_map(|field| markup::lost_text(field)).map(str::to_owned)
                }
                _ => None,
            };
            if let Some(culprit) = culprit {
                shown["culprit"] = shorten(&culprit, 100).into();
            }
            shown
        });
        let may_be_hidden = defect == Defect::MissingMedia && session.decks()?.hides_any();
        let advice = if may_be_hidden { MISSING_OR_HIDDEN } else { defect.advice() };
        Ok(
            json!({"defect": defect, "count": ids.len(), "advice": advice, "notes": notes.collect::<Value>()}),
        )
    };
    if let Some(defect) = input.defect {
        let ids = found.remove(&defect).unwrap_or_default();
        let mut result = report(defect, &ids, input.offset, PAGE)?;
        let mut count = PAGE;
        if let Value::Array(notes) = &mut result["notes"] {
            let (_, fitted) = fitting(notes.iter(), PAGE_BYTES)?;
            count -= notes.drain(fitted..).count();
        }
        if ids.len().saturating_sub(count) > input.offset {
            result["next_offset"] = (input.offset + count).into();
        }
        return Reply::json(&result);
    }
    let reports = |breaks: bool| -> Result<Vec<Value>> {
        let defects = found.iter().filter(|(defect, _)| defect.breaks_card() == breaks);
        defects.map(|(defect, ids)| report(*defect, ids, 0, EXAMPLES)).collect()
    };
    let mut result =
        json!({"notes_checked": checked, "broken": reports(true)?, "weak": reports(false)?});
    if found.values().any(|ids| ids.len() > EXAMPLES) {
        result["more"] = "Pass defect to list all the notes that have it.".into();
    }
    Reply::json(&result)
}

/// Cloze notes that still have a card for a number that their text has lost.
fn with_empty_cards(
    session: &Session,
    layouts: &Layouts,
    notes: &[StoredNote],
) -> Result<Vec<NoteId>> {
    let clozes = notes.iter().filter(|note| layouts.of(note.note_type).is_cloze);
    let numbers = |note: &StoredNote| {
        let deletions: Vec<_> = note.fields().into_iter().flat_map(cloze::deletions).collect();
        (note.id, cloze::card_numbers(&deletions))
    };
    let numbers: FxHashMap<_, _> = clozes.map(numbers).collect();
    let sql = "select nid, ord, did from cards where nid in (select value from json_each(?)) order by nid";
    let cards: Vec<(NoteId, u16, DeckId)> =
        session.lease.query(sql, &[id_list(&Vec::from_iter(numbers.keys()))])?;
    let decks = session.decks()?;
    let is_empty = |(note, ord, deck): &(NoteId, u16, DeckId)| {
        let is_lost = numbers
            .get(note)
            .is_some_and(|kept| !kept.is_empty() && !kept.contains(&ord.saturating_add(1)));
        is_lost && !decks.get(*deck).is_some_and(|deck| deck.in_trash)
    };
    let mut ids: Vec<NoteId> = cards.into_iter().filter(is_empty).map(|(note, ..)| note).collect();
    ids.dedup();
    Ok(ids)
}
