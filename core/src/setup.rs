//! The parameters of a run other than its level and its inputs.

use std::collections::{BTreeMap, BTreeSet};

/// The options of a run, which are fixed before tick 0.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Setup {
    /// The seed of every random stream in the level.
    pub seed: u64,
    /// The enabled assists.
    pub assists: BTreeSet<Assist>,
    /// The number of stamps collected in other levels, up to [`Self::MAX_STAMPS`].
    pub stamps: u32,
    /// Options that do not affect the simulation, such as `speed=70`. They are only recorded in
    /// replays.
    pub accessibility_options: BTreeSet<String>,
    /// Overrides of the level's start.
    pub initial_state: InitialState,
}

impl Setup {
    /// The maximum of [`Self::stamps`].
    pub const MAX_STAMPS: u32 = 100_000;

    /// Creates a setup with `seed` and no assists.
    pub fn from_seed(seed: u64) -> Self {
        Self { seed, ..Self::default() }
    }
}

/// Overrides of a level's start, for tests. Tracks and signals are identified by name, so the
/// overrides keep their meaning when the level is edited.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct InitialState {
    /// The start position, which is also the first checkpoint.
    pub position: Option<StartPosition>,
    /// The number of parcels that the player carries.
    pub parcel_count: Option<usize>,
    /// The start values of signals, by lowercase name.
    pub signals: BTreeMap<String, bool>,
}

impl InitialState {
    /// Returns whether the level's start is unchanged.
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

/// The player's position at tick 0.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct StartPosition {
    /// The name of the track, or `None` for the level's first track.
    pub track: Option<String>,
    /// The distance along the track, in meters.
    pub distance: f64,
    /// The height above the track, in meters.
    pub height: f64,
}

/// An optional rule change that makes the game easier.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Assist {
    /// The parcel stack still sways and responds to leaning, but never tilts past its limit.
    AutoBalance,
    /// Hazards and watchmen ignore the player, who is also lifted back out of any pit.
    NoSetbacks,
}

impl Assist {
    /// Every assist.
    pub const ALL: [Self; 2] = [Self::AutoBalance, Self::NoSetbacks];

    /// Returns the name used in input scripts and replays.
    pub fn name(self) -> &'static str {
        match self {
            Self::AutoBalance => "auto_balance",
            Self::NoSetbacks => "no_setbacks",
        }
    }
}
