//! Best-first search over the real simulation for a run that finishes a level.
//!
//! The search has no knowledge of specific levels or mechanics. It tries the moves of a
//! [`MoveGenerator`], and scores each resulting state with the level's [`SolverHints`]. All costs
//! are in meters: a cost of 1 is equivalent to being 1 m farther from the goal.

use std::ops::ControlFlow;

use serde::Serialize;
use teeter_core::view::PlayerMode;
use teeter_core::{Event, Simulation, SolverHints, TrackPosition};

use super::engine::SearchEngine;
use super::frontier::{Frontier, FrontierEntry, FrontierPenalties, QuantizedMotion, SearchCell};
use super::heuristic::{Objective, estimate_route};
use super::moves::{MoveExecutor, SolverMove};
use super::restart::RestartPolicy;
use super::tree::{SearchNode, SearchTree};
use crate::{Error, FinalState, Inputs, MAX_TICKS};

/// The number of moves that a lazy search (see [`MoveGenerator::IS_LAZY`]) tries each time it takes
/// a node from the frontier.
const MOVES_PER_EXPANSION: usize = 5;
/// The penalty, in meters, with which a node that has untried moves returns to the frontier.
const REQUEUE_PENALTY: f64 = 0.5;
/// Replaces [`REQUEUE_PENALTY`] if every move that was just tried failed or gave only penalized
/// states.
const DEAD_END_PENALTY: f64 = 4.5;
/// The number of ticks that the search may still simulate after it finds its first fallback, which
/// is a finished run that skips a waypoint.
const FALLBACK_TIMEOUT_TICKS: u64 = 20_000;
/// A state is progress if its total cost is this many meters below that of every earlier state.
const MIN_PROGRESS: f64 = 0.3;
/// The cost, in meters, at a tilt ratio of 1, where the top parcel is about to fall.
const COST_PER_TILT_RATIO: f64 = 1.5;

/// A summary of the searched state that is closest to finishing.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct FurthestState {
    /// The player's distance along the track, in meters.
    #[serde(rename = "at")]
    pub distance: f64,
    /// The number of parcels that the player carries.
    #[serde(rename = "parcels")]
    pub parcel_count: usize,
    /// The length of the route to the goal through the remaining waypoints and required
    /// collectibles, in meters.
    #[serde(rename = "remaining")]
    pub remaining_distance: f64,
}

/// The progress of a search.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct SearchProgress {
    /// The number of ticks simulated so far.
    pub searched_ticks: u64,
    /// The best state found so far.
    pub furthest: FurthestState,
}

/// The result of a search. The search is not exhaustive, so a failure does not prove that the level
/// is unsolvable.
#[derive(Clone, Debug, PartialEq)]
pub struct SolveResult {
    /// Whether `inputs` finish the level as required. If `false`, they lead to the furthest state.
    pub is_solved: bool,
    /// The inputs from tick 0. Those that the search chose cause no setback.
    pub inputs: Inputs,
    /// The state after the last input.
    pub final_state: FinalState,
    /// The progress when the search stopped.
    pub progress: SearchProgress,
}

/// The goal of a search, and the moves that it tries.
pub(crate) trait MoveGenerator: Sync {
    /// Whether moves are tried on demand, instead of all at once. While it makes progress, a lazy
    /// search tries only the first move from its best state. Otherwise it tries the next
    /// [`MOVES_PER_EXPANSION`] moves of a node, and returns the node to the frontier if it has
    /// more.
    const IS_LAZY: bool;
    /// The penalties that widen the search when it makes no progress.
    const PENALTIES: FrontierPenalties;

    /// Returns the parcels and stamps that the run must finish with.
    fn get_objective(&self) -> &Objective;

    /// Returns the moves to try from `node`, whose state is `simulation`. A lazy search tries them
    /// in this order, which must be the same on each call.
    fn list_moves(&self, node: &SearchNode, simulation: &Simulation) -> Vec<SolverMove>;

    /// Plays `child.selected_move` on `executor`, which starts in the state of `parent`. Returns a
    /// candidate for each viable duration. `child` is the move's node at a duration of 0.
    fn simulate_move(
        &self,
        parent: &SearchNode,
        child: SearchNode,
        executor: &mut MoveExecutor,
    ) -> Vec<CandidateState>;
}

/// A state that a move produced, which may be added to the search tree.
pub(crate) struct CandidateState {
    pub node: SearchNode,
    cell: SearchCell,
    motion: QuantizedMotion,
    /// The heuristic estimate of the remaining cost, in meters.
    pub heuristic_cost: f64,
    /// A cost, in meters, that delays the expansion of this state and that its children do not inherit.
    pub penalty: f64,
    pub is_grounded: bool,
    has_finished: bool,
    /// Whether the run has finished, but is the result only if no other is found within
    /// [`FALLBACK_TIMEOUT_TICKS`].
    pub is_fallback: bool,
    pub summary: FurthestState,
}

impl CandidateState {
    fn get_total_cost(&self) -> f64 {
        self.node.cost + self.heuristic_cost + self.penalty
    }
}

/// Creates the engine for [`search_best_first`], which calls `report_progress` after each batch.
pub(crate) fn create_engine<'a>(
    budget_ticks: u64,
    mut report_progress: impl FnMut(&SearchProgress) -> ControlFlow<()> + 'a,
) -> SearchEngine<'a, FurthestState> {
    SearchEngine::new(budget_ticks, move |searched_ticks, furthest: &FurthestState| {
        report_progress(&SearchProgress { searched_ticks, furthest: furthest.clone() })
    })
}

/// Searches from `root`, whose state is in `executor`, until a run finishes or `engine` stops.
/// Returns the result, with the inputs that follow `root`, and the path of nodes from `root`.
pub(crate) fn search_best_first<Generator: MoveGenerator>(
    engine: &mut SearchEngine<FurthestState>,
    generator: &Generator,
    executor: MoveExecutor,
    root: SearchNode,
) -> Result<(SolveResult, Vec<SearchNode>), Error> {
    let hints = executor.simulation.progress();
    if hints.goals.is_empty() {
        return Err(Error::new("cannot solve a level that has no `[goal]` table"));
    }
    let (root_state, is_viable) = score_state(&executor, &hints, root, generator.get_objective());
    let mut tree = SearchTree::new(root, executor);
    let mut furthest = root_state.summary;
    let (mut best_index, mut min_heuristic_cost) =
        (SearchTree::ROOT_INDEX, root_state.heuristic_cost);
    let mut is_solved = is_viable && root_state.has_finished;
    let mut frontier = Frontier::new(Generator::PENALTIES);
    let mut batch = Vec::from_iter((!root_state.has_finished).then_some(SearchTree::ROOT_INDEX));
    // The frontier entries of the nodes in `batch`. It is empty if `batch` did not come from the
    // frontier.
    let mut entries: Vec<FrontierEntry> = Vec::new();
    let (mut max_move_count, mut min_total_cost) = (usize::MAX, f64::INFINITY);
    let (mut fallback, mut deadline_ticks) = (None, u64::MAX);
    let mut restart_policy = RestartPolicy::default();
    while !is_solved
        && !batch.is_empty()
        && !engine.should_stop()
        && engine.get_simulated_ticks() < deadline_ticks
    {
        let mut candidates = expand_nodes(engine, generator, &mut tree, &batch, max_move_count)?;
        for entry in
            entries.drain(..).filter(|entry| tree.nodes[entry.node_index].has_untried_moves)
        {
            let is_dead_end = (candidates.iter())
                .filter(|candidate| candidate.node.parent_index == entry.node_index)
                .all(|candidate| candidate.penalty > 0.0);
            frontier.requeue(entry, if is_dead_end { DEAD_END_PENALTY } else { REQUEUE_PENALTY });
        }
        candidates.sort_by(|left, right| left.get_total_cost().total_cmp(&right.get_total_cost()));
        // A suspended move was stopped only to limit the length of a batch. The cheapest one is
        // resumed before any other node is expanded, and the others become ordinary nodes.
        let resumed_index =
            (0..candidates.len()).filter(|&index| candidates[index].node.is_suspended).min_by(
                |&left, &right| candidates[left].node.cost.total_cmp(&candidates[right].node.cost),
            );
        batch.clear();
        for (candidate_index, candidate) in candidates.into_iter().enumerate() {
            let (index, total_cost) = (tree.nodes.len(), candidate.get_total_cost());
            let CandidateState { node, cell, motion, has_finished, .. } = candidate;
            if candidate.is_fallback {
                if fallback.is_none() {
                    tree.nodes.push(node);
                    fallback = Some((index, candidate.summary));
                    deadline_ticks = engine.get_simulated_ticks() + FALLBACK_TIMEOUT_TICKS;
                }
                continue;
            }
            let is_suspended = resumed_index == Some(candidate_index);
            if has_finished
                || is_suspended
                || frontier.try_insert(index, cell, motion, node.tick, total_cost)
            {
                tree.nodes.push(SearchNode { is_suspended, ..node });
                if candidate.is_grounded {
                    let simulated_ticks = engine.get_simulated_ticks();
                    restart_policy.record_state(&node, candidate.heuristic_cost, simulated_ticks);
                }
                let is_progress = total_cost < min_total_cost - MIN_PROGRESS;
                min_total_cost = min_total_cost.min(total_cost);
                batch.extend((is_suspended || Generator::IS_LAZY && is_progress).then_some(index));
                if has_finished
                    || candidate.is_grounded && candidate.heuristic_cost < min_heuristic_cost
                {
                    (best_index, min_heuristic_cost, furthest) =
                        (index, candidate.heuristic_cost, candidate.summary);
                }
            }
            is_solved = has_finished;
            if is_solved {
                break;
            }
        }
        max_move_count = match (Generator::IS_LAZY, batch.is_empty()) {
            (false, _) => usize::MAX,
            (true, false) => 1,
            (true, true) => MOVES_PER_EXPANSION,
        };
        if let Some(node) = restart_policy.try_restart(&tree, engine.get_simulated_ticks()) {
            (frontier, batch) = (Frontier::new(Generator::PENALTIES), vec![tree.nodes.len()]);
            (max_move_count, min_total_cost) = (usize::MAX, f64::INFINITY);
            tree.nodes.push(node);
        }
        if batch.is_empty() {
            entries = frontier.pop_batch();
            batch.extend(entries.iter().map(|entry| entry.node_index));
        }
        engine.report_progress(&furthest);
    }
    if !is_solved && let Some((index, summary)) = fallback {
        (is_solved, best_index, furthest) = (true, index, summary);
    }
    let (inputs, simulation) = tree.reconstruct_inputs(best_index);
    let result = SolveResult {
        is_solved,
        inputs,
        final_state: FinalState::from_simulation(&simulation),
        progress: SearchProgress { searched_ticks: engine.get_simulated_ticks(), furthest },
    };
    Ok((result, tree.get_path(best_index)))
}

/// Tries up to `max_move_count` untried moves of `generator` from each node in `batch`, and returns
/// the resulting states.
fn expand_nodes(
    engine: &mut SearchEngine<FurthestState>,
    generator: &impl MoveGenerator,
    tree: &mut SearchTree,
    batch: &[usize],
    max_move_count: usize,
) -> Result<Vec<CandidateState>, Error> {
    let restored_nodes = engine.run_batch(batch, |&node_index, tick_count| {
        let snapshot;
        (snapshot, *tick_count) = tree.restore_node(node_index);
        let node = &tree.nodes[node_index];
        let mut moves = generator.list_moves(node, &snapshot.0.simulation);
        moves.drain(..node.tried_move_count);
        (node_index, snapshot, moves)
    })?;
    let jobs = restored_nodes.iter().flat_map(|(node_index, (executor, _), moves)| {
        moves
            .iter()
            .take(max_move_count)
            .map(move |&selected_move| (*node_index, executor, selected_move))
    });
    let candidates = engine.run_batch(jobs, |(node_index, start, selected_move), tick_count| {
        let (parent, mut executor) = (&tree.nodes[node_index], start.clone());
        let child = parent.create_child(node_index, selected_move);
        let candidates = generator.simulate_move(parent, child, &mut executor);
        *tick_count = executor.simulated_ticks - start.simulated_ticks;
        candidates
    })?;
    for (node_index, snapshot, moves) in restored_nodes {
        tree.cache_snapshot(node_index, snapshot);
        let node = &mut tree.nodes[node_index];
        node.tried_move_count += moves.len().min(max_move_count);
        node.has_untried_moves = moves.len() > max_move_count;
    }
    Ok(candidates.into_iter().flatten().collect())
}

/// Returns the number of parcels that fell off the stack on the last tick.
pub(crate) fn count_drops(simulation: &Simulation) -> usize {
    simulation.events().iter().filter(|&&event| event == Event::DROP).count()
}

/// Scores the current state of `executor`, whose solver hints are `hints`. Also returns whether the
/// state is viable. A state is not viable if the fairness check has failed, its tick exceeds
/// `MAX_TICKS / 2`, or `objective` can no longer be met.
pub(crate) fn score_state(
    executor: &MoveExecutor,
    hints: &SolverHints,
    mut node: SearchNode,
    objective: &Objective,
) -> (CandidateState, bool) {
    let simulation = &executor.simulation;
    let player = simulation.courier();
    node.tick = simulation.tick();
    node.pass_waypoints(hints);
    let position = TrackPosition { track: player.track, distance: player.at };
    let estimate =
        estimate_route(simulation, position, hints, node.passed_waypoint_count, objective);
    let has_finished = simulation.outcome().is_some();
    let is_viable = executor.fairness_checker.as_ref().is_none_or(|checker| !checker.has_failed)
        && node.tick <= MAX_TICKS / 2
        && objective.is_attainable(simulation, hints);
    let quantize = |value: f64, step: f64| (value / step).round() as i8;
    let candidate = CandidateState {
        node,
        cell: SearchCell {
            state_key: hints.key,
            passed_waypoint_count: node.passed_waypoint_count,
            track: player.track,
            distance: player.at as i32,
            height: player.position.y.round() as i32,
        },
        // The second arguments are the quantization steps, in meters, m/s, radians or rad/s.
        // `QuantizedMotion` lists the fields.
        motion: [
            quantize(player.at.fract(), 0.34),
            quantize(player.velocity.x, 1.5),
            quantize(player.velocity.y, 4.0),
            quantize(player.tilt, 0.25),
            quantize(executor.tilt_velocity, 1.5),
            quantize(player.head_offset.y, 0.2),
        ],
        heuristic_cost: estimate.cost + player.tilt_ratio * COST_PER_TILT_RATIO,
        penalty: 0.0,
        is_grounded: player.mode == PlayerMode::Grounded,
        has_finished,
        is_fallback: false,
        summary: FurthestState {
            distance: player.at,
            parcel_count: player.parcel_count,
            remaining_distance: if has_finished { 0.0 } else { estimate.distance },
        },
    };
    (candidate, is_viable)
}
