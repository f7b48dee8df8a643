//! The identity and the kind of a parcel.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The kind of a parcel, which selects its shape and its behaviour.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum ParcelKind {
    /// A box that weighs 1.
    #[default]
    Plain,
    /// An anvil that weighs 4. It slows the courier and lowers its jump.
    Heavy,
    /// A teapot that breaks if it falls, or if the courier lands too hard.
    Fragile,
    /// A box on a balloon, which weighs -2. It raises the courier's jump and slows its fall.
    Balloon,
    /// A cat in a box. It pushes the stack, and follows the courier when it is loose.
    Wriggling,
}

impl ParcelKind {
    /// Returns the weight, in units of one plain parcel.
    pub fn get_weight(self) -> i32 {
        match self {
            Self::Heavy => 4,
            Self::Balloon => -2,
            Self::Plain | Self::Fragile | Self::Wriggling => 1,
        }
    }
}

/// One parcel of a level. `id` determines the other fields, so only `id` is serialized.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(transparent)]
pub struct Parcel {
    /// Identifies the parcel within the level.
    pub id: u8,
    /// Selects the shape and the behavior.
    #[serde(skip)]
    pub kind: ParcelKind,
    /// Whether the parcel is optional, so that it does not count toward the required number.
    #[serde(skip)]
    pub is_extra: bool,
}
