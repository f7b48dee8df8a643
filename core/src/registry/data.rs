//! The storage that a registry shares between its clones and that a mechanic's builder modifies.

use super::hooks::Hooks;
use super::schedule::{Phase, SystemCondition};
use crate::event::Event;
use crate::level::TableLoader;
use crate::sound::Sound;
use crate::world::System;

#[derive(Clone, Default)]
pub(super) struct RegistryData {
    /// `loaders` and `hooks` are both indexed by mechanic.
    pub loaders: Vec<TableLoader>,
    pub hooks: Vec<Hooks>,
    pub systems: Vec<(Phase, SystemCondition, System)>,
    pub events: Vec<(Event, Option<Sound>)>,
}
