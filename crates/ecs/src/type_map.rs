//! A map that stores at most one value of each type, copied eagerly and hashed on demand.
//!
//! This suits state that changes on every tick, for which copy-on-write and a cached hash would
//! only add cost. Lookup is linear, so the most frequently read types should be inserted first.

use std::any::{Any, TypeId};

use hecs::Entity;
use serde_json::Value;

use crate::type_info::{AnyValue, Scope, TypeInfo};

struct Entry {
    /// Invariant: the type of `value`. It is a copy of `info.type_id`, to save an indirection.
    type_id: TypeId,
    info: &'static TypeInfo,
    value: Box<AnyValue>,
}

impl Clone for Entry {
    fn clone(&self) -> Self {
        Self { value: (self.info.clone)(&*self.value), ..*self }
    }
}

#[derive(Clone, Default)]
pub(crate) struct TypeMap {
    entries: Vec<Entry>,
    has_tick_scope: bool,
}

impl TypeMap {
    #[inline]
    #[expect(unsafe_code, reason = "a checked downcast would add a virtual call to every read")]
    pub fn get<T: Any>(&self) -> Option<&T> {
        let entry = self.entries.iter().find(|entry| entry.type_id == TypeId::of::<T>())?;
        // SAFETY: `entry.type_id` is the type of `entry.value`, and equals that of `T`.
        Some(unsafe { &*(&raw const *entry.value).cast::<T>() })
    }

    #[inline]
    #[expect(unsafe_code, reason = "a checked downcast would add a virtual call to every write")]
    pub fn get_mut<T: Any>(&mut self) -> Option<&mut T> {
        let entry = self.entries.iter_mut().find(|entry| entry.type_id == TypeId::of::<T>())?;
        // SAFETY: as in `get`.
        Some(unsafe { &mut *(&raw mut *entry.value).cast::<T>() })
    }

    pub fn insert<T: Any + Send + Sync>(&mut self, info: &'static TypeInfo, value: T) {
        if let Some(slot) = self.get_mut() {
            return *slot = value;
        }
        info.assert_unique_name(self.iter_types());
        self.has_tick_scope |= info.scope == Scope::Tick;
        self.entries.push(Entry { type_id: TypeId::of::<T>(), info, value: Box::new(value) });
    }

    pub fn remove(&mut self, type_id: TypeId) {
        self.entries.retain(|entry| entry.type_id != type_id);
    }

    pub fn iter_types(&self) -> impl Iterator<Item = &'static TypeInfo> {
        self.entries.iter().map(|entry| entry.info)
    }

    #[inline]
    pub fn reset_tick_scope(&mut self) {
        if self.has_tick_scope {
            // Resources are reset to their defaults. Components have no `reset`, and are removed.
            self.entries.retain_mut(|Entry { info, value, .. }| {
                info.scope != Scope::Tick || info.reset.map(|reset| reset(&mut **value)).is_some()
            });
        }
    }

    fn clone_checkpoint_scope(&self) -> impl Iterator<Item = Entry> {
        self.entries.iter().filter(|entry| entry.info.scope == Scope::Checkpoint).cloned()
    }

    pub fn save_checkpoint(&self) -> Self {
        Self { entries: self.clone_checkpoint_scope().collect(), has_tick_scope: false }
    }

    pub fn restore_checkpoint(&mut self, checkpoint: &Self) {
        let mut saved_entries: Vec<_> = checkpoint.clone_checkpoint_scope().collect();
        // Entries are replaced in place, to keep the lookup order.
        self.entries.retain_mut(|entry| {
            let index =
                saved_entries.iter().position(|saved_entry| saved_entry.type_id == entry.type_id);
            index.map(|index| *entry = saved_entries.remove(index)).is_some()
                || entry.info.scope != Scope::Checkpoint
        });
        self.entries.append(&mut saved_entries);
    }

    /// Hashes the optimization flags if `selects_flags` is true, and otherwise all other values.
    #[inline]
    pub fn iter_checksums(
        &self,
        owner: Entity,
        selects_flags: bool,
    ) -> impl Iterator<Item = (&'static str, u64)> {
        let entries = self
            .entries
            .iter()
            .filter(move |entry| entry.info.is_optimization_flag == selects_flags);
        entries.filter_map(move |Entry { info, value, .. }| {
            Some((info.name, (info.get_checksum)(&**value, owner)?))
        })
    }

    pub fn iter_json(&self) -> impl Iterator<Item = (&'static str, Value)> {
        self.entries.iter().map(|entry| (entry.info.name, (entry.info.to_json)(&*entry.value)))
    }

    pub fn estimate_unshared_bytes(&self, other: &Self) -> usize {
        let estimate_entry = |entry: &Entry| {
            let other_entry =
                other.entries.iter().find(|other_entry| other_entry.type_id == entry.type_id);
            let other_value = &*other_entry.unwrap_or(entry).value;
            size_of::<Entry>() + (entry.info.estimate_unshared_bytes)(&*entry.value, other_value)
        };
        self.entries.iter().map(estimate_entry).sum()
    }
}
