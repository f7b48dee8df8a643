//! Tests of spline construction, arc-length parameterization and track queries.

use glam::{DVec3, dvec3};
use proptest::prelude::*;

use super::spline::{Cubic, build_bezier, build_catmull_rom};
use super::*;
use crate::testing::{assert_near, make_proptest_config};

fn build_track(cubics: &[Cubic], is_closed: bool) -> Track {
    Track::new(cubics, is_closed, usize::MAX).unwrap()
}

fn sample_frames(track: &Track, step_count: u32) -> Vec<TrackFrame> {
    (0..=step_count)
        .map(|step| track.get_frame(track.length() * f64::from(step) / f64::from(step_count)))
        .collect()
}

fn assert_valid_frame(frame: &TrackFrame) {
    assert!(frame.position.is_finite());
    assert_near(frame.tangent.length(), 1.0, 1e-9);
    assert_near(frame.heading.length(), 1.0, 1e-9);
    assert_eq!(frame.heading.y, 0.0);
    assert!((frame.rotation() * DVec3::X).distance(frame.heading) < 1e-6);
}

/// Evaluates a Catmull-Rom segment by the Barry-Goldman pyramid, as a reference that shares no code
/// with [`Track`].
fn evaluate_catmull_rom(nodes: &[DVec3], fraction: f64) -> DVec3 {
    let mut knots = [0.0; 4];
    for index in 1..4 {
        knots[index] = knots[index - 1] + nodes[index].distance(nodes[index - 1]).sqrt();
    }
    let t = knots[1] + (knots[2] - knots[1]) * fraction;
    let interpolate = |a: DVec3, b: DVec3, from: usize, to: usize| {
        a.lerp(b, (t - knots[from]) / (knots[to] - knots[from]))
    };
    let first_stage =
        [0, 1, 2].map(|index| interpolate(nodes[index], nodes[index + 1], index, index + 1));
    interpolate(
        interpolate(first_stage[0], first_stage[1], 0, 2),
        interpolate(first_stage[1], first_stage[2], 1, 3),
        1,
        2,
    )
}

fn measure_polyline_length(evaluate: impl Fn(f64) -> DVec3) -> f64 {
    (0..4000)
        .map(|step| {
            evaluate(f64::from(step) / 4000.0).distance(evaluate(f64::from(step + 1) / 4000.0))
        })
        .sum()
}

fn arbitrary_points(count_range: std::ops::Range<usize>) -> impl Strategy<Value = Vec<DVec3>> {
    prop::collection::vec(
        [-30.0..30.0, -30.0..30.0, -30.0..30.0].prop_map(DVec3::from),
        count_range,
    )
}

#[test]
fn parabola_has_analytic_length_at_any_scale() {
    for scale in [0.1, 1.0, 1000.0] {
        let points = [
            dvec3(0.0, 0.0, 0.0),
            dvec3(1.0 / 3.0, 0.0, 0.0),
            dvec3(2.0 / 3.0, 1.0 / 3.0, 0.0),
            dvec3(1.0, 1.0, 0.0),
        ];
        assert_near(
            build_track(&[Cubic(points.map(|point| point * scale))], false).length() / scale,
            1.478_942_857_5,
            1e-7,
        );
    }
}

#[test]
fn parameterization_is_uniform_for_uneven_nodes() {
    let track = build_track(
        &build_catmull_rom(&[0.0, 10.0, 10.1, 20.0].map(|x| DVec3::X * x), false),
        false,
    );
    assert_near(track.length(), 20.0, 1e-9);
    for (step, frame) in sample_frames(&track, 4000).iter().enumerate() {
        assert_near(frame.position.x, step as f64 * 0.005, 1e-9);
        assert_eq!(frame.tangent, DVec3::X);
    }
}

#[test]
fn closed_track_wraps_continuously() {
    let nodes: Vec<_> = (0..24)
        .map(|step| {
            DQuat::from_rotation_y(f64::from(step) * std::f64::consts::TAU / 24.0) * DVec3::X * 10.0
        })
        .collect();
    let closed_track = build_track(&build_catmull_rom(&nodes, true), true);
    assert_near(closed_track.length(), std::f64::consts::TAU * 10.0, 0.01);
    assert!(
        closed_track.get_frame(-1e-6).tangent.distance(closed_track.get_frame(1e-6).tangent) < 1e-3
    );
    assert!(
        closed_track
            .get_frame(3.0)
            .position
            .distance(closed_track.get_frame(3.0 - 2.0 * closed_track.length()).position)
            < 1e-9
    );
    assert_near(closed_track.get_signed_distance(closed_track.length() - 1.0, 2.0), 3.0, 1e-9);
    // Repeating the first node at the end does not change the curve.
    assert_eq!(
        build_track(&build_catmull_rom(&[&nodes[..], &nodes[..1]].concat(), true), true).length(),
        closed_track.length()
    );
}

#[test]
fn closed_bezier_closes_with_last_handles_or_line() {
    let line_points =
        [dvec3(0.0, 0.0, 0.0), dvec3(0.0, 0.0, 0.0), dvec3(4.0, 0.0, 0.0), dvec3(4.0, 0.0, 0.0)];
    assert_near(build_track(&build_bezier(&line_points, true).unwrap(), true).length(), 8.0, 1e-9);
    let points_with_handles = [&line_points[..], &[line_points[2], line_points[0]]].concat();
    assert_near(
        build_track(&build_bezier(&points_with_handles, true).unwrap(), true).length(),
        8.0,
        1e-9,
    );
    assert!(
        build_bezier(&points_with_handles, false).is_none()
            && build_bezier(&line_points[..2], true).is_none()
    );
}

#[test]
fn vertical_segment_keeps_heading_of_preceding_segment() {
    let step_nodes =
        [dvec3(0.0, 0.0, 0.0), dvec3(0.0, 0.0, 10.0), dvec3(0.0, 5.0, 10.0), dvec3(0.0, 5.0, 20.0)];
    for frame in sample_frames(&build_track(&build_catmull_rom(&step_nodes, false), false), 500) {
        assert!(frame.heading.distance(DVec3::Z) < 1e-9, "{frame:?}");
    }
    let vertical_track =
        build_track(&build_catmull_rom(&[DVec3::ZERO, DVec3::Y * 5.0], false), false);
    assert_eq!(
        (vertical_track.get_frame(0.0).tangent, vertical_track.get_frame(5.0).heading),
        (DVec3::Y, DVec3::X)
    );
}

#[test]
fn zero_length_handles_point_along_the_line() {
    let [from, to] = [dvec3(1.0, 0.0, 0.0), dvec3(4.0, 4.0, 0.0)];
    let line = build_track(&[Cubic([from, from, to, to])], false);
    assert_near(line.length(), 5.0, 1e-12);
    for distance in [-1.0, 0.0, 2.0, 5.0, 9.0] {
        assert!(line.get_frame(distance).tangent.distance(dvec3(0.6, 0.8, 0.0)) < 1e-12);
    }
}

proptest! {
    #![proptest_config(make_proptest_config(48))]

    #[test]
    fn bezier_length_matches_fine_polyline(points in arbitrary_points(4..5)) {
        let evaluate_bernstein = |t: f64| {
            let s = 1.0 - t;
            points[0] * s * s * s + points[1] * 3.0 * s * s * t + points[2] * 3.0 * s * t * t + points[3] * t * t * t
        };
        assert_near(build_track(&build_bezier(&points, false).unwrap(), false).length() / measure_polyline_length(evaluate_bernstein), 1.0, 1e-5);
    }

    #[test]
    fn catmull_rom_matches_reference_and_interpolates_nodes(nodes in arbitrary_points(3..7)) {
        let closed_track = build_track(&build_catmull_rom(&nodes, true), true);
        let mut distance = 0.0;
        for index in 0..nodes.len() {
            let window: Vec<_> = (0..4).map(|step| nodes[(index + step + nodes.len() - 1) % nodes.len()]).collect();
            prop_assert!(closed_track.get_frame(distance).position.distance(nodes[index]) < 2e-3);
            distance += measure_polyline_length(|fraction| evaluate_catmull_rom(&window, fraction));
        }
        assert_near(closed_track.length() / distance, 1.0, 1e-5);
    }

    /// Coordinates of 0 or 1 produce many repeated points, cusps and vertical tangents.
    #[test]
    fn degenerate_curves_have_valid_frames(
        grid in prop::collection::vec([0..2_u8, 0..2_u8, 0..2_u8], 7), is_bezier: bool, is_closed: bool,
    ) {
        let points: Vec<_> = grid.iter().map(|point| DVec3::from(point.map(f64::from))).collect();
        let cubics = if is_bezier { build_bezier(&points, is_closed).unwrap() } else { build_catmull_rom(&points, is_closed) };
        let track = build_track(&cubics, is_closed);
        let frames = sample_frames(&track, 300);
        frames.iter().for_each(assert_valid_frame);
        for pair in frames.windows(2) {
            prop_assert!(pair[0].position.distance(pair[1].position) <= track.length() / 300.0 * (1.0 + 1e-9));
        }
        for distance in [0.0, 0.37, 0.9].map(|fraction| fraction * track.length()) {
            assert_near(track.get_track_distance(track.get_horizontal_distance(distance)), distance, 1e-6);
        }
    }
}

proptest::proptest! {
    #![proptest_config(crate::testing::make_proptest_config(40))]

    #[test]
    fn nearest_point_is_no_farther_than_any_sample(
        nodes in proptest::collection::vec(proptest::array::uniform3(-30.0..30.0_f64), 3..20),
        point in proptest::array::uniform3(-40.0..40.0_f64),
    ) {
        let simulation = crate::testing::start_level(&format!("[[track]]\npoints = {nodes:?}"));
        let (track, point) = (&simulation.static_world().tracks[0], DVec3::from(point));
        let get_separation = |distance: f64| track.get_frame(distance).position.distance(point);
        let min_sampled_separation = track.sample_distances(0.0, track.length(), 0.05).into_iter().map(get_separation).fold(f64::MAX, f64::min);
        let (distance, separation) = track.project_point(point);
        proptest::prop_assert!(separation <= min_sampled_separation + 1e-9 && (get_separation(distance) - separation).abs() < 1e-6);
    }
}
