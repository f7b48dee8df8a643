//! Tests of the seams (joints) between flush solids, and between a solid and the ground.

use super::format_block;
use crate::Action::{Jump, Right};
use crate::testing::{assert_near, format_flat_level, start_flat_level, start_polyline_level};
use crate::{Event, Level, Setup, Simulation};

/// Formats a wall at 5 m that consists of `row_count` pieces, each `row_height` meters tall.
fn format_wall(row_count: u32, row_height: f64, extra_keys: &str) -> String {
    let format_row = |row| {
        format_block([5.5, (f64::from(row) + 0.5) * row_height], [1.0, row_height], extra_keys)
    };
    (0..row_count).map(format_row).collect()
}

/// Asserts that every jump beside the wall at 5 m has its full height, and ends on the ground.
fn assert_wall_has_no_ledge(mut simulation: Simulation) {
    simulation.hold_actions(120, &[Right]);
    for actions in [&[Jump][..], &[Right, Jump], &[Right, Jump]] {
        let mut max_height = 0.0_f64;
        while !simulation.hold_actions(1, actions).contains(&Event::LAND) {
            max_height = max_height.max(simulation.courier().position.y);
            assert!(simulation.tick() < 400, "expected a landing: {:?}", simulation.courier());
        }
        assert_near(max_height, 1.85, 0.02);
        assert_eq!(simulation.courier().position.y, 0.0);
        simulation.hold_actions(1, &[Right]);
    }
}

#[test]
fn seams_in_wall_neither_shorten_jump_nor_support_player() {
    for extra_keys in ["", "shape = 'pillar'", "travel = { points = [[0, -1, 0]] }"] {
        for (row_count, row_height) in [(3, 2.0), (10, 0.5), (16, 0.3)] {
            assert_wall_has_no_ledge(start_flat_level(&format_wall(
                row_count, row_height, extra_keys,
            )));
        }
    }
}

#[test]
fn wall_of_stacked_sculptures_has_no_ledge() {
    let format_row =
        |row| format!("[[sculpture]]\nfile = 'a.toml'\nposition = [5.5, {row}.5, 0]\n");
    let text = format_flat_level(&(0..4).map(format_row).collect::<String>());
    let cube = "bounds = [[-1, -1, -1], [1, 1, 1]]\n[[shape]]\nkind = 'cube'\nsize = [1, 1, 1]";
    let level = Level::parse_with(&text, |_| Ok(cube.to_owned())).unwrap();
    assert_wall_has_no_ledge(Simulation::new(&level, Setup::default()));
}

#[test]
fn seams_in_ceiling_do_not_slow_walk() {
    for ceiling_height in [1.25, 1.255, 1.26, 1.3, 1.5] {
        let format_ceiling_block = |index| {
            format_block([f64::from(index) * 0.7 + 2.0, ceiling_height + 0.15], [0.7, 0.3], "")
        };
        let mut simulation =
            start_flat_level(&(0..20).map(format_ceiling_block).collect::<String>());
        simulation.hold_actions(15, &[Right]);
        let start_distance = simulation.courier().at;
        simulation.hold_actions(240, &[Right]);
        assert_near(simulation.courier().at - start_distance, 4.0 * 3.2, 1e-6);
    }
}

#[test]
fn player_crosses_bridge_that_is_flush_with_sloping_ground() {
    for degrees in [0.0_f64, 20.0, 45.0, 49.0, -20.0, -45.0, -49.0] {
        let (sine, cosine) = libm::sincos(degrees.to_radians());
        let bridge = format_block(
            [8.0 * cosine + 0.25 * sine, 8.0 * sine - 0.25 * cosine],
            [4.0, 0.5],
            &format!("rotation = [0, 0, {degrees}]"),
        );
        let mut simulation = start_polyline_level(
            &[[0.0, 0.0], [60.0 * cosine, 60.0 * sine]],
            &format!("[player]\nat = 4\n[[gap]]\nfrom = 6\nto = 10\n{bridge}"),
        );
        assert_eq!(simulation.hold_actions(360, &[Right]), [], "{degrees}°");
        assert!(simulation.courier().at > 11.0, "{degrees}°: {:?}", simulation.courier());
    }
}
