//! The ground under the tracks: the ranges that it covers, its meshes and its colliders.

mod cut;
#[cfg(test)]
mod tests;
mod track_terrain;

use glam::{DVec2, DVec3, Vec3};
use rapier3d::prelude::ColliderBuilder;

pub use cut::TerrainCut;
pub use track_terrain::TrackTerrain;
use track_terrain::get_side_vector;

use crate::level::TrackDefinition;
use crate::math::Pose;
use crate::physics::{GroundCollider, GroundProfile, Layer, cuboid};
use crate::track::{Track, TrackPoint, TrackRange};

/// How far the bottom of the ground is below the lowest track, in meters.
pub const BASE_DEPTH: f64 = 10.0;

/// The terrain data that mechanics may modify before the ground is built.
pub struct TerrainBuilder<'a> {
    /// The run's seed.
    pub seed: u64,
    /// The tracks as the level defines them.
    pub definitions: &'a [TrackDefinition],
    /// The tracks' curves, whose heights a mechanic may displace.
    pub tracks: Vec<Track>,
    /// The ranges in which no ordinary ground is built.
    pub cuts: Vec<TerrainCut>,
}

/// Builds the floor collider of `range`. `has_walls` selects whether a wall extends down from its
/// start and from its end.
pub fn build_ground_collider(
    track: &Track,
    range: TrackRange,
    definition: &TrackDefinition,
    has_walls: [bool; 2],
) -> GroundCollider {
    const MAX_WALL_DEPTH: f64 = 6.0;
    let wall_depth = definition.thickness.unwrap_or(MAX_WALL_DEPTH).min(MAX_WALL_DEPTH);
    let floor_edges = build_floor_edges(track, range, definition.width);
    let build_wall_bottom_edge = |index: usize| {
        let (profile_point, ends) = floor_edges[index];
        (profile_point - DVec2::Y * wall_depth, ends.map(|point| point - DVec3::Y * wall_depth))
    };
    let (points, strip_edges): (Vec<_>, Vec<_>) = has_walls[0]
        .then(|| build_wall_bottom_edge(0))
        .into_iter()
        .chain(floor_edges.iter().copied())
        .chain(has_walls[1].then(|| build_wall_bottom_edge(floor_edges.len() - 1)))
        .unzip();
    // The vertices are relative to the track's start, so that translating the level does not round
    // them differently.
    let origin = track.get_position(0.0).as_vec3();
    let vertices: Vec<_> = strip_edges
        .into_iter()
        .flatten()
        .map(|point| (point - origin.as_dvec3()).as_vec3())
        .collect();
    let triangulate_quad = |first_index: u32| {
        [
            [first_index, first_index + 1, first_index + 3],
            [first_index, first_index + 3, first_index + 2],
        ]
    };
    let triangles = (0..vertices.len() as u32 - 2).step_by(2).flat_map(triangulate_quad).collect();
    let mesh = ColliderBuilder::trimesh(vertices, triangles)
        .expect("a ground mesh must have at least two triangles");
    GroundCollider {
        mesh: mesh.friction(0.9).translation(origin),
        profile: GroundProfile { track: range.track, points },
    }
}

/// Returns the edges that cross the floor of `range`, in order: each one's horizontal distance and
/// height, and its two ends. The floor has a constant slope between two consecutive edges.
fn build_floor_edges(track: &Track, range: TrackRange, width: f64) -> Vec<(DVec2, [DVec3; 2])> {
    /// The spacing of the edges on a long span, in meters. Queries on long, thin triangles are
    /// imprecise.
    const EDGE_SPACING: f64 = 16.0;
    /// No edge is added within this distance of a span's ends, in meters.
    const END_MARGIN: f64 = 4.0;
    /// The limits on the length of a corner's edge, as multiples of `width`.
    const MITER_SCALE_RANGE: [f64; 2] = [0.3, 3.0];
    let span_ends = track.sample_distances(range.from, range.to, f64::MAX);
    // The added edges are at multiples of `EDGE_SPACING`, so they do not move if a distant gap
    // changes the ends of `range`.
    let subdivide_span = |&[from, to]: &[f64; 2]| {
        let [first_index, last_index] = [from + END_MARGIN, to - END_MARGIN]
            .map(|distance| (distance / EDGE_SPACING).floor() as i32);
        (first_index + 1..=last_index).map(|index| f64::from(index) * EDGE_SPACING).chain([to])
    };
    let distances: Vec<_> = [range.from]
        .into_iter()
        .chain(span_ends.array_windows().flat_map(subdivide_span))
        .collect();
    let build_edge = |(index, &distance): (usize, &f64)| {
        let (frame, bisector) = (track.get_frame(distance), get_side_vector(track, distance));
        // A corner's edge bisects the corner, as in a miter joint. It is shortened if it would
        // cross a neighboring edge, which would fold the floor over.
        let neighbors =
            [index.wrapping_sub(1), index + 1].into_iter().filter_map(|index| distances.get(index));
        let clearance =
            neighbors.map(|neighbor| (neighbor - distance).abs()).fold(f64::MAX, f64::min);
        let max_scale = clearance / (width * bisector.dot(frame.heading).abs());
        let scale = bisector
            .dot(frame.side())
            .recip()
            .min(max_scale)
            .clamp(MITER_SCALE_RANGE[0], MITER_SCALE_RANGE[1]);
        let ends = [-0.5, 0.5].map(|fraction| frame.position + bisector * scale * width * fraction);
        (DVec2::new(track.get_horizontal_distance(distance), frame.position.y), ends)
    };
    distances.iter().enumerate().map(build_edge).collect()
}

/// Builds an invisible wall across each end of an open track.
pub(crate) fn build_end_colliders(track: &Track) -> impl Iterator<Item = ColliderBuilder> {
    const SIZE: Vec3 = Vec3::new(1.0, 8.0, 1.0);
    let build_wall = |(distance, direction): (f64, f32)| {
        let end_pose = TrackPoint { distance, ..TrackPoint::default() }.get_world_pose(track);
        Layer::TrackEnd.assign(
            cuboid(SIZE).position(
                end_pose * Pose::translation(direction * SIZE.x / 2.0, SIZE.y / 2.0 - 1.0, 0.0),
            ),
            None,
        )
    };
    [(0.0, -1.0), (track.length(), 1.0)].into_iter().filter(|_| !track.is_closed()).map(build_wall)
}
