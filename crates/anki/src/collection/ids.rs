//! Anki's ids, kept apart by type.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

macro_rules! id {
    ($name:ident) => {
        #[derive(
            Debug,
            Clone,
            Copy,
            Default,
            PartialEq,
            Eq,
            PartialOrd,
            Ord,
            Hash,
            Serialize,
            Deserialize,
            JsonSchema,
        )]
        #[serde(transparent)]
        pub struct $name(pub i64);

        impl std::fmt::Display for $name {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                self.0.fmt(formatter)
            }
        }
    };
}

id!(NoteId);
id!(CardId);
id!(DeckId);
id!(NoteTypeId);

/// Any number of ids as the one argument of `in (select value from json_each(?))`.
pub fn id_list(ids: &[impl Serialize]) -> Value {
    Value::String(serde_json::to_string(ids).unwrap_or_default())
}

impl DeckId {
    /// Stands for a deck that a plan has yet to make. Anki's own ids are positive.
    pub fn planned(index: usize) -> Self {
        Self(-1 - index as i64)
    }

    pub fn planned_index(self) -> Option<usize> {
        usize::try_from(-1 - self.0).ok()
    }

    pub fn is_planned(self) -> bool {
        self.0 < 0
    }
}
