//! `teeter optimize`: makes a run faster, with the same parcels and stamps.

use std::path::PathBuf;

use clap::Args;
use serde_json::json;
use teeter_runner::files::write_atomically;
use teeter_runner::{
    DEFAULT_OPTIMIZE_BUDGET_TICKS, Error, LevelLoader, OptimizeResult, OutputKind, encode_run,
    optimize_run,
};

use super::merge_json;
use crate::arguments::{LevelOverrideArguments, OverwriteArguments, ThreadArguments};
use crate::console::{CommandStatus, Console, format_count, format_final_state, ticks_to_seconds};
use crate::progress::ProgressReporter;

#[derive(Args)]
pub struct OptimizeArguments {
    /// A replay, or an input script with a `level` line, that reaches the goal
    #[arg(value_name = "F.replay")]
    path: PathBuf,
    /// Save the fastest run as this replay
    #[arg(long, value_name = "OUT.replay")]
    record: PathBuf,
    /// Stop after simulating about this many ticks
    #[arg(long, value_name = "TICKS", default_value_t = DEFAULT_OPTIMIZE_BUDGET_TICKS)]
    budget: u64,
    #[command(flatten)]
    level_override: LevelOverrideArguments,
    #[command(flatten)]
    overwrite: OverwriteArguments,
    #[command(flatten)]
    threads: ThreadArguments,
}

pub fn execute(
    arguments: &OptimizeArguments,
    loader: &LevelLoader,
    console: &Console,
) -> Result<CommandStatus, Error> {
    let OptimizeArguments { path, record, budget, level_override, overwrite, threads } = arguments;
    let playback = level_override.to_level_choice(loader)?.open_playback(path, loader)?;
    overwrite
        .create_playback_guard(&playback, Some(path))
        .check_output(&**record, OutputKind::Replay)?;
    console.print_warnings(playback.get_warnings());
    threads.init_thread_pool()?;

    let mut progress_reporter = ProgressReporter::new(*budget)?;
    let result = optimize_run(&playback, *budget, |searched_ticks, tick_count| {
        let format_message =
            || format!("the fastest run takes {:.2} s", ticks_to_seconds(tick_count));
        progress_reporter.update(searched_ticks, format_message)
    });
    let OptimizeResult { inputs, final_state, original_outcome, marks, searched_ticks } =
        result.map_err(|cause| Error::in_file(path.display(), cause))?;
    let is_interrupted = progress_reporter.finish();
    write_atomically(record, &encode_run(playback.source(), playback.setup(), &inputs, &marks))?;

    let original_ticks = original_outcome.tick;
    let saved_ticks = original_ticks - inputs.get_tick_count();
    let searched_text = format_count(searched_ticks, "tick");
    let summary = if saved_ticks == 0 {
        format!("found no faster run in {searched_text}, and kept the original inputs")
    } else {
        format!(
            "saved {} of {original_ticks} ({:.1}%) after simulating {searched_text}",
            format_count(saved_ticks, "tick"),
            100.0 * f64::from(saved_ticks) / f64::from(original_ticks)
        )
    };
    let lines = [summary, format_final_state(&final_state)];
    let json = json!({
        "ticks_before": original_ticks,
        "saved_ticks": saved_ticks,
        "searched_ticks": searched_ticks,
        "interrupted": is_interrupted,
    });
    console.print_result(merge_json(json, final_state), lines).map(|()| CommandStatus::Success)
}
