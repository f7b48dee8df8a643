//! Verifies a set of replays and input scripts in parallel, as a test suite.

mod discovery;
mod selection;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use rayon::prelude::*;

pub use discovery::{RunFile, collect_runs, find_runs};
pub use selection::{Partition, SeedRange};

use crate::error::catch_panic;
use crate::level_source::get_level_stem;
use crate::{
    Error, LevelChoice, LevelLoader, MAX_REPLAY_BYTES, Playback, Replay, RunOptions, VerifyResult,
    VerifyStatus, encode_run, files, verify_playback,
};

/// The maximum number of runs that `--seeds` may create in one shard. Every result stays in memory.
const MAX_SEEDED_RUNS: usize = 100_000;

/// The runs of one shard of a suite.
#[derive(Debug)]
pub struct SuitePlan(Vec<PlannedFile>);

#[derive(Debug)]
struct PlannedFile {
    file: RunFile,
    /// The seeds to play a script with. If it is empty, the file is played once with its own seed.
    seeds: Vec<u64>,
    /// The file name prefix of the replay saved for each failing seed, unique within the suite.
    replay_stem: String,
}

/// Options for [`SuitePlan::verify`].
#[derive(Clone, Copy)]
pub struct SuiteOptions<'a> {
    /// Selects the level of each run.
    pub level_choice: &'a LevelChoice,
    /// Loads the levels.
    pub loader: &'a LevelLoader,
    /// The options of each run.
    pub run_options: RunOptions<'a>,
    /// The directory that receives a replay of each failing seed.
    pub failure_directory: &'a Path,
    /// A callback that is called from any thread, with the number of runs that have just been
    /// completed.
    pub report_progress: &'a (dyn Fn(usize) + Sync),
    /// Once this flag is set, no further run starts. The runs in progress finish.
    pub is_interrupted: &'a AtomicBool,
}

/// The result of one run of a suite.
#[derive(Clone, Debug)]
pub struct SuiteResult<'a> {
    /// The replay or script.
    pub file: &'a RunFile,
    /// The seed that replaced the script's own.
    pub seed: Option<u64>,
    /// The replay that was saved because the script failed with `seed`.
    pub replay_path: Option<PathBuf>,
    /// The result of verifying the run.
    pub result: VerifyResult,
}

impl SuitePlan {
    /// Selects the runs of `partition` from `files`. Each script is played with every one of
    /// `seeds`, if given, and each replay once.
    pub fn new(
        files: Vec<RunFile>,
        seeds: Option<&SeedRange>,
        partition: Partition,
    ) -> Result<Self, Error> {
        let (mut planned_files, mut used_stems) = (Vec::new(), BTreeSet::new());
        let (mut seeded_run_count, mut has_script) = (0, false);
        for file in files {
            let script_seeds =
                seeds.filter(|_| file.skip_reason.is_none() && !Replay::is_replay_file(&file.path));
            let Some(script_seeds) = script_seeds else {
                if partition.contains_file(&file.relative_name) {
                    planned_files.push(PlannedFile {
                        file,
                        seeds: Vec::new(),
                        replay_stem: String::new(),
                    });
                }
                continue;
            };
            has_script = true;
            let seeds = partition.iter_seeds(&file.relative_name, script_seeds);
            let seeds = Vec::from_iter(seeds.take(MAX_SEEDED_RUNS + 1));
            seeded_run_count += seeds.len();
            if seeded_run_count > MAX_SEEDED_RUNS {
                return Err(Error::new(format_args!(
                    "--seeds selects more than the limit of {MAX_SEEDED_RUNS} runs; narrow the \
                     range, or split it with --partition"
                )));
            }
            // Stems are assigned before sharding, so the shards' replays can be put in one
            // directory.
            let stem = get_level_stem(&file.path);
            let replay_stem = std::iter::once(stem.clone())
                .chain((2..).map(|number| format!("{stem}-{number}")))
                .find(|candidate| used_stems.insert(candidate.to_lowercase()))
                .expect("the sequence of names is unbounded");
            planned_files.extend((!seeds.is_empty()).then_some(PlannedFile {
                file,
                seeds,
                replay_stem,
            }));
        }
        if seeds.is_some() && !has_script {
            return Err(Error::new(
                "--seeds expects at least one input script, but found none; `teeter inputs` \
                 converts a replay to a script",
            ));
        }
        Ok(Self(planned_files))
    }

    /// Returns the number of runs, without the skipped files.
    pub fn get_run_count(&self) -> usize {
        let tests = self.0.iter().filter(|planned_file| planned_file.file.skip_reason.is_none());
        tests.map(|planned_file| planned_file.seeds.len().max(1)).sum()
    }

    /// Verifies the runs on all cores, and returns their results in the order of files and then of
    /// seeds. A file is loaded only while it is being verified. A run that does not start because
    /// of [`SuiteOptions::is_interrupted`] has no result.
    pub fn verify(&self, options: SuiteOptions) -> Vec<SuiteResult<'_>> {
        self.0.par_iter().with_max_len(1).flat_map_iter(|file| file.verify(options)).collect()
    }
}

impl PlannedFile {
    fn verify(&self, options: SuiteOptions) -> Vec<SuiteResult<'_>> {
        let SuiteOptions { level_choice, loader, run_options, report_progress, .. } = options;
        let (file, path) = (&self.file, &*self.file.path);
        let wrap_result =
            |result| vec![SuiteResult { file, seed: None, replay_path: None, result }];
        if let Some(reason) = file.skip_reason {
            return wrap_result(VerifyResult::from_skip_reason(reason));
        }
        let is_interrupted = || options.is_interrupted.load(Ordering::Relaxed);
        if is_interrupted() {
            return Vec::new();
        }
        if self.seeds.is_empty() {
            let result = verify_file(path, level_choice, loader, run_options);
            report_progress(1);
            return wrap_result(result);
        }
        let playback = match catch_file_panic(path, || level_choice.open_playback(path, loader)) {
            Ok(playback) => playback,
            Err(error) => {
                report_progress(self.seeds.len());
                return wrap_result(VerifyResult::from_error(VerifyStatus::Unusable, &error));
            }
        };
        let seeds = self.seeds.par_iter().filter(|_| !is_interrupted());
        let results: Vec<_> =
            seeds.map(|&seed| self.verify_seed(&playback, seed, options)).collect();
        // An error that is the same for every seed, such as an unknown name in an `expect`, is
        // reported once, without a seed.
        if let [first, _, ..] = &results[..]
            && results.iter().all(|SuiteResult { result, .. }| {
                result.status == VerifyStatus::Unusable
                    && result.report.failures == first.result.report.failures
            })
        {
            return wrap_result(first.result.clone());
        }
        results
    }

    /// Verifies `playback` with `seed`, and saves a replay if it fails. An error or a panic makes
    /// only this result `Unusable`.
    fn verify_seed(
        &self,
        playback: &Playback,
        seed: u64,
        options: SuiteOptions,
    ) -> SuiteResult<'_> {
        let playback = playback.clone().with_seed(seed);
        let mut result =
            catch_file_panic(&self.file.path, || verify_playback(&playback, options.run_options))
                .unwrap_or_else(|error| VerifyResult::from_error(VerifyStatus::Unusable, &error));
        let name = format!("{}-seed-{seed}", self.replay_stem);
        let replay_path = (result.status == VerifyStatus::Failed)
            .then(|| save_replay(&playback, &result, options.failure_directory, &name));
        let replay_path = replay_path.and_then(|save_result| {
            save_result.map_err(|error| result.report.failures.push(error.to_string())).ok()
        });
        (options.report_progress)(1);
        SuiteResult { file: &self.file, seed: Some(seed), replay_path, result }
    }
}

/// Saves the run of `playback` as `<name>.replay` in `directory`, and returns the path. It never
/// replaces a file: it reuses an identical one, and otherwise adds a number to the name.
fn save_replay(
    playback: &Playback,
    result: &VerifyResult,
    directory: &Path,
    name: &str,
) -> Result<PathBuf, Error> {
    // The script's inputs may continue past the goal, where the run stopped.
    let final_state = result.report.final_state.as_ref();
    let tick_count = final_state.map_or(usize::MAX, |state| state.tick_count as usize);
    let inputs = playback.get_inputs().iter().take(tick_count).collect();
    let bytes = encode_run(playback.source(), playback.setup(), &inputs, playback.get_marks());
    let names = (2_u64..).map(|number| format!("{name}.{number}.replay"));
    for path in
        std::iter::once(format!("{name}.replay")).chain(names).map(|name| directory.join(name))
    {
        if path.symlink_metadata().is_err() {
            return files::write_atomically(&path, &bytes).map(|()| path);
        } else if path.is_file()
            && files::read_bytes(&path, MAX_REPLAY_BYTES).is_ok_and(|existing| existing == bytes)
        {
            return Ok(path);
        }
    }
    unreachable!("the sequence of names is unbounded")
}

/// Calls `operation`, and converts a panic to an error about the file at `path`.
fn catch_file_panic<T>(
    path: &Path,
    operation: impl FnOnce() -> Result<T, Error>,
) -> Result<T, Error> {
    catch_panic(operation)
        .map_err(|message| Error::in_file(path.display(), format_args!("panicked at {message}")))?
}

/// Verifies the file at `path`. Read errors and panics are reported in the result.
pub fn verify_file(
    path: &Path,
    level_choice: &LevelChoice,
    loader: &LevelLoader,
    options: RunOptions,
) -> VerifyResult {
    let verify = || verify_playback(&level_choice.open_playback(path, loader)?, options);
    catch_file_panic(path, verify).unwrap_or_else(|error| {
        let is_truncated = Replay::is_truncated_before_first_tick(path);
        let status = if is_truncated { VerifyStatus::Truncated } else { VerifyStatus::Unusable };
        VerifyResult::from_error(status, &error)
    })
}
