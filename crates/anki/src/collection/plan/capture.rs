//! Finding what a change really did, by comparing what it touched before and after.

use cardwright_core::Result;
use cardwright_core::changes::TOKEN_LIFETIME;
use cardwright_core::system::now_millis;
use cardwright_engine::Lease;
use rustc_hash::FxHashSet;
use serde_json::json;

use super::run::Run;
use super::{Change, NoteChange, Plan, Record, Review, Step, deck_id};
use crate::collection::card::{self, read_cards};
use crate::collection::deck_names::ancestors;
use crate::collection::decks::DeckNames;
use crate::collection::mirror::Mirrored;
use crate::collection::presets::Presets;
use crate::collection::{
    Card, CardId, Content, DeckId, Decks, Note, NoteId, NoteTypes, Session, id_list, note,
};

/// The log rows that a plan can add or remove: unsynced ones of its cards, from about now.
pub(super) struct ReviewWatch {
    since: i64,
    before: Vec<Review>,
}

impl ReviewWatch {
    pub fn start(lease: &Lease, plan: &Plan) -> Result<Self> {
        // An answer that waited for approval is logged at the time when it was given.
        const CLOCK_SLACK_MILLIS: i64 = 60_000 + TOKEN_LIFETIME.as_millis() as i64;
        let is_sql = |step: &Step| matches!(step, Step::AddReviews(_) | Step::RemoveReviews(_));
        let since =
            if plan.steps.iter().any(is_sql) { 0 } else { now_millis() - CLOCK_SLACK_MILLIS };
        let watch = Self { since, before: Vec::new() };
        Ok(Self { before: watch.read(lease, plan)?, ..watch })
    }

    fn read(&self, lease: &Lease, plan: &Plan) -> Result<Vec<Review>> {
        if plan.cards.is_empty() {
            return Ok(Vec::new());
        }
        let sql = "select id, cid, ease, ivl, lastIvl, factor, time, type from revlog
                   where usn = -1 and id >= ? and +cid in (select value from json_each(?)) order by id";
        let cards: Vec<CardId> = plan.cards.iter().map(|card| card.id).collect();
        lease.query(sql, &[json!(self.since), id_list(&cards)])
    }

    fn changes(self, lease: &Lease, plan: &Plan) -> Result<Vec<Change<Review>>> {
        let after = self.read(lease, plan)?;
        let only_in = |one: &[Review], other: &[Review]| -> Vec<Review> {
            let is_absent =
                |row: &&Review| other.binary_search_by_key(&row.0, |row| row.0).is_err();
            one.iter().filter(is_absent).cloned().collect()
        };
        let added = only_in(&after, &self.before).into_iter().map(|row| Change(None, Some(row)));
        let removed = only_in(&self.before, &after).into_iter().map(|row| Change(Some(row), None));
        Ok(added.chain(removed).collect())
    }
}

impl Record {
    pub(super) fn capture(
        session: &Session,
        types: &NoteTypes,
        run: Run,
        reviews: ReviewWatch,
    ) -> Result<Self> {
        let plan = run.plan;
        let is_tagging = |step: &Step| matches!(step, Step::AddTags(..) | Step::RemoveTags(..));
        let only_tags = plan.steps.iter().all(is_tagging);
        let mut notes = if only_tags { Vec::new() } else { run.notes_afterwards()? };
        if run.place_generated_cards(&notes)? {
            notes = run.notes_afterwards()?;
        }
        let mut record = Self {
            notes: if only_tags {
                tag_changes(&run, types)?
            } else {
                note_changes(&run, &notes, types)?
            },
            cards: card_changes(&run, &notes)?,
            reviews: reviews.changes(run.transaction, plan)?,
            is_study: plan.is_study,
            lasting: plan.lasting.as_ref().map(|lasting| lasting.consequence.clone()),
            ..Self::default()
        };
        record.capture_decks(session, &run)?;
        for step in &plan.steps {
            record.has_imported_ids |= matches!(step, Step::ImportPackage(_));
            if let Step::PutNoteType { before, .. } = step {
                let after = session.read_note_type(super::note_type_id(before))?;
                record.note_types.push(Change(Some(before.clone()), Some(after)));
            }
        }
        record.capture_presets(session, plan)?;
        let places = plan.touched_notes().chain(&notes).flat_map(|note| &note.places);
        record.name_decks(run.decks, places.flat_map(|place| [place.deck, place.home]));
        record.successors =
            plan.successors.iter().map(|(old, new)| (*old, run.deck(*new))).collect();
        record.added_note_types = run.added_note_types;
        Ok(record)
    }

    /// Notes where the notes lie, by which the entry is hidden and deleted decks are found again.
    pub(super) fn name_decks(&mut self, decks: &Decks, ids: impl Iterator<Item = DeckId>) {
        let changed = || self.decks.iter().flat_map(Change::either);
        for id in ids {
            self.deck_names.entry(id).or_insert_with(|| {
                let added = changed().find(|deck| deck_id(deck) == id);
                added.map_or(decks.name_of(id), super::deck_name).to_owned()
            });
        }
        let names = self.deck_names.values().map(String::as_str);
        let above: FxHashSet<&str> =
            names.chain(changed().map(super::deck_name)).flat_map(ancestors).collect();
        let found =
            above.into_iter().filter_map(|name| Some((name.to_owned(), decks.named(name)?.id)));
        self.parents = found.collect();
    }

    fn capture_decks(&mut self, session: &Session, run: &Run) -> Result<()> {
        let plan = run.plan;
        let may_add = |step: &Step| {
            matches!(step, Step::PutDeck(_) | Step::RemoveDecks(_) | Step::ImportPackage(_))
        };
        let may_have_added =
            !plan.is_study && plan.steps.iter().any(|step| matches!(step, Step::Call(..)));
        let now = (may_have_added || !plan.new_decks.is_empty() || plan.steps.iter().any(may_add))
            .then(|| DeckNames::load(run.transaction))
            .transpose()?;
        let exists = |id| now.as_ref().is_none_or(|now| now.0.iter().any(|deck| deck.0 == id));
        for before in &plan.decks {
            let id = deck_id(before);
            let after = exists(id).then(|| session.read_deck(id)).transpose()?;
            if after.as_ref() != Some(before) {
                self.decks.push(Change(Some(before.clone()), after));
            }
        }
        for (id, ..) in now.iter().flat_map(|now| &now.0) {
            if run.decks.get(*id).is_none() {
                self.decks.push(Change(None, Some(session.read_deck(*id)?)));
            }
        }
        Ok(())
    }

    fn capture_presets(&mut self, session: &Session, plan: &Plan) -> Result<()> {
        for before in &plan.presets {
            let after = Presets::load(session)?.now(before).cloned();
            self.presets.push(Change(Some(before.clone()), after));
            // The entry names the deck that was asked about, and must be hidden along with it.
            let named =
                plan.decks.iter().map(|deck| (deck_id(deck), super::deck_name(deck).into()));
            self.deck_names.extend(named);
        }
        Ok(())
    }
}

fn note_changes(run: &Run, after: &[Note], types: &NoteTypes) -> Result<Vec<NoteChange>> {
    let mut changes = Vec::new();
    for Note { id, content, .. } in run.plan.touched_notes() {
        changes.extend(match note::among(after, *id) {
            Some(now) => NoteChange::between(*id, content, &now.content, types)?,
            None => Some(NoteChange::Removed { id: *id, content: content.clone() }),
        });
    }
    let added = run.added_notes.iter().filter_map(|(id, _)| note::among(after, *id).cloned());
    changes.extend(added.map(|Note { id, guid, content, .. }| NoteChange::Added {
        id,
        guid,
        content,
    }));
    Ok(changes)
}

/// Anki's tagging touches no field and generates no card, so only the tags are read back.
fn tag_changes(run: &Run, types: &NoteTypes) -> Result<Vec<NoteChange>> {
    let ids = Vec::from_iter(run.plan.notes.iter().map(|note| note.id));
    let sql = "select id, tags from notes where id in (select value from json_each(?)) order by id";
    let pieces = ids.chunks(note::NOTES_AT_ONCE).map(id_list);
    let changes = run.transaction.query_each(sql, pieces, |(id, tags): (NoteId, String)| {
        let Some(Note { content: before, .. }) = note::among(&run.plan.notes, id) else {
            return Ok(None);
        };
        let tags = note::split_tags(&tags).map(str::to_owned).collect();
        let after = Content { note_type: before.note_type, fields: Vec::new(), tags };
        NoteChange::between(id, before, &after, types)
    })?;
    changes.into_iter().filter_map(Result::transpose).collect()
}

fn card_changes(run: &Run, notes: &[Note]) -> Result<Vec<Change<Card>>> {
    let plan = run.plan;
    let generated = notes.iter().flat_map(|note| {
        let before =
            note::among(&plan.notes, note.id).or_else(|| note::among(&plan.owners, note.id));
        note.places.iter().filter(move |place| !before.is_some_and(|old| old.has_card(place.card)))
    });
    let touched = plan.cards.iter().map(|card| card.id);
    let ids: Vec<CardId> = touched.chain(generated.map(|place| place.card)).collect();
    let after = read_cards(run.transaction, &ids)?;
    let changed = plan.cards.iter().map(|before| (before, card::among(&after, before.id)));
    let mut changes: Vec<_> = changed
        .filter(|(before, after)| *after != Some(before))
        .map(|(before, after)| Change(Some(before.clone()), after.cloned()))
        .collect();
    let added = after.into_iter().filter(|card| card::among(&plan.cards, card.id).is_none());
    changes.extend(added.map(|card| Change(None, Some(card))));
    Ok(changes)
}
