//! Finding the faults for which Anki refuses a card template.

use cardwright_core::names;
use cardwright_core::{Error, Result};
use cardwright_engine::Version;

use crate::content::layout::{has_filter, placeholders};
use crate::paging::refuse_cut;

const BUILT_IN_FIELDS: [&str; 7] =
    ["FrontSide", "Card", "CardFlag", "Deck", "Subdeck", "Tags", "Type"];
const FIRST_WITH_CARD_ID: Version = Version(25_06_00);
const LARGEST_TEXT_BYTES: usize = 5_000_000;
/// Anki reads nested conditions by recursion, and crashes on 50,000 of them.
const DEEPEST_CONDITIONS: usize = 200;

/// Checks a template's side or a style sheet that is to be stored.
pub fn check_text(text: &str) -> Result<()> {
    check_length(text.len()).and_then(|()| refuse_cut(text))
}

pub fn check_length(bytes: usize) -> Result<()> {
    if bytes > LARGEST_TEXT_BYTES {
        return Err(Error::invalid("A template's side, or the CSS, can hold at most 5 MB."));
    }
    Ok(())
}

/// Checks one side of the template called `name`. Anki would refuse a faulty one too, but a
/// refused call costs the person their undo history.
pub fn check_side(
    anki: Version,
    name: &str,
    template: &str,
    fields: &[&str],
    is_front: bool,
    is_cloze: bool,
) -> Result<()> {
    let side = if is_front { "front" } else { "back" };
    check_template(anki, template, fields, is_front, is_cloze)
        .map_err(|error| error.about(format_args!("The {side} of '{name}'")))
}

/// Takes each template's name and front.
pub fn check_fronts_differ<'a>(templates: impl Iterator<Item = (&'a str, &'a str)>) -> Result<()> {
    let mut fronts = Vec::new();
    for (name, front) in templates {
        if fronts.contains(&front) && !placeholders(front).any(|found| found == ("", "Card")) {
            return Err(Error::invalid(format!(
                "The front of '{name}' is the same as another template's. Make them differ."
            )));
        }
        fronts.push(front);
    }
    Ok(())
}

/// The first field that a template hides text in.
pub fn cloze_field(template: &str) -> Option<&str> {
    placeholders(template).find(|(filters, _)| has_filter(filters, "cloze")).map(|(_, name)| name)
}

fn check_template(
    anki: Version,
    template: &str,
    fields: &[&str],
    is_front: bool,
    is_cloze: bool,
) -> Result<()> {
    let (mut open, mut shows_field) = (Vec::new(), false);
    for (_, reference) in placeholders(template) {
        let name = reference.strip_prefix(['#', '^', '/']).map_or(reference, str::trim_start);
        let is_condition = name != reference;
        let is_cloze_number =
            is_condition && name.strip_prefix('c').is_some_and(|n| n.parse::<u16>().is_ok());
        if !(name.is_empty()
            || fields.contains(&name)
            || BUILT_IN_FIELDS.contains(&name)
            || (name == "CardID" && anki >= FIRST_WITH_CARD_ID)
            || is_cloze_number)
        {
            return Err(names::not_found("Field", name, fields.iter().copied()));
        }
        if reference.starts_with('/') && open.pop() != Some(name) {
            return Err(Error::invalid(format!("{{{{/{name}}}}} closes no {{{{#{name}}}}}.")));
        } else if reference.starts_with(['#', '^']) {
            open.push(name);
        }
        if open.len() > DEEPEST_CONDITIONS {
            return Err(Error::invalid("Conditions can be nested at most 200 deep."));
        }
        shows_field |= !is_condition;
    }
    if let Some(name) = open.pop() {
        return Err(Error::invalid(format!(
            "{{{{#{name}}}}} is never closed with {{{{/{name}}}}}."
        )));
    }
    let is_unclosed = |rest: &str| !rest.contains("}}") && !rest.contains("-->");
    if template.rsplit_once("{{").is_some_and(|(_, rest)| is_unclosed(rest)) {
        return Err(Error::invalid("A {{ is never closed with }}."));
    }
    if (is_front && !shows_field) || (is_cloze && cloze_field(template).is_none()) {
        let example = format!(
            "{{{{{}{}}}}}",
            if is_cloze { "cloze:" } else { "" },
            fields.first().unwrap_or(&"")
        );
        return Err(Error::invalid(format!("It must show a field, such as {example}.")));
    }
    Ok(())
}
