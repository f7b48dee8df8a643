//! Evaluates a model's signed distance and material at any point, directly from its shapes and
//! without baking.

use glam::Vec3;

use crate::csg::{CsgOperation, DEFAULT_MATERIAL, EMPTY_DISTANCE};
use crate::line_batch::{LANE_COUNT, LineBatch};
use crate::{SdfModel, VoxelGrid};

/// The signed distance function of a model. Results are bit-identical on every machine, so a
/// deterministic simulation can use it for collision.
#[derive(Clone, Debug)]
pub struct DistanceField {
    /// Each operation with the index of its shape in the model. The last operation clips to the
    /// model's bounds and has no index.
    operations: Vec<(Option<usize>, CsgOperation)>,
    grid: VoxelGrid,
}

fn to_single_lane(point: Vec3) -> [[f32; 1]; 3] {
    point.to_array().map(|coordinate| [coordinate])
}

impl DistanceField {
    /// Creates the field of the shapes in `model` that are not hidden.
    pub fn from_model(model: &SdfModel) -> Self {
        let grid = VoxelGrid::from_model(model);
        let operations = CsgOperation::iter_visible(model, grid)
            .map(|(index, operation)| (Some(index), operation))
            .chain([(None, CsgOperation::clip_to_bounds(model, grid))]);
        Self { operations: operations.collect(), grid }
    }

    /// Returns the signed distance at `point` in meters, negative inside. Inside an elliptical
    /// shape the magnitude may be overestimated, by up to the shape's aspect ratio.
    pub fn evaluate_distance(&self, point: Vec3) -> f32 {
        let mut distance = [EMPTY_DISTANCE];
        for (_, operation) in
            self.operations.iter().filter(|(_, operation)| operation.affects_geometry)
        {
            operation.apply(&to_single_lane(point), &mut distance, &mut []);
        }
        distance[0]
    }

    /// Returns red, green, blue, metallic and roughness at `point`, each from 0 to 255.
    pub fn evaluate_material(&self, point: Vec3) -> [f32; 5] {
        let (mut distance, mut material) =
            ([EMPTY_DISTANCE], DEFAULT_MATERIAL.map(|channel| [channel]));
        self.operations.iter().for_each(|(_, operation)| {
            operation.apply(&to_single_lane(point), &mut distance, &mut material)
        });
        material.map(|[channel]| channel)
    }

    /// Returns the surface normal at `point` by central differences. The result has unit length
    /// even where the gradient is undefined, such as on an axis or an apex.
    pub fn estimate_normal(&self, point: Vec3) -> Vec3 {
        let compute_central_difference = |axis: Vec3| {
            let offset = axis * self.grid.voxel_size.min_element() / 4.0;
            self.evaluate_distance(point + offset) - self.evaluate_distance(point - offset)
        };
        Vec3::from(Vec3::AXES.map(compute_central_difference)).normalize_or(Vec3::Y)
    }

    /// Returns, for the line through each of `origins`, the `[entry, exit]` intervals in which it is
    /// inside the model. They are in ascending order, and in meters from that origin. `direction`
    /// must have unit length. Intervals and gaps shorter than `min_step` may be missed.
    pub fn find_inside_intervals(
        &self,
        origins: &[Vec3],
        direction: Vec3,
        min_step: f32,
    ) -> Vec<Vec<[f32; 2]>> {
        let operations = self.operations.iter().map(|(_, operation)| operation);
        let batches = origins.chunks(LANE_COUNT).flat_map(|origins| {
            let batch = LineBatch::new(operations.clone(), origins, direction);
            let ranges = origins.iter().map(|&origin| self.grid.intersect_line(origin, direction));
            batch.find_inside_intervals(ranges, min_step).into_iter().take(origins.len())
        });
        batches.collect()
    }

    /// Returns the first point at which a ray enters the model.
    pub fn cast_ray(&self, origin: Vec3, direction: Vec3) -> Option<Vec3> {
        let intervals = self.find_inside_intervals(
            &[origin],
            direction,
            self.grid.voxel_size.min_element() / 2.0,
        );
        let hit_distance =
            intervals.into_iter().flatten().map(|[entry, _]| entry).find(|&entry| entry > 0.0)?;
        Some(origin + direction * hit_distance)
    }

    /// Returns the index of the shape that the surface point `point` belongs to: the last
    /// material-only shape that covers it, or else the shape whose surface is nearest.
    pub fn find_shape_index(&self, point: Vec3) -> Option<usize> {
        let mut nearest = (EMPTY_DISTANCE, None);
        for (index, operation) in self.operations.iter().filter(|(index, _)| index.is_some()) {
            let [distance] = operation.primitive.evaluate_distances(&to_single_lane(point));
            let distance = match operation.affects_geometry {
                true => distance.abs(),
                false if operation.shape_sign * distance < 0.0 => 0.0,
                false => continue,
            };
            if distance <= nearest.0 {
                nearest = (distance, *index);
            }
        }
        nearest.1
    }
}
