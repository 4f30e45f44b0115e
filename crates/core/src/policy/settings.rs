//! The contents of `config.json`.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub host: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub port: Option<u16>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mode: Option<Mode>,
    pub global_permissions: Switches,
    pub deck_allowlist: Vec<String>,
    pub deck_denylist: Vec<String>,
    pub protected_decks: Vec<String>,
    pub protected_tags: Vec<String>,
    pub readonly_tags: Vec<String>,
    pub note_type_permissions: NoteTypePermissions,
    pub confirm: Confirm,
}

impl Settings {
    /// The error names the line and, for an unknown key, the known ones.
    pub fn parse(text: &str) -> serde_json::Result<Self> {
        // Serde would also read a list as the values in order, and an empty one as all defaults.
        serde_json::from_str::<serde_json::Map<_, _>>(text)?;
        serde_json::from_str(text)
    }

    /// Someone who writes an allowlist and no mode means it to apply.
    pub fn mode(&self) -> Mode {
        let implied = if self.deck_allowlist.is_empty() { Mode::Denylist } else { Mode::Allowlist };
        self.mode.unwrap_or(implied)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    Allowlist,
    Denylist,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Switches {
    pub read: bool,
    pub write: bool,
    pub delete: bool,
}

impl Default for Switches {
    fn default() -> Self {
        Self { read: true, write: true, delete: true }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct NoteTypePermissions {
    pub allow_create: bool,
    pub allow_modify: bool,
    /// The types that new notes may have; empty means all.
    pub allowed_types: Vec<String>,
}

impl Default for NoteTypePermissions {
    fn default() -> Self {
        Self { allow_create: true, allow_modify: true, allowed_types: Vec::new() }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Confirm {
    #[default]
    WhenNeeded,
    Always,
}
