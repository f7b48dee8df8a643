//! Measures `repair` and `optimize` on the runs in `replays/`, which must verify with this build.

use std::ops::ControlFlow;
use std::path::Path;
use std::time::Instant;

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use teeter_core::{CollectibleKind, Simulation};
use teeter_runner::{
    DEFAULT_OPTIMIZE_BUDGET_TICKS, Error, Inputs, LevelLoader, LevelSource, Playback, Replay,
    SolveOptions, builtin, optimize_run, repair_run, solve,
};

/// The keys that an edit may change, each with its maximum change in meters, seconds or m/s.
const EDITED_KEYS: [(&str, f64); 11] = [
    ("at", 1.0),
    ("from", 1.0),
    ("to", 1.0),
    ("offset", 0.5),
    ("size", 0.5),
    ("points", 0.5),
    ("speed", 1.0),
    ("duration", 0.3),
    ("interval", 0.3),
    ("period", 0.3),
    ("pause", 0.3),
];

pub fn open_builtin_replay(level_name: &str) -> Result<Replay, Error> {
    let directory = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../replays");
    Replay::open(&directory.join(format!("{level_name}.replay")))
}

/// Returns whether `inputs` finish on the level of `playback` with its recorded parcels and stamps.
fn has_recorded_outcome(playback: &Playback, inputs: &Inputs) -> bool {
    let mut simulation: Simulation = playback.create_simulation();
    inputs.iter().for_each(|input| _ = simulation.step(input));
    let outcomes = [simulation.outcome(), playback.get_replay().and_then(|replay| replay.outcome)];
    let [actual, expected] =
        outcomes.map(|outcome| outcome.map(|outcome| (outcome.delivered, outcome.stamps)));
    actual.is_some() && actual == expected
}

fn get_median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values.get(values.len().saturating_sub(1) / 2).copied().unwrap_or(f64::NAN)
}

/// Changes one randomly chosen number in the level of `replay`. Returns the level and a description
/// of the edit, or `None` if the level has no editable number or the edited level is invalid.
fn edit_level(replay: &Replay, rng: &mut ChaCha8Rng) -> Option<(LevelSource, String)> {
    let text = &replay.level_text;
    let is_numeric = |character: char| character.is_ascii_digit() || "-.".contains(character);
    // Each number, with its byte offset and the last key before it.
    let numbers = text.split(|character| !is_numeric(character)).filter_map(|token| {
        let (value, range) = (token.parse::<f64>().ok()?, text.substr_range(token)?);
        let (before_value, value_text) = text[..range.start].rsplit_once(" = ")?;
        let key = before_value.rsplit(char::is_whitespace).next()?;
        let &(key, max_change) = EDITED_KEYS.iter().find(|entry| entry.0 == key)?;
        (!value_text.contains(['#', '"'])).then_some((range, value, key, max_change))
    });
    let (range, value, key, max_change) = *Vec::from_iter(numbers).choose(rng)?;
    let sign = if rng.random() { 1.0 } else { -1.0 };
    let new_value = format!("{:.2}", value + sign * max_change * rng.random_range(0.3..1.0));
    let line_number = text[..range.start].matches('\n').count() + 1;
    let mut edited_text = text.clone();
    edited_text.replace_range(range, &new_value);
    let source = LevelLoader::standard()
        .parse_text_with_files(&replay.level_stem, edited_text, replay.level_files.clone())
        .ok()?;
    Some((source, format!("{}:{line_number}: {key} {value} -> {new_value}", replay.level_stem)))
}

/// Edits a built-in level at random, from `seed`, until its replay no longer has the recorded
/// outcome and so needs a repair. Returns that replay's playback on the edited level, and a
/// description of the edit.
fn create_broken_playback(seed: u64) -> Result<(Playback, String), Error> {
    /// After this many edits to one level, the next level is tried.
    const MAX_EDIT_COUNT: usize = 30;
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    for level in builtin::LEVELS.iter().cycle().skip(seed as usize % builtin::LEVELS.len()) {
        for _ in 0..MAX_EDIT_COUNT {
            let replay = open_builtin_replay(level.name)?;
            let Some((source, description)) = edit_level(&replay, &mut rng) else { continue };
            let playback = Playback::from_replay_on_level(replay, &source)?;
            // A run is not broken if it finishes when its last input is held for 120 more ticks.
            let last_input = playback.get_input(playback.get_tick_count() - 1);
            let inputs =
                playback.get_inputs().iter_input_runs().chain([(120, last_input)]).collect();
            if !has_recorded_outcome(&playback, &inputs) {
                return Ok((playback, description));
            }
        }
    }
    unreachable!("the cycle of levels is endless")
}

/// Repairs one broken run for each seed in `seeds`, such as `0..20`. An edit after which neither
/// `repair` nor `solve` finds a run counts as unsolvable.
pub fn benchmark_repair(seeds: Option<&str>) -> Result<(), Error> {
    let seeds = seeds.unwrap_or("0..100");
    let (start, end) = seeds
        .split_once("..")
        .and_then(|(start, end)| start.parse::<u64>().ok().zip(end.parse().ok()))
        .ok_or_else(|| {
            Error::new(format_args!("expected seeds such as `0..20`, found `{seeds}`"))
        })?;
    let budget_ticks = get_budget_ticks(SolveOptions::DEFAULT_BUDGET_TICKS);
    let (mut kept_fractions, mut failure_count, mut unsolvable_count) = (Vec::new(), 0, 0);
    for seed in start..end {
        let (playback, description) = create_broken_playback(seed)?;
        let start_time = Instant::now();
        let repair = repair_run(&playback, budget_ticks, |_| ControlFlow::Continue(()))?;
        let (duration, progress) = (start_time.elapsed(), &repair.solution.progress);
        let options = SolveOptions {
            setup: playback.setup().clone(),
            required_collectibles: vec![CollectibleKind::Parcel, CollectibleKind::Stamp],
            is_fair: false,
            budget_ticks,
        };
        let result = if repair.solution.is_solved {
            assert!(has_recorded_outcome(&playback, &repair.solution.inputs), "{description}");
            kept_fractions.push(repair.get_kept_fraction());
            let (percentage, change_count) =
                (100.0 * repair.get_kept_fraction(), repair.changes.len());
            format!("kept {percentage:.1}% with {change_count} changes")
        } else if solve(playback.source().level(), &options, |_| ControlFlow::Continue(()))?
            .is_solved
        {
            failure_count += 1;
            format!("FAILED at {:.1} m", progress.furthest.distance)
        } else {
            unsolvable_count += 1;
            format!("unsolvable at {:.1} m", progress.furthest.distance)
        };
        println!(
            "{seed}: {description}: {result} ({} ticks, {duration:.1?})",
            progress.searched_ticks
        );
    }
    println!(
        "repaired {} of {} solvable edits, and kept {:.1}% of the inputs at the median; \
         {unsolvable_count} more edits were unsolvable",
        kept_fractions.len(),
        kept_fractions.len() + failure_count,
        100.0 * get_median(kept_fractions.clone()),
    );
    Ok(())
}

/// Optimizes the run of each level in `level_names`, or of every level if it is empty.
pub fn benchmark_optimize(mut level_names: Vec<String>) -> Result<(), Error> {
    if level_names.is_empty() {
        level_names.extend(builtin::LEVELS.iter().map(|level| level.name.to_owned()));
    }
    let budget_ticks = get_budget_ticks(DEFAULT_OPTIMIZE_BUDGET_TICKS);
    let (mut percentages, mut durations) = (Vec::new(), Vec::new());
    for name in level_names {
        let playback =
            Playback::from_replay(open_builtin_replay(&name)?, &LevelLoader::standard())?;
        let start_time = Instant::now();
        let result = optimize_run(&playback, budget_ticks, |_, _| ControlFlow::Continue(()))?;
        let seconds = start_time.elapsed().as_secs_f64();
        assert!(has_recorded_outcome(&playback, &result.inputs), "{name}");
        let (old_ticks, new_ticks) = (result.original_outcome.tick, result.inputs.get_tick_count());
        let percentage = 100.0 * f64::from(old_ticks - new_ticks) / f64::from(old_ticks);
        println!(
            "{name}: {old_ticks} -> {new_ticks} ticks, {percentage:.1}% faster, in {seconds:.1} s"
        );
        percentages.push(percentage);
        durations.push(seconds);
    }
    println!(
        "at the median, a run is {:.1}% faster after {:.1} s on {} threads",
        get_median(percentages),
        get_median(durations),
        rayon::current_num_threads()
    );
    Ok(())
}

/// Returns the value of the argument `--budget=TICKS`, or else `default_ticks`.
fn get_budget_ticks(default_ticks: u64) -> u64 {
    std::env::args()
        .find_map(|argument| argument.strip_prefix("--budget=")?.parse().ok())
        .unwrap_or(default_ticks)
}
