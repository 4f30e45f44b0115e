//! Searching. The rules filter the ids that a search gives, so no search string can get past them.

mod candidates;
mod explain;
mod haystack;
mod narrow;
mod needles;
mod sieve;
mod tags;
mod terms;

use cardwright_core::Result;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::json;
pub use tags::TagTable;
pub use terms::exact_term;

use self::terms::{Shape, Term};
use super::mirror::CardTable;
use super::{CardId, NoteId, Readable, Session};

impl Session<'_> {
    pub fn search_notes(&self, query: &str) -> Result<Readable<NoteId>> {
        let visibility = self.visibility()?;
        let mut ids = match visibility.has_partly_trashed {
            true => self.notes_of(&self.search_cards(query)?)?,
            false => self.matching_notes(query)?,
        };
        ids.retain(|&id| visibility.shows_note(id));
        ids.sort();
        ids.dedup();
        Ok(Readable(ids))
    }

    pub fn search_cards(&self, query: &str) -> Result<Readable<CardId>> {
        let shape = self.prepare_search(query)?;
        let term = self.narrow(query, &shape)?.and_then(|notes| notes.term());
        let confined = term.map(|term| both(&term, query)).transpose()?;
        let mut ids: Vec<CardId> =
            self.ask_anki("SearchCards", confined.as_deref().unwrap_or(query))?;
        let visibility = self.visibility()?;
        if !visibility.shows_everything() {
            let cards = self.mirrored::<CardTable>()?;
            ids.retain(|id| cards.by_id(id.0).is_some_and(|card| visibility.shows_card(card)));
        }
        ids.sort_unstable();
        ids.dedup();
        Ok(Readable(ids))
    }

    /// Hidden ones included, in no order, and perhaps twice.
    fn matching_notes(&self, query: &str) -> Result<Vec<NoteId>> {
        let shape = self.prepare_search(query)?;
        let Some(mut candidates) = self.narrow(query, &shape)? else {
            return self.ask_anki("SearchNotes", query);
        };
        let sure = candidates.take_sure();
        let others = match candidates.term() {
            Some(term) => self.ask_anki("SearchNotes", &both(&term, query)?)?,
            // Anki would look up the note of each card, which costs more than the search.
            None if shape.requires_a_card() => {
                let mut notes = self.notes_of(&self.ask_anki("SearchCards", query)?)?;
                notes.retain(|&id| candidates.contains(id));
                notes
            }
            None => self.ask_anki("SearchNotes", query)?,
        };
        Ok([sure, others].concat())
    }

    fn prepare_search(&self, query: &str) -> Result<Shape> {
        self.policy.check_read()?;
        let shape = terms::shape(query)?;
        // Searches by state or date need yesterday's cards unburied.
        let is_timeless =
            |term: &Term| matches!(term.key.as_deref(), None | Some("deck" | "tag" | "nid"));
        if !(shape.requires_all && shape.required.iter().all(is_timeless)) {
            self.today()?;
        }
        Ok(shape)
    }

    fn notes_of(&self, ids: &[CardId]) -> Result<Vec<NoteId>> {
        let cards = self.mirrored::<CardTable>()?;
        Ok(ids.iter().filter_map(|id| Some(cards.by_id(id.0)?.note_id)).collect())
    }

    fn ask_anki<Id: DeserializeOwned>(&self, method: &str, query: &str) -> Result<Vec<Id>> {
        #[derive(Deserialize)]
        struct Found<Id> {
            ids: Vec<Id>,
        }
        Ok(self.lease.call::<Found<Id>>(method, json!({"search": query}))?.ids)
    }
}

/// A search that matches only what both do.
pub fn both(term: &str, query: &str) -> Result<String> {
    // One that is not balanced is left bare, for Anki to name its fault.
    let query = query.trim();
    let is_enclosed = !query.is_empty() && terms::shape(query)?.is_balanced;
    Ok(if is_enclosed { format!("{term} ({query})") } else { format!("{term} {query}") })
}
