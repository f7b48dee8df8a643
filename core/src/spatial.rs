//! Bounding boxes and spatial indexes of entities. Systems query them for the entities near the
//! player, so that the cost of a tick does not grow with the size of the level.

use std::any::TypeId;
use std::sync::OnceLock;

use glam::{DVec3, Vec3};
use rapier3d::parry::bounding_volume::{Aabb, BoundingVolume};
use teeter_ecs::{Entity, TypeTable};

use crate::bounds_tree::BoundsTree;
use crate::track::{Track, TrackRange};

/// An axis-aligned bounding box in world space.
#[derive(Clone, Copy, Debug)]
pub struct Bounds(pub Aabb);

impl Bounds {
    /// Creates a cube at `center`, with the half extent `radius`.
    #[inline]
    pub fn from_center(center: DVec3, radius: f64) -> Self {
        Self(Aabb::from_half_extents(center.as_vec3(), Vec3::splat(radius as f32)))
    }

    /// Creates the bounding box of a track range, enlarged by `margin`.
    pub fn from_track_range(track: &Track, range: TrackRange, margin: f64) -> Self {
        let samples = track.sample_distances(range.from, range.to, f64::MAX);
        let points = samples.into_iter().map(|distance| track.get_position(distance).as_vec3());
        Self(Aabb::from_points(points).loosened(margin as f32))
    }
}

/// An immutable bounding volume hierarchy of entities.
#[derive(Default)]
pub(crate) struct BoundsIndex {
    tree: BoundsTree,
    pub entries: Vec<(Entity, Bounds)>,
}

impl FromIterator<(Entity, Bounds)> for BoundsIndex {
    fn from_iter<I: IntoIterator<Item = (Entity, Bounds)>>(entries: I) -> Self {
        let entries = Vec::from_iter(entries);
        Self { tree: BoundsTree::new(entries.iter().map(|(_, bounds)| bounds.0)), entries }
    }
}

impl BoundsIndex {
    /// Returns the entities that intersect `bounds`, in insertion order.
    #[inline]
    pub fn find_intersecting(&self, bounds: Bounds) -> impl Iterator<Item = Entity> {
        let indices = self.tree.find_intersecting(&bounds.0);
        (0..indices.len()).map(move |index| self.entries[indices[index] as usize].0)
    }
}

/// A spatial index of all entities, plus a separate one for each static component type, so that a
/// query for one mechanic does not visit the entities of the others.
#[derive(Default)]
pub(crate) struct TypedIndex<I> {
    pub all: I,
    /// Each index is built on first use.
    by_type: TypeTable<OnceLock<I>>,
    /// The index that is returned for a type that no entity has.
    empty: I,
}

impl<I: Default> TypedIndex<I> {
    /// `types` must include every static component type that an entity in `all` has.
    pub fn new(all: I, types: &[TypeId]) -> Self {
        let mut by_type = TypeTable::default();
        for &type_id in types {
            by_type.get_or_insert_with(type_id, |_| OnceLock::new());
        }
        Self { all, by_type, empty: I::default() }
    }

    /// Returns the index of the entities with the component `type_id`. On first use, `build_index`
    /// builds it by filtering the index of all entities.
    #[inline(always)]
    pub fn get_by_type(&self, type_id: TypeId, build_index: impl FnOnce(&I) -> I) -> &I {
        match self.by_type.get(type_id) {
            Some(index) => index.get_or_init(|| build_index(&self.all)),
            None => &self.empty,
        }
    }
}
