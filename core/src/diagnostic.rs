//! Errors and warnings about a level.

pub use teeter_diagnostics::{Diagnostic, LevelError, find_closest_name, format_unknown_name};

/// An error in the table being loaded. The level parser converts its key to a line number.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct ValidationError {
    /// The key whose line is reported. If the table lacks it, the table's line is reported.
    pub key: &'static str,
    /// The description of the error.
    pub message: String,
}

impl ValidationError {
    /// Creates an error at `key`.
    pub fn new(key: &'static str, message: impl Into<String>) -> Self {
        Self { key, message: message.into() }
    }
}
