//! Finds what would run code when Anki shows a card.

use std::sync::LazyLock;

use cardwright_core::text::html::{Piece, Tag, pieces};
use cardwright_core::text::unescape;
use regex::Regex;
use rustc_hash::FxHashSet;

use super::layout::decoded_fields;

/// Elements that run code, load another page or redirect this one.
const ACTIVE_ELEMENTS: [&str; 10] =
    ["script", "iframe", "frame", "object", "embed", "applet", "base", "meta", "link", "form"];
/// Attributes that hold prose, which may well start with "JavaScript:".
const PROSE_ATTRIBUTES: [&str; 3] = ["title", "alt", "aria-label"];

/// What is active about a tag, as a noun phrase.
pub fn active_part(tag: &Tag) -> Option<String> {
    if tag.is_closing {
        return None;
    }
    if tag.is_any(&ACTIVE_ELEMENTS) {
        return Some(format!("a <{}> element", tag.name.to_ascii_lowercase()));
    }
    tag.attributes().find_map(|(name, value)| {
        let name = name.to_ascii_lowercase();
        if name.starts_with("on") && !value.is_empty() {
            return Some(format!("the event handler {name}"));
        }
        if PROSE_ATTRIBUTES.contains(&name.as_str()) {
            return None;
        }
        // Browsers skip spaces and control characters in a scheme.
        let address: String =
            unescape(value).chars().filter(|&c| c > ' ').map(|c| c.to_ascii_lowercase()).collect();
        let is_page = address.starts_with("data:") && name.ends_with("href") && !tag.is("image");
        let scheme = ["javascript:", "vbscript:"]
            .into_iter()
            .find(|scheme| address.split(';').any(|item| item.starts_with(scheme)));
        scheme.or(is_page.then_some("data:")).map(|scheme| format!("a {scheme} link"))
    })
}

/// Whether a card template would run anything that `before` does not. Anki fills templates in
/// before a browser reads them, so a tag that a placeholder could complete counts too.
pub fn adds_script(before: &str, after: &str) -> bool {
    let known: FxHashSet<&str> = active_pieces(before).collect();
    let decoded: FxHashSet<&str> = decoded_fields(before).collect();
    active_pieces(after).any(|source| !known.contains(source))
        || decoded_fields(after).any(|name| !decoded.contains(name))
}

/// Whether an edit adds script to a field as the `text:` filter gives it, with entities decoded.
pub fn adds_decoded_script(before: &str, after: &str) -> bool {
    static TAG: LazyLock<Regex> = LazyLock::new(|| Regex::new("<[^>]*>").expect("a valid pattern"));
    // The template's next tag would finish an unfinished one.
    let decoded = |field| format!("{}>", unescape(&TAG.replace_all(field, "")));
    adds_script(&decoded(before), &decoded(after))
}

fn active_pieces(template: &str) -> impl Iterator<Item = &str> {
    let is_active = |piece: &Piece| match piece {
        Piece::Tag(tag) => active_part(tag).is_some() || may_hide_markup(tag.source),
        Piece::Embedded { tag, content, .. } => active_part(tag).is_some() || content.contains('<'),
        Piece::Ignored(source) => may_hide_markup(source) || !source.ends_with('>'),
        Piece::Text(text) => text.starts_with("<{{"),
    };
    pieces(template).filter(is_active).map(|piece| piece.source())
}

fn may_hide_markup(source: &str) -> bool {
    source[1..].contains('<') || source.contains("{{")
}
