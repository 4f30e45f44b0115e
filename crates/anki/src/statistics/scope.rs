//! The cards, and the reviews, that a figure is about.

use cardwright_core::Result;
use rustc_hash::FxHashSet;
use schemars::JsonSchema;
use serde::Deserialize;

use super::log::{MONTH, Review};
use crate::collection::mirror::{BriefCard, CardTable};
use crate::collection::{CardId, Deck, DeckId, Session};

/// The arguments that choose them.
#[derive(Deserialize, JsonSchema)]
pub struct Subject {
    #[schemars(extend("x-aliases" = ["deck_name"]))]
    pub deck: Option<String>,
    #[serde(default = "a_month")]
    #[schemars(range(min = 1, max = 365))]
    pub days: usize,
}

fn a_month() -> usize {
    MONTH
}

pub struct Scope<'a> {
    pub cards: Vec<&'a BriefCard>,
    /// Absent for a whole collection with nothing hidden. As in Anki, the reviews of deleted
    /// cards then still count.
    ids: Option<FxHashSet<CardId>>,
    /// The decks that its cards are in or belong to.
    decks: FxHashSet<DeckId>,
    table: &'a CardTable,
}

impl<'a> Scope<'a> {
    /// The visible cards of a deck and its sub-decks, or of all decks.
    pub fn of(session: &Session, table: &'a CardTable, deck: Option<&Deck>) -> Result<Self> {
        session.policy.check_read()?;
        let (decks, visibility) = (session.decks()?, session.visibility()?);
        let chosen: FxHashSet<DeckId> = match deck {
            Some(deck) => decks.subtree(deck).map(|it| it.id).collect(),
            None => decks.visible().map(|it| it.id).collect(),
        };
        let is_chosen = |card: &&BriefCard| deck.is_none() || lies_in(&chosen, card);
        let cards: Vec<_> = visibility.among(table).filter(is_chosen).collect();
        let is_partial = deck.is_some() || decks.hides_any();
        let ids = is_partial.then(|| cards.iter().map(|card| card.id).collect());
        Ok(Self { cards, ids, decks: chosen, table })
    }

    /// The same for SQL, unless it is the whole collection: its decks, and the cards in them that
    /// are out of sight.
    pub fn outline(&self, session: &Session) -> Result<Option<(Vec<DeckId>, Vec<CardId>)>> {
        let visibility = session.visibility()?;
        Ok(self.ids.as_ref().map(|_| {
            let cards = if visibility.shows_everything() { &[] } else { &self.table[..] };
            let unseen =
                cards.iter().filter(|it| lies_in(&self.decks, it) && !visibility.shows_card(it));
            (self.decks.iter().copied().collect(), unseen.map(|card| card.id).collect())
        }))
    }

    pub fn answers<'r>(&self, reviews: &'r [Review]) -> impl Iterator<Item = &'r Review> {
        let is_ours = |card| self.ids.as_ref().is_none_or(|ids| ids.contains(card));
        reviews.iter().filter(move |review| review.is_answer() && is_ours(&review.card))
    }
}

fn lies_in(decks: &FxHashSet<DeckId>, card: &BriefCard) -> bool {
    decks.contains(&card.deck) || (card.home != card.deck && decks.contains(&card.home))
}
