//! Tags: `#inline` ones in the text, and manual ones beside it.

use std::collections::HashSet;
use std::ops::Range;

use cardwright_core::names::fold;
use cardwright_core::{Error, Result};

use super::lines;

/// Mochi's editor leaves this at the start of some tags.
const ZERO_WIDTH_SPACE: char = '\u{200b}';

/// The form in which two spellings of one tag are equal.
pub fn key(tag: &str) -> String {
    fold(tag.trim().trim_start_matches(['#', ZERO_WIDTH_SPACE]))
}

pub fn keys(tags: impl IntoIterator<Item = impl AsRef<str>>) -> HashSet<String> {
    tags.into_iter().map(|tag| key(tag.as_ref())).collect()
}

pub fn distinct(tags: impl IntoIterator<Item = String>) -> Vec<String> {
    let mut seen = HashSet::new();
    tags.into_iter().filter(|tag| seen.insert(key(tag))).collect()
}

/// Tags as someone typed them, in the form that `manual-tags` takes.
pub fn clean(typed: &[String]) -> Result<Vec<String>> {
    if typed.iter().any(|tag| key(tag).is_empty()) {
        return Err(Error::invalid("A tag is empty. Leave it out."));
    }
    Ok(distinct(typed.iter().map(|tag| tag.trim().trim_start_matches('#').to_owned())))
}

/// The tags in a text, without their `#`.
pub fn inline(text: &str) -> Vec<&str> {
    spans(text).into_iter().map(|span| &text[span.start + 1..span.end]).collect()
}

/// The keys of a text's tags, also read on past the signs that `inline` stops at, as in `#c++`.
pub fn inline_keys(text: &str) -> HashSet<String> {
    let word = |start: usize| text[start..].split(char::is_whitespace).next().unwrap_or_default();
    keys(spans(text).into_iter().flat_map(|span| [word(span.start), &text[span]]))
}

/// The text without the tags whose keys are given. One inside a sentence loses only its `#`.
pub fn remove_inline(text: &str, unwanted: &HashSet<String>) -> String {
    let tidy = remove(text, unwanted, true);
    // What is left of a line such as `--- #tag` must not begin a side or end a fence.
    let roles = |text| lines(text).into_iter().map(|line| (line.is_code, line.separates()));
    let is_unchanged = roles(text).zip(roles(&tidy)).all(|(before, after)| before == after);
    if is_unchanged { tidy } else { remove(text, unwanted, false) }
}

fn remove(text: &str, unwanted: &HashSet<String>, tidies_line_ends: bool) -> String {
    let mut kept = Vec::new();
    let mut end = text.len();
    let mut closing_run = text.len();
    for span in spans(text).into_iter().rev() {
        let rest = text[span.end..].trim_start_matches([' ', '\t']);
        let ends_line = tidies_line_ends
            && (rest.starts_with(['\r', '\n']) || text.len() - rest.len() == closing_run);
        if ends_line {
            closing_run = span.start;
        }
        if unwanted.contains(&key(&text[span.clone()])) {
            kept.push(&text[if ends_line { span.end } else { span.start + 1 }..end]);
            let before = &text[..span.start];
            end = if ends_line { before.trim_end_matches([' ', '\t']).len() } else { span.start };
        }
    }
    kept.push(&text[..end]);
    kept.into_iter().rev().collect()
}

fn spans(text: &str) -> Vec<Range<usize>> {
    if !text.contains('#') {
        return Vec::new();
    }
    let mut spans = Vec::new();
    for line in lines(text).into_iter().filter(|line| !line.is_code) {
        let mut start = line.start;
        let mut in_code = false;
        for word in line.text.split_inclusive(char::is_whitespace) {
            if let Some(rest) = word.strip_prefix('#').filter(|_| !in_code) {
                let name = rest.split(|letter| !is_in_tag(letter)).next().unwrap_or_default();
                if name.chars().any(char::is_alphabetic) {
                    spans.push(start..start + 1 + name.len());
                }
            }
            in_code ^= word.matches('`').count() % 2 == 1;
            start += word.len();
        }
    }
    spans
}

fn is_in_tag(letter: char) -> bool {
    let is_wide_punctuation = "、。，！？：；（）「」…".contains(letter);
    letter.is_ascii_alphanumeric()
        || matches!(letter, '-' | '_' | '/')
        || !(letter.is_ascii() || letter.is_whitespace() || is_wide_punctuation)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn headings_code_links_and_numbers_are_not_tags() {
        let text = "# Title\n#geo/eu, #日本語。 a.com/#top `x #y` #12\n```\n#include\n```";
        assert_eq!(inline(text), ["geo/eu", "日本語"]);
    }

    #[test]
    fn removal_keeps_the_sentence() {
        let without = |text| remove_inline(text, &keys(["Rust"]));
        assert_eq!(without("Is #rust safe? #rust #rusty\r\nYes"), "Is rust safe? #rusty\r\nYes");
        assert_eq!(without("Q #a #RUST\n---\nA"), "Q #a\n---\nA");
    }

    #[test]
    fn removal_makes_no_separator_or_fence() {
        let without = |text| remove_inline(text, &keys(["a"]));
        assert_eq!(without("Q\n--- #a\nA"), "Q\n--- a\nA");
        assert_eq!(without("~~~\n---\n~~~ #a"), "~~~\n---\n~~~ a");
    }

    proptest! {
        #[test]
        fn removal_takes_that_tag_and_no_other(text in "(#a|#b|é| |\t|\n|\\.){0,16}") {
            let mut expected = inline(&text);
            expected.retain(|tag| *tag != "a");
            let edited = remove_inline(&text, &keys(["a"]));
            prop_assert_eq!(inline(&edited), expected);
        }
    }
}
