//! Carrying out a plan's steps inside a transaction.

use std::path::Path;

use cardwright_core::names::fold;

use cardwright_core::system::{create_private_folder, random_text};
use cardwright_core::{Context, Error, Result};
use cardwright_engine::{Lease, Transaction};
use rustc_hash::FxHashMap;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{NewNote, Plan, Step};
use crate::collection::deck_names::ancestors;
use crate::collection::note::{self, read_notes};
use crate::collection::search::exact_term;
use crate::collection::{Card, CardId, DeckId, Decks, Note, NoteId, NoteTypeId, id_list, presets};

const GUID_LENGTH: usize = 13;
const NOTES_AT_ONCE: usize = 100;

#[derive(Deserialize)]
struct Added<Id> {
    id: Id,
}

pub(super) struct Run<'a> {
    pub transaction: &'a Transaction<'a>,
    pub plan: &'a Plan,
    /// As they were before the first step.
    pub decks: &'a Decks,
    /// Those that no note has taken yet.
    guids: &'a [String],
    new_deck_ids: Vec<DeckId>,
    /// In the order in which they were given, each with the deck that was asked for.
    pub added_notes: Vec<(NoteId, DeckId)>,
    pub added_note_types: Vec<NoteTypeId>,
}

impl<'a> Run<'a> {
    pub fn all(
        transaction: &'a Transaction<'a>,
        decks: &'a Decks,
        plan: &'a Plan,
        guids: &'a [String],
    ) -> Result<Self> {
        let (new_deck_ids, added_notes, added_note_types) = Default::default();
        let mut run =
            Self { transaction, plan, decks, guids, new_deck_ids, added_notes, added_note_types };
        run.add_decks()?;
        plan.steps.iter().try_for_each(|step| run.step(step))?;
        Ok(run)
    }

    fn write(&self, call: &str, request: Value) -> Result<()> {
        self.transaction.write(call, request)
    }

    /// Level by level, so that Anki never makes up a parent that is about to be brought back.
    fn add_decks(&mut self) -> Result<()> {
        let wanted = &self.plan.new_decks;
        let mut added: FxHashMap<String, DeckId> = FxHashMap::default();
        for deck in wanted {
            let mut path: Vec<&str> =
                [&*deck.name].into_iter().chain(ancestors(&deck.name)).collect();
            path.retain(|name| {
                self.decks.named(name).is_none() && !added.contains_key(&fold(name))
            });
            for name in path.into_iter().rev() {
                // Anki renames its default deck in place of removing it, so it comes back by rename.
                if let Some(renamed) = self.plan.renaming_to(name) {
                    self.write("UpdateDeck", renamed.clone())?;
                    added.insert(fold(name), super::deck_id(renamed));
                    continue;
                }
                let former =
                    wanted.iter().find(|new| new.name == name).and_then(|new| new.former.clone());
                let mut message = match former {
                    Some(message) => message,
                    None => self.transaction.call("NewDeck", json!({}))?,
                };
                (message["id"], message["name"]) = (json!(0), json!(name));
                added
                    .insert(fold(name), self.transaction.write::<Added<_>>("AddDeck", message)?.id);
            }
            let existing = self.decks.named(&deck.name).map(|deck| deck.id);
            self.new_deck_ids.extend(existing.or_else(|| added.get(&fold(&deck.name)).copied()));
        }
        Ok(())
    }

    /// The real id of a deck that a step refers to.
    pub fn deck(&self, id: DeckId) -> DeckId {
        let new = id.planned_index().and_then(|index| self.new_deck_ids.get(index));
        new.copied().unwrap_or(id)
    }

    fn step(&mut self, step: &Step) -> Result<()> {
        match step {
            Step::AddNotes(notes) => self.add_notes(notes),
            Step::EditNotes(edits) => {
                let notes = edits.iter().map(|(id, content)| {
                    let note = note::among(&self.plan.notes, *id);
                    let undeclared = || Error::internal(format!("Note {id} is not in the plan."));
                    Ok(content.message(*id, &note.ok_or_else(undeclared)?.guid))
                });
                self.write("UpdateNotes", listed("notes", notes.collect::<Result<_>>()?))
            }
            Step::AddTags(ids, tags) => {
                self.write("AddNoteTags", json!({"note_ids": ids, "tags": tags.join(" ")}))
            }
            Step::RemoveTags(ids, tags) => {
                self.write("RemoveNoteTags", json!({"note_ids": ids, "tags": tags.join(" ")}))
            }
            Step::ForgetTag(tag) => self.forget_tag(tag),
            Step::MoveCards(ids, deck) => {
                self.write("SetDeck", json!({"card_ids": ids, "deck_id": self.deck(*deck)}))
            }
            Step::PutCards(cards) => {
                // A card that a newer Anki has reviewed holds values that an older one drops.
                let mut unknown = vec!["decay", "last_review_time_secs"];
                unknown.retain(|field| !self.transaction.has_field("Card", field));
                let messages = cards.iter().map(|card| {
                    let (deck, original_deck) = (self.deck(card.deck), self.deck(card.original_deck));
                    let mut message = Card { deck, original_deck, ..card.clone() }.message();
                    if let Value::Object(fields) = &mut message {
                        fields.retain(|field, _| !unknown.contains(&field.as_str()));
                    }
                    message
                });
                self.write("UpdateCards", listed("cards", messages.collect()))
            }
            Step::DestroyCards(ids) => self.write("RemoveCards", json!({"card_ids": ids})),
            Step::PutDeck(message) => self.write("UpdateDeck", message.clone()),
            Step::PutPreset(message) => {
                self.write("UpdateDeckConfigs", presets::saving(self.transaction, message)?)
            }
            Step::RemoveDecks(ids) => self.remove_decks(ids),
            Step::AddNoteType(message) => {
                let added: Added<_> = self.transaction.write("AddNotetype", message.clone())?;
                self.added_note_types.push(added.id);
                Ok(())
            }
            Step::PutNoteType { after, .. } => self.write("UpdateNotetype", after.clone()),
            Step::ImportPackage(package) => {
                let (notes, note_types) = package.import(self.transaction)?;
                let deck = self.deck(package.decks.first().copied().unwrap_or_default());
                self.added_notes.extend(notes.into_iter().map(|id| (id, deck)));
                self.added_note_types.extend(note_types);
                Ok(())
            }
            Step::Call(call, request) => self.write(call, request.clone()),
            Step::Export(..) => Ok(()),
            Step::AddReviews(reviews) => self.transaction.execute(
                "insert or ignore into revlog select value->>0, value->>1, -1, value->>2, value->>3,
                   value->>4, value->>5, value->>6, value->>7 from json_each(?)",
                &[id_list(reviews)],
            ),
            // Deleting a row that has synced would force a full sync.
            Step::RemoveReviews(ids) => self.transaction.execute(
                "delete from revlog where usn = -1 and id in (select value from json_each(?))",
                &[id_list(ids)],
            ),
        }
    }

    fn add_notes(&mut self, notes: &[NewNote]) -> Result<()> {
        #[derive(Deserialize)]
        struct AddedNotes {
            nids: Vec<NoteId>,
        }
        let guids;
        (guids, self.guids) = self.guids.split_at(notes.len());
        let mut requests = notes.iter().zip(guids).map(|(note, guid)| {
            let mut request = json!({"deck_id": self.deck(note.deck)});
            request["note"] = note.content.message(NoteId(0), guid);
            request
        });
        let pieces = notes
            .chunks(NOTES_AT_ONCE)
            .map(|some| listed("requests", requests.by_ref().take(some.len()).collect()));
        let added = self.transaction.write_each::<AddedNotes>("AddNotes", pieces)?;
        let decks: Vec<DeckId> = notes.iter().map(|note| self.deck(note.deck)).collect();
        self.added_notes.extend(added.into_iter().flat_map(|some| some.nids).zip(decks));
        Ok(())
    }

    fn forget_tag(&self, tag: &str) -> Result<()> {
        let search = exact_term("tag", tag);
        let users: Value = self.transaction.call("SearchNotes", json!({"search": search}))?;
        let is_unused = users["ids"].as_array().is_some_and(Vec::is_empty);
        if is_unused { self.write("RemoveTags", json!({"val": tag})) } else { Ok(()) }
    }

    /// Anki destroys whatever a deck still holds, so the count that it reports is the last guard.
    fn remove_decks(&self, ids: &[DeckId]) -> Result<()> {
        #[derive(Deserialize)]
        struct Removed {
            count: usize,
        }
        match self.transaction.write::<Removed>("RemoveDecks", json!({"dids": ids}))?.count {
            0 => Ok(()),
            _ => {
                Err(Error::conflict("A deck to be removed still holds cards. Nothing was changed."))
            }
        }
    }

    /// The touched and added notes as they are now.
    pub fn notes_afterwards(&self) -> Result<Vec<Note>> {
        let touched = self.plan.touched_notes().map(|note| note.id);
        let ids: Vec<NoteId> = touched.chain(self.added_notes.iter().map(|(id, _)| *id)).collect();
        read_notes(self.transaction, &ids)
    }
}

/// One for each note that the plan adds.
pub(super) fn new_guids(plan: &Plan) -> Result<Vec<String>> {
    let count = plan.new_notes().count();
    let text = random_text(GUID_LENGTH * count)?;
    Ok((0..count).map(|index| text[index * GUID_LENGTH..][..GUID_LENGTH].to_owned()).collect())
}

/// `json!` would copy the items.
fn listed(key: &str, items: Vec<Value>) -> Value {
    Value::Object([(key.to_owned(), Value::Array(items))].into_iter().collect())
}

/// Returns once the package is safely on disk.
pub(super) fn export(lease: &Lease, cards: &[CardId], path: &Path) -> Result<()> {
    path.parent().map(create_private_folder).transpose()?;
    let request = json!({
        "out_path": path.to_string_lossy(),
        "options": {"with_scheduling": true, "with_deck_configs": true, "with_media": true},
        "limit": {"card_ids": {"cids": cards}},
    });
    lease.call::<()>("ExportAnkiPackage", request)?;
    let file = std::fs::File::options().append(true).open(path);
    file.and_then(|file| file.sync_all()).could_not(format_args!("save {}", path.display()))
}
