//! Parts of the collection kept in memory, each loaded on first need and kept exact by the feed.

mod cards;
mod feed;
mod rows;

use std::any::{Any, TypeId};
use std::sync::Arc;

pub use cards::{BriefCard, CardTable};
use cardwright_core::Result;
use cardwright_core::policy::Policy;
use cardwright_engine::{Lease, Select};
pub(super) use feed::Bookmark;
pub use feed::{Source, Stamp};
pub use rows::{Row, Rows, changed_rows, scan_rows};
use rustc_hash::{FxHashMap, FxHashSet};

use super::decks::DeckNames;
use super::{CardId, DeckId, Decks, Visibility};

/// Past this many changed rows, loading a table afresh is about as quick as patching it.
const MOST_PATCHED_ROWS: usize = 50_000;

/// Something derived from one of Anki's tables.
pub trait Mirrored: Any + Send + Sync + Sized {
    const SOURCE: Source;

    fn load(lease: &Lease) -> Result<Self>;

    /// Takes in the rows with these ids, which were added, changed or removed. They are sorted.
    fn update(&mut self, lease: &Lease, _changed: &[i64]) -> Result<()> {
        *self = Self::load(lease)?;
        Ok(())
    }
}

/// Work that goes without whole tables the first time, since a one-off call has no second.
#[derive(PartialEq, Eq, Hash)]
pub(super) enum Need {
    Search,
    Visibility,
    CardsOfDeck,
}

struct Kept {
    source: Source,
    table: Arc<dyn Any + Send + Sync>,
    stale: FxHashSet<i64>,
}

#[derive(Default)]
pub(super) struct Mirror {
    lineage: Option<u64>,
    stamp: Stamp,
    cursor: i64,
    needs_met: FxHashSet<Need>,
    tables: FxHashMap<TypeId, Kept>,
    decks: Option<Arc<Decks>>,
    /// With the cards that have changed since it was last found to be right.
    visibility: Option<(Arc<Visibility>, Vec<i64>)>,
}

impl Mirror {
    pub fn stamp(&self) -> &Stamp {
        &self.stamp
    }

    /// True once, each time that the mirror starts afresh.
    pub fn is_first(&mut self, need: Need) -> bool {
        self.needs_met.insert(need)
    }

    /// What `catch_up` will ask first.
    pub fn next_query(&self) -> Result<Select> {
        feed::stamp_query(if self.tables.is_empty() { i64::MAX } else { self.cursor })
    }

    /// Marks the rows that changed. They are read when their table is next needed.
    pub fn catch_up(&mut self, lease: &Lease) -> Result<()> {
        let mut now = feed::ensure_and_stamp(lease, &self.next_query()?)?;
        let news = now.take_news();
        // Until this ends well, nothing that is kept can be trusted.
        let same_file = self.lineage.take() == Some(lease.lineage());
        let same_feed = same_file && now.opening.is_some() && now.opening == self.stamp.opening;
        let unchanged = same_file && now.continues(&self.stamp);
        if !same_feed {
            self.cursor = now.feed_end;
        }
        if !(same_feed || unchanged) || now.feed_start > self.cursor + 1 {
            self.tables.clear();
            self.needs_met.clear();
        }
        if same_feed {
            self.mark(&news);
        }
        if self.tables.is_empty() {
            (self.decks, self.visibility) = (None, None);
        }
        (self.lineage, self.cursor, self.stamp) = (Some(lease.lineage()), now.feed_end, now);
        Ok(())
    }

    fn mark(&mut self, changes: &[(Source, Vec<i64>)]) {
        for (source, ids) in changes {
            self.tables.retain(|_, kept| {
                if kept.source == *source {
                    kept.stale.extend(ids);
                }
                kept.stale.len() <= MOST_PATCHED_ROWS
            });
            match source {
                Source::Decks => (self.decks, self.visibility) = (None, None),
                Source::Cards => {
                    self.visibility.take_if(|(_, stale)| {
                        stale.extend(ids);
                        stale.len() > MOST_PATCHED_ROWS
                    });
                }
                _ => {}
            }
        }
    }

    pub fn table<T: Mirrored>(&mut self, lease: &Lease) -> Result<Arc<T>> {
        // Taken out meanwhile, so that a failure cannot leave a half-updated table behind.
        let kept = self.tables.remove(&TypeId::of::<T>());
        let table = match kept.map(|kept| (kept.table.downcast::<T>(), kept.stale)) {
            Some((Ok(table), stale)) if stale.is_empty() => table,
            Some((Ok(table), stale)) => match Arc::into_inner(table) {
                Some(mut table) => {
                    let mut changed = Vec::from_iter(stale);
                    changed.sort_unstable();
                    table.update(lease, &changed)?;
                    Arc::new(table)
                }
                None => Arc::new(T::load(lease)?),
            },
            _ => Arc::new(T::load(lease)?),
        };
        let kept = Kept { source: T::SOURCE, table: table.clone(), stale: FxHashSet::default() };
        self.tables.insert(TypeId::of::<T>(), kept);
        Ok(table)
    }

    /// Has `put` bring one row of a table up to date, if that is loaded.
    pub fn patch<T: Mirrored>(&mut self, id: i64, put: impl FnOnce(&mut T)) {
        if let Some(kept) = self.tables.get_mut(&TypeId::of::<T>())
            && let Some(table) = Arc::get_mut(&mut kept.table).and_then(|it| it.downcast_mut())
        {
            put(table);
            kept.stale.remove(&id);
        }
    }

    /// At least the cards that meet a condition about these decks.
    pub fn cards(
        &mut self,
        lease: &Lease,
        need: Need,
        condition: &str,
        decks: &[DeckId],
    ) -> Result<Arc<CardTable>> {
        if self.is_first(need) && !self.tables.contains_key(&TypeId::of::<CardTable>()) {
            return CardTable::load_where(lease, condition, decks).map(Arc::new);
        }
        self.table(lease)
    }

    pub fn decks(&mut self, lease: &Lease, policy: &Arc<Policy>) -> Result<Arc<Decks>> {
        if let Some(decks) = self.decks.as_ref().filter(|decks| decks.judged_by(policy)) {
            return Ok(decks.clone());
        }
        self.visibility = None;
        let names = self.table::<DeckNames>(lease)?;
        Ok(self.decks.insert(Arc::new(Decks::judge(&names, policy)?)).clone())
    }

    pub fn visibility(&mut self, lease: &Lease, policy: &Arc<Policy>) -> Result<Arc<Visibility>> {
        let decks = self.decks(lease, policy)?;
        if let Some((visibility, stale)) = &self.visibility
            && stale.is_empty()
        {
            return Ok(visibility.clone());
        }
        let known = self.visibility.take();
        let deciding = || self.cards(lease, Need::Visibility, Visibility::DECIDING, &decks.plain());
        let cards = decks.withholds_any().then(deciding).transpose()?;
        let visibility = match (known, cards.as_deref()) {
            (Some((known, stale)), Some(cards))
                if stale.iter().all(|&id| known.outlasts(CardId(id), cards.by_id(id))) =>
            {
                known
            }
            (_, cards) => Arc::new(Visibility::of(decks, cards.map_or(&[], |cards| &cards[..]))),
        };
        self.visibility = Some((visibility.clone(), Vec::new()));
        Ok(visibility)
    }
}
