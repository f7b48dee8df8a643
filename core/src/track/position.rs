//! Positions on a track.

use glam::{DVec3, Vec3};
use serde::Serialize;

use super::{Track, TrackId, TrackRange};
use crate::math::Pose;

/// A position in track coordinates, without a height.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TrackPosition {
    /// The track.
    pub track: TrackId,
    /// The distance along `track`, in meters.
    pub distance: f64,
}

/// A position in track coordinates, with a height.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct TrackPoint {
    /// The track.
    pub track: TrackId,
    /// The distance along `track`, in meters.
    pub distance: f64,
    /// The height above the track, in meters.
    pub height: f64,
}

impl TrackPoint {
    /// Returns the position in world space. `track` must be the curve of `self.track`.
    pub fn get_world_position(&self, track: &Track) -> DVec3 {
        track.get_position(self.distance) + DVec3::Y * self.height
    }

    /// Returns the pose at [`Self::get_world_position`] whose x axis is the track's heading.
    pub fn get_world_pose(&self, track: &Track) -> Pose {
        Pose::from_parts(
            self.get_world_position(track).as_vec3(),
            track.get_frame(self.distance).rotation().as_quat(),
        )
    }

    /// Returns the position without its height.
    pub fn to_track_position(&self) -> TrackPosition {
        TrackPosition { track: self.track, distance: self.distance }
    }

    /// Returns the zero-length track range at this point.
    pub fn to_range(&self) -> TrackRange {
        TrackRange::between(self.track, self.distance, self.distance)
    }
}

/// Keeps a dynamic body in a track's vertical plane, and records its distance along the track.
#[derive(Clone, Copy, Serialize)]
pub struct TrackConstraint {
    /// The track.
    pub track: TrackId,
    /// The distance along `track`, in meters.
    pub distance: f64,
}

impl TrackConstraint {
    /// Projects `point` horizontally onto the same track. The iteration starts at the current
    /// distance, so it stays on the same loop of a track that passes over itself.
    pub fn project(self, tracks: &[Track], point: DVec3) -> Self {
        const ITERATION_COUNT: usize = 24;
        let track = &tracks[self.track.0];
        let distance = (0..ITERATION_COUNT).fold(self.distance, |distance, _| {
            let frame = track.get_frame(distance);
            let horizontal_distance = track.get_horizontal_distance(distance)
                + (point - frame.position).dot(frame.heading);
            track.wrap_or_clamp(track.get_track_distance(horizontal_distance))
        });
        Self { distance, ..self }
    }

    /// Returns the center pose of a box of `size` whose base is at `base_pose`, moved into the
    /// track's plane and raised clear of any slope.
    pub fn get_resting_pose(self, tracks: &[Track], base_pose: Pose, size: Vec3) -> Pose {
        let frame = tracks[self.track.0].get_frame(self.distance);
        let forward_offset = (base_pose.translation.as_dvec3() - frame.position).dot(frame.heading);
        let center = (frame.get_position_at_height(base_pose.translation.y.into())
            + frame.heading * forward_offset)
            .as_vec3();
        let center_height = (size.y + size.x * frame.tangent.y.abs() as f32) / 2.0;
        Pose::from_parts(center + Vec3::Y * center_height, base_pose.rotation)
    }
}
