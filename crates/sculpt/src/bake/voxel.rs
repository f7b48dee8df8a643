//! The distance and material stored at one grid point, and in one cell of grid points.

use super::BAND_VOXELS;

/// The magnitude of [`Voxel::distance`] below which materials are exact. It is 1.75 voxels, which
/// includes all eight corners of a cube of voxels that the surface intersects.
pub(crate) const MATERIAL_BAND: u16 = (1.75 / BAND_VOXELS * i16::MAX as f32) as u16;

/// The sample at one grid point. The material is exact within 1.75 voxels of the surface. In the
/// rest of the narrow band it may come from a nearby voxel, and outside the band it is undefined.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Voxel {
    /// The quantized signed distance, negative inside. [`i16::MAX`] represents the band width or
    /// more.
    pub distance: i16,
    /// The sRGB color.
    pub color: [u8; 3],
    /// The metalness from 0 to 255, quantized to 8 levels.
    pub metallic: u8,
    /// The roughness from 0 to 255, quantized to 32 levels.
    pub roughness: u8,
}

impl Voxel {
    /// Returns the distance as a fraction of the band width, from -1 to 1.
    pub fn get_normalized_distance(self) -> f32 {
        f32::from(self.distance) / f32::from(i16::MAX)
    }
}

/// A voxel's material. Starting from the lowest bit, it has 8 bits each of red, green and blue, 5
/// bits of roughness and 3 bits of metalness.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PackedMaterial(pub u32);

impl PackedMaterial {
    /// The maximum value and the lowest bit of red, green, blue, metallic and roughness.
    pub(super) const CHANNELS: [(u16, u32); 5] = [(255, 0), (255, 8), (255, 16), (7, 29), (31, 24)];

    /// Returns red, green, blue, metallic and roughness, each from 0 to 255.
    #[inline]
    pub fn unpack(self) -> [u8; 5] {
        let [red, green, blue, metallic_roughness] = self.0.to_le_bytes();
        let expand_to_byte = |value: u8, max_value: u16| (u16::from(value) * 255 / max_value) as u8;
        let (metallic, roughness) = (metallic_roughness >> 5, metallic_roughness & 31);
        [red, green, blue, expand_to_byte(metallic, 7), expand_to_byte(roughness, 31)]
    }
}

/// The 4³ voxels of a cell, with x varying fastest and z slowest.
#[derive(Clone, Copy, Debug)]
pub struct VoxelCell<'a> {
    /// See [`Voxel::distance`].
    pub distances: &'a [i16; 64],
    /// One material for each voxel, or a single one that all voxels share.
    pub materials: &'a [PackedMaterial],
}

impl VoxelCell<'_> {
    pub(super) const OUTSIDE: Self =
        Self { distances: &[i16::MAX; 64], materials: &[PackedMaterial(0)] };
    pub(super) const INSIDE: Self = Self { distances: &[-i16::MAX; 64], ..Self::OUTSIDE };

    /// Returns whether any voxel is within [`MATERIAL_BAND`].
    #[inline]
    pub(crate) fn is_near_surface(&self) -> bool {
        let magnitudes = self.distances.iter().map(|distance| distance.abs());
        magnitudes.fold(i16::MAX, i16::min) < MATERIAL_BAND as i16
    }

    /// Returns the material that all voxels share, or `None` if each has its own.
    #[inline]
    pub fn get_uniform_material(&self) -> Option<PackedMaterial> {
        (self.materials.len() == 1).then(|| self.materials[0])
    }

    /// Returns the material of the voxel at `index`, from 0 to 63.
    #[inline]
    pub fn get_material(&self, index: usize) -> PackedMaterial {
        self.materials[index.min(self.materials.len() - 1)]
    }

    #[inline]
    pub(super) fn get_voxel(&self, index: usize) -> Voxel {
        let [red, green, blue, metallic, roughness] = self.get_material(index).unpack();
        Voxel { distance: self.distances[index], color: [red, green, blue], metallic, roughness }
    }
}
