//! Builds a simulation's state at tick 0.

use std::sync::Arc;

use super::{SharedState, Simulation};
use crate::components::ParcelStack;
use crate::diagnostic::{ValidationError, format_unknown_name};
use crate::kinematics::KinematicBody;
use crate::level::{EntityDefinition, LevelData, MAX_PARCELS, Parcel, validate_range};
use crate::level_handle::Level;
use crate::registry::{Hooks, Registry};
use crate::setup::{InitialState, Setup};
use crate::signals::{SignalGraph, SignalId, Signals};
use crate::spawn::{SpawnContext, SpawnOutput};
use crate::static_world::StaticWorld;
use crate::systems::controller::place_player;
use crate::systems::interaction::{INTERACTION_RANGE, InteractionProviders};
use crate::systems::passages::Passage;
use crate::systems::zones::spawn_zone;
use crate::terrain::{TerrainBuilder, build_end_colliders, build_ground_collider};
use crate::track::{TrackId, TrackPoint};
use crate::world::World;

impl InitialState {
    /// Checks that a run of `level` can start in this state.
    ///
    /// # Errors
    /// If the position is off the tracks, a signal is unknown or derived, or there are too many
    /// parcels.
    pub fn validate(&self, level: &Level) -> Result<(), ValidationError> {
        self.resolve_position(&level.data)?;
        self.resolve_signals(&level.data.signal_graph)?;
        self.resolve_parcel_count(&level.data).map(drop)
    }

    fn resolve_position(&self, data: &LevelData) -> Result<TrackPoint, ValidationError> {
        let Some(position) = &self.position else { return Ok(data.start) };
        let names = Vec::from_iter(data.track_definitions.iter().map(|track| &*track.name));
        let find_track = |name: &str| {
            let index =
                names.iter().position(|candidate| candidate.to_lowercase() == name.to_lowercase());
            index.ok_or_else(|| {
                ValidationError::new("track", format_unknown_name("track", name, &names))
            })
        };
        let index = position.track.as_deref().map_or(Ok(0), find_track)?;
        let track = &data.track_definitions[index].track;
        let distance = validate_range("at", position.distance, 0.0..=track.length())?;
        Ok(TrackPoint {
            track: TrackId(index),
            distance: track.wrap_or_clamp(distance),
            height: validate_range("height", position.height, 0.0..=1000.0)?,
        })
    }

    fn resolve_parcel_count(&self, data: &LevelData) -> Result<usize, ValidationError> {
        let count = self.parcel_count.unwrap_or(data.starting_parcel_count);
        let max_count = MAX_PARCELS - (data.parcels.len() - data.starting_parcel_count);
        validate_range("parcels", count as f64, 0.0..=max_count as f64).map(|_| count)
    }

    fn resolve_signals(&self, graph: &SignalGraph) -> Result<Signals, ValidationError> {
        let names: Vec<_> = graph.names.iter().map(String::as_str).collect();
        let resolve_signal = |(name, is_on): (&String, &bool)| match names
            .iter()
            .position(|candidate| candidate == name)
            .map(SignalId)
        {
            None => Err(format_unknown_name("signal", name, &names)),
            Some(signal) if graph.derived.iter().any(|&(id, _)| id == signal) => {
                Err(format!("`{name}` is derived from other signals, so it cannot be set"))
            }
            Some(signal) => Ok((signal, *is_on)),
        };
        let overrides: Result<Vec<_>, _> = self.signals.iter().map(resolve_signal).collect();
        Ok(Signals::new(
            graph,
            &overrides.map_err(|message| ValidationError::new("signals", message))?,
        ))
    }
}

impl Simulation {
    /// Creates a run of `level` at tick 0.
    ///
    /// # Panics
    /// If `setup.initial_state` fails [`InitialState::validate`]. The default one never does.
    pub fn new(level: &Level, setup: Setup) -> Self {
        Self::try_new(level, setup).unwrap_or_else(|error| panic!("invalid initial state: {error}"))
    }

    /// Like [`Self::new`], but returns the error of [`InitialState::validate`].
    pub fn try_new(level: &Level, setup: Setup) -> Result<Self, ValidationError> {
        let (data, registry) = (&level.data, level.registry());
        let start = setup.initial_state.resolve_position(data)?;
        let signals = setup.initial_state.resolve_signals(&data.signal_graph)?;
        let carried_count = setup.initial_state.resolve_parcel_count(data)?;
        let pickup_parcel_count = data.parcels.len() - data.starting_parcel_count;
        // `initial_state` may carry more parcels than the level starts with. Their ids follow those
        // of all the parcels that the level defines.
        let added_parcels =
            (data.parcels.len() as u8..).map(|id| Parcel { id, ..Parcel::default() });
        let parcels =
            data.parcels[..data.starting_parcel_count].iter().copied().chain(added_parcels);
        let stack = ParcelStack::new(parcels.take(carried_count));

        let mut static_world = build_static_world(level, setup);
        static_world.parcel_count = pickup_parcel_count + carried_count;
        let (hooks, systems) = registry.select_for_level(&static_world);
        let providers = hooks.iter().flat_map(|hooks| hooks.collect_interactions.clone());
        *static_world.resources.get_or_default() = InteractionProviders(providers.collect());
        let mut world = World::new(&static_world, signals, stack);
        spawn_entities(&static_world, &mut world, registry, &hooks).apply(&mut static_world);
        hooks
            .iter()
            .flat_map(|hooks| &hooks.start)
            .for_each(|start| start(&static_world, &mut world));

        let shared = Arc::new(SharedState { level: level.clone(), static_world, hooks, systems });
        let mut simulation = Self { shared, world };
        simulation.start_player_at(start);
        Ok(simulation)
    }

    /// Places the player at `point`, and saves a checkpoint there.
    pub(crate) fn start_player_at(&mut self, point: TrackPoint) {
        let static_world = &self.shared.static_world;
        place_player(static_world, &mut self.world, point);
        self.world.exploration_mut().record_arrival(&static_world.tracks, point);
        self.world.save_checkpoint(point);
    }
}

fn build_static_world(level: &Level, setup: Setup) -> StaticWorld {
    let (definitions, entities) = (&level.data.track_definitions[..], &level.data.entities);
    let tracks = definitions.iter().map(|definition| definition.track.clone()).collect();
    let mut terrain = TerrainBuilder { seed: setup.seed, definitions, tracks, cuts: Vec::new() };
    for (entity, definition) in entities.query::<&EntityDefinition>() {
        let hooks = &level.registry().get_hooks(definition).modify_terrain;
        hooks.iter().for_each(|modify| modify(entity, entities, &mut terrain));
    }
    StaticWorld::new(level.data.clone(), setup, terrain.tracks, terrain.cuts)
}

fn spawn_entities(
    static_world: &StaticWorld,
    world: &mut World,
    registry: &Registry,
    hooks: &[Hooks],
) -> SpawnOutput {
    let (terrain, mut output) = (static_world.build_terrain(), SpawnOutput::default());
    hooks
        .iter()
        .flat_map(|hooks| &hooks.insert_resources)
        .for_each(|insert| insert(&mut world.resources));
    if hooks.iter().any(|hooks| hooks.requires_ground_colliders) {
        for collider in static_world.tracks.iter().flat_map(build_end_colliders) {
            world.physics.add_static_collider(collider);
        }
        for terrain in &terrain {
            for range in terrain.get_uncut_ranges() {
                let (track, definition) = (
                    &static_world.tracks[range.track.0],
                    &static_world.data.track_definitions[range.track.0],
                );
                let exposed_ends = terrain.get_exposed_ends(range);
                let ground = build_ground_collider(track, range, definition, exposed_ends);
                world.physics.add_ground_collider(ground, None);
            }
        }
    }
    // The ids of all the level's entities are allocated first, so that a hook can spawn others.
    static_world.query::<&EntityDefinition>().for_each(|_| _ = world.entities.spawn());
    for (entity, definition) in static_world.query::<&EntityDefinition>() {
        let context = &mut SpawnContext {
            entity,
            static_world,
            world,
            terrain: &terrain,
            output: &mut output,
        };
        static_world.get(entity).inspect(|&&range| context.index_range(range));
        registry.get_hooks(definition).spawn.iter().for_each(|spawn| spawn(context));
        static_world.get::<KinematicBody>(entity).inspect(|body| body.spawn(context));
        static_world.get::<Passage>(entity).inspect(|passage| passage.spawn(context));
        spawn_zone(context);
        if !registry.get_hooks(definition).draw.is_empty() {
            context.index_default_bounds(INTERACTION_RANGE + 0.5);
        }
    }
    world.physics.finish_building();
    output
}
