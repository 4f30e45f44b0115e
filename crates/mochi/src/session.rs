//! One tool call's view of the account. All it reads comes from Mochi and passes the rules.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant};

use cardwright_core::names::{self, fold};
use cardwright_core::policy::Policy;
use cardwright_core::{Error, Result};
use cardwright_server::Call;

use crate::Mochi;
use crate::api::{Card, CardState, Deck, Id, LARGEST_PAGE, Outcome, Template};
use crate::decks::{DEEPEST, Decks, Node, restricts_decks};

const TRUSTED_FOR: Duration = Duration::from_secs(2);
/// Past this many, listing every deck takes fewer requests than asking for each.
const DECKS_ASKED_SINGLY: usize = 6;
/// For each this many cards wanted, one page may be asked for in vain.
const CARDS_WORTH_A_PAGE: usize = 5;

pub struct Session<'a> {
    pub mochi: &'a Mochi,
    pub call: &'a Call,
    pub policy: Arc<Policy>,
    /// The decks met so far, with their parents.
    pub decks: Rc<Decks>,
    known_decks: Vec<Deck>,
    knows_every_deck: bool,
    cards: HashMap<Id, (Instant, Card)>,
    templates: HashMap<Id, Option<Template>>,
    steps_reported: u32,
}

impl<'a> Session<'a> {
    pub fn reading(mochi: &'a Mochi, call: &'a Call) -> Result<Self> {
        let policy = mochi.policy()?;
        policy.check_read()?;
        Ok(Self {
            mochi,
            call,
            decks: Decks::unjudged(&[], &policy)?.into(),
            policy,
            known_decks: Vec::new(),
            knows_every_deck: false,
            cards: HashMap::new(),
            templates: HashMap::new(),
            steps_reported: 0,
        })
    }

    /// For a call that plans or makes a change.
    pub fn planning(mochi: &'a Mochi, call: &'a Call) -> Result<Self> {
        let session = Self::reading(mochi, call)?;
        session.policy.check_write()?;
        Ok(session)
    }

    pub fn every_deck(&mut self) -> Result<&Decks> {
        if !self.knows_every_deck {
            self.known_decks = self.mochi.api.all()?;
            self.decks = Decks::judge(&self.known_decks, &self.policy)?.into();
            self.knows_every_deck = true;
        }
        Ok(&self.decks)
    }

    /// Makes sure that `decks` can judge this deck.
    pub fn meet(&mut self, deck: Option<&Id>) -> Result<()> {
        if self.knows_every_deck || deck.is_none() || self.decks.node(deck).is_some() {
            return Ok(());
        }
        // Rules follow a renamed deck only if they have seen it, so they are shown them all.
        if restricts_decks(&self.policy) || self.known_decks.len() >= DECKS_ASKED_SINGLY {
            return self.every_deck().map(drop);
        }
        let mut next = deck.cloned();
        for _ in 0..DEEPEST {
            let is_new = |id: &Id| self.known_decks.iter().all(|known| known.id != *id);
            let Some(id) = next.filter(is_new) else { break };
            let Some(deck) = self.mochi.api.get::<Deck>(&id)? else {
                // A deleted deck leaves its cards behind, and each of them would ask for it again.
                return self.every_deck().map(drop);
            };
            next = deck.state.parent_id.clone();
            self.known_decks.push(deck);
        }
        self.decks = Decks::unjudged(&self.known_decks, &self.policy)?.into();
        Ok(())
    }

    /// A live deck. A name in place of the id is understood too.
    pub fn deck(&mut self, id: &Id) -> Result<&Node> {
        self.meet(Some(id))?;
        if self.decks.node(Some(id)).is_none() {
            self.every_deck()?;
        }
        self.decks.find(id.as_str())
    }

    /// `None` if the card is missing or hidden.
    pub fn find_card(&mut self, id: &Id) -> Result<Option<Card>> {
        Ok(self.try_card(id)??)
    }

    /// The same, with the failures that concern only this card kept apart.
    pub fn try_card(&mut self, id: &Id) -> Result<Outcome<Option<Card>>> {
        if !self.cards.contains_key(id) {
            match self.mochi.api.get::<Card>(id) {
                Err(failure) if !failure.is_outage() => return Ok(Err(failure)),
                found => found?.map_or(Ok(()), |card| self.take_in(card))?,
            }
        }
        Ok(Ok(self.cards.get(id).map(|(_, card)| card.clone())))
    }

    /// Reads many cards by paging through their decks, for as long as that saves requests.
    pub fn read_ahead<'i>(&mut self, ids: impl IntoIterator<Item = &'i Id>) -> Result<()> {
        let unread = ids.into_iter().filter(|id| !self.cards.contains_key(id));
        let mut wanted: BTreeSet<&Id> = unread.collect();
        let mut spare_requests = wanted.len() / CARDS_WORTH_A_PAGE;
        let mut paged = HashSet::new();
        while spare_requests > 0
            && let Some(id) = wanted.pop_first()
        {
            self.advance("Reading cards")?;
            let deck = self.try_card(id)?.unwrap_or_default().and_then(|card| card.state.deck_id);
            let Some(deck) = deck.filter(|deck| paged.insert(deck.clone())) else { continue };
            for page in self.mochi.api.card_pages(Some(&deck), LARGEST_PAGE, None) {
                let Ok(page) = page else { return Ok(()) };
                spare_requests -= 1;
                for card in page.items.into_iter().filter(|card| wanted.remove(&card.id)) {
                    spare_requests += 1;
                    self.take_in(card)?;
                }
                if spare_requests == 0 || wanted.is_empty() {
                    break;
                }
            }
        }
        Ok(())
    }

    fn take_in(&mut self, card: Card) -> Result<()> {
        let read_at = Instant::now();
        self.meet(card.state.deck_id.as_ref())?;
        if !self.decks.hides(card.state.deck_id.as_ref()) {
            self.cards.insert(card.id.clone(), (read_at, card));
        }
        Ok(())
    }

    /// Forgets a card that was read too long ago to write on the strength of it.
    pub fn expire(&mut self, id: &Id) {
        if self.cards.get(id).is_some_and(|(read_at, _)| read_at.elapsed() > TRUSTED_FOR) {
            self.cards.remove(id);
        }
    }

    pub fn card(&mut self, id: &Id) -> Result<Card> {
        self.find_card(id)?.ok_or_else(|| {
            Error::not_found(format!("Card not found: {id}. search_cards gives card ids."))
        })
    }

    /// Each card once, in the order first named.
    pub fn cards(&mut self, ids: &[Id]) -> Result<Vec<Card>> {
        self.read_ahead(ids)?;
        let mut seen = HashSet::new();
        let distinct = ids.iter().filter(|id| seen.insert(*id));
        distinct.map(|id| self.advance("Reading cards").and_then(|()| self.card(id))).collect()
    }

    pub fn template_of(&mut self, card: &CardState) -> Result<Option<Template>> {
        let Some(id) = &card.template_id else { return Ok(None) };
        if !self.templates.contains_key(id) {
            self.templates.insert(id.clone(), self.mochi.api.get(id)?);
        }
        Ok(self.templates[id].clone())
    }

    pub fn template_named(&mut self, wanted: &str) -> Result<Template> {
        let templates = self.mochi.api.all::<Template>()?;
        let by_id = templates.iter().find(|template| template.id.as_str() == wanted.trim());
        let by_name = templates.iter().filter(|template| fold(&template.name) == fold(wanted));
        let found: Vec<_> = by_id.map_or_else(|| by_name.collect(), |template| vec![template]);
        match found[..] {
            [template] => {
                self.templates.insert(template.id.clone(), Some(template.clone()));
                Ok(template.clone())
            }
            [] => Err(names::not_found("Template", wanted, templates.iter().map(|it| &*it.name))),
            _ => Err(Error::invalid(format!(
                "Several templates are called '{wanted}': {}. Give the id.",
                names::quoted(found.iter().map(|template| template.id.as_str()))
            ))),
        }
    }

    /// Tells the client that a long call is alive, and stops one that it has given up on.
    pub fn advance(&mut self, doing: &str) -> Result<()> {
        if self.call.is_cancelled() {
            return Err(Error::unavailable("The client cancelled the call."));
        }
        self.steps_reported += 1;
        self.call.progress(self.steps_reported.into(), None, doing);
        Ok(())
    }
}
