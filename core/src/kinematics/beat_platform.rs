//! Beat platforms: the `beat` key, which makes a body appear and disappear with the music.

use crate::diagnostic::ValidationError;
use crate::level::Tempo;
use crate::time::{Tick, seconds_to_ticks};

const MAX_BEATS: usize = 4096;
/// The duration of the warning that a body shows before it appears or disappears.
const WARNING_TICKS: Tick = seconds_to_ticks(0.6);

/// A looping list of the beats on which a body is present.
pub struct BeatPattern {
    pattern: Vec<bool>,
    tempo: Tempo,
}

impl BeatPattern {
    /// Validates `pattern`, which has one entry for each beat.
    pub fn new(pattern: Vec<bool>, tempo: Tempo) -> Result<Self, ValidationError> {
        if !(1..=MAX_BEATS).contains(&pattern.len()) {
            return Err(ValidationError::new(
                "beat",
                format!(
                    "`beat` needs from 1 to {MAX_BEATS} entries, each true or false, but it has {}",
                    pattern.len()
                ),
            ));
        }
        if !pattern.contains(&true) {
            return Err(ValidationError::new(
                "beat",
                "`beat` needs at least one `true`, or the platform would never appear",
            ));
        }
        Ok(Self { pattern, tempo })
    }

    fn is_enabled_on_beat(&self, beat: u64) -> bool {
        self.pattern[(beat % self.pattern.len() as u64) as usize]
    }

    /// Returns whether the pattern enables the body on `tick`.
    pub fn is_enabled_at(&self, tick: Tick) -> bool {
        self.is_enabled_on_beat(self.tempo.get_beat_index(tick))
    }

    /// Returns the progress of the warning before the next toggle, from 0 to 1, or `None` if no
    /// toggle is imminent.
    pub fn get_warning_progress(&self, tick: Tick) -> Option<f32> {
        let current_beat = self.tempo.get_beat_index(tick);
        let toggle_beat = (current_beat + 1..=self.tempo.get_beat_index(tick + WARNING_TICKS))
            .find(|&beat| self.is_enabled_on_beat(beat) != self.is_enabled_on_beat(current_beat))?;
        Some(
            1.0 - (self.tempo.get_beat_start_tick(toggle_beat) - u64::from(tick) - 1) as f32
                / WARNING_TICKS as f32,
        )
    }
}
