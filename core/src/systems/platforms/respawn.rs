//! Resynchronizes moving platforms after a respawn. The world is restored to the checkpoint but the
//! tick is not, so each platform is teleported to its pose for the current tick, together with
//! every body that rested on it.

use glam::Vec3;
use teeter_ecs::Entity;

use super::activity::activate_platforms_near;
use crate::components::Body;
use crate::event::Event;
use crate::kinematics::{
    Active, KinematicBody, Present, cast_ray_down, find_supporting_platform, predict_respawn_point,
};
use crate::physics::{Layer, decode_owner};
use crate::spatial::Bounds;
use crate::static_world::StaticWorld;
use crate::systems::bodies::teleport_body;
use crate::systems::controller::place_player;
use crate::time::TICK_SECONDS;
use crate::world::World;

/// A collider within this many meters below a body's center supports that body, even if the body
/// has not landed yet.
const MAX_SUPPORT_DISTANCE: f32 = 3.0;
/// The maximum length of a chain of supporting bodies. Overlapping bodies can support each other in
/// a cycle, which would otherwise loop forever.
const MAX_SUPPORT_CHAIN_LENGTH: usize = 32;

/// Returns the entity under the dynamic body `entity`, or `None` if the body is over bare ground or
/// empty space.
fn find_supporting_entity(world: &World, entity: Entity) -> Option<Entity> {
    let center = world.entities.read::<Body>(entity).position;
    let bounds = Bounds::from_center(center.as_dvec3(), MAX_SUPPORT_DISTANCE.into());
    let colliders =
        world.physics.find_colliders(bounds, &[Layer::Ground, Layer::Solid, Layer::Parcel]);
    let other_colliders = colliders.into_iter().filter(|collider| collider.owner != Some(entity));
    let hits = other_colliders.filter_map(|collider| {
        Some((cast_ray_down(collider, center, MAX_SUPPORT_DISTANCE)?, collider))
    });
    hits.min_by(|left, right| left.0.total_cmp(&right.0))?.1.owner
}

/// Returns the non-static platform that supports the dynamic body `entity`, directly or through
/// other bodies.
fn find_carrier_platform(world: &World, entity: Entity) -> Option<Entity> {
    let find_next_support = |entity: &Entity| {
        world
            .entities
            .get::<Body>(*entity)?
            .constraint
            .and_then(|_| find_supporting_entity(world, *entity))
    };
    let mut support_chain =
        std::iter::successors(Some(entity), find_next_support).take(MAX_SUPPORT_CHAIN_LENGTH);
    // Only a platform that can change has `Present`, whatever its value.
    support_chain.find(|&entity| world.entities.has::<Present>(entity))
}

/// Returns the active solid platforms. An inactive platform, and any boxes that sleep on it, are
/// resynchronized when it is activated.
fn get_active_platforms<'a>(
    static_world: &'a StaticWorld,
    world: &World,
) -> Vec<(Entity, &'a KinematicBody)> {
    let platforms = world.entities.query_cloned::<Active>().into_iter();
    let platforms = platforms
        .filter_map(|(entity, _)| Some((entity, static_world.get::<KinematicBody>(entity)?)));
    platforms.filter(|(_, platform)| platform.is_solid).collect()
}

/// Returns the dynamic bodies that the platform `entity` supports.
fn find_carried_bodies(world: &World, entity: Entity, platform: &KinematicBody) -> Vec<Entity> {
    let mut search_bounds = platform.get_player_contact_bounds();
    search_bounds.0.maxs.y += MAX_SUPPORT_CHAIN_LENGTH as f32 * MAX_SUPPORT_DISTANCE;
    let dynamic_colliders = world
        .physics
        .find_dynamic_colliders(search_bounds, &[Layer::Solid, Layer::Parcel])
        .into_iter();
    dynamic_colliders
        .filter_map(|collider| decode_owner(collider.user_data))
        .filter(|&body_entity| find_carrier_platform(world, body_entity) == Some(entity))
        .collect()
}

/// Teleports the active platforms and the bodies on them to their poses for this tick. Moving a
/// platform that far in one physics step would launch any body that it touched.
pub(crate) fn resync_after_respawn(static_world: &StaticWorld, world: &mut World) {
    if !world.has_event(Event::RESPAWN) {
        return;
    }
    let mut teleports = Vec::new();
    for (platform_entity, platform) in get_active_platforms(static_world, world) {
        let (current_pose, saved_pose) = (
            platform.get_pose(platform_entity, world),
            world.entities.read::<Body>(platform_entity).pose(),
        );
        if current_pose == saved_pose {
            continue;
        }
        for entity in find_carried_bodies(world, platform_entity, platform) {
            let local_pose = saved_pose.inverse() * world.entities.read::<Body>(entity).pose();
            let get_position_at = |tick| (platform.get_pose_at_tick(tick) * local_pose).translation;
            let velocity = (get_position_at(world.tick() + 1) - get_position_at(world.tick()))
                / TICK_SECONDS as f32;
            teleports.push((entity, current_pose * local_pose, velocity));
        }
    }
    for (entity, pose, velocity) in teleports {
        teleport_body(static_world, world, entity, pose, velocity);
    }
    world.physics.wake_nearby_bodies();
    let respawn_point = predict_respawn_point(static_world, world.checkpoint().point, world.tick());
    activate_platforms_near(
        static_world,
        world,
        respawn_point.get_world_position(&static_world.tracks[respawn_point.track.0]),
    );
    let respawn_platform = find_supporting_platform(static_world, world.checkpoint().point);
    for (entity, platform) in get_active_platforms(static_world, world) {
        let pose = platform.get_pose(entity, world);
        teleport_body(static_world, world, entity, pose, Vec3::ZERO);
        // A platform that has disappeared since the checkpoint must not support the player for a
        // tick. A platform that should have appeared is left to `sync_collider`, unless the player
        // respawns on it.
        let should_be_present =
            platform.beat_pattern.as_ref().map(|beat| beat.is_enabled_at(world.tick()));
        let is_respawn_platform =
            respawn_platform.is_some_and(|candidate| std::ptr::eq(candidate, platform));
        if let Some(should_be_present) =
            should_be_present.filter(|&should_be_present| !should_be_present || is_respawn_platform)
        {
            platform.set_present(entity, should_be_present, pose, world);
        }
    }
    place_player(static_world, world, respawn_point);
}
