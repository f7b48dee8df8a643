//! Balancing the carried parcels, and turning those that fall into dynamic bodies.

use glam::{DVec3, Vec3};
use rapier3d::parry::bounding_volume::BoundingVolume;
use rapier3d::prelude::{Aabb, Cuboid};
use serde::Serialize;
use teeter_ecs::{Component, Entity, PLAYER};

use super::bodies::add_dynamic_body;
use super::parcel_appearance::{MAX_PARCEL_PARTS, draw_parcel};
use crate::components::{PARCEL_SIZE, ParcelStack, WrigglePhase};
use crate::event::Event;
use crate::input::Action;
use crate::level::Parcel;
use crate::math::Pose;
use crate::physics::{BodyProperties, BodyState, Layer, PlacedCollider, intersects_collider};
use crate::setup::Assist;
use crate::static_world::StaticWorld;
use crate::time::TICK_SECONDS;
use crate::track::TrackConstraint;
use crate::view::{DrawItem, DrawList};
use crate::world::World;

/// Marks a dynamic body as a parcel.
#[derive(Clone, Copy, Serialize)]
pub struct ParcelBody(pub Parcel);

impl Component for ParcelBody {
    const NAME: &'static str = "parcel";
}

/// The `owner` in the draw item ids of the carried parcels. It is not a valid entity id.
pub const STACK_OWNER_ID: u64 = 1;

pub(crate) fn draw_carried_parcels(static_world: &StaticWorld, world: &World) -> Vec<DrawItem> {
    let mut draw_list = DrawList::default();
    for (parcel, pose) in
        world.stack().compute_poses(world.player(), &world.player().frame(static_world))
    {
        let mut builder = draw_list.begin_entity(PLAYER, pose);
        builder.set_part_index(u32::from(parcel.id) * MAX_PARCEL_PARTS);
        let phase = WrigglePhase::from_tick(parcel, world.tick());
        draw_parcel(&mut builder, parcel, pose.rotation, phase, world.tick());
    }
    draw_list.items.iter_mut().for_each(|item| item.id.owner = STACK_OWNER_ID);
    draw_list.items
}

/// Returns the center of the carried parcel at `index`. If `index` is the number of carried
/// parcels, returns where the center of one more would be.
pub fn get_stacked_parcel_position(
    static_world: &StaticWorld,
    world: &World,
    index: usize,
) -> DVec3 {
    let mut stack = world.stack().clone();
    if index == stack.parcel_count() {
        stack.push(Parcel::default());
    }
    stack.compute_poses(world.player(), &world.player().frame(static_world))[index]
        .1
        .translation
        .as_dvec3()
}

/// Makes `entity` the dynamic body of `parcel`.
pub fn add_parcel_body(
    static_world: &StaticWorld,
    world: &mut World,
    entity: Entity,
    parcel: Parcel,
    state: BodyState,
) {
    world.entities.insert(entity, ParcelBody(parcel));
    let properties = BodyProperties {
        size: PARCEL_SIZE.as_vec3(),
        density: parcel.kind.get_weight().max(1).into(),
        friction: 0.9,
        angular_damping: 1.5,
        layer: Layer::Parcel,
    };
    add_dynamic_body(static_world, world, entity, properties, state);
}

pub(crate) fn balance_parcels(static_world: &StaticWorld, world: &mut World) {
    if world.player().is_in_scripted_move() {
        return;
    }
    let (player, lean) =
        (world.player().clone(), world.input().held.get_axis(Action::LeanLeft, Action::LeanRight));
    let tick = world.tick();
    world.stack_mut().integrate_tilt(&player, lean, tick);
    // A player without control cannot lean, so no parcel may fall during a conversation or while
    // stopping after the goal.
    if !world.has_player_control() || static_world.setup.assists.contains(&Assist::AutoBalance) {
        world.stack_mut().clamp_tilt();
    }
    if world.has_player_control() && world.stack().parcel_count() > 0 {
        resolve_stack_collisions(static_world, world);
    }
    if world.stack().exceeds_max_tilt() {
        knock_off_parcels(static_world, world, world.stack().parcel_count() - 1);
    }
}

/// Returns the index of the lowest parcel in `stack` whose shape and pose satisfy `is_hit`.
pub fn find_lowest_hit_parcel(
    static_world: &StaticWorld,
    world: &World,
    stack: &ParcelStack,
    is_hit: impl Fn(&Cuboid, &Pose) -> bool,
) -> Option<usize> {
    // The hitbox is slightly smaller than the drawn parcel, so that a near miss is not a hit.
    let shape = Cuboid::new(PARCEL_SIZE.as_vec3() / 2.0 - 0.03);
    stack
        .compute_poses(world.player(), &world.player().frame(static_world))
        .iter()
        .position(|(_, pose)| is_hit(&shape, pose))
}

/// A conservative test: returns `false` only if `collider` does not intersect `bounds`. The AABB of
/// a ground mesh covers whole hills, so a mesh is tested by the planes of its triangles near
/// `bounds`.
fn may_intersect(bounds: &Aabb, collider: &PlacedCollider) -> bool {
    let Some(mesh) = collider.shape.as_trimesh() else {
        return collider.compute_aabb().intersects(bounds);
    };
    let local_bounds = bounds.transform_by(&collider.pose.inverse());
    mesh.bvh().intersect_aabb(&local_bounds).any(|index| {
        let triangle = mesh.triangle(index);
        let normal = triangle.scaled_normal();
        normal.dot(local_bounds.center() - triangle.a).abs()
            <= normal.abs().dot(local_bounds.half_extents())
    })
}

/// Rotates the stack by the smallest angle that clears all solids. If no angle does, drops the
/// parcels from the lowest colliding parcel upward.
fn resolve_stack_collisions(static_world: &StaticWorld, world: &mut World) {
    const ANGLE_STEP_RADIANS: f64 = 0.02;
    const MAX_STEPS: u32 = 20;
    /// Pads the culling AABB, in meters, by more than parry's tolerance for an intersection.
    const CULLING_MARGIN: f32 = 0.01;
    let frame = world.player().frame(static_world);
    let find_colliding_parcel = |stack: &ParcelStack| {
        let bounds = stack.compute_bounds(world.player(), &frame);
        let mut solids = world.physics.find_colliders(bounds, &[Layer::Solid, Layer::Ground]);
        solids.retain(|solid| may_intersect(&bounds.0, solid));
        if solids.is_empty() {
            return None;
        }
        find_lowest_hit_parcel(static_world, world, stack, |shape, pose| {
            let bounds = shape.aabb(pose).loosened(CULLING_MARGIN);
            solids.iter().any(|solid| {
                may_intersect(&bounds, solid) && intersects_collider(pose, shape, *solid)
            })
        })
    };
    let Some(index) = find_colliding_parcel(world.stack()) else { return };
    let angles = (1..=MAX_STEPS).flat_map(|step_count| {
        [-1.0, 1.0].map(|direction| direction * f64::from(step_count) * ANGLE_STEP_RADIANS)
    });
    let resolved_stack = angles
        .map(|angle| world.stack().with_added_tilt(angle))
        .find(|stack| find_colliding_parcel(stack).is_none());
    match resolved_stack {
        Some(stack) => *world.stack_mut() = stack,
        None => knock_off_parcels(static_world, world, index),
    }
}

/// Turns the parcels from `index` upward into dynamic bodies, which keep the velocity that they had
/// on the stack.
pub fn knock_off_parcels(static_world: &StaticWorld, world: &mut World, index: usize) {
    let (player, frame) = (world.player(), world.player().frame(static_world));
    let slope = player.ground_contact().map_or(glam::DVec2::X, |contact| contact.slope);
    let player_velocity = frame.heading * player.motion.velocity * slope.x
        + DVec3::Y * (player.motion.velocity * slope.y + player.vertical_velocity);
    let current_poses = world.stack().compute_poses(player, &frame);
    let previous_poses = world
        .stack()
        .with_added_tilt(-world.stack().angular_velocity * TICK_SECONDS)
        .compute_poses(player, &frame);
    let constraint = TrackConstraint { track: player.track, distance: player.distance };
    let angular_velocity: Vec3 = (-frame.side() * world.stack().angular_velocity).as_vec3();
    for ((parcel, pose), (_, previous_pose)) in
        current_poses.into_iter().zip(previous_poses).skip(index)
    {
        let swing_velocity = (pose.translation - previous_pose.translation) / TICK_SECONDS as f32;
        let entity = world.entities.spawn();
        let velocity = player_velocity.as_vec3() + swing_velocity;
        let state =
            BodyState { velocity, angular_velocity, ..BodyState::from_pose(pose, constraint) };
        add_parcel_body(static_world, world, entity, parcel, state);
        world.emit_event(Event::DROP);
    }
    world.stack_mut().drop_parcels_from(index);
}
