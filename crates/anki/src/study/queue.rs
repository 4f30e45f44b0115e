//! Anki's queues, kept between calls.
//!
//! Building one reads much of the collection, so Anki builds it once for a whole session, and so do
//! we. It is read again when anything but our own answers has changed the collection, and when a
//! learning card comes due.

use std::sync::{Arc, Mutex};

use cardwright_core::Result;
use cardwright_core::system::now_millis;
use rustc_hash::{FxHashMap, FxHashSet};

use serde_json::json;

use super::scheduler::{self, Kind, States};
use super::sides::{Intervals, Sides};
use crate::collection::{Card, CardId, Deck, DeckId, Decks, Session, id_list, queue};

use crate::decks::{Left, left_today};

const FIRST_READ: usize = 120;
/// Anki's daily limits stop at 9,999 of each kind, but a filtered deck can hold more.
const WHOLE_QUEUE: usize = 200_000;

fn count_of(counts: &mut Left, kind: Kind) -> &mut usize {
    match kind {
        Kind::New => &mut counts.new,
        Kind::Learning => &mut counts.learning,
        Kind::Review => &mut counts.review,
    }
}

pub struct Entry {
    pub card: CardId,
    pub kind: Kind,
    pub states: States,
    /// Filled in when the card is first handed out.
    pub shown: Option<(Sides, Intervals)>,
    /// A learning card that is offered before its time, since nothing else is left.
    is_early: bool,
}

struct DeckQueue {
    deck: DeckId,
    counts: Left,
    entries: Vec<Entry>,
    /// How many entries to ask for, if Anki has more than these.
    next_read: Option<usize>,
    lacks_early_cards: bool,
}

/// What the queues were read from.
#[derive(PartialEq)]
pub struct Basis {
    lineage: u64,
    modified: i64,
    day: i32,
}

impl Basis {
    pub fn now(session: &Session) -> Result<Self> {
        let day = session.today()?.days_elapsed;
        Ok(Self { lineage: session.lease.lineage(), modified: session.stamp().modified, day })
    }
}

pub struct Queues {
    basis: Basis,
    /// In seconds since 1970. A clock that is put back makes due cards early again.
    read_at: i64,
    /// Judged anew whenever the rules or the decks change.
    decks: Arc<Decks>,
    chosen: Option<DeckId>,
    queues: Vec<DeckQueue>,
    /// When the next learning card of today comes due, in seconds since 1970.
    pub next_learning_at: Option<i64>,
    learn_ahead_seconds: i64,
}

/// They are taken out for each use, so a call that fails leaves none behind half updated.
#[derive(Default)]
pub struct KeptQueues(Mutex<Option<Queues>>);

impl KeptQueues {
    pub(super) fn take(&self) -> Option<Queues> {
        self.0.lock().ok()?.take()
    }

    pub(super) fn keep(&self, queues: Option<Queues>) {
        if let Ok(mut kept) = self.0.lock() {
            *kept = queues;
        }
    }
}

fn now() -> i64 {
    now_millis() / 1000
}

impl Queues {
    /// The queue of one deck, or those of all top-level decks in turn.
    pub fn current(kept: Option<Self>, session: &Session, chosen: Option<&Deck>) -> Result<Self> {
        let (basis, decks) = (Basis::now(session)?, session.decks()?);
        let is_current = |kept: &Self| {
            kept.basis == basis
                && kept.read_at <= now()
                && Arc::ptr_eq(&kept.decks, &decks)
                && kept.chosen == chosen.map(|deck| deck.id)
                && kept.next_learning_at.is_none_or(|due| due > now())
                // Sub-decks may still have cards; see `queues_of`.
                && !(decks.hides_any() && kept.counts().total() == 0)
        };
        if let Some(kept) = kept.filter(is_current) {
            return Ok(kept);
        }
        // Before the queues, so that a card that comes due in between is not missed.
        let next_learning_at = next_learning_at(session, &decks, chosen)?;

        let queues = match chosen {
            Some(deck) if !has_hidden_cards(session, deck.id)? => {
                vec![DeckQueue::read(session, deck.id, FIRST_READ)?]
            }
            _ => {
                let roots = chosen.map_or_else(|| top_level(&decks), |deck| vec![deck]);
                let left = left_today(session, &decks, &session.cards_under(chosen)?)?;
                queues_of(session, &decks, &left, roots)?
            }
        };
        Ok(Self {
            basis,
            read_at: now(),
            chosen: chosen.map(|deck| deck.id),
            decks,
            queues,
            next_learning_at,
            learn_ahead_seconds: session.stamp().learn_ahead_seconds,
        })
    }

    pub fn counts(&self) -> Left {
        self.queues.iter().fold(Left::default(), |sum, DeckQueue { counts, .. }| Left {
            new: sum.new + counts.new,
            learning: sum.learning + counts.learning,
            review: sum.review + counts.review,
        })
    }

    /// Shows `wants_more` the cards in their order, `at_once` at a time, until it has had enough.
    pub fn walk(
        &mut self,
        session: &Session,
        at_once: usize,
        mut wants_more: impl FnMut(&mut [&mut Entry]) -> Result<bool>,
    ) -> Result<()> {
        let mut seen = FxHashSet::default();
        for early in [false, true] {
            for queue in &mut self.queues {
                if early && queue.lacks_early_cards {
                    *queue = DeckQueue::read(session, queue.deck, WHOLE_QUEUE)?;
                }
                loop {
                    let in_turn = queue.entries.iter_mut().filter(|entry| entry.is_early == early);
                    let mut unseen =
                        Vec::from_iter(in_turn.filter(|entry| seen.insert(entry.card)));
                    for entries in unseen.chunks_mut(at_once) {
                        if !wants_more(entries)? {
                            return Ok(());
                        }
                    }
                    let Some(most) = queue.next_read else { break };
                    *queue = DeckQueue::read(session, queue.deck, most)?;
                }
            }
        }
        Ok(())
    }

    /// The queues after an answer, unless more has happened than that. `cards` are the answered
    /// card's siblings and itself, as they are now.
    pub fn after_answer(
        mut self,
        [before, after]: [Basis; 2],
        answered: CardId,
        cards: &[Card],
    ) -> Option<Self> {
        let has_card = |queue: &&mut DeckQueue| queue.entries.iter().any(|it| it.card == answered);
        let queue = self.queues.iter_mut().find(has_card).filter(|_| self.basis == before)?;
        let card = cards.iter().find(|card| card.id == answered)?;
        if [queue::LEARNING, queue::PREVIEW].contains(&card.queue) {
            let soonest = self.next_learning_at.map_or(card.due, |other| other.min(card.due));
            self.next_learning_at = Some(soonest);
            let is_soon = card.due <= now() + self.learn_ahead_seconds;
            queue.counts.learning += usize::from(is_soon);
            queue.lacks_early_cards |= is_soon;
        }
        for gone in cards.iter().filter(|card| card.id == answered || card.queue < 0) {
            self.queues.iter_mut().for_each(|queue| queue.remove(gone.id));
        }
        Some(Self { basis: after, ..self })
    }
}

impl DeckQueue {
    /// Until its turn comes, a deck has only the counts of Anki's deck list.
    fn unread(deck: DeckId, counts: Left) -> Self {
        Self {
            deck,
            counts,
            entries: Vec::new(),
            next_read: Some(FIRST_READ),
            lacks_early_cards: false,
        }
    }

    fn read(session: &Session, deck: DeckId, most: usize) -> Result<Self> {
        // Hidden cards are in Anki's counts, so then the rest must be counted one by one.
        let hides_any = has_hidden_cards(session, deck)?;
        let most = if hides_any { WHOLE_QUEUE } else { most };
        let mut queued = scheduler::queued_cards(session, deck, most)?;
        let next_read = (queued.cards.len() == most).then_some(most * 4);
        let mut counts = Left {
            new: queued.new_count,
            learning: queued.learning_count,
            review: queued.review_count,
        };
        if hides_any {
            let ids: Vec<CardId> = queued.cards.iter().map(|it| it.card.id).collect();
            let visible: FxHashSet<_> =
                session.visible_cards(&ids)?.0.iter().map(|it| it.id).collect();
            queued.cards.retain(|it| visible.contains(&it.card.id));
            counts = Left::default();
            queued.cards.iter().for_each(|it| *count_of(&mut counts, it.kind) += 1);
        }
        let now = now();
        let entries = queued.cards.into_iter().map(|it| Entry {
            card: it.card.id,
            kind: it.kind,
            states: it.states,
            shown: None,
            is_early: it.kind == Kind::Learning && it.card.due > now,
        });
        Ok(Self { deck, counts, entries: entries.collect(), next_read, lacks_early_cards: false })
    }

    fn remove(&mut self, card: CardId) {
        if let Some(index) = self.entries.iter().position(|entry| entry.card == card) {
            let count = count_of(&mut self.counts, self.entries.remove(index).kind);
            *count = count.saturating_sub(1);
        }
    }
}

fn has_hidden_cards(session: &Session, deck: DeckId) -> Result<bool> {
    let decks = session.decks()?;
    match decks.get(deck).filter(|_| decks.hides_any()) {
        Some(deck) => Ok(session.visibility()?.withholds_under(deck)),
        None => Ok(false),
    }
}

fn top_level(decks: &Decks) -> Vec<&Deck> {
    let has_visible_parent = |deck: &Deck| {
        std::iter::successors(deck.parent, |&id| decks.get(id)?.parent)
            .any(|id| decks.get(id).is_some_and(Deck::is_visible))
    };
    decks.visible().filter(|deck| !has_visible_parent(deck)).collect()
}

fn queues_of(
    session: &Session,
    decks: &Decks,
    left: &FxHashMap<DeckId, Left>,
    mut roots: Vec<&Deck>,
) -> Result<Vec<DeckQueue>> {
    roots.retain(|deck| left[&deck.id].total() > 0);
    // What is being forgotten matters more than a deck of only new cards.
    roots.sort_by_key(|deck| left[&deck.id].total() == left[&deck.id].new);
    let mut queues = Vec::new();
    for deck in roots {
        if !has_hidden_cards(session, deck.id)? {
            queues.push(DeckQueue::unread(deck.id, left[&deck.id]));
            continue;
        }
        // Hidden cards use up the limits too, so only the queue tells how many others are in it.
        // Where they fill it, each sub-deck still has a queue of its own.
        match DeckQueue::read(session, deck.id, FIRST_READ)? {
            crowded if crowded.entries.is_empty() => {
                let children = decks.visible().filter(|child| child.parent == Some(deck.id));
                queues.extend(queues_of(session, decks, left, children.collect())?);
            }
            queue => queues.push(queue),
        }
    }
    Ok(queues)
}

fn next_learning_at(
    session: &Session,
    decks: &Decks,
    chosen: Option<&Deck>,
) -> Result<Option<i64>> {
    let within = decks.visible().filter(|deck| chosen.is_none_or(|root| root.contains(deck)));
    let sql = "select id from cards where did in (select value from json_each(?))
               and queue in (1, 4) and due > ? and due < ?";
    let ids = id_list(&within.map(|deck| deck.id).collect::<Vec<_>>());
    let rows: Vec<(CardId,)> =
        session.lease.query(sql, &[ids, json!(now()), json!(session.today()?.next_day_at)])?;
    let (cards, _) =
        session.visible_cards(&rows.into_iter().map(|row| row.0).collect::<Vec<_>>())?;
    Ok(cards.iter().map(|card| card.due).min())
}
