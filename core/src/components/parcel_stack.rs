//! The stack of carried parcels, simulated as a damped oscillator with one degree of freedom: its
//! tilt.
//!
//! A restoring acceleration pulls the stack upright. It peaks at half of `TIPPING_ANGLE` and is
//! zero at `TIPPING_ANGLE`, so a constant disturbance slightly above the peak tips the stack slowly
//! enough for the player to react. A full sprint and a full lean are both such disturbances, and
//! they cancel each other.

use std::f64::consts::{FRAC_PI_2, PI};

use glam::{DQuat, DVec2, DVec3};
use rapier3d::prelude::Aabb;
use serde::Serialize;
use smallvec::SmallVec;
use teeter_ecs::Component;

use super::locomotion::{Locomotion, WALK_SPEED};
use super::wriggle::WrigglePhase;
use crate::level::{MAX_PARCELS, Parcel, ParcelKind};
use crate::math::{Pose, inverse_lerp, move_toward, sign};
use crate::spatial::Bounds;
use crate::time::{TICK_SECONDS, Tick};
use crate::track::TrackFrame;

/// The extents of a parcel, in meters.
pub const PARCEL_SIZE: DVec3 = DVec3::new(0.54, 0.46, 0.5);

// Angles are in radians, angular velocities in rad/s, and angular accelerations in rad/s².
/// The tilt beyond which the top parcel falls off.
const MAX_TILT: f64 = 0.96;
/// The tilt at which the restoring acceleration is zero.
const TIPPING_ANGLE: f64 = 1.14;
/// The peak restoring acceleration for three plain parcels. It scales with 1 / √(weight).
const BASE_RESTORING_ACCELERATION: f64 = 4.6;
/// The deceleration per rad/s of angular velocity.
const DAMPING: f64 = 3.9;
/// The change in angular velocity per m/s of change in the player's velocity.
const INERTIA_GAIN: f64 = 0.56;
/// The acceleration from air drag, per m²/s² by which the squared speed exceeds `MIN_DRAG_SPEED`
/// squared.
const DRAG_GAIN: f64 = 0.275;
const MIN_DRAG_SPEED: f64 = WALK_SPEED * 1.2;
/// The downhill acceleration per unit of the slope's sine.
const SLOPE_GAIN: f64 = 7.5;
/// The addition to `SLOPE_GAIN` on a frictionless surface.
const SLIP_GAIN: f64 = 9.0;
/// The acceleration against a conveyor's direction, per m/s of its velocity.
const CONVEYOR_GAIN: f64 = 0.7;
/// The angular velocity that a landing adds, per m/s of impact speed and per radian of tilt.
const LANDING_TILT_GAIN: f64 = 0.3;
/// The angular velocity that a landing adds, per m/s of impact speed and per m/s of the player's
/// velocity.
const LANDING_VELOCITY_GAIN: f64 = 0.016;
/// The amount by which the acceleration of a full lean exceeds the peak restoring acceleration.
const LEAN_EXTRA_ACCELERATION: f64 = 0.85;
/// The angular velocity added per unit of change in lean, so that input has an immediate effect.
const LEAN_IMPULSE: f64 = 0.7;
const LEAN_RAMP_SECONDS: f64 = 0.18;
/// The acceleration during the push of a wriggling parcel. Unless the player leans against it, it
/// drops a parcel from a stack with a weight of 4 or more.
const WRIGGLE_ACCELERATION: f64 = 10.2;
/// How far ahead the tilt is extrapolated in `get_tilt_ratio`.
const LOOKAHEAD_SECONDS: f64 = 0.3;
/// How far a full lean moves the head sideways and down, in meters. With a larger sideways offset,
/// the lowest parcel would touch a wall before the player's collider does.
const LEAN_HEAD_OFFSET: DVec2 = DVec2::new(0.04, 0.18);

/// The angle of the stack's bottom, as a multiple of the tilt.
const BASE_ANGLE_SCALE: f64 = 0.7;
/// The additional angle that the stack bends by from bottom to top, as a multiple of the tilt.
const BEND_ANGLE_SCALE: f64 = 0.5;
/// How far each parcel slides outward, in meters per radian of tilt.
const SLIDE_GAIN: f64 = 0.09;
/// How much farther the top parcel has slid at `MAX_TILT`, in meters.
const MAX_TOP_SLIDE: f64 = 0.16;

/// The parcels that the player carries.
#[derive(Clone, Default, Serialize)]
pub struct ParcelStack {
    /// The parcels, from the bottom of the stack up.
    parcels: SmallVec<Parcel, MAX_PARCELS>,
    /// The angle from upright, in radians, positive toward the track's end.
    pub tilt: f64,
    /// The rate of change of `tilt`, in radians per second.
    pub angular_velocity: f64,
    /// The player's lean input after smoothing, from -1 to 1.
    pub lean: f64,
}

impl Component for ParcelStack {
    const NAME: &'static str = "parcel_stack";
}

/// The stack in a level that has no parcels, where the player has no such component.
pub(crate) static EMPTY_STACK: ParcelStack =
    ParcelStack { parcels: SmallVec::new(), tilt: 0.0, angular_velocity: 0.0, lean: 0.0 };

impl ParcelStack {
    pub(crate) fn new(parcels: impl Iterator<Item = Parcel>) -> Self {
        Self { parcels: parcels.collect(), ..Self::default() }
    }

    /// Returns a copy that is upright and stationary.
    pub(crate) fn to_upright(&self) -> Self {
        Self { parcels: self.parcels.clone(), ..Self::default() }
    }

    /// Returns a stationary copy with `angle` added to its tilt.
    pub(crate) fn with_added_tilt(&self, angle: f64) -> Self {
        Self { tilt: self.tilt + angle, angular_velocity: 0.0, ..self.clone() }
    }

    /// The number of parcels in the stack.
    pub fn parcel_count(&self) -> usize {
        self.parcels.len()
    }

    /// The parcels, from the bottom of the stack up.
    pub fn parcels(&self) -> &[Parcel] {
        &self.parcels
    }

    /// Returns the sum of the parcels' weights, in units of one plain parcel. It can be negative.
    pub fn get_weight(&self) -> i32 {
        self.parcels.iter().map(|parcel| parcel.kind.get_weight()).sum()
    }

    /// Returns the number of balloons minus the number of heavy parcels.
    pub(crate) fn get_buoyancy(&self) -> i32 {
        let get_parcel_buoyancy = |parcel: &Parcel| {
            i32::from(parcel.kind == ParcelKind::Balloon)
                - i32::from(parcel.kind == ParcelKind::Heavy)
        };
        self.parcels.iter().map(get_parcel_buoyancy).sum()
    }

    /// Adds `parcel` to the top of the stack.
    pub fn push(&mut self, parcel: Parcel) {
        self.parcels.push(parcel);
    }

    /// Removes `parcel`. The parcels above it move down, and the stack keeps its tilt.
    pub fn remove(&mut self, parcel: Parcel) {
        self.parcels.retain(|candidate| *candidate != parcel);
        if self.parcels.is_empty() {
            (self.tilt, self.angular_velocity) = (0.0, 0.0);
        }
    }

    /// Removes the parcels from `index` upward. The remaining stack swings back toward upright, so
    /// that the player can recover.
    pub(crate) fn drop_parcels_from(&mut self, index: usize) {
        const MAX_REMAINING_TILT: f64 = 0.7 * MAX_TILT;
        /// The angular velocity toward upright, in rad/s per radian of tilt.
        const RECOIL_GAIN: f64 = 2.5;
        self.parcels.truncate(index);
        (self.tilt, self.angular_velocity) = if index == 0 {
            (0.0, 0.0)
        } else {
            (self.tilt.clamp(-MAX_REMAINING_TILT, MAX_REMAINING_TILT), -RECOIL_GAIN * self.tilt)
        };
    }

    /// Advances the tilt by one tick. `lean_input` is from -1 to 1.
    pub(crate) fn integrate_tilt(&mut self, player: &Locomotion, lean_input: f64, tick: Tick) {
        let contact = player.ground_contact();
        // Leaning has no effect on a slippery surface.
        let can_lean = contact.is_none_or(|contact| contact.surface.friction == 1.0);
        let previous_lean = self.lean;
        self.lean = move_toward(
            self.lean,
            if can_lean { lean_input } else { 0.0 },
            TICK_SECONDS / LEAN_RAMP_SECONDS,
        );
        if self.parcels.is_empty() {
            return;
        }
        let peak_restoring_acceleration =
            BASE_RESTORING_ACCELERATION * (3.0 / f64::from(self.get_weight().max(1))).sqrt();
        let motion = player.motion;
        let excess_speed_squared =
            (motion.velocity * motion.velocity - MIN_DRAG_SPEED * MIN_DRAG_SPEED).max(0.0);
        let ground_acceleration = contact.map_or(0.0, |contact| {
            -(SLOPE_GAIN + SLIP_GAIN * (1.0 - contact.surface.friction)) * contact.slope.y
                - CONVEYOR_GAIN * contact.surface.velocity
        });
        let acceleration = -peak_restoring_acceleration * libm::sin(PI * self.tilt / TIPPING_ANGLE)
            - DAMPING * self.angular_velocity
            - DRAG_GAIN * excess_speed_squared * sign(motion.velocity)
            + ground_acceleration
            + (peak_restoring_acceleration + LEAN_EXTRA_ACCELERATION) * self.lean;
        let landing_impulse = motion.impact_speed
            * (LANDING_TILT_GAIN * self.tilt + LANDING_VELOCITY_GAIN * motion.velocity);
        self.angular_velocity += acceleration * TICK_SECONDS
            - INERTIA_GAIN * motion.velocity_change
            + landing_impulse
            + LEAN_IMPULSE * (self.lean - previous_lean);
        let wriggling_parcel =
            self.parcels.iter().find(|parcel| parcel.kind == ParcelKind::Wriggling);
        if let Some(WrigglePhase::Push(direction)) =
            wriggling_parcel.map(|&parcel| WrigglePhase::from_tick(parcel, tick))
        {
            self.angular_velocity += direction * WRIGGLE_ACCELERATION * TICK_SECONDS;
        }
        self.tilt += self.angular_velocity * TICK_SECONDS;
    }

    pub(crate) fn exceeds_max_tilt(&self) -> bool {
        self.tilt.abs() > MAX_TILT
    }

    /// Clamps the tilt to 80% of `MAX_TILT`, so that no parcel falls.
    pub(crate) fn clamp_tilt(&mut self) {
        const SAFE_TILT: f64 = 0.8 * MAX_TILT;
        if self.tilt.abs() > SAFE_TILT {
            (self.tilt, self.angular_velocity) = (SAFE_TILT * sign(self.tilt), 0.0);
        }
    }

    /// Returns how close the top parcel is to falling, from 0 (35% of `MAX_TILT`) to 1.
    pub(crate) fn get_tilt_ratio(&self) -> f64 {
        let predicted_tilt = self.tilt + self.angular_velocity * LOOKAHEAD_SECONDS;
        inverse_lerp([0.35 * MAX_TILT, MAX_TILT], predicted_tilt.abs().max(self.tilt.abs()))
    }

    /// Returns the offset from the player's feet to the top of its head, along the track and up.
    pub fn get_head_offset(&self, player: &Locomotion) -> DVec2 {
        DVec2::new(
            LEAN_HEAD_OFFSET.x * self.lean,
            player.get_collider_height() - LEAN_HEAD_OFFSET.y * self.lean.abs(),
        )
    }

    /// Returns the signed distance that the top parcel slides in addition to the others, in meters.
    fn get_top_slide(&self) -> f64 {
        MAX_TOP_SLIDE * inverse_lerp([0.6 * MAX_TILT, MAX_TILT], self.tilt.abs()) * sign(self.tilt)
    }

    /// Returns bounds that contain the carried parcels, for `player` at the track's `frame`. It is
    /// much cheaper than computing their poses, so use it to skip tests that cannot hit.
    pub fn compute_bounds(&self, player: &Locomotion, frame: &TrackFrame) -> Bounds {
        let (tilt, parcel_count) = (self.tilt.abs(), self.parcel_count() as f64);
        let (max_angle, half_size) =
            ((BASE_ANGLE_SCALE + BEND_ANGLE_SCALE) * tilt, PARCEL_SIZE / 2.0);
        // Each point of a parcel is reached from the head by steps along the parcels' own axes. The
        // upward steps total at most `stack_length`, and the sideways steps at most `overhang`.
        let stack_length = parcel_count * PARCEL_SIZE.y + BEND_ANGLE_SCALE * tilt * half_size.x;
        let overhang = half_size.x + parcel_count * SLIDE_GAIN * tilt + self.get_top_slide().abs();
        // Upper bounds on the sine of any parcel's angle, and on its negated cosine past 90°.
        let (max_sine, excess_angle) =
            (max_angle.min(1.0), (max_angle - FRAC_PI_2).clamp(0.0, 1.0));
        // In these corners, x is toward the side of the tilt.
        let corners = [
            DVec2::new(
                -half_size.x - (overhang + stack_length) * excess_angle,
                -overhang * max_sine - stack_length * excess_angle,
            ),
            DVec2::new(
                overhang + stack_length * max_sine,
                stack_length + half_size.x * max_sine + overhang * excess_angle,
            ),
        ];
        let [first, second] = corners.map(|corner| {
            let offset = self.get_head_offset(player) + corner * DVec2::new(sign(self.tilt), 1.0);
            frame.get_position_at_height(player.height + offset.y) + frame.heading * offset.x
        });
        let half_depth = frame.side().abs() * half_size.z;
        Bounds(Aabb::new(
            (first.min(second) - half_depth).as_vec3(),
            (first.max(second) + half_depth).as_vec3(),
        ))
    }

    /// Returns each parcel and its pose, lowest first. Higher parcels tilt more, each pivots
    /// on a corner of the parcel below, and the top parcel slides outward as the tilt nears
    /// `MAX_TILT`.
    pub(crate) fn compute_poses(
        &self,
        player: &Locomotion,
        frame: &TrackFrame,
    ) -> SmallVec<(Parcel, Pose), MAX_PARCELS> {
        let (feet, track_rotation) =
            (frame.get_position_at_height(player.height), frame.rotation());
        let parcel_count = self.parcel_count() as f64;
        let (mut base, mut angle_below) =
            (self.get_head_offset(player), self.tilt * BASE_ANGLE_SCALE);
        let top_slide = self.get_top_slide();
        let compute_pose = |(index, &parcel): (usize, &Parcel)| {
            let angle = self.tilt
                * (BASE_ANGLE_SCALE + BEND_ANGLE_SCALE * (index as f64 + 0.5) / parcel_count);
            let (sine, cosine) = libm::sincos(angle);
            let (up, forward) = (DVec2::new(sine, cosine), DVec2::new(cosine, -sine));
            let slide_offset = SLIDE_GAIN * self.tilt
                + if index + 1 == self.parcel_count() { top_slide } else { 0.0 };
            let pivot_lift =
                (angle - angle_below).abs() * (PARCEL_SIZE.x / 2.0 - slide_offset.abs()).max(0.0);
            let center = base + forward * slide_offset + up * (pivot_lift + PARCEL_SIZE.y / 2.0);
            (base, angle_below) = (center + up * PARCEL_SIZE.y / 2.0, angle);
            let rotation = track_rotation * DQuat::from_rotation_z(-angle);
            (
                parcel,
                Pose::from_parts(
                    (feet + track_rotation * center.extend(0.0)).as_vec3(),
                    rotation.as_quat(),
                ),
            )
        };
        self.parcels.iter().enumerate().map(compute_pose).collect()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use rapier3d::parry::bounding_volume::BoundingVolume;
    use rapier3d::prelude::Cuboid;

    use super::*;
    use crate::testing::{make_proptest_config, start_flat_level};

    #[test]
    fn bounds_contain_every_parcel_and_fit_an_upright_stack() {
        let player = start_flat_level("").world().player().clone();
        let strategies = (
            1..=MAX_PARCELS as u8,
            prop_oneof![Just(0.0), -1.0..1.0, -5.0..5.0],
            -1.0..1.0,
            -4.0..4.0,
        );
        proptest!(make_proptest_config(1000), |((parcel_count, tilt, lean, heading_angle) in strategies)| {
            let stack = ParcelStack { tilt, lean, ..ParcelStack::new((0..parcel_count).map(|id| Parcel { id, ..Parcel::default() })) };
            let heading = DQuat::from_rotation_y(heading_angle) * DVec3::X;
            let frame = TrackFrame { position: DVec3::new(3.0, 0.0, -2.0), tangent: heading, heading };
            let shape = Cuboid::new(PARCEL_SIZE.as_vec3() / 2.0);
            let poses = stack.compute_poses(&player, &frame);
            let exact_bounds = poses.iter().fold(Aabb::new_invalid(), |union, (_, pose)| union.merged(&shape.aabb(pose)));
            let Bounds(bounds) = stack.compute_bounds(&player, &frame);
            prop_assert!(bounds.loosened(1e-5).contains(&exact_bounds), "{bounds:?}, {exact_bounds:?}");
            prop_assert!(tilt != 0.0 || exact_bounds.loosened(1e-5).contains(&bounds));
        });
    }
}
