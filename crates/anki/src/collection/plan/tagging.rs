//! Applying a plan that only puts tags on notes, or only takes them off.
//!
//! That is one call, which touches no field and generates no card. So its record is known in
//! advance and can be saved first, and Anki can commit the call by itself, which is quicker.

use cardwright_core::Result;
use cardwright_core::changes::Log;
use serde_json::{Value, json};

use super::{NoteChange, Plan, Record, Step};
use crate::collection::note::{self, split_tags};
use crate::collection::tag_names::{below, is_same_tag};
use crate::collection::{Note, NoteId, Session, id_list};

pub(super) struct Tagging<'a> {
    ids: &'a [NoteId],
    tags: &'a [String],
    adds: bool,
}

impl<'a> Tagging<'a> {
    pub fn of(step: &'a Step) -> Option<Self> {
        match step {
            Step::AddTags(ids, tags) => Some(Self { ids, tags, adds: true }),
            Step::RemoveTags(ids, tags) => Some(Self { ids, tags, adds: false }),
            _ => None,
        }
    }

    pub fn whole_of(plan: &'a Plan) -> Option<Self> {
        let is_plain = plan.new_decks.is_empty() && plan.lasting.is_none() && !plan.is_study;
        match &plan.steps[..] {
            [only] if is_plain => Self::of(only),
            _ => None,
        }
    }

    /// Anki's call, and its request.
    pub fn call(&self) -> (&'static str, Value) {
        let name = if self.adds { "AddNoteTags" } else { "RemoveNoteTags" };
        (name, json!({"note_ids": self.ids, "tags": self.tags.join(" ")}))
    }

    pub fn apply(
        &self,
        session: &Session,
        plan: &Plan,
        undo_name: &str,
        log: &mut Log<'_, Record>,
    ) -> Result<()> {
        let decks = session.decks()?;
        let record = |notes| {
            let mut record = Record { notes, ..Record::default() };
            record.name_decks(&decks, plan.notes.iter());
            record
        };
        let notes = self.ids.iter().filter_map(|&id| note::among(&plan.notes, id));
        log.save(record(notes.filter_map(|note| self.foresee(note)).collect()))?;
        let (call, request) = self.call();
        session.lease.write_alone(undo_name, call, request)?;
        // The change is made. If it cannot be read back, the record stays as it was foreseen.
        if let Ok(changes) = self.read_back(session, plan)
            && log.record().is_some_and(|foreseen| foreseen.notes != changes)
        {
            let _ = log.save(record(changes));
        }
        Ok(())
    }

    fn foresee(&self, note: &Note) -> Option<NoteChange> {
        let own = note.content.tags.iter().map(String::as_str);
        let given = self.tags.iter().map(String::as_str);
        let stays = |own: &&str| !self.tags.iter().any(|tag| below(own, tag).is_some());
        match self.adds {
            true => change(note, own.chain(given)),
            false => change(note, own.filter(stays)),
        }
    }

    /// Anki spells a tag as the collection already has it, and tidies the note's other tags.
    fn read_back(&self, session: &Session, plan: &Plan) -> Result<Vec<NoteChange>> {
        let sql =
            "select id, tags from notes where id in (select value from json_each(?)) order by id";
        let pieces = self.ids.chunks(note::NOTES_AT_ONCE).map(id_list);
        let rows = session.lease.query_each::<(NoteId, String)>(sql, pieces)?;
        let changes = rows
            .iter()
            .flatten()
            .filter_map(|(id, tags)| change(note::among(&plan.notes, *id)?, split_tags(tags)));
        Ok(changes.collect())
    }
}

fn change<'a>(note: &Note, after: impl Iterator<Item = &'a str> + Clone) -> Option<NoteChange> {
    let is_kept = |own: &&String| after.clone().any(|tag| is_same_tag(own, tag));
    let tags_removed =
        Vec::from_iter(note.content.tags.iter().filter(|own| !is_kept(own)).cloned());
    let mut tags_added =
        Vec::from_iter(after.filter(|tag| !note.content.has_tag(tag)).map(str::to_owned));
    tags_added.sort();
    let is_same = tags_added.is_empty() && tags_removed.is_empty();
    let (id, fields) = (note.id, Vec::new());
    (!is_same).then_some(NoteChange::Edited { id, fields, tags_added, tags_removed })
}
