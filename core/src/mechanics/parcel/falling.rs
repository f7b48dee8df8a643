//! The fall of a loose (not carried) parcel: a balloon descends slowly, a fragile parcel breaks on
//! impact, and a thrown parcel lands.

use super::breaking::break_parcel;
use super::throwing::Thrown;
use crate::prelude::*;

/// The downward speed to which a loose balloon is limited before each step adds gravity, in m/s.
const BALLOON_FALL_SPEED: f32 = 1.6;
/// The downward speed above which an impact breaks a loose fragile parcel, in m/s. It is reached in
/// a fall of 0.5 m.
const MAX_LOOSE_IMPACT_SPEED: f32 = 4.5;
/// The change in vertical velocity in one tick of free fall, in m/s.
const FREE_FALL_VELOCITY_CHANGE: f32 = -(BODY_GRAVITY * TICK_SECONDS) as f32;

/// The vertical motion of a parcel in the previous tick, from which contacts are detected.
#[derive(Clone, Copy, Default, PartialEq, Serialize)]
struct FallState {
    vertical_velocity: f32,
    is_in_free_fall: bool,
}

impl Component for FallState {
    const NAME: &'static str = "fall_state";
}

/// Applies the effects of this tick's physics step to the thrown, fragile and balloon parcels.
pub fn update_falling_parcels(static_world: &StaticWorld, world: &mut World) {
    /// The tolerance on a change in vertical velocity, in m/s.
    const VELOCITY_CHANGE_TOLERANCE: f32 = 0.05;
    for (entity, ParcelBody(parcel)) in world.entities.query_cloned() {
        let is_thrown = world.entities.has::<Thrown>(entity);
        if !is_thrown && !matches!(parcel.kind, ParcelKind::Fragile | ParcelKind::Balloon) {
            continue;
        }
        let Body { mut velocity, position, .. } = world.entities.read(entity);
        let previous = world.entities.get::<FallState>(entity).copied();
        // A body that is new on this tick has no previous velocity, and is in free fall.
        let velocity_change = previous
            .map_or(FREE_FALL_VELOCITY_CHANGE, |previous| velocity.y - previous.vertical_velocity);
        let is_in_free_fall =
            velocity_change < FREE_FALL_VELOCITY_CHANGE + VELOCITY_CHANGE_TOLERANCE;
        let is_hard_impact = !is_in_free_fall
            && previous.is_some_and(|previous| {
                previous.is_in_free_fall && previous.vertical_velocity < -MAX_LOOSE_IMPACT_SPEED
            });
        if parcel.kind == ParcelKind::Fragile && is_hard_impact {
            despawn_body(static_world, world, entity);
            break_parcel(world, position);
            continue;
        }
        // A body whose vertical velocity is nearly constant has landed, which ends a throw.
        if velocity_change.abs() < 2.0 * VELOCITY_CHANGE_TOLERANCE {
            world.entities.set_marker(entity, Thrown, false);
        }
        if parcel.kind == ParcelKind::Balloon && velocity.y < -BALLOON_FALL_SPEED {
            velocity.y = -BALLOON_FALL_SPEED;
            set_body_velocity(static_world, world, entity, velocity);
        }
        let state = FallState { vertical_velocity: velocity.y, is_in_free_fall };
        if previous != Some(state) {
            world.entities.insert(entity, state);
        }
    }
}
