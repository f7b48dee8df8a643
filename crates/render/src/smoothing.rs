//! Exponential smoothing at the fixed tick rate.

use teeter_core::TICK_SECONDS;

/// Moves `value` toward `target` by one tick of exponential decay. It covers about 63% of the
/// difference in `time_constant_seconds`.
pub(crate) fn smooth_toward(value: &mut f32, target: f32, time_constant_seconds: f32) {
    *value += (target - *value) * (1.0 - (-TICK_SECONDS as f32 / time_constant_seconds).exp());
}
