//! Finding stretches of text between pairs of marks.

use std::ops::Range;

/// Each stretch from an opening mark through the first closing one. Unlike a lazy regular
/// expression, it stays linear where marks are opened and never closed.
pub(super) fn enclosed<const N: usize>(text: &str, pairs: [(&str, &str); N]) -> Vec<Range<usize>> {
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
