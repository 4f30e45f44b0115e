//! Ready-made requests that a person picks from their client's menu.

use std::collections::HashMap;

use cardwright_core::{Error, Result, names};
use serde_json::{Map, Value};

pub struct Prompt {
    pub name: &'static str,
    pub description: &'static str,
    pub arguments: Vec<PromptArgument>,
    write: fn(&PromptValues) -> String,
}

pub struct PromptArgument {
    pub name: &'static str,
    pub description: &'static str,
    pub required: bool,
}

/// What the person filled in.
pub struct PromptValues(HashMap<String, String>);

impl PromptValues {
    /// `None` if the argument was left blank, which a required one never is.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }
}

impl Prompt {
    pub fn new(
        name: &'static str,
        description: &'static str,
        write: fn(&PromptValues) -> String,
    ) -> Self {
        Self { name, description, arguments: vec![], write }
    }

    pub fn required(mut self, name: &'static str, description: &'static str) -> Self {
        self.arguments.push(PromptArgument { name, description, required: true });
        self
    }

    pub fn optional(mut self, name: &'static str, description: &'static str) -> Self {
        self.arguments.push(PromptArgument { name, description, required: false });
        self
    }

    pub(crate) fn fill(&self, given: Map<String, Value>) -> Result<String> {
        let known = || self.arguments.iter().map(|argument| argument.name);
        let mut values = HashMap::new();
        for (name, value) in given {
            if !known().any(|known| known == name) {
                return Err(names::not_found("Argument", &name, known()));
            }
            let text = match value {
                Value::Null => continue,
                Value::String(text) => text,
                other => other.to_string(),
            };
            if !text.trim().is_empty() {
                values.insert(name, text);
            }
        }
        let is_missing = |it: &&PromptArgument| it.required && !values.contains_key(it.name);
        match self.arguments.iter().find(is_missing) {
            Some(it) => Err(Error::invalid(format!("Missing '{}': {}", it.name, it.description))),
            None => Ok((self.write)(&PromptValues(values))),
        }
    }
}
