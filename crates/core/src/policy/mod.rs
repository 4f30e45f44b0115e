//! What the person lets an assistant see and do. No tool can change it.

mod decks;
mod file;
mod pattern;
mod settings;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

pub use decks::{Access, REMEMBERED_FILE, Verdicts};
pub use file::{PolicyReader, SETTINGS_FILE};
use pattern::Pattern;
pub use pattern::escape;
use serde_json::{Value, json};
pub use settings::{Confirm, Mode, NoteTypePermissions, Settings, Switches};

use crate::names::{fold, quoted};
use crate::{Error, Result};

#[derive(Debug)]
pub struct Policy {
    pub settings: Settings,
    folder: PathBuf,
    read_only: bool,
    allowed: Vec<Pattern>,
    denied: Vec<Pattern>,
    protected_decks: Vec<Pattern>,
    protected_tags: Vec<Pattern>,
}

impl Policy {
    pub fn new(settings: Settings, folder: &Path, read_only: bool, nesting: &'static str) -> Self {
        let compile = |list, entries: &[String], separator| -> Vec<Pattern> {
            entries.iter().map(|entry| Pattern::new(list, entry, separator)).collect()
        };
        let mut protected_tags = compile("protected_tags", &settings.protected_tags, nesting);
        protected_tags.extend(compile("readonly_tags", &settings.readonly_tags, nesting));
        Self {
            allowed: compile("deck_allowlist", &settings.deck_allowlist, "::"),
            denied: compile("deck_denylist", &settings.deck_denylist, "::"),
            protected_decks: compile("protected_decks", &settings.protected_decks, "::"),
            protected_tags,
            folder: folder.to_owned(),
            read_only,
            settings,
        }
    }

    pub fn check_read(&self) -> Result<()> {
        require(self.settings.global_permissions.read, "Reading", "global_permissions.read")
    }

    pub fn check_write(&self) -> Result<()> {
        if self.read_only {
            return Err(Error::denied(
                "Writing is turned off: the server was started with --read-only. Only the person \
                 can change that.",
            ));
        }
        require(self.settings.global_permissions.write, "Writing", "global_permissions.write")
    }

    pub fn check_delete(&self) -> Result<()> {
        self.check_write()?;
        require(self.settings.global_permissions.delete, "Deleting", "global_permissions.delete")
    }

    pub fn check_create_note_type(&self) -> Result<()> {
        self.check_write()?;
        let allowed = self.settings.note_type_permissions.allow_create;
        require(allowed, "Creating note types", "note_type_permissions.allow_create")
    }

    pub fn check_modify_note_type(&self) -> Result<()> {
        self.check_write()?;
        let allowed = self.settings.note_type_permissions.allow_modify;
        require(allowed, "Changing note types", "note_type_permissions.allow_modify")
    }

    /// Whether new notes may be of this type.
    pub fn check_note_type(&self, name: &str) -> Result<()> {
        let allowed = &self.settings.note_type_permissions.allowed_types;
        if allowed.is_empty() || allowed.iter().any(|entry| fold(entry) == fold(name)) {
            return Ok(());
        }
        Err(Error::denied(format!(
            "New notes cannot be of type '{name}': note_type_permissions.allowed_types lists only \
             {}.",
            quoted(allowed)
        )))
    }

    pub fn protects_tags(&self) -> bool {
        !self.protected_tags.is_empty()
    }

    /// The rule that protects this tag, and with it every note that has it.
    pub fn tag_rule(&self, tag: &str) -> Option<String> {
        self.protected_tags.iter().find(|pattern| pattern.covers(tag)).map(Pattern::rule)
    }

    /// Whether this tag may be put on a note or taken off one.
    pub fn check_tag(&self, tag: &str) -> Result<()> {
        self.tag_rule(tag).map_or(Ok(()), |rule| Err(protected(format!("The tag '{tag}'"), &rule)))
    }

    pub fn always_confirms(&self) -> bool {
        self.settings.confirm == Confirm::Always
    }

    /// The rules in force, with those that do not do what they seem to.
    pub fn report(&self, verdicts: &Verdicts) -> Value {
        let settings = &self.settings;
        let unmatched = verdicts.unmatched_rules.iter();
        let mut warnings: Vec<_> =
            unmatched.map(|rule| format!("{rule} matches no deck")).collect();
        if settings.mode() == Mode::Denylist && !settings.deck_allowlist.is_empty() {
            warnings.push("deck_allowlist is not used while mode is 'denylist'".to_owned());
        }
        if verdicts.kept_after_rename > 0 {
            warnings.push(format!(
                "{} renamed deck(s) keep the rule of their former name; the person can delete \
                 {REMEMBERED_FILE} beside the settings file to lift that",
                verdicts.kept_after_rename
            ));
        }
        json!({
            "mode": settings.mode(),
            "global_permissions": Switches {
                read: self.check_read().is_ok(),
                write: self.check_write().is_ok(),
                delete: self.check_delete().is_ok(),
            },
            "protected_decks": settings.protected_decks,
            "deck_allowlist": settings.deck_allowlist,
            "deck_denylist": settings.deck_denylist,
            "protected_tags": settings.protected_tags,
            "readonly_tags": settings.readonly_tags,
            "note_type_permissions": settings.note_type_permissions,
            "confirm": settings.confirm,
            "settings_file": self.folder.join(SETTINGS_FILE).to_string_lossy(),
            "warnings": warnings,
        })
    }
}

/// The refusal to change something that `rule` protects.
pub fn protected(subject: impl std::fmt::Display, rule: &str) -> Error {
    Error::denied(format!(
        "{subject} is protected by {rule}, so nothing was changed. Only the person can lift that, \
         in Cardwright's settings."
    ))
}

fn require(allowed: bool, action: &str, key: &str) -> Result<()> {
    if allowed {
        return Ok(());
    }
    Err(Error::denied(format!(
        "{action} is turned off by {key}. Only the person can change that, in Cardwright's \
         settings."
    )))
}
