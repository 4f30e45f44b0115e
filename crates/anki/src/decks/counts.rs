//! Counting each deck's visible cards, sub-decks included.

use cardwright_core::Result;
use cardwright_core::system::now_millis;
use rayon::prelude::*;

use crate::collection::mirror::BriefCard;
use crate::collection::{Deck, Decks, Session, card_type, queue};

/// For fewer, waking a thread costs more than it saves.
const CARDS_PER_THREAD: usize = 16_384;
const MATURE_DAYS: i32 = 21;

#[derive(Debug, Clone, Copy, Default)]
pub struct Counts {
    pub cards: u32,
    /// These three go by how far a card has been learned, suspended or not.
    pub new: u32,
    pub learning: u32,
    pub review: u32,
    pub mature: u32,
    pub suspended: u32,
    /// These three could be studied now, were there no daily limits.
    pub new_waiting: u32,
    pub learning_due: u32,
    pub review_due: u32,
}

impl Counts {
    fn of(card: &BriefCard, today: i32, now: i64) -> Self {
        let is_due_today = card.due <= today;
        let is_learning_due = (card.queue == queue::LEARNING && i64::from(card.due) <= now)
            || (card.queue == queue::DAY_LEARNING && is_due_today);
        Self {
            cards: 1,
            new: (card.kind == card_type::NEW).into(),
            learning: (card.kind == card_type::LEARNING).into(),
            review: (card.kind == card_type::REVIEW).into(),
            mature: (card.kind == card_type::REVIEW && card.interval >= MATURE_DAYS).into(),
            suspended: (card.queue == queue::SUSPENDED).into(),
            new_waiting: (card.queue == queue::NEW).into(),
            learning_due: is_learning_due.into(),

            review_due: (card.queue == queue::REVIEW && is_due_today).into(),
        }
    }

    fn add(&mut self, other: Self) {
        self.cards += other.cards;
        self.new += other.new;
        self.learning += other.learning;
        self.review += other.review;
        self.mature += other.mature;
        self.suspended += other.suspended;
        self.new_waiting += other.new_waiting;
        self.learning_due += other.learning_due;
        self.review_due += other.review_due;
    }
}

/// In the order of `Decks::all`, without sub-decks.
struct Tally {
    own: Vec<Counts>,
    borrowed: Vec<Counts>,
    /// In a damaged collection.
    homeless: Counts,
}

impl Tally {
    fn blank(decks: &Decks) -> Self {
        let own = vec![Counts::default(); decks.all().len()];
        Self { borrowed: own.clone(), own, homeless: Counts::default() }
    }

    fn add(&mut self, decks: &Decks, card: &BriefCard, counts: Counts) {
        decks
            .index_of(card.home)
            .map_or(&mut self.homeless, |index| &mut self.own[index])
            .add(counts);
        if card.deck != card.home
            && let Some(index) = decks.index_of(card.deck)
        {
            self.borrowed[index].add(counts);
        }
    }

    fn merge(mut self, other: Self) -> Self {
        let sums = self.own.iter_mut().chain(&mut self.borrowed);
        sums.zip(other.own.iter().chain(&other.borrowed)).for_each(|(sum, more)| sum.add(*more));
        self.homeless.add(other.homeless);
        self
    }
}

pub struct DeckCounts<'a> {
    decks: &'a Decks,
    each: Vec<Counts>,
    pub total: Counts,
}

impl<'a> DeckCounts<'a> {
    /// A card counts in its home deck, and also in a filtered deck that has borrowed it.
    pub fn count(session: &Session, decks: &'a Decks, cards: &[BriefCard]) -> Result<Self> {
        let (today, now) = (session.today()?.days_elapsed, now_millis() / 1000);
        let visibility = session.visibility()?;

        let parts = cards.par_chunks(CARDS_PER_THREAD).map(|cards| {
            let mut tally = Tally::blank(decks);
            for card in visibility.among(cards) {
                tally.add(decks, card, Counts::of(card, today, now));
            }
            tally
        });
        let Tally { own: mut each, borrowed, homeless: mut total } =
            parts.reduce_with(Tally::merge).unwrap_or_else(|| Tally::blank(decks));
        for (index, deck) in decks.all().iter().enumerate().rev() {
            let counts = each[index];
            decks.parent_index(deck).map_or(&mut total, |parent| &mut each[parent]).add(counts);
            each[index].add(borrowed[index]);
        }
        Ok(Self { decks, each, total })
    }

    pub fn of(&self, deck: &Deck) -> Counts {
        self.decks.index_of(deck.id).map(|index| self.each[index]).unwrap_or_default()
    }
}
