//! Cuts text in any script into words that ignore case and accents.

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::{decompose_canonical, is_combining_mark};

/// Longer runs are keys or encoded data, and their start identifies them well enough.
const LONGEST_WORD_BYTES: usize = 48;

/// Calls `found` with each word. Scripts written without spaces give their characters and each
/// pair of neighbours instead, which needs no dictionary.
pub fn each_word(text: &str, found: impl FnMut(&str)) {
    let mut cutter = Cutter { word: String::new(), unspaced: None, found };
    if text.is_ascii() {
        text.chars().for_each(|character| cutter.take(character));
    } else {
        text.nfkc().for_each(|character| cutter.take(character));
    }
    cutter.end_word();
}

struct Cutter<F> {
    word: String,
    /// The previous character, if it was of a script without spaces.
    unspaced: Option<char>,
    found: F,
}

impl<F: FnMut(&str)> Cutter<F> {
    fn take(&mut self, character: char) {
        let previous = self.unspaced.take();
        if character.is_ascii_alphanumeric() {
            self.push(character.to_ascii_lowercase());
        } else if character.is_ascii() {
            self.end_word();
        } else if is_unspaced(character) {
            self.end_word();
            self.word.push(character);
            self.end_word();
            if let Some(previous) = previous {
                self.word.extend([previous, character]);
                self.end_word();
            }
            self.unspaced = Some(character);
        } else if character.is_alphanumeric() || is_combining_mark(character) {
            for lower in character.to_lowercase() {
                decompose_canonical(lower, |part| {
                    if !is_optional_mark(part) {
                        self.push(part);
                    }
                });
            }
        } else {
            self.end_word();
        }
    }

    fn push(&mut self, character: char) {
        if self.word.len() < LONGEST_WORD_BYTES {
            self.word.push(character);
        }
    }

    fn end_word(&mut self) {
        if !self.word.is_empty() {
            (self.found)(&self.word);
            self.word.clear();
        }
    }
}

/// Thai, Lao, Myanmar, Khmer, kana, Han and emoji.
pub fn is_unspaced(character: char) -> bool {
    matches!(u32::from(character),
        0x0E00..=0x0EFF | 0x1000..=0x109F | 0x1780..=0x17FF | 0x3041..=0x30FA | 0x30FC
        | 0x3400..=0x9FFF | 0xF900..=0xFAFF | 0x1F000..=0x323AF)
}

/// Accents, and the vowel points of Hebrew and Arabic, which writers often leave out.
fn is_optional_mark(character: char) -> bool {
    matches!(u32::from(character), 0x0300..=0x036F | 0x0591..=0x05C7 | 0x064B..=0x065F)
}
