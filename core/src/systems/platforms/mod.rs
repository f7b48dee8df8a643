//! Moves platforms (any entity with a [`KinematicBody`]), and resolves their collisions with the
//! player.

mod activity;
mod flips;
mod respawn;
mod riders;

use glam::Vec3;
use rapier3d::prelude::{Collider, Cuboid};
use teeter_ecs::Entity;

pub(crate) use flips::reverse_flips;
pub(crate) use respawn::resync_after_respawn;

use super::balance::find_lowest_hit_parcel;
use super::bodies::{add_kinematic_body, replace_body_colliders, teleport_body};
use super::scripted_move::{crush_player, start_respawn};
use super::spline_locomotion::{moves_with_ground, push_player_out};
use crate::components::{Body, build_player_collider};
use crate::kinematics::{
    Active, CompoundShape, FlipProgress, FractionalTick, KinematicBody, MotionClock, MotionTime,
    PLAYER_RADIUS, Present, ShapePart, SignalClock, transform_collider,
};
use crate::math::Pose;
use crate::physics::{ColliderGroup, Layer, PlacedCollider, decode_owner, intersects_collider};
use crate::spatial::Bounds;
use crate::spawn::SpawnContext;
use crate::static_world::StaticWorld;
use crate::world::World;
use activity::activate_platforms;
use flips::advance_flips;

/// A reappearing platform lifts the player onto its top if that is at most this many meters above
/// the player's feet.
const MAX_LIFT_HEIGHT: f64 = 0.45;
/// The maximum distance that a fast platform moves in one substep, in meters.
const MAX_SUBSTEP_DISTANCE: f64 = 0.15;
const MAX_SUBSTEPS: u32 = 400;

impl KinematicBody {
    /// Returns whether reappearing at `pose` would trap the player or hit a carried parcel.
    fn is_reappearance_blocked(
        &self,
        entity: Entity,
        pose: Pose,
        static_world: &StaticWorld,
        world: &World,
    ) -> bool {
        let player = world.player();
        let build_raised_collider = |lift_offset: f64| {
            build_player_collider(
                &player.frame(static_world),
                player.height + lift_offset,
                player.get_collider_height(),
            )
        };
        // A flip platform must not obstruct the jump that triggered it, even if it finishes turning
        // first.
        let remaining_jump_height =
            if self.flip.is_some() { player.get_remaining_jump_height() } else { 0.0 };
        let jump_collider = build_player_collider(
            &player.frame(static_world),
            player.height + MAX_LIFT_HEIGHT,
            player.get_collider_height() + remaining_jump_height,
        );
        let is_blocked = |collider: &Collider| {
            let traps_player = build_raised_collider(0.0).overlaps(collider)
                && (self.is_hazard || build_raised_collider(MAX_LIFT_HEIGHT).overlaps(collider));
            traps_player
                || remaining_jump_height > 0.0 && jump_collider.overlaps(collider)
                || find_lowest_hit_parcel(static_world, world, world.stack(), |shape, pose| {
                    intersects_collider(pose, shape, collider)
                })
                .is_some()
        };
        world.is_in_play()
            && self.build_current_colliders(entity, world, pose).iter().any(is_blocked)
    }

    /// Moves the dynamic bodies that overlap the platform at `pose` onto its top, keeping their
    /// relative positions.
    fn lift_overlapping_bodies(
        &self,
        entity: Entity,
        pose: Pose,
        static_world: &StaticWorld,
        world: &mut World,
    ) {
        /// A body that only rests against the platform overlaps it by less than this, in meters.
        const OVERLAP_TOLERANCE: f32 = 0.05;
        for platform_collider in self.build_current_colliders(entity, world, pose) {
            let top = platform_collider.compute_aabb().maxs.y;
            let overlapping_bodies: Vec<_> = world
                .physics
                .find_dynamic_colliders(
                    Bounds(platform_collider.compute_aabb()),
                    &[Layer::Solid, Layer::Parcel],
                )
                .into_iter()
                .filter_map(|collider| {
                    let entity = decode_owner(collider.user_data)?;
                    let body = world
                        .entities
                        .get::<Body>(entity)
                        .filter(|body| body.constraint.is_some())?;
                    let shrunken_shape =
                        Cuboid::new(collider.shape().as_cuboid()?.half_extents - OVERLAP_TOLERANCE);
                    let lift_height = top - collider.compute_aabb().mins.y;
                    intersects_collider(collider.position(), &shrunken_shape, &platform_collider)
                        .then_some((entity, body.pose(), lift_height))
                })
                .collect();
            let lift_offset =
                Vec3::Y * overlapping_bodies.iter().map(|(.., height)| *height).fold(0.0, f32::max);
            for (entity, pose, _) in overlapping_bodies {
                teleport_body(
                    static_world,
                    world,
                    entity,
                    Pose::from_translation(lift_offset) * pose,
                    Vec3::ZERO,
                );
            }
        }
    }

    pub(crate) fn set_present(
        &self,
        entity: Entity,
        is_present: bool,
        pose: Pose,
        world: &mut World,
    ) {
        world.entities.insert(entity, Present(is_present));
        world.physics.wake_in_bounds(Bounds::from_center(
            pose.translation.as_dvec3(),
            self.get_bounding_radius() + 0.1,
        ));
        world.physics.set_solid(world.entities.read::<Body>(entity).collider_id(), is_present);
    }

    /// Returns the number of substeps that the platform needs in this tick, so as not to tunnel
    /// through the player.
    fn get_substep_count(&self, entity: Entity, world: &World) -> u32 {
        let MotionClock { ticks, is_running: true } = self.get_clock(entity, world) else {
            return 1;
        };
        let (.., max_displacement) =
            self.motion.compute_motion_limits(self.get_bounding_radius(), ticks - 1);
        ((max_displacement / MAX_SUBSTEP_DISTANCE).ceil() as u32).min(MAX_SUBSTEPS)
    }
}

/// Tests nearby fast platforms against the player at substeps of the tick. The platforms advance
/// together, so that flush platforms stay flush.
fn sweep_against_player(static_world: &StaticWorld, world: &mut World) {
    let (mut fast_platforms, mut substep_count) = (Vec::new(), 1);
    for (entity, platform) in
        static_world.query_point::<&KinematicBody>(world.player().position(static_world))
    {
        if platform.is_solid
            && let required_count @ 2.. = platform.get_substep_count(entity, world)
            && platform.is_present(entity, world)
            && !moves_with_ground(static_world, world, entity)
        {
            fast_platforms.push((entity, platform));
            substep_count = substep_count.max(required_count);
        }
    }
    // The last substep, which is the only one for a slow platform, is handled by `move_player`.
    for index in 1..substep_count {
        let [previous_fraction, fraction] =
            [index - 1, index].map(|index| f64::from(index) / f64::from(substep_count));
        let feet = world.player().position(static_world);
        let build_nearby_colliders = |&(entity, platform): &(Entity, &KinematicBody)| {
            let time =
                FractionalTick { tick: platform.get_clock(entity, world).ticks - 1, fraction };
            let pose = platform.motion.get_pose(time, platform.get_flip_ticks(world));
            let is_nearby = pose.translation.as_dvec3().distance(feet)
                <= platform.get_bounding_radius() + PLAYER_RADIUS;
            (
                entity,
                if is_nearby {
                    platform.build_current_colliders(entity, world, pose)
                } else {
                    Vec::new()
                },
            )
        };
        let solids: Vec<_> = fast_platforms.iter().map(build_nearby_colliders).collect();
        let player_collider = world.player().build_collider(static_world);
        // `None` if no platform overlaps the player, and otherwise whether any that does is a
        // hazard.
        let overlap_is_hazard = solids
            .iter()
            .filter(|(_, colliders)| colliders.iter().any(|solid| player_collider.overlaps(solid)))
            .map(|&(entity, _)| static_world.read::<KinematicBody>(entity).is_hazard)
            .max();
        if let Some(touches_hazard) = overlap_is_hazard
            && world.is_in_play()
            && (touches_hazard && world.is_vulnerable()
                || !push_player_out(static_world, world, &solids, previous_fraction..fraction))
        {
            crush_player(static_world, world);
        }
    }
}

impl KinematicBody {
    /// Updates the collider's pose and presence for this tick. Returns `false` if the platform
    /// should reappear but is blocked.
    fn sync_collider(&self, entity: Entity, static_world: &StaticWorld, world: &mut World) -> bool {
        if !self.is_solid {
            return true;
        }
        let pose = self.get_pose(entity, world);
        world.physics.set_kinematic_target(entity, pose);
        let can_disappear =
            self.beat_pattern.is_some() || self.presence_condition.is_some() || self.flip.is_some();
        if !can_disappear {
            return true;
        }
        let should_be_present = self.should_be_present(world);
        if should_be_present == world.entities.read::<Present>(entity).0 {
            return true;
        }
        if should_be_present {
            if self.is_reappearance_blocked(entity, pose, static_world, world) {
                return false;
            }
            self.lift_overlapping_bodies(entity, pose, static_world, world);
        }
        self.set_present(entity, should_be_present, pose, world);
        true
    }
}

/// Moves each active platform to its pose for this tick.
pub(crate) fn move_platforms(static_world: &StaticWorld, world: &mut World) {
    let nearby_entities = activate_platforms(static_world, world);
    advance_flips(static_world, world);
    sweep_against_player(static_world, world);
    for (entity, Active) in world.entities.query_cloned() {
        let platform = static_world.read::<KinematicBody>(entity);
        if platform.sync_collider(entity, static_world, world) {
            platform.try_deactivate(entity, nearby_entities.as_deref(), static_world, world);
        }
    }
}

/// Starts a respawn if the player touches a hazardous platform.
pub(crate) fn apply_platform_hazards(static_world: &StaticWorld, world: &mut World) {
    /// Larger than `SKIN_WIDTH`, the gap that the player keeps from solids.
    const CONTACT_MARGIN: f32 = 0.03;
    let player = world.player();
    let feet = player.position(static_world);
    if world.is_vulnerable()
        && static_world.query_point::<&KinematicBody>(feet).any(|(_, platform)| platform.is_hazard)
    {
        let mut player_collider = player.build_collider(static_world);
        player_collider.shape.half_extents += CONTACT_MARGIN;
        let is_hazard = |solid: &PlacedCollider| {
            (solid.owner)
                .and_then(|entity| static_world.get::<KinematicBody>(entity))
                .is_some_and(|platform| platform.is_hazard)
        };
        if world
            .physics
            .find_colliders(Bounds::from_center(feet, PLAYER_RADIUS), &[Layer::Solid])
            .into_iter()
            .filter(is_hazard)
            .any(|solid| player_collider.overlaps(solid))
        {
            start_respawn(static_world, world);
        }
    }
}

/// A margin on a platform's bounds that covers rounding errors, in meters.
const BOUNDS_MARGIN: f64 = 0.05;

impl KinematicBody {
    pub(crate) fn spawn(&self, context: &mut SpawnContext) {
        let entity = context.entity;
        if self.can_change() || self.is_hazard {
            context.index_bounds(self.get_player_contact_bounds());
        }
        context.subscribe_to_signals(
            self.motion.find_run_condition().into_iter().chain(&self.presence_condition),
        );
        if self.flip.is_some_and(|flip| flip.leader == entity) {
            context.world.entities.insert(entity, FlipProgress::default());
        }
        if let Some(condition) = self.motion.find_run_condition() {
            context.world.resources.insert(MotionTime(0));
            let is_running = condition.evaluate(context.world.signals());
            context.insert(SignalClock::new(MotionClock { ticks: 0, is_running }, context.world));
        }
        if self.can_change() {
            context.world.entities.insert(entity, Active);
        }
        if self.is_solid && self.can_change() {
            let is_present = self.is_enabled(context.world);
            // A body's bounds are computed once, from its initial colliders. A compound shape
            // therefore starts as a placeholder that fills its bounds, and is swapped in below.
            let colliders = (self.parts.iter().map(ShapePart::build_collider))
                .chain(self.compound.as_ref().map(CompoundShape::build_bounding_collider))
                .map(|collider| collider.enabled(is_present));
            let pose = self.get_pose(entity, context.world);
            add_kinematic_body(
                context.world,
                entity,
                pose,
                colliders,
                self.get_motion_bounds(BOUNDS_MARGIN),
            );
            if let Some(compound) = &self.compound {
                let parts = Vec::from_iter(self.parts.iter().map(ShapePart::build_collider));
                let groups = [&ColliderGroup::partition(&parts)[..], &compound.groups].concat();
                replace_body_colliders(context.world, entity, groups.into());
            }
            context.world.entities.insert(entity, Present(is_present));
        } else if self.is_solid {
            for collider in self.iter_colliders() {
                context.world.physics.add_static_collider(
                    Layer::Solid
                        .assign(transform_collider(self.motion.rest_pose, collider), Some(entity)),
                );
            }
        }
    }
}
