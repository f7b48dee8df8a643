//! `teeter verify`: re-simulates replays and runs input scripts as tests.

use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering;

use clap::Args;
use indicatif::{ProgressBar, ProgressFinish};
use serde_json::json;
use teeter_core::RULES_VERSION;
use teeter_runner::coverage::CoverageCollector;
use teeter_runner::files::{resolve_path, write_atomically};
use teeter_runner::{
    Error, LevelChoice, LevelLoader, OutputKind, Partition, RunFile, RunOptions, SeedRange,
    SuiteOptions, SuitePlan, SuiteResult, VerifyResult, VerifyStatus, collect_runs,
};

use super::merge_json;
use crate::arguments::{LevelOverrideArguments, OverwriteArguments, ThreadArguments};
use crate::console::{
    CommandStatus, Console, count_statuses, format_count, format_final_state, format_path,
    format_replay_note, format_run_name,
};
use crate::progress::register_interrupt_flag;
use crate::{html, junit};

/// The number of failing seeds of one script whose failures the text report prints in full.
const MAX_DETAILED_SEEDS: usize = 5;

#[derive(Args)]
pub struct VerifyArguments {
    /// Replays, input scripts with a `level` line, or directories that contain them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    level_override: LevelOverrideArguments,
    /// Run each script once for every seed from A up to but not including B (`A..=B` includes B)
    #[arg(long, value_name = "A..B")]
    seeds: Option<SeedRange>,
    /// Save a replay of each failing seed in this directory
    #[arg(long, value_name = "DIR", default_value = "failures", requires = "seeds")]
    out: PathBuf,
    /// Divide the runs into N shards, and verify only shard M, counted from 1
    #[arg(long, value_name = "M/N")]
    partition: Option<Partition>,
    /// Write a self-contained HTML report with plots and coverage to this file
    #[arg(long, value_name = "OUT.html")]
    html: Option<PathBuf>,
    /// Write a JUnit XML report to this file
    #[arg(long, value_name = "OUT.xml")]
    junit: Option<PathBuf>,
    /// Write a trace with one line of JSON per tick (requires a single run)
    #[arg(long, value_name = "OUT.jsonl")]
    trace: Option<PathBuf>,
    /// Also check determinism by repeating every tick from a restored snapshot
    #[arg(long)]
    sync_test: bool,
    #[command(flatten)]
    overwrite: OverwriteArguments,
    #[command(flatten)]
    threads: ThreadArguments,
}

pub fn execute(
    arguments: &VerifyArguments,
    loader: &LevelLoader,
    console: &Console,
) -> Result<CommandStatus, Error> {
    let level_choice = arguments.level_override.to_level_choice(loader)?;
    let files = collect_runs(&arguments.paths, &level_choice, |_| true)?;
    let has_tests = files.iter().any(|file| file.skip_reason.is_none());
    check_outputs(arguments, &files, &level_choice, loader)?;
    let partition = arguments.partition.unwrap_or_default();
    let plan = SuitePlan::new(files, arguments.seeds.as_ref(), partition)?;
    let run_count = plan.get_run_count();
    if arguments.trace.is_some() && run_count > 1 {
        return Err(Error::new(format_args!(
            "--trace requires exactly one run, but found {run_count}; pass a single file"
        )));
    }
    let is_interrupted = register_interrupt_flag()?;
    arguments.threads.init_thread_pool()?;

    let coverage = CoverageCollector::default();
    let progress_bar = ProgressBar::new(run_count as u64).with_finish(ProgressFinish::AndClear);
    let results = plan.verify(SuiteOptions {
        level_choice: &level_choice,
        loader,
        run_options: RunOptions {
            trace_path: arguments.trace.as_deref(),
            sync_test: arguments.sync_test,
            coverage: arguments.html.is_some().then_some(&coverage),
            ..RunOptions::default()
        },
        failure_directory: &arguments.out,
        report_progress: &|run_count| progress_bar.inc(run_count as u64),
        is_interrupted: &is_interrupted,
    });
    let interrupt_note = is_interrupted.load(Ordering::Relaxed).then(|| {
        format!(
            "interrupted after {} of {}",
            progress_bar.position(),
            format_count(run_count, "run")
        )
    });
    let interrupt_note = interrupt_note.as_deref();
    drop(progress_bar);

    console.print_warnings((has_tests && run_count == 0).then_some("this shard has no runs"));
    print_results(&results, interrupt_note, console)?;
    if let Some(path) = &arguments.junit {
        write_atomically(path, junit::format_report(&results, interrupt_note)?.as_bytes())?;
    }
    if let Some(path) = &arguments.html {
        let page = html::format_report(&results, &coverage.into_levels(), interrupt_note);
        write_atomically(path, page.as_bytes())?;
    }
    if !has_tests {
        return Err(Error::new(
            "expected at least one run, but every file was skipped; add a `level` line to each \
             script, or pass --level",
        ));
    }
    let to_command_status = |run: &SuiteResult| match run.result.status {
        VerifyStatus::Unusable => CommandStatus::InvalidInput,
        status => CommandStatus::from_check(status.is_success()),
    };
    let minimum_status = CommandStatus::from_check(interrupt_note.is_none());
    Ok(results.iter().map(to_command_status).fold(minimum_status, Ord::max))
}

fn check_outputs(
    arguments: &VerifyArguments,
    files: &[RunFile],
    level_choice: &LevelChoice,
    loader: &LevelLoader,
) -> Result<(), Error> {
    let outputs = [
        (arguments.junit.as_deref(), OutputKind::JUnit),
        (arguments.html.as_deref(), OutputKind::Html),
        (arguments.trace.as_deref(), OutputKind::Trace),
    ];
    let mut input_paths = Vec::from_iter(files.iter().map(|file| file.path.clone()));
    // Listing the level files loads every level, which is needless unless an output file exists.
    if outputs.iter().filter_map(|&(path, _)| path).any(|path| resolve_path(path).is_file()) {
        let tests = files.iter().filter(|file| file.skip_reason.is_none());
        input_paths
            .extend(tests.flat_map(|file| level_choice.list_input_files(&file.path, loader)));
    }
    let mut guard = arguments.overwrite.create_guard(input_paths);
    // A failing seed's replay never overwrites a file, so a placeholder name is enough to check
    // that the --out directory is writable.
    let probe_path = arguments.seeds.as_ref().map(|_| arguments.out.join("NAME-seed-N.replay"));
    guard.check_output(probe_path.as_deref(), OutputKind::Replay)?;
    outputs.into_iter().try_for_each(|(path, kind)| guard.check_output(path, kind))
}

fn print_results(
    results: &[SuiteResult],
    interrupt_note: Option<&str>,
    console: &Console,
) -> Result<(), Error> {
    // Each group has the runs of one file: one run, or one for each seed.
    let mut groups =
        Vec::from_iter(results.chunk_by(|left, right| std::ptr::eq(left.file, right.file)));
    for SuiteResult { file, seed, result, .. } in groups.iter().map(|group| &group[0]) {
        match file.skip_reason {
            Some(_) if file.is_fragment() => {}
            Some(reason) => {
                console.print_warnings([format!("{}: skipped: {reason}", file.path.display())])
            }
            None => console.print_warnings(&result.warnings),
        }
        if result.status == VerifyStatus::Unusable && seed.is_none() {
            console.print_errors(&result.report.failures);
        }
    }
    let status_counts = count_statuses(results);
    let json_results = results.iter().filter(|_| console.is_json).map(|run| {
        let mut fields = json!({ "file": format_path(&run.file.path) });
        if let Some(seed) = run.seed {
            let replay_path = run.replay_path.as_deref().map(format_path);
            fields = merge_json(fields, json!({ "seed": seed, "replay": replay_path }));
        }
        merge_json(fields, &run.result)
    });
    let json = json!({
        "rules": RULES_VERSION,
        "interrupted": interrupt_note.is_some(),
        "counts": status_counts,
        "results": Vec::from_iter(json_results),
    });

    groups.sort_by_key(|group| group.iter().map(|run| run.result.status).max());
    let lines = groups.iter().flat_map(|group| match group {
        [run @ SuiteResult { seed: None, .. }] => format_result_lines(run),
        _ => format_seed_lines(&group[0].file.path, group),
    });
    let count_texts =
        Vec::from_iter(status_counts.iter().map(|(status, count)| format!("{count} {status}")));
    let noun = if results.iter().any(|run| run.seed.is_some()) { "run" } else { "file" };
    let summary = (groups.len() > 1)
        .then(|| format!("{}: {}", format_count(results.len(), noun), count_texts.join(", ")));
    console.print_result(json, lines.chain(summary).chain(interrupt_note.map(str::to_owned)))
}

/// Formats the `runs` of the script at `path`, which differ in their seeds.
fn format_seed_lines(path: &Path, runs: &[SuiteResult]) -> Vec<String> {
    let failed_runs = Vec::from_iter(runs.iter().filter(|run| !run.result.status.is_success()));
    let (path, seed_count) = (path.display(), format_count(runs.len(), "seed"));
    if failed_runs.is_empty() {
        return vec![format!("{path}: passed on {seed_count}")];
    }
    let seeds = failed_runs.iter().filter_map(|run| Some(run.seed?.to_string()));
    let heading = format!(
        "{path}: failed on {} of {seed_count}: {}",
        failed_runs.len(),
        Vec::from_iter(seeds).join(", ")
    );
    let details =
        failed_runs.iter().take(MAX_DETAILED_SEEDS).flat_map(|run| format_result_lines(run));
    let omitted_note = (failed_runs.len() > MAX_DETAILED_SEEDS).then(|| {
        format!(
            "--json, --junit and --html describe the other {} too",
            failed_runs.len() - MAX_DETAILED_SEEDS
        )
    });
    [heading]
        .into_iter()
        .chain(details.chain(omitted_note).map(|line| format!("  {line}")))
        .collect()
}

fn format_result_lines(run: &SuiteResult) -> Vec<String> {
    let VerifyResult { status, report, .. } = &run.result;
    let final_state = report
        .final_state
        .as_ref()
        .map(|final_state| format!("; {}", format_final_state(final_state)));
    let heading = format!("{}: {status}{}", format_run_name(run), final_state.unwrap_or_default());
    // `print_results` writes the errors of an unusable file to standard error.
    let is_file_unusable = *status == VerifyStatus::Unusable && run.seed.is_none();
    let reasons = report.failures.iter().filter(|_| !is_file_unusable);
    let replay_note = format_replay_note(run);
    [heading]
        .into_iter()
        .chain(reasons.chain(&replay_note).map(|line| format!("  {line}")))
        .collect()
}
