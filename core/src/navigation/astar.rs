//! A* search over a small graph. It finds the player's respawn path to a checkpoint, and the paths
//! of watchmen (the patrolling enemies of `[[ghost]]` tables).

use glam::DVec3;

/// Costs are summed as integer nanometers, so that they are exact and totally ordered.
const UNITS_PER_METER: f64 = 1e9;

/// A directed edge between two node indices, with a cost in meters.
#[derive(Clone, Copy, Debug)]
pub(super) struct Edge {
    pub from: usize,
    pub to: usize,
    pub cost: f64,
}

/// Returns the nodes of the cheapest path from `start` to `goal` inclusive, and its cost in meters.
/// `positions` holds each node's world position. `get_walk_edges` lazily returns a node's outgoing
/// edges in addition to `edges`. None of those may cost less than its straight-line length.
pub(super) fn find_shortest_path<I: IntoIterator<Item = Edge>>(
    positions: &[DVec3],
    edges: &[Edge],
    get_walk_edges: impl Fn(usize) -> I,
    start: usize,
    goal: usize,
) -> Option<(Vec<usize>, f64)> {
    let get_successors = |&node: &usize| {
        let edges = edges.iter().copied().filter(move |edge| edge.from == node);
        (edges.chain(get_walk_edges(node)))
            .map(|edge| (edge.to, (edge.cost * UNITS_PER_METER).ceil() as u64))
    };
    let get_distance = |from: usize, to: usize| positions[from].distance(positions[to]);
    let shortcuts: Vec<_> =
        edges.iter().filter(|edge| edge.cost < get_distance(edge.from, edge.to) - 1e-9).collect();
    // A shortcut is an edge that costs less than its length. A path without shortcuts costs at
    // least the straight-line distance. Any other path must reach its first shortcut, cross it, and
    // get from its last shortcut to the goal. The heuristic is the minimum of both bounds.
    // Straight-line distance alone would overestimate, and A* could miss a teleporter.
    let min_exit_distance =
        shortcuts.iter().map(|edge| get_distance(edge.to, goal)).fold(f64::INFINITY, f64::min);
    let heuristic = |&node: &usize| {
        let shortcut_estimates = shortcuts
            .iter()
            .map(|edge| get_distance(node, edge.from) + edge.cost + min_exit_distance);
        (shortcut_estimates.fold(get_distance(node, goal), f64::min) * UNITS_PER_METER) as u64
    };
    let (path, cost) =
        pathfinding::directed::astar::astar(&start, get_successors, heuristic, |&node| {
            node == goal
        })?;
    Some((path, cost as f64 / UNITS_PER_METER))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::{assert_near, make_proptest_config};

    /// Returns the cost of every node by Dijkstra's algorithm, as a reference that shares no code
    /// with the search.
    fn run_dijkstra(node_count: usize, edges: &[Edge], start: usize) -> Vec<f64> {
        let (mut costs, mut open_nodes) =
            (vec![f64::INFINITY; node_count], Vec::from_iter(0..node_count));
        costs[start] = 0.0;
        while !open_nodes.is_empty() {
            open_nodes.sort_by(|&left, &right| costs[right].total_cmp(&costs[left]));
            let nearest = open_nodes.pop().unwrap();
            for edge in edges.iter().filter(|edge| edge.from == nearest) {
                costs[edge.to] = costs[edge.to].min(costs[nearest] + edge.cost);
            }
        }
        costs
    }

    #[test]
    fn path_leads_away_from_goal_to_reach_teleporter() {
        let positions = [0.0, -5.0, 98.0, 100.0].map(|x| DVec3::X * x);
        let edges = [(0, 3, 100.0), (0, 1, 5.0), (1, 2, 3.0), (2, 3, 2.0)];
        let edges = edges.map(|(from, to, cost)| Edge { from, to, cost });
        assert_eq!(
            find_shortest_path(&positions, &edges, |_| [], 0, 3),
            Some((vec![0, 1, 2, 3], 10.0))
        );
        assert_eq!(find_shortest_path(&positions, &edges, |_| [], 3, 0), None);
        assert_eq!(find_shortest_path(&positions, &edges, |_| [], 2, 2), Some((vec![2], 0.0)));
    }

    /// The map and the lengths are from Nathan Sturtevant's Moving AI benchmarks.
    #[test]
    fn path_lengths_match_published_benchmark() {
        let directory = concat!(env!("CARGO_MANIFEST_DIR"), "/../../shared/cases/routes");
        let read_file = |name: &str| std::fs::read_to_string(format!("{directory}/{name}"));
        let Ok(map) = read_file("arena.map") else {
            return eprintln!("skipped: there is no arena.map in {directory}");
        };
        let rows: Vec<_> = map.lines().skip(4).map(str::as_bytes).collect();
        let width = rows[0].len();
        let is_passable =
            |x: usize, y: usize| rows.get(y).and_then(|row| row.get(x)) == Some(&b'.');
        let iter_cells = || (0..rows.len()).flat_map(|y| (0..width).map(move |x| (x, y)));
        let positions: Vec<_> =
            iter_cells().map(|(x, y)| DVec3::new(x as f64, y as f64, 0.0)).collect();
        let mut edges = Vec::new();
        for (x, y) in iter_cells().filter(|&(x, y)| is_passable(x, y)) {
            for (dx, dy) in (-1..=1).flat_map(|dx| (-1..=1).map(move |dy| (dx, dy))) {
                let (to_x, to_y) = (x.wrapping_add_signed(dx), y.wrapping_add_signed(dy));
                if is_passable(to_x, to_y) && is_passable(to_x, y) && is_passable(x, to_y) {
                    let (from, to) = (y * width + x, to_y * width + to_x);
                    edges.push(Edge { from, to, cost: positions[from].distance(positions[to]) });
                }
            }
        }
        let cases = read_file("arena.map.scen").unwrap();
        assert_eq!(cases.lines().skip(1).count(), 160);
        for case in cases.lines().skip(1) {
            let fields: Vec<f64> =
                case.split('\t').skip(4).map(|field| field.parse().unwrap()).collect();
            let [start, goal] = [0, 2]
                .map(|x_index| fields[x_index + 1] as usize * width + fields[x_index] as usize);
            assert_near(
                find_shortest_path(&positions, &edges, |_| [], start, goal).unwrap().1,
                fields[4],
                1e-4,
            );
        }
    }

    proptest! {
        #![proptest_config(make_proptest_config(300))]

        #[test]
        fn costs_match_dijkstra_on_graphs_with_teleporters(
            positions in prop::collection::vec(prop::array::uniform3(-80.0..80.0_f64), 14),
            edges in prop::collection::vec((0..14_usize, 0..14_usize, 1.0..1.5_f64, 0..5_u8), 10..60),
        ) {
            let positions: Vec<_> = positions.into_iter().map(DVec3::from).collect();
            let edges: Vec<_> = edges.into_iter().map(|(from, to, detour_factor, edge_kind)| {
                // One edge in five is a teleport.
                let cost = detour_factor * if edge_kind == 0 { 3.0 } else { positions[from].distance(positions[to]) };
                Edge { from, to, cost }
            }).collect();
            for (goal, expected) in run_dijkstra(positions.len(), &edges, 0).into_iter().enumerate() {
                let actual = find_shortest_path(&positions, &edges, |_| [], 0, goal).map_or(f64::INFINITY, |result| result.1);
                prop_assert!(actual == expected || (actual - expected).abs() < 1e-6, "the cost is {actual}; expected {expected}");
            }
        }
    }
}
