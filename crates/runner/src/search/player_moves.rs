//! The move generator of `solve`. It generates the moves that a player could make: each holds some
//! actions for a few decision intervals.

use teeter_core::view::PlayerMode;
use teeter_core::{Action, Event, Simulation, TICK_SECONDS, Tick, TrackPosition};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::best_first::{CandidateState, MoveGenerator, count_drops, score_state};
use super::frontier::FrontierPenalties;
use super::heuristic::{Objective, estimate_route};
use super::moves::{DECISION_INTERVAL_TICKS, MoveExecutor, SolverMove, has_thrown_parcel};
use super::tree::SearchNode;

/// The cost of one second of play. Costs are in meters, like the route estimate.
const COST_PER_SECOND: f64 = 1.0;
/// The penalty, in meters, for a state in which a parcel has just been dropped, or in a fall that
/// ends in a setback unless the input changes.
const FAILURE_PENALTY: f64 = 3.0;
/// While the player or a thrown parcel is airborne, a move is held for up to this many decision
/// intervals, so that a single move finds where a jump lands, or that it fails.
const MAX_AIRBORNE_DURATION: u16 = 16;
/// The events of the clay edits, each of which consumes a limited tool use.
const CLAY_EDIT_EVENTS: [Event; 2] = [Event::new("build"), Event::new("carve")];
/// The route is estimated from this many meters to each side of the player, to find which direction
/// leads toward the goal.
const PROBE_DISTANCE: f64 = 0.1;

impl MoveGenerator for Objective {
    const IS_LAZY: bool = true;
    const PENALTIES: FrontierPenalties =
        FrontierPenalties { per_expansion: [1.05, 4.0, 12.0], per_similar_state: 1.5 };

    fn get_objective(&self) -> &Objective {
        self
    }

    fn list_moves(&self, node: &SearchNode, simulation: &Simulation) -> Vec<SolverMove> {
        let (player, hints) = (simulation.courier(), simulation.progress());
        let [left_distance, right_distance] = [-PROBE_DISTANCE, PROBE_DISTANCE].map(|offset| {
            let position = TrackPosition { track: player.track, distance: player.at + offset };
            estimate_route(simulation, position, &hints, node.passed_waypoint_count, self).distance
        });
        let direction = if left_distance < right_distance { Action::Left } else { Action::Right };
        let preferred_moves =
            node.selected_move.list_preferred_successors(direction, simulation, &hints);
        // The other moves are shuffled, so that neighboring nodes try different ones first.
        let seed = node.cost.to_bits() ^ player.at.to_bits();
        let successors = node.selected_move.get_successors(simulation, &hints);
        let mut moves = Vec::from_iter(successors.into_iter().enumerate());
        moves.sort_by_cached_key(|&(index, successor)| {
            let rank = preferred_moves.iter().position(|&preferred| preferred == successor);
            (rank.unwrap_or(usize::MAX), xxh3_64_with_seed(&[index as u8], seed))
        });
        moves.into_iter().map(|(_, successor)| successor).collect()
    }

    fn simulate_move(
        &self,
        parent: &SearchNode,
        mut child: SearchNode,
        executor: &mut MoveExecutor,
    ) -> Vec<CandidateState> {
        let (selected_move, setback_count) = (child.selected_move, executor.simulation.setbacks());
        let cost_per_drop = self.get_drop_cost(&executor.simulation);
        let durations = selected_move.get_durations();
        // A move with only one duration is a tap, and is not held in the air.
        let (last_duration, is_tap) = (durations[durations.len() - 1], durations.len() == 1);
        let (mut candidates, mut has_ended) = (Vec::<CandidateState>::new(), false);
        while !has_ended {
            let mut drop_cost = 0.0;
            executor.play_interval(selected_move, child.interval_count, |_, simulation| {
                drop_cost += count_drops(simulation) as f64 * cost_per_drop;
                if simulation.events().contains(&Event::CHECKPOINT) {
                    (child.restart_index, child.has_edited_clay) = (child.parent_index, false);
                }
                child.has_edited_clay |=
                    simulation.events().iter().any(|event| CLAY_EDIT_EVENTS.contains(event));
            });
            child.interval_count += 1;
            let (simulation, duration) = (&executor.simulation, child.interval_count);
            if simulation.setbacks() > setback_count {
                let falling_states =
                    candidates.iter_mut().rev().take_while(|state| !state.is_grounded);
                falling_states.for_each(|state| state.penalty = FAILURE_PENALTY);
                break;
            }
            let is_airborne =
                simulation.courier().mode == PlayerMode::Airborne || has_thrown_parcel(simulation);
            let max_duration =
                if is_airborne && !is_tap { MAX_AIRBORNE_DURATION } else { last_duration };
            // The states after a drop are rarely expanded, and are slow to simulate.
            has_ended = duration >= max_duration
                || drop_cost > 0.0
                || simulation.outcome().is_some()
                || simulation.speech().is_some();
            if !has_ended && duration < last_duration && !durations.contains(&duration) {
                continue;
            }
            child.cost = parent.cost
                + f64::from(Tick::from(duration) * DECISION_INTERVAL_TICKS)
                    * TICK_SECONDS
                    * COST_PER_SECOND
                + selected_move.get_move_penalty(parent.selected_move, duration)
                + drop_cost;
            let hints = simulation.progress();
            let (mut candidate, true) = score_state(executor, &hints, child, self) else {
                break;
            };
            child = candidate.node;
            candidate.is_fallback = simulation.outcome().is_some()
                && child.passed_waypoint_count < hints.waypoints.len();
            candidate.penalty = if drop_cost > 0.0 { FAILURE_PENALTY } else { 0.0 };
            candidates.push(candidate);
        }
        candidates
    }
}

#[cfg(test)]
mod tests {
    use teeter_core::{Input, Setup};

    use super::*;
    use crate::search::heuristic::Requirement;
    use crate::testing::create_flat_level;

    /// Returns the states of one move that walks right and jumps, in a flat level with `tables`.
    fn simulate_jump(tables: &str) -> Vec<CandidateState> {
        let source = create_flat_level(&format!("[player]\nat = 2\n[goal]\nat = 90\n{tables}"));
        let mut executor = MoveExecutor::new(Simulation::new(source.level(), Setup::default()));
        let mut jump = SolverMove::IDLE;
        jump.input = Input::NONE.with(Action::Right).with(Action::Jump);
        let objective = Objective { parcels: Requirement::Any, stamps: Requirement::Any };
        let child = SearchNode::ROOT.create_child(0, jump);
        objective.simulate_move(&SearchNode::ROOT, child, &mut executor)
    }

    #[test]
    fn jump_is_held_until_it_lands() {
        let states = simulate_jump("");
        let (last_state, earlier_states) = states.split_last().unwrap();
        // A jump at 10.4 m/s under a gravity of 30 m/s² lasts about 0.7 s.
        assert!(last_state.is_grounded && (7..=8).contains(&last_state.node.interval_count));
        assert!(earlier_states.iter().all(|state| !state.is_grounded));
        assert!(states.iter().all(|state| state.penalty == 0.0));
    }

    #[test]
    fn every_state_of_a_jump_that_ends_in_a_setback_has_a_penalty() {
        let states = simulate_jump("[[gap]]\nfrom = 3\nto = 20");
        assert!(states.len() > 5 && states.iter().all(|state| state.penalty == FAILURE_PENALTY));
    }
}
