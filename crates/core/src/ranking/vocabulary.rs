//! Every distinct word of an index: where it occurs, how rare it is, and what it resembles.

use std::collections::hash_map::Entry;
use std::hash::BuildHasher;
use std::ops::RangeInclusive;

use rustc_hash::{FxBuildHasher, FxHashMap};

pub type WordId = u32;
/// The hash of a few neighbouring characters of a word.
pub type Gram = u32;

const GRAM_LENGTHS: RangeInclusive<usize> = 3..=5;
const GRAM_COUNTERS: usize = 1 << 19;
const LEAST_RESEMBLANCE: f32 = 0.4;
const MOST_RESEMBLING: usize = 12;

#[derive(Default)]
pub struct Vocabulary {
    ids: FxHashMap<u64, WordId>,
    words: Vec<Word>,
    spellings: String,
    by_trigram: FxHashMap<Gram, Vec<WordId>>,
    /// About how many texts hold each gram.
    gram_counts: Vec<u32>,
}

struct Word {
    /// The texts that hold the word, removed ones included.
    slots: Vec<u32>,
    start: u32,
    bytes: u8,
    characters: u8,
    texts: u32,
    /// The value of `texts` that `gram_counts` reflects.
    counted: u32,
}

impl Vocabulary {
    pub fn find(&self, spelling: &str) -> Option<WordId> {
        self.ids.get(&FxBuildHasher.hash_one(spelling)).copied()
    }

    pub fn find_or_add(&mut self, spelling: &str) -> WordId {
        let vacancy = match self.ids.entry(FxBuildHasher.hash_one(spelling)) {
            Entry::Occupied(known) => return *known.get(),
            Entry::Vacant(vacancy) => vacancy,
        };
        let id = *vacancy.insert(self.words.len() as WordId);
        self.words.push(Word {
            slots: Vec::new(),
            start: self.spellings.len() as u32,
            bytes: spelling.len() as u8,
            characters: spelling.chars().count() as u8,
            texts: 0,
            counted: 0,
        });
        self.spellings.push_str(spelling);
        if can_vary(spelling) {
            each_gram(spelling, 3..=3, |gram| self.by_trigram.entry(gram).or_default().push(id));
        }
        id
    }

    pub fn spelling(&self, id: WordId) -> &str {
        let word = &self.words[id as usize];
        &self.spellings[word.start as usize..][..usize::from(word.bytes)]
    }

    pub fn slots(&self, id: WordId) -> &[u32] {
        &self.words[id as usize].slots
    }

    pub fn texts_with_word(&self, id: WordId) -> u32 {
        self.words[id as usize].texts
    }

    pub fn texts_with_gram(&self, gram: Gram) -> u32 {
        self.gram_counts.get(gram as usize % GRAM_COUNTERS).copied().unwrap_or(0)
    }

    pub fn note_use(&mut self, id: WordId, slot: u32) {
        let word = &mut self.words[id as usize];
        word.slots.push(slot);
        word.texts += 1;
        self.recount_grams(id);
    }

    pub fn forget_use(&mut self, id: WordId) {
        self.words[id as usize].texts -= 1;
        self.recount_grams(id);
    }

    /// Rarity is logarithmic, so the grams' counts may lag by an eighth. That makes indexing cost
    /// one step a word instead of one a gram.
    fn recount_grams(&mut self, id: WordId) {
        let Word { texts, counted, .. } = self.words[id as usize];
        if texts.abs_diff(counted) <= counted / 8 {
            return;
        }
        self.words[id as usize].counted = texts;
        let mut counts = std::mem::take(&mut self.gram_counts);
        counts.resize(GRAM_COUNTERS, 0);
        each_scored_gram(self.spelling(id), |gram| {
            let count = &mut counts[gram as usize % GRAM_COUNTERS];
            *count = *count + texts - counted;
        });
        self.gram_counts = counts;
    }

    /// The word itself and its nearest other forms, each with a resemblance of at most 1.
    pub fn resembling(&self, spelling: &str) -> Vec<(WordId, f32)> {
        if !can_vary(spelling) {
            return self.find(spelling).map(|id| (id, 1.0)).into_iter().collect();
        }
        let mut shared = vec![0u8; self.words.len()];
        let mut met = Vec::new();
        each_gram(spelling, 3..=3, |gram| {
            for &id in self.by_trigram.get(&gram).into_iter().flatten() {
                let count = &mut shared[id as usize];
                *count = count.saturating_add(1);
                if *count == 2 {
                    met.push(id);
                }
            }
        });
        let length = spelling.chars().count() as f32;
        let mut found: Vec<_> = met
            .into_iter()
            .filter_map(|id| {
                let word = &self.words[id as usize];
                let lengths = length + f32::from(word.characters);
                let resemblance = (2.0 * f32::from(shared[id as usize]) / lengths).min(1.0);
                (resemblance >= LEAST_RESEMBLANCE && word.texts > 0).then_some((id, resemblance))
            })
            .collect();
        super::keep_best(&mut found, MOST_RESEMBLING);
        found
    }
}

/// Very short words and numbers have no other forms.
fn can_vary(spelling: &str) -> bool {
    spelling.chars().nth(2).is_some() && !spelling.bytes().all(|byte| byte.is_ascii_digit())
}

/// The grams by which two texts are compared.
pub fn each_scored_gram(spelling: &str, found: impl FnMut(Gram)) {
    each_gram(spelling, GRAM_LENGTHS, found);
}

fn each_gram(spelling: &str, lengths: RangeInclusive<usize>, mut found: impl FnMut(Gram)) {
    let mut padded = [' '; 64];
    let mut end = 2;
    for (place, character) in padded[1..63].iter_mut().zip(spelling.chars()) {
        *place = character;
        end += 1;
    }
    for length in lengths {
        for window in padded[..end].windows(length) {
            found((FxBuildHasher.hash_one(window) >> 16) as Gram);
        }
    }
}
