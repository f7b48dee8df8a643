//! Assigns the blocks of a volume to the slots of an atlas. Blocks with equal content share a slot.

use std::collections::HashMap;

use glam::IVec3;

/// The maximum number of 10³-texel slots along each axis of an atlas, within the texture size of
/// 256 that OpenGL 3.3 and WebGL 2 guarantee.
const PORTABLE_SLOTS_PER_AXIS: usize = 25;

/// Returns `slot_count` increased by about `spare_percent`. Spare slots never make an atlas exceed
/// [`PORTABLE_SLOTS_PER_AXIS`].
pub fn add_spare_slots(slot_count: usize, spare_percent: usize) -> usize {
    /// The percentage applies to at least this many slots. Otherwise most edits would overflow a
    /// small atlas.
    const MIN_BASE_COUNT: usize = 2000;
    let spare_count = slot_count.max(MIN_BASE_COUNT) * spare_percent / 100;
    match PORTABLE_SLOTS_PER_AXIS.pow(3) {
        portable_count if slot_count <= portable_count => {
            portable_count.min(slot_count + spare_count)
        }
        _ => slot_count + spare_count,
    }
}

/// Returns the smallest grid of at least `slot_count` slots whose z side is as long as possible. A
/// side exceeds [`PORTABLE_SLOTS_PER_AXIS`] only if `slot_count` requires that.
pub fn choose_slot_grid(slot_count: usize) -> IVec3 {
    let slot_count = slot_count.max(1);
    let max_side = (PORTABLE_SLOTS_PER_AXIS..).find(|side| side.pow(3) >= slot_count);
    let max_side = max_side.expect("the range is unbounded");
    let depth = max_side.min(slot_count);
    // Among grids of equal area, the widest is chosen, because drivers pad each row.
    let grids =
        (1..=max_side).rev().map(|width| [width, slot_count.div_ceil(width * depth), depth]);
    let grid = grids.filter(|grid| grid[1] <= max_side).min_by_key(|grid| grid[0] * grid[1]);
    grid.expect("the widest grid is large enough").map(|side| side as i32).into()
}

/// Returns the coordinates of `slot` in `grid`. Consecutive slots are adjacent along z, so their
/// texels can be concatenated and uploaded in one call.
pub fn get_slot_coordinates(slot: u16, grid: IVec3) -> IVec3 {
    let (column, z) = (i32::from(slot) / grid.z, i32::from(slot) % grid.z);
    IVec3::new(column % grid.x, column / grid.x, z)
}

/// Allocates one atlas slot for each distinct content hash.
pub struct SlotAllocator {
    slots_by_hash: HashMap<u64, u16>,
    /// The slot of each block that has content.
    pub block_slots: Vec<Option<u16>>,
    /// The free slots below `slot_count`, in descending order.
    free_slots: Vec<u16>,
    /// One more than the highest slot that has been assigned.
    pub slot_count: usize,
}

impl SlotAllocator {
    pub fn new(block_count: usize) -> Self {
        let block_slots = vec![None; block_count];
        Self { slots_by_hash: HashMap::new(), block_slots, free_slots: Vec::new(), slot_count: 0 }
    }

    /// Frees the slots that no block will need after `changes`, which has the same format as in
    /// [`Self::assign_slots`]. Until then, a replaced slot keeps its content, so frames can draw it.
    pub fn release_slots(&mut self, changes: &[(usize, Option<u64>)]) {
        for &(block, hash) in changes {
            self.block_slots[block] = hash.and_then(|hash| self.slots_by_hash.get(&hash).copied());
        }
        let mut is_used = vec![false; self.slot_count];
        self.block_slots.iter().flatten().for_each(|&slot| is_used[usize::from(slot)] = true);
        self.slots_by_hash.retain(|_, slot| is_used[usize::from(*slot)]);
        let free_slots = (0..self.slot_count).rev().filter(|&slot| !is_used[slot]);
        self.free_slots = free_slots.map(|slot| slot as u16).collect();
    }

    /// Applies `changes`, each of which is a block's index and the hash of its new content, if it
    /// has any. Returns the slots whose content is new, in ascending order, each with the index of
    /// a change that has that content. The lowest free slots are used first.
    pub fn assign_slots(&mut self, changes: &[(usize, Option<u64>)]) -> Vec<(u16, usize)> {
        let mut new_slots = Vec::new();
        for (change_index, &(block, hash)) in changes.iter().enumerate() {
            let allocate_slot = || {
                let slot = self.free_slots.pop().unwrap_or(self.slot_count as u16);
                self.slot_count = self.slot_count.max(usize::from(slot) + 1);
                new_slots.push((slot, change_index));
                slot
            };
            self.block_slots[block] =
                hash.map(|hash| *self.slots_by_hash.entry(hash).or_insert_with(allocate_slot));
        }
        new_slots
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn equal_content_shares_slot_and_slot_is_reused_after_last_block_changes() {
        let mut allocator = SlotAllocator::new(4);
        let new_slots = allocator.assign_slots(&[(0, Some(7)), (1, Some(8)), (2, Some(7))]);
        assert_eq!(new_slots, [(0, 0), (1, 1)]);
        // Block 2 still needs slot 0.
        assert_eq!(allocator.assign_slots(&[(0, Some(9))]), [(2, 0)]);
        // Content 8 moves to another block without an upload, and content 7 is no longer used.
        let changes = [(1, Some(5)), (2, None), (3, Some(8))];
        allocator.release_slots(&changes);
        assert_eq!(allocator.assign_slots(&changes), [(0, 0)]);
        assert_eq!(allocator.block_slots, [Some(2), Some(0), None, Some(1)]);
        // Without a release, the slot of content 9 is not reused.
        assert_eq!(allocator.assign_slots(&[(0, Some(6))]), [(3, 0)]);
    }

    #[test]
    fn slot_grid_holds_every_slot_and_wastes_few() {
        for slot_count in (1..32_768).step_by(37).chain([15_625, 15_626, 32_768]) {
            let grid = choose_slot_grid(slot_count);
            let last_slot = get_slot_coordinates(slot_count as u16 - 1, grid);
            assert!(
                last_slot.cmplt(grid).all(),
                "slot {last_slot} of {slot_count} is outside {grid}"
            );
            assert!((grid.element_product() as usize) < slot_count * 21 / 20 + 100, "{grid}");
            assert_eq!(grid.max_element() * 10 <= 256, slot_count <= 15_625, "{grid}");
        }
    }
}
