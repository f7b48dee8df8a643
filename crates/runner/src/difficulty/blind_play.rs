//! Plays a level with input that does not depend on the simulation's state.

use std::collections::BTreeSet;
use std::ops::ControlFlow;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde::Serialize;
use teeter_core::view::PlayerMode;
use teeter_core::{Action, Input, Level, Setup, Simulation, TICKS_PER_SECOND, Tick, TrackPosition};

use crate::explore::generate_random_input;
use crate::search::SearchEngine;
use crate::search::heuristic::{Objective, Requirement, count_reached_waypoints, estimate_route};
use crate::search::moves::DECISION_INTERVAL_TICKS;
use crate::{Error, Inputs};

/// The maximum length of one run.
const MAX_RUN_TICKS: Tick = 300 * TICKS_PER_SECOND;
/// A run ends if the player stands on no unvisited 1 m section of track for this many ticks.
const STALL_TIMEOUT_TICKS: Tick = 45 * TICKS_PER_SECOND;
/// The periods at which the periodic sequences press `jump`, in ticks. `None` means never.
const JUMP_PERIODS: [Option<Tick>; 8] =
    [None, Some(20), Some(30), Some(41), Some(50), Some(60), Some(77), Some(103)];
/// The number of ticks for which a periodic sequence holds `jump`, unless its period is too short
/// for that.
const JUMP_HOLD_TICKS: Tick = 24;
/// The actions that the periodic sequences tap in turn, each with the number of ticks between taps.
const TAP_PATTERNS: [(&[Action], Tick); 3] = [
    (&[], 1),
    (&[Action::Interact], 35),
    (&[Action::Interact, Action::Up, Action::Interact, Action::Down], 11),
];
const TAP_HOLD_TICKS: Tick = 4;
const RANDOM_RUN_COUNT: u64 = 16;

/// A family of input sequences that ignore the level.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BlindPolicy {
    /// Periodic sequences that hold `right`, with and without `run`, and press `jump`, `interact`,
    /// `up` and `down` at fixed intervals.
    Periodic,
    /// Seeded random input that mostly moves right.
    Random,
}

/// The result of every run of one [`BlindPolicy`].
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct BlindPlayReport {
    /// The number of runs played.
    #[serde(rename = "runs")]
    pub run_count: usize,
    /// The number of runs that finished the level, with any number of parcels and setbacks.
    #[serde(rename = "finished")]
    pub finished_count: usize,
    /// The progress of the best run: the completed fraction of the route that leads through the
    /// waypoints to a goal.
    pub best_progress: f64,
    /// The median progress of the runs.
    pub median_progress: f64,
    /// The player's distance along its track where the best run was closest to a goal, in meters.
    #[serde(rename = "at")]
    pub best_distance: f64,
    /// The inputs of the best run, up to that point.
    #[serde(skip)]
    pub best_inputs: Inputs,
}

/// The point of one run at which the player was closest to a goal. Its fields correspond to the
/// `best_*` fields of [`BlindPlayReport`].
struct FurthestPoint {
    progress: f64,
    has_finished: bool,
    distance: f64,
    inputs: Inputs,
}

/// Plays every run of `policy` on `level`. Runs continue after setbacks. `setup.seed` also seeds
/// the random input. Fails if the level has no goal.
pub fn measure_blind_play(
    level: &Level,
    setup: &Setup,
    policy: BlindPolicy,
) -> Result<BlindPlayReport, Error> {
    let start = Simulation::new(level, setup.clone());
    if start.progress().goals.is_empty() {
        return Err(Error::new("cannot measure a level that has no `[goal]` table"));
    }
    let sequences = match policy {
        BlindPolicy::Periodic => list_periodic_inputs(),
        BlindPolicy::Random => list_random_inputs(setup.seed),
    };
    let mut engine = SearchEngine::new(u64::MAX, |_, &()| ControlFlow::Continue(()));
    let mut points =
        engine.run_batch(&sequences, |inputs, _| find_furthest_point(&start, inputs))?;
    // Among runs with equal progress, the fastest sorts last.
    points.sort_by(|left, right| {
        let tick_order = right.inputs.get_tick_count().cmp(&left.inputs.get_tick_count());
        left.progress.total_cmp(&right.progress).then(tick_order)
    });
    let best_point = &points[points.len() - 1];
    Ok(BlindPlayReport {
        run_count: points.len(),
        finished_count: points.iter().filter(|point| point.has_finished).count(),
        best_progress: best_point.progress,
        median_progress: points[points.len() / 2].progress,
        best_distance: best_point.distance,
        best_inputs: best_point.inputs.clone(),
    })
}

fn list_periodic_inputs() -> Vec<Inputs> {
    let walk = Input::NONE.with(Action::Right);
    let mut sequences = Vec::new();
    for movement in [walk, walk.with(Action::Run)] {
        for jump_period in JUMP_PERIODS {
            for (tapped_actions, tap_period) in TAP_PATTERNS {
                let get_input = |tick: Tick| {
                    let jump = jump_period
                        .filter(|period| tick % period < JUMP_HOLD_TICKS.min(period - 2))
                        .map(|_| Action::Jump);
                    let tap = ((tick / tap_period) as usize)
                        .checked_rem(tapped_actions.len())
                        .filter(|_| tick % tap_period < TAP_HOLD_TICKS)
                        .map(|index| tapped_actions[index]);
                    jump.into_iter().chain(tap).fold(movement, Input::with)
                };
                sequences.push((0..MAX_RUN_TICKS).map(get_input).collect());
            }
        }
    }
    sequences
}

fn list_random_inputs(seed: u64) -> Vec<Inputs> {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    let generate_inputs = |_| {
        let mut inputs = Inputs::default();
        while inputs.get_tick_count() < MAX_RUN_TICKS {
            // Each input is held for 0.1 to 0.6 s.
            inputs.push(rng.random_range(6..=36), generate_random_input(&mut rng, false));
        }
        inputs.slice(0..MAX_RUN_TICKS)
    };
    (0..RANDOM_RUN_COUNT).map(generate_inputs).collect()
}

/// Plays `inputs` from `start` until they end, the run finishes, or it stalls.
fn find_furthest_point(start: &Simulation, inputs: &Inputs) -> FurthestPoint {
    let objective = Objective { parcels: Requirement::Any, stamps: Requirement::Any };
    let mut passed_waypoint_count = 0;
    let mut measure_remaining_route = |simulation: &Simulation| {
        let (player, hints) = (simulation.courier(), simulation.progress());
        let position = TrackPosition { track: player.track, distance: player.at };
        passed_waypoint_count += count_reached_waypoints(&hints, passed_waypoint_count);
        estimate_route(simulation, position, &hints, passed_waypoint_count, &objective).distance
    };
    let (mut simulation, route_length) = (start.clone(), measure_remaining_route(start));
    let (mut progress, mut distance, mut furthest_tick) = (0.0, start.courier().at, 0);
    let (mut visited_meters, mut deadline_tick) = (BTreeSet::new(), STALL_TIMEOUT_TICKS);
    for input in inputs.iter() {
        simulation.step(input);
        let (player, tick) = (simulation.courier(), simulation.tick());
        if simulation.outcome().is_some() {
            (progress, distance, furthest_tick) = (1.0, player.at, tick);
            break;
        }
        let is_grounded = player.mode == PlayerMode::Grounded;
        if is_grounded && visited_meters.insert((player.track, player.at as i32)) {
            deadline_tick = tick + STALL_TIMEOUT_TICKS;
        }
        if tick.is_multiple_of(DECISION_INTERVAL_TICKS) {
            let current_progress = 1.0 - measure_remaining_route(&simulation) / route_length;
            if is_grounded && current_progress > progress {
                (progress, distance, furthest_tick) = (current_progress, player.at, tick);
            }
        }
        if tick >= deadline_tick {
            break;
        }
    }
    let has_finished = simulation.outcome().is_some();
    FurthestPoint { progress, has_finished, distance, inputs: inputs.slice(0..furthest_tick) }
}
