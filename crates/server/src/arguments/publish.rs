//! Writing a shape as the plainest JSON Schema that says it.

use heck::ToLowerCamelCase;
use serde_json::{Map, Value, json};

use super::shape::{Kind, Property, Shape};

impl Shape {
    pub fn published(&self) -> Map<String, Value> {
        let mut schema = self.kind.published();
        // A lower bound of zero comes with every unsigned type, and tells a model nothing.
        let least = self.least.as_ref().filter(|least| least.as_f64() != Some(0.0));
        let bounds = self.kind.bound_keywords().into_iter().zip([least, self.most.as_ref()]);
        schema.extend(bounds.filter_map(|(keyword, bound)| Some((keyword.into(), json!(bound?)))));
        if let Some(default) = self.default.as_ref().filter(|default| !is_blank(default)) {
            schema.insert("default".into(), default.clone());
        }
        if let Some(description) = &self.description {
            schema.insert("description".into(), json!(description));
        }
        schema
    }
}

impl Kind {
    fn published(&self) -> Map<String, Value> {
        let (name, details) = match self {
            Self::Boolean => ("boolean", vec![]),
            Self::Integer => ("integer", vec![]),
            Self::Number => ("number", vec![]),
            Self::Text | Self::Anything => ("string", vec![]),
            Self::Choice(choices) => ("string", vec![("enum", json!(choices))]),
            Self::List(item) => ("array", vec![("items", item.published().into())]),
            Self::Record(properties) => ("object", record(properties)),
            Self::Map(value) if matches!(value.kind, Self::Anything) => ("object", vec![]),
            Self::Map(value) => {
                ("object", vec![("additionalProperties", value.published().into())])
            }
            Self::Union(forms) => return forms.first().map(Shape::published).unwrap_or_default(),
        };
        let keywords = [("type", json!(name))].into_iter().chain(details);
        keywords.map(|(keyword, value)| (keyword.to_owned(), value)).collect()
    }
}

fn record(properties: &[Property]) -> Vec<(&'static str, Value)> {
    let listed = || properties.iter().filter(|property| property.listed);
    let schemas = listed().map(|it| (it.name.clone(), Value::from(it.shape.published())));
    let required: Vec<&str> = listed().filter(|it| it.required).map(|it| &*it.name).collect();
    let mut keywords = vec![("properties", schemas.collect())];
    if !required.is_empty() {
        keywords.push(("required", json!(required)));
    }
    keywords
}

/// Respells the names of a published schema's own properties.
pub fn camel_cased(mut schema: Map<String, Value>) -> Map<String, Value> {
    if let Some(Value::Object(properties)) = schema.get_mut("properties") {
        let named = std::mem::take(properties).into_iter();
        *properties = named.map(|(name, shape)| (name.to_lower_camel_case(), shape)).collect();
    }
    for name in schema.get_mut("required").and_then(Value::as_array_mut).into_iter().flatten() {
        *name = json!(name.as_str().map(str::to_lower_camel_case));
    }
    schema
}

/// Whether a default is what anyone would assume.
pub(super) fn is_blank(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::Bool(value) => !value,
        Value::Number(number) => number.as_f64() == Some(0.0),
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(entries) => entries.is_empty(),
    }
}
