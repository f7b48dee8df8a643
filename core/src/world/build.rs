//! Builds the initial world: the player's components and the engine's resources.

use teeter_ecs::{EntityStore, PLAYER, Resources};

use super::World;
use super::checkpoint::Checkpoints;
use crate::components::{Collectibles, Locomotion, ParcelStack, PlayerInput};
use crate::navigation::Exploration;
use crate::physics::PhysicsWorld;
use crate::resources::RunState;
use crate::setup::Assist;
use crate::signals::Signals;
use crate::static_world::StaticWorld;

impl World {
    /// Creates a world with only the player. Its components and the resources are found by linear
    /// search, so the most frequently read types are inserted first.
    pub(crate) fn new(static_world: &StaticWorld, signals: Signals, stack: ParcelStack) -> Self {
        let (mut entities, mut resources, start) =
            (EntityStore::default(), Resources::default(), static_world.data.start);
        entities.insert(PLAYER, Locomotion::new(start, &static_world.tracks[start.track.0]));
        entities.insert(PLAYER, PlayerInput::default());
        entities.insert(PLAYER, Exploration::default());
        if static_world.parcel_count > 0 {
            entities.insert(PLAYER, stack);
        }
        entities.insert(PLAYER, Collectibles::default());
        let is_invulnerable = static_world.setup.assists.contains(&Assist::NoSetbacks);
        resources.insert(RunState { is_invulnerable, ..RunState::default() });
        resources.insert(signals);
        resources.insert(Checkpoints::default());
        Self { entities, resources, physics: PhysicsWorld::default() }
    }
}
