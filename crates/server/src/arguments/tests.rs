use std::collections::BTreeMap;

use proptest::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Shape, coerce};

/// Not published.
#[derive(Deserialize, Serialize, JsonSchema)]
struct Arguments {
    /// Where the notes
    /// go.
    #[schemars(extend("x-aliases" = ["name"]))]
    deck_name: Option<String>,
    #[serde(default)]
    note_ids: Vec<i64>,
    #[schemars(range(min = 1, max = 500))]
    limit: Option<u32>,
    #[schemars(length(min = 1))]
    tags: Option<Vec<String>>,
    notes: Option<Vec<Note>>,
    order: Option<Order>,
    #[serde(default)]
    #[schemars(extend("x-unlisted" = true))]
    preview: bool,
}

#[derive(Deserialize, Serialize, JsonSchema)]
struct Note {
    fields: BTreeMap<String, String>,
    back: Option<String>,
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Order {
    /// Documented variants are derived differently.
    NewestFirst,
    Oldest,
}

fn read(given: Value) -> Value {
    coerce(&Shape::of::<Arguments>(), given).unwrap()
}

fn refusal(given: Value) -> String {
    coerce(&Shape::of::<Arguments>(), given).unwrap_err().message
}

#[test]
fn the_published_schema_is_plain() {
    let note = json!({"type": "object", "required": ["fields"], "properties": {
        "fields": {"type": "object", "additionalProperties": {"type": "string"}},
        "back": {"type": "string"},
    }});
    let expected = json!({"type": "object", "properties": {
        "deck_name": {"type": "string", "description": "Where the notes go."},
        "note_ids": {"type": "array", "items": {"type": "integer"}},
        "limit": {"type": "integer", "minimum": 1, "maximum": 500},
        "tags": {"type": "array", "items": {"type": "string"}, "minItems": 1},
        "notes": {"type": "array", "items": note},
        "order": {"type": "string", "enum": ["oldest", "newest_first"]},
    }});
    assert_eq!(Value::from(Shape::of::<Arguments>().published()), expected);
}

#[test]
fn what_clients_mangle_is_restored() {
    for (given, expected) in [
        (json!({"limit": " 5"}), json!({"limit": 5})),
        (json!({"limit": 5.0}), json!({"limit": 5})),
        (json!({"noteIds": "[\"9007199254740993\"]"}), json!({"note_ids": [9007199254740993_i64]})),
        (json!({"note-ids": 7}), json!({"note_ids": [7]})),
        (json!({"tags": "[draft] x"}), json!({"tags": ["[draft] x"]})),
        (json!({"tags": "null", "deck_name": "null", "limit": "", "note_ids": null}), json!({})),
        (json!({"name": 2027, "deckName": null}), json!({"deck_name": "2027"})),
        (json!({"order": "NewestFirst"}), json!({"order": "newest_first"})),
        (json!({"preview": "True", "random_string": "x"}), json!({"preview": true})),
        (json!({"notes": "{\"fields\": \"{}\"}"}), json!({"notes": [{"fields": {}}]})),
    ] {
        assert_eq!(read(given), expected);
    }
}

#[test]
fn card_text_is_never_decoded() {
    let given = json!({"notes": [{"fields": {"my_Field": "[1]", "B": "null"}, "back": "null"}]});
    assert_eq!(read(given.clone()), given);
}

#[test]
fn a_refusal_names_the_place_and_shows_an_example() {
    assert_eq!(
        refusal(json!({"notes": ["Q: a"]})),
        r#"Invalid argument notes[0]: expected an object, got "Q: a". Example: {"notes":[{"fields":{"name":"…"},"back":"…"}]}"#
    );
    for (given, expected) in [
        (json!({"limit": -1}), "limit: it must be at least 1, but is -1"),
        (json!({"limit": 501}), "at most 500"),
        (json!({"limit": 1.5}), "expected an integer"),
        (json!({"note_ids": [1e17]}), "expected an integer"),
        (json!({"tags": []}), "the number of items must be at least 1"),
        (json!({"tags": "['a', 'b']"}), "not a valid JSON list"),
        (json!({"order": "best"}), "one of 'oldest', 'newest_first'"),
        (json!({"notes": [{}]}), "notes[0].fields: it is required"),
        (json!({"name": "a", "deck_name": "b"}), "given twice"),
        (json!({"deck": "a"}), "unknown name 'deck'. Valid: 'deck_name', 'note_ids'"),
    ] {
        let message = refusal(given);
        assert!(message.contains(expected), "{message}");
    }
}

fn any_object(values: impl Strategy<Value = Value>) -> impl Strategy<Value = Value> {
    let key = "name|noteIds|limit|tags|notes|order|preview|fields|back";
    prop::collection::vec((key, values), 0..3).prop_map(Value::from_iter)
}

fn any_json() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        (-3..600).prop_map(Value::from),
        any::<f64>().prop_map(Value::from),
        "null|oldest|\\PC{0,70}".prop_map(Value::from),
    ];
    leaf.prop_recursive(4, 24, 3, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
            any_object(inner.clone()),
            inner.prop_map(|value| value.to_string().into()),
        ]
    })
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(1000))]

    #[test]
    fn input_either_fits_the_type_or_is_refused_with_an_example_that_does(
        given in any_object(any_json()),
    ) {
        let fitting = coerce(&Shape::of::<Arguments>(), given).unwrap_or_else(|error| {
            let (_, example) = error.message.rsplit_once("Example: ").unwrap();
            read(serde_json::from_str(example).unwrap())
        });
        prop_assert!(serde_json::from_value::<Arguments>(fitting).is_ok());
    }
}
