//! `teeter shrink`: minimizes a run's inputs while it still meets a condition, or still has its
//! first panic or invalid state.

use std::path::PathBuf;

use clap::Args;
use serde_json::json;
use teeter_runner::files::write_atomically;
use teeter_runner::{
    Condition, Error, Inputs, LevelLoader, OutputKind, ShrinkResult, encode_run, shrink_inputs,
};

use crate::arguments::{LevelOverrideArguments, OverwriteArguments, ThreadArguments};
use crate::console::{CommandStatus, Console, format_count};
use crate::progress::ProgressReporter;

/// The `--until` value that selects the run's first panic or invalid state.
const FAULT_KEYWORD: &str = "fault";

#[derive(Args)]
pub struct ShrinkArguments {
    /// A replay, or an input script with a `level` line
    #[arg(value_name = "F.replay")]
    path: PathBuf,
    /// What the run must still reach: a condition, or `fault` for its first panic or invalid state
    #[arg(long, value_name = "CONDITION", default_value = FAULT_KEYWORD)]
    until: String,
    /// Save the minimized run as this replay
    #[arg(long, value_name = "OUT.replay")]
    record: PathBuf,
    /// Stop after simulating this many ticks, and save the shortest run so far
    #[arg(long, value_name = "TICKS", default_value_t = 20_000_000)]
    budget: u64,
    #[command(flatten)]
    level_override: LevelOverrideArguments,
    #[command(flatten)]
    overwrite: OverwriteArguments,
    #[command(flatten)]
    threads: ThreadArguments,
}

pub fn execute(
    arguments: &ShrinkArguments,
    loader: &LevelLoader,
    console: &Console,
) -> Result<CommandStatus, Error> {
    let ShrinkArguments { path, until, record, budget, level_override, overwrite, threads } =
        arguments;
    let targets_first_fault = until.trim().eq_ignore_ascii_case(FAULT_KEYWORD);
    let condition = (!targets_first_fault).then(|| Condition::parse(until)).transpose()?;
    let playback = level_override.to_level_choice(loader)?.open_playback(path, loader)?;
    overwrite
        .create_playback_guard(&playback, Some(path))
        .check_output(&**record, OutputKind::Replay)?;
    console.print_warnings(playback.get_warnings());

    threads.init_thread_pool()?;
    let mut progress_reporter = ProgressReporter::new(*budget)?;
    let result = shrink_inputs(
        &playback,
        condition.as_ref(),
        *budget,
        |simulated_ticks, best_run_ticks| {
            progress_reporter.update(simulated_ticks, || {
                format!("the shortest run has {}", format_count(best_run_ticks, "tick"))
            })
        },
    )?;
    let is_interrupted = progress_reporter.finish();
    let Some(ShrinkResult { inputs, failure, is_minimal }) = result else {
        let line = format!("{}: the run never reaches `{until}`", path.display());
        return console
            .print_result(json!({ "reached": false }), [line])
            .map(|()| CommandStatus::CheckFailed);
    };
    write_atomically(record, &encode_run(playback.source(), playback.setup(), &inputs, &[]))?;
    console.print_warnings(
        (!is_minimal && !is_interrupted)
            .then_some("the budget ran out; a larger --budget may give a shorter run"),
    );

    let measure_inputs =
        |inputs: &Inputs| (inputs.get_tick_count(), inputs.iter_input_runs().count());
    let format_size = |(tick_count, input_run_count)| {
        format!("{} in {}", format_count(tick_count, "tick"), format_count(input_run_count, "hold"))
    };
    let (original_size, minimized_size) =
        (measure_inputs(playback.get_inputs()), measure_inputs(&inputs));
    let target_description = failure.map_or_else(|| until.clone(), |failure| failure.to_string());
    let json = json!({
        "reached": true,
        "until": target_description,
        "ticks": minimized_size.0,
        "holds": minimized_size.1,
        "ticks_before": original_size.0,
        "holds_before": original_size.1,
        "minimal": is_minimal,
        "interrupted": is_interrupted,
    });
    let line = format!(
        "reduced {} to {}; the run still reaches: {target_description}",
        format_size(original_size),
        format_size(minimized_size)
    );
    console.print_result(json, [line]).map(|()| CommandStatus::Success)
}
