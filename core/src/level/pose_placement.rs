//! [`PosePlacement`], the resolved pose of an entity.

use glam::{DQuat, DVec3};

use crate::math::Pose;
use crate::spatial::Bounds;
use crate::track::TrackId;

/// A pose, given in world space or relative to a track.
#[derive(Clone, Copy)]
pub struct PosePlacement {
    /// The pose in world space.
    pub pose: Pose,
    /// The track and the distance along it, if the pose was given relative to a track.
    pub anchor: Option<(TrackId, f64)>,
    /// The orientation of the axes that offsets use: the track frame at `anchor`, or else the world
    /// axes.
    pub frame_rotation: DQuat,
}

impl PosePlacement {
    /// Returns the position in world space.
    pub fn position(&self) -> DVec3 {
        self.pose.translation.as_dvec3()
    }

    /// Returns a cube centered on the position, with the half extent `radius`.
    pub fn get_bounds(&self, radius: f64) -> Bounds {
        Bounds::from_center(self.position(), radius)
    }
}
