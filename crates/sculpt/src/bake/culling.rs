//! Hierarchical culling by interval arithmetic: finds the CSG operations that affect each of the
//! 4×4×4 children of a region.
//!
//! A volume has 64 sectors, a sector has 64 bricks, a brick has 64 cells, and a cell has 64 voxels.
//! The same functions therefore work at every depth of the hierarchy. Each child uses one SIMD
//! lane, so `lane` is a child's index within its parent.

use glam::IVec3;

use super::VoxelGrid;
use crate::csg::{CsgOperation, EMPTY_DISTANCE};
use crate::primitive_sdf::{PointBatch, max};

pub(super) const LANE_COUNT: usize = 64;

/// Returns the coordinates, each from 0 to 3, of child `lane` within its parent.
pub(super) const fn get_lane_offset(lane: usize) -> IVec3 {
    IVec3::new(lane as i32 & 3, lane as i32 >> 2 & 3, lane as i32 >> 4)
}

/// Returns one model-space point in each child of the region whose minimum voxel is `corner`.
/// `child_fraction` is 0 for the child's minimum corner, and 0.5 for its center. `child_size` is in
/// voxels.
#[inline(always)]
pub(super) fn get_child_points(
    &VoxelGrid { origin, voxel_size }: &VoxelGrid,
    corner: IVec3,
    child_size: i32,
    child_fraction: f32,
) -> PointBatch<LANE_COUNT> {
    const OFFSETS: PointBatch<LANE_COUNT> = {
        let (mut offsets, mut lane) = ([[0.0; LANE_COUNT]; 3], 0);
        while lane < LANE_COUNT {
            let IVec3 { x, y, z } = get_lane_offset(lane);
            (offsets[0][lane], offsets[1][lane], offsets[2][lane]) = (x as f32, y as f32, z as f32);
            lane += 1;
        }
        offsets
    };
    let mut points = OFFSETS;
    for (axis, coordinates) in points.iter_mut().enumerate() {
        for coordinate in coordinates {
            *coordinate = origin[axis]
                + (corner[axis] as f32 + (*coordinate + child_fraction) * child_size as f32)
                    * voxel_size[axis];
        }
    }
    points
}

/// Returns a mask of the lanes for which `is_set` is true. Each half is accumulated in 32 bits, the
/// width of the floating-point comparisons, so that the loop is vectorized without conversions.
#[inline(always)]
pub(super) fn build_lane_mask(is_set: impl Fn(usize) -> bool) -> u64 {
    let mut halves = [0_u32; 2];
    for lane in 0..32 {
        halves[0] |= u32::from(is_set(lane)) << lane;
        halves[1] |= u32::from(is_set(lane + 32)) << lane;
    }
    u64::from(halves[0]) | u64::from(halves[1]) << 32
}

#[inline(always)]
pub(super) fn iter_set_lanes(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize)?;
        mask &= mask - 1;
        Some(lane)
    })
}

/// An order-dependent hash combiner. The multiplier is 2⁶⁴ divided by the golden ratio.
#[inline(always)]
pub(super) fn combine_hashes(accumulated: u64, hash: u64) -> u64 {
    (accumulated ^ hash).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29)
}

/// The culling result for one region. Its allocations are reused between regions.
pub(super) struct ShapeCuller {
    /// The index of each operation that affects a child in `near_mask`, in evaluation order, with a
    /// mask of those children. The first operation of every child is a union.
    pub affecting_operations: Vec<(u32, u64)>,
    /// For each child in `near_mask`, a hash of the operations that affect it.
    pub operation_hashes: [u64; LANE_COUNT],
    /// Has a bit set for each child that may be within the narrow band around the surface.
    pub near_mask: u64,
    /// Has a bit set for each child that is inside the model and not in `near_mask`.
    pub inside_mask: u64,
    /// The indices of the operations that are in range of any child, in reverse order, each with
    /// its lower and upper distance bounds in every child.
    nearby_operations: Vec<(u32, [[f32; LANE_COUNT]; 2])>,
}

impl Default for ShapeCuller {
    fn default() -> Self {
        Self {
            affecting_operations: Vec::new(),
            operation_hashes: [0; LANE_COUNT],
            near_mask: 0,
            inside_mask: 0,
            nearby_operations: Vec::new(),
        }
    }
}

impl ShapeCuller {
    /// Culls the operations for each child of the region at `corner`. `candidates` lists the
    /// indices of the operations that may affect any part of the region.
    #[inline(always)]
    pub fn cull(
        &mut self,
        operations: &[CsgOperation],
        candidates: &[u32],
        grid: &VoxelGrid,
        corner: IVec3,
        child_size: i32,
    ) {
        // The distance from a child's center to its furthest voxel center, plus a rounding margin.
        let radius = grid.voxel_size.length() * (child_size - 1) as f32 * 0.501;
        self.cull_distant_operations(
            operations,
            candidates,
            &get_child_points(grid, corner, child_size, 0.5),
            radius,
        );
        self.cull_occluded_operations(operations, grid.get_band_width());
        self.operation_hashes = [1; LANE_COUNT];
        // Until a child's first union it is empty, and other operations have no lasting effect.
        let mut nonempty_mask = 0;
        self.affecting_operations.retain_mut(|(index, affected_mask)| {
            let operation = &operations[*index as usize];
            nonempty_mask |= if operation.is_union() { *affected_mask & self.near_mask } else { 0 };
            *affected_mask &= nonempty_mask;
            for lane in iter_set_lanes(*affected_mask) {
                self.operation_hashes[lane] =
                    combine_hashes(self.operation_hashes[lane], operation.content_hash);
            }
            *affected_mask != 0
        });
    }

    /// Replaces `indices` with those of the operations that affect child `lane`, in order.
    pub fn collect_child_operations(&self, lane: usize, indices: &mut Vec<u32>) {
        indices.clear();
        let affecting = self.affecting_operations.iter().filter(|(_, mask)| mask >> lane & 1 == 1);
        indices.extend(affecting.map(|(index, _)| index));
    }

    /// Culls the operations that are out of range of each child. It iterates in reverse, because a
    /// later blend extends the range within which earlier shapes have an effect.
    #[inline(always)]
    fn cull_distant_operations(
        &mut self,
        operations: &[CsgOperation],
        candidates: &[u32],
        points: &PointBatch<LANE_COUNT>,
        radius: f32,
    ) {
        // For each child, the distance within which an earlier operation still has an effect. It
        // becomes negative once an operation entirely encloses the child, which culls all earlier
        // operations.
        let mut required_range = [0.0; LANE_COUNT];
        self.nearby_operations.clear();
        for &index in candidates.iter().rev() {
            let operation = operations[index as usize];
            let [mut lower_bounds, mut upper_bounds] =
                operation.primitive.evaluate_distance_bounds(points, radius);
            // An operation that sets both distance and material hides earlier ones inside its
            // shape.
            let (can_overwrite, mut affects_any_child) =
                (operation.affects_geometry && operation.material.is_some(), 0);
            for lane in 0..LANE_COUNT {
                let (lower, upper) = if operation.shape_sign > 0.0 {
                    (lower_bounds[lane], upper_bounds[lane])
                } else {
                    (-upper_bounds[lane], -lower_bounds[lane])
                };
                let range = max(required_range[lane], operation.influence_radius);
                let is_in_range = (required_range[lane] >= 0.0) & (lower < range);
                let next_range = if can_overwrite & (upper <= -range) { -1.0 } else { range };
                required_range[lane] = if is_in_range & operation.affects_geometry {
                    next_range
                } else {
                    required_range[lane]
                };
                (lower_bounds[lane], upper_bounds[lane]) =
                    if is_in_range { (lower, upper) } else { (f32::MAX, f32::MAX) };
                affects_any_child |= u32::from(is_in_range);
            }
            if affects_any_child != 0 {
                self.nearby_operations.push((index, [lower_bounds, upper_bounds]));
            }
        }
    }

    /// Propagates bounds on the model's distance through the operations in order. An operation is
    /// culled where a nearer surface prevents it from changing either distance or material.
    #[inline(always)]
    fn cull_occluded_operations(&mut self, operations: &[CsgOperation], band_width: f32) {
        let (mut model_lower, mut model_upper) =
            ([EMPTY_DISTANCE; LANE_COUNT], [EMPTY_DISTANCE; LANE_COUNT]);
        self.affecting_operations.clear();
        for (index, [shape_lower, shape_upper]) in self.nearby_operations.iter().rev() {
            let operation = operations[*index as usize];
            let (sign, geometry_factor) =
                (operation.model_sign, f32::from(operation.affects_geometry));
            let affected_mask = build_lane_mask(
                #[inline(always)]
                |lane| {
                    shape_lower[lane]
                        < max(
                            max(sign * model_lower[lane], sign * model_upper[lane])
                                * geometry_factor,
                            0.0,
                        ) + operation.material_blend_width
                },
            );
            self.affecting_operations.push((*index, affected_mask));
            if operation.affects_geometry {
                let (operand_for_lower, operand_for_upper) = if sign > 0.0 {
                    (shape_lower, shape_upper)
                } else {
                    (shape_upper, shape_lower)
                };
                for lane in 0..LANE_COUNT {
                    model_lower[lane] = sign
                        * operation.smooth_union(sign * model_lower[lane], operand_for_lower[lane]);
                    model_upper[lane] = sign
                        * operation.smooth_union(sign * model_upper[lane], operand_for_upper[lane]);
                }
            }
        }
        self.inside_mask = build_lane_mask(|lane| model_upper[lane] <= -band_width);
        self.near_mask = build_lane_mask(|lane| model_lower[lane] < band_width) & !self.inside_mask;
    }
}
