//! A dense copy of the signed distances in and around one brick (16³ voxels, in cells of 4³), for
//! fast random access.

use glam::{IVec3, Vec3};

use crate::{BRICK_SIZE, CELL_SIZE, VOLUME_SIZE, VoxelVolume};

/// The number of voxels along each axis: a brick, with one cell of padding on each side.
const PADDED_SIZE: i32 = BRICK_SIZE + 2 * CELL_SIZE;

/// Quantized distances, addressed by coordinates relative to the brick's minimum voxel.
pub(crate) struct PaddedBrick(Vec<i16>);

#[inline]
fn to_linear_index(coordinates: IVec3) -> usize {
    (coordinates + CELL_SIZE).dot(IVec3::new(1, PADDED_SIZE, PADDED_SIZE * PADDED_SIZE)) as usize
}

/// Returns the coordinates of element `index` of a cube that is `size` wide, with x varying fastest.
#[inline]
pub(crate) fn get_cube_offset(index: usize, size: usize) -> IVec3 {
    IVec3::new((index % size) as i32, (index / size % size) as i32, (index / size / size) as i32)
}

/// Iterates over the `size`³ coordinates of a cube, with x varying fastest.
#[inline]
pub(crate) fn iter_cube_coordinates(size: i32) -> impl Iterator<Item = IVec3> {
    (0..size.pow(3) as usize).map(move |index| get_cube_offset(index, size as usize))
}

/// Returns the distances of the cell at `cell_origin`, which is outside the volume. Each is at least
/// the distance to the bounds, so that the surface is closed where the bounds clip the model.
fn extrapolate_cell(volume: &VoxelVolume, cell_origin: IVec3) -> [i16; 64] {
    let nearest_cell =
        volume.get_cell(cell_origin.clamp(IVec3::ZERO, IVec3::splat(VOLUME_SIZE - 1)));
    if *nearest_cell.distances == [i16::MAX; 64] {
        return [i16::MAX; 64];
    }
    let grid = volume.grid();
    // For each axis and offset, the offset of the nearest voxel and the distance to the bounds.
    let [along_x, along_y, along_z] = [0, 1, 2].map(|axis| {
        [0, 1, 2, 3].map(|offset| {
            let coordinate = cell_origin[axis] + offset;
            let clamped = coordinate.clamp(0, VOLUME_SIZE - 1);
            let distance = ((coordinate - clamped).abs() as f32 - 0.5) * grid.voxel_size[axis];
            (clamped as usize % 4, (distance / grid.get_band_width() * f32::from(i16::MAX)) as i16)
        })
    });
    std::array::from_fn(|index| {
        let (x, y, z) = (along_x[index % 4], along_y[index / 4 % 4], along_z[index / 16]);
        nearest_cell.distances[x.0 + y.0 * 4 + z.0 * 16].max(x.1).max(y.1).max(z.1)
    })
}

/// Returns the distances of the cell at `cell_origin`, which may be outside the volume.
#[inline]
pub(crate) fn get_extended_distances(volume: &VoxelVolume, cell_origin: IVec3) -> [i16; 64] {
    if cell_origin.min_element() < 0 || cell_origin.max_element() >= VOLUME_SIZE {
        extrapolate_cell(volume, cell_origin)
    } else {
        *volume.get_cell(cell_origin).distances
    }
}

impl PaddedBrick {
    pub fn from_volume(volume: &VoxelVolume, brick_origin: IVec3) -> Self {
        let mut padded_distances = vec![0; PADDED_SIZE.pow(3) as usize];
        for cell_offset in
            iter_cube_coordinates(PADDED_SIZE / CELL_SIZE).map(|cell| (cell - 1) * CELL_SIZE)
        {
            let distances = get_extended_distances(volume, brick_origin + cell_offset);
            const SIZE: usize = PADDED_SIZE as usize;
            // The slice ends with the cell's last row, at y = 3 and z = 3, which has 4 voxels.
            let destination =
                &mut padded_distances[to_linear_index(cell_offset)..][..3 * (SIZE + 1) * SIZE + 4];
            for (row, distances) in distances.as_chunks::<4>().0.iter().enumerate() {
                destination[(row % 4 + row / 4 * SIZE) * SIZE..][..4].copy_from_slice(distances);
            }
        }
        Self(padded_distances)
    }

    pub fn get_distance(&self, coordinates: IVec3) -> i16 {
        self.0[to_linear_index(coordinates)]
    }

    pub fn estimate_gradient(&self, coordinates: IVec3) -> Vec3 {
        let compute_central_difference = |axis: IVec3| {
            f32::from(self.get_distance(coordinates + axis))
                - f32::from(self.get_distance(coordinates - axis))
        };
        Vec3::new(
            compute_central_difference(IVec3::X),
            compute_central_difference(IVec3::Y),
            compute_central_difference(IVec3::Z),
        )
    }

    /// Calls `visit` for each cube of `stride` voxels that the surface intersects. Its arguments
    /// are the cube's coordinates, in units of `stride`, and a mask of the corners that are inside.
    pub fn for_each_surface_cube(&self, stride: IVec3, mut visit: impl FnMut(IVec3, usize)) {
        let cube_counts = BRICK_SIZE / stride;
        // Bit x of `inside_rows[z][y]` is set if that sample is inside the model, so a whole row of
        // cubes is tested with a few bitwise operations.
        let mut inside_rows = [[0_u32; BRICK_SIZE as usize + 1]; BRICK_SIZE as usize + 1];
        for (z, y) in (0..=cube_counts.z).flat_map(|z| (0..=cube_counts.y).map(move |y| (z, y))) {
            let row = self.0[to_linear_index(IVec3::new(0, y, z) * stride)..]
                [..=BRICK_SIZE as usize]
                .iter();
            let samples = row.step_by(stride.x as usize).rev();
            inside_rows[z as usize][y as usize] =
                samples.fold(0, |bits, &distance| bits << 1 | u32::from(distance < 0));
        }
        for (z, y) in (0..cube_counts.z as usize)
            .flat_map(|z| (0..cube_counts.y as usize).map(move |y| (z, y)))
        {
            let corner_rows = [
                inside_rows[z][y],
                inside_rows[z][y + 1],
                inside_rows[z + 1][y],
                inside_rows[z + 1][y + 1],
            ];
            let (any_inside, all_inside) =
                corner_rows.iter().fold((0, !0), |(any_inside, all_inside), row| {
                    (any_inside | row, all_inside & row)
                });
            let mut intersected_mask = (any_inside | any_inside >> 1)
                & !(all_inside & all_inside >> 1)
                & ((1 << cube_counts.x) - 1);
            while intersected_mask != 0 {
                let x = intersected_mask.trailing_zeros();
                let corner_mask =
                    corner_rows.iter().rev().fold(0, |bits, row| bits << 2 | row >> x & 3);
                visit(IVec3::new(x as i32, y as i32, z as i32), corner_mask as usize);
                intersected_mask &= intersected_mask - 1;
            }
        }
    }
}
