//! Runs Yarn's compiler, and converts its diagnostics and panics to script errors.

use teeter_diagnostics::catch_panic;
use yarnspinner::compiler::{Compilation, Compiler, Declaration, DiagnosticSeverity, File};
use yarnspinner::core::Position;

use crate::error::ScriptError;
use crate::{cost, virtual_machine};

pub(crate) fn run_yarn_compiler(
    source: &str,
    variables: &[Declaration],
) -> Result<Compilation, Vec<ScriptError>> {
    let try_compile = |source: &str| {
        let mut compiler = Compiler::new();
        // Use a fixed file name, so that line ids do not depend on the script's path.
        compiler.add_file(File { file_name: "dialogue".to_owned(), source: source.to_owned() });
        compiler.extend_library(virtual_machine::create_library());
        compiler.variable_declarations = variables.to_vec();
        catch_panic(|| compiler.compile())
    };
    // Yarn's compiler panics on some syntax errors, such as `<<set $a to >>`, without reporting a
    // line.
    let result = try_compile(source).map_err(|_| {
        let line = cost::find_first_failing_line(source, |excerpt| try_compile(excerpt).is_err());
        vec![(line, "Yarn cannot parse this line; check for a missing value or bracket".to_owned())]
    })?;
    result.map_err(|error| {
        let errors = error
            .0
            .into_iter()
            .filter(|diagnostic| diagnostic.severity == DiagnosticSeverity::Error);
        let get_start_line =
            |range: Option<std::ops::Range<Position>>| range.map_or(0, |range| range.start.line);
        errors
            .map(|diagnostic| {
                (get_start_line(diagnostic.range).saturating_add(1), diagnostic.message)
            })
            .collect()
    })
}
