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
