//! Collision queries and rigid-body simulation.
//!
//! The collider types come from the rapier crate, and the geometric queries from parry. Dynamic
//! bodies stay in their track's vertical plane, so they are simulated in two dimensions, by the
//! contact solver in this module.
//!
//! A step reads only the [`AwakeSet`] and the colliders around its bodies. The rest of the level is in
//! [`LevelColliders`] and [`SleepingSet`], which are persistent collections that snapshots share. The
//! cost of a step or a clone therefore does not grow with the level's size.

mod awake_set;
mod body_set;
mod collider_group;
mod contact_solver;
mod contacts;
mod dynamic_body;
mod island;
mod layer;
mod level_colliders;
mod manifold;
mod placed_collider;
mod plane;
mod projection;
mod sleeping_set;
#[cfg(test)]
mod tests;
mod trapping;

use std::sync::Arc;

use glam::Vec3;
use rapier3d::parry::bounding_volume::BoundingVolume;
use rapier3d::prelude::{Aabb, Collider, ColliderBuilder, Group, Pose, Ray, RayIntersection};
use smallvec::SmallVec;
use teeter_ecs::Entity;

pub use collider_group::{ColliderGroup, ColliderGroups};
pub(crate) use contacts::GroundSurface;
pub use dynamic_body::{BodyProperties, BodyState, GRAVITY};
pub use layer::{Layer, cuboid, decode_owner};
pub(crate) use level_colliders::GroundProfile;
pub use level_colliders::{ColliderId, GroundCollider};
pub use placed_collider::{PlacedCollider, intersects_collider};

use crate::spatial::Bounds;
use crate::track::{Track, TrackConstraint};
use awake_set::{AwakeSet, Slot};
use body_set::BodySet;
use contacts::StepContext;
use dynamic_body::DynamicBody;
use island::{IslandSolver, SLEEP_DELAY_TICKS, StepOutput};
use layer::matches_layers;
use level_colliders::{KinematicTarget, LevelColliders};
use sleeping_set::SleepingSet;

/// The contact solver's scratch buffers, which are allocated on first use and not cloned.
#[derive(Default)]
struct ContactSolverBuffers(Option<Box<IslandSolver>>);

impl Clone for ContactSolverBuffers {
    fn clone(&self) -> Self {
        Self::default()
    }
}

/// The level's colliders and dynamic bodies. Clones are copy-on-write, so they allocate memory only
/// for what is later modified.
#[derive(Clone, Default)]
pub struct PhysicsWorld {
    level_colliders: LevelColliders,
    sleeping_set: SleepingSet,
    awake_set: Arc<AwakeSet>,
    /// The number of dynamic bodies that have ever been added.
    created_body_count: u64,
    /// The kinematic bodies that move in the next step.
    kinematic_targets: Vec<KinematicTarget>,
    solver_buffers: ContactSolverBuffers,
}

/// Level colliders.
impl PhysicsWorld {
    /// Adds a collider that never moves. Dynamic bodies treat a shape that is not convex as its
    /// bounding cuboid.
    pub fn add_static_collider(&mut self, collider: ColliderBuilder) -> ColliderId {
        self.level_colliders.add_static(collider, None)
    }

    /// Adds a range of a track's floor. `owner` is the entity that can remove it, if any.
    pub fn add_ground_collider(
        &mut self,
        ground: GroundCollider,
        owner: Option<Entity>,
    ) -> ColliderId {
        let collider = Layer::Ground.assign(ground.mesh, owner);
        self.level_colliders.add_static(collider, Some(ground.profile))
    }

    /// Adds a body that is moved by [`Self::set_kinematic_target`]. It must stay within
    /// `motion_bounds`.
    pub(crate) fn add_kinematic_body(
        &mut self,
        pose: Pose,
        colliders: &[ColliderBuilder],
        motion_bounds: Bounds,
    ) -> ColliderId {
        self.level_colliders.add_kinematic(pose, colliders, motion_bounds.0)
    }

    /// Builds the query index. Call it once, after all static colliders and kinematic bodies have
    /// been added.
    pub(crate) fn finish_building(&mut self) {
        self.level_colliders.build_index();
    }

    /// Moves the kinematic body of `entity` to `pose` during the next step, unless it is there
    /// already. Panics if `entity` has no kinematic body.
    pub fn set_kinematic_target(&mut self, entity: Entity, pose: Pose) {
        let id = self.level_colliders.get_kinematic_id(entity);
        if self.level_colliders.get(id).pose != pose {
            self.kinematic_targets.push(self.level_colliders.create_target(id, pose));
        }
    }

    /// Sets the pose of the kinematic body `id` immediately, without giving it a velocity, and
    /// wakes the bodies near the old and new poses.
    pub(crate) fn teleport_kinematic_body(&mut self, id: ColliderId, pose: Pose) {
        let (entry, target) =
            (self.level_colliders.get(id), self.level_colliders.create_target(id, pose));
        if entry.pose != pose {
            for bounds in [entry.bounds, target.bounds] {
                self.wake_in_bounds(Bounds(bounds));
            }
            self.level_colliders.move_to_target(target);
        }
    }

    /// Replaces the colliders of the kinematic body `id`, and wakes the bodies near it. `groups`
    /// must be within the bounds of the colliders that it was added with.
    pub(crate) fn replace_colliders(&mut self, id: ColliderId, groups: ColliderGroups) {
        self.level_colliders.replace_colliders(id, groups);
        self.wake_in_bounds(Bounds(self.level_colliders.get(id).bounds));
    }

    /// Returns copies of the colliders of the kinematic body `id`, with the body at `pose`.
    pub(crate) fn copy_colliders_at(&self, id: ColliderId, pose: Pose) -> Vec<Collider> {
        self.level_colliders.get(id).copy_colliders_at(pose)
    }

    /// Enables or disables the collider `id`.
    pub fn set_solid(&mut self, id: ColliderId, is_solid: bool) {
        self.level_colliders.set_solid(id, is_solid);
    }
}

/// Dynamic bodies.
impl PhysicsWorld {
    /// Adds an awake body, and returns `state` projected onto its track's plane.
    pub(crate) fn add_dynamic_body(
        &mut self,
        entity: Entity,
        properties: BodyProperties,
        state: BodyState,
        tracks: &[Track],
    ) -> BodyState {
        let body = DynamicBody::new(entity, self.created_body_count, properties, state, tracks);
        self.created_body_count += 1;
        let state = body.get_state();
        self.awake_set_mut().insert(body);
        state
    }

    /// Wakes the dynamic body of `entity`, and gives it the component of `velocity` that is in its
    /// plane. Panics if `entity` has no dynamic body.
    pub(crate) fn set_velocity(&mut self, entity: Entity, velocity: Vec3) {
        self.update_body(entity, |body| body.set_linear_velocity(velocity));
    }

    /// Wakes the dynamic body of `entity` and those that rest on it, and assigns `state`. Returns
    /// `state` projected onto its track's plane.
    pub(crate) fn set_body_state(
        &mut self,
        entity: Entity,
        state: BodyState,
        tracks: &[Track],
    ) -> BodyState {
        self.wake_with_neighbors(entity);
        self.update_body(entity, |body| {
            body.set_state(state, tracks);
            body.get_state()
        })
    }

    pub(crate) fn remove_dynamic_body(&mut self, entity: Entity) {
        let slot = self.wake_with_neighbors(entity);
        let awake_set = Arc::make_mut(&mut self.awake_set);
        awake_set.remove(slot);
        awake_set.compact(&self.level_colliders);
    }

    /// Stops the dynamic body of `entity`, and moves it to the sleeping set.
    pub(crate) fn sleep_body(&mut self, entity: Entity) {
        if let Some(slot) = self.awake_set.find_slot(entity) {
            let awake_set = Arc::make_mut(&mut self.awake_set);
            let mut body = awake_set.remove(slot);
            awake_set.compact(&self.level_colliders);
            body.set_linear_velocity(Vec3::ZERO);
            self.sleeping_set.insert(body);
        }
    }

    /// Wakes the dynamic bodies in `bounds`. Call it when the ground there starts to move or
    /// disappears, because neither change wakes a sleeping body automatically.
    pub fn wake_in_bounds(&mut self, bounds: Bounds) {
        let mut entities = Vec::new();
        self.for_each_body_in(&bounds.0, |body| entities.push(body.entity));
        entities.into_iter().for_each(|entity| _ = self.wake_body(entity));
    }

    fn wake_with_neighbors(&mut self, entity: Entity) -> Slot {
        let slot = self.wake_body(entity);
        self.wake_in_bounds(Bounds(self.awake_set[slot].body.swept_bounds));
        slot
    }

    /// Moves the body of `entity` to the awake set, if it is not there, and restarts its sleep timer.
    fn wake_body(&mut self, entity: Entity) -> Slot {
        let awake_set = Arc::make_mut(&mut self.awake_set);
        let slot = match self.sleeping_set.remove(entity) {
            Some(body) => awake_set.insert(body),
            None => awake_set.find_slot(entity).expect("`entity` must have a dynamic body"),
        };
        awake_set[slot].body.rest_ticks = 0;
        slot
    }

    fn update_body<T>(&mut self, entity: Entity, update: impl FnOnce(&mut DynamicBody) -> T) -> T {
        let slot = self.wake_body(entity);
        let awake_set = self.awake_set_mut();
        awake_set[slot].body.riding_ticks = 0;
        let result = update(&mut awake_set[slot].body);
        awake_set.refit(slot);
        result
    }

    fn awake_set_mut(&mut self) -> &mut AwakeSet {
        Arc::make_mut(&mut self.awake_set)
    }
}

/// Stepping.
impl PhysicsWorld {
    /// Returns whether a step would change nothing.
    pub(crate) fn is_at_rest(&self) -> bool {
        self.kinematic_targets.is_empty() && self.awake_set.is_empty()
    }

    /// Returns the owner and the target pose of each kinematic body that the next step moves.
    pub(crate) fn iter_kinematic_targets(&self) -> impl Iterator<Item = (Entity, Pose)> {
        self.kinematic_targets.iter().map(|target| {
            let owner = self.level_colliders.get_definition(target.id).owner;
            (owner.expect("a kinematic body must have an owner"), target.pose)
        })
    }

    /// Returns the owners of the level colliders that an awake body could soon touch. An entity may
    /// be listed more than once. Unless `includes_reported`, it skips each body whose list of
    /// nearby colliders has not been rebuilt since the last call.
    pub(crate) fn take_nearby_collider_owners(&mut self, includes_reported: bool) -> Vec<Entity> {
        let (mut owners, mut has_unreported_solids) = (Vec::new(), false);
        for (_, entry) in self.awake_set.iter() {
            if includes_reported || entry.has_unreported_solids {
                let get_owner = |&id| self.level_colliders.get_definition(id).owner;
                owners.extend(entry.nearby_solids.iter().filter_map(get_owner));
            }
            has_unreported_solids |= entry.has_unreported_solids;
        }
        if has_unreported_solids {
            self.awake_set_mut().mark_solids_reported();
        }
        owners
    }

    /// Advances the simulation by one tick. `get_surface` returns the surface at a body's position.
    pub(crate) fn step(
        &mut self,
        tracks: &[Track],
        get_surface: &dyn Fn(TrackConstraint) -> GroundSurface,
    ) -> StepOutput {
        self.wake_nearby_bodies();
        let mut output = StepOutput::default();
        // Skipping an empty set avoids `Arc::make_mut`, which would copy a set that snapshots
        // share.
        if !self.awake_set.is_empty() {
            self.kinematic_targets.sort_by_key(|target| target.id);
            let Self { level_colliders, kinematic_targets, solver_buffers, .. } = self;
            let context = StepContext { tracks, level_colliders, kinematic_targets, get_surface };
            let (awake_set, resting_slots);
            awake_set = Arc::make_mut(&mut self.awake_set);
            (output, resting_slots) =
                solver_buffers.0.get_or_insert_default().step(awake_set, &context);
            for slot in resting_slots {
                self.sleeping_set.insert(awake_set.remove(slot));
            }
            awake_set.compact(level_colliders);
            awake_set.update_candidates(level_colliders);
        }
        for target in self.kinematic_targets.drain(..) {
            self.level_colliders.move_to_target(target);
        }
        output
    }

    /// Wakes each sleeping body that a moving collider or an awake body could touch in the next step,
    /// and updates each awake body's list of nearby colliders.
    pub(crate) fn wake_nearby_bodies(&mut self) {
        if !self.sleeping_set.is_empty() {
            let mut pending_entities = Vec::new();
            let kinematic_bounds = self.kinematic_targets.iter().filter_map(|target| {
                let entry = self.level_colliders.get(target.id);
                entry.is_solid().then(|| entry.bounds.merged(&target.bounds))
            });
            let body_bounds = self.awake_set.iter().map(|(_, entry)| entry.body.swept_bounds);
            for bounds in kinematic_bounds.chain(body_bounds) {
                self.sleeping_set
                    .for_each_in_bounds(&bounds, |body| pending_entities.push(body.entity));
            }
            while let Some(entity) = pending_entities.pop() {
                if self.awake_set.find_slot(entity).is_none() {
                    let slot = self.wake_body(entity);
                    let bounds = &self.awake_set[slot].body.swept_bounds;
                    self.sleeping_set
                        .for_each_in_bounds(bounds, |body| pending_entities.push(body.entity));
                }
            }
        }
        if !self.awake_set.is_empty() {
            Arc::make_mut(&mut self.awake_set).update_candidates(&self.level_colliders);
        }
    }
}

/// Queries. Results are sorted, because a BVH's traversal order depends on its history.
impl PhysicsWorld {
    /// Returns the enabled colliders on `layers` whose AABBs intersect `bounds`.
    pub fn find_colliders(
        &self,
        bounds: Bounds,
        layers: &[Layer],
    ) -> SmallVec<PlacedCollider<'_>, 4> {
        let mut colliders = SmallVec::new();
        for id in self.level_colliders.find_candidates(&bounds.0, Layer::to_mask(layers)) {
            let entry = self.level_colliders.get(id);
            if entry.is_solid() {
                entry.for_each_collider_in(&bounds.0, |collider| colliders.push(collider));
            }
        }
        for collider in self.find_dynamic_colliders(bounds, layers) {
            colliders.push(collider.into());
        }
        colliders
    }

    /// Like [`Self::find_colliders`], but returns only the colliders of dynamic bodies.
    #[inline]
    pub fn find_dynamic_colliders(
        &self,
        bounds: Bounds,
        layers: &[Layer],
    ) -> SmallVec<&Collider, 8> {
        let mut colliders: SmallVec<&Collider, _> = SmallVec::new();
        self.for_each_body_in(&bounds.0, |DynamicBody { collider, .. }| {
            if matches_layers(collider, Layer::to_mask(layers))
                && collider.compute_aabb().intersects(&bounds.0)
            {
                colliders.push(collider);
            }
        });
        colliders.sort_unstable_by_key(|collider| collider.user_data as u32);
        colliders
    }

    /// Returns the collider of the dynamic body of `entity`. Panics if it has none.
    pub(crate) fn get_dynamic_collider(&self, entity: Entity) -> &Collider {
        let awake_body = self.awake_set.find_slot(entity).map(|slot| &self.awake_set[slot].body);
        let body = awake_body.or_else(|| self.sleeping_set.get(entity));
        &body.expect("`entity` must have a dynamic body").collider
    }

    /// Returns the owners of the dynamic bodies in `bounds`, in order of creation, if all of them
    /// are isolated riders of `id`, a kinematic body that moves vertically. Such a rider is a box
    /// at rest on it that stays inside `bounds`, and away from all other level colliders, at every
    /// vertical offset in `offset_y_range`. Returns `None` if there is no body.
    pub(crate) fn find_isolated_riders(
        &self,
        id: ColliderId,
        bounds: Bounds,
        offset_y_range: [f32; 2],
    ) -> Option<Vec<Entity>> {
        let is_isolated_rider = |body: &&DynamicBody| {
            let [lowest, highest] =
                offset_y_range.map(|offset_y| body.swept_bounds.translated(Vec3::Y * offset_y));
            let volume = lowest.merged(&highest);
            let is_obstacle = |&other_id: &ColliderId| {
                let is_ground =
                    self.level_colliders.get_definition(other_id).ground_profile.is_some();
                other_id != id
                    && !(is_ground
                        && self.level_colliders.get(other_id).find_quads(&volume).is_empty())
            };
            body.riding_ticks >= SLEEP_DELAY_TICKS
                && Layer::Solid.contains(&body.collider)
                && bounds.0.contains(&volume)
                && !self
                    .level_colliders
                    .find_candidates(&volume, Group::ALL)
                    .iter()
                    .any(is_obstacle)
        };
        let mut bodies = Vec::new();
        self.for_each_body_in(&bounds.0, |body| bodies.push(body));
        bodies.sort_unstable_by_key(|body| body.sequence_number);
        (!bodies.is_empty() && bodies.iter().all(is_isolated_rider))
            .then(|| bodies.iter().map(|body| body.entity).collect())
    }

    fn for_each_body_in<'a>(&'a self, bounds: &Aabb, mut visit: impl FnMut(&'a DynamicBody)) {
        self.sleeping_set.for_each_in_bounds(bounds, &mut visit);
        self.awake_set.for_each_in_bounds(bounds, visit);
    }

    /// Returns the distance to the first hit on `layers`, or `max_distance` if there is none. A
    /// collider is skipped if its owner is in `ignored_entities`.
    pub(crate) fn cast_ray(
        &self,
        ray: &Ray,
        max_distance: f32,
        layers: &[Layer],
        ignored_entities: &[Entity],
    ) -> f32 {
        let layer_mask = Layer::to_mask(layers);
        let is_included = |layer: Group, owner: Option<Entity>| {
            layer.intersects(layer_mask)
                && owner.is_none_or(|entity| !ignored_entities.contains(&entity))
        };
        let cast_against = |collider: &Collider| {
            is_included(collider.collision_groups().memberships, decode_owner(collider.user_data))
                .then(|| PlacedCollider::from(collider).cast_ray(ray, max_distance))?
        };
        [
            self.level_colliders.cast_ray(ray, max_distance, is_included),
            self.sleeping_set.cast_ray(ray, max_distance, cast_against),
            self.awake_set.cast_ray(ray, max_distance, cast_against),
        ]
        .into_iter()
        .flatten()
        .fold(max_distance, f32::min)
    }

    /// Returns the first hit of the segment from `from` to `to` on the ground that no entity can
    /// remove. Its time of impact is a fraction of the segment. The result is the same on every tick.
    pub fn cast_at_permanent_ground(&self, from: Vec3, to: Vec3) -> Option<RayIntersection> {
        let (ray, bounds) = (Ray::new(from, to - from), Aabb::from_points([from, to]));
        let ids = self.level_colliders.find_candidates(&bounds, Layer::to_mask(&[Layer::Ground]));
        (ids.into_iter().filter(|&id| self.level_colliders.get_definition(id).owner.is_none()))
            .filter_map(|id| {
                let collider = self.level_colliders.get(id).get_ground_collider();
                collider.shape.cast_ray_and_get_normal(&collider.pose, &ray, 1.0, true)
            })
            .min_by(|left, right| left.time_of_impact.total_cmp(&right.time_of_impact))
    }

    /// Returns the dynamic bodies that are awake, in unspecified order.
    pub fn iter_awake_bodies(&self) -> impl Iterator<Item = (BodyState, &Collider)> {
        self.awake_set.iter().map(|(_, entry)| (entry.body.get_state(), &entry.body.collider))
    }
}

/// Memory accounting.
impl PhysicsWorld {
    /// Estimates the bytes that `self` does not share with `other`.
    pub(crate) fn estimate_unshared_bytes(&self, other: &Self) -> usize {
        let is_shared = Arc::ptr_eq(&self.awake_set, &other.awake_set);
        (if is_shared { 0 } else { self.awake_set.estimate_bytes() })
            + self.level_colliders.estimate_unshared_bytes(&other.level_colliders)
            + self.sleeping_set.estimate_unshared_bytes(&other.sleeping_set)
    }

    /// Frees the contact solver's scratch buffers.
    pub(crate) fn free_solver_buffers(&mut self) {
        self.solver_buffers = ContactSolverBuffers::default();
    }
}
