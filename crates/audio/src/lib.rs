//! Synthesizes music and sound effects, and plays them on the audio device.
//!
//! [`SoundEventMapper`] maps each tick's events to [`SoundEffect`]s. [`AudioOutput`] plays those,
//! and keeps the music synchronized with the simulation time in a [`MusicPosition`].

#![warn(missing_docs)]

#[cfg(not(target_family = "wasm"))]
mod device;
mod effects;
mod event_mapper;
mod output;
mod score;
mod synthesizer;

pub use effects::SoundEffect;
pub use event_mapper::SoundEventMapper;
pub use output::{AudioOutput, DeviceError, MusicPosition};
