//! A small collection with three months of reviews, to try things on.

mod history;

use std::collections::HashMap;
use std::fs::{self, File};
use std::path::Path;

use cardwright_core::{Context, Error, Result, system};
use cardwright_engine::{Engine, Lease, Source};
use serde::Deserialize;
use serde_json::{Value, json};

const NOTES: &str = include_str!("notes.tsv");
/// The deck that has gone badly in the last month, for `get_weak_spots` to find.
const WEAK_DECK: &str = "Spanish::Irregular verbs";

#[derive(Deserialize)]
struct DemoNote {
    deck: String,
    kind: Kind,
    tag: String,
    front: String,
    back: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Kind {
    Basic,
    Reversed,
    Cloze,
}

impl Kind {
    /// The engine that makes the demo always speaks English.
    fn note_type(&self) -> &'static str {
        match self {
            Self::Basic => "Basic",
            Self::Reversed => "Basic (and reversed card)",
            Self::Cloze => "Cloze",
        }
    }
}

/// The collection is made by the first call that needs it, and then kept.
pub fn source() -> Result<Source> {
    Ok(Source::MadeOnNeed(system::home()?.join("demo").join("collection.anki2"), make))
}

/// Builds in a scratch folder, so that an interrupted attempt leaves no half-made collection.
fn make(path: &Path) -> Result<()> {
    let folder = path.parent().ok_or_else(|| Error::internal("The demo has no folder."))?;
    system::create_private_folder(folder)?;
    let lock = File::create(folder.join("making.lock")).could_not("make the demo")?;
    lock.lock().could_not("make the demo")?;
    if path.exists() {
        return Ok(());
    }
    let scratch = tempfile::tempdir_in(folder).could_not("make the demo")?;
    let draft = scratch.path().join("draft.anki2");
    let engine = Engine::create(&draft)?;
    let filled = engine.lease().and_then(|lease| fill(&lease));
    engine.shut_down();
    filled?;
    fs::rename(&draft, path).could_not("make the demo")
}

fn fill(lease: &Lease) -> Result<()> {
    let mut reader = csv::ReaderBuilder::new();
    let mut reader = reader.delimiter(b'\t').flexible(true).from_reader(NOTES.as_bytes());
    let mut deck_ids = HashMap::new();
    let mut requests = Vec::new();
    for note in reader.deserialize() {
        let note: DemoNote = note.map_err(Error::internal)?;
        if !deck_ids.contains_key(&note.deck) {
            let mut deck: Value = lease.call("NewDeck", json!({}))?;
            deck["name"] = json!(note.deck);
            deck_ids.insert(note.deck.clone(), lease.call::<Value>("AddDeck", deck)?["id"].take());
        }
        let note_type: Value =
            lease.call("GetNotetypeIdByName", json!({"val": note.kind.note_type()}))?;
        let fields = [note.front, note.back.unwrap_or_default()];
        requests.push(json!({
            "deck_id": deck_ids[&note.deck],
            "note": {"notetype_id": note_type["ntid"], "fields": fields, "tags": [note.tag]},
        }));
    }
    lease.call::<()>("AddNotes", json!({"requests": requests}))?;
    history::write(lease, &deck_ids[WEAK_DECK])?;
    // Fills in what Anki derives from the review log.
    lease.call("CheckDatabase", json!({}))
}
