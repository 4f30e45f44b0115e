//! One text for each note, packed so that all of them can be scanned at memory speed.

use std::marker::PhantomData;

use cardwright_core::Result;
use cardwright_engine::Lease;
use memchr::memmem::{self, Finder};
use rayon::prelude::*;
use serde::Deserialize;

use crate::collection::NoteId;
use crate::collection::mirror::{Mirrored, Row, Source, changed_rows, scan_rows};

/// An edit rebuilds one bale, so they are kept small.
const NOTES_PER_BALE: usize = 256;
/// Below this, waking a second thread costs more than it saves.
const BYTES_PER_THREAD: usize = 2 * 1024 * 1024;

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

#[derive(Default)]
struct Bale {
    ids: Vec<NoteId>,
    /// Where each note's text ends.
    ends: Vec<usize>,
    text: String,
}

impl Bale {
    fn pack(notes: &[(NoteId, &str)]) -> Self {
        let text = String::with_capacity(notes.iter().map(|(_, text)| text.len()).sum());
        let mut bale = Self { text, ..Self::default() };
        for (id, text) in notes {
            bale.text += text;
            bale.ids.push(*id);
            bale.ends.push(bale.text.len());
        }
        bale
    }

    fn note(&self, index: usize) -> &str {
        &self.text[index.checked_sub(1).map_or(0, |previous| self.ends[previous])..self.ends[index]]
    }

    fn text_of(&self, id: NoteId) -> Option<&str> {
        self.ids.binary_search(&id).ok().map(|index| self.note(index))
    }

    fn find(&self, first: &Finder, others: &[String]) -> Vec<NoteId> {
        let (mut found, mut from) = (Vec::new(), 0);
        while let Some(offset) = first.find(&self.text.as_bytes()[from..]) {
            let index = self.ends.partition_point(|&end| end <= from + offset);
            let text = self.note(index).as_bytes();
            if others.iter().all(|needle| memmem::find(text, needle.as_bytes()).is_some()) {
                found.push(self.ids[index]);
            }
            from = self.ends[index];
        }
        found
    }
}

/// Its bales are never empty, and are in the order of their ids.
pub struct Haystack<C>(Vec<Bale>, PhantomData<C>);

impl<C> Haystack<C> {
    pub fn note_count(&self) -> usize {
        self.0.iter().map(|bale| bale.ids.len()).sum()
    }

    /// Every note that has all of these caseless, non-empty needles, and perhaps a few more.
    pub fn containing(&self, first: &str, others: &[String]) -> Vec<NoteId> {
        let (finder, bales) = (Finder::new(first), &self.0);
        if bales.iter().map(|bale| bale.text.len()).sum::<usize>() < 2 * BYTES_PER_THREAD {
            return bales.iter().flat_map(|bale| bale.find(&finder, others)).collect();
        }
        bales.par_iter().flat_map_iter(|bale| bale.find(&finder, others)).collect()
    }
}

fn folded<C>(rows: Vec<Text<C>>) -> Vec<(NoteId, String)> {
    rows.into_iter().map(|Text(id, text, _)| (id, caseless(&text))).collect()
}

fn pack_all<'a>(notes: impl Iterator<Item = (NoteId, &'a str)>) -> Vec<Bale> {
    let mut notes: Vec<_> = notes.collect();
    notes.sort_by_key(|(id, _)| *id);
    notes.chunks(NOTES_PER_BALE).map(Bale::pack).collect()
}

impl<C: Column> Mirrored for Haystack<C> {
    const SOURCE: Source = Source::Notes;

    fn load(lease: &Lease) -> Result<Self> {
        let mut bales = Vec::new();
        scan_rows::<Text<C>>(lease, |rows| {
            bales.extend(pack_all(folded(rows).iter().map(|(id, text)| (*id, text.as_str()))));
        })?;
        Ok(Self(bales, PhantomData))
    }

    fn update(&mut self, lease: &Lease, mut changed: &[i64]) -> Result<()> {
        let fresh = folded(changed_rows::<Text<C>>(lease, changed)?);
        let fresh_text = |id: i64| {
            fresh.binary_search_by_key(&NoteId(id), |(id, _)| *id).ok().map(|at| &*fresh[at].1)
        };
        let mut old = std::mem::take(&mut self.0).into_iter().peekable();
        while let Some(bale) = old.next().or_else(|| (!changed.is_empty()).then(Bale::default)) {
            let next_start = old.peek().map(|next| next.ids[0].0);
            let own;
            (own, changed) = changed
                .split_at(changed.partition_point(|&id| next_start.is_none_or(|next| id < next)));
            if own.iter().all(|&id| fresh_text(id) == bale.text_of(NoteId(id))) {
                self.0.extend((!bale.ids.is_empty()).then_some(bale));
                continue;
            }
            let kept = (bale.ids.iter().enumerate())
                .filter(|(_, id)| own.binary_search(&id.0).is_err())
                .map(|(index, id)| (*id, bale.note(index)));
            let new = own.iter().filter_map(|&id| Some((NoteId(id), fresh_text(id)?)));
            self.0.extend(pack_all(kept.chain(new)));
        }
        Ok(())
    }
}
