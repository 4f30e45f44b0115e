//! The deck tree, judged by the person's rules.

use std::collections::{HashMap, HashSet};

use cardwright_core::names::{self, fold};
use cardwright_core::policy::{Access, Mode, Policy, Verdicts};
use cardwright_core::{Error, Result};

use crate::api::{CardState, Deck, Id};

/// Ends the walk up a tree whose parents form a ring.
pub const DEEPEST: usize = 100;

pub struct Decks {
    nodes: Vec<Node>,
    positions: HashMap<Id, usize>,
    /// What holds for a card whose deck is not in the tree.
    stray: Access,
    pub verdicts: Verdicts,
}

pub struct Node {
    pub deck: Deck,
    /// The names from the top down, with `::` between them. It may name hidden decks.
    pub path: String,
    /// The path as it may be shown.
    pub label: String,
    pub access: Access,
    /// Itself or through a parent, as is `archived`.
    pub trashed: bool,
    pub archived: bool,
    /// From its parent upwards.
    ancestors: Vec<usize>,
}

pub fn hides_decks(policy: &Policy) -> bool {
    policy.settings.mode() == Mode::Allowlist || !policy.settings.deck_denylist.is_empty()
}

pub fn restricts_decks(policy: &Policy) -> bool {
    hides_decks(policy) || !policy.settings.protected_decks.is_empty()
}

impl Decks {
    /// `decks` must be all that Mochi has now: the rules remember them, to follow a renaming.
    pub fn judge(decks: &[Deck], policy: &Policy) -> Result<Self> {
        Self::new(decks, policy, |named| policy.judge_decks(named))
    }

    /// For a partial or an old list, where no rule that matters to the caller names a deck.
    pub fn unjudged(decks: &[Deck], policy: &Policy) -> Result<Self> {
        let access = vec![Access::Editable; decks.len()];
        let verdicts = Verdicts { access, unmatched_rules: Vec::new(), kept_after_rename: 0 };
        Self::new(decks, policy, |_| Ok(verdicts))
    }

    fn new(
        decks: &[Deck],
        policy: &Policy,
        judge: impl FnOnce(&[(String, &str)]) -> Result<Verdicts>,
    ) -> Result<Self> {
        let positions: HashMap<Id, usize> =
            decks.iter().enumerate().map(|(position, deck)| (deck.id.clone(), position)).collect();
        let parent = |position: &usize| positions.get(decks[*position].state.parent_id.as_ref()?);
        let lines: Vec<Vec<usize>> = (0..decks.len())
            .map(|own| std::iter::successors(Some(own), |at| parent(at).copied()))
            .map(|line| line.take(DEEPEST).collect())
            .collect();
        let path_of = |line: &[usize]| {
            let names: Vec<_> =
                line.iter().rev().map(|at| decks[*at].state.name.as_str()).collect();
            names.join("::")
        };
        let paths: Vec<String> = lines.iter().map(|line| path_of(line)).collect();
        let named = decks.iter().zip(&paths).map(|(deck, path)| (deck.id.to_string(), &**path));
        let verdicts = judge(&named.collect::<Vec<_>>())?;
        let nodes = lines.iter().zip(paths).map(|(line, path)| {
            let shown = line.iter().take_while(|at| verdicts.access[**at] != Access::Hidden);
            Node {
                deck: decks[line[0]].clone(),
                path,
                label: path_of(&line[..shown.count()]),
                access: verdicts.access[line[0]].clone(),
                trashed: line.iter().any(|at| decks[*at].state.trashed),
                archived: line.iter().any(|at| decks[*at].state.archived),
                ancestors: line[1..].to_vec(),
            }
        });
        let stray = if hides_decks(policy) { Access::Hidden } else { Access::Editable };
        Ok(Self { nodes: nodes.collect(), positions, stray, verdicts })
    }

    /// Any deck, even a hidden one: for checks, never for results.
    pub fn node(&self, id: Option<&Id>) -> Option<&Node> {
        self.positions.get(id?).map(|position| &self.nodes[*position])
    }

    pub fn access(&self, id: Option<&Id>) -> &Access {
        self.node(id).map_or(&self.stray, |node| &node.access)
    }

    pub fn hides(&self, id: Option<&Id>) -> bool {
        *self.access(id) == Access::Hidden
    }

    pub fn is_trashed(&self, card: &CardState) -> bool {
        card.trashed || self.node(card.deck_id.as_ref()).is_some_and(|node| node.trashed)
    }

    /// Whether a card belongs in lists and searches.
    pub fn shows(&self, card: &CardState) -> bool {
        !self.hides(card.deck_id.as_ref()) && !self.is_trashed(card)
    }

    /// The decks that are neither hidden nor in the trash.
    pub fn live(&self) -> impl Iterator<Item = &Node> {
        self.nodes.iter().filter(|node| node.is_live())
    }

    pub fn hidden_ids(&self) -> impl Iterator<Item = &Id> {
        self.nodes.iter().filter(|node| node.access == Access::Hidden).map(|node| &node.deck.id)
    }

    /// A deck and all below it, hidden and trashed ones included.
    pub fn family(&self, id: &Id) -> impl Iterator<Item = &Node> {
        self.nodes.iter().filter(move |node| {
            node.deck.id == *id || node.ancestors.iter().any(|at| self.nodes[*at].deck.id == *id)
        })
    }

    pub fn family_ids(&self, id: &Id) -> HashSet<Id> {
        self.family(id).map(|node| node.deck.id.clone()).collect()
    }

    /// A live deck by its id, its path, or the end of its path.
    pub fn find(&self, wanted: &str) -> Result<&Node> {
        if let Some(node) = self.node(Id::parse(wanted).as_ref()) {
            if node.is_live() {
                return Ok(node);
            } else if node.access != Access::Hidden {
                return Err(Error::not_found(format!(
                    "The deck '{}' is in the trash.",
                    node.label
                )));
            }
        }
        let path = fold(wanted);
        let mut found: Vec<_> = self.live().filter(|node| fold(&node.label) == path).collect();
        if found.is_empty() {
            let end = format!("::{path}");
            found = self.live().filter(|node| fold(&node.label).ends_with(&end)).collect();
        }
        match found[..] {
            [node] => Ok(node),
            [] => Err(self.not_found(wanted)),
            _ => Err(Error::invalid(format!(
                "Several decks are called '{wanted}': {}. Give the id.",
                names::some_of(&found.iter().map(|node| node.with_id()).collect::<Vec<_>>())
            ))),
        }
    }

    fn not_found(&self, wanted: &str) -> Error {
        names::not_found("Deck", wanted, self.live().map(|node| node.label.as_str()))
    }
}

impl Node {
    pub fn is_live(&self) -> bool {
        self.access != Access::Hidden && !self.trashed
    }

    fn with_id(&self) -> String {
        format!("'{}' ({})", self.label, self.deck.id)
    }
}
