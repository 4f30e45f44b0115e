//! Searching. The rules filter the ids that a search gives, so no search string can get past them.

mod explain;
mod haystack;
mod narrow;
mod needles;
mod tags;
mod terms;

use cardwright_core::Result;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::json;
pub use tags::TagTable;
pub use terms::exact_term;

use self::narrow::Candidates;
use super::mirror::CardTable;
use super::{CardId, NoteId, Readable, Session};

impl Session<'_> {
    pub fn search_notes(&self, query: &str) -> Result<Readable<NoteId>> {
        let visibility = self.visibility()?;
        let mut ids: Vec<NoteId> = if visibility.has_partly_trashed {
            let (found, cards) = (self.search_cards(query)?, self.mirrored::<CardTable>()?);
            found.iter().filter_map(|id| Some(cards.by_id(id.0)?.note_id)).collect()
        } else {
            self.matching_notes(query)?
        };
        ids.retain(|&id| visibility.shows_note(id));
        ids.sort_unstable();
        ids.dedup();
        Ok(Readable(ids))
    }

    pub fn search_cards(&self, query: &str) -> Result<Readable<CardId>> {
        let confined = self.candidates(query)?.and_then(|notes| notes.confine(query));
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

    fn matching_notes(&self, query: &str) -> Result<Vec<NoteId>> {
        let Some(mut candidates) = self.candidates(query)? else {
            return self.ask_anki("SearchNotes", query);
        };
        let mut ids = candidates.take_sure();
        let confined = candidates.confine(query);
        ids.extend(self.ask_anki::<NoteId>("SearchNotes", confined.as_deref().unwrap_or(query))?);
        Ok(ids)
    }

    fn candidates(&self, query: &str) -> Result<Option<Candidates>> {
        self.policy.check_read()?;
        // Searches by state or date have a colon, and need yesterday's cards unburied.
        if query.contains(':') {
            self.today()?;
        }
        self.narrow(query, &terms::shape(query)?)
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
    let is_enclosed = !query.trim().is_empty() && terms::shape(query)?.is_balanced;
    Ok(if is_enclosed { format!("{term} ({query})") } else { format!("{term} {query}") })
}
