//! `get_weak_spots`

use cardwright_core::Result;
use cardwright_core::names::fold;
use cardwright_server::{Effect, Reply};
use rustc_hash::{FxHashMap, FxHashSet};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::leeches::{self, LEECH_TAG, Leech};
use super::log::Log;
use super::recall::Recall;
use super::scope::Scope;
use super::significance::{Problem, Sample, bar_among};
use crate::collection::mirror::CardTable;
use crate::collection::presets::Presets;
use crate::collection::search::TagTable;
use crate::collection::{CardId, Deck, DeckId, Session, split_tags};
use crate::declare::Declaration;
use crate::views;

/// The score at which the weak children of a group differ from the rest of it.
const DISTINCT: f64 = 2.33;
/// Added to the bar for sub-decks and tags. They are many and small, so most false alarms are theirs.
const MINOR_MARGIN: f64 = 0.3;

pub const GET_WEAK_SPOTS: Declaration = Declaration::new(
    "get_weak_spots",
    Effect::Read,
    "What is being forgotten: decks and tags whose retention (%) fell or is low \
     beyond chance, worst first, and leeches with their text. Small decks need more days.",
    |tool| tool.reads(get_weak_spots).toolset(crate::study::TOOLSET).view(views::CHARTS),
);

#[derive(Deserialize, JsonSchema)]
struct Arguments {
    #[schemars(extend("x-aliases" = ["deck_name"]))]
    deck: Option<String>,
    #[serde(default = "super::a_month")]
    #[schemars(range(min = 1, max = 365))]
    days: usize,
    #[serde(default = "ten")]
    #[schemars(range(min = 1, max = 50))]
    limit: usize,
}

fn ten() -> usize {
    10
}

#[derive(Serialize)]
struct WeakSpots {
    days: usize,
    overall: Recall,
    decks: Vec<Spot>,
    tags: Vec<Spot>,
    leech_count: usize,
    leeches: Vec<Leech>,
}

#[derive(Serialize)]
struct Spot {
    name: String,
    problem: Problem,
    #[serde(flatten)]
    recall: Recall,
    #[serde(skip)]
    sure_loss: f64,
}

fn get_weak_spots(session: &Session, arguments: Arguments) -> Result<Reply> {
    let Arguments { deck, days, limit } = arguments;
    session.today()?;
    let table = session.mirrored::<CardTable>()?;
    let scope = Scope::of(session, &table, crate::study::named(&deck))?;
    let samples = Log::with(session, 2 * days, |log| sample_by_card(log, &scope, days))?;
    let (decks, tags) = (session.decks()?, session.mirrored::<TagTable>()?);
    let presets = Presets::load(session)?;

    // Tags go in whole sets first, so that a note with two tags under one parent counts once.
    let mut by_deck: FxHashMap<DeckId, Sample> = FxHashMap::default();
    let mut by_tags: FxHashMap<&str, Sample> = FxHashMap::default();
    for card in &scope.cards {
        let Some(sample) = samples.get(&card.id) else { continue };
        let sample = sample.aiming_at(presets.aim(card.home));
        by_deck.entry(card.home).or_default().include(&sample);
        if let Some(note) = tags.by_id(card.note_id.0) {
            by_tags.entry(&note.tags).or_default().include(&sample);
        }
    }
    // The decks above a chosen one would get its figures, though they hold other cards too.
    let chosen = crate::study::named(&deck).map(|name| decks.find(name)).transpose()?;
    let root = chosen.filter(|deck| !deck.is_filtered);
    let is_within = |deck: &Deck| root.is_none_or(|root| root.contains(deck));
    let is_shown = |name: &&str| decks.existing(name).is_some_and(is_within);
    let mut deck_tree = Tree::default();
    for (id, sample) in &by_deck {
        deck_tree.add(lineage(decks.name_of(*id)).filter(is_shown), sample);
    }
    let mut tag_tree = Tree::default();
    for (tags, sample) in &by_tags {
        // Anki gives this tag to cards for being failed, so it would always be the weakest.
        let tags = split_tags(tags).filter(|tag| !tag.eq_ignore_ascii_case(LEECH_TAG));
        tag_tree.add(tags.flat_map(lineage), sample);
    }

    let (leech_count, leeches) = leeches::find(session, &scope, &presets, limit)?;
    Reply::json(&WeakSpots {
        days,
        overall: samples.values().fold(Recall::default(), |sum, card| sum + card.recall),
        decks: deck_tree.weakest(limit, true),
        tags: tag_tree.weakest(limit, false),
        leech_count,
        leeches,
    })
}

fn sample_by_card(log: &Log, scope: &Scope, days: usize) -> FxHashMap<CardId, Sample> {
    let tests = |period| scope.answers(log.during(period)).filter(|review| review.tests_memory());
    let mut samples: FxHashMap<CardId, Sample> = FxHashMap::default();
    for review in tests(0..days) {
        samples.entry(review.card).or_default().count(|it| &mut it.now, review.is_failed());
    }
    for review in tests(days..2 * days) {
        samples.entry(review.card).or_default().count(|it| &mut it.previous, review.is_failed());
    }
    samples
}

/// A name and those above it.
fn lineage(name: &str) -> impl Iterator<Item = &str> {
    name.match_indices("::").map(|(end, _)| &name[..end]).chain([name])
}

/// Decks or tags, each with the reviews of all that lies under it.
#[derive(Default)]
struct Tree<'a> {
    /// With the number of the addition that last reached each.
    groups: FxHashMap<&'a str, (Sample, usize)>,
    additions: usize,
}

impl<'a> Tree<'a> {
    fn add(&mut self, names: impl Iterator<Item = &'a str>, sample: &Sample) {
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
    fn weakest(&self, limit: usize, disjoint: bool) -> Vec<Spot> {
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
