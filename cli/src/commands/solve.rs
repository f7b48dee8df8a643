//! `teeter solve`: searches for a run that finishes a level.

use std::path::PathBuf;

use clap::Args;
use serde_json::json;
use teeter_runner::{Error, Inputs, LevelChoice, LevelLoader, Playback, SolveOptions, solve_from};

use super::merge_json;
use super::solution::{SolutionOutputs, format_furthest_state};
use crate::arguments::{CollectibleArguments, OverwriteArguments, SetupArguments, ThreadArguments};
use crate::console::{CommandStatus, Console, format_count, format_final_state};
use crate::progress::ProgressReporter;

#[derive(Args)]
pub struct SolveArguments {
    /// A level file, or the name of a shipped level [default with --from: the run's own level]
    #[arg(required_unless_present = "from")]
    level: Option<String>,
    #[command(flatten)]
    setup: SetupArguments,
    /// Keep the inputs of this replay or script, and search from where they end
    #[arg(long, value_name = "F.replay", conflicts_with_all = ["seed", "assist", "stamps"])]
    from: Option<PathBuf>,
    /// Save the solution as this replay
    #[arg(long, value_name = "OUT.replay")]
    record: Option<PathBuf>,
    /// If no solution is found, save the run that came closest as this replay
    #[arg(long, value_name = "OUT.replay")]
    furthest: Option<PathBuf>,
    #[command(flatten)]
    collectibles: CollectibleArguments,
    /// Require the run to succeed even if its key presses are a tenth of a second late
    #[arg(long)]
    fair: bool,
    /// Stop after simulating about this many ticks [default: 20000000, or 80000000 with --fair]
    #[arg(long, value_name = "TICKS")]
    budget: Option<u64>,
    #[command(flatten)]
    overwrite: OverwriteArguments,
    #[command(flatten)]
    threads: ThreadArguments,
}

pub fn execute(
    arguments: &SolveArguments,
    loader: &LevelLoader,
    console: &Console,
) -> Result<CommandStatus, Error> {
    let source = arguments.level.as_ref().map(|level| loader.load(level)).transpose()?;
    let initial_run = match (&arguments.from, source) {
        (Some(path), source) => source
            .map_or(LevelChoice::Original, LevelChoice::Override)
            .open_playback(path, loader)?,
        (None, source) => {
            let source = source.expect("clap requires LEVEL unless --from is given");
            Playback::from_inputs(source, arguments.setup.to_setup(), Inputs::default())
        }
    };
    let (source, setup) = (initial_run.source(), initial_run.setup().clone());
    console.print_warnings(source.format_warnings().into_iter().chain(initial_run.get_warnings()));
    let outputs = SolutionOutputs::new(
        arguments.overwrite.create_playback_guard(&initial_run, arguments.from.as_deref()),
        arguments.record.as_deref(),
        arguments.furthest.as_deref(),
    )?;
    arguments.threads.init_thread_pool()?;

    let required_collectibles = arguments.collectibles.list_required_kinds();
    let default_budget = if arguments.fair {
        SolveOptions::DEFAULT_FAIR_BUDGET_TICKS
    } else {
        SolveOptions::DEFAULT_BUDGET_TICKS
    };
    let budget_ticks = arguments.budget.unwrap_or(default_budget);
    let options =
        SolveOptions { setup, required_collectibles, is_fair: arguments.fair, budget_ticks };
    let mut progress_reporter = ProgressReporter::new(options.budget_ticks)?;
    let result = solve_from(source.level(), initial_run.get_inputs(), &options, |progress| {
        progress_reporter
            .update(progress.searched_ticks, || format_furthest_state(&progress.furthest))
    });
    let solution = result.map_err(|cause| Error::in_file(source.origin(), cause))?;
    let is_interrupted = progress_reporter.finish();
    let saved_message =
        outputs.save(&initial_run, &solution, initial_run.get_marks(), is_interrupted)?;

    let searched_ticks = format_count(solution.progress.searched_ticks, "tick");
    let lines = if solution.is_solved {
        [
            format!("found a solution after simulating {searched_ticks}"),
            format_final_state(&solution.final_state),
        ]
    } else {
        [
            format!(
                "found no solution in {searched_ticks}; the best run {}",
                format_furthest_state(&solution.progress.furthest)
            ),
            "a solution may still exist: try a larger --budget, or add a [[waypoint]] near that point"
                .to_owned(),
        ]
    };
    let json = json!({ "solved": solution.is_solved, "interrupted": is_interrupted });
    console.print_result(
        merge_json(merge_json(json, solution.final_state), solution.progress),
        lines.into_iter().chain(saved_message),
    )?;
    Ok(CommandStatus::from_check(solution.is_solved))
}
