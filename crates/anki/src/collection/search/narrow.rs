//! Sparing Anki a scan of every note.
//!
//! A note can match only if it holds the text of each required term. The mirror lists those notes,
//! and Anki runs the whole search on just them. Where the search is nothing but plain words, tags
//! and decks, a note that has them letter for letter matches for sure, and Anki is spared that one
//! too. Whatever is not understood here stays in doubt, and so is for Anki to decide.

use cardwright_core::Result;
use cardwright_core::names::composed;
use rustc_hash::FxHashMap;

use super::haystack::{Column, Fields, Haystack, Tags, caseless, folds_as_ascii};
use super::needles::{Needle, SkipsFields};
use super::terms::Shape;
use crate::collection::mirror::CardTable;
use crate::collection::{NoteId, Session};

/// Looking a note up by id costs Anki about this many times as much as scanning past it.
const LOOKUP_COST: usize = 5;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Match {
    No,
    Doubtful,
    Sure,
}

/// The notes that can match, in the order of their ids.
#[derive(Default)]
pub struct Candidates {
    notes: Vec<(NoteId, Match)>,
    /// How many notes there are in all.
    among: usize,
}

impl Candidates {
    /// Takes out the notes that match for sure.
    pub fn take_sure(&mut self) -> Vec<NoteId> {
        self.notes.extract_if(.., |(_, found)| *found == Match::Sure).map(|(id, _)| id).collect()
    }

    /// The search, confined to these notes, unless Anki is quicker without.
    pub fn confine(&self, query: &str) -> Option<String> {
        if self.notes.len() * LOOKUP_COST > self.among || self.notes.iter().any(|it| it.0.0 < 0) {
            return None;
        }
        // With no candidate, Anki is still asked, so that it names any fault in the search.
        let ids: String = self.notes.iter().map(|(id, _)| format!(",{id}")).collect();
        Some(format!("nid:{} ({query})", ids.get(1..).unwrap_or("0")))
    }

    /// Each keeps the lesser of its match so far and what `other` says of it.
    fn limit_to(&mut self, mut other: impl FnMut(NoteId) -> Match) {
        self.notes.retain_mut(|(id, found)| {
            *found = other(*id).min(*found);
            *found != Match::No
        });
    }

    fn of(&self, id: NoteId) -> Match {
        self.notes.binary_search_by_key(&id, |it| it.0).map_or(Match::No, |at| self.notes[at].1)
    }
}

impl Session<'_> {
    /// `None` if the mirror cannot help.
    pub(super) fn narrow(&self, query: &str, shape: &Shape) -> Result<Option<Candidates>> {
        // `did:` becomes an unbracketed "or" in Anki's SQL, and a bad regex fails only on a note.
        let lower = query.to_ascii_lowercase();
        let has_key = |key: &str| {
            lower.match_indices(key).any(|(at, _)| !lower[..at].ends_with(char::is_alphanumeric))
        };
        let has_odd_text = query.contains(|c: char| c.is_control() && !c.is_whitespace());
        if has_key("did:") || has_key("re:") || has_odd_text || composed(query) != query {
            return Ok(None);
        }
        let needles = self.needles(shape)?;
        // One search is over sooner than the mirror is loaded.
        if (needles.fields.is_empty() && needles.tags.is_empty()) || self.mirror().is_first_search()
        {
            return Ok(None);
        }
        let by_fields = self.containing::<Fields>(&needles.fields, Needle::is_in_text)?;
        let by_tags = self.containing::<Tags>(&needles.tags, Needle::is_in_tags)?;
        let mut candidates = match (by_fields, by_tags) {
            (Some(mut by_fields), Some(by_tags)) => {
                by_fields.limit_to(|id| by_tags.of(id));
                by_fields
            }
            (one, other) => one.or(other).unwrap_or_default(),
        };
        if !needles.decks.is_empty() {
            let by_decks = self.in_decks(&needles.decks, &candidates)?;
            candidates.limit_to(|id| by_decks[&id]);
        }
        if !needles.is_whole || (!needles.fields.is_empty() && self.mirrored::<SkipsFields>()?.0) {
            candidates.limit_to(|_| Match::Doubtful);
        }
        Ok(Some(candidates))
    }

    fn containing<C: Column>(
        &self,
        needles: &[Needle],
        is_in: fn(&Needle, &str) -> bool,
    ) -> Result<Option<Candidates>> {
        let pieces = || needles.iter().flat_map(|needle| &needle.pieces);
        let Some(longest) = pieces().max_by_key(|piece| piece.len()) else { return Ok(None) };
        let haystack = self.mirrored::<Haystack<C>>()?;
        let notes = haystack.find(longest, |text, is_faithful| {
            if is_faithful && needles.iter().all(|needle| is_in(needle, text)) {
                return Some(Match::Sure);
            }
            pieces().all(|piece| text.contains(piece)).then_some(Match::Doubtful)
        });
        Ok(Some(Candidates { notes, among: haystack.note_count() }))
    }

    /// A note matches as its best card does, which has to satisfy all the terms by itself.
    fn in_decks(&self, needles: &[Needle], notes: &Candidates) -> Result<FxHashMap<NoteId, Match>> {
        let decks = self.decks()?;
        let judge = |needle: &Needle, name: &str| {
            let lower = caseless(name);
            match needle.pieces.iter().all(|piece| lower.contains(piece)) {
                true if folds_as_ascii(name) && needle.names(&lower) => Match::Sure,
                true => Match::Doubtful,
                false => Match::No,
            }
        };
        let place = |deck: &str, home: &str| {
            let each = needles.iter().map(|it| judge(it, deck).max(judge(it, home)));
            each.min().unwrap_or(Match::Sure)
        };
        let at_home = Vec::from_iter(decks.all().iter().map(|deck| place(&deck.name, &deck.name)));
        let mut best: FxHashMap<_, _> = notes.notes.iter().map(|it| (it.0, Match::No)).collect();
        for card in self.mirrored::<CardTable>()?.iter() {
            let found = match decks.index_of(card.deck) {
                Some(index) if card.deck == card.home => at_home[index],
                _ => place(decks.name_of(card.deck), decks.name_of(card.home)),
            };
            if found != Match::No
                && let Some(best) = best.get_mut(&card.note_id)
            {
                *best = found.max(*best);
            }
        }
        Ok(best)
    }
}
