//! Undoing edits, additions and removals of notes.

use cardwright_core::Result;
use cardwright_core::names::{counted, fold};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Undo, back};
use crate::collection::plan::{Change, NewNote, NoteChange, Step};
use crate::collection::{Card, CardId, Note, NoteId, Writable, card, id_list, note};

impl Undo<'_> {
    /// Takes away the cards that the change made, and so the notes that it made.
    pub(super) fn remove_added_cards(&mut self) -> Result<()> {
        let mut added: Vec<Card> = Vec::new();
        for change in &self.record.cards {
            if let Change(None, Some(after)) = change
                && let Some(now) =
                    card::among(&self.cards, after.id).filter(|now| now.note_id == after.note_id)
            {
                if !self.is_as_recorded(now, after) {
                    self.conflicts
                        .push(format!("a card of note {} was studied or changed", now.note_id));
                }
                added.push(now.clone());
            }
        }
        let ids: FxHashSet<CardId> = added.iter().map(|card| card.id).collect();
        if !self.record.has_imported_ids {
            // Resetting a card can leave no trace of its reviews but the log.
            let sql = "select distinct nid from cards where id in (select value from json_each(?))
                       and exists (select 1 from revlog where cid = cards.id and ease > 0)";
            let studied: Vec<(NoteId,)> =
                self.session.lease.query(sql, &[id_list(&Vec::from_iter(&ids))])?;
            self.conflicts.extend(
                studied.iter().map(|(id,)| format!("a card of note {id} was studied or changed")),
            );
        }
        let only_added = |note: &Note| note.places.iter().all(|place| ids.contains(&place.card));
        for change in &self.record.notes {
            let Some(now) = note::among(&self.notes, change.id()) else { continue };
            let is_later_work = match change {
                NoteChange::Added { guid, content, .. } => {
                    now.guid != *guid || !now.content.is_same_as(content) || !only_added(now)
                }
                // Taking its last card away would destroy a note that was there before.
                _ => !added.is_empty() && only_added(now),
            };
            if is_later_work {
                self.conflicts.push(format!("note {} was edited", now.id));
            }
        }
        if added.is_empty() {
            return Ok(());
        }
        self.touch_cards(ids.iter().copied());
        self.placed.extend(&ids);
        let indestructible = self.session.deleted_before(&added)?;
        let (trashed, destroyed): (Vec<_>, Vec<_>) = added
            .into_iter()
            .partition(|card| self.record.has_imported_ids || indestructible.contains(&card.id));
        if !trashed.is_empty() {
            self.plan.notice(format!(
                "{} went to the trash, since Anki can delete an id only once.",
                counted(trashed.len(), "card")
            ));
        }
        self.plan.trash(self.decks, trashed);
        self.plan.step(Step::DestroyCards(destroyed.iter().map(|card| card.id).collect()));
        Ok(())
    }

    pub(super) fn restore_notes(&mut self) -> Result<()> {
        let types = self.session.note_types()?;
        let removed_cards = self.record.cards.iter().rev().filter(|change| change.1.is_none());
        let former_homes: FxHashMap<NoteId, _> = removed_cards
            .flat_map(Change::either)
            .map(|card| (card.note_id, card.home()))
            .collect();
        let (mut touched, mut edits, mut readded, mut gone) =
            (Vec::new(), Vec::new(), Vec::new(), 0);
        for change in &self.record.notes {
            match (change, note::among(&self.notes, change.id())) {
                (NoteChange::Edited { id, fields, tags_added, tags_removed }, Some(now)) => {
                    let mut content = now.content.clone();
                    let names = &types.get(content.note_type)?.fields;
                    for (name, before, after) in fields {
                        let text = names
                            .iter()
                            .position(|own| own == name)
                            .and_then(|at| content.fields.get_mut(at));
                        match text.and_then(|text| Some((back(before, after, text)?.clone(), text)))
                        {
                            Some((restored, text)) => *text = restored,
                            None => self
                                .conflicts
                                .push(format!("note {id} had its field '{name}' edited")),
                        }
                    }
                    content
                        .tags
                        .retain(|tag| !tags_added.iter().any(|added| fold(added) == fold(tag)));
                    content.tags.extend(
                        tags_removed.iter().filter(|tag| !now.content.has_tag(tag)).cloned(),
                    );
                    // Saving a note unchanged still makes Anki generate the cards that it lacks.
                    if content != now.content || former_homes.contains_key(id) {
                        touched.push(now.clone());
                        edits.push((*id, content));
                    }
                }
                (NoteChange::Edited { .. }, None) => gone += 1,
                (NoteChange::Removed { id, content }, None) => {
                    let deck = self.home_for(former_homes.get(id).copied().unwrap_or_default());
                    readded.push(NewNote { deck, content: content.clone() });
                }
                _ => {}
            }
        }
        if gone > 0 {
            self.plan.notice(format!("Skipped {} deleted since.", counted(gone, "note")));
        }
        if !readded.is_empty() {
            self.plan.notice("The notes come back with new ids.");
        }
        self.plan.touch_notes(Writable::named(touched, Vec::new()));
        self.plan.step(Step::EditNotes(edits));
        self.plan.step(Step::AddNotes(readded));
        Ok(())
    }
}
