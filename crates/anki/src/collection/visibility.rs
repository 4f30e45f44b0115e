//! Which notes and cards exist for the assistant.

use std::sync::Arc;

use cardwright_core::Result;
use cardwright_core::policy::Access;
use rustc_hash::{FxHashMap, FxHashSet};

use super::mirror::BriefCard;
use super::{DeckId, Decks, NoteId, Session};

/// Ordered so that a note stands as the greatest of its cards does: it is hidden if any of them
/// is, and in the trash only if all of them are.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Standing {
    Trashed,
    Live,
    Hidden,
}

impl Decks {
    pub(super) fn standing(&self, deck: DeckId, home: DeckId) -> Standing {
        let hidden_as_guest = deck != home && self.get(deck).is_some_and(|deck| deck.hides_guests);
        match self.get(home) {
            _ if hidden_as_guest => Standing::Hidden,
            Some(home) if home.access == Access::Hidden => Standing::Hidden,
            Some(home) if home.in_trash => Standing::Trashed,
            // In a damaged collection, a card whose deck is missing could have come from anywhere.
            None if self.hides_any() => Standing::Hidden,
            _ => Standing::Live,
        }
    }
}

/// Answers for ids and mirrored rows. A `Note` or `Card` from a session has passed it already.
pub struct Visibility {
    decks: Arc<Decks>,
    absent_notes: FxHashSet<NoteId>,
    trashed_cards: usize,
    /// Whether a visible note has a card in the trash, which a search must then not match.
    pub(super) has_partly_trashed: bool,
}

impl Visibility {
    pub(super) fn of(decks: Arc<Decks>, cards: &[BriefCard]) -> Self {
        let standing = |card: &BriefCard| decks.standing(card.deck, card.home);
        let mut notes: FxHashMap<NoteId, Standing> = FxHashMap::default();
        let mut trashed_cards = 0;
        for (card, standing) in cards.iter().map(|card| (card, standing(card))) {
            if standing != Standing::Live {
                let note = notes.entry(card.note_id).or_insert(standing);
                *note = standing.max(*note);
                trashed_cards += usize::from(standing == Standing::Trashed);
            }
        }
        for card in cards.iter().filter(|_| trashed_cards > 0) {
            if let Some(note) = notes.get_mut(&card.note_id) {
                *note = standing(card).max(*note);
            }
        }
        let has_partly_trashed = notes.values().any(|note| *note == Standing::Live);
        let absent = notes.into_iter().filter(|(_, standing)| *standing != Standing::Live);
        let absent_notes = absent.map(|(id, _)| id).collect();
        Self { decks, absent_notes, trashed_cards, has_partly_trashed }
    }

    pub fn shows_everything(&self) -> bool {
        self.absent_notes.is_empty() && self.trashed_cards == 0
    }

    pub fn shows_note(&self, id: NoteId) -> bool {
        !self.absent_notes.contains(&id)
    }

    pub fn shows_card(&self, card: &BriefCard) -> bool {
        self.shows_note(card.note_id)
            && (!self.has_partly_trashed
                || self.decks.standing(card.deck, card.home) == Standing::Live)
    }
}

impl Session<'_> {
    pub fn visibility(&self) -> Result<Arc<Visibility>> {
        self.mirror().visibility(&self.lease, &self.policy)
    }
}
