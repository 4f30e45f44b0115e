//! Turning ids or a search into the notes and cards that the rules allow.

use cardwright_core::names::some_of;
use cardwright_core::policy::{Access, protected};
use cardwright_core::{Error, Result};
use schemars::JsonSchema;
use serde::Deserialize;

use super::card::{self, read_cards, read_cards_in_decks};
use super::decks::holds_hidden;
use super::note::{self, read_notes};
use super::visibility::Standing;
use super::{Card, CardId, Deck, DeckId, Decks, Note, NoteId, Session};

const MOST_SELECTED: usize = 500_000;

#[derive(Deserialize, JsonSchema)]
pub struct NoteSelector {
    #[schemars(length(min = 1), extend("x-aliases" = ["note_id", "ids"]))]
    pub note_ids: Option<Vec<NoteId>>,
    /// Anki search, in place of ids
    pub query: Option<String>,
}

impl NoteSelector {
    pub fn of(ids: Vec<NoteId>) -> Self {
        Self { note_ids: Some(ids), query: None }
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct CardSelector {
    #[schemars(length(min = 1), extend("x-aliases" = ["card_id", "ids"]))]
    pub card_ids: Option<Vec<CardId>>,
    /// All cards of these notes
    #[schemars(length(min = 1), extend("x-aliases" = ["note_id"]))]
    pub note_ids: Option<Vec<NoteId>>,
    /// Anki search, in place of ids
    pub query: Option<String>,
}

/// Ids that the assistant may know of, oldest first.
pub struct Readable<Id>(pub(super) Vec<Id>);

impl<Id> std::ops::Deref for Readable<Id> {
    type Target = [Id];

    fn deref(&self) -> &[Id] {
        &self.0
    }
}

/// Notes or cards that a plan may change.
pub struct Writable<T> {
    pub(super) items: Vec<T>,
    /// The notes that the items belong to, if they are cards.
    pub(super) owners: Vec<Note>,
    pub(super) by_query: bool,
    /// Visible matches of a query that a rule protects.
    pub(super) left_out: usize,
    /// Why a query matched nothing, if that can be told.
    pub(super) hint: Option<String>,
}

impl<T> Writable<T> {
    pub(super) fn named(items: Vec<T>, owners: Vec<Note>) -> Self {
        Self { items, owners, by_query: false, left_out: 0, hint: None }
    }

    /// Drops those that the change would leave as they are.
    pub fn only(mut self, changes: impl FnMut(&T) -> bool) -> Self {
        self.items.retain(changes);
        self
    }
}

impl<T> std::ops::Deref for Writable<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.items
    }
}

impl Session<'_> {
    /// In the order of their ids. A hidden or trashed note fails exactly as a missing one does.
    pub fn notes(&self, ids: &[NoteId]) -> Result<Vec<Note>> {
        let notes = self.visible_notes(ids)?;
        all_found("Note", ids, |id| note::among(&notes, id).is_some())?;
        Ok(notes)
    }

    pub fn note(&self, id: NoteId) -> Result<Note> {
        Ok(self.notes(&[id])?.swap_remove(0))
    }

    /// Those of the notes that exist for the assistant, in the order of their ids.
    pub fn visible_notes(&self, ids: &[NoteId]) -> Result<Vec<Note>> {
        self.policy.check_read()?;
        check_size(ids.len())?;
        let decks = self.decks()?;
        let mut notes = read_notes(&self.lease, ids)?;
        notes.retain(|note| note.standing(&decks) == Standing::Live);
        Ok(notes)
    }

    /// The cards, and the notes that they belong to, both in the order of their ids.
    pub fn cards(&self, ids: &[CardId]) -> Result<(Vec<Card>, Vec<Note>)> {
        let (cards, notes) = self.visible_cards(ids)?;
        all_found("Card", ids, |id| card::among(&cards, id).is_some())?;
        Ok((cards, notes))
    }

    /// As `cards`, leaving out those that do not exist for the assistant.
    pub fn visible_cards(&self, ids: &[CardId]) -> Result<(Vec<Card>, Vec<Note>)> {
        check_size(ids.len())?;
        let decks = self.decks()?;
        let mut cards = read_cards(&self.lease, ids)?;
        cards.retain(|card| decks.standing(card.deck, card.home()) == Standing::Live);
        let notes = self.visible_notes(&owner_ids(&cards))?;
        cards.retain(|card| note::among(&notes, card.note_id).is_some());
        Ok((cards, notes))
    }

    /// The cards of visible notes, but for those in the trash.
    pub fn cards_of(&self, notes: &[Note]) -> Result<Vec<Card>> {
        let decks = self.decks()?;
        let places = notes.iter().flat_map(|note| note.cards(&decks));
        read_cards(&self.lease, &places.map(|place| place.card).collect::<Vec<_>>())
    }

    /// Named notes are refused whole if a rule protects one; a query leaves those out.
    pub fn writable_notes(&self, selector: &NoteSelector) -> Result<Writable<Note>> {
        let decks = self.decks()?;
        let check = |note: &Note| self.check_note_editable(&decks, note);
        match one_of("note_ids", &selector.note_ids, &selector.query)? {
            Chosen::Ids(ids) => {
                let notes = self.notes(ids)?;
                notes.iter().try_for_each(check)?;
                Ok(Writable::named(notes, Vec::new()))
            }
            Chosen::Query(query) => {
                let notes = self.visible_notes(&self.search_notes(query)?)?;
                self.matching(query, notes, Vec::new(), |note, _| check(note))
            }
        }
    }

    pub fn writable_cards(&self, selector: &CardSelector) -> Result<Writable<Card>> {
        let decks = self.decks()?;
        let check = |card: &Card, owners: &[Note]| self.check_card_editable(&decks, card, owners);
        let card_ids = match (&selector.card_ids, &selector.note_ids) {
            (Some(_), Some(_)) => {
                return Err(Error::invalid("Give card_ids or note_ids, not both."));
            }
            (None, Some(ids)) => {
                let notes = self.notes(ids)?;
                Some(notes.iter().flat_map(|note| note.cards(&decks)).map(|it| it.card).collect())
            }
            (ids, None) => ids.clone(),
        };
        match one_of("card_ids or note_ids", &card_ids, &selector.query)? {
            Chosen::Ids(ids) => {
                let (cards, owners) = self.cards(ids)?;
                cards.iter().try_for_each(|card| check(card, &owners))?;
                Ok(Writable::named(cards, owners))
            }
            Chosen::Query(query) => {
                let (cards, owners) = self.visible_cards(&self.search_cards(query)?)?;
                self.matching(query, cards, owners, check)
            }
        }
    }

    /// Cards for a plan that only studies them, which a protected deck or tag allows.
    pub fn studiable_cards(&self, ids: &[CardId]) -> Result<Writable<Card>> {
        let (cards, owners) = self.cards(ids)?;
        Ok(Writable::named(cards, owners))
    }

    pub fn writable_cards_of(&self, notes: Writable<Note>) -> Result<Writable<Card>> {
        let Writable { items: owners, by_query, left_out, hint, .. } = notes;
        Ok(Writable { items: self.cards_of(&owners)?, owners, by_query, left_out, hint })
    }

    /// Every card that lies in or belongs to these decks, or a refusal if a rule holds one.
    pub fn writable_cards_in(&self, chosen: &[&Deck]) -> Result<Writable<Card>> {
        let decks = self.decks()?;
        let ids: Vec<DeckId> = chosen.iter().map(|deck| deck.id).collect();
        let cards = read_cards_in_decks(&self.lease, &ids)?;
        let owners = read_notes(&self.lease, &owner_ids(&cards))?;
        for card in &cards {
            let owner = note::among(&owners, card.note_id);
            if owner.is_none_or(|note| note.standing(&decks) == Standing::Hidden) {
                let holder = chosen.iter().find(|deck| [card.deck, card.home()].contains(&deck.id));
                return Err(holds_hidden(holder.unwrap_or(&chosen[0])));
            }
            // A filtered deck only borrows its cards, so sending them home harms none.
            if ids.contains(&card.home()) {
                self.check_card_editable(&decks, card, &owners)?;
            }
        }
        Ok(Writable::named(cards, owners))
    }

    /// The cards in the trash that are neither hidden nor protected.
    pub fn trashed_cards(&self) -> Result<Writable<Card>> {
        let decks = self.decks()?;
        let trash = decks.all().iter().filter(|deck| deck.in_trash).map(|deck| deck.id);
        let mut cards = read_cards_in_decks(&self.lease, &trash.collect::<Vec<_>>())?;
        let mut owners = read_notes(&self.lease, &owner_ids(&cards))?;
        owners.retain(|note| note.standing(&decks) != Standing::Hidden);
        cards.retain(|card| {
            decks.standing(card.deck, card.home()) == Standing::Trashed
                && note::among(&owners, card.note_id).is_some()
        });
        let visible = cards.len();
        owners.retain(|note| self.check_note_editable(&decks, note).is_ok());
        cards.retain(|card| note::among(&owners, card.note_id).is_some());
        Ok(Writable { left_out: visible - cards.len(), ..Writable::named(cards, owners) })
    }

    fn matching<T>(
        &self,
        query: &str,
        mut items: Vec<T>,
        owners: Vec<Note>,
        check: impl Fn(&T, &[Note]) -> Result<()>,
    ) -> Result<Writable<T>> {
        let visible = items.len();
        items.retain(|item| check(item, &owners).is_ok());
        let hint = if visible == 0 { self.explain_no_match(query)? } else { None };
        Ok(Writable { left_out: visible - items.len(), items, owners, by_query: true, hint })
    }

    /// A note's text is shared by its cards, so a rule on any of them protects it.
    pub(super) fn check_note_editable(&self, decks: &Decks, note: &Note) -> Result<()> {
        self.check_tags_unprotected(note)?;
        let subject = format_args!("Note {}", note.id);
        note.places.iter().try_for_each(|place| check_home(decks, place.home, subject))
    }

    pub(super) fn check_card_editable(
        &self,
        decks: &Decks,
        card: &Card,
        owners: &[Note],
    ) -> Result<()> {
        note::among(owners, card.note_id)
            .map_or(Ok(()), |note| self.check_tags_unprotected(note))?;
        check_home(decks, card.home(), format_args!("Card {}", card.id))
    }

    fn check_tags_unprotected(&self, note: &Note) -> Result<()> {
        match note.content.tags.iter().find_map(|tag| self.policy.tag_rule(tag)) {
            Some(rule) => Err(protected(format!("Note {}", note.id), &rule)),
            None => Ok(()),
        }
    }
}

fn check_home(decks: &Decks, home: DeckId, subject: std::fmt::Arguments) -> Result<()> {
    match decks.get(home).map(|deck| &deck.access) {
        Some(Access::Protected(rule)) => Err(protected(subject, rule)),
        _ => Ok(()),
    }
}

enum Chosen<'a, Id> {
    Ids(&'a [Id]),
    Query(&'a str),
}

fn one_of<'a, Id>(
    key: &str,
    ids: &'a Option<Vec<Id>>,
    query: &'a Option<String>,
) -> Result<Chosen<'a, Id>> {
    // Models fill unused arguments with "", which as a search would select everything.
    match (ids, query.as_deref().filter(|query| !query.trim().is_empty())) {
        (Some(ids), None) => Ok(Chosen::Ids(ids)),
        (None, Some(query)) => Ok(Chosen::Query(query)),
        _ => Err(Error::invalid(format!(
            "Give either {key} or query, such as \"deck:Spanish tag:verb\" (\"deck:*\" is everything)."
        ))),
    }
}

pub(super) fn owner_ids(cards: &[Card]) -> Vec<NoteId> {
    cards.iter().map(|card| card.note_id).collect()
}

pub(super) fn all_found<Id: Copy + ToString>(
    kind: &str,
    ids: &[Id],
    is_found: impl Fn(Id) -> bool,
) -> Result<()> {
    let missing: Vec<Id> = ids.iter().copied().filter(|&id| !is_found(id)).collect();
    if missing.is_empty() {
        return Ok(());
    }
    let source = if kind == "Card" { "get_cards_for_note" } else { "search_notes" };
    Err(Error::not_found(format!(
        "{kind} not found: {}. {source} gives current ids.",
        some_of(&missing)
    )))
}

fn check_size(count: usize) -> Result<()> {
    if count <= MOST_SELECTED {
        return Ok(());
    }
    Err(Error::invalid(format!(
        "That selects {count} notes or cards, and one call can take {MOST_SELECTED}. Go deck by deck."
    )))
}
