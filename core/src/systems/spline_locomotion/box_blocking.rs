//! Keeps dynamic boxes from crushing the player. The player has no rigid body, so a physics step
//! can move a box into it. If the player then has no free position, the box is moved instead.

use glam::Vec3;
use rapier3d::prelude::Cuboid;
use teeter_ecs::Entity;

use crate::components::{Body, Locomotion};
use crate::math::Pose;
use crate::physics::{Layer, intersects_collider};
use crate::spatial::Bounds;
use crate::static_world::StaticWorld;
use crate::systems::bodies::{resolve_trapped_body, stop_body_at};
use crate::world::World;

/// The maximum penetration that counts as resting contact, in meters.
const MAX_RESTING_DEPTH: f32 = 0.04;

/// Moves the boxes among the given solids, which overlap a player who has no free position. Unlike
/// `world.player()`, the `Locomotion` has this tick's vertical platform motion applied.
pub(super) type BoxCorrection = fn(&StaticWorld, &mut World, &Locomotion, &[Entity]);

/// The corrections to try, in order, until the player has a free position.
pub(super) const BOX_CORRECTIONS: &[BoxCorrection] = &[stop_boxes, eject_overlapping_boxes];

fn get_dynamic_body(world: &World, entity: Entity) -> Option<Body> {
    world.entities.get::<Body>(entity).copied().filter(|body| body.collider_id.is_none())
}

/// Reverts this tick's motion of the boxes among `solids`, of a box that `player` stands on, and of
/// each body that has moved into the space that they left. If a platform has moved into a body's
/// previous space, that body is moved to the nearest free space, or despawned if there is none.
fn stop_boxes(
    static_world: &StaticWorld,
    world: &mut World,
    player: &Locomotion,
    solids: &[Entity],
) {
    let ground = player.ground_contact().and_then(|contact| contact.solid);
    let ground_box = ground.filter(|&entity| get_dynamic_body(world, entity).is_some());
    // A box on the head of a player on a rising platform rises too.
    let rise = if ground_box.is_some() { 0.0 } else { player.height - world.player().height };
    let offset = Pose::from_translation(Vec3::Y * rise.max(0.0) as f32);
    let mut pending_entities = Vec::from_iter(solids.iter().copied().chain(ground_box));
    let mut stopped_entities = Vec::new();
    while let Some(entity) = pending_entities.pop() {
        let Some(body) =
            get_dynamic_body(world, entity).filter(|_| !stopped_entities.contains(&entity))
        else {
            continue;
        };
        stopped_entities.push(entity);
        let last_move = body.last_move.filter(|&(tick, _)| tick == world.tick());
        let pose = offset * last_move.map_or(body.pose(), |(_, pose)| pose);
        let owners = find_penetrating_owners(world, entity, pose);
        stop_body_at(static_world, world, entity, pose);
        if owners.iter().any(|&owner| get_dynamic_body(world, owner).is_none()) {
            resolve_trapped_body(static_world, world, entity, &player.build_collider(static_world));
        } else {
            pending_entities.extend(owners);
        }
    }
}

/// Returns the owners of the solids and parcels that would penetrate the body of `entity` at
/// `pose` by more than `MAX_RESTING_DEPTH`, or by more than a quarter of a small body's size.
fn find_penetrating_owners(world: &World, entity: Entity, pose: Pose) -> Vec<Entity> {
    let collider = world.physics.get_dynamic_collider(entity);
    let half_extents = collider.shape().compute_local_aabb().half_extents();
    let shape = Cuboid::new((half_extents - MAX_RESTING_DEPTH).max(half_extents / 2.0));
    let bounds = Bounds::from_center(pose.translation.as_dvec3(), half_extents.length().into());
    let colliders = world.physics.find_colliders(bounds, &[Layer::Solid, Layer::Parcel]);
    colliders
        .into_iter()
        .filter(|collider| intersects_collider(&pose, &shape, *collider))
        .filter_map(|collider| collider.owner)
        .filter(|&owner| owner != entity)
        .collect()
}

/// Moves each box among `solids`, which overlap `player` even after [`stop_boxes`], to the nearest
/// free space, or despawns it if there is none.
fn eject_overlapping_boxes(
    static_world: &StaticWorld,
    world: &mut World,
    player: &Locomotion,
    solids: &[Entity],
) {
    for &entity in solids {
        if get_dynamic_body(world, entity).is_some() {
            resolve_trapped_body(static_world, world, entity, &player.build_collider(static_world));
        }
    }
}
