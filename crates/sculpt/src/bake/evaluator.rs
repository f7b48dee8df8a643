//! Evaluates the CSG operations at the voxels of one brick. A brick has 64 cells and a cell has 64
//! voxels, so `LANE_COUNT` is the length of both per-cell and per-voxel arrays.
//!
//! The outer loop is over operations and the inner loop over the cells that each affects. An
//! operation's rotation is therefore applied once per brick, and its branches are predictable. Every
//! innermost loop is short and has no branch, so that the compiler vectorizes it.

use glam::{IVec3, Vec3};

use super::culling::{LANE_COUNT, ShapeCuller, build_lane_mask, get_child_points, iter_set_lanes};
use super::voxel::{MATERIAL_BAND, PackedMaterial};
use super::{CELL_SIZE, VoxelGrid};
use crate::csg::{CsgOperation, MaterialBlend, SdfMaterial};
use crate::primitive_sdf::{PointBatch, clamp, get_point};

/// Material channels are blended in 16-bit fixed point, which has twice the SIMD lanes of `f32`.
/// Their integer part is the value in a [`PackedMaterial`].
const FRACTION_BITS: u32 = 6;
/// Red, green, blue, metallic and roughness, each with [`FRACTION_BITS`] fraction bits.
type FixedMaterial = [i16; 5];

/// Returns the nearest integer to `value`, which must be within the range of `i16`. Adding 1.5 × 2²³
/// leaves it in the low mantissa bits, which avoids a saturating float-to-integer conversion.
#[inline(always)]
fn round_to_i16(value: f32) -> i16 {
    (value + 12_582_912.0).to_bits() as i16
}

#[inline(always)]
fn to_fixed_point(material: SdfMaterial) -> FixedMaterial {
    let mut channels = [0; 5];
    for (index, (max_value, _)) in PackedMaterial::CHANNELS.into_iter().enumerate() {
        channels[index] =
            round_to_i16(material[index] * (f32::from(max_value << FRACTION_BITS) / 255.0));
    }
    channels
}

#[inline(always)]
fn pack_material(get_channel: impl Fn(usize) -> i16) -> PackedMaterial {
    let shift_channel = |index: usize| {
        let rounded = (get_channel(index) as u16 + (1 << (FRACTION_BITS - 1))) >> FRACTION_BITS;
        rounded << (PackedMaterial::CHANNELS[index].1 % 16)
    };
    let low_half = shift_channel(0) | shift_channel(1);
    let high_half = shift_channel(2) | shift_channel(3) | shift_channel(4);
    PackedMaterial(u32::from(low_half) | u32::from(high_half) << 16)
}

/// Aligns an array to a cache line, so that no SIMD load or store straddles two.
#[repr(align(64))]
struct Aligned<T>(T);

/// The accumulated distances and materials of one brick. It is reused between bricks.
#[repr(C, align(64))]
pub(super) struct BrickEvaluator {
    /// In meters, for each voxel of each cell.
    distances: [[f32; LANE_COUNT]; LANE_COUNT],
    /// For each cell in `varying_mask`, each channel at each voxel.
    voxel_materials: [[[i16; LANE_COUNT]; 5]; LANE_COUNT],
    /// The model-space offset of each voxel's center from its cell's minimum corner.
    voxel_offsets: PointBatch<LANE_COUNT>,
    /// The material of each cell that is not in `varying_mask`.
    uniform_materials: [FixedMaterial; LANE_COUNT],
    /// Has a bit set for each cell whose material may differ between its voxels.
    varying_mask: u64,
    grid: VoxelGrid,
}

impl BrickEvaluator {
    pub fn new(grid: VoxelGrid) -> Self {
        let relative_grid = VoxelGrid { origin: Vec3::ZERO, ..grid };
        Self {
            distances: [[0.0; LANE_COUNT]; LANE_COUNT],
            voxel_materials: [[[0; LANE_COUNT]; 5]; LANE_COUNT],
            voxel_offsets: get_child_points(&relative_grid, IVec3::ZERO, 1, 0.5),
            uniform_materials: [[0; 5]; LANE_COUNT],
            varying_mask: 0,
            grid,
        }
    }

    /// Evaluates the cells in `cell_mask` of the brick whose minimum voxel is `corner`. `culler`
    /// must contain the culling result for that brick.
    #[inline(always)]
    pub fn evaluate_cells(
        &mut self,
        operations: &[CsgOperation],
        culler: &ShapeCuller,
        corner: IVec3,
        cell_mask: u64,
    ) {
        let cell_corners = get_child_points(&self.grid, corner, CELL_SIZE, 0.0);
        let (mut empty_mask, mut shape_distances) = (cell_mask, Aligned([0.0; LANE_COUNT]));
        let Aligned(shape_distances) = &mut shape_distances;
        self.varying_mask = 0;
        for &(index, affected_mask) in &culler.affecting_operations {
            let (operation, affected_mask) =
                (operations[index as usize], affected_mask & cell_mask);
            if affected_mask == 0 {
                continue;
            }
            let local_corners = operation.primitive.transform_points(&cell_corners);
            let local_offsets = Aligned(operation.primitive.rotate_vectors(&self.voxel_offsets));
            let blend = operation.get_material_blend();
            let material = to_fixed_point(blend.map_or([0.0; 5], |blend| blend.material));
            // Cells that are still empty are processed separately from the others, so that the
            // `is_cell_empty` branch below is predictable.
            for (mask, is_cell_empty) in
                [(affected_mask & empty_mask, true), (affected_mask & !empty_mask, false)]
            {
                for cell in iter_set_lanes(mask) {
                    let [corner_x, corner_y, corner_z] = get_point(&local_corners, cell);
                    operation.primitive.write_distances(
                        #[inline(always)]
                        |lane| {
                            let [x, y, z] = get_point(&local_offsets.0, lane);
                            [corner_x + x, corner_y + y, corner_z + z]
                        },
                        shape_distances,
                    );
                    if is_cell_empty {
                        // The union of empty space and a shape is that shape.
                        self.distances[cell] = *shape_distances;
                        self.uniform_materials[cell] = material;
                        continue;
                    }
                    if let Some(blend) = &blend {
                        self.blend_material(cell, blend, material, shape_distances);
                    }
                    if operation.affects_geometry {
                        let distances = &mut self.distances[cell];
                        for lane in 0..LANE_COUNT {
                            distances[lane] =
                                operation.combine_distances(distances[lane], shape_distances[lane]);
                        }
                    }
                }
            }
            empty_mask &= !affected_mask;
        }
    }

    /// Interpolates the materials of `cell` toward `material`, by the weights of `blend`.
    #[inline(always)]
    fn blend_material(
        &mut self,
        cell: usize,
        blend: &MaterialBlend,
        material: FixedMaterial,
        shape_distances: &[f32; LANE_COUNT],
    ) {
        let channels = &mut self.voxel_materials[cell];
        if self.varying_mask >> cell & 1 == 0 {
            if self.uniform_materials[cell] == material {
                return;
            }
            for (channel, value) in channels.iter_mut().zip(self.uniform_materials[cell]) {
                *channel = [value; LANE_COUNT];
            }
            self.varying_mask |= 1 << cell;
        }
        let (model_distances, mut weights) = (&self.distances[cell], [0; LANE_COUNT]);
        for lane in 0..LANE_COUNT {
            let weight = blend.get_weight(model_distances[lane], shape_distances[lane]);
            weights[lane] = round_to_i16(weight * f32::from(i16::MAX));
        }
        for (channel, target) in channels.iter_mut().zip(material) {
            for lane in 0..LANE_COUNT {
                // The change is `difference * weight >> 15`. Doubling the difference makes that the
                // high half of a 16-bit product, which is one SIMD instruction.
                let doubled_difference = (target - channel[lane]) * 2;
                channel[lane] +=
                    ((i32::from(doubled_difference) * i32::from(weights[lane])) >> 16) as i16;
            }
        }
    }

    /// Writes the quantized distances of `cell`, and returns their minimum magnitude.
    #[inline(always)]
    pub fn quantize_distances(&self, cell: usize, quantized: &mut [i16; LANE_COUNT]) -> u16 {
        let limit = f32::from(i16::MAX);
        let (scale, mut min_magnitude) = (limit / self.grid.get_band_width(), u16::MAX);
        for (quantized, distance) in quantized.iter_mut().zip(&self.distances[cell]) {
            *quantized = round_to_i16(clamp(distance * scale, -limit, limit));
            min_magnitude = min_magnitude.min(quantized.unsigned_abs());
        }
        min_magnitude
    }

    /// Returns one material for all of `cell` if every voxel within [`MATERIAL_BAND`] of the
    /// surface has that material. Otherwise, writes each voxel's material to `packed`. `distances`
    /// and `min_magnitude` are the results of [`Self::quantize_distances`].
    #[inline(always)]
    pub fn pack_materials(
        &self,
        cell: usize,
        distances: &[i16; LANE_COUNT],
        min_magnitude: u16,
        packed: &mut [PackedMaterial; LANE_COUNT],
    ) -> Option<PackedMaterial> {
        if self.varying_mask >> cell & 1 == 0 {
            return Some(pack_material(|channel| self.uniform_materials[cell][channel]));
        }
        let channels = &self.voxel_materials[cell];
        if min_magnitude >= MATERIAL_BAND {
            let nearest_lane =
                build_lane_mask(|lane| distances[lane].unsigned_abs() == min_magnitude)
                    .trailing_zeros() as usize;
            return Some(pack_material(|channel| channels[channel][nearest_lane]));
        }
        // The bitwise AND and OR of the materials are equal if the material is uniform.
        let (mut common_bits, mut any_bits) = (!0, 0);
        for lane in 0..LANE_COUNT {
            packed[lane] = pack_material(|channel| channels[channel][lane]);
            let out_of_band_mask =
                if distances[lane].unsigned_abs() < MATERIAL_BAND { 0 } else { !0 };
            common_bits &= packed[lane].0 | out_of_band_mask;
            any_bits |= packed[lane].0 & !out_of_band_mask;
        }
        (common_bits == any_bits).then_some(PackedMaterial(common_bits))
    }
}
