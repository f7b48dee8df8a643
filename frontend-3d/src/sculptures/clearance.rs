//! Empty-space skipping: computes the distance from each block of a volume to the nearest occupied
//! block, so that rays can take long steps.

use glam::IVec3;
use teeter_sculpt::{BLOCK_SIZE, VOLUME_SIZE};

pub const BLOCKS_PER_AXIS: usize = (VOLUME_SIZE / BLOCK_SIZE) as usize;

/// One bit for each block, set if the block is occupied. Block (x, y, z) is bit `x` of the element
/// at index `y + z * BLOCKS_PER_AXIS`.
pub struct OccupancyGrid(Vec<u32>);

impl OccupancyGrid {
    /// Creates the grid from a predicate on a block's index, in which x varies fastest.
    pub fn from_predicate(is_occupied: impl Fn(usize) -> bool) -> Self {
        let build_row = |row: usize| {
            let bits = (0..BLOCKS_PER_AXIS).rev().map(|x| is_occupied(row * BLOCKS_PER_AXIS + x));
            bits.fold(0, |mask, bit| mask << 1 | u32::from(bit))
        };
        Self((0..BLOCKS_PER_AXIS * BLOCKS_PER_AXIS).map(build_row).collect())
    }

    /// Returns the minimum and maximum corners of the occupied blocks in voxels, or `None` if all
    /// are empty.
    pub fn get_occupied_bounds(&self) -> Option<[IVec3; 2]> {
        let row_bounds = (0..).zip(&self.0).filter(|(_, row)| **row != 0).map(|(index, row)| {
            let (y, z) = (index % BLOCKS_PER_AXIS as i32, index / BLOCKS_PER_AXIS as i32);
            [
                IVec3::new(row.trailing_zeros() as i32, y, z),
                IVec3::new(row.ilog2() as i32, y, z) + 1,
            ]
        });
        row_bounds
            .reduce(|bounds, row| [bounds[0].min(row[0]), bounds[1].max(row[1])])
            .map(|corners| corners.map(|corner| corner * BLOCK_SIZE))
    }

    /// Returns each block's Chebyshev distance, in blocks, to the nearest occupied block, up to
    /// `MAX_CLEARANCE`. It repeatedly dilates the occupied set by one block.
    pub fn compute_clearances(&self) -> Vec<u8> {
        const MAX_CLEARANCE: u8 = 24;
        let (mut clearances, mut visited_rows) = (
            vec![MAX_CLEARANCE; BLOCKS_PER_AXIS.pow(3)],
            vec![0; BLOCKS_PER_AXIS * BLOCKS_PER_AXIS],
        );
        let mut dilated_rows = self.0.clone();
        for distance in 0..MAX_CLEARANCE {
            for (row, (visited, dilated)) in
                visited_rows.iter_mut().zip(&mut dilated_rows).enumerate()
            {
                let mut frontier = *dilated & !*visited;
                while frontier != 0 {
                    clearances[row * BLOCKS_PER_AXIS + frontier.trailing_zeros() as usize] =
                        distance;
                    frontier &= frontier - 1;
                }
                (*visited, *dilated) = (*dilated, *dilated | *dilated << 1 | *dilated >> 1);
            }
            // The shifts above dilate along x. These calls dilate along y and z.
            dilated_rows.chunks_mut(BLOCKS_PER_AXIS).for_each(|slice| dilate_rows(slice, 1));
            dilate_rows(&mut dilated_rows, BLOCKS_PER_AXIS);
        }
        clearances
    }
}

/// ORs each of `rows` with the rows that are `stride` before and after it.
fn dilate_rows(rows: &mut [u32], stride: usize) {
    (stride..rows.len()).for_each(|row| rows[row - stride] |= rows[row]);
    (stride..rows.len()).rev().for_each(|row| rows[row] |= rows[row - stride]);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn clearance_is_chebyshev_distance_to_nearest_occupied_block() {
        let occupied_blocks = [IVec3::new(0, 31, 5), IVec3::new(2, 0, 6), IVec3::new(1, 20, 31)];
        let get_block =
            |index: usize| IVec3::from([1, 32, 1024].map(|stride| (index / stride % 32) as i32));
        let occupancy =
            OccupancyGrid::from_predicate(|index| occupied_blocks.contains(&get_block(index)));
        for (index, clearance) in occupancy.compute_clearances().into_iter().enumerate() {
            let block = get_block(index);
            let distances = occupied_blocks.map(|occupied| (occupied - block).abs().max_element());
            assert_eq!(i32::from(clearance), distances.into_iter().fold(24, i32::min), "{block}");
        }
        assert_eq!(
            occupancy.get_occupied_bounds(),
            Some([IVec3::new(0, 0, 40), IVec3::new(24, 256, 256)])
        );
    }
}
