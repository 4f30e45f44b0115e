//! Tells from its bytes what a file is, and whether all of it is there.

use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine};
use memchr::memmem;

use crate::text::html::{Piece, pieces};
use crate::{Error, Result};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Kind {
    pub mime: &'static str,
    /// The usual one first.
    pub extensions: &'static [&'static str],
}

impl Kind {
    pub fn is_picture(&self) -> bool {
        self.mime.starts_with("image/")
    }
}

/// A file sent as base64 of either alphabet, perhaps wrapped, unpadded or in a `data:` URL.
pub fn from_base64(data: &str) -> Result<Vec<u8>> {
    let encoded = data.split_once(";base64,").map_or(data, |(_, encoded)| encoded);
    let digits = encoded.trim_end().trim_end_matches('=').bytes();
    let standard = digits.filter(|byte| !byte.is_ascii_whitespace()).map(|byte| match byte {
        b'-' => b'+',
        b'_' => b'/',
        other => other,
    });
    let bytes = BASE64_STANDARD_NO_PAD.decode(standard.collect::<Vec<_>>());
    bytes.map_err(|_| Error::invalid("data is not base64, or is cut short."))
}

/// Gives `Some` if the file's structure runs to its proper end.
type Walk = fn(&[u8]) -> Option<()>;

pub fn identify(bytes: &[u8]) -> Result<Kind> {
    let (kind, walk) = recognise(bytes).ok_or_else(|| {
        let is_page = bytes.trim_ascii_start().starts_with(b"<");
        Error::invalid(format!(
            "This is {} a picture, sound or video that a card can show. Use PNG, JPEG, GIF, WebP, \
             AVIF, SVG, BMP, MP3, AAC, Ogg, WAV, FLAC, MP4, WebM or AVI.",
            if is_page { "a web page, not" } else { "not" }
        ))
    })?;
    walk(bytes).ok_or_else(|| {
        let name = kind.extensions[0].to_uppercase();
        Error::invalid(format!("This {name} file is cut short or damaged."))
    })?;
    Ok(kind)
}

fn recognise(bytes: &[u8]) -> Option<(Kind, Walk)> {
    let has = |at: usize, mark: &[u8]| bytes.get(at..).is_some_and(|rest| rest.starts_with(mark));
    let is_riff = |form: &[u8]| has(0, b"RIFF") && has(8, form);
    let is_brand = |brand: &[u8]| has(4, b"ftyp") && has(8, brand);
    let (mime, extensions, walk): (_, &[&str], Walk) = match bytes {
        [0x89, b'P', b'N', b'G', ..] => ("image/png", &["png"], png),
        [0xff, 0xd8, 0xff, ..] => ("image/jpeg", &["jpg", "jpeg"], jpeg),
        _ if has(0, b"GIF87a") || has(0, b"GIF89a") => ("image/gif", &["gif"], gif),
        _ if has(0, b"BM") && has(6, &[0; 4]) => ("image/bmp", &["bmp"], bmp),
        _ if is_riff(b"WEBP") => ("image/webp", &["webp"], riff),
        _ if is_riff(b"WAVE") => ("audio/wav", &["wav"], riff),
        _ if is_riff(b"AVI ") => ("video/x-msvideo", &["avi"], riff),
        _ if is_brand(b"avi") => ("image/avif", &["avif"], boxes),
        _ if is_brand(b"hei") || is_brand(b"mif1") => return None,
        _ if is_brand(b"M4A") => ("audio/mp4", &["m4a"], boxes),
        _ if is_brand(b"") => ("video/mp4", &["mp4", "m4a", "m4v", "mov", "3gp"], boxes),
        _ if has(0, b"OggS") => ("audio/ogg", &["ogg", "oga", "opus", "ogv", "spx"], ogg),
        _ if has(0, b"fLaC") => ("audio/flac", &["flac"], flac),
        [0x1a, 0x45, 0xdf, 0xa3, ..] => ("video/webm", &["webm", "mkv"], matroska),
        [0xff, 0xf0 | 0xf1 | 0xf8 | 0xf9, ..] => ("audio/aac", &["aac"], aac),
        [b'I', b'D', b'3', ..] | [0xff, 0xe2..=0xfb, ..] => ("audio/mpeg", &["mp3"], mp3),
        _ if is_svg(bytes) => ("image/svg+xml", &["svg"], svg),
        _ => return None,
    };
    Some((Kind { mime, extensions }, walk))
}

fn big_endian(bytes: &[u8], at: usize, length: usize) -> Option<usize> {
    let digits = bytes.get(at..)?.get(..length)?;
    digits.iter().try_fold(0usize, |sum, &byte| Some(sum.checked_mul(256)? + usize::from(byte)))
}

fn little_endian(bytes: &[u8], at: usize) -> Option<usize> {
    Some(u32::from_le_bytes(*bytes.get(at..)?.first_chunk()?) as usize)
}

/// The checksums catch base64 that a model made up.
fn png(bytes: &[u8]) -> Option<()> {
    let (mut rest, mut has_pixels) = (bytes.get(8..)?, false);
    loop {
        let (chunk, after) = rest.get(4..)?.split_at_checked(big_endian(rest, 0, 4)? + 4)?;
        (big_endian(after, 0, 4)? == crc32fast::hash(chunk) as usize).then_some(())?;
        has_pixels |= chunk.starts_with(b"IDAT");
        if chunk.starts_with(b"IEND") {
            return has_pixels.then_some(());
        }
        rest = &after[4..];
    }
}

/// Segments are stepped over, since a thumbnail inside one has an end mark of its own.
fn jpeg(bytes: &[u8]) -> Option<()> {
    let mut rest = &bytes[2..];
    loop {
        rest = match rest {
            [0xff, 0xda, scan @ ..] => return memmem::find(scan, &[0xff, 0xd9]).map(drop),
            [0xff, 0xff, ..] => &rest[1..],
            [0xff, ..] => rest.get(2 + big_endian(rest, 2, 2)?..)?,
            _ => rest.get(1..)?,
        };
    }
}

fn gif(bytes: &[u8]) -> Option<()> {
    let palette = |flags: u8| if flags < 0x80 { 0 } else { 6 << (flags & 7) };
    let mut rest = bytes.get(13 + palette(*bytes.get(10)?)..)?;
    loop {
        rest = match rest.first()? {
            b';' => return Some(()),
            b'!' => rest.get(2..)?,
            b',' => rest.get(11 + palette(*rest.get(9)?)..)?,
            _ => return None,
        };
        while *rest.first()? > 0 {
            rest = rest.get(1 + usize::from(rest[0])..)?;
        }
        rest = &rest[1..];
    }
}

fn bmp(bytes: &[u8]) -> Option<()> {
    (bytes.len() >= little_endian(bytes, 2)?.max(27)).then_some(())
}

fn riff(bytes: &[u8]) -> Option<()> {
    // Speech tools that stream their output state the largest size instead of the real one.
    let size = little_endian(bytes, 4).filter(|&size| size < 0x7fff_0000).unwrap_or(40);
    (bytes.len() >= size.max(12) + 8).then_some(())
}

fn boxes(bytes: &[u8]) -> Option<()> {
    let (mut rest, mut has_index, mut has_data) = (bytes, false, false);
    while !rest.is_empty() {
        has_index |= matches!(rest.get(4..8)?, b"moov" | b"meta");
        has_data |= rest.get(4..8)? == b"mdat";
        let size = match big_endian(rest, 0, 4)? {
            0 => rest.len(),
            1 => big_endian(rest, 8, 8)?,
            size => size,
        };
        rest = rest.get(size.max(8)..)?;
    }
    (has_index && has_data).then_some(())
}

fn ogg(bytes: &[u8]) -> Option<()> {
    let (mut rest, mut pages) = (bytes, 0);
    while rest.starts_with(b"OggS") {
        let lengths = rest.get(27..27 + usize::from(*rest.get(26)?))?;
        let body: usize = lengths.iter().copied().map(usize::from).sum();
        rest = rest.get(27 + lengths.len() + body..)?;
        pages += 1;
    }
    (pages > 2).then_some(())
}

fn flac(bytes: &[u8]) -> Option<()> {
    let mut rest = &bytes[4..];
    loop {
        let is_last_header = *rest.first()? >= 0x80;
        rest = rest.get(4 + big_endian(rest, 1, 3)?..)?;
        if is_last_header {
            return matches!(rest, [0xff, 0xf8 | 0xf9, _, _, _, ..]).then_some(());
        }
    }
}

fn matroska(bytes: &[u8]) -> Option<()> {
    // An element's content, after its four-byte name and its size, which a recorder leaves open.
    let split = |element: &'_ [u8]| -> Option<(usize, usize)> {
        let width = element.get(4)?.leading_zeros() as usize + 1;
        let open = 1usize.checked_shl(7 * width as u32)? - 1;
        let size = big_endian(element, 4, width)? & open;
        Some((4 + width, if size == open { 1 } else { size }))
    };
    let (start, size) = split(bytes)?;
    let segment = bytes.get(start + size..)?;
    let (start, size) = split(segment)?;
    segment.get(start + size..).map(drop)
}

fn aac(bytes: &[u8]) -> Option<()> {
    let mut rest = bytes;
    while let [0xff, 0xf0..=0xf9, ..] = rest {
        rest = rest.get((big_endian(rest, 3, 3)? >> 5 & 0x1fff).max(7)..)?;
    }
    Some(())
}

/// MP3 has no end mark. Most encoders state the length in the first frame, and that is checked.
fn mp3(bytes: &[u8]) -> Option<()> {
    let tag = match bytes {
        [b'I', b'D', b'3', ..] => {
            10 + bytes.get(6..10)?.iter().fold(0, |sum, &byte| sum << 7 | usize::from(byte & 0x7f))
        }
        _ => 0,
    };
    let audio = bytes.get(tag..)?;
    let start = audio.windows(2).take(4096).position(|pair| matches!(pair, [0xff, 0xe2..=0xfb]))?;
    let (audio, head) = (&audio[start..], audio.get(start..start + 96)?);
    let stated = ["Xing", "Info"]
        .into_iter()
        .find_map(|mark| memmem::find(head, mark.as_bytes()))
        .filter(|&at| big_endian(head, at + 4, 4).is_some_and(|flags| flags & 3 == 3))
        .and_then(|at| big_endian(head, at + 12, 4));
    // Some encoders count their tags too.
    (bytes.len().max(audio.len()) >= stated.unwrap_or(0) * 49 / 50).then_some(())
}

fn is_svg(bytes: &[u8]) -> bool {
    let head = String::from_utf8_lossy(&bytes[..bytes.len().min(8192)]);
    let first_tag = pieces(&head).find_map(|piece| match piece {
        Piece::Tag(tag) => Some(tag.is("svg")),
        _ => None,
    });
    head.trim_start_matches('\u{feff}').trim_start().starts_with('<') && first_tag == Some(true)
}

fn svg(bytes: &[u8]) -> Option<()> {
    memmem::rfind(bytes, b"</svg").map(drop)
}

#[cfg(test)]
mod tests {
    use base64::prelude::*;
    use proptest::prelude::*;

    use super::*;

    const SAMPLES: &str = include_str!("samples.txt");

    fn samples() -> impl Iterator<Item = (&'static str, Vec<u8>)> {
        let lines = SAMPLES.lines().filter_map(|line| line.split_once('\t'));
        lines.map(|(extension, data)| (extension, BASE64_STANDARD.decode(data).unwrap()))
    }

    #[test]
    fn whole_files_are_recognised_and_cut_ones_refused() {
        for (extension, bytes) in samples() {
            assert!(identify(&bytes).expect(extension).extensions.contains(&extension));
            // FLAC does not state its length in bytes.
            let cut = if extension == "flac" { 40 } else { bytes.len() * 9 / 10 };
            assert!(identify(&bytes[..cut]).is_err(), "{extension}");
        }
    }

    #[test]
    fn other_content_is_refused() {
        for (text, cause) in [
            ("", "not a picture"),
            ("BMW keys", "not a picture"),
            ("<!DOCTYPE html><html><svg></svg>", "web page"),
        ] {
            assert!(identify(text.as_bytes()).unwrap_err().message.contains(cause), "{text}");
        }
    }

    proptest! {
        #[test]
        fn damage_never_panics(at in 0..64usize, byte: u8, length in 0..600usize) {
            for (_, mut bytes) in samples() {
                let at = at % bytes.len();
                bytes[at] = byte;
                bytes.truncate(length);
                let _ = identify(&bytes);
            }
        }
    }
}
