//! The result type of collider queries: a borrowed shape with its world-space pose and its owner.

use rapier3d::prelude::{Aabb, Collider, Cuboid, Pose, Ray, Shape};
use teeter_ecs::Entity;

use super::layer::decode_owner;

/// A collider at its pose in world space.
#[derive(Clone, Copy)]
pub struct PlacedCollider<'a> {
    /// The geometry, relative to `pose`.
    pub shape: &'a dyn Shape,
    /// The position and orientation.
    pub pose: Pose,
    /// The coefficient of friction.
    pub friction: f32,
    /// The entity that the collider belongs to. Permanent ground has none.
    pub owner: Option<Entity>,
}

impl<'a> From<&'a Collider> for PlacedCollider<'a> {
    #[inline]
    fn from(collider: &'a Collider) -> Self {
        Self {
            shape: collider.shape(),
            pose: *collider.position(),
            friction: collider.friction(),
            owner: decode_owner(collider.user_data),
        }
    }
}

impl PlacedCollider<'_> {
    /// Returns the bounds in world space.
    pub fn compute_aabb(&self) -> Aabb {
        self.shape.compute_aabb(&self.pose)
    }

    /// Returns the distance along `ray` to the collider, if it is at most `max_distance`. It is 0 if
    /// the ray starts inside.
    pub fn cast_ray(&self, ray: &Ray, max_distance: f32) -> Option<f32> {
        self.shape.cast_ray(&self.pose, ray, max_distance, true)
    }
}

/// Returns whether `shape` at `pose` intersects `collider`.
pub fn intersects_collider<'a>(
    pose: &Pose,
    shape: &Cuboid,
    collider: impl Into<PlacedCollider<'a>>,
) -> bool {
    let collider = collider.into();
    rapier3d::parry::query::intersection_test(pose, shape, &collider.pose, collider.shape)
        .is_ok_and(|intersection| intersection.intersecting)
}
