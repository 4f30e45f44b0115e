//! Turning what a client sent into what the shape asks for, or saying why it cannot be.

use cardwright_core::text::shorten;
use cardwright_core::{Error, Result, names};
use serde_json::{Map, Number, Value};

use super::example;
use super::shape::{Kind, Property, Shape};

const QUOTED_CHARS: usize = 60;
/// Above this a float no longer holds every integer, so it may be a rounded id.
const EXACT_FLOATS: f64 = 9_007_199_254_740_992.0;
/// Cursor invents this argument for tools that take none.
const PLACEHOLDER: &str = "random_string";

struct Fault {
    /// From the faulty value outwards.
    path: Vec<Step>,
    problem: String,
}

enum Step {
    Key(String),
    Index(usize),
}

type Coerced<T = Value> = std::result::Result<T, Fault>;

impl Fault {
    fn new(problem: String) -> Self {
        Self { path: vec![], problem }
    }

    fn expected(wanted: &str, got: &Value) -> Self {
        Self::new(format!("expected {wanted}, got {}", shorten(&got.to_string(), QUOTED_CHARS)))
    }

    fn at(mut self, step: Step) -> Self {
        self.path.push(step);
        self
    }

    fn explain(&self, shape: &Shape) -> Error {
        let steps = self.path.iter().rev().map(|step| match step {
            Step::Key(key) => format!(".{key}"),
            Step::Index(index) => format!("[{index}]"),
        });
        let path: String = steps.collect();
        let (subject, argument) = match self.path.last() {
            Some(Step::Key(key)) => (format!("argument {}", &path[1..]), Some(key.as_str())),
            _ => ("arguments".to_owned(), None),
        };
        let example = example::arguments(shape, argument);
        Error::invalid(format!("Invalid {subject}: {}. Example: {example}", self.problem))
    }
}

pub(crate) fn coerce(shape: &Shape, mut given: Value) -> Result<Value> {
    if let (Kind::Record(properties), Value::Object(entries)) = (&shape.kind, &mut given) {
        // Clients that stringify do so to whole arguments only. Deeper down, "null" in a text is
        // what somebody wants on a card.
        entries.retain(|key, value| match find(properties, key) {
            Some(property) => property.required || value != "null",
            None => key != PLACEHOLDER,
        });
    }
    value(shape, given).map_err(|fault| fault.explain(shape))
}

fn value(shape: &Shape, given: Value) -> Coerced {
    if given.is_null() && shape.nullable {
        return Ok(given);
    }
    let coerced = match &shape.kind {
        Kind::Boolean => boolean(&given).ok_or_else(|| Fault::expected("true or false", &given))?,
        Kind::Integer => integer(&given).ok_or_else(|| Fault::expected("an integer", &given))?,
        Kind::Number => number(&given).ok_or_else(|| Fault::expected("a number", &given))?.into(),
        Kind::Text => text(given)?,
        Kind::Choice(choices) => choice(choices, &given)?,
        Kind::List(item) => list(item, given)?,
        Kind::Record(properties) => record(properties, object(given)?)?,
        Kind::Map(entry) => map(entry, object(given)?)?,
        Kind::Union(forms) => {
            forms.iter().find_map(|form| value(form, given.clone()).ok()).unwrap_or(given)
        }
        Kind::Anything => given,
    };
    check_bounds(shape, &coerced)?;
    Ok(coerced)
}

fn boolean(given: &Value) -> Option<Value> {
    match given {
        Value::Bool(_) => Some(given.clone()),
        Value::String(text) => text.trim().to_lowercase().parse().ok().map(Value::Bool),
        _ => None,
    }
}

fn number(given: &Value) -> Option<Number> {
    match given {
        Value::Number(number) => Some(number.clone()),
        Value::String(text) => text.trim().parse().ok(),
        _ => None,
    }
}

fn integer(given: &Value) -> Option<Value> {
    let number = number(given)?;
    if !number.is_f64() {
        return Some(number.into());
    }
    let whole =
        number.as_f64().filter(|float| float.fract() == 0.0 && float.abs() < EXACT_FLOATS)?;
    Some((whole as i64).into())
}

fn text(given: Value) -> Coerced {
    match given {
        Value::String(_) => Ok(given),
        Value::Number(_) | Value::Bool(_) => Ok(given.to_string().into()),
        _ => Err(Fault::expected("a string", &given)),
    }
}

fn choice(choices: &[String], given: &Value) -> Coerced {
    let spelled = given.as_str().map_or_else(|| given.to_string(), str::to_owned);
    let exact = choices.iter().find(|choice| **choice == spelled);
    match exact.or_else(|| choices.iter().find(|choice| same_word(choice, &spelled))) {
        Some(choice) => Ok(choice.as_str().into()),
        None => Err(Fault::expected(&format!("one of {}", names::quoted(choices)), given)),
    }
}

fn list(item: &Shape, given: Value) -> Coerced {
    let items = match given {
        Value::Array(items) => items,
        Value::String(text) if text.trim_start().starts_with('[') => {
            match serde_json::from_str(&text) {
                Ok(items) => items,
                // Text such as "[sound:a.mp3]" is one item; "['a', 'b']" is a list gone wrong.
                Err(_) if matches!(item.kind, Kind::Text) && !opens_quoted_list(&text) => {
                    vec![text.into()]
                }
                Err(error) => return Err(Fault::new(format!("not a valid JSON list ({error})"))),
            }
        }
        Value::Null => return Err(Fault::expected("a list", &given)),
        lone => vec![lone],
    };
    let coerce = |(index, given)| value(item, given).map_err(|it| it.at(Step::Index(index)));
    items.into_iter().enumerate().map(coerce).collect()
}

fn opens_quoted_list(text: &str) -> bool {
    text.trim_start().trim_start_matches('[').trim_start().starts_with(['"', '\''])
}

fn object(given: Value) -> Coerced<Map<String, Value>> {
    match given {
        Value::Object(entries) => Ok(entries),
        Value::String(text) if text.trim_start().starts_with('{') => serde_json::from_str(&text)
            .map_err(|error| Fault::new(format!("not a valid JSON object ({error})"))),
        _ => Err(Fault::expected("an object", &given)),
    }
}

fn map(entry: &Shape, mut entries: Map<String, Value>) -> Coerced {
    for (key, given) in &mut entries {
        *given = value(entry, given.take())
            .map_err(|it| it.at(Step::Key(shorten(key, QUOTED_CHARS).into())))?;
    }
    Ok(entries.into())
}

fn record(properties: &[Property], entries: Map<String, Value>) -> Coerced {
    let mut read = Map::with_capacity(entries.len());
    for (key, given) in entries {
        let property = find(properties, &key).ok_or_else(|| unknown(properties, &key))?;
        if is_left_out(property, &given) {
            continue;
        }
        let here = |fault: Fault| fault.at(Step::Key(property.name.clone()));
        let coerced = value(&property.shape, given).map_err(here)?;
        match read.get(&property.name) {
            None | Some(Value::Null) => drop(read.insert(property.name.clone(), coerced)),
            Some(earlier) if coerced.is_null() || *earlier == coerced => {}
            Some(_) => return Err(here(Fault::new("given twice, under two names".into()))),
        }
    }
    match properties.iter().find(|it| it.required && !read.contains_key(&it.name)) {
        Some(it) => Err(Fault::new("it is required".into()).at(Step::Key(it.name.clone()))),
        None => Ok(read.into()),
    }
}

/// A real null stays where the type can hold one, since it may mean "clear this".
fn is_left_out(property: &Property, given: &Value) -> bool {
    let takes_text = matches!(property.shape.kind, Kind::Text | Kind::Union(_) | Kind::Anything);
    match given {
        Value::Null => !property.shape.nullable,
        Value::String(text) => !takes_text && matches!(text.trim(), "" | "null"),
        _ => false,
    }
}

fn find<'a>(properties: &'a [Property], key: &str) -> Option<&'a Property> {
    let answers_to = |property: &&Property| {
        same_word(&property.name, key) || property.aliases.iter().any(|alias| same_word(alias, key))
    };
    properties.iter().find(|it| it.name == key).or_else(|| properties.iter().find(answers_to))
}

/// Whether two names differ only in style, as `note_id`, `noteId` and `note-id` do.
fn same_word(a: &str, b: &str) -> bool {
    fn letters(name: &str) -> impl Iterator<Item = u8> {
        name.bytes().filter(|byte| !b"_- ".contains(byte)).map(|byte| byte.to_ascii_lowercase())
    }
    letters(a).eq(letters(b))
}

fn unknown(properties: &[Property], key: &str) -> Fault {
    let valid = names::quoted(properties.iter().filter(|it| it.listed).map(|it| &it.name));
    let offer = if valid.is_empty() { "It takes none".into() } else { format!("Valid: {valid}") };
    Fault::new(format!("unknown name '{}'. {offer}", shorten(key, QUOTED_CHARS)))
}

fn check_bounds(shape: &Shape, coerced: &Value) -> Coerced<()> {
    if shape.least.is_none() && shape.most.is_none() {
        return Ok(());
    }
    let (size, subject): (Number, _) = match coerced {
        Value::Number(number) => (number.clone(), "it"),
        Value::String(text) => (text.chars().count().into(), "its length"),
        Value::Array(items) => (items.len().into(), "the number of items"),
        _ => return Ok(()),
    };
    let rule = match (&shape.least, &shape.most) {
        (Some(least), _) if size.as_f64() < least.as_f64() => format!("at least {least}"),
        (_, Some(most)) if size.as_f64() > most.as_f64() => format!("at most {most}"),
        _ => return Ok(()),
    };
    Err(Fault::new(format!("{subject} must be {rule}, but is {size}")))
}
