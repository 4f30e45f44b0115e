//! Mochi's objects, read leniently: only `id` is required, and an odd value counts as absent.

use std::collections::BTreeMap;

use cardwright_core::names::fold;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::Id;
use crate::markdown::tags;

/// The id of a template's primary field.
const PRIMARY_FIELD: &str = "name";

/// Something that Mochi lists and serves by id.
pub trait Object: Sized {
    const COLLECTION: &'static str;

    fn read(json: &Value) -> Option<Self>;

    fn id(&self) -> &Id;
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Card {
    pub id: Id,
    pub state: CardState,
    pub name: Option<String>,
    /// Mochi's `tags`: those in the text, and perhaps the manual ones too.
    pub listed_tags: Vec<String>,
    pub created_at: Option<String>,
    pub updated_at: Option<String>,
    pub reviews: usize,
    pub due: Option<String>,
    pub attachments: Vec<String>,
}

/// The part of a card that can be written.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct CardState {
    pub deck_id: Option<Id>,
    pub content: String,
    pub template_id: Option<Id>,
    /// Values by field id, without the empty ones.
    pub fields: BTreeMap<String, Value>,
    pub manual_tags: Vec<String>,
    pub archived: bool,
    pub trashed: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Deck {
    pub id: Id,
    pub state: DeckState,
    pub template_id: Option<Id>,
}

/// The part of a deck that we write.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct DeckState {
    pub name: String,
    pub parent_id: Option<Id>,
    pub archived: bool,
    pub trashed: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Template {
    pub id: Id,
    pub name: String,
    pub content: String,
    /// In the template's own order.
    pub fields: Vec<Field>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Field {
    pub id: String,
    pub name: String,
    pub kind: String,
}

impl Object for Card {
    const COLLECTION: &'static str = "cards";

    fn read(json: &Value) -> Option<Self> {
        let reviews = items(&json["reviews"]);
        // Known only to be a map. Presumably it has a list for each numbered group.
        let groups = entries(&json["cloze/reviews"]);
        let cloze_reviews: usize = groups.map(|(_, it)| it.as_array().map_or(1, Vec::len)).sum();
        let fields = entries(&json["fields"])
            .map(|(id, field)| (id, if field.is_object() { &field["value"] } else { field }))
            .filter(|(_, value)| !is_empty(value))
            .map(|(id, value)| (id.clone(), value.clone()));
        let attachments =
            entries(&json["attachments"]).filter(|(_, file)| file["deleted?"] != true);
        Some(Self {
            id: id(&json["id"])?,
            state: CardState {
                deck_id: id(&json["deck-id"]),
                content: text(&json["content"]).unwrap_or_default(),
                template_id: id(&json["template-id"]),
                fields: fields.collect(),
                manual_tags: texts(&json["manual-tags"]),
                archived: is_set(&json["archived?"]),
                trashed: is_set(&json["trashed?"]),
            },
            name: text(&json["name"]),
            listed_tags: texts(&json["tags"]),
            created_at: time(&json["created-at"]),
            updated_at: time(&json["updated-at"]),
            reviews: reviews.len() + items(&json["reverse-reviews"]).len() + cloze_reviews,
            due: reviews.last().and_then(|review| time(&review["due"])),
            attachments: attachments.map(|(name, _)| name.clone()).collect(),
        })
    }

    fn id(&self) -> &Id {
        &self.id
    }
}

impl Object for Deck {
    const COLLECTION: &'static str = "decks";

    fn read(json: &Value) -> Option<Self> {
        Some(Self {
            id: id(&json["id"])?,
            state: DeckState {
                name: text(&json["name"]).unwrap_or_default(),
                parent_id: id(&json["parent-id"]),
                archived: is_set(&json["archived?"]),
                trashed: is_set(&json["trashed?"]),
            },
            template_id: id(&json["template-id"]),
        })
    }

    fn id(&self) -> &Id {
        &self.id
    }
}

impl Object for Template {
    const COLLECTION: &'static str = "templates";

    fn read(json: &Value) -> Option<Self> {
        let mut fields: Vec<_> = entries(&json["fields"]).collect();
        fields.sort_by_key(|(id, field)| (*id != PRIMARY_FIELD, field["pos"].as_str()));
        let fields = fields.into_iter().map(|(id, field)| Field {
            id: id.clone(),
            name: text(&field["name"]).unwrap_or_else(|| id.clone()),
            kind: text(&field["type"]).unwrap_or_else(|| "text".into()),
        });
        Some(Self {
            id: id(&json["id"])?,
            name: text(&json["name"]).unwrap_or_default(),
            content: text(&json["content"]).unwrap_or_default(),
            fields: fields.collect(),
        })
    }

    fn id(&self) -> &Id {
        &self.id
    }
}

impl Card {
    /// Inline and manual tags together. Where a tag ends is Mochi's to say, if it lists any.
    pub fn tags(&self) -> Vec<String> {
        if self.listed_tags.is_empty() {
            return self.state.tags();
        }
        tags::distinct(self.listed_tags.iter().chain(&self.state.manual_tags).cloned())
    }
}

impl CardState {
    /// The content and every field that holds text.
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        let primary = self.fields.get(PRIMARY_FIELD);
        let others = self.fields.iter().filter(|(id, _)| *id != PRIMARY_FIELD);
        let fields = primary.into_iter().chain(others.map(|(_, value)| value));
        std::iter::once(self.content.as_str())
            .filter(|content| !content.is_empty())
            .chain(fields.filter_map(Value::as_str))
    }

    /// Whether its sides are made of fields. One that was given content in a deck with a template
    /// has that template too, and yet all its text is in the content.
    pub fn shows_fields(&self) -> bool {
        let has_fields = !self.fields.is_empty();
        let has_template = self.template_id.is_some();
        if self.content.is_empty() {
            has_fields || has_template
        } else {
            has_fields && has_template
        }
    }

    pub fn is_blank(&self) -> bool {
        self.content.trim().is_empty() && self.fields.is_empty()
    }

    pub fn text(&self) -> String {
        self.texts().collect::<Vec<_>>().join("\n")
    }

    pub fn tags(&self) -> Vec<String> {
        let inline = self.texts().flat_map(tags::inline).map(str::to_owned);
        tags::distinct(inline.chain(self.manual_tags.iter().cloned()))
    }

    pub fn set_field(&mut self, id: &str, value: Value) {
        if is_empty(&value) {
            self.fields.remove(id);
        } else {
            self.fields.insert(id.to_owned(), value);
        }
    }

    /// Every field, because Mochi replaces them as a whole.
    pub fn fields_body(&self) -> Value {
        let fields = self.fields.iter();
        fields.map(|(id, value)| (id.clone(), json!({"id": id, "value": value}))).collect()
    }
}

impl Template {
    pub fn field_named(&self, name: &str) -> Option<&Field> {
        let exact = self.fields.iter().find(|field| field.name == name);
        exact
            .or_else(|| self.fields.iter().find(|field| fold(&field.name) == fold(name)))
            .or_else(|| self.fields.iter().find(|field| field.id == name))
    }
}

/// A field's value as a person reads it.
pub fn field_text(value: &Value) -> String {
    text(value).unwrap_or_else(|| value.to_string())
}

pub(super) fn items(json: &Value) -> &[Value] {
    json.as_array().map_or(&[], Vec::as_slice)
}

fn entries(json: &Value) -> impl Iterator<Item = (&String, &Value)> {
    json.as_object().into_iter().flat_map(Map::iter)
}

fn is_empty(json: &Value) -> bool {
    json.is_null() || json == ""
}

fn id(json: &Value) -> Option<Id> {
    Id::parse(json.as_str()?)
}

fn text(json: &Value) -> Option<String> {
    json.as_str().map(str::to_owned)
}

fn texts(json: &Value) -> Vec<String> {
    items(json).iter().filter_map(text).collect()
}

fn time(json: &Value) -> Option<String> {
    text(json).or_else(|| text(&json["date"]))
}

/// `trashed?` holds a time, in either form, where other flags hold `true`.
fn is_set(json: &Value) -> bool {
    !is_empty(json) && json != false
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_card_needs_only_an_id() {
        let odd = json!({
            "id": "aB3dE5gH", "content": null, "tags": "x", "reviews": {}, "created-at": 7,
            "fields": {"a": {"value": null}, "b": {"value": 3}, "c": null},
        });
        let card = Card::read(&odd).unwrap();
        assert_eq!(card.state.fields, BTreeMap::from([("b".into(), json!(3))]));
        assert_eq!((card.state.content.as_str(), card.reviews, card.tags()), ("", 0, vec![]));
        assert_eq!(Card::read(&json!({"id": "../decks/x"})), None);
        assert_eq!(Card::read(&json!([])), None);
    }

    #[test]
    fn trashed_is_read_in_every_form() {
        let trashed =
            |flag| Card::read(&json!({"id": "a", "trashed?": flag})).unwrap().state.trashed;
        assert!(trashed(json!({"date": "2026-01-01T00:00:00.000Z"})));
        assert!(trashed(json!("2026-01-01T00:00:00.000Z")));
        assert!(!trashed(json!(null)) && !trashed(json!(false)));
    }
}
