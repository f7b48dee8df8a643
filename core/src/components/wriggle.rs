//! The cycle in which a carried wriggling parcel pushes the stack. It is a function of the tick.

use teeter_ecs::hash_value;

use crate::level::{Parcel, ParcelKind};
use crate::time::{Tick, seconds_to_ticks};

const IDLE_TICKS: Tick = seconds_to_ticks(2.0);
const WARNING_TICKS: Tick = seconds_to_ticks(0.8);
const PUSH_TICKS: Tick = seconds_to_ticks(0.6);

/// A phase of a wriggling parcel's cycle. A direction is 1 (toward the track's end) or -1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum WrigglePhase {
    /// The parcel is still.
    Idle,
    /// The parcel shows the direction of its next push.
    Warning(f64),
    /// The parcel pushes the stack in this direction.
    Push(f64),
}

impl WrigglePhase {
    /// Returns the phase of the carried `parcel` at `tick`. Any other kind of parcel is always
    /// idle. All wriggling parcels share one cycle, so that their pushes never conflict.
    pub fn from_tick(parcel: Parcel, tick: Tick) -> Self {
        const CYCLE_TICKS: Tick = IDLE_TICKS + WARNING_TICKS + PUSH_TICKS;
        let cycle_tick = tick % CYCLE_TICKS;
        if parcel.kind != ParcelKind::Wriggling || cycle_tick < IDLE_TICKS {
            return Self::Idle;
        }
        // The direction is pseudorandom, and is the same for every seed.
        let is_forward = hash_value(0, &(tick / CYCLE_TICKS)).count_ones().is_multiple_of(2);
        let direction = if is_forward { 1.0 } else { -1.0 };
        if cycle_tick < IDLE_TICKS + WARNING_TICKS {
            Self::Warning(direction)
        } else {
            Self::Push(direction)
        }
    }

    /// Returns the direction of the warning or the push, or 0 while idle.
    pub fn get_direction(self) -> f64 {
        match self {
            Self::Idle => 0.0,
            Self::Warning(direction) | Self::Push(direction) => direction,
        }
    }
}
