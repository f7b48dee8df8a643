//! The compilation pipeline: validates, preprocesses, compiles, analyzes, instruments and lints a
//! script.

use std::collections::BTreeMap;
use std::sync::Arc;

use yarnspinner::compiler::Compilation;
use yarnspinner::core::Program;

use crate::analysis::ScriptAnalysis;
use crate::error::{ScriptError, select_reported_errors, select_reported_warnings};
use crate::outline::{Outline, SourceLine};
use crate::string_table::StringTableEntry;
use crate::yarn_compiler::run_yarn_compiler;
use crate::{batch, cost, library, lint, preprocess, validation, virtual_machine};

pub(crate) struct CompiledScript {
    pub file: String,
    pub program: Program,
    /// The text of each line and option, keyed by Yarn's line id.
    pub string_table: Arc<BTreeMap<String, StringTableEntry>>,
    pub analysis: ScriptAnalysis,
    pub warnings: Vec<ScriptError>,
}

pub(crate) fn compile_script(file: &str, source: &str) -> Result<CompiledScript, Vec<ScriptError>> {
    let source = source.replace("\r\n", "\n").replace('\r', "\n");
    validation::validate_text(&source)?;
    let Outline { lines, mut warnings, .. } = Outline::parse(&source)?;
    validation::validate_lines(&lines)?;
    cost::validate_compile_cost(&lines).map_err(|error| vec![error])?;
    let mut preprocessed_script = preprocess::PreprocessedScript::from_lines(&lines);
    let compilation = compile_in_batches(&mut preprocessed_script).map_err(|errors| {
        let errors = errors
            .into_iter()
            .map(|(line, cause)| (preprocessed_script.get_source_line(line), cause));
        add_lint_hints(select_reported_errors(errors.collect()), &lines)
    })?;
    let create_entry =
        |(id, string_info): (&yarnspinner::core::LineId, &yarnspinner::compiler::StringInfo)| {
            let precedes_choices = string_info.metadata.iter().any(|tag| tag == "lastline");
            (
                id.0.clone(),
                StringTableEntry {
                    text: string_info.text.clone(),
                    source_line: preprocessed_script.get_source_line(string_info.line_number),
                    precedes_choices,
                },
            )
        };
    let string_table: Arc<BTreeMap<_, _>> =
        Arc::new(compilation.string_table.iter().map(create_entry).collect());
    let mut program = compilation.program.unwrap_or_default();
    preprocessed_script.patch_program(&mut program);
    let get_source_line = |node: &str, instruction_index: usize| {
        let positions = &compilation.debug_info[node].line_positions;
        let mut preceding_positions =
            (0..=instruction_index).rev().filter_map(|index| *positions.get(&index)?);
        preceding_positions
            .next()
            .map_or(1, |position| preprocessed_script.get_source_line(position.line + 1))
    };
    let analysis = ScriptAnalysis::from_program(&program, get_source_line)?;
    virtual_machine::validate_markup(&string_table)?;
    program.nodes.values_mut().for_each(|node| library::instrument_node(node, get_source_line));
    warnings.extend(lint::lint_lines(&lines));
    Ok(CompiledScript {
        file: file.to_owned(),
        program,
        string_table,
        analysis,
        warnings: select_reported_warnings(warnings),
    })
}

/// Appends to each of Yarn's `errors` the [`lint::lint_tokens`] warning for its line, if any,
/// because Yarn's message for a line such as `my #1 fan` does not name the cause.
fn add_lint_hints(mut errors: Vec<ScriptError>, lines: &[SourceLine]) -> Vec<ScriptError> {
    for (line_number, message) in &mut errors {
        let line = lines.iter().find(|line| line.number == *line_number);
        message.extend(line.and_then(lint::lint_tokens).map(|hint| format!("; {hint}")));
    }
    errors
}

/// Checks a long `script` in batches, which may remove declarations from `script.text`, and
/// then compiles it whole. Line numbers in the result refer to the modified text.
pub(crate) fn compile_in_batches(
    script: &mut preprocess::PreprocessedScript,
) -> Result<Compilation, Vec<ScriptError>> {
    let variables = batch::find_variables(&script.text)?;
    if variables.is_some() {
        script.remove_lines(batch::is_removable_declaration);
        cost::validate_declaration_cost(&script.text).map_err(|error| vec![error])?;
    }
    run_yarn_compiler(&script.text, &variables.unwrap_or_default())
}
