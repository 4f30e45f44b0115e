//! Finds the level of a tree of decks or tags at which a weakness lies.

use cardwright_core::names::fold;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use super::recall::Recall;
use super::significance::{Problem, Sample, bar_among};

/// The score at which the weak children of a group differ from the rest of it.
const DISTINCT: f64 = 2.33;
/// Added to the bar for sub-decks and tags. They are many and small, so most false alarms are theirs.
const MINOR_MARGIN: f64 = 0.3;

#[derive(Serialize)]
pub struct Spot {
    name: String,
    problem: Problem,
    #[serde(flatten)]
    recall: Recall,
    #[serde(skip)]
    sure_loss: f64,
}

/// A name and those above it.
pub fn lineage(name: &str) -> impl Iterator<Item = &str> {
    name.match_indices("::").map(|(end, _)| &name[..end]).chain([name])
}

/// Decks or tags, each with the reviews of all that lies under it.
#[derive(Default)]
pub struct Tree<'a> {
    /// With the number of the addition that last reached each.
    groups: FxHashMap<&'a str, (Sample, usize)>,
    additions: usize,
}

impl<'a> Tree<'a> {
    pub fn add(&mut self, names: impl Iterator<Item = &'a str>, sample: &Sample) {
        self.additions += 1;
        for name in names {
            let (sum, last) = self.groups.entry(name).or_default();
            if std::mem::replace(last, self.additions) != self.additions {
                sum.include(sample);
            }
        }
    }

    /// Names each weakness once, at the level where it lies. Decks are `disjoint`: no card can be
    /// in two siblings.
    pub fn weakest(&self, limit: usize, disjoint: bool) -> Vec<Spot> {
        let bar = bar_among(self.groups.values().map(|(sample, _)| sample)) + MINOR_MARGIN;
        // The few top decks are weighed among themselves, and a weak one passes that bar down.
        let top_of = |name: &'a str| lineage(name).find(|it| self.groups.contains_key(it));
        let tops = self.groups.iter().filter(|(name, _)| disjoint && top_of(name) == Some(name));
        let top_bar = bar_among(tops.clone().map(|(_, (sample, _))| sample));
        let weak_tops = tops.filter(|(_, (sample, _))| sample.problem(top_bar).is_some());
        let weak_tops: FxHashSet<&str> = weak_tops.map(|(name, _)| *name).collect();
        let bar_for = |name| match top_of(name) {
            Some(top) if weak_tops.contains(top) => top_bar,
            _ => bar,
        };
        let mut weak: Vec<(Spot, &Sample)> = (self.groups.iter())
            .filter_map(|(name, (sample, _))| {
                let (problem, sure_loss) = sample.problem(bar_for(name))?;
                let name = (*name).to_owned();
                Some((Spot { name, problem, recall: sample.recall, sure_loss }, sample))
            })
            .collect();
        weak.sort_by_cached_key(|(spot, _)| (spot.name.matches("::").count(), fold(&spot.name)));

        let place: FxHashMap<&str, usize> =
            weak.iter().enumerate().map(|(index, (spot, _))| (spot.name.as_str(), index)).collect();
        let mut children = vec![Vec::new(); weak.len()];
        let mut pending = Vec::new();
        for (index, (spot, _)) in weak.iter().enumerate() {
            let above = lineage(&spot.name).filter_map(|name| place.get(name).copied());
            match above.filter(|&other| other != index).last() {
                Some(parent) => children[parent].push(index),
                None => pending.push(index),
            }
        }

        let mut is_named = vec![false; weak.len()];
        while let Some(index) = pending.pop() {
            let (whole, parts) = (weak[index].1, &children[index]);
            let samples = || parts.iter().map(|&part| weak[part].1);
            if is_explained(whole, samples(), disjoint) {
                pending.extend(parts);
            } else {
                is_named[index] = true;
                let is_worse = |part: &Sample| part.score_below(&whole.without(part)) >= bar;
                pending.extend(parts.iter().filter(|&&part| is_worse(weak[part].1)));
            }
        }
        let named = weak.into_iter().zip(is_named).filter(|(_, is_named)| *is_named);
        let mut spots: Vec<Spot> = named.map(|((spot, _), _)| spot).collect();
        spots.sort_by(|a, b| b.sure_loss.total_cmp(&a.sure_loss));
        spots.truncate(limit);
        spots
    }
}

/// Whether a group is weak only through these parts of it, while the rest does well.
fn is_explained<'a>(
    whole: &Sample,
    parts: impl Iterator<Item = &'a Sample>,
    disjoint: bool,
) -> bool {
    let mut parts: Vec<_> = parts.collect();
    if !disjoint {
        parts = Vec::from_iter(parts.into_iter().max_by_key(|part| part.recall.now.failed));
    }
    let mut together = Sample::default();
    parts.iter().for_each(|part| together.include(part));
    let rest = whole.without(&together);
    together.score_below(&rest) >= DISTINCT && rest.problem(0.0).is_none()
}
