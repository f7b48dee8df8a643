//! Joins segments into polylines, and simplifies polylines.

use glam::Vec3;

/// Returns the indices of the points to keep, out of `point_count`, including the first and the
/// last. `can_skip(from, index, to)` tells whether the segment between the points `from` and `to`
/// passes close enough to the point `index` between them. Each segment is extended greedily.
pub(super) fn simplify_polyline(
    point_count: usize,
    can_skip: impl Fn(usize, usize, usize) -> bool,
) -> Vec<usize> {
    let mut kept_indices = vec![0];
    for to in 2..point_count {
        let from = kept_indices[kept_indices.len() - 1];
        if !(from + 1..to).all(|index| can_skip(from, index, to)) {
            kept_indices.push(to - 1);
        }
    }
    kept_indices.push(point_count - 1);
    kept_indices
}

/// Returns the indices of the `points` to keep, so that every point is within `tolerance` of the
/// simplified polyline.
pub(crate) fn simplify_points(points: &[Vec3], tolerance: f32) -> Vec<usize> {
    simplify_polyline(points.len(), |from, index, to| {
        let (chord, offset) = (points[to] - points[from], points[index] - points[from]);
        let fraction = offset.dot(chord) / chord.length_squared().max(f32::MIN_POSITIVE);
        offset.distance_squared(chord * fraction.clamp(0.0, 1.0)) <= tolerance * tolerance
    })
}

/// Joins directed `segments` end to start into polylines, using each segment once. A closed polyline
/// repeats its first point.
pub(super) fn join_segments<Point: Copy + Ord>(mut segments: Vec<[Point; 2]>) -> Vec<Vec<Point>> {
    segments.sort_unstable();
    let find_successor =
        |[_, end]: &[Point; 2]| segments.binary_search_by_key(end, |&[start, _]| start).ok();
    let successors: Vec<_> = segments.iter().map(find_successor).collect();
    let [mut has_predecessor, mut is_used] = std::array::repeat(vec![false; segments.len()]);
    successors.iter().flatten().for_each(|&index| has_predecessor[index] = true);
    let mut polylines = Vec::new();
    // Once the open polylines have been followed from their first segments, only loops remain.
    let first_indices = (0..segments.len()).filter(|&index| !has_predecessor[index]);
    for first_index in first_indices.chain(0..segments.len()) {
        if is_used[first_index] {
            continue;
        }
        let (mut polyline, mut next_index) = (vec![segments[first_index][0]], Some(first_index));
        while let Some(index) = next_index.filter(|&index| !is_used[index]) {
            polyline.push(segments[index][1]);
            (is_used[index], next_index) = (true, successors[index]);
        }
        polylines.push(polyline);
    }
    polylines
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn segments_join_into_whole_paths_and_loops() {
        let segments = vec![[2, 1], [7, 8], [1, 4], [9, 7], [3, 2], [8, 9], [5, 6]];
        assert_eq!(join_segments(segments), [vec![3, 2, 1, 4], vec![5, 6], vec![7, 8, 9, 7]]);
    }

    #[test]
    fn simplification_keeps_corners_and_reversals() {
        let points = [[0.0, 0.0], [1.0, 0.05], [2.0, 0.0], [2.0, 1.0], [2.0, 3.0], [2.0, 2.0]];
        assert_eq!(simplify_points(&points.map(|[x, y]| Vec3::new(x, y, 0.0)), 0.1), [0, 2, 4, 5]);
    }
}
