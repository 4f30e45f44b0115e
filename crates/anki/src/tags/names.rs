//! Tag names.

use cardwright_core::names::{composed, fold};
use cardwright_core::text::shorten;
use cardwright_core::{Error, Result};

use crate::paging::refuse_cut;

const MOST_CHARS: usize = 1_000;
pub const MOST_TAGS: usize = 1_000;

/// The tags as Anki will store them, which is the form that the rules must judge.
pub fn clean_tags(tags: &[String], notices: &mut Vec<String>) -> Result<Vec<String>> {
    if tags.len() > MOST_TAGS {
        return Err(Error::invalid(format!("At most {MOST_TAGS} tags can be given at once.")));
    }
    let mut cleaned: Vec<String> = Vec::new();
    for tag in tags.iter().filter(|tag| !tag.trim().is_empty()) {
        refuse_cut(tag)?;
        let level = |part: &str| {
            // Anki would split a tag at a space.
            let joined = part.split_whitespace().collect::<Vec<_>>().join("_");
            composed(&joined.replace(|c: char| c.is_ascii_control(), ""))
        };
        let levels: Vec<String> = tag.split("::").map(level).collect();
        if levels.iter().any(String::is_empty) || tag.chars().count() > MOST_CHARS {
            return Err(Error::invalid(format!(
                "The tag '{}' has an empty level or over {MOST_CHARS} characters. Write it like 'topic::cell'.",
                shorten(tag, 80)
            )));
        }
        let name = levels.join("::");
        if tag.trim().contains(char::is_whitespace) {
            notices.push(format!("A tag cannot hold spaces, so '{tag}' became '{name}'."));
        }
        if !cleaned.iter().any(|known| fold(known) == fold(&name)) {
            cleaned.push(name);
        }
    }
    Ok(cleaned)
}

/// What follows `parent` in `tag`, if `tag` is that tag or lies under it.
pub fn below<'a>(tag: &'a str, parent: &str) -> Option<&'a str> {
    let levels = parent.split("::").count();
    let end = tag.match_indices("::").nth(levels - 1).map_or(tag.len(), |(end, _)| end);
    (fold(&tag[..end]) == fold(parent)).then(|| &tag[end..])
}
