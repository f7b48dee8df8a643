//! `teeter refresh`: re-records replays in place with this build's checksums.

use std::path::PathBuf;

use clap::Args;
use rayon::prelude::*;
use serde_json::json;
use teeter_runner::files::has_extension;
use teeter_runner::{Error, LevelLoader, RefreshStatus, RunFile, collect_runs, refresh_replay};

use super::merge_json;
use crate::arguments::LevelOverrideArguments;
use crate::console::{CommandStatus, Console, format_path};

#[derive(Args)]
pub struct RefreshArguments {
    /// Replays to rewrite in place, or directories that contain them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    level_override: LevelOverrideArguments,
    /// Also rewrite replays that are truncated, were recorded on another level or under a later
    /// rules version, or would lose a panic record or unknown data
    #[arg(long)]
    force: bool,
}

pub fn execute(
    arguments: &RefreshArguments,
    loader: &LevelLoader,
    console: &Console,
) -> Result<CommandStatus, Error> {
    let level_choice = arguments.level_override.to_level_choice(loader)?;
    let runs =
        collect_runs(&arguments.paths, &level_choice, |path| !has_extension(path, "inputs"))?;
    let refresh_run = |run: &RunFile| match run.skip_reason {
        Some(reason) => Ok(RefreshStatus::Skipped(reason)),
        None => refresh_replay(&run.path, &level_choice, loader, arguments.force),
    };
    let results: Vec<_> = runs.par_iter().map(refresh_run).collect();
    let (mut json_results, mut lines, mut status) =
        (Vec::new(), Vec::new(), CommandStatus::Success);
    for (RunFile { path, .. }, result) in runs.iter().zip(results) {
        let (summary, file_status) = match &result {
            Ok(RefreshStatus::Unchanged) => ("unchanged".to_owned(), CommandStatus::Success),
            Ok(RefreshStatus::Refreshed) => ("refreshed".to_owned(), CommandStatus::Success),
            Ok(RefreshStatus::Refused(reason)) => {
                (format!("refused: {reason}"), CommandStatus::CheckFailed)
            }
            Ok(RefreshStatus::Skipped(reason)) => {
                (format!("skipped: {reason}"), CommandStatus::Success)
            }
            Err(error) => {
                console.print_errors(error.to_string().lines());
                ("unusable".to_owned(), CommandStatus::InvalidInput)
            }
        };
        let error_to_json =
            |error: Error| json!({ "status": "unusable", "reason": error.to_string() });
        json_results.push(merge_json(
            json!({ "file": format_path(path) }),
            result.map_or_else(error_to_json, |refresh_result| json!(refresh_result)),
        ));
        lines.push(format!("{}: {summary}", path.display()));
        status = status.max(file_status);
    }
    console.print_result(json!({ "results": json_results }), lines).map(|()| status)
}
