//! Restarts a search that has stalled after editing clay (a sculpture that the player can reshape).
//!
//! The number of clay edits is limited, so a state that has wasted them can be both the closest to
//! the goal and a dead end. Every set of edits is a distinct state, so the frontier can fill with
//! more such dead ends than any budget can exhaust. A new attempt from the checkpoint succeeds much
//! sooner.

use teeter_core::{TICKS_PER_SECOND, Tick};

use super::tree::{SearchNode, SearchTree};

/// The number of ticks that the first attempt may simulate without getting closer to the goal.
const STALL_TIMEOUT_TICKS: u64 = 20_000;
/// The minimum decrease of the heuristic cost that counts as getting closer, in meters.
const MIN_IMPROVEMENT: f64 = 0.3;
/// A restart adds a multiple of this to its node's cost, in meters. The cost seeds the order of the
/// moves, so each attempt tries different ones first.
const COST_PERTURBATION: f64 = 1e-3;

/// The progress of the current attempt, and the number of earlier ones.
#[derive(Default)]
pub(super) struct RestartPolicy {
    /// The attempt's node that is closest to the goal, its heuristic cost, and the search's
    /// simulated ticks when it was found.
    closest_state: Option<(SearchNode, f64, u64)>,
    /// The tick of the node at which the latest restart began.
    restart_tick: Tick,
    /// The number of consecutive restarts from the same checkpoint.
    restart_count: u32,
}

impl RestartPolicy {
    /// Records a grounded state that was found after `simulated_ticks`.
    pub fn record_state(&mut self, node: &SearchNode, heuristic_cost: f64, simulated_ticks: u64) {
        if self.closest_state.is_none_or(|(_, cost, _)| heuristic_cost < cost - MIN_IMPROVEMENT) {
            self.closest_state = Some((*node, heuristic_cost, simulated_ticks));
        }
    }

    /// Returns the first node of a new attempt, if the current one has stalled after a clay edit.
    /// The timeout grows by a quarter of [`STALL_TIMEOUT_TICKS`] with each attempt, so a puzzle
    /// that needs a long search still gets one.
    pub fn try_restart(&mut self, tree: &SearchTree, simulated_ticks: u64) -> Option<SearchNode> {
        let (node, _, ticks_when_found) =
            self.closest_state.filter(|state| state.0.has_edited_clay)?;
        let start = &tree.nodes[node.restart_index];
        // Each attempt passes the same checkpoint at a slightly different tick.
        let is_same_checkpoint = start.tick <= self.restart_tick + TICKS_PER_SECOND;
        let restart_count = if is_same_checkpoint { self.restart_count } else { 0 };
        let timeout_ticks = STALL_TIMEOUT_TICKS * u64::from(4 + restart_count) / 4;
        (simulated_ticks - ticks_when_found > timeout_ticks).then_some(())?;
        *self = Self {
            closest_state: None,
            restart_tick: start.tick,
            restart_count: restart_count + 1,
        };
        let cost = start.cost + COST_PERTURBATION * f64::from(self.restart_count);
        Some(SearchNode { cost, ..start.create_child(node.restart_index, start.selected_move) })
    }
}

#[cfg(test)]
mod tests {
    use teeter_core::{Setup, Simulation};

    use super::*;
    use crate::search::moves::MoveExecutor;
    use crate::testing::create_flat_level;

    #[test]
    fn only_a_stall_after_an_edit_restarts_and_each_restart_waits_longer() {
        let simulation = Simulation::new(create_flat_level("").level(), Setup::default());
        let mut tree = SearchTree::new(SearchNode::ROOT, MoveExecutor::new(simulation));
        tree.nodes.push(SearchNode { tick: 600, cost: 10.0, ..SearchNode::ROOT });
        let unedited_node = SearchNode { restart_index: 1, ..SearchNode::ROOT };
        let edited_node = SearchNode { has_edited_clay: true, ..unedited_node };
        let mut policy = RestartPolicy::default();
        policy.record_state(&unedited_node, 50.0, 0);
        assert!(policy.try_restart(&tree, 1_000_000).is_none());

        let mut costs = vec![10.0];
        for timeout_ticks in [20_000, 25_000, 30_000] {
            policy.record_state(&edited_node, 40.0, 1000);
            // A state that is hardly closer does not extend the timeout.
            policy.record_state(&edited_node, 39.9, 9000);
            assert!(policy.try_restart(&tree, 1000 + timeout_ticks).is_none());
            let node = policy.try_restart(&tree, 1001 + timeout_ticks).unwrap();
            assert_eq!((node.parent_index, node.tick, node.interval_count), (1, 600, 0));
            assert!(!costs.contains(&node.cost));
            costs.push(node.cost);
        }
    }
}
