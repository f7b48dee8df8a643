//! The spatial queries that the awake set and the sleeping set share.

use rapier3d::parry::bounding_volume::BoundingVolume;
use rapier3d::parry::partitioning::Bvh;
use rapier3d::prelude::{Aabb, Collider, Ray};

use super::dynamic_body::DynamicBody;

/// Dynamic bodies that are indexed by a BVH, whose leaves contain their swept bounds.
pub(super) trait BodySet {
    fn is_empty(&self) -> bool;

    fn get_bvh(&self) -> &Bvh;

    fn get_leaf_body(&self, leaf: u32) -> &DynamicBody;

    /// Calls `visit` with the bodies whose swept bounds intersect `bounds`, in unspecified order.
    fn for_each_in_bounds<'a>(&'a self, bounds: &Aabb, visit: impl FnMut(&'a DynamicBody)) {
        if !self.is_empty() {
            let bodies = self.get_bvh().intersect_aabb(bounds).map(|leaf| self.get_leaf_body(leaf));
            bodies.filter(|body| body.swept_bounds.intersects(bounds)).for_each(visit);
        }
    }

    /// Returns the smallest distance that `cast_against` returns for the colliders along `ray`.
    fn cast_ray(
        &self,
        ray: &Ray,
        max_distance: f32,
        cast_against: impl Fn(&Collider) -> Option<f32>,
    ) -> Option<f32> {
        let cast_against_leaf = |leaf, _| cast_against(&self.get_leaf_body(leaf).collider);
        self.get_bvh().cast_ray(ray, max_distance, cast_against_leaf).map(|(_, distance)| distance)
    }
}
