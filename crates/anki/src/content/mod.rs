//! Turns what a model wrote into a field that shows what was meant.

pub mod cloze;
mod cloze_repair;
mod colons;
pub mod layout;
mod markdown;
mod markdown_events;
pub mod markup;
mod maths;
pub mod scripts;
mod signs;
mod spacing;
pub mod spans;
pub mod stored;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::sync::LazyLock;

use cardwright_core::text::html::{Piece, pieces};
use cardwright_core::text::unescape;
use cardwright_core::{Error, Result};
pub use cloze::check_cloze;
pub use cloze_repair::ends_deletion_early;
pub use markdown::looks_like_markdown;
use regex::Regex;
use schemars::JsonSchema;
use serde::Deserialize;
pub use spacing::leading_gap;
use unicode_normalization::{UnicodeNormalization, is_nfc};

const LARGEST_FIELD_BYTES: usize = 5_000_000;

/// Default html
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    #[default]
    Html,
    Markdown,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Prepared {
    pub html: String,
    /// One sentence for each kind of thing that was changed.
    pub repairs: Vec<String>,
}

/// The HTML to store for `text`. Whatever the field holds now, `existing`, is neither repaired
/// nor refused where `text` repeats it.
pub fn prepare_field(text: &str, format: Format, existing: &str) -> Result<Prepared> {
    // Anki has no limit, and a field that the person has taken past ours can still be edited.
    let spared = if existing.len() > LARGEST_FIELD_BYTES { existing.len() } else { 0 };
    if text.len() > spared + LARGEST_FIELD_BYTES {
        return Err(Error::invalid(
            "A field can hold at most 5 MB. Store pictures and sounds with add_media.",
        ));
    }
    let mut prepared = Prepared { html: text.to_owned(), repairs: Vec::new() };
    if text == existing || (format == Format::Html && !text.bytes().any(may_need_repair)) {
        return Ok(prepared);
    }
    remove_control_characters(&mut prepared);
    if format == Format::Markdown {
        prepared.html = markdown::to_html(&prepared.html, existing);
    }
    markup::repair(&mut prepared, existing)?;
    signs::repair(&mut prepared, existing);
    if format == Format::Html {
        spacing::keep_line_breaks(&mut prepared, existing);
        if looks_like_markdown(&prepared.html) && !looks_like_markdown(existing) {
            let notice =
                "Markdown or $…$ maths was left as typed: pass format 'markdown' to render it.";
            prepared.repairs.push(notice.to_owned());
        }
    }
    cloze_repair::repair(&mut prepared, existing);
    Ok(prepared)
}

fn may_need_repair(byte: u8) -> bool {
    matches!(byte, ..b' ' | b'<' | b'&' | b'{' | b'*' | b'`' | b'$' | 0x7f)
}

/// Anki drops these, and one of them separates a note's fields. They usually come from TeX
/// whose backslash was not doubled in JSON, as in `\frac` and `\beta`, which can be put right.
fn remove_control_characters(prepared: &mut Prepared) {
    const SWALLOWED: [(&str, &str); 11] = [
        ("\u{c}rac", "\\frac"),
        ("\u{c}orall", "\\forall"),
        ("\u{8}eta", "\\beta"),
        ("\u{8}egin{", "\\begin{"),
        ("\u{8}inom", "\\binom"),
        ("\u{8}ar{", "\\bar{"),
        ("\text{", "\\text{"),
        ("\theta", "\\theta"),
        ("\times", "\\times"),
        ("\right", "\\right"),
        ("\rho", "\\rho"),
    ];
    let is_unwanted = |c: char| c.is_ascii_control() && !matches!(c, '\n' | '\t');
    let Prepared { html, repairs } = prepared;
    if !html.contains(|c: char| c.is_ascii_control() && c != '\n') {
        return;
    }
    for (swallowed, command) in SWALLOWED {
        if html.contains(swallowed) && html.contains(['$', '\\']) {
            *html = html.replace(swallowed, command);
            repairs.push(format!("Restored the backslash of {command}; double it in JSON."));
        }
    }
    *html = html.replace("\r\n", "\n").replace('\r', "\n");
    if html.contains(is_unwanted) {
        static TERMINAL_COLOUR: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"\x1b\[[0-9;]*m").expect("a valid pattern"));
        *html = TERMINAL_COLOUR.replace_all(html, "").into_owned();
        html.retain(|c| !is_unwanted(c));
        repairs.push("Removed control characters.".to_owned());
    }
}

/// The form in which exact duplicates are equal: NFC, tags stripped, entities decoded, spaces
/// folded, media names kept. It is empty for a blank field.
pub fn comparable(html: &str) -> Cow<'_, str> {
    let is_bare = !html.bytes().any(|byte| matches!(byte, ..b' ' | b'<' | b'&'))
        && !html.contains("  ")
        && (html.is_ascii() || (!html.contains(|c| c != ' ' && is_space(c)) && is_nfc(html)));
    if is_bare {
        return Cow::Borrowed(html.trim_matches(' '));
    }
    let mut text = String::with_capacity(html.len());
    for piece in pieces(html) {
        match piece {
            Piece::Text(run) => text += &unescape(run),
            Piece::Tag(tag) => {
                if let Some(name) = tag.media_source() {
                    text.extend([" ", &name, " "]);
                } else if tag.is_any(&["br", "div", "p", "li", "td", "th"]) {
                    text.push(' ');
                } else if tag.is_any(&["sup", "sub"]) {
                    // 2<sup>n+1</sup> is neither 2n+1 nor 2<sup>n</sup>+1.
                    let opening = if tag.is("sup") { "^(" } else { "_(" };
                    text += if tag.is_closing { ")" } else { opening };
                } else if tag.is_any(&["path", "circle", "rect", "line", "polygon", "polyline"]) {
                    // A drawing has no other name.
                    text += tag.source;
                }
            }
            Piece::Embedded { .. } | Piece::Ignored(_) => {}
        }
    }
    let mut folded = String::with_capacity(text.len());
    for word in text.split(is_space).filter(|word| !word.is_empty()) {
        folded.extend([if folded.is_empty() { "" } else { " " }, word]);
    }
    Cow::Owned(if folded.is_ascii() || is_nfc(&folded) { folded } else { folded.nfc().collect() })
}

fn is_space(character: char) -> bool {
    character.is_whitespace() || matches!(character, '\u{200b}' | '\u{feff}')
}
