//! The review log, in memory.

use std::ops::Range;

use cardwright_core::Result;
use cardwright_core::system::now_millis;
use cardwright_engine::Lease;
use serde::Deserialize;

use crate::collection::mirror::{Mirrored, Row, Rows, Source};
use crate::collection::{CardId, Session, Today};

pub const MONTH: usize = 30;
/// Enough for a month and the one before, which is all that most calls need.
pub const RECENT_DAYS: usize = 2 * MONTH;
pub const DAY_MILLIS: i64 = 86_400_000;
pub const MATURE_DAYS: i32 = 21;

#[derive(Debug, Clone, Copy, Deserialize)]
pub struct Review {
    /// In milliseconds since 1970. It is also the row's id.
    pub at: i64,
    pub card: CardId,
    pub millis: u32,
    /// 1 to 4, or 0 for a card that was rescheduled by hand.
    rating: u8,
    kind: u8,
    maturity: Maturity,
}

/// 0 if the answer does not count for true retention, 1 for a young card and 2 for a mature one.
type Maturity = u8;

impl Row for Review {
    const SOURCE: Source = Source::Reviews;
    // True retention leaves out cramming, and answers within a day of the one before.
    const SELECT: &'static str = "select id, cid, max(min(cast(time as int), 86400000), 0),
        iif(type in (4, 5), 0, ease & 7), type & 7,
        case when type = 3 and factor = 0 then 0
             when lastIvl >= 21 then 2
             else type = 1 or lastIvl >= 1 or lastIvl <= -86400 end
        from revlog";

    fn id(&self) -> i64 {
        self.at
    }
}

impl Review {
    pub fn is_answer(&self) -> bool {
        self.rating > 0
    }

    pub fn is_failed(&self) -> bool {
        self.rating == 1
    }

    /// Whether the card had left its learning steps, and came up when it was due.
    pub fn is_regular(&self) -> bool {
        self.is_answer() && self.kind == 1
    }

    pub fn tests_memory(&self) -> bool {
        self.is_answer() && self.maturity > 0
    }

    pub fn is_mature(&self) -> bool {
        self.maturity == 2
    }
}

struct Recent {
    /// In milliseconds since 1970. A clock that is put back can ask for earlier reviews.
    since: i64,
    reviews: Rows<Review>,
}

impl Mirrored for Recent {
    const SOURCE: Source = Source::Reviews;

    fn load(lease: &Lease) -> Result<Self> {
        let since = now_millis() - (RECENT_DAYS as i64 + 1) * DAY_MILLIS;
        Ok(Self { since, reviews: Rows::load_after(lease, since)? })
    }

    fn update(&mut self, lease: &Lease, changed: &[i64]) -> Result<()> {
        self.reviews.update(lease, changed)
    }
}

fn end_of_day(today: Today, days_ago: usize) -> i64 {
    today.next_day_at * 1000 - days_ago as i64 * DAY_MILLIS
}

/// A stretch of the log, by Anki's days.
pub struct Log<'a> {
    reviews: &'a [Review],
    today: Today,
}

impl<'a> Log<'a> {
    /// Hands `work` a log that goes back at least so many days, with hidden cards' reviews in it.
    pub fn with<T>(session: &Session, days: usize, work: impl FnOnce(&Log) -> T) -> Result<T> {
        let today = session.today()?;
        if days <= RECENT_DAYS {
            let recent = session.mirrored::<Recent>()?;
            if recent.since < end_of_day(today, days) {
                return Ok(work(&Log { reviews: &recent.reviews, today }));
            }
        }
        Ok(work(&Log { reviews: &session.mirrored::<Rows<Review>>()?, today }))
    }

    /// The reviews of these days, where 0 is today and 1 is yesterday.
    pub fn during(&self, days_ago: Range<usize>) -> &'a [Review] {
        let before = |days_ago: usize| {
            let end = end_of_day(self.today, days_ago);
            self.reviews.partition_point(|review| review.at < end)
        };
        &self.reviews[before(days_ago.end)..before(days_ago.start)]
    }

    pub fn on(&self, days_ago: usize) -> &'a [Review] {
        self.during(days_ago..days_ago + 1)
    }
}
