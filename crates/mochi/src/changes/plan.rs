//! What a change to the account consists of.

use cardwright_core::names::counted;
use serde::{Deserialize, Serialize};

use crate::api::{Card, CardState, Deck, DeckState, Id};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Plan {
    /// No two concern the same card or deck.
    pub steps: Vec<Step>,
    /// An undo takes a card out of study by archiving it, should Mochi refuse to trash it.
    pub is_undo: bool,
}

/// What the journal keeps of a change.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Record {
    pub done: Vec<Step>,
    /// About to be sent, or sent without an answer.
    pub in_doubt: Vec<Step>,
    /// When the first of those in doubt was taken up, in milliseconds since 1970.
    pub doubt_since: i64,
}

/// One request's worth of change. What is created has an id only once it exists.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(tag = "step", rename_all = "snake_case", deny_unknown_fields)]
pub enum Step {
    CreateCard { id: Option<Id>, state: CardState },
    EditCard { id: Id, before: CardState, after: CardState, upload: Option<Upload> },
    DestroyCard { id: Id, before: CardState },
    CreateDeck { id: Option<Id>, state: DeckState },
    EditDeck { id: Id, before: DeckState, after: DeckState, held: Holdings },
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Upload {
    pub name: String,
    pub mime: String,
    pub base64: String,
}

/// What was in a deck, and not in the trash, when the deck went there.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Holdings {
    pub cards: Vec<Id>,
    pub subdecks: Vec<Id>,
}

impl From<Vec<Step>> for Plan {
    fn from(steps: Vec<Step>) -> Self {
        Self { steps, is_undo: false }
    }
}

impl Holdings {
    pub fn describe(&self) -> String {
        let subdecks = counted(self.subdecks.len(), "subdeck");
        format!("{} and {subdecks}", counted(self.cards.len(), "card"))
    }
}

impl Step {
    pub fn edit_card(card: &Card, edit: impl FnOnce(&mut CardState)) -> Self {
        let mut after = card.state.clone();
        edit(&mut after);
        Self::card_becomes(card, after)
    }

    pub fn card_becomes(card: &Card, after: CardState) -> Self {
        Self::EditCard { id: card.id.clone(), before: card.state.clone(), after, upload: None }
    }

    pub fn deck_becomes(deck: &Deck, after: DeckState, held: Holdings) -> Self {
        Self::EditDeck { id: deck.id.clone(), before: deck.state.clone(), after, held }
    }

    pub fn id(&self) -> Option<&Id> {
        match self {
            Self::CreateCard { id, .. } | Self::CreateDeck { id, .. } => id.as_ref(),
            Self::EditCard { id, .. }
            | Self::DestroyCard { id, .. }
            | Self::EditDeck { id, .. } => Some(id),
        }
    }

    pub fn card_id(&self) -> Option<&Id> {
        self.id().filter(|_| !self.concerns_a_deck())
    }

    pub fn concerns_a_deck(&self) -> bool {
        matches!(self, Self::CreateDeck { .. } | Self::EditDeck { .. })
    }

    pub fn changes_anything(&self) -> bool {
        match self {
            Self::EditCard { before, after, upload, .. } => before != after || upload.is_some(),
            Self::EditDeck { before, after, .. } => before != after,
            _ => true,
        }
    }

    /// The decks that the step reaches into.
    pub fn decks(&self) -> Vec<Option<&Id>> {
        match self {
            Self::CreateCard { state, .. } | Self::DestroyCard { before: state, .. } => {
                vec![state.deck_id.as_ref()]
            }
            Self::EditCard { before, after, .. } => {
                vec![before.deck_id.as_ref(), after.deck_id.as_ref()]
            }
            Self::CreateDeck { .. } | Self::EditDeck { .. } => vec![self.id()],
        }
    }

    /// As the journal keeps it. Undoing leaves a file in place, so its bytes are not needed.
    pub fn without_upload(&self) -> Self {
        let mut step = self.clone();
        if let Self::EditCard { upload, .. } = &mut step {
            *upload = None;
        }
        step
    }
}
