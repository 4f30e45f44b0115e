//! The one error type. Its message is written for the model: the cause, then the way out.

use std::fmt::{self, Display};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ErrorKind {
    /// The request itself is wrong.
    Invalid,
    /// The object does not exist, or is hidden: the two must read the same.
    NotFound,
    /// The person's settings, or the person, said no.
    Denied,
    /// Something changed in the meantime.
    Conflict,
    /// The collection, the engine or the service cannot be reached now.
    Unavailable,
    /// The work was cut off before it had any effect, so the server starts it again.
    Interrupted,
    /// A fault of ours or of the system.
    Internal,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Error {
    pub kind: ErrorKind,
    pub message: String,
}

impl Error {
    pub fn new(kind: ErrorKind, message: impl Display) -> Self {
        Self { kind, message: message.to_string() }
    }

    pub fn invalid(message: impl Display) -> Self {
        Self::new(ErrorKind::Invalid, message)
    }

    pub fn not_found(message: impl Display) -> Self {
        Self::new(ErrorKind::NotFound, message)
    }

    pub fn denied(message: impl Display) -> Self {
        Self::new(ErrorKind::Denied, message)
    }

    pub fn conflict(message: impl Display) -> Self {
        Self::new(ErrorKind::Conflict, message)
    }

    pub fn unavailable(message: impl Display) -> Self {
        Self::new(ErrorKind::Unavailable, message)
    }

    pub fn internal(message: impl Display) -> Self {
        Self::new(ErrorKind::Internal, message)
    }

    /// Says which part of a request the error is about.
    pub fn about(self, subject: impl Display) -> Self {
        Self::new(self.kind, format!("{subject}: {}", self.message))
    }
}

impl Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        Self::internal(format!("Unexpected data: {error}"))
    }
}

/// Turns a system error into ours, naming what was being tried.
pub trait Context<T> {
    /// `attempt` completes the sentence "Could not …".
    fn could_not(self, attempt: impl Display) -> Result<T>;
}

impl<T, E: Display> Context<T> for Result<T, E> {
    fn could_not(self, attempt: impl Display) -> Result<T> {
        self.map_err(|error| Error::unavailable(format!("Could not {attempt}: {error}")))
    }
}
