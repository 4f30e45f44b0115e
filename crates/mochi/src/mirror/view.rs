//! The part of the mirror that the rules let a call see, and how far it can be trusted.

use std::cell::RefCell;
use std::collections::HashSet;
use std::rc::Rc;
use std::sync::MutexGuard;

use cardwright_core::system::now_millis;
use cardwright_core::{Error, Result};
use serde_json::Value;

use super::{Contents, Entry, FRESH_MILLIS, Mirror, database};
use crate::api::{Card, Id, Object, Template};
use crate::decks::{Decks, hides_decks};
use crate::present;
use crate::session::Session;

pub struct View<'a> {
    contents: MutexGuard<'a, Contents>,
    /// While decks are hidden, a stale mirror counts only these cards, which it has just seen.
    recent: Option<HashSet<String>>,
    doubts: Doubts,
    revealed: RefCell<Vec<Id>>,
    hidden: DeckSet,
    trashed: DeckSet,
    pub decks: Rc<Decks>,
    pub is_fresh: bool,
    /// When the last complete scan began.
    pub as_of: Option<i64>,
}

/// What a call has found out about the mirror.
pub(super) struct Doubts {
    pub failure: Option<Error>,
    /// Cards that have been hidden or destroyed since the mirror saw them.
    pub withheld: HashSet<Id>,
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
    pub(super) fn new(mirror: &'a Mirror, session: &mut Session, doubts: Doubts) -> Result<Self> {
        let is_hiding = hides_decks(&session.policy);
        if is_hiding {
            session.every_deck()?;
        }
        let mut contents = mirror.contents();
        let (status, recent) = mirror.file.read(|db| {
            contents.catch_up(db)?;
            let status = database::status(db)?;
            if status.is_fresh() || !is_hiding {
                return Ok((status, None));
            }
            let sql = "select id from objects where kind = ? and ? - seen_at between 0 and ?";
            let age = (Card::COLLECTION, now_millis(), FRESH_MILLIS);
            let ids = db.prepare(sql)?.query_map(age, |row| row.get(0))?.collect::<Result<_, _>>();
            Ok((status, Some(ids?)))
        })?;
        if let Some(failure) = &doubts.failure
            && status.as_of.is_none()
            && contents.cards.is_empty()
        {
            return Err(failure.clone());
        }
        let decks = if is_hiding {
            session.decks.clone()
        } else {
            let mirrored: Vec<_> = contents.decks.values().cloned().collect();
            Decks::unjudged(&mirrored, &session.policy)?.into()
        };
        Ok(Self {
            hidden: DeckSet::new(&contents, |deck| decks.hides(deck)),
            trashed: DeckSet::new(&contents, |deck| decks.node(deck).is_some_and(|it| it.trashed)),
            is_fresh: status.is_fresh(),
            as_of: status.as_of,
            revealed: RefCell::default(),
            contents,
            recent,
            doubts,
            decks,
        })
    }

    /// Whether the deck is live, and old enough for the mirror to have its cards.
    pub fn has_deck(&self, wanted: &Id) -> bool {
        let found = self.decks.find(wanted.as_str());
        found.is_ok_and(|node| self.contents.decks.contains_key(&node.deck.id))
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

    /// A card that the answer will tell of. `Mirror::disclose` checks that it may.
    pub fn reveal<'e>(&self, entry: &'e Entry) -> &'e Card {
        self.revealed.borrow_mut().push(entry.card.id.clone());
        &entry.card
    }

    pub fn row(&self, entry: &Entry) -> Value {
        let card = self.reveal(entry);
        present::row(card, self.template_of(card))
    }

    pub(super) fn count_hidden(&self) -> usize {
        self.contents.cards.iter().flatten().filter(|entry| self.hidden.holds(entry)).count()
    }

    /// Lets go of the mirror, and says which cards were revealed.
    pub(super) fn close(self) -> (Vec<Id>, Doubts) {
        (self.revealed.into_inner(), self.doubts)
    }

    /// What the model should know of a mirror that is not fresh.
    pub fn caveat(&self) -> Option<String> {
        let gap = match (self.as_of, &self.recent) {
            (Some(_), None) => "Changes made in Mochi since asOf may be missing.",
            _ => "Only part of the account has been read.",
        };
        let outlook = match &self.doubts.failure {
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
            && !self.doubts.withheld.contains(&entry.card.id)
            && self.recent.as_ref().is_none_or(|ids| ids.contains(entry.card.id.as_str()))
    }
}
