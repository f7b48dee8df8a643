//! Procedural walk cycle. Feet are positioned on the track's curve without raycasts, and a planted
//! foot keeps its world position until it lifts.

use std::f32::consts::PI;

use glam::{Quat, Vec3};
use teeter_core::view::{CourierView, PlayerMode};
use teeter_core::{TICK_SECONDS, Track};

const DELTA_SECONDS: f32 = TICK_SECONDS as f32;
/// Distance ahead of the body at which a foot lands, and behind it at which the foot lifts, in
/// meters.
const HALF_STANCE_LENGTH: f32 = 0.24;
/// Rest position of each foot, in meters along the track and toward the camera.
const REST_OFFSETS: [[f32; 2]; 2] = [[-0.09, 0.12], [0.09, -0.12]];
/// Nominal duration of a [`Swing`] at the lowest speeds.
const MAX_SWING_SECONDS: f32 = 0.24;
/// Swing progress, from 0 to 1, at which the foot snaps to the ground. In the rest of the swing, it
/// would be so low that it would appear to slide.
const TOUCHDOWN_PROGRESS: f32 = 0.92;

#[derive(Clone, Copy, Default)]
pub(super) struct Foot {
    /// World position of the sole.
    pub position: Vec3,
    /// Slope of the ground under the foot, in radians.
    pub pitch: f32,
    /// Signed distance from the body along the ground, in meters.
    offset: f32,
    /// Height above the ground, or above the player's position while airborne, in meters.
    lift: f32,
    /// `None` while the foot is planted.
    swing: Option<Swing>,
}

/// The part of a step in which the foot is off the ground.
#[derive(Clone, Copy)]
struct Swing {
    start_offset: f32,
    progress: f32,
}

/// The state of the walk cycle. Each foot alternates between a stance, in which it is planted, and
/// a swing.
#[derive(Clone, Default)]
pub(super) struct Gait {
    pub feet: [Foot; 2],
    /// Phase of the walk cycle, from 0 to 1. A cycle is two steps.
    pub phase: f32,
    /// Whether a foot touched down in this tick.
    pub has_footstep: bool,
    last_position: Vec3,
    was_walking: bool,
}

/// Samples the ground near the player.
struct GroundSampler<'a> {
    player: &'a CourierView,
    track: &'a Track,
    tangent: Vec3,
}

impl<'a> GroundSampler<'a> {
    fn new(player: &'a CourierView, track: &'a Track) -> Self {
        let frame = track.get_frame(player.at);
        let tangent = match player.platform_slope {
            Some(slope) => frame.heading * slope.x + glam::DVec3::Y * slope.y,
            None if player.mode == PlayerMode::Grounded && frame.tangent.y.abs() < 0.78 => {
                frame.tangent
            }
            None => frame.heading,
        };
        Self { player, track, tangent: tangent.as_vec3() }
    }

    /// Returns the ground's position and slope angle at `offset` meters from the player along the
    /// track.
    fn sample(&self, offset: f32, lateral_offset: f32) -> (Vec3, f32) {
        let frame = self.track.get_frame(self.player.at + f64::from(offset));
        let extrapolated_position = self.player.position.as_vec3() + self.tangent * offset;
        // Use the tangent line where the curve does not apply: on a platform, at a vertical track
        // segment or past the track's end.
        let is_on_curve = self.player.platform_slope.is_none()
            && frame.position.as_vec3().distance(extrapolated_position) < 0.08;
        let (center, tangent) = if is_on_curve {
            (frame.position.as_vec3(), frame.tangent.as_vec3())
        } else {
            (extrapolated_position, self.tangent)
        };
        (center + frame.side().as_vec3() * lateral_offset, tangent.y.clamp(-0.8, 0.8).asin())
    }
}

impl Gait {
    /// Returns the slope of the ground under the body, in radians.
    pub fn get_slope(&self) -> f32 {
        (self.feet[0].pitch + self.feet[1].pitch) / 2.0
    }

    /// Advances the feet by one tick.
    pub fn update(&mut self, player: &CourierView, track: &Track) {
        let ground = GroundSampler::new(player, track);
        let position = player.position.as_vec3();
        let displacement = position - std::mem::replace(&mut self.last_position, position);
        let is_walking = player.mode == PlayerMode::Grounded && player.friction == 1.0;
        self.has_footstep = false;
        if !is_walking {
            self.update_unplanted_feet(&ground);
        } else if self.was_walking
            && displacement.reject_from_normalized(ground.tangent).length() < 0.1
        {
            let is_platform_moving_vertically = player.platform_slope.is_some()
                && displacement.reject_from_normalized(ground.tangent).y.abs() > 1e-4;
            self.update_walk(
                &ground,
                (player.velocity.x - player.surface_velocity) as f32 * DELTA_SECONDS,
                is_platform_moving_vertically || player.surface_velocity != 0.0,
            );
        } else {
            // After a landing or a step up, plant both feet at their current offsets.
            for (foot, [_, lateral_offset]) in self.feet.iter_mut().zip(REST_OFFSETS) {
                (foot.swing, foot.lift) = (None, 0.0);
                (foot.position, foot.pitch) = ground.sample(foot.offset, lateral_offset);
            }
        }
        self.was_walking = is_walking;
    }

    /// Advances the walk cycle. `step_distance` is the signed distance moved relative to the ground
    /// in this tick, in meters.
    fn update_walk(&mut self, ground: &GroundSampler, step_distance: f32, is_ground_moving: bool) {
        let speed = step_distance.abs() / DELTA_SECONDS;
        let cycle_length = 4.0 * HALF_STANCE_LENGTH * (0.75 + speed * 0.19);
        let stance_fraction = (2.0 * HALF_STANCE_LENGTH / cycle_length).min(0.6);
        let direction = step_distance.signum();
        // Each foot's phase in the cycle, measured from its touchdown.
        let phases = self.feet.map(|foot| match foot.swing {
            Some(swing) => stance_fraction + swing.progress * (1.0 - stance_fraction),
            None => ((HALF_STANCE_LENGTH - foot.offset * direction) / cycle_length)
                .clamp(0.0, stance_fraction),
        });
        let wrap_phase = |phase: f32| phase - phase.round();
        if speed > 0.05 {
            self.phase = (self.phase
                + step_distance.abs() / cycle_length
                + 0.2 * wrap_phase(phases[0] - stance_fraction - self.phase))
            .rem_euclid(1.0);
        }
        let stride_scale = (speed / 2.0).min(1.0);
        for (index, [rest_offset, lateral_offset]) in REST_OFFSETS.into_iter().enumerate() {
            let is_other_foot_planted = self.feet[1 - index].swing.is_none();
            let foot = &mut self.feet[index];
            foot.offset -= step_distance;
            let needs_rest_step =
                speed < 0.05 && is_other_foot_planted && (foot.offset - rest_offset).abs() > 0.05;
            let is_trailing = speed > 0.05 && foot.offset * direction < -HALF_STANCE_LENGTH;
            if foot.swing.is_none() && (is_trailing || needs_rest_step) {
                foot.swing =
                    Some(Swing { start_offset: foot.offset + step_distance, progress: 0.0 });
            }
            let Some(swing) = &mut foot.swing else {
                // A planted foot moves only with the ground.
                if is_ground_moving {
                    (foot.position, foot.pitch) = ground.sample(foot.offset, lateral_offset);
                }
                continue;
            };
            let swing_rate = (step_distance.abs() / cycle_length / (1.0 - stance_fraction))
                .max(DELTA_SECONDS / MAX_SWING_SECONDS);
            // Speed up or slow down the swing until the feet are half a cycle apart.
            let phase_error =
                wrap_phase(phases[0] - phases[1] - 0.5) * [stride_scale, -stride_scale][index];
            swing.progress +=
                swing_rate * TOUCHDOWN_PROGRESS * (1.0 - 3.0 * phase_error).clamp(0.5, 2.0);
            if swing.progress > TOUCHDOWN_PROGRESS {
                swing.progress = 1.0;
            }
            let target_offset =
                rest_offset * (1.0 - stride_scale) + direction * HALF_STANCE_LENGTH * stride_scale;
            let (fraction, lift) =
                ((1.0 - (swing.progress * PI).cos()) / 2.0, (swing.progress * PI).sin());
            foot.offset = swing.start_offset + (target_offset - swing.start_offset) * fraction;
            (foot.position, foot.pitch) = ground.sample(foot.offset, lateral_offset);
            foot.lift = lift * (0.06 + 0.025 * speed.min(6.0));
            foot.position.y += foot.lift;
            if swing.progress == 1.0 {
                (foot.swing, self.has_footstep) = (None, true);
            }
        }
    }

    /// Animates the feet while neither is planted: airborne, in a scripted move or slipping on ice.
    fn update_unplanted_feet(&mut self, ground: &GroundSampler) {
        let player = ground.player;
        let (facing, vertical_velocity) = (player.facing as f32, player.velocity.y as f32);
        self.phase = (self.phase
            + DELTA_SECONDS
                * if player.mode == PlayerMode::Guided {
                    1.2
                } else {
                    0.6 * (player.velocity.x.abs() as f32).min(3.0)
                })
        .fract();
        for (index, (foot, [rest_offset, lateral_offset])) in
            self.feet.iter_mut().zip(REST_OFFSETS).enumerate()
        {
            let kick = ((self.phase + index as f32 * 0.5) * 2.0 * PI).sin();
            let is_leading = rest_offset * facing > 0.0;
            let (target_offset, target_lift) = match player.mode {
                PlayerMode::Grounded => (rest_offset * 1.6 + 0.14 * kick, 0.0),
                PlayerMode::Guided => (rest_offset + 0.08 * kick, -0.03),
                PlayerMode::Airborne => (
                    rest_offset * 2.2,
                    (0.08 + vertical_velocity * if is_leading { 0.014 } else { -0.004 })
                        .clamp(0.0, 0.2),
                ),
            };
            foot.offset += (target_offset - foot.offset) * 0.3;
            foot.lift += (target_lift - foot.lift) * 0.3;
            foot.swing = None;
            (foot.position, foot.pitch) = ground.sample(foot.offset, lateral_offset);
            if player.mode != PlayerMode::Grounded {
                foot.position.y = player.position.y as f32 + foot.lift;
                foot.pitch = foot.offset * 2.0;
            }
        }
    }
}

impl Foot {
    /// Returns the foot's rotation in the player's local frame.
    pub fn get_rotation(&self) -> Quat {
        Quat::from_rotation_z(self.pitch)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use teeter_core::Action::{self, Crouch, Jump, Left, Right, Run};

    use super::*;
    use crate::testing::{create_proptest_config, create_simulation};

    const HILLY_LEVEL: &str = "[[track]]\npoints = [[0,0,0], [8,2,0], [14,0,-4], [20,-2,-10], [28,1,-10], [90,0,0]]\n[player]\nat = 12\n";

    /// Simulates `input_runs`, which are pairs of held actions and a tick count. Returns the track,
    /// and the player and gait after each tick.
    fn simulate_gait(
        level_toml: &str,
        input_runs: &[(&[Action], u32)],
    ) -> (Track, Vec<(CourierView, Gait)>) {
        let mut simulation = create_simulation(level_toml);
        let track = simulation.scenery().tracks.remove(0);
        let mut gait = Gait::default();
        let inputs = input_runs.iter().flat_map(|&(actions, tick_count)| {
            (0..tick_count).map(move |_| actions.iter().copied().collect())
        });
        let mut step_once = |input| {
            simulation.step(input);
            gait.update(&simulation.courier(), &track);
            (simulation.courier(), gait.clone())
        };
        let samples = inputs.map(&mut step_once).collect();
        (track, samples)
    }

    #[test]
    fn feet_alternate_when_walking_and_running_and_stop_at_rest() {
        for (actions, expected_step_count) in [(&[Right][..], 12..20), (&[Right, Run], 16..24)] {
            let (_, samples) = simulate_gait(
                "[[track]]\npoints = [[0,0,0], [90,0,0]]",
                &[(actions, 240), (&[], 60)],
            );
            let find_landing_foot = |pair: &[(CourierView, Gait)]| {
                (0..2).find(|&foot| {
                    pair[0].1.feet[foot].swing.is_some() && pair[1].1.feet[foot].swing.is_none()
                })
            };
            let footsteps: Vec<_> =
                samples[60..240].windows(2).filter_map(find_landing_foot).collect();
            assert!(
                expected_step_count.contains(&footsteps.len())
                    && footsteps.windows(2).all(|pair| pair[0] != pair[1]),
                "{footsteps:?}"
            );
            let (player, gait) = &samples[299];
            assert!(gait.feet.iter().all(|foot| foot.swing.is_none()
                && foot.position.distance(player.position.as_vec3()) < 0.2));
        }
    }

    #[test]
    fn planted_foot_moves_with_conveyor() {
        let (_, samples) = simulate_gait(
            "[[track]]\npoints = [[0,0,0], [90,0,0]]\n[[conveyor]]\nfrom = 0\nto = 90\nspeed = 2",
            &[(&[], 90), (&[Right], 120)],
        );
        let planted_pairs = samples[60..]
            .windows(2)
            .map(|pair| [0, 1].map(|tick| pair[tick].1.feet[0]))
            .filter(|feet| feet.iter().all(|foot| foot.swing.is_none()));
        let speeds: Vec<_> = planted_pairs
            .map(|[previous_foot, next_foot]| {
                (next_foot.position.x - previous_foot.position.x) * 60.0
            })
            .collect();
        assert!(
            speeds.len() > 50 && speeds.iter().all(|speed| (speed - 2.0).abs() < 0.01),
            "{speeds:?}"
        );
    }

    proptest! {
        #![proptest_config(create_proptest_config(40))]

        /// Detects ground contact from the foot's position, independently of the gait's swing
        /// state.
        #[test]
        fn planted_foot_does_not_slide_and_feet_stay_near_body(input_runs in prop::collection::vec((0..7_usize, 1..50_u32), 20)) {
            let choices: [&[Action]; 7] = [&[], &[Right], &[Left], &[Right, Run], &[Left, Run], &[Right, Crouch], &[Right, Jump]];
            let (track, samples) = simulate_gait(HILLY_LEVEL, &input_runs.iter().map(|&(choice, tick_count)| (choices[choice], tick_count)).collect::<Vec<_>>());
            for (side, rest_offset) in REST_OFFSETS.iter().enumerate() {
                let (mut planted_position, mut planted_ticks) = (None, 0);
                for (player, gait) in &samples {
                    let foot = gait.feet[side].position;
                    let nearby_frames = (-200..=200).map(|step| track.get_frame(player.at + f64::from(step) * 0.002));
                    let is_on_ground = |frame: teeter_core::TrackFrame| (frame.position + frame.side() * f64::from(rest_offset[1])).as_vec3().distance(foot) < 0.002;
                    let is_planted = player.mode == PlayerMode::Grounded && nearby_frames.into_iter().any(is_on_ground);
                    planted_position = is_planted.then(|| planted_position.unwrap_or(foot));
                    planted_ticks += usize::from(is_planted);
                    prop_assert!(planted_position.is_none_or(|position: Vec3| position.distance(foot) < 0.01), "planted foot slid from {planted_position:?} to {foot}");
                    prop_assert!(foot.distance(player.position.as_vec3()) < 0.6);
                }
                prop_assert!(planted_ticks > samples.len() / 6);
            }
        }
    }
}
