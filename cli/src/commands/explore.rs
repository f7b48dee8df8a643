//! `teeter explore`: fuzzes a level with random input, and saves a replay of each failure.

use std::path::PathBuf;

use clap::Args;
use serde_json::json;
use teeter_runner::files::write_atomically;
use teeter_runner::{
    Error, ExplorationReport, Finding, LevelLoader, OutputGuard, OutputKind, encode_run,
    explore_level,
};

use crate::arguments::{SetupArguments, ThreadArguments};
use crate::console::{CommandStatus, Console, format_count, format_path};
use crate::progress::ProgressReporter;

#[derive(Args)]
pub struct ExploreArguments {
    /// A level file, or the name of a shipped level
    level: String,
    #[command(flatten)]
    setup: SetupArguments,
    /// Approximate total number of ticks to simulate
    #[arg(long, value_name = "TICKS", default_value_t = 2_000_000)]
    budget: u64,
    /// Directory in which to save a replay of each panic or invalid state
    #[arg(long, value_name = "DIR", default_value = "findings")]
    out: PathBuf,
    #[command(flatten)]
    threads: ThreadArguments,
}

pub fn execute(
    arguments: &ExploreArguments,
    loader: &LevelLoader,
    console: &Console,
) -> Result<CommandStatus, Error> {
    let (source, setup) = (loader.load(&arguments.level)?, arguments.setup.to_setup());
    console.print_warnings(source.format_warnings());
    let find_unused_path = |kind: &str| {
        let names = (1_u64..).map(|number| format!("{}-{kind}-{number}.replay", source.stem()));
        let mut paths = names.map(|name| arguments.out.join(name));
        paths.find(|path| path.symlink_metadata().is_err()).expect("the sequence is unbounded")
    };
    // The path is unused, so this check only rejects an unwritable --out, before the search starts.
    OutputGuard::default().check_output(&*find_unused_path("finding"), OutputKind::Replay)?;
    arguments.threads.init_thread_pool()?;
    let mut progress_reporter = ProgressReporter::new(arguments.budget)?;
    let exploration = explore_level(source.level(), &setup, arguments.budget, |progress| {
        progress_reporter.update(progress.simulated_ticks, || format_summary(progress))
    })?;
    let is_interrupted = progress_reporter.finish();

    let (mut json_findings, mut lines) = (Vec::new(), Vec::new());
    for Finding { failure, inputs, distance } in &exploration.findings {
        let (tick, kind) = (inputs.get_tick_count(), failure.get_name());
        let path = find_unused_path(kind);
        write_atomically(&path, &encode_run(&source, &setup, inputs, &[tick]))?;
        lines.push(format!("{}: on tick {tick}, at {distance:.1} m: {failure}", path.display()));
        json_findings.push(json!({
            "file": format_path(&path),
            "kind": kind,
            "tick": tick,
            "at": distance,
            "message": failure.to_string(),
        }));
    }
    lines.push(format!(
        "simulated {}: {}",
        format_count(exploration.simulated_ticks, "tick"),
        format_summary(&exploration)
    ));
    let json = json!({
        "ticks": exploration.simulated_ticks,
        "situations": exploration.state_count,
        "furthest": exploration.max_distance,
        "reached_goal": exploration.reached_goal,
        "findings": json_findings,
        "interrupted": is_interrupted,
    });
    console
        .print_result(json, lines)
        .map(|()| CommandStatus::from_check(exploration.findings.is_empty()))
}

fn format_summary(exploration: &ExplorationReport) -> String {
    let furthest_point = if exploration.reached_goal {
        "the goal".to_owned()
    } else {
        format!("{:.0} m", exploration.max_distance)
    };
    let (state_count_text, fault_count_text) = (
        format_count(exploration.state_count, "distinct state"),
        format_count(exploration.findings.len(), "fault"),
    );
    format!("visited {state_count_text}, reached {furthest_point}, found {fault_count_text}")
}
