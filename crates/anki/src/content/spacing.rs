//! Keeps the line breaks and indentation that HTML would fold away.

use cardwright_core::text::html::{Piece, pieces};

use super::{Prepared, maths};

/// Whoever writes any other tag is laying the text out with tags.
const INLINE: [&str; 17] = [
    "a", "b", "i", "u", "s", "em", "strong", "span", "font", "sub", "sup", "code", "kbd", "mark",
    "img", "ruby", "rt",
];

/// HTML shows a newline as a space, which nobody means in text that has no other line breaks.
pub(super) fn keep_line_breaks(prepared: &mut Prepared, existing: &str) {
    let text = prepared.html.trim_end().trim_start_matches('\n');
    let is_inline = |piece: Piece| match piece {
        Piece::Tag(tag) => tag.is_any(&INLINE) && !tag.source.contains('\n'),
        other => matches!(other, Piece::Text(_)),
    };
    if !text.trim().contains('\n') || existing.contains('\n') || !pieces(text).all(is_inline) {
        return;
    }
    let mut html = String::with_capacity(text.len());
    let mut done = 0;
    for span in maths::delimited(text) {
        html += &with_breaks(&text[done..span.start]);
        html += &text[span.clone()];
        done = span.end;
    }
    html += &with_breaks(&text[done..]);
    if html != text {
        prepared.html = html;
        prepared.repairs.push("Wrote line breaks as <br>.".to_owned());
    }
}

fn with_breaks(text: &str) -> String {
    let mut lines = text.split('\n');
    let mut html = lines.next().unwrap_or_default().to_owned();
    for line in lines {
        let words = line.trim_start_matches([' ', '\t']);
        let indent = line[..line.len() - words.len()].replace('\t', "    ");
        html.extend(["<br>", &"&nbsp;".repeat(indent.len()), words]);
    }
    html
}

/// The HTML for the white space with which text to be appended starts.
pub fn leading_gap(addition: &str) -> String {
    let gap = &addition[..addition.len() - addition.trim_start().len()];
    match gap.matches('\n').count() {
        0 => gap.to_owned(),
        breaks => "<br>".repeat(breaks),
    }
}
