//! Triangulates the backdrop's polygons by ear clipping. Each pass clips only every other corner, so
//! that most of the area ends up in a few large triangles. A fan or a strip would cover it with
//! slivers, which a rasterizer shades several times along their long edges.

use glam::Vec2;

/// Returns twice the signed area of the triangle, which is positive if its corners are clockwise.
fn get_clockwise_area([a, b, c]: [Vec2; 3]) -> f32 {
    (c - a).perp_dot(b - a)
}

/// Clips the convex corners of the clockwise `outline` for which `is_ear` returns `true`. Returns
/// the triangles, and the corners that remain.
fn clip_ears(
    outline: &[Vec2],
    is_ear: impl Fn([usize; 3]) -> bool,
) -> (Vec<[usize; 3]>, Vec<usize>) {
    let (mut triangles, mut ring) = (Vec::new(), Vec::from_iter(0..outline.len()));
    loop {
        let (initial_length, mut position) = (ring.len(), 0);
        while ring.len() > 2 && position < ring.len() {
            let corners =
                [ring.len() - 1, 0, 1].map(|offset| ring[(position + offset) % ring.len()]);
            let area = get_clockwise_area(corners.map(|index| outline[index]));
            if area >= 0.0 && (ring.len() == 3 || is_ear(corners)) {
                triangles.extend((area > 0.0).then_some(corners));
                ring.remove(position);
            }
            position += 1;
        }
        if ring.len() == initial_length {
            return (triangles, ring);
        }
    }
}

/// Triangulates a clockwise polygon that is star-shaped with respect to `center`. The index
/// `outline.len()` refers to `center`.
pub(super) fn triangulate_star(outline: &[Vec2], center: Vec2) -> Vec<[usize; 3]> {
    /// Accepts a diagonal that passes through `center`, despite rounding.
    const AREA_TOLERANCE: f32 = 1e-8;
    let is_center_inside_after_clip = |[previous, _, next]: [usize; 3]| {
        get_clockwise_area([outline[previous], outline[next], center]) >= -AREA_TOLERANCE
    };
    let (mut triangles, ring) = clip_ears(outline, is_center_inside_after_clip);
    if ring.len() > 2 {
        let edges = ring.iter().zip(ring.iter().cycle().skip(1));
        triangles.extend(edges.map(|(&from, &to)| [from, to, outline.len()]));
    }
    triangles
}

/// Triangulates a monotone mountain: `outline` runs from left to right, and no point of it is below
/// the horizontal line between its ends.
pub(super) fn triangulate_mountain(outline: &[Vec2]) -> Vec<[usize; 3]> {
    clip_ears(outline, |[_, corner, _]| corner != 0 && corner != outline.len() - 1).0
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// Checks that `triangles` are clockwise and have the area that the shoelace formula gives for
    /// `outline`. Triangles that overlap or leave the polygon would add area.
    fn assert_exact_cover(outline: &[Vec2], triangles: &[[usize; 3]]) {
        let edges = outline.iter().zip(outline.iter().cycle().skip(1));
        let expected_area: f32 = edges.map(|(from, to)| to.perp_dot(*from)).sum();
        let get_point = |index: usize| outline.get(index).copied().unwrap_or(Vec2::ZERO);
        let areas = triangles.iter().map(|corners| get_clockwise_area(corners.map(get_point)));
        assert!(areas.clone().all(|area| area > 0.0));
        assert!((areas.sum::<f32>() - expected_area).abs() < 1e-3, "{outline:?}: {triangles:?}");
    }

    proptest! {
        #![proptest_config(crate::testing::create_proptest_config(256))]

        #[test]
        fn star_triangles_cover_polygon(radii in prop::collection::vec(0.1_f32..1.0, 3..40)) {
            let step = -std::f32::consts::TAU / radii.len() as f32;
            let get_corner = |(index, radius)| Vec2::from_angle(index as f32 * step) * radius;
            let outline: Vec<_> = radii.iter().copied().enumerate().map(get_corner).collect();
            assert_exact_cover(&outline, &triangulate_star(&outline, Vec2::ZERO));
        }

        #[test]
        fn mountain_triangles_cover_polygon(heights in prop::collection::vec(0_u8..4, 2..40)) {
            let points = (0..).zip(&heights).map(|(x, &y)| Vec2::new(x as f32, y.into()));
            let right_end = Vec2::X * (heights.len() - 1) as f32;
            let outline: Vec<_> = [Vec2::ZERO].into_iter().chain(points).chain([right_end]).collect();
            assert_exact_cover(&outline, &triangulate_mountain(&outline));
        }
    }
}
