//! The 3D texture atlases for the voxel blocks that a model's surface passes through: one of
//! distances and two of materials. Each slot also stores a border of voxels from the neighboring
//! blocks, so that texture filtering never reads another slot.

use glam::IVec3;
use half::f16;
use half::slice::HalfFloatSliceExt;
use teeter_sculpt::SurfaceBlock;
use teeter_shell::GraphicsError;
use three_d::Context;

use super::block_layout::BlockChanges;
use super::slot_allocator::{choose_slot_grid, get_slot_coordinates};
use super::texture_3d::{RawTexture3D, TexelFormat};

/// A texture that is divided into a grid of cubic slots.
pub struct Atlas {
    pub texture: RawTexture3D,
    /// The number of slots along each axis.
    pub slot_grid: IVec3,
}

impl Atlas {
    fn new(
        context: &Context,
        slot_count: usize,
        slot_size: usize,
        format: TexelFormat,
    ) -> Result<Self, GraphicsError> {
        let slot_grid = choose_slot_grid(slot_count);
        let texture = RawTexture3D::new(context, slot_grid * slot_size as i32, format)?;
        Ok(Self { texture, slot_grid })
    }

    /// Fills `slots`, which are in ascending order. `encode` appends the texels of a slot's block.
    fn upload_slots(
        &self,
        slots: &[(u16, &SurfaceBlock)],
        encode: impl Fn(&SurfaceBlock, &mut Vec<u8>),
    ) {
        let (slot_size, mut bytes) = (self.texture.size / self.slot_grid, Vec::new());
        let get_coordinates = |slot| get_slot_coordinates(slot, self.slot_grid);
        for run in slots
            .chunk_by(|left, right| get_coordinates(left.0) + IVec3::Z == get_coordinates(right.0))
        {
            bytes.clear();
            run.iter().for_each(|(_, block)| encode(block, &mut bytes));
            let size = slot_size * IVec3::new(1, 1, run.len() as i32);
            self.texture.upload_box(get_coordinates(run[0].0) * slot_size, size, &bytes);
        }
    }
}

/// Appends the block's distances as half-float texels.
fn encode_distances(block: &SurfaceBlock, bytes: &mut Vec<u8>) {
    let mut half_floats = [f16::ZERO; SurfaceBlock::DISTANCE_SIZE.pow(3)];
    half_floats.convert_from_f32_slice(&block.get_normalized_distances());
    bytes.extend_from_slice(bytemuck::cast_slice(half_floats.reinterpret_cast()));
}

/// Appends the block's colors as RGBA8 texels. The shader ignores their alpha channel.
fn encode_colors(block: &SurfaceBlock, bytes: &mut Vec<u8>) {
    let texels = block.get_materials().map(|material| material.0.to_le_bytes());
    bytes.extend_from_slice(texels.as_flattened());
}

/// Appends the metallic and roughness values of every second voxel on each axis, as RG8 texels.
/// They vary slowly, so half the resolution is sufficient.
fn encode_metallic_roughness(block: &SurfaceBlock, bytes: &mut Vec<u8>) {
    const SIZE: usize = SurfaceBlock::MATERIAL_SIZE;
    let materials = block.get_materials();
    let rows =
        materials.chunks(SIZE * SIZE).step_by(2).flat_map(|slice| slice.chunks(SIZE).step_by(2));
    for material in rows.flat_map(|row| row.iter().step_by(2)) {
        bytes.extend_from_slice(&material.unpack()[3..]);
    }
}

/// The atlases of one volume. A block has the same slot in `colors` and in `metallic_roughness`.
pub struct AtlasSet {
    pub distances: Atlas,
    pub colors: Atlas,
    pub metallic_roughness: Atlas,
}

impl AtlasSet {
    /// Allocates at least `slot_counts` slots, for distances and for materials.
    pub fn new(context: &Context, slot_counts: [usize; 2]) -> Result<Self, GraphicsError> {
        let [distance_count, material_count] = slot_counts;
        let (distance_size, material_size) =
            (SurfaceBlock::DISTANCE_SIZE, SurfaceBlock::MATERIAL_SIZE);
        Ok(Self {
            distances: Atlas::new(context, distance_count, distance_size, TexelFormat::R16F)?,
            colors: Atlas::new(context, material_count, material_size, TexelFormat::RGBA8)?,
            metallic_roughness: Atlas::new(
                context,
                material_count,
                material_size.div_ceil(2),
                TexelFormat::RG8,
            )?,
        })
    }

    /// Returns the number of slots for distances and for materials.
    pub fn get_capacities(&self) -> [usize; 2] {
        [&self.distances, &self.colors].map(|atlas| atlas.slot_grid.element_product() as usize)
    }

    pub fn can_hold(&self, slot_counts: [usize; 2]) -> bool {
        (0..2).all(|atlas_index| slot_counts[atlas_index] <= self.get_capacities()[atlas_index])
    }

    pub fn upload_changes(&self, changes: &BlockChanges) {
        let [distance_slots, material_slots] = changes.new_slots.each_ref().map(|slots| {
            let get_block =
                |&(slot, index): &(u16, usize)| Some((slot, changes.blocks[index].1.as_surface()?));
            Vec::from_iter(slots.iter().filter_map(get_block))
        });
        self.distances.upload_slots(&distance_slots, encode_distances);
        self.colors.upload_slots(&material_slots, encode_colors);
        self.metallic_roughness.upload_slots(&material_slots, encode_metallic_roughness);
    }
}
