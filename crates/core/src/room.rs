//! How much text fits in a result, by an estimate of the tokens that it takes.

use std::borrow::Cow;
use std::ops::RangeInclusive;

use serde::Serialize;

use crate::{Error, Result};

/// By `weight`. That is 21,500 tokens, which leaves room under 25,000 for the estimate's error.
pub const PAGE_BYTES: usize = 55_000;

/// Ends a text that was shortened.
pub const CUT_MARK: &str = "⟦cut⟧";

/// For a list whose length the caller chose. One of the usual 50 items gets a page.
pub fn room_for(items: usize) -> usize {
    PAGE_BYTES.max(items * (PAGE_BYTES / 50))
}

/// What a text costs a model: its bytes, or more where it is dense in tokens, as ids and hanzi are.
pub fn weight(text: &str) -> usize {
    text.len().max(running_weights(text).last().unwrap_or(0))
}

pub fn fits(text: &str, room: usize) -> bool {
    bytes_within(text, room) == text.len()
}

/// The text, or as much of it as weighs `room`, with the cut marked.
pub fn cut_to(text: &str, room: usize) -> Cow<'_, str> {
    match bytes_within(text, room) {
        end if end == text.len() => text.into(),
        end => format!("{}{CUT_MARK}", &text[..end]).into(),
    }
}

/// At most `length` characters of the text, with the cut marked.
pub fn cut_after(text: &str, length: usize) -> Cow<'_, str> {
    let end = (text.len() > length).then(|| text.char_indices().nth(length)).flatten();
    end.map_or(text.into(), |(end, _)| format!("{}{CUT_MARK}", &text[..end]).into())
}

/// The length of the longest start of the text that weighs at most `room`.
fn bytes_within(text: &str, room: usize) -> usize {
    // No byte weighs more than three, so a short text need not be weighed.
    if text.len() * 3 <= room {
        return text.len();
    }
    let most = running_weights(text).take(room).take_while(|&sum| sum <= room).count();
    (0..=most).rfind(|&end| text.is_char_boundary(end)).unwrap_or(0)
}

/// After each byte. A tokenizer starts a token wherever the kind of character changes.
fn running_weights(text: &str) -> impl Iterator<Item = usize> {
    const HUNDREDTHS_OF_A_TOKEN_PER_BYTE: usize = 39;
    text.bytes().scan((b' ', 0), |(last_kind, hundredths), byte| {
        let (kind, first, further) = match byte {
            b'a'..=b'z' => (b'a', 100, 8),
            b'A'..=b'Z' => (b'a', 100, 100),
            // Several tokenizers take digits one by one.
            b'0'..=b'9' => (b'0', 100, 100),
            b' ' => (b' ', 0, 10),
            ..0x80 => (b'.', 80, 15),
            // The rest are a character's later bytes, or its first.
            0x80..0xc0 => (*last_kind, 0, 0),
            // Cyrillic.
            0xd0 | 0xd1 => (b'a', 100, 70),
            // Western Europe's accents, Greek, Hebrew and Arabic.
            0xc3 | 0xce | 0xcf | 0xd7..=0xd9 => (b'a', 150, 150),
            // Kana, then hanzi and hangul.
            0xe3 => (b'a', 100, 100),
            0xe4..=0xed => (b'a', 195, 195),
            // A script that a tokenizer does not know takes a token a byte.
            _ => (b'a', byte.leading_ones() * 100, byte.leading_ones() * 100),
        };
        let cost = if std::mem::replace(last_kind, kind) == kind { further } else { first };
        *hundredths += cost as usize;
        Some(*hundredths / HUNDREDTHS_OF_A_TOKEN_PER_BYTE)
    })
}

/// What `write` gives for the longest of these `lengths` of text that lets it fit, or thereabouts.
pub fn shrunk(
    lengths: RangeInclusive<usize>,
    room: usize,
    write: impl Fn(usize) -> Result<String>,
) -> Result<String> {
    let (shortest, mut length) = lengths.into_inner();
    loop {
        let written = write(length)?;
        if length <= shortest || fits(&written, room) {
            return Ok(written);
        }
        length = shortest.max(length * 3 / 4);
    }
}

/// A JSON list of as many of the items as fit, but at least one, and how many that is.
pub fn fitting(
    items: impl Iterator<Item = impl Serialize>,
    room: usize,
) -> Result<(String, usize)> {
    let (mut list, mut ends) = (vec![b'['], Vec::new());
    for item in items {
        list.extend((!ends.is_empty()).then_some(b','));
        serde_json::to_writer(&mut list, &item)?;
        ends.push(list.len());
        if list.len() > room {
            break;
        }
    }
    let mut list = String::from_utf8(list).map_err(Error::internal)?;
    let kept = bytes_within(&list, room);
    let count = ends.partition_point(|&end| end <= kept).max(1).min(ends.len());
    list.truncate(ends[..count].last().copied().unwrap_or(1));
    Ok((list + "]", count))
}
