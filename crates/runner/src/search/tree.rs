//! The search tree. A node stores only the move that leads to it; its state is restored by
//! replaying moves from a cached snapshot.

use std::collections::BTreeMap;

use teeter_core::{Input, Simulation, SolverHints, Tick};

use super::heuristic::count_reached_waypoints;
use super::moves::{MoveExecutor, SolverMove};
use crate::Inputs;

/// The memory budget for all snapshots, in bytes.
const SNAPSHOT_BUDGET_BYTES: usize = 400 << 20;

#[derive(Clone, Copy)]
pub(crate) struct SearchNode {
    pub parent_index: usize,
    pub depth: u32,
    pub selected_move: SolverMove,
    /// The duration of `selected_move`, in decision intervals.
    pub interval_count: u16,
    /// The tick of the node's state.
    pub tick: Tick,
    /// The accumulated cost from the root, in meters: time, move penalties and dropped parcels.
    pub cost: f64,
    pub passed_waypoint_count: usize,
    /// For `repair`: the tick up to which the path from the root has replayed or skipped the
    /// recorded inputs.
    pub recorded_tick: Tick,
    /// For `repair`: the new tick minus the recorded tick of the most recently replayed input.
    pub time_offset: i32,
    /// Whether `selected_move` was stopped only to limit the length of a batch, and is to be
    /// resumed.
    pub is_suspended: bool,
    /// The number of this node's moves that have been tried, which is the index of the next one.
    pub tried_move_count: usize,
    pub has_untried_moves: bool,
    /// The index of the node from which a stalled search restarts: the last one before the latest
    /// checkpoint on the path from the root.
    pub restart_index: usize,
    /// Whether the player has reshaped a sculpture with a clay tool since that checkpoint.
    pub has_edited_clay: bool,
}

impl SearchNode {
    /// The node of a run's initial state.
    pub const ROOT: Self = Self {
        parent_index: SearchTree::ROOT_INDEX,
        depth: 0,
        selected_move: SolverMove::IDLE,
        interval_count: 0,
        tick: 0,
        cost: 0.0,
        passed_waypoint_count: 0,
        recorded_tick: 0,
        time_offset: 0,
        is_suspended: false,
        tried_move_count: 0,
        has_untried_moves: true,
        restart_index: SearchTree::ROOT_INDEX,
        has_edited_clay: false,
    };

    /// Returns a child that has not yet played `selected_move`. `index` is the index of `self`.
    pub fn create_child(&self, index: usize, selected_move: SolverMove) -> Self {
        Self {
            parent_index: index,
            depth: self.depth + 1,
            selected_move,
            interval_count: 0,
            is_suspended: false,
            tried_move_count: 0,
            has_untried_moves: true,
            ..*self
        }
    }

    /// Counts the next waypoints as passed if `hints` shows that they are reached.
    pub fn pass_waypoints(&mut self, hints: &SolverHints) {
        self.passed_waypoint_count += count_reached_waypoints(hints, self.passed_waypoint_count);
    }

    /// Returns the recorded tick that corresponds to `tick` at the current `time_offset`.
    pub fn get_aligned_recorded_tick(&self) -> Tick {
        self.tick.saturating_sub_signed(self.time_offset)
    }
}

pub(crate) struct SearchTree {
    pub nodes: Vec<SearchNode>,
    /// Cached states of expanded nodes by node index, each with its estimated size in bytes.
    snapshots: BTreeMap<usize, (MoveExecutor, usize)>,
    snapshot_bytes: usize,
}

impl SearchTree {
    pub const ROOT_INDEX: usize = 0;

    pub fn new(root: SearchNode, executor: MoveExecutor) -> Self {
        Self {
            nodes: vec![root],
            snapshots: [(Self::ROOT_INDEX, (executor, 0))].into(),
            snapshot_bytes: 0,
        }
    }

    /// Restores a node's state by replaying from its nearest ancestor with a snapshot. Returns the
    /// state with its estimated unshared size in bytes, and the number of simulated ticks.
    pub fn restore_node(&self, node_index: usize) -> ((MoveExecutor, usize), u64) {
        let (mut executor, ancestor) = self.replay_from_ancestor(
            node_index,
            |index| self.snapshots.contains_key(&index),
            |_| {},
        );
        executor.simulation.trim();
        let byte_count = executor.simulation.estimate_unshared_bytes(&ancestor.simulation);
        let simulated_ticks = executor.simulated_ticks - ancestor.simulated_ticks;
        ((executor, byte_count), simulated_ticks)
    }

    /// Returns the inputs from the root to a node, and the simulation at that node.
    pub fn reconstruct_inputs(&self, node_index: usize) -> (Inputs, Simulation) {
        let mut inputs = Inputs::default();
        let (executor, _) = self.replay_from_ancestor(
            node_index,
            |index| index == Self::ROOT_INDEX,
            |input| inputs.push(1, input),
        );
        (inputs, executor.simulation)
    }

    /// Returns the nodes from the root to a node.
    pub fn get_path(&self, node_index: usize) -> Vec<SearchNode> {
        let get_parent =
            |node: &SearchNode| (node.depth > 0).then(|| self.nodes[node.parent_index]);
        let mut path =
            Vec::from_iter(std::iter::successors(Some(self.nodes[node_index]), get_parent));
        path.reverse();
        path
    }

    /// Replays the moves to a node from its nearest ancestor that satisfies `is_start`, which must
    /// have a snapshot. Returns the node's state and that snapshot.
    fn replay_from_ancestor(
        &self,
        mut node_index: usize,
        is_start: impl Fn(usize) -> bool,
        mut on_input: impl FnMut(Input),
    ) -> (MoveExecutor, &MoveExecutor) {
        let mut path = Vec::new();
        while !is_start(node_index) {
            path.push(self.nodes[node_index]);
            node_index = self.nodes[node_index].parent_index;
        }
        let (start, _) = &self.snapshots[&node_index];
        let mut executor = start.clone();
        for SearchNode { selected_move, interval_count, .. } in path.into_iter().rev() {
            (0..interval_count).for_each(|index| {
                executor.play_interval(selected_move, index, |input, _| on_input(input))
            });
        }
        (executor, start)
    }

    /// Caches a snapshot. When the budget is exceeded, evicts the oldest snapshots until half of
    /// the budget is free. Each eviction pass keeps the nodes whose depth is a multiple of a
    /// stride, so that restoring a node re-simulates few moves. The stride doubles on each pass.
    pub fn cache_snapshot(&mut self, node_index: usize, snapshot: (MoveExecutor, usize)) {
        if self.snapshots.contains_key(&node_index) {
            return;
        }
        self.snapshot_bytes += snapshot.1;
        self.snapshots.insert(node_index, snapshot);
        let mut stride = 4;
        let is_over_budget = self.snapshot_bytes > SNAPSHOT_BUDGET_BYTES;
        while is_over_budget && self.snapshot_bytes > SNAPSHOT_BUDGET_BYTES / 2 {
            self.snapshots.retain(|&index, (_, byte_count)| {
                let is_kept = self.snapshot_bytes <= SNAPSHOT_BUDGET_BYTES / 2
                    || self.nodes[index].depth.is_multiple_of(stride);
                self.snapshot_bytes -= if is_kept { 0 } else { *byte_count };
                is_kept
            });
            stride *= 2;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{create_flat_level, create_playback};

    #[test]
    fn evicted_snapshots_are_restored_by_replaying() {
        let mut tree = SearchTree::new(
            SearchNode::ROOT,
            MoveExecutor::new(create_playback(&create_flat_level(""), "").create_simulation()),
        );
        for parent_index in 0..200 {
            let depth = parent_index as u32 + 1;
            tree.nodes.push(SearchNode {
                parent_index,
                depth,
                interval_count: 1,
                ..tree.nodes[parent_index]
            });
            let ((executor, _), _) = tree.restore_node(parent_index + 1);
            tree.cache_snapshot(parent_index + 1, (executor, SNAPSHOT_BUDGET_BYTES / 20));
            assert!(tree.snapshots.len() <= 21);
        }
        assert!((0..=200).all(|node_index| tree.restore_node(node_index).0.0.simulation.tick()
            == 6 * node_index as u32));
    }
}
