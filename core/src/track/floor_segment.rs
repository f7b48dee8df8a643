//! A track's floor as a 2D profile of height against distance. A `distance` here is horizontal:
//! measured along the track as seen from above. All lengths are in meters.

use glam::DVec2;

use crate::math::{inverse_lerp, lerp};

/// A straight segment of floor, with the distance and height of each end.
#[derive(Clone, Copy, Debug)]
pub(crate) struct FloorSegment {
    pub distances: [f64; 2],
    pub heights: [f64; 2],
    /// The cosine and sine of the slope.
    pub slope: DVec2,
}

impl FloorSegment {
    pub fn new(distances: [f64; 2], heights: [f64; 2]) -> Self {
        let direction = DVec2::new(distances[1] - distances[0], heights[1] - heights[0]);
        Self { distances, heights, slope: direction.normalize_or(DVec2::X) }
    }

    #[inline]
    pub fn get_height_at(&self, distance: f64) -> f64 {
        lerp(self.heights, inverse_lerp(self.distances, distance))
    }

    /// Returns an upper bound on the segment's height, padded for the rounding error of clipping.
    #[inline]
    pub fn get_height_bound(&self) -> f64 {
        const ROUNDING_TOLERANCE: f64 = 1e-9;
        let [start, end] = self.heights;
        (if start > end { start } else { end }) + ROUNDING_TOLERANCE
    }

    /// Returns the part of the segment between the distances `from` and `to`, if any.
    pub fn clip_to_range(&self, from: f64, to: f64) -> Option<Self> {
        let distances = [self.distances[0].max(from), self.distances[1].min(to)];
        (distances[0] < distances[1]).then(|| Self {
            distances,
            heights: distances.map(|distance| self.get_height_at(distance)),
            ..*self
        })
    }

    /// Returns how far from `distance`, in `direction`, the segment first exceeds `height`.
    pub fn find_distance_to_height(
        &self,
        distance: f64,
        direction: f64,
        height: f64,
    ) -> Option<f64> {
        let (segment_ahead, [near, far]) = if direction > 0.0 {
            (self.clip_to_range(distance, f64::MAX)?, [0, 1])
        } else {
            (self.clip_to_range(f64::MIN, distance)?, [1, 0])
        };
        let crossing_distance = if segment_ahead.heights[near] > height {
            segment_ahead.distances[near]
        } else if segment_ahead.heights[far] > height {
            lerp(segment_ahead.distances, inverse_lerp(segment_ahead.heights, height))
        } else {
            return None;
        };
        Some((crossing_distance - distance).abs())
    }
}
