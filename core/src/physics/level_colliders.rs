//! Level colliders: the static colliders and kinematic bodies, such as the ground, walls, gates and
//! platforms, indexed by a BVH. Each is one entry of [`LevelColliders`].

use std::sync::Arc;

use glam::DVec2;
use rapier3d::parry::bounding_volume::BoundingVolume;
use rapier3d::prelude::{Aabb, Collider, ColliderBuilder, Group, Pose, Ray, RayCast};
use rpds::VectorSync;
use smallvec::SmallVec;
use teeter_ecs::Entity;

use super::collider_group::{
    ColliderGroup, ColliderGroups, compute_total_bounds, create_overlap_test, for_each_candidate,
};
use super::layer::{Layer, decode_owner};
use super::placed_collider::PlacedCollider;
use crate::bounds_tree::BoundsTree;
use crate::track::TrackId;

/// Identifies a static collider or a kinematic body in the [`PhysicsWorld`](super::PhysicsWorld).
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct ColliderId(u32);

/// The floor of a range of a track, with the walls at its ends.
pub struct GroundCollider {
    /// A strip of quads. Vertices `2 * i` and `2 * i + 1` are the ends of edge `i`, which crosses the
    /// track, and triangles `2 * i` and `2 * i + 1` are the quad after that edge.
    pub(crate) mesh: ColliderBuilder,
    pub(crate) profile: GroundProfile,
}

/// The 2D side view of a [`GroundCollider`], with its track's bends straightened out.
#[derive(Clone)]
pub(crate) struct GroundProfile {
    pub track: TrackId,
    /// The horizontal distance and the height of each edge.
    pub points: Vec<DVec2>,
}

/// The constant data of a static collider or a kinematic body.
#[derive(Clone)]
pub(super) struct ColliderDefinition {
    pub owner: Option<Entity>,
    layer_mask: Group,
    /// Contains the colliders at every pose that they can have, so that the BVH never needs an
    /// update.
    motion_bounds: Aabb,
    /// Contains the colliders, relative to the body.
    pub local_bounds: Aabb,
    pub ground_profile: Option<GroundProfile>,
}

impl ColliderDefinition {
    /// Returns bounds that contain a kinematic body at `pose`.
    pub fn compute_bounds_at(&self, pose: Pose) -> Aabb {
        self.local_bounds.transform_by(&pose)
    }
}

/// The current state of a static collider, or of the colliders of one kinematic body.
#[derive(Clone)]
pub(super) struct LevelCollider {
    geometry: Geometry,
    owner: Option<Entity>,
    /// The pose of a kinematic body.
    pub pose: Pose,
    /// Contains the colliders, in world space.
    pub bounds: Aabb,
    is_solid: bool,
}

#[derive(Clone)]
enum Geometry {
    /// One collider, in world space.
    Static(Arc<ColliderBuilder>),
    /// A kinematic body with one collider, which is relative to the body.
    Single(Arc<ColliderBuilder>),
    /// A kinematic body with any number of colliders.
    Compound(ColliderGroups),
}

impl LevelCollider {
    pub fn is_kinematic(&self) -> bool {
        !matches!(self.geometry, Geometry::Static(_))
    }

    pub fn is_solid(&self) -> bool {
        self.is_solid
    }

    #[inline]
    fn place_collider<'a>(&self, collider: &'a ColliderBuilder) -> PlacedCollider<'a> {
        let ColliderBuilder { position, friction, .. } = *collider;
        let pose = if self.is_kinematic() { self.pose * position } else { position };
        PlacedCollider { shape: &*collider.shape, pose, friction, owner: self.owner }
    }

    /// Returns the only collider, unless the entry is a compound.
    #[inline]
    pub fn get_single_collider(&self) -> Option<PlacedCollider<'_>> {
        match &self.geometry {
            Geometry::Static(collider) | Geometry::Single(collider) => {
                Some(self.place_collider(collider))
            }
            Geometry::Compound(_) => None,
        }
    }

    /// Returns the mesh of a ground entry. Panics for a compound.
    pub fn get_ground_collider(&self) -> PlacedCollider<'_> {
        self.get_single_collider().expect("the ground must be one collider")
    }

    /// Calls `visit` for each collider whose bounds intersect `bounds`.
    #[inline]
    pub fn for_each_collider_in<'a>(
        &'a self,
        bounds: &Aabb,
        mut visit: impl FnMut(PlacedCollider<'a>),
    ) {
        if !self.bounds.intersects(bounds) {
            return;
        }
        let mut test_collider = |collider: &'a ColliderBuilder| {
            let collider = self.place_collider(collider);
            // The bounds of a static entry are exactly those of its collider.
            if !self.is_kinematic() || collider.compute_aabb().intersects(bounds) {
                visit(collider);
            }
        };
        match &self.geometry {
            Geometry::Static(collider) | Geometry::Single(collider) => test_collider(collider),
            Geometry::Compound(groups) => {
                for_each_candidate(groups, create_overlap_test(self.pose, bounds), test_collider);
            }
        }
    }

    /// Returns the distance along `ray` to the nearest collider, if it is at most `max_distance`.
    fn cast_ray(&self, ray: &Ray, max_distance: f32) -> Option<f32> {
        /// Enlarges each AABB, in meters, so that rounding cannot skip a hit on its surface.
        const MARGIN: f32 = 0.01;
        let Geometry::Compound(groups) = &self.geometry else {
            return self.get_single_collider()?.cast_ray(ray, max_distance);
        };
        let (local_ray, mut distances) = (ray.inverse_transform_by(&self.pose), Vec::new());
        for_each_candidate(
            groups,
            |bounds| bounds.loosened(MARGIN).intersects_local_ray(&local_ray, max_distance),
            |collider| distances.extend(self.place_collider(collider).cast_ray(ray, max_distance)),
        );
        distances.into_iter().reduce(f32::min)
    }

    /// Returns copies of a kinematic body's colliders, with the body at `pose`.
    pub fn copy_colliders_at(&self, pose: Pose) -> Vec<Collider> {
        let copy_collider = |collider: &ColliderBuilder| {
            let collider = collider.clone().position(pose * collider.position);
            Layer::Solid.assign(collider, self.owner).build()
        };
        match &self.geometry {
            Geometry::Static(collider) | Geometry::Single(collider) => {
                vec![copy_collider(collider)]
            }
            Geometry::Compound(groups) => {
                groups.iter().flat_map(|group| group.iter_colliders()).map(copy_collider).collect()
            }
        }
    }

    /// Returns, sorted, the indices of the quads near `bounds`. The collider must be the ground.
    pub fn find_quads(&self, bounds: &Aabb) -> SmallVec<u32, 16> {
        let collider = self.get_ground_collider();
        let mesh = collider.shape.as_trimesh().expect("the ground must be a triangle mesh");
        let local_bounds = bounds.translated(-collider.pose.translation);
        let mut indices: SmallVec<_, _> =
            mesh.bvh().intersect_aabb(&local_bounds).map(|index| index / 2).collect();
        indices.sort_unstable();
        indices.dedup();
        indices
    }
}

/// A kinematic body's motion in the next step.
#[derive(Clone, Copy)]
pub(super) struct KinematicTarget {
    pub id: ColliderId,
    pub pose: Pose,
    /// Contains the body at `pose`.
    pub bounds: Aabb,
}

/// The data that is constant after loading, which all snapshots share.
#[derive(Clone, Default)]
struct SharedData {
    definitions: Vec<ColliderDefinition>,
    /// The kinematic body of each entity that has one, indexed by entity id.
    kinematic_ids: Vec<Option<ColliderId>>,
    /// Indexes the motion bounds.
    bounds_tree: BoundsTree,
}

#[derive(Clone, Default)]
pub(super) struct LevelColliders {
    entries: VectorSync<LevelCollider>,
    shared: Arc<SharedData>,
}

/// Construction and mutation.
impl LevelColliders {
    pub fn add_static(
        &mut self,
        collider: ColliderBuilder,
        profile: Option<GroundProfile>,
    ) -> ColliderId {
        self.add_entry(&[collider], None, profile)
    }

    pub fn add_kinematic(
        &mut self,
        pose: Pose,
        colliders: &[ColliderBuilder],
        motion_bounds: Aabb,
    ) -> ColliderId {
        let id = self.add_entry(colliders, Some(motion_bounds), None);
        let owner = self.get_definition(id).owner.expect("a kinematic body must have an owner");
        let (ids, index) =
            (&mut Arc::make_mut(&mut self.shared).kinematic_ids, owner.id() as usize);
        ids.resize(ids.len().max(index + 1), None);
        ids[index] = Some(id);
        self.move_to_target(self.create_target(id, pose));
        id
    }

    /// Adds a kinematic body if there are `motion_bounds`, and otherwise a static collider. The
    /// first of `colliders` supplies the owner, the layer and whether the entry is solid.
    fn add_entry(
        &mut self,
        colliders: &[ColliderBuilder],
        motion_bounds: Option<Aabb>,
        ground_profile: Option<GroundProfile>,
    ) -> ColliderId {
        let (bounds, first_collider) = (compute_total_bounds(colliders), &colliders[0]);
        let owner = decode_owner(first_collider.user_data);
        Arc::make_mut(&mut self.shared).definitions.push(ColliderDefinition {
            owner,
            layer_mask: first_collider.collision_groups.memberships,
            motion_bounds: motion_bounds.unwrap_or(bounds),
            local_bounds: bounds,
            ground_profile,
        });
        let geometry = match (colliders, motion_bounds) {
            ([collider], None) => Geometry::Static(Arc::new(collider.clone())),
            ([collider], Some(_)) => Geometry::Single(Arc::new(collider.clone())),
            _ => Geometry::Compound(ColliderGroup::partition(colliders)),
        };
        let (pose, is_solid) = (Pose::IDENTITY, first_collider.enabled);
        self.entries.push_back_mut(LevelCollider { geometry, owner, pose, bounds, is_solid });
        ColliderId(self.entries.len() as u32 - 1)
    }

    pub fn build_index(&mut self) {
        let SharedData { definitions, bounds_tree, .. } = Arc::make_mut(&mut self.shared);
        *bounds_tree =
            BoundsTree::new(definitions.iter().map(|definition| definition.motion_bounds));
    }

    pub fn create_target(&self, id: ColliderId, pose: Pose) -> KinematicTarget {
        /// Covers the rounding errors of the bounds, in meters.
        const BOUNDS_MARGIN: f32 = 0.005;
        KinematicTarget {
            id,
            pose,
            bounds: self.get_definition(id).compute_bounds_at(pose).loosened(BOUNDS_MARGIN),
        }
    }

    pub fn move_to_target(&mut self, KinematicTarget { id, pose, bounds }: KinematicTarget) {
        let motion_bounds = &self.shared.definitions[id.0 as usize].motion_bounds;
        let entry = &mut self.entries[id.0 as usize];
        assert!(entry.is_kinematic(), "only a kinematic body can have a target");
        (entry.pose, entry.bounds) = (pose, bounds);
        debug_assert!(
            (entry.get_single_collider())
                .is_none_or(|collider| motion_bounds.contains(&collider.compute_aabb())),
            "a kinematic body at {pose:?} is outside its motion bounds {motion_bounds:?}"
        );
    }

    pub fn set_solid(&mut self, id: ColliderId, is_solid: bool) {
        self.entries[id.0 as usize].is_solid = is_solid;
    }

    /// Replaces the colliders of the kinematic body `id`. `groups` must be within its local bounds.
    pub fn replace_colliders(&mut self, id: ColliderId, groups: ColliderGroups) {
        self.entries[id.0 as usize].geometry = Geometry::Compound(groups);
    }
}

/// Queries.
impl LevelColliders {
    pub fn get(&self, id: ColliderId) -> &LevelCollider {
        &self.entries[id.0 as usize]
    }

    pub fn get_kinematic_id(&self, entity: Entity) -> ColliderId {
        let id = self.shared.kinematic_ids.get(entity.id() as usize).copied().flatten();
        id.expect("`entity` must have a kinematic body")
    }

    pub fn get_definition(&self, id: ColliderId) -> &ColliderDefinition {
        &self.shared.definitions[id.0 as usize]
    }

    /// Returns, sorted, the entries that are on a layer in `layer_mask` and whose motion bounds
    /// intersect `bounds`.
    pub fn find_candidates(&self, bounds: &Aabb, layer_mask: Group) -> SmallVec<ColliderId, 16> {
        let mut ids: SmallVec<_, _> = SmallVec::new();
        for id in self.shared.bounds_tree.find_intersecting(bounds).into_iter().map(ColliderId) {
            if self.get_definition(id).layer_mask.intersects(layer_mask) {
                ids.push(id);
            }
        }
        ids
    }

    /// Returns the distance along `ray` to the nearest solid entry that `is_included` accepts, given
    /// the entry's layer and owner.
    pub fn cast_ray(
        &self,
        ray: &Ray,
        max_distance: f32,
        is_included: impl Fn(Group, Option<Entity>) -> bool,
    ) -> Option<f32> {
        self.shared.bounds_tree.cast_ray(ray, max_distance, |leaf| {
            let ColliderDefinition { layer_mask, owner, .. } =
                *self.get_definition(ColliderId(leaf));
            let entry = is_included(layer_mask, owner).then(|| self.get(ColliderId(leaf)))?;
            entry.is_solid.then(|| entry.cast_ray(ray, max_distance))?
        })
    }

    /// Estimates the bytes that `self` does not share with `other`.
    pub fn estimate_unshared_bytes(&self, other: &Self) -> usize {
        /// The amortized size of the persistent vector's nodes that a write to one entry copies.
        const NODE_BYTES_PER_ENTRY: usize = 160;
        /// The typical size of the groups that one change of a shape replaces. Their real size
        /// depends on which were lazily built so far, and the estimate must be deterministic.
        const NEW_GROUP_BYTES: usize = 32 << 10;
        let estimate_entry_bytes = |(entry, other_entry): (&LevelCollider, &LevelCollider)| {
            let has_new_groups = matches!(
                (&entry.geometry, &other_entry.geometry),
                (Geometry::Compound(groups), Geometry::Compound(other_groups))
                    if !Arc::ptr_eq(groups, other_groups)
            );
            NODE_BYTES_PER_ENTRY
                + size_of_val(entry)
                + usize::from(has_new_groups) * NEW_GROUP_BYTES
        };
        let pairs = self.entries.iter().zip(&other.entries);
        let unshared_pairs =
            pairs.filter(|(entry, other_entry)| !std::ptr::eq(*entry, *other_entry));
        unshared_pairs.map(estimate_entry_bytes).sum()
    }
}
