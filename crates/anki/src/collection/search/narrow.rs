//! Sparing Anki a scan of every note.
//!
//! A note can match only if it holds the plain text of each required term. The mirror lists those
//! notes, and Anki then runs the whole search on just them. So the list may be too long without
//! harm, but never too short: whatever is not understood here narrows nothing.

use cardwright_core::Result;
use cardwright_core::names::{composed, fold};
use rustc_hash::FxHashSet;

use super::haystack::{Column, Fields, Haystack, Tags, caseless};
use super::terms::{KEYS, Term};
use crate::collection::mirror::CardTable;
use crate::collection::{DeckId, NoteId, Session};

/// Looking a note up by id costs Anki about this many times as much as scanning past it.
const LOOKUP_COST: usize = 5;

#[derive(Default)]
struct Needles {
    fields: Vec<String>,
    tags: Vec<String>,
    /// For each `deck:` term.
    decks: Vec<Vec<String>>,
}

impl Session<'_> {
    /// A search with the same result that Anki answers faster, if there is one.
    pub(super) fn narrow(&self, query: &str, required: &[Term]) -> Result<Option<String>> {
        // `did:` becomes an unbracketed "or" in Anki's SQL, and a bad regex fails only on a note.
        let lower = query.to_ascii_lowercase();
        let has_odd_text = query.contains(|c: char| c.is_control() && !c.is_whitespace());
        if lower.contains("did:")
            || lower.contains("re:")
            || has_odd_text
            || composed(query) != query
        {
            return Ok(None);
        }
        let needles = self.needles(required)?;
        // One search is over sooner than the mirror is loaded.
        if (needles.fields.is_empty() && needles.tags.is_empty()) || self.mirror().is_first_search()
        {
            return Ok(None);
        }
        let by_fields = self.containing::<Fields>(needles.fields)?;
        let by_tags = self.containing::<Tags>(needles.tags)?;
        let (mut ids, total) = match (by_fields, by_tags) {
            (Some((mut ids, total)), Some((others, _))) => {
                ids.retain(|id| others.binary_search(id).is_ok());
                (ids, total)
            }
            (one, other) => one.or(other).unwrap_or_default(),
        };
        for pieces in &needles.decks {
            let in_deck = self.notes_in_decks_like(pieces)?;
            ids.retain(|id| in_deck.contains(id));
        }
        if ids.len() * LOOKUP_COST > total || ids.iter().any(|id| id.0 < 0) {
            return Ok(None);
        }
        // With no candidate, Anki is still asked, so that it names any fault in the search.
        ids.extend(ids.is_empty().then_some(NoteId(0)));
        let list = serde_json::to_string(&ids)?;
        Ok(Some(format!("nid:{} ({query})", &list[1..list.len() - 1])))
    }

    fn needles(&self, required: &[Term]) -> Result<Needles> {
        let types = self.note_types()?;
        let is_field = |key: &str| {
            let mut fields = types.0.iter().flat_map(|note_type| &note_type.fields);
            !KEYS.contains(&key) && fields.any(|field| fold(field) == fold(key))
        };
        let keeps_accents = self.stamp().ignores_accents == 0;
        let mut needles = Needles::default();
        for term in required {
            // Anki tidies spaces, and the colons in names, so only what lies between them is sure.
            let pieces = term.literals().into_iter().flat_map(|literal| {
                let pieces = literal.split(|c: char| c.is_whitespace() || c == ':');
                pieces.filter(|piece| !piece.is_empty()).map(caseless).collect::<Vec<_>>()
            });
            match (term.key.as_deref(), term.value.as_str()) {
                (None | Some("w"), _) if keeps_accents => needles.fields.extend(pieces),
                (_, value) if value.starts_with("nc:") => {}
                (Some("tag"), value) if value != "none" => needles.tags.extend(pieces),
                (Some("deck"), "filtered" | "current" | "*") => {}
                (Some("deck"), _) => needles.decks.push(pieces.collect()),
                (Some(key), _) if is_field(key) => needles.fields.extend(pieces),
                _ => {}
            }
        }
        Ok(needles)
    }

    /// The candidates in the order of their ids, and how many notes there are in all.
    fn containing<C: Column>(
        &self,
        mut needles: Vec<String>,
    ) -> Result<Option<(Vec<NoteId>, usize)>> {
        needles.sort_by_key(String::len);
        let Some(longest) = needles.pop() else { return Ok(None) };
        let haystack = self.mirrored::<Haystack<C>>()?;
        Ok(Some((haystack.containing(&longest, &needles), haystack.note_count())))
    }

    fn notes_in_decks_like(&self, pieces: &[String]) -> Result<FxHashSet<NoteId>> {
        let decks = self.decks()?;
        let alike = decks.all().iter().filter(|deck| {
            let name = caseless(&deck.name);
            pieces.iter().all(|piece| name.contains(piece))
        });
        let alike: FxHashSet<DeckId> = alike.map(|deck| deck.id).collect();
        let cards = self.mirrored::<CardTable>()?;
        let inside = cards.iter().filter(|card| {
            alike.contains(&card.deck) || (card.home != card.deck && alike.contains(&card.home))
        });
        Ok(inside.map(|card| card.note_id).collect())
    }
}
