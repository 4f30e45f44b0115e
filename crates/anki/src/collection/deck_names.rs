//! What a deck's name says: its parents, and whether it lies in the trash.

use cardwright_core::names::{self, fold};
use cardwright_core::{Error, Result};

/// Deleted cards lie under this deck, at the path that they came from.
pub const TRASH: &str = "Cardwright Trash";
const MOST_NAME_CHARS: usize = 1_000;
const MOST_LEVELS: usize = 30;

/// The names above this one, nearest first.
pub(super) fn ancestors(name: &str) -> impl Iterator<Item = &str> {
    name.rmatch_indices("::").map(|(end, _)| &name[..end])
}

pub(super) fn is_in_trash(name: &str) -> bool {
    name.split("::").next().is_some_and(|top| fold(top) == fold(TRASH))
}

/// The rules for a deck in the trash are those of the place that it came from.
pub fn original_path(name: &str) -> &str {
    if is_in_trash(name) { name.split_once("::").map_or("", |(_, path)| path) } else { name }
}

/// Anki tidies names in this way, and the rules must judge the name that it would end up with.
pub(super) fn clean_name(name: &str) -> Result<String> {
    let tidy = |part: &str| {
        let part = part.replace(|c: char| c.is_ascii_control(), "");
        names::composed(part.trim_matches(|c: char| c.is_whitespace() || c == ':'))
    };
    if name.chars().count() > MOST_NAME_CHARS || name.split("::").count() > MOST_LEVELS {
        return Err(Error::invalid(format!(
            "A deck name can have at most {MOST_NAME_CHARS} characters and {MOST_LEVELS} levels."
        )));
    }
    let parts: Vec<String> = name.split("::").map(tidy).collect();
    if parts.iter().any(String::is_empty) {
        return Err(Error::invalid(format!(
            "The deck name '{name}' is empty or has an empty level. Write it like 'Spanish::Verbs'."
        )));
    }
    Ok(parts.join("::"))
}
