//! A custom test harness that generates one test for each file in `replays/` and one for each
//! built-in level.

use std::path::{Path, PathBuf};

use libtest_mimic::{Arguments, Failed, Trial};
use teeter_core::Setup;
use teeter_runner::{
    BlindPolicy, LevelLoader, Playback, RunOptions, VerifyStatus, builtin, explore_level,
    find_runs, measure_blind_play, verify_playback,
};

fn get_replay_directory() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("replays")
}

fn main() {
    let replay_tests =
        find_runs(&get_replay_directory()).expect("cannot list replays/").into_iter().map(|path| {
            let name = path
                .strip_prefix(get_replay_directory())
                .expect("the path should be in replays/")
                .display();
            Trial::test(format!("replays/{name}"), move || check_run(&path))
        });
    let level_tests = builtin::LEVELS.iter().map(|level| {
        Trial::test(format!("levels/{}", level.name), || check_builtin_level(level.name))
    });
    // Two levels are skipped: the hub has no goal, and the first level after it is meant to be
    // easy.
    let blind_play_tests = builtin::LEVELS.iter().skip(2).map(|level| {
        Trial::test(format!("blind_play/{}", level.name), || check_blind_play(level.name))
    });
    let coverage_test =
        Trial::test("mechanic_scripts_cover_every_mechanic", check_mechanic_coverage);
    libtest_mimic::run(
        &Arguments::from_args(),
        replay_tests.chain(level_tests).chain(blind_play_tests).chain([coverage_test]).collect(),
    )
    .exit();
}

fn ensure(condition: bool, failure_message: String) -> Result<(), Failed> {
    if condition { Ok(()) } else { Err(failure_message.into()) }
}

/// Verifies a script or replay. A replay must also deliver every parcel and stamp within par time,
/// and a replay named after a built-in level must embed that level's current version.
fn check_run(path: &Path) -> Result<(), Failed> {
    let playback = Playback::open(path, &LevelLoader::standard())?;
    // The sync test triples the work, so it runs only on scripts, which are short.
    let options =
        RunOptions { sync_test: playback.get_replay().is_none(), ..RunOptions::default() };
    let result = verify_playback(&playback, options)?;
    let problems = [&result.report.failures[..], &result.warnings].concat().join("\n");
    ensure(
        matches!(result.status, VerifyStatus::Identical | VerifyStatus::Passed)
            && problems.is_empty(),
        format!(
            "{}\n{problems}\nTo watch it: teeter-2d --replay {}",
            result.status,
            path.display()
        ),
    )?;
    if playback.get_replay().is_none() {
        return Ok(());
    }
    let (outcome, parcel_count) =
        (result.get_outcome(), playback.source().level().total_parcel_count());
    let stamp_count = playback.source().level().stamp_count();
    let par_ticks = playback.source().level().par_ticks();
    ensure(
        outcome.is_some_and(|outcome| {
            (outcome.delivered as usize, outcome.stamps) == (parcel_count, stamp_count)
        }),
        format!(
            "expected {parcel_count} parcels and {stamp_count} stamps, but the outcome is {outcome:?}"
        ),
    )?;
    ensure(
        par_ticks.is_none_or(|par| outcome.is_some_and(|outcome| outcome.tick <= par)),
        format!(
            "expected a finish within par ({par_ticks:?} ticks), but the outcome is {outcome:?}"
        ),
    )?;
    let builtin_level = path.file_stem().and_then(|stem| builtin::find_level(stem.to_str()?));
    ensure(
        builtin_level.is_none() || playback.source().find_builtin_index().is_some(),
        format!(
            "the replay's level differs from the built-in level; run `teeter refresh --shipped {}`",
            path.display()
        ),
    )
}

/// Checks that a built-in level has a replay and no lint warnings, and that a short run of
/// `teeter explore` finds no failure in it.
fn check_builtin_level(name: &str) -> Result<(), Failed> {
    const EXPLORE_BUDGET_TICKS: u64 = 30_000;
    let source = LevelLoader::standard().load_builtin(name)?;
    let warnings = source.lint_level();
    ensure(warnings.is_empty(), warnings.join("\n"))?;
    ensure(
        explore_level(source.level(), &Setup::default(), EXPLORE_BUDGET_TICKS, |_| {
            std::ops::ControlFlow::Continue(())
        })?
        .findings
        .is_empty(),
        format!(
            "exploration found a failure; run `teeter explore {name} --budget {EXPLORE_BUDGET_TICKS}`"
        ),
    )?;
    ensure(
        get_replay_directory().join(format!("{name}.replay")).exists(),
        format!(
            "the level has no replay; run `teeter solve {name} --fair --all-parcels --all-stamps --record replays/{name}.replay`"
        ),
    )
}

/// Checks that no repeating pattern of input finishes a built-in level.
fn check_blind_play(name: &str) -> Result<(), Failed> {
    let source = LevelLoader::standard().load_builtin(name)?;
    let report = measure_blind_play(source.level(), &Setup::default(), BlindPolicy::Periodic)?;
    ensure(
        report.finished_count == 0,
        format!(
            "expected no repeating pattern of input to finish, but {} of {} did; save one with `teeter difficulty {name} --record blind.replay`",
            report.finished_count, report.run_count
        ),
    )
}

/// Checks that the scripts in `replays/mechanics/` use every mechanic. `scripts/cross-check
/// --quick` runs only those scripts, so it would not cover a missing mechanic.
fn check_mechanic_coverage() -> Result<(), Failed> {
    let mut level_texts = String::new();
    for path in find_runs(&get_replay_directory().join("mechanics"))? {
        level_texts += Playback::open(&path, &LevelLoader::standard())?.source().text();
    }
    let schema = teeter_core::Registry::standard().build_level_schema();
    let keys =
        schema["properties"].as_object().ok_or("the level schema has no `properties`")?.keys();
    let non_mechanic_keys =
        ["format", "name", "author", "realm", "par", "remix_stamps", "signal", "environment"];
    let tables = keys.filter(|key| !non_mechanic_keys.contains(&key.as_str()));
    let missing_tables: Vec<_> =
        tables.filter(|table| !level_texts.contains(&format!("[{table}]"))).collect();
    ensure(
        missing_tables.is_empty(),
        format!("no script in replays/mechanics/ uses these mechanics: {missing_tables:?}"),
    )
}
