//! Chunks: hecs worlds of up to 64 entities, which can be cloned. Snapshots share a chunk until one
//! of them writes to it. A *local id* is an entity's id within its chunk's hecs world.

use std::any::TypeId;
use std::sync::atomic::{AtomicU64, Ordering};

use hecs::{Archetype, ColumnBatchBuilder, ColumnBatchType, Entity};

use crate::shared_world::SharedWorld;
use crate::type_info::{AnyValue, Component, TypeInfo};
use crate::type_table::TypeTable;

/// The number of entities in a chunk, each of which has one bit in a `u64` mask.
pub(crate) const CHUNK_CAPACITY: u32 = u64::BITS;

const MASK_MISMATCH: &str = "a chunk's mask lists a component that its hecs world lacks";

/// A component and its cached hash, which is stale after the component is overwritten.
#[derive(Clone)]
pub(crate) struct Hashed<C>(pub C, pub u64);

impl<C: Component> Hashed<C> {
    /// Returns the current hash minus the cached one, with wrapping.
    #[inline]
    pub fn compute_hash_change(&self, entity: Entity) -> u64 {
        self.0.get_checksum(entity).unwrap_or(0).wrapping_sub(self.1)
    }

    /// Caches the current hash, and returns it minus the previously cached one, with wrapping.
    #[inline]
    pub fn rehash(&mut self, entity: Entity) -> u64 {
        let change = self.compute_hash_change(entity);
        self.1 = self.1.wrapping_add(change);
        change
    }
}

/// A [`TypeInfo`], with the type-erased operations on that type's hecs columns.
pub(crate) struct ComponentInfo {
    pub info: &'static TypeInfo,
    /// The size of one element of a column.
    element_bytes: usize,
    /// Returns a component and its cached hash.
    pub get: fn(&Chunk, Entity) -> Option<(&AnyValue, u64)>,
    /// Sums [`Hashed::compute_hash_change`], given a chunk, its index and a mask of its entities.
    pub compute_hash_changes: fn(&Chunk, usize, u64) -> u64,
    /// Sums [`Hashed::rehash`], with the same arguments.
    pub rehash: fn(&mut Chunk, usize, u64) -> u64,
    declare_column: fn(&mut ColumnBatchType),
    copy_column: fn(&Archetype, &mut ColumnBatchBuilder),
    overwrite_components: fn(&mut hecs::World, u64, &Chunk),
}

impl ComponentInfo {
    pub const fn from_type<C: Component>() -> &'static Self {
        &const {
            Self {
                info: TypeInfo::from_component::<C>(),
                element_bytes: size_of::<Hashed<C>>(),
                get: |chunk, local_id| {
                    let Hashed(value, hash) = chunk.get::<C>(local_id)?;
                    Some((value, *hash))
                },
                compute_hash_changes: |chunk, chunk_index, mask| {
                    let changes = chunk.iter_components::<C>(mask).map(|(local_id, hashed)| {
                        hashed.compute_hash_change(to_global_id(chunk_index, local_id))
                    });
                    changes.fold(0, u64::wrapping_add)
                },
                rehash: |chunk, chunk_index, mask| {
                    let (world, local_ids) = chunk.prepare_write::<C>();
                    let changes = iter_masked(local_ids, mask).map(|local_id| {
                        let hashed = world.query_one_mut::<&mut Hashed<C>>(local_id);
                        hashed.expect(MASK_MISMATCH).rehash(to_global_id(chunk_index, local_id))
                    });
                    changes.fold(0, u64::wrapping_add)
                },
                declare_column: |batch| {
                    batch.add::<Hashed<C>>();
                },
                copy_column: |source, target| {
                    let mut column = target.writer::<Hashed<C>>().expect("the column was declared");
                    for value in source.get::<&Hashed<C>>().expect("the column exists").iter() {
                        column.push(value.clone()).ok().expect("the batch has capacity");
                    }
                },
                overwrite_components: overwrite_components::<C>,
            }
        }
    }
}

/// Makes the `C` components of `target` equal to those of `source`, which has the same entities.
/// `target_mask` selects the entities that have a `C` in `target`.
fn overwrite_components<C: Component>(target: &mut hecs::World, target_mask: u64, source: &Chunk) {
    let source_mask = source.get_mask(TypeId::of::<C>());
    for local_id in source.iter_ids(target_mask & !source_mask) {
        target.remove_one::<Hashed<C>>(local_id).expect(MASK_MISMATCH);
    }
    for (local_id, hashed) in source.iter_components::<C>(source_mask) {
        match target.query_one_mut::<&mut Hashed<C>>(local_id) {
            Ok(slot) => slot.clone_from(hashed),
            Err(_) => target.insert_one(local_id, hashed.clone()).expect("the entity exists"),
        }
    }
}

#[inline]
fn replace_entity_index(entity: Entity, index: u32) -> Entity {
    let generation = entity.to_bits().get() >> 32 << 32;
    Entity::from_bits(generation | u64::from(index)).expect("a generation is never zero")
}

/// Returns the index of `entity`'s chunk, and its id within that chunk.
#[inline]
pub(crate) fn to_local_id(entity: Entity) -> (usize, Entity) {
    (
        (entity.id() / CHUNK_CAPACITY) as usize,
        replace_entity_index(entity, entity.id() % CHUNK_CAPACITY),
    )
}

/// The inverse of [`to_local_id`].
#[inline]
pub(crate) fn to_global_id(chunk_index: usize, local_id: Entity) -> Entity {
    replace_entity_index(local_id, chunk_index as u32 * CHUNK_CAPACITY + local_id.id())
}

/// Returns the mask that selects only `entity` in its chunk. The id can be local or global.
#[inline]
pub(crate) fn to_mask(entity: Entity) -> u64 {
    1 << (entity.id() % CHUNK_CAPACITY)
}

/// The local id at each index of a chunk, or `Entity::DANGLING` if the index is free.
pub(crate) type LocalIds = [Entity; CHUNK_CAPACITY as usize];

/// Returns the `local_ids` that `mask` selects, in ascending order.
#[inline]
pub(crate) fn iter_masked(local_ids: &LocalIds, mut mask: u64) -> impl Iterator<Item = Entity> {
    std::iter::from_fn(move || {
        let local_id = *local_ids.get(mask.trailing_zeros() as usize)?;
        mask &= mask - 1;
        Some(local_id)
    })
}

/// Identifies one write to one chunk. Data with equal versions is equal, even in different chunks.
#[derive(Clone, Copy, PartialEq)]
struct Version {
    chunk_id: u64,
    write_count: u64,
}

impl Version {
    fn allocate() -> Self {
        static NEXT_CHUNK_ID: AtomicU64 = AtomicU64::new(0);
        Self { chunk_id: NEXT_CHUNK_ID.fetch_add(1, Ordering::Relaxed), write_count: 0 }
    }

    #[inline]
    fn increment(&mut self) -> Self {
        self.write_count += 1;
        *self
    }
}

/// Describes the components of one type in a chunk's hecs world.
#[derive(Clone, Copy)]
struct TypeSummary {
    component: &'static ComponentInfo,
    /// Selects the entities that have the component.
    mask: u64,
    version: Version,
}

pub(crate) struct Chunk {
    world: SharedWorld,
    local_ids: LocalIds,
    /// The version of `local_ids` and of the world's freelist.
    id_version: Version,
    /// An entry for every type that has ever been inserted into this chunk.
    types: TypeTable<TypeSummary>,
    latest_version: Version,
}

impl Default for Chunk {
    fn default() -> Self {
        let version = Version::allocate();
        Self {
            world: SharedWorld::default(),
            local_ids: [Entity::DANGLING; _],
            id_version: version,
            types: TypeTable::default(),
            latest_version: version,
        }
    }
}

/// Methods that read the chunk.
impl Chunk {
    #[inline]
    pub fn contains(&self, local_id: Entity) -> bool {
        self.local_ids[(local_id.id() % CHUNK_CAPACITY) as usize] == local_id
    }

    pub fn is_full(&self) -> bool {
        self.world.get_entity_count() == CHUNK_CAPACITY
    }

    /// Returns the mask of the entities that have a component of type `type_id`.
    #[inline]
    pub fn get_mask(&self, type_id: TypeId) -> u64 {
        self.types.get(type_id).map_or(0, |summary| summary.mask)
    }

    #[inline]
    pub fn has<C: hecs::Component>(&self, local_id: Entity) -> bool {
        self.get_mask(TypeId::of::<C>()) & to_mask(local_id) != 0 && self.contains(local_id)
    }

    #[inline]
    pub fn get<C: hecs::Component>(&self, local_id: Entity) -> Option<&Hashed<C>> {
        if self.has::<C>(local_id) { self.world.get(local_id) } else { None }
    }

    /// Returns the live entities that `mask` selects, in ascending order.
    #[inline]
    pub fn iter_ids(&self, mask: u64) -> impl Iterator<Item = Entity> {
        iter_masked(&self.local_ids, mask).filter(|&local_id| local_id != Entity::DANGLING)
    }

    /// Returns the `C` of each entity that `mask` selects, in ascending order. All must have one.
    #[inline]
    pub fn iter_components<C: hecs::Component>(
        &self,
        mask: u64,
    ) -> impl Iterator<Item = (Entity, &Hashed<C>)> {
        iter_masked(&self.local_ids, mask).map(|local_id| (local_id, self.read(local_id)))
    }

    /// Returns the `C` of an entity that the mask of `C` selects.
    #[inline]
    pub fn read<C: hecs::Component>(&self, local_id: Entity) -> &Hashed<C> {
        self.world.get(local_id).expect(MASK_MISMATCH)
    }

    /// Returns the component types of `archetype`, which must not be empty.
    fn iter_types(&self, archetype: &Archetype) -> impl Iterator<Item = &'static ComponentInfo> {
        let first_mask = 1_u64 << archetype.ids()[0];
        let summaries = self.types.values().filter(move |summary| summary.mask & first_mask != 0);
        summaries.map(|summary| summary.component)
    }

    /// Estimates the size of a clone.
    pub fn estimate_bytes(&self) -> usize {
        const ENTITY_BYTES: usize = 32;
        const ARCHETYPE_BYTES: usize = 1024;
        /// The number of elements that hecs allocates for a column, even if it holds only one.
        const COLUMN_CAPACITY: usize = 64;
        let estimate_archetype_bytes = |archetype: &Archetype| {
            let row_bytes: usize = self.iter_types(archetype).map(|info| info.element_bytes).sum();
            ARCHETYPE_BYTES + COLUMN_CAPACITY * row_bytes
        };
        let id_count = self.world.get_entity_count() as usize + self.world.iter_freelist().len();
        // Skip empty archetypes. They depend on which chunks were recycled, and the estimate must
        // be deterministic.
        let archetypes = self.world.iter_archetypes().filter(|archetype| !archetype.is_empty());
        size_of::<Self>()
            + id_count * ENTITY_BYTES
            + archetypes.map(estimate_archetype_bytes).sum::<usize>()
    }
}

/// Methods that modify the chunk.
impl Chunk {
    pub fn spawn(&mut self) -> Entity {
        let local_id = self.world.get_mut().spawn(());
        self.local_ids[local_id.id() as usize] = local_id;
        self.id_version = self.latest_version.increment();
        local_id
    }

    pub fn despawn(&mut self, local_id: Entity) {
        self.remove_all_components(local_id);
        self.world.get_mut().despawn(local_id).expect("the entity exists");
        self.local_ids[local_id.id() as usize] = Entity::DANGLING;
        self.id_version = self.latest_version.increment();
    }

    /// Adds a component to an entity that lacks one of its type.
    pub fn insert<C: Component>(&mut self, local_id: Entity, component: Hashed<C>) {
        let result = self.world.get_mut().insert_one(local_id, component);
        result.expect("cannot insert a component into a despawned entity");
        self.record_write::<C>().mask |= to_mask(local_id);
    }

    /// Removes a component that the entity has.
    pub fn remove<C: Component>(&mut self, local_id: Entity) -> Hashed<C> {
        self.record_write::<C>().mask &= !to_mask(local_id);
        self.world.get_mut().remove_one(local_id).expect(MASK_MISMATCH)
    }

    pub fn remove_all_components(&mut self, local_id: Entity) {
        let (mask, version) = (to_mask(local_id), self.latest_version.increment());
        for summary in self.types.values_mut().filter(|summary| summary.mask & mask != 0) {
            (summary.mask, summary.version) = (summary.mask & !mask, version);
        }
        self.world.get_mut().spawn_at(local_id, ());
    }

    /// Returns the world and its ids. The caller may modify only the values of existing `C`s.
    #[inline]
    pub fn prepare_write<C: Component>(&mut self) -> (&mut hecs::World, &LocalIds) {
        self.record_write::<C>();
        (self.world.get_mut(), &self.local_ids)
    }

    #[inline]
    fn record_write<C: Component>(&mut self) -> &mut TypeSummary {
        let (component, version) =
            (ComponentInfo::from_type::<C>(), self.latest_version.increment());
        let create_summary = |_: &_| TypeSummary { component, mask: 0, version };
        let summary = self.types.get_or_insert_with(TypeId::of::<C>(), create_summary);
        summary.version = version;
        summary
    }
}

/// Methods that update an old copy of a chunk in place, instead of cloning the chunk again.
impl Chunk {
    /// Returns whether both are copies of one chunk, with no entity spawned or despawned since.
    pub fn has_same_entities(&self, other: &Self) -> bool {
        self.id_version == other.id_version
    }

    /// Makes `self` equal to `source` by copying only the types that either has written since they
    /// diverged. It requires [`Self::has_same_entities`].
    pub fn synchronize(&mut self, source: &Self) {
        let world = self.world.get_mut();
        for TypeSummary { component, mask, version } in self.types.values() {
            let source_summary = source.types.get(component.info.type_id);
            if source_summary.is_none_or(|summary| summary.version != *version) {
                (component.overwrite_components)(world, *mask, source);
            }
        }
        for TypeSummary { component, .. } in source.types.values() {
            if self.types.get(component.info.type_id).is_none() {
                (component.overwrite_components)(world, 0, source);
            }
        }
        self.types = source.types.clone();
    }
}

impl Clone for Chunk {
    fn clone(&self) -> Self {
        let mut clone = Self {
            local_ids: self.local_ids,
            id_version: self.id_version,
            types: self.types.clone(),
            ..Self::default()
        };
        let world = clone.world.get_mut();
        // Spawn in ascending id order, or hecs would search its list of skipped ids for each
        // entity.
        self.iter_ids(u64::MAX).for_each(|local_id| world.spawn_at(local_id, ()));
        for archetype in self.world.iter_archetypes() {
            if archetype.is_empty() || archetype.component_types().len() == 0 {
                continue;
            }
            let mut columns = ColumnBatchType::new();
            self.iter_types(archetype).for_each(|info| (info.declare_column)(&mut columns));
            let mut batch = columns.into_batch(archetype.len());
            self.iter_types(archetype).for_each(|info| (info.copy_column)(archetype, &mut batch));
            let ids: Vec<_> =
                archetype.ids().iter().map(|&index| self.local_ids[index as usize]).collect();
            world.spawn_column_batch_at(&ids, batch.build().expect("every column was copied"));
        }
        // Without the freelist, the clone would allocate different ids than the original.
        world.set_freelist(&self.world.iter_freelist().collect::<Vec<_>>());
        clone
    }
}
