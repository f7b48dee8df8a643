//! Reads a level's `[player]` table.

use schemars::JsonSchema;
use serde::Deserialize;

use super::context::LoadContext;
use super::document::Section;
use super::parcel::ParcelKind;
use super::placement::{Placement, TrackPointKeys};
use super::root_table::get_singleton_section;
use crate::diagnostic::Diagnostic;
use crate::track::TrackPoint;

/// Where and how the courier starts.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct PlayerConfig {
    /// How many parcels the courier starts with.
    #[schemars(with = "Option<u32>")]
    #[schemars(extend("default" = 0))]
    parcels: Option<f64>,
    /// The kinds of those parcels, from the bottom of the stack up. The rest are plain.
    kinds: Option<Vec<ParcelKind>>,
    /// Whether the courier can throw the top parcel, and set it down.
    #[schemars(extend("default" = false))]
    throw: Option<bool>,
    /// Whether the courier can jump.
    #[schemars(extend("default" = true))]
    jump: Option<bool>,
}

/// The validated `[player]` table.
pub(super) struct PlayerStart {
    pub point: TrackPoint,
    pub parcel_count: usize,
    pub can_jump: bool,
    pub can_throw: bool,
}

impl Default for PlayerStart {
    fn default() -> Self {
        Self { point: TrackPoint::default(), parcel_count: 0, can_jump: true, can_throw: false }
    }
}

pub(super) fn read_player(
    mut sections: Vec<Section>,
    context: &mut LoadContext,
) -> Result<PlayerStart, Diagnostic> {
    let Some(section) = get_singleton_section(&mut sections, "player")? else {
        return Ok(PlayerStart::default());
    };
    let mut placement_keys = section.split_off(TrackPoint::KEYS);
    let config: PlayerConfig = section.deserialize()?;
    let mut keys: TrackPointKeys = placement_keys.deserialize()?;
    keys.at.get_or_insert(0.0);
    let parcels = context.add_parcels(config.parcels, &config.kinds.unwrap_or_default());
    TrackPoint::load(keys, context)
        .and_then(|start| {
            Ok(PlayerStart {
                point: start,
                parcel_count: parcels?.len(),
                can_throw: config.throw.unwrap_or(false),
                can_jump: config.jump.unwrap_or(true),
            })
        })
        .map_err(|error| section.locate_error(error))
}
