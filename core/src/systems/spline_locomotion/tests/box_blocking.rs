//! Tests of boxes that move into a player who cannot be pushed out of the way.

use super::format_block;
use crate::Action::{Left, Right};
use crate::systems::controller::measure_penetration;
use crate::testing::{assert_near, start_flat_level, start_polyline_level};
use crate::{Action, Simulation};

fn format_box(name: &str, [x, y]: [f64; 2]) -> String {
    format!("[[box]]\nname = '{name}'\nposition = [{x}, {y}, 0]\nsize = [1, 1, 1]\n")
}

/// Holds `actions`, and asserts on each tick that the player never respawns or overlaps a solid.
fn hold_and_assert_no_penetration(
    simulation: &mut Simulation,
    tick_count: u32,
    actions: &[Action],
) {
    for _ in 0..tick_count {
        simulation.hold_actions(1, actions);
        let (_, is_in_solid) = measure_penetration(simulation.static_world(), &simulation.world);
        assert_eq!((simulation.setbacks(), is_in_solid), (0, false), "tick {}", simulation.tick());
    }
}

#[test]
fn boxes_on_conveyor_stop_at_player_against_wall() {
    for speed in [0.6, 4.0] {
        let mut simulation = start_flat_level(&format!(
            "[player]\nat = 11.5\n[[conveyor]]\nfrom = 2\nto = 11.2\nspeed = {speed}\n{}{}{}",
            format_box("front", [10.0, 0.0]),
            format_box("rear", [8.9, 0.0]),
            format_block([12.5, 2.0], [1.0, 4.0], "")
        ));
        hold_and_assert_no_penetration(&mut simulation, 240, &[]);
        // The wall's face is at 12 m, and the player's collider is 0.58 m wide.
        assert_near(simulation.courier().at, 11.71, 0.08);
        assert_near(simulation.get_entity_coordinate("front", 0), 10.92, 0.1);
        assert_near(simulation.get_entity_coordinate("rear", 0), 9.92, 0.1);
        hold_and_assert_no_penetration(&mut simulation, 30, &[Left]);
    }
}

#[test]
fn box_sliding_down_slope_stops_at_player_against_wall() {
    let mut simulation = start_polyline_level(
        &[[0.0, 0.0], [5.0, 0.0], [11.0, 5.0], [20.0, 5.0]],
        &format!(
            "[player]\nat = 4.6\n[[box]]\nname = 'box'\nat = 9\noffset = [0, 0.5, 0]\n{}",
            format_block([3.7, 2.0], [1.0, 4.0], "")
        ),
    );
    hold_and_assert_no_penetration(&mut simulation, 200, &[]);
    assert_eq!(simulation.get_entity_field("box", "solid"), true);
    assert_near(simulation.get_entity_coordinate("box", 0), 5.5, 0.5);
}

#[test]
fn falling_boxes_rest_on_player_until_it_walks_away() {
    for (x, y) in [(10.0, 1.3), (10.1, 5.0), (9.8, 12.0)] {
        let boxes = format_box("lower", [x, y]) + &format_box("upper", [x, y + 1.0]);
        let mut simulation = start_flat_level(&format!("[player]\nat = 10\n{boxes}"));
        hold_and_assert_no_penetration(&mut simulation, 150, &[]);
        assert_eq!(simulation.courier().at, 10.0);
        let head_height = simulation.world.player().get_collider_height();
        assert_near(simulation.get_entity_coordinate("lower", 1), head_height + 0.5, 0.03);
        assert_near(simulation.get_entity_coordinate("upper", 1), head_height + 1.5, 0.06);
        hold_and_assert_no_penetration(&mut simulation, 90, &[Right]);
        assert_near(simulation.get_entity_coordinate("lower", 1), 0.5, 0.02);
    }
}

#[test]
fn box_on_player_rises_with_lift() {
    let travel = "travel = { points = [[0, 8, 0]], duration = 4, ease = 'linear' }";
    let mut simulation = start_flat_level(&format!(
        "[player]\nat = 10\nheight = 1\n{}{}",
        format_block([10.0, 0.75], [3.0, 0.5], travel),
        format_box("box", [10.0, 3.0])
    ));
    hold_and_assert_no_penetration(&mut simulation, 120, &[]);
    let head_height = 5.0 + simulation.world.player().get_collider_height();
    assert_near(simulation.get_entity_coordinate("box", 1), head_height + 0.5, 0.06);
}

#[test]
fn box_that_platform_drives_into_trapped_player_is_crushed() {
    // The platform's face stops at 11 m, which leaves room for the player but not for the box.
    // With no free space to move to, the box is despawned, which makes its `solid` field false.
    let travel = "travel = { points = [[2, 0, 0]], duration = 2 }";
    let mut simulation = start_flat_level(&format!(
        "[player]\nat = 11.5\n{}{}{}",
        format_block([8.5, 1.0], [1.0, 2.0], travel),
        format_box("box", [10.0, 0.0]),
        format_block([12.5, 2.0], [1.0, 4.0], "")
    ));
    hold_and_assert_no_penetration(&mut simulation, 150, &[]);
    assert_eq!(simulation.get_entity_field("box", "solid"), false);
}
