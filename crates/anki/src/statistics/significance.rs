//! Tells a weak group of cards from an unlucky one.
//!
//! Scores are in standard deviations, from a likelihood ratio. A card that is failed comes back
//! sooner and is often failed again, so reviews are not independent: each score is scaled down by
//! how much the failures cluster in single cards. One leech then cannot condemn its deck.

use serde::Serialize;

use super::recall::{Recall, Tally};

const FEWEST_REVIEWS: u64 = 20;
/// A smaller loss of retention is not worth reporting, however certain it is.
const LEAST_LOSS: f64 = 0.05;
/// The correlation that is assumed at the least between two reviews of one card.
const LIKENESS: f64 = 0.1;
/// Bounds the chance that any of the groups in one list is reported by luck.
const FALSE_ALARMS: f64 = 0.05;

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Problem {
    Fell,
    Low,
}

/// The reviews of a group of cards.
#[derive(Debug, Clone, Copy, Default)]
pub struct Sample {
    pub recall: Recall,
    /// How many of this period's reviews would be passed at the desired retention.
    aimed: f64,
    /// Sums over cards of failed², failed × reviews and reviews², in this period.
    moments: [u64; 3],
}

impl Sample {
    pub fn of_card(recall: Recall, desired_retention: f64) -> Self {
        let Tally { reviews, failed } = recall.now;
        let moments = [failed * failed, failed * reviews, reviews * reviews];
        Self { recall, aimed: desired_retention * reviews as f64, moments }
    }

    pub fn include(&mut self, other: &Self) {
        self.recall = self.recall + other.recall;
        self.aimed += other.aimed;
        self.moments = std::array::from_fn(|index| self.moments[index] + other.moments[index]);
    }

    pub fn without(&self, part: &Self) -> Self {
        let Recall { now, previous } = self.recall;
        Self {
            recall: Recall {
                now: now - part.recall.now,
                previous: previous - part.recall.previous,
            },
            aimed: self.aimed - part.aimed,
            moments: std::array::from_fn(|index| self.moments[index] - part.moments[index]),
        }
    }

    /// What is wrong, if a score reaches `bar`, and the loss that is sure despite sampling error.
    pub fn problem(&self, bar: f64) -> Option<(Problem, f64)> {
        let Recall { now, previous } = self.recall;
        let retention = now.retention().filter(|_| now.reviews >= FEWEST_REVIEWS)?;
        let error = (self.clustering() * retention * (1.0 - retention) / now.reviews as f64).sqrt();
        let sure_loss = |baseline: f64| baseline - retention - 2.0 * error;

        let before = previous.retention().filter(|before| before - retention >= LEAST_LOSS);
        let aim = self.aimed / now.reviews as f64;
        let floor = aim - LEAST_LOSS;
        let is_low = retention < floor && self.score(deviance(now, floor)) >= bar;
        // Once retention is surely low, less is needed to say that this is new.
        match before.filter(|_| self.score_below(previous) >= if is_low { 2.0 } else { bar }) {
            Some(before) => Some((Problem::Fell, sure_loss(before))),
            None => is_low.then(|| (Problem::Low, sure_loss(aim))),
        }
    }

    /// How surely this period's retention lies below that of `other`.
    pub fn score_below(&self, other: Tally) -> f64 {
        let now = self.recall.now;
        match (now.retention(), other.retention(), (now + other).retention()) {
            (Some(ours), Some(theirs), Some(both)) if ours < theirs => {
                self.score(deviance(now, both) + deviance(other, both))
            }
            _ => 0.0,
        }
    }

    fn score(&self, deviance: f64) -> f64 {
        (deviance / self.clustering()).sqrt()
    }

    /// The variance between cards, as a multiple of what independent reviews would have.
    fn clustering(&self) -> f64 {
        let passed = self.recall.now.retention().unwrap_or(1.0);
        let failed = 1.0 - passed;
        let [ff, fr, rr] = self.moments.map(|moment| moment as f64);
        let independent = self.recall.now.reviews as f64 * passed * failed;
        let observed = ff - 2.0 * failed * fr + failed * failed * rr;
        // A few cards that are all failed alike vary little, yet say no more than a few cards can.
        let repeats = rr / self.recall.now.reviews.max(1) as f64 - 1.0;
        let least = 1.0 + LIKENESS * repeats.max(0.0);
        if independent > 0.0 { (observed / independent).max(least) } else { least }
    }
}

/// The score that a group must reach when so many are looked at.
pub fn bar_among<'a>(samples: impl Iterator<Item = &'a Sample>) -> f64 {
    let tested = samples.filter(|sample| sample.recall.now.reviews >= FEWEST_REVIEWS).count();
    (2.0 * (tested.max(10) as f64 / FALSE_ALARMS).ln()).sqrt()
}

/// Twice the log of how much likelier the tally is at its own retention than at this one.
fn deviance(tally: Tally, retention: f64) -> f64 {
    let term = |seen: u64, share: f64| match seen as f64 {
        0.0 => 0.0,
        seen => seen * (seen / (share * tally.reviews as f64)).ln(),
    };
    2.0 * (term(tally.reviews - tally.failed, retention) + term(tally.failed, 1.0 - retention))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// Groups of like cards: how many, then reviews and failures of each, now and before.
    fn sample(groups: &[(usize, [u64; 4])]) -> Sample {
        let mut sample = Sample::default();
        for &(cards, [reviews, failed, earlier_reviews, earlier_failed]) in groups {
            let now = Tally { reviews, failed };
            let previous = Tally { reviews: earlier_reviews, failed: earlier_failed };
            (0..cards)
                .for_each(|_| sample.include(&Sample::of_card(Recall { now, previous }, 0.9)));
        }
        sample
    }

    fn problem(groups: &[(usize, [u64; 4])]) -> Option<Problem> {
        sample(groups).problem(bar_among([].iter())).map(|(problem, _)| problem)
    }

    #[test]
    fn the_same_drop_counts_only_with_enough_reviews() {
        let drop =
            |scale: usize| [(7 * scale, [1, 0, 1, 0]), (2 * scale, [1, 1, 1, 0]), (scale, [1; 4])];
        assert_eq!(problem(&drop(2)), None);
        assert_eq!(problem(&drop(20)), Some(Problem::Fell));
    }

    #[test]
    fn retention_that_was_always_poor_is_low() {
        assert_eq!(problem(&[(140, [1, 0, 1, 0]), (60, [1; 4])]), Some(Problem::Low));
    }

    #[test]
    fn one_leech_does_not_condemn_its_group() {
        assert_eq!(problem(&[(40, [1, 0, 1, 0]), (1, [28, 26, 0, 0])]), None);
        assert_eq!(problem(&[(40, [1, 0, 1, 0]), (2, [20, 20, 0, 0])]), None);
        assert_eq!(problem(&[(42, [1, 0, 1, 0]), (26, [1, 1, 0, 0])]), Some(Problem::Fell));
    }

    #[test]
    fn a_sure_but_slight_drop_is_no_problem() {
        assert_eq!(
            problem(&[(90_000, [1, 0, 1, 0]), (7_000, [1; 4]), (3_000, [1, 1, 1, 0])]),
            None
        );
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn every_score_is_a_number(groups in prop::collection::vec((0..40_usize, prop::array::uniform4(0..4_u64)), 0..4)) {
            let groups: Vec<_> = groups
                .into_iter()
                .map(|(cards, [a, b, c, d])| (cards, [a + b, b, c + d, d]))
                .collect();
            let sample = sample(&groups);
            prop_assert!(sample.score_below(sample.recall.previous).is_finite());
            prop_assert!(sample.problem(0.0).is_none_or(|(_, loss)| loss.is_finite()));
        }
    }
}
