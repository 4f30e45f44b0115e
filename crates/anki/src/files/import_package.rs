//! Planning the import of an Anki package.
//!
//! Whatever its options, Anki's import adds cards to notes that are there and changes decks of the
//! same name. So the file is first opened in a scratch collection, and a second package is made
//! from that, which holds only new notes, in the decks that they are to go to.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use cardwright_core::names::{counted, fold, quoted, some_of};
use cardwright_core::system::random_text;
use cardwright_core::{Error, Result};
use cardwright_engine::Lease;
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::{Value, json};

use super::import::Input;
use super::import_table::summary;
use super::scratch::{self, Scratch, write_package};
use crate::Anki;
use crate::collection::mirror::{Mirrored, changed_rows};
use crate::collection::plan::{Package, Plan, Step, note_type_parts};
use crate::collection::{
    Card, Decks, NoteId, NoteTypes, Session, id_list, original_path, split_tags,
};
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
    super::archive::check_size(path)?;
    anki.collection.session()?.require_current_scheduler()?;
    let drafts = data_folder.join("imports");
    let with_scheduling = input.scheduling.unwrap_or(true);
    let scratch = Scratch::new(&anki.collection.engine, &drafts)?;
    let scratch = &scratch.open(path, with_scheduling)?;

    let sources =
        scratch.query::<(NoteId, String)>("select id, guid from notes order by id", &[])?;
    let (present, decks, types): (FxHashMap<String, NoteId>, _, _) = {
        let session = anki.collection.session()?;
        let guids: Vec<&String> = sources.iter().map(|(_, guid)| guid).collect();
        let sql = "select guid, id from notes where guid in (select value from json_each(?))";
        let present = session.lease.query::<(String, NoteId)>(sql, &[id_list(&guids)])?;
        (present.into_iter().collect(), session.decks()?, session.note_types()?)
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
    has_script |= inspect(scratch, &new_ids, &types, &mut package, &mut plan)?;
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

/// Moves the new notes' cards to decks with their final names. Gives those names, and whether a
/// new deck's description holds script.
fn rehouse(
    scratch: &Lease,
    decks: &Decks,
    new_ids: &[NoteId],
    wanted: Option<&str>,
) -> Result<(BTreeSet<String>, bool)> {
    let listed = scratch::deck_names(scratch)?;
    let sources: Vec<(i64, &str)> = listed.iter().map(|(id, name)| (*id, name.as_str())).collect();
    let sql = "select distinct did from cards where nid in (select value from json_each(?))";
    let used: FxHashSet<i64> =
        scratch.query::<(i64,)>(sql, &[id_list(new_ids)])?.into_iter().map(|(id,)| id).collect();
    let filled: FxHashSet<i64> = scratch
        .query::<(i64,)>("select distinct did from cards", &[])?
        .into_iter()
        .map(|(id,)| id)
        .collect();
    let root = |name| original_path(name).split("::").next().unwrap_or_default();
    let roots: BTreeSet<&str> =
        sources.iter().filter(|(id, _)| filled.contains(id)).map(|(_, name)| root(name)).collect();

    // By folded name, so that parents come first and decks that come to share a name merge.
    let mut targets = BTreeMap::<String, (String, Vec<i64>)>::new();
    for &(id, name) in &sources {
        let path = original_path(name);
        if filled.contains(&id) {
            // Under another name, a backup of a hidden deck would be open to the assistant.
            decks.check_not_denied(path)?;
        }
        if used.contains(&id) && path != name {
            unsuspend(scratch, id)?;
        }
        if roots.contains(root(name)) && (!path.is_empty() || used.contains(&id)) {
            let target = match wanted {
                _ if path.is_empty() => wanted.unwrap_or("Default").to_owned(),
                Some(wanted) if roots.len() == 1 => {
                    format!("{wanted}{}", &path[root(name).len()..])
                }
                Some(wanted) => format!("{wanted}::{path}"),
                None => path.to_owned(),
            };
            let target = decks.usable_name(&target)?;
            targets.entry(fold(&target)).or_insert((target, Vec::new())).1.push(id);
        }
    }
    let mut messages = Vec::new();
    for (name, ids) in targets.values() {
        // Anki copies a deck's settings onto the one of its name, unless they are the defaults.
        let mut message: Value = match decks.has_name(name) {
            true => scratch.call("NewDeck", json!({}))?,
            false => scratch.call("GetDeck", json!({"did": ids[0]}))?,
        };
        (message["id"], message["name"]) = (json!(0), json!(name));
        messages.push(message);
    }
    for (id, _) in sources.iter().filter(|(_, name)| !name.contains("::")) {
        scratch.call::<()>("RenameDeck", json!({"deck_id": id, "new_name": random_text(16)?}))?;
    }
    let has_script = messages
        .iter()
        .any(|deck| adds_script("", deck["normal"]["description"].as_str().unwrap_or_default()));
    for ((_, ids), message) in targets.values().zip(messages) {
        let added: Value = scratch.call("AddDeck", message)?;
        let sql = "update cards set did = ? where did in (select value from json_each(?))";
        scratch.execute(sql, &[added["id"].clone(), id_list(ids)])?;
    }
    let names = targets.into_values().filter(|(_, ids)| ids.iter().any(|id| used.contains(id)));
    Ok((names.map(|(name, _)| name).collect(), has_script))
}

/// Cards from an emptied trash were suspended by being deleted.
fn unsuspend(scratch: &Lease, deck: i64) -> Result<()> {
    let cards = scratch.query::<(i64,)>("select id from cards where did = ?", &[deck.into()])?;
    let ids: Vec<i64> = cards.into_iter().map(|(id,)| id).collect();
    scratch.call("RestoreBuriedAndSuspendedCards", json!({"cids": ids}))
}

/// Notes what the new notes bring with them, and gives whether any of it is script.
fn inspect(
    scratch: &Lease,
    new_ids: &[NoteId],
    known_types: &NoteTypes,
    package: &mut Package,
    plan: &mut Plan,
) -> Result<bool> {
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
    let (types, mut new_types) = (NoteTypes::load(scratch)?, Vec::new());
    for id in type_ids {
        let incoming = types.get(id)?;
        let known = known_types.get(id).ok().filter(|known| {
            (&known.fields, &known.templates) == (&incoming.fields, &incoming.templates)
        });
        package.note_types.push(known.unwrap_or(incoming).name.clone());
        if known.is_none() {
            new_types.push(quoted([&incoming.name]));
            has_script |= note_type_parts(&stored::definition(scratch, id)?)
                .iter()
                .any(|(_, text)| adds_script("", text));
        }
    }
    package.adds_note_types = !new_types.is_empty();
    if package.adds_note_types {
        plan.notice(format!("New note types, which undo leaves: {}.", some_of(&new_types)));
    }
    let sql = "select count() from cards where reps and nid in (select value from json_each(?))";
    if let [(studied @ 1..,)] = scratch.query::<(usize,)>(sql, &[id_list(new_ids)])?[..] {
        plan.notice(format!(
            "{} come with review history. Importing with scheduling: false makes them new.",
            counted(studied, "card")
        ));
    }
    Ok(has_script)
}
