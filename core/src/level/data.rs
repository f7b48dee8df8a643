//! [`LevelData`], the result of loading a level.

use teeter_ecs::StaticStore;

use super::environment::Environment;
use super::files::Files;
use super::metadata::LevelMetadata;
use super::music::Music;
use super::parcel::Parcel;
use super::realm::Realm;
use super::tracks::TrackDefinition;
use crate::diagnostic::Diagnostic;
use crate::signals::{Expression, SignalGraph};
use crate::track::TrackPoint;

/// The validated contents of a level file. They do not depend on the seed.
pub struct LevelData {
    pub(crate) metadata: LevelMetadata,
    /// The tracks, indexed by [`TrackId`](crate::TrackId).
    pub track_definitions: Vec<TrackDefinition>,
    /// The player's start position.
    pub start: TrackPoint,
    /// The line of the `[player]` table, or 1 if there is none.
    pub(crate) start_line: usize,
    pub(crate) starting_parcel_count: usize,
    /// Whether the player can jump.
    pub can_jump: bool,
    /// Whether the player can throw parcels and set them down.
    pub can_throw: bool,
    /// Every parcel, indexed by its id. Those that the player starts with are first.
    pub parcels: Vec<Parcel>,
    /// The number of stamps in the level.
    pub stamp_count: u32,
    pub(crate) music: Music,
    /// Each `[[environment]]` table's condition, realm and lighting. The last entry whose condition
    /// is true applies.
    pub(crate) environments: Vec<(Option<Expression>, Option<Realm>, Environment)>,
    /// The level's signals.
    pub signal_graph: SignalGraph,
    /// One entity for each table, numbered in the mechanics' registration order and then in file
    /// order.
    pub(crate) entities: StaticStore,
    pub(crate) warnings: Vec<Diagnostic>,
    pub(crate) files: Files,
}
