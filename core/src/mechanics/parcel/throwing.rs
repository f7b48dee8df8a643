//! Throwing the top parcel, setting it down, and catching a thrown parcel.

use crate::prelude::*;

/// The largest horizontal distance from the stack at which a parcel is caught, in meters.
const CATCH_RADIUS: f64 = 0.85;
/// The heights of a parcel's center at which it is caught, relative to where that center would be
/// on top of the stack, in meters.
const CATCH_HEIGHTS: std::ops::RangeInclusive<f64> = -0.9..=0.1;
/// The angular velocity that a catch adds to the stack, in rad/s per meter of horizontal offset.
const CATCH_IMPULSE_GAIN: f64 = 2.0;
/// The speed below which the player counts as standing still, in m/s.
const MAX_STANDING_SPEED: f64 = 0.1;

/// Marks a parcel that the player threw, until it lands or is caught.
#[derive(Clone, Copy, Serialize)]
pub(super) struct Thrown;

impl Component for Thrown {
    const NAME: &'static str = "thrown";
}

/// Returns the number of thrown parcels that have not landed or been caught.
pub fn count_thrown_parcels(world: &World) -> usize {
    world.entities.query::<&Thrown>().count()
}

/// Returns the upward speed that a throw gives a parcel of `kind`, in m/s.
fn get_throw_speed(kind: ParcelKind) -> f32 {
    if kind == ParcelKind::Heavy { 8.0 } else { 12.0 }
}

fn is_setting_down(world: &World) -> bool {
    let is_crouching = world.input().held.is_held(Action::Crouch) || world.player().is_crouching();
    is_crouching && world.player().ground_contact().is_some()
}

/// Adds the interaction that throws the top parcel or sets it down. The "Throw" prompt is shown
/// only while the player stands still.
pub(super) fn collect_interactions(
    static_world: &StaticWorld,
    world: &World,
    interactions: &mut Vec<Interaction>,
) {
    if !static_world.data.can_throw || world.stack().parcel_count() == 0 {
        return;
    }
    let player = world.player();
    let text = if is_setting_down(world) {
        "Set down"
    } else if player.ground_contact().is_some() && player.speed.abs() < MAX_STANDING_SPEED {
        "Throw"
    } else {
        ""
    };
    interactions.push(Interaction {
        entity: PLAYER,
        position: get_interaction_origin(static_world, world),
        text: text.to_owned(),
        action: Some(Action::Interact),
    });
}

/// Throws the top parcel, or sets it down at the player's feet if the player crouches. A thrown
/// parcel has the player's velocity along the ground, so a player who keeps that velocity catches
/// the parcel.
pub fn throw_parcels(static_world: &StaticWorld, world: &mut World) {
    /// The gap under a parcel that is set down, in meters.
    const GROUND_CLEARANCE: f64 = 0.02;
    let top_parcel = world.stack().parcels().last().copied();
    let Some(parcel) = top_parcel.filter(|_| world.is_interaction_target(PLAYER)) else { return };
    let (player, frame) = (world.player(), world.player().frame(static_world));
    let slope = player.ground_contact().map_or(DVec2::X, |contact| contact.slope);
    let velocity = (frame.heading * slope.x + DVec3::Y * slope.y) * player.motion.velocity;
    let constraint = TrackConstraint { track: player.track, distance: player.distance };
    let is_thrown = !is_setting_down(world);
    let (center, velocity) = if is_thrown {
        let center =
            get_stacked_parcel_position(static_world, world, world.stack().parcel_count() - 1);
        (center, velocity.as_vec3() + Vec3::Y * get_throw_speed(parcel.kind))
    } else {
        let height = (PARCEL_SIZE.y + PARCEL_SIZE.x * (slope.y / slope.x).abs()) / 2.0;
        let center = player.position(static_world) + DVec3::Y * (height + GROUND_CLEARANCE);
        (center, (frame.heading * player.surface_velocity).as_vec3())
    };
    let pose = Pose::from_parts(center.as_vec3(), frame.rotation().as_quat());
    let entity = world.entities.spawn();
    let state = BodyState { velocity, ..BodyState::from_pose(pose, constraint) };
    world.stack_mut().remove(parcel);
    add_parcel_body(static_world, world, entity, parcel, state);
    world.entities.set_marker(entity, Thrown, is_thrown);
    world.emit_event(if is_thrown { Event::THROW } else { Event::SET_DOWN });
}

/// Catches each thrown parcel that falls onto the top of the stack. A respawn also catches every
/// parcel that was in flight at the checkpoint, since the player no longer moves with it.
pub fn catch_parcels(static_world: &StaticWorld, world: &mut World) {
    let has_respawned = world.has_event(Event::RESPAWN);
    for (entity, Thrown) in world.entities.query_cloned() {
        let offset =
            if has_respawned { Some(0.0) } else { find_catch_offset(static_world, world, entity) };
        let Some(offset) = offset else { continue };
        let ParcelBody(parcel) = world.entities.read(entity);
        despawn_body(static_world, world, entity);
        world.stack_mut().push(parcel);
        world.stack_mut().angular_velocity += CATCH_IMPULSE_GAIN * offset;
        world.emit_event(Event::CATCH);
    }
}

/// If the player can catch the parcel `entity` on this tick, returns the parcel's offset from the
/// stack along the track, in meters.
fn find_catch_offset(static_world: &StaticWorld, world: &World, entity: Entity) -> Option<f64> {
    let (player, body) = (world.player(), world.entities.read::<Body>(entity));
    if !world.has_player_control()
        || body.constraint?.track != player.track
        || f64::from(body.velocity.y) > player.vertical_velocity.max(0.0)
    {
        return None;
    }
    let position = body.position.as_dvec3();
    let top_position =
        get_stacked_parcel_position(static_world, world, world.stack().parcel_count());
    // Any point between the head and the tilted top of the stack counts, so that the stack's tilt
    // does not make an accurate throw miss.
    let heading = player.frame(static_world).heading;
    let [parcel_x, top_x] =
        [position, top_position].map(|point| (point - player.position(static_world)).dot(heading));
    let offset = parcel_x - parcel_x.clamp(top_x.min(0.0), top_x.max(0.0));
    let is_near = offset.abs() <= CATCH_RADIUS
        && CATCH_HEIGHTS.contains(&(position.y - top_position.y))
        && position.distance(top_position) <= top_x.abs() + 2.0 * CATCH_RADIUS;
    let is_unobstructed = || {
        let head_position = player.position(static_world) + DVec3::Y * player.get_collider_height();
        let (clear_distance, distance) = cast_segment(static_world, world, head_position, position);
        clear_distance >= distance
    };
    (is_near && is_unobstructed()).then_some(offset)
}
