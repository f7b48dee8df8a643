//! Spline locomotion: walking, running and jumping along a track. [`simulate_movement`] gives the
//! order of the steps.

mod box_blocking;
mod movement_scales;
mod moving_solids;
mod slope_speed;
#[cfg(test)]
mod tests;

use glam::DVec2;
use teeter_ecs::Entity;

pub(crate) use moving_solids::{moves_with_ground, push_player_out};

use super::controller::{CharacterController, FLUSH_TOLERANCE, MAX_WALKABLE_GRADIENT};
use super::scripted_move::{advance_scripted_move, crush_player, start_respawn};
use crate::components::{
    Body, GroundContact, Locomotion, Motion, MovementMode, PlayerInput, Surface, WALK_SPEED,
};
use crate::event::Event;
use crate::input::Action;
use crate::math::{move_toward, sign};
use crate::static_world::StaticWorld;
use crate::time::{TICK_SECONDS, seconds_to_ticks};
use crate::world::World;
use box_blocking::{BOX_CORRECTIONS, BoxCorrection};
use movement_scales::MovementScales;
use moving_solids::{
    WHOLE_TICK, descend_with_ground, inherit_ground_velocity, resolve_penetration,
};
use slope_speed::{get_slide_acceleration, get_slope_speed_scale};

// Speeds are in m/s, and accelerations in m/s².
const RUN_SPEED: f64 = 6.0;
const CROUCH_SPEED: f64 = 1.7;
const PUSH_SPEED: f64 = 1.7;
const ACCELERATION: f64 = 16.0;
/// Lower than `ACCELERATION`, so that the player has time to lean as a sprint starts.
const SPRINT_ACCELERATION: f64 = 7.0;
const DECELERATION: f64 = 20.0;
const AIR_ACCELERATION: f64 = 12.0;
const AIR_DECELERATION: f64 = 6.0;
/// The change in `crouch_fraction` per second.
const CROUCH_RATE: f64 = 8.0;

const JUMP_SPEED: f64 = 10.4;
const GRAVITY: f64 = 30.0;
/// Gravity multipliers, in order: while rising with `jump` released, while falling, and while the
/// vertical speed is below `APEX_SPEED` with `jump` held.
const JUMP_CUT_GRAVITY_SCALE: f64 = 2.4;
const FALL_GRAVITY_SCALE: f64 = 1.25;
const APEX_GRAVITY_SCALE: f64 = 0.5;
const APEX_SPEED: f64 = 1.8;
const MAX_FALL_SPEED: f64 = 20.0;
const MAX_WALL_SLIDE_SPEED: f64 = 7.0;
const WALL_DEPENETRATION_SPEED: f64 = 3.0;
/// "Coyote time": how long after leaving the ground a jump is still allowed.
const COYOTE_TICKS: u8 = seconds_to_ticks(0.1) as u8;
/// How long before landing a press of `jump` is remembered.
const JUMP_BUFFER_TICKS: u8 = seconds_to_ticks(0.1) as u8;
/// The maximum distance along the track in one tick, in meters, however many conveyors overlap.
const MAX_TICK_DISPLACEMENT: f64 = 0.4;

impl Locomotion {
    /// Returns an upper bound on the height that the current jump can still gain, in meters.
    pub(crate) fn get_remaining_jump_height(&self) -> f64 {
        let upward_speed = self.vertical_velocity.max(0.0);
        (upward_speed * upward_speed
            + upward_speed.min(APEX_SPEED) * APEX_SPEED / APEX_GRAVITY_SCALE)
            / (2.0 * GRAVITY)
    }
}

/// Moves the player for one tick, by input or by the scripted move in progress.
pub(crate) fn move_player(static_world: &StaticWorld, world: &mut World) {
    match world.player().mode {
        MovementMode::Scripted(scripted_move) => {
            advance_scripted_move(static_world, world, scripted_move)
        }
        _ if world.is_in_play() && world.run_state().manual_respawn.is_pending() => {
            start_respawn(static_world, world)
        }
        MovementMode::Grounded(_) | MovementMode::Airborne => {
            simulate_movement(static_world, world, BOX_CORRECTIONS)
        }
    }
}

/// Moves the player by input. If solids leave it no free position, applies the first of
/// `box_corrections` and retries with the remaining ones.
fn simulate_movement(
    static_world: &StaticWorld,
    world: &mut World,
    box_corrections: &[BoxCorrection],
) {
    let mut player = world.player().clone();
    player.immunity_ticks = player.immunity_ticks.saturating_sub(1);
    let input = *world.input();
    let was_on_track = player.ground_contact().is_some_and(|contact| contact.solid.is_none());
    player.motion = Motion { velocity: player.motion.velocity, ..Motion::default() };

    let ground_height_change = inherit_ground_velocity(&mut player, static_world, world);
    player.height += ground_height_change.unwrap_or(0.0).max(0.0);
    let descent = (-ground_height_change.unwrap_or(0.0)).max(0.0);
    let mut controller = CharacterController::with_descent(static_world, world, &player, descent);
    let start_distance = controller.horizontal_distance;
    if ground_height_change.is_some() {
        descend_with_ground(&mut controller, descent);
    }
    let push_distance =
        resolve_penetration(&mut player, &mut controller, static_world, world, WHOLE_TICK);
    if let (None, [correct_boxes, remaining_corrections @ ..]) = (push_distance, box_corrections) {
        let solids = controller.find_overlapping_solids();
        controller.store_position(&mut player);
        drop(controller);
        correct_boxes(static_world, world, &player, &solids);
        return simulate_movement(static_world, world, remaining_corrections);
    }
    update_crouch(&mut player, &mut controller, input);
    let scales = MovementScales::from_stack(world.stack());
    update_speed(&mut player, input, scales);
    let has_jumped = static_world.data.can_jump && try_jump(&mut player, input, scales);
    move_along_track(&mut player, &mut controller, world, push_distance.unwrap_or(0.0));
    controller.resolve_wall_overlap(WALL_DEPENETRATION_SPEED * TICK_SECONDS);
    let has_landed = match player.mode {
        MovementMode::Grounded(_) => {
            snap_to_ground(&mut player, &mut controller, start_distance);
            false
        }
        _ => move_airborne(&mut player, &mut controller, input, scales, has_jumped),
    };

    player.motion.displacement = controller.store_position(&mut player);
    player.motion.stayed_on_track =
        was_on_track && player.ground_contact().is_some_and(|contact| contact.solid.is_none());
    drop(controller);
    player.cache_curve_point(static_world);
    world.exploration_mut().record_movement(&static_world.tracks, player.distance);
    if player.ground_contact().is_some() {
        world.exploration_mut().commit(&static_world.tracks);
    }
    *world.player_mut() = player;
    if has_jumped {
        world.emit_event(Event::JUMP);
    }
    if has_landed {
        world.emit_event(Event::LAND);
    }
    if push_distance.is_none() {
        crush_player(static_world, world);
    } else if world.run_state().is_invulnerable {
        apply_updraft(static_world, world);
    } else if has_fallen(static_world, world) {
        start_respawn(static_world, world);
    }
}

/// Lifts an invulnerable player out of a fall that would otherwise cause a respawn, until the
/// player is `TARGET_ALTITUDE` above the track or hits a ceiling.
fn apply_updraft(static_world: &StaticWorld, world: &mut World) {
    const UPDRAFT_SPEED: f64 = 13.0;
    const TARGET_ALTITUDE: f64 = 1.4;
    let player = world.player();
    let is_in_updraft = has_fallen(static_world, world)
        || player.is_in_updraft
            && player.vertical_velocity > 0.0
            && player.altitude(static_world) < TARGET_ALTITUDE;
    world.player_mut().is_in_updraft = is_in_updraft;
    if is_in_updraft {
        world.player_mut().vertical_velocity = UPDRAFT_SPEED;
    }
}

/// Returns whether the player has fallen further below the track than the local `pit_depth`.
fn has_fallen(static_world: &StaticWorld, world: &World) -> bool {
    let player = world.player();
    let depth =
        if player.ground_contact().is_some() { 0.0 } else { -player.altitude(static_world) };
    depth > 0.0 && {
        let surfaces = static_world
            .find_range_hits(player.current_range())
            .filter_map(|hit| world.entities.get::<Surface>(hit.entity));
        let pit_depths =
            surfaces.filter(|surface| !surface.holes.is_empty()).map(|surface| surface.pit_depth);
        depth > pit_depths.reduce(f64::max).unwrap_or(Surface::DEFAULT_PIT_DEPTH)
    }
}

fn update_crouch(
    player: &mut Locomotion,
    controller: &mut CharacterController,
    input: PlayerInput,
) {
    let previous_fraction = player.crouch_fraction;
    player.crouch_fraction = move_toward(
        previous_fraction,
        f64::from(u8::from(input.held.is_held(Action::Crouch))),
        CROUCH_RATE * TICK_SECONDS,
    );
    controller.collider_height = player.get_collider_height();
    if player.crouch_fraction < previous_fraction && controller.is_inside_solid() {
        player.crouch_fraction = previous_fraction;
        controller.collider_height = player.get_collider_height();
    }
}

fn update_speed(player: &mut Locomotion, input: PlayerInput, scales: MovementScales) {
    let move_axis = input.held.get_axis(Action::Left, Action::Right);
    if move_axis != 0.0 {
        player.facing = sign(move_axis);
    }
    player.speed_scale =
        player.ground_contact().map_or(player.speed_scale, |contact| contact.surface.speed_scale);
    let max_speed = player.speed_scale
        * scales.max_speed
        * match (player.is_crouching(), input.held.is_held(Action::Run)) {
            (true, _) => CROUCH_SPEED,
            (false, true) => RUN_SPEED,
            (false, false) => WALK_SPEED,
        };
    let is_slowing = |target_speed: f64| {
        move_axis == 0.0 || (player.speed - target_speed) * sign(move_axis) > 0.0
    };
    let Some(GroundContact { slope, surface, .. }) = player.ground_contact() else {
        let acceleration =
            if is_slowing(move_axis * max_speed) { AIR_DECELERATION } else { AIR_ACCELERATION };
        player.speed =
            move_toward(player.speed, move_axis * max_speed, acceleration * TICK_SECONDS);
        return;
    };
    let target_speed = move_axis * max_speed * get_slope_speed_scale(slope.y * sign(move_axis));
    let acceleration = if is_slowing(target_speed) {
        // Friction is squared so that braking on ice is much weaker than accelerating.
        DECELERATION * surface.friction * surface.friction
    } else if player.speed * sign(move_axis) > WALK_SPEED {
        SPRINT_ACCELERATION * surface.friction
    } else {
        ACCELERATION * surface.friction
    };
    let slide_acceleration = get_slide_acceleration(slope.y, surface.friction);
    player.speed = move_toward(
        player.speed + slide_acceleration * TICK_SECONDS,
        target_speed,
        acceleration * TICK_SECONDS,
    );
}

/// Starts a jump if one is requested and allowed, and returns whether it did.
fn try_jump(player: &mut Locomotion, input: PlayerInput, scales: MovementScales) -> bool {
    let is_grounded = player.ground_contact().is_some();
    let can_jump = is_grounded || player.coyote_ticks > 0;
    let is_jump_requested = input.jump_pressed || player.jump_buffer_ticks > 0;
    if can_jump && is_jump_requested {
        player.launch(JUMP_SPEED * scales.jump_speed + player.platform_vertical_velocity);
        return true;
    }
    player.coyote_ticks =
        if is_grounded { COYOTE_TICKS } else { player.coyote_ticks.saturating_sub(1) };
    player.jump_buffer_ticks = if input.jump_pressed {
        JUMP_BUFFER_TICKS
    } else {
        player.jump_buffer_ticks.saturating_sub(1)
    };
    false
}

/// Moves the player by its own speed and its inherited velocity. `push_distance` is the signed
/// distance that solids have already pushed it in this tick.
fn move_along_track(
    player: &mut Locomotion,
    controller: &mut CharacterController,
    world: &World,
    push_distance: f64,
) {
    let slope_cosine = player.ground_contact().map_or(1.0, |contact| contact.slope.x);
    // A conveyor's velocity is along the slope, whereas a platform's is already horizontal.
    let inherited_velocity = if player.is_riding_platform {
        player.surface_velocity
    } else {
        player.surface_velocity * slope_cosine
    };
    let total_displacement = ((player.speed * slope_cosine + inherited_velocity) * TICK_SECONDS)
        .clamp(-MAX_TICK_DISPLACEMENT, MAX_TICK_DISPLACEMENT);
    // A solid that moves with the ground may already have pushed the player by part of the
    // inherited displacement. That part must not be applied twice.
    let inherited_displacement = inherited_velocity * TICK_SECONDS;
    let applied_displacement =
        push_distance.max(inherited_displacement.min(0.0)).min(inherited_displacement.max(0.0));
    let target_displacement = total_displacement - applied_displacement;
    let (displacement, blocking_solid) = controller.move_along_track(target_displacement);
    let mut velocity = (applied_displacement + displacement) / (slope_cosine * TICK_SECONDS);
    // A wall that moves with the player can shorten the move by a rounding error.
    let tolerance =
        if blocking_solid.is_some() && player.is_riding_platform { FLUSH_TOLERANCE } else { 0.0 };
    if (displacement - target_displacement).abs() > tolerance {
        let is_dynamic = |entity: &Entity| {
            world.entities.get::<Body>(*entity).is_some_and(|body| body.constraint.is_some())
        };
        let walks_into_obstacle = player.speed * target_displacement > 0.0;
        player.motion.pushed_body = blocking_solid.filter(|entity| {
            walks_into_obstacle && player.ground_contact().is_some() && is_dynamic(entity)
        });
        if player.motion.pushed_body.is_some() {
            player.speed = player.speed.clamp(-PUSH_SPEED, PUSH_SPEED);
        } else if walks_into_obstacle {
            // If the surface moves away from the obstacle, keep the speed that cancels its
            // velocity.
            player.speed = if player.surface_velocity * target_displacement < 0.0 {
                -player.surface_velocity
            } else {
                0.0
            };
        }
        if player.ground_contact().is_none() {
            (player.speed, player.surface_velocity) =
                (if walks_into_obstacle { 0.0 } else { player.speed }, 0.0);
        }
    } else if total_displacement.abs() < MAX_TICK_DISPLACEMENT {
        // Equal to the `velocity` computed from `displacement` above, but without its rounding
        // error.
        velocity = player.speed + player.surface_velocity;
    }
    player.motion.velocity_change = velocity - player.motion.velocity;
    player.motion.velocity = velocity;
}

fn snap_to_ground(
    player: &mut Locomotion,
    controller: &mut CharacterController,
    start_distance: f64,
) {
    let depth = controller
        .get_step_height(controller.horizontal_distance)
        .max((controller.horizontal_distance - start_distance).abs() * MAX_WALKABLE_GRADIENT);
    player.mode =
        controller.snap_to_support(depth).map_or(MovementMode::Airborne, MovementMode::Grounded);
}

/// Applies gravity and vertical movement for one tick, and returns whether the player landed.
fn move_airborne(
    player: &mut Locomotion,
    controller: &mut CharacterController,
    input: PlayerInput,
    scales: MovementScales,
    has_jumped: bool,
) -> bool {
    let is_jump_held = input.held.is_held(Action::Jump);
    let gravity_scale = match player.vertical_velocity {
        velocity if is_jump_held && velocity.abs() < APEX_SPEED => APEX_GRAVITY_SCALE,
        velocity if velocity <= 0.0 => FALL_GRAVITY_SCALE * scales.fall_gravity,
        _ if is_jump_held => 1.0,
        _ => JUMP_CUT_GRAVITY_SCALE,
    };
    let previous_velocity = player.vertical_velocity;
    player.vertical_velocity = (previous_velocity - GRAVITY * gravity_scale * TICK_SECONDS)
        .max(-MAX_FALL_SPEED * scales.max_fall_speed);
    let height_change = (previous_velocity + player.vertical_velocity) / 2.0 * TICK_SECONDS;
    if height_change > 0.0 {
        if !controller.move_up(height_change) {
            player.vertical_velocity = 0.0;
        }
        return false;
    }
    // A jump from a fast descending lift starts downward. The lift has already carried the player
    // down in this tick, so descending again would land on it.
    if has_jumped {
        return false;
    }
    let target_height = controller.height + height_change;
    let mut contact = controller.snap_to_support(-height_change);
    if contact.is_none() {
        contact = slide_down(player, controller, target_height);
    }
    let Some(contact) = contact else { return false };
    (player.motion.impact_speed, player.vertical_velocity, player.mode) =
        (-player.vertical_velocity, 0.0, MovementMode::Grounded(contact));
    true
}

/// Descends to `target_height`, sliding sideways off any face that is too steep to stand on.
/// Returns the contact if the player lands.
fn slide_down(
    player: &mut Locomotion,
    controller: &mut CharacterController,
    target_height: f64,
) -> Option<GroundContact> {
    /// The minimum sideways movement, in meters, so that the player leaves even a vertical face.
    const MIN_SLIDE_DISTANCE: f64 = 0.002;
    if let Some(face) = controller.find_support(controller.height - target_height) {
        let DVec2 { x: cosine, y: sine } = face.slope;
        controller.height = face.height;
        player.vertical_velocity = player.vertical_velocity.max(-MAX_WALL_SLIDE_SPEED);
        controller.move_along_track(
            -sign(sine)
                * ((face.height - target_height) * cosine / sine.abs()).max(MIN_SLIDE_DISTANCE),
        );
        // An unobstructed slide ends where the face is at `target_height`, to within a rounding
        // error.
        let depth = controller.height - target_height + FLUSH_TOLERANCE;
        if let Some(contact) = controller.snap_to_support(depth) {
            return Some(contact);
        }
    }
    controller.height = controller
        .find_support(controller.height - target_height)
        .map_or(target_height, |face| face.height);
    None
}
