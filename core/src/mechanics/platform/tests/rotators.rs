//! Tests of platform rotation, travel paths, parenting and their validation.

use proptest::prelude::*;

use super::format_platform;
use crate::Action::{Jump, Right};
use crate::testing::{
    assert_near, format_flat_level, get_level_errors, make_proptest_config, start_flat_level,
    start_level,
};
use crate::{Event, Simulation};

fn start_with_rotator(keys: &str) -> Simulation {
    start_flat_level(&format_platform([50.0, 5.0], [4.0, 0.5], &format!("rotate = {{ {keys} }}")))
}

/// Returns the platform's rotation about z, in the range 0 to 360 (exclusive).
fn get_angle_degrees(simulation: &Simulation) -> f64 {
    let [z, w] = [2, 3].map(|component| {
        simulation.get_entity_field("subject", "rotation")[component].as_f64().unwrap()
    });
    (2.0 * libm::atan2(z, w).to_degrees() + 1e-4).rem_euclid(360.0) - 1e-4
}

#[track_caller]
fn assert_angles(mut simulation: Simulation, expected: &[(u32, f64)]) {
    for &(tick, degrees) in expected {
        simulation.hold_actions(tick - simulation.tick(), &[]);
        assert_near(get_angle_degrees(&simulation), degrees, 1e-4);
    }
}

#[test]
fn spin_rotates_at_constant_speed_in_either_direction() {
    assert_angles(
        start_with_rotator("kind = 'spin', speed = 90"),
        &[(0, 0.0), (1, 1.5), (100, 150.0), (250, 15.0)],
    );
    assert_angles(
        start_with_rotator("kind = 'spin', speed = 90, axis = [0, 0, -3]"),
        &[(20, 330.0)],
    );
}

#[test]
fn clock_rotates_for_duration_then_pauses_until_next_interval() {
    assert_angles(
        start_with_rotator("kind = 'clock', degrees = 30, duration = 0.25, interval = 1"),
        &[(5, 10.0), (15, 30.0), (60, 30.0), (70, 50.0), (119, 60.0)],
    );
    // A step of more than 360° rotates through the full angle, not along the shortest arc.
    assert_angles(
        start_with_rotator("kind = 'clock', degrees = 450, duration = 0.5, interval = 1"),
        &[(10, 150.0), (20, 300.0), (30, 90.0), (90, 180.0)],
    );
    assert_angles(
        start_with_rotator("kind = 'clock', degrees = 30, interval = 1, delay = 0.5"),
        &[(0, 0.0), (30, 0.0), (45, 30.0)],
    );
}

#[test]
fn swing_oscillates_with_pause_at_each_end() {
    assert_angles(
        start_with_rotator("kind = 'swing', degrees = 80, duration = 1, pause = 0.5"),
        &[(20, 20.0), (60, 80.0), (90, 80.0), (120, 40.0), (150, 0.0), (200, 20.0)],
    );
}

#[test]
fn states_rotator_cycles_through_angles_with_individual_durations() {
    let states_keys = "kind = 'states', states = [{ degrees = 100, duration = 1, pause = 0.5 }, { degrees = -20, duration = 0.1, ease = 'sine' }, { degrees = 10, duration = 0.5 }]";
    assert_angles(
        start_with_rotator(states_keys),
        &[
            (0, 10.0),
            (30, 55.0),
            (75, 100.0),
            (92, 70.0),
            (96, 340.0),
            (111, 355.0),
            (126, 10.0),
            (156, 55.0),
        ],
    );
}

#[test]
fn each_jump_flips_platform_across_its_pivot() {
    // A red platform (the default) pivots on its right end, and a blue one on its left end.
    for (keys, midway_degrees, flipped_x) in
        [("", 90.0, 54.0), (", axis = [0, 0, -1]", 270.0, 54.0), (", colour = 'blue'", 90.0, 46.0)]
    {
        let mut simulation = start_with_rotator(&format!("kind = 'flip', duration = 0.4{keys}"));
        for (end_degrees, expected_x) in [(180.0, flipped_x), (0.0, 50.0)] {
            simulation.hold_actions(13, &[Jump]);
            assert_near(get_angle_degrees(&simulation), midway_degrees, 1e-3);
            simulation.hold_actions(60, &[]);
            assert_near(get_angle_degrees(&simulation), end_degrees, 1e-3);
            assert_near(simulation.get_entity_coordinate("subject", 0), expected_x, 1e-4);
            assert_near(simulation.get_entity_coordinate("subject", 1), 5.0, 1e-4);
        }
    }
}

#[test]
fn jump_during_flip_reverses_from_current_angle() {
    let mut simulation = start_with_rotator("kind = 'flip', duration = 3, ease = 'linear'");
    let angles: Vec<_> = (0..130)
        .map(|tick| {
            simulation.hold_actions(1, if tick % 60 == 0 && tick < 100 { &[Jump] } else { &[] });
            get_angle_degrees(&simulation)
        })
        .collect();
    for (tick, degrees) in angles.into_iter().enumerate() {
        assert_near(degrees, (60.0 - (tick as f64 - 60.0).abs()).max(0.0), 1e-3);
    }
}

#[test]
fn flip_does_not_hit_jumping_player_and_is_solid_on_landing() {
    for axis in ["1", "-1"] {
        let flip_platform = format_platform(
            [6.5, -0.15],
            [3.0, 0.3],
            &format!("rotate = {{ kind = 'flip', axis = [0, 0, {axis}] }}"),
        );
        let mut simulation = start_flat_level(&format!(
            "[player]\nparcels = 3\n[[gap]]\nfrom = 5\nto = 30\n{flip_platform}"
        ));
        let mut baseline = start_flat_level("[player]\nparcels = 3");
        for simulation in [&mut simulation, &mut baseline] {
            simulation.hold_until(&[Right], |player| player.at > 7.0);
        }
        while !simulation.hold_actions(1, &[Right, Jump]).contains(&Event::LAND) {
            baseline.hold_actions(1, &[Right, Jump]);
            assert!(simulation.courier().position.distance(baseline.courier().position) < 1e-3);
        }
        assert!(
            simulation.hold_actions(120, &[]).is_empty()
                && simulation.courier().at > 8.5
                && simulation.courier().parcel_count == 3
        );
    }
}

#[test]
fn respawn_resets_flips_but_not_timed_rotators() {
    let mut simulation = start_flat_level(&format!(
        "[[kill_zone]]\nfrom = 2\nto = 9\n{}",
        format_platform([50.0, 5.0], [4.0, 0.5], "rotate = { kind = 'flip' }")
    ));
    simulation.hold_until_event(&[Right, Jump], Event::RESPAWN);
    assert_near(get_angle_degrees(&simulation), 0.0, 1e-3);
    let mut simulation = start_flat_level(&format!(
        "[[kill_zone]]\nfrom = 2\nto = 9\n{}",
        format_platform([50.0, 5.0], [4.0, 0.5], "rotate = { kind = 'spin', speed = 60 }")
    ));
    let tick = simulation.hold_until_event(&[Right], Event::RESPAWN);
    assert_angles(simulation, &[(tick + 1, f64::from(tick + 1))]);
}

#[test]
fn child_orbits_parent_and_rotates_unless_upright() {
    let parent_table = "[[platform]]\nname = 'Wheel'\nposition = [50, 10, 0]\nsolid = false\nrotate = { kind = 'spin', speed = 90, pivot = [1, 0, 0] }\n";
    for (upright, degrees) in [(false, 90.0), (true, 0.0)] {
        let mut simulation = start_flat_level(&format!(
            "{parent_table}{}",
            format_platform(
                [55.0, 10.0],
                [2.0, 0.4],
                &format!("parent = 'wheel'\nupright = {upright}")
            )
        ));
        simulation.hold_actions(60, &[]);
        assert_near(simulation.get_entity_coordinate("subject", 0), 51.0, 1e-4);
        assert_near(simulation.get_entity_coordinate("subject", 1), 14.0, 1e-4);
        assert_near(get_angle_degrees(&simulation), degrees, 1e-4);
        assert_eq!(
            [
                simulation.get_entity_field("Wheel", "solid"),
                simulation.get_entity_field("subject", "solid")
            ],
            [false, true]
        );
    }
}

#[test]
fn rotation_axis_and_travel_path_follow_track_heading() {
    let mut simulation = start_level(
        "[[track]]\npoints = [[0,0,0], [0,0,-50]]\n[[platform]]\nname = 'subject'\nat = 20\nrotate = { kind = 'spin', speed = 90, pivot = [-2, 0, 0] }\n\
         [[platform]]\nname = 'ferry'\nat = 30\ntravel = { points = [[4, 3, 0]], duration = 1 }",
    );
    simulation.hold_actions(60, &[]);
    for (name, expected) in [("subject", [0.0, 2.0, -18.0]), ("ferry", [0.0, 3.0, -34.0])] {
        (0..3).for_each(|axis| {
            assert_near(simulation.get_entity_coordinate(name, axis), expected[axis], 1e-4)
        });
    }
}

#[test]
fn closed_path_is_traveled_at_constant_speed() {
    let mut simulation = start_flat_level(&format_platform(
        [50.0, 5.0],
        [2.0, 0.4],
        "travel = { points = [[1, 1, 0], [9, 3, 0], [4, -2, 1]], closed = true, duration = 10 }",
    ));
    let positions: Vec<_> = (0..=1200)
        .map(|_| {
            let position = glam::DVec3::from(
                [0, 1, 2].map(|axis| simulation.get_entity_coordinate("subject", axis)),
            );
            simulation.hold_actions(1, &[]);
            position
        })
        .collect();
    let first_step_length = positions[0].distance(positions[1]);
    assert!(
        positions
            .windows(2)
            .all(|pair| (pair[0].distance(pair[1]) / first_step_length - 1.0).abs() < 0.01)
            && positions[600] == positions[0]
    );
}

#[test]
fn ineffective_or_invalid_keys_are_rejected() {
    let cases = [
        (
            "rotate = { kind = 'spin', degrees = 30 }",
            "a spin rotator has no `degrees`; it takes `speed`, `delay`",
        ),
        (
            "rotate = { kind = 'clock', duration = 2, interval = 1 }",
            "cannot be longer than its `interval`",
        ),
        ("rotate = { kind = 'clock', interval = 5000 }", "`interval` must be from"),
        ("rotate = { kind = 'clok' }", "did you mean `clock`?"),
        ("rotate = { kind = 'flip', axis = [0, 0, 0] }", "`axis` must be a non-zero direction"),
        ("rotate = { kind = 'states', states = [] }", "needs `states`"),
        ("travel = { points = [] }", "must make a path at least 0.01 m long"),
        ("parent = 'subject'", "earlier in the file: unknown platform `subject`"),
        ("beat = []", "`beat` needs"),
        ("beat = [false]", "would never appear"),
        ("travel = { points = [0, 4, 0] }", "[x, y, z]"),
        ("rotate = { kind = 'states', states = [{ degrees = 9, duration = 1 }] }", "2 to 64"),
    ];
    for (keys, expected_message) in cases {
        let message =
            get_level_errors(&format_flat_level(&format_platform([5.0, 5.0], [1.0, 1.0], keys)));
        assert!(message.starts_with("line 8: ") && message.contains(expected_message), "{message}");
    }
    let oval_gear = format_platform([5.0, 5.0], [4.0, 1.0], "shape = 'gear'");
    assert!(get_level_errors(&format_flat_level(&oval_gear)).contains("a gear is round"));
}

proptest! {
    #![proptest_config(make_proptest_config(100))]

    #[test]
    fn clock_angle_is_exact_after_million_cycles(decidegrees in -20_000..20_000_i64, interval_ticks in 2..600_u32, cycle_count in 1_000_000..1_000_400_u32) {
        let mut simulation = start_with_rotator(&format!("kind = 'clock', degrees = {}, duration = 0.02, interval = {}", decidegrees as f64 / 10.0, f64::from(interval_ticks) / 60.0));
        simulation.world.run_state_mut().tick = cycle_count * interval_ticks;
        assert_near(get_angle_degrees(&simulation), (decidegrees * i64::from(cycle_count)).rem_euclid(3600) as f64 / 10.0, 1e-4);
    }
}
