//! The voxel grid's dimensions, and its mapping to model space.

use glam::{IVec3, Vec3};

use crate::SdfModel;

/// The number of voxels along each axis of a volume.
pub const VOLUME_SIZE: i32 = 256;
/// The number of voxels along each axis of a brick, the unit of change tracking.
pub const BRICK_SIZE: i32 = 16;
/// The number of voxels along each axis of a cell, the unit of sparse storage.
pub const CELL_SIZE: i32 = 4;
/// The extent of the narrow band: distances are stored up to this far from the surface, in
/// multiples of a voxel's longest side.
pub const BAND_VOXELS: f32 = 4.0;

/// A box that contains a model's bounds, divided into [`VOLUME_SIZE`] voxels along each axis.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct VoxelGrid {
    /// The minimum corner, in model space.
    pub origin: Vec3,
    /// The size of a voxel, in meters. Each voxel is sampled at its center.
    pub voxel_size: Vec3,
}

impl VoxelGrid {
    /// Creates the grid that covers the bounds of `model`.
    pub fn from_model(model: &SdfModel) -> Self {
        let [min_corner, max_corner] = model.bounds;
        Self {
            origin: min_corner.as_vec3(),
            voxel_size: ((max_corner - min_corner) / f64::from(VOLUME_SIZE)).as_vec3(),
        }
    }

    /// Creates the finest grid of cubic voxels that covers the bounds of `model` with at most about
    /// `max_voxel_count` voxels, whose sides are at least `min_voxel_size` meters. The rest of the
    /// grid stays empty.
    pub fn with_cubic_voxels(model: &SdfModel, min_voxel_size: f32, max_voxel_count: u32) -> Self {
        let grid = Self::from_model(model);
        let side = libm::cbrtf(grid.get_size().element_product() / max_voxel_count as f32);
        let side = side.max(min_voxel_size).max(grid.voxel_size.max_element());
        // If the grid has voxels to spare, the model is offset so that the first brick on each axis
        // stays empty, because meshing is slower at the edge of the volume.
        let spare_voxels = (VOLUME_SIZE as f32 - grid.get_size() / side).floor();
        let margin = spare_voxels.clamp(Vec3::ZERO, Vec3::splat(BRICK_SIZE as f32 + BAND_VOXELS));
        Self { origin: grid.origin - margin * side, voxel_size: Vec3::splat(side) }
    }

    /// Returns the size of the entire grid, in meters.
    pub fn get_size(&self) -> Vec3 {
        self.voxel_size * VOLUME_SIZE as f32
    }

    /// Returns the distance from the surface up to which distances are stored, in meters.
    pub fn get_band_width(&self) -> f32 {
        BAND_VOXELS * self.voxel_size.max_element()
    }

    /// Returns the center of the voxel at `coordinates`, in model space.
    pub fn get_voxel_center(&self, coordinates: IVec3) -> Vec3 {
        self.origin + (coordinates.as_vec3() + 0.5) * self.voxel_size
    }

    /// Returns the parameters `t` at which the line `origin + direction * t` enters and exits the
    /// grid's bounds, or `None` if it misses them.
    pub fn intersect_line(&self, origin: Vec3, direction: Vec3) -> Option<[f32; 2]> {
        let (mut near, mut far) = (f32::MIN, f32::MAX);
        for axis in 0..3 {
            let [to_min, to_max] = [self.origin, self.origin + self.get_size()]
                .map(|corner| corner[axis] - origin[axis]);
            if direction[axis].abs() > 1e-9 {
                let [t_at_min, t_at_max] = [to_min, to_max].map(|offset| offset / direction[axis]);
                (near, far) = (near.max(t_at_min.min(t_at_max)), far.min(t_at_min.max(t_at_max)));
            } else if to_min > 0.0 || to_max < 0.0 {
                return None;
            }
        }
        (near < far).then_some([near, far])
    }
}
