//! Reducing a derived JSON Schema to a shape.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::{Number, Value};

#[derive(Debug)]
pub(crate) struct Shape {
    pub kind: Kind,
    pub description: Option<String>,
    pub default: Option<Value>,
    pub example: Option<Value>,
    pub nullable: bool,
    /// Bounds on a number's value, a text's characters or a list's items.
    pub least: Option<Number>,
    pub most: Option<Number>,
}

#[derive(Debug)]
pub(crate) enum Kind {
    Boolean,
    Integer,
    Number,
    Text,
    Choice(Vec<String>),
    List(Box<Shape>),
    /// An object with declared properties.
    Record(Vec<Property>),
    /// An object whose keys are the caller's.
    Map(Box<Shape>),
    /// Several forms, of which only the first is published. Serde tells them apart.
    Union(Vec<Shape>),
    Anything,
}

#[derive(Debug)]
pub(crate) struct Property {
    pub name: String,
    pub aliases: Vec<String>,
    pub required: bool,
    pub listed: bool,
    pub shape: Shape,
}

impl Kind {
    /// The JSON Schema keywords for this kind's lower and upper bound.
    pub fn bound_keywords(&self) -> [&'static str; 2] {
        match self {
            Self::Text => ["minLength", "maxLength"],
            Self::List(_) => ["minItems", "maxItems"],
            _ => ["minimum", "maximum"],
        }
    }
}

impl Shape {
    pub fn of<A: JsonSchema>() -> Self {
        let settings = SchemaSettings::draft2020_12().with(|it| it.inline_subschemas = true);
        let schema = settings.into_generator().into_root_schema_for::<A>();
        Self { description: None, ..Self::read(schema.as_value()) }
    }

    fn read(schema: &Value) -> Self {
        let mut shape = match schema.get("anyOf").or_else(|| schema.get("oneOf")) {
            Some(forms) => Self::merge(items(forms)),
            None => Self::bare(read_kind(schema), items(&schema["type"]).contains(&"null".into())),
        };
        let [least, most] = shape.kind.bound_keywords();
        shape.least = schema[least].as_number().cloned().or(shape.least);
        shape.most = schema[most].as_number().cloned().or(shape.most);
        shape.default = schema.get("default").cloned();
        shape.example = schema["examples"].get(0).cloned();
        if let Some(text) = schema["description"].as_str() {
            shape.description = Some(text.split_whitespace().collect::<Vec<_>>().join(" "));
        }
        shape
    }

    fn bare(kind: Kind, nullable: bool) -> Self {
        let (description, default, example) = (None, None, None);
        Self { kind, description, default, example, nullable, least: None, most: None }
    }

    /// Options, and enums with documented variants, are derived as a choice among schemas.
    fn merge(schemas: &[Value]) -> Self {
        let is_null = |it: &&Value| it["type"] == "null" || it.get("const") == Some(&Value::Null);
        let mut forms: Vec<Self> =
            schemas.iter().filter(|it| !is_null(it)).map(Self::read).collect();
        let nullable = forms.len() < schemas.len();
        if forms.len() == 1 {
            return Self { nullable, ..forms.remove(0) };
        }
        let choices = forms.iter().map(|form| match &form.kind {
            Kind::Choice(choices) => Some(choices.as_slice()),
            _ => None,
        });
        let choices = choices.collect::<Option<Vec<_>>>().map(|choices| choices.concat());
        Self::bare(choices.map_or(Kind::Union(forms), Kind::Choice), nullable)
    }
}

fn read_kind(schema: &Value) -> Kind {
    let choices = texts(schema.get("enum").unwrap_or(&schema["const"]));
    if !choices.is_empty() {
        return Kind::Choice(choices);
    }
    let nested = |keyword: &str| Box::new(Shape::read(&schema[keyword]));
    let is_open = schema.get("additionalProperties").is_some_and(|others| others != false);
    match texts(&schema["type"]).iter().map(String::as_str).find(|name| *name != "null") {
        Some("boolean") => Kind::Boolean,
        Some("integer") => Kind::Integer,
        Some("number") => Kind::Number,
        Some("string") => Kind::Text,
        Some("array") => Kind::List(nested("items")),
        Some("object") if is_open => Kind::Map(nested("additionalProperties")),
        Some("object") => Kind::Record(read_properties(schema)),
        _ => Kind::Anything,
    }
}

fn read_properties(schema: &Value) -> Vec<Property> {
    let required = texts(&schema["required"]);
    let properties = schema["properties"].as_object().into_iter().flatten();
    let read = |(name, schema): (&String, &Value)| Property {
        name: name.clone(),
        aliases: texts(&schema["x-aliases"]),
        required: required.contains(name),
        listed: schema["x-unlisted"] != true,
        shape: Shape::read(schema),
    };
    properties.map(read).collect()
}

/// Schema keywords hold either one value or a list of them.
fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

fn texts(value: &Value) -> Vec<String> {
    items(value).iter().filter_map(Value::as_str).map(str::to_owned).collect()
}
