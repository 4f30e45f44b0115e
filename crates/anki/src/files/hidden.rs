//! Under another name, an earlier export of a deck that is now hidden would be open to the assistant.

use cardwright_core::{Error, Result};
use rustc_hash::FxHashSet;

use super::columns::Columns;
use super::table::{self, Separator, Table};
use crate::collection::{Decks, original_path};

/// The refusal does not give the name, which is hidden too.
pub fn check_name(decks: &Decks, name: &str) -> Result<()> {
    decks.check_not_denied(original_path(name)).map_err(|_| {
        Error::denied(
            "The file holds a deck that deck_denylist or deck_allowlist closes to you, so nothing \
             was imported. Only the person can import it, in Anki.",
        )
    })
}

/// Also reads the file as `export_deck` writes it, so that no argument can hide its decks.
pub fn check_table(decks: &Decks, table: &Table, bytes: &[u8], header: Option<bool>) -> Result<()> {
    check_columns(decks, table, header)?;
    for separator in [Separator::Comma, Separator::Tab].into_iter().filter(|_| decks.hides_any()) {
        if let Ok(table) = table::read(bytes, Some(separator)) {
            check_columns(decks, &table, None)?;
        }
    }
    Ok(())
}

fn check_columns(decks: &Decks, table: &Table, header: Option<bool>) -> Result<()> {
    let columns = Columns::find(table, header, &[], &[]);
    let mut names = FxHashSet::from_iter(table.directives.get("deck"));
    for index in columns.deck_columns() {
        let rows = &table.rows[columns.first_note..];
        names.extend(rows.iter().filter_map(|row| row.cells.get(index)).map(String::as_str));
    }
    names.into_iter().try_for_each(|name| check_name(decks, name))
}
