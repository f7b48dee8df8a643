//! `teeter difficulty`: measures a level's timing slack (how much earlier or later each input of a
//! solution could be), and the progress of blind play (a repeating input pattern) and random input.

use std::path::PathBuf;

use clap::Args;
use serde_json::json;
use teeter_core::TICKS_PER_SECOND;
use teeter_runner::files::write_atomically;
use teeter_runner::{
    BlindPlayReport, BlindPolicy, Error, Inputs, LevelLoader, OutputKind, Playback, SlackReport,
    SolveOptions, TimedAction, encode_run, measure_blind_play, measure_slack, solve,
};

use super::solution::format_furthest_state;
use crate::arguments::{CollectibleArguments, OverwriteArguments, SetupArguments, ThreadArguments};
use crate::console::{CommandStatus, Console, format_count};
use crate::progress::ProgressReporter;

/// The number of timing windows in the text output. The JSON has all of them.
const MAX_LISTED_WINDOWS: usize = 5;

#[derive(Args)]
pub struct DifficultyArguments {
    /// A level file, or the name of a shipped level
    level: String,
    #[command(flatten)]
    setup: SetupArguments,
    #[command(flatten)]
    collectibles: CollectibleArguments,
    /// Stop the solver after simulating about this many ticks
    #[arg(long, value_name = "TICKS", default_value_t = SolveOptions::DEFAULT_FAIR_BUDGET_TICKS)]
    budget: u64,
    /// Save the furthest run of blind play (a repeating pattern of input) as this replay
    #[arg(long, value_name = "OUT.replay")]
    record: Option<PathBuf>,
    #[command(flatten)]
    overwrite: OverwriteArguments,
    #[command(flatten)]
    threads: ThreadArguments,
}

pub fn execute(
    arguments: &DifficultyArguments,
    loader: &LevelLoader,
    console: &Console,
) -> Result<CommandStatus, Error> {
    let source = loader.load(&arguments.level)?;
    let playback = Playback::from_inputs(source, arguments.setup.to_setup(), Inputs::default());
    let (source, setup) = (playback.source(), playback.setup());
    console.print_warnings(source.format_warnings());
    let mut guard = arguments.overwrite.create_playback_guard(&playback, None);
    guard.check_output(arguments.record.as_deref(), OutputKind::Replay)?;
    arguments.threads.init_thread_pool()?;

    let add_origin = |cause: Error| Error::in_file(source.origin(), cause);
    let measure_policy =
        |policy| measure_blind_play(source.level(), setup, policy).map_err(add_origin);
    let (blind_report, random_report) =
        (measure_policy(BlindPolicy::Periodic)?, measure_policy(BlindPolicy::Random)?);
    if let Some(path) = &arguments.record {
        write_atomically(path, &encode_run(source, setup, &blind_report.best_inputs, &[]))?;
    }

    let options = SolveOptions {
        setup: setup.clone(),
        required_collectibles: arguments.collectibles.list_required_kinds(),
        is_fair: true,
        budget_ticks: arguments.budget,
    };
    let mut progress_reporter = ProgressReporter::new(options.budget_ticks)?;
    let solution = solve(source.level(), &options, |progress| {
        progress_reporter
            .update(progress.searched_ticks, || format_furthest_state(&progress.furthest))
    })
    .map_err(add_origin)?;
    let is_interrupted = progress_reporter.finish();
    let requires_stamps = arguments.collectibles.all_stamps;
    let slack = (solution.is_solved)
        .then(|| measure_slack(source.level(), setup, &solution.inputs, requires_stamps))
        .transpose()
        .map_err(add_origin)?;

    let seconds = f64::from(solution.inputs.get_tick_count()) / f64::from(TICKS_PER_SECOND);
    let mut lines = match &slack {
        Some(slack) => format_slack(slack, seconds),
        None => vec![format!(
            "timing slack: not measured, because the solver's best run {}; try a larger --budget",
            format_furthest_state(&solution.progress.furthest)
        )],
    };
    lines.extend([
        format_blind_play("blind", &blind_report),
        format_blind_play("random", &random_report),
    ]);
    let json = json!({
        "solved": solution.is_solved,
        "interrupted": is_interrupted,
        "seconds": solution.is_solved.then_some(seconds),
        "slack": slack,
        "blind": blind_report,
        "random": random_report,
    });
    console.print_result(json, lines).map(|()| CommandStatus::from_check(solution.is_solved))
}

fn format_slack(slack: &SlackReport, run_seconds: f64) -> Vec<String> {
    let summary = format!(
        "timing slack: {:.2} expected misses in a run of {run_seconds:.1} s, with {} under 1 s",
        slack.expected_misses,
        format_count(slack.windows.len(), "window")
    );
    let window_lines = slack.windows.iter().take(MAX_LISTED_WINDOWS).map(|window| {
        let action_name = match window.action {
            TimedAction::Jump => "jump",
            TimedAction::Start => "start",
            TimedAction::Crossing => "crossing",
        };
        format!(
            "  {:.2} s for the {action_name} at {:.1} m, on tick {}",
            window.seconds, window.distance, window.tick
        )
    });
    [summary].into_iter().chain(window_lines).collect()
}

fn format_blind_play(policy_name: &str, report: &BlindPlayReport) -> String {
    format!(
        "{policy_name} play: {} of {} runs finished; the best covered {:.0}% of the route, to {:.1} m, and the median run covered {:.0}%",
        report.finished_count,
        report.run_count,
        (report.best_progress * 100.0).floor(),
        report.best_distance,
        (report.median_progress * 100.0).floor(),
    )
}
