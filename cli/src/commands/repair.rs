//! `teeter repair`: makes a replay reach its old outcome on a changed level or under changed rules.

use std::ops::Range;
use std::path::PathBuf;

use clap::Args;
use serde_json::json;
use teeter_core::Tick;
use teeter_runner::{Error, InputChange, LevelLoader, RepairResult, SolveOptions, repair_run};

use super::merge_json;
use super::solution::{SolutionOutputs, format_furthest_state};
use crate::arguments::{LevelOverrideArguments, OverwriteArguments, ThreadArguments};
use crate::console::{CommandStatus, Console, format_count, format_final_state};
use crate::progress::ProgressReporter;

#[derive(Args)]
pub struct RepairArguments {
    /// A replay that reached the goal when it was recorded
    #[arg(value_name = "F.replay")]
    path: PathBuf,
    /// Save the repaired run as this replay
    #[arg(long, value_name = "OUT.replay")]
    record: PathBuf,
    /// If the repair fails, save the run that came closest as this replay
    #[arg(long, value_name = "OUT.replay")]
    furthest: Option<PathBuf>,
    /// Stop after simulating about this many ticks
    #[arg(long, value_name = "TICKS", default_value_t = SolveOptions::DEFAULT_BUDGET_TICKS)]
    budget: u64,
    #[command(flatten)]
    level_override: LevelOverrideArguments,
    #[command(flatten)]
    overwrite: OverwriteArguments,
    #[command(flatten)]
    threads: ThreadArguments,
}

pub fn execute(
    arguments: &RepairArguments,
    loader: &LevelLoader,
    console: &Console,
) -> Result<CommandStatus, Error> {
    let RepairArguments { path, record, furthest, budget, level_override, overwrite, threads } =
        arguments;
    let playback = level_override.to_level_choice(loader)?.open_playback(path, loader)?;
    let guard = overwrite.create_playback_guard(&playback, Some(path));
    let outputs = SolutionOutputs::new(guard, Some(record), furthest.as_deref())?;
    console.print_warnings(playback.get_warnings());
    threads.init_thread_pool()?;

    let mut progress_reporter = ProgressReporter::new(*budget)?;
    let result = repair_run(&playback, *budget, |progress| {
        progress_reporter
            .update(progress.searched_ticks, || format_furthest_state(&progress.furthest))
    });
    let repair = result.map_err(|cause| Error::in_file(path.display(), cause))?;
    let is_interrupted = progress_reporter.finish();
    let solution = &repair.solution;
    let saved_message = outputs.save(&playback, solution, &repair.marks, is_interrupted)?;
    let json = json!({
        "repaired": solution.is_solved,
        "interrupted": is_interrupted,
        "recorded_outcome": repair.recorded_outcome,
        "kept_ticks": repair.count_kept_ticks(),
        "kept": repair.get_kept_fraction(),
        "changes": repair.changes,
        "marks": repair.marks,
    });
    console.print_result(
        merge_json(merge_json(json, &solution.final_state), &solution.progress),
        format_report(&repair).into_iter().chain(saved_message),
    )?;
    Ok(CommandStatus::from_check(solution.is_solved))
}

fn format_report(repair: &RepairResult) -> Vec<String> {
    let RepairResult { solution, recorded_outcome, changes, .. } = repair;
    if !solution.is_solved {
        return vec![
            format!(
                "found no run with {} and {} in {}; the best run {}",
                format_count(recorded_outcome.delivered, "parcel"),
                format_count(recorded_outcome.stamps, "stamp"),
                format_count(solution.progress.searched_ticks, "tick"),
                format_furthest_state(&solution.progress.furthest)
            ),
            "a repair may still exist: try a larger --budget, or add a [[waypoint]] near that point"
                .to_owned(),
        ];
    }
    let summary = format!(
        "kept the inputs of {} of {} ({:.1}%), with {}",
        repair.count_kept_ticks(),
        format_count(recorded_outcome.tick, "tick"),
        100.0 * repair.get_kept_fraction(),
        format_count(changes.len(), "change")
    );
    let mut lines = vec![summary];
    lines.extend(changes.iter().map(format_change));
    lines.push(format_final_state(&solution.final_state));
    lines
}

fn format_change(InputChange { old_ticks, new_ticks }: &InputChange) -> String {
    let format_range = |ticks: &Range<Tick>| format!("ticks {}..{}", ticks.start, ticks.end);
    let (old_text, new_text) = (format_range(old_ticks), format_range(new_ticks));
    if old_ticks.is_empty() {
        format!("  inserted new {new_text} at old tick {}", old_ticks.start)
    } else if new_ticks.is_empty() {
        format!("  deleted old {old_text} at new tick {}", new_ticks.start)
    } else {
        format!("  replaced old {old_text} with new {new_text}")
    }
}
