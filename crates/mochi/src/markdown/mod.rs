//! Mochi's Markdown: sides, inline tags and template slots.

pub mod sides;
pub mod slots;
pub mod tags;

/// A line of text, with its line ending.
struct Line<'a> {
    start: usize,
    text: &'a str,
    is_code: bool,
}

impl Line<'_> {
    /// Trailing spaces are allowed: if Mochi disagrees, an edit of one side only keeps more.
    fn separates(&self) -> bool {
        !self.is_code && self.text.trim_end() == "---"
    }
}

/// A fence that never closes hides nothing, so that a typo cannot merge two sides.
fn lines(text: &str) -> Vec<Line<'_>> {
    let mut lines: Vec<Line> = Vec::new();
    let mut open: Option<(usize, &str)> = None;
    let mut start = 0;
    for text in text.split_inclusive('\n') {
        lines.push(Line { start, text, is_code: false });
        start += text.len();
        match (open, fence(text)) {
            (None, Some((marker, rest))) if !rest.contains('`') => {
                open = Some((lines.len() - 1, marker));
            }
            (Some((first, opener)), Some((marker, ""))) if marker.starts_with(opener) => {
                lines[first..].iter_mut().for_each(|line| line.is_code = true);
                open = None;
            }
            _ => {}
        }
    }
    lines
}

/// The run of backticks or tildes that makes a line a fence, and what follows it.
fn fence(line: &str) -> Option<(&str, &str)> {
    let line = line.trim();
    let mark = line.chars().next().filter(|mark| matches!(mark, '`' | '~'))?;
    let length = line.len() - line.trim_start_matches(mark).len();
    (length >= 3).then(|| line.split_at(length))
}

/// What scripts written for mochi-mcp expect at the end of a text that was cut.
pub const DOTS: &str = "...";

/// At most `limit` characters, and dots where more followed.
pub fn cut(text: &str, limit: usize) -> String {
    match text.char_indices().nth(limit) {
        Some((end, _)) => format!("{}{DOTS}", &text[..end]),
        None => text.to_owned(),
    }
}
