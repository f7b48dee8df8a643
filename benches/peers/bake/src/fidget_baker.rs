//! A narrow-band bake with fidget's JIT evaluators, which follows fidget's own voxel renderer.

use fidget::eval::Function;
use fidget::jit::{JitFunction, JitShape};
use fidget::render::RenderHandle;
use fidget::shape::{ShapeBulkEval, ShapeTracingEval};
use fidget::types::Interval;
use glam::IVec3;
use teeter_sculpt::{SdfModel, VOLUME_SIZE, VoxelGrid};

use crate::expression::build_model_tree;

/// Returns every coordinate of a cubic grid with `count` cells per side.
pub fn iter_coordinates(count: i32) -> impl Iterator<Item = IVec3> {
    (0..count.pow(3))
        .map(move |index| IVec3::new(index % count, index / count % count, index / count / count))
}

/// How fidget divides the volume.
#[derive(Clone, Copy, Debug)]
pub struct Subdivision {
    /// The tile size at each depth, in voxels. The last must be 8.
    pub tile_sizes: &'static [i32],
    /// Tiles smaller than this use their parent's expression, which saves compiling their own.
    pub min_simplified_size: i32,
}

/// Fidget's evaluators, its pools of storage and the output. All are reused between bakes.
pub struct FidgetBaker {
    grid: VoxelGrid,
    interval: ShapeTracingEval<<JitFunction as Function>::IntervalEval>,
    bulk: ShapeBulkEval<<JitFunction as Function>::FloatSliceEval>,
    workspace: <JitFunction as Function>::Workspace,
    shape_pool: Vec<<JitFunction as Function>::Storage>,
    tape_pool: Vec<<JitFunction as Function>::TapeStorage>,
    /// The quantized distances of each 8³ tile that intersects the narrow band.
    tiles: Vec<[i16; 512]>,
    /// The number of tiles of 8³ voxels that are entirely inside the model.
    inside_tile_count: usize,
}

impl FidgetBaker {
    pub fn new() -> Self {
        Self {
            grid: VoxelGrid::from_model(&SdfModel::default()),
            interval: JitShape::new_interval_eval(),
            bulk: JitShape::new_float_slice_eval(),
            workspace: Default::default(),
            shape_pool: Vec::new(),
            tape_pool: Vec::new(),
            tiles: Vec::new(),
            inside_tile_count: 0,
        }
    }

    pub fn bake_model(&mut self, model: &SdfModel, subdivision: Subdivision) {
        (self.grid, self.inside_tile_count) = (VoxelGrid::from_model(model), 0);
        self.tiles.clear();
        let mut handle = RenderHandle::new(JitShape::from(build_model_tree(model)));
        let tile_size = subdivision.tile_sizes[0];
        for tile in iter_coordinates(VOLUME_SIZE / tile_size) {
            self.bake_tile(&mut handle, tile * tile_size, subdivision);
        }
        handle.recycle(&mut self.shape_pool, &mut self.tape_pool);
    }

    pub fn count_inside_voxels(&self) -> usize {
        self.inside_tile_count * 512
            + self.tiles.iter().flatten().filter(|distance| **distance < 0).count()
    }

    /// Skips the tile at `corner` if it lies outside the narrow band. Any other tile is subdivided
    /// or, at the last depth of `subdivision`, has its voxels evaluated.
    fn bake_tile(
        &mut self,
        handle: &mut RenderHandle<JitFunction>,
        corner: IVec3,
        subdivision: Subdivision,
    ) {
        let Subdivision { tile_sizes, min_simplified_size } = subdivision;
        let (tile_size, band_width) = (tile_sizes[0], self.grid.get_band_width());
        let [min_center, max_center] = [corner, corner + tile_size - 1]
            .map(|coordinate| self.grid.get_voxel_center(coordinate));
        let [x, y, z] = [0, 1, 2].map(|axis| Interval::new(min_center[axis], max_center[axis]));
        let (range, trace) = self
            .interval
            .eval(handle.i_tape(&mut self.tape_pool), x, y, z)
            .expect("the expression should depend only on x, y and z");
        if range.lower() >= band_width || range.upper() <= -band_width {
            self.inside_tile_count +=
                usize::from(range.upper() < 0.0) * (tile_size / 8).pow(3) as usize;
            return;
        }
        let handle = match trace.filter(|_| tile_size >= min_simplified_size) {
            Some(trace) => handle.simplify(
                trace,
                &mut self.workspace,
                &mut self.shape_pool,
                &mut self.tape_pool,
            ),
            None => handle,
        };
        if let Some(&child_size) = tile_sizes.get(1) {
            let subdivision = Subdivision { tile_sizes: &tile_sizes[1..], ..subdivision };
            for offset in iter_coordinates(tile_size / child_size) {
                self.bake_tile(handle, corner + offset * child_size, subdivision);
            }
            return;
        }
        let mut points = [[0.0; 512]; 3];
        for (axis, coordinates) in points.iter_mut().enumerate() {
            let (start, step) = (min_center[axis], self.grid.voxel_size[axis]);
            for (voxel_index, coordinate) in (0_i32..).zip(coordinates) {
                *coordinate = start + (voxel_index >> (3 * axis) & 7) as f32 * step;
            }
        }
        let [x, y, z] = &points;
        let distances = self
            .bulk
            .eval(handle.f_tape(&mut self.tape_pool), x, y, z)
            .expect("the expression should depend only on x, y and z");
        // Adding 1.5 * 2^23 leaves the rounded integer in the low mantissa bits. Teeter quantizes
        // in the same way, because it is faster than a saturating cast.
        let (scale, mut tile) = (32767.0 / band_width, [0; 512]);
        for (quantized, distance) in tile.iter_mut().zip(distances) {
            *quantized =
                ((distance * scale).clamp(-32767.0, 32767.0) + 12_582_912.0).to_bits() as i16;
        }
        self.tiles.push(tile);
    }
}
