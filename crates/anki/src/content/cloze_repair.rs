//! Keeps `}}` and `::` that belong to maths or code from ending a deletion's answer early.

use std::sync::LazyLock;

use cardwright_core::text::html::{Piece, pieces};
use regex::Regex;

use super::Prepared;
use super::cloze::{DEEPEST_NESTING, opener};

/// Shows nothing, is not copied, and survives Anki's editor, which an entity would not.
const INVISIBLE_BREAK: &str = "<wbr>";

#[derive(Clone, Copy, PartialEq)]
enum Sign {
    Opener,
    Left,
    Right,
    /// TeX's `\}`, which pairs with nothing.
    EscapedRight,
    Colons,
}

#[derive(Clone, Copy)]
struct Mark {
    at: usize,
    sign: Sign,
    /// Where the code that surrounds the mark starts.
    code: Option<usize>,
    /// Where the maths that surrounds the mark starts.
    maths: Option<usize>,
}

/// Whether a stored field has a deletion that Anki ends before its writer meant it to.
pub fn ends_deletion_early(html: &str) -> bool {
    let is_certain = |mark: &Mark| mark.sign != Sign::Colons || mark.code.is_none();
    splits(html, "").iter().any(is_certain)
}

fn splits(html: &str, existing: &str) -> Vec<Mark> {
    if !html.contains("{{c") {
        return Vec::new();
    }
    let marks = marks(html);
    let (mut splits, mut index) = (Vec::new(), 0);
    while index < marks.len() {
        let before = splits.len();
        let closing = (marks[index].sign == Sign::Opener)
            .then(|| read_deletion(html, &marks, index, 1, &mut splits))
            .flatten();
        let is_new = |end: usize| !existing.contains(&html[marks[index].at..=marks[end].at]);
        if splits.len() > before && !closing.is_some_and(is_new) {
            splits.truncate(before);
        }
        index = closing.unwrap_or(index) + 1;
    }
    splits
}

pub(super) fn repair(prepared: &mut Prepared, existing: &str) {
    let html = &prepared.html;
    let splits = splits(html, existing);
    let (mut repaired, mut done) = (String::new(), 0);
    for mark in &splits {
        let filler = if mark.maths.is_some() { " " } else { INVISIBLE_BREAK };
        repaired.extend([&html[done..=mark.at], filler]);
        done = mark.at + 1;
    }
    if splits.iter().any(|mark| mark.sign != Sign::Colons) {
        prepared.repairs.push(
            "Separated }} inside a cloze deletion, which would have ended it early.".to_owned(),
        );
    }
    if splits.iter().any(|mark| mark.sign == Sign::Colons) {
        prepared
            .repairs
            .push("Kept :: in code as part of the answer instead of starting a hint.".to_owned());
    }
    prepared.html = repaired + &html[done..];
    prepared.repairs.extend(doubtful_hint(&prepared.html, existing));
}

/// Reads the deletion that opens at `first` as its writer meant it, with braces in pairs. Notes
/// each mark that must be split from the next character, and gives the index of the last brace.
fn read_deletion(
    html: &str,
    marks: &[Mark],
    first: usize,
    nesting: usize,
    splits: &mut Vec<Mark>,
) -> Option<usize> {
    let start = marks[first].at;
    let (mut index, mut depth) = (first + 1, 0usize);
    loop {
        let mark = marks.get(index)?;
        let is_doubled = html[mark.at..].starts_with("}}");
        match mark.sign {
            Sign::Opener if nesting == DEEPEST_NESTING => return None,
            Sign::Opener => index = read_deletion(html, marks, index, nesting + 1, splits)?,
            Sign::Left => depth += 1,
            // Code that starts inside the deletion ends inside it too.
            Sign::Right if depth == 0 && is_doubled && mark.code < Some(start) => {
                return Some(index + 1);
            }
            Sign::Right | Sign::EscapedRight => {
                depth = depth.saturating_sub(usize::from(mark.sign == Sign::Right));
                if is_doubled {
                    splits.push(*mark);
                }
            }
            Sign::Colons => {
                if mark.code.is_some()
                    || mark.maths > Some(start)
                    || is_code_path(html, start, mark.at)
                    || is_slice(html, mark.at)
                {
                    splits.push(*mark);
                }
            }
        }
        index += 1;
    }
}

/// Whether the `::` at `colons` joins two names of a program beyond reasonable doubt.
fn is_code_path(html: &str, opener_start: usize, colons: usize) -> bool {
    const ROOTS: [&str; 7] = ["std", "boost", "crate", "Self", "tokio", "serde", "ranges"];
    let is_name = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let content = opener_start + opener(&html[opener_start..]).unwrap_or_default();
    let (before, after) = (&html[content..colons], &html[colons + 2..]);
    let (earlier, later) = (before.trim_end_matches(is_name), after.trim_start_matches(is_name));
    let (left, right) = (&before[earlier.len()..], &after[..after.len() - later.len()]);
    let continues_root = earlier
        .strip_suffix("::")
        .is_some_and(|path| ROOTS.iter().any(|root| path.ends_with(root)));
    // In `std::vector::container` the last part is as likely a hint, so it takes a known module.
    let is_module =
        ["collections", "io", "fs", "fmt", "sync", "chrono", "mem", "thread"].contains(&left);
    !left.is_empty()
        && !right.is_empty()
        && (ROOTS.contains(&left)
            || (continues_root && is_module)
            || later.starts_with("()")
            || later.starts_with("&lt;"))
}

/// Whether the `::` at `colons` is that of a slice such as `a[::-1]`.
fn is_slice(html: &str, colons: usize) -> bool {
    let is_index = |c: char| c.is_ascii_alphanumeric() || "_-+, ".contains(c);
    html[..colons].trim_end_matches(is_index).ends_with('[')
        && html[colons + 2..].trim_start_matches(is_index).starts_with(']')
}

/// A hint that may be the second half of a name such as `HashMap::new`.
fn doubtful_hint(html: &str, existing: &str) -> Option<String> {
    static CODE_LIKE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"[a-z][A-Z]|_|::|^(new|from|default)$|\(.*\)$").expect("a valid pattern")
    });
    super::cloze::deletions(html).into_iter().find_map(|deletion| {
        let hint = deletion.hint.filter(|hint| !hint.contains(' ') && !deletion.answer.contains(' '))?;
        let is_doubtful = (CODE_LIKE.is_match(hint) || CODE_LIKE.is_match(deletion.answer))
            && !existing.contains(&html[deletion.span]);
        is_doubtful.then(|| {
            format!("'{hint}' is shown as a hint. If its :: is code, put the answer inside <code>…</code>.")
        })
    })
}

fn marks(html: &str) -> Vec<Mark> {
    let (mut marks, mut offset, mut code_depth, mut maths) = (Vec::new(), 0, 0usize, None);
    let mut code = None;
    for piece in pieces(html) {
        match piece {
            Piece::Tag(tag) if tag.is_any(&["code", "pre"]) => {
                code_depth =
                    if tag.is_closing { code_depth.saturating_sub(1) } else { code_depth + 1 };
                code = (code_depth > 0).then(|| code.unwrap_or(offset));
            }
            Piece::Text(text) => {
                let mut at = 0;
                while at < text.len() {
                    let (sign, skipped, length) = match &text.as_bytes()[at..] {
                        [b'\\', b'(' | b'[', ..] if code.is_none() => {
                            maths = Some(offset + at);
                            (None, 0, 2)
                        }
                        [b'\\', b')' | b']', ..] => {
                            maths = None;
                            (None, 0, 2)
                        }
                        [b'\\', b'\\' | b'{', ..] if maths.is_some() => (None, 0, 2),
                        [b'\\', b'}', ..] if maths.is_some() => (Some(Sign::EscapedRight), 1, 2),
                        [b'{', ..] => match opener(&text[at..]) {
                            Some(length) => (Some(Sign::Opener), 0, length),
                            None => (Some(Sign::Left), 0, 1),
                        },
                        [b'}', ..] => (Some(Sign::Right), 0, 1),
                        [b':', b':', ..] => (Some(Sign::Colons), 0, 1),
                        _ => (None, 0, 1),
                    };
                    marks.extend(sign.map(|sign| Mark {
                        at: offset + at + skipped,
                        sign,
                        code,
                        maths,
                    }));
                    at += length;
                }
            }
            _ => {}
        }
        offset += piece.source().len();
    }
    marks
}
