//! The change feed: temporary triggers that list every row written while the collection is open.
//!
//! They see edits, undo and sync alike, leave nothing in the file, and are shared by all
//! Cardwright processes, each of which reads on from its own place.

use cardwright_core::Result;
use cardwright_core::system::random_text;
use cardwright_engine::Lease;
use serde::{Deserialize, Serialize};
use serde_json::json;

/// A reader that falls further behind than this loads its tables afresh.
const KEPT_ENTRIES: i64 = 200_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Source {
    Notes,
    Cards,
    Reviews,
    /// Only their names and existence.
    Decks,
    NoteTypes,
}

const WATCHED: [(Source, &str); 5] = [
    (Source::Notes, "notes"),
    (Source::Cards, "cards"),
    (Source::Reviews, "revlog"),
    (Source::Decks, "decks"),
    (Source::NoteTypes, "notetypes"),
];

/// Where the collection stands, read in one query at the start of every call.
#[derive(Debug, Clone, Default, Deserialize)]
pub struct Stamp {
    /// Tells this feed from that of an earlier opening. Absent while there is no feed.
    pub opening: Option<String>,
    /// Anki's own marks of change.
    saved_state: String,
    /// The day on which Anki last unburied cards, which leaves no such mark.
    pub unburied_on: Option<i64>,
    pub total_changes: i64,
    pub scheduler_version: u8,
    /// 1 if the person has Anki ignore accents in every search.
    pub ignores_accents: u8,
    #[serde(default)]
    pub feed_start: i64,
    #[serde(default)]
    pub feed_end: i64,
}

/// A place in one feed. While the feed ends there, no note or card has been written since.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Bookmark(String, i64);

impl Stamp {
    pub fn bookmark(&self) -> Option<Bookmark> {
        Some(Bookmark(self.opening.clone()?, self.feed_end))
    }

    /// Whether nothing was written since `earlier`, as far as can be told without its feed.
    pub fn continues(&self, earlier: &Self) -> bool {
        let reopened = self.opening.is_some() && earlier.opening.is_some();
        let quiet =
            if reopened { self.feed_end == 0 } else { self.total_changes == earlier.total_changes };
        quiet && self.saved_state == earlier.saved_state && self.unburied_on == earlier.unburied_on
    }
}

pub fn ensure_and_stamp(lease: &Lease) -> Result<Stamp> {
    let stamp = |sql: &str| Ok(lease.query::<Stamp>(sql, &[])?.pop().unwrap_or_default());
    // Tried first because it is the usual case; a failed read costs the person nothing.
    let with_feed = concat!(
        "select (select id from cardwright_opening), ",
        include_str!("stamp.sql"),
        ", (select coalesce(min(rowid), 0) from cardwright_feed)",
        ", (select coalesce(max(rowid), 0) from cardwright_feed) from col"
    );
    if let found @ Ok(_) = stamp(with_feed) {
        return found;
    }
    if lease.has_window() && has_undo_history(lease)? {
        return stamp(concat!("select null, ", include_str!("stamp.sql"), " from col"));
    }
    install(lease)?;
    stamp(with_feed)
}

/// Making the triggers would wipe it.
fn has_undo_history(lease: &Lease) -> Result<bool> {
    #[derive(Deserialize)]
    struct Status {
        undo: String,
        redo: String,
    }
    let status: Status = lease.call("GetUndoStatus", json!({}))?;
    Ok(!status.undo.is_empty() || !status.redo.is_empty())
}

fn install(lease: &Lease) -> Result<()> {
    let create = |definition: String| lease.execute(&format!("create temp {definition}"), &[]);
    create("table if not exists cardwright_feed (source integer, id integer)".to_owned())?;
    // Deleting from outside a trigger would wipe the undo history too.
    create(format!(
        "trigger if not exists cardwright_trim after insert on cardwright_feed
         when new.rowid % 4096 = 0
         begin delete from cardwright_feed where rowid < new.rowid - {KEPT_ENTRIES}; end"
    ))?;
    for (index, (source, table)) in WATCHED.iter().enumerate() {
        let log = |row: &str| format!("insert into cardwright_feed values ({index}, {row}.id);");
        let renamed = "when old.name <> new.name collate binary or old.id <> new.id";
        let updated = if *source == Source::Decks { renamed } else { "" };
        for (name, event, condition, row) in [
            ("add", "insert", "", "new"),
            ("change", "update", updated, "new"),
            ("renumber", "update of id", "when old.id <> new.id", "old"),
            ("remove", "delete", "", "old"),
        ] {
            create(format!(
                "trigger if not exists cardwright_{name}_{table} after {event} on main.{table}
                 {condition} begin {} end",
                log(row)
            ))?;
        }
    }
    // Last, so that a feed that was left half made is not taken for a whole one.
    create(format!("view if not exists cardwright_opening as select '{}' as id", random_text(12)?))
}

/// The ids of the rows written after entry `after`, up to entry `last`.
pub fn read(lease: &Lease, after: i64, last: i64) -> Result<Vec<(Source, Vec<i64>)>> {
    let sql = "select source, json_group_array(id) from cardwright_feed
               where rowid > ? and rowid <= ? group by source";
    let groups: Vec<(usize, String)> = lease.query(sql, &[json!(after), json!(last)])?;
    let known = groups.iter().filter_map(|(index, ids)| Some((WATCHED.get(*index)?.0, ids)));
    known.map(|(source, ids)| Ok((source, serde_json::from_str(ids)?))).collect()
}
