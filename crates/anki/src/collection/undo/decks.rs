//! Undoing changes to decks.

use std::collections::BTreeSet;

use cardwright_core::Result;
use cardwright_core::policy::Access;
use serde_json::{Value, json};

use super::{Undo, back};
use crate::collection::deck_names::ancestors;
use crate::collection::plan::{Change, Step, deck_id, deck_name};
use crate::collection::presets::Presets;
use crate::collection::{Card, Deck, DeckId};

const DAILY_COUNTS: [&str; 4] =
    ["new_studied", "review_studied", "learning_studied", "milliseconds_studied"];

impl<'a> Undo<'a> {
    /// The deck that a recorded one is today.
    fn present(&self, id: DeckId, name: &str) -> Option<&'a Deck> {
        self.surviving(id).or_else(|| self.decks.named(&self.present_name(name)))
    }

    /// The deck itself, or the one that an undo made in its place.
    fn surviving(&self, id: DeckId) -> Option<&'a Deck> {
        let successors = &self.record.successors;
        let line = std::iter::successors(Some(id), |id| successors.get(id).copied());
        line.take(successors.len() + 1).find_map(|id| self.decks.get(id))
    }

    /// A recorded name, under what its nearest surviving parent is called today.
    fn present_name(&self, name: &str) -> String {
        let parent = |up: &str| self.surviving(*self.record.parents.get(up)?);
        let renamed = ancestors(name)
            .find_map(|up| Some(format!("{}{}", parent(up)?.name, &name[up.len()..])));
        renamed.unwrap_or_else(|| name.to_owned())
    }

    pub(super) fn present_id(&self, id: DeckId) -> DeckId {
        let name = self.record.deck_names.get(&id).map_or("", String::as_str);
        let present = self.present(id, name).map(|deck| deck.id);
        self.plan.successors.get(&id).copied().or(present).unwrap_or(id)
    }

    /// An ordinary deck for cards that were in this one, made again by name if it is gone.
    pub(super) fn home_for(&mut self, id: DeckId) -> DeckId {
        let present = self.present_id(id);
        if present.is_planned() || self.decks.get(present).is_some_and(|deck| !deck.is_filtered) {
            return present;
        }
        let name = self.record.deck_names.get(&id).filter(|name| !name.is_empty());
        let made =
            self.plan.new_deck(&self.present_name(name.map_or("Default", String::as_str)), None);
        self.plan.successors.insert(id, made);
        made
    }

    pub(super) fn restore_presets(&mut self) -> Result<()> {
        for change in &self.record.presets {
            let Change(Some(before), Some(after)) = change else { continue };
            let presets = Presets::load(self.session)?;
            match presets.now(after).and_then(|now| Some((now, merge_back(before, after, now)?))) {
                Some((now, restored)) if restored == *now => {}
                Some((now, restored)) => self.plan.put_preset(now, restored),
                None => self.conflicts.push(format!("the preset {} was changed", after["name"])),
            }
        }
        Ok(())
    }

    pub(super) fn restore_decks(&mut self) -> Result<()> {
        for change in &self.record.decks {
            let Change(Some(before), after) = change else { continue };
            let name = deck_name(after.as_ref().unwrap_or(before));
            match (after, self.present(deck_id(before), name)) {
                (None, None) => {
                    let id = self.plan.new_deck(&self.present_name(name), Some(before.clone()));
                    self.plan.successors.insert(deck_id(before), id);
                }
                (None, Some(deck)) => self.restore_settings(deck, before)?,
                (Some(after), Some(deck)) => {
                    let now = self.session.read_deck(deck.id)?;
                    match reversed(before, after, &now, self.has_progress_to_restore()) {
                        Some(message) if message == now => {}
                        Some(message) => {
                            self.plan.touch_deck(self.session, deck)?;
                            self.plan.step(Step::PutDeck(message));
                        }
                        None => {
                            self.conflicts.push(format!("the deck '{}' was changed", deck.name))
                        }
                    }
                }
                (Some(_), None) if !self.record.is_study => {
                    self.conflicts.push(format!("the deck '{name}' was deleted"));
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// A deleted deck's name can be in use again, by a bare deck that another undo made for cards.
    fn restore_settings(&mut self, deck: &Deck, before: &Value) -> Result<()> {
        let bare: Value = self.session.lease.call("NewDeck", json!({}))?;
        let mut message = self.session.read_deck(deck.id)?;
        if !deck.in_trash
            && message["normal"] == bare["normal"]
            && before["normal"].is_object()
            && before["normal"] != bare["normal"]
        {
            message["normal"] = before["normal"].clone();
            self.plan.touch_deck(self.session, deck)?;
            self.plan.step(Step::PutDeck(message));
        }
        Ok(())
    }

    /// Removes the decks that the change made and those of the trash, where they end up empty.
    pub(super) fn remove_added_decks(&mut self) -> Result<()> {
        let (mut candidates, mut renamed) = (Vec::new(), Vec::new());
        for Change(before, after) in &self.record.decks {
            let Some(after) = after else { continue };
            let Some(deck) = self.present(deck_id(after), deck_name(after)) else { continue };
            if let Some(before) = before {
                renamed.extend((deck_name(before) != deck.name).then_some(deck));
            } else if !deck.in_trash && deck.access == Access::Editable {
                let now = self.session.read_deck(deck.id)?;
                let is_as_made =
                    ["name", "normal", "filtered"].iter().all(|key| now[key] == after[key]);
                if is_as_made && self.session.policy.check_delete().is_ok() {
                    candidates.push(deck);
                } else {
                    self.keep(deck);
                }
            }
        }
        let placed = self.cards.iter().filter(|card| self.placed.contains(&card.id));
        let homes: BTreeSet<DeckId> = placed.map(Card::home).collect();
        let left: Vec<&Deck> = homes.into_iter().filter_map(|id| self.decks.get(id)).collect();
        let is_left = |bin: &&Deck| bin.in_trash && left.iter().any(|deck| bin.contains(deck));
        candidates.extend(self.decks.all().iter().filter(is_left));

        let leaves = |id| self.placed.contains(&id);
        let kept = self.plan.remove_emptied(self.session, candidates, leaves, &renamed)?;
        kept.into_iter().filter(|deck| !deck.in_trash).for_each(|deck| self.keep(deck));
        Ok(())
    }

    fn keep(&mut self, deck: &Deck) {
        self.plan.notice(format!(
            "The deck '{}' stays, as it is in use or may not be deleted.",
            deck.name
        ));
    }
}

fn reversed(before: &Value, after: &Value, now: &Value, undoes_rating: bool) -> Option<Value> {
    let mut message = now.clone();
    for key in ["name", "normal", "filtered"].into_iter().filter(|key| now.get(key).is_some()) {
        message[key] = merge_back(&before[key], &after[key], &now[key])?;
    }
    // Today's counts are shared with every other review, so only this change's part is taken off.
    let day = |deck: &Value| deck["common"]["last_day_studied"].as_i64();
    if undoes_rating && day(now) == day(after) {
        for key in DAILY_COUNTS {
            let count =
                |deck: &Value| deck["common"][key].as_i64().filter(|_| day(deck) == day(now));
            let [before, after, now] = [before, after, now].map(|deck| count(deck).unwrap_or(0));
            message["common"][key] = json!(now - (after - before));
        }
    }
    Some(message)
}

/// `back` for every value in one of Anki's messages, so that edits to different ones coexist.
pub fn merge_back(before: &Value, after: &Value, now: &Value) -> Option<Value> {
    let (Value::Object(old), Value::Object(new), Value::Object(present)) = (before, after, now)
    else {
        return back(before, after, now).cloned();
    };
    let mut merged = present.clone();
    for key in old.keys().chain(new.keys()) {
        match merge_back(&before[key], &after[key], &now[key])? {
            Value::Null => merged.shift_remove(key),
            value => merged.insert(key.clone(), value),
        };
    }
    Some(Value::Object(merged))
}
