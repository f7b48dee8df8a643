//! Small numeric helpers.

pub use rapier3d::math::Pose;

/// Moves `value` toward `target` by at most `max_step`.
pub fn move_toward(value: f64, target: f64, max_step: f64) -> f64 {
    value + (target - value).clamp(-max_step, max_step)
}

/// Interpolates linearly between `from` and `to`.
pub fn lerp([from, to]: [f64; 2], fraction: f64) -> f64 {
    from + (to - from) * fraction
}

/// Returns the position of `value` between `from` and `to`, clamped to 0 to 1. Equal bounds give 0.
pub fn inverse_lerp([from, to]: [f64; 2], value: f64) -> f64 {
    if from == to {
        return 0.0;
    }
    ((value - from) / (to - from)).clamp(0.0, 1.0)
}

/// Returns -1 if `value` is negative, and otherwise 1. Unlike `signum`, it returns 1 for -0,
/// because the sign of a zero differs between targets.
pub fn sign(value: f64) -> f64 {
    if value < 0.0 { -1.0 } else { 1.0 }
}
