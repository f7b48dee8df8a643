//! Sound effects, each synthesized from a few frequency sweeps that mix a sine wave with filtered
//! noise.

use std::f32::consts::TAU;

use kira::Frame;
use kira::sound::static_sound::{StaticSoundData, StaticSoundSettings};
use teeter_core::{Realm, Sound, Tone};

/// The sample rate of the synthesized effects, in hertz.
const SAMPLE_RATE: u32 = 32_000;

/// Identifies a sound effect. [`SoundEventMapper`](crate::SoundEventMapper) decides when each one
/// plays during a run.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum SoundEffect {
    Footstep,
    Jump,
    Land,
    /// The stack has started to tilt.
    Wobble,
    /// The stack is about to fall, or a watchman has started a chase.
    Alarm,
    Drop,
    Pickup,
    Checkpoint,
    Setback,
    /// The player uses a teleporter or a portal.
    Whoosh,
    /// A lever is pulled.
    Clunk,
    /// A cliff crumbles.
    Rumble,
    /// A laser starts to charge, or a watchman becomes suspicious.
    Warning,
    DialogueLine,
    /// The player reaches the goal.
    Fanfare,
    /// The parcel with this index enters the post box. Each is higher in pitch than the last.
    ParcelPosted(u32),
    /// The call of this realm's recipient (the character at the goal), after it receives a parcel.
    RecipientCall(Realm),
    /// The sigh of a recipient who has received nothing.
    RecipientSigh,
    MenuMove,
    MenuSelect,
    /// The sound that a mechanic registered with its event.
    Registered(Sound),
}

/// Creates a [`Tone`]. `start` and `duration` are in seconds, `frequency` is the sweep's start and
/// end in hertz, and `noise` and `volume` are from 0 to 1.
fn make_tone(start: f32, duration: f32, frequency: [f32; 2], noise: f32, volume: f32) -> Tone {
    Tone { start, duration, frequency, noise, volume }
}

impl SoundEffect {
    fn get_tones(&self) -> Vec<Tone> {
        let make_arpeggio = |frequencies: &[f32], interval_seconds: f32, duration_seconds: f32| {
            frequencies
                .iter()
                .zip(0_u8..)
                .map(|(&hertz, index)| {
                    make_tone(
                        f32::from(index) * interval_seconds,
                        duration_seconds,
                        [hertz; 2],
                        0.0,
                        0.16,
                    )
                })
                .collect()
        };
        match self {
            Self::Footstep => vec![make_tone(0.0, 0.05, [320.0, 160.0], 0.6, 0.1)],
            Self::Jump => vec![make_tone(0.0, 0.16, [260.0, 560.0], 0.0, 0.14)],
            Self::Land => vec![make_tone(0.0, 0.11, [170.0, 70.0], 0.4, 0.26)],
            Self::Wobble => vec![
                make_tone(0.0, 0.14, [300.0, 390.0], 0.2, 0.13),
                make_tone(0.12, 0.16, [390.0, 280.0], 0.2, 0.13),
            ],
            Self::Alarm => make_arpeggio(&[988.0, 784.0, 988.0, 784.0], 0.07, 0.08),
            Self::Drop => vec![
                make_tone(0.0, 0.34, [700.0, 220.0], 0.0, 0.16),
                make_tone(0.3, 0.14, [140.0, 60.0], 0.5, 0.3),
            ],
            Self::Pickup => make_arpeggio(&[784.0, 988.0, 1319.0], 0.06, 0.3),
            Self::Checkpoint => make_arpeggio(&[587.0, 880.0], 0.1, 0.45),
            Self::Setback => vec![
                make_tone(0.0, 0.18, [900.0, 300.0], 0.8, 0.22),
                make_tone(0.05, 0.5, [392.0, 131.0], 0.0, 0.2),
            ],
            Self::Whoosh => vec![make_tone(0.0, 0.4, [200.0, 1400.0], 0.7, 0.16)],
            Self::Clunk => vec![
                make_tone(0.0, 0.04, [900.0, 700.0], 0.5, 0.18),
                make_tone(0.09, 0.12, [180.0, 120.0], 0.2, 0.3),
            ],
            Self::Rumble => vec![make_tone(0.0, 0.9, [120.0, 50.0], 0.85, 0.4)],
            Self::Warning => vec![make_tone(0.0, 0.6, [420.0, 840.0], 0.1, 0.08)],
            Self::DialogueLine => vec![
                make_tone(0.0, 0.07, [330.0, 370.0], 0.0, 0.1),
                make_tone(0.08, 0.08, [415.0, 350.0], 0.0, 0.1),
            ],
            Self::Fanfare => {
                make_arpeggio(&[523.0, 659.0, 784.0, 1047.0, 784.0, 1047.0], 0.11, 0.5)
            }
            Self::ParcelPosted(index) => {
                // The pitch rises from C5 by a whole tone for each parcel, for at most two octaves.
                let hertz = 523.0 * 2.0_f32.powf((*index).min(12) as f32 / 6.0);
                vec![
                    make_tone(0.0, 0.1, [210.0, 90.0], 0.35, 0.3),
                    make_tone(0.02, 0.16, [hertz; 2], 0.0, 0.12),
                ]
            }
            // A gull's cry, a cuckoo's two notes, a cat's meow and a spring's bounce.
            Self::RecipientCall(Realm::Cliffs) => Vec::from(
                [0.0, 0.22, 0.4].map(|start| make_tone(start, 0.2, [1750.0, 1050.0], 0.12, 0.14)),
            ),
            Self::RecipientCall(Realm::Clockwork) => {
                make_arpeggio(&[784.0, 622.0, 784.0, 622.0], 0.21, 0.26)
            }
            Self::RecipientCall(Realm::Town) => vec![
                make_tone(0.0, 0.24, [560.0, 980.0], 0.05, 0.16),
                make_tone(0.16, 0.5, [940.0, 520.0], 0.05, 0.18),
            ],
            Self::RecipientCall(Realm::Toybox) => Vec::from(
                [0.0, 0.16, 0.29, 0.39]
                    .map(|start| make_tone(start, 0.2, [180.0, 720.0], 0.0, 0.24 - 0.4 * start)),
            ),
            Self::RecipientSigh => vec![
                make_tone(0.0, 0.3, [330.0, 311.0], 0.1, 0.16),
                make_tone(0.3, 0.7, [294.0, 220.0], 0.1, 0.16),
            ],
            Self::MenuMove => vec![make_tone(0.0, 0.035, [880.0; 2], 0.1, 0.09)],
            Self::MenuSelect => make_arpeggio(&[659.0, 988.0], 0.05, 0.14),
            Self::Registered(sound) => sound.tones.clone(),
        }
    }

    pub(crate) fn synthesize(&self) -> StaticSoundData {
        let (mut frames, mut rng) = (Vec::new(), fastrand::Rng::with_seed(0));
        for tone in self.get_tones() {
            let Tone {
                start: start_seconds,
                duration: duration_seconds,
                frequency: [start_hertz, end_hertz],
                noise: noise_fraction,
                volume: amplitude,
            } = tone;
            let [first_sample, sample_count] = [start_seconds, duration_seconds]
                .map(|seconds| (seconds * SAMPLE_RATE as f32) as usize);
            frames.resize(frames.len().max(first_sample + sample_count), Frame::ZERO);
            let (mut phase, mut filtered_noise) = (0.0_f32, 0.0);
            for (index, frame) in
                frames[first_sample..first_sample + sample_count].iter_mut().enumerate()
            {
                let progress = index as f32 / sample_count as f32;
                let cycles_per_sample =
                    start_hertz * (end_hertz / start_hertz).powf(progress) / SAMPLE_RATE as f32;
                // A one-pole low-pass filter with its cutoff at four times the tone's frequency.
                // Dividing by the square root of the coefficient keeps the noise level roughly
                // constant.
                let filter_coefficient = (cycles_per_sample * 4.0 * TAU).min(1.0);
                filtered_noise += ((rng.f32() * 2.0 - 1.0) / filter_coefficient.sqrt()
                    - filtered_noise)
                    * filter_coefficient;
                phase = (phase + cycles_per_sample).fract();
                // A linear attack over 100 samples, and a quadratic decay.
                let envelope = (index as f32 / 100.0).min(1.0) * (1.0 - progress).powi(2);
                *frame += Frame::from_mono(
                    ((phase * TAU).sin() * (1.0 - noise_fraction)
                        + filtered_noise * noise_fraction)
                        * envelope
                        * amplitude,
                );
            }
        }
        StaticSoundData {
            sample_rate: SAMPLE_RATE,
            frames: frames.into(),
            settings: StaticSoundSettings::default(),
            slice: None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn registered_sound_is_synthesized_like_a_builtin_effect() {
        let registered_effect =
            SoundEffect::Registered(Sound { tones: SoundEffect::Drop.get_tones() });
        let frames = registered_effect.synthesize().frames;
        assert!(frames.iter().any(|frame| frame.left.abs() > 0.05));
        assert!(frames == SoundEffect::Drop.synthesize().frames);
    }
}
