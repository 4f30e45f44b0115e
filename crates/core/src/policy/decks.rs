//! Judging decks, and remembering the verdicts so that a rename does not lift them.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::file::{closed, read_or_empty_object};
use super::{Mode, Pattern, Policy};
use crate::Result;
use crate::system::write_whole;

pub const REMEMBERED_FILE: &str = "remembered-decks.json";

type Id = String;
/// A deck's id, and its path with `::` between levels.
type Deck<'a> = (Id, &'a str);

#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Remembered {
    /// The decks that each denying or protecting rule has covered since it was written.
    rules: BTreeMap<String, BTreeSet<Id>>,
    /// The decks that the allowlist hides, each with the last name that it did not allow.
    not_allowed: BTreeMap<Id, String>,
    /// The last name of each deck, not counting those that the allowlist hid.
    names: BTreeMap<Id, String>,
    /// The deck that each deck in the trash took its cards from.
    sources: BTreeMap<Id, Id>,
}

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

impl Policy {
    /// What the rules say of a name alone, for a deck that does not exist yet.
    pub fn deck_access(&self, path: &str) -> Access {
        let covering = self.restrictions().filter(|(pattern, _)| pattern.covers(path));
        let unlisted = if self.allows(path) { Access::Editable } else { Access::Hidden };
        covering.map(|(_, access)| access).fold(unlisted, Access::max)
    }

    /// Whether the denylist itself covers this name, as opposed to the allowlist omitting it.
    pub fn denies(&self, path: &str) -> bool {
        self.denied.iter().any(|pattern| pattern.covers(path))
    }

    /// Judges every deck there is.
    pub fn judge_decks(&self, decks: &[Deck]) -> Result<Verdicts> {
        self.judge_with_trash(decks, |_| false)
    }

    /// As `judge_decks`. The decks at the indexes that are `in_trash` are given under the path that
    /// their cards came from, and follow the rule of that deck whatever it is called later.
    pub fn judge_with_trash(
        &self,
        decks: &[Deck],
        in_trash: impl Fn(usize) -> bool,
    ) -> Result<Verdicts> {
        let path = self.folder.join(REMEMBERED_FILE);
        let before: Remembered = serde_json::from_str(&read_or_empty_object(&path)?)
            .map_err(|error| closed(&path, error))?;
        let mut after = Remembered::default();
        let mut access = self.judge_by_allowlist(decks, &before, &mut after);
        let unused = |pattern: &&Pattern| !decks.iter().any(|(_, path)| pattern.covers(path));
        let mut unmatched_rules: Vec<_> =
            self.allowed.iter().filter(unused).map(Pattern::rule).collect();

        for (pattern, restricted) in self.restrictions() {
            let ids = covered(pattern, decks, &before);
            let mut held =
                decks.iter().zip(&mut access).filter(|((id, _), _)| ids.contains(id)).peekable();
            unmatched_rules.extend(held.peek().is_none().then(|| pattern.rule()));
            held.for_each(|(_, access)| *access = restricted.clone().max(access.clone()));
            after.rules.insert(pattern.rule(), ids);
        }
        let by_name = decks.iter().map(|(_, path)| self.deck_access(path));
        let kept_after_rename = by_name.zip(&access).filter(|(name, kept)| name < kept).count();

        for (bin, source) in sources(decks, in_trash, &before) {
            after.sources.insert(decks[bin].0.clone(), decks[source].0.clone());
            access[bin] = access[source].clone().max(access[bin].clone());
        }
        if after != before {
            let saved = write_whole(&path, serde_json::to_vec_pretty(&after)?);
            // Until there is a rule, nothing depends on it.
            if !after.rules.is_empty() || !after.not_allowed.is_empty() {
                saved?;
            }
        }
        Ok(Verdicts { access, unmatched_rules, kept_after_rename })
    }

    fn restrictions(&self) -> impl Iterator<Item = (&Pattern, Access)> {
        let denied = self.denied.iter().map(|pattern| (pattern, Access::Hidden));
        denied.chain(
            self.protected_decks.iter().map(|pattern| (pattern, Access::Protected(pattern.rule()))),
        )
    }

    fn allows(&self, path: &str) -> bool {
        self.settings.mode() == Mode::Denylist
            || self.allowed.iter().any(|pattern| pattern.covers(path))
    }

    /// A hidden deck that gets an allowed name stays hidden, unless it only got its old name back
    /// or the person has listed the new one.
    fn judge_by_allowlist(
        &self,
        decks: &[Deck],
        before: &Remembered,
        after: &mut Remembered,
    ) -> Vec<Access> {
        let is_listed = |path: &str| self.allowed.iter().any(|pattern| pattern.names(path));
        let once_hidden = decks.iter().filter(|(id, _)| before.not_allowed.contains_key(id));
        let listed: BTreeSet<&str> =
            once_hidden.map(|(_, path)| *path).filter(|path| is_listed(path)).collect();
        let judge = |(id, path): &Deck| {
            let last_allowed = before.names.get(id);
            let is_released =
                last_allowed.is_some_and(|name| name == path) || is_within(path, &listed);
            let former =
                before.not_allowed.get(id).filter(|former| !is_released && !self.allows(former));
            let hidden_as =
                if self.allows(path) { former.map(String::as_str) } else { Some(*path) };
            let name =
                if hidden_as.is_some() { last_allowed.map(String::as_str) } else { Some(*path) };
            after.names.extend(name.map(|name| (id.clone(), name.to_owned())));
            after.not_allowed.extend(hidden_as.map(|name| (id.clone(), name.to_owned())));
            if hidden_as.is_some() { Access::Hidden } else { Access::Editable }
        };
        decks.iter().map(judge).collect()
    }
}

/// The decks that a rule covers by name or has covered, and all that lie under those.
fn covered(pattern: &Pattern, decks: &[Deck], before: &Remembered) -> BTreeSet<Id> {
    // A deck can be renamed between the writing of a rule and our first sight of it.
    let by_last_name = || {
        let named = before.names.iter().filter(|(_, name)| pattern.covers(name));
        named.map(|(id, _)| id.clone()).collect()
    };
    let mut ids: BTreeSet<Id> =
        before.rules.get(&pattern.rule()).cloned().unwrap_or_else(by_last_name);
    let held = decks.iter().filter(|(id, path)| ids.contains(id) || pattern.covers(path));
    let roots: BTreeSet<&str> = held.map(|(_, path)| *path).collect();
    ids.extend(decks.iter().filter(|(_, path)| is_within(path, &roots)).map(|(id, _)| id.clone()));
    ids
}

/// Pairs the index of each deck in the trash with that of the deck that its cards came from.
fn sources(
    decks: &[Deck],
    in_trash: impl Fn(usize) -> bool,
    before: &Remembered,
) -> Vec<(usize, usize)> {
    let (bins, live): (Vec<usize>, Vec<usize>) =
        (0..decks.len()).partition(|&index| in_trash(index));
    let by_id: BTreeMap<&Id, usize> = live.iter().map(|&index| (&decks[index].0, index)).collect();
    let last_names =
        before.names.iter().filter_map(|(id, name)| Some((name.as_str(), *by_id.get(id)?)));
    let by_name: BTreeMap<&str, usize> =
        live.iter().map(|&index| (decks[index].1, index)).chain(last_names).collect();
    let source = |(id, path): &Deck| {
        before.sources.get(id).and_then(|id| by_id.get(id)).or(by_name.get(path)).copied()
    };
    bins.into_iter().filter_map(|bin| Some((bin, source(&decks[bin])?))).collect()
}

fn is_within(path: &str, roots: &BTreeSet<&str>) -> bool {
    roots.contains(path) || path.match_indices("::").any(|(end, _)| roots.contains(&path[..end]))
}
