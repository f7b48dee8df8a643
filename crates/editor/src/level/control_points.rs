//! Edits a track's control points. On a Bezier track, every third point is an anchor on the curve,
//! and the points beside it are its tangent handles, which move with it.

use glam::DVec3;
use teeter_core::convert_catmull_rom_to_bezier;

use super::raw_level::RawEntry;

impl RawEntry {
    /// Returns the index of the anchor that the tangent handle at `index` belongs to. For any other
    /// point, returns `index`.
    pub fn get_anchor_index(&self, index: usize) -> usize {
        if self.is_bezier() {
            (index + 1) / 3 * 3 % self.get_control_points().len().max(1)
        } else {
            index
        }
    }

    pub fn move_control_point(&mut self, index: usize, position: DVec3) {
        let mut points = self.get_control_points();
        let displacement = position - points[index];
        for (point_index, point) in points.iter_mut().enumerate() {
            if point_index == index || self.get_anchor_index(point_index) == index {
                *point += displacement;
            }
        }
        self.set_control_points(points);
    }

    /// Extends the track to `point` from its nearer end. Returns the new control point's index.
    pub fn extend_track(&mut self, point: DVec3) -> usize {
        let mut points = self.get_control_points();
        let get_distance =
            |end: Option<&DVec3>| end.map_or(0.0, |end_point| end_point.distance(point));
        let is_prepending = get_distance(points.first()) < get_distance(points.last());
        if is_prepending {
            points.reverse();
        }
        if let [.., handle, end] = points[..]
            && self.is_bezier()
            && points.len() % 3 == 1
        {
            // Add two tangent handles: the first continues the end tangent, and the second makes
            // the tangent at `point` horizontal.
            let third_of_chord = (point - end) / 3.0;
            points.extend([
                end + (end - handle).normalize_or_zero() * third_of_chord.length(),
                point - third_of_chord.with_y(0.0),
            ]);
        }
        points.push(point);
        let index = if is_prepending {
            points.reverse();
            0
        } else {
            points.len() - 1
        };
        self.set_control_points(points);
        index
    }

    /// Inserts a control point at the sampled curve position that minimizes `get_cost`. Returns its
    /// index.
    pub fn insert_control_point(&mut self, get_cost: impl Fn(DVec3) -> f32) -> Option<usize> {
        const SAMPLES_PER_SEGMENT: usize = 64;
        let mut points = self.get_control_points();
        let bezier_points = if self.is_bezier() {
            points.clone()
        } else {
            convert_catmull_rom_to_bezier(&points, self.is_closed())
        };
        // De Casteljau subdivision at `t`. It gives the five points that replace the segment's two
        // tangent handles, with the new anchor at index 2.
        let subdivide = |sample_index: usize| {
            let (segment_index, t) = (
                sample_index / SAMPLES_PER_SEGMENT,
                ((sample_index % SAMPLES_PER_SEGMENT) as f64 + 0.5) / SAMPLES_PER_SEGMENT as f64,
            );
            let [a, b, c, d] = std::array::from_fn(|offset| {
                bezier_points[(segment_index * 3 + offset) % bezier_points.len()]
            });
            let [ab, bc, cd] = [(a, b), (b, c), (c, d)].map(|(from, to)| from.lerp(to, t));
            let [abc, bcd] = [ab.lerp(bc, t), bc.lerp(cd, t)];
            (segment_index, [ab, abc, abc.lerp(bcd, t), bcd, cd])
        };
        let (segment_index, new_points) = (0..bezier_points.len() / 3 * SAMPLES_PER_SEGMENT)
            .map(subdivide)
            .min_by(|left, right| get_cost(left.1[2]).total_cmp(&get_cost(right.1[2])))?;
        let index = if self.is_bezier() {
            points.splice(segment_index * 3 + 1..segment_index * 3 + 3, new_points);
            segment_index * 3 + 3
        } else {
            points.insert(segment_index + 1, new_points[2]);
            segment_index + 1
        };
        self.set_control_points(points);
        Some(index)
    }

    /// Removes the control point at `index`. On a Bezier track, removes the anchor and both of its
    /// tangent handles. At least two anchors always remain.
    pub fn remove_control_point(&mut self, index: usize) {
        let (mut points, stride) =
            (self.get_control_points(), if self.is_bezier() { 3 } else { 1 });
        if points.len() > 2 * stride {
            let anchor_index = self.get_anchor_index(index);
            let first_index = anchor_index.saturating_sub(stride / 2).min(points.len() - stride);
            points.drain(first_index..first_index + stride);
            self.set_control_points(points);
        }
    }
}
