//! Level loading: parses and validates level TOML into the data that a simulation is built from.

mod budget;
mod common_components;
mod context;
mod data;
mod diagnostic_list;
mod document;
mod environment;
mod files;
mod limits;
mod metadata;
mod music;
mod overpass;
mod parcel;
mod partition;
mod placement;
mod player;
mod pose_placement;
mod reader;
mod realm;
mod root_table;
mod schema;
mod sculpture;
mod signal_graph;
mod table_config;
mod table_loader;
mod table_schema;
#[cfg(test)]
mod tests;
mod tracks;
mod values;

pub use common_components::{EntityDefinition, Name, Transform};
pub use context::{LoadContext, MAX_PARCELS};
pub use data::LevelData;
pub use document::validate_toml;
pub use environment::Environment;
pub use files::{FileLoader, Files, MAX_FILES, normalize_path};
pub use limits::{LEVEL_FORMAT, MAX_LEVEL_BYTES};
pub use metadata::LevelMetadata;
pub use music::{Music, NoteSequence, Tempo};
pub use parcel::{Parcel, ParcelKind};
pub use placement::{Endpoints, Placement, UnindexedRange};
pub use pose_placement::PosePlacement;
pub(crate) use reader::read_level;
pub use realm::Realm;
pub(crate) use schema::build_schema;
pub use sculpture::{SCULPTURE_FORMAT, Sculpture};
pub use signal_graph::{SignalGraphBuilder, SignalInput, SignalOutput};
pub use table_config::{SharedKeys, TableConfig, WithSharedKeys};
pub(crate) use table_loader::TableLoader;
pub use tracks::TrackDefinition;
pub use values::{
    CssColor, Triple, validate_inline_seconds, validate_integer, validate_range, validate_seconds,
};
