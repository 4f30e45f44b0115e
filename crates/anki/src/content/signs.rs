//! Escapes each `&` and `<` that looks like plain text but would not reach the screen.

use cardwright_core::text::html::{Piece, pieces};
use cardwright_core::text::unescape;
use rustc_hash::FxHashSet;

use super::spans::replaced;
use super::{Prepared, maths};

/// People leave the semicolon off these and still mean the entity.
const MEANT_ENTITIES: [&str; 5] = ["&nbsp", "&amp", "&lt", "&gt", "&quot"];
/// How much of what follows a `<` identifies it as one that the field held before.
const CONTEXT_BYTES: usize = 16;

pub(super) fn repair(prepared: &mut Prepared, existing: &str) {
    let html = &prepared.html;
    let found = strays(html);
    if found.is_empty() {
        return;
    }
    let tolerated: FxHashSet<&[u8]> = strays(existing).into_iter().map(|(_, text)| text).collect();
    let new = found.into_iter().filter(|(_, text)| !tolerated.contains(text));
    let entity = |text: &[u8]| if text.starts_with(b"&") { "&amp;" } else { "&lt;" };
    let repaired = replaced(html, new.map(|(at, text)| (at..at + 1, entity(text))));
    if repaired != *html {
        prepared.html = repaired;
        prepared.repairs.push("Escaped & or < to show as text.".to_owned());
    }
}

/// Where each sign is, with the text that it starts.
fn strays(html: &str) -> Vec<(usize, &[u8])> {
    // In the maths of a cloze card, Anki deletes everything from a `<` to the next `>`.
    let formulas: Vec<_> =
        if html.contains("{{c") { maths::delimited(html).collect() } else { Vec::new() };
    let (mut found, mut offset) = (Vec::new(), 0);
    for piece in pieces(html) {
        if let Piece::Text(text) = piece {
            for at in memchr::memchr2_iter(b'&', b'<', text.as_bytes()).map(|at| offset + at) {
                let rest = &html[at..];
                let formula = formulas.get(formulas.partition_point(|span| span.end <= at));
                let length = match formula.filter(|span| span.start < at) {
                    _ if rest.starts_with('&') => accidental_entity(rest).map(str::len),
                    Some(span) => Some(CONTEXT_BYTES.min(span.end - at)),
                    None => could_start_tag(rest).then_some(rest.len().min(2)),
                };
                found.extend(length.map(|length| (at, &rest.as_bytes()[..length])));
            }
        }
        offset += piece.source().len();
    }
    found
}

/// A browser shows the `&params` of a program as `¶ms`, and `&copy=1` in an address as `©=1`.
fn accidental_entity(rest: &str) -> Option<&str> {
    let after = rest[1..].trim_start_matches(|c: char| c.is_ascii_alphanumeric());
    let name = &rest[..rest.len() - after.len()];
    let is_whole = after.starts_with(';') && !unescape(&rest[..=name.len()]).ends_with(';');
    (!is_whole && !MEANT_ENTITIES.contains(&name) && unescape(name) != name).then_some(name)
}

/// Whether a name could follow this `<` once a template has joined it to the next field, or has
/// dropped a reading or the braces of a deletion.
fn could_start_tag(rest: &str) -> bool {
    matches!(rest.as_bytes(), [_] | [_, b'[' | b'{' | b'}' | b':', ..])
}
