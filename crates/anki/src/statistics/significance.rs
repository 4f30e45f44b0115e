//! Tells a weak group of cards from an unlucky one.
//!
//! Scores are in standard deviations, from a likelihood ratio. A card that is failed comes back
//! sooner and is often failed again, so only its first few reviews in a period count as evidence.
//! A leech then cannot condemn its deck.

use serde::Serialize;

use super::recall::{Recall, Tally};

const REVIEWS_PER_CARD: u64 = 3;
const FEWEST_REVIEWS: u64 = 20;
/// A smaller loss of retention is not worth reporting, however certain it is.
const LEAST_LOSS: f64 = 0.05;
/// Added to the bar for a fall, as the period before may have been lucky rather than usual.
const FALL_MARGIN: f64 = 0.55;
/// Once retention is surely low, less is needed to say that this is new.
const FALL_WHEN_LOW: f64 = 1.65;

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Problem {
    Fell,
    Low,
}

/// The reviews of a card, or of a group of cards.
#[derive(Debug, Clone, Copy, Default)]
pub struct Sample {
    pub recall: Recall,
    evidence: Recall,
    /// How much of this period's evidence would be passes at the desired retention.
    aimed: f64,
}

impl Sample {
    /// Takes one card's reviews, oldest first, into the period that `period` picks.
    pub fn count(&mut self, period: fn(&mut Recall) -> &mut Tally, failed: bool) {
        let review = Tally { reviews: 1, failed: failed.into() };
        let (all, evidence) = (period(&mut self.recall), period(&mut self.evidence));
        *all = *all + review;
        if evidence.reviews < REVIEWS_PER_CARD {
            *evidence = *evidence + review;
        }
    }

    pub fn aiming_at(self, desired_retention: f64) -> Self {
        Self { aimed: desired_retention * self.evidence.now.reviews as f64, ..self }
    }

    pub fn include(&mut self, other: &Self) {
        self.recall = self.recall + other.recall;
        self.evidence = self.evidence + other.evidence;
        self.aimed += other.aimed;
    }

    pub fn without(&self, part: &Self) -> Self {
        let less = |whole: Recall, part: Recall| Recall {
            now: whole.now - part.now,
            previous: whole.previous - part.previous,
        };
        Self {
            recall: less(self.recall, part.recall),
            evidence: less(self.evidence, part.evidence),
            aimed: self.aimed - part.aimed,
        }
    }

    /// What is wrong, if a score reaches `bar`, and the loss that is sure despite sampling error.
    pub fn problem(&self, bar: f64) -> Option<(Problem, f64)> {
        let Recall { now, previous } = self.evidence;
        let retention = now.retention().filter(|_| now.reviews >= FEWEST_REVIEWS)?;
        let error = (retention * (1.0 - retention) / now.reviews as f64).sqrt();
        let sure_loss = |baseline: f64| baseline - retention - 2.0 * error;

        // The figures that are shown must bear out what the evidence says.
        let shown = self.recall.now.retention()?;
        let aim = self.aimed / now.reviews as f64;
        let is_low = aim - retention.max(shown) > LEAST_LOSS && deviance(now, aim).sqrt() >= bar;
        let before = previous.retention().filter(|before| {
            before - retention >= LEAST_LOSS
                && self.recall.previous.retention() >= Some(shown + LEAST_LOSS)
                && score_below(now, previous)
                    >= if is_low { FALL_WHEN_LOW } else { bar + FALL_MARGIN }
        });
        match before {
            Some(before) => Some((Problem::Fell, sure_loss(before))),
            None => is_low.then(|| (Problem::Low, sure_loss(aim))),
        }
    }

    /// How surely this period's retention lies below that of `other`.
    pub fn score_below(&self, other: &Self) -> f64 {
        score_below(self.evidence.now, other.evidence.now)
    }
}

fn score_below(ours: Tally, theirs: Tally) -> f64 {
    match (ours.retention(), theirs.retention(), (ours + theirs).retention()) {
        (Some(one), Some(other), Some(both)) if one < other => {
            (deviance(ours, both) + deviance(theirs, both)).max(0.0).sqrt()
        }
        _ => 0.0,
    }
}

/// The score that a group must reach when so many are looked at.
pub fn bar_among<'a>(samples: impl Iterator<Item = &'a Sample>) -> f64 {
    let tested = samples.filter(|sample| sample.evidence.now.reviews >= FEWEST_REVIEWS).count();
    (2.0 * (tested.max(6) as f64 / 0.3).ln()).sqrt()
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
            let mut card = Sample::default();
            (0..reviews).for_each(|n| card.count(|it| &mut it.now, n < failed));
            (0..earlier_reviews)
                .for_each(|n| card.count(|it| &mut it.previous, n < earlier_failed));
            (0..cards).for_each(|_| sample.include(&card.aiming_at(0.9)));
        }
        sample
    }

    fn problem(groups: &[(usize, [u64; 4])]) -> Option<Problem> {
        sample(groups).problem(bar_among([].iter())).map(|(problem, _)| problem)
    }

    #[test]
    fn the_same_drop_counts_only_with_enough_reviews() {
        let drop = |scale: usize| {
            [(15 * scale, [1, 0, 1, 0]), (3 * scale, [1, 1, 1, 0]), (2 * scale, [1; 4])]
        };
        assert_eq!(problem(&drop(1)), None);
        assert_eq!(problem(&drop(10)), Some(Problem::Fell));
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
        #[test]
        fn every_score_is_a_number(groups in prop::collection::vec((0..40_usize, prop::array::uniform4(0..4_u64)), 0..4)) {
            let groups: Vec<_> = groups
                .into_iter()
                .map(|(cards, [a, b, c, d])| (cards, [a + b, b, c + d, d]))
                .collect();
            let sample = sample(&groups);
            prop_assert!(score_below(sample.recall.now, sample.recall.previous).is_finite());
            prop_assert!(sample.problem(0.0).is_none_or(|(_, loss)| loss.is_finite()));
        }
    }
}
