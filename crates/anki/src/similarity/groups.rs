//! Groups texts that say nearly the same, without comparing every pair.

use std::hash::BuildHasher;
use std::mem::replace;

use cardwright_core::ranking::words::each_word;
use rustc_hash::{FxBuildHasher, FxHashMap};

/// One side must be all but the same, and the other alike. Cards that differ a little on both
/// sides, such as "false positive" and "false negative", are deliberate contrasts.
const SAME_SIDE: f32 = 0.9;
const ALIKE_SIDE: f32 = 0.45;
/// Bounds the work where thousands of cards share even their rarest words.
const COMPARED_PER_WORD: usize = 24;

/// The distinct words of each side of a card.
pub struct Words {
    sides: [Box<[u32]>; 2],
}

impl Words {
    pub fn new(question: &str, answer: &str) -> Self {
        let sides = [question, answer].map(|text| {
            let mut hashes = Vec::with_capacity(text.len() / 4);
            each_word(text, |word| hashes.push(FxBuildHasher.hash_one(word) as u32));
            hashes.sort_unstable();
            hashes.dedup();
            Box::from(&hashes[..])
        });
        Self { sides }
    }

    /// The words of both sides, in order.
    fn all(&self) -> Vec<u32> {
        let mut all = self.sides.concat();
        all.sort_unstable();
        all.dedup();
        all
    }
}

/// A bit for each word, to dismiss most pairs without reading their words.
#[derive(Clone, Copy)]
struct Sketch {
    bits: u128,
    weight: f32,
}

impl Sketch {
    fn may_match(self, other: Self, threshold: f32) -> bool {
        // Lenient, since the words that differ may be common ones that weigh little.
        let (both, either) = (self.bits & other.bits, self.bits | other.bits);
        self.weight.min(other.weight) >= threshold * self.weight.max(other.weight) * 0.999
            && 3 * both.count_ones() >= either.count_ones()
    }
}

/// For each card, the first card of its group, which may be itself. Two cards are alike when the
/// words that they share, weighted by rarity, make up `threshold` of all their words.
///
/// Every member is alike to the group's first, so groups cannot drift along a chain.
pub fn leaders(mut cards: Vec<Words>, threshold: f32) -> Vec<usize> {
    let weights = renumber_by_rarity(&mut cards);
    let weigh = |words: &[u32]| words.iter().map(|&word| weights[word as usize]).sum::<f32>();
    let overlaps = |a: &[u32], b: &[u32], least: f32| {
        let shared = shared(a, b, &weights);
        shared >= least * (weigh(a) + weigh(b) - shared) * 0.999
    };
    let mut leaders_with: Vec<Vec<u32>> = vec![Vec::new(); weights.len()];
    let (mut sketches, mut leaders) = (Vec::<Sketch>::new(), Vec::new());
    // Long cards share thousands of words, and one comparison is enough.
    let mut last_compared_with = vec![usize::MAX; cards.len()];
    for (index, card) in cards.iter().enumerate() {
        let all = card.all();
        let bits = all.iter().fold(0, |bits, word| bits | 1 << (word % u128::BITS));
        let sketch = Sketch { bits, weight: weigh(&all) };
        // Cards that are alike must share one of these: the rest weigh too little.
        let mut rest = sketch.weight;
        let is_needed = |word: &&u32| {
            let is_needed = rest >= threshold * sketch.weight * 0.999;
            rest -= weights[**word as usize];
            is_needed
        };
        let rarest = &all[..all.iter().take_while(is_needed).count()];
        let is_alike = |&other: &usize| {
            let side_overlaps =
                |side: usize, least| overlaps(&card.sides[side], &cards[other].sides[side], least);
            sketch.may_match(sketches[other], threshold)
                && (0..2).all(|side| side_overlaps(side, ALIKE_SIDE))
                && (0..2).any(|side| side_overlaps(side, SAME_SIDE))
                && overlaps(&all, &cards[other].all(), threshold)
        };
        let recent = |word: &u32| leaders_with[*word as usize].iter().rev().take(COMPARED_PER_WORD);
        let is_new = |&other: &usize| replace(&mut last_compared_with[other], index) != index;
        let candidates = rarest.iter().flat_map(recent).map(|&other| other as usize);
        let leader = candidates.filter(is_new).find(is_alike);
        if leader.is_none() {
            rarest.iter().for_each(|&word| leaders_with[word as usize].push(index as u32));
        }
        leaders.push(leader.unwrap_or(index));
        sketches.push(sketch);
    }
    leaders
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
    cards.iter().flat_map(Words::all).for_each(|word| *counts.entry(word).or_default() += 1);
    let mut ranked: Vec<(u32, u32)> = counts.iter().map(|(&word, &count)| (count, word)).collect();
    ranked.sort_unstable();
    counts.extend(ranked.iter().zip(0..).map(|(&(_, word), number)| (word, number)));
    for words in cards.iter_mut().flat_map(|card| &mut card.sides) {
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
