//! Planning the import of an Anki package.
//!
//! Whatever its options, Anki's import adds cards to notes that are there and changes decks of the
//! same name. So the file is first opened in a scratch collection, and a second package is made
//! from that, which holds only new notes, in the decks that they are to go to.

use std::collections::BTreeSet;
use std::path::Path;

use cardwright_core::names::{counted, quoted, some_of};
use cardwright_core::system::random_text;
use cardwright_core::{Error, Result};
use cardwright_engine::Lease;
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::json;

use super::archive;
use super::import::Input;
use super::import_table::summary;
use super::rehouse::rehouse;
use super::scratch::{Scratch, write_package};
use crate::Anki;
use crate::collection::mirror::{Mirrored, changed_rows};
use crate::collection::plan::{Package, Plan, Step, note_type_parts};
use crate::collection::{Card, NoteId, NoteTypeId, NoteTypes, Session, id_list, split_tags};
use crate::content::scripts::adds_script;
use crate::content::stored::{self, StoredNote};

const SAMPLE_SIZE: usize = 8;

pub fn plan<'a>(
    anki: &'a Anki,
    path: &Path,
    data_folder: &Path,
    input: &Input,
) -> Result<(Session<'a>, Plan)> {
    if input.model_name.is_some()
        || input.columns.as_ref().is_some_and(|columns| !columns.is_empty())
    {
        return Err(Error::invalid(
            "A package brings its own note types. Leave out model_name and columns.",
        ));
    }
    archive::check_size(path)?;
    anki.collection.session()?.require_current_scheduler()?;
    let drafts = data_folder.join("imports");
    let with_scheduling = input.scheduling.unwrap_or(true);
    let scratch = Scratch::new(&anki.collection.engine, &drafts)?;
    let scratch = &scratch.open(path, with_scheduling)?;

    let sources =
        scratch.query::<(NoteId, String)>("select id, guid from notes order by id", &[])?;
    let (present, decks): (FxHashMap<String, NoteId>, _) = {
        let session = anki.collection.session()?;
        let guids: Vec<&String> = sources.iter().map(|(_, guid)| guid).collect();
        let sql = "select guid, id from notes where guid in (select value from json_each(?))";
        let present = session.lease.query::<(String, NoteId)>(sql, &[id_list(&guids)])?;
        (present.into_iter().collect(), session.decks()?)
    };
    let (new_ids, guids): (Vec<_>, Vec<_>) =
        sources.into_iter().filter(|(_, guid)| !present.contains_key(guid)).unzip();
    let mut package = Package {
        path: drafts.join(random_text(12)? + ".apkg"),
        with_scheduling,
        guids,
        ..Package::default()
    };
    let mut plan = Plan::new("");
    let (deck_names, mut has_script) =
        rehouse(scratch, &decks, &new_ids, input.deck_name.as_deref())?;
    let (fields_have_script, type_ids) = inspect(scratch, &new_ids, &mut package, &mut plan)?;
    has_script |= fields_have_script;
    has_script |=
        inspect_types(&anki.collection.session()?, scratch, type_ids, &mut package, &mut plan)?;
    if has_script {
        plan.waits = true;
        plan.notice("The package holds script, which will run inside Anki's window. Import it only from a source that the person trusts.");
    }
    if !new_ids.is_empty() {
        write_package(scratch, &new_ids, &package.path, true)?;
    }
    let sql = "select n.guid, c.ord from cards c join notes n on n.id = c.nid where c.queue = -1";
    let suspended: FxHashSet<(String, u32)> = scratch.query(sql, &[])?.into_iter().collect();

    let session = anki.collection.session()?;
    let mut trashed = session.trashed_notes()?;
    trashed.retain(|note| present.contains_key(&note.guid));
    let guid_of: FxHashMap<NoteId, String> =
        trashed.into_iter().map(|note| (note.id, note.guid)).collect();
    let visibility = session.visibility()?;
    let skipped = present.values().filter(|&&id| visibility.shows_note(id)).count();
    let restored = guid_of.len();
    let shown: Vec<String> = deck_names.iter().map(|name| quoted([name])).collect();
    plan.summary = summary(new_ids.len(), restored, skipped, &shown);
    plan.answer(json!({
        "imported": 0,
        "already_present": skipped,
        "restored_from_trash": restored,
        "decks": some_of(&shown),
    }));
    package.decks =
        deck_names.iter().map(|name| plan.destination(&session, name)).collect::<Result<_>>()?;
    plan.step(Step::ImportPackage(package));
    let stays_suspended = |card: &Card| {
        guid_of
            .get(&card.note_id)
            .is_some_and(|guid| suspended.contains(&(guid.clone(), card.ordinal)))
    };
    plan.bring_back(&session, &guid_of.keys().copied().collect(), stays_suspended)?;
    Ok((session, plan))
}

/// Notes what the new notes bring with them, and gives whether any is script, and their note types.
fn inspect(
    scratch: &Lease,
    new_ids: &[NoteId],
    package: &mut Package,
    plan: &mut Plan,
) -> Result<(bool, BTreeSet<NoteTypeId>)> {
    let (mut has_script, mut tags, mut type_ids) = (false, BTreeSet::new(), BTreeSet::new());
    for ids in new_ids.chunks(10_000) {
        for note in
            changed_rows::<StoredNote>(scratch, &ids.iter().map(|id| id.0).collect::<Vec<_>>())?
        {
            let fields = note.fields();
            has_script |= fields.iter().any(|field| adds_script("", field));
            tags.extend(split_tags(&note.tags).map(str::to_owned));
            type_ids.insert(note.note_type);
            if package.sample.len() < SAMPLE_SIZE {
                package.sample.push(stored::summary(&fields, 120));
            }
        }
    }
    package.tags = tags.into_iter().collect();
    let sql = "select count() from cards where reps and nid in (select value from json_each(?))";
    if let [(studied @ 1..,)] = scratch.query::<(usize,)>(sql, &[id_list(new_ids)])?[..] {
        plan.notice(format!(
            "{} come with review history. Importing with scheduling: false makes them new.",
            counted(studied, "card")
        ));
    }
    Ok((has_script, type_ids))
}

/// Notes which note types are new, by the names that Anki will give them, and gives whether any of
/// those holds script.
fn inspect_types(
    session: &Session,
    scratch: &Lease,
    type_ids: BTreeSet<NoteTypeId>,
    package: &mut Package,
    plan: &mut Plan,
) -> Result<bool> {
    let (types, own_types) = (NoteTypes::load(scratch)?, session.note_types()?);
    let (mut has_script, mut new_names) = (false, Vec::new());
    for id in type_ids {
        let incoming = types.get(id)?;
        // Where the id is taken by a type of another shape, an earlier import may have left a copy.
        let is_copy = |own: NoteTypeId| {
            let definition = || stored::definition(&session.lease, own);
            own_types.get(id).is_ok()
                && definition().is_ok_and(|it| it["config"]["original_id"] == id.0)
        };
        let known = own_types.0.iter().find(|own| {
            (&own.fields, &own.templates) == (&incoming.fields, &incoming.templates)
                && (own.id == id || is_copy(own.id))
        });
        package.note_types.push(known.unwrap_or(incoming).name.clone());
        if known.is_none() {
            let mut name = incoming.name.clone();
            while own_types.named(&name).is_some() || new_names.contains(&quoted([&name])) {
                name.push('+');
            }
            new_names.push(quoted([&name]));
            let parts = note_type_parts(&stored::definition(scratch, id)?);
            has_script |= parts.iter().any(|(_, text)| adds_script("", text));
        }
    }
    package.adds_note_types = !new_names.is_empty();
    if package.adds_note_types {
        plan.notice(format!("New note types, which undo leaves: {}.", some_of(&new_names)));
    }
    Ok(has_script)
}
