//! Keeping results to a size that clients accept.

use cardwright_core::room::{PAGE_BYTES, cut_after, fits, fitting, shrunk};
use cardwright_core::{Result, diff};
use cardwright_server::Reply;
use serde_json::{Map, Value, json};

use super::outcome::joined;
use crate::present::{SIDE_IN_A_ROW, add_if};

const SHORTEST: usize = 10;

/// A result whose lists of cards are shortened further if it weighs more than `room`.
pub fn cards(whole: &Value, room: usize) -> Result<Reply> {
    let write = |length| {
        if length == SIDE_IN_A_ROW {
            return Ok(whole.to_string());
        }
        let mut shown = whole.clone();
        let lists = shown.as_object_mut().into_iter().flat_map(Map::values_mut);
        let rows = lists.filter_map(Value::as_array_mut).flatten();
        rows.filter_map(Value::as_object_mut).for_each(|row| shorten_row(row, length));
        shown["shortened"] = json!("get_cards gives the whole text and tags.");
        Ok(shown.to_string())
    };
    shrunk(SHORTEST..=SIDE_IN_A_ROW, room, write).map(Reply::written)
}

fn shorten_row(row: &mut Map<String, Value>, length: usize) {
    for key in ["name", "question", "answer", "preview"] {
        if let Some(Value::String(text)) = row.get_mut(key) {
            *text = cut_after(text, length).into_owned();
        }
    }
    // Part of the list could be written back as all of it.
    if row.get("tags").is_some_and(|tags| tags.to_string().len() > 2 * length) {
        row.shift_remove("tags");
    }
}

/// The preview of one edit. If it does not fit it keeps only the diff, since part of a text could
/// be written back as all of it.
pub fn edit(mut shown: Value) -> Result<Reply> {
    let whole = shown.to_string();
    if fits(&whole, PAGE_BYTES) {
        return Ok(Reply::written(whole));
    }
    if let Some(keys) = shown.as_object_mut() {
        keys.retain(|key, _| key != "original" && key != "proposed");
    }
    shown["shortened"] = json!("The texts are too long to show. The edit is made whole.");
    let write = |length| {
        let difference = diff::abridged(shown["diff"].as_str().unwrap_or_default(), length);
        Ok(joined(shown.clone(), json!({"diff": difference})).to_string())
    };
    shrunk(SHORTEST..=PAGE_BYTES / 2, PAGE_BYTES, write).map(Reply::written)
}

/// As many of the items as fit, under `key`, with the offset of the rest.
pub fn page(key: &str, items: &[Value], offset: Option<usize>) -> Result<Value> {
    let offset = offset.unwrap_or(0).min(items.len());
    let next = offset + fitting(items[offset..].iter(), PAGE_BYTES)?.1;
    let mut shown = json!({key: items[offset..next]});
    add_if(&mut shown, next < items.len(), "total", items.len());
    add_if(&mut shown, next < items.len(), "nextOffset", next);
    Ok(shown)
}
