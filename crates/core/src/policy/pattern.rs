//! One entry of a deck or tag list.

use crate::names::fold;

/// Covers a name and everything nested under it, whatever the case.
#[derive(Debug)]
pub struct Pattern {
    /// The settings key that lists it.
    pub list: &'static str,
    pub text: String,
    literal: String,
    glob: Option<glob::Pattern>,
    separator: &'static str,
    is_tag: bool,
}

impl Pattern {
    pub fn new(list: &'static str, text: &str, separator: &'static str) -> Self {
        let is_tag = list.ends_with("tags");
        let literal = canonical(text, separator, is_tag);
        // The library gives `**` a meaning for file paths, where a shell reads it as `*`.
        let mut wildcards: Vec<char> = literal.chars().collect();
        wildcards.dedup_by(|next, previous| (*next, *previous) == ('*', '*'));
        let glob = glob::Pattern::new(&String::from_iter(wildcards)).ok();
        Self { list, text: text.to_owned(), literal, glob, separator, is_tag }
    }

    /// A name with brackets or a star is covered by its own spelling too.
    pub fn covers(&self, name: &str) -> bool {
        let name = canonical(name, self.separator, self.is_tag);
        let parents = name.match_indices(self.separator).map(|(end, _)| &name[..end]);
        parents.chain([name.as_str()]).any(|candidate| {
            candidate == self.literal || self.glob.as_ref().is_some_and(|g| g.matches(candidate))
        })
    }

    /// Whether it is this very name, rather than a pattern or a parent.
    pub fn names(&self, name: &str) -> bool {
        canonical(name, self.separator, self.is_tag) == self.literal
    }

    /// How a refusal names this rule.
    pub fn rule(&self) -> String {
        format!("'{}' in {}", self.text, self.list)
    }
}

/// The list entry that covers this name and no other that its wildcards would match.
pub fn escape(name: &str) -> String {
    glob::Pattern::escape(name)
}

fn canonical(name: &str, separator: &str, is_tag: bool) -> String {
    // A space in a tag is stored as `_`, so a rule may spell it either way.
    let level =
        |part: &str| if is_tag { fold(part).replace(char::is_whitespace, "_") } else { fold(part) };
    let parts = name.split(separator).map(level).filter(|part| !part.is_empty());
    parts.collect::<Vec<_>>().join(separator)
}
