//! Chooses the vertical scanlines at which a sculpture is sampled for collision.
//!
//! A row is a sequence of evenly spaced scanlines. A stationary sculpture has rows along each
//! track. A moving one is divided into parallel vertical layers at its rest pose, with one row
//! each, and the resulting colliders move rigidly with it.

use std::collections::BTreeSet;

use teeter_sculpt::{SdfModel, VoxelGrid};

use crate::prelude::*;

/// Scanline spacing in meters. It is reduced to the voxel size if that is smaller, and then
/// increased if the sculpture would need more than `MAX_SCANLINES`.
const SCANLINE_SPACING: f64 = 0.04;
const MAX_SCANLINES: f64 = 1000.0;
/// How far a stationary sculpture's colliders extend to each side of the track, in meters.
pub(super) const MAX_HALF_DEPTH: f32 = 0.5;
/// The thickness of a moving sculpture's layer, in meters.
const LAYER_DEPTH: f64 = 0.6;

/// The placement of a sculpture, and the resolution at which it is sampled.
pub(super) struct ScanGrid {
    /// The sculpture's rest pose.
    pub pose: Pose,
    pub scale: f32,
    /// The center of the sculpture's bounding sphere at the rest pose.
    pub center: DVec3,
    /// The radius of that sphere, in meters.
    pub radius: f64,
    /// The shortest side of a voxel, in model space.
    pub voxel_size: f32,
    /// The distance between adjacent scanlines, in meters.
    pub spacing: f64,
    /// How far a collider extends to each side of its row of scanlines, in meters.
    pub half_depth: f32,
    /// For a moving sculpture, the frame of each layer's middle scanline.
    layers: Option<Vec<TrackFrame>>,
}

impl ScanGrid {
    /// Creates the grid for a sculpture with the bounds of `model`. If `is_mutable`, its colliders
    /// are rebuilt during play, so to save time the spacing is not reduced to the voxel size.
    pub fn new(
        model: &SdfModel,
        scale: f32,
        is_mutable: bool,
        motion: &KinematicMotion,
        placement: &PosePlacement,
        context: &LoadContext,
    ) -> Self {
        let (grid, pose) = (VoxelGrid::from_model(model), placement.pose);
        let center = (pose * ((grid.origin + grid.get_size() / 2.0) * scale)).as_dvec3();
        let radius = grid.get_size().as_dvec3().length() / 2.0 * f64::from(scale);
        let voxel_size = grid.voxel_size.min_element();
        let max_spacing = if is_mutable { f64::MAX } else { f64::from(voxel_size * scale) };
        let spacing = SCANLINE_SPACING.min(max_spacing).max(2.0 * radius / MAX_SCANLINES);
        let layers = (!motion.is_stationary())
            .then(|| select_layers(center, radius, motion, placement, context));
        let half_depth = if layers.is_some() { LAYER_DEPTH as f32 / 2.0 } else { MAX_HALF_DEPTH };
        Self { pose, scale, center, radius, voxel_size, spacing, half_depth, layers }
    }

    /// Returns approximately how many scanlines [`Self::list_rows`] returns.
    pub fn estimate_scanline_count(&self, context: &LoadContext) -> f64 {
        // `sample_distances_near` yields one sample per 0.5 m of track.
        let get_length = |track: &Track| {
            track.sample_distances_near(self.center, self.radius).count() as f64 * 0.5
        };
        let length = match &self.layers {
            Some(layers) => layers.len() as f64 * 2.0 * self.radius,
            None => context.iter_tracks().map(get_length).sum(),
        };
        length / self.spacing
    }

    /// Returns each row of consecutive scanlines that crosses the bounding sphere.
    pub fn list_rows(&self, context: &LoadContext) -> Vec<Vec<TrackFrame>> {
        let Some(layers) = &self.layers else {
            return context.iter_tracks().flat_map(|track| self.list_track_rows(track)).collect();
        };
        let half_count = (self.radius / self.spacing).ceil() as i32;
        let build_row = |frame: &TrackFrame| {
            let offsets = (-half_count..=half_count).map(|index| f64::from(index) * self.spacing);
            let positions = offsets.map(|offset| frame.position + frame.heading * offset);
            positions.map(|position| TrackFrame { position, ..*frame }).collect()
        };
        layers.iter().map(build_row).collect()
    }

    /// Returns the rows along `track`. Each ends with its first scanline outside the bounding sphere.
    fn list_track_rows(&self, track: &Track) -> Vec<Vec<TrackFrame>> {
        let length = track.horizontal_length();
        let (mut rows, mut row, mut scanline) = (Vec::new(), Vec::new(), 0);
        while scanline <= (length / self.spacing).ceil() as usize {
            let distance = track.get_track_distance((scanline as f64 * self.spacing).min(length));
            let frame = track.get_frame(distance);
            let clearance = (frame.position - self.center).with_y(0.0).length() - self.radius;
            if clearance < 0.0 || !row.is_empty() {
                row.push(frame);
                rows.extend((clearance >= 0.0).then(|| std::mem::take(&mut row)));
            }
            // Outside the bounding sphere, skip the scanlines that cannot reach it.
            scanline += ((clearance / self.spacing) as usize).max(1);
        }
        rows.extend((!row.is_empty()).then_some(row));
        rows
    }
}

/// Divides the bounding sphere with `center` and `radius` into layers, and returns those that
/// `motion` can bring onto a track. The layers are parallel to the track at `placement`, and layer
/// 0 is centered on that track.
fn select_layers(
    center: DVec3,
    radius: f64,
    motion: &KinematicMotion,
    placement: &PosePlacement,
    context: &LoadContext,
) -> Vec<TrackFrame> {
    let TrackConstraint { track, distance } = context.find_track_constraint(placement);
    let frame = context.get_track(track).get_frame(distance);
    let get_depth = |point: DVec3| (point - frame.position).dot(frame.side());
    let to_layer_index = |depth: f64| (depth / LAYER_DEPTH).round() as i64;
    let center_depth = get_depth(center);
    let all_indices = to_layer_index(center_depth - radius)..=to_layer_index(center_depth + radius);
    let indices: BTreeSet<_> = if motion.is_planar(frame.side()) {
        let (motion_center, motion_radius, _) =
            motion.compute_motion_limits(radius + center.distance(placement.position()), 0);
        let track_points = context.iter_tracks().flat_map(|track| {
            let distances = track.sample_distances_near(motion_center, motion_radius);
            distances.map(|distance| track.get_position(distance))
        });
        let indices = track_points.map(get_depth).map(to_layer_index);
        indices.filter(|index| all_indices.contains(index)).collect()
    } else {
        all_indices.collect()
    };
    let build_layer = |index: i64| TrackFrame {
        position: center + frame.side() * (index as f64 * LAYER_DEPTH - center_depth),
        ..frame
    };
    indices.into_iter().map(build_layer).collect()
}
