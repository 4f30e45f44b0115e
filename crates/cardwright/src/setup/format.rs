//! Changing one entry of a settings file, and leaving every other byte as it was.

use cardwright_core::{Error, Result};
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstObject, CstRootNode};
use serde_json::Value;
use toml_edit::{DocumentMut, Item, Table, TableLike};

const BYTE_ORDER_MARK: &str = "\u{feff}";

#[derive(Clone, Copy)]
pub enum Format {
    /// With comments and trailing commas, as VS Code and Zed allow.
    Json,
    Toml,
}

/// A section, and the name of an entry in it.
type Place<'a> = [&'a str; 2];

impl Format {
    pub fn entry(self, text: &str, [section, name]: Place) -> Result<Option<Value>> {
        let text = text.trim_start_matches(BYTE_ORDER_MARK);
        let settings: Value = match self {
            Self::Json => json(text)?.to_serde_value().unwrap_or_default(),
            Self::Toml => toml_edit::de::from_document(toml(text)?).map_err(Error::invalid)?,
        };
        Ok(settings[section].get(name).cloned())
    }

    /// Sets the keys that `entry` has. Others stay, such as a timeout that the person added.
    pub fn merge(self, text: &str, [section, name]: Place, entry: &Value) -> Result<String> {
        let change = serde_json::json!({section: {name: entry}});
        self.edit(text, |root| merge_json(root, &change), |root| merge_toml(root, &change))
    }

    pub fn remove(self, text: &str, [section, name]: Place) -> Result<String> {
        let from_json = |root: &CstObject| {
            if let Some(entry) = root.object_value(section).and_then(|section| section.get(name)) {
                entry.remove();
            }
            Ok(())
        };
        let from_toml = |root: &mut dyn TableLike| {
            if let Some(section) = root.get_mut(section).and_then(Item::as_table_like_mut) {
                section.remove(name);
            }
            Ok(())
        };
        self.edit(text, from_json, from_toml)
    }

    fn edit(
        self,
        text: &str,
        edit_json: impl FnOnce(&CstObject) -> Result<()>,
        edit_toml: impl FnOnce(&mut dyn TableLike) -> Result<()>,
    ) -> Result<String> {
        let body = text.trim_start_matches(BYTE_ORDER_MARK);
        let mark = &text[..text.len() - body.len()];
        let edited = match self {
            Self::Json => {
                let document = json(body)?;
                edit_json(&document.object_value_or_create().ok_or_else(|| misshapen("the top"))?)?;
                document.to_string()
            }
            Self::Toml => {
                let mut document = toml(body)?;
                edit_toml(document.as_table_mut())?;
                // toml_edit ends every line with LF.
                let line_end = if body.contains("\r\n") { "\r\n" } else { "\n" };
                document.to_string().replace("\r\n", "\n").replace('\n', line_end)
            }
        };
        Ok(format!("{mark}{edited}"))
    }
}

fn json(text: &str) -> Result<CstRootNode> {
    let as_clients_read = ParseOptions {
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        allow_loose_object_property_names: false,
        ..ParseOptions::default()
    };
    CstRootNode::parse(text, &as_clients_read).map_err(Error::invalid)
}

/// The library's own message quotes the faulty line, which may hold another server's key.
fn toml(text: &str) -> Result<DocumentMut> {
    text.parse().map_err(|error: toml_edit::TomlError| {
        let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
        Error::invalid(format!("{} on line {}", error.message(), before.split('\n').count()))
    })
}

fn misshapen(place: &str) -> Error {
    Error::invalid(format!("expected named settings at {place}"))
}

fn merge_json(object: &CstObject, change: &Value) -> Result<()> {
    for (key, value) in change.as_object().into_iter().flatten() {
        if value.is_object() {
            merge_json(&object.object_value_or_create(key).ok_or_else(|| misshapen(key))?, value)?;
            continue;
        }
        let new = match value.as_str() {
            Some(text) => text.into(),
            None => CstInputValue::Array(texts(value).map(CstInputValue::from).collect()),
        };
        match object.get(key) {
            Some(old) if old.to_serde_value().as_ref() == Some(value) => {}
            Some(old) => old.set_value(new),
            None => drop(object.append(key, new)),
        }
    }
    Ok(())
}

fn merge_toml(table: &mut dyn TableLike, change: &Value) -> Result<()> {
    for (key, value) in change.as_object().into_iter().flatten() {
        if value.is_object() {
            if !table.contains_key(key) {
                let mut inner = Table::new();
                inner.set_implicit(true);
                table.insert(key, inner.into());
            }
            let inner = table.get_mut(key).and_then(Item::as_table_like_mut);
            merge_toml(inner.ok_or_else(|| misshapen(key))?, value)?;
            continue;
        }
        let mut new: toml_edit::Value =
            value.as_str().map_or_else(|| texts(value).collect(), Into::into);
        match table.get_mut(key).and_then(Item::as_value_mut) {
            Some(old) => {
                *new.decor_mut() = old.decor().clone();
                *old = new;
            }
            None => drop(table.insert(key, new.into())),
        }
    }
    Ok(())
}

/// An entry holds only texts, lists of texts and tables of those.
pub fn texts(list: &Value) -> impl Iterator<Item = &str> {
    list.as_array().into_iter().flatten().filter_map(Value::as_str)
}
