//! Predicts where and when the player can respawn at a checkpoint that is on a kinematic body.

use glam::Vec3;
use rapier3d::prelude::Ray;

use super::KinematicBody;
use super::rotator_state_machine::FractionalTick;
use crate::components::Barrier;
use crate::math::Pose;
use crate::physics::PlacedCollider;
use crate::static_world::StaticWorld;
use crate::time::{Tick, seconds_to_ticks};
use crate::track::{TrackConstraint, TrackPoint, TrackRange};

/// A surface supports a point that is within this vertical distance of it, in meters.
const SUPPORT_TOLERANCE: f32 = 0.25;

/// The longest that a respawn waits for the checkpoint's platform to be safe to stand on.
const MAX_WAIT_TICKS: Tick = seconds_to_ticks(8.0);

/// How long the platform must remain safe to stand on after a respawn.
const MIN_SUPPORT_TICKS: Tick = seconds_to_ticks(0.3);

/// Returns the distance from `origin` straight down to `collider`, if it is at most `max_distance`.
pub(crate) fn cast_ray_down(
    collider: PlacedCollider,
    origin: Vec3,
    max_distance: f32,
) -> Option<f32> {
    collider.cast_ray(&Ray::new(origin, Vec3::NEG_Y), max_distance)
}

impl KinematicBody {
    /// Returns whether a setback restores the body's state, because signals or jumps control it
    /// rather than time.
    fn is_restored_by_checkpoint(&self) -> bool {
        self.motion.find_run_condition().is_some()
            || self.presence_condition.is_some()
            || self.flip.is_some()
            || self.has_mutable_shape()
    }

    /// Computes the pose when the motion's clock is at `tick`, and any flip is at its initial
    /// angle.
    pub(crate) fn get_pose_at_tick(&self, tick: Tick) -> Pose {
        self.motion.get_pose(FractionalTick { tick, fraction: 0.0 }, 0)
    }
}

fn is_on_ground(static_world: &StaticWorld, point: TrackPoint) -> bool {
    static_world.has_floor(point) && point.height <= SUPPORT_TOLERANCE.into()
}

/// Returns the platform that supports `point` on tick 0 and whose state depends only on the tick.
/// Returns `None` if the ground also supports `point`.
pub(crate) fn find_supporting_platform(
    static_world: &StaticWorld,
    point: TrackPoint,
) -> Option<&KinematicBody> {
    if is_on_ground(static_world, point) {
        return None;
    }
    let position = point.get_world_position(&static_world.tracks[point.track.0]);
    let supports_point = |platform: &&KinematicBody| {
        let ray_origin = position.as_vec3() + Vec3::Y * SUPPORT_TOLERANCE;
        let colliders = platform.build_colliders_at(platform.get_pose_at_tick(0));
        platform.is_solid
            && !platform.is_restored_by_checkpoint()
            && !platform.is_hazard
            && colliders.iter().any(|collider| {
                cast_ray_down(collider.into(), ray_origin, 2.0 * SUPPORT_TOLERANCE).is_some()
            })
    };
    static_world
        .query_point::<&KinematicBody>(position)
        .map(|(_, platform)| platform)
        .find(supports_point)
}

impl KinematicBody {
    /// Returns where a player who stood on the body at `point` on tick 0 can stand on `tick`, if
    /// anywhere. It first tries `point` moved by the body's full transform, and then by only its
    /// translation.
    fn predict_standing_point(
        &self,
        static_world: &StaticWorld,
        point: TrackPoint,
        tick: Tick,
    ) -> Option<TrackPoint> {
        /// The cosine of the steepest slope on which the player may respawn, about 37°.
        const MIN_NORMAL_Y: f32 = 0.8;
        if self.beat_pattern.as_ref().is_some_and(|pattern| !pattern.is_enabled_at(tick)) {
            return None;
        }
        let (track, initial_pose, pose) = (
            &static_world.tracks[point.track.0],
            self.get_pose_at_tick(0),
            self.get_pose_at_tick(tick),
        );
        let (position, colliders) =
            (point.get_world_position(track).as_vec3(), self.build_colliders_at(pose));
        let radius = self.get_bounding_radius() as f32;
        let candidates = [
            pose * (initial_pose.inverse() * position),
            position + pose.translation - initial_pose.translation,
        ];
        candidates.into_iter().find_map(|candidate| {
            let distance = TrackConstraint { track: point.track, distance: point.distance }
                .project(&static_world.tracks, candidate.as_dvec3())
                .distance;
            let (frame, top) = (track.get_frame(distance), pose.translation.y + radius);
            let ray = Ray::new(frame.get_position_at_height(top.into()).as_vec3(), Vec3::NEG_Y);
            let hits = colliders.iter().filter_map(|collider| {
                collider.shape().cast_ray_and_get_normal(
                    collider.position(),
                    &ray,
                    2.0 * radius,
                    true,
                )
            });
            let hit =
                hits.min_by(|left, right| left.time_of_impact.total_cmp(&right.time_of_impact))?;
            let height = f64::from(top - hit.time_of_impact) - frame.position.y;
            let travel_range = TrackRange::between(
                point.track,
                point.distance,
                point.distance + track.get_signed_distance(point.distance, distance),
            );
            let is_blocked = || {
                static_world
                    .query_range::<&Barrier>(travel_range)
                    .any(|(_, barrier)| barrier.affects.includes_player())
            };
            (hit.normal.y >= MIN_NORMAL_Y && !is_blocked()).then_some(TrackPoint {
                distance,
                height,
                ..point
            })
        })
    }
}

/// Returns the first sampled tick, no earlier than `earliest_tick`, from which the platform under
/// `point` supports the player for `MIN_SUPPORT_TICKS`. Returns `earliest_tick` if there is no such
/// tick within `MAX_WAIT_TICKS`.
pub(crate) fn find_first_safe_tick(
    static_world: &StaticWorld,
    point: TrackPoint,
    earliest_tick: Tick,
) -> Tick {
    const SAMPLE_INTERVAL_TICKS: usize = 6;
    let Some(platform) = find_supporting_platform(static_world, point) else {
        return earliest_tick;
    };
    let is_safe = |&tick: &Tick| {
        (tick..=tick + MIN_SUPPORT_TICKS)
            .step_by(SAMPLE_INTERVAL_TICKS)
            .all(|tick| platform.predict_standing_point(static_world, point, tick).is_some())
    };
    (earliest_tick..earliest_tick + MAX_WAIT_TICKS)
        .step_by(SAMPLE_INTERVAL_TICKS)
        .find(is_safe)
        .unwrap_or(earliest_tick)
}

/// Returns where the platform under `point` has carried `point` by `tick`. Returns `point` itself
/// if there is no platform, or if the player cannot stand on it on `tick`.
pub(crate) fn predict_respawn_point(
    static_world: &StaticWorld,
    point: TrackPoint,
    tick: Tick,
) -> TrackPoint {
    find_supporting_platform(static_world, point)
        .and_then(|platform| platform.predict_standing_point(static_world, point, tick))
        .unwrap_or(point)
}

/// Returns whether `point` is off the ground and near a body that can be changed by a jump, a
/// signal or a shape edit, and so may permanently stop supporting `point`.
pub fn has_transient_floor(static_world: &StaticWorld, point: TrackPoint) -> bool {
    let mut nearby_platforms = static_world.query_point::<&KinematicBody>(
        point.get_world_position(&static_world.tracks[point.track.0]),
    );
    !is_on_ground(static_world, point)
        && nearby_platforms.any(|(_, platform)| platform.is_restored_by_checkpoint())
}
