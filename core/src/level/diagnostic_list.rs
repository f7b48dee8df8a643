//! [`DiagnosticList`], which collects a file's validation errors.

use super::document::Section;
use crate::diagnostic::{Diagnostic, LevelError};

pub(super) const MAX_REPORTED_ERRORS: usize = 20;

/// Collects errors, so that one pass reports them all.
#[derive(Default)]
pub(super) struct DiagnosticList(pub Vec<Diagnostic>);

impl DiagnosticList {
    /// Returns the value of `result`, or records its error and returns `None`.
    pub fn record_result<T>(&mut self, result: Result<T, Diagnostic>) -> Option<T> {
        result.map_err(|error| self.0.push(error)).ok()
    }

    /// Removes and returns the tables under `key`. The list is empty once the error count has
    /// reached [`MAX_REPORTED_ERRORS`].
    pub fn take_tables<'a>(
        &mut self,
        root: &mut Section<'a>,
        key: &'static str,
    ) -> Vec<Section<'a>> {
        let tables = self.record_result(root.take_tables(key));
        tables.filter(|_| self.0.len() < MAX_REPORTED_ERRORS).unwrap_or_default()
    }

    /// Fails with the recorded errors, sorted by file and line, if there are any.
    pub fn fail_if_any(&mut self) -> Result<(), LevelError> {
        self.0.sort_by_key(|error| (error.file.clone(), error.line));
        if self.0.is_empty() {
            Ok(())
        } else {
            Err(LevelError(self.0.drain(..).take(MAX_REPORTED_ERRORS).collect()))
        }
    }
}
