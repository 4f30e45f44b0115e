//! Valid arguments to show beside a refusal, so that the second try works.

use serde_json::{Value, json};

use super::publish::is_blank;
use super::shape::{Kind, Property, Shape};

/// How many properties of a nested object are shown even if they are optional.
const NESTED_SHOWN: usize = 4;

/// The required arguments, and the one that was wrong.
pub(super) fn arguments(shape: &Shape, wrong: Option<&str>) -> Value {
    match &shape.kind {
        Kind::Record(properties) => {
            record(properties, |place, it| wrong.map_or(place == 0, |name| name == it.name))
        }
        _ => value(shape),
    }
}

fn record(properties: &[Property], also: impl Fn(usize, &Property) -> bool) -> Value {
    let listed = properties.iter().filter(|property| property.listed).enumerate();
    let shown = listed.filter(|(place, property)| property.required || also(*place, property));
    shown.map(|(_, property)| (property.name.clone(), value(&property.shape))).collect()
}

fn value(shape: &Shape) -> Value {
    if let Some(given) = shape.example.iter().chain(&shape.default).find(|it| !is_blank(it)) {
        return given.clone();
    }
    match &shape.kind {
        Kind::Boolean => json!(true),
        Kind::Integer | Kind::Number => shape.least.clone().map_or(json!(1), Value::Number),
        Kind::Text | Kind::Anything => json!("…"),
        Kind::Choice(choices) => json!(choices.first()),
        Kind::List(item) => json!([value(item)]),
        Kind::Record(properties) => record(properties, |place, _| place < NESTED_SHOWN),
        Kind::Map(entry) => json!({"name": value(entry)}),
        Kind::Union(forms) => forms.first().map(value).unwrap_or_default(),
    }
}
