//! Accessors and queries for a run's entities and resources.

use teeter_ecs::{ComponentSource, Entity, Query, Resource, StaticComponent};

use super::Simulation;
use crate::level::Transform;
use crate::static_world::StaticWorld;
use crate::systems::transform::get_transform;
use crate::world::World;

impl ComponentSource for Simulation {
    fn get_component<C: StaticComponent>(&self, entity: Entity) -> Option<&C> {
        self.world.entities.get_component(entity).or_else(|| self.static_world().get(entity))
    }
}

impl Simulation {
    /// Returns the immutable state of this run.
    pub fn static_world(&self) -> &StaticWorld {
        &self.shared.static_world
    }

    /// Returns the mutable state of this run.
    pub fn world(&self) -> &World {
        &self.world
    }

    /// Returns the static world and the mutable world, for a test to modify or to run a system on.
    /// A replay does not record the changes.
    pub fn worlds_mut(&mut self) -> (&StaticWorld, &mut World) {
        (&self.shared.static_world, &mut self.world)
    }

    /// Returns the entities that match `Q`, sorted by id. `Q` can join static and mutable components.
    ///
    /// ```
    /// # use teeter_core::{Level, Setup, Simulation, prelude::*};
    /// let level = Level::parse("track = [{ points = [[0, 0, 0], [9, 0, 0]] }]\nbox = [{ name = 'crate', at = 5 }]")?;
    /// let simulation = Simulation::new(&level, Setup::default());
    /// let (entity, (name, body)) = simulation.query::<(&Name, &Body)>().next().unwrap();
    /// assert_eq!((simulation.find_entity(&name.0), body.position.x), (Some(entity), 5.0));
    /// # Ok::<(), teeter_core::LevelError>(())
    /// ```
    pub fn query<Q: Query>(&self) -> impl Iterator<Item = (Entity, Q::Item<'_>)> {
        let mut entities = self.world.entities.get_entities_with(Q::FIRST_TYPE);
        for store in [&self.static_world().data.entities, &self.static_world().generated_components]
        {
            entities.extend(store.get_entities_with(Q::FIRST_TYPE));
        }
        entities.sort_unstable_by_key(|entity| entity.id());
        entities.dedup();
        entities.into_iter().filter_map(|entity| Some((entity, Q::fetch(self, entity)?)))
    }

    /// Returns the entity whose `name` key is `name`, ignoring case.
    pub fn find_entity(&self, name: &str) -> Option<Entity> {
        self.static_world().find_entity(name)
    }

    /// Returns the mutable `C` component of `entity`, or its static `C` component if it has no
    /// mutable one.
    pub fn get<C: StaticComponent>(&self, entity: Entity) -> Option<&C> {
        self.get_component(entity)
    }

    /// Returns the resource `R`, if this run has it.
    pub fn get_resource<R: Resource>(&self) -> Option<&R> {
        self.world.resources.get()
    }

    /// Returns the current pose of `entity`.
    pub fn get_transform(&self, entity: Entity) -> Transform {
        get_transform(self.static_world(), &self.world, entity)
    }
}
