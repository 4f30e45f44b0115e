//! Deleting, which moves cards to the trash.
//!
//! Really deleting and later importing again would break sync, as Anki can mark an id as deleted
//! only once. A deck of suspended cards syncs like any other, and can be recovered on any device.

use std::collections::BTreeSet;

use cardwright_core::Result;
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::json;

use super::{Plan, Step};
use crate::collection::visibility::Standing;
use crate::collection::{
    Card, CardId, Deck, DeckId, Decks, Note, NoteId, Session, TRASH, id_list, original_path, queue,
};

impl Plan {
    /// The cards must have been declared with `touch_cards`.
    pub fn trash(&mut self, decks: &Decks, mut cards: Vec<Card>) {
        for card in &mut cards {
            let name = match decks.name_of(card.home()) {
                "" => TRASH.to_owned(),
                path => format!("{TRASH}::{path}"),
            };
            let bin = decks.named(&name).map_or_else(|| self.new_deck(&name, None), |deck| deck.id);
            card.settle_in(bin);
            card.queue = queue::SUSPENDED;
        }
        self.step(Step::PutCards(cards));
    }

    /// Takes notes from `trashed_notes` back to the decks that they came from.
    pub fn bring_back(
        &mut self,
        session: &Session,
        notes: &BTreeSet<NoteId>,
        stays_suspended: impl Fn(&Card) -> bool,
    ) -> Result<()> {
        if notes.is_empty() {
            return Ok(());
        }
        let decks = session.decks()?;
        let mut trashed = session.trashed_cards()?.only(|card| notes.contains(&card.note_id));
        trashed.left_out = 0;
        let mut cards = trashed.to_vec();
        let ids = self.touch_cards(trashed);
        let bins: BTreeSet<DeckId> = cards.iter().map(Card::home).collect();
        let mut homes = FxHashMap::default();
        for &bin in &bins {
            let path = Some(original_path(decks.name_of(bin))).filter(|path| !path.is_empty());
            homes.insert(bin, self.destination(session, path.unwrap_or("Default"))?);
        }
        for card in &mut cards {
            card.settle_in(homes[&card.home()]);
            card.queue = if stays_suspended(card) { queue::SUSPENDED } else { card.active_queue() };
        }
        self.step(Step::PutCards(cards));
        let is_left = |deck: &&Deck| {
            deck.in_trash
                && bins.iter().filter_map(|&bin| decks.get(bin)).any(|bin| deck.contains(bin))
        };
        let left = decks.all().iter().filter(is_left).collect();
        self.remove_emptied(session, left, |id| ids.binary_search(&id).is_ok(), &[]).map(drop)
    }

    /// Removes those of the decks that no card or deck will be left in, once the cards that
    /// `leaves` names and the decks `moved_away` have gone. Gives the decks that have to stay.
    pub fn remove_emptied<'a>(
        &mut self,
        session: &Session,
        candidates: Vec<&'a Deck>,
        leaves: impl Fn(CardId) -> bool,
        moved_away: &[&Deck],
    ) -> Result<Vec<&'a Deck>> {
        if candidates.is_empty() {
            return Ok(candidates);
        }
        let decks = session.decks()?;
        let ids: Vec<DeckId> = candidates.iter().map(|deck| deck.id).collect();
        let cards = crate::collection::card::read_cards_in_decks(&session.lease, &ids)?;
        let staying = cards.iter().filter(|card| !leaves(card.id));
        let mut used: FxHashSet<DeckId> =
            staying.flat_map(|card| [card.deck, card.home()]).collect();
        used.extend(self.destinations(&decks));
        let is_needed = |deck: &Deck| {
            let kept = !ids.contains(&deck.id) || used.contains(&deck.id);
            kept && !moved_away.iter().any(|moved| moved.contains(deck))
        };
        let (kept, emptied): (Vec<_>, Vec<_>) =
            candidates.into_iter().partition(|deck| decks.subtree(deck).any(is_needed));
        for deck in &emptied {
            self.touch_deck(session, deck)?;
        }
        self.step(Step::RemoveDecks(emptied.iter().map(|deck| deck.id).collect()));
        Ok(kept)
    }
}

impl Session<'_> {
    /// The notes that lie wholly in the trash and may be taken out of it.
    pub fn trashed_notes(&self) -> Result<Vec<Note>> {
        let (decks, trashed) = (self.decks()?, self.trashed_cards()?);
        let is_free = |note: &Note| {
            note.standing(&decks) == Standing::Trashed
                && self.check_note_editable(&decks, note).is_ok()
        };
        Ok(trashed.owners.into_iter().filter(is_free).collect())
    }

    /// Those of the cards that were deleted once before, or whose note was, and came back with an
    /// import. Deleting one again would make every later sync fail its check.
    pub fn deleted_before(&self, cards: &[Card]) -> Result<FxHashSet<CardId>> {
        const CARD_GRAVE: u8 = 0;
        const NOTE_GRAVE: u8 = 1;
        let sql = "select id from cards where id in (select value from json_each(?1))
                   and (exists (select 1 from graves where oid = cards.id and type = ?2)
                     or exists (select 1 from graves where oid = cards.nid and type = ?3))";
        let ids: Vec<CardId> = cards.iter().map(|card| card.id).collect();
        let rows: Vec<(CardId,)> =
            self.lease.query(sql, &[id_list(&ids), json!(CARD_GRAVE), json!(NOTE_GRAVE)])?;
        Ok(rows.into_iter().map(|(id,)| id).collect())
    }
}
