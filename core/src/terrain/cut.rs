//! Ranges of a track whose ground is omitted.

use crate::track::TrackRange;

/// A range in which the ordinary ground is omitted.
pub struct TerrainCut {
    /// The range of the cut.
    pub range: TrackRange,
    /// The number of equal-length pieces of ground that a mechanic, such as a cliff, builds along
    /// the range instead. With 0, the cut is a gap.
    pub column_count: u32,
}

impl TerrainCut {
    /// Returns the range of the column `index`.
    pub fn get_column_range(&self, index: u32) -> TrackRange {
        let get_edge_distance = |index: u32| {
            if index == self.column_count {
                self.range.to
            } else {
                self.range.get_distance_at(f64::from(index) / f64::from(self.column_count))
            }
        };
        TrackRange {
            from: get_edge_distance(index),
            to: get_edge_distance(index + 1),
            ..self.range
        }
    }
}
