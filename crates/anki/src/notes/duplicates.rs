//! Recognising new notes that are already in the collection, or earlier in their own batch.

use std::collections::BTreeSet;
use std::hash::BuildHasher;

use cardwright_core::Result;
use cardwright_engine::Lease;
use rustc_hash::{FxBuildHasher, FxHashMap};
use serde::Deserialize;

use crate::collection::mirror::{Mirrored, Row, Source, changed_rows, scan_rows};
use crate::collection::{Content, NoteId, NoteTypeId, Session};
use crate::content::comparable;

#[derive(Deserialize)]
struct Front(NoteId, String);

impl Row for Front {
    const SOURCE: Source = Source::Notes;
    const SELECT: &'static str =
        "select id, substr(flds, 1, instr(flds || char(31), char(31)) - 1) from notes";

    fn id(&self) -> i64 {
        self.0.0
    }
}

/// Every note, by a hash of its first field.
#[derive(Default)]
struct Fronts {
    notes: BTreeSet<(u64, NoteId)>,
    hashes: FxHashMap<NoteId, u64>,
}

fn hash(front: &str) -> u64 {
    FxBuildHasher.hash_one(comparable(front))
}

impl Fronts {
    fn add(&mut self, rows: Vec<Front>) {
        rows.iter().for_each(|Front(id, front)| self.put(*id, front));
    }

    fn put(&mut self, id: NoteId, front: &str) {
        let hash = hash(front);
        if let Some(old) = self.hashes.insert(id, hash) {
            self.notes.remove(&(old, id));
        }
        self.notes.insert((hash, id));
    }

    fn remove(&mut self, id: NoteId) {
        if let Some(hash) = self.hashes.remove(&id) {
            self.notes.remove(&(hash, id));
        }
    }

    fn like(&self, content: &Content) -> impl Iterator<Item = NoteId> {
        let hash = hash(&content.fields[0]);
        self.notes.range((hash, NoteId(i64::MIN))..=(hash, NoteId(i64::MAX))).map(|(_, id)| *id)
    }
}

impl Mirrored for Fronts {
    const SOURCE: Source = Source::Notes;

    fn load(lease: &Lease) -> Result<Self> {
        let mut fronts = Self::default();
        scan_rows(lease, |rows| fronts.add(rows))?;
        Ok(fronts)
    }

    fn update(&mut self, lease: &Lease, changed: &[i64]) -> Result<()> {
        changed.iter().for_each(|&id| self.remove(NoteId(id)));
        self.add(changed_rows(lease, changed)?);
        Ok(())
    }
}

/// What a new note resembles.
#[derive(Debug, Clone, Copy)]
pub enum Original {
    Stored(NoteId),
    /// By the number that it was accepted under.
    InBatch(usize),
}

#[derive(Debug, Clone, Copy)]
pub enum Likeness {
    Same(Original),
    /// Such as one word with two readings, or in a note of another type.
    SameFront(Original),
    Unique,
}

/// Only visible notes count: a hidden one does not exist for the assistant.
#[derive(Default)]
pub struct Duplicates {
    fronts: FxHashMap<String, Original>,
    wholes: FxHashMap<Whole, Original>,
}

impl Duplicates {
    /// Looks up all that a batch could resemble, at once.
    pub fn for_batch<'a>(
        session: &Session,
        batch: impl Iterator<Item = &'a Content>,
    ) -> Result<Self> {
        let mut duplicates = Self::default();
        if session.policy.check_read().is_ok() {
            let fronts = session.mirrored::<Fronts>()?;
            let ids: BTreeSet<NoteId> = batch.flat_map(|content| fronts.like(content)).collect();
            for note in session.visible_notes(&Vec::from_iter(ids))? {
                duplicates.remember(keys(&note.content), Original::Stored(note.id));
            }
        }
        Ok(duplicates)
    }

    /// Takes in a note that has just been added, as it was read back.
    pub fn learn(session: &Session, id: NoteId, content: &Content) {
        session.patch_mirrored(id.0, |fronts: &mut Fronts| fronts.put(id, &content.fields[0]));
    }

    /// Judges the next note of the batch, which later ones may then resemble under `number`.
    pub fn judge(&mut self, content: &Content, number: usize) -> Likeness {
        let (front, whole) = keys(content);
        let likeness = match (self.wholes.get(&whole), self.fronts.get(&front)) {
            (Some(original), _) => Likeness::Same(*original),
            (None, Some(original)) => Likeness::SameFront(*original),
            (None, None) => Likeness::Unique,
        };
        self.remember((front, whole), Original::InBatch(number));
        likeness
    }

    fn remember(&mut self, (front, whole): (String, Whole), original: Original) {
        self.fronts.entry(front).or_insert(original);
        self.wholes.entry(whole).or_insert(original);
    }
}

type Whole = (NoteTypeId, String);

fn keys(content: &Content) -> (String, Whole) {
    let fields: Vec<_> = content.fields.iter().map(|field| comparable(field)).collect();
    (fields[0].to_string(), (content.note_type, fields.join("\x1f")))
}
