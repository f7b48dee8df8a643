//! The error type of script compilation and execution.

pub(crate) const MAX_REPORTED_ERRORS: usize = 20;
const MAX_REPORTED_WARNINGS: usize = 100;

/// A source line number, starting at 1, and the error or warning message for that line.
pub(crate) type ScriptError = (usize, String);

pub(crate) fn fail_if_any(
    errors: impl IntoIterator<Item = ScriptError>,
) -> Result<(), Vec<ScriptError>> {
    let errors = Vec::from_iter(errors);
    if errors.is_empty() { Ok(()) } else { Err(errors) }
}

/// Returns one error for each of the first [`MAX_REPORTED_ERRORS`] lines that have any.
pub(crate) fn select_reported_errors(mut errors: Vec<ScriptError>) -> Vec<ScriptError> {
    errors.sort();
    errors.dedup_by_key(|error| error.0);
    errors.truncate(MAX_REPORTED_ERRORS);
    errors
}

/// Sorts `warnings`, and replaces those after the first [`MAX_REPORTED_WARNINGS`] with their count.
pub(crate) fn select_reported_warnings(mut warnings: Vec<ScriptError>) -> Vec<ScriptError> {
    warnings.sort();
    if let Some(&(line_number, _)) = warnings.get(MAX_REPORTED_WARNINGS) {
        let omitted_count = warnings.drain(MAX_REPORTED_WARNINGS..).count();
        let message = format!(
            "only the first {MAX_REPORTED_WARNINGS} warnings are listed; correct them to see the other {omitted_count}, which start at this line"
        );
        warnings.push((line_number, message));
    }
    warnings
}
