//! The public handle to a compiled script.

use std::sync::Arc;

use teeter_diagnostics::{Diagnostic, LevelError, format_unknown_name};
use yarnspinner::core::YarnValue;

use crate::analysis::ScriptAnalysis;
use crate::compile::{CompiledScript, compile_script};
use crate::error::{ScriptError, select_reported_errors};
use crate::virtual_machine::DialogueState;

/// A compiled script. Clones share the compiled data.
#[derive(Clone)]
pub struct Dialogue(pub(crate) Arc<CompiledScript>);

impl Dialogue {
    /// Compiles and validates a script, without validating its commands. `file` is the name used in
    /// diagnostics.
    pub fn compile(file: &str, source: &str) -> Result<Self, LevelError> {
        compile_script(file, source).map(|script| Self(Arc::new(script))).map_err(|errors| {
            let errors = select_reported_errors(errors).into_iter();
            LevelError(errors.map(|error| create_diagnostic(file, error)).collect())
        })
    }

    /// Returns the warnings about likely mistakes in the script, sorted by line.
    pub fn get_warnings(&self) -> Vec<Diagnostic> {
        let warnings = self.0.warnings.iter().cloned();
        warnings.map(|warning| create_diagnostic(&self.0.file, warning)).collect()
    }

    /// Finds the node `name`, ignoring case, and returns its name as the script spells it. The
    /// error suggests a similar name.
    pub fn find_node(&self, name: &str) -> Result<&str, String> {
        let names: Vec<_> = self.0.program.nodes.keys().map(String::as_str).collect();
        let find_ignoring_case = || {
            names.iter().find(|candidate| candidate.to_lowercase() == name.trim().to_lowercase())
        };
        let node_name =
            names.iter().find(|candidate| **candidate == name).or_else(find_ignoring_case);
        node_name.copied().ok_or_else(|| format_unknown_name("node", name, &names))
    }

    /// Returns the state in which every variable has its declared value.
    pub fn create_initial_state(&self) -> Arc<DialogueState> {
        let initial_values = self.0.program.initial_values.clone().into_iter();
        let variables =
            initial_values.map(|(name, value)| (name, YarnValue::from(value).into())).collect();
        Arc::new(DialogueState { variables, random_sample_count: 0 })
    }

    /// Returns the commands and signals that the script uses, and the nodes from which it cannot
    /// end.
    pub fn analysis(&self) -> &ScriptAnalysis {
        &self.0.analysis
    }

    /// Returns the script's file name, as passed to [`Self::compile`].
    pub fn file(&self) -> &str {
        &self.0.file
    }

    /// Returns the line number of every line of dialogue and every option, in no particular order.
    pub fn iter_source_lines(&self) -> impl Iterator<Item = usize> {
        self.0.string_table.values().map(|entry| entry.source_line)
    }

    /// Creates a diagnostic at `line` of the script's file.
    pub fn create_diagnostic(&self, line: usize, message: String) -> Diagnostic {
        create_diagnostic(&self.0.file, (line, message))
    }
}

fn create_diagnostic(file: &str, (line, message): ScriptError) -> Diagnostic {
    Diagnostic { file: Some(file.to_owned()), line, message }
}
