//! Refusing a text that was copied from a list, where it is cut short.

use cardwright_core::room::CUT_MARK;
use cardwright_core::{Error, Result};

use crate::api::{Card, CardState, Template};
use crate::markdown::{DOTS, cut};
use crate::present::{SIDE_IN_A_ROW, SNIPPET, sides_of};

/// Enough of a text's end to know it by.
const ENDING: usize = 15;

pub fn refuse_copy(card: &Card, after: &CardState, template: Option<&Template>) -> Result<()> {
    let (old, new) = (card.state.text(), after.text());
    let mut sides = sides_of(&card.state, template).into_iter().zip(sides_of(after, template));
    if (new.contains(CUT_MARK) && !old.contains(CUT_MARK))
        || is_copy(&old, &new, SNIPPET)
        || sides.any(|(old, new)| is_copy(&old, &new, SIDE_IN_A_ROW))
    {
        return Err(Error::invalid(format!(
            "The new text of card {} looks like the shortened copy from a list, and would lose the \
             rest. Read the card with get_card and edit that. To end a text in dots, write '…'.",
            card.id
        )));
    }
    Ok(())
}

/// People write dots too, so they count only where the list put them, or in place of the old end.
fn is_copy(old: &str, new: &str, shown_chars: usize) -> bool {
    let (shown, old, new) = (cut(old, shown_chars), old.trim_end(), new.trim_end());
    let is_cut = old.chars().count() > shown_chars;
    let gains = |piece| new.contains(piece) && !old.contains(piece);
    let trails_off = new.ends_with(DOTS) && !old.ends_with(DOTS) && !new.contains(old);
    is_cut && (gains(ending(&shown)) || trails_off)
}

fn ending(text: &str) -> &str {
    text.char_indices().nth_back(ENDING - 1).map_or(text, |(start, _)| &text[start..])
}
