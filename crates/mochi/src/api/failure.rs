//! Why a request failed, and whether Mochi may have acted on it all the same.

use cardwright_core::Error;
use serde_json::Value;

use crate::markdown::cut;

const LONGEST_MESSAGE: usize = 500;

#[derive(Debug, Clone)]
pub enum Failure {
    /// Mochi answered with an error status.
    Status { code: u16, message: String },
    /// The request never left.
    Unsent(String),
    /// The request may have arrived, but no usable answer did.
    Unanswered(String),
}

impl Failure {
    pub fn is_status(&self, wanted: u16) -> bool {
        matches!(self, Self::Status { code, .. } if *code == wanted)
    }

    /// Mochi did not accept a key or value of the request.
    pub fn is_rejection(&self) -> bool {
        self.is_status(400) || self.is_status(422)
    }

    pub fn may_have_acted(&self) -> bool {
        matches!(self, Self::Unanswered(_) | Self::Status { code: 500.., .. })
    }

    /// The next request would most likely fail in the same way.
    pub fn is_outage(&self) -> bool {
        matches!(
            self,
            Self::Unsent(_)
                | Self::Unanswered(_)
                | Self::Status { code: 401 | 429 | 502..=504, .. }
        )
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Unsent(cause) => {
                Self::unavailable(format!("Could not reach Mochi: {cause}. Try again shortly."))
            }
            Failure::Unanswered(cause) => {
                Self::unavailable(format!("Mochi gave no usable answer: {cause}."))
            }
            Failure::Status { code, message } => {
                let advice = match code {
                    300..=399 => " Check MOCHI_API_BASE_URL.",
                    401 => " Check MOCHI_API_KEY.",
                    403 => " The API needs a Mochi Pro plan.",
                    429 => " The account stayed busy; try again shortly.",
                    _ => "",
                };
                let colon = if message.is_empty() { "" } else { ": " };
                let message = message.trim_end_matches('.');
                Self::unavailable(format!("Mochi answered {code}{colon}{message}.{advice}"))
            }
        }
    }
}

/// Mochi's own words from an error body: `errors` is a list or a map, nested to any depth.
pub fn message_in(body: &str) -> String {
    let message = match serde_json::from_str::<Value>(body) {
        Ok(json) => flatten(json.get("errors").unwrap_or(&json)),
        Err(_) => body.trim().to_owned(),
    };
    cut(&message, LONGEST_MESSAGE)
}

fn flatten(errors: &Value) -> String {
    let parts: Vec<String> = match errors {
        Value::Null => vec![],
        Value::String(text) => vec![text.clone()],
        Value::Array(items) => items.iter().map(flatten).collect(),
        Value::Object(keys) => {
            keys.iter().map(|(key, inner)| format!("{key}: {}", flatten(inner))).collect()
        }
        other => vec![other.to_string()],
    };
    parts.join("; ")
}
