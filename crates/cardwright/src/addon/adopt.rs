//! Taking over the port and permissions of the two add-ons that Cardwright replaces.

use std::fs;
use std::path::{Path, PathBuf};

use cardwright_core::Result;
use cardwright_core::names::{fold, quoted};
use cardwright_core::policy::{Mode, SETTINGS_FILE, Settings};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::decks::{self, Level};
use super::settings;

/// Each one's name and default port, and its folder's names: AnkiWeb's number first.
const REPLACED: [(&str, u16, &[&str]); 2] = [
    ("AnkiMCP", 4473, &["1513864660", "ankimcp"]),
    ("anki-mcp", 8766, &["593632040", "anki_mcp", "anki-mcp", "anki-mcp-addon"]),
];

/// Where each of our keys lies in AnkiMCP's nested `permissions`.
const NESTED: [(&str, &str); 8] = [
    ("mode", "/mode"),
    ("global_permissions", "/global"),
    ("deck_allowlist", "/deck_permissions/allowlist"),
    ("deck_denylist", "/deck_permissions/denylist"),
    ("protected_decks", "/protected_decks"),
    ("protected_tags", "/tag_restrictions/protected_tags"),
    ("readonly_tags", "/tag_restrictions/readonly_tags"),
    ("note_type_permissions", "/note_type_permissions"),
];

#[derive(Deserialize)]
pub struct AdoptRequest {
    collection: PathBuf,
    addons: PathBuf,
}

#[derive(Serialize)]
pub struct Adopted {
    message: String,
    /// The folders of the replaced add-ons that Anki still loads.
    enabled: Vec<&'static str>,
}

struct Installed {
    name: &'static str,
    package: &'static str,
    is_enabled: bool,
    port: u16,
    /// Absent if it cannot be read.
    config: Option<Map<String, Value>>,
}

pub fn adopt(request: AdoptRequest) -> Result<Option<Adopted>> {
    let folder = settings::folder_of(&request.collection);
    let mut found = installed(&request.addons);
    found.sort_by_key(|addon| !addon.is_enabled);
    let has_own = folder.join(SETTINGS_FILE).symlink_metadata().is_ok();
    let Some(first) = found.first().filter(|_| !has_own) else { return Ok(None) };

    let mut remarks = vec![format!(
        "Cardwright has taken over the settings of {}, and uses port {}. Review them in Tools > \
         Cardwright.",
        quoted(found.iter().map(|addon| addon.name)),
        first.port
    )];
    let mut adopted = Settings { port: Some(first.port), ..Settings::default() };
    for addon in &found {
        match addon.config.as_ref().and_then(|config| permissions(config, &mut remarks)) {
            Some(layouts) => layouts.into_iter().for_each(|other| tighten(&mut adopted, other)),
            None => {
                adopted.global_permissions.read = false;
                adopted.global_permissions.write = false;
                remarks.push(format!(
                    "The settings of {} could not be understood, so reading and writing are \
                     turned off until you allow them.",
                    addon.name
                ));
            }
        }
    }
    settings::write(&folder, &adopted)?;
    let enabled = found.iter().filter(|addon| addon.is_enabled).map(|addon| addon.package);
    Ok(Some(Adopted { message: remarks.join("\n\n"), enabled: enabled.collect() }))
}

fn installed(addons: &Path) -> Vec<Installed> {
    let mut found = vec![];
    for (name, default_port, packages) in REPLACED {
        for package in packages.iter().filter(|name| addons.join(name).join("__init__.py").exists())
        {
            let meta = read_object(&addons.join(package).join("meta.json"));
            let shipped = read_object(&addons.join(package).join("config.json"));
            // Anki lays the person's settings over the shipped ones, at the top level only.
            let config = shipped.zip(meta.as_ref()).map(|(mut config, meta)| {
                config.extend(
                    meta.get("config").and_then(Value::as_object).cloned().unwrap_or_default(),
                );
                config
            });
            let port =
                config.as_ref().and_then(|config| config.get("port")?.as_u64()?.try_into().ok());
            let is_enabled = meta.is_none_or(|meta| meta.get("disabled") != Some(&json!(true)));
            found.push(Installed {
                name,
                package,
                is_enabled,
                port: port.unwrap_or(default_port),
                config,
            });
        }
    }
    found
}

/// A missing file counts as empty.
fn read_object(path: &Path) -> Option<Map<String, Value>> {
    let text = if path.exists() { fs::read_to_string(path).ok()? } else { "{}".to_owned() };
    serde_json::from_str(text.trim_start_matches('\u{feff}')).ok()
}

/// The rules of each layout: the nested one that AnkiMCP reads, and the flat one of its website,
/// which people also put under `permissions`.
fn permissions(config: &Map<String, Value>, remarks: &mut Vec<String>) -> Option<[Settings; 3]> {
    let top = Value::Object(config.clone());
    let inner = config.get("permissions").cloned().unwrap_or(json!({}));
    let mut gather = |find: &dyn Fn(&str, &str) -> Option<Value>| {
        let rules = NESTED.iter().filter_map(|(key, nested)| Some((*key, find(key, nested)?)));
        let mut rules: Settings = serde_json::from_value(rules.collect()).ok()?;
        if rules.mode == Some(Mode::Allowlist) && rules.deck_allowlist.is_empty() {
            rules.mode = None;
            remarks.push(EMPTY_ALLOWLIST.to_owned());
        }
        Some(rules)
    };
    let layouts = [
        gather(&|_, nested| inner.pointer(nested).cloned())?,
        gather(&|key, _| top.get(key).cloned())?,
        gather(&|key, _| inner.get(key).filter(|_| key != "mode").cloned())?,
    ];

    let is_known = |key: &&String| {
        let is_rule =
            |(flat, nested): &(&str, &str)| flat == key || nested.split('/').nth(1) == Some(key);
        ["host", "port", "permissions"].contains(&key.as_str()) || NESTED.iter().any(is_rule)
    };
    let unknown: Vec<_> =
        config.keys().chain(inner.as_object()?.keys()).filter(|key| !is_known(key)).collect();
    if !unknown.is_empty() {
        remarks.push(format!("These settings are unknown and were left out: {}.", quoted(unknown)));
    }
    Some(layouts)
}

const EMPTY_ALLOWLIST: &str =
    "The old allowlist was empty, which allowed every deck, so no deck is hidden by it.";

/// Leaves `settings` allowing only what both allow.
fn tighten(settings: &mut Settings, other: Settings) {
    if other.mode() == Mode::Allowlist {
        let mut allowed = other.deck_allowlist.clone();
        if settings.mode() == Mode::Allowlist {
            let (ours, theirs) = (decks::judge(settings), decks::judge(&other));
            allowed.retain(|entry| ours(entry) != Level::Hidden);
            let both =
                settings.deck_allowlist.iter().filter(|entry| theirs(entry) != Level::Hidden);
            unite(&mut allowed, both.cloned().collect());
        }
        (settings.mode, settings.deck_allowlist) = (Some(Mode::Allowlist), allowed);
    }
    unite(&mut settings.deck_denylist, other.deck_denylist);
    unite(&mut settings.protected_decks, other.protected_decks);
    unite(&mut settings.protected_tags, other.protected_tags);
    unite(&mut settings.readonly_tags, other.readonly_tags);

    let (switches, theirs) = (&mut settings.global_permissions, other.global_permissions);
    switches.read &= theirs.read;
    switches.write &= theirs.write;
    switches.delete &= theirs.delete;

    let (types, theirs) = (&mut settings.note_type_permissions, other.note_type_permissions);
    types.allow_create &= theirs.allow_create;
    types.allow_modify &= theirs.allow_modify;
    // An empty list allows every type, so two lists with nothing in common leave the first.
    let is_shared = |name: &String| theirs.allowed_types.iter().any(|it| fold(it) == fold(name));
    if types.allowed_types.iter().any(is_shared) {
        types.allowed_types.retain(is_shared);
    } else if types.allowed_types.is_empty() {
        types.allowed_types = theirs.allowed_types;
    }
}

fn unite(list: &mut Vec<String>, more: Vec<String>) {
    for entry in more {
        if !list.contains(&entry) {
            list.push(entry);
        }
    }
}
