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
}

impl Pattern {
    pub fn new(list: &'static str, text: &str, separator: &'static str) -> Self {
        let literal = canonical(text, separator);
        // The library gives `**` a meaning for file paths, where a shell reads it as `*`.
        let mut wildcards: Vec<char> = literal.chars().collect();
        wildcards.dedup_by(|next, previous| (*next, *previous) == ('*', '*'));
        let glob = glob::Pattern::new(&String::from_iter(wildcards)).ok();
        Self { list, text: text.to_owned(), literal, glob, separator }
    }

    /// A name with brackets or a star is covered by its own spelling too.
    pub fn covers(&self, name: &str) -> bool {
        let name = canonical(name, self.separator);
        let parents = name.match_indices(self.separator).map(|(end, _)| &name[..end]);
        parents.chain([name.as_str()]).any(|candidate| {
            candidate == self.literal || self.glob.as_ref().is_some_and(|g| g.matches(candidate))
        })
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

fn canonical(name: &str, separator: &str) -> String {
    let parts = name.split(separator).map(fold).filter(|part| !part.is_empty());
    parts.collect::<Vec<_>>().join(separator)
}
