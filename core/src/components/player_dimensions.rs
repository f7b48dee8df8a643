//! The player's dimensions, in meters.

pub(crate) const HALF_WIDTH: f64 = 0.3;
pub(crate) const STANDING_HEIGHT: f64 = 1.25;
pub(crate) const CROUCHING_HEIGHT: f64 = 0.95;
