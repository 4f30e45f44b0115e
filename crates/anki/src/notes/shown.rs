//! A field as a person would search it, with the way back to its HTML.

use std::ops::Range;
use std::sync::LazyLock;

use cardwright_core::text::html::{Piece, pieces};
use cardwright_core::text::unescape;
use regex::Regex;

/// Opens a tag, so that it differs from text that only looks like one. No field can hold it.
const TAG: &str = "\x01";

static MARKUP: LazyLock<Regex> = LazyLock::new(|| {
    let parts = [
        r"(?<entity>&#?[0-9A-Za-z]+;)",
        r"(?<command>\\[A-Za-z]+)",
        r"\[(?:sound:|/?anki:)[^\]\[]*\]|\[/?(?:latex|\$\$?)\]",
        r"\{\{c[0-9,]+::(?:image-occlusion:[^{}]*\}\})?",
    ];
    Regex::new(&parts.join("|")).expect("a valid pattern")
});

#[derive(Default)]
pub struct Shown {
    /// With entities decoded, and without the breaks that keep `::` and `}}` from ending a cloze.
    pub text: String,
    /// For each of its bytes, and its end, the place in the HTML. There is none inside markup.
    places: Vec<Option<usize>>,
    /// How much of the HTML has been read.
    read: usize,
}

impl Shown {
    pub fn of(html: &str) -> Self {
        let has_maths = [r"\(", r"\[", "[latex]", "[$"].iter().any(|mark| html.contains(mark));
        let mut shown = Self::default();
        for piece in pieces(html) {
            match piece {
                Piece::Text(text) => shown.add_text(text, has_maths),
                Piece::Tag(tag) if tag.is("wbr") && shown.text.ends_with([':', '}']) => {
                    shown.read += tag.source.len()
                }
                _ => shown.add_whole(&piece.source().replacen('<', TAG, 1), piece.source()),
            }
        }
        shown.places.push(Some(shown.read));
        shown
    }

    /// Where a stretch of the text lies in the HTML, unless it cuts through markup.
    pub fn source_of(&self, found: Range<usize>) -> Option<Range<usize>> {
        Some(self.places[found.start]?..self.places[found.end]?)
    }

    fn add_text(&mut self, text: &str, has_maths: bool) {
        let mut start = 0;
        for markup in
            MARKUP.captures_iter(text).filter(|it| has_maths || it.name("command").is_none())
        {
            let whole = markup.get_match();
            self.add_letters(&text[start..whole.start()]);
            let is_entity = markup.name("entity").is_some();
            self.add_whole(
                &if is_entity { unescape(whole.as_str()) } else { whole.as_str().into() },
                whole.as_str(),
            );
            start = whole.end();
        }
        self.add_letters(&text[start..]);
    }

    fn add_letters(&mut self, text: &str) {
        self.text += text;
        self.places.extend((self.read..self.read + text.len()).map(Some));
        self.read += text.len();
    }

    fn add_whole(&mut self, shown: &str, source: &str) {
        self.text += shown;
        self.places.extend((0..shown.len()).map(|at| (at == 0).then_some(self.read)));
        self.read += source.len();
    }
}
