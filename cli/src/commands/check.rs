//! `teeter check`: validates and lints levels, sculptures and dialogues.

use clap::Args;
use serde_json::json;
use teeter_runner::files::has_extension;
use teeter_runner::{Error, LevelLoader, check_dialogue};

use crate::console::{CommandStatus, Console, format_count};

#[derive(Args)]
pub struct CheckArguments {
    /// Level, sculpture or dialogue files, or the names of shipped levels
    #[arg(required = true, value_name = "LEVEL")]
    levels: Vec<String>,
    /// Exit with status 1 if there is a warning
    #[arg(long)]
    strict: bool,
}

/// Validates the level, sculpture or dialogue that `path_or_name` refers to. Returns its warnings,
/// or its errors as `Err`.
fn check_file(path_or_name: &str, loader: &LevelLoader) -> Result<Vec<String>, Error> {
    if has_extension(path_or_name.as_ref(), "yarn") {
        return check_dialogue(path_or_name.as_ref());
    }
    Ok(loader.load(path_or_name)?.lint_level())
}

pub fn execute(
    arguments: &CheckArguments,
    loader: &LevelLoader,
    console: &Console,
) -> Result<CommandStatus, Error> {
    let (mut results, mut lines, mut status) = (Vec::new(), Vec::new(), CommandStatus::Success);
    for level in &arguments.levels {
        let (errors, warnings): (Vec<_>, _) = match check_file(level, loader) {
            Ok(warnings) => (Vec::new(), warnings),
            Err(error) => (error.to_string().lines().map(str::to_owned).collect(), Vec::new()),
        };
        console.print_errors(&errors);
        console.print_warnings(&warnings);
        let (summary, file_status) = match (errors.len(), warnings.len()) {
            (0, 0) => ("ok".to_owned(), CommandStatus::Success),
            (0, count) => (
                format!("ok, with {}", format_count(count, "warning")),
                CommandStatus::from_check(!arguments.strict),
            ),
            (count, _) => (format_count(count, "error"), CommandStatus::InvalidInput),
        };
        status = status.max(file_status);
        lines.push(format!("{level}: {summary}"));
        results.push(json!({ "level": level, "valid": errors.is_empty(), "errors": errors, "warnings": warnings }));
    }
    console.print_result(json!({ "results": results }), lines).map(|()| status)
}
