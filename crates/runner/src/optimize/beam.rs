//! One pass of the optimizer: a beam search in which all states advance together, one interval of
//! [`INTERVAL_TICKS`] at a time.
//!
//! All states of a beam are on the same tick, so they share the phase of every timer, and the first
//! to finish is the fastest. The *route* is the run being optimized. The beam always contains the
//! state that plays the route's inputs unchanged, so it is never empty.

use std::collections::{BTreeMap, HashMap, HashSet};

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use teeter_core::view::PlayerMode;
use teeter_core::{Action, Input, Simulation, Tick};

use super::control::{Control, ControlChange, INTERVAL_TICKS, list_control_changes};
use super::route::{Route, RouteCursor};
use crate::search::SearchEngine;
use crate::{Error, Inputs};

/// The maximum number of states that are simulated in one batch, which bounds memory.
pub(super) const MAX_BATCH_SIZE: u64 = 2048;
/// The states from [`select_fallbacks`] fill at most `1 / FALLBACK_DIVISOR` of a batch.
const FALLBACK_DIVISOR: u64 = 5;

/// The parameters of one pass.
pub(super) struct BeamPass<'a> {
    pub route: &'a Route,
    /// The number of route points that a state may skip at once.
    pub lookahead_count: usize,
    /// The total number of ticks to simulate over all states, which determines the beam's width.
    pub budget_ticks: u64,
    pub seed: u64,
}

/// A run that is faster than the route.
pub(super) struct FasterRun {
    pub inputs: Inputs,
    /// For each interval, the tick on which the route reached the position at which it ends.
    pub route_ticks: Vec<Tick>,
}

/// The inputs of one interval, as a node in the search tree.
#[derive(Clone, Copy)]
struct IntervalRecord {
    parent_index: Option<usize>,
    inputs: [Input; INTERVAL_TICKS as usize],
    route_tick: Tick,
}

struct BeamState {
    simulation: Simulation,
    control: Control,
    /// The number of consecutive intervals in which `control` has imitated the route and stayed on
    /// it.
    imitation_count: u32,
    interval: IntervalRecord,
    cursor: RouteCursor,
    /// The progress along the route, in meters.
    progress: f64,
    /// The direction in which the route continues: -1 or 1.
    direction: f64,
    /// `progress`, adjusted for speed and for the risk of dropping a parcel.
    score: f64,
    available_actions: Vec<Action>,
    /// `SolverHints::key` and the coarsely quantized motion. [`rank_states`] divides the beam's
    /// width among groups.
    group: (u64, [i32; 4]),
    /// The finely quantized motion. The beam holds one state for each combination of group and
    /// cell.
    cell: [i32; 6],
}

impl BeamPass<'_> {
    /// Searches from `initial_state`. Returns `None` if no run is faster than the route, or if
    /// `engine` stops first.
    pub fn run(
        &self,
        engine: &mut SearchEngine<Tick>,
        initial_state: &Simulation,
    ) -> Result<Option<FasterRun>, Error> {
        let route_tick_count = self.route.inputs.get_tick_count();
        let budget_end_ticks = engine.get_simulated_ticks() + self.budget_ticks;
        let mut rng = ChaCha8Rng::seed_from_u64(self.seed);
        let interval =
            IntervalRecord { parent_index: None, inputs: Default::default(), route_tick: 0 };
        let mut states = Vec::from_iter(self.evaluate_state(
            initial_state.clone(),
            Control::Original,
            interval,
            RouteCursor::default(),
        ));
        let (mut intervals, mut ages) = (Vec::new(), HashMap::new());
        for tick in (0..route_tick_count).step_by(INTERVAL_TICKS as usize) {
            if engine.should_stop() {
                break;
            }
            let remaining_ticks = budget_end_ticks.saturating_sub(engine.get_simulated_ticks());
            let batch_size = (remaining_ticks
                / u64::from(route_tick_count - tick + INTERVAL_TICKS))
            .min(MAX_BATCH_SIZE);
            let mut jobs = Vec::new();
            let mut add_jobs = |state, changes: Vec<ControlChange>| {
                let &BeamState { interval, .. } = state;
                let parent_index = (tick > 0).then_some(intervals.len());
                intervals.push(interval);
                jobs.extend(changes.into_iter().map(|change| (state, parent_index, change)));
                jobs.len() as u64
            };
            for state in select_fallbacks(&states).take((batch_size / FALLBACK_DIVISOR) as usize) {
                add_jobs(state, vec![state.control.into()]);
            }
            for state in rank_states(&states, &ages) {
                let (age, last_tick) = ages.entry(state.progress as i32).or_insert((0, Tick::MAX));
                *age += u32::from(std::mem::replace(last_tick, tick) != tick);
                if add_jobs(state, self.list_changes(state, &mut rng)) >= batch_size {
                    break;
                }
            }
            let results = engine.run_batch(jobs, |(state, parent_index, change), tick_count| {
                self.simulate_interval(state, parent_index, change, tick_count)
            })?;
            states = results.into_iter().flatten().collect();
            engine.report_progress(&route_tick_count);
            let finishes =
                states.iter().filter_map(|state| Some((state.simulation.outcome()?.tick, state)));
            if let Some((finish_tick, state)) = finishes.min_by_key(|&(tick, _)| tick) {
                let is_faster = finish_tick < route_tick_count;
                return Ok(is_faster.then(|| collect_run(&intervals, state.interval, finish_tick)));
            }
        }
        Ok(None)
    }

    fn list_changes(&self, state: &BeamState, rng: &mut ChaCha8Rng) -> Vec<ControlChange> {
        let simulation = &state.simulation;
        let lead_ticks = state.interval.route_tick.cast_signed() - simulation.tick().cast_signed();
        let mut changes = list_control_changes(
            state.control,
            lead_ticks,
            state.direction,
            &state.available_actions,
            rng,
        );
        // In a conversation or a scripted move, all controls give nearly the same result, so only
        // the first two are tried.
        if simulation.speech().is_some() || simulation.world().player().is_in_scripted_move() {
            changes.truncate(2);
        }
        changes.extend(
            (state.control == Control::Original).then_some(ControlChange::from(state.control)),
        );
        changes
    }

    /// Plays one interval from `parent`. Returns `None` if the resulting state is pruned.
    fn simulate_interval(
        &self,
        parent: &BeamState,
        parent_index: Option<usize>,
        ControlChange { control, delay_ticks, pressed_action }: ControlChange,
        tick_count: &mut u64,
    ) -> Option<BeamState> {
        let (mut simulation, mut cursor) = (parent.simulation.clone(), parent.cursor);
        let mut interval = IntervalRecord { parent_index, ..parent.interval };
        let mut input = parent.interval.inputs[INTERVAL_TICKS as usize - 1];
        for offset in 0..INTERVAL_TICKS {
            let active_control = if offset < delay_ticks { parent.control } else { control };
            input = active_control.get_input(&simulation, input, self.route, cursor);
            if offset == delay_ticks {
                input = pressed_action.map_or(input, |action| input.with(action));
            }
            interval.inputs[offset as usize] = input;
            simulation.step(input);
            cursor.observe_tick(&simulation);
            *tick_count += 1;
            if control != Control::Original && simulation.setbacks() > parent.simulation.setbacks()
            {
                return None;
            }
            if let Some((actual, expected)) =
                simulation.outcome().zip(self.route.final_state.outcome)
            {
                if (actual.delivered, actual.stamps) != (expected.delivered, expected.stamps) {
                    return None;
                }
                break;
            }
        }
        let mut state = self.evaluate_state(simulation, control, interval, cursor)?;
        if let Control::Imitate { lead_ticks } = control
            && let Some(lead_ticks) = self.route.correct_lead(lead_ticks, &state.simulation)
        {
            state.control = Control::Imitate { lead_ticks };
            state.imitation_count =
                1 + if control == parent.control { parent.imitation_count } else { 0 };
        }
        Some(state)
    }

    /// Scores `simulation`. Returns `None` if its collectibles, milestones and dialogue progress
    /// match no stage of the route.
    fn evaluate_state(
        &self,
        mut simulation: Simulation,
        control: Control,
        mut interval: IntervalRecord,
        mut cursor: RouteCursor,
    ) -> Option<BeamState> {
        /// The score, in meters, that is added for each m/s along the route, and for a stack that
        /// is about to fall (a tilt ratio of 1).
        const SCORE_PER_SPEED: f64 = 0.15;
        const SCORE_PER_TILT_RATIO: f64 = -0.4;
        let (player, hints) = (simulation.courier(), simulation.progress());
        if control == Control::Original {
            (cursor, interval.route_tick) =
                (self.route.get_sample(simulation.tick()).cursor, simulation.tick());
        } else if simulation.outcome().is_none() {
            cursor =
                self.route.advance_cursor(cursor, &simulation, &hints, self.lookahead_count)?;
            interval.route_tick = self.route.find_matching_tick(cursor, &simulation);
        }
        let (progress, direction) = self.route.measure_progress(cursor, &simulation);
        let speed = player.velocity.x * direction;
        let quantize = |value: f64, resolution: f64| (value / resolution).round() as i32;
        simulation.trim();
        Some(BeamState {
            simulation,
            control,
            imitation_count: 0,
            interval,
            cursor,
            progress,
            direction,
            score: progress + SCORE_PER_SPEED * speed + SCORE_PER_TILT_RATIO * player.tilt_ratio,
            available_actions: hints.available_actions,
            group: (
                hints.key,
                [
                    progress as i32,
                    i32::from(player.mode == PlayerMode::Grounded),
                    quantize(speed, 3.0),
                    quantize(player.position.y, 1.5),
                ],
            ),
            cell: [
                quantize(progress, 0.25),
                quantize(speed, 1.0),
                quantize(player.position.y, 0.4),
                quantize(player.velocity.y, 3.0),
                quantize(player.tilt, 0.35),
                quantize(player.head_offset.y, 0.25),
            ],
        })
    }
}

/// Returns the fallback states, starting with the one that is furthest ahead of the route: for each
/// range of `lead_ticks`, the state that has imitated the route longest.
///
/// The highest-scoring states may have omitted something that the score does not show, such as
/// pushing a box. A fallback imitates the route and so omits nothing. It keeps the time that was
/// gained before it started to imitate.
fn select_fallbacks(states: &[BeamState]) -> impl Iterator<Item = &BeamState> {
    const LEAD_RANGE_TICKS: i32 = 12;
    let mut fallbacks = BTreeMap::new();
    for state in states.iter().filter(|state| state.imitation_count > 0) {
        if let Control::Imitate { lead_ticks: lead_ticks @ 1.. } = state.control {
            let fallback = fallbacks.entry(lead_ticks / LEAD_RANGE_TICKS).or_insert(state);
            if state.imitation_count > fallback.imitation_count {
                *fallback = state;
            }
        }
    }
    fallbacks.into_values().rev()
}

/// Returns the distinct `states` in the order in which to expand them, starting with the one that
/// has [`Control::Original`]. `ages` maps each meter of progress to its age, which is the number of
/// intervals in which a state was expanded there, and to the tick of the last such interval.
///
/// The highest-scoring states may be about to fall, or at a dead end. The order therefore
/// alternates between groups, and gives a group less of the beam if its score is far below the
/// best, or if its meter of progress has a high age.
fn rank_states<'a>(
    states: &'a [BeamState],
    ages: &HashMap<i32, (u32, Tick)>,
) -> impl Iterator<Item = &'a BeamState> + use<'a> {
    /// A score this many meters below the best halves a group's fraction of the beam.
    const HALVING_SCORE_DEFICIT: f64 = 3.0;
    /// An age of this many intervals also halves it.
    const HALVING_AGE: f64 = 30.0;
    let mut states = Vec::from_iter(states);
    states.sort_by(|left, right| right.score.total_cmp(&left.score));
    let best_score = states.first().map_or(0.0, |state| state.score);
    let (mut seen_cells, mut group_sizes) = (HashSet::new(), HashMap::new());
    let mut ranked_states = Vec::new();
    for state in states {
        if state.control == Control::Original {
            ranked_states.push((0.0, state));
        } else if seen_cells.insert((state.group, state.cell)) {
            let group_size: &mut f64 = group_sizes.entry(state.group).or_default();
            *group_size += 1.0;
            let age = ages.get(&(state.progress as i32)).map_or(0, |&(age, _)| age);
            let rank = *group_size
                * (1.0 + (best_score - state.score) / HALVING_SCORE_DEFICIT)
                * (1.0 + f64::from(age) / HALVING_AGE);
            ranked_states.push((rank, state));
        }
    }
    ranked_states.sort_by(|left, right| left.0.total_cmp(&right.0));
    ranked_states.into_iter().map(|(_, state)| state)
}

/// Returns the run that ends with `last_interval` on `finish_tick`.
fn collect_run(
    intervals: &[IntervalRecord],
    last_interval: IntervalRecord,
    finish_tick: Tick,
) -> FasterRun {
    let get_parent = |interval: &IntervalRecord| Some(intervals[interval.parent_index?]);
    let mut path = Vec::from_iter(std::iter::successors(Some(last_interval), get_parent));
    path.reverse();
    FasterRun {
        inputs: path
            .iter()
            .flat_map(|interval| interval.inputs)
            .take(finish_tick as usize)
            .collect(),
        route_ticks: path.iter().map(|interval| interval.route_tick).collect(),
    }
}
