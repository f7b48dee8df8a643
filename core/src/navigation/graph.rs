//! Shortest distances over all tracks and links, ignoring obstacles and what the player has
//! explored.

use super::NavigationLink;
use crate::track::{Track, TrackPosition};

pub(crate) struct NavigationGraph {
    /// The two endpoints of each link: link `i` has the indices `2 * i` and `2 * i + 1`.
    endpoints: Vec<TrackPosition>,
    /// The cost of the shortest path between each pair of endpoints, in meters, indexed as
    /// `[from][to]`.
    costs: Vec<Vec<f64>>,
    /// For each track, the indices of the link endpoints on it, sorted by distance along it.
    indices_by_track: Vec<Vec<usize>>,
}

/// Returns the distance between two positions on the same track, or infinity if their tracks
/// differ.
fn get_walk_distance(tracks: &[Track], from: TrackPosition, to: TrackPosition) -> f64 {
    if from.track == to.track {
        tracks[from.track.0].get_signed_distance(from.distance, to.distance).abs()
    } else {
        f64::INFINITY
    }
}

impl NavigationGraph {
    pub fn new(tracks: &[Track], links: &[NavigationLink]) -> Self {
        let endpoints: Vec<_> =
            links.iter().flat_map(|link| link.ends).map(|end| end.to_track_position()).collect();
        let build_row = |&from: &TrackPosition| {
            endpoints.iter().map(|&to| get_walk_distance(tracks, from, to)).collect()
        };
        let mut costs: Vec<Vec<f64>> = endpoints.iter().map(build_row).collect();
        for (index, link) in links.iter().enumerate() {
            let pairs = [(2 * index, 2 * index + 1), (2 * index + 1, 2 * index)];
            for ((from, to), directed_link) in pairs.into_iter().zip(link.iter_directions()) {
                costs[from][to] = costs[from][to].min(directed_link.get_cost(tracks));
            }
        }
        // The Floyd-Warshall algorithm.
        for via in 0..endpoints.len() {
            let costs_from_via = costs[via].clone();
            for row in &mut costs {
                let cost_to_via = row[via];
                row.iter_mut().zip(&costs_from_via).for_each(|(cost, cost_from_via)| {
                    *cost = cost.min(cost_to_via + cost_from_via);
                });
            }
        }
        let mut indices_by_track = vec![Vec::new(); tracks.len()];
        for (index, endpoint) in endpoints.iter().enumerate() {
            indices_by_track[endpoint.track.0].push(index);
        }
        for indices in &mut indices_by_track {
            indices.sort_by(|&left, &right| {
                endpoints[left].distance.total_cmp(&endpoints[right].distance)
            });
        }
        Self { endpoints, costs, indices_by_track }
    }

    /// Returns the index of the next endpoint in each direction from `position`, with the walking
    /// distance to it. A walk to any other endpoint passes one of them.
    fn find_adjacent_endpoints(
        &self,
        tracks: &[Track],
        position: TrackPosition,
    ) -> Option<[(usize, f64); 2]> {
        let indices = &self.indices_by_track[position.track.0];
        let (first_index, last_index) = (indices.first()?, indices.last()?);
        let distance = tracks[position.track.0].wrap_or_clamp(position.distance);
        let (behind, ahead) = indices
            .split_at(indices.partition_point(|&index| self.endpoints[index].distance < distance));
        // The search wraps around, as a closed track does.
        let neighbors = [behind.last().unwrap_or(last_index), ahead.first().unwrap_or(first_index)];
        Some(
            neighbors
                .map(|&index| (index, get_walk_distance(tracks, position, self.endpoints[index]))),
        )
    }

    /// Returns the cost of the shortest path from `from` to `to`, in meters, or `None` if there is
    /// no path.
    pub fn get_distance(
        &self,
        tracks: &[Track],
        from: TrackPosition,
        to: TrackPosition,
    ) -> Option<f64> {
        let mut min_cost = get_walk_distance(tracks, from, to);
        if let Some(entrances) = self.find_adjacent_endpoints(tracks, from)
            && let Some(exits) = self.find_adjacent_endpoints(tracks, to)
        {
            for (entrance_index, entrance_cost) in entrances {
                for (exit_index, exit_cost) in exits {
                    min_cost = min_cost
                        .min(entrance_cost + self.costs[entrance_index][exit_index] + exit_cost);
                }
            }
        }
        min_cost.is_finite().then_some(min_cost)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::{assert_near, format_flat_level, make_proptest_config, start_level};
    use crate::track::TrackId;

    proptest! {
        #![proptest_config(make_proptest_config(16))]

        #[test]
        fn distance_equals_minimum_over_all_pairs_of_endpoints(
            teleporters in prop::collection::vec((0..100, 0..100, any::<bool>()), 1..6),
            positions in prop::collection::vec((0..2_usize, 0.0..100.0), 8),
        ) {
            let tables = teleporters.into_iter().map(|(from, to, is_one_way)| {
                format!("[[teleporter]]\nfrom = {{ at = {from} }}\nto = {{ track = 'ring', at = {to} }}\none_way = {is_one_way}\n")
            });
            let ring = "[[track]]\nname = 'ring'\nclosed = true\npoints = [[0, 0, -9], [25, 0, -9], [25, 0, -34], [0, 0, -34]]\n";
            let simulation = start_level(&format_flat_level(&(ring.to_owned() + &tables.collect::<String>())));
            let (tracks, links) = (&simulation.static_world().tracks, &simulation.static_world().links);
            let graph = NavigationGraph::new(tracks, &Vec::from_iter(links.iter().map(|&(_, link)| link)));
            let positions = positions.into_iter().map(|(index, distance)| TrackPosition { track: TrackId(index), distance });
            for &[from, to] in Vec::from_iter(positions).array_windows() {
                let mut expected = get_walk_distance(tracks, from, to);
                for (&entry, costs) in graph.endpoints.iter().zip(&graph.costs) {
                    for (&exit, cost) in graph.endpoints.iter().zip(costs) {
                        expected = expected.min(get_walk_distance(tracks, from, entry) + cost + get_walk_distance(tracks, exit, to));
                    }
                }
                assert_near(graph.get_distance(tracks, from, to).unwrap_or(f64::MAX), expected.min(f64::MAX), 1e-9);
            }
        }
    }
}
