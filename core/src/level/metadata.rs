//! Level metadata: the top-level keys, which a level list can read without loading the whole level.

use schemars::JsonSchema;
use serde::Deserialize;

use super::document::{LineIndex, Section};
use super::limits::LEVEL_FORMAT;
use super::realm::Realm;
use super::root_table::{parse_root, validate_format_version};
use super::values::{validate_integer, validate_range};
use crate::diagnostic::{Diagnostic, ValidationError};
use crate::time::{Tick, seconds_to_ticks};

#[derive(Deserialize, JsonSchema)]
pub(super) struct MetadataConfig {
    /// The version of the level format.
    #[schemars(with = "Option<u32>")]
    format: Option<f64>,
    /// The title shown to players.
    name: Option<String>,
    /// Who made the level. The level list shows it.
    author: Option<String>,
    #[serde(default)]
    realm: Realm,
    /// The par time in seconds. Delivering every parcel within this time earns a medal.
    #[schemars(extend("examples" = [60]))]
    par: Option<f64>,
    /// Makes a shipped level a remix: an optional level that is unlocked when the player has found
    /// this many stamps in its realm.
    #[schemars(with = "Option<u32>")]
    #[schemars(extend("examples" = [12]))]
    remix_stamps: Option<f64>,
}

impl MetadataConfig {
    fn validate(self) -> Result<LevelMetadata, ValidationError> {
        validate_format_version("level", self.format, LEVEL_FORMAT)?;
        let par = self.par.map(|seconds| validate_range("par", seconds, 1.0..=36_000.0));
        let remix_stamps =
            self.remix_stamps.map(|count| validate_integer("remix_stamps", count, 1..=1000));
        Ok(LevelMetadata {
            name: self.name,
            author: self.author,
            realm: self.realm,
            par: par.transpose()?.map(seconds_to_ticks),
            remix_stamps: remix_stamps.transpose()?,
        })
    }
}

/// The validated top-level keys of a level file.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct LevelMetadata {
    /// The title shown to players.
    pub name: Option<String>,
    /// Who made the level.
    pub author: Option<String>,
    /// The realm that the level starts in.
    pub realm: Realm,
    /// The par time, in ticks.
    pub par: Option<Tick>,
    /// For a remix (an optional level), the number of stamps from its realm that unlock it.
    pub remix_stamps: Option<u32>,
}

impl LevelMetadata {
    /// Reads only the metadata, so the rest of the level may still be invalid. Returns `None` if
    /// `text` is not valid TOML, has no `track` key or has invalid metadata.
    pub fn from_toml(text: &str) -> Option<Self> {
        let line_index = LineIndex::new(text);
        let root = parse_root("level", text, &line_index).ok();
        Self::take_from(&mut root.filter(|root| root.contains_key("track"))?).ok()
    }

    pub(super) fn take_from(root: &mut Section) -> Result<Self, Diagnostic> {
        let mut keys =
            root.split_off(&["format", "name", "author", "realm", "par", "remix_stamps"]);
        let config: MetadataConfig = keys.deserialize()?;
        config.validate().map_err(|error| keys.locate_error(error))
    }
}
