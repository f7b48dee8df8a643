//! The fixed timestep. Simulation time is a whole number of ticks.

/// A count of ticks. Tick 0 is the state before any input.
pub type Tick = u32;

/// The simulation's tick rate.
pub const TICKS_PER_SECOND: Tick = 60;

/// The duration of one tick, in seconds.
pub const TICK_SECONDS: f64 = 1.0 / TICKS_PER_SECOND as f64;

/// Converts `seconds` to the nearest whole number of ticks.
pub const fn seconds_to_ticks(seconds: f64) -> Tick {
    (seconds * TICKS_PER_SECOND as f64 + 0.5) as Tick
}

/// Returns the phase angle at `tick`, in radians, of a cycle that repeats every `period` ticks.
pub fn get_cycle_angle(tick: Tick, period: Tick) -> f32 {
    (tick % period) as f32 / period as f32 * std::f32::consts::TAU
}
