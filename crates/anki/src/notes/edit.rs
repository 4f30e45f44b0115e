//! Planning edits to existing notes.

use std::collections::BTreeSet;

use cardwright_core::names::{counted, fold, some_of};
use cardwright_core::{Error, Result};

use super::Draft;
use crate::collection::plan::{Plan, Step};
use crate::collection::{Content, Note, NoteType, Session, Writable};
use crate::content::cloze::deletions;

const MOST_NOTICES: usize = 20;
/// Replacing a short text with a long one in every note could otherwise fill the memory.
const MOST_WRITTEN_BYTES: usize = 256 * 1024 * 1024;

/// Lets `change` edit a draft of each note, and plans the edits that change something.
pub fn plan_edits(
    session: &Session,
    notes: Writable<Note>,
    mut change: impl FnMut(&Note, &mut Draft) -> Result<()>,
) -> Result<Plan> {
    let types = session.note_types()?;
    let mut plan = Plan::new("");
    let (mut edits, mut overwritable, mut bytes) = (Vec::new(), Vec::new(), 0);
    let mut protecting_tags = BTreeSet::new();
    for note in notes.iter() {
        let about = |error: Error| error.about(format_args!("Note {}", note.id));
        let mut draft =
            Draft::of(session, types.get(note.content.note_type)?, note.content.clone());
        change(note, &mut draft).map_err(about)?;
        let (before, after) = (&note.content, &draft.content);

        let noted = |notice: &String| format!("Note {}: {notice}", note.id);
        plan.notices.extend(draft.notices.iter().map(noted));
        if after.is_same_as(before) {
            continue;
        }
        // A note that is faulty already can still be edited.
        if after.fields != before.fields && draft.check(before).is_ok() {
            draft.check(after).map_err(about)?;
        }
        plan.notices.extend(emptied_cards(before, after).iter().map(noted));
        let lacking = lacking_ankihub_tags(draft.note_type, before, after);
        overwritable.extend((!lacking.is_empty()).then_some(note.id));
        protecting_tags.extend(lacking);
        bytes += after.fields.iter().map(String::len).sum::<usize>();
        if bytes > MOST_WRITTEN_BYTES {
            return Err(Error::invalid("That would write over 256 MB of text. Go deck by deck."));
        }
        edits.push((note.id, draft.content));
    }
    plan.shorten_notices(MOST_NOTICES);
    if !overwritable.is_empty() {
        plan.waits = true;
        plan.notice(format!(
            "AnkiHub's next update would overwrite this edit of note {}. To keep it, add the tag \
             {}.",
            some_of(&overwritable),
            some_of(&Vec::from_iter(protecting_tags))
        ));
    }
    plan.summary = match &edits[..] {
        [(_, content)] => format!("Edit note '{}'", content.title()),
        _ => format!("Edit {}", counted(edits.len(), "note")),
    };
    plan.touch_notes(
        notes.only(|note| edits.binary_search_by_key(&note.id, |edit| edit.0).is_ok()),
    );
    plan.step(Step::EditNotes(edits));
    Ok(plan)
}

fn emptied_cards(before: &Content, after: &Content) -> Option<String> {
    let numbers = |content: &Content| -> BTreeSet<_> {
        content
            .fields
            .iter()
            .flat_map(|field| deletions(field))
            .flat_map(|found| found.numbers)
            .collect()
    };
    let lost: Vec<_> =
        numbers(before).difference(&numbers(after)).map(|n| format!("c{n}")).collect();
    (!lost.is_empty()).then(|| {
        format!(
            "Without {}, its card is blank until Tools > Empty Cards in Anki removes it.",
            lost.join(", ")
        )
    })
}

/// The tags without which AnkiHub would overwrite the edited fields.
fn lacking_ankihub_tags(note_type: &NoteType, before: &Content, after: &Content) -> Vec<String> {
    let fields = || note_type.fields.iter().zip(before.fields.iter().zip(&after.fields));
    let tag = |name: &str| format!("AnkiHub_Protect::{}", name.replace(' ', "_"));
    let is_managed = fields().any(|(name, (id, _))| !id.is_empty() && fold(name) == "ankihub_id");
    if !is_managed || after.has_tag(&tag("All")) {
        return Vec::new();
    }
    let edited = fields().filter(|(_, (before, after))| before != after);
    edited.map(|(name, _)| tag(name)).filter(|tag| !after.has_tag(tag)).collect()
}
