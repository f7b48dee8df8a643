//! Creating and stepping rigid bodies, freeing dynamic ones that a platform traps, and copying
//! their motion into [`Body`] components.

use glam::{IVec2, Vec3};
use rapier3d::prelude::{ColliderBuilder, Cuboid, Pose, Ray};
use teeter_ecs::Entity;

use crate::components::{Body, Despawned, PlayerCollider, SurfaceSample};
use crate::event::Event;
use crate::kinematics::{Active, Carrier, KinematicBody, Riders};
use crate::level::EntityDefinition;
use crate::physics::{
    BodyProperties, BodyState, ColliderGroups, GroundSurface, Layer, PlacedCollider,
    intersects_collider,
};
use crate::spatial::Bounds;
use crate::static_world::StaticWorld;
use crate::time::TICK_SECONDS;
use crate::track::TrackConstraint;
use crate::world::World;

/// A body that falls this many meters below the lowest track is despawned.
const DESPAWN_DEPTH: f64 = 14.0;
/// How far a trapped body can be moved to reach free space, in meters.
const MAX_ESCAPE_DISTANCE: f32 = 0.5;
/// The spacing of the positions that are tested for free space, in meters.
const ESCAPE_RESOLUTION: f32 = 0.02;

/// Gives `entity` a dynamic body: a cuboid that moves in a track's vertical plane. `state` is
/// projected onto that plane.
pub fn add_dynamic_body(
    static_world: &StaticWorld,
    world: &mut World,
    entity: Entity,
    properties: BodyProperties,
    state: BodyState,
) {
    let state = world.physics.add_dynamic_body(entity, properties, state, &static_world.tracks);
    world.entities.insert(entity, Body::from_state(state));
}

/// Gives `entity` a solid kinematic body, which must always stay within `bounds`.
pub fn add_kinematic_body(
    world: &mut World,
    entity: Entity,
    pose: Pose,
    colliders: impl IntoIterator<Item = ColliderBuilder>,
    bounds: Bounds,
) {
    let colliders =
        colliders.into_iter().map(|collider| Layer::Solid.assign(collider, Some(entity)));
    let collider_id = world.physics.add_kinematic_body(pose, &Vec::from_iter(colliders), bounds);
    world.entities.insert(entity, Body::from_pose(pose, Some(collider_id), None));
}

/// Replaces the colliders of `entity`, whose [`KinematicBody`] must be solid and have a mutable
/// [`CompoundShape`](crate::kinematics::CompoundShape). `groups` must
/// be within that shape's bounds, and may be empty.
pub fn replace_body_colliders(world: &mut World, entity: Entity, groups: ColliderGroups) {
    let collider_id = world.entities.read::<Body>(entity).collider_id();
    world.physics.replace_colliders(collider_id, groups);
}

/// Sets the pose and velocity of the body of `entity` instantly, without sweeping it through the
/// space between.
pub fn teleport_body(
    static_world: &StaticWorld,
    world: &mut World,
    entity: Entity,
    pose: Pose,
    velocity: Vec3,
) {
    wake_carrier(static_world, world, entity);
    let Body { collider_id, angular_velocity, .. } = world.entities.read(entity);
    if let Some(collider_id) = collider_id {
        world.physics.teleport_kinematic_body(collider_id, pose);
        world.entities.insert(entity, Body::from_pose(pose, Some(collider_id), None));
    } else {
        teleport_dynamic_body(static_world, world, entity, pose, [velocity, angular_velocity]);
    }
}

fn teleport_dynamic_body(
    static_world: &StaticWorld,
    world: &mut World,
    entity: Entity,
    pose: Pose,
    [velocity, angular_velocity]: [Vec3; 2],
) {
    let constraint = (world.entities.read::<Body>(entity).constraint)
        .expect("a dynamic body must have a track constraint")
        .project(&static_world.tracks, pose.translation.as_dvec3());
    let state = BodyState { velocity, angular_velocity, ..BodyState::from_pose(pose, constraint) };
    let state = world.physics.set_body_state(entity, state, &static_world.tracks);
    world.entities.insert(entity, Body::from_state(state));
}

/// Wakes the dynamic body of `entity`, and gives it the part of `velocity` that is in its plane.
/// Panics if `entity` has no dynamic body.
pub fn set_body_velocity(
    static_world: &StaticWorld,
    world: &mut World,
    entity: Entity,
    velocity: Vec3,
) {
    wake_carrier(static_world, world, entity);
    world.physics.set_velocity(entity, velocity);
}

/// If `entity` sleeps on an inactive lift (a platform that moves vertically), activates that lift,
/// so that the entity's body is up to date.
fn wake_carrier(static_world: &StaticWorld, world: &mut World, entity: Entity) {
    if let Some(&Carrier { lift }) = world.entities.get(entity) {
        wake_riders(static_world, world, lift);
    }
}

/// If the lift `entity` has riders (boxes that sleep on it), moves the lift and its riders to their
/// poses as of the last physics step, wakes the riders and activates the lift. Returns whether it
/// had any.
pub(crate) fn wake_riders(static_world: &StaticWorld, world: &mut World, entity: Entity) -> bool {
    let Some(Riders { entities: riders }) = world.entities.get(entity).cloned() else {
        return false;
    };
    // The last physics step was on the previous tick, unless this is called by a respawn, which
    // comes after this tick's step.
    let tick = world.tick() - u32::from(!world.has_event(Event::RESPAWN));
    let [previous_pose, pose] = [tick - 1, tick]
        .map(|tick| static_world.read::<KinematicBody>(entity).get_pose_at_tick(tick));
    let offset_y = pose.translation.y - world.entities.read::<Body>(entity).position.y;
    let velocity = (pose.translation - previous_pose.translation) / TICK_SECONDS as f32;
    world.entities.remove::<Riders>(entity);
    world.entities.set_marker(entity, Active, true);
    teleport_body(static_world, world, entity, pose, Vec3::ZERO);
    for rider in riders {
        if let Some(body) = world.entities.get::<Body>(rider) {
            let rider_pose = Pose::from_translation(Vec3::Y * offset_y) * body.pose();
            world.entities.remove::<Carrier>(rider);
            teleport_body(static_world, world, rider, rider_pose, velocity);
        }
    }
    true
}

/// Removes the dynamic body of `entity`. An entity defined by the level keeps only a [`Despawned`]
/// component; any other entity is despawned.
pub fn despawn_body(static_world: &StaticWorld, world: &mut World, entity: Entity) {
    wake_carrier(static_world, world, entity);
    let body = world.entities.read::<Body>(entity);
    world.physics.remove_dynamic_body(entity);
    if static_world.has::<EntityDefinition>(entity) {
        world.entities.remove_all_components(entity);
        world.entities.insert(entity, Despawned(body.position, body.rotation));
    } else {
        world.entities.despawn(entity);
    }
}

/// Steps the physics world, and copies the results into the [`Body`] components.
pub(crate) fn step_bodies(static_world: &StaticWorld, world: &mut World) {
    let tick = world.tick();
    if world.physics.is_at_rest() {
        return;
    }
    let kinematic_targets: Vec<_> = world.physics.iter_kinematic_targets().collect();
    world.entities.update_each(&kinematic_targets, |_, &pose, body: &mut Body| {
        *body = Body {
            last_move: Some((tick, body.pose())),
            ..Body::from_pose(pose, body.collider_id, None)
        };
    });
    let get_surface = |TrackConstraint { track, distance }| {
        let sample = SurfaceSample::from_position(static_world, &world.entities, track, distance);
        GroundSurface { velocity: sample.velocity, friction_scale: sample.friction }
    };
    let mut output = world.physics.step(&static_world.tracks, &get_surface);
    output.moved_bodies.sort_unstable_by_key(|(entity, _)| entity.id());
    let mut fallen_entities = Vec::new();
    world.entities.update_each(&output.moved_bodies, |entity, &state, body: &mut Body| {
        if state.position.y < static_world.min_track_height - DESPAWN_DEPTH {
            fallen_entities.push(entity);
        } else {
            *body = Body { last_move: Some((tick, body.pose())), ..Body::from_state(state) };
        }
    });
    fallen_entities.into_iter().for_each(|entity| despawn_body(static_world, world, entity));
    for entity in output.trapped_bodies {
        let player = world.player().build_collider(static_world);
        resolve_trapped_body(static_world, world, entity, &player);
    }
}

/// Puts the dynamic body of `entity` at `pose`, with no linear or angular velocity.
pub(crate) fn stop_body_at(
    static_world: &StaticWorld,
    world: &mut World,
    entity: Entity,
    pose: Pose,
) {
    teleport_dynamic_body(static_world, world, entity, pose, [Vec3::ZERO; 2]);
}

/// Moves the trapped body of `entity` to the nearest free space, or despawns it if there is none.
pub(crate) fn resolve_trapped_body(
    static_world: &StaticWorld,
    world: &mut World,
    entity: Entity,
    player: &PlayerCollider,
) {
    let Some(&body) = world.entities.get::<Body>(entity) else { return };
    match find_escape_pose(world, entity, &body, player) {
        Some(pose) => stop_body_at(static_world, world, entity, pose),
        None => despawn_body(static_world, world, entity),
    }
}

/// Returns the nearest pose in its plane at which the trapped `body` of `entity` overlaps nothing,
/// and which its center can reach in a straight line. Searches up to `MAX_ESCAPE_DISTANCE`.
fn find_escape_pose(
    world: &World,
    entity: Entity,
    body: &Body,
    player: &PlayerCollider,
) -> Option<Pose> {
    let layers = [Layer::Ground, Layer::Solid, Layer::Parcel, Layer::TrackEnd];
    let body_collider = world.physics.get_dynamic_collider(entity);
    let half_extents = body_collider.shape().compute_local_aabb().half_extents();
    let shape = Cuboid::new(half_extents);
    let search_radius = f64::from(half_extents.length() + MAX_ESCAPE_DISTANCE);
    let player =
        PlacedCollider { shape: &player.shape, pose: player.pose, friction: 0.0, owner: None };
    let mut obstacles = world
        .physics
        .find_colliders(Bounds::from_center(body.position.as_dvec3(), search_radius), &layers);
    obstacles.retain(|collider| collider.owner != Some(entity));
    obstacles.extend(Layer::Solid.contains(body_collider).then_some(player));

    let heading = Vec3::Y.cross(body.rotation * Vec3::Z);
    let step_count = (MAX_ESCAPE_DISTANCE / ESCAPE_RESOLUTION).round() as i32;
    let indices = || -step_count..=step_count;
    let mut cells: Vec<_> =
        indices().flat_map(|x| indices().map(move |y| IVec2::new(x, y))).collect();
    cells.retain(|cell| cell.length_squared() <= step_count * step_count);
    cells.sort_by_key(|cell| cell.length_squared());
    cells.into_iter().find_map(|cell| {
        let offset = (heading * cell.x as f32 + Vec3::Y * cell.y as f32) * ESCAPE_RESOLUTION;
        let (pose, ray) =
            (Pose::from_translation(offset) * body.pose(), Ray::new(body.position, offset));
        let is_blocked = obstacles.iter().any(|&obstacle| {
            intersects_collider(&pose, &shape, obstacle)
                || obstacle.shape.intersects_ray(&obstacle.pose, &ray, 1.0)
        });
        (!is_blocked).then_some(pose)
    })
}
