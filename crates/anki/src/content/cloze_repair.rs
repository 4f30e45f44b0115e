//! Keeps `}}` and `::` that belong to maths or code from ending a deletion's answer early.

use cardwright_core::text::html::{Piece, pieces};
use cardwright_core::text::shorten;
use rustc_hash::FxHashSet;

use super::cloze::{DEEPEST_NESTING, deletions, opener};
use super::spans::replaced;
use super::{Prepared, colons};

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
    splits(html, &FxHashSet::default()).iter().any(is_certain)
}

/// Each outermost deletion as its writer meant it, with the marks in it that must be split.
fn meant_deletions(html: &str) -> Vec<(&str, Vec<Mark>)> {
    if !html.contains("{{c") {
        return Vec::new();
    }
    let marks = marks(html);
    let (mut found, mut index) = (Vec::new(), 0);
    while index < marks.len() {
        let mut splits = Vec::new();
        if marks[index].sign == Sign::Opener
            && let Some(closing) = read_deletion(html, &marks, index, 1, &mut splits)
        {
            found.push((&html[marks[index].at..=marks[closing].at], splits));
            index = closing;
        }
        index += 1;
    }
    found
}

fn splits(html: &str, tolerated: &FxHashSet<&str>) -> Vec<Mark> {
    let new = meant_deletions(html).into_iter().filter(|(source, _)| !tolerated.contains(source));
    new.flat_map(|(_, splits)| splits).collect()
}

pub(super) fn repair(prepared: &mut Prepared, existing: &str) {
    let html = &prepared.html;
    if !html.contains("{{c") {
        return;
    }
    let as_meant = meant_deletions(existing).into_iter().map(|(source, _)| source);
    let as_read = deletions(existing).into_iter().map(|deletion| &existing[deletion.span]);
    let tolerated: FxHashSet<&str> = as_meant.chain(as_read).collect();
    let splits = splits(html, &tolerated);
    let filler = |mark: &Mark| if mark.maths.is_some() { " " } else { INVISIBLE_BREAK };
    prepared.html = replaced(html, splits.iter().map(|it| (it.at + 1..it.at + 1, filler(it))));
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
    let Prepared { html, repairs } = prepared;
    let doubtful = deletions(html).into_iter().filter(colons::is_doubtful_hint);
    let mut new = doubtful.filter(|deletion| !tolerated.contains(&html[deletion.span.clone()]));
    repairs.extend(new.find_map(|deletion| deletion.hint).map(|hint| {
        let hint = shorten(hint, 40);
        format!(
            "'{hint}' is shown as a hint. If its :: is code, put the answer inside <code>…</code>."
        )
    }));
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
    let content = start + opener(&html[start..])?;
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
                    || colons::are_notation(&html[content..mark.at], &html[mark.at + 2..])
                {
                    splits.push(*mark);
                }
            }
        }
        index += 1;
    }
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
