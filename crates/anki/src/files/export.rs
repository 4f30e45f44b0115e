//! `export_deck`

use std::path::{Path, PathBuf};

use cardwright_core::system::{create_private_folder, iso_time, now_millis};
use cardwright_core::{Context, Error, Result};
use cardwright_server::{Call, Effect, Reply};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::columns::TAG_SEPARATORS;
use super::table::{self, Separator};
use super::{export_package, own_folders, paths};
use crate::Anki;
use crate::collection::search::both;
use crate::collection::{NoteId, Session};
use crate::declare::Declaration;

pub const EXPORT_DECK: Declaration = Declaration::new(
    "export_deck",
    Effect::Add,
    "Save a deck and its sub-decks as an Anki package with media, or as a table. One deck a call.",
    |tool| tool.runs(export_deck).toolset("files"),
)
.permitted_by(|policy| policy.check_write().and(policy.check_read()));

#[derive(Debug, Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum FileFormat {
    Apkg,
    Csv,
    Tsv,
}

#[derive(Deserialize, JsonSchema)]
struct Input {
    #[schemars(extend("x-aliases" = ["deck"]))]
    deck_name: String,
    /// Anki search to narrow it
    query: Option<String>,
    /// Default apkg
    format: Option<FileFormat>,
    /// New file; default in the exports folder
    path: Option<String>,
    /// Put review history in an apkg; turn off for sharing
    #[serde(default = "yes")]
    scheduling: bool,
}

fn yes() -> bool {
    true
}

fn export_deck(anki: &Anki, call: &Call, input: Input) -> Result<Reply> {
    let session = anki.collection.session()?;
    let decks = session.decks()?;
    let deck = decks.find(&input.deck_name)?;
    let deck_ids: Vec<String> = decks.subtree(deck).map(|deck| deck.id.to_string()).collect();
    let search =
        both(&format!("did:{}", deck_ids.join(",")), input.query.as_deref().unwrap_or_default())?;
    let notes = session.search_notes(&search)?;
    if notes.is_empty() {
        return Err(Error::invalid(format!("There are no notes to export from '{}'.", deck.name)));
    }
    let own = own_folders(&session.lease.location().data_folder());
    let (path, format) = match input.path.filter(|path| !path.trim().is_empty()) {
        Some(typed) => chosen_path(call, &typed, input.format, &own)?,
        None => {
            let format = input.format.unwrap_or(FileFormat::Apkg);
            (free_path(&own[0], &deck.name, format)?, format)
        }
    };

    // Written under another name first, so that neither half a file nor an overwritten one results.
    let attempt = format!("write {}", path.display());
    let draft = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&path))
        .could_not(&attempt)?
        .into_temp_path();
    match format {
        FileFormat::Apkg => export_package::export(
            &anki.collection.engine,
            session,
            &notes,
            &draft,
            input.scheduling,
        )?,
        FileFormat::Csv | FileFormat::Tsv => {
            let separator =
                if format == FileFormat::Csv { Separator::Comma } else { Separator::Tab };
            std::fs::write(&draft, table::write(rows(&session, &notes)?, separator)?)
                .could_not(&attempt)?;
        }
    }
    draft.persist_noclobber(&path).could_not(&attempt)?;
    let bytes = path.metadata().could_not(&attempt)?.len();
    Reply::json(&json!({"path": path.to_string_lossy(), "notes": notes.len(), "bytes": bytes}))
}

fn chosen_path(
    call: &Call,
    typed: &str,
    wanted: Option<FileFormat>,
    own: &[PathBuf],
) -> Result<(PathBuf, FileFormat)> {
    let ending = paths::extension(Path::new(typed.trim().trim_matches('"')));
    match serde_json::from_value::<FileFormat>(ending.into()) {
        Ok(format) if wanted.is_none_or(|wanted| wanted == format) => {
            Ok((paths::creatable(call.is_remote(), typed, own)?, format))
        }
        _ => Err(Error::invalid(
            "path must name a file that ends in .apkg, .csv or .tsv, in agreement with format.",
        )),
    }
}

fn free_path(folder: &Path, deck: &str, format: FileFormat) -> Result<PathBuf> {
    create_private_folder(folder)?;
    let stem = format!("{} {}", paths::safe_name(deck), &iso_time(now_millis())[..10]);
    let ending = format!("{format:?}").to_lowercase();
    let mut path = folder.join(format!("{}.{ending}", stem.trim_start()));
    for number in 2.. {
        if !path.exists() {
            break;
        }
        path.set_file_name(format!("{} ({number}).{ending}", stem.trim_start()));
    }
    Ok(path)
}

/// A header and a row a note. Note types share the columns whose names they share.
fn rows(session: &Session, ids: &[NoteId]) -> Result<Vec<Vec<String>>> {
    let (notes, types, decks) =
        (session.visible_notes(ids)?, session.note_types()?, session.decks()?);
    let mut header: Vec<String> = Vec::new();
    for note_type in
        types.0.iter().filter(|it| notes.iter().any(|note| note.content.note_type == it.id))
    {
        let new: Vec<String> =
            note_type.fields.iter().filter(|name| !header.contains(name)).cloned().collect();
        header.extend(new);
    }
    let mut rows = Vec::with_capacity(notes.len() + 1);
    for note in &notes {
        let note_type = types.get(note.content.note_type)?;
        let cell = |name: &String| {
            let index = note_type.fields.iter().position(|own| own == name);
            index.and_then(|index| note.content.fields.get(index)).cloned().unwrap_or_default()
        };
        let deck = note.cards(&decks).next().map_or("", |card| decks.name_of(card.home));
        let others = [note.content.tags.join(" "), deck.to_owned(), note_type.name.clone()];
        rows.push(header.iter().map(cell).chain(others).collect());
    }
    // A field may be called Tags or Deck too, and a column of plain `Tags` is split at commas.
    let has_commas =
        notes.iter().flat_map(|note| &note.content.tags).any(|tag| tag.contains(TAG_SEPARATORS));
    let others = [("Tags", has_commas), ("Deck", false), ("Note Type", false)];
    let others = others.map(|(name, would_mislead)| {
        let is_taken = header.iter().any(|field| field.eq_ignore_ascii_case(name));
        format!("{}{name}", if is_taken || would_mislead { "Anki " } else { "" })
    });
    rows.insert(0, header.into_iter().chain(others).collect());
    Ok(rows)
}
