//! Finding and replacing stretches of a field.

use std::ops::Range;

use cardwright_core::text::html::{Piece, pieces};

/// Each run of text that is in no `code` or `pre` element, with where it starts.
pub fn outside_code(html: &str) -> impl Iterator<Item = (usize, &str)> {
    let (mut end, mut in_code) = (0, false);
    pieces(html).filter_map(move |piece| {
        end += piece.source().len();
        match piece {
            Piece::Text(text) if !in_code => return Some((end - text.len(), text)),
            Piece::Tag(tag) if tag.is_any(&["code", "pre"]) => in_code = !tag.is_closing,
            _ => {}
        }
        None
    })
}

/// Each stretch from an opening mark through the first closing one. Unlike a lazy regular
/// expression, it stays linear where marks are opened and never closed.
pub fn enclosed<const N: usize>(text: &str, pairs: [(&str, &str); N]) -> Vec<Range<usize>> {
    let mut openings = pairs.map(|(opening, _)| text.find(opening));
    let mut spans = Vec::new();
    while let Some((start, pair)) = (0..N).filter_map(|pair| Some((openings[pair]?, pair))).min() {
        let (opening, closing) = pairs[pair];
        let inside = start + opening.len();
        let Some(length) = text[inside..].find(closing) else {
            openings[pair] = None;
            continue;
        };
        let end = inside + length + closing.len();
        spans.push(start..end);
        for (next, (opening, _)) in openings.iter_mut().zip(pairs) {
            if next.is_some_and(|at| at < end) {
                *next = text[end..].find(opening).map(|at| end + at);
            }
        }
    }
    spans
}

/// `text` with other text in place of these stretches, which are in order and apart.
pub fn replaced(
    text: &str,
    parts: impl IntoIterator<Item = (Range<usize>, impl AsRef<str>)>,
) -> String {
    let (mut result, mut done) = (String::with_capacity(text.len()), 0);
    for (span, replacement) in parts {
        result.extend([&text[done..span.start], replacement.as_ref()]);
        done = span.end;
    }
    result + &text[done..]
}
