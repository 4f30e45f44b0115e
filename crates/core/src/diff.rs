//! Showing how a text changes.

use std::time::Duration;

use similar::{ChangeTag, DiffTag, TextDiff, TextDiffConfig};

/// Past this the library settles for a coarser diff, which is still a true one.
const PATIENCE: Duration = Duration::from_millis(200);
const CONTEXT_CHARS: usize = 30;
const CHANGED_CHARS: usize = 200;
const SHOWN_CHANGES: usize = 6;

fn patient() -> TextDiffConfig {
    let mut config = TextDiff::configure();
    config.timeout(PATIENCE);
    config
}

/// Every line, beginning with two spaces, `- ` or `+ `.
pub fn lines(before: &str, after: &str) -> String {
    let (before, after): (Vec<_>, Vec<_>) = (before.lines().collect(), after.lines().collect());
    let diff = patient().diff_slices(&before, &after);
    let marked = diff.iter_all_changes().map(|change| {
        let mark = match change.tag() {
            ChangeTag::Equal => "  ",
            ChangeTag::Delete => "- ",
            ChangeTag::Insert => "+ ",
        };
        format!("{mark}{}", change.value())
    });
    marked.collect::<Vec<_>>().join("\n")
}

/// A short line that marks words as `[-removed-]` and `{+added+}`.
pub fn words(before: &str, after: &str) -> String {
    fn split(text: &str) -> Vec<&str> {
        text.split_inclusive(char::is_whitespace)
            .flat_map(|word| {
                let (letters, space) = word.split_at(word.trim_end().len());
                [letters, space]
            })
            .filter(|piece| !piece.is_empty())
            .collect()
    }
    let (before, after) = (split(before), split(after));
    let mut shown = String::new();
    let mut changes = 0;
    for operation in patient().diff_slices(&before, &after).ops() {
        let (tag, old, new) = operation.as_tag_tuple();
        let (old, new) = (before[old].concat(), after[new].concat());
        if tag == DiffTag::Equal {
            shown += &keep_ends(&old, 2 * CONTEXT_CHARS);
            continue;
        }
        changes += 1;
        if changes > SHOWN_CHANGES {
            return shown + "… (more changes)";
        }
        if !old.is_empty() {
            shown += &format!("[-{}-]", keep_ends(&old, CHANGED_CHARS));
        }
        if !new.is_empty() {
            shown += &format!("{{+{}+}}", keep_ends(&new, CHANGED_CHARS));
        }
    }
    shown
}

/// At most `most` characters, cut in the middle, since a change is found by what it touches.
pub fn keep_ends(text: &str, most: usize) -> String {
    let length = text.chars().count();
    if length <= most {
        return text.to_owned();
    }
    let (start, end) = (text.chars().take(most / 2), text.chars().skip(length - most / 2));
    start.chain(['…']).chain(end).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_inserted_line_is_one_line() {
        assert_eq!(lines("a\nc", "a\nb\nc"), "  a\n+ b\n  c");
    }

    #[test]
    fn changed_words_are_marked_and_long_context_is_cut() {
        assert_eq!(words("the red fox", "the blue fox ran"), "the [-red-]{+blue+} fox{+ ran+}");
        let long = "語 ".repeat(5_000);
        let shown = words(&format!("{long}old"), &format!("{long}new"));
        assert!(shown.ends_with("[-old-]{+new+}") && shown.chars().count() < 100, "{shown}");
    }
}
