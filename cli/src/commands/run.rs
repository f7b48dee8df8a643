//! `teeter run`: simulates a level headlessly, and optionally saves a replay and a trace.

use std::path::PathBuf;

use clap::Args;
use serde_json::json;
use teeter_core::{Setup, Tick};
use teeter_runner::{Error, Inputs, LevelLoader, OutputKind, Playback, RunOptions, run_playback};

use super::merge_json;
use crate::arguments::OverwriteArguments;
use crate::console::{CommandStatus, Console, format_final_state};

#[derive(Args)]
pub struct RunArguments {
    /// A level file, or the name of a shipped level
    level: String,
    /// An input script, or a replay to take the inputs from
    #[arg(long, value_name = "F")]
    inputs: Option<PathBuf>,
    /// Stop on this tick, unless the goal is reached first. After the inputs end, no key is held
    #[arg(long, value_name = "N")]
    ticks: Option<Tick>,
    /// Seed for all random numbers [default: the seed in --inputs, or 0]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Save the run as a replay
    #[arg(long, value_name = "OUT.replay")]
    record: Option<PathBuf>,
    /// Write a trace with one line of JSON per tick
    #[arg(long, value_name = "OUT.jsonl")]
    trace: Option<PathBuf>,
    #[command(flatten)]
    overwrite: OverwriteArguments,
}

pub fn execute(
    arguments: &RunArguments,
    loader: &LevelLoader,
    console: &Console,
) -> Result<CommandStatus, Error> {
    let source = loader.load(&arguments.level)?;
    let mut playback = match &arguments.inputs {
        Some(path) => Playback::open_on_level(path, &source)?,
        None => Playback::from_inputs(source.clone(), Setup::default(), Inputs::default()),
    };
    if let Some(seed) = arguments.seed {
        playback = playback.with_seed(seed);
    }
    let (replay_path, trace_path) = (arguments.record.as_deref(), arguments.trace.as_deref());
    let mut guard =
        arguments.overwrite.create_playback_guard(&playback, arguments.inputs.as_deref());
    guard.check_output(replay_path, OutputKind::Replay)?;
    guard.check_output(trace_path, OutputKind::Trace)?;
    console.print_warnings([source.format_warnings(), playback.get_warnings()].concat());

    let report = run_playback(
        &playback,
        RunOptions { end_tick: arguments.ticks, replay_path, trace_path, ..RunOptions::default() },
    )?;
    console.print_errors(&report.failures);
    let metadata = json!({ "level": source.stem(), "seed": playback.setup().seed });
    console.print_result(
        merge_json(metadata, &report),
        report.final_state.iter().map(format_final_state),
    )?;
    Ok(CommandStatus::from_check(report.failures.is_empty()))
}
