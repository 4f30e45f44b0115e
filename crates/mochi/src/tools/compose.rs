//! Putting what a caller gave into a card's fields and tags.

use std::collections::{BTreeMap, HashSet};

use cardwright_core::{Error, Result, names};
use serde_json::Value;

use crate::api::{Card, CardState, Template, field_text};
use crate::markdown::tags;

/// Values by field name.
pub type Fields = BTreeMap<String, String>;

/// The template that an edit of the card's sides must go through; none if they are its content.
pub fn shown_through<'t>(
    card: &Card,
    template: Option<&'t Template>,
) -> Result<Option<&'t Template>> {
    if card.state.shows_fields() && template.is_none() {
        return Err(Error::invalid(format!(
            "The text of card {} is in the fields of a template that is missing. Edit it in Mochi.",
            card.id
        )));
    }
    Ok(template.filter(|_| card.state.shows_fields()))
}

pub fn set_fields(card: &mut CardState, template: &Template, fields: Fields) -> Result<()> {
    let mut named = HashSet::new();
    for (name, text) in fields {
        let known = || template.fields.iter().map(|field| field.name.as_str());
        let field = template.field_named(&name);
        let field = field.ok_or_else(|| names::not_found("Field", &name, known()))?;
        if !named.insert(&field.id) {
            return Err(Error::invalid(format!("The field '{}' is given twice.", field.name)));
        }
        if card.fields.get(&field.id).map(field_text).as_ref() != Some(&text) {
            // As text, "false" would still switch a template's section on.
            let flag = text.trim().to_lowercase().parse().ok().filter(|_| field.kind == "boolean");
            card.set_field(&field.id, flag.map_or(Value::String(text), Value::Bool));
        }
    }
    Ok(())
}

/// A model sends back the tags that it read, inline ones included; those stay in the text alone.
pub fn set_manual_tags(card: &mut CardState, wanted: &[String]) -> Result<()> {
    let manual = tags::keys(&card.manual_tags);
    let inline: HashSet<String> = card.texts().flat_map(tags::inline_keys).collect();
    let mut wanted = tags::clean(wanted)?;
    wanted.retain(|tag| manual.contains(&tags::key(tag)) || !inline.contains(&tags::key(tag)));
    let as_set = |tags: &[String]| tags.iter().cloned().collect::<HashSet<_>>();
    if as_set(&wanted) != as_set(&card.manual_tags) {
        card.manual_tags = wanted;
    }
    Ok(())
}
