//! The part of the mirror that the rules let a call see, and how far it can be trusted.

use std::collections::HashSet;
use std::sync::MutexGuard;

use cardwright_core::policy::Policy;
use cardwright_core::system::now_millis;
use cardwright_core::{Error, Result};
use serde_json::Value;

use super::database::{self, Database};
use super::{Contents, Entry, FRESH_MILLIS};
use crate::api::{Card, Id, Object, Template};
use crate::decks::{Decks, hides_decks};
use crate::present;

pub struct View<'a> {
    contents: MutexGuard<'a, Contents>,
    /// A card may have moved to a hidden deck since a stale mirror last saw it. So while decks are
    /// hidden, a stale mirror shows only these cards, which it has just seen.
    confirmed: Option<HashSet<String>>,
    failure: Option<Error>,
    hidden: DeckSet,
    trashed: DeckSet,
    pub decks: Decks,
    pub is_fresh: bool,
    /// When the last complete scan began.
    pub as_of: Option<i64>,
}

/// Some of the decks that the mirror's cards are in.
pub struct DeckSet(Vec<bool>);

impl DeckSet {
    fn new(contents: &Contents, includes: impl Fn(Option<&Id>) -> bool) -> Self {
        let mut members = vec![false; contents.deck_numbers.len()];
        for (deck, number) in &contents.deck_numbers {
            members[*number] = includes(deck.as_ref());
        }
        Self(members)
    }

    pub fn holds(&self, entry: &Entry) -> bool {
        self.0[entry.deck_number]
    }
}

impl<'a> View<'a> {
    pub(super) fn new(
        mut contents: MutexGuard<'a, Contents>,
        file: &Database,
        policy: &Policy,
        failure: Option<Error>,
    ) -> Result<Self> {
        let (status, confirmed) = file.read(|db| {
            contents.catch_up(db)?;
            let status = database::status(db)?;
            if status.is_fresh() || !hides_decks(policy) {
                return Ok((status, None));
            }
            let mut recent = db.prepare("select id from objects where kind = ? and seen_at > ?")?;
            let since = (Card::COLLECTION, now_millis() - FRESH_MILLIS);
            let ids = recent.query_map(since, |row| row.get(0))?.collect::<Result<_, _>>()?;
            Ok((status, Some(ids)))
        })?;
        if let Some(failure) = &failure
            && status.as_of.is_none()
            && contents.cards.is_empty()
        {
            return Err(failure.clone());
        }
        let decks = Decks::judge(&contents.decks.values().cloned().collect::<Vec<_>>(), policy)?;
        let (is_fresh, as_of) = (status.is_fresh(), status.as_of);
        let hidden = DeckSet::new(&contents, |deck| decks.hides(deck));
        let trashed = DeckSet::new(&contents, |deck| decks.node(deck).is_some_and(|it| it.trashed));
        Ok(Self { contents, confirmed, failure, hidden, trashed, decks, is_fresh, as_of })
    }

    /// Every card that is not hidden, trashed ones included.
    pub fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.contents.cards.iter().flatten().filter(|entry| self.admits(entry))
    }

    pub fn is_trashed(&self, entry: &Entry) -> bool {
        entry.is_trashed || self.trashed.holds(entry)
    }

    pub fn deck_set(&self, includes: impl Fn(Option<&Id>) -> bool) -> DeckSet {
        DeckSet::new(&self.contents, includes)
    }

    /// Whether the card was last seen in a hidden deck.
    pub fn hides(&self, card: &Id) -> bool {
        let number = self.contents.card_numbers.get(card);
        let entry = number.and_then(|number| self.contents.cards[*number].as_ref());
        entry.is_some_and(|entry| self.hidden.holds(entry))
    }

    /// The cards most like `text` among those that `wanted` accepts, with scores from 0 to 1.
    pub fn ranked(
        &self,
        text: &str,
        limit: usize,
        wanted: impl Fn(&Entry) -> bool,
    ) -> Vec<(&Entry, f32)> {
        let cards = &self.contents.cards;
        let admits =
            |at: &usize| cards[*at].as_ref().is_some_and(|it| wanted(it) && self.admits(it));
        let hits = self.contents.index.search(text, limit, admits).into_iter();
        hits.filter_map(|hit| Some((cards[hit.key].as_ref()?, hit.score))).collect()
    }

    pub fn row(&self, card: &Card) -> Value {
        present::row(card, self.template_of(card))
    }

    /// What the model should know of a mirror that is not fresh.
    pub fn caveat(&self) -> Option<String> {
        let gap = match (self.as_of, &self.confirmed) {
            (Some(_), None) => "Changes made in Mochi since asOf may be missing.",
            _ => "Only part of the account has been read.",
        };
        let outlook = match &self.failure {
            Some(failure) => format!("The refresh failed: {failure}"),
            None => "The refresh goes on; ask again shortly.".to_owned(),
        };
        (!self.is_fresh).then(|| format!("{gap} {outlook}"))
    }

    fn template_of(&self, card: &Card) -> Option<&Template> {
        self.contents.templates.get(card.state.template_id.as_ref()?)
    }

    fn admits(&self, entry: &Entry) -> bool {
        !self.hidden.holds(entry)
            && self.confirmed.as_ref().is_none_or(|ids| ids.contains(entry.card.id.as_str()))
    }
}
