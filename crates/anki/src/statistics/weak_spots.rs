//! `get_weak_spots`

use cardwright_core::Result;
use cardwright_server::{Effect, Reply};
use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::leeches::{self, Leech, is_leech_tag};
use super::log::Log;
use super::recall::Recall;
use super::scope::{Scope, Subject};
use super::significance::Sample;
use super::tree::{Spot, Tree, lineage};
use crate::collection::presets::Presets;
use crate::collection::search::TagTable;
use crate::collection::{CardId, Deck, DeckId, Session, split_tags};
use crate::declare::Declaration;
use crate::views;

pub const GET_WEAK_SPOTS: Declaration = Declaration::new(
    "get_weak_spots",
    Effect::Read,
    "What is being forgotten: decks and tags whose retention (%) fell or is low \
     beyond chance, worst first, and leeches with their text. Small decks need more days.",
    |tool| tool.reads(get_weak_spots).toolset(crate::study::TOOLSET).view(views::CHARTS),
);

#[derive(Deserialize, JsonSchema)]
struct Arguments {
    #[serde(flatten)]
    subject: Subject,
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

fn get_weak_spots(session: &Session, arguments: Arguments) -> Result<Reply> {
    let Arguments { subject: Subject { deck, days }, limit } = arguments;
    let decks = session.decks()?;
    let chosen = decks.find_if_given(deck.as_deref())?;
    let table = session.cards_under(chosen)?;
    let scope = Scope::of(session, &table, chosen)?;
    let samples = Log::with(session, 2 * days, |log| sample_by_card(log, &scope, days))?;
    let (presets, tags) = (Presets::load(session)?, session.mirrored::<TagTable>()?);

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
        let tags = split_tags(tags).filter(|tag| !is_leech_tag(tag));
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
