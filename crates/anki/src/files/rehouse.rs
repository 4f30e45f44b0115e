//! Giving a package's decks, in the scratch collection, the names that they are to have.

use std::collections::{BTreeMap, BTreeSet};

use cardwright_core::Result;
use cardwright_core::names::fold;
use cardwright_core::system::random_text;
use cardwright_engine::Lease;
use rustc_hash::FxHashSet;
use serde_json::{Value, json};

use super::{hidden, scratch};
use crate::collection::{Decks, NoteId, id_list, original_path};
use crate::content::scripts::adds_script;

/// Moves the new notes' cards to decks with their final names. Gives those names, and whether a
/// new deck's description holds script.
pub fn rehouse(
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
            hidden::check_name(decks, name)?;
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
    let ids = scratch::cards_in(scratch, deck)?;
    scratch.call("RestoreBuriedAndSuspendedCards", json!({"cids": ids}))
}
