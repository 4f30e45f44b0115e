//! The change feed: temporary triggers that list every row written while the collection is open.
//!
//! They see edits, undo and sync alike, leave nothing in the file, and are shared by all
//! Cardwright processes, each of which reads on from its own place.

use cardwright_core::Result;
use cardwright_core::system::random_text;
use cardwright_engine::{Lease, Select};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::collection::DeckId;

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
    /// These two are Anki's own marks of change.
    pub modified: i64,
    sync_state: String,
    /// The day on which Anki last unburied cards, which leaves no such mark.
    pub unburied_on: Option<i64>,
    pub total_changes: i64,
    pub scheduler_version: u8,
    /// 1 if the person has Anki ignore accents in every search.
    pub ignores_accents: u8,
    pub selected_deck: Option<DeckId>,
    /// How long before it is due Anki shows a learning card, once nothing else is left.
    pub learn_ahead_seconds: i64,
    #[serde(default)]
    pub feed_start: i64,
    #[serde(default)]
    pub feed_end: i64,
    /// The feed's entries after the place that was asked about, as pairs of numbers.
    #[serde(default)]
    news: Option<String>,
}

/// A place in one feed. While the feed ends there, no note or card has been written since.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Bookmark(String, i64);

impl Stamp {
    /// The ids of the rows in those entries.
    pub fn take_news(&mut self) -> Vec<(Source, Vec<i64>)> {
        let mut written = WATCHED.map(|(source, _)| (source, Vec::new()));
        let news = self.news.take().unwrap_or_default();
        let mut numbers = news.split(',').map_while(|number| number.parse::<i64>().ok());
        while let (Some(source), Some(id)) = (numbers.next(), numbers.next()) {
            written.get_mut(source as usize).into_iter().for_each(|(_, ids)| ids.push(id));
        }
        written.into_iter().filter(|(_, ids)| !ids.is_empty()).collect()
    }

    pub fn bookmark(&self) -> Option<Bookmark> {
        Some(Bookmark(self.opening.clone()?, self.feed_end))
    }

    /// Whether nothing was written since `earlier`, as far as can be told without its feed.
    pub fn continues(&self, earlier: &Self) -> bool {
        let reopened = self.opening.is_some() && earlier.opening.is_some();
        let quiet =
            if reopened { self.feed_end == 0 } else { self.total_changes == earlier.total_changes };
        quiet
            && (self.modified, &self.sync_state) == (earlier.modified, &earlier.sync_state)
            && self.unburied_on == earlier.unburied_on
    }
}

/// Asks for the stamp, with the feed's entries after `cursor`.
pub fn stamp_query(cursor: i64) -> Result<Select> {
    let sql = concat!(
        "select (select id from cardwright_opening), ",
        include_str!("stamp.sql"),
        ", (select coalesce(min(rowid), 0) from cardwright_feed)",
        ", (select coalesce(max(rowid), 0) from cardwright_feed)",
        ", (select group_concat(source || ',' || id) from cardwright_feed where rowid > ?) from col"
    );
    Select::new(sql, &[json!(cursor)])
}

pub fn ensure_and_stamp(lease: &Lease, with_feed: &Select) -> Result<Stamp> {
    let stamp = |query: &Select| Ok(lease.select::<Stamp>(query)?.pop().unwrap_or_default());
    // Tried first because it is the usual case; a failed read costs the person nothing.
    if let found @ Ok(_) = stamp(with_feed) {
        return found;
    }
    if lease.has_window() && has_undo_history(lease)? {
        let without = concat!("select null, ", include_str!("stamp.sql"), " from col");
        return stamp(&Select::new(without, &[])?);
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
