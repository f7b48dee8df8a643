//! Procedural placement of decorative props, behind the track and clear of gameplay objects.

use std::collections::HashSet;

use glam::{IVec2, Vec2, Vec3, Vec3Swizzles};
use teeter_core::view::{Pose, Scenery, Shape};
use teeter_core::{Track, TrackRange};

use super::props::{Prop, PropKind};
use crate::decoration_rng::DecorationRng;
use crate::style::Style;

/// A sparse grid of occupied cells in the XZ plane.
struct PlacementGrid {
    cells: HashSet<IVec2>,
    cell_size: f32,
}

impl PlacementGrid {
    fn new(cell_size: f32, points: impl Iterator<Item = Vec3>) -> Self {
        Self {
            cells: points.map(|point| (point.xz() / cell_size).round().as_ivec2()).collect(),
            cell_size,
        }
    }

    fn is_clear(&self, center: Vec3, radius: f32) -> bool {
        let (center_cell, cell_radius) = (
            (center.xz() / self.cell_size).round().as_ivec2(),
            (radius / self.cell_size).ceil() as i32,
        );
        let mut cells = (-cell_radius..=cell_radius).flat_map(|x| {
            (-cell_radius..=cell_radius).map(move |y| center_cell + IVec2::new(x, y))
        });
        !cells.any(|cell| {
            (cell.as_vec2() * self.cell_size).distance(center.xz()) <= radius
                && self.cells.contains(&cell)
        })
    }
}

fn sample_track_positions(
    track: &Track,
    range: TrackRange,
    step: f64,
) -> impl Iterator<Item = Vec3> {
    (0..=(range.length() / step) as u32)
        .map(move |index| track.get_frame(range.from + f64::from(index) * step).position.as_vec3())
}

/// Returns one jittered track distance per `spacing` meters of `range`, at least `margin` from its
/// ends, each with a random generator. The seeds depend on absolute distance, so resizing `range`
/// does not move the props.
fn sample_jittered_distances(
    stream_name: &'static str,
    range: TrackRange,
    spacing: f64,
    margin: f64,
) -> impl Iterator<Item = (f64, DecorationRng)> {
    ((range.from / spacing) as i64..=(range.to / spacing) as i64).filter_map(move |index| {
        let mut rng = DecorationRng::new(stream_name, index + ((range.track.0 as i64) << 32));
        let distance = (index as f64 + f64::from(rng.sample_range(0.15, 0.85))) * spacing;
        (distance > range.from + margin && distance < range.to - margin).then_some((distance, rng))
    })
}

/// Returns the pose at `offset` in the track's local frame at `distance`.
fn get_track_relative_pose(track: &Track, distance: f64, offset: Vec3) -> Pose {
    let frame = track.get_frame(distance);
    Pose::from_parts(frame.position.as_vec3(), frame.rotation().as_quat())
        * Pose::from_translation(offset)
}

/// Returns the level's props. The result is deterministic.
pub(super) fn scatter_props(scenery: &Scenery, style: Style, sea_level: f32) -> Vec<Prop> {
    let tracks = &scenery.tracks;
    let get_full_range = |index: usize| TrackRange {
        track: teeter_core::TrackId(index),
        from: 0.0,
        to: tracks[index].length(),
    };
    let track_grid = PlacementGrid::new(
        1.0,
        tracks
            .iter()
            .enumerate()
            .flat_map(|(index, track)| sample_track_positions(track, get_full_range(index), 1.0)),
    );
    let object_points = scenery.items.iter().flat_map(|item| match item.shape {
        Shape::Primitive(_, size) => (0..=(size.x * 2.0).ceil() as u32)
            .map(|step| item.pose * (Vec3::X * (step as f32 - size.x) / 2.0))
            .collect(),
        Shape::Sculpture(ref sculpture, scale) => {
            let [min, max] = sculpture.model.bounds.map(|corner| corner.as_vec3() * scale);
            let iter_coordinates = |axis: usize| {
                (0..=(max - min)[axis] as u32).map(move |step| min[axis] + step as f32)
            };
            iter_coordinates(0)
                .flat_map(|x| iter_coordinates(2).map(move |z| item.pose * Vec3::new(x, 0.0, z)))
                .collect()
        }
        _ => Vec::new(),
    });
    let reserved_points = scenery
        .reserved_ranges
        .iter()
        .flat_map(|&range| sample_track_positions(&tracks[range.track.0], range, 0.5));
    let object_grid = PlacementGrid::new(0.5, object_points.chain(reserved_points));

    let mut props = Vec::new();
    for &(range, width) in &scenery.decoration_ranges {
        let track = &tracks[range.track.0];
        // The string "verge" seeds the random layout, so renaming it would move the props.
        for (distance, mut rng) in sample_jittered_distances("verge", range, 1.7, 0.6) {
            let pose = get_track_relative_pose(track, distance, Vec3::Z * (0.22 - width / 2.0));
            if track.get_frame(distance).tangent.y.abs() < 0.4
                && object_grid.is_clear(pose.translation, width / 2.0 + 0.5)
                && rng.sample_bool(0.8)
            {
                props.push(Prop { kind: PropKind::Roadside, pose, rng });
            }
        }
        // The 4.5 m margin keeps outcrops (pillars behind the track) away from gaps, where players
        // could mistake them for platforms.
        for (distance, mut rng) in sample_jittered_distances("outcrop", range, 10.0, 4.5) {
            let radius = rng.sample_range(1.5, 2.5);
            let pose = get_track_relative_pose(
                track,
                distance,
                Vec3::new(
                    0.0,
                    rng.sample_range(-0.7, 0.35),
                    -width / 2.0 - radius - rng.sample_range(1.0, 3.0),
                ),
            );
            // Skip tight bends, where the space behind the track may be the inside of a tower.
            let is_straight = track
                .get_frame(distance - 5.0)
                .heading
                .dot(track.get_frame(distance + 5.0).heading)
                > 0.8;
            if rng.sample_bool(0.85)
                && is_straight
                && object_grid.is_clear(pose.translation, radius + 0.5)
                && track_grid.is_clear(pose.translation, radius + width / 2.0 + 0.3)
            {
                props.push(Prop {
                    kind: PropKind::Outcrop { radius, height: pose.translation.y - sea_level },
                    pose,
                    rng,
                });
            }
        }
        for (distance, direction) in [(0.0, -1.0), (track.length(), 1.0)]
            .into_iter()
            .filter(|end| !track.is_closed() && (end.0 == range.from || end.0 == range.to))
        {
            props.push(Prop {
                kind: PropKind::Barrier { width },
                pose: get_track_relative_pose(track, distance, Vec3::X * direction * 0.55),
                rng: DecorationRng::new("barrier", 0),
            });
        }
    }
    if style == Style::Diorama {
        props.extend(scatter_islands(tracks, sea_level, &track_grid));
    }
    props
}

/// Places outcrops and boats in the cells of a coarse grid. A cell is used only if, as seen from
/// the camera, it is behind a track and in front of none.
fn scatter_islands(tracks: &[Track], sea_level: f32, track_grid: &PlacementGrid) -> Vec<Prop> {
    const CELL_SIZE: f32 = 15.0;
    let get_cells_at_offsets = |offsets: &'static [f32]| -> HashSet<IVec2> {
        // Sample every 8 m. An open track is extrapolated beyond its ends.
        let samples = tracks.iter().flat_map(|track| {
            (-4..=(track.length() / 8.0) as i32 + 10)
                .map(move |step| (track, f64::from(step) * 8.0))
        });
        let points = samples.flat_map(|(track, distance)| {
            offsets.iter().map(move |&lateral_offset| {
                get_track_relative_pose(
                    track,
                    distance,
                    Vec3::new(
                        (distance - track.wrap_or_clamp(distance)) as f32
                            * f32::from(!track.is_closed()),
                        0.0,
                        lateral_offset,
                    ),
                )
            })
        });
        points.map(|pose| (pose.translation.xz() / CELL_SIZE).round().as_ivec2()).collect()
    };
    // A negative lateral offset, in meters, is behind the track.
    let mut background_cells: Vec<_> = get_cells_at_offsets(&[-22.0, -32.0, -42.0, -52.0])
        .difference(&get_cells_at_offsets(&[-4.0, 2.0, 10.0, 18.0]))
        .copied()
        .collect();
    background_cells.sort_by_key(|cell| cell.to_array());
    let create_island = |cell: IVec2| {
        let mut rng = DecorationRng::new("island", i64::from(cell.x) << 32 ^ i64::from(cell.y));
        let position = cell.as_vec2() * CELL_SIZE
            + Vec2::new(rng.sample_range(-4.5, 4.5), rng.sample_range(-4.5, 4.5));
        let (radius, height) = (rng.sample_range(1.6, 3.6), rng.sample_range(1.2, 6.0));
        let pose = Pose::translation(position.x, sea_level + height, position.y);
        let kind = if rng.sample_bool(0.22) {
            PropKind::Boat { height }
        } else {
            PropKind::Outcrop { radius, height }
        };
        (rng.sample_bool(0.42) && track_grid.is_clear(pose.translation, radius + 8.0))
            .then_some(Prop { kind, pose, rng })
    };
    background_cells.into_iter().filter_map(create_island).collect()
}
