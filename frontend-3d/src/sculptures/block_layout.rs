//! Records which block of a volume is in which atlas slot, and which blocks are out of date.
//!
//! A *block* is a cube of `BLOCK_SIZE` voxels per side. Changes are detected for each *chunk*, a
//! cube of `BRICK_SIZE` voxels per side, which has 8 blocks.

use glam::IVec3;
use teeter_sculpt::{BLOCK_SIZE, BRICK_COUNT, VoxelBlock, VoxelVolume};

use super::clearance::BLOCKS_PER_AXIS;
use super::slot_allocator::SlotAllocator;

const BLOCK_COUNT: usize = BLOCKS_PER_AXIS.pow(3);

/// The assignment of a volume's blocks to atlas slots.
pub struct BlockLayout {
    /// The hash of each chunk when its blocks were last assigned.
    chunk_hashes: Vec<u64>,
    /// Whether each block is entirely inside the model.
    pub is_inside: Vec<bool>,
    /// The slot allocators for distances and for materials, in that order.
    pub allocators: [SlotAllocator; 2],
}

/// A chunk whose blocks are out of date.
pub struct StaleChunk {
    /// An index into [`BlockLayout::chunk_hashes`].
    index: usize,
    /// The coordinates of the chunk's minimum corner, in voxels.
    pub origin: IVec3,
}

/// The blocks of the chunks that changed.
pub struct BlockChanges {
    /// Each block, with its minimum corner in voxels.
    pub blocks: Vec<(IVec3, VoxelBlock)>,
    /// The slots to upload, each with an index into `blocks`. The first list is for distances, and
    /// the second for materials.
    pub new_slots: [Vec<(u16, usize)>; 2],
}

/// When the atlas slots of replaced blocks may be overwritten.
#[derive(Clone, Copy, PartialEq)]
pub enum SlotReuse {
    /// Those slots are freed, and can be assigned at once.
    Immediate,
    /// Frames still draw from those slots, so they stay allocated until a later assignment with
    /// `Immediate` reuse.
    Deferred,
}

impl BlockLayout {
    /// Creates the layout of an empty volume.
    pub fn new() -> Self {
        Self {
            chunk_hashes: vec![0; BRICK_COUNT],
            is_inside: vec![false; BLOCK_COUNT],
            allocators: [(); 2].map(|()| SlotAllocator::new(BLOCK_COUNT)),
        }
    }

    /// Returns the chunks in which `volume` differs from the layout.
    pub fn list_stale_chunks(&self, volume: &VoxelVolume) -> Vec<StaleChunk> {
        let chunks = (volume.iter_brick_hashes().enumerate())
            .map(|(index, (origin, _))| StaleChunk { index, origin });
        chunks
            .filter(|chunk| volume.get_chunk_hash(chunk.origin) != self.chunk_hashes[chunk.index])
            .collect()
    }

    /// Extracts the blocks of `chunks` from `volume`, and assigns their slots.
    pub fn assign_chunks(
        &mut self,
        volume: &VoxelVolume,
        chunks: &[StaleChunk],
        slot_reuse: SlotReuse,
    ) -> BlockChanges {
        for chunk in chunks {
            self.chunk_hashes[chunk.index] = volume.get_chunk_hash(chunk.origin);
        }
        let blocks =
            volume.extract_blocks(&Vec::from_iter(chunks.iter().map(|chunk| chunk.origin)));
        let mut changes = [Vec::new(), Vec::new()];
        for (origin, block) in &blocks {
            let side = BLOCKS_PER_AXIS as i32;
            let index = (origin / BLOCK_SIZE).dot(IVec3::new(1, side, side * side)) as usize;
            self.is_inside[index] = matches!(block, VoxelBlock::Inside);
            changes[0].push((index, block.as_surface().map(|block| block.distance_hash)));
            changes[1].push((index, block.as_surface().map(|block| block.material_hash)));
        }
        let new_slots = [0, 1].map(|atlas_index| {
            if slot_reuse == SlotReuse::Immediate {
                self.allocators[atlas_index].release_slots(&changes[atlas_index]);
            }
            self.allocators[atlas_index].assign_slots(&changes[atlas_index])
        });
        BlockChanges { blocks, new_slots }
    }

    /// Returns the number of slots that the distance and the material atlases must have.
    pub fn get_slot_counts(&self) -> [usize; 2] {
        self.allocators.each_ref().map(|allocator| allocator.slot_count)
    }
}
