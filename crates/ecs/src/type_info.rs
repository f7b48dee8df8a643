//! The [`Component`] and [`Resource`] traits, and the type-erased operations on their implementors.

use std::any::{Any, TypeId};

use hecs::Entity;
use serde::Serialize;
use serde_json::Value;
use xxhash_rust::xxh3::xxh3_64;

use crate::hash::hash_value;

/// The lifetime of a component's or a resource's value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// At the start of each tick, a component is removed and a resource is reset to its default.
    Tick,
    /// Saved at a checkpoint, and restored with it.
    Checkpoint,
    /// Keeps its current value when a checkpoint is restored.
    Run,
}

/// Mutable state of one entity. It is hashed through [`Serialize`], as [`hash_value`] describes.
pub trait Component: Clone + Serialize + Send + Sync + 'static {
    /// The unique name of this type's checksum part, which is its contribution to the total
    /// checksum.
    const NAME: &'static str;
    /// The lifetime of a value.
    const SCOPE: Scope = Scope::Checkpoint;
    /// Whether the component is only a dirty flag, which tells a system which entities need an
    /// update. The checksum omits it, so changing when it is set does not change the checksum.
    /// Snapshots and checkpoints include it, and
    /// [`get_flag_checksums`](crate::EntityStore::get_flag_checksums) hashes it.
    const IS_OPTIMIZATION_FLAG: bool = false;

    /// Returns this value's contribution to the checksum. Override it to return `None` only for a
    /// value that is derived from hashed state.
    #[inline]
    fn get_checksum(&self, entity: Entity) -> Option<u64> {
        Some(hash_value(entity.to_bits().get(), self))
    }
}

/// Mutable state that belongs to no entity. It is hashed through [`Serialize`].
pub trait Resource: Clone + Default + Serialize + Send + Sync + 'static {
    /// The unique name of this type's checksum part, which is its contribution to the total
    /// checksum.
    const NAME: &'static str;
    /// The lifetime of a value.
    const SCOPE: Scope = Scope::Checkpoint;

    /// Returns this value's contribution to the checksum. Override it to return `None` only for a
    /// value that is derived from hashed state.
    fn get_checksum(&self) -> Option<u64> {
        Some(hash_value(xxh3_64(Self::NAME.as_bytes()), self))
    }

    /// Estimates the bytes that this value holds and does not share with `other`.
    fn estimate_unshared_bytes(&self, _other: &Self) -> usize {
        size_of::<Self>()
    }
}

pub(crate) type AnyValue = dyn Any + Send + Sync;

/// The type-erased operations on one component or resource type.
pub(crate) struct TypeInfo {
    pub type_id: TypeId,
    pub name: &'static str,
    pub scope: Scope,
    pub is_optimization_flag: bool,
    pub clone: fn(&AnyValue) -> Box<AnyValue>,
    pub to_json: fn(&AnyValue) -> Value,
    /// The entity argument is ignored for a resource.
    pub get_checksum: fn(&AnyValue, Entity) -> Option<u64>,
    pub estimate_unshared_bytes: fn(&AnyValue, &AnyValue) -> usize,
    /// Sets a resource to its default. It is `None` for a component.
    pub reset: Option<fn(&mut AnyValue)>,
}

const TYPE_MISMATCH: &str = "a `TypeInfo` was applied to a value of another type";

#[inline]
fn downcast<T: Any>(value: &AnyValue) -> &T {
    value.downcast_ref().expect(TYPE_MISMATCH)
}

fn convert_to_json<T: Any + Serialize>(value: &AnyValue) -> Value {
    serde_json::to_value(downcast::<T>(value)).unwrap_or_default()
}

impl TypeInfo {
    pub const fn from_component<C: Component>() -> &'static Self {
        &const {
            Self {
                type_id: TypeId::of::<C>(),
                name: C::NAME,
                scope: C::SCOPE,
                is_optimization_flag: C::IS_OPTIMIZATION_FLAG,
                clone: |value| Box::new(downcast::<C>(value).clone()),
                to_json: convert_to_json::<C>,
                get_checksum: |value, entity| downcast::<C>(value).get_checksum(entity),
                estimate_unshared_bytes: |_, _| size_of::<C>(),
                reset: None,
            }
        }
    }

    pub const fn from_resource<R: Resource>() -> &'static Self {
        &const {
            Self {
                type_id: TypeId::of::<R>(),
                name: R::NAME,
                scope: R::SCOPE,
                is_optimization_flag: false,
                clone: |value| Box::new(downcast::<R>(value).clone()),
                to_json: convert_to_json::<R>,
                get_checksum: |value, _| downcast::<R>(value).get_checksum(),
                estimate_unshared_bytes: |value, other| {
                    downcast::<R>(value).estimate_unshared_bytes(downcast(other))
                },
                reset: Some(|value| *value.downcast_mut().expect(TYPE_MISMATCH) = R::default()),
            }
        }
    }

    /// Panics if one of `others` has this type's name, since their checksum parts would be confused.
    pub fn assert_unique_name(&self, mut others: impl Iterator<Item = &'static Self>) {
        let is_conflict = |other: &Self| other.name == self.name && other.type_id != self.type_id;
        assert!(!others.any(is_conflict), "two types have the same `NAME`: {:?}", self.name);
    }
}
