//! Deterministic entity storage on [hecs], with typed resources, cheap snapshots and incremental
//! checksums. It contains no game-specific code.
//!
//! Mutable state is a [`Component`] in an [`EntityStore`], or a [`Resource`] in [`Resources`]. Each
//! store has a table of types, to which a type is added when it is first inserted. Cloning,
//! checksums, checkpoints, memory estimates and JSON inspection all iterate over that table, so
//! none of them can omit a type. Immutable data is in a [`StaticStore`], which uses the same entity
//! ids.
//!
//! ```
//! use teeter_ecs::{Component, EntityStore};
//!
//! #[derive(Clone, serde::Serialize)]
//! struct Health(u32);
//! impl Component for Health {
//!     const NAME: &'static str = "health";
//! }
//!
//! let mut entities = EntityStore::default();
//! let entity = entities.spawn();
//! entities.insert(entity, Health(3));
//! let snapshot = entities.clone();
//! entities.update(entity, |health: &mut Health| health.0 -= 1);
//! assert_eq!(snapshot.read::<Health>(entity).0, 3);
//! assert_ne!(snapshot.get_checksum(), entities.get_checksum());
//! ```

#![deny(clippy::iter_over_hash_type)]
#![warn(missing_docs)]

mod chunk;
mod chunk_pool;
mod component_checksum;
mod entity_store;
mod hash;
mod query;
mod random;
mod resources;
mod shared_world;
mod static_store;
#[cfg(test)]
mod tests;
mod type_info;
mod type_map;
mod type_table;

pub use entity_store::{EntityStore, PLAYER, serialize_entity};
pub use hash::hash_value;
pub use hecs::Entity;
pub use query::{ComponentSource, Query};
pub use random::Random;
pub use resources::Resources;
pub use static_store::{StaticComponent, StaticResources, StaticStore};
pub use type_info::{Component, Resource, Scope};
pub use type_table::TypeTable;
