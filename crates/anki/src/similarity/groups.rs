//! Groups texts that say nearly the same, without comparing every pair.

use std::hash::BuildHasher;

use cardwright_core::ranking::words::each_word;
use rustc_hash::{FxBuildHasher, FxHashMap};

/// One side must be all but the same, and the other alike. Cards that differ a little on both
/// sides, such as "false positive" and "false negative", are deliberate contrasts.
const SAME_SIDE: f32 = 0.9;
const ALIKE_SIDE: f32 = 0.45;
/// Bounds the work where thousands of cards share even their rarest words.
const COMPARED_PER_WORD: usize = 24;

/// The distinct words of a card, and of each side.
pub struct Words {
    all: Box<[u32]>,
    sides: [Box<[u32]>; 2],
}

impl Words {
    pub fn new(question: &str, answer: &str) -> Self {
        let hashes = |texts: &[&str]| {
            let mut hashes = Vec::new();
            texts.iter().for_each(|text| {
                each_word(text, |word| hashes.push(FxBuildHasher.hash_one(word) as u32))
            });
            hashes.sort_unstable();
            hashes.dedup();
            hashes.into_boxed_slice()
        };
        Self { all: hashes(&[question, answer]), sides: [hashes(&[question]), hashes(&[answer])] }
    }
}

/// For each card, the first card of its group, which may be itself. Two cards are alike when the
/// words that they share, weighted by rarity, make up `threshold` of all their words.
///
/// Every member is alike to the group's first, so groups cannot drift along a chain.
pub fn leaders(mut cards: Vec<Words>, threshold: f32) -> Vec<usize> {
    let weights = renumber_by_rarity(&mut cards);
    let weigh = |words: &[u32]| words.iter().map(|&word| weights[word as usize]).sum::<f32>();
    let totals: Vec<f32> = cards.iter().map(|card| weigh(&card.all)).collect();
    let mut leaders_with: Vec<Vec<u32>> = vec![Vec::new(); weights.len()];
    let mut last_compared = vec![usize::MAX; cards.len()];
    let mut leaders = Vec::with_capacity(cards.len());
    for (index, card) in cards.iter().enumerate() {
        // Cards that are alike must share one of these: the rest weigh too little.
        let mut rest = totals[index];
        let rarest = card.all.iter().map(|&word| word as usize).take_while(|&word| {
            let is_needed = rest >= threshold * totals[index] * 0.999;
            rest -= weights[word];
            is_needed
        });
        let rarest: Vec<usize> = rarest.collect();
        let is_alike = |&other: &usize| {
            let (own, theirs) = (totals[index], totals[other]);
            let side_reaches = |side: usize, least: f32| {
                let (a, b) = (&card.sides[side], &cards[other].sides[side]);
                reaches(least, shared(a, b, &weights), weigh(a) + weigh(b))
            };
            std::mem::replace(&mut last_compared[other], index) != index
                && own.min(theirs) >= threshold * own.max(theirs) * 0.999
                && reaches(threshold, shared(&card.all, &cards[other].all, &weights), own + theirs)
                && [0, 1].into_iter().all(|side| side_reaches(side, ALIKE_SIDE))
                && [0, 1].into_iter().any(|side| side_reaches(side, SAME_SIDE))
        };
        let candidates =
            rarest.iter().flat_map(|&word| leaders_with[word].iter().rev().take(COMPARED_PER_WORD));
        let leader = candidates.map(|&other| other as usize).find(is_alike);
        if leader.is_none() {
            rarest.iter().for_each(|&word| leaders_with[word].push(index as u32));
        }
        leaders.push(leader.unwrap_or(index));
    }
    leaders
}

fn reaches(threshold: f32, shared: f32, both: f32) -> bool {
    shared >= threshold * (both - shared) * 0.999
}

fn shared(mut a: &[u32], mut b: &[u32], weights: &[f32]) -> f32 {
    let mut sum = 0.0;
    while let (Some(&x), Some(&y)) = (a.first(), b.first()) {
        if x == y {
            sum += weights[x as usize];
        }
        (a, b) = (&a[usize::from(x <= y)..], &b[usize::from(y <= x)..]);
    }
    sum
}

/// Numbers the words from the rarest, sorts each card's, and gives their weights.
fn renumber_by_rarity(cards: &mut [Words]) -> Vec<f32> {
    let mut counts = FxHashMap::<u32, u32>::default();
    cards.iter().flat_map(|card| &card.all).for_each(|&word| *counts.entry(word).or_default() += 1);
    let mut ranked: Vec<(u32, u32)> = counts.iter().map(|(&word, &count)| (count, word)).collect();
    ranked.sort_unstable();
    counts.extend(ranked.iter().zip(0..).map(|(&(_, word), number)| (word, number)));
    for words in cards.iter_mut().flat_map(|card| card.sides.iter_mut().chain([&mut card.all])) {
        words.iter_mut().for_each(|word| *word = counts[word]);
        words.sort_unstable();
    }
    // A word that only one copy has must not outweigh those that both have.
    ranked.iter().map(|&(count, _)| (1.0 + cards.len() as f32 / count.max(2) as f32).ln()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rewordings_group_and_contrasts_do_not() {
        let cards = [
            ("What is the capital of Peru?", "Lima"),
            ("What is the capital of Chile?", "Santiago"),
            ("Capital of Peru", "Lima"),
            ("Which nerve supplies the muscles of the front of the upper arm?", "Musculocutaneous"),
            ("Which nerve supplies the muscles of the back of the upper arm?", "Radial"),
            ("", ""),
            ("", ""),
        ];
        let words = cards.iter().map(|(question, answer)| Words::new(question, answer)).collect();
        assert_eq!(leaders(words, 0.5), [0, 1, 0, 3, 4, 5, 6]);
    }
}
