//! Paths made of track segments and links, which scripted moves and watchmen follow.

use glam::DVec3;
use serde::Serialize;

use super::NavigationLink;
use super::astar::{Edge, find_shortest_path};
use crate::track::{Track, TrackPoint};

/// The maximum length that a link adds to a path, in meters, which limits the duration of a
/// teleport.
const MAX_LINK_LENGTH: f64 = 20.0;

/// One track move or link crossing of a [`Path`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub enum PathSegment {
    /// A move along a track from a start point, by a signed distance in meters.
    Track(TrackPoint, f64),
    /// A move across a link, from its first end to its second.
    Link(NavigationLink),
}

/// A non-empty list of segments, each of which starts where the previous one ends.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Path(pub Vec<PathSegment>);

/// A point on a [`Path`].
pub struct PathPoint {
    /// The point on the current track, or the exit of the current link. Its height is 0.
    pub track_point: TrackPoint,
    /// The world-space offset from `track_point` to the point on the path.
    pub offset: DVec3,
    /// Whether the point is strictly inside a teleport.
    pub is_teleporting: bool,
}

impl PathSegment {
    /// Returns the length in meters. A link counts as at most 20 meters.
    pub fn get_length(&self, tracks: &[Track]) -> f64 {
        match self {
            Self::Track(_, signed_distance) => signed_distance.abs(),
            Self::Link(link) => link.get_length(tracks).min(MAX_LINK_LENGTH),
        }
    }

    /// Returns the point at `fraction` of the segment's length.
    pub fn get_point_at(&self, tracks: &[Track], fraction: f64) -> PathPoint {
        match *self {
            Self::Track(from, signed_distance) => {
                let distance =
                    tracks[from.track.0].wrap_or_clamp(from.distance + signed_distance * fraction);
                let track_point = TrackPoint { distance, height: 0.0, ..from };
                PathPoint { track_point, offset: DVec3::ZERO, is_teleporting: false }
            }
            Self::Link(NavigationLink { ends, is_teleport, .. }) => {
                let [from, to] = ends.map(|end| tracks[end.track.0].get_position(end.distance));
                PathPoint {
                    track_point: TrackPoint { height: 0.0, ..ends[1] },
                    offset: (from - to) * (1.0 - fraction),
                    is_teleporting: is_teleport && fraction > 0.0 && fraction < 1.0,
                }
            }
        }
    }
}

impl Path {
    /// Returns the cheapest path from `from` to `to`, if there is one. `get_walk_distance` returns
    /// the signed distance along a track between two points, or `None` if that route cannot be
    /// walked.
    pub fn find_shortest(
        tracks: &[Track],
        links: impl Iterator<Item = NavigationLink>,
        get_walk_distance: impl Fn(TrackPoint, TrackPoint) -> Option<f64>,
        from: TrackPoint,
        to: TrackPoint,
    ) -> Option<Self> {
        // Nodes 0 and 1 are `from` and `to`. Link `i` leads from node `2 * i + 2` to `2 * i + 3`.
        let links = Vec::from_iter(links.flat_map(NavigationLink::iter_directions));
        let nodes =
            &Vec::from_iter([from, to].into_iter().chain(links.iter().flat_map(|link| link.ends)));
        let link_edges = Vec::from_iter(links.iter().enumerate().map(|(index, link)| Edge {
            from: 2 * index + 2,
            to: 2 * index + 3,
            cost: link.get_cost(tracks),
        }));
        let positions = Vec::from_iter(
            nodes.iter().map(|point| tracks[point.track.0].get_position(point.distance)),
        );
        let find_walk = |from: usize, to: usize| get_walk_distance(nodes[from], nodes[to]);
        let get_walk_edges = |from: usize| {
            (0..nodes.len())
                .filter_map(move |to| Some(Edge { from, to, cost: find_walk(from, to)?.abs() }))
        };
        let (node_indices, _) = find_shortest_path(&positions, &link_edges, get_walk_edges, 0, 1)?;
        let get_cheapest_segment = |&[from, to]: &[usize; 2]| {
            let link = (link_edges.iter().zip(&links))
                .find(|(edge, _)| [edge.from, edge.to] == [from, to])
                .map(|(edge, &link)| (edge.cost, PathSegment::Link(link)));
            let walk = find_walk(from, to)
                .map(|distance| (distance.abs(), PathSegment::Track(nodes[from], distance)));
            let cheapest =
                link.into_iter().chain(walk).min_by(|left, right| left.0.total_cmp(&right.0));
            cheapest.expect("an edge must join consecutive nodes of the path").1
        };
        Some(Self(node_indices.array_windows().map(get_cheapest_segment).collect()))
    }

    /// Returns the length in meters. Each link counts as at most 20 meters.
    pub fn get_length(&self, tracks: &[Track]) -> f64 {
        self.0.iter().map(|segment| segment.get_length(tracks)).sum()
    }

    /// Returns the point `distance` meters along the path, or its end if the path is shorter.
    pub fn get_point_at(&self, tracks: &[Track], mut distance: f64) -> PathPoint {
        for segment in &self.0 {
            let length = segment.get_length(tracks);
            if distance < length {
                return segment.get_point_at(tracks, distance / length);
            }
            distance -= length;
        }
        self.0.last().expect("a path must have at least one segment").get_point_at(tracks, 1.0)
    }
}
