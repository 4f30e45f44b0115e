//! Planning the reversal of a journal entry.
//!
//! Each value that the entry changed has three versions: before it, after it, and now. What is
//! still as the entry left it goes back. What the entry did not touch stays as it is now. Anything
//! else is later work, and the whole undo is refused rather than overwrite it.

mod cards;
mod decks;
mod note_types;
mod notes;
mod overlap;

use cardwright_core::names::{counted, some_of};
use cardwright_core::{Error, Result};
pub(super) use overlap::overlap;
use rustc_hash::FxHashSet;
use serde_json::json;

use super::card::{self, read_cards};
use super::note::{self, read_notes};
use super::plan::{Change, Plan, Record, Step};
use super::{Card, CardId, Decks, Note, Session, Writable, id_list};

struct Undo<'a> {
    session: &'a Session<'a>,
    record: &'a Record,
    /// These three are the present state.
    decks: &'a Decks,
    notes: Vec<Note>,
    cards: Vec<Card>,
    plan: Plan,

    /// Cards that the plan overwrites or destroys.
    placed: FxHashSet<CardId>,
    conflicts: Vec<String>,
}

/// The value that undoes a change, or `None` if it has been changed again since.
pub(super) fn back<T: PartialEq>(before: T, after: T, now: T) -> Option<T> {
    if before == after {
        return Some(now);
    }
    (now == after || now == before).then_some(before)
}

impl Session<'_> {
    pub(super) fn plan_undo(&self, record: &Record) -> Result<Plan> {
        if let Some(reason) = &record.lasting {
            return Err(Error::invalid(format!("That change cannot be undone. {reason}")));
        }
        let decks = self.decks()?;
        let notes = read_notes(&self.lease, &record.note_ids())?;
        let ids: Vec<_> =
            record.cards.iter().flat_map(Change::either).map(|card| card.id).collect();
        let mut undo = Undo {
            session: self,
            record,
            decks: &decks,
            notes,
            cards: read_cards(&self.lease, &ids)?,
            plan: Plan::new(""),

            placed: FxHashSet::default(),
            conflicts: Vec::new(),
        };
        undo.plan.is_study = record.is_study;
        undo.restore_presets()?;
        undo.restore_decks()?;
        // Before the notes, so that Anki makes any card again that a later edit still calls for.
        undo.remove_added_cards()?;
        undo.restore_note_types()?;
        undo.restore_notes()?;
        undo.restore_cards();
        undo.remove_added_decks()?;
        undo.restore_reviews()?;
        undo.finish()
    }
}

impl Undo<'_> {
    /// The rules are checked when the plan is verified, as for any other.
    fn touch_cards(&mut self, ids: impl IntoIterator<Item = CardId>) {
        let items: Vec<Card> =
            ids.into_iter().filter_map(|id| card::among(&self.cards, id).cloned()).collect();
        let owners: FxHashSet<_> = items.iter().map(|card| card.note_id).collect();
        let owners = owners.into_iter().filter_map(|id| note::among(&self.notes, id).cloned());
        self.plan.touch_cards(Writable::named(items, owners.collect()));
    }

    fn restore_reviews(&mut self) -> Result<()> {
        let reviews = &self.record.reviews;
        if reviews.is_empty() {
            return Ok(());
        }
        let added: Vec<i64> =
            reviews.iter().filter_map(|change| Some(change.1.as_ref()?.0)).collect();
        let sql = "select id, usn = -1 from revlog where id in (select value from json_each(?))";
        let rows: Vec<(i64, u8)> = self.session.lease.query(sql, &[id_list(&added)])?;
        let (unsynced, synced): (Vec<_>, Vec<_>) = rows.into_iter().partition(|row| row.1 == 1);
        if !synced.is_empty() {
            self.plan.notice(format!(
                "{} already synced and stayed in the review log, since removing it would force a \
                 full sync. The cards' schedules are restored.",
                counted(synced.len(), "review")
            ));
        }
        let removed = reviews.iter().filter_map(|change| change.0.clone());
        let removed = removed.filter(|review| self.placed.contains(&review.1)).collect();
        self.touch_cards(reviews.iter().flat_map(Change::either).map(|review| review.1));
        self.plan.step(Step::AddReviews(removed));
        self.plan.step(Step::RemoveReviews(unsynced.into_iter().map(|(id, _)| id).collect()));
        Ok(())
    }

    fn finish(mut self) -> Result<Plan> {
        if !self.conflicts.is_empty() {
            self.conflicts.dedup();
            return Err(Error::conflict(format!(
                "Nothing was undone, because that would overwrite later work: {}. Undo the later \
                 changes first, or make the edit directly.",
                some_of(&self.conflicts)
            )));
        }
        if !self.record.added_note_types.is_empty() {
            self.plan.notice("The note type stays, since removing one forces a full sync.");
        }
        if self.plan.changes_nothing() {
            self.plan.notice("There was nothing left to undo.");
        }
        self.plan.answer(json!({"undone": !self.plan.changes_nothing()}));
        Ok(self.plan)
    }
}
