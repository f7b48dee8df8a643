//! A map from types to values, with constant-time lookup and iteration in insertion order.

use std::any::TypeId;
use std::hash::{Hash, Hasher};

const BUCKET_COUNT: usize = 64;
/// The index that ends a bucket's chain.
const NO_ENTRY: u16 = u16::MAX;

/// A map from [`TypeId`] to `V`. For a type that is known at compile time, the hash is a constant,
/// so a lookup is usually one array read and one comparison.
#[derive(Clone)]
pub struct TypeTable<V> {
    entries: Vec<Entry<V>>,
    /// The index of the last entry that hashes to each bucket.
    buckets: [u16; BUCKET_COUNT],
}

#[derive(Clone)]
struct Entry<V> {
    type_id: TypeId,
    /// The index of the previous entry in the same bucket.
    previous_index: u16,
    value: V,
}

/// Keeps the first byte of its input, because a `TypeId` is already a hash.
struct FirstByteHasher(u8);

impl Hasher for FirstByteHasher {
    #[inline]
    fn write(&mut self, bytes: &[u8]) {
        self.0 ^= bytes.first().unwrap_or(&0);
    }

    #[inline]
    fn finish(&self) -> u64 {
        self.0.into()
    }
}

#[inline]
fn get_bucket(type_id: TypeId) -> usize {
    let mut hasher = FirstByteHasher(0);
    type_id.hash(&mut hasher);
    hasher.finish() as usize % BUCKET_COUNT
}

impl<V> Default for TypeTable<V> {
    fn default() -> Self {
        Self { entries: Vec::new(), buckets: [NO_ENTRY; _] }
    }
}

impl<V> TypeTable<V> {
    #[inline(always)]
    fn find_index(&self, type_id: TypeId) -> Option<usize> {
        let mut index = usize::from(self.buckets[get_bucket(type_id)]);
        loop {
            let entry = self.entries.get(index)?;
            if entry.type_id == type_id {
                return Some(index);
            }
            index = entry.previous_index.into();
        }
    }

    /// Returns the value for `type_id`, if there is one.
    #[inline(always)]
    pub fn get(&self, type_id: TypeId) -> Option<&V> {
        Some(&self.entries[self.find_index(type_id)?].value)
    }

    /// Returns the value for `type_id`, after inserting the result of `create` if there is none.
    #[inline]
    pub fn get_or_insert_with(
        &mut self,
        type_id: TypeId,
        create: impl FnOnce(&Self) -> V,
    ) -> &mut V {
        let index = self.find_index(type_id).unwrap_or_else(|| self.push(type_id, create(self)));
        &mut self.entries[index].value
    }

    #[cold]
    fn push(&mut self, type_id: TypeId, value: V) -> usize {
        let index = self.entries.len();
        assert!(index < NO_ENTRY.into(), "a type table can hold at most {NO_ENTRY} types");
        let previous_index =
            std::mem::replace(&mut self.buckets[get_bucket(type_id)], index as u16);
        self.entries.push(Entry { type_id, previous_index, value });
        index
    }

    /// Returns the values in insertion order.
    pub fn values(&self) -> impl DoubleEndedIterator<Item = &V> {
        self.entries.iter().map(|entry| &entry.value)
    }

    /// Returns the values in insertion order, for modification.
    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut V> {
        self.entries.iter_mut().map(|entry| &mut entry.value)
    }
}
