//! Creating a note type.

use cardwright_core::names::{composed, fold};
use cardwright_core::policy::Policy;
use cardwright_core::{Error, Result};
use cardwright_server::Effect;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::templates::{check_fronts_differ, check_side, check_text, cloze_field};
use crate::collection::Session;
use crate::collection::plan::{Plan, Step};
use crate::content::scripts::adds_script;
use crate::declare::Declaration;

pub const CREATE_NOTE_TYPE: Declaration = Declaration::new(
    "create_note_type",
    Effect::Add,
    "Create a note type. A template with {{cloze:Field}} makes it a cloze type. Undo cannot remove it.",
    |tool| tool.writes(create_note_type),
)
.permitted_by(Policy::check_create_note_type)
.finished_by(|_, record, result| {
    result.insert("id".to_owned(), json!(record.added_note_types.first()));
    Ok(())
});

const CARD_STYLE: &str = ".card {\n    font-family: arial;\n    font-size: 20px;\n    text-align: center;\n}\n\
                          .cloze {\n    font-weight: bold;\n    color: blue;\n}\n.nightMode .cloze {\n    color: lightblue;\n}\n";

#[derive(Deserialize, JsonSchema)]
struct Input {
    #[schemars(extend("x-aliases" = ["model_name"]))]
    name: String,
    #[schemars(length(min = 1, max = 200))]
    fields: Vec<String>,
    #[schemars(length(max = 100))]
    templates: Vec<Template>,
    css: Option<String>,
}

#[derive(Default, Deserialize, JsonSchema)]
pub(super) struct Template {
    pub name: Option<String>,
    /// Front HTML, such as {{Word}}
    #[schemars(extend("x-aliases" = ["front"]))]
    pub qfmt: Option<String>,
    /// Back HTML
    #[schemars(extend("x-aliases" = ["back"]))]
    pub afmt: Option<String>,
}

impl Template {
    /// The front and back, with a usual one for each that was not given.
    fn sides(self, fields: &[&str]) -> (String, String) {
        let (first, last) = (fields[0], fields[fields.len() - 1]);
        let front = self.qfmt.unwrap_or(format!("{{{{{first}}}}}"));
        let back = self.afmt.unwrap_or_else(|| match cloze_field(&front) {
            Some(hidden) if hidden == last => front.clone(),
            Some(_) => format!("{front}<br>\n{{{{{last}}}}}"),
            None => format!("{{{{FrontSide}}}}\n\n<hr id=answer>\n\n{{{{{last}}}}}"),
        });
        (front, back)
    }
}

fn create_note_type(session: &Session, mut input: Input) -> Result<Plan> {
    let name = checked_names("note type", [input.name], "\"")?.swap_remove(0);
    let fields = checked_names("field", input.fields, "\":{}")?;
    if input.templates.is_empty() {
        input.templates.push(Template::default());
    }
    let numbered = input.templates.iter().zip(1..);
    let names = numbered.map(|(template, n)| template.name.clone().unwrap_or(format!("Card {n}")));
    let template_names = checked_names("template", names, "\"")?;

    let mut plan = Plan::new(format!("Create note type '{name}'"));
    let field_names: Vec<&str> = fields.iter().map(String::as_str).collect();
    let sides: Vec<_> = input.templates.into_iter().map(|it| it.sides(&field_names)).collect();
    let is_cloze = sides.iter().any(|(front, _)| cloze_field(front).is_some());
    if is_cloze && sides.len() > 1 {
        return Err(Error::invalid(
            "A cloze type has one template, which makes a card for each deletion. Give only that.",
        ));
    }
    let named = || template_names.iter().map(String::as_str).zip(&sides);
    check_fronts_differ(named().map(|(name, (front, _))| (name, front.as_str())))?;
    let mut templates = Vec::new();
    for (name, (front, back)) in named() {
        for (side, is_front) in [(front, true), (back, false)] {
            check_text(side)?;
            check_side(session.lease.anki_version(), name, side, &field_names, is_front, is_cloze)?;
            plan.waits |= adds_script("", side);
        }
        templates.push(json!({"name": name, "config": {"q_format": front, "a_format": back}}));
    }
    let css = input.css.unwrap_or(CARD_STYLE.to_owned());
    check_text(&css)?;
    plan.waits |= adds_script("", &format!("<style>{css}</style>"));
    if plan.waits {
        plan.notice("These templates hold script, which will run inside Anki's window.");
    }
    plan.answer(json!({
        "id": null,
        "name": name,
        "field_count": fields.len(),
        "template_count": templates.len(),
        "created": true,
    }));
    let mut message = json!({
        "name": name,
        "config": {"kind": u8::from(is_cloze), "css": css},
        "fields": fields.iter().map(|name| new_field(name)).collect::<Vec<_>>(),
        "templates": templates,
    });
    add_latex_defaults(session, &mut message)?;
    plan.step(Step::AddNoteType(message));
    Ok(plan)
}

pub(super) fn new_field(name: &str) -> Value {
    json!({"name": name, "config": {"font_name": "Arial", "font_size": 20}})
}

fn add_latex_defaults(session: &Session, message: &mut Value) -> Result<()> {
    use base64::prelude::{BASE64_STANDARD, Engine};
    let stock: Value = session.lease.call("GetStockNotetypeLegacy", json!({}))?;
    let stock = BASE64_STANDARD
        .decode(stock["json"].as_str().unwrap_or_default())
        .map_err(Error::internal)?;
    let stock: Value = serde_json::from_slice(&stock)?;
    message["config"]["latex_pre"] = stock["latexPre"].clone();
    message["config"]["latex_post"] = stock["latexPost"].clone();
    Ok(())
}

/// Anki would silently drop the forbidden characters, and add `+` to a repeated name.
pub fn checked_names(
    kind: &str,
    given: impl IntoIterator<Item = String>,
    forbidden: &str,
) -> Result<Vec<String>> {
    let mut names: Vec<String> = Vec::new();
    for name in given.into_iter().map(|name| composed(name.trim())) {
        let starts_badly = kind == "field" && name.starts_with(['#', '/', '^']);
        if name.is_empty()
            || starts_badly
            || name.contains(|c: char| c.is_control() || forbidden.contains(c))
        {
            return Err(Error::invalid(format!(
                "'{name}' cannot be a {kind} name. It must not be empty or hold any of {forbidden}, \
                 and a field's must not start with #, / or ^."
            )));
        }
        if names.iter().any(|known| fold(known) == fold(&name)) {
            return Err(Error::invalid(format!("The {kind} name '{name}' is given twice.")));
        }
        names.push(name);
    }
    Ok(names)
}
