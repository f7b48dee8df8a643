//! The state that is constant during a run. All snapshots share it instead of copying it.

use std::any::TypeId;
use std::sync::{Arc, OnceLock};

use glam::DVec3;
use teeter_ecs::{ComponentSource, Entity, Query, StaticComponent, StaticResources, StaticStore};

use crate::level::{LevelData, Name};
use crate::math::Pose;
use crate::navigation::{NavigationGraph, NavigationLink};
use crate::range_index::{RangeHit, RangeIndex};
use crate::setup::Setup;
use crate::signals::Signals;
use crate::spatial::{Bounds, BoundsIndex, TypedIndex};
use crate::terrain::{BASE_DEPTH, TerrainCut, TrackTerrain};
use crate::track::{Track, TrackId, TrackPoint, TrackPosition, TrackRange};

/// The level's static components, its tracks after terrain modification, and its spatial indexes.
///
/// Queries return entities in a deterministic order. [`Self::query`] visits every match, so a system
/// should prefer the indexed queries, whose cost does not grow with the level.
pub struct StaticWorld {
    /// The contents of the level file.
    pub data: Arc<LevelData>,
    /// The seed and the assists.
    pub setup: Setup,
    /// The tracks after terrain modification, indexed by [`TrackId`].
    pub tracks: Vec<Track>,
    /// The height of the lowest point of any track.
    pub min_track_height: f64,
    /// The number of parcels in this run, carried or not.
    pub parcel_count: usize,
    pub(crate) terrain_cuts: Vec<TerrainCut>,
    pub(crate) resources: StaticResources,
    /// Static components that were inserted at spawn, because they depend on the seed.
    pub(crate) generated_components: StaticStore,
    pub(crate) links: Vec<(Entity, NavigationLink)>,
    pub(crate) range_index: TypedIndex<RangeIndex>,
    pub(crate) bounds_index: TypedIndex<BoundsIndex>,
    pub(crate) link_endpoint_index: BoundsIndex,
    /// The entities that subscribe to each signal, indexed by signal id.
    pub(crate) signal_subscribers: Vec<Vec<Entity>>,
    /// Built on first use.
    navigation_graph: OnceLock<NavigationGraph>,
}

impl ComponentSource for StaticWorld {
    #[inline]
    fn get_component<C: StaticComponent>(&self, entity: Entity) -> Option<&C> {
        self.data
            .entities
            .get_component(entity)
            .or_else(|| self.generated_components.get_component(entity))
    }
}

impl StaticWorld {
    /// Creates the world with empty indexes, which spawning fills.
    pub(crate) fn new(
        data: Arc<LevelData>,
        setup: Setup,
        tracks: Vec<Track>,
        cuts: Vec<TerrainCut>,
    ) -> Self {
        Self {
            min_track_height: tracks.iter().map(Track::get_min_height).fold(f64::MAX, f64::min),
            parcel_count: data.parcels.len(),
            data,
            setup,
            tracks,
            terrain_cuts: cuts,
            resources: StaticResources::default(),
            generated_components: StaticStore::default(),
            links: Vec::new(),
            range_index: TypedIndex::default(),
            bounds_index: TypedIndex::default(),
            link_endpoint_index: BoundsIndex::default(),
            signal_subscribers: Vec::new(),
            navigation_graph: OnceLock::new(),
        }
    }

    /// Returns the static `C` of `entity`, if it has one.
    #[inline]
    pub fn get<C: StaticComponent>(&self, entity: Entity) -> Option<&C> {
        self.get_component(entity)
    }

    /// Returns whether `entity` has a static `C`.
    pub fn has<C: StaticComponent>(&self, entity: Entity) -> bool {
        self.get::<C>(entity).is_some()
    }

    /// Returns the static `C` of `entity`. Panics if it has none.
    #[inline]
    #[track_caller]
    pub fn read<C: StaticComponent>(&self, entity: Entity) -> &C {
        #[cold]
        #[track_caller]
        fn panic_on_missing_component(entity: Entity, type_name: &str) -> ! {
            panic!("entity {entity:?} has no static `{type_name}` component")
        }
        let Some(component) = self.get(entity) else {
            panic_on_missing_component(entity, std::any::type_name::<C>())
        };
        component
    }

    /// Returns whether any entity has a static `C`.
    pub fn any_entity_has<C: StaticComponent>(&self) -> bool {
        self.query::<&C>().next().is_some()
    }

    /// Returns the entity whose [`Name`] is `name`, ignoring case.
    pub fn find_entity(&self, name: &str) -> Option<Entity> {
        let name = name.to_lowercase();
        self.query::<&Name>()
            .find(|(_, candidate)| candidate.0.to_lowercase() == name)
            .map(|(entity, _)| entity)
    }

    /// Returns the components of `entity`, if it matches `Q`.
    pub fn query_one<Q: Query>(&self, entity: Entity) -> Option<Q::Item<'_>> {
        Q::fetch(self, entity)
    }

    /// Returns every entity that matches `Q`, sorted by id.
    pub fn query<Q: Query>(&self) -> impl Iterator<Item = (Entity, Q::Item<'_>)> {
        let loaded_entities = self.data.entities.get_entities_with(Q::FIRST_TYPE);
        let entities = if loaded_entities.is_empty() {
            self.generated_components.get_entities_with(Q::FIRST_TYPE)
        } else {
            loaded_entities
        };
        self.fetch_each::<Q>(entities.iter().copied())
    }

    /// Returns the entities that match `Q` and whose indexed bounds contain `point`, sorted by id.
    #[inline]
    pub fn query_point<Q: Query>(
        &self,
        point: DVec3,
    ) -> impl Iterator<Item = (Entity, Q::Item<'_>)> {
        self.query_bounds::<Q>(Bounds::from_center(point, 0.0))
    }

    /// Returns the entities that match `Q` and whose indexed bounds intersect `bounds`, sorted by id.
    #[inline]
    pub fn query_bounds<Q: Query>(
        &self,
        bounds: Bounds,
    ) -> impl Iterator<Item = (Entity, Q::Item<'_>)> {
        let index = self
            .bounds_index
            .get_by_type(Q::FIRST_TYPE, |all| self.select_entries(&all.entries, Q::FIRST_TYPE));
        self.fetch_each::<Q>(index.find_intersecting(bounds))
    }

    /// Returns the entities that match `Q` and whose indexed track range touches `range`.
    #[inline]
    pub fn query_range<Q: Query>(
        &self,
        range: TrackRange,
    ) -> impl Iterator<Item = (Entity, Q::Item<'_>)> {
        self.query_range_hits::<Q>(range).map(|(hit, item)| (hit.entity, item))
    }

    /// Like [`Self::query_range`], but also returns each indexed range.
    #[inline]
    pub fn query_range_hits<Q: Query>(
        &self,
        range: TrackRange,
    ) -> impl Iterator<Item = (RangeHit, Q::Item<'_>)> {
        let index = self
            .range_index
            .get_by_type(Q::FIRST_TYPE, |all| self.select_entries(&all.entries, Q::FIRST_TYPE));
        let hits = index.find_hits(&self.tracks[range.track.0], range);
        hits.filter_map(|hit| Q::fetch(self, hit.entity).map(|item| (hit, item)))
    }

    /// Collects the `entries` whose entity has a static component of type `type_id`.
    #[cold]
    fn select_entries<T: Copy, I: FromIterator<(Entity, T)>>(
        &self,
        entries: &[(Entity, T)],
        type_id: TypeId,
    ) -> I {
        let entity_lists = [&self.data.entities, &self.generated_components]
            .map(|store| store.get_entities_with(type_id));
        let has_type = |(entity, _): &(Entity, T)| {
            entity_lists.iter().any(|entities| entities.binary_search(entity).is_ok())
        };
        entries.iter().copied().filter(has_type).collect()
    }

    /// Returns the entities that match `Q` and subscribe to a signal changed in this tick or the previous
    /// one, sorted by id.
    pub fn query_signal_changes<Q: Query>(&self, signals: &Signals) -> Vec<(Entity, Q::Item<'_>)> {
        if !signals.has_changes() {
            return Vec::new();
        }
        let subscribers =
            signals.iter_changed().flat_map(|signal| &self.signal_subscribers[signal.0]);
        let mut matches: Vec<_> = self.fetch_each::<Q>(subscribers.copied()).collect();
        matches.sort_unstable_by_key(|(entity, _)| entity.id());
        matches.dedup_by_key(|(entity, _)| *entity);
        matches
    }

    fn fetch_each<Q: Query>(
        &self,
        entities: impl Iterator<Item = Entity>,
    ) -> impl Iterator<Item = (Entity, Q::Item<'_>)> {
        entities.filter_map(|entity| Some((entity, Q::fetch(self, entity)?)))
    }

    /// Returns the entities whose indexed bounds intersect `bounds`, sorted by id.
    pub fn find_in_bounds(&self, bounds: Bounds) -> impl Iterator<Item = Entity> {
        self.bounds_index.all.find_intersecting(bounds)
    }

    /// Returns the indexed track ranges that touch `range`, in any lap of a closed track.
    #[inline]
    pub fn find_range_hits(&self, range: TrackRange) -> impl Iterator<Item = RangeHit> {
        self.range_index.all.find_hits(&self.tracks[range.track.0], range)
    }

    /// Returns whether a navigation link ends within `bounds`, so that the player can arrive there
    /// without walking.
    pub(crate) fn has_link_endpoint(&self, bounds: Bounds) -> bool {
        self.link_endpoint_index.find_intersecting(bounds).next().is_some()
    }

    /// Builds the ground under each track, indexed by [`TrackId`].
    pub(crate) fn build_terrain(&self) -> Vec<TrackTerrain<'_>> {
        let (base_height, tracks) = (
            self.min_track_height - BASE_DEPTH,
            self.data.track_definitions.iter().zip(&self.tracks),
        );
        let build_track_terrain = |(index, (definition, track))| {
            TrackTerrain::new(
                TrackId(index),
                track,
                definition,
                self.setup.seed,
                base_height,
                &self.terrain_cuts,
            )
        };
        tracks.enumerate().map(build_track_terrain).collect()
    }

    /// Returns the width of the ground under `track`, in meters.
    pub fn get_track_width(&self, track: TrackId) -> f32 {
        self.data.track_definitions[track.0].width as f32
    }

    /// Returns the pose on the track at the center of `range`, whose x axis is the track's heading.
    pub fn get_center_pose(&self, range: TrackRange) -> Pose {
        TrackPoint { track: range.track, distance: range.get_distance_at(0.5), height: 0.0 }
            .get_world_pose(&self.tracks[range.track.0])
    }

    /// Returns the pose beside `point`, just inside the edge of the ground that is farther from the
    /// camera.
    pub fn get_edge_pose(&self, point: TrackPoint) -> Pose {
        const EDGE_INSET_METERS: f32 = 0.42;
        point.get_world_pose(&self.tracks[point.track.0])
            * Pose::translation(
                0.0,
                0.0,
                EDGE_INSET_METERS - self.get_track_width(point.track) / 2.0,
            )
    }

    /// Returns the length of the shortest path over tracks and links, whether or not the links are
    /// open, or `None` if there is no path.
    pub fn get_path_distance(&self, from: TrackPosition, to: TrackPosition) -> Option<f64> {
        let collect_links = || self.links.iter().map(|&(_, link)| link).collect::<Vec<_>>();
        self.navigation_graph
            .get_or_init(|| NavigationGraph::new(&self.tracks, &collect_links()))
            .get_distance(&self.tracks, from, to)
    }

    /// Returns whether there is no gap at `point`.
    pub fn has_floor(&self, point: TrackPoint) -> bool {
        let probe = TrackRange::between(point.track, point.distance - 0.01, point.distance + 0.01);
        !self.subtract_gaps(probe).is_empty()
    }

    /// Returns the subranges of `range` that are not over a gap.
    pub fn subtract_gaps(&self, range: TrackRange) -> Vec<TrackRange> {
        // A terrain cut is a gap unless a mechanic, such as a cliff, builds ground columns in it.
        let gaps = self
            .terrain_cuts
            .iter()
            .filter(|cut| cut.column_count == 0 && cut.range.track == range.track);
        let gap_intervals = gaps.flat_map(|gap| {
            self.tracks[range.track.0]
                .iter_lap_offsets()
                .map(move |lap_offset| [gap.range.from + lap_offset, gap.range.to + lap_offset])
        });
        let gap_intervals =
            gap_intervals.filter(|&[from, to]| from <= range.to && range.from <= to);
        gap_intervals.fold(vec![range], |subranges, [from, to]| {
            let split_around_gap = |subrange: TrackRange| {
                [
                    TrackRange { to: subrange.to.min(from), ..subrange },
                    TrackRange { from: subrange.from.max(to), ..subrange },
                ]
            };
            subranges
                .into_iter()
                .flat_map(split_around_gap)
                .filter(|subrange| subrange.length() > 0.0)
                .collect()
        })
    }
}
