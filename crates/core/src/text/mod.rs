//! Reading the HTML that cards are made of.

pub mod html;
mod plain;
mod style;

use std::borrow::Cow;

pub use plain::{plain, plain_with_css};

/// Text as HTML that shows exactly that text, also inside a double-quoted attribute.
pub fn escape(text: &str) -> Cow<'_, str> {
    htmlize::escape_attribute(text)
}

/// The characters that a run of HTML text stands for.
pub fn unescape(text: &str) -> Cow<'_, str> {
    htmlize::unescape(text)
}

/// At most `limit` characters, with an ellipsis where the text was cut.
pub fn shorten(text: &str, limit: usize) -> Cow<'_, str> {
    match text.char_indices().nth(limit) {
        Some((end, _)) => Cow::Owned(format!("{}…", text[..end].trim_end())),
        None => Cow::Borrowed(text),
    }
}
