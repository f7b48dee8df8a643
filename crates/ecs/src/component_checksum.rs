//! The incrementally updated checksum of one component type.

use hecs::Entity;
use rpds::VectorSync;
use smallvec::SmallVec;

use crate::chunk::{ComponentInfo, to_local_id, to_mask};
use crate::chunk_pool::PooledChunk;

pub(crate) type Chunks = VectorSync<PooledChunk>;

/// The checksum of all components of one type, and the chunks that contain them.
///
/// An overwritten component is not hashed until the checksum is read or the hashes are cached, so a
/// run that does not read the checksum on every tick skips most of the hashing.
#[derive(Clone)]
pub(crate) struct ComponentChecksum {
    pub component: &'static ComponentInfo,
    /// The sorted indices of the chunks that contain the type.
    pub chunk_indices: SmallVec<usize, 4>,
    /// The wrapping sum of the cached hashes.
    sum: u64,
    /// The components whose cached hash may be stale: a mask for each chunk index, sorted by index.
    dirty_masks: SmallVec<(usize, u64), 2>,
}

impl ComponentChecksum {
    pub fn new(component: &'static ComponentInfo) -> Self {
        Self { component, chunk_indices: SmallVec::new(), sum: 0, dirty_masks: SmallVec::new() }
    }

    pub fn record_insertion(&mut self, chunk_index: usize, hash: u64) {
        self.sum = self.sum.wrapping_add(hash);
        if let Err(index) = self.chunk_indices.binary_search(&chunk_index) {
            self.chunk_indices.insert(index, chunk_index);
        }
    }

    /// Records that the component of `entity`, with the cached `hash`, has been removed from `chunks`.
    pub fn record_removal(&mut self, entity: Entity, hash: u64, chunks: &Chunks) {
        let (chunk_index, _) = to_local_id(entity);
        self.sum = self.sum.wrapping_sub(hash);
        if let Ok(index) = self.find_dirty_mask(chunk_index) {
            self.dirty_masks[index].1 &= !to_mask(entity);
        }
        if chunks[chunk_index].get_mask(self.component.info.type_id) == 0 {
            self.chunk_indices.retain(|index| *index != chunk_index);
        }
    }

    #[inline]
    fn find_dirty_mask(&self, chunk_index: usize) -> Result<usize, usize> {
        self.dirty_masks.binary_search_by_key(&chunk_index, |&(index, _)| index)
    }

    /// Returns the dirty mask of a chunk. The caller must set the bit of each component that it
    /// overwrites.
    #[inline]
    pub fn get_dirty_mask_mut(&mut self, chunk_index: usize) -> &mut u64 {
        let index = self.find_dirty_mask(chunk_index).unwrap_or_else(|index| {
            self.dirty_masks.insert(index, (chunk_index, 0));
            index
        });
        &mut self.dirty_masks[index].1
    }

    #[inline]
    pub fn is_dirty(&self) -> bool {
        !self.dirty_masks.is_empty()
    }

    /// Returns the wrapping sum of the components' current hashes.
    #[inline]
    pub fn compute_sum(&self, chunks: &Chunks) -> u64 {
        self.dirty_masks.iter().fold(self.sum, |sum, &(index, mask)| {
            sum.wrapping_add((self.component.compute_hash_changes)(&chunks[index], index, mask))
        })
    }

    pub fn cache_hashes(&mut self, chunks: &mut Chunks) {
        for &(index, mask) in self.dirty_masks.iter().filter(|(_, mask)| *mask != 0) {
            let change = (self.component.rehash)(&mut chunks[index], index, mask);
            self.sum = self.sum.wrapping_add(change);
        }
        self.dirty_masks.clear();
    }
}
