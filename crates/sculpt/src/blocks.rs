//! Divides a volume into overlapping blocks that a renderer can store in a texture atlas and
//! sample with trilinear filtering, without reading neighboring blocks.

use glam::IVec3;
use pulp::bytemuck::{bytes_of, cast_slice};
use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64;

use crate::bake::{INSIDE_HASH, MATERIAL_BAND, OUTSIDE_HASH};
use crate::padded_brick::{get_cube_offset, get_extended_distances, iter_cube_coordinates};
use crate::{CELL_SIZE, PackedMaterial, VOLUME_SIZE, VoxelCell, VoxelVolume};

/// The extent of a block along each axis, in voxels. A block spans from the center of its first
/// voxel to the center of the next block's first voxel.
pub const BLOCK_SIZE: i32 = 8;
const DISTANCE_SIZE: usize = BLOCK_SIZE as usize + 2;
const MATERIAL_SIZE: usize = BLOCK_SIZE as usize + 1;

/// The content of a block, according to the trilinear interpolation of its distances.
pub enum VoxelBlock {
    /// The block is entirely outside the model.
    Outside,
    /// The block is entirely inside the model.
    Inside,
    /// The surface passes through the block.
    Surface(Box<SurfaceBlock>),
}

impl VoxelBlock {
    /// Returns the voxels of a block that contains surface.
    pub fn as_surface(&self) -> Option<&SurfaceBlock> {
        if let Self::Surface(block) = self { Some(block) } else { None }
    }
}

/// The voxels of a block that contains surface, with x varying fastest and z slowest.
pub struct SurfaceBlock {
    distances: [i16; DISTANCE_SIZE.pow(3)],
    materials: BlockMaterials,
    /// A hash of the distances. Blocks with equal hashes can share their storage.
    pub distance_hash: u64,
    /// A hash of the materials.
    pub material_hash: u64,
}

enum BlockMaterials {
    /// The material of every voxel that is within [`MATERIAL_BAND`].
    Uniform(u32),
    PerVoxel(Box<[u32; MATERIAL_SIZE.pow(3)]>),
}

impl SurfaceBlock {
    /// The number of distances along each axis. The last one is for forward differences.
    pub const DISTANCE_SIZE: usize = DISTANCE_SIZE;
    /// The number of materials along each axis.
    pub const MATERIAL_SIZE: usize = MATERIAL_SIZE;

    /// Returns each distance as a fraction of the band width, from -1 to 1.
    pub fn get_normalized_distances(&self) -> [f32; DISTANCE_SIZE.pow(3)] {
        self.distances.map(|distance| f32::from(distance) * (1.0 / f32::from(i16::MAX)))
    }

    /// Returns each voxel's material. It is exact within 1.75 voxels of the surface.
    pub fn get_materials(&self) -> [PackedMaterial; MATERIAL_SIZE.pow(3)] {
        match &self.materials {
            BlockMaterials::Uniform(bits) => [PackedMaterial(*bits); _],
            BlockMaterials::PerVoxel(materials) => materials.map(PackedMaterial),
        }
    }
}

/// Which signs occur in a set of distances.
#[derive(Clone, Copy, PartialEq)]
struct SignSet(u8);

impl SignSet {
    const NONE: Self = Self(0);
    const OUTSIDE: Self = Self(1);
    const INSIDE: Self = Self(2);
    const BOTH: Self = Self(3);

    #[inline]
    fn from_distances(distances: &[i16]) -> Self {
        let any_bits = distances.iter().fold(0_i16, |bits, distance| bits | distance);
        let common_bits = distances.iter().fold(-1_i16, |bits, distance| bits & distance);
        Self(u8::from(common_bits >= 0) | u8::from(any_bits < 0) << 1)
    }

    #[inline]
    fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// Returns the block at `origin` that has these signs, or `None` if it contains surface.
    #[inline]
    fn to_uniform_block(self, origin: IVec3) -> Option<VoxelBlock> {
        match self {
            Self::OUTSIDE => Some(VoxelBlock::Outside),
            // A block at coordinate 0 on any axis is excluded: the model's bounds clip the model
            // there, which creates a surface.
            Self::INSIDE if origin.min_element() > 0 => Some(VoxelBlock::Inside),
            _ => None,
        }
    }
}

/// Returns where a block's row of voxels at `y` and `z` starts: an index into the 3³ cells that the
/// block overlaps, and an index into that cell's 4³ voxels.
#[inline]
fn locate_row(y: usize, z: usize) -> (usize, usize) {
    (y / 4 * 3 + z / 4 * 9, y % 4 * 4 + z % 4 * 16)
}

impl VoxelVolume {
    /// Returns the eight blocks of each brick (16³ voxels) in `brick_origins`, each with its voxel
    /// origin. They change only when [`Self::get_chunk_hash`] does for that brick.
    pub fn extract_blocks(&self, brick_origins: &[IVec3]) -> Vec<(IVec3, VoxelBlock)> {
        let bricks = brick_origins.par_iter().map(|&origin| self.extract_brick(origin));
        bricks.collect::<Vec<_>>().into_flattened()
    }

    fn extract_brick(&self, brick_origin: IVec3) -> [(IVec3, VoxelBlock); 8] {
        // The signs in 5³ cells: the brick's own, and one more layer along each axis.
        let cell_signs: [SignSet; 125] = match self.get_chunk_hash(brick_origin) {
            OUTSIDE_HASH => [SignSet::OUTSIDE; _],
            INSIDE_HASH => [SignSet::INSIDE; _],
            _ => std::array::from_fn(|index| {
                let cell = self.get_cell(brick_origin + get_cube_offset(index, 5) * CELL_SIZE);
                SignSet::from_distances(cell.distances)
            }),
        };
        std::array::from_fn(|index| {
            let block = get_cube_offset(index, 2);
            let origin = brick_origin + block * BLOCK_SIZE;
            let signs = iter_cube_coordinates(3)
                .map(|cell| cell_signs[(block * 2 + cell).dot(IVec3::new(1, 5, 25)) as usize])
                .fold(SignSet::NONE, SignSet::union);
            (origin, signs.to_uniform_block(origin).unwrap_or_else(|| self.extract_block(origin)))
        })
    }

    /// Extracts the block whose minimum voxel is `origin`.
    fn extract_block(&self, origin: IVec3) -> VoxelBlock {
        let cells: [_; 27] = std::array::from_fn(|index| {
            get_extended_distances(self, origin + get_cube_offset(index, 3) * CELL_SIZE)
        });
        let (mut distances, mut signs) = ([0; DISTANCE_SIZE.pow(3)], SignSet::NONE);
        for (index, row) in distances.as_chunks_mut::<DISTANCE_SIZE>().0.iter_mut().enumerate() {
            let (y, z) = (index % DISTANCE_SIZE, index / DISTANCE_SIZE);
            let (first_cell, first_voxel) = locate_row(y, z);
            row[..4].copy_from_slice(&cells[first_cell][first_voxel..][..4]);
            row[4..8].copy_from_slice(&cells[first_cell + 1][first_voxel..][..4]);
            row[8..].copy_from_slice(&cells[first_cell + 2][first_voxel..][..2]);
            if signs != SignSet::BOTH && y.max(z) < MATERIAL_SIZE {
                signs = signs.union(SignSet::from_distances(&row[..MATERIAL_SIZE]));
            }
        }
        if let Some(block) = signs.to_uniform_block(origin) {
            return block;
        }
        let materials = self.extract_materials(origin, &distances);
        VoxelBlock::Surface(Box::new(SurfaceBlock {
            distance_hash: xxh3_64(cast_slice(&distances)),
            material_hash: xxh3_64(match &materials {
                BlockMaterials::Uniform(bits) => bytes_of(bits),
                BlockMaterials::PerVoxel(materials) => cast_slice(&materials[..]),
            }),
            distances,
            materials,
        }))
    }

    /// Returns the materials of the block at `origin`, whose voxels have `distances`.
    fn extract_materials(
        &self,
        origin: IVec3,
        distances: &[i16; DISTANCE_SIZE.pow(3)],
    ) -> BlockMaterials {
        // Beyond the volume, the last voxel is repeated.
        let last_offset = (VOLUME_SIZE - 1 - origin).min(IVec3::splat(BLOCK_SIZE));
        let cells: [_; 27] = std::array::from_fn(|index| {
            let cell = get_cube_offset(index, 3);
            self.get_cell(origin + (cell * CELL_SIZE).min(last_offset))
        });
        let mut near_materials =
            cells.iter().filter(|cell| cell.is_near_surface()).map(VoxelCell::get_uniform_material);
        if let Some(Some(material)) = near_materials.next()
            && near_materials.all(|other| other == Some(material))
        {
            return BlockMaterials::Uniform(material.0);
        }
        let mut materials = [0; MATERIAL_SIZE.pow(3)];
        let (mut any_bits, mut common_bits) = (0, !0);
        for (index, row) in materials.as_chunks_mut::<MATERIAL_SIZE>().0.iter_mut().enumerate() {
            let offset = get_cube_offset(index * MATERIAL_SIZE, MATERIAL_SIZE);
            let [_, y, z] = offset.min(last_offset).as_usizevec3().to_array();
            let (first_cell, first_voxel) = locate_row(y, z);
            for (x, material) in row[..8].iter_mut().enumerate() {
                *material = cells[first_cell + x / 4].get_material(first_voxel + x % 4).0;
            }
            row[8] = cells[first_cell + 2].get_material(first_voxel + last_offset.x as usize % 4).0;
            let row_distances =
                &distances[(offset.y + offset.z * DISTANCE_SIZE as i32) as usize * DISTANCE_SIZE..];
            for (material, distance) in row.iter().zip(row_distances) {
                let near_mask = if distance.unsigned_abs() < MATERIAL_BAND { !0 } else { 0 };
                any_bits |= *material & near_mask;
                common_bits &= *material | !near_mask;
            }
        }
        if any_bits == common_bits {
            BlockMaterials::Uniform(any_bits)
        } else {
            BlockMaterials::PerVoxel(materials.into())
        }
    }

    /// Returns the distance at every `stride` voxels from `min` up to `max`, with x varying fastest.
    /// A value of 0 is the inner edge of the narrow band, and 255 is its outer edge. Each component
    /// of `stride` must be 1, 2 or 4, and those of `min` and `max` must be multiples of
    /// [`crate::BRICK_SIZE`].
    pub fn subsample_distances(&self, stride: IVec3, [min, max]: [IVec3; 2]) -> Vec<u8> {
        let size = (max - min) / stride;
        let to_index =
            |voxel: IVec3| (voxel / stride).dot(IVec3::new(1, size.x, size.x * size.y)) as usize;
        // Lists the points of a 4³ grid with spacing `step` (a brick's cells, or a cell's voxels)
        // that are multiples of `stride`, as (index, (offset in voxels, offset in the result)).
        let list_samples = |step: i32| {
            let offsets = iter_cube_coordinates(CELL_SIZE).map(move |offset| offset * step);
            Vec::from_iter(
                offsets
                    .map(|offset| (offset, to_index(offset)))
                    .enumerate()
                    .filter(|(_, (offset, _))| offset % stride == IVec3::ZERO),
            )
        };
        let (cell_offsets, voxel_offsets) = (list_samples(CELL_SIZE), list_samples(1));
        let mut samples = vec![u8::MAX; size.element_product() as usize];
        let is_sampled = |&(origin, hash): &(IVec3, u64)| {
            hash != OUTSIDE_HASH && origin.cmpge(min).all() && origin.cmplt(max).all()
        };
        for (brick_origin, _) in self.iter_brick_hashes().filter(is_sampled) {
            let brick_index = to_index(brick_origin - min);
            for &(_, (cell_offset, cell_index)) in &cell_offsets {
                let distances = self.get_cell(brick_origin + cell_offset).distances;
                for &(voxel, (_, voxel_index)) in &voxel_offsets {
                    samples[brick_index + cell_index + voxel_index] =
                        ((distances[voxel] >> 8) + 128) as u8;
                }
            }
        }
        samples
    }
}
