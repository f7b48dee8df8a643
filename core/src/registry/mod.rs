//! The registry of the mechanics, systems and events that a level can use.

mod builder;
mod data;
mod hooks;
mod schedule;

use std::sync::Arc;

use serde_json::Value;
use teeter_ecs::StaticComponent;

pub use builder::MechanicBuilder;
pub(crate) use hooks::Hooks;
pub use schedule::{Phase, RunCondition};

use crate::diagnostic::ValidationError;
use crate::event::Event;
use crate::level::{
    EntityDefinition, LoadContext, Placement, TableConfig, TableLoader, build_schema,
};
use crate::sound::Sound;
use crate::static_world::StaticWorld;
use crate::world::System;
use data::RegistryData;
use schedule::SystemCondition;

/// The top-level keys that the engine reads itself, which cannot be mechanic names.
const RESERVED_NAMES: [&str; 11] = [
    "format",
    "name",
    "author",
    "realm",
    "par",
    "remix_stamps",
    "track",
    "player",
    "music",
    "signal",
    "environment",
];

/// A set of mechanics and systems. Start from [`Registry::standard`]. Clones share the data.
///
/// A mechanic that a level does not use has no effect on that level's ticks or checksums.
#[derive(Clone)]
pub struct Registry(Arc<RegistryData>);

impl Registry {
    pub(crate) fn from_events(events: &[Event]) -> Self {
        let events = events.iter().map(|&event| (event, None)).collect();
        Self(Arc::new(RegistryData { events, ..RegistryData::default() }))
    }

    /// Adds a mechanic. Each `[[name]]` TOML table in a level file becomes one entity.
    ///
    /// `T` holds the table's keys, other than `name` and those of the [`Placement`] `P`. Its doc
    /// comments go into the JSON Schema. `load` validates the keys and returns a static component.
    /// The entity also gets `P`, a [`Transform`](crate::prelude::Transform), and whatever `load`
    /// inserts.
    ///
    /// # Panics
    /// If `name` is already a key of the level format, or is not in lower case.
    pub fn add_mechanic<T: TableConfig, P: Placement, C: StaticComponent>(
        &mut self,
        name: &'static str,
        load: fn(T, P, &mut LoadContext) -> Result<C, ValidationError>,
    ) -> MechanicBuilder<'_> {
        assert!(name == name.to_lowercase(), "the mechanic name `{name}` must be in lower case");
        let is_duplicate = RESERVED_NAMES.contains(&name)
            || self.mechanic_names().any(|existing| existing == name);
        assert!(!is_duplicate, "the level key `{name}` is already registered");
        let data = Arc::make_mut(&mut self.0);
        data.loaders.push(TableLoader::new(name, load));
        data.hooks.push(Hooks::default());
        MechanicBuilder { index: data.hooks.len() - 1, data }
    }

    /// Appends `system` to `phase`, in every level for which `condition` is true.
    pub fn add_system(
        &mut self,
        phase: Phase,
        condition: RunCondition,
        system: System,
    ) -> &mut Self {
        Arc::make_mut(&mut self.0).systems.push((
            phase,
            SystemCondition::Predicate(condition),
            system,
        ));
        self
    }

    /// Returns the names of the mechanics, in registration order.
    pub fn mechanic_names(&self) -> impl Iterator<Item = &'static str> {
        self.0.loaders.iter().map(|loader| loader.name)
    }

    /// Returns every event that a level can emit.
    pub fn events(&self) -> impl Iterator<Item = Event> {
        self.0.events.iter().map(|(event, _)| *event)
    }

    /// Returns the sound that was registered with `event`, if any.
    pub fn get_sound(&self, event: Event) -> Option<&Sound> {
        self.0.events.iter().find(|(candidate, _)| *candidate == event)?.1.as_ref()
    }

    /// Builds the JSON Schema of a level, with a table for each mechanic.
    pub fn build_level_schema(&self) -> Value {
        build_schema(&self.0.loaders)
    }

    pub(crate) fn get_table_loaders(&self) -> &[TableLoader] {
        &self.0.loaders
    }

    pub(crate) fn get_hooks(&self, definition: &EntityDefinition) -> &Hooks {
        &self.0.hooks[definition.mechanic_index]
    }

    /// Returns the hooks of the mechanics that `static_world` uses, and the systems to run on each tick.
    pub(crate) fn select_for_level(&self, static_world: &StaticWorld) -> (Vec<Hooks>, Vec<System>) {
        let is_enabled =
            |hooks: &Hooks| hooks.enable_if.is_some_and(|condition| condition(static_world));
        let mut is_used: Vec<_> = self.0.hooks.iter().map(is_enabled).collect();
        for (_, definition) in static_world.query::<&EntityDefinition>() {
            is_used[definition.mechanic_index] = true;
        }
        let mut systems = self.0.systems.clone();
        systems.retain(|&(_, condition, _)| match condition {
            SystemCondition::Predicate(predicate) => predicate(static_world),
            SystemCondition::MechanicIndex(index) => is_used[index],
        });
        systems.sort_by_key(|&(phase, ..)| phase);
        let hooks = self
            .0
            .hooks
            .iter()
            .zip(is_used)
            .filter(|&(_, is_used)| is_used)
            .map(|(hooks, _)| hooks.clone());
        (hooks.collect(), systems.into_iter().map(|(.., system)| system).collect())
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn reserved_names_are_the_schema_keys_of_an_empty_registry() {
        let schema = Registry::from_events(&[]).build_level_schema();
        let keys = schema["properties"].as_object().unwrap().keys().map(String::as_str);
        assert_eq!(BTreeSet::from_iter(keys), BTreeSet::from(RESERVED_NAMES));
    }
}
