//! The two kinds of move that a repair searches. The solver's ordinary moves form a bridge: new
//! inputs between two spans of recorded inputs. A replaying move rejoins the recording at some
//! tick, and plays its inputs for as long as the player stays on the recorded path.
//!
//! Recorded inputs work again when the position, the stack and the phase of every timer match the
//! recording closely enough. No single rejoin tick guarantees that, so several are simulated.

use teeter_core::view::PlayerMode;
use teeter_core::{Action, CollectibleKind, Simulation, SolverHints, TICK_SECONDS, Tick};

use super::recorded_path::RecordedPath;
use crate::search::best_first::{CandidateState, MoveGenerator, count_drops, score_state};
use crate::search::frontier::FrontierPenalties;
use crate::search::heuristic::Objective;
use crate::search::moves::{DECISION_INTERVAL_TICKS, MoveExecutor, SolverMove};
use crate::search::tree::SearchNode;
use crate::{Inputs, SAMPLE_INTERVAL_TICKS};

/// The reduction in cost for each second of recorded inputs that is kept, in meters.
const REWARD_PER_KEPT_SECOND: f64 = 1.0;
/// The cost of each second of recorded inputs that is skipped, repeated or altered, in meters.
const COST_PER_CHANGED_SECOND: f64 = 1.0;
/// The cost in meters of rejoining with a different time offset (the current tick minus the
/// recorded tick), which shifts the phase of every timer.
const COST_PER_TIME_SHIFT: f64 = 1.0;
/// The number of decision intervals after which a replaying move is suspended, so that its state is
/// cached and progress is reported.
const SUSPEND_INTERVAL_COUNT: u16 = 100;
/// The maximum number of decision intervals for which a move replaces the recorded leaning.
const MAX_REBALANCE_INTERVAL_COUNT: u16 = 30;

/// Generates and simulates the moves that repair the recorded `inputs`.
pub(super) struct RejoinMoves<'a> {
    pub objective: Objective,
    pub inputs: &'a Inputs,
    pub path: RecordedPath,
    /// The tick up to which the recorded inputs still behave as recorded.
    pub intact_tick: Tick,
}

impl RejoinMoves<'_> {
    /// Returns whether the player has left behind a collectible that the objective needs, where the
    /// recorded path after `tick` does not return.
    pub fn has_missed_collectible(
        &self,
        simulation: &Simulation,
        hints: &SolverHints,
        tick: Tick,
    ) -> bool {
        [CollectibleKind::Parcel, CollectibleKind::Stamp].into_iter().any(|kind| {
            let missing_count = self.objective.count_missing(kind, simulation, hints);
            let items_ahead = hints.collectibles.iter().filter(|&&(item_kind, position)| {
                item_kind == kind && !self.path.has_passed(simulation, position, tick)
            });
            items_ahead.take(missing_count).count() < missing_count
        })
    }

    /// Returns the recorded ticks from which to try replaying in the state of `node`.
    fn list_rejoin_ticks(&self, node: &SearchNode, simulation: &Simulation) -> Vec<Tick> {
        /// The path may pass the player's position many times. Only this many passes are tried.
        const MAX_PASS_COUNT: usize = 2;
        // The first tick keeps the node's time offset, so it continues the inputs already replayed.
        // The second has an offset of 0, so every timer has its recorded phase.
        let mut ticks = vec![node.get_aligned_recorded_tick(), node.tick];
        ticks.retain(|&tick| {
            tick + SAMPLE_INTERVAL_TICKS >= node.recorded_tick
                && self.path.is_on_path(simulation, tick)
        });
        let passing_ticks = self.path.iter_passing_ticks(simulation, node.recorded_tick);
        for tick in passing_ticks.take(MAX_PASS_COUNT) {
            // Also skip a pause, such as a conversation that a bridge has already completed.
            let is_moving = |&tick: &Tick| {
                self.inputs.get_input(tick).get_axis(Action::Left, Action::Right) != 0.0
            };
            ticks.push(tick);
            ticks.extend((tick..self.inputs.get_tick_count()).find(is_moving));
        }
        ticks.retain(|&tick| tick < self.inputs.get_tick_count());
        ticks.sort_unstable();
        ticks.dedup();
        ticks
    }

    /// Corrects `start_tick` by the shooting method: replays a short span from it, and shifts it by
    /// the ticks that the recorded run takes to cover the resulting position error. That also
    /// compensates for a difference in speed, which the recording does not store.
    fn refine_start_tick(&self, executor: &mut MoveExecutor, mut start_tick: Tick) -> Tick {
        const MAX_ITERATION_COUNT: usize = 2;
        const MIN_TRIAL_TICKS: Tick = 15;
        for _ in 0..MAX_ITERATION_COUNT {
            let end_tick = (start_tick + MIN_TRIAL_TICKS).next_multiple_of(SAMPLE_INTERVAL_TICKS);
            let mut trial_simulation = executor.simulation.clone();
            (start_tick..end_tick)
                .for_each(|tick| _ = trial_simulation.step(self.inputs.get_input(tick)));
            executor.simulated_ticks += u64::from(end_tick - start_tick);
            let offset = self.path.get_offset(&trial_simulation, end_tick);
            let correction = self.path.convert_offset_to_ticks(offset, start_tick);
            if correction == 0 || correction.unsigned_abs() > SAMPLE_INTERVAL_TICKS {
                break;
            }
            start_tick = start_tick.saturating_add_signed(correction);
        }
        start_tick
    }

    /// Replays the recorded inputs from `start_tick` until the player leaves the recorded path or
    /// misses something that the run needs. Returns a candidate for each position sample.
    fn replay_inputs(
        &self,
        parent: &SearchNode,
        mut child: SearchNode,
        start_tick: Tick,
        executor: &mut MoveExecutor,
    ) -> Vec<CandidateState> {
        let to_seconds = |tick_count: Tick| f64::from(tick_count) * TICK_SECONDS;
        let is_rebalancing = child.selected_move.is_balancing();
        let is_unshifted = start_tick == parent.tick;
        let time_shift = start_tick.abs_diff(parent.get_aligned_recorded_tick());
        if time_shift > 0 && !is_unshifted {
            child.cost += COST_PER_TIME_SHIFT + COST_PER_CHANGED_SECOND * to_seconds(time_shift);
        }
        let mut hints = executor.simulation.progress();
        let (start, _) = score_state(executor, &hints, child, &self.objective);
        let mut previous_estimate = (start.heuristic_cost, start.summary.remaining_distance);
        // A suspended node is not in the frontier, so a copy is added, from which the search can
        // try other moves.
        let mut candidates = Vec::from_iter(parent.is_suspended.then_some(start));
        let mut tick = start_tick;
        while tick < self.inputs.get_tick_count() && child.interval_count < u16::MAX {
            let is_intact = is_unshifted
                && parent.is_suspended
                && tick + DECISION_INTERVAL_TICKS <= self.intact_tick;
            executor.play_interval(
                child.selected_move,
                child.interval_count,
                |input, simulation| {
                    if input != self.inputs.get_input(tick) {
                        child.cost += COST_PER_CHANGED_SECOND * TICK_SECONDS;
                    } else if tick >= parent.recorded_tick {
                        child.cost -= REWARD_PER_KEPT_SECOND * TICK_SECONDS;
                    }
                    if !is_intact {
                        let drop_cost = self.objective.get_drop_cost(simulation);
                        child.cost += count_drops(simulation) as f64 * drop_cost;
                    }
                    tick += 1;
                },
            );
            let simulation = &executor.simulation;
            child.interval_count += 1;
            child.recorded_tick = tick.max(parent.recorded_tick);
            child.time_offset = simulation.tick().cast_signed() - tick.cast_signed();
            let has_finished = simulation.outcome().is_some();
            let is_sample = has_finished
                || tick.is_multiple_of(SAMPLE_INTERVAL_TICKS)
                || tick >= self.inputs.get_tick_count();
            if is_sample || child.passed_waypoint_count < hints.waypoints.len() {
                hints = simulation.progress();
                child.pass_waypoints(&hints);
            }
            if !is_sample {
                continue;
            }
            let has_missed_waypoint = |child: &SearchNode| {
                let waypoint = hints.waypoints.get(child.passed_waypoint_count);
                waypoint.is_some_and(|hint| self.path.has_passed(simulation, hint.position, tick))
            };
            while is_intact && has_missed_waypoint(&child) {
                child.passed_waypoint_count += 1;
            }
            let has_deviated = !self.path.is_on_path(simulation, tick)
                || has_missed_waypoint(&child)
                || !is_intact && self.has_missed_collectible(simulation, &hints, tick);
            if has_deviated && !has_finished {
                break;
            }
            let (mut candidate, is_viable) = score_state(executor, &hints, child, &self.objective);
            // The recorded run may lead away from the goal. That must not be penalized, so any
            // increase in the heuristic estimate is subtracted from `child.cost`.
            let estimate = (candidate.heuristic_cost, candidate.summary.remaining_distance);
            let (previous_cost, previous_distance) =
                std::mem::replace(&mut previous_estimate, estimate);
            child.cost -=
                if is_intact { estimate.0 - previous_cost } else { estimate.1 - previous_distance }
                    .max(0.0);
            // No candidate is added during a respawn, so a setback is kept only if the recording
            // has the same one.
            if is_viable && !simulation.courier().is_respawning {
                let is_suspended = child.interval_count >= SUSPEND_INTERVAL_COUNT && !has_finished;
                candidate.node = SearchNode { cost: child.cost, is_suspended, ..candidate.node };
                candidates.push(candidate);
                if is_suspended {
                    break;
                }
            }
            if has_finished
                || is_rebalancing && child.interval_count >= MAX_REBALANCE_INTERVAL_COUNT
            {
                break;
            }
        }
        candidates
    }
}

impl MoveGenerator for RejoinMoves<'_> {
    /// Every move of a node is tried, because the first one that makes progress often keeps fewer
    /// recorded inputs than the best one.
    const IS_LAZY: bool = false;
    /// The penalties are low, so that the search stays near the recorded path.
    const PENALTIES: FrontierPenalties =
        FrontierPenalties { per_expansion: [0.35, 2.0, 3.0], per_similar_state: 0.6 };

    fn get_objective(&self) -> &Objective {
        &self.objective
    }

    fn list_moves(&self, node: &SearchNode, simulation: &Simulation) -> Vec<SolverMove> {
        if node.is_suspended {
            return vec![SolverMove::from_recorded_tick(node.get_aligned_recorded_tick())];
        }
        // A held action cannot be pressed again, so restore the input that a replaying move held.
        let mut last_move = node.selected_move;
        if last_move.recorded_tick.is_some() && node.tick > 0 {
            last_move.input =
                self.inputs.get_input(node.get_aligned_recorded_tick().saturating_sub(1));
        }
        let mut moves = last_move.get_successors(simulation, &simulation.progress());
        let player = simulation.courier();
        for tick in self.list_rejoin_ticks(node, simulation) {
            let replaying_move = SolverMove::from_recorded_tick(tick);
            moves.push(replaying_move);
            if player.parcel_count > 0 && player.mode != PlayerMode::Guided {
                moves.push(replaying_move.with_balancing());
            }
        }
        moves
    }

    fn simulate_move(
        &self,
        parent: &SearchNode,
        mut child: SearchNode,
        executor: &mut MoveExecutor,
    ) -> Vec<CandidateState> {
        let Some(mut start_tick) = child.selected_move.recorded_tick else {
            return self.objective.simulate_move(parent, child, executor);
        };
        if ![parent.get_aligned_recorded_tick(), parent.tick].contains(&start_tick) {
            start_tick = self.refine_start_tick(executor, start_tick);
            child.selected_move.recorded_tick = Some(start_tick);
        }
        self.replay_inputs(parent, child, start_tick, executor)
    }
}
