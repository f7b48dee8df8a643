//! Tests of moving platforms that carry, push or crush the player.

use proptest::prelude::*;

use super::format_platform;
use crate::Action::{self, Jump, Left, Right, Run};
use crate::testing::{assert_near, make_proptest_config, start_flat_level, start_level};
use crate::view::PlayerMode;
use crate::{Event, Simulation};

/// Starts the player on a 6 m platform whose top is 3 m high, `offset_from_center` meters from the
/// platform's center.
fn start_on_platform(offset_from_center: f64, extra_keys: &str) -> Simulation {
    start_flat_level(&format!(
        "[player]\nat = {}\nheight = 3\nparcels = 3\n{}",
        50.0 + offset_from_center,
        format_platform([50.0, 2.75], [6.0, 0.5], extra_keys)
    ))
}

/// Starts the player on the ground at 50 m, in a level with one platform.
fn start_near_platform(center: [f64; 2], size: [f64; 2], extra_keys: &str) -> Simulation {
    start_flat_level(&format!("[player]\nat = 50\n{}", format_platform(center, size, extra_keys)))
}

#[test]
fn idle_player_does_not_drift_on_traveling_platform() {
    for path in [
        "[[0, 9, 0]], duration = 1.5",
        "[[7, 2, 0]]",
        "[[3, 3, 0], [6, 0, 0], [3, -2, 0]], closed = true",
    ] {
        let mut simulation = start_on_platform(1.0, &format!("travel = {{ points = {path} }}"));
        for _ in 0..3600 {
            assert!(simulation.hold_actions(1, &[]).is_empty());
            assert_near(
                simulation.courier().position.x - simulation.get_entity_coordinate("subject", 0),
                1.0,
                1e-3,
            );
            assert_near(
                simulation.courier().position.y - simulation.get_entity_coordinate("subject", 1),
                0.25,
                1e-3,
            );
        }
    }
}

#[test]
fn idle_player_does_not_drift_under_fast_or_nonlinear_motion() {
    let mut fast_simulation =
        start_on_platform(1.0, "travel = { points = [[20, 0, 0]], duration = 2, pause = 0.5 }");
    for _ in 0..600 {
        fast_simulation.hold_actions(1, &[]);
        assert_near(
            fast_simulation.courier().position.x
                - fast_simulation.get_entity_coordinate("subject", 0),
            1.0,
            1e-3,
        );
    }
    let curved_level = "[[track]]\npoints = [[0,0,0], [6,0,-2], [9,0,-8]]\n[player]\nat = 2\nheight = 1.25\n\
        [[platform]]\nat = 2\noffset = [0, 1, 0]\nsize = [4, 0.5, 6]\ntravel = { points = [[4, 2, 0]], duration = 1, pause = 0.5 }";
    // Both motions have a period of three seconds.
    for mut simulation in [
        start_on_platform(1.5, "rotate = { kind = 'swing', degrees = 25 }"),
        start_level(curved_level),
    ] {
        simulation.hold_actions(180, &[]);
        let distance = simulation.courier().at;
        simulation.hold_actions(3600, &[]);
        assert_near(simulation.courier().at, distance, 1e-3);
    }
}

#[test]
fn fastest_flip_platform_overhead_does_not_affect_jump() {
    for extra_keys in ["", "hazard = true"] {
        let extra_keys = format!("{extra_keys}\nrotate = {{ kind = 'flip', duration = 0.05 }}");
        let mut simulation = start_flat_level(&format!(
            "[player]\nat = 10\n{}",
            format_platform([7.0, 2.8], [3.0, 0.5], &extra_keys)
        ));
        let mut baseline = start_flat_level("[player]\nat = 10");
        for _ in 0..90 {
            assert_eq!(simulation.hold_actions(1, &[Jump]), baseline.hold_actions(1, &[Jump]));
            assert_eq!(simulation.courier().position, baseline.courier().position);
        }
        assert_eq!(simulation.trace()["things"]["subject"]["solid"], true);
    }
}

#[test]
fn lateral_platform_motion_does_not_move_player() {
    for extra_keys in [
        "shape = 'pillar'\nrotate = { kind = 'spin', axis = [0, 1, 0], speed = 120 }",
        "travel = { points = [[0, 0, 0.6]] }",
    ] {
        let mut simulation = start_on_platform(1.5, extra_keys);
        assert!(simulation.hold_actions(1200, &[]).is_empty());
        assert_near(simulation.courier().at, 51.5, 2e-3);
    }
}

#[test]
fn movement_on_paused_platform_matches_ground() {
    let mut simulation = start_on_platform(
        -2.5,
        "rotate = { kind = 'clock', degrees = 180, duration = 0.5, interval = 10, delay = 5 }",
    );
    let mut baseline = start_flat_level("[player]\nat = 47.5\nparcels = 3");
    for actions in [&[Right][..], &[Right, Run], &[Left], &[Right, Jump], &[]] {
        assert_eq!(simulation.hold_actions(25, actions), baseline.hold_actions(25, actions));
        assert_near(simulation.courier().at, baseline.courier().at, 1e-6);
        assert_near(simulation.courier().tilt, baseline.courier().tilt, 1e-4);
    }
}

#[test]
fn jump_inherits_platform_velocity() {
    let mut horizontal_simulation = start_on_platform(
        0.0,
        "travel = { points = [[40, 0, 0]], duration = 10, ease = 'linear' }",
    );
    horizontal_simulation.hold_actions(60, &[]);
    horizontal_simulation.hold_until_event(&[Jump], Event::LAND);
    assert_near(
        horizontal_simulation.courier().at,
        horizontal_simulation.get_entity_coordinate("subject", 0),
        0.01,
    );

    let mut vertical_simulation = start_on_platform(
        0.0,
        "travel = { points = [[0, 40, 0]], duration = 10, ease = 'linear' }",
    );
    vertical_simulation.hold_actions(60, &[]);
    vertical_simulation.hold_actions(1, &[Jump]);
    // Jump speed, plus platform speed, minus one tick of gravity, in m/s.
    assert_near(vertical_simulation.courier().velocity.y, 10.4 + 4.0 - 0.5, 0.01);
}

#[test]
fn tilted_platform_tilts_stack_and_steep_platform_slides_player_off() {
    let mut simulation = start_on_platform(
        0.0,
        "rotate = { kind = 'swing', degrees = 20, duration = 2, pause = 5 }",
    );
    assert!(simulation.hold_actions(300, &[]).is_empty() && simulation.courier().tilt < -0.15);
    let mut simulation = start_on_platform(
        0.5,
        "rotate = { kind = 'swing', degrees = -80, duration = 3, pause = 5 }",
    );
    simulation.hold_actions(300, &[]);
    assert_eq!(
        (simulation.courier().position.y, simulation.courier().mode, simulation.setbacks()),
        (0.0, PlayerMode::Grounded, 0)
    );
}

#[test]
fn box_stays_on_swinging_platform() {
    let mut simulation = start_flat_level(&format!(
        "[[box]]\nname = 'box'\nposition = [51, 3, 0]\n{}",
        format_platform(
            [50.0, 2.75],
            [6.0, 0.5],
            "rotate = { kind = 'swing', degrees = 10, duration = 1 }"
        )
    ));
    simulation.hold_actions(3600, &[]);
    assert_near(simulation.get_entity_coordinate("box", 0), 51.0, 0.05);
}

#[test]
fn slow_wall_pushes_idle_player() {
    let mut simulation = start_near_platform(
        [47.0, 1.5],
        [1.0, 3.0],
        "travel = { points = [[6, 0, 0]], duration = 4, pause = 9 }",
    );
    for _ in 0..300 {
        simulation.hold_actions(1, &[]);
        assert!(
            simulation.courier().position.y == 0.0
                && simulation.courier().mode == PlayerMode::Grounded,
            "{:?}",
            simulation.courier()
        );
    }
    assert_near(simulation.courier().at, 53.8, 0.03);
}

#[test]
fn wall_moving_tangentially_does_not_drag_player() {
    for path in ["[[0, 3, 0]]", "[[0, 0, 0.8]]"] {
        let mut simulation = start_near_platform(
            [51.0, 0.0],
            [1.0, 12.0],
            &format!("travel = {{ points = {path} }}"),
        );
        assert!(simulation.hold_actions(600, &[Right]).is_empty());
        assert!(simulation.courier().position.distance([50.2, 0.0, 0.0].into()) < 2e-3);
    }
    // This platform moves parallel to the track, and just misses the player's far side.
    let mut simulation = start_flat_level(
        "[player]\nat = 50\n[[platform]]\nposition = [45, 1, -1.26]\nsize = [4, 2, 2]\ntravel = { points = [[10, 0, 0]] }",
    );
    simulation.hold_actions(600, &[]);
    assert_eq!(simulation.courier().at, 50.0);
}

#[test]
fn crushing_causes_setback() {
    let crushed_from_above =
        start_near_platform([50.0, 4.0], [4.0, 1.0], "travel = { points = [[0, -3.5, 0]] }");
    let crushed_from_side = start_near_platform(
        [47.0, 1.5],
        [1.0, 3.0],
        "travel = { points = [[4.4, 0, 0]] }\n[[platform]]\nposition = [52, 2, 0]\nsize = [0.2, 4, 2]",
    );
    let crushed_from_below = start_on_platform(
        0.0,
        "travel = { points = [[0, 6, 0]] }\n[[platform]]\nposition = [50, 8, 0]\nsize = [9, 1, 2]",
    );
    for mut simulation in [crushed_from_above, crushed_from_side, crushed_from_below] {
        while !simulation.hold_actions(1, &[]).contains(&Event::SETBACK) {
            assert!(simulation.fault().is_none() && simulation.tick() < 400);
        }
    }
}

#[test]
fn hazard_contact_from_any_side_causes_setback() {
    let mut simulation =
        start_flat_level(&format_platform([5.0, 0.5], [1.0, 1.0], "hazard = true"));
    simulation.hold_until_event(&[Right], Event::SETBACK);
    assert_near(simulation.courier().at, 4.2, 0.04);
    start_on_platform(0.0, "hazard = true").hold_until_event(&[], Event::SETBACK);
}

proptest! {
    #![proptest_config(make_proptest_config(60))]

    /// A thin platform swings down through the player's position, in as little as one tick.
    #[test]
    fn swinging_platform_does_not_tunnel_at_any_speed(ticks in 1..40_u32, is_hazard: bool, direction in prop::sample::select(vec![-1.0, 1.0])) {
        let rotate_keys = format!("rotate = {{ kind = 'swing', degrees = {}, duration = {}, pause = 9, pivot = [{}, 0, 0] }}", direction * 180.0, f64::from(ticks) / 60.0, direction * 2.0);
        let mut simulation = start_near_platform([50.0 - direction * 2.0, 4.2], [4.0, 0.05], &format!("hazard = {is_hazard}\n{rotate_keys}"));
        let events = simulation.hold_actions(ticks + 1, &[]);
        prop_assert_eq!(events.contains(&Event::SETBACK), is_hazard);
        prop_assert!(is_hazard || (simulation.courier().at - 50.0) * direction > 1.5, "{:?}", simulation.courier());
    }

    #[test]
    fn random_platforms_never_leave_player_inside_solid(
        platforms in prop::collection::vec((0..5_usize, [0.0..9.0, -1.0..3.0, 0.2..4.0, 0.2..2.0, -400.0..400.0], any::<bool>()), 1..6),
        inputs in prop::collection::vec((0..16_u8, 1..40_u32), 30),
    ) {
        let mut tables = "[player]\nat = 40\n[[checkpoint]]\nat = 41\n".to_owned();
        for (motion_index, [x, y, length, height, speed], is_gear) in platforms {
            let motion_keys = [
                format!("rotate = {{ kind = 'spin', speed = {speed} }}"),
                format!("rotate = {{ kind = 'clock', degrees = {speed}, axis = [1, 2, 3], pivot = [1, 0, 0] }}"),
                "rotate = { kind = 'flip' }".to_owned(),
                format!("travel = {{ points = [[{}, 2, 0]], duration = 0.7 }}", speed / 100.0),
                "beat = [true, false]".to_owned(),
            ];
            let (shape, height) = if is_gear { ("gear", length) } else { ("block", height) };
            tables += &format!("[[platform]]\nposition = [{}, {y}, 0]\nsize = [{length}, {height}, 2]\nshape = '{shape}'\n{}\n", x + 46.0, motion_keys[motion_index]);
        }
        let mut simulation = start_flat_level(&tables);
        for (input_bits, ticks) in inputs {
            let move_action = [Left, Right, Right, Action::Up][usize::from(input_bits & 3)];
            let actions = [move_action, if input_bits & 4 == 0 { Jump } else { move_action }, if input_bits & 8 == 0 { Run } else { move_action }];
            for _ in 0..ticks {
                simulation.hold_actions(1, &actions);
                prop_assert_eq!(simulation.fault(), None, "on tick {}", simulation.tick());
            }
        }
    }
}

#[test]
fn signal_in_on_key_starts_and_pauses_platform_motion() {
    let extra_keys = "on = 'a'\ntravel = { points = [[0, 10, 0]], duration = 10, ease = 'linear' }\n\
        [[lever]]\nposition = [50, 3.5, 0]\nsignal = 'a'";
    let mut simulation = start_on_platform(0.0, extra_keys);
    for (pulls_lever, expected_height) in [(false, 3.0), (true, 4.0), (true, 4.0), (true, 5.0)] {
        simulation.hold_actions(1, if pulls_lever { &[Action::Interact] } else { &[] });
        simulation.hold_actions(59, &[]);
        assert_near(simulation.courier().position.y, expected_height, 1e-3);
    }
}

#[test]
fn platform_is_solid_only_while_signal_in_when_key_is_on() {
    let bridge = format_platform([8.0, -0.25], [6.0, 0.5], "when = 'a'");
    let mut simulation = start_flat_level(&format!(
        "[[lever]]\nat = 0\nsignal = 'a'\n[[gap]]\nfrom = 5\nto = 11\n{bridge}"
    ));
    simulation.hold_until_event(&[Right], Event::RESPAWN);
    simulation.hold_actions(1, &[Action::Interact]);
    assert!(simulation.hold_actions(300, &[Right]).is_empty() && simulation.courier().at > 12.0);
}

#[test]
fn player_wedged_between_gears_penetrates_neither() {
    let format_gear = |distance: f64, degrees: f64| {
        format!(
            "[[platform]]\nat = {distance}\noffset = [0, -2.25, 0]\nsize = [5, 5, 1.8]\nshape = 'gear'\n\
             rotate = {{ kind = 'clock', degrees = {degrees}, duration = 0.5, interval = 1, ease = 'sine' }}\n"
        )
    };
    let gears = format!(
        "[[gap]]\nfrom = 3\nto = 14\n{}{}",
        format_gear(6.0, -15.0),
        format_gear(11.4, 12.0)
    );
    let mut base_simulation = start_flat_level(&gears);
    for _ in 0..60 {
        base_simulation.hold_actions(7, &[]);
        for distance in [8.2, 8.7, 9.2] {
            let mut simulation = base_simulation.clone();
            simulation.start_player_at(crate::track::TrackPoint {
                distance,
                height: 0.6,
                ..Default::default()
            });
            for _ in 0..240 {
                simulation.hold_actions(1, &[]);
                assert_eq!(
                    simulation.fault(),
                    None,
                    "from {distance} m on tick {}",
                    base_simulation.tick()
                );
            }
        }
    }
}
