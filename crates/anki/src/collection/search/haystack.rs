//! One text for each note, packed in bales that each have a sieve.

use std::marker::PhantomData;
use std::ops::Range;

use cardwright_core::Result;
use cardwright_engine::Lease;
use memchr::memmem::Finder;
use rayon::prelude::*;
use serde::Deserialize;

use super::sieve::{self, Positions, Sieve};
use crate::collection::NoteId;
use crate::collection::mirror::{Mirrored, Row, Source, changed_rows, scan_rows};

/// For fewer, waking a thread costs more than it saves.
const NOTES_PER_THREAD: usize = 500;
const BALES_AT_ONCE: usize = 32;

/// More would rule out next to nothing more.
const MOST_HASHES: usize = 16;

/// Which of a note's columns a haystack holds.
pub trait Column: Send + Sync + 'static {
    const SELECT: &'static str;
}

pub struct Fields;

impl Column for Fields {
    // Anki also searches the sort field, which has no markup to interrupt a word.
    const SELECT: &'static str =
        "select id, flds || iif(instr(flds, sfld), '', char(31) || sfld) from notes";
}

pub struct Tags;

impl Column for Tags {
    const SELECT: &'static str = "select id, tags from notes";
}

#[derive(Deserialize)]
#[serde(bound = "")]
struct Text<C>(NoteId, String, #[serde(skip)] PhantomData<C>);

impl<C: Column> Row for Text<C> {
    const SOURCE: Source = Source::Notes;
    const SELECT: &'static str = C::SELECT;

    fn id(&self) -> i64 {
        self.0.0
    }
}

/// Letters that any of Anki's comparisons takes as equal come out equal, one letter for one.
pub fn caseless(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    let letter = |c: char| match c {
        // By far the most common, and the slowest to look up for nothing.
        '\u{3000}'..='\u{9fff}' => c,
        _ if c.is_ascii() => c.to_ascii_lowercase(),
        _ => (c.to_lowercase().flat_map(char::to_uppercase).flat_map(char::to_lowercase))
            .next()
            .unwrap_or(c),
    };
    text.chars().map(letter).collect()
}

/// Whether `caseless` changes only ASCII letters, as every one of Anki's comparisons may.
/// SQLite's also stops at a NUL.
pub fn folds_as_ascii(text: &str) -> bool {
    is_ascii_fold(text, &caseless(text))
}

fn is_ascii_fold(text: &str, folded: &str) -> bool {
    !text.contains('\0') && folded.eq_ignore_ascii_case(text)
}

#[derive(PartialEq)]
struct Folded<T> {
    id: NoteId,
    text: T,
    /// Whether the text `folds_as_ascii`, so that what is found in it is also found by Anki.
    is_faithful: bool,
}

impl Folded<String> {
    fn borrowed(&self) -> Folded<&str> {
        Folded { id: self.id, text: &self.text, is_faithful: self.is_faithful }
    }
}

/// Together, so that one read of memory finds them.
struct Entry {
    id: NoteId,
    text: Range<usize>,
    is_faithful: bool,
}

#[derive(Default)]
struct Bale {
    entries: Vec<Entry>,
    text: String,
    sieve: Sieve,
}

impl Bale {
    fn pack(notes: &[Folded<&str>]) -> Self {
        let mut text = String::with_capacity(notes.iter().map(|note| note.text.len()).sum());
        let entries = Vec::from_iter(notes.iter().map(|note| {
            let start = text.len();
            text += note.text;
            Entry { id: note.id, text: start..text.len(), is_faithful: note.is_faithful }
        }));
        Self { entries, text, sieve: Sieve::of(notes.iter().map(|note| note.text)) }
    }

    fn note(&self, index: usize) -> Folded<&str> {
        let Entry { id, ref text, is_faithful } = self.entries[index];
        Folded { id, text: &self.text[text.clone()], is_faithful }
    }

    fn by_id(&self, id: i64) -> Option<Folded<&str>> {
        let found = self.entries.binary_search_by_key(&NoteId(id), |entry| entry.id);
        found.ok().map(|index| self.note(index))
    }
}

/// Its bales are never empty, and are in the order of their ids.
pub struct Haystack<C>(Vec<Bale>, PhantomData<C>);

impl<C> Haystack<C> {
    pub fn note_count(&self) -> usize {
        self.0.iter().map(|bale| bale.entries.len()).sum()
    }

    pub fn ids(&self) -> impl Iterator<Item = NoteId> {
        self.0.iter().flat_map(|bale| bale.entries.iter().map(|entry| entry.id))
    }

    /// What `judge` makes of each note that has all these caseless pieces. It is given the caseless
    /// text, and whether that is faithful.
    pub fn find<T: Send>(
        &self,
        pieces: &[&str],
        judge: impl Fn(&str, bool) -> T + Sync,
    ) -> Vec<(NoteId, T)> {
        let hashes = pieces.iter().flat_map(|piece| sieve::hashes(piece));
        let hashes = Vec::from_iter(hashes.take(MOST_HASHES));
        let finders = Vec::from_iter(pieces.iter().map(Finder::new));
        let passed = Vec::from_iter(self.0.iter().map(|bale| (bale, bale.sieve.pass(&hashes))));
        let read = |some: &[(&Bale, Positions)]| {
            // Listed before any is read, so that the waits for memory overlap.
            let each = some.iter().flat_map(|(bale, at)| at.iter().map(|index| bale.note(index)));
            let mut notes = Vec::from_iter(each);
            notes.retain(|note| finders.iter().all(|it| it.find(note.text.as_bytes()).is_some()));
            Vec::from_iter(notes.iter().map(|note| (note.id, judge(note.text, note.is_faithful))))
        };
        match passed.iter().map(|(_, at)| at.count()).sum::<usize>() < 2 * NOTES_PER_THREAD {
            true => read(&passed),
            false => passed.par_chunks(BALES_AT_ONCE).flat_map_iter(read).collect(),
        }
    }
}

fn folded<C>(rows: Vec<Text<C>>) -> Vec<Folded<String>> {
    let fold = |Text(id, given, _): Text<C>| {
        let text = caseless(&given);
        Folded { id, is_faithful: is_ascii_fold(&given, &text), text }
    };
    rows.into_iter().map(fold).collect()
}

fn pack_all<'a>(notes: impl Iterator<Item = Folded<&'a str>>) -> Vec<Bale> {
    let mut notes: Vec<_> = notes.collect();
    notes.sort_by_key(|note| note.id);
    notes.chunks(sieve::MOST_TEXTS).map(Bale::pack).collect()
}

impl<C: Column> Mirrored for Haystack<C> {
    const SOURCE: Source = Source::Notes;

    fn load(lease: &Lease) -> Result<Self> {
        let mut bales = Vec::new();
        scan_rows::<Text<C>>(lease, |rows| {
            bales.extend(pack_all(folded(rows).iter().map(Folded::borrowed)));
        })?;
        Ok(Self(bales, PhantomData))
    }

    fn update(&mut self, lease: &Lease, mut changed: &[i64]) -> Result<()> {
        let fresh = folded(changed_rows::<Text<C>>(lease, changed)?);
        let fresh_note = |id: i64| {
            fresh.binary_search_by_key(&id, |note| note.id.0).ok().map(|at| fresh[at].borrowed())
        };
        let mut old = std::mem::take(&mut self.0).into_iter().peekable();
        while let Some(bale) = old.next().or_else(|| (!changed.is_empty()).then(Bale::default)) {
            let next_start = old.peek().map(|next| next.entries[0].id.0);
            let own;
            (own, changed) = changed
                .split_at(changed.partition_point(|&id| next_start.is_none_or(|next| id < next)));
            if own.iter().all(|&id| fresh_note(id) == bale.by_id(id)) {
                self.0.extend((!bale.entries.is_empty()).then_some(bale));
                continue;
            }
            let all = (0..bale.entries.len()).map(|index| bale.note(index));
            let kept = all.filter(|note| own.binary_search(&note.id.0).is_err());
            let new = own.iter().filter_map(|&id| fresh_note(id));
            self.0.extend(pack_all(kept.chain(new)));
        }
        Ok(())
    }
}
