//! Incremental baking of a model into a sparse voxel volume.
//!
//! The volume is a hierarchy of sectors (64³ voxels), bricks (16³) and cells (4³). A region's
//! voxels depend only on the CSG operations that affect it, and it stores a hash of those
//! operations. A bake after an edit therefore recomputes only the affected regions, and is
//! bit-identical to a full bake on any number of threads.

mod brick;
mod culling;
mod evaluator;
mod grid;
mod instruction_set;
mod voxel;

use std::sync::Arc;

use glam::IVec3;
use rayon::prelude::*;

pub use grid::{BAND_VOXELS, BRICK_SIZE, CELL_SIZE, VOLUME_SIZE, VoxelGrid};
pub use instruction_set::InstructionSet;
pub(crate) use voxel::MATERIAL_BAND;
pub use voxel::{PackedMaterial, Voxel, VoxelCell};

use crate::SdfModel;
use crate::csg::CsgOperation;
use brick::{Brick, BrickScratch};
use culling::{LANE_COUNT, ShapeCuller, combine_hashes, get_lane_offset};
use evaluator::BrickEvaluator;

/// The number of voxels along each axis of a sector, the unit of parallel work.
const SECTOR_SIZE: i32 = 64;
/// The number of bricks in a volume.
pub const BRICK_COUNT: usize = LANE_COUNT * LANE_COUNT;
/// The hash of a region that is entirely outside the model.
pub(crate) const OUTSIDE_HASH: u64 = 0;
/// The hash of a region that is entirely inside the model.
pub(crate) const INSIDE_HASH: u64 = 1;
/// A bit that is set in the hash of every other region, so that it equals neither of those above.
const NEAR_SURFACE_BIT: u64 = 2;

/// The hash of a sector that is partly rebaked. It lacks [`NEAR_SURFACE_BIT`], so it equals no
/// result of [`get_child_hash`].
const PARTLY_BAKED_HASH: u64 = 4;

/// The amount of work that a bake performed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct BakeStats {
    /// The number of cells that were recomputed.
    pub baked_cell_count: usize,
}

/// A model baked into [`VOLUME_SIZE`]³ voxels of signed distance and material.
#[derive(Clone, PartialEq)]
pub struct VoxelVolume {
    grid: VoxelGrid,
    /// Clones share each sector until it is rebaked, so cloning a volume is cheap.
    sectors: [Arc<[Brick; LANE_COUNT]>; LANE_COUNT],
    sector_hashes: [u64; LANE_COUNT],
}

/// Returns the *lane* that contains `coordinates`: the index, from 0 to 63, of one of a region's
/// 4³ children. Each child is `child_size` voxels wide.
#[inline]
fn get_lane(coordinates: IVec3, child_size: i32) -> usize {
    let IVec3 { x, y, z } = (coordinates >> child_size.trailing_zeros()) & 3;
    (x | y << 2 | z << 4) as usize
}

#[inline]
fn is_in_volume(coordinates: IVec3) -> bool {
    (coordinates.x | coordinates.y | coordinates.z) & !(VOLUME_SIZE - 1) == 0
}

impl VoxelVolume {
    /// Bakes `model` on rayon's thread pool.
    pub fn from_model(model: &SdfModel) -> Self {
        let mut volume = Self::empty(VoxelGrid::from_model(model));
        volume.update(model);
        volume
    }

    /// Creates a volume in which every voxel is outside.
    pub fn empty(grid: VoxelGrid) -> Self {
        let sector = Arc::new(std::array::from_fn(|_| Brick::default()));
        Self {
            grid,
            sectors: std::array::from_fn(|_| sector.clone()),
            sector_hashes: [0; LANE_COUNT],
        }
    }

    /// Rebakes the volume for `model`, recomputing only the regions that differ from the last bake.
    pub fn update(&mut self, model: &SdfModel) -> BakeStats {
        self.update_with_instruction_set(model, InstructionSet::detect())
    }

    /// Rebakes like [`Self::update`], using the given instruction set.
    pub fn update_with_instruction_set(
        &mut self,
        model: &SdfModel,
        instruction_set: InstructionSet,
    ) -> BakeStats {
        VolumeBaker::with_instruction_set(model, VoxelGrid::from_model(model), instruction_set)
            .bake(self)
    }

    /// Returns the grid that maps voxels to model space.
    pub fn grid(&self) -> &VoxelGrid {
        &self.grid
    }

    /// Returns the voxel at `coordinates`, counted from the minimum corner. Coordinates beyond the
    /// volume are outside the model.
    #[inline]
    pub fn get_voxel(&self, coordinates: IVec3) -> Voxel {
        self.get_cell(coordinates).get_voxel(get_lane(coordinates, 1))
    }

    /// Returns the cell that contains the voxel at `coordinates`. Cells beyond the volume are
    /// outside the model.
    #[inline]
    pub fn get_cell(&self, coordinates: IVec3) -> VoxelCell<'_> {
        if !is_in_volume(coordinates) {
            return VoxelCell::OUTSIDE;
        }
        self.get_brick(coordinates).get_cell(get_lane(coordinates, CELL_SIZE))
    }

    #[inline]
    fn get_brick(&self, coordinates: IVec3) -> &Brick {
        &self.sectors[get_lane(coordinates, SECTOR_SIZE)][get_lane(coordinates, BRICK_SIZE)]
    }

    /// Iterates in a fixed order over each brick's minimum voxel coordinates and content hash. For
    /// a given grid, the hash changes whenever the brick does. It is 0 if the brick is entirely
    /// outside the model, and 1 if it is entirely inside.
    pub fn iter_brick_hashes(&self) -> impl Iterator<Item = (IVec3, u64)> {
        (0..BRICK_COUNT).map(|index| {
            let (sector, lane) = (index / LANE_COUNT, index % LANE_COUNT);
            let origin = get_lane_offset(sector) * SECTOR_SIZE + get_lane_offset(lane) * BRICK_SIZE;
            (origin, self.sectors[sector][lane].get_content_hash())
        })
    }

    /// Returns a hash of the chunk at `origin`. A chunk is what meshing or rendering one brick
    /// reads: that brick, and its seven neighbors in the positive directions. Like those of
    /// [`Self::iter_brick_hashes`], it is 0 if they are all outside the model, and 1 if they are
    /// all inside.
    pub fn get_chunk_hash(&self, origin: IVec3) -> u64 {
        let hashes: [u64; 8] = std::array::from_fn(|index| {
            let corner =
                origin + (IVec3::splat(index as i32) >> IVec3::new(0, 1, 2) & 1) * BRICK_SIZE;
            if is_in_volume(corner) {
                self.get_brick(corner).get_content_hash()
            } else {
                OUTSIDE_HASH
            }
        });
        if hashes == [OUTSIDE_HASH; 8] || hashes == [INSIDE_HASH; 8] {
            hashes[0]
        } else {
            hashes.into_iter().fold(1, combine_hashes) | NEAR_SURFACE_BIT
        }
    }

    /// Returns a hash that, for a given grid, changes whenever any voxel does.
    pub fn get_content_hash(&self) -> u64 {
        self.sector_hashes.into_iter().fold(1, combine_hashes)
    }

    /// Returns the approximate memory use, in bytes.
    pub fn estimate_bytes(&self) -> usize {
        self.sectors.iter().flat_map(|sector| sector.iter()).map(Brick::estimate_bytes).sum()
    }
}

impl Brick {
    fn get_content_hash(&self) -> u64 {
        match (self.stored_mask, self.inside_mask) {
            (0, 0) => OUTSIDE_HASH,
            (0, u64::MAX) => INSIDE_HASH,
            _ => self.operations_hash,
        }
    }
}

/// Returns the hash of the child region `lane`: [`OUTSIDE_HASH`], [`INSIDE_HASH`], or a hash of the
/// operations that affect it.
fn get_child_hash(culler: &ShapeCuller, lane: usize) -> u64 {
    if culler.near_mask >> lane & 1 == 1 {
        culler.operation_hashes[lane] | NEAR_SURFACE_BIT
    } else {
        culler.inside_mask >> lane & 1
    }
}

/// A model that is prepared for baking on a grid. A caller with a time limit can use it to divide
/// a bake into several calls.
pub struct VolumeBaker {
    operations: Vec<CsgOperation>,
    grid: VoxelGrid,
    instruction_set: InstructionSet,
    /// The operations that affect each sector.
    volume_culler: ShapeCuller,
}

/// The working memory of one thread, reused between sectors.
struct SectorScratch {
    /// The indices of the operations that affect the region that is culled next.
    candidates: Vec<u32>,
    sector_culler: ShapeCuller,
    brick_culler: ShapeCuller,
    evaluator: BrickEvaluator,
    brick: BrickScratch,
}

impl SectorScratch {
    fn new(grid: VoxelGrid) -> Box<Self> {
        Box::new(Self {
            candidates: Vec::new(),
            sector_culler: ShapeCuller::default(),
            brick_culler: ShapeCuller::default(),
            evaluator: BrickEvaluator::new(grid),
            brick: BrickScratch::default(),
        })
    }
}

impl VolumeBaker {
    /// Prepares to bake `model` on `grid`, which must contain the model's bounds.
    pub fn new(model: &SdfModel, grid: VoxelGrid) -> Self {
        Self::with_instruction_set(model, grid, InstructionSet::detect())
    }

    fn with_instruction_set(
        model: &SdfModel,
        grid: VoxelGrid,
        instruction_set: InstructionSet,
    ) -> Self {
        let operations: Vec<_> = CsgOperation::iter_visible(model, grid)
            .map(|(_, operation)| operation)
            .chain([CsgOperation::clip_to_bounds(model, grid)])
            .collect();
        let candidates = Vec::from_iter(0..operations.len() as u32);
        let baker = Self { operations, grid, instruction_set, volume_culler: Default::default() };
        let mut volume_culler = ShapeCuller::default();
        baker.cull(&mut volume_culler, &candidates, IVec3::ZERO, SECTOR_SIZE);
        Self { volume_culler, ..baker }
    }

    /// Returns whether every sector of `volume` matches the model.
    pub fn is_baked(&self, volume: &VoxelVolume) -> bool {
        let mut sectors = volume.sector_hashes.iter().enumerate();
        volume.grid == self.grid
            && sectors.all(|(lane, &hash)| hash == get_child_hash(&self.volume_culler, lane))
    }

    /// Rebakes, in parallel, the regions of `volume` that do not match the model. A volume with
    /// another grid is emptied first.
    pub fn bake(&self, volume: &mut VoxelVolume) -> BakeStats {
        self.bake_sectors(volume, usize::MAX, usize::MAX)
    }

    /// Performs one short step of [`Self::bake`]: each thread bakes about `max_cell_count` cells of
    /// one 64³-voxel sector. Call it until [`Self::is_baked`] returns `true`.
    pub fn bake_step(&self, volume: &mut VoxelVolume, max_cell_count: usize) -> BakeStats {
        self.bake_sectors(volume, rayon::current_num_threads(), max_cell_count)
    }

    fn bake_sectors(
        &self,
        volume: &mut VoxelVolume,
        max_sector_count: usize,
        max_cell_count: usize,
    ) -> BakeStats {
        let Self { grid, ref volume_culler, .. } = *self;
        if grid != volume.grid {
            *volume = VoxelVolume::empty(grid);
        }
        let sectors = volume.sectors.iter_mut().zip(&mut volume.sector_hashes).enumerate();
        let stale_sectors =
            sectors.filter(|(lane, (_, hash))| **hash != get_child_hash(volume_culler, *lane));
        let cell_counts =
            Vec::from_iter(stale_sectors.take(max_sector_count)).into_par_iter().map_init(
                || None,
                |scratch, (lane, (sector, hash))| {
                    *hash = get_child_hash(volume_culler, lane);
                    if volume_culler.near_mask >> lane & 1 == 0 {
                        *sector = Arc::new(std::array::from_fn(|_| {
                            Brick::new_uniform(*hash == INSIDE_HASH)
                        }));
                        return 0;
                    }
                    let scratch = scratch.get_or_insert_with(|| SectorScratch::new(grid));
                    volume_culler.collect_child_operations(lane, &mut scratch.candidates);
                    let corner = get_lane_offset(lane) * SECTOR_SIZE;
                    let cell_count =
                        self.bake_sector(Arc::make_mut(sector), corner, max_cell_count, scratch);
                    if cell_count > max_cell_count {
                        *hash = PARTLY_BAKED_HASH;
                    }
                    cell_count
                },
            );
        BakeStats { baked_cell_count: cell_counts.sum() }
    }

    fn cull(&self, culler: &mut ShapeCuller, candidates: &[u32], corner: IVec3, child_size: i32) {
        self.instruction_set.dispatch(
            #[inline(always)]
            || culler.cull(&self.operations, candidates, &self.grid, corner, child_size),
        );
    }

    /// Rebakes the changed bricks of the sector at `corner`, and returns the number of cells baked.
    /// It stops once that exceeds `max_cell_count`. `scratch.candidates` must list the operations
    /// that affect the sector.
    fn bake_sector(
        &self,
        bricks: &mut [Brick; LANE_COUNT],
        corner: IVec3,
        max_cell_count: usize,
        scratch: &mut SectorScratch,
    ) -> usize {
        let SectorScratch {
            candidates,
            sector_culler,
            brick_culler,
            evaluator,
            brick: brick_scratch,
        } = scratch;
        self.cull(sector_culler, candidates, corner, BRICK_SIZE);
        let mut baked_count = 0;
        for (lane, brick) in bricks.iter_mut().enumerate() {
            let (hash, corner) =
                (get_child_hash(sector_culler, lane), corner + get_lane_offset(lane) * BRICK_SIZE);
            if sector_culler.near_mask >> lane & 1 == 0 {
                *brick = Brick::new_uniform(hash == INSIDE_HASH);
            } else if std::mem::replace(&mut brick.operations_hash, hash) != hash {
                sector_culler.collect_child_operations(lane, candidates);
                self.cull(brick_culler, candidates, corner, CELL_SIZE);
                let unchanged_mask = brick.find_unchanged_cells(brick_culler);
                let changed_mask = brick_culler.near_mask & !unchanged_mask;
                self.instruction_set.dispatch(
                    #[inline(always)]
                    || {
                        evaluator.evaluate_cells(
                            &self.operations,
                            brick_culler,
                            corner,
                            changed_mask,
                        )
                    },
                );
                self.instruction_set.dispatch(
                    #[inline(always)]
                    || brick.store_cells(brick_culler, evaluator, unchanged_mask, brick_scratch),
                );
                baked_count += changed_mask.count_ones() as usize;
                if baked_count > max_cell_count {
                    break;
                }
            }
        }
        baked_count
    }
}
