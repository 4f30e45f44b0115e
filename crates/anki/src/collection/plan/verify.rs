//! The check that every plan passes just before it is previewed or applied.

use cardwright_core::names::{fold, some_of};
use cardwright_core::policy::Access;
use cardwright_core::{Error, Result};
use rustc_hash::FxHashSet;
use serde_json::Value;

use super::{Plan, Step, deck_id, deck_name, filtered_destination};
use crate::collection::card::{self, read_cards, read_cards_in_decks};
use crate::collection::deck_names::{ancestors, is_in_trash};
use crate::collection::note::{self, read_notes};
use crate::collection::presets::Presets;
use crate::collection::select::all_found;
use crate::collection::visibility::Standing;
use crate::collection::{Card, DeckId, Decks, Note, Session};

impl Session<'_> {
    pub fn verify(&self, plan: &Plan) -> Result<()> {
        self.policy.check_write()?;
        let decks = self.decks()?;
        if !plan.is_fresh {
            self.check_unchanged(&decks, plan)?;
        }
        self.check_touched(&decks, plan)?;
        for new in &plan.new_decks {
            // An allowed deck can lie under one that is not, which then comes back with it.
            let is_parent = || {
                plan.new_decks.iter().any(|other| ancestors(&other.name).any(|up| up == new.name))
            };
            if !(new.former.is_some() && (is_in_trash(&new.name) || is_parent())) {
                decks.check_editable(&new.name)?;
            }
            decks.check_parents(&new.name)?;
            if let Some(deck) = decks.named(&new.name).filter(|deck| deck.is_filtered) {
                return Err(filtered_destination(deck));
            }
        }
        plan.steps.iter().try_for_each(|step| self.check_step(&decks, plan, step))
    }

    fn check_unchanged(&self, decks: &Decks, plan: &Plan) -> Result<()> {
        let mut changes = Vec::new();
        let is_as_read = plan.read_after.is_some() && plan.read_after == self.stamp().bookmark();
        let in_doubt = plan.touched_notes().filter(|_| !is_as_read);
        let notes = read_notes(&self.lease, &Vec::from_iter(in_doubt.map(|note| note.id)))?;
        for planned in plan.touched_notes() {
            let now = if is_as_read { Some(planned) } else { note::among(&notes, planned.id) };
            let what = match now.filter(|note| note.standing(decks) != Standing::Hidden) {
                None => "is gone",
                Some(now) if now.content != planned.content => "was edited",
                Some(now) if sorted_places(now) != sorted_places(planned) => {
                    "had cards moved, added or removed"
                }
                Some(_) => continue,
            };
            changes.push(format!("note {} {what}", planned.id));
        }
        if changes.is_empty() && !is_as_read {
            let ids: Vec<_> = plan.cards.iter().map(|card| card.id).collect();
            let cards = read_cards(&self.lease, &ids)?;
            let moved_on =
                plan.cards.iter().filter(|card| card::among(&cards, card.id) != Some(card));
            changes
                .extend(moved_on.map(|card| format!("card {} was reviewed or changed", card.id)));
        }
        for planned in &plan.decks {
            let id = deck_id(planned);
            if decks.get(id).is_none() || self.read_deck(id)? != *planned {
                changes.push(format!("deck '{}' was changed or removed", deck_name(planned)));
            }
        }
        let renamed =
            plan.destination_names.iter().filter(|(id, name)| decks.name_of(**id) != *name);
        changes.extend(renamed.map(|(_, name)| format!("deck '{name}' was renamed or removed")));
        for planned in &plan.presets {
            if Presets::load(self)?.now(planned) != Some(planned) {
                changes.push(format!("preset {} was changed or removed", planned["name"]));
            }
        }
        if changes.is_empty() { Ok(()) } else { Err(outdated(some_of(&changes))) }
    }

    fn check_touched(&self, decks: &Decks, plan: &Plan) -> Result<()> {
        let hidden = plan.touched_notes().filter(|note| note.standing(decks) == Standing::Hidden);
        all_found("Note", &hidden.map(|note| note.id).collect::<Vec<_>>(), |_| false)?;
        if plan.is_study {
            return Ok(());
        }
        plan.notes.iter().try_for_each(|note| self.check_note_editable(decks, note))?;
        // A filtered deck only borrows cards, so sending them home, or back, changes none.
        let changed_decks: Vec<DeckId> = plan.decks.iter().map(deck_id).collect();
        let is_sent_home = |card: &Card| {
            card.is_filtered()
                && changed_decks.contains(&card.deck)
                && !changed_decks.contains(&card.home())
        };
        let put = plan.steps.iter().flat_map(|step| match step {
            Step::PutCards(cards) => &cards[..],
            _ => &[],
        });
        let is_only_lent = |new: &&Card| {
            card::among(&plan.cards, new.id).is_some_and(|now| now.at_home() == new.at_home())
        };
        let lent: FxHashSet<_> = put.filter(is_only_lent).map(|card| card.id).collect();
        let mut own =
            plan.cards.iter().filter(|card| !is_sent_home(card) && !lent.contains(&card.id));
        own.try_for_each(|card| self.check_card_editable(decks, card, &plan.owners))
    }

    fn check_step(&self, decks: &Decks, plan: &Plan, step: &Step) -> Result<()> {
        let policy = &self.policy;
        let check_tags = |tags: &[String]| tags.iter().try_for_each(|tag| policy.check_tag(tag));
        match step {
            Step::AddNotes(notes) => {
                let note_types = self.note_types()?;
                for note in notes {
                    let note_type = note_types.get(note.content.note_type)?;
                    policy.check_note_type(&note_type.name)?;
                    check_tags(&note.content.tags)?;
                    let planned = plan.field_names.get(&note_type.id);
                    if planned.is_some_and(|names| *names != note_type.fields)
                        || note_type.fields.len() != note.content.fields.len()
                    {
                        return Err(outdated(format!("the fields of '{}'", note_type.name)));
                    }
                }
                check_destinations(decks, plan, notes.iter().map(|note| note.deck))
            }
            Step::EditNotes(edits) => edits.iter().try_for_each(|(_, new)| check_tags(&new.tags)),
            Step::AddTags(_, tags) | Step::RemoveTags(_, tags) => check_tags(tags),
            Step::MoveCards(_, deck) => {
                self.require_current_scheduler()?;
                check_destinations(decks, plan, [*deck])
            }
            Step::PutCards(cards) => {
                let moved = cards.iter().filter(|card| {
                    card::among(&plan.cards, card.id).is_none_or(|now| now.home() != card.home())
                });
                let homes: FxHashSet<DeckId> = moved.map(|card| card.home()).collect();
                if homes.iter().any(|&home| is_in_trash(plan.deck_name(decks, home))) {
                    policy.check_delete()?;
                }
                check_destinations(decks, plan, homes)
            }
            Step::DestroyCards(_) => policy.check_delete(),
            Step::PutDeck(message) => check_put_deck(decks, plan, message),
            Step::PutPreset(message) => Presets::load(self)?
                .check_editable(decks, message["id"].as_i64().unwrap_or_default()),
            Step::RemoveDecks(ids) => self.check_remove_decks(decks, plan, ids),
            Step::AddNoteType(message) => {
                policy.check_create_note_type()?;
                let name = message["name"].as_str().unwrap_or_default();
                match self.note_types()?.named(name) {
                    Some(taken) => Err(Error::conflict(format!(
                        "A note type named '{}' already exists. Use it, or choose another name.",
                        taken.name
                    ))),
                    None => Ok(()),
                }
            }
            Step::PutNoteType { before, after } => self.check_put_note_type(decks, before, after),
            Step::ImportPackage(package) => {
                package.check(self, decks, plan)?;
                check_destinations(decks, plan, package.decks.iter().copied())
            }
            Step::ForgetTag(_)
            | Step::Call(..)
            | Step::Export(..)
            | Step::AddReviews(_)
            | Step::RemoveReviews(_) => Ok(()),
        }
    }

    fn check_remove_decks(&self, decks: &Decks, plan: &Plan, ids: &[DeckId]) -> Result<()> {
        let removed = || ids.iter().filter_map(|&id| decks.get(id));
        for deck in removed().filter(|deck| !deck.in_trash) {
            self.policy.check_delete()?;
            decks.check_editable(&deck.name)?;
        }
        if plan.is_fresh {
            return Ok(());
        }
        let is_planned = |id: DeckId| plan.decks.iter().any(|message| deck_id(message) == id);
        let mut children =
            decks.all().iter().filter(|deck| deck.parent.is_some_and(|up| ids.contains(&up)));
        let cards = read_cards_in_decks(&self.lease, ids)?;
        if children.any(|deck| !is_planned(deck.id))
            || cards.iter().any(|card| card::among(&plan.cards, card.id).is_none())
        {
            return Err(outdated("cards or sub-decks were added to a deck that is to be deleted"));
        }
        Ok(())
    }
}

fn check_destinations(
    decks: &Decks,
    plan: &Plan,
    ids: impl IntoIterator<Item = DeckId>,
) -> Result<()> {
    for id in ids.into_iter().filter(|id| id.0 > 0).collect::<FxHashSet<_>>() {
        match decks.get(id) {
            Some(deck) if plan.is_fresh || deck.access != Access::Hidden => {
                decks.check_editable(&deck.name)?
            }
            _ => return Err(outdated("the deck that the cards were to go to is gone")),
        }
    }
    Ok(())
}

fn check_put_deck(decks: &Decks, plan: &Plan, message: &Value) -> Result<()> {
    let deck = decks.get(deck_id(message)).ok_or_else(|| outdated("the deck is gone"))?;
    let name = deck_name(message);
    if name == deck.name {
        return if plan.is_study { Ok(()) } else { decks.check_editable(name) };
    }
    decks.check_subtree_editable(deck)?;
    for moved in decks.subtree(deck) {
        let below = moved.name.split("::").skip(deck.name.split("::").count());
        decks.check_editable(&[name].into_iter().chain(below).collect::<Vec<_>>().join("::"))?;
    }
    decks.check_parents(name)?;
    if decks.named(name).is_some_and(|taken| taken.id != deck.id) {
        return Err(Error::conflict(format!(
            "A deck named '{name}' already exists. Choose another name, or merge the two with \
             move_notes."
        )));
    }
    if fold(name).starts_with(&format!("{}::", fold(&deck.name))) {
        return Err(Error::invalid(format!(
            "'{}' cannot be moved under itself. Make '{name}' with move_notes instead.",
            deck.name
        )));
    }
    Ok(())
}

fn sorted_places(note: &Note) -> Vec<(i64, DeckId, DeckId)> {
    let mut places: Vec<_> = note.places.iter().map(|at| (at.card.0, at.deck, at.home)).collect();
    places.sort_unstable();
    places
}

pub(super) fn outdated(what: impl std::fmt::Display) -> Error {
    Error::conflict(format!(
        "Nothing was applied, because things changed since the preview: {what}. Preview it again."
    ))
}
