//! Entity storage. Wraps hecs so that every component write updates the checksum.
//!
//! Each component type has a running sum of its values' hashes, so only changed values are
//! rehashed. That sum is the type's checksum *part*. Entities are stored in small hecs worlds, called
//! chunks, and snapshots share each chunk until it is written.

use std::any::{TypeId, type_name};
use std::sync::Arc;

use hecs::Entity;
use serde::Serialize;
use serde_json::Value;

use crate::chunk::{ComponentInfo, Hashed, iter_masked, to_global_id, to_local_id, to_mask};
use crate::chunk_pool::PooledChunk;
use crate::component_checksum::{Chunks, ComponentChecksum};
use crate::query::{ComponentSource, Query};
use crate::type_info::{Component, Scope, TypeInfo};
use crate::type_map::TypeMap;
use crate::type_table::TypeTable;

/// The one entity that always exists. Its id sorts last, and is never allocated to another entity.
///
/// Its components are read and written like any others. They are stored outside the chunks because
/// they change on every tick, and the first write to a chunk after a snapshot copies the whole
/// chunk.
pub const PLAYER: Entity = Entity::from_bits(1 << 32 | (u32::MAX - 1) as u64).unwrap();

/// Entities and their mutable components. A clone is a snapshot, and shares unmodified chunks.
#[derive(Clone, Default)]
pub struct EntityStore {
    player: TypeMap,
    shared: Arc<ChunkTable>,
}

#[derive(Clone, Default)]
struct ChunkTable {
    chunks: Chunks,
    /// Every chunk before this index is full.
    first_non_full_chunk: usize,
    /// One entry for each component type, in order of first insertion.
    types: TypeTable<TypeEntry>,
    /// Whether any of `types` has [`Scope::Tick`].
    has_tick_scope: bool,
}

#[derive(Clone)]
struct TypeEntry {
    checksum: ComponentChecksum,
    /// Replaces this type's components in the first store argument with those in the second.
    copy_all: fn(&mut EntityStore, &EntityStore),
}

impl ComponentSource for EntityStore {
    #[inline(always)]
    fn get_component<C: hecs::Component>(&self, entity: Entity) -> Option<&C> {
        if entity == PLAYER { self.player.get() } else { self.shared.get(entity) }
    }
}

impl ChunkTable {
    fn get<C: hecs::Component>(&self, entity: Entity) -> Option<&C> {
        let (chunk_index, local_id) = to_local_id(entity);
        Some(&self.chunks.get(chunk_index)?.get::<C>(local_id)?.0)
    }

    fn has<C: hecs::Component>(&self, entity: Entity) -> bool {
        let (chunk_index, local_id) = to_local_id(entity);
        self.chunks.get(chunk_index).is_some_and(|chunk| chunk.has::<C>(local_id))
    }

    #[inline]
    fn get_chunk_indices(&self, type_id: TypeId) -> &[usize] {
        self.types.get(type_id).map_or(&[], |entry| &entry.checksum.chunk_indices)
    }

    #[inline]
    fn iter_checksums(&self) -> impl Iterator<Item = &ComponentChecksum> {
        self.types.values().map(|entry| &entry.checksum)
    }
}

#[cold]
#[track_caller]
fn panic_on_missing_component<C>(entity: Entity) -> ! {
    panic!("entity {entity:?} has no `{}` component", type_name::<C>())
}

/// Methods that read entities and components.
impl EntityStore {
    /// Returns the id that an initially empty store gives to its `index`th spawned entity, counting
    /// from 0.
    pub fn get_initial_id(index: usize) -> Entity {
        Entity::from_bits(1 << 32 | index as u64).expect("the generation is not zero")
    }

    /// Returns whether `entity` has been spawned and not despawned.
    pub fn contains(&self, entity: Entity) -> bool {
        let (chunk_index, local_id) = to_local_id(entity);
        let chunk = self.shared.chunks.get(chunk_index);
        entity == PLAYER || chunk.is_some_and(|chunk| chunk.contains(local_id))
    }

    /// Returns the `C` of `entity`, if it has one.
    #[inline(always)]
    pub fn get<C: Component>(&self, entity: Entity) -> Option<&C> {
        self.get_component(entity)
    }

    /// Returns whether `entity` has a `C`.
    #[inline]
    pub fn has<C: Component>(&self, entity: Entity) -> bool {
        if entity == PLAYER {
            self.player.get::<C>().is_some()
        } else {
            self.shared.has::<C>(entity)
        }
    }

    /// Returns a copy of the `C` of `entity`. Panics if it has none.
    #[track_caller]
    pub fn read<C: Component>(&self, entity: Entity) -> C {
        let Some(component) = self.get(entity) else { panic_on_missing_component::<C>(entity) };
        C::clone(component)
    }

    /// Returns the entities that match `Q`, with their components, sorted by id.
    pub fn query<Q: Query>(&self) -> impl Iterator<Item = (Entity, Q::Item<'_>)> {
        let entities = self.get_entities_with(Q::FIRST_TYPE).into_iter();
        entities.filter_map(|entity| Some((entity, Q::fetch(self, entity)?)))
    }

    /// Returns a copy of every `C`, sorted by entity id, so that the caller can modify the store
    /// while iterating.
    pub fn query_cloned<C: Component>(&self) -> Vec<(Entity, C)> {
        let mut results = Vec::new();
        for &chunk_index in self.shared.get_chunk_indices(TypeId::of::<C>()) {
            let chunk = &self.shared.chunks[chunk_index];
            let mask = chunk.get_mask(TypeId::of::<C>());
            results.reserve(mask.count_ones() as usize);
            for local_id in chunk.iter_ids(mask) {
                // All values of a zero-sized marker are equal, so one hecs lookup is enough.
                let value = match results.first() {
                    Some((_, marker)) if size_of::<C>() == 0 => C::clone(marker),
                    _ => chunk.read::<C>(local_id).0.clone(),
                };
                results.push((to_global_id(chunk_index, local_id), value));
            }
        }
        if let Some(value) = self.player.get::<C>() {
            results.push((PLAYER, value.clone()));
        }
        results
    }

    /// Returns the entities that have a component of type `type_id`, sorted by id.
    pub fn get_entities_with(&self, type_id: TypeId) -> Vec<Entity> {
        let mut entities = Vec::new();
        for &chunk_index in self.shared.get_chunk_indices(type_id) {
            let chunk = &self.shared.chunks[chunk_index];
            let local_ids = chunk.iter_ids(chunk.get_mask(type_id));
            entities.extend(local_ids.map(|local_id| to_global_id(chunk_index, local_id)));
        }
        entities
            .extend(self.player.iter_types().any(|info| info.type_id == type_id).then_some(PLAYER));
        entities
    }

    /// Returns every entity except [`PLAYER`], sorted by id.
    pub fn get_spawned_entities(&self) -> Vec<Entity> {
        let entities = self.shared.chunks.iter().enumerate().flat_map(|(chunk_index, chunk)| {
            chunk.iter_ids(u64::MAX).map(move |local_id| to_global_id(chunk_index, local_id))
        });
        entities.collect()
    }
}

/// Methods that modify entities and components.
impl EntityStore {
    /// Creates an entity with no components.
    pub fn spawn(&mut self) -> Entity {
        let ChunkTable { chunks, first_non_full_chunk: index, .. } =
            Arc::make_mut(&mut self.shared);
        while chunks.get(*index).is_some_and(|chunk| chunk.is_full()) {
            *index += 1;
        }
        if *index == chunks.len() {
            chunks.push_back_mut(PooledChunk::default());
        }
        to_global_id(*index, chunks[*index].spawn())
    }

    /// Destroys `entity`. Panics if it is [`PLAYER`] or does not exist.
    pub fn despawn(&mut self, entity: Entity) {
        self.remove_all_components(entity);
        let ((chunk_index, local_id), table) =
            (to_local_id(entity), Arc::make_mut(&mut self.shared));
        table.chunks[chunk_index].despawn(local_id);
        table.first_non_full_chunk = table.first_non_full_chunk.min(chunk_index);
    }

    /// Removes every component of `entity`. Panics if it is [`PLAYER`] or does not exist.
    pub fn remove_all_components(&mut self, entity: Entity) {
        assert!(entity != PLAYER && self.contains(entity), "{entity:?} is not a spawned entity");
        let ((chunk_index, local_id), table) =
            (to_local_id(entity), Arc::make_mut(&mut self.shared));
        let get_hash = |checksum: &ComponentChecksum| {
            Some((checksum.component.get)(&table.chunks[chunk_index], local_id)?.1)
        };
        let hashes: Vec<_> = table.iter_checksums().map(get_hash).collect();
        table.chunks[chunk_index].remove_all_components(local_id);
        for (entry, hash) in table.types.values_mut().zip(hashes) {
            if let Some(hash) = hash {
                entry.checksum.record_removal(entity, hash, &table.chunks);
            }
        }
    }

    /// Adds `component` to `entity`, or replaces its value.
    pub fn insert<C: Component>(&mut self, entity: Entity, component: C) {
        if entity == PLAYER {
            return self.player.insert(TypeInfo::from_component::<C>(), component);
        }
        let ((chunk_index, local_id), (chunks, checksum)) =
            (to_local_id(entity), self.prepare_write::<C>());
        let chunk = &mut chunks[chunk_index];
        if let Ok(slot) = chunk.prepare_write::<C>().0.query_one_mut::<&mut Hashed<C>>(local_id) {
            *checksum.get_dirty_mask_mut(chunk_index) |= to_mask(entity);
            slot.0 = component;
        } else {
            let mut hashed = Hashed(component, 0);
            let hash = hashed.rehash(entity);
            chunk.insert(local_id, hashed);
            checksum.record_insertion(chunk_index, hash);
        }
    }

    /// Removes the `C` of `entity`, if it has one.
    pub fn remove<C: Component>(&mut self, entity: Entity) {
        if entity == PLAYER {
            self.player.remove(TypeId::of::<C>());
        } else if self.has::<C>(entity) {
            let ((chunk_index, local_id), (chunks, checksum)) =
                (to_local_id(entity), self.prepare_write::<C>());
            let Hashed(_, hash) = chunks[chunk_index].remove::<C>(local_id);
            checksum.record_removal(entity, hash, chunks);
        }
    }

    /// Adds `marker` to `entity` if `is_set`, and otherwise removes it. Returns whether `entity`
    /// changed.
    pub fn set_marker<C: Component>(&mut self, entity: Entity, marker: C, is_set: bool) -> bool {
        let is_change = self.has::<C>(entity) != is_set;
        match (is_change, is_set) {
            (true, true) => self.insert(entity, marker),
            (true, false) => self.remove::<C>(entity),
            (false, _) => {}
        }
        is_change
    }

    /// Returns the `C` of [`PLAYER`] for modification. Panics if it has none.
    #[inline]
    #[track_caller]
    pub fn get_player_mut<C: Component>(&mut self) -> &mut C {
        let Some(component) = self.player.get_mut() else {
            panic_on_missing_component::<C>(PLAYER)
        };
        component
    }

    /// Calls `update` on the `C` of `entity`. Panics if it has none.
    #[track_caller]
    pub fn update<C: Component>(&mut self, entity: Entity, update: impl FnOnce(&mut C)) {
        let mut component = self.read(entity);
        update(&mut component);
        self.insert(entity, component);
    }

    /// Calls `update` on the `C` of each entity in `items`, with the value listed beside it.
    /// It is fastest if `items` is sorted by entity id. Panics if an entity has no `C`.
    pub fn update_each<C: Component, T>(
        &mut self,
        items: &[(Entity, T)],
        mut update: impl FnMut(Entity, &T, &mut C),
    ) {
        /// A hecs view makes each lookup cheaper, but costs as much to create as this many lookups.
        const MIN_VIEW_LOOKUPS: usize = 12;
        for batch in items.chunk_by(|left, right| to_local_id(left.0).0 == to_local_id(right.0).0) {
            if batch[0].0 == PLAYER {
                batch.iter().for_each(|(_, item)| update(PLAYER, item, self.get_player_mut()));
                continue;
            }
            let ((chunk_index, _), (chunks, checksum)) =
                (to_local_id(batch[0].0), self.prepare_write::<C>());
            let (world, _) = chunks[chunk_index].prepare_write::<C>();
            let dirty_mask = checksum.get_dirty_mask_mut(chunk_index);
            let mut apply_update =
                |&(entity, ref item): &(Entity, T), hashed: Option<&mut Hashed<C>>| {
                    let Some(hashed) = hashed else { panic_on_missing_component::<C>(entity) };
                    *dirty_mask |= to_mask(entity);
                    update(entity, item, &mut hashed.0);
                };
            if batch.len() < MIN_VIEW_LOOKUPS {
                for item in batch {
                    let local_id = to_local_id(item.0).1;
                    apply_update(item, world.query_one_mut::<&mut Hashed<C>>(local_id).ok());
                }
            } else {
                let mut view = world.view_mut::<&mut Hashed<C>>();
                for item in batch {
                    apply_update(item, view.get_mut(to_local_id(item.0).1));
                }
            }
        }
    }

    /// Calls `update` on every `C` in place, in order of entity id. `update` must return `true` if
    /// it modified the value, so that it is rehashed.
    pub fn update_all<C: Component>(&mut self, mut update: impl FnMut(Entity, &mut C) -> bool) {
        self.update_joined(|entity, component, _: Option<&()>| update(entity, component));
    }

    /// Like [`Self::update_all`], but also passes each entity's `J`, if any. `J` and `C` must be
    /// different types.
    pub fn update_joined<C: Component, J: hecs::Component + Clone>(
        &mut self,
        mut update: impl FnMut(Entity, &mut C, Option<&J>) -> bool,
    ) {
        if !self.shared.get_chunk_indices(TypeId::of::<C>()).is_empty() {
            let (chunks, checksum) = self.prepare_write::<C>();
            for chunk_index in checksum.chunk_indices.clone() {
                let chunk = &mut chunks[chunk_index];
                let mask = chunk.get_mask(TypeId::of::<C>());
                let (world, local_ids) = chunk.prepare_write::<C>();
                let mut view = world.view_mut::<(&mut Hashed<C>, Option<&Hashed<J>>)>();
                for local_id in iter_masked(local_ids, mask) {
                    let entity = to_global_id(chunk_index, local_id);
                    let (hashed, joined) = view.get_mut(local_id).expect("`mask` selects a `C`");
                    if update(entity, &mut hashed.0, joined.map(|joined| &joined.0)) {
                        *checksum.get_dirty_mask_mut(chunk_index) |= to_mask(entity);
                    }
                }
            }
        }
        if self.has::<C>(PLAYER) {
            let joined = self.player.get::<J>().cloned();
            update(PLAYER, self.get_player_mut(), joined.as_ref());
        }
    }

    /// Copies the chunk table if a snapshot shares it, and adds `C` to the type table if it is new.
    #[inline]
    fn prepare_write<C: Component>(&mut self) -> (&mut Chunks, &mut ComponentChecksum) {
        let ChunkTable { chunks, types, has_tick_scope, .. } = Arc::make_mut(&mut self.shared);
        let entry = types.get_or_insert_with(TypeId::of::<C>(), |types| {
            let component = ComponentInfo::from_type::<C>();
            let existing_types = types.values().map(|entry| entry.checksum.component.info);
            component.info.assert_unique_name(existing_types.chain(self.player.iter_types()));
            *has_tick_scope |= C::SCOPE == Scope::Tick;
            TypeEntry { checksum: ComponentChecksum::new(component), copy_all: Self::copy_all::<C> }
        });
        (chunks, &mut entry.checksum)
    }

    fn copy_all<C: Component>(&mut self, source: &Self) {
        for (entity, _) in self.query_cloned::<C>() {
            if entity != PLAYER {
                self.remove::<C>(entity);
            }
        }
        for (entity, component) in source.query_cloned::<C>() {
            if entity != PLAYER && self.contains(entity) {
                self.insert(entity, component);
            }
        }
    }
}

/// Methods that apply to every component type.
impl EntityStore {
    /// Removes every component of [`Scope::Tick`].
    #[inline]
    pub fn reset_tick_scope(&mut self) {
        self.player.reset_tick_scope();
        if self.shared.has_tick_scope {
            self.copy_scopes(&self.shared.types.clone(), &Self::default(), |scope| {
                scope == Scope::Tick
            });
        }
    }

    /// Returns a copy that has only the components of [`Scope::Checkpoint`].
    pub fn save_checkpoint(&self) -> Self {
        let mut checkpoint =
            Self { player: self.player.save_checkpoint(), shared: self.shared.clone() };
        checkpoint
            .copy_scopes(&self.shared.types, &Self::default(), |scope| scope != Scope::Checkpoint);
        checkpoint
    }

    /// Restores the result of [`Self::save_checkpoint`], including which entities exist. Components
    /// of other scopes keep their current values, on the entities that exist in `checkpoint`.
    pub fn restore_checkpoint(&mut self, checkpoint: &Self) {
        self.player.restore_checkpoint(&checkpoint.player);
        let shared = std::mem::replace(&mut self.shared, checkpoint.shared.clone());
        let current_store = Self { player: TypeMap::default(), shared };
        self.copy_scopes(&current_store.shared.types, &current_store, |scope| {
            scope != Scope::Checkpoint
        });
    }

    /// For each of `types` whose scope satisfies `is_selected`, replaces its components with those
    /// in `source`. An empty `source` therefore removes them.
    fn copy_scopes(
        &mut self,
        types: &TypeTable<TypeEntry>,
        source: &Self,
        is_selected: fn(Scope) -> bool,
    ) {
        for entry in types.values().filter(|entry| is_selected(entry.checksum.component.info.scope))
        {
            (entry.copy_all)(self, source);
        }
    }

    /// Caches the hashes of the components that have been overwritten since the last call. Until
    /// then, every checksum computation rehashes them, so call this every few ticks. It changes no
    /// checksum.
    pub fn cache_hashes(&mut self) {
        if self.shared.iter_checksums().any(ComponentChecksum::is_dirty) {
            let ChunkTable { chunks, types, .. } = Arc::make_mut(&mut self.shared);
            types.values_mut().for_each(|entry| entry.checksum.cache_hashes(chunks));
        }
    }

    /// Returns the wrapping sum of [`Self::get_part_checksums`].
    #[inline]
    pub fn get_checksum(&self) -> u64 {
        let player = self.player.iter_checksums(PLAYER, false).map(|(_, checksum)| checksum);
        let types =
            self.shared.iter_checksums().filter(|entry| !entry.component.info.is_optimization_flag);
        player
            .chain(types.map(|entry| entry.compute_sum(&self.shared.chunks)))
            .fold(0, u64::wrapping_add)
    }

    /// Returns the name and checksum of each component type that some entity has, other than the
    /// [optimization flags](Component::IS_OPTIMIZATION_FLAG).
    pub fn get_part_checksums(&self) -> Vec<(&'static str, u64)> {
        self.collect_checksums(false)
    }

    /// Like [`Self::get_part_checksums`], but for the optimization flags only. A determinism test
    /// should compare these too, since a wrong flag can make a system skip an entity.
    pub fn get_flag_checksums(&self) -> Vec<(&'static str, u64)> {
        self.collect_checksums(true)
    }

    fn collect_checksums(&self, selects_flags: bool) -> Vec<(&'static str, u64)> {
        let mut parts = Vec::with_capacity(8 + self.shared.iter_checksums().count());
        self.player.iter_checksums(PLAYER, selects_flags).for_each(|part| parts.push(part));
        // A type that both the player and other entities have is one part.
        let player_part_count = parts.len();
        let is_selected = |entry: &&ComponentChecksum| {
            !entry.chunk_indices.is_empty()
                && entry.component.info.is_optimization_flag == selects_flags
        };
        for entry in self.shared.iter_checksums().filter(is_selected) {
            let (name, sum) = (entry.component.info.name, entry.compute_sum(&self.shared.chunks));
            match parts[..player_part_count].iter_mut().find(|part| part.0 == name) {
                Some((_, checksum)) => *checksum = checksum.wrapping_add(sum),
                None => parts.push((name, sum)),
            }
        }
        parts
    }

    /// Returns the name and JSON value of each component of `entity`.
    pub fn inspect(&self, entity: Entity) -> Vec<(&'static str, Value)> {
        if entity == PLAYER {
            return self.player.iter_json().collect();
        }
        let (chunk_index, local_id) = to_local_id(entity);
        let inspect_type = |ComponentChecksum { component, .. }: &ComponentChecksum| {
            let (value, _) = (component.get)(self.shared.chunks.get(chunk_index)?, local_id)?;
            Some((component.info.name, (component.info.to_json)(value)))
        };
        self.shared.iter_checksums().filter_map(inspect_type).collect()
    }

    /// Estimates the bytes that `self` holds and does not share with `other`.
    pub fn estimate_unshared_bytes(&self, other: &Self) -> usize {
        let player_bytes = self.player.estimate_unshared_bytes(&other.player);
        if Arc::ptr_eq(&self.shared, &other.shared) {
            return player_bytes;
        }
        let is_unshared = |&(index, chunk): &(usize, &PooledChunk)| {
            other.shared.chunks.get(index).is_none_or(|other| !std::ptr::eq(chunk, other))
        };
        let chunks = self.shared.chunks.iter().enumerate().filter(is_unshared);
        let chunk_bytes: usize = chunks.map(|(_, chunk)| chunk.estimate_bytes()).sum();
        player_bytes + self.shared.types.values().count() * size_of::<TypeEntry>() + chunk_bytes
    }
}

/// Serializes an optional entity as its index, for `#[serde(serialize_with)]`.
pub fn serialize_entity<S: serde::Serializer>(
    entity: &Option<Entity>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    entity.map(Entity::id).serialize(serializer)
}
