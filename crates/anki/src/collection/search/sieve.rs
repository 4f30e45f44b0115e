//! Ruling out most of a few hundred texts without reading them.
//!
//! Each run of three bytes is hashed to a row, which has a bit for every text that holds such a
//! run. A text can contain a needle only if its bit is set in the rows of all the needle's runs.

pub const MOST_TEXTS: usize = 256;
/// Leaves about one bit in eight set, and takes three quarters as much memory as the texts.
const ROWS_PER_BYTE: usize = 6;

/// Some of the texts, by their positions.
#[derive(Clone, Copy, Default)]
#[repr(align(32))]
pub struct Positions([u64; MOST_TEXTS / 64]);

impl Positions {
    fn insert(&mut self, position: usize) {
        self.0[position / 64] |= 1 << (position % 64);
    }

    pub fn count(self) -> usize {
        self.0.iter().map(|word| word.count_ones() as usize).sum()
    }

    pub fn iter(self) -> impl Iterator<Item = usize> {
        self.0.into_iter().enumerate().flat_map(|(index, word)| {
            let rests = std::iter::successors(Some(word), |rest| Some(rest & rest.wrapping_sub(1)));
            rests
                .take_while(|&rest| rest != 0)
                .map(move |rest| index * 64 + rest.trailing_zeros() as usize)
        })
    }
}

#[derive(Default)]
pub struct Sieve {
    all: Positions,
    rows: Vec<Positions>,
}

impl Sieve {
    pub fn of<'a>(texts: impl Iterator<Item = &'a str> + Clone) -> Self {
        let bytes: usize = texts.clone().map(str::len).sum();
        let rows = vec![Positions::default(); bytes * ROWS_PER_BYTE / MOST_TEXTS + 1];
        let mut sieve = Self { all: Positions::default(), rows };
        for (position, text) in texts.enumerate() {
            sieve.all.insert(position);
            for hash in hashes(text) {
                let row = sieve.row_of(hash);
                sieve.rows[row].insert(position);
            }
        }
        sieve
    }

    /// Every text that has needles with all these `hashes`, and a few more.
    pub fn pass(&self, hashes: &[u32]) -> Positions {
        let rows = hashes.iter().map(|&hash| &self.rows[self.row_of(hash)]);
        rows.fold(self.all, |left, row| Positions(std::array::from_fn(|at| left.0[at] & row.0[at])))
    }

    fn row_of(&self, hash: u32) -> usize {
        ((u64::from(hash) * self.rows.len() as u64) >> 32) as usize
    }
}

pub fn hashes(text: &str) -> impl Iterator<Item = u32> {
    const GOLDEN_RATIO: u32 = 0x9e37_79b1;
    let runs = text.as_bytes().windows(3);
    runs.map(|run| u32::from_le_bytes([run[0], run[1], run[2], 0]).wrapping_mul(GOLDEN_RATIO))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn passing(texts: &[String], needle: &str) -> Vec<usize> {
        let sieve = Sieve::of(texts.iter().map(String::as_str));
        sieve.pass(&Vec::from_iter(hashes(needle))).iter().collect()
    }

    proptest! {
        #[test]
        fn every_text_that_holds_the_needle_passes(
            texts in prop::collection::vec("[ab é犬]{0,24}", 0..=MOST_TEXTS),
            needle in "[ab é犬]{1,5}",
        ) {
            let passed = passing(&texts, &needle);
            prop_assert!(passed.is_sorted() && passed.iter().all(|&at| at < texts.len()));
            for (position, text) in texts.iter().enumerate() {
                prop_assert!(passed.contains(&position) || !text.contains(&needle));
            }
        }
    }

    #[test]
    fn most_texts_without_the_needle_are_ruled_out() {
        let texts =
            Vec::from_iter((0..MOST_TEXTS).map(|n| format!("what is number {}?", n * 7919)));
        assert!(passing(&texts, &(200 * 7919).to_string()).len() < 8);
    }
}
