//! The only way to the collection: a session reads under the person's rules and writes by plan.
//!
//! The functions that read notes and cards without regard to the rules are private to this folder.

mod card;
mod day;
mod deck_names;
mod decks;
mod ids;
pub mod mirror;
mod note;
mod note_types;
pub mod plan;
pub mod presets;
pub mod search;
mod select;
mod session;
mod tag_names;
mod undo;
mod visibility;

pub use card::{Card, card_type, queue};
pub use day::Today;
pub use deck_names::{TRASH, original_path};
pub use decks::{DEFAULT_DECK, Deck, Decks};
pub use ids::{CardId, DeckId, NoteId, NoteTypeId, id_list};
pub use note::{Content, Note, split_tags};
pub use note_types::{NoteType, NoteTypes};
pub use select::{CardSelector, NoteSelector, Readable, Writable};
pub use session::{Collection, Session};
pub use visibility::Visibility;
