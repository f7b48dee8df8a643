//! Tests of V-shaped crevices, in which at least one side is too steep to stand on.

use super::format_block;
use crate::Action::{Jump, Left, Right};
use crate::testing::{start_flat_level, start_polyline_level};
use crate::view::PlayerMode;
use crate::{Event, Simulation};

/// The slopes of the left and the right side, in degrees.
const SLOPE_PAIRS: [[f64; 2]; 9] = [
    [51.0, 51.0],
    [55.0, 55.0],
    [63.0, 63.0],
    [70.0, 70.0],
    [82.0, 82.0],
    [52.0, 64.0],
    [85.0, 55.0],
    [30.0, 55.0],
    [60.0, 45.0],
];

/// Asserts that the player lands near the crevice at x = 20, stays grounded and can jump.
fn assert_player_can_stand(mut simulation: Simulation, slopes: [f64; 2]) {
    let is_steep = slopes.map(|degrees| degrees > 50.0);
    simulation.hold_actions(90, &[]);
    // Skip the direction of a walkable side, on which the player would leave the crevice.
    for (actions, is_blocked) in [(&[][..], true), (&[Left], is_steep[0]), (&[Right], is_steep[1])]
    {
        for _ in 0..if is_blocked { 40 } else { 0 } {
            let (events, player) = (simulation.hold_actions(1, actions), simulation.courier());
            assert!(
                events.is_empty()
                    && player.mode == PlayerMode::Grounded
                    && (player.position.x - 20.0).abs() < 0.9
                    && simulation.fault().is_none(),
                "{slopes:?}, {actions:?}: {events:?}, {player:?}"
            );
        }
    }
    let start_height = simulation.courier().position.y;
    assert_eq!(simulation.hold_actions(20, &[Jump]), [Event::JUMP], "{slopes:?}");
    assert!(simulation.courier().position.y > start_height + 1.7, "{slopes:?}");
}

#[test]
fn player_stands_in_and_jumps_from_track_crevice() {
    for slopes in SLOPE_PAIRS {
        let [left_width, right_width] = slopes.map(|degrees| 6.0 / libm::tan(degrees.to_radians()));
        let corners = [[20.0 - left_width, 6.0], [20.0, 0.0], [20.0 + right_width, 6.0]];
        for offset in [-0.63, -0.2, 0.07, 0.5] {
            let distance = 6.0 / libm::sin(slopes[0].to_radians()) + offset;
            let tables = format!("[player]\nat = {distance}\nheight = 1");
            assert_player_can_stand(start_polyline_level(&corners, &tables), slopes);
        }
    }
}

#[test]
fn player_stands_in_and_jumps_from_crevice_between_solids() {
    for slopes in SLOPE_PAIRS {
        let format_side = |(direction, degrees): (f64, f64)| {
            let (sine, cosine) = libm::sincos(degrees.to_radians());
            format_block(
                [20.0 + direction * (3.0 * cosine + 0.5 * sine), 2.0 + 3.0 * sine - 0.5 * cosine],
                [8.0, 1.0],
                &format!("rotation = [0, 0, {}]", direction * degrees),
            )
        };
        let sides = [(-1.0, slopes[0]), (1.0, slopes[1])].map(format_side).concat();
        for distance in [19.7, 19.95, 20.11, 20.4] {
            let tables = format!("[player]\nat = {distance}\nheight = 7\n{sides}");
            assert_player_can_stand(start_flat_level(&tables), slopes);
        }
    }
}
