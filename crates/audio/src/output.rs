//! Plays sound effects and music on the audio device. Each frame sends the simulation time to the
//! audio thread, where the synthesizer extrapolates from it until the next frame.

use std::sync::mpsc::Receiver;

use kira::backend::Backend;
use kira::command::{CommandWriter, command_writer_and_reader};
use kira::sound::static_sound::StaticSoundData;
use kira::{AudioManager, AudioManagerSettings, Decibels};
use teeter_core::{Level, Music, Realm, Simulation, TICK_SECONDS};

use crate::effects::SoundEffect;
use crate::score::Score;
use crate::synthesizer::{MusicCommand, Synthesizer};

/// The music that a simulation should be playing, and the playback position in it.
pub struct MusicPosition<'a> {
    level: &'a Level,
    realm: Realm,
    seconds: f64,
    /// Simulation seconds per real second.
    speed: f64,
}

impl<'a> MusicPosition<'a> {
    /// Returns the position at the current tick of `simulation`. `tick_fraction` is the elapsed part
    /// of the next tick, from 0 to 1, and `speed` is the playback rate.
    pub fn new(simulation: &'a Simulation, tick_fraction: f32, speed: f64) -> Self {
        Self {
            level: simulation.level(),
            realm: simulation.realm(),
            seconds: (f64::from(simulation.tick()) + f64::from(tick_fraction)) * TICK_SECONDS,
            speed,
        }
    }
}

/// An `AudioManager` with its backend type erased.
trait AudioDevice {
    fn play_music(&mut self, synthesizer: Synthesizer);
    fn play_effect(&mut self, effect: StaticSoundData);
}

// `play` fails only while too many sounds are still active. Skipping the new sound is acceptable
// then.
impl<B: Backend> AudioDevice for AudioManager<B> {
    fn play_music(&mut self, synthesizer: Synthesizer) {
        drop(self.play(synthesizer));
    }

    fn play_effect(&mut self, effect: StaticSoundData) {
        drop(self.play(effect));
    }
}

/// Converts a volume percentage to an amplitude gain. The curve is quadratic, so that 50% sounds
/// about half as loud as 100%.
fn volume_to_gain(percent: f32) -> f32 {
    (percent / 100.0).powi(2)
}

/// A failure to open the system's audio device.
pub struct DeviceError {
    /// The text for the player.
    pub message: String,
    /// `true` if an open device was lost, and `false` if the first attempt to open one failed.
    pub was_open: bool,
}

/// The audio output device, with its cache of synthesized effects.
#[derive(Default)]
pub struct AudioOutput {
    device: Option<Box<dyn AudioDevice>>,
    /// Receives the result of each attempt to open the system's device.
    result_receiver: Option<Receiver<Result<(), String>>>,
    /// Whether the last attempt succeeded, or `None` before the first. After a failure, sounds are
    /// discarded. If they were queued, they would all start at once on the next device.
    is_open: Option<bool>,
    effect_cache: Vec<(SoundEffect, StaticSoundData)>,
    current_music: Option<(Realm, Music, CommandWriter<MusicCommand>)>,
}

impl AudioOutput {
    /// Creates an output that discards all audio.
    pub fn new_silent() -> Self {
        Self::default()
    }

    /// Plays on the system's default device, and is silent while none is available.
    #[cfg(not(target_family = "wasm"))]
    pub fn open_default_device() -> Self {
        let (result_sender, result_receiver) = std::sync::mpsc::channel();
        let settings = AudioManagerSettings::<crate::device::DefaultDeviceBackend> {
            backend_settings: Some(result_sender),
            ..AudioManagerSettings::default()
        };
        let output = AudioManager::new(settings).map_or_else(|_| Self::new_silent(), Self::new);
        Self { result_receiver: Some(result_receiver), ..output }
    }

    /// Plays through the browser. If it has no Web Audio, returns a silent output.
    #[cfg(target_family = "wasm")]
    pub fn open_default_device() -> Self {
        AudioManager::<kira::DefaultBackend>::new(AudioManagerSettings::default())
            .map_or_else(|_| Self::new_silent(), Self::new)
    }

    /// Returns one error each time the system's device becomes unavailable. Call it on every frame.
    pub fn poll_device_error(&mut self) -> Option<DeviceError> {
        let result = self.result_receiver.as_ref()?.try_iter().last()?;
        let was_open = self.is_open.replace(result.is_ok());
        let cause = result.err().filter(|_| was_open != Some(false))?;
        Some(DeviceError {
            message: format!(
                "There is no sound until an audio device is connected. Cause: {cause}"
            ),
            was_open: was_open.is_some(),
        })
    }

    /// Plays through `manager`, which may have any backend.
    pub fn new(manager: AudioManager<impl Backend + 'static>) -> Self {
        Self { device: Some(Box::new(manager)), ..Self::default() }
    }

    /// Plays `effects`. Duplicates are played once, since simultaneous copies would only be louder.
    pub fn play_effects(&mut self, effects: Vec<SoundEffect>, volume_percent: f32) {
        let is_audible = volume_percent > 0.0 && self.is_open != Some(false);
        let Some(device) = self.device.as_mut().filter(|_| is_audible) else { return };
        for (index, effect) in effects.iter().enumerate() {
            if effects[..index].contains(effect) {
                continue;
            }
            let cache = &mut self.effect_cache;
            let cache_index = cache.iter().position(|(cached_effect, _)| cached_effect == effect);
            let cache_index = cache_index.unwrap_or_else(|| {
                cache.push((effect.clone(), effect.synthesize()));
                cache.len() - 1
            });
            let sound = &cache[cache_index].1;
            // Each footstep's playback rate varies by up to 15%, so that walking sounds less
            // repetitive.
            let rate_variation =
                if *effect == SoundEffect::Footstep { fastrand::f64() * 0.3 - 0.15 } else { 0.0 };
            device.play_effect(
                sound
                    .volume(Decibels(20.0 * volume_to_gain(volume_percent).log10()))
                    .playback_rate(1.0 + rate_variation),
            );
        }
    }

    /// Synchronizes the music with `position`, `offset_ms` milliseconds early. `None` stops the
    /// music.
    pub fn sync_music(
        &mut self,
        position: Option<&MusicPosition>,
        volume_percent: f32,
        offset_ms: f32,
    ) {
        let Some(device) = &mut self.device else { return };
        let Some(position) = position.filter(|_| self.is_open != Some(false)) else {
            return self
                .current_music
                .take()
                .into_iter()
                .for_each(|(.., mut old_commands)| old_commands.write(MusicCommand::Stop));
        };
        let (realm, music) = (position.realm, position.level.music());
        if let Some((.., mut old_commands)) =
            self.current_music.take_if(|(current_realm, current_music, _)| {
                (*current_realm, &*current_music) != (realm, music)
            })
        {
            old_commands.write(MusicCommand::Stop);
        }
        let (.., commands) = self.current_music.get_or_insert_with(|| {
            let (writer, reader) = command_writer_and_reader();
            device.play_music(Synthesizer::new(Score::new(realm, music), reader));
            (realm, music.clone(), writer)
        });
        let seconds = position.seconds + f64::from(offset_ms) / 1000.0 * position.speed;
        commands.write(MusicCommand::Sync {
            seconds,
            speed: position.speed,
            gain: volume_to_gain(volume_percent),
        });
    }
}
