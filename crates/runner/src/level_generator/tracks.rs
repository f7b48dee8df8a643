//! Generates random tracks. The main one is called `a`, and the second `b`.

use glam::{DQuat, DVec3};
use rand::RngExt;
use rand_chacha::ChaCha8Rng;

use super::tables::sample_number;

/// Every track from [`generate_playable_tracks`] is at least this long, in meters.
pub(super) const MIN_TRACK_LENGTH: f64 = 24.0;
/// The number of points that a playable track passes through. They are over 4 m apart.
const ANCHOR_COUNT: u32 = 7;

fn format_track(name: &str, is_bezier: bool, is_closed: bool, points: &[[f64; 3]]) -> String {
    let curve = if is_bezier { "bezier" } else { "catmull-rom" };
    format!(
        "[[track]]\nname = '{name}'\ncurve = '{curve}'\nclosed = {is_closed}\npoints = {points:?}\n"
    )
}

/// Generates a short track with any combination of hills, bends and sharp corners, which may be a
/// loop. One level in three gets a second track behind it.
pub(super) fn generate_playable_tracks(rng: &mut ChaCha8Rng) -> String {
    let (has_corners, is_closed) = (rng.random_ratio(1, 3), rng.random_ratio(1, 8));
    let max_rise_meters = [0.0, 0.7, 1.5, 2.5][rng.random_range(0..4)];
    let max_turn_radians = [0.0, 0.0, 0.4, 1.0][rng.random_range(0..4)];
    let (mut position, mut heading) = (DVec3::ZERO, 0.0);
    let anchors: Vec<_> = (0..ANCHOR_COUNT)
        .map(|_| {
            let anchor = position.with_y(sample_number(rng, -max_rise_meters, max_rise_meters));
            // Equal turns that sum to a full circle close a loop.
            heading += match is_closed {
                true => std::f64::consts::TAU / f64::from(ANCHOR_COUNT),
                false => sample_number(rng, -max_turn_radians, max_turn_radians),
            };
            position += DQuat::from_rotation_y(heading) * DVec3::X * sample_number(rng, 4.1, 5.0);
            anchor
        })
        .collect();
    let format_offset_track = |name: &str, offset: DVec3| {
        let points = anchors.iter().map(|anchor| ((anchor + offset) * 100.0).round() / 100.0);
        // For sharp corners, each anchor is repeated as its own Bezier handles, which makes the
        // segments straight. The first and last anchors have only one handle.
        let (repeat_count, skip_count) = if has_corners { (3, 1) } else { (1, 0) };
        let points: Vec<_> =
            points.flat_map(|point| vec![point.to_array(); repeat_count]).collect();
        format_track(name, has_corners, is_closed, &points[skip_count..points.len() - skip_count])
    };
    let back_track =
        rng.random_ratio(1, 3).then(|| format_offset_track("b", DVec3::new(0.0, 1.0, -4.0)));
    format_offset_track("a", DVec3::ZERO) + &back_track.unwrap_or_default()
}

/// Generates two tracks near the origin. They may reverse direction, be vertical or be invalid.
pub(super) fn generate_degenerate_tracks(rng: &mut ChaCha8Rng) -> String {
    let generate_track = |name: &str| {
        let (advances_along_x, is_bezier) = (rng.random(), rng.random_ratio(1, 3));
        let points: Vec<_> = (0..[4, 7][rng.random_range(0..2)])
            .map(|index| {
                let mut sample_offset =
                    |max: i32| rng.random_range(-max..=max) * rng.random_range(0..2);
                match advances_along_x {
                    true => [5 * index, sample_offset(1), sample_offset(2)],
                    false => [9; 3].map(sample_offset),
                }
                .map(f64::from)
            })
            .collect();
        format_track(name, is_bezier, rng.random_ratio(1, 4), &points)
    };
    ["a", "b"].map(generate_track).concat()
}
