//! Sphere tracing of several parallel lines at once, with one line in each SIMD lane. A line's
//! result does not depend on the other lines in its batch.

use std::array::from_fn;

use glam::Vec3;

use crate::InstructionSet;
use crate::csg::{CsgOperation, EMPTY_DISTANCE};
use crate::primitive_sdf::{PointBatch, max};

/// The number of lines in a batch. Fewer would not hide the latency of the square roots. More would
/// leave more lanes idle while the line with the most steps finishes.
pub(crate) const LANE_COUNT: usize = 16;
/// The fraction of the signed distance to advance by. It is below 1 because the distance may be
/// overestimated.
const STEP_FRACTION: f32 = 0.5;
/// The number of times that the bracket around a surface is halved.
const BISECTION_COUNT: usize = 10;

type Lanes = [f32; LANE_COUNT];

/// Up to [`LANE_COUNT`] parallel lines. A position on a line is its distance from the line's origin.
pub(crate) struct LineBatch<'a> {
    origins: PointBatch<LANE_COUNT>,
    direction: Vec3,
    /// The CSG operations that can affect the surface on at least one line, each with a mask that
    /// is nonzero in the lanes of the affected lines.
    operations: Vec<(&'a CsgOperation, [u32; LANE_COUNT])>,
    instruction_set: InstructionSet,
}

/// Two positions on a line that have the surface between them.
#[derive(Clone, Copy, Default)]
struct Bracket {
    lower: f32,
    upper: f32,
    is_lower_inside: bool,
}

impl<'a> LineBatch<'a> {
    /// Creates the lines through `origins`, which must not be empty, for a model's `operations`.
    pub fn new(
        operations: impl Iterator<Item = &'a CsgOperation> + Clone,
        origins: &[Vec3],
        direction: Vec3,
    ) -> Self {
        // Unused lanes repeat the last line.
        let origins: [_; LANE_COUNT] = from_fn(|lane| origins[lane.min(origins.len() - 1)]);
        let radii = operations.clone().map(|operation| operation.influence_radius);
        let max_influence_radius = radii.fold(0.0, f32::max);
        let add_mask = |operation: &'a CsgOperation| {
            let (center, radius) = operation.primitive.get_bounding_sphere();
            let mask = origins.map(|origin| {
                let line_distance = (center - origin).cross(direction).length();
                // An intersection, whose `shape_sign` is -1, affects lines at any distance.
                u32::from(
                    operation.shape_sign < 0.0 || line_distance < radius + max_influence_radius,
                )
            });
            (operation.affects_geometry && mask != [0; _]).then_some((operation, mask))
        };
        Self {
            origins: from_fn(|axis| origins.map(|origin| origin[axis])),
            direction,
            operations: operations.filter_map(add_mask).collect(),
            instruction_set: InstructionSet::detect(),
        }
    }

    /// Returns the model's signed distance at one position on each line.
    fn evaluate_distances(&self, positions: &Lanes) -> Lanes {
        self.instruction_set.dispatch(
            #[inline(always)]
            || {
                let (mut points, mut distances) = (self.origins, [EMPTY_DISTANCE; LANE_COUNT]);
                for (coordinates, direction) in points.iter_mut().zip(self.direction.to_array()) {
                    for lane in 0..LANE_COUNT {
                        coordinates[lane] += direction * positions[lane];
                    }
                }
                for (operation, mask) in &self.operations {
                    let mut new_distances = distances;
                    operation.apply(&points, &mut new_distances, &mut []);
                    for lane in 0..LANE_COUNT {
                        let (old, new) = (distances[lane], new_distances[lane]);
                        distances[lane] = if mask[lane] == 0 { old } else { new };
                    }
                }
                distances
            },
        )
    }

    /// Returns the intervals in which each line is inside the model. `ranges` has the positions at
    /// which each line enters and leaves the model's bounds, or `None` if it misses them.
    pub fn find_inside_intervals(
        &self,
        ranges: impl Iterator<Item = Option<[f32; 2]>>,
        min_step: f32,
    ) -> [Vec<[f32; 2]>; LANE_COUNT] {
        let mut brackets = self.find_brackets(ranges, min_step);
        for index in 0..brackets.iter().map(Vec::len).max().unwrap_or(0) {
            let narrowed = self.bisect_brackets(from_fn(|lane| {
                brackets[lane].get(index).copied().unwrap_or_default()
            }));
            for (line_brackets, bracket) in brackets.iter_mut().zip(narrowed) {
                line_brackets.get_mut(index).into_iter().for_each(|slot| *slot = bracket);
            }
        }
        let get_middle = |bracket: Bracket| bracket.lower.midpoint(bracket.upper);
        brackets.map(|line_brackets| {
            line_brackets.as_chunks().0.iter().map(|pair| pair.map(get_middle)).collect()
        })
    }

    /// Steps along each line, and returns the steps that cross the surface.
    fn find_brackets(
        &self,
        ranges: impl Iterator<Item = Option<[f32; 2]>>,
        min_step: f32,
    ) -> [Vec<Bracket>; LANE_COUNT] {
        // A lane without a range keeps `position == end == 0`, so it never advances.
        let [mut positions, mut ends, mut min_steps] = [[0.0; LANE_COUNT]; 3];
        for (lane, range) in ranges.enumerate() {
            if let Some([near, far]) = range {
                // Far from the origin, a step must be large enough to change an `f32` position.
                min_steps[lane] = min_step.max(near.abs().max(far.abs()) * 1e-6);
                (positions[lane], ends[lane]) = (near - min_steps[lane], far + min_steps[lane]);
            }
        }
        let mut brackets: [Vec<Bracket>; LANE_COUNT] = from_fn(|_| Vec::new());
        let mut distances = self.evaluate_distances(&positions);
        while (0..LANE_COUNT).any(|lane| positions[lane] < ends[lane]) {
            let next_positions = from_fn(|lane| {
                let step = max(distances[lane].abs() * STEP_FRACTION, min_steps[lane]);
                positions[lane] + if positions[lane] < ends[lane] { step } else { 0.0 }
            });
            let next_distances = self.evaluate_distances(&next_positions);
            for lane in 0..LANE_COUNT {
                let is_lower_inside = distances[lane] < 0.0;
                if is_lower_inside != (next_distances[lane] < 0.0) {
                    let (lower, upper) = (positions[lane], next_positions[lane]);
                    brackets[lane].push(Bracket { lower, upper, is_lower_inside });
                }
            }
            (positions, distances) = (next_positions, next_distances);
        }
        brackets
    }

    /// Narrows one bracket on each line by bisection.
    fn bisect_brackets(&self, mut brackets: [Bracket; LANE_COUNT]) -> [Bracket; LANE_COUNT] {
        for _ in 0..BISECTION_COUNT {
            let middles = brackets.map(|bracket| bracket.lower.midpoint(bracket.upper));
            let distances = self.evaluate_distances(&middles);
            for (lane, bracket) in brackets.iter_mut().enumerate() {
                if (distances[lane] < 0.0) == bracket.is_lower_inside {
                    bracket.lower = middles[lane];
                } else {
                    bracket.upper = middles[lane];
                }
            }
        }
        brackets
    }
}
