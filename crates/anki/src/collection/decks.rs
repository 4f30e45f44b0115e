//! The decks, each with what the person's rules say of it.

use std::sync::Arc;

use cardwright_core::names::{self, fold};
use cardwright_core::policy::{Access, Policy, Verdicts, protected};
use cardwright_core::{Error, Result};
use cardwright_engine::Lease;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Deserialize;
use serde_json::json;

use super::DeckId;
use super::deck_names::{TRASH, ancestors, clean_name, is_in_trash, original_path};
use super::mirror::{Mirrored, Source};

/// Anki never removes this one: it only empties it and resets its name.
pub const DEFAULT_DECK: DeckId = DeckId(1);

pub(super) struct DeckNames(pub Vec<(DeckId, String, bool)>);

impl Mirrored for DeckNames {
    const SOURCE: Source = Source::Decks;

    fn load(lease: &Lease) -> Result<Self> {
        #[derive(Deserialize)]
        struct Listed {
            entries: Vec<Entry>,
        }
        #[derive(Deserialize)]
        struct Entry {
            id: DeckId,
            name: String,
        }
        let list = |filtered: bool| -> Result<Listed> {
            lease.call("GetDeckNames", json!({"include_filtered": filtered}))
        };
        let normal: FxHashSet<DeckId> = list(false)?.entries.iter().map(|deck| deck.id).collect();
        let all = list(true)?.entries.into_iter();
        Ok(Self(all.map(|deck| (deck.id, deck.name, !normal.contains(&deck.id))).collect()))
    }
}

#[derive(Debug)]
pub struct Deck {
    pub id: DeckId,
    pub name: String,
    pub is_filtered: bool,
    pub in_trash: bool,
    pub access: Access,
    pub parent: Option<DeckId>,
    key: String,
    /// Whether the cards that a filtered deck borrows are hidden while they are in it.
    pub(super) hides_guests: bool,
}

impl Deck {
    pub fn is_visible(&self) -> bool {
        !self.in_trash && !self.is_hidden()
    }

    pub fn is_hidden(&self) -> bool {
        self.access == Access::Hidden
    }

    /// Whether `other` is this deck or lies under it.
    pub fn contains(&self, other: &Deck) -> bool {
        other
            .key
            .strip_prefix(&self.key)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with("::"))
    }
}

pub struct Decks {
    /// Parents come before their children.
    all: Vec<Deck>,
    by_id: FxHashMap<DeckId, usize>,
    by_key: FxHashMap<String, usize>,
    policy: Arc<Policy>,
    pub verdicts: Verdicts,
}

impl Decks {
    pub(super) fn judge(names: &DeckNames, policy: &Arc<Policy>) -> Result<Self> {
        let paths: Vec<_> =
            names.0.iter().map(|(id, name, _)| (id.to_string(), original_path(name))).collect();
        let verdicts = policy.judge_with_trash(&paths, |index| is_in_trash(&names.0[index].1))?;
        // An allowlist of home decks should not have to name each filtered deck as well.
        let is_merely_unlisted =
            |name| !policy.denies(name) && policy.deck_access(name) == Access::Hidden;
        let mut all: Vec<Deck> = (names.0.iter().zip(&verdicts.access))
            .map(|((id, name, is_filtered), access)| Deck {
                id: *id,
                name: name.clone(),
                is_filtered: *is_filtered,
                in_trash: is_in_trash(name),
                access: access.clone(),
                parent: None,
                key: fold(name),
                hides_guests: *access == Access::Hidden && !is_merely_unlisted(name),
            })
            .collect();
        all.sort_by(|a, b| a.key.split("::").cmp(b.key.split("::")));
        let by_key: FxHashMap<_, _> =
            all.iter().enumerate().map(|(index, deck)| (deck.key.clone(), index)).collect();
        for index in 0..all.len() {
            let parent = ancestors(&all[index].key).find_map(|key| by_key.get(key));
            all[index].parent = parent.map(|&parent| all[parent].id);
        }
        let by_id = all.iter().enumerate().map(|(index, deck)| (deck.id, index)).collect();
        Ok(Self { all, by_id, by_key, policy: policy.clone(), verdicts })
    }

    pub(super) fn judged_by(&self, policy: &Arc<Policy>) -> bool {
        Arc::ptr_eq(&self.policy, policy)
    }

    /// Hidden decks and the trash included.
    pub fn all(&self) -> &[Deck] {
        &self.all
    }

    pub fn visible(&self) -> impl Iterator<Item = &Deck> {
        self.all.iter().filter(|deck| deck.is_visible())
    }

    /// A deck and all that lie under it, hidden ones included.
    pub fn subtree<'a>(&'a self, root: &'a Deck) -> impl Iterator<Item = &'a Deck> {
        self.all.iter().filter(|deck| root.contains(deck))
    }

    /// Finds hidden decks too.
    pub fn get(&self, id: DeckId) -> Option<&Deck> {
        self.index_of(id).map(|index| &self.all[index])
    }

    /// A deck's place in `all`.
    pub fn index_of(&self, id: DeckId) -> Option<usize> {
        self.by_id.get(&id).copied()
    }

    pub fn parent_index(&self, deck: &Deck) -> Option<usize> {
        self.index_of(deck.parent?)
    }

    pub fn name_of(&self, id: DeckId) -> &str {
        self.get(id).map_or("", |deck| &deck.name)
    }

    /// Finds hidden decks too.
    pub(super) fn named(&self, name: &str) -> Option<&Deck> {
        self.by_key.get(&fold(name)).map(|&index| &self.all[index])
    }

    /// The visible deck that a caller means. A hidden one reads as a missing one.
    pub fn find(&self, name: &str) -> Result<&Deck> {
        let deck = self.named(&clean_name(name)?).filter(|deck| deck.is_visible());
        deck.ok_or_else(|| match self.policy.check_read() {
            Ok(()) if is_in_trash(name) => Error::not_found(format!(
                "Deck not found: {name}. Deleted cards are out of sight; list_changes shows what \
                 was deleted, and undo_change brings it back."
            )),
            Ok(()) => names::not_found("Deck", name, self.visible().map(|deck| deck.name.as_str())),
            Err(_) => Error::not_found(format!("Deck not found: {name}.")),
        })
    }

    /// The deck that a caller who may read perhaps meant by this new name.
    pub(super) fn misspelt_as(&self, name: &str) -> Option<&Deck> {
        self.policy.check_read().ok()?;
        self.visible().find(|deck| names::is_misspelling(name, &deck.name))
    }

    /// Where notes go that name no deck, or "Default" in a profile that calls it otherwise.
    pub fn name_for_adding<'a>(&'a self, given: Option<&'a str>) -> &'a str {
        let name = given.unwrap_or("Default");
        let is_translated = fold(name) == "default" && self.existing(name).is_none();
        let default = self.get(DEFAULT_DECK).filter(|deck| is_translated && deck.is_visible());
        default.map_or(name, |deck| &deck.name)
    }

    /// For an optional argument, which models often fill with an empty text.
    pub fn find_if_given(&self, name: Option<&str>) -> Result<Option<&Deck>> {
        name.filter(|name| !name.trim().is_empty()).map(|name| self.find(name)).transpose()
    }

    pub fn hides_any(&self) -> bool {
        self.verdicts.access.contains(&Access::Hidden)
    }

    /// Whether any card can be out of sight, by being hidden or in the trash.
    pub(super) fn withholds_any(&self) -> bool {
        self.all.iter().any(|deck| !deck.is_visible())
    }

    /// The access to the deck of this name, or that a new one of this name would have.
    pub(super) fn access_of_name(&self, name: &str) -> Access {
        if let Some(deck) = self.named(name) {
            return deck.access.clone();
        }
        let path = original_path(name);
        let by_name = self.policy.deck_access(path);
        let relatives = [path].into_iter().chain(ancestors(path)).filter_map(|up| self.named(up));
        // A renamed deck keeps its rule, and passes it on, though its name no longer says so.
        let kept = relatives.filter(|deck| deck.access > self.policy.deck_access(&deck.name));
        kept.map(|deck| deck.access.clone()).fold(by_name, Access::max)
    }

    /// Refuses a name under which the rules allow no change, whether or not it is in use.
    pub fn check_editable(&self, name: &str) -> Result<()> {
        match self.access_of_name(name) {
            Access::Editable => Ok(()),
            Access::Protected(rule) => Err(protected(format!("The deck '{name}'"), &rule)),
            Access::Hidden => Err(Error::denied(format!(
                "The deck name '{name}' is closed to you by deck_denylist or deck_allowlist, so \
                 nothing was changed. See get_permissions, and list_decks for the decks you may use."
            ))),
        }
    }

    /// Refuses a name that the denylist closes. One that an allowlist merely omits passes.
    pub fn check_not_denied(&self, name: &str) -> Result<()> {
        let is_hidden = self.named(name).is_some_and(Deck::is_hidden);
        if is_hidden || self.policy.denies(name) { self.check_editable(name) } else { Ok(()) }
    }

    /// Counts hidden decks too.
    pub fn has_name(&self, name: &str) -> bool {
        self.named(name).is_some()
    }

    /// Refuses to carry away or remove a deck while a rule holds anything under it.
    pub fn check_subtree_editable(&self, root: &Deck) -> Result<()> {
        if self.subtree(root).any(|deck| deck.access == Access::Hidden) {
            return Err(holds_hidden(root));
        }
        self.subtree(root).try_for_each(|deck| self.check_editable(&deck.name))
    }

    /// Anki lets no deck lie under a filtered one.
    pub(super) fn check_parents(&self, name: &str) -> Result<()> {
        match ancestors(name).filter_map(|up| self.named(up)).find(|deck| deck.is_filtered) {
            Some(parent) => Err(Error::invalid(format!(
                "'{}' is a filtered deck, which cannot have sub-decks. Choose another name.",
                parent.name
            ))),
            None => Ok(()),
        }
    }

    /// A name that a caller chose for a deck, as Anki will store it.
    pub fn usable_name(&self, name: &str) -> Result<String> {
        let name = clean_name(name)?;
        if is_in_trash(&name) {
            return Err(Error::invalid(format!(
                "'{TRASH}' holds deleted cards. Choose another deck, or use delete_notes."
            )));
        }
        let parent = ancestors(&name).find_map(|up| Some((self.existing(up)?, &name[up.len()..])));
        Ok(parent.map_or(name.clone(), |(parent, rest)| format!("{}{rest}", parent.name)))
    }

    /// The visible deck of a name that `usable_name` gave, if there is one.
    pub fn existing(&self, name: &str) -> Option<&Deck> {
        self.named(name).filter(|deck| deck.is_visible())
    }
}

pub(super) fn holds_hidden(deck: &Deck) -> Error {
    Error::denied(format!(
        "The deck '{}' holds something that deck_denylist or deck_allowlist closes to you, so \
         nothing was changed. Only the person can do this, in Anki.",
        deck.name
    ))
}
