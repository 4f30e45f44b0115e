//! Changing a note type's fields, templates and style.

use std::collections::BTreeMap;

use cardwright_core::names::{self, counted, fold, quoted};
use cardwright_core::policy::Policy;
use cardwright_core::{Error, Result};
use cardwright_server::Effect;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::create::{Template, checked_names, new_field};
use super::templates::{check_fronts_differ, check_length, check_side, check_text};
use crate::collection::plan::{Lasting, Plan};
use crate::collection::{NoteType, Session};
use crate::content::scripts::adds_script;
use crate::declare::Declaration;

pub const UPDATE_NOTE_TYPE: Declaration = Declaration::new(
    "update_note_type",
    Effect::Change,
    "Edit a note type; list_note_types(model_name) shows it. Adding or removing fields or \
     templates forces a full sync.",
    |tool| tool.writes(update_note_type).view(crate::views::CHANGE).toolset("note_types"),
)
.permitted_by(|policy| Policy::check_modify_note_type(policy).and(policy.check_read()));

const SIDES: [&str; 2] = ["q_format", "a_format"];

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Changes {
    new_name: Option<String>,
    #[schemars(length(max = 200))]
    add_fields: Vec<String>,
    /// Old name to new
    rename_fields: BTreeMap<String, String>,
    remove_fields: Vec<String>,
    /// A new name adds one; a side left out is kept
    #[schemars(length(max = 100))]
    templates: Vec<Template>,
    remove_templates: Vec<String>,
    css: Option<String>,
    /// Text to replace in all templates and CSS
    find: Option<String>,
    replace: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
struct Input {
    #[schemars(extend("x-aliases" = ["name", "note_type"]))]
    model_name: String,
    #[serde(flatten)]
    changes: Changes,
}

fn update_note_type(session: &Session, Input { model_name, changes }: Input) -> Result<Plan> {
    let types = session.note_types()?;
    let note_type = types.find(&session.lease, &model_name)?;
    let before = session.read_note_type(note_type.id)?;
    let mut after = before.clone();
    if let Some(name) = changes.new_name.clone().filter(|name| !name.is_empty()) {
        after["name"] = checked_names("note type", [name], "\"")?.swap_remove(0).into();
    }
    after["fields"] = edited_fields(session, note_type, &before, &changes)?.into();
    after["templates"] = edited_templates(&before, &changes)?.into();
    if let Some(css) = changes.css.as_deref().filter(|css| !css.is_empty()) {
        after["config"]["css"] = check_text(css).map(|()| css)?.into();
    }
    if let Some(find) = changes.find.as_deref().filter(|find| !find.is_empty()) {
        let missing = || Error::invalid("Give replace with find; \"\" removes the text.");
        replace_everywhere(&mut after, find, changes.replace.as_deref().ok_or_else(missing)?)?;
    }
    check_templates(session, note_type, &before, &after)?;

    let mut plan = Plan::new(format!("Change note type '{}'", note_type.name));
    if has_new_script(&before, &after) {
        plan.waits = true;
        plan.notice("This adds script, or markup filled in from a field, that will run inside Anki's window.");
    }
    if note_type.fields.iter().any(|field| field == "ankihub_id") {
        plan.waits = true;
        plan.notice(
            "AnkiHub manages this note type, and its next update may overwrite the change.",
        );
    }
    let ordinals = |message: &Value, key| {
        items(message, key).map(|part| part["ord"].clone()).collect::<Vec<_>>()
    };
    if ["fields", "templates"]
        .into_iter()
        .any(|key| ordinals(&before, key) != ordinals(&after, key))
    {
        plan.lasting = Some(Lasting {
            confirmation: "full sync".to_owned(),
            consequence: "Adding or removing a field or template cannot be undone. It forces a one-way \
                sync, which loses whatever is not yet synced on other devices. Sync all of them first."
                .to_owned(),
        });
    }
    plan.answer(json!({
        "name": after["name"],
        "fields": names_in(&after, "fields"),
        "templates": names_in(&after, "templates"),
        "updated": before != after,
    }));
    let added = items(&after, "templates").filter(|template| template.get("ord").is_none()).count();
    plan.put_note_type(session, before, after)?;
    if added > 0 {
        let notes = session.search_notes(&format!("mid:{}", note_type.id))?.len();
        plan.notice(format!(
            "This makes up to {}: one for each new template and note, unless its front is blank.",
            counted(added * notes, "new card")
        ));
    }
    Ok(plan)
}

fn items<'a>(message: &'a Value, key: &str) -> impl Iterator<Item = &'a Value> + use<'a> {
    message[key].as_array().into_iter().flatten()
}

fn names_in<'a>(message: &'a Value, key: &str) -> Vec<&'a str> {
    items(message, key).map(|part| text(&part["name"])).collect()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// A part keeps its `ord`, by which Anki knows it through a rename. A new one has none.
fn edited_fields(
    session: &Session,
    note_type: &NoteType,
    before: &Value,
    changes: &Changes,
) -> Result<Vec<Value>> {
    let mut fields: Vec<Value> = items(before, "fields").cloned().collect();
    for (old, new) in &changes.rename_fields {
        fields[note_type.field(&session.lease, old)?]["name"] = new.as_str().into();
    }
    for name in &changes.remove_fields {
        let field = &mut fields[note_type.field(&session.lease, name)?];
        if field["config"]["prevent_deletion"] == true {
            return Err(Error::invalid(format!("This note type cannot work without '{name}'.")));
        }
        *field = Value::Null;
    }
    fields.retain(|field| !field.is_null());
    fields.extend(changes.add_fields.iter().map(|name| new_field(name)));
    with_checked_names(fields, "field", "\":{}")
}

fn edited_templates(before: &Value, changes: &Changes) -> Result<Vec<Value>> {
    let mut templates: Vec<Value> = items(before, "templates").cloned().collect();
    let known = names_in(before, "templates");
    let position = |name: &str| known.iter().position(|own| fold(own) == fold(name));
    let unknown = |name: &str| names::not_found("Template", name, known.iter().copied());
    for Template { name, qfmt, afmt } in &changes.templates {
        let sides = [qfmt, afmt].map(|side| side.as_deref().filter(|side| !side.is_empty()));
        let index = match name.as_deref().filter(|name| !name.is_empty()) {
            None if known.len() == 1 => 0,
            None => return Err(Error::invalid(format!("Name the template: {}.", quoted(&known)))),
            Some(name) => match position(name) {
                Some(index) => index,
                // A cloze type has only one, and half a template is more likely a misspelt name.
                None if before["config"]["kind"] == 1 || sides.contains(&None) => {
                    return Err(unknown(name));
                }
                None => {
                    templates.push(json!({"name": name}));
                    templates.len() - 1
                }
            },
        };
        for (key, side) in SIDES.into_iter().zip(sides) {
            if let Some(side) = side {
                templates[index]["config"][key] = check_text(side).map(|()| side)?.into();
            }
        }
    }
    for name in &changes.remove_templates {
        templates[position(name).ok_or_else(|| unknown(name))?] = Value::Null;
    }
    templates.retain(|template| !template.is_null());
    with_checked_names(templates, "template", "\"")
}

fn with_checked_names(mut parts: Vec<Value>, kind: &str, forbidden: &str) -> Result<Vec<Value>> {
    if parts.is_empty() {
        return Err(Error::invalid(format!("A note type needs at least one {kind}.")));
    }
    let names =
        checked_names(kind, parts.iter().map(|part| text(&part["name"]).to_owned()), forbidden)?;
    parts.iter_mut().zip(names).for_each(|(part, name)| part["name"] = name.into());
    Ok(parts)
}

fn replace_everywhere(message: &mut Value, find: &str, replace: &str) -> Result<()> {
    let mut is_found = false;
    let mut edit = |value: &mut Value| {
        let (old, count) = (text(value), text(value).matches(find).count());
        if count > 0 {
            check_length(old.len() - count * find.len() + count * replace.len())?;
            (*value, is_found) = (old.replace(find, replace).into(), true);
        }
        Ok::<_, Error>(())
    };
    edit(&mut message["config"]["css"])?;
    for template in message["templates"].as_array_mut().into_iter().flatten() {
        SIDES.into_iter().try_for_each(|side| edit(&mut template["config"][side]))?;
    }
    if !is_found {
        return Err(Error::not_found(
            "find matches nothing in the templates or CSS. It must be exact, spaces included.",
        ));
    }
    check_text(replace)
}

/// Each side of each template: its name, its key, and its text before and after.
fn sides<'a>(
    before: &'a Value,
    after: &'a Value,
) -> impl Iterator<Item = (&'a str, &'static str, &'a str, &'a str)> {
    items(after, "templates").flat_map(move |template| {
        let old = items(before, "templates").find(|old| old["ord"] == template["ord"]);
        SIDES.map(|key| {
            let old = old.map_or("", |old| text(&old["config"][key]));
            (text(&template["name"]), key, old, text(&template["config"][key]))
        })
    })
}

fn check_templates(
    session: &Session,
    note_type: &NoteType,
    before: &Value,
    after: &Value,
) -> Result<()> {
    // Anki rewrites the templates for a renamed field, so its old name works too.
    let mut fields = names_in(after, "fields");
    let kept = items(after, "fields").filter(|field| field.get("ord").is_some());
    fields.extend(
        kept.filter_map(|field| note_type.fields.get(field["ord"]["val"].as_u64()? as usize))
            .map(String::as_str),
    );
    let is_cloze = before["config"]["kind"] == 1;
    for (name, key, _, new) in sides(before, after).filter(|(_, _, old, new)| old != new) {
        check_side(session.lease.anki_version(), name, new, &fields, key == SIDES[0], is_cloze)?;
    }
    let fronts = sides(before, after).filter(|(_, key, ..)| *key == SIDES[0]);
    check_fronts_differ(fronts.map(|(name, _, _, front)| (name, front)))
}

fn has_new_script(before: &Value, after: &Value) -> bool {
    let style = |message: &Value| format!("<style>{}</style>", text(&message["config"]["css"]));
    adds_script(&style(before), &style(after))
        || sides(before, after).any(|(_, _, old, new)| adds_script(old, new))
}
