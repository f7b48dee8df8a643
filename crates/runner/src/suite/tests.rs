//! Tests of a suite's results when a run has an error or the suite is interrupted.

use std::fs;

use super::*;

/// Verifies a passing script with seeds 0 to 2 on one thread, and returns each result's seed and
/// status. After each run, it calls `after_run` with the trace's directory and the interrupt flag.
fn verify_seeds(after_run: fn(&Path, &AtomicBool)) -> Vec<(Option<u64>, VerifyStatus)> {
    let directory = tempfile::tempdir().unwrap();
    let [script_path, trace_directory] =
        ["a.inputs", "traces"].map(|name| directory.path().join(name));
    fs::write(&script_path, "level a.toml\n2\nexpect tick == 2").unwrap();
    fs::write(directory.path().join("a.toml"), "[[track]]\npoints = [[0, 0, 0], [9, 0, 0]]")
        .unwrap();
    let files = collect_runs(&[script_path], &LevelChoice::Original, |_| true).unwrap();
    let plan = SuitePlan::new(files, Some(&"0..3".parse().unwrap()), Partition::default()).unwrap();
    let (trace_path, is_interrupted) = (trace_directory.join("a.jsonl"), AtomicBool::new(false));
    let options = SuiteOptions {
        level_choice: &LevelChoice::Original,
        loader: &LevelLoader::standard(),
        run_options: RunOptions { trace_path: Some(&trace_path), ..RunOptions::default() },
        failure_directory: directory.path(),
        report_progress: &|_| after_run(&trace_directory, &is_interrupted),
        is_interrupted: &is_interrupted,
    };
    let thread_pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    let results = thread_pool.install(|| plan.verify(options));
    results.iter().map(|run| (run.seed, run.result.status)).collect()
}

#[test]
fn error_affects_only_the_result_of_its_seed() {
    // During the second run only, a file replaces the trace's directory, so writing the trace
    // fails.
    let results = verify_seeds(|trace_directory, _| {
        if fs::remove_file(trace_directory).is_err() {
            fs::remove_dir_all(trace_directory).unwrap();
            fs::write(trace_directory, "").unwrap();
        }
    });
    let (passed, unusable) = (VerifyStatus::Passed, VerifyStatus::Unusable);
    assert_eq!(results, [(Some(0), passed), (Some(1), unusable), (Some(2), passed)]);
}

#[test]
fn interrupt_keeps_the_finished_runs_and_starts_no_other() {
    let results = verify_seeds(|_, is_interrupted| is_interrupted.store(true, Ordering::Relaxed));
    assert_eq!(results, [(Some(0), VerifyStatus::Passed)]);
}
