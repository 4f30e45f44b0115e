//! A card's sides, which lines of three dashes separate.

use std::ops::Range;

use cardwright_core::{Error, Result};

use super::{Line, lines};

/// Each side, trimmed. There is always at least one.
pub fn split(content: &str) -> Vec<&str> {
    spans(content).into_iter().map(|span| content[span].trim()).collect()
}

/// Replaces one side, or adds it after the last, and keeps every other byte.
pub fn replace(content: &str, index: usize, side: &str) -> Result<String> {
    let side = side.trim();
    let newline = if content.contains("\r\n") { "\r\n" } else { "\n" };
    let edited = match spans(content).get(index) {
        None if side.is_empty() => return Ok(content.to_owned()),
        None => format!("{content}{newline}{newline}---{newline}{newline}{side}"),
        Some(span) => {
            let old = &content[span.clone()];
            let (before, after) = if old.trim().is_empty() {
                (&content[..span.start], &content[span.start..])
            } else {
                let start = span.end - old.trim_start().len();
                (&content[..start], &content[start + old.trim().len()..])
            };
            let is_bare_separator = index > 0 && span.is_empty() && !before.ends_with('\n');
            let touches_separator = span.end < content.len() && !old.ends_with('\n');
            let lead = if is_bare_separator { newline } else { "" };
            let trail = if touches_separator { newline } else { "" };
            format!("{before}{lead}{side}{trail}{after}")
        }
    };
    let mut expected = split(content);
    expected.resize(expected.len().max(index + 1), "");
    expected[index] = side;
    if split(&edited) != expected {
        return Err(Error::invalid(
            "That text would change where the card's sides begin: it has a line of '---' or an \
             open code fence. Use update_card_preview to rewrite the whole card.",
        ));
    }
    Ok(edited)
}

fn spans(content: &str) -> Vec<Range<usize>> {
    let mut spans = Vec::new();
    let mut start = 0;
    for line in lines(content).into_iter().filter(Line::separates) {
        spans.push(start..line.start);
        start = line.start + line.text.len();
    }
    spans.push(start..content.len());
    spans
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn only_three_dashes_outside_code_separate() {
        assert_eq!(split("a\r\n---\r\nb\n--- \nc"), ["a", "b", "c"]);
        assert_eq!(split("a\n----\nb"), ["a\n----\nb"]);
        assert_eq!(split("a\n---\n````\n```\n---\n````"), ["a", "````\n```\n---\n````"]);
        assert_eq!(split("```\na\n---\nb"), ["```\na", "b"]);
    }

    #[test]
    fn empty_and_missing_sides_can_be_filled() {
        assert_eq!(replace("---\nb", 0, "a").unwrap(), "a\n---\nb");
        assert_eq!(replace("a\n---", 1, "b").unwrap(), "a\n---\nb");
        assert_eq!(replace("a\n---\n---\nc", 1, "b").unwrap(), "a\n---\nb\n---\nc");
        assert_eq!(replace("a", 1, "b").unwrap(), "a\n\n---\n\nb");
        assert!(replace("a\n---\nb", 0, "x\n---\ny").is_err());
    }

    proptest! {
        #[test]
        fn a_word_can_replace_any_side(content in "(---|\n|\r\n| |é|x){0,16}", index in 0..2usize) {
            let edited = replace(&content, index, "word").unwrap();
            prop_assert_eq!(split(&edited)[index], "word");
        }
    }
}
