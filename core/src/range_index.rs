//! An immutable interval tree of entities' track ranges.

use smallvec::SmallVec;
use teeter_ecs::Entity;

use crate::track::{Track, TrackRange};

/// A subtree with at most this many nodes is scanned linearly.
const MAX_SCAN_LENGTH: usize = 6;

/// An entity whose indexed range touches the queried range.
#[derive(Clone, Copy)]
pub struct RangeHit {
    /// The entity.
    pub entity: Entity,
    /// The range with which the entity was indexed.
    pub range: TrackRange,
    /// The offset to add to the distances of `range` to bring them into the queried lap of a closed
    /// track.
    pub lap_offset: f64,
}

#[derive(Clone, Copy)]
struct Node {
    from: f64,
    to: f64,
    /// The greatest `to` in the subtree of which this node is the root.
    max_to: f64,
    entry_index: u32,
}

/// The lap (-1, 0 or 1 on a closed track, and otherwise 0) and the entry index of each hit.
type HitList = SmallVec<(i32, u32), 4>;

#[derive(Default)]
pub(crate) struct RangeIndex {
    pub entries: Vec<(Entity, TrackRange)>,
    /// The nodes of each track, sorted by `from`. They form an implicit binary tree, in which the
    /// middle element of a slice is that slice's root.
    nodes_by_track: Vec<Vec<Node>>,
}

/// Sets `max_to` throughout `nodes`, and returns that of the root.
fn compute_max_to(nodes: &mut [Node]) -> f64 {
    let (left, [root, right @ ..]) = nodes.split_at_mut(nodes.len() / 2) else {
        return f64::NEG_INFINITY;
    };
    root.max_to = root.to.max(compute_max_to(left)).max(compute_max_to(right));
    root.max_to
}

#[inline(always)]
fn append_hits(nodes: &[Node], [from, to]: [f64; 2], lap: i32, hits: &mut HitList) {
    if nodes.len() > MAX_SCAN_LENGTH {
        return append_subtree_hits(nodes, [from, to], lap, hits);
    }
    for node in nodes.iter().take_while(|node| node.from <= to) {
        if from <= node.to {
            hits.push((lap, node.entry_index));
        }
    }
}

fn append_subtree_hits(nodes: &[Node], [from, to]: [f64; 2], lap: i32, hits: &mut HitList) {
    if let (left, [root, right @ ..]) = nodes.split_at(nodes.len() / 2) {
        if from <= left[left.len() / 2].max_to {
            append_hits(left, [from, to], lap, hits);
        }
        if root.from <= to && from <= root.max_to {
            if from <= root.to {
                hits.push((lap, root.entry_index));
            }
            append_hits(right, [from, to], lap, hits);
        }
    }
}

impl FromIterator<(Entity, TrackRange)> for RangeIndex {
    fn from_iter<I: IntoIterator<Item = (Entity, TrackRange)>>(entries: I) -> Self {
        let entries = Vec::from_iter(entries);
        let track_count = entries.iter().map(|(_, range)| range.track.0 + 1).max().unwrap_or(0);
        let mut nodes_by_track = vec![Vec::new(); track_count];
        for (&(_, TrackRange { track, from, to }), entry_index) in entries.iter().zip(0..) {
            nodes_by_track[track.0].push(Node { from, to, max_to: to, entry_index });
        }
        for nodes in &mut nodes_by_track {
            nodes.sort_by(|left, right| left.from.total_cmp(&right.from));
            compute_max_to(nodes);
        }
        Self { entries, nodes_by_track }
    }
}

impl RangeIndex {
    /// Returns the entries that touch `range` in any lap of its `track`, ordered by lap and then by
    /// insertion.
    #[inline]
    pub fn find_hits<'a>(
        &'a self,
        track: &'a Track,
        range: TrackRange,
    ) -> impl Iterator<Item = RangeHit> + use<'a> {
        let mut hits = HitList::new();
        if let Some(nodes @ [_, ..]) = self.nodes_by_track.get(range.track.0).map(Vec::as_slice) {
            collect_hits(nodes, track, [range.from, range.to], &mut hits);
        }
        (0..hits.len()).map(move |index| {
            let (lap, entry_index) = hits[index];
            let (entity, range) = self.entries[entry_index as usize];
            RangeHit { entity, range, lap_offset: f64::from(lap) * track.length() }
        })
    }
}

fn collect_hits(nodes: &[Node], track: &Track, query_range: [f64; 2], hits: &mut HitList) {
    append_hits(nodes, query_range, 0, hits);
    if track.is_closed() {
        for lap in [-1, 1] {
            let lap_offset = f64::from(lap) * track.length();
            append_hits(nodes, query_range.map(|distance| distance - lap_offset), lap, hits);
        }
    }
    if hits.len() > 1 {
        hits.sort_unstable();
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use teeter_ecs::EntityStore;

    use super::*;
    use crate::testing::{make_proptest_config, start_level};
    use crate::track::TrackId;

    /// Generates integer endpoints, so that many ranges share an endpoint.
    fn generate_range() -> impl Strategy<Value = TrackRange> {
        (0..2_usize, -5..45_i8, prop_oneof![5 => 0..3_i8, 1 => 0..40_i8]).prop_map(
            |(track, from, length)| {
                TrackRange::between(TrackId(track), from.into(), (from + length).into())
            },
        )
    }

    #[test]
    fn query_agrees_with_linear_scan() {
        let simulation = start_level(
            "[[track]]\nname = 'open'\npoints = [[0, 0, 20], [40, 0, 20]]\n[[track]]\nname = 'closed'\n\
             closed = true\npoints = [[0, 0, 0], [10, 0, 0], [10, 0, 10], [0, 0, 10]]",
        );
        let tracks = &simulation.static_world().tracks;
        let generate_ranges = |counts| prop::collection::vec(generate_range(), counts);
        proptest!(make_proptest_config(100), |(ranges in generate_ranges(0..90), queries in generate_ranges(8..9))| {
            let entries = Vec::from_iter((0..).map(EntityStore::get_initial_id).zip(ranges));
            let index = RangeIndex::from_iter(entries.clone());
            for query in queries {
                let track = &tracks[query.track.0];
                let expected = track.iter_lap_offsets().flat_map(|offset| {
                    let hits = entries.iter().filter(move |(_, range)| {
                        range.track == query.track && range.from <= query.to - offset && query.from - offset <= range.to
                    });
                    hits.map(move |&(entity, _)| (entity, offset))
                });
                let actual = index.find_hits(track, query).map(|hit| (hit.entity, hit.lap_offset));
                prop_assert_eq!(Vec::from_iter(actual), Vec::from_iter(expected));
            }
        });
    }
}
