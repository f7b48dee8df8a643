//! Tests of respawning the player and dynamic bodies on moving platforms. `format_platform` names
//! its platform `subject`. Holding all four directions requests a respawn.

use super::format_platform;
use crate::Action::{Down, Jump, Left, Right, Up};
use crate::Event;
use crate::testing::{assert_near, start_flat_level};
use crate::view::PlayerMode;

const TRAVEL_CONFIGS: [&str; 2] =
    ["travel = { points = [[12, 0, 0]], duration = 4 }", "travel = { points = [[0, 5, 0]] }"];

#[test]
fn dynamic_bodies_respawn_relative_to_their_platform() {
    for motion_keys in TRAVEL_CONFIGS {
        for wait_ticks in [20, 70, 150, 260] {
            let mut simulation = start_flat_level(&format!(
                "[player]\nat = 1\n[[kill_zone]]\nfrom = 3\nto = 4\n[[gap]]\nfrom = 6\nto = 30\n{}\
                 [[box]]\nname = 'box'\nat = 10.5\n[[parcel]]\nname = 'top'\nat = 10.5\noffset = [0, 1, 0]",
                format_platform([10.0, -0.25], [4.0, 0.5], motion_keys)
            ));
            simulation.hold_actions(wait_ticks, &[]);
            simulation.hold_until_event(&[Right], Event::RESPAWN);
            simulation.hold_actions(200, &[]);
            for (name, height) in [("box", 0.75), ("top", 1.47)] {
                assert_near(
                    simulation.get_entity_coordinate(name, 0)
                        - simulation.get_entity_coordinate("subject", 0),
                    0.5,
                    0.1,
                );
                assert_near(
                    simulation.get_entity_coordinate(name, 1)
                        - simulation.get_entity_coordinate("subject", 1),
                    height,
                    0.1,
                );
            }
        }
    }
}

#[test]
fn checkpoint_on_platform_moves_with_platform() {
    let beat_keys = "beat = [true, true, false, false, false, false]";
    for motion_keys in TRAVEL_CONFIGS.into_iter().chain([beat_keys]) {
        for wait_ticks in [0, 40, 130, 260] {
            let mut simulation = start_flat_level(&format!(
                "[player]\nat = 10.5\n[[gap]]\nfrom = 6\nto = 60\n{}",
                format_platform([10.0, -0.25], [2.0, 0.5], motion_keys)
            ));
            simulation.hold_actions(wait_ticks, &[]);
            simulation.hold_until_event(&[Right], Event::SETBACK);
            let mut previous_position = simulation.courier().position;
            while !simulation.hold_actions(1, &[]).contains(&Event::RESPAWN) {
                previous_position = simulation.courier().position;
            }
            assert!(
                previous_position.distance(simulation.courier().position) < 0.1,
                "the respawn path should end at the respawn position"
            );
            simulation.hold_actions(12, &[]);
            assert_eq!(
                simulation.courier().mode,
                PlayerMode::Grounded,
                "{motion_keys}, {wait_ticks}"
            );
            assert_near(
                simulation.courier().at - simulation.get_entity_coordinate("subject", 0),
                0.5,
                0.01,
            );
            assert_near(
                simulation.courier().position.y - simulation.get_entity_coordinate("subject", 1),
                0.25,
                0.01,
            );
        }
    }
}

#[test]
fn player_never_respawns_off_platform_or_past_blocker() {
    for motion_keys in [
        "rotate = { kind = 'swing', degrees = 30, pivot = [-3, 0, 0] }",
        "rotate = { kind = 'spin', axis = [0, 1, 0] }",
        "travel = { points = [[0, 0, -6]] }",
        "travel = { points = [[16, 0, 0]], duration = 3 }\n[[blocker]]\nfrom = 14\nto = 15",
    ] {
        for wait_ticks in [0, 50, 110, 170] {
            let platform = format_platform([10.0, -0.25], [6.0, 0.5], motion_keys);
            let mut simulation = start_flat_level(&format!(
                "[player]\nat = 12\n[[gap]]\nfrom = 2\nto = 60\n{platform}"
            ));
            simulation.hold_actions(wait_ticks, &[]);
            simulation.hold_until_event(&[Left, Right, Up, Down], Event::RESPAWN);
            simulation.hold_actions(10, &[]);
            assert!(
                simulation.courier().mode == PlayerMode::Grounded && simulation.courier().at < 14.0,
                "{motion_keys}, {wait_ticks}"
            );
        }
    }
}

#[test]
fn checkpoint_is_not_activated_after_its_platform_flips_away() {
    let flip_platform = format_platform([6.5, -0.25], [3.0, 0.5], "rotate = { kind = 'flip' }");
    let mut simulation = start_flat_level(&format!(
        "[[gap]]\nfrom = 5\nto = 30\n[[checkpoint]]\nat = 5.5\n{flip_platform}"
    ));
    simulation.hold_until(&[Right], |player| player.at > 4.6);
    simulation.hold_until_event(&[Right, Jump], Event::RESPAWN);
    assert!(simulation.hold_actions(200, &[]).is_empty() && simulation.courier().at == 0.0);
}
