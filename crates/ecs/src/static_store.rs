//! Immutable data, which is built once and is excluded from snapshots and checksums.

use std::any::{Any, TypeId};
use std::ptr::NonNull;

use hecs::Entity;

use crate::query::{ComponentSource, Query};
use crate::shared_world::SharedWorld;
use crate::type_table::TypeTable;

/// Any type that can be stored in a [`StaticStore`] or in [`StaticResources`].
pub trait StaticComponent: Send + Sync + 'static {}

impl<T: Send + Sync + 'static> StaticComponent for T {}

/// Components that never change after they are inserted.
#[derive(Default)]
pub struct StaticStore {
    world: SharedWorld,
    types: TypeTable<TypeEntry>,
    /// Indexed by entity id. It is `None` until [`Self::into_indexed`], and after any insertion.
    address_index: Option<Vec<AddressRow>>,
}

struct TypeEntry {
    type_id: TypeId,
    /// Sorted by id.
    entities: Vec<Entity>,
    get_address: fn(&SharedWorld, Entity) -> Option<Address>,
}

/// An entity, and the address of each of its components.
type AddressRow = (Entity, Vec<(TypeId, Address)>);

/// The address of a component in one of hecs's heap-allocated columns.
#[derive(Clone, Copy)]
struct Address(NonNull<()>);

// SAFETY: an `Address` is used only as a shared reference to a component, and components are
// `Sync`.
#[expect(unsafe_code)]
unsafe impl Send for Address {}
// SAFETY: as above.
#[expect(unsafe_code)]
unsafe impl Sync for Address {}

impl ComponentSource for StaticStore {
    #[inline]
    #[expect(unsafe_code, reason = "the index holds raw addresses")]
    fn get_component<C: hecs::Component>(&self, entity: Entity) -> Option<&C> {
        let Some(index) = &self.address_index else { return self.get_unindexed(entity) };
        let (_, addresses) = index.get(entity.id() as usize).filter(|row| row.0 == entity)?;
        let (_, address) = addresses.iter().find(|entry| entry.0 == TypeId::of::<C>())?;
        // SAFETY: `address` was taken from a `&C` in `self.world`. Only `insert` can move or drop
        // that component, and it discards the index.
        Some(unsafe { address.0.cast().as_ref() })
    }
}

impl StaticStore {
    /// Caches the address of every component. A lookup then takes about a fifth of the instructions
    /// of a hecs lookup, which searches the entity's archetype for the type.
    #[must_use]
    pub fn into_indexed(mut self) -> Self {
        let id_count = self.world.iter_entities().map(|entity| entity.id() + 1).max().unwrap_or(0);
        let mut index = vec![(Entity::DANGLING, Vec::new()); id_count as usize];
        // Types that were inserted later are more specific and are read more often, so they go first.
        for TypeEntry { type_id, entities, get_address } in self.types.values().rev() {
            for &entity in entities {
                if let Some(address) = get_address(&self.world, entity) {
                    let row = &mut index[entity.id() as usize];
                    row.0 = entity;
                    row.1.push((*type_id, address));
                }
            }
        }
        self.address_index = Some(index);
        self
    }

    #[cold]
    fn get_unindexed<C: hecs::Component>(&self, entity: Entity) -> Option<&C> {
        self.world.get(entity)
    }

    /// Adds `component` to `entity`, or replaces its value. The caller allocates entity ids.
    pub fn insert<C: StaticComponent>(&mut self, entity: Entity, component: C) {
        self.address_index = None;
        let world = self.world.get_mut();
        if world.contains(entity) {
            world.insert_one(entity, component).expect("`entity` exists");
        } else {
            world.spawn_at(entity, (component,));
        }
        let type_id = TypeId::of::<C>();
        let TypeEntry { entities, .. } = self.types.get_or_insert_with(type_id, |_| {
            let get_address = |world: &SharedWorld, entity| {
                Some(Address(NonNull::from(world.get::<C>(entity)?).cast()))
            };
            TypeEntry { type_id, entities: Vec::new(), get_address }
        });
        if let Err(index) = entities.binary_search_by_key(&entity.id(), |other| other.id()) {
            entities.insert(index, entity);
        }
    }

    /// Returns the entities that have a component of type `type_id`, sorted by id.
    #[inline]
    pub fn get_entities_with(&self, type_id: TypeId) -> &[Entity] {
        self.types.get(type_id).map_or(&[], |entry| &entry.entities)
    }

    /// Returns every component type that at least one entity has.
    pub fn iter_types(&self) -> impl Iterator<Item = TypeId> {
        self.types.values().map(|entry| entry.type_id)
    }

    /// Returns the entities that match `Q`, with their components, sorted by id.
    pub fn query<Q: Query>(&self) -> impl Iterator<Item = (Entity, Q::Item<'_>)> {
        let entities = self.get_entities_with(Q::FIRST_TYPE).iter();
        entities.filter_map(|&entity| Some((entity, Q::fetch(self, entity)?)))
    }
}

/// At most one value of each type, for data that belongs to no entity.
#[derive(Default)]
pub struct StaticResources(Vec<Box<dyn Any + Send + Sync>>);

impl StaticResources {
    /// Returns the `R`, if there is one.
    pub fn get<R: StaticComponent>(&self) -> Option<&R> {
        self.0.iter().find_map(|value| value.downcast_ref())
    }

    /// Returns the `R` for modification, after inserting its default if there is none.
    pub fn get_or_default<R: StaticComponent + Default>(&mut self) -> &mut R {
        if self.get::<R>().is_none() {
            self.0.push(Box::new(R::default()));
        }
        self.0.iter_mut().find_map(|value| value.downcast_mut()).expect("`R` was just inserted")
    }
}
