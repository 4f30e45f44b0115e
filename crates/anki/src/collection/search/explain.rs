//! Saying why a search found nothing.

use cardwright_core::names::{self, fold};
use cardwright_core::{ErrorKind, Result};

use super::terms::{self, KEYS};
use crate::collection::Session;

impl Session<'_> {
    /// Names a deck, tag, note type or field that the search needs and that does not exist.
    pub fn explain_no_match(&self, query: &str) -> Result<Option<String>> {
        let note_types = self.note_types()?;
        let type_names = || note_types.0.iter().map(|note_type| note_type.name.as_str());
        let fields = || note_types.0.iter().flat_map(|note_type| &note_type.fields);
        for term in terms::shape(query)?.required {
            let Some(key) = term.key.as_deref() else { continue };
            let name = term.value.replace('\\', "");
            let is_special =
                name.contains('*') || name.starts_with("re:") || name.starts_with("nc:");
            let lookup = match (key, name.as_str()) {
                ("deck", "filtered" | "current") | ("tag", "none") => Ok(()),
                ("deck" | "tag" | "note", _) if is_special => Ok(()),
                ("deck", _) => self.decks()?.find(&name).map(drop),
                ("tag", _) => self.find_tag(&name).map(drop),
                ("note", _) if note_types.named(&name).is_none() => {
                    Err(names::not_found("Model", &name, type_names()))
                }
                _ if KEYS.contains(&key) || key.contains(['*', '_']) => Ok(()),
                _ if fields().any(|field| fold(field) == fold(key)) => Ok(()),
                _ => {
                    let known: std::collections::BTreeSet<_> =
                        fields().map(String::as_str).collect();
                    Err(names::not_found("Field", key, known))
                }
            };
            match lookup {
                Err(error) if error.kind == ErrorKind::NotFound => {
                    let quoting = match KEYS.contains(&key) {
                        true => r#"Quote a name with spaces: "deck:My Deck"."#,
                        false => r"To search for a colon, write \: in its place.",
                    };
                    return Ok(Some(format!("{error} {quoting}")));
                }
                Err(error) if error.kind != ErrorKind::Invalid => return Err(error),
                _ => {}
            }
        }
        Ok(None)
    }
}
