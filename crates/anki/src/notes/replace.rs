//! Finding and replacing in fields.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use cardwright_core::text::html::{Piece, pieces};
use cardwright_core::text::shorten;
use cardwright_core::{Error, Result};
use regex::{Captures, Regex, RegexBuilder};

use super::Draft;
use crate::content::Format;
use crate::content::markup::{lost_text, orphaned_tag};

const MOST_PATTERN_BYTES: usize = 10_000;
const MOST_COMPILED_BYTES: usize = 10 * 1024 * 1024;
/// Bounds a field's growth before it is built, since every match may be replaced by a long text.
const MOST_REPLACED_BYTES: usize = 16 * 1024 * 1024;

pub struct Replacement<'a> {
    pattern: Regex,
    text: &'a str,
    is_regex: bool,
    fields: &'a [String],
    pub replaced: usize,
    /// Matches of a plain text that were left, as they are only part of some markup.
    pub spared: usize,
}

impl<'a> Replacement<'a> {
    pub fn new(find: &str, text: &'a str, is_regex: bool, fields: &'a [String]) -> Result<Self> {
        if find.len() > MOST_PATTERN_BYTES {
            return Err(Error::invalid(format!(
                "find can have at most {MOST_PATTERN_BYTES} bytes."
            )));
        }
        let source = if is_regex { find.to_owned() } else { however_stored(find) };
        let pattern = RegexBuilder::new(&source).size_limit(MOST_COMPILED_BYTES).build();
        let pattern = pattern
            .map_err(|error| Error::invalid(format!("find is not a usable regex: {error}")))?;
        if is_regex {
            check_groups(&pattern, text)?;
        }
        Ok(Self { pattern, text, is_regex, fields, replaced: 0, spared: 0 })
    }

    pub fn make(&mut self, draft: &mut Draft) -> Result<()> {
        let named =
            self.fields.iter().map(|field| draft.position(field)).collect::<Result<Vec<_>>>()?;
        for position in
            (0..draft.note_type.fields.len()).filter(|at| named.is_empty() || named.contains(at))
        {
            let field = &draft.content.fields[position];
            let Some(replaced) = self.replace_in(field)? else { continue };
            if let Some(tag) = orphaned_tag(field, &replaced) {
                return Err(Error::invalid(format!(
                    "That would leave {} without its partner. Replace both tags with one \
                     regex, such as find '<b>(.*?)</b>' and replace '${{1}}'.",
                    shorten(tag, 40)
                )));
            }
            draft.set_field(position, &replaced, Format::Html)?;
        }
        Ok(())
    }

    fn replace_in(&mut self, field: &str) -> Result<Option<String>> {
        let matches = self.pattern.find_iter(field).count();
        if matches == 0 {
            return Ok(None);
        }
        let copies = if self.is_regex { self.text.matches('$').count() } else { 0 };
        if matches * self.text.len() + copies * field.len() > MOST_REPLACED_BYTES {
            return Err(Error::invalid(
                "That would make a field of over 16 MB. Check the pattern.",
            ));
        }
        if self.is_regex {
            self.replaced += matches;
            return Ok(Some(self.pattern.replace_all(field, self.text).into_owned()));
        }
        let markup = markup_in(field);
        let cuts = |at: usize| {
            let first_past = markup.partition_point(|span| span.end <= at);
            markup.get(first_past).is_some_and(|span| span.start < at)
        };
        let replaced = self.pattern.replace_all(field, |found: &Captures| {
            let found = found.get_match();
            let is_spared = cuts(found.start()) || cuts(found.end());
            *(if is_spared { &mut self.spared } else { &mut self.replaced }) += 1;
            (if is_spared { found.as_str() } else { self.text }).to_owned()
        });
        Ok(Some(replaced.into_owned()))
    }
}

/// The pattern for a text as a card shows it, whichever way the HTML spells it.
fn however_stored(text: &str) -> String {
    let has_tags =
        pieces(text).any(|piece| matches!(piece, Piece::Tag(_))) && lost_text(text).is_none();
    let spellings = |character: char| match character {
        '<' if !has_tags => Cow::from("(?:&lt;|<)"),
        '>' if !has_tags => "(?:&gt;|>)".into(),
        '&' => "(?:&amp;|&)".into(),
        '"' => r#"(?:&quot;|")"#.into(),
        '\'' => "(?:&#x27;|&#39;|&apos;|')".into(),
        ' ' => r"(?:&nbsp;|[ \xa0])".into(),
        _ => regex::escape(character.encode_utf8(&mut [0; 4])).into(),
    };
    let mut pattern = String::new();
    for (at, character) in text.char_indices() {
        // It keeps `::` and `}}` from ending a cloze.
        pattern += if text[..at].ends_with([':', '}']) { "(?:<wbr>)?" } else { "" };
        pattern += &spellings(character);
    }
    pattern
}

/// The tags, entities, sounds and cloze numbers, in order.
fn markup_in(field: &str) -> Vec<Range<usize>> {
    static IN_TEXT: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"&#?[0-9A-Za-z]+;|\[sound:[^\]]*\]|\{\{c[0-9,]+::").expect("a valid pattern")
    });
    let (mut spans, mut start) = (Vec::new(), 0);
    for piece in pieces(field) {
        let end = start + piece.source().len();
        match piece {
            Piece::Text(text) => {
                spans.extend(IN_TEXT.find_iter(text).map(|it| start + it.start()..start + it.end()))
            }
            _ => spans.push(start..end),
        }
        start = end;
    }
    spans
}

/// The library replaces an unknown group, such as `$1a` or the `$5` of a price, with nothing.
fn check_groups(pattern: &Regex, text: &str) -> Result<()> {
    let references =
        Regex::new(r"\$\$|\$\{([^}]*)\}|\$([0-9A-Za-z_]+)|\\([0-9])").map_err(Error::internal)?;
    for reference in references.captures_iter(text) {
        let name = reference.get(1).or(reference.get(2)).map(|name| name.as_str());
        let is_group = |name: &str| {
            name.parse().is_ok_and(|index: usize| index < pattern.captures_len())
                || pattern.capture_names().flatten().any(|known| known == name)
        };
        if name.is_some_and(|name| !is_group(name))
            || reference.get(3).is_some_and(|n| is_group(n.as_str()))
        {
            return Err(Error::invalid(format!(
                "'{}' in replace is no group of find. Write a group as ${{1}}, and a dollar sign as $$.",
                &reference[0]
            )));
        }
    }
    Ok(())
}
