//! Keeping results to a size that clients accept and models can afford.

pub use cardwright_core::room::{
    CUT_MARK, PAGE_BYTES, cut_after, cut_to, fits, fitting, shrunk, weight,
};
use cardwright_core::{Error, Result};
use cardwright_server::Reply;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

#[derive(Deserialize, JsonSchema)]
pub struct Offset {
    /// Only a list that was cut short mentions it.
    #[serde(default)]
    #[schemars(extend("x-unlisted" = true))]
    pub offset: usize,
}

/// A list, followed by a second block that says how to go on if it does not fit.
pub fn page(items: &[impl Serialize], offset: usize) -> Result<Reply> {
    let (list, count) = fitting(items.iter().skip(offset), PAGE_BYTES)?;
    let reply = Reply::written(list);
    match offset.saturating_add(count) {
        next if next < items.len() => reply.and_json(
            &json!({"total": items.len(), "more": format!("Call again with offset {next}")}),
        ),
        _ => Ok(reply),
    }
}

/// Keeps as many errors as fit, and gives only the numbers of the others. Each starts with the
/// number of what was skipped, as in "Note 7: …".
pub fn cut_errors(errors: &mut Value, room: usize) -> Result<()> {
    const ROOM_FOR_NUMBERS: usize = 2_000;
    let Value::Array(errors) = errors else { return Ok(()) };
    let (_, kept) = fitting(errors.iter(), room.saturating_sub(ROOM_FOR_NUMBERS))?;
    let rest = errors.split_off(kept);
    let number = |error: &Value| error.as_str()?.split([' ', ':']).nth(1)?.parse::<usize>().ok();
    let numbers = Vec::from_iter(rest.iter().filter_map(number));
    let runs = Vec::from_iter(numbers.chunk_by(|one, next| one + 1 == *next));
    let spelt = Vec::from_iter(runs.iter().map(|run| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    }));
    if !rest.is_empty() {
        let (_, listed) = fitting(spelt.iter(), ROOM_FOR_NUMBERS)?;
        let unlisted = runs.get(listed).map(|run| format!(", and others from {} on", run[0]));
        let (count, which) =
            (rest.len(), spelt[..listed].join(", ") + &unlisted.unwrap_or_default());
        errors.push(format!("And {count} more: {which}. Preview only those to see why.").into());
    }
    Ok(())
}

/// Writing shortened text back would lose the rest of it.
pub fn refuse_cut(text: &str) -> Result<()> {
    if !text.contains(CUT_MARK) {
        return Ok(());
    }
    Err(Error::invalid(format!(
        "The text contains {CUT_MARK}, so it is a shortened copy. Read the note with \
         get_note and whole: true and write that, or use find and replace in update_notes."
    )))
}
