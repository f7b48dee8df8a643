//! Brings a mutable sculpture's volume and meshes up to date, in short steps that can be spread over
//! several frames. It works on a copy, so a frame never shows a partly changed sculpture.

use std::sync::Arc;

use teeter_core::Sculpture;
use teeter_sculpt::{VolumeBaker, VoxelVolume};

use super::instance::SculptureInstance;
use super::surface::SculptureSurface;
use crate::frame::VolumeInstance;

/// The number of cells, of 4³ voxels, that each thread bakes in a step. That takes about as long as
/// meshing one region.
const CELLS_PER_STEP: usize = 512;

pub(super) struct SculptureRebuild {
    /// The [`Sculpture::revision`] that is being built.
    pub revision: u64,
    baker: VolumeBaker,
    volume_instance: VolumeInstance,
    /// The new meshes, or `None` until the volume has been baked.
    surface: Option<SculptureSurface>,
    is_complete: bool,
}

impl SculptureRebuild {
    /// Starts to rebuild `instance` from the current model of `sculpture`.
    pub fn new(instance: &SculptureInstance, sculpture: &Sculpture) -> Self {
        let volume_instance = instance.volume_instance.clone();
        let baker = VolumeBaker::new(&sculpture.model, *volume_instance.volume.grid());
        let revision = sculpture.revision;
        Self { revision, baker, volume_instance, surface: None, is_complete: false }
    }

    /// Runs the next step. The first steps bake cells, one step then divides the volume into
    /// regions, and each remaining step meshes one region on each thread.
    pub fn run_step(&mut self, instance: &SculptureInstance) {
        let volume = &mut self.volume_instance.volume;
        if let Some(surface) = &self.surface {
            self.is_complete =
                surface.build_unsimplified_meshes(volume, rayon::current_num_threads());
        } else if self.baker.is_baked(volume) {
            let previous = Some(&instance.surface);
            self.surface =
                Some(SculptureSurface::new(&self.volume_instance, instance.style, previous));
        } else {
            self.baker.bake_step(Arc::make_mut(volume), CELLS_PER_STEP);
        }
    }

    /// Returns the new volume, or `None` if the rebuild is incomplete.
    pub fn get_completed_volume(&self) -> Option<&Arc<VoxelVolume>> {
        self.is_complete.then_some(&self.volume_instance.volume)
    }

    /// Replaces the volume and the meshes of `instance`. The rebuild must be complete.
    pub fn apply(self, instance: &mut SculptureInstance) {
        instance.surface = self.surface.expect("a complete rebuild has a surface");
        instance.volume_instance.volume = self.volume_instance.volume;
    }
}
