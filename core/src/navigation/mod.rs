//! Pathfinding along a level's tracks and across the links between them.

mod astar;
mod exploration;
mod graph;
mod path;
#[cfg(test)]
mod tests;

use serde::Serialize;

pub use exploration::Exploration;
pub(crate) use graph::NavigationGraph;
pub use path::{Path, PathPoint, PathSegment};

use crate::track::{Track, TrackPoint};

/// The path cost of a teleport of any length, in meters.
const TELEPORT_COST: f64 = 3.0;

/// A connection between two track points that does not follow a track.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct NavigationLink {
    /// The entrance and the exit.
    pub ends: [TrackPoint; 2],
    /// Whether it can be crossed only from the first end.
    pub is_one_way: bool,
    /// Whether the player teleports across it, instead of visibly jumping from one end to the
    /// other.
    pub is_teleport: bool,
}

impl NavigationLink {
    /// Returns a one-way link for each direction in which `self` can be crossed.
    pub fn iter_directions(self) -> impl Iterator<Item = Self> {
        let [from, to] = self.ends;
        let directed_ends =
            [[from, to], [to, from]].into_iter().take(if self.is_one_way { 1 } else { 2 });
        directed_ends.map(move |ends| Self { ends, is_one_way: true, ..self })
    }

    /// Returns the straight-line distance between the ends, in meters.
    fn get_length(&self, tracks: &[Track]) -> f64 {
        let [from, to] = self.ends.map(|end| end.get_world_position(&tracks[end.track.0]));
        from.distance(to)
    }

    fn get_cost(&self, tracks: &[Track]) -> f64 {
        if self.is_teleport { TELEPORT_COST } else { self.get_length(tracks) }
    }
}
