//! The effects of moving solids and conveyors on the player: inherited velocity and depenetration.

use std::ops::Range;

use glam::{DAffine3, DQuat, DVec3};
use rapier3d::prelude::Collider;
use teeter_ecs::Entity;

use crate::components::{Body, FOOTPRINT_HALF_EXTENTS, Locomotion};
use crate::kinematics::KinematicBody;
use crate::math::{Pose, move_toward, sign};
use crate::static_world::StaticWorld;
use crate::systems::controller::{CharacterController, STEP_HEIGHT};
use crate::time::TICK_SECONDS;
use crate::track::Track;
use crate::world::World;

/// The rate at which the player approaches a conveyor's velocity, in m/s².
const CONVEYOR_ACCELERATION: f64 = 30.0;
/// The maximum speed that the player keeps from a platform or a knockback, in m/s.
const MAX_INHERITED_SPEED: f64 = 12.0;
/// A platform that pushes the player faster than this, in m/s, also gives the player its speed.
const MIN_KNOCKBACK_SPEED: f64 = 2.4;
/// The range of tick fractions from the start of a tick to its end.
pub(crate) const WHOLE_TICK: Range<f64> = 0.0..1.0;

/// Returns the transform that `solid` undergoes between two `fractions` of the current tick, or
/// `None` if it does not move. For a solid that is not a platform, `fractions` is ignored and the
/// transform covers the whole tick.
fn get_solid_motion(
    static_world: &StaticWorld,
    world: &World,
    solid: Entity,
    fractions: Range<f64>,
) -> Option<DAffine3> {
    let to_transform = |pose: Pose| {
        let rotation = pose.rotation.as_dquat().normalize();
        DAffine3::from_rotation_translation(rotation, pose.translation.as_dvec3())
    };
    let body = world.entities.get::<Body>(solid)?;
    // A platform's `Body` has `f32` poses, whose difference is imprecise far from the origin.
    let [from, to] = match static_world.get::<KinematicBody>(solid) {
        Some(platform) => [fractions.start, fractions.end]
            .map(|fraction| platform.get_transform_in_tick(solid, world, fraction)),
        None => {
            let (_, previous_pose) = body.last_move.filter(|&(tick, _)| tick == world.tick())?;
            [previous_pose, body.pose()].map(to_transform)
        }
    };
    (from != to).then(|| to * from.inverse())
}

/// Returns whether `solid` moves rigidly with the solid that the player stands on.
pub(crate) fn moves_with_ground(static_world: &StaticWorld, world: &World, solid: Entity) -> bool {
    let get_motion = |solid| get_solid_motion(static_world, world, solid, WHOLE_TICK);
    let ground_motion =
        world.player().ground_contact().and_then(|ground| get_motion(ground.solid?));
    ground_motion.is_some_and(|ground_motion| {
        get_motion(solid).is_some_and(|motion| motion.abs_diff_eq(ground_motion, 1e-4))
    })
}

/// Projects `point` onto `track`, searching from `start_distance`. Returns the horizontal distance
/// along the track and the offset toward the viewer, or `None` at a corner or beyond an end.
fn project_onto_track(track: &Track, start_distance: f64, point: DVec3) -> Option<(f64, f64)> {
    const MAX_ITERATIONS: usize = 32;
    let mut distance = start_distance;
    (0..MAX_ITERATIONS).find_map(|_| {
        let frame = track.get_frame(track.get_track_distance(distance));
        let error = (point - frame.position).dot(frame.heading);
        distance += error;
        (error.abs() < 1e-9).then(|| (distance, (point - frame.position).dot(frame.side())))
    })
}

/// Returns how far `motion` carries the `surface_point` under the player, along the track and
/// upward.
///
/// The player follows one point of the solid, even while that point is off the track's plane, so
/// a periodic motion cannot accumulate drift. The exception is a point that rotates across the
/// track, as on a turntable. Following it would pull the player toward the axis, so the player
/// takes only the surface's velocity along the track.
fn follow_surface(
    player: &mut Locomotion,
    track: &Track,
    surface_point: DVec3,
    motion: DAffine3,
) -> (f64, f64) {
    let (frame, start_distance) = track.get_frame_and_horizontal_distance(player.distance);
    let rotation = DQuat::from_affine3(&motion);
    // The rotation vector, in radians, without its component within the track's plane.
    let off_plane_rotation = 2.0 * rotation.xyz().reject_from_normalized(frame.side())
        / (sign(rotation.w) * rotation.w.abs().max(0.5));
    let chord = motion.transform_point3(surface_point) - surface_point;
    // For a rotation out of the track's plane, use the point's initial direction of motion (the
    // arc's tangent) instead of the straight line to its end position (the arc's chord).
    let displacement = chord - off_plane_rotation.cross(chord) / 2.0;
    let forward_distance = displacement.dot(frame.heading);
    let rotates_across_track = off_plane_rotation.length() > 1e-9
        && displacement.dot(frame.side()).abs() > forward_distance.abs();
    let side_offset = if player.speed == 0.0 { player.platform_side_offset } else { 0.0 };
    let followed_point = motion.transform_point3(surface_point + frame.side() * side_offset);
    let (distance, side_offset) = (!rotates_across_track)
        .then(|| project_onto_track(track, start_distance + forward_distance, followed_point))
        .flatten()
        .unwrap_or((start_distance + forward_distance, 0.0));
    player.platform_side_offset = side_offset;
    (distance - start_distance, displacement.y)
}

/// Gives the player the ground's velocity within the track's plane, and returns how far the ground
/// rose in this tick. An airborne player keeps the velocity that it last inherited.
pub(crate) fn inherit_ground_velocity(
    player: &mut Locomotion,
    static_world: &StaticWorld,
    world: &World,
) -> Option<f64> {
    let Some(contact) = player.ground_contact() else {
        player.surface_velocity =
            player.surface_velocity.clamp(-MAX_INHERITED_SPEED, MAX_INHERITED_SPEED);
        player.platform_side_offset = 0.0;
        return None;
    };
    let Some(motion) =
        contact.solid.and_then(|solid| get_solid_motion(static_world, world, solid, WHOLE_TICK))
    else {
        // Discard the velocity inherited from a platform as soon as it stops, or the player would
        // slip at every stop.
        let max_velocity_change = if player.is_riding_platform {
            f64::MAX
        } else {
            CONVEYOR_ACCELERATION * contact.surface.friction * TICK_SECONDS
        };
        (player.surface_velocity, player.platform_vertical_velocity, player.is_riding_platform) = (
            move_toward(player.surface_velocity, contact.surface.velocity, max_velocity_change),
            0.0,
            false,
        );
        if player.speed != 0.0 {
            player.platform_side_offset = 0.0;
        }
        return None;
    };
    // On a slope the player's box rests on a corner, so the center of its base is above the
    // surface. Follow the point on the surface, since a point above it would accumulate drift.
    let surface_gap = f64::from(FOOTPRINT_HALF_EXTENTS.x) * contact.slope.y.abs() / contact.slope.x;
    let surface_point = player.position(static_world) - DVec3::Y * surface_gap;
    let track = &static_world.tracks[player.track.0];
    let (distance, height_change) = follow_surface(player, track, surface_point, motion);
    player.is_riding_platform = true;
    player.surface_velocity = distance / TICK_SECONDS;
    player.platform_vertical_velocity =
        (height_change / TICK_SECONDS).clamp(-MAX_INHERITED_SPEED, MAX_INHERITED_SPEED);
    Some(height_change)
}

/// Lowers the player with a solid that has descended by `distance`, stopping on any support in
/// between.
pub(crate) fn descend_with_ground(controller: &mut CharacterController, distance: f64) {
    if controller.snap_to_support(distance + STEP_HEIGHT).is_none() {
        let support = controller.find_support(distance);
        controller.height = support.map_or(controller.height - distance, |support| support.height);
    }
}

/// Moves the player out of any overlapping solid, after the solids have moved through `fractions`
/// of the tick. Returns the signed distance of the push along the track, or `None` if no position
/// is free.
pub(crate) fn resolve_penetration(
    player: &mut Locomotion,
    controller: &mut CharacterController,
    static_world: &StaticWorld,
    world: &World,
    fractions: Range<f64>,
) -> Option<f64> {
    if !controller.is_inside_solid() {
        return Some(0.0);
    }
    let (solids, start_distance) =
        (controller.find_overlapping_solids(), controller.horizontal_distance);
    let push_distance =
        controller.depenetrate().then_some(controller.horizontal_distance - start_distance)?;
    if push_distance == 0.0 {
        return Some(0.0);
    }
    // The knockback is the platform's own speed. The push distance does not measure that speed,
    // because a solid that falls on the player also pushes the player sideways.
    let (direction, frame) = (sign(push_distance), player.frame(static_world));
    let center = frame.get_position_at_height(player.height + controller.collider_height / 2.0);
    let seconds = (fractions.end - fractions.start) * TICK_SECONDS;
    let knockback_speed = solids
        .into_iter()
        .filter(|&solid| static_world.has::<KinematicBody>(solid))
        .filter_map(|solid| get_solid_motion(static_world, world, solid, fractions.clone()))
        .map(|motion| (motion.transform_point3(center) - center).dot(frame.heading) * direction)
        .fold(0.0, |max_speed, distance| (distance / seconds).max(max_speed))
        .min(MAX_INHERITED_SPEED);
    if knockback_speed > MIN_KNOCKBACK_SPEED.max(player.surface_velocity * direction) {
        player.surface_velocity = knockback_speed * direction;
    }
    Some(push_distance)
}

/// Applies [`resolve_penetration`] at one substep of a tick. The colliders in `solids` replace
/// those of their entities. Returns `false` if there is no free position.
pub(crate) fn push_player_out(
    static_world: &StaticWorld,
    world: &mut World,
    solids: &[(Entity, Vec<Collider>)],
    fractions: Range<f64>,
) -> bool {
    let mut player = world.player().clone();
    let mut controller = CharacterController::new(static_world, world, &player);
    for (solid, colliders) in solids {
        controller.replace_colliders(*solid, colliders);
    }
    let push_distance =
        resolve_penetration(&mut player, &mut controller, static_world, world, fractions);
    controller.store_position(&mut player);
    drop(controller);
    *world.player_mut() = player;
    push_distance.is_some()
}
