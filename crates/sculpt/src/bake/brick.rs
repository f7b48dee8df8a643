//! Sparse storage for a brick of 16³ voxels. A brick has 64 cells of 4³ voxels, and only those near
//! the surface are stored. A `lane` is a cell's index, and its bit in a mask.

use super::culling::{LANE_COUNT, ShapeCuller, build_lane_mask, iter_set_lanes};
use super::evaluator::BrickEvaluator;
use super::voxel::{PackedMaterial, VoxelCell};

#[derive(Clone, Default, PartialEq)]
pub(super) struct Brick {
    /// The hash of the CSG operations that the brick was baked from.
    pub operations_hash: u64,
    /// Has a bit set for each cell that is in `cells`.
    pub stored_mask: u64,
    /// Has a bit set for each cell that is not stored because it is entirely inside the model.
    pub inside_mask: u64,
    cells: Box<[StoredCell]>,
    /// The distinct arrays of per-voxel signed distances. Cells along a flat or extruded surface
    /// share one.
    distances: Box<[[i16; LANE_COUNT]]>,
    /// The distinct per-voxel materials of the cells whose material is not uniform.
    voxel_materials: Box<[[PackedMaterial; LANE_COUNT]]>,
}

#[derive(Clone, Copy, PartialEq)]
struct StoredCell {
    operations_hash: u64,
    /// An index into `Brick::distances`.
    distance_index: u8,
    /// An index into `Brick::voxel_materials`, or `None` if all voxels have `uniform_material`, as
    /// they do in most cells.
    material_index: Option<u8>,
    uniform_material: PackedMaterial,
}

impl Brick {
    /// Creates a brick that is entirely inside or entirely outside the model.
    pub fn new_uniform(is_inside: bool) -> Self {
        Self {
            operations_hash: u64::from(is_inside),
            inside_mask: if is_inside { !0 } else { 0 },
            ..Self::default()
        }
    }

    #[inline]
    fn find_stored_cell(&self, lane: usize) -> Option<&StoredCell> {
        let preceding_mask = self.stored_mask & ((1 << lane) - 1);
        (self.stored_mask >> lane & 1 == 1)
            .then(|| &self.cells[preceding_mask.count_ones() as usize])
    }

    #[inline]
    pub fn get_cell(&self, lane: usize) -> VoxelCell<'_> {
        let Some(cell) = self.find_stored_cell(lane) else {
            let is_inside = self.inside_mask >> lane & 1 == 1;
            return if is_inside { VoxelCell::INSIDE } else { VoxelCell::OUTSIDE };
        };
        let materials = match cell.material_index {
            Some(index) => &self.voxel_materials[usize::from(index)],
            None => std::slice::from_ref(&cell.uniform_material),
        };
        VoxelCell { distances: &self.distances[usize::from(cell.distance_index)], materials }
    }

    pub fn estimate_bytes(&self) -> usize {
        size_of::<Self>()
            + size_of_val(&self.cells[..])
            + size_of_val(&self.distances[..])
            + size_of_val(&self.voxel_materials[..])
    }

    /// Returns a mask of the stored cells whose operations hash equals the one in `culler`, so
    /// that they need no rebake.
    #[inline(always)]
    pub fn find_unchanged_cells(&self, culler: &ShapeCuller) -> u64 {
        let is_unchanged = |(lane, cell): &(usize, &StoredCell)| {
            cell.operations_hash == culler.operation_hashes[*lane]
        };
        let cells = iter_set_lanes(self.stored_mask).zip(&self.cells);
        cells.filter(is_unchanged).fold(0, |mask, (lane, _)| mask | 1 << lane) & culler.near_mask
    }

    /// Keeps the cells in `unchanged_mask`, and replaces the others with the results in
    /// `evaluator`. `culler` must contain the culling result for this brick. `scratch` is reusable
    /// working memory.
    #[inline(always)]
    pub fn store_cells(
        &mut self,
        culler: &ShapeCuller,
        evaluator: &BrickEvaluator,
        unchanged_mask: u64,
        scratch: &mut BrickScratch,
    ) {
        let (mut stored_mask, mut inside_mask) = (0, culler.inside_mask);
        for lane in iter_set_lanes(culler.near_mask) {
            let (distances, materials) =
                (scratch.distances.get_pending_mut(), scratch.voxel_materials.get_pending_mut());
            let uniform_material = if unchanged_mask >> lane & 1 == 1 {
                let previous = self.get_cell(lane);
                *distances = *previous.distances;
                materials[..previous.materials.len()].copy_from_slice(previous.materials);
                previous.get_uniform_material()
            } else {
                let min_magnitude = evaluator.quantize_distances(lane, distances);
                if min_magnitude == i16::MAX as u16 {
                    inside_mask |= u64::from(distances[0] < 0) << lane;
                    continue;
                }
                evaluator.pack_materials(lane, distances, min_magnitude, materials)
            };
            scratch.cells.push(StoredCell {
                operations_hash: culler.operation_hashes[lane],
                distance_index: scratch.distances.intern_pending(|distance| distance as u32),
                material_index: uniform_material
                    .is_none()
                    .then(|| scratch.voxel_materials.intern_pending(|material| material.0)),
                uniform_material: uniform_material.unwrap_or_default(),
            });
            stored_mask |= 1 << lane;
        }
        (self.stored_mask, self.inside_mask) = (stored_mask, inside_mask);
        self.cells = scratch.cells.drain(..).collect();
        self.distances = scratch.distances.take_arrays();
        self.voxel_materials = scratch.voxel_materials.take_arrays();
    }
}

/// Buffers with room for every cell of a brick. A brick is assembled here, and then allocated once,
/// at its final size.
#[derive(Default)]
pub(super) struct BrickScratch {
    cells: Vec<StoredCell>,
    distances: ArrayInterner<i16>,
    voxel_materials: ArrayInterner<PackedMaterial>,
}

/// Collects the distinct arrays of per-voxel values in one brick.
struct ArrayInterner<T> {
    /// The first `count` arrays are distinct. The next one is pending: the caller fills it, and
    /// then calls `intern_pending`.
    arrays: [[T; LANE_COUNT]; LANE_COUNT],
    /// The sum of each distinct array. Comparing sums first avoids almost every comparison of
    /// unequal arrays.
    checksums: [u32; LANE_COUNT],
    count: usize,
}

impl<T: Copy + Default> Default for ArrayInterner<T> {
    fn default() -> Self {
        Self {
            arrays: [[T::default(); LANE_COUNT]; LANE_COUNT],
            checksums: [0; LANE_COUNT],
            count: 0,
        }
    }
}

impl<T: Copy + PartialEq> ArrayInterner<T> {
    #[inline(always)]
    fn get_pending_mut(&mut self) -> &mut [T; LANE_COUNT] {
        &mut self.arrays[self.count]
    }

    /// Returns the index of the array that equals the pending one, and adds it if there is none.
    /// `to_bits` converts a value for the checksum.
    #[inline(always)]
    fn intern_pending(&mut self, to_bits: impl Fn(T) -> u32) -> u8 {
        let pending = &self.arrays[self.count];
        let checksum = pending.iter().fold(0_u32, |sum, value| sum.wrapping_add(to_bits(*value)));
        let candidate_mask =
            build_lane_mask(|index| self.checksums[index] == checksum) & ((1 << self.count) - 1);
        let index = iter_set_lanes(candidate_mask)
            .find(|&index| self.arrays[index] == *pending)
            .unwrap_or(self.count);
        self.checksums[index] = checksum;
        self.count = self.count.max(index + 1);
        index as u8
    }

    /// Returns the distinct arrays, and leaves the interner empty.
    fn take_arrays(&mut self) -> Box<[[T; LANE_COUNT]]> {
        self.arrays[..std::mem::take(&mut self.count)].into()
    }
}
