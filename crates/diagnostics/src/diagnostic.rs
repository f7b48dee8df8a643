//! Errors and warnings with their source locations.

use std::fmt;

/// An error or a warning at one line of a level or of a file that it references.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    /// The path of the referenced file, or `None` for the level file itself.
    pub file: Option<String>,
    /// The line number, starting at 1.
    pub line: usize,
    /// The cause, with a suggestion where there is one. It may quote the level's own text.
    pub message: String,
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match &self.file {
            Some(file) => write!(formatter, "{file}:{}: {}", self.line, self.message),
            None => write!(formatter, "line {}: {}", self.line, self.message),
        }
    }
}

/// The errors that make a level invalid, sorted by line. There is at least one.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}", .0.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n"))]
pub struct LevelError(pub Vec<Diagnostic>);
