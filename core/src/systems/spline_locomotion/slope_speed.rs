//! Slope speed: how the ground's incline changes the player's speed.

/// The fraction of speed lost uphill, and gained downhill, per unit of the slope's sine.
const UPHILL_DRAG: f64 = 0.75;
const DOWNHILL_BOOST: f64 = 0.4;
/// The acceleration down a frictionless slope, in m/s² per unit of the slope's sine.
const SLIDE_GRAVITY: f64 = 9.0;

/// Returns the multiplier for the target speed. `sine` is the slope's sine, which is positive when
/// the player moves uphill.
pub(crate) fn get_slope_speed_scale(sine: f64) -> f64 {
    1.0 - sine * if sine > 0.0 { UPHILL_DRAG } else { DOWNHILL_BOOST }
}

/// Returns the sliding acceleration in m/s², positive toward the track's end. `sine` is the slope's
/// sine, which is positive if the ground rises toward the track's end.
pub(crate) fn get_slide_acceleration(sine: f64, friction: f64) -> f64 {
    -SLIDE_GRAVITY * sine * (1.0 - friction)
}
