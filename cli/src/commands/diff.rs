//! `teeter diff`: reports the first difference between two runs.

use std::path::PathBuf;

use clap::Args;
use serde_json::json;
use teeter_runner::{Difference, DivergenceKind, Error, LevelLoader, diff_runs};

use super::merge_json;
use crate::arguments::LevelOverrideArguments;
use crate::console::{CommandStatus, Console};

#[derive(Args)]
pub struct DiffArguments {
    /// The first run: a replay, a trace, or an input script with a `level` line
    #[arg(value_name = "A")]
    left_path: PathBuf,
    /// The second run, in any of the same formats
    #[arg(value_name = "B")]
    right_path: PathBuf,
    #[command(flatten)]
    level_override: LevelOverrideArguments,
}

pub fn execute(
    arguments: &DiffArguments,
    loader: &LevelLoader,
    console: &Console,
) -> Result<CommandStatus, Error> {
    let (difference, warnings) = diff_runs(
        [&arguments.left_path, &arguments.right_path],
        &arguments.level_override.to_level_choice(loader)?,
        loader,
    )?;
    console.print_warnings(warnings);
    let lines = match &difference {
        None => vec!["no difference".to_owned()],
        Some(difference) => format_difference(difference, arguments),
    };
    let is_success = difference.as_ref().is_none_or(|difference| difference.is_equivalent);
    console.print_result(
        merge_json(json!({ "identical": difference.is_none() }), &difference),
        lines,
    )?;
    Ok(CommandStatus::from_check(is_success))
}

fn format_difference(difference: &Difference, arguments: &DiffArguments) -> Vec<String> {
    let Difference { tick, owner, field, left, right, .. } = difference;
    let heading = match difference.kind {
        DivergenceKind::Behavior => None,
        DivergenceKind::State if difference.is_equivalent => {
            Some("equivalent: the behavior is the same, on another level or rules version")
        }
        DivergenceKind::State => Some("only the state differs, and not the behavior"),
    };
    let encounter_line = difference
        .encountered_entity
        .as_ref()
        .map(|label| format!("there, the courier meets {label} of {}", label.file));
    let field_lines = [
        format!("tick {tick}: {owner}: {field}"),
        format!("  {}: {left}", arguments.left_path.display()),
        format!("  {}: {right}", arguments.right_path.display()),
    ];
    heading.map(str::to_owned).into_iter().chain(field_lines).chain(encounter_line).collect()
}
