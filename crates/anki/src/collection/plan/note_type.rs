//! The step that changes a note type.

use cardwright_core::policy::{Access, protected};
use cardwright_core::{Error, Result};
use serde_json::{Value, json};

use super::verify::outdated;
use super::{Plan, Step};
use crate::collection::{DeckId, Decks, NoteSelector, NoteTypeId, Session, split_tags};
use crate::content::layout::placeholders;

pub fn note_type_id(message: &Value) -> NoteTypeId {
    NoteTypeId(message["id"].as_i64().unwrap_or_default())
}

impl Plan {
    /// Both are `Notetype` messages; `before` is from `read_note_type`. Set `lasting` first.
    pub fn put_note_type(&mut self, session: &Session, before: Value, after: Value) -> Result<()> {
        if before == after {
            return Ok(());
        }
        session.check_put_note_type(&*session.decks()?, &before, &after)?;
        if self.lasting.is_none()
            && before["config"]["kind"] == 0
            && front_fields(&before) != front_fields(&after)
        {
            // Declared so that the cards that Anki now generates are recorded, and can be undone.
            let query = Some(format!("mid:{}", note_type_id(&before)));
            self.touch_notes(session.writable_notes(&NoteSelector { note_ids: None, query })?);
            self.notice("A front shows other fields now. Notes that fill them may gain a card, and those that do not will have a blank one.");
        }
        self.step(Step::PutNoteType { before, after });
        Ok(())
    }
}

/// What decides which cards a note has.
fn front_fields(message: &Value) -> Vec<std::collections::BTreeSet<&str>> {
    let templates = message["templates"].as_array().into_iter().flatten();
    let fronts =
        templates.map(|template| template["config"]["q_format"].as_str().unwrap_or_default());
    fronts.map(|front| placeholders(front).map(|(_, name)| name).collect()).collect()
}

impl Session<'_> {
    /// Anki's `Notetype` message, less what Anki works out by itself.
    pub fn read_note_type(&self, id: NoteTypeId) -> Result<Value> {
        let mut message: Value = self.lease.call("GetNotetype", json!({"ntid": id}))?;
        let clear = |part: &mut Value| (part["mtime_secs"], part["usn"]) = (json!(0), json!(0));
        clear(&mut message);
        message["templates"].as_array_mut().into_iter().flatten().for_each(clear);
        message["config"]["reqs"] = json!([]);
        Ok(message)
    }

    /// A note type is part of every note that uses it, so a rule on any of those holds it.
    pub(super) fn check_put_note_type(
        &self,
        decks: &Decks,
        before: &Value,
        after: &Value,
    ) -> Result<()> {
        self.policy.check_modify_note_type()?;
        let (id, types) = (note_type_id(before), self.note_types()?);
        let name = &types.get(id)?.name;
        if self.read_note_type(id)? != *before {
            return Err(outdated(format!("the note type '{name}' was edited")));
        }
        let new_name = after["name"].as_str().unwrap_or_default();
        if types.named(new_name).is_some_and(|taken| taken.id != id) {
            return Err(Error::conflict(format!(
                "A note type named '{new_name}' already exists. Choose another name."
            )));
        }
        if new_name != name {
            // Else a rename would carry a type into allowed_types, or out of it.
            self.policy.check_note_type(name).and(self.policy.check_note_type(new_name))?;
        }
        let subject = format!("A note of type '{name}'");
        let sql = "select distinct did, iif(odid, odid, did) from cards where nid in (select id from notes where mid = ?)";
        for (deck, home) in self.lease.query::<(DeckId, DeckId)>(sql, &[json!(id)])? {
            match decks.get(home).map(|deck| &deck.access) {
                Some(Access::Protected(rule)) if !decks.hides_card(deck, home) => {
                    return Err(protected(&subject, rule));
                }
                _ if decks.hides_card(deck, home) => {
                    return Err(Error::denied(format!(
                        "deck_denylist or deck_allowlist keeps '{name}' from being changed. Only \
                         the person can do this, in Anki; or make a new type with create_note_type."
                    )));
                }
                _ => {}
            }
        }
        if self.policy.protects_tags() {
            let rows = self.lease.query::<(String,)>(
                "select distinct tags from notes where mid = ?",
                &[json!(id)],
            )?;
            if let Some(rule) = rows
                .iter()
                .flat_map(|(tags,)| split_tags(tags))
                .find_map(|tag| self.policy.tag_rule(tag))
            {
                return Err(protected(&subject, &rule));
            }
        }
        self.check_removed_parts_unused(id, before, after)
    }

    /// Only emptying the trash destroys the person's work.
    fn check_removed_parts_unused(
        &self,
        id: NoteTypeId,
        before: &Value,
        after: &Value,
    ) -> Result<()> {
        let removed = |key: &str| -> Vec<(usize, &str)> {
            let is_kept = |part: &Value| {
                after[key].as_array().into_iter().flatten().any(|kept| kept["ord"] == part["ord"])
            };
            let parts = before[key].as_array().into_iter().flatten().enumerate();
            parts
                .filter(|(_, part)| !is_kept(part))
                .map(|(index, part)| (index, part["name"].as_str().unwrap_or_default()))
                .collect()
        };
        for (index, name) in removed("fields") {
            let notes = self
                .lease
                .query::<(String,)>("select flds from notes where mid = ?", &[json!(id)])?;
            if notes.iter().any(|(fields,)| {
                fields.split('\x1f').nth(index).is_some_and(|text| !text.trim().is_empty())
            }) {
                return Err(Error::conflict(format!(
                    "The field '{name}' still holds text, which removing it would destroy. Move or \
                     clear it with update_notes first; notes in the trash count too."
                )));
            }
        }
        for (index, name) in removed("templates") {
            let sql = "select 1 from cards where ord = ? and nid in (select id from notes where mid = ?) limit 1";
            if !self.lease.query::<(u8,)>(sql, &[json!(index), json!(id)])?.is_empty() {
                return Err(Error::conflict(format!(
                    "The template '{name}' has cards, whose history removing it would destroy. \
                     Suspend them instead, or have the person remove it in Anki."
                )));
            }
        }
        Ok(())
    }
}

/// The fields, templates and style of a `Notetype` message, as labelled texts.
pub fn note_type_parts(message: &Value) -> Vec<(String, String)> {
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let items = |key: &str| message[key].as_array().into_iter().flatten();
    let fields: Vec<String> = items("fields").map(|field| text(&field["name"])).collect();
    let mut parts =
        vec![("Name".to_owned(), text(&message["name"])), ("Fields".to_owned(), fields.join(", "))];
    for template in items("templates") {
        for (side, key) in [("front", "q_format"), ("back", "a_format")] {
            parts.push((
                format!("{}, {side}", text(&template["name"])),
                text(&template["config"][key]),
            ));
        }
    }
    parts.push(("CSS".to_owned(), text(&message["config"]["css"])));
    parts
}
