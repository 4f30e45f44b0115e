//! SQL as Anki's engine takes and answers it.

use cardwright_core::{Error, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::wire::{Frame, Kind};

#[derive(Serialize)]
#[serde(tag = "kind", rename = "query")]
struct Query<'a> {
    sql: &'a str,
    args: &'a [Value],
    first_row_only: bool,
}

/// A query with its arguments, of the one kind that leaves Anki's undo history alone.
#[derive(PartialEq)]
pub struct Select(pub(crate) Vec<u8>);

impl Select {
    pub fn new(sql: &str, args: &[Value]) -> Result<Self> {
        let verb = sql.trim_start().get(..6);
        if !verb.is_some_and(|verb| verb.eq_ignore_ascii_case("select")) {
            return Err(Error::internal(format!("Anki would wipe its undo history for: {sql}")));
        }
        statement(sql, args).map(Self)
    }

    pub(crate) fn frame(&self) -> Frame<'_> {
        (Kind::Sql, &self.0)
    }
}

pub fn statement(sql: &str, args: &[Value]) -> Result<Vec<u8>> {
    Ok(serde_json::to_vec(&Query { sql, args, first_row_only: false })?)
}

pub fn read_rows<Row: DeserializeOwned>(reply: Vec<u8>) -> Result<Vec<Row>> {
    Ok(serde_json::from_str(str::from_utf8(&reply).map_err(Error::internal)?)?)
}
