//! Which fields a note type asks with and which it answers with, read from its templates.

use rustc_hash::FxHashSet;
use serde_json::Value;

use super::spans::enclosed;

/// The first card's, since the others mostly ask the same in reverse.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Layout {
    pub is_cloze: bool,
    pub has_script: bool,
    front: Vec<usize>,
    /// In the order in which they are shown.
    back: Vec<usize>,
    cloze: Vec<usize>,
}

impl Layout {
    /// From Anki's `Notetype` message.
    pub fn of(definition: &Value) -> Self {
        let fields = definition["fields"].as_array().into_iter().flatten();
        let names: Vec<&str> = fields.filter_map(|field| field["name"].as_str()).collect();
        let side =
            |name: &str| definition["templates"][0]["config"][name].as_str().unwrap_or_default();
        Self::new(definition["config"]["kind"] == 1, &names, side("q_format"), side("a_format"))
    }

    pub fn new(is_cloze: bool, field_names: &[&str], question: &str, answer: &str) -> Self {
        let shown = |template: &str, admits: &dyn Fn(&str) -> bool| {
            let mut fields = Vec::new();
            for (filters, name) in placeholders(template) {
                let field = field_names.iter().position(|known| *known == name);
                fields.extend(field.filter(|field| admits(filters) && !fields.contains(field)));
            }
            fields
        };
        let front = shown(question, &|filters| !has_filter(filters, "type"));
        let mut back = shown(question, &|filters| has_filter(filters, "type"));
        back.extend(shown(answer, &|_| true));
        // A field can be on both sides and still be the answer, as a word is with its reading.
        let asked: FxHashSet<_> = placeholders(question).collect();
        let transformed: FxHashSet<&str> =
            placeholders(answer).filter(|it| !asked.contains(it)).map(|(_, name)| name).collect();
        let is_transformed = |field: &usize| transformed.contains(field_names[*field]);
        back.retain(|field| !front.contains(field) || (!is_cloze && is_transformed(field)));
        back.dedup();
        let cloze = shown(&[question, answer].concat(), &|filters| has_filter(filters, "cloze"));
        let has_script = question.contains("<script") || answer.contains("<script");
        Self { is_cloze, has_script, front, back, cloze }
    }

    pub fn front<'a>(&self, fields: &[&'a str]) -> Vec<&'a str> {
        pick(&self.front, fields)
    }

    pub fn back<'a>(&self, fields: &[&'a str]) -> Vec<&'a str> {
        pick(&self.back, fields)
    }

    pub fn has_blank_back(&self, fields: &[&str]) -> bool {
        let is_blank = |field: &&str| super::comparable(field).is_empty();
        !self.is_cloze && !self.back.is_empty() && self.back(fields).iter().all(is_blank)
    }

    /// The fields in which deletions work, and the other ones that are shown.
    pub fn split_cloze<'a>(&self, fields: &[&'a str]) -> (Vec<&'a str>, Vec<&'a str>) {
        let others =
            self.front.iter().chain(&self.back).filter(|field| !self.cloze.contains(field));
        (pick(&self.cloze, fields), pick(others, fields))
    }
}

fn pick<'a, 'b>(indexes: impl IntoIterator<Item = &'b usize>, fields: &[&'a str]) -> Vec<&'a str> {
    indexes.into_iter().filter_map(|&index| fields.get(index).copied()).collect()
}

/// The fields that a template passes through `text:`, which turns their `&lt;` into a real `<`.
pub fn decoded_fields(template: &str) -> impl Iterator<Item = &str> {
    placeholders(template).filter(|(filters, _)| has_filter(filters, "text")).map(|(_, name)| name)
}

/// The filters and the field's name in each `{{filters:Field}}` outside comments, split as Anki
/// does. A condition has no filters, and its name keeps the `#`, `^` or `/`.
pub fn placeholders(template: &str) -> impl Iterator<Item = (&str, &str)> {
    let spans = enclosed(template, [("{{", "}}"), ("<!--", "-->")]).into_iter();
    spans.filter_map(|span| template[span].strip_suffix("}}")).map(|source| {
        let inside = source.trim_start_matches('{').trim();
        let filtered = inside.rsplit_once(':').filter(|_| !inside.starts_with(['#', '^', '/']));
        filtered.unwrap_or(("", inside))
    })
}

pub fn has_filter(filters: &str, wanted: &str) -> bool {
    filters.split(':').any(|filter| filter == wanted)
}
