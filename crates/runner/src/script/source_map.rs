//! The files of a script, and locations in them.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use crate::Error;

/// A line in one of a script's files.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Location {
    /// An index into [`SourceMap::files`].
    pub file_index: u16,
    pub line_number: u32,
}

/// The top-level script, or an included file. A file that is included twice has two entries.
#[derive(Debug)]
pub(super) struct SourceFile {
    /// The file name to show in messages.
    pub origin: String,
    /// `None` if the text does not come from a file.
    pub path: Option<PathBuf>,
    /// The `include` line that names the file.
    pub included_at: Option<Location>,
}

#[derive(Debug, Default)]
pub(super) struct SourceMap {
    /// The top-level script, followed by one entry for each `include` line that was read.
    pub files: Vec<SourceFile>,
}

impl SourceMap {
    pub fn get_file(&self, location: Location) -> &SourceFile {
        &self.files[usize::from(location.file_index)]
    }

    /// Returns the directory that a relative path at `location` is resolved against.
    pub fn get_directory(&self, location: Location) -> &Path {
        self.get_file(location).path.as_deref().and_then(Path::parent).unwrap_or(Path::new(""))
    }

    /// Returns `location`, and then the `include` lines that lead to it, innermost first.
    pub fn iter_include_chain(&self, location: Location) -> impl Iterator<Item = Location> {
        std::iter::successors(Some(location), |&location| self.get_file(location).included_at)
    }

    /// Formats `location` as `file:line`.
    pub fn format_location(&self, location: Location) -> String {
        format!("{}:{}", self.get_file(location).origin, location.line_number)
    }

    /// Creates the error `file:line: cause`, followed by the `include` lines that lead to it.
    pub fn make_error(&self, location: Location, cause: impl Display) -> Error {
        let include_lines = self.iter_include_chain(location).skip(1);
        let include_lines = Vec::from_iter(include_lines.map(|line| self.format_location(line)));
        let suffix = match &include_lines[..] {
            [] => String::new(),
            lines => format!(" (included from {})", lines.join(", from ")),
        };
        Error::in_file(self.format_location(location), format_args!("{cause}{suffix}"))
    }

    pub fn iter_paths(&self) -> impl Iterator<Item = PathBuf> {
        self.files.iter().filter_map(|file| file.path.clone())
    }
}
