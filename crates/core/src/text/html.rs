//! Splits HTML into text and tags as a browser does, without building a tree or copying.

use std::borrow::Cow;

use memchr::{memchr, memmem};

const VOID_ELEMENTS: [&str; 14] = [
    "area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "param", "source",
    "track", "wbr",
];

#[derive(Debug, Clone, Copy)]
pub enum Piece<'a> {
    /// Text whose entities are not yet decoded.
    Text(&'a str),
    Tag(Tag<'a>),
    /// A whole `script` or `style` element, whose content is not HTML.
    Embedded {
        tag: Tag<'a>,
        content: &'a str,
        source: &'a str,
    },
    /// A comment, a declaration or a tag that never ends: nothing of it is shown.
    Ignored(&'a str),
}

impl<'a> Piece<'a> {
    /// The piece as it was written.
    pub fn source(&self) -> &'a str {
        match *self {
            Self::Text(source) | Self::Ignored(source) | Self::Embedded { source, .. } => source,
            Self::Tag(tag) => tag.source,
        }
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Tag<'a> {
    pub name: &'a str,
    pub is_closing: bool,
    pub source: &'a str,
}

impl<'a> Tag<'a> {
    /// The tag with which `html` starts, if there is one and it ends.
    pub fn at_start(html: &'a str) -> Option<Self> {
        let after_bracket = html.strip_prefix('<')?;
        let is_closing = after_bracket.starts_with('/');
        let named = &after_bracket[usize::from(is_closing)..];
        if !named.starts_with(|c: char| c.is_ascii_alphabetic()) {
            return None;
        }
        let (name, rest) = split_where(named, |byte| is_separator(byte) || byte == b'>');
        let mut attributes = Attributes { rest };
        attributes.by_ref().for_each(drop);
        let after = attributes.rest.strip_prefix('>')?;
        Some(Self { name, is_closing, source: &html[..html.len() - after.len()] })
    }

    pub fn is(&self, name: &str) -> bool {
        self.name.eq_ignore_ascii_case(name)
    }

    pub fn is_any(&self, names: &[&str]) -> bool {
        names.iter().any(|name| self.is(name))
    }

    /// Whether the element has no content and no closing tag.
    pub fn is_void(&self) -> bool {
        self.is_any(&VOID_ELEMENTS)
    }

    /// Names and values as written.
    pub fn attributes(&self) -> Attributes<'a> {
        Attributes { rest: &self.source[1 + usize::from(self.is_closing) + self.name.len()..] }
    }

    /// An attribute's value, decoded.
    pub fn attribute(&self, wanted: &str) -> Option<Cow<'a, str>> {
        let (_, value) = self.attributes().find(|(name, _)| name.eq_ignore_ascii_case(wanted))?;
        Some(htmlize::unescape_attribute(value))
    }

    /// The file or address that a picture, sound or video element shows.
    pub fn media_source(&self) -> Option<Cow<'a, str>> {
        if self.is("object") {
            self.attribute("data")
        } else if self.is_any(&["img", "audio", "video", "source"]) {
            self.attribute("src")
        } else {
            None
        }
    }
}

pub struct Attributes<'a> {
    rest: &'a str,
}

impl<'a> Iterator for Attributes<'a> {
    type Item = (&'a str, &'a str);

    fn next(&mut self) -> Option<Self::Item> {
        let start = split_where(self.rest, |byte| !is_separator(byte)).1;
        self.rest = start;
        if start.is_empty() || start.starts_with('>') {
            return None;
        }
        // A leading `=` belongs to the name.
        let after_name = split_where(start.strip_prefix('=').unwrap_or(start), |byte| {
            is_separator(byte) || matches!(byte, b'>' | b'=')
        })
        .1;
        let name = &start[..start.len() - after_name.len()];
        let Some(assigned) = after_name.trim_ascii_start().strip_prefix('=') else {
            self.rest = after_name;
            return Some((name, ""));
        };
        let assigned = assigned.trim_ascii_start();
        let (value, rest) = match assigned.as_bytes().first() {
            Some(&quote @ (b'"' | b'\'')) => {
                assigned[1..].split_once(char::from(quote)).unwrap_or((&assigned[1..], ""))
            }
            _ => split_where(assigned, |byte| byte.is_ascii_whitespace() || byte == b'>'),
        };
        self.rest = rest;
        Some((name, value))
    }
}

fn is_separator(byte: u8) -> bool {
    byte.is_ascii_whitespace() || byte == b'/'
}

/// `ends` must pick a byte that starts a character.
fn split_where(text: &str, ends: impl Fn(u8) -> bool) -> (&str, &str) {
    text.split_at(text.bytes().position(ends).unwrap_or(text.len()))
}

/// The pieces of `html` in order. Their sources, joined, are `html`.
pub fn pieces(mut html: &str) -> impl Iterator<Item = Piece<'_>> {
    std::iter::from_fn(move || {
        let piece = first_piece(html)?;
        html = &html[piece.source().len()..];
        Some(piece)
    })
}

/// Whether a browser takes the `<` with which `html` starts for markup rather than text.
pub fn starts_markup(html: &str) -> bool {
    matches!(html.as_bytes(), [b'<', next, ..] if next.is_ascii_alphabetic() || b"/!?".contains(next))
}

fn first_piece(html: &str) -> Option<Piece<'_>> {
    if !starts_markup(html) {
        let after_first = html.as_bytes().get(1..)?;
        let end = memchr(b'<', after_first).map_or(html.len(), |at| at + 1);
        return Some(Piece::Text(&html[..end]));
    }
    let through = |end: &str| html[2..].find(end).map_or(html, |at| &html[..2 + at + end.len()]);
    Some(match Tag::at_start(html) {
        Some(tag) if !tag.is_closing && tag.is_any(&["script", "style"]) => embedded(html, tag),
        Some(tag) => Piece::Tag(tag),
        None if html.starts_with("<!--") => Piece::Ignored(through("-->")),
        None if is_unfinished_tag(html) => Piece::Ignored(html),
        None => Piece::Ignored(through(">")),
    })
}

fn is_unfinished_tag(html: &str) -> bool {
    html.strip_prefix("</").unwrap_or(&html[1..]).starts_with(|c: char| c.is_ascii_alphabetic())
}

fn embedded<'a>(html: &'a str, tag: Tag<'a>) -> Piece<'a> {
    let start = tag.source.len();
    let (content_end, end) = closing_tag(&html[start..], tag.name)
        .map_or((html.len(), html.len()), |(from, to)| (start + from, start + to));
    Piece::Embedded { tag, content: &html[start..content_end], source: &html[..end] }
}

/// Where the first closing tag called `name` starts and ends.
fn closing_tag(html: &str, name: &str) -> Option<(usize, usize)> {
    let start = memmem::find_iter(html.as_bytes(), "</").find(|&at| {
        let named = &html.as_bytes()[at + 2..];
        named.get(name.len()).is_some_and(|&next| is_separator(next) || next == b'>')
            && named[..name.len()].eq_ignore_ascii_case(name.as_bytes())
    })?;
    Some((start, start + Tag::at_start(&html[start..])?.source.len()))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn attributes_are_read_as_a_browser_reads_them() {
        let tag = Tag::at_start("<img/src = 'a>b' alt=x&amp;y hidden>after").unwrap();
        let attributes: Vec<_> = tag.attributes().collect();
        assert_eq!(attributes, [("src", "a>b"), ("alt", "x&amp;y"), ("hidden", "")]);
        assert_eq!(tag.attribute("ALT").unwrap(), "x&y");
    }

    proptest! {
        #[test]
        fn pieces_cover_any_input(html in "(<|>|/|!|--|=|\"|'| |a|é|猫|script|style|&){0,40}") {
            prop_assert_eq!(pieces(&html).map(|piece| piece.source()).collect::<String>(), &*html);
            crate::text::plain(&html);
        }
    }
}
