//! Writing a package that holds only what the assistant may see.
//!
//! Anki packs whatever the notes lead to: their cards in the trash, the searches of filtered
//! decks, the settings of parent decks and any file that they name. Where one of those could be
//! out of sight, the package is cut down in a scratch collection.

use std::path::Path;

use cardwright_core::{Context, Result};
use cardwright_engine::Engine;
use serde_json::{Value, json};

use super::scratch::{Scratch, cards_in, deck_names, write_package};
use crate::collection::{DeckId, NoteId, Session, id_list, original_path};
use crate::media::HiddenMedia;

pub fn export(
    engine: &Engine,
    session: Session,
    notes: &[NoteId],
    path: &Path,
    with_scheduling: bool,
) -> Result<()> {
    let decks = session.decks()?;
    let sql = "select distinct did from cards where nid in (select value from json_each(?))";
    let places = session.lease.query::<(DeckId,)>(sql, &[id_list(notes)])?;
    let is_ordinary =
        |(id,): &(DeckId,)| decks.get(*id).is_some_and(|deck| !deck.is_filtered && !deck.in_trash);
    if !decks.hides_any() && places.iter().all(is_ordinary) {
        return write_package(&session.lease, notes, path, with_scheduling);
    }
    let drafts = session.lease.location().data_folder().join("imports");
    cardwright_core::system::create_private_folder(&drafts)?;
    let uncut =
        tempfile::NamedTempFile::new_in(&drafts).could_not("make a scratch file")?.into_temp_path();
    write_package(&session.lease, notes, &uncut, true)?;
    let hidden_media = HiddenMedia::of(&session)?;
    drop(session);

    let scratch = Scratch::new(engine, &drafts)?;
    let scratch = &scratch.open(&uncut, true)?;
    for (id, name) in deck_names(scratch)? {
        if original_path(&name) != name {
            let ids = cards_in(scratch, id)?;
            scratch.call::<()>("RemoveCards", json!({"card_ids": ids}))?;
        } else if decks.existing(&name).is_none() {
            let mut blank: Value = scratch.call("NewDeck", json!({}))?;
            (blank["id"], blank["name"]) = (json!(id), json!(name));
            scratch.call::<()>("UpdateDeck", blank)?;
        }
    }
    for file in scratch.location().media_folder().read_dir().into_iter().flatten().flatten() {
        if hidden_media.contains(&file.file_name().to_string_lossy()) {
            std::fs::remove_file(file.path()).could_not("prepare the package")?;
        }
    }
    let kept = scratch.query::<(NoteId,)>("select id from notes", &[])?;
    write_package(
        scratch,
        &kept.into_iter().map(|(id,)| id).collect::<Vec<_>>(),
        path,
        with_scheduling,
    )
}
