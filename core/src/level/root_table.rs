//! Parses and validates the root table of a level or sculpture file.

use super::document::{LineIndex, Section};
use super::limits::MAX_LEVEL_BYTES;
use super::values::validate_integer;
use crate::diagnostic::{Diagnostic, ValidationError};

/// Checks the size of `text` and parses its root table. `file_kind` names the file in the error.
pub(super) fn parse_root<'a>(
    file_kind: &str,
    text: &'a str,
    line_index: &'a LineIndex,
) -> Result<Section<'a>, Diagnostic> {
    if text.len() > MAX_LEVEL_BYTES {
        let message = format!(
            "a {file_kind} can be at most {} MiB, but this one is {} bytes",
            MAX_LEVEL_BYTES >> 20,
            text.len()
        );
        return Err(Diagnostic { file: None, line: 1, message });
    }
    Section::parse(text, line_index)
}

pub(super) fn validate_format_version(
    file_kind: &str,
    format: Option<f64>,
    max_version: u32,
) -> Result<(), ValidationError> {
    let format = validate_integer("format", format.unwrap_or(1.0), 1..=100_000)?;
    let message = format!(
        "this {file_kind} has format {format}, and this build reads up to format {max_version}; update Teeter"
    );
    if format > max_version { Err(ValidationError::new("format", message)) } else { Ok(()) }
}

/// Returns the only element of `sections`, if any. Fails if there are several.
pub(super) fn get_singleton_section<'a, 'b>(
    sections: &'a mut [Section<'b>],
    table_name: &str,
) -> Result<Option<&'a mut Section<'b>>, Diagnostic> {
    match sections {
        [_, duplicate, ..] => Err(duplicate.locate_error(ValidationError::new(
            "",
            format!("duplicate `[{table_name}]` table; a file can have only one"),
        ))),
        _ => Ok(sections.first_mut()),
    }
}
