//! The mirror in memory, ready to be searched.

use std::collections::{BTreeMap, HashMap};

use cardwright_core::names::fold;
use cardwright_core::ranking::Index;
use chrono::DateTime;
use rusqlite::Transaction;
use serde::de::DeserializeOwned;

use super::database;
use crate::api::{Card, Deck, Id, Object, Template};
use crate::markdown::tags;

#[derive(Default)]
pub struct Contents {
    /// Cards and their decks are numbered, so that a search looks nothing up by id.
    pub cards: Vec<Option<Entry>>,
    pub card_numbers: HashMap<Id, usize>,
    pub deck_numbers: HashMap<Option<Id>, usize>,
    pub decks: BTreeMap<Id, Deck>,
    pub templates: HashMap<Id, Template>,
    pub index: Index<usize>,
    identity: i64,
    revision: i64,
}

pub struct Entry {
    pub number: usize,
    pub deck_number: usize,
    pub is_trashed: bool,
    /// Reached through `View::reveal`.
    pub(super) card: Box<Card>,
    /// The text in the form that is compared.
    pub folded: String,
    pub tag_keys: Vec<String>,
    pub created: Option<i64>,
}

impl Entry {
    pub fn id(&self) -> &Id {
        &self.card.id
    }
}

impl Contents {
    /// Takes in whatever any process has stored since the last time.
    pub fn catch_up(&mut self, db: &Transaction) -> rusqlite::Result<()> {
        let status = database::status(db)?;
        if status.identity != self.identity {
            *self = Self { identity: status.identity, ..Self::default() };
        }
        let mut changed =
            db.prepare_cached("select kind, id, json from objects where revision > ?")?;
        let mut rows = changed.query([self.revision])?;
        while let Some(row) = rows.next()? {
            let Some(id) = Id::parse(row.get_ref(1)?.as_str()?) else { continue };
            let json = row.get_ref(2)?.as_str_or_null()?;
            match row.get_ref(0)?.as_str()? {
                Card::COLLECTION => self.set_card(id, parse(json)),
                Deck::COLLECTION => {
                    self.decks.remove(&id);
                    self.decks.extend(parse(json).map(|deck| (id, deck)));
                }
                _ => {
                    self.templates.remove(&id);
                    self.templates.extend(parse(json).map(|template| (id, template)));
                }
            }
        }
        self.revision = status.revision;
        Ok(())
    }

    fn set_card(&mut self, id: Id, card: Option<Card>) {
        let number = *self.card_numbers.entry(id).or_insert_with(|| {
            self.cards.push(None);
            self.cards.len() - 1
        });
        let Some(card) = card else {
            self.index.remove(&number);
            self.cards[number] = None;
            return;
        };
        let text = card.state.text();
        self.index.insert(number, &text);
        let unused = self.deck_numbers.len();
        self.cards[number] = Some(Entry {
            number,
            deck_number: *self.deck_numbers.entry(card.state.deck_id.clone()).or_insert(unused),
            is_trashed: card.state.trashed,
            folded: fold(&text),
            tag_keys: card.tags().iter().map(|tag| tags::key(tag)).collect(),
            created: card.created_at.as_deref().and_then(millis),
            card: Box::new(card),
        });
    }
}

pub fn millis(time: &str) -> Option<i64> {
    DateTime::parse_from_rfc3339(time).ok().map(|time| time.timestamp_millis())
}

fn parse<T: DeserializeOwned>(json: Option<&str>) -> Option<T> {
    serde_json::from_str(json?).ok()
}
