//! The music synthesizer, which runs on the audio thread. Notes start on simulation time but decay
//! in real time, so slow motion changes the tempo and not the pitch.

use std::convert::Infallible;
use std::f32::consts::TAU;

use kira::Frame;
use kira::command::CommandReader;
use kira::info::Info;
use kira::sound::{Sound, SoundData};
use teeter_core::{NoteSequence, Realm};

use crate::score::Score;

/// A position error above this many simulation seconds is treated as a seek. A smaller error is
/// clock drift, and is corrected gradually.
const SEEK_THRESHOLD_SECONDS: f64 = 0.1;
/// The fraction of the drift that each `Sync` command corrects.
const DRIFT_CORRECTION: f64 = 0.1;
/// If no command arrives for this long, the game has stalled, and the music position stops
/// advancing.
const SYNC_TIMEOUT_SECONDS: f64 = 0.3;
/// No notes are played above this playback speed, where they would sound like noise.
const MAX_AUDIBLE_SPEED: f64 = 4.0;
const VOICE_COUNT: usize = 12;
/// A voice is freed once its envelope decays below this amplitude.
const MIN_ENVELOPE_LEVEL: f32 = 1e-4;

/// A message from the game thread to the audio thread.
#[derive(Clone, Copy)]
pub(super) enum MusicCommand {
    /// Sets the position in simulation seconds, the playback rate, and the amplitude gain.
    Sync {
        seconds: f64,
        speed: f64,
        gain: f32,
    },
    Stop,
}

#[derive(Clone, Copy)]
struct Instrument {
    amplitude: f32,
    /// The time constant of the exponential decay: the seconds in which the envelope falls to 1/e.
    decay_seconds: f32,
    /// The overtone's frequency ratio to the fundamental, and its relative amplitude.
    overtone: (f32, f32),
}

const MUSIC_BOX: Instrument =
    Instrument { amplitude: 0.13, decay_seconds: 0.32, overtone: (4.0, 0.22) };
const REED: Instrument = Instrument { amplitude: 0.1, decay_seconds: 0.2, overtone: (3.0, 0.6) };
const BELL: Instrument = Instrument { amplitude: 0.1, decay_seconds: 0.75, overtone: (2.4, 0.3) };
const MARIMBA: Instrument =
    Instrument { amplitude: 0.16, decay_seconds: 0.13, overtone: (3.9, 0.35) };
const BASS: Instrument = Instrument { amplitude: 0.16, decay_seconds: 0.3, overtone: (2.0, 0.45) };
const WOODBLOCK: Instrument =
    Instrument { amplitude: 0.1, decay_seconds: 0.014, overtone: (2.7, 0.4) };

/// One sounding note.
#[derive(Clone, Copy)]
struct SynthVoice {
    instrument: Instrument,
    hertz: f32,
    age_seconds: f32,
    envelope_level: f32,
}

impl SynthVoice {
    /// Returns the next sample, and advances the note by `sample_seconds`.
    fn next_sample(&mut self, sample_seconds: f32) -> f32 {
        /// The fade-in time, which is long enough to avoid a click.
        const ATTACK_SECONDS: f32 = 0.002;
        let Instrument { amplitude, decay_seconds, overtone: (overtone_ratio, overtone_amplitude) } =
            self.instrument;
        let cycles = self.hertz * self.age_seconds;
        let wave = (cycles.fract() * TAU).sin()
            + overtone_amplitude
                * self.envelope_level
                * ((cycles * overtone_ratio).fract() * TAU).sin();
        self.age_seconds += sample_seconds;
        self.envelope_level *= 1.0 - sample_seconds / decay_seconds;
        wave * amplitude * self.envelope_level * (self.age_seconds / ATTACK_SECONDS).min(1.0)
    }
}

pub(super) struct Synthesizer {
    score: Score,
    commands: CommandReader<MusicCommand>,
    /// The playback position in simulation seconds. It starts at `f64::MIN`, so that the first
    /// command is a seek.
    position_seconds: f64,
    speed: f64,
    gain: f32,
    /// The index of the next sequencer step whose notes will start.
    next_step: u64,
    seconds_since_sync: f64,
    is_stopping: bool,
    /// A fixed pool, since the audio thread must not allocate. A new note replaces the oldest.
    voices: [Option<SynthVoice>; VOICE_COUNT],
    started_note_count: usize,
}

impl Synthesizer {
    pub fn new(score: Score, commands: CommandReader<MusicCommand>) -> Self {
        Self {
            score,
            commands,
            position_seconds: f64::MIN,
            speed: 0.0,
            gain: 0.0,
            next_step: 0,
            seconds_since_sync: 0.0,
            is_stopping: false,
            voices: [None; VOICE_COUNT],
            started_note_count: 0,
        }
    }

    /// Moves the playback position toward the simulation time `seconds`, and sets the playback
    /// `speed`.
    fn synchronize(&mut self, seconds: f64, speed: f64) {
        /// A note that started up to this many seconds before a seek target is still played.
        /// Otherwise the first note would be lost, since a level's first frame is never exactly at
        /// 0.
        const LATE_NOTE_TOLERANCE_SECONDS: f64 = 0.03;
        let error = seconds - self.position_seconds;
        if error.abs() > SEEK_THRESHOLD_SECONDS * speed.max(1.0) {
            self.position_seconds = seconds;
            self.next_step = ((seconds - LATE_NOTE_TOLERANCE_SECONDS) * self.score.steps_per_second)
                .ceil() as u64;
        } else {
            // A speed change arrives one frame late, and the resulting error is corrected at once.
            self.position_seconds +=
                if speed == self.speed { error * DRIFT_CORRECTION } else { error };
        }
        (self.speed, self.seconds_since_sync) = (speed, 0.0);
    }

    /// Starts the melody, bass and metronome notes of sequencer step `step`.
    fn start_notes(&mut self, step: u64) {
        let get_pitch =
            |tune: &NoteSequence| *tune.0.get(step.checked_rem(tune.0.len() as u64)? as usize)?;
        // Pitches are MIDI note numbers. The metronome accents the first of every four beats.
        let metronome_pitch = step
            .is_multiple_of(Score::STEPS_PER_BEAT)
            .then_some(if step.is_multiple_of(4 * Score::STEPS_PER_BEAT) { 86 } else { 79 });
        let lead_instrument = match self.score.realm {
            Realm::Cliffs => REED,
            Realm::Clockwork => MUSIC_BOX,
            Realm::Town => BELL,
            Realm::Toybox => MARIMBA,
        };
        for (instrument, pitch) in [
            (lead_instrument, get_pitch(&self.score.melody)),
            (BASS, get_pitch(&self.score.bass)),
            (WOODBLOCK, metronome_pitch),
        ] {
            let Some(pitch) = pitch else { continue };
            // MIDI note 69 is A4, at 440 Hz.
            let hertz = 440.0 * ((f32::from(pitch) - 69.0) / 12.0).exp2();
            self.voices[self.started_note_count % VOICE_COUNT] =
                Some(SynthVoice { instrument, hertz, age_seconds: 0.0, envelope_level: 1.0 });
            self.started_note_count += 1;
        }
    }
}

impl Sound for Synthesizer {
    fn on_start_processing(&mut self) {
        match self.commands.read() {
            Some(MusicCommand::Sync { seconds, speed, gain }) => {
                self.gain = gain;
                self.synchronize(seconds, speed)
            }
            Some(MusicCommand::Stop) => (self.is_stopping, self.speed) = (true, 0.0),
            None => {}
        }
    }

    fn process(&mut self, output: &mut [Frame], sample_seconds: f64, _: &Info) {
        for frame in output {
            while self.position_seconds * self.score.steps_per_second >= self.next_step as f64
                && self.speed > 0.0
            {
                if self.speed <= MAX_AUDIBLE_SPEED {
                    self.start_notes(self.next_step);
                }
                self.next_step += 1;
            }
            self.seconds_since_sync += sample_seconds;
            self.position_seconds += if self.seconds_since_sync < SYNC_TIMEOUT_SECONDS {
                sample_seconds * self.speed
            } else {
                0.0
            };
            *frame = Frame::from_mono(
                self.voices
                    .iter_mut()
                    .flatten()
                    .map(|voice| voice.next_sample(sample_seconds as f32))
                    .sum::<f32>()
                    * self.gain,
            );
        }
        self.voices
            .iter_mut()
            .for_each(|slot| _ = slot.take_if(|voice| voice.envelope_level < MIN_ENVELOPE_LEVEL));
    }

    fn finished(&self) -> bool {
        self.is_stopping && self.voices.iter().all(Option::is_none)
    }
}

impl SoundData for Synthesizer {
    type Error = Infallible;
    type Handle = ();

    fn into_sound(self) -> Result<(Box<dyn Sound>, ()), Infallible> {
        Ok((Box::new(self), ()))
    }
}
