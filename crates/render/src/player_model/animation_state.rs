//! Animation states of the player, their procedural poses, and cross-fading between them.

use std::f32::consts::TAU;

use glam::{Vec2, vec2};
use teeter_core::view::{CourierView, FacialExpression, PlayerMode};

use crate::smoothing::smooth_toward;

/// The speed relative to the ground, in m/s, above which the player is shown running.
pub(crate) const MIN_RUN_SPEED: f64 = 4.3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum AnimationState {
    Idle,
    Walk,
    Run,
    Push,
    Jump,
    Land,
    /// Standing or moving on a slippery surface.
    Slip,
    /// The parcel stack is about to fall.
    NearFall,
    /// Carried to the checkpoint by a balloon during a respawn.
    Carried,
    Cheer,
    /// The follow-through of a throw, and the wait for the catch.
    Throw,
}

const ANIMATION_STATES: [AnimationState; 11] = {
    use AnimationState::*;
    [Idle, Walk, Run, Push, Jump, Land, Slip, NearFall, Carried, Cheer, Throw]
};

/// The pose parameters that are blended between states.
#[derive(Clone, Copy, Default)]
pub(super) struct AnimationPose {
    /// Hand offsets from the shoulders, in meters forward and up: the trailing hand, then the
    /// leading hand.
    pub hands: [Vec2; 2],
    /// Forward lean of the torso, in radians.
    pub lean_angle: f32,
    /// Vertical offset of the body, in meters.
    pub bounce: f32,
}

impl AnimationState {
    pub fn from_player(player: &CourierView, has_just_landed: bool, has_finished: bool) -> Self {
        let speed = (player.velocity.x - player.surface_velocity).abs();
        match player.mode {
            PlayerMode::Guided if player.is_respawning => Self::Carried,
            PlayerMode::Guided => Self::Jump,
            PlayerMode::Grounded if has_finished && speed < 1.0 => Self::Cheer,
            _ if player.tilt_ratio > 0.5 => Self::NearFall,
            PlayerMode::Airborne => Self::Jump,
            _ if player.friction < 1.0 => Self::Slip,
            _ if has_just_landed => Self::Land,
            _ if player.is_pushing => Self::Push,
            _ if speed > MIN_RUN_SPEED => Self::Run,
            _ if speed > 0.3 => Self::Walk,
            _ => Self::Idle,
        }
    }

    /// Returns the facial expression. `tilt_ratio` is how close the top parcel is to falling, from
    /// 0 to 1.
    pub fn get_expression(self, tilt_ratio: f64, elapsed_seconds: f32) -> FacialExpression {
        match self {
            Self::Cheer => FacialExpression::Joyful,
            Self::Carried => FacialExpression::Worried,
            _ if tilt_ratio > 0.7 => FacialExpression::Alarmed,
            _ if tilt_ratio > 0.3 => FacialExpression::Worried,
            Self::Slip => FacialExpression::Worried,
            Self::Run | Self::Push | Self::Throw => FacialExpression::Determined,
            _ if self == Self::Land || (elapsed_seconds + 1.0) % 3.3 < 0.12 => {
                FacialExpression::Blinking
            }
            _ => FacialExpression::Calm,
        }
    }

    /// Returns this state's pose at the walk cycle's `phase` and the time `elapsed_seconds`.
    fn evaluate_pose(
        self,
        player: &CourierView,
        phase: f32,
        elapsed_seconds: f32,
    ) -> AnimationPose {
        let arm_swing = (phase * TAU).sin();
        let get_circular_offset = |speed: f32, phase_offset: f32| {
            Vec2::from_angle(elapsed_seconds * speed + phase_offset)
        };
        let breath = (elapsed_seconds * 2.4).sin();
        let (hands, lean_angle, bounce) = match self {
            Self::Idle => ([vec2(-0.1, -0.3), vec2(0.1, -0.3)], 0.0, 0.008 * breath),
            Self::Walk => (
                [vec2(-0.17 + 0.15 * arm_swing, -0.24), vec2(0.17 - 0.15 * arm_swing, -0.24)],
                0.06,
                0.022 * (phase * 2.0 * TAU).cos(),
            ),
            Self::Run => (
                [
                    vec2(-0.2 + 0.2 * arm_swing, -0.1 - 0.1 * arm_swing),
                    vec2(0.2 - 0.16 * arm_swing, -0.06 - 0.12 * arm_swing),
                ],
                0.24,
                0.03 * (phase * 2.0 * TAU).cos(),
            ),
            Self::Push => ([vec2(0.42, -0.04), vec2(0.14, 0.06)], 0.3, -0.03),
            Self::Jump => {
                let height = 0.08 - 0.022 * player.velocity.y.clamp(-9.0, 9.0) as f32;
                ([vec2(-0.33, height), vec2(0.33, height + 0.06)], 0.08, 0.0)
            }
            Self::Land => ([vec2(-0.3, -0.2), vec2(0.3, -0.2)], 0.12, 0.0),
            Self::Slip => (
                [
                    vec2(-0.26, 0.05) + get_circular_offset(13.0, 0.0) * 0.16,
                    vec2(0.26, 0.05) + get_circular_offset(13.0, 3.0) * 0.16,
                ],
                -0.16,
                -0.03,
            ),
            Self::NearFall => {
                // One hand reaches toward the stack, and the other flails.
                let [reach_offset, flail_offset] = [
                    vec2(0.3, 0.42) + get_circular_offset(25.0, 0.0) * 0.02,
                    vec2(0.27, 0.04) + get_circular_offset(17.0, 0.0) * 0.14,
                ];
                let [trailing, leading] = if player.tilt * player.facing > 0.0 {
                    [flail_offset, reach_offset]
                } else {
                    [reach_offset, flail_offset]
                };
                ([trailing * vec2(-1.0, 1.0), leading], 0.0, 0.0)
            }
            Self::Throw => ([vec2(-0.2, 0.44), vec2(0.22, 0.44)], -0.08, 0.02),
            Self::Carried => ([vec2(-0.3, 0.32), vec2(0.12, -0.3)], 0.1, 0.0),
            Self::Cheer => (
                [
                    vec2(-0.26, 0.3) + get_circular_offset(9.0, 0.0) * 0.07,
                    vec2(0.26, 0.3) + get_circular_offset(-9.0, 0.0) * 0.07,
                ],
                -0.05,
                0.04 * (elapsed_seconds * 9.0).sin(),
            ),
        };
        AnimationPose { hands, lean_angle, bounce }
    }
}

/// Blend weight of each animation state. The weights sum to 1.
#[derive(Clone)]
pub(super) struct AnimationBlend([f32; ANIMATION_STATES.len()]);

impl AnimationBlend {
    pub fn new(state: AnimationState) -> Self {
        Self(ANIMATION_STATES.map(|candidate| f32::from(candidate == state)))
    }

    pub fn fade_toward(&mut self, state: AnimationState) {
        const FADE_TIME_CONSTANT: f32 = 0.08;
        self.0.iter_mut().zip(ANIMATION_STATES).for_each(|(weight, candidate)| {
            smooth_toward(weight, f32::from(candidate == state), FADE_TIME_CONSTANT)
        });
    }

    pub fn get_weight(&self, state: AnimationState) -> f32 {
        self.0[state as usize]
    }

    pub fn evaluate_pose(
        &self,
        player: &CourierView,
        phase: f32,
        elapsed_seconds: f32,
    ) -> AnimationPose {
        ANIMATION_STATES.into_iter().fold(AnimationPose::default(), |sum, state| {
            let (pose, weight) =
                (state.evaluate_pose(player, phase, elapsed_seconds), self.get_weight(state));
            AnimationPose {
                hands: [0, 1].map(|hand| sum.hands[hand] + pose.hands[hand] * weight),
                lean_angle: sum.lean_angle + pose.lean_angle * weight,
                bounce: sum.bounce + pose.bounce * weight,
            }
        })
    }
}
