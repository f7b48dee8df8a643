//! Fuzzes a level with random input to find panics and invariant violations.
//!
//! The search follows the Go-Explore algorithm. Each newly reached state is saved in an archive. An
//! episode is five seconds of random input, and starts from one of the entries that have been
//! selected least often. Coverage therefore spreads through levels that random input from tick 0
//! would never cross.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::ops::ControlFlow;

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use teeter_core::view::PlayerMode;
use teeter_core::{
    Action, Input, InvariantViolation, Level, Setup, Simulation, TICKS_PER_SECOND, Tick, TrackId,
};

use crate::error::catch_panic;
use crate::search::SearchEngine;
use crate::{Error, Inputs, MAX_TICKS};

const EPISODE_TICKS: Tick = 5 * TICKS_PER_SECOND;
/// The number of episodes simulated in parallel. It is fixed, so that the result does not depend on
/// the thread count.
const EPISODES_PER_BATCH: u64 = 32;
/// While the archive's estimated size exceeds this limit, the oldest entry of the cell with the
/// most entries is evicted.
const MAX_ARCHIVE_BYTES: usize = 256 << 20;
const MAX_FINDINGS: usize = 20;
/// Invariant violations of one kind that are closer than this along the track count as duplicates.
const DUPLICATE_FINDING_METERS: f64 = 10.0;

/// A failure of the simulation that indicates a bug.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum FailureKind {
    /// The simulation panicked. The string contains the source location and the panic message.
    Panic(String),
    /// The tick completed, but the resulting state violates an invariant.
    InvariantViolation(InvariantViolation),
}

impl FailureKind {
    /// Steps `simulation` by one tick, and returns the panic or invariant violation, if any.
    pub(crate) fn step_and_check(simulation: &mut Simulation, input: Input) -> Option<Self> {
        let result = catch_panic(|| {
            simulation.step(input);
            simulation.fault()
        });
        result.map_or_else(
            |message| Some(Self::Panic(message)),
            |violation| violation.map(Self::InvariantViolation),
        )
    }

    /// Returns the name used in reports and in the file names of findings.
    pub fn get_name(&self) -> &'static str {
        match self {
            Self::Panic(_) => "panic",
            Self::InvariantViolation(InvariantViolation::NonFinite) => "non-finite",
            Self::InvariantViolation(InvariantViolation::InsideSolid) => "inside-solid",
            Self::InvariantViolation(InvariantViolation::OutOfWorld) => "out-of-world",
            Self::InvariantViolation(InvariantViolation::Dialogue) => "dialogue",
        }
    }

    /// Returns a key that is equal for occurrences of the same bug. For a panic it is the source
    /// location only, since the message may contain values that vary between runs.
    pub(crate) fn get_signature(&self) -> &str {
        match self {
            Self::Panic(message) => message.split(": ").next().unwrap_or(message),
            Self::InvariantViolation(_) => self.get_name(),
        }
    }
}

impl fmt::Display for FailureKind {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Panic(message) => write!(formatter, "a panic at {message}"),
            Self::InvariantViolation(violation) => violation.fmt(formatter),
        }
    }
}

/// The step function: [`FailureKind::step_and_check`], or in tests a version with an injected bug.
pub(crate) type CheckedStepFn = fn(&mut Simulation, Input) -> Option<FailureKind>;

/// A failure and the inputs that reproduce it.
#[derive(Clone, Debug, PartialEq)]
pub struct Finding {
    /// The failure, which occurs on the last tick of `inputs`.
    pub failure: FailureKind,
    /// The inputs from tick 0 to the failure.
    pub inputs: Inputs,
    /// The player's distance along its track one tick before the failure, in meters.
    pub distance: f64,
}

/// The coverage statistics and findings of [`explore_level`].
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ExplorationReport {
    /// The total number of ticks simulated.
    pub simulated_ticks: u64,
    /// The number of distinct states reached, distinguished by the player's grid cell and by
    /// `SolverHints::key`, a coarse hash of the world's state.
    pub state_count: usize,
    /// The greatest distance reached along any track, in meters.
    pub max_distance: f64,
    /// Whether any run reached the goal.
    pub reached_goal: bool,
    /// The distinct failures, in order of discovery.
    pub findings: Vec<Finding>,
}

/// The player's quantized position: 2 m along the track by 1 m of height.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct ArchiveCell {
    track: TrackId,
    distance_index: i32,
    height_index: i32,
}

/// A simulation state and the inputs that reach it from tick 0.
#[derive(Clone)]
struct ReachedState {
    simulation: Simulation,
    inputs: Inputs,
}

struct ArchiveEntry {
    state: ReachedState,
    selection_count: u32,
    estimated_bytes: usize,
}

#[derive(Default)]
struct EpisodeResult {
    tick_count: Tick,
    /// Newly reached states, each with its key: the cell and `SolverHints::key`.
    discoveries: Vec<((ArchiveCell, u64), ReachedState)>,
    finding: Option<Finding>,
    reached_goal: bool,
}

/// Fuzzes `level` for about `budget_ticks` ticks, and calls `report_progress` after each batch of
/// episodes, which stops the search by returning `Break`. `setup.seed` seeds both the level and the
/// random input, so the result is deterministic.
pub fn explore_level(
    level: &Level,
    setup: &Setup,
    budget_ticks: u64,
    report_progress: impl FnMut(&ExplorationReport) -> ControlFlow<()>,
) -> Result<ExplorationReport, Error> {
    explore_with_step_fn(level, setup, budget_ticks, FailureKind::step_and_check, report_progress)
}

fn explore_with_step_fn(
    level: &Level,
    setup: &Setup,
    budget_ticks: u64,
    step_fn: CheckedStepFn,
    mut report_progress: impl FnMut(&ExplorationReport) -> ControlFlow<()>,
) -> Result<ExplorationReport, Error> {
    let initial_state = ReachedState {
        simulation: Simulation::new(level, setup.clone()),
        inputs: Inputs::default(),
    };
    let mut rng = ChaCha8Rng::seed_from_u64(setup.seed);
    let mut report = ExplorationReport::default();
    let mut visited_keys = BTreeSet::new();
    // Maps each cell to its selection count and its entries. A cell is selected first and then one
    // of its entries, so that a cell with many states is not selected more often than others.
    let mut archive: BTreeMap<ArchiveCell, (u32, Vec<ArchiveEntry>)> = BTreeMap::new();
    let mut archive_bytes = 0;
    let mut engine = SearchEngine::new(budget_ticks, |_, report| report_progress(report));
    while !engine.should_stop() && report.findings.len() < MAX_FINDINGS {
        let episode_count =
            EPISODES_PER_BATCH.min(engine.get_remaining_ticks().div_ceil(EPISODE_TICKS.into()));
        let episode_starts: Vec<_> = (0..episode_count)
            .map(|_| {
                (
                    select_start_state(&mut archive, &mut rng).unwrap_or(&initial_state).clone(),
                    rng.random(),
                )
            })
            .collect();
        let episodes = engine.run_batch(episode_starts, |(state, seed), tick_count| {
            let episode = run_episode(state, seed, &visited_keys, step_fn);
            *tick_count = episode.tick_count.into();
            episode
        })?;
        report.simulated_ticks = engine.get_simulated_ticks();
        for episode in episodes {
            report.reached_goal |= episode.reached_goal;
            report.record_finding(episode.finding);
            for (state_key, state) in episode.discoveries {
                if visited_keys.insert(state_key) {
                    report.max_distance = report.max_distance.max(state.simulation.courier().at);
                    let input_bytes =
                        state.inputs.iter_input_runs().count() * size_of::<(Tick, Input)>();
                    let estimated_bytes =
                        state.simulation.estimate_unshared_bytes(&initial_state.simulation)
                            + input_bytes;
                    archive_bytes += estimated_bytes;
                    archive.entry(state_key.0).or_default().1.push(ArchiveEntry {
                        state,
                        selection_count: 0,
                        estimated_bytes,
                    });
                }
            }
        }
        while archive_bytes > MAX_ARCHIVE_BYTES {
            let largest_cell = archive
                .values_mut()
                .map(|(_, entries)| entries)
                .max_by_key(|entries| entries.len());
            archive_bytes -= largest_cell
                .expect("an archive with a nonzero size has an entry")
                .remove(0)
                .estimated_bytes;
        }
        report.state_count = visited_keys.len();
        engine.report_progress(&report);
    }
    Ok(report)
}

impl ExplorationReport {
    /// Adds `finding`, unless it duplicates an earlier one or [`MAX_FINDINGS`] is reached.
    fn record_finding(&mut self, finding: Option<Finding>) {
        let is_duplicate = |candidate: &Finding| {
            self.findings.iter().any(|existing| {
                let is_panic = matches!(candidate.failure, FailureKind::Panic(_));
                existing.failure.get_signature() == candidate.failure.get_signature()
                    && (is_panic
                        || (existing.distance - candidate.distance).abs()
                            < DUPLICATE_FINDING_METERS)
            })
        };
        let finding = finding
            .filter(|candidate| !is_duplicate(candidate) && self.findings.len() < MAX_FINDINGS);
        self.findings.extend(finding);
    }
}

/// Selects the start of an episode, favoring the least selected cell and entry, and increments
/// their selection counts. Returns `None` if the archive is empty.
fn select_start_state<'a>(
    archive: &'a mut BTreeMap<ArchiveCell, (u32, Vec<ArchiveEntry>)>,
    rng: &mut ChaCha8Rng,
) -> Option<&'a ReachedState> {
    // The lowest rank is selected. One selection adds 8 to the rank, and the random term adds less
    // than 16, so that ties do not always resolve to the start of the track.
    let mut get_rank =
        |selection_count: u32| u64::from(selection_count) * 8 + rng.random_range(0..16);
    let cells = archive.values_mut().filter(|(_, entries)| !entries.is_empty());
    let (selection_count, entries) =
        cells.min_by_key(|(selection_count, _)| get_rank(*selection_count))?;
    let entry = entries.iter_mut().min_by_key(|entry| get_rank(entry.selection_count))?;
    *selection_count += 1;
    entry.selection_count += 1;
    Some(&entry.state)
}

/// Continues `state` with random input for about [`EPISODE_TICKS`], or until the first failure.
fn run_episode(
    mut state: ReachedState,
    seed: u64,
    visited_keys: &BTreeSet<(ArchiveCell, u64)>,
    step_fn: CheckedStepFn,
) -> EpisodeResult {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    let mut episode = EpisodeResult::default();
    let is_uniform = rng.random_ratio(1, 3);
    while episode.tick_count < EPISODE_TICKS {
        let input = generate_random_input(&mut rng, is_uniform);
        // Repeat each input for a random number of ticks, from 1 to 45.
        for _ in 0..*[1, 2, 5, 9, 15, 25, 45]
            .choose(&mut rng)
            .expect("the list of durations is not empty")
        {
            let distance = state.simulation.courier().at;
            episode.tick_count += 1;
            state.inputs.push(1, input);
            if let Some(failure) = step_fn(&mut state.simulation, input) {
                return EpisodeResult {
                    finding: Some(Finding { failure, inputs: state.inputs, distance }),
                    ..episode
                };
            }
        }
        let player = state.simulation.courier();
        episode.reached_goal |= state.simulation.outcome().is_some();
        let cell = ArchiveCell {
            track: player.track,
            distance_index: (player.at / 2.0) as i32,
            height_index: player.position.y.round() as i32,
        };
        let state_key = (cell, state.simulation.progress().key);
        // Only states before `MAX_TICKS / 2` are archived, so that a finding in an episode that
        // starts from one still fits in a replay.
        let can_continue = !episode.reached_goal && state.inputs.get_tick_count() < MAX_TICKS / 2;
        let is_new = !visited_keys.contains(&state_key)
            && episode.discoveries.iter().all(|discovery| discovery.0 != state_key);
        if is_new && can_continue && player.mode == PlayerMode::Grounded {
            state.simulation.trim();
            episode.discoveries.push((state_key, state.clone()));
        }
    }
    episode
}

/// Returns a random input. If `is_uniform`, all actions are equally likely and may have partial
/// strength. Otherwise the probabilities imitate a human player, who mostly moves right.
pub(crate) fn generate_random_input(rng: &mut ChaCha8Rng, is_uniform: bool) -> Input {
    Action::ALL.into_iter().fold(Input::NONE, |input, action| {
        let probability_tenths = match action {
            _ if is_uniform => 4,
            Action::Right => 7,
            Action::Run | Action::Jump => 4,
            Action::Left | Action::Interact => 2,
            _ => 1,
        };
        let is_partial = is_uniform && rng.random();
        let strength = if is_partial { rng.random_range(1..Input::FULL) } else { Input::FULL };
        input.with_strength(
            action,
            if rng.random_ratio(probability_tenths, 10) { strength } else { 0 },
        )
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::create_flat_level;

    /// The goal lies beyond a gate and a gap, which a single five-second episode would not pass.
    const LEVEL_TOML: &str = "[[lever]]\nat = 10\nsignal = 'a'\n[[gate]]\nat = 20\nopen = 'a'\n\
        [[gap]]\nfrom = 30\nto = 32\n[goal]\nat = 70";

    #[test]
    fn finds_injected_bugs_and_each_finding_reproduces_its_failure() {
        let step_with_bugs = |simulation: &mut Simulation, input: Input| {
            let result = catch_panic(|| {
                simulation.step(input);
                let distance = simulation.courier().at;
                assert!(distance < 60.0, "injected panic at distance {distance}");
                ((41.0..42.0).contains(&distance) && input.is_held(Action::Crouch))
                    .then_some(InvariantViolation::InsideSolid)
            });
            result.map_or_else(
                |message| Some(FailureKind::Panic(message)),
                |violation| violation.map(FailureKind::InvariantViolation),
            )
        };
        let level = create_flat_level(LEVEL_TOML);
        let report =
            explore_with_step_fn(level.level(), &Setup::default(), 300_000, step_with_bugs, |_| {
                ControlFlow::Continue(())
            })
            .unwrap();
        let names: Vec<_> =
            report.findings.iter().map(|finding| finding.failure.get_name()).collect();
        assert_eq!(names, ["inside-solid", "panic"]);
        assert!(report.findings[1].failure.to_string().contains("explore.rs:"));
        for Finding { failure, inputs, .. } in report.findings {
            let mut simulation = Simulation::new(level.level(), Setup::default());
            let first_failure =
                inputs.iter().find_map(|input| step_with_bugs(&mut simulation, input));
            assert_eq!(
                (first_failure, simulation.tick()),
                (Some(failure), inputs.get_tick_count())
            );
        }
    }

    #[test]
    fn valid_level_has_no_findings_and_report_is_independent_of_thread_count() {
        let [serial_report, parallel_report] = [1, 3].map(|thread_count| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(thread_count).build().unwrap();
            pool.install(|| {
                explore_level(
                    create_flat_level(LEVEL_TOML).level(),
                    &Setup::from_seed(1),
                    200_000,
                    |_| ControlFlow::Continue(()),
                )
                .unwrap()
            })
        });
        assert!(
            serial_report.findings.is_empty() && serial_report.reached_goal,
            "{serial_report:?}"
        );
        assert_eq!(serial_report, parallel_report);
    }
}
