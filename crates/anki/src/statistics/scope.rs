//! The cards, and the reviews, that a figure is about.

use cardwright_core::Result;
use rustc_hash::FxHashSet;
use schemars::JsonSchema;
use serde::Deserialize;

use super::log::{MONTH, Review};
use crate::collection::mirror::{BriefCard, CardTable};
use crate::collection::{CardId, Deck, Session};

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
}

impl<'a> Scope<'a> {
    /// The visible cards of a deck and its sub-decks, or of all decks.
    pub fn of(session: &Session, table: &'a CardTable, deck: Option<&Deck>) -> Result<Self> {
        session.policy.check_read()?;
        let (decks, visibility) = (session.decks()?, session.visibility()?);
        let mut cards: Vec<_> = table.iter().filter(|card| visibility.shows_card(card)).collect();
        if let Some(deck) = deck {
            let chosen: FxHashSet<_> = decks.subtree(deck).map(|it| it.id).collect();
            cards.retain(|card| chosen.contains(&card.deck) || chosen.contains(&card.home));
        }
        let is_partial = deck.is_some() || decks.hides_any();
        let ids = is_partial.then(|| cards.iter().map(|card| card.id).collect());
        Ok(Self { cards, ids })
    }

    pub fn is_whole(&self) -> bool {
        self.ids.is_none()
    }

    pub fn answers<'r>(&self, reviews: &'r [Review]) -> impl Iterator<Item = &'r Review> {
        let is_ours = |card| self.ids.as_ref().is_none_or(|ids| ids.contains(card));
        reviews.iter().filter(move |review| review.is_answer() && is_ours(&review.card))
    }
}
