//! Typed global state.

use hecs::Entity;
use serde_json::Value;

use crate::type_info::{Resource, TypeInfo};
use crate::type_map::TypeMap;

/// One value of each inserted [`Resource`] type. A clone is a snapshot.
#[derive(Clone, Default)]
pub struct Resources(TypeMap);

#[cold]
#[track_caller]
fn panic_on_missing_resource(name: &str) -> ! {
    panic!("the resource `{name}` has not been inserted")
}

impl Resources {
    /// Adds `resource`, or replaces the value of its type.
    pub fn insert<R: Resource>(&mut self, resource: R) {
        self.0.insert(TypeInfo::from_resource::<R>(), resource);
    }

    /// Returns `R`, if it has been inserted.
    #[inline]
    pub fn get<R: Resource>(&self) -> Option<&R> {
        self.0.get()
    }

    /// Returns `R`. Panics if it has not been inserted.
    #[inline]
    #[track_caller]
    pub fn read<R: Resource>(&self) -> &R {
        let Some(resource) = self.0.get() else { panic_on_missing_resource(R::NAME) };
        resource
    }

    /// Returns `R` for modification. Panics if it has not been inserted.
    #[inline]
    #[track_caller]
    pub fn write<R: Resource>(&mut self) -> &mut R {
        let Some(resource) = self.0.get_mut() else { panic_on_missing_resource(R::NAME) };
        resource
    }

    /// Resets every resource of [`Scope::Tick`](crate::Scope::Tick) to its default.
    #[inline]
    pub fn reset_tick_scope(&mut self) {
        self.0.reset_tick_scope();
    }

    /// Returns a copy of the resources of [`Scope::Checkpoint`](crate::Scope::Checkpoint).
    pub fn save_checkpoint(&self) -> Self {
        Self(self.0.save_checkpoint())
    }

    /// Restores the result of [`Self::save_checkpoint`]. Other scopes keep their current values.
    pub fn restore_checkpoint(&mut self, checkpoint: &Self) {
        self.0.restore_checkpoint(&checkpoint.0);
    }

    /// Returns the name and checksum of each hashed resource. Replays call these *parts*.
    #[inline]
    pub fn get_part_checksums(&self) -> impl Iterator<Item = (&'static str, u64)> {
        self.0.iter_checksums(Entity::DANGLING, false)
    }

    /// Returns the name and JSON value of each resource.
    pub fn inspect(&self) -> impl Iterator<Item = (&'static str, Value)> {
        self.0.iter_json()
    }

    /// Estimates the bytes that `self` holds and does not share with `other`.
    pub fn estimate_unshared_bytes(&self, other: &Self) -> usize {
        self.0.estimate_unshared_bytes(&other.0)
    }
}
