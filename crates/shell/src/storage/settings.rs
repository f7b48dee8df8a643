//! The player's preferences, stored in `settings.json` and shared by both frontends.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use teeter_core::Assist;

use crate::input::Bindings;
use crate::platform::dynamic_resolution::Quality;
use crate::storage::save_file::SaveFile;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Settings {
    /// The game speed, as a percentage.
    pub speed: f32,
    pub auto_balance: bool,
    pub no_setbacks: bool,
    /// Whether the respawn after a setback is fast-forwarded.
    #[serde(rename = "fast_return")]
    pub fast_respawn: bool,
    pub reduced_motion: bool,
    /// The UI scale, as a percentage.
    pub text_size: f32,
    pub fullscreen: bool,
    pub quality: Quality,
    /// Whether the frame time overlay is shown.
    #[serde(rename = "frame_times")]
    pub shows_frame_times: bool,
    /// The music volume, as a percentage.
    #[serde(rename = "music")]
    pub music_volume: f32,
    /// The sound effect volume, as a percentage.
    #[serde(rename = "effects")]
    pub effects_volume: f32,
    /// How many milliseconds early the music is played, to compensate for audio output latency.
    pub audio_offset: f32,
    pub controls: Bindings,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            speed: 100.0,
            auto_balance: false,
            no_setbacks: false,
            fast_respawn: false,
            reduced_motion: false,
            text_size: 100.0,
            fullscreen: false,
            quality: Quality::default(),
            shows_frame_times: false,
            music_volume: 100.0,
            effects_volume: 100.0,
            audio_offset: 0.0,
            controls: Bindings::default(),
        }
    }
}

impl SaveFile for Settings {
    const FILE_NAME: &str = "settings.json";
    const FORMAT_VERSION: u32 = 1;
}

/// The accessor, range, step and unit of a numeric setting.
#[derive(Clone, Copy)]
pub(crate) struct NumericSetting {
    pub get_value_mut: fn(&mut Settings) -> &mut f32,
    pub range: [f32; 2],
    pub step: f32,
    pub unit: &'static str,
}

impl NumericSetting {
    pub const SPEED: Self =
        Self::from_percent_range(|settings| &mut settings.speed, [50.0, 100.0], 10.0);
    pub const TEXT_SIZE: Self =
        Self::from_percent_range(|settings| &mut settings.text_size, [100.0, 140.0], 20.0);
    pub const MUSIC_VOLUME: Self =
        Self::from_percent_range(|settings| &mut settings.music_volume, [0.0, 100.0], 10.0);
    pub const EFFECTS_VOLUME: Self =
        Self::from_percent_range(|settings| &mut settings.effects_volume, [0.0, 100.0], 10.0);
    pub const DEAD_ZONE: Self =
        Self::from_percent_range(|settings| &mut settings.controls.dead_zone, [5.0, 50.0], 5.0);
    pub const AUDIO_OFFSET: Self = Self {
        get_value_mut: |settings| &mut settings.audio_offset,
        range: [-300.0, 300.0],
        step: 20.0,
        unit: " ms",
    };

    const fn from_percent_range(
        get_value_mut: fn(&mut Settings) -> &mut f32,
        range: [f32; 2],
        step: f32,
    ) -> Self {
        Self { get_value_mut, range, step, unit: "%" }
    }
}

impl Settings {
    /// Clamps each number to its range and fills in missing bindings, since the file may be edited
    /// by hand.
    pub fn sanitize(mut self) -> Self {
        for setting in [
            NumericSetting::SPEED,
            NumericSetting::TEXT_SIZE,
            NumericSetting::MUSIC_VOLUME,
            NumericSetting::EFFECTS_VOLUME,
            NumericSetting::DEAD_ZONE,
            NumericSetting::AUDIO_OFFSET,
        ] {
            let value = (setting.get_value_mut)(&mut self);
            *value = value.clamp(setting.range[0], setting.range[1]);
        }
        self.controls.fill_missing_defaults();
        self
    }

    pub fn get_assists(&self) -> BTreeSet<Assist> {
        let assists =
            [(Assist::AutoBalance, self.auto_balance), (Assist::NoSetbacks, self.no_setbacks)];
        assists
            .into_iter()
            .filter(|&(_, is_enabled)| is_enabled)
            .map(|(assist, _)| assist)
            .collect()
    }

    /// Returns the non-default accessibility options that do not affect the simulation, in the form
    /// that a replay records.
    pub fn get_accessibility_options(&self) -> BTreeSet<String> {
        let numeric_options = [
            ("speed", self.speed, 100.0),
            ("text_size", self.text_size, 100.0),
            ("audio_offset", self.audio_offset, 0.0),
        ];
        let boolean_options =
            [("fast_return", self.fast_respawn), ("reduced_motion", self.reduced_motion)];
        let changed_numeric_options = numeric_options
            .into_iter()
            .filter(|(_, value, default)| value != default)
            .map(|(name, value, _)| format!("{name}={value}"));
        changed_numeric_options
            .chain(
                boolean_options
                    .into_iter()
                    .filter(|&(_, is_enabled)| is_enabled)
                    .map(|(name, _)| name.to_owned()),
            )
            .collect()
    }
}
