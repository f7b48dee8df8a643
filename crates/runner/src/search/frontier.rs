//! The search frontier (open list), which selects the nodes to expand next.
//!
//! Nodes are grouped into buckets of adjacent [`SearchCell`]s. The lowest score is expanded first,
//! but each expansion adds a penalty to its bucket. The search is therefore greedy while it makes
//! progress, and widens when it is stuck. No single penalty and bucket size suits every obstacle,
//! so each batch takes one node from every [`SearchStrategy`].

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap, HashMap};

use teeter_core::{Tick, TrackId};

/// A score is a node's cost plus penalties, in integer millimeters so that it implements `Ord`.
const SCORE_PER_METER: f64 = 1000.0;
/// The time resolution for detecting similar states.
const TIME_SLOT_TICKS: Tick = 12;

/// The bucket size of one priority queue.
struct SearchStrategy {
    /// The track length that one bucket covers.
    bucket_meters: i32,
    /// The time span that one bucket covers.
    bucket_ticks: Tick,
}

/// One strategy for each queue. Their penalties are [`FrontierPenalties::per_expansion`].
const STRATEGIES: [SearchStrategy; 3] = [
    // Local: a low penalty tries many variations of one difficult move, such as a long jump.
    SearchStrategy { bucket_meters: 1, bucket_ticks: Tick::MAX },
    // Timing: time-limited buckets retry the same position later, as a timed hazard requires.
    SearchStrategy { bucket_meters: 2, bucket_ticks: 30 },
    // Exploration: a high penalty soon moves elsewhere, such as to a distant lever.
    SearchStrategy { bucket_meters: 2, bucket_ticks: Tick::MAX },
];

/// Penalties in meters. The higher they are, the sooner the search leaves a local minimum.
#[derive(Default)]
pub(crate) struct FrontierPenalties {
    /// Added to a bucket each time a node is taken from it. There is one value for each of
    /// [`STRATEGIES`].
    pub per_expansion: [f64; STRATEGIES.len()],
    /// Added to a node for each earlier similar state in the same cell.
    pub per_similar_state: f64,
}

/// A discretized search state: the player's position and the relevant world state.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct SearchCell {
    /// A hash of the world state that matters to the search: `SolverHints::key`.
    pub state_key: u64,
    pub passed_waypoint_count: usize,
    pub track: TrackId,
    /// The distance along the track, in whole meters.
    pub distance: i32,
    /// The player's y coordinate, in whole meters.
    pub height: i32,
}

/// The player's quantized position within the cell, horizontal and vertical velocity, stack tilt,
/// tilt velocity and head height.
pub(super) type QuantizedMotion = [i8; 6];

/// A node that has untried moves.
#[derive(Clone, Copy)]
pub(super) struct FrontierEntry {
    pub node_index: usize,
    cell: SearchCell,
    tick: Tick,
    score: i64,
}

/// The nodes that await expansion. The hash maps are never iterated, so their order cannot affect
/// determinism.
#[derive(Default)]
pub(super) struct Frontier {
    penalties: FrontierPenalties,
    queues: [BucketQueue; STRATEGIES.len()],
    /// The entries that the queues refer to by index. An entry is `None` once any queue has
    /// returned it.
    entries: Vec<Option<FrontierEntry>>,
    counts_by_motion: HashMap<(SearchCell, QuantizedMotion), u32>,
    counts_by_time_slot: HashMap<(SearchCell, Tick), u32>,
    /// The lowest score seen for each combination of cell, motion and time slot.
    best_scores: HashMap<(SearchCell, QuantizedMotion, Tick), i64>,
}

fn meters_to_score(meters: f64) -> i64 {
    (meters * SCORE_PER_METER) as i64
}

impl Frontier {
    pub fn new(penalties: FrontierPenalties) -> Self {
        Self { penalties, ..Self::default() }
    }

    /// Adds a node, unless a state with the same cell, motion and time slot had an equal or lower
    /// `cost`, in meters. Returns whether the node was added.
    pub fn try_insert(
        &mut self,
        node_index: usize,
        cell: SearchCell,
        motion: QuantizedMotion,
        tick: Tick,
        cost: f64,
    ) -> bool {
        let time_slot = tick / TIME_SLOT_TICKS;
        let best_score = self.best_scores.entry((cell, motion, time_slot)).or_insert(i64::MAX);
        if *best_score <= meters_to_score(cost) {
            return false;
        }
        *best_score = meters_to_score(cost);
        let counts = [
            self.counts_by_motion.entry((cell, motion)).or_default(),
            self.counts_by_time_slot.entry((cell, time_slot)).or_default(),
        ];
        let [same_motion_count, same_time_count] =
            counts.map(|count| std::mem::replace(count, *count + 1));
        let similar_count = f64::from(same_motion_count.min(same_time_count));
        let score = meters_to_score(cost + self.penalties.per_similar_state * similar_count);
        self.push_entry(FrontierEntry { node_index, cell, tick, score });
        true
    }

    /// Adds `entry` again with `penalty` meters added to its score.
    pub fn requeue(&mut self, entry: FrontierEntry, penalty: f64) {
        self.push_entry(FrontierEntry { score: entry.score + meters_to_score(penalty), ..entry });
    }

    fn push_entry(&mut self, entry: FrontierEntry) {
        let (FrontierEntry { cell, tick, score, .. }, entry_index) = (entry, self.entries.len());
        self.entries.push(Some(entry));
        for (queue, strategy) in self.queues.iter_mut().zip(&STRATEGIES) {
            let bucket_key = (
                SearchCell { distance: cell.distance / strategy.bucket_meters, ..cell },
                tick / strategy.bucket_ticks,
            );
            let index = *queue.bucket_indices.entry(bucket_key).or_insert_with(|| {
                queue.buckets.push(NodeBucket::default());
                queue.buckets.len() - 1
            });
            queue.update_bucket(index, |bucket| bucket.nodes.push(Reverse((score, entry_index))));
        }
    }

    /// Removes and returns the best entry of each queue. The batch is empty when no entry is left.
    pub fn pop_batch(&mut self) -> Vec<FrontierEntry> {
        let pop_best_node = |(queue, penalty): (&mut BucketQueue, f64)| loop {
            let &(_, index) = queue.ranking.first()?;
            let entry = queue.update_bucket(index, |bucket| {
                bucket.penalty += meters_to_score(penalty);
                let Reverse((_, entry_index)) = bucket.nodes.pop()?;
                self.entries[entry_index].take()
            });
            if entry.is_some() {
                return entry;
            }
        };
        self.queues.iter_mut().zip(self.penalties.per_expansion).filter_map(pop_best_node).collect()
    }
}

/// The two-level priority queue of one strategy: it ranks buckets, and each bucket ranks its nodes.
#[derive(Default)]
struct BucketQueue {
    bucket_indices: HashMap<(SearchCell, Tick), usize>,
    buckets: Vec<NodeBucket>,
    /// The non-empty buckets as pairs of priority and index. The priority is the bucket's best
    /// score plus its penalty.
    ranking: BTreeSet<(i64, usize)>,
}

/// The nodes in one range of positions and ticks.
#[derive(Default)]
struct NodeBucket {
    /// A min-heap of pairs of score and entry index.
    nodes: BinaryHeap<Reverse<(i64, usize)>>,
    /// The sum of the expansion penalties so far, in score units.
    penalty: i64,
}

impl BucketQueue {
    /// Applies `update` to the bucket at `index`, and updates the bucket's entry in `ranking`.
    fn update_bucket<T>(&mut self, index: usize, update: impl FnOnce(&mut NodeBucket) -> T) -> T {
        let get_rank = |bucket: &NodeBucket| {
            bucket.nodes.peek().map(|Reverse((best_score, _))| (best_score + bucket.penalty, index))
        };
        let bucket = &mut self.buckets[index];
        let (old_rank, result, new_rank) = (get_rank(bucket), update(bucket), get_rank(bucket));
        if new_rank != old_rank {
            old_rank.inspect(|rank| _ = self.ranking.remove(rank));
            self.ranking.extend(new_rank);
        }
        result
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_entry_is_returned_once_and_a_requeued_entry_follows_cheaper_ones() {
        let mut frontier = Frontier::new(FrontierPenalties::default());
        for node_index in 0..7 {
            let cell = SearchCell {
                state_key: node_index as u64,
                passed_waypoint_count: 0,
                track: TrackId(0),
                distance: 0,
                height: 0,
            };
            assert!(frontier.try_insert(node_index, cell, [0; 6], 0, node_index as f64));
            assert!(!frontier.try_insert(99, cell, [0; 6], 0, node_index as f64));
        }
        let first_batch = frontier.pop_batch();
        frontier.requeue(first_batch[1], 3.5);
        let batches =
            [first_batch, frontier.pop_batch(), frontier.pop_batch(), frontier.pop_batch()];
        let node_indices =
            batches.map(|batch| Vec::from_iter(batch.iter().map(|entry| entry.node_index)));
        assert_eq!(node_indices, [vec![0, 1, 2], vec![3, 4, 1], vec![5, 6], vec![]]);
    }
}
