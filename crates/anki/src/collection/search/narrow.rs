//! Sparing Anki a scan of every note.
//!
//! A note can match only if it holds the text of each required term. The mirror lists those notes,
//! and Anki runs the whole search on just them. Where the search is nothing but plain words, tags
//! and decks, a note that has them letter for letter matches for sure, and Anki is spared that one
//! too. Whatever is not understood here stays in doubt, and so is for Anki to decide.

use std::cmp::Reverse;

use cardwright_core::Result;
use cardwright_core::names::composed;

use super::candidates::{Candidates, Match};
use super::haystack::{Column, Fields, Haystack, Tags, caseless, folds_as_ascii};
use super::needles::{Needle, SkipsFields};
use super::terms::Shape;
use crate::collection::mirror::{CardTable, Need};
use crate::collection::{NoteId, Session};

impl Session<'_> {
    /// `None` if the mirror cannot help.
    pub(super) fn narrow(&self, query: &str, shape: &Shape) -> Result<Option<Candidates>> {
        // `did:` becomes an unbracketed "or" in Anki's SQL, and a bad regex fails only on a note.
        let lower = query.to_ascii_lowercase();
        let has_key = |key: &str| {
            lower.match_indices(key).any(|(at, _)| !lower[..at].ends_with(char::is_alphanumeric))
        };
        // Releases differ on which other spaces part terms.
        let is_odd = |c: char| c.is_control() || (c.is_whitespace() && c != ' ' && c != '\u{3000}');
        let has_odd_text = query.trim().contains(is_odd);
        if has_key("did:") || has_key("re:") || has_odd_text || composed(query) != query {
            return Ok(None);
        }
        let needles = self.needles(shape)?;
        let is_about_text = !needles.fields.is_empty() || !needles.tags.is_empty();
        let can_help = is_about_text || needles.is_whole || shape.requires_a_card();
        // One search is over sooner than the mirror is loaded.
        if !can_help || self.mirror().is_first(Need::Search) {
            return Ok(None);
        }
        let by_fields = self.containing::<Fields>(&needles.fields, Needle::is_in_text)?;
        let by_tags = self.containing::<Tags>(&needles.tags, Needle::is_in_tags)?;
        let mut candidates = match (by_fields, by_tags) {
            (Some(mut by_fields), Some(by_tags)) => {
                by_fields.limit_to(by_tags.notes);
                by_fields
            }
            (Some(one), None) | (None, Some(one)) => one,
            (None, None) => self.all_notes()?,
        };
        if !needles.decks.is_empty() {
            candidates.limit_to(self.in_decks(&needles.decks)?);
        }
        if !needles.is_whole || (!needles.fields.is_empty() && self.mirrored::<SkipsFields>()?.0) {
            candidates.doubt_all();
        }
        Ok(Some(candidates))
    }

    fn all_notes(&self) -> Result<Candidates> {
        let haystack = self.mirrored::<Haystack<Tags>>()?;
        let notes = Vec::from_iter(haystack.ids().map(|id| (id, Match::Sure)));
        Ok(Candidates { among: notes.len(), notes })
    }

    fn containing<C: Column>(
        &self,
        needles: &[Needle],
        is_in: fn(&Needle, &str) -> bool,
    ) -> Result<Option<Candidates>> {
        let pieces = Vec::from_iter(needles.iter().flat_map(|it| &it.pieces).map(String::as_str));
        if pieces.is_empty() {
            return Ok(None);
        }
        let haystack = self.mirrored::<Haystack<C>>()?;
        let notes = haystack.find(&pieces, |text, is_faithful| {
            match is_faithful && needles.iter().all(|needle| is_in(needle, text)) {
                true => Match::Sure,
                false => Match::Doubtful,
            }
        });
        Ok(Some(Candidates { notes, among: haystack.note_count() }))
    }

    /// A note matches as its best card does, which has to satisfy all the terms by itself.
    fn in_decks(&self, needles: &[Needle]) -> Result<Vec<(NoteId, Match)>> {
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
        let mut notes = Vec::new();
        for card in self.mirrored::<CardTable>()?.iter() {
            let found = match decks.index_of(card.deck) {
                Some(index) if card.deck == card.home => at_home[index],
                _ => place(decks.name_of(card.deck), decks.name_of(card.home)),
            };
            notes.extend((found != Match::No).then_some((card.note_id, found)));
        }
        notes.sort_by_key(|&(id, found)| (id, Reverse(found)));
        notes.dedup_by_key(|(id, _)| *id);
        Ok(notes)
    }
}
