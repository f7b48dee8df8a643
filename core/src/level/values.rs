//! Value types and range validators that many level tables share.

use std::ops::RangeInclusive;

use glam::{DVec3, Vec3};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::diagnostic::ValidationError;
use crate::time::{Tick, seconds_to_ticks};

/// Three numbers: x, y and z.
#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema)]
// Deserialized as a list, because `toml` would silently drop a fourth element of a fixed array.
#[serde(try_from = "NumberList")]
#[schemars(with = "[f64; 3]")]
pub struct Triple(pub [f64; 3]);

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected an array of three numbers, [x, y, z]")]
enum NumberList {
    Numbers(Vec<f64>),
}

impl TryFrom<NumberList> for Triple {
    type Error = String;

    fn try_from(NumberList::Numbers(numbers): NumberList) -> Result<Self, String> {
        let count = numbers.len();
        numbers
            .try_into()
            .map(Self)
            .map_err(|_| format!("expected three numbers, [x, y, z], but found {count}"))
    }
}

impl Triple {
    /// Converts the triple to a vector.
    pub fn to_vector(self) -> DVec3 {
        self.0.into()
    }

    /// Validates the triple, the value of `key`, as full extents of 0.01 to 1000 meters each.
    pub fn validate_size(self, key: &'static str) -> Result<Vec3, ValidationError> {
        for extent in self.0 {
            validate_range(key, extent, 0.01..=1000.0)?;
        }
        Ok(self.to_vector().as_vec3())
    }
}

/// An opaque colour, written as in CSS, such as `#e07a5f` or `teal`.
#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "String", extend("format" = "color"))]
pub struct CssColor(pub [u8; 3]);

impl TryFrom<String> for CssColor {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        match csscolorparser::parse(&text).map(|color| color.to_rgba8()) {
            Ok([red, green, blue, 255]) => Ok(Self([red, green, blue])),
            _ => Err("expected an opaque colour, such as \"#e07a5f\" or \"teal\"".to_owned()),
        }
    }
}

impl CssColor {
    /// Formats an RGB color in hexadecimal, as in `#e07a5f`.
    pub fn format_hex([red, green, blue]: [u8; 3]) -> String {
        format!("#{red:02x}{green:02x}{blue:02x}")
    }
}

/// Checks that `value`, the value of `key`, is in `range`.
pub fn validate_range(
    key: &'static str,
    value: f64,
    range: RangeInclusive<f64>,
) -> Result<f64, ValidationError> {
    if range.contains(&value) {
        return Ok(value);
    }
    Err(ValidationError::new(
        key,
        format!("`{key}` must be from {} to {}, not {value}", range.start(), range.end()),
    ))
}

/// Checks that `value`, the value of `key`, is an integer in `range`. Both `3` and `3.0` are
/// accepted.
pub fn validate_integer(
    key: &'static str,
    value: f64,
    range: RangeInclusive<u32>,
) -> Result<u32, ValidationError> {
    if value.fract() != 0.0 {
        return Err(ValidationError::new(key, format!("`{key}` must be an integer, not {value}")));
    }
    validate_range(key, value, f64::from(*range.start())..=f64::from(*range.end()))
        .map(|value| value as u32)
}

/// Checks that `value`, the value of `key` in seconds, is in `range`, and converts it to ticks.
pub fn validate_seconds(
    key: &'static str,
    value: f64,
    range: RangeInclusive<f64>,
) -> Result<Tick, ValidationError> {
    validate_range(key, value, range).map(seconds_to_ticks)
}

/// Checks that `value` is from `min_seconds` to 600 seconds, and converts it to ticks. It comes
/// from `table = { key = value }`, so an error is reported at the line of `table`.
pub fn validate_inline_seconds(
    table: &'static str,
    key: &'static str,
    value: f64,
    min_seconds: f64,
) -> Result<Tick, ValidationError> {
    validate_seconds(key, value, min_seconds..=600.0)
        .map_err(|error| ValidationError::new(table, error.message))
}
