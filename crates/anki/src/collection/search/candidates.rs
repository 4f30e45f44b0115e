//! The notes that can match a search, each for sure or in doubt.

use crate::collection::NoteId;

/// Looking a note up by id costs Anki about this many times as much as scanning past it.
const LOOKUP_COST: usize = 5;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Match {
    No,
    Doubtful,
    Sure,
}

pub struct Candidates {
    /// In the order of their ids.
    pub notes: Vec<(NoteId, Match)>,
    /// How many notes there are in all.
    pub among: usize,
}

impl Candidates {
    /// Keeps those that are also in `others`, each with the lesser of its two matches.
    pub fn limit_to(&mut self, others: Vec<(NoteId, Match)>) {
        let mut others = others.into_iter().peekable();
        self.notes.retain_mut(|(id, found)| {
            while others.next_if(|other| other.0 < *id).is_some() {}
            let other = others.next_if(|other| other.0 == *id).map_or(Match::No, |other| other.1);
            *found = other.min(*found);
            *found != Match::No
        });
    }

    pub fn doubt_all(&mut self) {
        self.notes.iter_mut().for_each(|(_, found)| *found = Match::Doubtful);
    }

    /// Takes out the notes that match for sure.
    pub fn take_sure(&mut self) -> Vec<NoteId> {
        self.notes.extract_if(.., |(_, found)| *found == Match::Sure).map(|(id, _)| id).collect()
    }

    pub fn contains(&self, id: NoteId) -> bool {
        self.notes.binary_search_by_key(&id, |(id, _)| *id).is_ok()
    }

    /// The term that confines a search to these notes, unless Anki is quicker without.
    pub fn term(&self) -> Option<String> {
        if self.notes.len() * LOOKUP_COST > self.among || self.notes.iter().any(|it| it.0.0 < 0) {
            return None;
        }
        // With no candidate, Anki is still asked, so that it names any fault in the search.
        let ids: String = self.notes.iter().map(|(id, _)| format!(",{id}")).collect();
        Some(format!("nid:{}", ids.get(1..).unwrap_or("0")))
    }
}
