//! Keeping results to a size that clients accept and models can afford.

use cardwright_core::{Error, Result};
use cardwright_server::Reply;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use serde_json::value::RawValue;

/// Under 25,000 tokens even for text that takes a token for each character.
pub const PAGE_BYTES: usize = 60_000;
/// Ends a text that was shortened.
pub const CUT_MARK: &str = "⟦cut⟧";

#[derive(Deserialize, JsonSchema)]
pub struct Offset {
    /// Only a list that was cut short mentions it.
    #[serde(default)]
    #[schemars(extend("x-unlisted" = true))]
    pub offset: usize,
}

/// A JSON list of as many of the items as fit, but at least one, and how many that is.
pub fn fitting(
    items: impl Iterator<Item = impl Serialize>,
    bytes: usize,
) -> Result<(Box<RawValue>, usize)> {
    let (mut list, mut count) = (vec![b'['], 0);
    for item in items {
        let end = list.len();
        list.extend((count > 0).then_some(b','));
        serde_json::to_writer(&mut list, &item)?;
        if list.len() > bytes && count > 0 {
            list.truncate(end);
            break;
        }
        count += 1;
    }
    list.push(b']');
    Ok((RawValue::from_string(String::from_utf8(list).map_err(Error::internal)?)?, count))
}

/// A list, followed by a second block that says how to go on if it does not fit.
pub fn page(items: &[impl Serialize], offset: usize) -> Result<Reply> {
    let (list, count) = fitting(items.iter().skip(offset), PAGE_BYTES)?;
    let reply = Reply::json(&list)?;
    match offset.saturating_add(count) {
        next if next < items.len() => reply.and_json(
            &json!({"total": items.len(), "more": format!("Call again with offset {next}")}),
        ),
        _ => Ok(reply),
    }
}

/// Writing shortened text back would lose the rest of it.
pub fn refuse_cut(text: &str) -> Result<()> {
    if !text.contains(CUT_MARK) {
        return Ok(());
    }
    Err(Error::invalid(format!(
        "The text contains {CUT_MARK}, so it is a shortened copy from a search. Read the whole \
         note with get_note and write that."
    )))
}
