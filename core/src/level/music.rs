//! The `[music]` table: the level's tempo and note sequences.

use schemars::JsonSchema;
use serde::Deserialize;

use super::values::validate_range;
use crate::diagnostic::ValidationError;
use crate::time::{TICKS_PER_SECOND, Tick};

/// The level's tempo, which also times beat blocks, and the notes to play.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct MusicConfig {
    /// The tempo, in beats per minute.
    #[schemars(extend("default" = 112))]
    bpm: Option<f64>,
    /// The looping melody: notes such as `c5 f#5 eb5`, two per beat, with `.` for a rest.
    #[schemars(extend("x-absent" = "the realm's"))]
    melody: Option<String>,
    /// The looping bass line, written like `melody`.
    #[schemars(extend("x-absent" = "the realm's"))]
    bass: Option<String>,
}

/// Converts between ticks and beats in integer arithmetic, so that beats never drift.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tempo {
    millibeats_per_minute: u64,
}

impl Tempo {
    const MILLITICKS_PER_MINUTE: u64 = 60_000 * TICKS_PER_SECOND as u64;

    /// Returns the tempo in beats per minute.
    pub fn bpm(self) -> f64 {
        self.millibeats_per_minute as f64 / 1000.0
    }

    /// Returns the index of the beat that contains `tick`. Beat 0 starts at tick 0.
    pub fn get_beat_index(self, tick: Tick) -> u64 {
        u64::from(tick) * self.millibeats_per_minute / Self::MILLITICKS_PER_MINUTE
    }

    /// Returns the first tick of `beat`.
    pub fn get_beat_start_tick(self, beat: u64) -> u64 {
        (beat * Self::MILLITICKS_PER_MINUTE).div_ceil(self.millibeats_per_minute)
    }
}

/// The looping notes of the melody or the bass line, two per beat: MIDI note numbers, and `None`
/// for rests.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NoteSequence(pub Vec<Option<u8>>);

impl std::str::FromStr for NoteSequence {
    type Err = String;

    /// Parses space-separated notes. Bar lines (`|`) are ignored.
    fn from_str(text: &str) -> Result<Self, String> {
        let parse_pitch = |word: &str| {
            let (letter, suffix) = word.split_at_checked(1)?;
            let (accidental, octave) = suffix.split_at_checked(suffix.len().checked_sub(1)?)?;
            let accidental_index =
                ["b", "", "#"].iter().position(|&symbol| symbol == accidental)?;
            // A letter's offset in this string is its number of semitones above C.
            let semitone = "c d ef g a b".find(letter)?;
            let octave = octave.parse::<usize>().ok().filter(|&octave| octave <= 8)?;
            // C0 is MIDI note 12, and `accidental_index` is 1 for a natural note.
            Some((12 * (octave + 1) + semitone + accidental_index - 1) as u8)
        };
        let parse_note = |word: &str| match word {
            "." => Ok(None),
            _ => parse_pitch(word).map(Some).ok_or_else(|| {
                format!(
                    "`{word}` is not a note; write a letter, an optional `#` or `b`, and an \
                     octave, as in `f#4`, or `.` for a rest"
                )
            }),
        };
        text.split([' ', '|'])
            .filter(|word| !word.is_empty())
            .map(parse_note)
            .collect::<Result<_, _>>()
            .map(Self)
    }
}

/// A level's music. Only the tempo affects gameplay.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Music {
    /// The tempo of both the beat platforms and the notes.
    pub tempo: Tempo,
    /// The melody. `None` selects the realm's default, unless `bass` is set.
    pub melody: Option<NoteSequence>,
    /// The bass line. `None` selects the realm's default, unless `melody` is set.
    pub bass: Option<NoteSequence>,
}

impl Default for Music {
    fn default() -> Self {
        Self { tempo: Tempo { millibeats_per_minute: 112_000 }, melody: None, bass: None }
    }
}

impl MusicConfig {
    pub fn validate(self) -> Result<Music, ValidationError> {
        let bpm =
            validate_range("bpm", self.bpm.unwrap_or(Music::default().tempo.bpm()), 10.0..=600.0)?;
        let parse_notes = |key: &'static str, text: Option<String>| {
            text.map(|text| text.parse().map_err(|cause: String| ValidationError::new(key, cause)))
                .transpose()
        };
        Ok(Music {
            tempo: Tempo { millibeats_per_minute: (bpm * 1000.0).round() as u64 },
            melody: parse_notes("melody", self.melody)?,
            bass: parse_notes("bass", self.bass)?,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{format_flat_level, get_level_errors, start_flat_level};

    #[test]
    fn beat_7680_of_128_bpm_starts_on_tick_216000() {
        let tempo = start_flat_level("[music]\nbpm = 128").level().music().tempo;
        assert_eq!([215_999, 216_000].map(|tick| tempo.get_beat_index(tick)), [7679, 7680]);
        assert_eq!([1, 7680].map(|beat| tempo.get_beat_start_tick(beat)), [29, 216_000]);
    }

    #[test]
    fn notes_parse_to_midi_numbers() {
        let simulation = start_flat_level("[music]\nmelody = 'A4 c4 | F#3  . bb2 b2'");
        assert_eq!(
            simulation.level().music().melody,
            Some(NoteSequence(vec![Some(69), Some(60), Some(54), None, Some(46), Some(47)]))
        );
        for word in ["h4", "c", "c##4", "c9", "é4", "4"] {
            assert!(
                get_level_errors(&format_flat_level(&format!("[music]\nbass = 'c2 {word}'")))
                    .starts_with(&format!("line 5: `{word}` is not a note"))
            );
        }
    }
}
