//! The player's clay inventory: how many lumps it can still add, and how many cuts it can carve.

use crate::prelude::*;

/// The remaining uses of the toolkit that the player collected last.
#[derive(Clone, Copy, Default, Serialize)]
pub(super) struct Inventory {
    #[serde(serialize_with = "serialize_entity")]
    pub toolkit: Option<Entity>,
    pub lump_count: u32,
    pub cut_count: u32,
    /// Whether each cut yields a lump.
    pub reuses_cuts: bool,
}

impl Resource for Inventory {
    const NAME: &'static str = "clay_inventory";
}
