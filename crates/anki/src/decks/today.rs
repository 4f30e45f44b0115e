//! The numbers in Anki's deck list: what is left to study today within the daily limits.
//!
//! Anki gives them only for all decks at once, from a scan of every card, hidden ones included.

use cardwright_core::Result;
use cardwright_core::system::now_millis;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::collection::mirror::BriefCard;
use crate::collection::presets::Presets;
use crate::collection::{Deck, DeckId, Decks, Session, Today, queue};

/// What Anki allows a deck that has no limits of its own.
const NO_LIMIT: Limits = Limits { new: 9_999, review: 9_999, new_cards_use_review_limit: false };

#[derive(Debug, Clone, Copy, Default, Serialize)]
pub struct Left {
    pub new: usize,
    pub learning: usize,
    pub review: usize,
}

impl Left {
    pub fn total(&self) -> usize {
        self.new + self.learning + self.review
    }
}

#[derive(Debug, Clone, Copy, Default)]
struct Waiting {
    new: u32,
    review: u32,
    short_steps: u32,
    /// These count towards the review limit.
    long_steps: u32,
}

impl Waiting {
    fn of(card: &BriefCard, day: i32, soon: i64) -> Self {
        let is_due = |queue: i8| card.queue == queue && card.due_here <= day;
        let is_soon = match card.queue {
            queue::LEARNING => i64::from(card.due_here) < soon,
            queue::PREVIEW => i64::from(card.due_here) <= soon,
            _ => false,
        };
        Self {
            new: (card.queue == queue::NEW).into(),
            review: is_due(queue::REVIEW).into(),
            short_steps: is_soon.into(),
            long_steps: is_due(queue::DAY_LEARNING).into(),
        }
    }

    fn add(&mut self, other: Self) {
        self.new += other.new;
        self.review += other.review;
        self.short_steps += other.short_steps;
        self.long_steps += other.long_steps;
    }

    fn within(self, limits: Limits) -> Self {
        let long_steps = self.long_steps.min(limits.review);
        let review = self.review.min(limits.review - long_steps);
        let room = match limits.new_cards_use_review_limit {
            true => limits.review - long_steps - review,
            false => u32::MAX,
        };
        Self { new: self.new.min(limits.new).min(room), review, long_steps, ..self }
    }
}

/// How many more cards a deck may give today.
#[derive(Debug, Clone, Copy)]
struct Limits {
    new: u32,
    review: u32,
    new_cards_use_review_limit: bool,
}

/// Custom study raises a limit by making its count negative.
#[derive(Clone, Copy, Default, Deserialize)]
struct Studied {
    last_day_studied: i64,
    new_studied: i64,
    review_studied: i64,
}

impl Limits {
    fn of(deck: &Deck, presets: &Presets, studied: Studied, today: Today) -> Self {
        let Some((new, review)) = presets.limits_on(deck.id, today) else { return NO_LIMIT };
        let are_shared = !presets.new_cards_ignore_review_limit;
        let new = i64::from(new) - studied.new_studied;
        let review = i64::from(review)
            - studied.review_studied
            - if are_shared { studied.new_studied } else { 0 };
        let count = |left: i64| left.clamp(0, u32::MAX.into()) as u32;
        Self {
            new: count(if are_shared { new.min(review) } else { new }),
            review: count(review),
            new_cards_use_review_limit: are_shared,
        }
    }

    fn under(self, parent: Self) -> Self {
        Self { new: self.new.min(parent.new), review: self.review.min(parent.review), ..self }
    }
}

/// Counts visible cards only.
pub fn left_today(
    session: &Session,
    decks: &Decks,
    cards: &[BriefCard],
) -> Result<FxHashMap<DeckId, Left>> {
    let today = session.today()?;
    let soon = now_millis() / 1000 + session.stamp().learn_ahead_seconds;
    let mut waiting = vec![Waiting::default(); decks.all().len()];
    for card in session.visibility()?.among(cards) {
        if let Some(index) = decks.index_of(card.deck) {
            waiting[index].add(Waiting::of(card, today.days_elapsed, soon));
        }
    }
    let limits = limits(session, decks, today)?;
    for (index, deck) in decks.all().iter().enumerate().rev() {
        let allowed = waiting[index].within(limits[index]);
        waiting[index] = allowed;
        if let Some(parent) = decks.parent_index(deck) {
            waiting[parent].add(allowed);
        }
    }
    let left = waiting.into_iter().map(|it| Left {
        new: it.new as usize,
        learning: (it.short_steps + it.long_steps) as usize,
        review: it.review as usize,
    });
    Ok(decks.all().iter().map(|deck| deck.id).zip(left).collect())
}

fn limits(session: &Session, decks: &Decks, today: Today) -> Result<Vec<Limits>> {
    let presets = Presets::load(session)?;
    let mut studied: FxHashMap<DeckId, Studied> =
        session.stored_per_deck("common", "anki.decks.Deck.Common")?;
    studied.retain(|_, counts| counts.last_day_studied == i64::from(today.days_elapsed));
    let mut all: Vec<Limits> = Vec::new();
    for deck in decks.all() {
        let own =
            Limits::of(deck, &presets, studied.get(&deck.id).copied().unwrap_or_default(), today);
        let above = decks.parent_index(deck).map_or(NO_LIMIT, |parent| all[parent]);
        all.push(if presets.applies_all_parent_limits { own.under(above) } else { own });
    }
    Ok(all)
}
