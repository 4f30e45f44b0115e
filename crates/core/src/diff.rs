//! Showing how a text changes.

use std::iter::{repeat, zip};
use std::time::Duration;

use similar::{ChangeTag, DiffTag, TextDiff, TextDiffConfig};

use crate::names::counted;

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

/// Shortens what `lines` gave to about `most` characters. Unchanged lines go first, then the
/// unchanged parts of the others, then the last changes.
pub fn abridged(difference: &str, most: usize) -> String {
    if difference.chars().count() <= most {
        return difference.to_owned();
    }
    let lines = Vec::from_iter(difference.lines());
    let is_changed = |line: &&str| line.starts_with("- ") || line.starts_with("+ ");
    let total = lines.iter().copied().filter(is_changed).count();
    let share = (most / total.max(1)).max(CHANGED_CHARS);
    let changes = lines.split(|line| !is_changed(line)).flat_map(|hunk| {
        let (old, new) =
            hunk.split_at(hunk.iter().take_while(|line| line.starts_with('-')).count());
        [(old, new), (new, old)].into_iter().flat_map(|(these, others)| {
            let rivals = others.iter().map(|line| &line[2..]).chain(repeat(""));
            zip(these, rivals).map(|(line, rival)| {
                format!("{}{}", &line[..2], around_change(&line[2..], rival, share))
            })
        })
    });
    let mut shown = Vec::from_iter(changes.scan(0, |used, line| {
        let has_room = *used < most;
        *used += line.chars().count();
        has_room.then_some(line)
    }));
    let left_out = total - shown.len();
    shown.extend((left_out > 0).then(|| format!("… and {}", counted(left_out, "more line"))));
    shown.join("\n")
}

/// About `most` characters of a line, from where it first differs from `rival` to where it last does.
fn around_change(line: &str, rival: &str, most: usize) -> String {
    let length = line.chars().count();
    if length <= most {
        return line.to_owned();
    }
    let is_same = |(one, other): &(char, char)| one == other;
    let start = zip(line.chars(), rival.chars()).take_while(is_same).count();
    let end = zip(line.chars().rev(), rival.chars().rev()).take_while(is_same).count();
    let (from, to) = (start.saturating_sub(CONTEXT_CHARS), start.max(length - end) + CONTEXT_CHARS);
    let kept = String::from_iter(line.chars().take(to).skip(from));
    let dots = |is_cut| if is_cut { "…" } else { "" };
    format!("{}{}{}", dots(from > 0), keep_ends(&kept, most), dots(to < length))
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
    fn an_abridged_diff_keeps_the_change_in_a_long_line() {
        let (long, context) = ("語".repeat(5_000), "語".repeat(CONTEXT_CHARS));
        let [before, after] = ["old", "new"].map(|word| format!("same\n{long}{word}{long}"));
        let expected = format!("- …{context}old{context}…\n+ …{context}new{context}…");
        assert_eq!(abridged(&lines(&before, &after), 1_000), expected);
    }

    #[test]
    fn an_abridged_diff_counts_the_lines_that_it_leaves_out() {
        let shown = abridged(&lines("", &"12345678\n".repeat(100)), 20);
        assert_eq!(shown, "+ 12345678\n+ 12345678\n… and 98 more lines");
    }

    #[test]
    fn changed_words_are_marked_and_long_context_is_cut() {
        assert_eq!(words("the red fox", "the blue fox ran"), "the [-red-]{+blue+} fox{+ ran+}");
        let long = "語 ".repeat(5_000);
        let shown = words(&format!("{long}old"), &format!("{long}new"));
        assert!(shown.ends_with("[-old-]{+new+}") && shown.chars().count() < 100, "{shown}");
    }
}
