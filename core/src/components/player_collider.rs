//! The player's collision box, with an overlap test against rapier's colliders.

use glam::{Vec2, Vec3};
use rapier3d::prelude::{Cuboid, Pose};

use super::player_dimensions::HALF_WIDTH;
use crate::physics::{PlacedCollider, intersects_collider};
use crate::track::TrackFrame;

/// The gap kept between the player's box and any solid, in meters. It lets the player slide along
/// solids that are flush only to within rounding errors.
pub(crate) const SKIN_WIDTH: f64 = 0.01;
/// Half of the box's size along the track and across it, in meters.
pub(crate) const FOOTPRINT_HALF_EXTENTS: Vec2 = Vec2::new((HALF_WIDTH - SKIN_WIDTH) as f32, 0.25);

/// The player's collision box at one pose.
pub struct PlayerCollider {
    /// The box.
    pub shape: Cuboid,
    /// The pose of the box's center.
    pub pose: Pose,
}

/// Builds the player's box at `frame`, with its base at the world height `base_height`.
pub fn build_player_collider(
    frame: &TrackFrame,
    base_height: f64,
    collider_height: f64,
) -> PlayerCollider {
    let half_height = (collider_height - SKIN_WIDTH) / 2.0;
    PlayerCollider {
        shape: Cuboid::new(Vec3::new(
            FOOTPRINT_HALF_EXTENTS.x,
            half_height as f32,
            FOOTPRINT_HALF_EXTENTS.y,
        )),
        pose: Pose::from_parts(
            frame.get_position_at_height(base_height + SKIN_WIDTH + half_height).as_vec3(),
            frame.rotation().as_quat(),
        ),
    }
}

impl PlayerCollider {
    /// Returns whether the box intersects `collider`.
    pub fn overlaps<'a>(&self, collider: impl Into<PlacedCollider<'a>>) -> bool {
        intersects_collider(&self.pose, &self.shape, collider)
    }
}
