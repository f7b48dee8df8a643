//! Entity spawning: creates mutable components, colliders and index entries at the start of a run.

use teeter_ecs::{Component, Entity, StaticComponent, StaticStore};

use crate::navigation::NavigationLink;
use crate::signals::{Expression, SignalId};
use crate::spatial::{Bounds, TypedIndex};
use crate::static_world::StaticWorld;
use crate::terrain::TrackTerrain;
use crate::track::{TrackPoint, TrackRange};
use crate::world::World;

/// The components and index entries that spawning adds to the [`StaticWorld`].
#[derive(Default)]
pub(crate) struct SpawnOutput {
    generated_components: StaticStore,
    ranges: Vec<(Entity, TrackRange)>,
    bounds: Vec<(Entity, Bounds)>,
    links: Vec<(Entity, NavigationLink)>,
    subscriptions: Vec<(Entity, SignalId)>,
}

/// The argument of a spawn hook. Entities are spawned in id order.
pub struct SpawnContext<'a> {
    /// The entity being spawned.
    pub entity: Entity,
    /// The immutable state. Its indexes are empty until every entity has been spawned.
    pub static_world: &'a StaticWorld,
    /// The world at tick 0. The player has not been placed, and there is no checkpoint yet.
    pub world: &'a mut World,
    /// The ground under each track.
    pub terrain: &'a [TrackTerrain<'a>],
    pub(crate) output: &'a mut SpawnOutput,
}

impl SpawnContext<'_> {
    /// Adds a mutable component to the entity.
    pub fn insert(&mut self, component: impl Component) {
        self.world.entities.insert(self.entity, component);
    }

    /// Adds a static component that cannot be built at load time, because it depends on the seed.
    /// Its type must differ from every type that is inserted through `LoadContext`.
    pub fn insert_static(&mut self, component: impl StaticComponent) {
        self.output.generated_components.insert(self.entity, component);
    }

    /// Makes range queries find the entity in `range`. An entity's own [`TrackRange`] component
    /// is indexed automatically.
    pub fn index_range(&mut self, range: TrackRange) {
        self.output.ranges.push((self.entity, range));
    }

    /// Makes point queries find the entity in `bounds`, and draws it whenever `bounds` is in view.
    pub fn index_bounds(&mut self, bounds: Bounds) {
        self.output.bounds.push((self.entity, bounds));
    }

    /// Indexes the bounds of the entity's [`TrackRange`], enlarged by `margin` meters, unless a
    /// hook has already called [`Self::index_bounds`] for it.
    pub(crate) fn index_default_bounds(&mut self, margin: f64) {
        if let Some(&range) = self.static_world.get::<TrackRange>(self.entity)
            && self.output.bounds.last().is_none_or(|&(entity, _)| entity != self.entity)
        {
            let track = &self.static_world.tracks[range.track.0];
            self.index_bounds(Bounds::from_track_range(track, range, margin));
        }
    }

    /// Makes [`StaticWorld::query_signal_changes`] return the entity when a signal in `conditions`
    /// changes.
    pub fn subscribe_to_signals<'e>(
        &mut self,
        conditions: impl IntoIterator<Item = &'e Expression>,
    ) {
        let signals = conditions.into_iter().flat_map(Expression::collect_signals);
        self.output.subscriptions.extend(signals.map(|signal| (self.entity, signal)));
    }

    pub(crate) fn add_navigation_link(&mut self, link: NavigationLink) {
        self.output.links.push((self.entity, link));
    }
}

impl SpawnOutput {
    /// Builds the indexes of `static_world`, and moves the generated components into it.
    pub fn apply(self, static_world: &mut StaticWorld) {
        const ENDPOINT_RADIUS_METERS: f64 = 2.0;
        let get_bounds = |end: TrackPoint| {
            Bounds::from_center(
                end.get_world_position(&static_world.tracks[end.track.0]),
                ENDPOINT_RADIUS_METERS,
            )
        };
        let endpoints = self
            .links
            .iter()
            .flat_map(|&(entity, link)| link.ends.map(|end| (entity, get_bounds(end))));
        let types = Vec::from_iter(
            static_world.data.entities.iter_types().chain(self.generated_components.iter_types()),
        );
        static_world.link_endpoint_index = endpoints.collect();
        static_world.range_index = TypedIndex::new(self.ranges.into_iter().collect(), &types);
        static_world.bounds_index = TypedIndex::new(self.bounds.into_iter().collect(), &types);
        static_world.signal_subscribers =
            vec![Vec::new(); static_world.data.signal_graph.names.len()];
        for (entity, signal) in self.subscriptions {
            static_world.signal_subscribers[signal.0].push(entity);
        }
        (static_world.generated_components, static_world.links) =
            (self.generated_components.into_indexed(), self.links);
    }
}
