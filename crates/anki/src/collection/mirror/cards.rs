//! What counting and statistics need to know of every card.

use std::sync::Arc;

use cardwright_core::Result;
use serde::Deserialize;

use super::{Need, Row, Rows, Source};
use crate::collection::card::IN_DECKS;
use crate::collection::{CardId, Deck, DeckId, NoteId, Session};

pub type CardTable = Rows<BriefCard>;

#[derive(Debug, Clone, Copy, Deserialize)]
pub struct BriefCard {
    pub id: CardId,
    pub note_id: NoteId,
    /// Where it is now, which may be a filtered deck.
    pub deck: DeckId,
    pub home: DeckId,
    /// As in its home deck: a position, a day number or a time, by the card's type.
    pub due: i32,
    /// As in the deck that it is in now.
    pub due_here: i32,
    pub interval: i32,
    pub lapses: u16,
    pub kind: i8,
    pub queue: i8,
}

impl Row for BriefCard {
    const SOURCE: Source = Source::Cards;
    // Old or imported collections can hold fractions and huge values in these columns.
    const SELECT: &'static str = "select id, nid, did, iif(odid, odid, did),
        max(min(cast(iif(odid and odue and queue not in (1, 4), odue, due) as int), 2147483647), -2147483648),
        max(min(cast(due as int), 2147483647), -2147483648),
        max(min(cast(ivl as int), 2147483647), 0), max(min(cast(lapses as int), 65535), 0),
        type, queue from cards";

    fn id(&self) -> i64 {
        self.id.0
    }
}

impl Session<'_> {
    /// At least the cards of this deck and its sub-decks, or else all, hidden ones included.
    pub fn cards_under(&self, deck: Option<&Deck>) -> Result<Arc<CardTable>> {
        // On a new day this unburies cards.
        self.today()?;
        let Some(deck) = deck else { return self.mirrored() };
        let ids = Vec::from_iter(self.decks()?.subtree(deck).map(|deck| deck.id));
        self.mirror().cards(&self.lease, Need::CardsOfDeck, IN_DECKS, &ids)
    }
}
