//! Judging decks, and remembering the verdicts so that a rename does not lift them.

use std::collections::{BTreeMap, BTreeSet};

use super::file::{closed, read_or_empty_object};
use super::{Mode, Pattern, Policy};
use crate::Result;
use crate::system::write_whole;

pub const REMEMBERED_FILE: &str = "remembered-decks.json";

/// The ids of the decks that each rule has restricted since it was written.
type Remembered = BTreeMap<String, BTreeSet<String>>;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Access {
    Editable,
    /// Can be read and studied. Holds the rule, as a refusal names it.
    Protected(String),
    Hidden,
}

pub struct Verdicts {
    /// One for each deck given, in order.
    pub access: Vec<Access>,
    /// Rules that cover no deck, which are most likely mistyped.
    pub unmatched_rules: Vec<String>,
    /// How many decks are restricted only because of a name that they used to have.
    pub kept_after_rename: usize,
}

enum Restriction<'a> {
    Denied(&'a Pattern),
    Protected(&'a Pattern),
    NotAllowed(&'a [Pattern]),
}

impl Restriction<'_> {
    fn rule(&self) -> String {
        match self {
            Self::Denied(pattern) | Self::Protected(pattern) => pattern.rule(),
            Self::NotAllowed(list) => {
                let entries = crate::names::quoted(list.iter().map(|pattern| &pattern.text));
                format!("not in deck_allowlist [{entries}]")
            }
        }
    }

    fn covers(&self, path: &str) -> bool {
        match self {
            Self::Denied(pattern) | Self::Protected(pattern) => pattern.covers(path),
            Self::NotAllowed(list) => !list.iter().any(|pattern| pattern.covers(path)),
        }
    }

    fn access(&self) -> Access {
        match self {
            Self::Protected(pattern) => Access::Protected(pattern.rule()),
            Self::Denied(_) | Self::NotAllowed(_) => Access::Hidden,
        }
    }
}

impl Policy {
    /// What the rules say of a name alone, for a deck that does not exist yet.
    pub fn deck_access(&self, path: &str) -> Access {
        let covering = self.restrictions().filter(|restriction| restriction.covers(path));
        covering.map(|restriction| restriction.access()).max().unwrap_or(Access::Editable)
    }

    /// Whether the denylist itself covers this name, as opposed to the allowlist omitting it.
    pub fn denies(&self, path: &str) -> bool {
        self.denied.iter().any(|pattern| pattern.covers(path))
    }

    /// Judges every deck there is, given as its id and its path with `::` between levels.
    pub fn judge_decks(&self, decks: &[(String, &str)]) -> Result<Verdicts> {
        let path = self.folder.join(REMEMBERED_FILE);
        let before: Remembered = serde_json::from_str(&read_or_empty_object(&path)?)
            .map_err(|error| closed(&path, error))?;
        let mut after = Remembered::new();
        let mut access = vec![Access::Editable; decks.len()];
        let mut unmatched_rules = Vec::new();

        for restriction in self.restrictions() {
            let rule = restriction.rule();
            let mut ids = before.get(&rule).cloned().unwrap_or_default();
            let named = decks.iter().filter(|(_, path)| restriction.covers(path));
            ids.extend(named.map(|(id, _)| id.clone()));
            let roots: BTreeSet<&str> =
                decks.iter().filter(|(id, _)| ids.contains(id)).map(|(_, path)| *path).collect();
            // An allowed deck may lie under one that is not allowed.
            let inherited = !matches!(restriction, Restriction::NotAllowed(_));
            for ((id, path), access) in decks.iter().zip(&mut access) {
                let mut parents = path.match_indices("::").map(|(end, _)| &path[..end]);
                if ids.contains(id) || (inherited && parents.any(|name| roots.contains(name))) {
                    ids.insert(id.clone());
                    *access = restriction.access().max(access.clone());
                }
            }
            if roots.is_empty() && inherited {
                unmatched_rules.push(rule.clone());
            }
            after.insert(rule, ids);
        }
        let unused = |pattern: &&Pattern| !decks.iter().any(|(_, path)| pattern.covers(path));
        unmatched_rules.extend(self.allowed.iter().filter(unused).map(Pattern::rule));

        if after != before {
            self.remember(&after)?;
        }
        let by_name = decks.iter().map(|(_, path)| self.deck_access(path));
        let kept_after_rename = by_name.zip(&access).filter(|(name, kept)| name < kept).count();
        Ok(Verdicts { access, unmatched_rules, kept_after_rename })
    }

    fn restrictions(&self) -> impl Iterator<Item = Restriction<'_>> {
        let allowlist = self.settings.mode() == Mode::Allowlist;
        (self.denied.iter().map(Restriction::Denied))
            .chain(self.protected_decks.iter().map(Restriction::Protected))
            .chain(allowlist.then_some(Restriction::NotAllowed(&self.allowed)))
    }

    fn remember(&self, decks: &Remembered) -> Result<()> {
        write_whole(&self.folder.join(REMEMBERED_FILE), serde_json::to_vec_pretty(decks)?)
    }
}
