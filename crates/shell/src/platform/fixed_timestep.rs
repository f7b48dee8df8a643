//! A fixed-timestep accumulator, which converts variable frame times to whole ticks.

use teeter_core::TICK_SECONDS;

/// Longer frame times are clamped to this, so that a stall does not simulate ticks that the player
/// never sees.
const MAX_FRAME_SECONDS: f64 = 0.25;

#[derive(Default)]
pub(crate) struct FixedTimestep {
    /// The fraction of a tick that has elapsed since the last whole tick.
    tick_fraction: f64,
}

impl FixedTimestep {
    /// Accumulates `seconds` of real time and returns the number of ticks to run. `speed` scales
    /// that number, and never the duration of a tick.
    pub fn advance(&mut self, seconds: f64, speed: f64) -> u32 {
        let elapsed_ticks =
            self.tick_fraction + seconds.clamp(0.0, MAX_FRAME_SECONDS) * speed / TICK_SECONDS;
        self.tick_fraction = elapsed_ticks.fract();
        elapsed_ticks as u32
    }

    /// Returns the interpolation factor between the previous tick and the latest one, from 0 to 1.
    pub fn tick_fraction(&self) -> f32 {
        self.tick_fraction as f32
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_minute_yields_3600_ticks_at_any_frame_rate() {
        for frame_rate in [7_u32, 30, 59, 60, 144, 1000] {
            let mut timestep = FixedTimestep::default();
            let tick_count: u32 = (0..frame_rate * 60)
                .map(|_| timestep.advance(1.0 / f64::from(frame_rate), 1.0))
                .sum();
            assert!(
                (f64::from(tick_count) + timestep.tick_fraction - 3600.0).abs() < 1e-6,
                "expected 3600 ticks at {frame_rate} frames per second, got {tick_count}"
            );
        }
    }

    #[test]
    fn long_frame_time_is_clamped() {
        assert_eq!(FixedTimestep::default().advance(30.0, 1.0), 15);
    }
}
