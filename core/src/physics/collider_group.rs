//! The shape of a compound kinematic body: groups of convex colliders, in the body's local space.
//!
//! A shape is immutable, so snapshots share it, and moving a body writes only the body's pose. A
//! group can be built on first use, so colliders that no query reaches are never built.

use std::sync::{Arc, LazyLock};

use glam::{Mat3A, Vec3A};
use rapier3d::parry::bounding_volume::BoundingVolume;
use rapier3d::prelude::{Aabb, ColliderBuilder, Pose};

use crate::spatial::Bounds;

/// The number of colliders in a group that [`ColliderGroup::partition`] creates.
const COLLIDERS_PER_GROUP: usize = 16;

/// A collider with its bounds, both relative to its body.
type BoundedCollider = (Aabb, ColliderBuilder);
type GroupInitializer = Box<dyn FnOnce() -> Vec<BoundedCollider> + Send>;

/// Colliders that are close together, so that a query can skip them all with one test.
pub struct ColliderGroup {
    bounds: Aabb,
    colliders: LazyLock<Vec<BoundedCollider>, GroupInitializer>,
}

/// All the colliders of one body.
pub type ColliderGroups = Arc<[Arc<ColliderGroup>]>;

fn compute_collider_bounds(collider: &ColliderBuilder) -> Aabb {
    collider.shape.compute_aabb(&collider.position)
}

/// Returns the bounds of all `colliders`.
pub(super) fn compute_total_bounds(colliders: &[ColliderBuilder]) -> Aabb {
    let all_bounds = colliders.iter().map(compute_collider_bounds);
    all_bounds.fold(Aabb::new_invalid(), |union, bounds| union.merged(&bounds))
}

impl ColliderGroup {
    /// Creates a group that calls `build_colliders` when a query first reaches `bounds`. The
    /// colliders must be within `bounds`. They must not depend on when the call happens, or the
    /// simulation is not deterministic.
    pub fn new_lazy(
        bounds: Bounds,
        build_colliders: impl FnOnce() -> Vec<ColliderBuilder> + Send + 'static,
    ) -> Arc<Self> {
        let initialize = move || {
            let add_bounds = |collider| {
                let collider_bounds = compute_collider_bounds(&collider);
                debug_assert!(
                    bounds.0.contains(&collider_bounds),
                    "a collider at {collider_bounds:?} is outside its group's bounds {bounds:?}"
                );
                (collider_bounds, collider)
            };
            build_colliders().into_iter().map(add_bounds).collect()
        };
        Arc::new(Self { bounds: bounds.0, colliders: LazyLock::new(Box::new(initialize)) })
    }

    /// Divides `colliders` into groups, keeping their order.
    pub fn partition(colliders: &[ColliderBuilder]) -> ColliderGroups {
        let create_group = |colliders: &[ColliderBuilder]| {
            let (bounds, colliders) = (compute_total_bounds(colliders), colliders.to_vec());
            Self::new_lazy(Bounds(bounds), || colliders)
        };
        colliders.chunks(COLLIDERS_PER_GROUP).map(create_group).collect()
    }

    /// Returns the colliders, and builds them if that has not happened yet.
    pub fn iter_colliders(&self) -> impl Iterator<Item = &ColliderBuilder> {
        self.colliders.iter().map(|(_, collider)| collider)
    }
}

/// Calls `visit`, in order, for each collider of `groups` whose bounds `is_candidate` accepts.
/// Whole groups are culled first, so if `is_candidate` accepts an AABB, it must also accept every
/// AABB that contains it.
#[inline]
pub(super) fn for_each_candidate<'a>(
    groups: &'a [Arc<ColliderGroup>],
    is_candidate: impl Fn(&Aabb) -> bool,
    mut visit: impl FnMut(&'a ColliderBuilder),
) {
    for group in groups.iter().filter(|group| is_candidate(&group.bounds)) {
        let colliders = group.colliders.iter().filter(|(bounds, _)| is_candidate(bounds));
        colliders.for_each(|(_, collider)| visit(collider));
    }
}

/// Returns a conservative predicate for whether an AABB in the local space of a body at `pose`
/// intersects the world-space `query_bounds`. If it returns `false`, so would an AABB test of any
/// collider inside that AABB.
#[inline]
pub(super) fn create_overlap_test(pose: Pose, query_bounds: &Aabb) -> impl Fn(&Aabb) -> bool {
    /// Covers the rounding errors of two transforms, in meters.
    const MARGIN: f32 = 0.01;
    let rotation = Mat3A::from_quat(pose.rotation);
    let absolute_rotation = rotation.abs();
    // Centers and half extents are doubled, which saves two multiplications in each test.
    let query_center = 2.0 * Vec3A::from(query_bounds.center() - pose.translation);
    let query_size = Vec3A::from(query_bounds.extents()) + 2.0 * MARGIN;
    move |bounds| {
        let (mins, maxs) = (Vec3A::from(bounds.mins), Vec3A::from(bounds.maxs));
        let center_offset = rotation * (mins + maxs) - query_center;
        center_offset.abs().cmple(absolute_rotation * (maxs - mins) + query_size).all()
    }
}
