//! A mechanic-independent summary of a run's state, which guides the *solver*: the search for
//! inputs that finish a level, which `teeter solve` runs.

use serde::Serialize;
use teeter_ecs::hash_value;

use crate::input::{Action, Input};
use crate::track::TrackPosition;

/// A kind of collectible. The solver can be required to collect every item of a kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CollectibleKind {
    /// A parcel that has not been picked up, or has been dropped.
    Parcel,
    /// A stamp that has not been collected.
    Stamp,
}

/// A position that the level's author marks as part of the intended route.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct WaypointHint {
    /// The waypoint's position.
    pub position: TrackPosition,
    /// Whether the player is within the waypoint's radius on this tick, and the waypoint's signal
    /// condition is true.
    pub is_reached: bool,
    /// The waypoint's height above its track, in meters, or 0 if it is below the track.
    pub height: f64,
    /// The part of `height` that the player has gained, if the player is near the waypoint.
    pub climbed_height: f64,
}

/// The state that the solver needs, other than the player's position.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SolverHints {
    /// The search key: a deliberately coarse hash. It is equal for states that the search may treat
    /// as equivalent: the same signals, the same parcel count, and boxes in about the same
    /// positions. Round a timer to seconds or so before hashing it, or every tick is a new state.
    pub key: u64,
    /// The number of completed actions that usually unlock the route, such as levers pulled. The
    /// search prefers a higher count, so count a temporary unlock once, and keep it after expiry.
    pub milestone_count: u32,
    /// The items that remain to be collected.
    pub collectibles: Vec<(CollectibleKind, TrackPosition)>,
    /// The number of parcels in `collectibles` that the player has thrown and can still catch.
    pub thrown_parcel_count: usize,
    /// The waypoints, in the order in which they must be reached.
    pub waypoints: Vec<WaypointHint>,
    /// The cost, in meters of distance, of each meter of a waypoint's height that remains to be
    /// climbed. Set it if gaining height takes actions that make no progress along the track.
    pub cost_per_climbed_meter: f64,
    /// The positions at which the run can finish.
    pub goals: Vec<TrackPosition>,
    /// The actions among `interact`, `up` and `down` that would have an effect at the player's
    /// position. The engine fills it from the reachable interactions of every mechanic.
    pub available_actions: Vec<Action>,
    /// Combinations of `interact` and another action that would have a different effect from
    /// `interact` alone.
    pub available_chords: Vec<Input>,
}

impl SolverHints {
    /// Hashes `value` into [`Self::key`], so that the solver treats two states with different
    /// values as distinct.
    pub fn add_to_key(&mut self, value: &(impl Serialize + ?Sized)) {
        self.key = hash_value(self.key, value);
    }
}
