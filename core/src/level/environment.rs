//! The `[environment]` table of a level or a sculpture: lighting and sky colors.

use glam::DVec3;
use schemars::JsonSchema;
use serde::Deserialize;

use super::values::{CssColor, Triple, validate_range};
use crate::diagnostic::ValidationError;

/// The lighting and the sky. Keys that are left out use the realm's defaults.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct EnvironmentConfig {
    /// The direction toward the sun. By default the sun stays behind and above the camera.
    #[schemars(extend("examples" = [[-1, 2, 1]]))]
    #[schemars(extend("x-absent" = "follows the camera"))]
    sun: Option<Triple>,
    /// The colour of the sunlight.
    #[serde(alias = "sun_colour")]
    sun_color: Option<CssColor>,
    /// The strength of the sunlight, from 0 to 4. Normal strength is 1.
    #[schemars(extend("default" = 1))]
    sun_intensity: Option<f64>,
    /// The colour of the ambient light, which comes from all directions.
    #[serde(alias = "ambient_colour")]
    ambient_color: Option<CssColor>,
    /// The strength of the ambient light, from 0 to 4. Normal strength is 1.
    #[schemars(extend("default" = 1))]
    ambient_intensity: Option<f64>,
    /// The fraction of the sunlight that a shadow blocks, from 0 to 1.
    #[schemars(extend("default" = 1))]
    shadows: Option<f64>,
    /// The sky's colour overhead.
    sky: Option<CssColor>,
    /// The colour of the sky at the horizon, and of the haze.
    horizon: Option<CssColor>,
}

/// The lighting of a level or a sculpture. `None` selects the realm's default. Colors are in sRGB.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Environment {
    /// The direction toward the sun. It is nonzero, but not normalized.
    pub sun_direction: Option<DVec3>,
    /// The color of the sunlight.
    pub sun_color: Option<[u8; 3]>,
    /// The sunlight multiplier, up to [`Self::MAX_INTENSITY`].
    pub sun_intensity: Option<f64>,
    /// The color of the ambient light.
    pub ambient_color: Option<[u8; 3]>,
    /// The ambient light multiplier, up to [`Self::MAX_INTENSITY`].
    pub ambient_intensity: Option<f64>,
    /// The fraction of the sunlight that a shadow blocks, from 0 to 1.
    pub shadow_strength: Option<f64>,
    /// The color of the sky overhead.
    pub sky_color: Option<[u8; 3]>,
    /// The color of the sky at the horizon.
    pub horizon_color: Option<[u8; 3]>,
}

impl Environment {
    /// The maximum light intensity. The default is 1.
    pub const MAX_INTENSITY: f64 = 4.0;

    /// Returns each key that is set, with its value formatted as TOML.
    pub fn to_toml_entries(&self) -> Vec<(&'static str, String)> {
        let (format_color, format_number) = (
            |value| format!("\"{}\"", CssColor::format_hex(value)),
            |value: f64| value.to_string(),
        );
        let entries = [
            ("sun", self.sun_direction.map(|direction| direction.to_string())),
            ("sun_color", self.sun_color.map(format_color)),
            ("sun_intensity", self.sun_intensity.map(format_number)),
            ("ambient_color", self.ambient_color.map(format_color)),
            ("ambient_intensity", self.ambient_intensity.map(format_number)),
            ("shadows", self.shadow_strength.map(format_number)),
            ("sky", self.sky_color.map(format_color)),
            ("horizon", self.horizon_color.map(format_color)),
        ];
        entries.into_iter().filter_map(|(key, value)| Some((key, value?))).collect()
    }
}

impl EnvironmentConfig {
    pub fn validate(self) -> Result<Environment, ValidationError> {
        let validate_optional = |key, value: Option<f64>, max| {
            value.map(|value| validate_range(key, value, 0.0..=max)).transpose()
        };
        let (sun_direction, to_rgb) =
            (self.sun.map(Triple::to_vector), |color: Option<CssColor>| color.map(|color| color.0));
        if sun_direction.is_some_and(|direction| direction.length() < 1e-6) {
            return Err(ValidationError::new(
                "sun",
                "`sun` is a direction, so it cannot be all zeros",
            ));
        }
        Ok(Environment {
            sun_direction,
            sun_color: to_rgb(self.sun_color),
            sun_intensity: validate_optional(
                "sun_intensity",
                self.sun_intensity,
                Environment::MAX_INTENSITY,
            )?,
            ambient_color: to_rgb(self.ambient_color),
            ambient_intensity: validate_optional(
                "ambient_intensity",
                self.ambient_intensity,
                Environment::MAX_INTENSITY,
            )?,
            shadow_strength: validate_optional("shadows", self.shadows, 1.0)?,
            sky_color: to_rgb(self.sky),
            horizon_color: to_rgb(self.horizon),
        })
    }
}
