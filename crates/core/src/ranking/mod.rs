//! Ranked search over keyed texts in any script, with no language model.
//!
//! A query takes two steps. An inverted index of words, widened to the words that resemble the
//! query's, picks a few hundred candidates. Those are then scored by the cosine of their TF-IDF
//! vectors of character 3- to 5-grams. Only words are stored, which takes a tenth of the memory
//! that an index of the grams would.

mod vocabulary;
pub mod words;

use std::hash::Hash;

use rustc_hash::{FxHashMap, FxHashSet};
use vocabulary::{Gram, Vocabulary, WordId, each_scored_gram};
use words::each_word;

/// Words past this many in one text are not indexed.
const MOST_WORDS: usize = 4_000;
/// A longer query picks its candidates by this many of its words.
const MOST_QUERY_WORDS: usize = 400;
const LEAST_CANDIDATES: usize = 200;

#[derive(Debug, Clone, PartialEq)]
pub struct Hit<K> {
    pub key: K,
    /// From 0 to 1, which means the same words.
    pub score: f32,
}

pub struct Index<K> {
    slots: FxHashMap<K, u32>,
    texts: Vec<Text<K>>,
    /// The distinct words of every text, one text after another.
    words: Vec<WordId>,
    vocabulary: Vocabulary,
}

struct Text<K> {
    /// None once removed.
    key: Option<K>,
    start: u32,
    length: u32,
}

impl<K> Default for Index<K> {
    fn default() -> Self {
        Self {
            slots: FxHashMap::default(),
            texts: Vec::new(),
            words: Vec::new(),
            vocabulary: Vocabulary::default(),
        }
    }
}

impl<K: Clone + Eq + Hash> Index<K> {
    pub fn len(&self) -> usize {
        self.slots.len()
    }

    pub fn is_empty(&self) -> bool {
        self.slots.is_empty()
    }

    /// Adds plain text, replacing what `key` had.
    pub fn insert(&mut self, key: K, text: &str) {
        self.remove(&key);
        let (slot, start) = (self.texts.len() as u32, self.words.len());
        each_word(text, |word| {
            if self.words.len() - start < MOST_WORDS {
                let id = self.vocabulary.find_or_add(word);
                if self.vocabulary.slots(id).last() != Some(&slot) {
                    self.vocabulary.note_use(id, slot);
                    self.words.push(id);
                }
            }
        });
        let length = (self.words.len() - start) as u32;
        self.texts.push(Text { key: Some(key.clone()), start: start as u32, length });
        self.slots.insert(key, slot);
    }

    pub fn remove(&mut self, key: &K) {
        let Some(slot) = self.slots.remove(key) else { return };
        let text = &mut self.texts[slot as usize];
        text.key = None;
        for &id in &self.words[text.start as usize..][..text.length as usize] {
            self.vocabulary.forget_use(id);
        }
        if self.texts.len() > 2 * self.len() + 1_000 {
            self.drop_removed();
        }
    }

    fn drop_removed(&mut self) {
        let old = std::mem::take(self);
        for text in &old.texts {
            if let Some(key) = &text.key {
                self.insert(key.clone(), &old.spellings(text).collect::<Vec<_>>().join(" "));
            }
        }
    }

    fn spellings(&self, text: &Text<K>) -> impl Iterator<Item = &str> {
        let ids = &self.words[text.start as usize..][..text.length as usize];
        ids.iter().map(|&id| self.vocabulary.spelling(id))
    }

    /// The `limit` texts most like `query` among those whose key `admits` accepts, best first.
    pub fn search(&self, query: &str, limit: usize, admits: impl Fn(&K) -> bool) -> Vec<Hit<K>> {
        let mut seen = FxHashSet::default();
        let mut words = Vec::new();
        each_word(query, |word| {
            if seen.insert(word.to_owned()) {
                words.push(word.to_owned());
            }
        });
        let wanted = self.vector(words.iter().map(String::as_str));
        let mut scored = self.candidates(&words, admits);
        keep_best(&mut scored, limit.saturating_mul(2).max(LEAST_CANDIDATES));
        for (slot, score) in &mut scored {
            let vector = self.vector(self.spellings(&self.texts[*slot as usize]));
            let shared =
                vector.iter().filter_map(|(gram, weight)| Some(weight * wanted.get(gram)?));
            *score = shared.sum::<f32>().min(1.0);
        }
        keep_best(&mut scored, limit);
        let hit = |(slot, score): (u32, f32)| {
            Some(Hit { key: self.texts[slot as usize].key.clone()?, score })
        };
        scored.into_iter().filter_map(hit).collect()
    }

    /// Every admitted text that shares a word with the query, with a rough score.
    fn candidates(&self, words: &[String], admits: impl Fn(&K) -> bool) -> Vec<(u32, f32)> {
        let mut words: Vec<&str> = words.iter().map(String::as_str).collect();
        if words.len() > MOST_QUERY_WORDS {
            let texts =
                |word| self.vocabulary.find(word).map(|id| self.vocabulary.texts_with_word(id));
            words.sort_by_cached_key(|word| texts(word).unwrap_or(u32::MAX));
            words.truncate(MOST_QUERY_WORDS);
        }
        let mut scores = vec![0.0f32; self.texts.len()];
        // Several forms of one query word in a text count once, as the best of them.
        let mut last_word = vec![u16::MAX; self.texts.len()];
        for (number, word) in (0u16..).zip(words) {
            let forms = self.vocabulary.resembling(word);
            let mut commonest = 0;
            for (id, resemblance) in forms {
                // A rare misspelling of a common word says no more than that word.
                commonest = self.vocabulary.texts_with_word(id).max(commonest);
                let weight = (resemblance * self.rarity(commonest)).powi(2);
                for &slot in self.vocabulary.slots(id) {
                    if std::mem::replace(&mut last_word[slot as usize], number) != number {
                        scores[slot as usize] += weight;
                    }
                }
            }
        }
        (0u32..)
            .zip(scores)
            .zip(&self.texts)
            .filter(|((_, score), text)| *score > 0.0 && text.key.as_ref().is_some_and(&admits))
            .map(|((slot, score), text)| (slot, score / (text.length as f32).sqrt()))
            .collect()
    }

    /// The TF-IDF weights of the words' grams, scaled to length 1.
    fn vector<'a>(&self, words: impl Iterator<Item = &'a str>) -> FxHashMap<Gram, f32> {
        let mut vector = FxHashMap::<Gram, f32>::default();
        vector.reserve(12 * words.size_hint().0);
        for word in words {
            each_scored_gram(word, |gram| {
                vector
                    .entry(gram)
                    .or_insert_with(|| self.rarity(self.vocabulary.texts_with_gram(gram)));
            });
        }
        let length = vector.values().map(|weight| weight * weight).sum::<f32>().sqrt();
        vector.values_mut().for_each(|weight| *weight /= length);
        vector
    }

    fn rarity(&self, texts_with_it: u32) -> f32 {
        let all = self.len() as f32 + 1.0;
        1.0 + (all / (texts_with_it as f32 + 1.0)).max(1.0).ln()
    }
}

/// Cuts to the `count` highest scores, in order; ties go to the lower number.
fn keep_best(scored: &mut Vec<(u32, f32)>, count: usize) {
    let order = |a: &(u32, f32), b: &(u32, f32)| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0));
    if count < scored.len() {
        scored.select_nth_unstable_by(count, order);
        scored.truncate(count);
    }
    scored.sort_unstable_by(order);
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEXTS: [&str; 6] = [
        "Which organelle produces energy for the cell? Mitochondria",
        "What is the capital of Peru? Lima",
        "猫が好きです",
        "Столица России — Москва",
        "Où est la bibliothèque ?",
        "แมวกินปลา",
    ];

    fn index() -> Index<usize> {
        let mut index = Index::default();
        TEXTS.iter().enumerate().for_each(|(key, text)| index.insert(key, text));
        index
    }

    fn keys(index: &Index<usize>, query: &str) -> Vec<usize> {
        index.search(query, 10, |_| true).into_iter().map(|hit| hit.key).collect()
    }

    #[test]
    fn other_forms_of_words_match_in_any_script() {
        let index = index();
        let queries =
            ["mitochondrial", "PERUVIAN capitals", "猫", "столицы", "bibliotheque", "ปลา"];
        for (key, query) in queries.into_iter().enumerate() {
            assert_eq!(keys(&index, query), [key], "{query}");
            assert!(index.search(TEXTS[key], 1, |_| true)[0].score > 0.999);
        }
        assert!(keys(&index, "?!").is_empty());
    }

    #[test]
    fn the_filter_applies_before_the_limit() {
        let mut index = Index::default();
        (0..1_000).for_each(|key| index.insert(key, "same words"));
        assert_eq!(index.search("same words", 1, |key| *key == 999)[0].key, 999);
    }

    #[test]
    fn replaced_and_removed_texts_are_gone_and_take_no_room() {
        let mut index = index();
        (0..5_000).for_each(|round| index.insert(1, &format!("Quito {round}")));
        index.remove(&0);
        assert!(keys(&index, "Lima mitochondria 17").is_empty());
        assert_eq!(keys(&index, "quito"), [1]);
        assert_eq!(keys(&index, "好き"), [2]);
        assert!(index.texts.len() < 1_100);
    }
}
