//! A voxel volume as sparse 3D textures.
//!
//! Only the blocks that contain surface are stored, in an [`AtlasSet`], and two index textures map a
//! block to its slots. The next volume can be staged: uploaded over several frames, to slots that
//! the index textures do not refer to. Replacing those textures then shows all of it at once.

use glam::{IVec3, Vec3};
use teeter_sculpt::{BRICK_SIZE, VOLUME_SIZE, VoxelGrid, VoxelVolume};
use teeter_shell::GraphicsError;
use three_d::Context;
use three_d::core::Program;

use super::atlases::AtlasSet;
use super::block_layout::{BlockLayout, SlotReuse, StaleChunk};
use super::clearance::{BLOCKS_PER_AXIS, OccupancyGrid};
use super::slot_allocator::{add_spare_slots, get_slot_coordinates};
use super::texture_3d::{RawTexture3D, TexelFormat};

/// The first texture unit of a volume, above those that three-d assigns.
const FIRST_TEXTURE_UNIT: u32 = 8;
/// The value in the `block_index` texture, instead of a clearance, for a block that is inside the
/// model. A clearance is the distance, in blocks, to the nearest occupied block.
const INSIDE_MARKER: u8 = 255;
/// The number of chunks that one staging step uploads, which takes a fraction of a millisecond.
const CHUNKS_PER_STEP: usize = 8;

/// The minimum and maximum corners of a box of whole chunks, in voxels.
type ChunkBounds = Option<[IVec3; 2]>;

/// What [`VolumeTextures::update`] uploaded.
#[derive(Debug, PartialEq)]
pub struct TextureUpdate {
    /// The number of atlas slots that were written, excluding those that were staged.
    pub slot_count: usize,
    /// The minimum and maximum corners, in voxels, of a box outside which the surface is unchanged.
    pub changed_bounds: Option<[Vec3; 2]>,
}

/// The progress of an upload that frames do not show yet.
#[derive(Default)]
struct StagedUpload {
    /// The content hash of the volume that is being uploaded.
    content_hash: Option<u64>,
    /// The chunks that have not been uploaded yet.
    stale_chunks: Vec<StaleChunk>,
    /// The bounding box of the chunks that differ from the shown volume.
    changed_bounds: ChunkBounds,
    /// The new texels of `low_resolution_distances` in `changed_bounds`, from its minimum z up to
    /// `unsampled_bounds`. Frames still read that texture, so they cannot be uploaded in advance.
    samples: Vec<u8>,
    /// The part of `changed_bounds` that is not in `samples` yet.
    unsampled_bounds: ChunkBounds,
    /// Larger atlases that are being filled, if the shown ones had too few free slots.
    atlases: Option<AtlasSet>,
}

/// The GPU textures of one volume.
pub struct VolumeTextures {
    /// The slots of the blocks, including those that have been staged.
    layout: BlockLayout,
    staged: StagedUpload,
    /// For each block, its slot in the atlas of distances and its clearance.
    block_index: RawTexture3D,
    /// For each block, its slot in the atlases of materials.
    material_index: RawTexture3D,
    atlases: AtlasSet,
    /// The distances of the whole volume, at every second or fourth voxel, for ambient occlusion.
    low_resolution_distances: RawTexture3D,
    grid: VoxelGrid,
    /// The content hash of the volume that is shown.
    content_hash: u64,
    /// The minimum and maximum corners of the occupied blocks, in voxels from the first voxel's
    /// center.
    pub occupied_bounds: Option<[Vec3; 2]>,
}

impl VolumeTextures {
    /// Allocates the textures and uploads `volume`. The atlases get `spare_percent` more slots
    /// than it needs.
    pub fn new(
        context: &Context,
        volume: &VoxelVolume,
        spare_percent: usize,
    ) -> Result<Self, GraphicsError> {
        let (mut layout, grid) = (BlockLayout::new(), *volume.grid());
        let chunks = layout.list_stale_chunks(volume);
        let changes = layout.assign_chunks(volume, &chunks, SlotReuse::Deferred);
        let slot_counts =
            layout.get_slot_counts().map(|count| add_spare_slots(count, spare_percent));
        let index_size = IVec3::splat(BLOCKS_PER_AXIS as i32);
        // An axis on which voxels are short is sampled at every fourth voxel, and any other at every
        // second. The spacing is then at most about twice a voxel's longest side.
        let is_short_side =
            (grid.voxel_size * 1.6).cmplt(Vec3::splat(grid.voxel_size.max_element()));
        let low_resolution_size =
            VOLUME_SIZE / IVec3::select(is_short_side, IVec3::splat(4), IVec3::splat(2));
        let mut textures = Self {
            layout,
            staged: StagedUpload::default(),
            block_index: RawTexture3D::new(context, index_size, TexelFormat::RGBA8)?,
            material_index: RawTexture3D::new(context, index_size, TexelFormat::RGBA8)?,
            atlases: AtlasSet::new(context, slot_counts)?,
            low_resolution_distances: RawTexture3D::new(
                context,
                low_resolution_size,
                TexelFormat::R8,
            )?,
            grid,
            content_hash: volume.get_content_hash(),
            occupied_bounds: None,
        };
        textures.atlases.upload_changes(&changes);
        // A new texture has undefined content, so the empty chunks must be written too.
        let bounds = [IVec3::ZERO, IVec3::splat(VOLUME_SIZE)];
        let samples = volume.subsample_distances(VOLUME_SIZE / low_resolution_size, bounds);
        textures.low_resolution_distances.upload_all(&samples);
        textures.upload_index_textures();
        Ok(textures)
    }

    /// Returns whether `volume` is the one that is shown.
    pub fn matches_volume(&self, volume: &VoxelVolume) -> bool {
        self.grid == *volume.grid() && self.content_hash == volume.get_content_hash()
    }

    /// Returns whether `volume` is completely staged, so that [`Self::update`] has little left to do.
    pub fn is_staged(&self, volume: &VoxelVolume) -> bool {
        let StagedUpload { content_hash, stale_chunks, unsampled_bounds, .. } = &self.staged;
        *content_hash == Some(volume.get_content_hash())
            && stale_chunks.is_empty()
            && unsampled_bounds.is_none()
    }

    /// Makes `volume` the one that is being staged. Returns `false` if it already was.
    fn begin_staging(&mut self, volume: &VoxelVolume) -> bool {
        let (staged, hash) = (&mut self.staged, volume.get_content_hash());
        if staged.content_hash.replace(hash) == Some(hash) {
            return false;
        }
        staged.stale_chunks = self.layout.list_stale_chunks(volume);
        let boxes =
            staged.stale_chunks.iter().map(|chunk| [chunk.origin, chunk.origin + BRICK_SIZE]);
        staged.changed_bounds = boxes
            .chain(staged.changed_bounds)
            .reduce(|left, right| [left[0].min(right[0]), left[1].max(right[1])]);
        (staged.samples, staged.unsampled_bounds) = (Vec::new(), staged.changed_bounds);
        true
    }

    /// Runs one step of staging `volume`: it lists the changed chunks, uploads a few of them, or
    /// subsamples one slice of the distances. `volume` must have the same grid as the textures.
    pub fn run_staging_step(
        &mut self,
        context: &Context,
        volume: &VoxelVolume,
    ) -> Result<(), GraphicsError> {
        if self.begin_staging(volume) {
            return Ok(());
        }
        let staged = &mut self.staged;
        if !staged.stale_chunks.is_empty() {
            let first_index = staged.stale_chunks.len().saturating_sub(CHUNKS_PER_STEP);
            let chunks = staged.stale_chunks.split_off(first_index);
            let changes = self.layout.assign_chunks(volume, &chunks, SlotReuse::Deferred);
            let atlases = staged.atlases.as_ref().unwrap_or(&self.atlases);
            let slot_counts = self.layout.get_slot_counts();
            if atlases.can_hold(slot_counts) {
                atlases.upload_changes(&changes);
            } else {
                // WebGL cannot copy these textures, so every chunk is uploaded again.
                let capacities = atlases.get_capacities();
                let slot_counts = [0, 1].map(|atlas_index| match slot_counts[atlas_index] {
                    count if count > capacities[atlas_index] => add_spare_slots(count, 100),
                    _ => capacities[atlas_index],
                });
                staged.atlases = Some(AtlasSet::new(context, slot_counts)?);
                self.layout = BlockLayout::new();
                staged.stale_chunks = self.layout.list_stale_chunks(volume);
            }
        } else if let Some([min, max]) = staged.unsampled_bounds {
            let next_z = min.z + BRICK_SIZE;
            staged.unsampled_bounds = (next_z < max.z).then_some([min.with_z(next_z), max]);
            let stride = VOLUME_SIZE / self.low_resolution_distances.size;
            staged.samples.extend(volume.subsample_distances(stride, [min, max.with_z(next_z)]));
        }
        Ok(())
    }

    /// Shows `volume`, after uploading the chunks that are not staged yet. Returns `None` if it does
    /// not fit these textures, which must then be replaced.
    pub fn update(&mut self, volume: &VoxelVolume) -> Option<TextureUpdate> {
        if self.grid != *volume.grid() {
            return None;
        }
        self.begin_staging(volume);
        let mut staged = std::mem::take(&mut self.staged);
        if let Some(atlases) = staged.atlases {
            self.atlases = atlases;
        }
        let changes = self.layout.assign_chunks(volume, &staged.stale_chunks, SlotReuse::Immediate);
        if !self.atlases.can_hold(self.layout.get_slot_counts()) {
            return None;
        }
        self.atlases.upload_changes(&changes);
        let stride = VOLUME_SIZE / self.low_resolution_distances.size;
        if let Some(bounds) = staged.unsampled_bounds {
            staged.samples.extend(volume.subsample_distances(stride, bounds));
        }
        if let Some([min, max]) = staged.changed_bounds {
            self.low_resolution_distances.upload_box(
                min / stride,
                (max - min) / stride,
                &staged.samples,
            );
        }
        self.upload_index_textures();
        self.content_hash = volume.get_content_hash();
        Some(TextureUpdate {
            slot_count: changes.new_slots.iter().map(Vec::len).sum(),
            changed_bounds: (staged.changed_bounds)
                .map(|[min, max]| [min.as_vec3() - 1.0, max.as_vec3()]),
        })
    }

    /// Makes the index textures and `occupied_bounds` match the layout.
    fn upload_index_textures(&mut self) {
        let BlockLayout { is_inside, allocators: [distances, materials], .. } = &self.layout;
        let occupancy = OccupancyGrid::from_predicate(|index| {
            is_inside[index] || distances.block_slots[index].is_some()
        });
        let encode_slot = |slot: Option<u16>, slot_grid: IVec3| {
            slot.map_or([0; 4], |slot| {
                get_slot_coordinates(slot, slot_grid).extend(0).as_u8vec4().to_array()
            })
        };
        let [distance_grid, material_grid] =
            [&self.atlases.distances, &self.atlases.colors].map(|atlas| atlas.slot_grid);
        let clearances = occupancy.compute_clearances();
        let blocks = distances.block_slots.iter().zip(is_inside).zip(clearances);
        let entries = blocks.map(|((&slot, &is_inside), clearance)| {
            let [x, y, z, _] = encode_slot(slot, distance_grid);
            [x, y, z, if is_inside { INSIDE_MARKER } else { clearance }]
        });
        self.block_index.upload_all(Vec::from_iter(entries).as_flattened());
        let entries = materials.block_slots.iter().map(|&slot| encode_slot(slot, material_grid));
        self.material_index.upload_all(Vec::from_iter(entries).as_flattened());

        // The model's bounds are half a voxel beyond the centers of the outermost voxels.
        let to_position = |coordinate: i32| match coordinate {
            0 | VOLUME_SIZE => coordinate as f32 - 0.5,
            _ => coordinate as f32,
        };
        self.occupied_bounds = occupancy
            .get_occupied_bounds()
            .map(|corners| corners.map(|corner| corner.to_array().map(to_position).into()));
    }

    /// Returns each texture with the name of its sampler uniform.
    fn get_samplers(&self) -> [(&'static str, &RawTexture3D); 6] {
        [
            ("block_index", &self.block_index),
            ("material_index", &self.material_index),
            ("distance_atlas", &self.atlases.distances.texture),
            ("color_atlas", &self.atlases.colors.texture),
            ("metallic_roughness_atlas", &self.atlases.metallic_roughness.texture),
            ("low_resolution_distances", &self.low_resolution_distances),
        ]
    }

    /// Binds the textures that `program` samples, and sets the uniforms that describe them.
    pub fn bind_to_program(&self, program: &Program) {
        for (unit, (name, texture)) in (FIRST_TEXTURE_UNIT..).zip(self.get_samplers()) {
            if program.requires_uniform(name) {
                program.use_uniform(name, unit as i32);
                texture.bind_to_unit(unit);
            }
        }
        let [occupied_min, occupied_max] = self.occupied_bounds.unwrap_or_default();
        let stride = VOLUME_SIZE / self.low_resolution_distances.size;
        for (name, vector) in [
            ("distance_texel_size", self.atlases.distances.texture.size.as_vec3().recip()),
            ("material_slot_size", self.atlases.colors.slot_grid.as_vec3().recip()),
            ("low_resolution_offset", stride.as_vec3() / 2.0),
            ("occupied_min", occupied_min),
            ("occupied_max", occupied_max),
        ] {
            program.use_uniform_if_required(name, three_d::Vec3::from(vector.to_array()));
        }
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use teeter_runner::{SculptureSource, builtin};
    use teeter_sculpt::{SdfModel, SdfPrimitive, SdfShape};

    use super::*;

    #[test]
    fn builtin_sculptures_fit_in_16_mib_of_portable_textures() {
        let headless = crate::HeadlessContext::open().unwrap();
        assert!(builtin::iter_sculptures().count() >= 15);
        for (name, _) in builtin::iter_sculptures() {
            let model = &SculptureSource::load(name).unwrap().sculpture.model;
            let volume = VoxelVolume::from_model(model);
            let textures = VolumeTextures::new(&headless.context, &volume, 0).unwrap();
            let samplers = textures.get_samplers();
            let byte_count: usize =
                samplers.iter().map(|(_, texture)| texture.get_byte_count()).sum();
            println!("{name}: {:.1} MiB", byte_count as f64 / f64::from(1 << 20));
            assert!(
                byte_count <= 16 << 20,
                "{name} has {byte_count} bytes, expected 16 MiB at most"
            );
            assert!(
                samplers.iter().all(|(_, texture)| texture.size.max_element() <= 256),
                "{name}"
            );
        }
    }

    #[test]
    fn edit_uploads_only_changed_blocks() {
        let headless = crate::HeadlessContext::open().unwrap();
        let small_sphere = SdfShape {
            position: [0.8; 3].into(),
            size: [0.05; 3].into(),
            ..SdfShape::new(SdfPrimitive::Sphere)
        };
        let mut model = SdfModel {
            shapes: vec![SdfShape::new(SdfPrimitive::Sphere), small_sphere],
            ..SdfModel::default()
        };
        let mut volume = VoxelVolume::from_model(&model);
        let mut textures = VolumeTextures::new(&headless.context, &volume, 25).unwrap();
        let expected = TextureUpdate { slot_count: 0, changed_bounds: None };
        assert_eq!(textures.update(&volume), Some(expected));
        // The small sphere is under seven voxels wide, so it touches at most eight blocks.
        model.shapes[1].position.x += 0.004;
        volume.update(&model);
        let TextureUpdate { slot_count, changed_bounds } = textures.update(&volume).unwrap();
        assert!((1..=8).contains(&slot_count));
        // Its center is at voxel 230 on each axis.
        let [min, max] = changed_bounds.unwrap();
        assert!(min.min_element() > 190.0 && min.max_element() < 226.0, "{min}");
        assert!(max.min_element() > 234.0, "{max}");
        model.shapes[0].size *= 1.5;
        volume.update(&model);
        assert_eq!(textures.update(&volume), None, "the larger sphere should not fit the atlas");
    }
}
