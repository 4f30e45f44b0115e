//! The collection as the journal sees it.

use cardwright_core::Result;
use cardwright_core::changes::{Log, Store};
use cardwright_core::names::some_of;
use cardwright_core::policy::Access;
use cardwright_core::text::shorten;

use super::capture::ReviewWatch;
use super::run::{Run, export, new_guids};
use super::{Change, NoteChange, Plan, Record, Step, deck_id, deck_name};
use crate::collection::card::{self, read_cards};
use crate::collection::note::{self, read_notes};
use crate::collection::presets::Presets;
use crate::collection::undo::overlap;
use crate::collection::visibility::Standing;
use crate::collection::{Note, NoteTypes, Session};

const UNDO_NAME_CHARS: usize = 60;

impl Store for &Session<'_> {
    type Plan = Plan;
    type Record = Record;

    fn verify(&mut self, plan: &Plan) -> Result<()> {
        Session::verify(self, plan)
    }

    fn apply(&mut self, plan: &Plan, log: &mut Log<'_, Record>) -> Result<()> {
        self.may_write.clone()?;
        if plan.changes_nothing() {
            return Ok(());
        }
        for step in &plan.steps {
            if let Step::Export(cards, path) = step {
                export(&self.lease, cards, path)?;
            }
        }
        let (decks, types) = (self.decks()?, self.note_types()?);
        let name = format!("Cardwright: {}", shorten(&plan.summary, UNDO_NAME_CHARS));
        let guids = new_guids(plan)?;
        let carry_out = || {
            let transaction = self.lease.begin(&name)?;
            let reviews = ReviewWatch::start(&transaction, plan)?;
            let run = Run::all(&transaction, &decks, plan, &guids)?;
            Ok((Record::capture(self, &types, run, reviews)?, transaction))
        };
        let stamp = Some(self.mirror().next_query()?);
        if let Some(foreseen) = Record::foresee(plan, &decks, &guids) {
            let (record, transaction) = log.save_meanwhile(foreseen, carry_out)?;
            transaction.commit(stamp, || log.refine(record))?;
        } else {
            let (record, transaction) = carry_out()?;
            log.save(record)?;
            transaction.commit(stamp, || ())?;
        }
        // Now, as the feed ends if the collection is closed before the next call. The change is
        // made even if this fails.
        let _ = self.catch_up();
        Ok(())
    }

    /// A transaction is all or nothing, so one sign of it is proof. The person may have changed
    /// everything since, so the want of any sign either way also counts for it.
    fn settle(&mut self, record: Record) -> Result<Option<Record>> {
        if !record.foreseen.is_empty() {
            return record.recover(&self.lease);
        }

        let (decks, types) = (self.decks()?, self.note_types()?);
        let notes = read_notes(&self.lease, &record.note_ids())?;
        let ids: Vec<_> =
            record.cards.iter().flat_map(Change::either).map(|card| card.id).collect();
        let cards = read_cards(&self.lease, &ids)?;

        let mut signs: Vec<Option<bool>> = Vec::new();
        signs.extend(record.notes.iter().map(|change| note_sign(change, &notes, &types)));
        for change in &record.cards {
            // The id of an added card can since have been given to another.
            if let Some(before) = &change.0 {
                signs.push(sign(change, card::among(&cards, before.id)));
            }
        }
        for change in &record.decks {
            let id = change.either().next().map(deck_id).filter(|&id| decks.get(id).is_some());
            signs.push(sign(change, id.map(|id| self.read_deck(id)).transpose()?.as_ref()));
        }
        for change in &record.note_types {
            let id =
                change.either().next().map(super::note_type_id).filter(|&id| types.get(id).is_ok());
            signs.push(sign(change, id.map(|id| self.read_note_type(id)).transpose()?.as_ref()));
        }
        for change in &record.presets {
            let presets = Presets::load(self)?;
            signs.push(sign(change, change.0.as_ref().and_then(|before| presets.now(before))));
        }
        signs.extend(record.added_note_types.iter().map(|&id| Some(types.get(id).is_ok())));
        Ok((signs.contains(&Some(true)) || !signs.contains(&Some(false))).then_some(record))
    }

    fn reverse(&mut self, record: &Record) -> Result<Plan> {
        self.plan_undo(record)
    }

    fn was_taken_back(&mut self, record: Record) -> Result<bool> {
        Ok(self.settle(record)?.is_none())
    }

    fn follow(&mut self, earlier: &mut Record, later: &Record) {
        // Later entries are met newest first, and the newest successor is the one that counts.
        for (old, new) in &later.successors {
            earlier.successors.entry(*old).or_insert(*new);
        }
    }

    fn overlap(&mut self, earlier: &Record, later: &Record) -> Option<String> {
        let notes = overlap(earlier, later);
        (!notes.is_empty()).then(|| format!("note {}", some_of(&notes)))
    }

    fn hides_anything(&mut self) -> Result<bool> {
        let settings = &self.policy.settings;
        Ok(self.decks()?.hides_any()
            || !settings.deck_denylist.is_empty()
            || self.policy.deck_access("") == Access::Hidden)
    }

    fn hides(&mut self, record: &Record) -> Result<bool> {
        if !self.hides_anything()? {
            return Ok(false);
        }
        let decks = self.decks()?;
        let is_hidden = |id, name: &str| match decks.get(id) {
            Some(deck) if deck.is_filtered => deck.hides_guests,
            Some(deck) => deck.is_hidden() || self.policy.denies(name),
            None => decks.access_of_name(name) == Access::Hidden,
        };
        let changed: Vec<_> = record.decks.iter().flat_map(Change::either).collect();
        // An allowed deck can lie under one that is not, which was made or removed along with it.
        let is_parent = |name: &str| {
            let mut names = changed.iter().map(|deck| deck_name(deck));
            names.any(|other| other.strip_prefix(name).is_some_and(|rest| rest.starts_with("::")))
        };
        let mut named = changed.iter().map(|deck| (deck_id(deck), deck_name(deck)));
        let notes = read_notes(&self.lease, &record.note_ids())?;
        Ok(named.any(|(id, name)| !record.is_study && is_hidden(id, name) && !is_parent(name))
            || record.deck_names.iter().any(|(id, name)| is_hidden(*id, name))
            || notes.iter().any(|note| note.standing(&decks) == Standing::Hidden))
    }
}

/// Whether the thing is as the change left it, as it found it, or neither.
fn sign<T: PartialEq>(Change(before, after): &Change<T>, now: Option<&T>) -> Option<bool> {
    (now == after.as_ref()).then_some(true).or((now == before.as_ref()).then_some(false))
}

fn note_sign(change: &NoteChange, notes: &[Note], types: &NoteTypes) -> Option<bool> {
    let now = note::among(notes, change.id());
    match change {
        NoteChange::Added { guid, .. } => Some(now.is_some_and(|note| note.guid == *guid)),
        NoteChange::Removed { .. } => Some(now.is_none()),
        NoteChange::Edited { fields, tags_added, tags_removed, .. } => {
            let content = &now?.content;
            let names = &types.get(content.note_type).ok()?.fields;
            let mut signs = fields.iter().filter_map(|(name, before, after)| {
                let text = content.fields.get(names.iter().position(|own| own == name)?)?;
                (text == after || text == before).then_some(text == after)
            });
            (signs.next())
                .or(tags_added.first().map(|tag| content.has_tag(tag)))
                .or(tags_removed.first().map(|tag| !content.has_tag(tag)))
        }
    }
}
