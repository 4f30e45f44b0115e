//! Listing tags as a tree.

use cardwright_core::Result;
use cardwright_core::names::fold;
use cardwright_server::{Effect, Reply};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::names::below;
use crate::collection::Session;
use crate::declare::Declaration;
use crate::paging::{Offset, page};

pub const LIST_TAGS: Declaration = Declaration::new(
    "list_tags",
    Effect::Read,
    "The tag tree with note counts, as deep as fits. Reuse these rather than coin variants.",
    |tool| tool.reads(list_tags),
);

/// Deeper levels are folded away to keep the tree near this many tags.
const SHOWN_TAGS: usize = 150;

#[derive(Deserialize, JsonSchema)]
struct Input {
    /// Only this tag's branch
    #[schemars(extend("x-aliases" = ["tag", "prefix"]))]
    under: Option<String>,
    /// Only tags with this text, as a flat list
    contains: Option<String>,
    #[serde(flatten)]
    offset: Offset,
}

#[derive(Serialize)]
struct Branch<'a> {
    name: &'a str,
    notes: usize,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    children: Vec<Branch<'a>>,
    /// How many tags under it are not shown.
    #[serde(skip_serializing_if = "Option::is_none")]
    more_under: Option<usize>,
}

fn list_tags(session: &Session, input: Input) -> Result<Reply> {
    let mut tags = session.tag_counts()?;
    if let Some(under) = input.under.filter(|name| !name.is_empty()) {
        let under = session.find_tag(&under)?;
        tags.retain(|(name, _)| below(name, &under).is_some_and(|rest| !rest.is_empty()));
    }
    let branches = match input.contains.as_deref().map(fold).filter(|text| !text.is_empty()) {
        Some(text) => {
            let found = tags.iter().filter(|(name, _)| fold(name).contains(&text));
            found
                .map(|(name, notes)| Branch {
                    name,
                    notes: *notes,
                    children: Vec::new(),
                    more_under: None,
                })
                .collect()
        }
        None => {
            let mut depths: Vec<usize> = tags.iter().map(|(name, _)| depth(name)).collect();
            depths.sort_unstable();
            grow(&tags, depths.get(SHOWN_TAGS).copied().unwrap_or(MOST_LEVELS).min(MOST_LEVELS))
        }
    };
    page(&branches, input.offset.offset)
}

const MOST_LEVELS: usize = 20;

fn depth(name: &str) -> usize {
    name.matches("::").count()
}

/// `tags` is in tree order. Children at `too_deep` or deeper are only counted.
fn grow(mut tags: &[(String, usize)], too_deep: usize) -> Vec<Branch<'_>> {
    let mut branches = Vec::new();
    while let Some(((name, notes), rest)) = tags.split_first() {
        let count = rest.iter().take_while(|(other, _)| depth(other) > depth(name)).count();
        let is_open = depth(name) + 1 < too_deep;
        let children = if is_open { grow(&rest[..count], too_deep) } else { Vec::new() };
        branches.push(Branch {
            name,
            notes: *notes,
            children,
            more_under: (!is_open && count > 0).then_some(count),
        });
        tags = &rest[count..];
    }
    branches
}
