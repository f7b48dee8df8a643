//! The trajectory of a piece of a collapsed cliff. Debris affects nothing, so it is not part of the
//! simulation's state: its pose is computed from its age when it is drawn.

use crate::prelude::*;

/// The downward acceleration in m/s². It is less than that of other bodies, which makes the debris
/// look large and heavy.
const GRAVITY: f32 = 12.0;
/// The flight is tested against the ground in straight segments of this many seconds.
const SEGMENT_SECONDS: f32 = 0.1;
/// The fraction of its speed toward the ground with which a piece rebounds.
const RESTITUTION: f32 = 0.25;
/// The fraction of its speed along the ground, and of its spin, that a piece keeps in a bounce.
const RETAINED_FRACTION: f32 = 0.6;
/// A piece comes to rest after this many bounces.
const MAX_BOUNCE_COUNT: u32 = 5;
/// The distance from the ground at which a piece continues after a bounce, in meters.
const CLEARANCE: f32 = 0.005;

/// The initial conditions of a piece's flight.
pub(super) struct Debris {
    pub center: Vec3,
    /// The distance from `center` down to the point that collides with the ground, in meters.
    pub half_height: f32,
    pub launch_velocity: Vec3,
}

impl Debris {
    /// Returns the pose `age_ticks` after the piece broke off. It tumbles along a parabola, and
    /// bounces off permanent ground, which excludes collapsible cliffs.
    pub fn compute_pose(&self, age_ticks: Tick, physics: &PhysicsWorld) -> Pose {
        let base_offset = Vec3::NEG_Y * self.half_height;
        let (mut position, mut velocity) = (self.center + base_offset, self.launch_velocity);
        let (mut angular_velocity, mut rotation_vector) =
            (Vec3::new(0.5, 0.4, 3.0) * velocity.zxx(), Vec3::ZERO);
        let (mut remaining_seconds, mut bounce_count) = (age_ticks as f32 * TICK_SECONDS as f32, 0);
        while remaining_seconds > 0.0 && bounce_count < MAX_BOUNCE_COUNT {
            let get_displacement =
                |seconds: f32| (velocity - Vec3::Y * GRAVITY * seconds / 2.0) * seconds;
            // The whole segment is tested even if less time remains, so that the impact point does
            // not depend on `age_ticks`.
            let segment_displacement = get_displacement(SEGMENT_SECONDS);
            let hit = physics.cast_at_permanent_ground(position, position + segment_displacement);
            let duration = hit.map_or(1.0, |hit| hit.time_of_impact) * SEGMENT_SECONDS;
            let seconds = duration.min(remaining_seconds);
            position += match hit {
                Some(_) => segment_displacement * seconds / SEGMENT_SECONDS,
                None => get_displacement(seconds),
            };
            (rotation_vector, remaining_seconds) =
                (rotation_vector + angular_velocity * seconds, remaining_seconds - duration);
            velocity.y -= GRAVITY * seconds;
            if let Some(hit) = hit.filter(|_| remaining_seconds > 0.0) {
                let normal = if hit.normal.dot(segment_displacement) > 0.0 {
                    -hit.normal
                } else {
                    hit.normal
                };
                let normal_velocity = normal * velocity.dot(normal).min(0.0);
                velocity = (velocity - normal_velocity) * RETAINED_FRACTION
                    - normal_velocity * RESTITUTION;
                (position, angular_velocity) =
                    (position + normal * CLEARANCE, angular_velocity * RETAINED_FRACTION);
                // An impact on a floor (under 60°) is a bounce. So is an immediate impact on a
                // wall, which consumes almost no time and could otherwise repeat forever.
                bounce_count += u32::from(normal.y > 0.5 || duration < TICK_SECONDS as f32);
            }
        }
        Pose::new(position - base_offset, rotation_vector)
    }
}
