//! What the environment says.

use std::path::PathBuf;
use std::time::Duration;

use cardwright_core::{Error, Result, system};
use sha2::{Digest, Sha256};
use url::Url;

const DEFAULT_BASE_URL: &str = "https://app.mochi.cards/api";
const DEFAULT_TOKEN_MINUTES: u64 = 10;
const DEFAULT_TIMEOUT_SECONDS: u64 = 20;
const LARGEST_NUMBER: u64 = 1_000_000;

/// Deliberately not `Debug`: it holds the key.
pub struct Settings {
    pub key: String,
    pub base_url: String,
    pub allow_deck_delete: bool,
    pub token_life: Duration,
    pub timeout: Duration,
    /// Holds `config.json`, and a folder for each account.
    pub folder: PathBuf,
}

impl Settings {
    pub fn from_env() -> Result<Self> {
        let key = variable("MOCHI_API_KEY").ok_or_else(|| {
            Error::invalid(
                "MOCHI_API_KEY is not set. Make a key in Mochi under Account Settings (it needs \
                 Mochi Pro) and put it in this server's environment.",
            )
        })?;
        let token_minutes = number("MOCHI_TOKEN_EXPIRY_MINS")?.unwrap_or(DEFAULT_TOKEN_MINUTES);
        let timeout = number("MOCHI_TIMEOUT_SECS")?.unwrap_or(DEFAULT_TIMEOUT_SECONDS);
        Ok(Self {
            key,
            base_url: base_url()?,
            allow_deck_delete: variable("MOCHI_ALLOW_DECK_DELETE").as_deref() == Some("true"),
            token_life: Duration::from_secs(token_minutes * 60),
            timeout: Duration::from_secs(timeout),
            folder: system::home()?.join("mochi"),
        })
    }

    pub fn check_deck_delete(&self) -> Result<()> {
        if self.allow_deck_delete {
            return Ok(());
        }
        Err(Error::denied(
            "Deleting decks is disabled. Only the person can allow it, by setting \
             MOCHI_ALLOW_DECK_DELETE=true. update_deck can archive a deck instead.",
        ))
    }

    /// The API names no account, so a digest of the key keeps one account's data from another's.
    pub fn account_folder(&self) -> PathBuf {
        let account = fingerprint(format!("{}\n{}", self.base_url, self.key).as_bytes());
        self.folder.join(format!("account-{account}"))
    }
}

/// Sixteen hexadecimal digits that stand for `bytes` without revealing them.
pub fn fingerprint(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().take(8).map(|byte| format!("{byte:02x}")).collect()
}

/// Desktop bundles pass an option that was left empty as its own placeholder.
fn variable(name: &str) -> Option<String> {
    let value = std::env::var_os(name)?.to_string_lossy().trim().to_owned();
    (!value.is_empty() && !value.starts_with("${user_config.")).then_some(value)
}

fn number(name: &str) -> Result<Option<u64>> {
    let Some(text) = variable(name) else { return Ok(None) };
    match text.parse() {
        Ok(number @ 1..=LARGEST_NUMBER) => Ok(Some(number)),
        _ => Err(Error::invalid(format!(
            "{name} must be a whole number from 1 to {LARGEST_NUMBER}, not '{text}'."
        ))),
    }
}

fn base_url() -> Result<String> {
    let Some(text) = variable("MOCHI_API_BASE_URL") else { return Ok(DEFAULT_BASE_URL.into()) };
    match Url::parse(&text) {
        Ok(url) if matches!(url.scheme(), "http" | "https") => {
            Ok(url.as_str().trim_end_matches('/').to_owned())
        }
        _ => Err(Error::invalid(format!(
            "MOCHI_API_BASE_URL must be a web address such as {DEFAULT_BASE_URL}."
        ))),
    }
}
