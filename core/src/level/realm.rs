//! [`Realm`], the visual theme of a level.

use schemars::JsonSchema;
use serde::Deserialize;

/// Selects a level's palette and skyline.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(extend("default" = "cliffs"))]
pub enum Realm {
    /// Paper Cliffs: cream, sand and teal.
    #[default]
    Cliffs,
    /// Clockwork: brass and plum.
    Clockwork,
    /// Quiet Town: blue dusk and lamp yellow.
    Town,
    /// Toybox: bright clay.
    Toybox,
}

impl Realm {
    /// Returns the realm's display name.
    pub fn get_display_name(self) -> &'static str {
        match self {
            Self::Cliffs => "Paper Cliffs",
            Self::Clockwork => "Clockwork",
            Self::Town => "Quiet Town",
            Self::Toybox => "Toybox",
        }
    }
}
