//! The effect of heavy parcels and balloons on the player's movement.

use crate::components::ParcelStack;

/// The factors by which the carried parcels scale the player's movement.
#[derive(Clone, Copy)]
pub(super) struct MovementScales {
    pub max_speed: f64,
    pub jump_speed: f64,
    pub fall_gravity: f64,
    pub max_fall_speed: f64,
}

impl MovementScales {
    /// Returns the scales for `stack`. A balloon and a heavy parcel cancel each other.
    pub fn from_stack(stack: &ParcelStack) -> Self {
        let [max_speed, jump_speed, fall_gravity, max_fall_speed] = match stack.get_buoyancy() {
            ..=-2 => [0.72, 0.66, 1.0, 1.0],
            -1 => [0.85, 0.8, 1.0, 1.0],
            0 => [1.0; 4],
            1 => [1.0, 1.16, 0.5, 0.25],
            2.. => [1.0, 1.3, 0.35, 0.15],
        };
        Self { max_speed, jump_speed, fall_gravity, max_fall_speed }
    }
}
