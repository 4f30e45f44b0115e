//! How often cards were remembered.

use std::ops::{Add, Sub};

use serde::{Serialize, Serializer};

use super::log::Review;

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Tally {
    pub reviews: u64,
    pub failed: u64,
}

impl Tally {
    pub fn count(&mut self, review: &Review) {
        self.reviews += 1;
        self.failed += u64::from(review.is_failed());
    }

    /// From 0 to 1. Without reviews there is no such figure.
    pub fn retention(&self) -> Option<f64> {
        (self.reviews > 0).then(|| 1.0 - self.failed as f64 / self.reviews as f64)
    }
}

impl Add for Tally {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { reviews: self.reviews + other.reviews, failed: self.failed + other.failed }
    }
}

impl Sub for Tally {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self { reviews: self.reviews - other.reviews, failed: self.failed - other.failed }
    }
}

impl Serialize for Tally {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Shown {
            #[serde(skip_serializing_if = "Option::is_none")]
            retention: Option<f64>,
            reviews: u64,
        }
        let retention = self.retention().map(|share| tenths(share * 100.0));
        Shown { retention, reviews: self.reviews }.serialize(serializer)
    }
}

/// A period, beside the one of the same length before it.
#[derive(Debug, Clone, Copy, Default, Serialize)]
pub struct Recall {
    #[serde(flatten)]
    pub now: Tally,
    pub previous: Tally,
}

impl Add for Recall {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { now: self.now + other.now, previous: self.previous + other.previous }
    }
}

pub fn tenths(value: f64) -> f64 {
    (value * 10.0).round() / 10.0
}
