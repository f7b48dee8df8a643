//! Sculpture instances: a baked voxel volume, its transform and its meshes.

use std::cell::RefCell;
use std::sync::Arc;

use glam::Affine3A;
use teeter_core::Sculpture;
use teeter_core::view::DrawItemId;
use teeter_sculpt::{SdfModel, VolumeBaker, VoxelGrid, VoxelVolume};
use xxhash_rust::xxh3::xxh3_64;

use super::surface::SculptureSurface;
use crate::frame::VolumeInstance;
use crate::style::Style;

/// Capacity of each LRU cache that keeps baked volumes between scenes.
const MAX_CACHED_VOLUMES: usize = 16;
/// The minimum side of a mutable sculpture's voxels, in meters of world space.
const MIN_MUTABLE_VOXEL_SIZE: f32 = 0.04;
/// The maximum number of voxels within the bounds of a mutable sculpture, whose shape changes
/// during play. It limits the cost of rebaking all of them.
const MAX_MUTABLE_VOXEL_COUNT: u32 = 1 << 21;

/// A baked sculpture with a world transform.
pub(crate) struct SculptureInstance {
    pub(super) volume_instance: VolumeInstance,
    pub(super) style: Style,
    pub(super) surface: SculptureSurface,
}

fn get_or_bake_volume(sculpture: &Sculpture, grid: VoxelGrid) -> Arc<VoxelVolume> {
    type Cache = Vec<([u64; 2], Arc<VoxelVolume>)>;
    thread_local! {
        /// The caches of immutable and of mutable sculptures. Each is ordered from least to most
        /// recently used.
        static CACHES: RefCell<[Cache; 2]> = RefCell::default();
    }
    let key = [sculpture.source_hash, sculpture.revision];
    CACHES.with_borrow_mut(|caches| {
        let cache = &mut caches[usize::from(sculpture.is_mutable)];
        let cached_volume = cache
            .iter()
            .position(|(cached_key, volume)| *cached_key == key && *volume.grid() == grid)
            .map(|index| cache.remove(index).1);
        let volume = cached_volume.unwrap_or_else(|| {
            let mut volume = VoxelVolume::empty(grid);
            VolumeBaker::new(&sculpture.model, grid).bake(&mut volume);
            Arc::new(volume)
        });
        cache.drain(..cache.len().saturating_sub(MAX_CACHED_VOLUMES - 1));
        cache.push((key, volume.clone()));
        volume
    })
}

impl SculptureInstance {
    /// Creates the instance of `sculpture` for the draw item `item_id`. The scale of `transform`
    /// must be uniform.
    pub fn new(
        item_id: DrawItemId,
        sculpture: &Sculpture,
        transform: Affine3A,
        style: Style,
    ) -> Self {
        let Sculpture { ref model, source_hash, is_mutable, .. } = *sculpture;
        let (id, grid) = if is_mutable {
            let key = [source_hash, item_id.owner, item_id.part.into()].map(u64::to_le_bytes);
            let min_voxel_size = MIN_MUTABLE_VOXEL_SIZE / transform.x_axis.length();
            let grid = VoxelGrid::with_cubic_voxels(model, min_voxel_size, MAX_MUTABLE_VOXEL_COUNT);
            (xxh3_64(key.as_flattened()), grid)
        } else {
            (source_hash, VoxelGrid::from_model(model))
        };
        let volume = get_or_bake_volume(sculpture, grid);
        let volume_instance = VolumeInstance { id, is_mutable, volume, transform, pending: None };
        let surface = SculptureSurface::get_shared(&volume_instance, style);
        Self { volume_instance, style, surface }
    }

    /// Creates an instance with an empty volume over the bounds of `model`, for
    /// [`Self::update_model`] to fill.
    pub fn new_empty(model: &SdfModel, style: Style) -> Self {
        let volume = Arc::new(VoxelVolume::empty(VoxelGrid::from_model(model)));
        let volume_instance = VolumeInstance {
            id: 0,
            is_mutable: false,
            volume,
            transform: Affine3A::IDENTITY,
            pending: None,
        };
        let surface = SculptureSurface::new(&volume_instance, style, None);
        Self { volume_instance, style, surface }
    }

    /// Rebakes the volume for `model`, and keeps the meshes of unchanged regions.
    pub fn update_model(&mut self, model: &SdfModel, transform: Affine3A) {
        Arc::make_mut(&mut self.volume_instance.volume).update(model);
        self.volume_instance.transform = transform;
        self.surface =
            SculptureSurface::new(&self.volume_instance, self.style, Some(&self.surface));
    }

    /// Returns the volume to ray march for [`Style::Diorama`], or `None` for
    /// [`Style::PictureBook`].
    pub fn get_ray_marched_volume(&self) -> Option<VolumeInstance> {
        (self.style == Style::Diorama).then(|| self.volume_instance.clone())
    }

    /// Returns the volume with its transform, and the meshes of that volume.
    pub fn get_surface(&self) -> (&VolumeInstance, &SculptureSurface) {
        (&self.volume_instance, &self.surface)
    }
}
