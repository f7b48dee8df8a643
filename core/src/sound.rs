//! Plain-data descriptions of sound effects, which a frontend synthesizes.

/// A sound effect: the sum of its tones.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sound {
    /// The tones, which may overlap in time.
    pub tones: Vec<Tone>,
}

/// A sine wave mixed with filtered noise, which glides in pitch and fades out.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tone {
    /// The delay from the event, in seconds.
    pub start: f32,
    /// The length, in seconds.
    pub duration: f32,
    /// The first and the last frequency, in hertz.
    pub frequency: [f32; 2],
    /// The fraction that is noise, from 0 to 1.
    pub noise: f32,
    /// The peak amplitude, from 0 to 1. The built-in effects use 0.1 to 0.4.
    pub volume: f32,
}
