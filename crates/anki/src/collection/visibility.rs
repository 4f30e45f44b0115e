//! Which notes and cards exist for the assistant.

use std::sync::Arc;

use cardwright_core::Result;
use cardwright_core::policy::Access;
use rustc_hash::{FxHashMap, FxHashSet};

use super::mirror::BriefCard;
use super::{CardId, Deck, DeckId, Decks, NoteId, Session};

/// Ordered so that a note stands as the greatest of its cards does: it is hidden if any of them
/// is, and in the trash only if all of them are.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Standing {
    Trashed,
    Live,
    Hidden,
}

impl Decks {
    /// Whether a card that lies in `deck` and belongs to `home` hides its note.
    pub fn hides_card(&self, deck: DeckId, home: DeckId) -> bool {
        self.standing(deck, home) == Standing::Hidden
    }

    /// Those whose own cards are neither hidden nor in the trash.
    pub(super) fn plain(&self) -> Vec<DeckId> {
        let ids = self.all().iter().map(|deck| deck.id);
        ids.filter(|&id| self.standing(id, id) == Standing::Live).collect()
    }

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
    /// The notes that have a hidden or trashed card, and the cards that decide how they stand.
    affected_notes: FxHashMap<NoteId, Standing>,
    deciding_cards: FxHashSet<CardId>,
    /// Every card that is not shown lies in one of these.
    withholding_decks: FxHashSet<DeckId>,
    /// Whether a visible note has a card in the trash, which a search must then not match.
    pub(super) has_partly_trashed: bool,
}

impl Visibility {
    /// Given the plain decks, the only cards that make a difference to `of`.
    pub(super) const DECIDING: &str = "nid in (select nid from cards
        where odid != 0 or did not in (select value from json_each(?1)))";

    pub(super) fn of(decks: Arc<Decks>, cards: &[BriefCard]) -> Self {
        let standing = |card: &BriefCard| decks.standing(card.deck, card.home);
        let mut notes: FxHashMap<NoteId, Standing> = FxHashMap::default();
        let (mut deciding_cards, mut has_trash) = (FxHashSet::default(), false);
        for (card, standing) in cards.iter().map(|card| (card, standing(card))) {
            if standing != Standing::Live {
                let note = notes.entry(card.note_id).or_insert(standing);
                *note = standing.max(*note);
                deciding_cards.insert(card.id);
                has_trash |= standing == Standing::Trashed;
            }
        }
        for card in cards.iter().filter(|_| has_trash) {
            if let Some(note) = notes.get_mut(&card.note_id) {
                *note = standing(card).max(*note);
                deciding_cards.insert(card.id);
            }
        }
        let has_partly_trashed = notes.values().any(|note| *note == Standing::Live);
        let is_withheld = |card: &&BriefCard| {
            standing(card) != Standing::Live || notes.get(&card.note_id) == Some(&Standing::Hidden)
        };
        let withholding_decks = cards.iter().filter(is_withheld).map(|card| card.deck).collect();
        Self { decks, affected_notes: notes, deciding_cards, withholding_decks, has_partly_trashed }
    }

    /// Whether it is still right after a card was added, changed or removed. That is so when the
    /// card neither had nor has to do with anything hidden or trashed.
    pub(super) fn outlasts(&self, id: CardId, now: Option<&BriefCard>) -> bool {
        let is_plain = |card: &BriefCard| {
            self.decks.standing(card.deck, card.home) == Standing::Live
                && !self.affected_notes.contains_key(&card.note_id)
        };
        !self.deciding_cards.contains(&id) && now.is_none_or(is_plain)
    }

    pub fn shows_everything(&self) -> bool {
        self.affected_notes.is_empty()
    }

    pub fn shows_note(&self, id: NoteId) -> bool {
        self.affected_notes.get(&id).is_none_or(|standing| *standing == Standing::Live)
    }

    /// Those of the cards that it shows.
    pub fn among<'a>(&self, cards: &'a [BriefCard]) -> impl Iterator<Item = &'a BriefCard> {
        let everything = self.shows_everything();
        cards.iter().filter(move |card| everything || self.shows_card(card))
    }

    pub fn shows_card(&self, card: &BriefCard) -> bool {
        !self.withholding_decks.contains(&card.deck)
            || (self.decks.standing(card.deck, card.home) == Standing::Live
                && self.shows_note(card.note_id))
    }

    /// Whether a card that is not shown may lie in this deck or under it.
    pub fn withholds_under(&self, root: &Deck) -> bool {
        let mut withholding = self.withholding_decks.iter().filter_map(|&id| self.decks.get(id));
        withholding.any(|deck| root.contains(deck))
    }
}

impl Session<'_> {
    pub fn visibility(&self) -> Result<Arc<Visibility>> {
        self.mirror().visibility(&self.lease, &self.policy)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use cardwright_core::policy::{Policy, Settings};

    use super::*;
    use crate::collection::TRASH;
    use crate::collection::decks::DeckNames;

    const NOTES: i64 = 6;

    fn decks() -> Arc<Decks> {
        let folder = tempfile::tempdir().unwrap();
        let settings = Settings { deck_denylist: vec!["Secret".into()], ..Settings::default() };
        let policy = Arc::new(Policy::new(settings, folder.path(), false, "::"));
        let names = ["Open", "Other", "Secret", TRASH].into_iter().zip(0..);
        let names = DeckNames(names.map(|(name, id)| (DeckId(id), name.into(), false)).collect());
        Arc::new(Decks::judge(&names, &policy).unwrap())
    }

    fn card(id: i64, (note, deck): (i64, i64)) -> BriefCard {
        let (id, note_id, deck) = (CardId(id), NoteId(note), DeckId(deck));
        BriefCard {
            id,
            note_id,
            deck,
            home: deck,
            due: 0,
            due_here: 0,
            interval: 0,
            lapses: 0,
            kind: 0,
            queue: 0,
        }
    }

    fn answers(visibility: &Visibility, cards: &[BriefCard]) -> Vec<bool> {
        let notes = (0..NOTES).map(|id| visibility.shows_note(NoteId(id)));
        let overall = [visibility.shows_everything(), visibility.has_partly_trashed];
        notes.chain(cards.iter().map(|card| visibility.shows_card(card))).chain(overall).collect()
    }

    #[test]
    fn one_that_outlasts_changes_answers_as_a_fresh_one_does() {
        let (decks, mut cards) = (decks(), BTreeMap::new());
        let (mut visibility, mut kept) = (Visibility::of(decks.clone(), &[]), 0);
        let mut state = 1_u64;
        let mut below = |bound: i64| {
            state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            (state >> 33) as i64 % bound
        };
        for _ in 0..20_000 {
            let changed = [below(9), below(9)];
            for id in changed {
                // Mostly open decks, or hardly any change would be outlasted.
                let deck = [0, 0, 0, 1, 1, 1, 2, 3][below(8) as usize];
                match below(4) {
                    0 => cards.remove(&id),
                    _ => cards.insert(id, card(id, (below(NOTES), deck))),
                };
            }
            let all = Vec::from_iter(cards.values().copied());
            let fresh = Visibility::of(decks.clone(), &all);
            if changed.iter().all(|id| visibility.outlasts(CardId(*id), cards.get(id))) {
                assert_eq!(answers(&visibility, &all), answers(&fresh, &all), "{all:?}");
                kept += 1;
            } else {
                visibility = fresh;
            }
        }
        assert!(kept > 1_000, "{kept}");
    }
}
