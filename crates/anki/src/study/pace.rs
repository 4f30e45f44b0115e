//! How fast a deck's new cards can be started.

use cardwright_core::names::some_of;
use rustc_hash::FxHashMap;

use crate::collection::mirror::BriefCard;
use crate::collection::{Deck, DeckId, Decks};

pub struct Pace {
    /// Cards not yet seen.
    pub unseen: usize,
    pub started_today: usize,
    pub per_day: usize,
}

impl Pace {
    /// Counting today.
    pub fn days_needed(&self) -> Option<usize> {
        (self.unseen > 0 && self.per_day > 0)
            .then(|| (self.unseen + self.started_today.min(self.per_day)).div_ceil(self.per_day))
    }

    /// The slowest pace that shows every card within so many days.
    pub fn within(self, days: usize) -> Self {
        let sharing_today = (self.unseen + self.started_today).div_ceil(days);
        let from_tomorrow = if days > 1 { self.unseen.div_ceil(days - 1) } else { usize::MAX };
        Self {
            per_day: if self.unseen == 0 { 0 } else { sharing_today.min(from_tomorrow) },
            ..self
        }
    }
}

/// Names the sub-decks whose own limits keep these new cards from being started at `per_day`.
pub fn slower_sub_decks<'a>(
    decks: &Decks,
    root: &Deck,
    new_cards: impl Iterator<Item = &'a BriefCard>,
    per_day: usize,
    limit_of: impl Fn(&Deck) -> u32,
) -> Option<String> {
    let (mut held, mut unseen) = (FxHashMap::<DeckId, usize>::default(), 0);
    for card in new_cards {
        let lineage = std::iter::successors(decks.get(card.home), |deck| decks.get(deck.parent?));
        for deck in lineage.take_while(|deck| deck.id != root.id) {
            *held.entry(deck.id).or_default() += 1;
        }
        unseen += 1;
    }
    let days = Pace { unseen, started_today: 0, per_day }.days_needed()?;
    let is_slower = |deck: &&Deck| held.get(&deck.id) > Some(&(limit_of(deck) as usize * days));
    let slower = decks.subtree(root).filter(is_slower);
    let slower: Vec<_> =
        slower.map(|deck| format!("'{}' ({})", deck.name, limit_of(deck))).collect();
    (!slower.is_empty()).then(|| {
        format!(
            "Lower new_per_day limits in sub-decks hold this pace back: {}. Raise them with \
             deck_options.",
            some_of(&slower)
        )
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_chosen_pace_is_the_slowest_that_finishes_in_time() {
        for (unseen, started_today, days) in
            (1..40).flat_map(|a| (0..25).flat_map(move |b| (1..9).map(move |c| (a, b, c))))
        {
            let pace = Pace { unseen, started_today, per_day: 0 }.within(days);
            assert!(pace.days_needed().unwrap() <= days);
            let slower = Pace { per_day: pace.per_day - 1, ..pace };
            assert!(slower.days_needed().is_none_or(|needed| needed > days));
        }
    }
}
