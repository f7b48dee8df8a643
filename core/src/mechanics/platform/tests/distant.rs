//! Tests of platforms far from the player, which are inactive but must behave as if simulated.
//! `format_platform` names its platform `subject`. A `flip` platform rotates 180° when the player
//! jumps. Holding all four directions requests a respawn.

use proptest::prelude::*;

use super::format_platform;
use crate::Action::{Down, Jump, Left, Right, Run, Up};
use crate::kinematics::{Active, KinematicBody};
use crate::testing::{assert_near, make_proptest_config, start_flat_level, start_level};
use crate::{Action, Event, Simulation};

/// Rises 4 m in two seconds, then pauses for one second.
const LIFT_TRAVEL: &str = "travel = { points = [[0, 4, 0]], duration = 2, pause = 1 }";

fn has_active_platform(simulation: &Simulation) -> bool {
    simulation.query::<&Active>().next().is_some()
}

#[test]
fn distant_platform_is_inactive_but_in_phase_when_player_arrives() {
    let lift = format_platform([80.0, 0.0], [30.0, 0.2], &format!("{LIFT_TRAVEL}\nbeat = [true]"));
    let mut simulation = start_flat_level(&lift);
    simulation.hold_actions(360 + 150, &[]);
    assert!(!has_active_platform(&simulation));
    assert_near(simulation.get_entity_coordinate("subject", 1), 4.0, 1e-5);
    simulation.hold_until(&[Right, Run], |player| player.at > 60.0);
    simulation.hold_actions(360 - simulation.tick() % 360 - 80, &[]);
    simulation.hold_actions(150, &[Right, Run]);
    simulation.hold_actions(60, &[]);
    assert!(simulation.setbacks() == 0 && simulation.courier().platform_slope.is_some());
    assert_near(simulation.courier().position.y, 4.1, 0.02);
}

#[test]
fn distant_platform_carries_sleeping_or_conveyed_box() {
    let lift = format_platform(
        [80.0, -0.2],
        [8.0, 0.2],
        "travel = { points = [[0, 4, 0]], duration = 2, pause = 20 }",
    );
    for box_keys in ["at = 80", "at = 40\n[[conveyor]]\nfrom = 30\nto = 79\nspeed = 1.2"] {
        let mut simulation = start_flat_level(&format!("{lift}[[box]]\nname = 'box'\n{box_keys}"));
        simulation.hold_actions(60 * 50, &[]);
        assert_near(simulation.get_entity_coordinate("box", 1), 4.4, 0.03);
    }
}

#[test]
fn inactive_platform_blocks_laser() {
    let lift = format_platform([80.0, 1.0], [3.0, 0.2], LIFT_TRAVEL);
    let mut simulation =
        start_flat_level(&format!("{lift}[[laser]]\nname = 'laser'\nat = 80\noffset = [0, 9, 0]"));
    simulation.hold_actions(360 + 150, &[]);
    assert_near(simulation.get_entity_field("laser", "length").as_f64().unwrap(), 3.9, 1e-3);
    assert!(!has_active_platform(&simulation));
    simulation.hold_actions(180, &[]);
    assert_near(simulation.get_entity_field("laser", "length").as_f64().unwrap(), 7.9, 1e-3);
}

#[test]
fn flip_platform_blocks_laser_only_on_its_current_side() {
    let flip_keys = "rotate = { kind = 'flip', axis = [0, 0, 1], pivot = [-2, 0, 0] }";
    let format_laser =
        |distance| format!("[[laser]]\nname = '{distance}'\nat = {distance}\noffset = [0, 9, 0]\n");
    let mut simulation = start_flat_level(
        &(format_platform([82.0, 3.0], [4.0, 1.0], flip_keys)
            + &format_laser(78)
            + &format_laser(82)),
    );
    for expected in [[9.0, 5.5], [5.5, 9.0], [9.0, 5.5]] {
        simulation.hold_actions(60, &[]);
        for (name, length) in ["78", "82"].into_iter().zip(expected) {
            assert_near(
                simulation.get_entity_field(name, "length").as_f64().unwrap(),
                length,
                1e-3,
            );
        }
        simulation.hold_actions(5, &[Jump]);
    }
}

#[test]
fn flips_with_different_durations_turn_independently() {
    let format_flip = |(index, duration): (u32, f64)| {
        format!(
            "[[platform]]\nname = '{index}'\nat = {}\noffset = [0, 6, 0]\nsize = [2, 0.5, 2]\n\
             rotate = {{ kind = 'flip', duration = {duration}, ease = 'linear' }}\n",
            50 + 10 * index
        )
    };
    let mut simulation =
        start_flat_level(&String::from_iter((0..).zip([1.0, 0.5, 1.0, 0.5]).map(format_flip)));
    simulation.hold_actions(31, &[Jump]);
    // After half a second, the 1 s flips are above their pivots and the 0.5 s flips have finished.
    for (name, x) in [("0", 51.0), ("1", 62.0), ("2", 71.0), ("3", 82.0)] {
        assert_near(simulation.get_entity_coordinate(name, 0), x, 0.06);
    }
}

#[test]
fn distant_flip_is_inactive_but_has_correct_pose_when_player_arrives() {
    // The pivot is the platform's end at 80 m, so a flip moves it to the other side of 80 m.
    let flip_keys = "rotate = { kind = 'flip', axis = [0, 0, 1], pivot = [-2, 0, 0] }";
    let mut simulation = start_flat_level(&format_platform([82.0, 1.0], [4.0, 1.0], flip_keys));
    simulation.hold_actions(300, &[]);
    simulation.hold_actions(5, &[Jump]);
    assert!(
        !has_active_platform(&simulation)
            && simulation.get_entity_field("subject", "solid") == false
    );
    simulation.hold_actions(60 * 20, &[Right, Run]);
    assert_near(simulation.get_entity_coordinate("subject", 0), 78.0, 1e-3);
    assert_near(simulation.courier().at, 75.7, 0.05);
}

#[test]
fn physics_rests_despite_distant_spinning_platforms_and_wakes_for_lift_with_box() {
    let track = "[[track]]\npoints = [[0, 0, 0], [40, 1, 9], [70, 0, -7], [99, 2, 5]]\n";
    let format_spinner = |distance| {
        format!("[[platform]]\nat = {distance}\nrotate = {{ kind = 'spin', axis = [1, 2, 3] }}\n")
    };
    let lift = "[[platform]]\nat = 25\noffset = [0, 1, 0]\nsize = [3, 0.2, 2]\n\
        travel = { points = [[0, 4, 0]], duration = 2, pause = 20 }\n\
        [[box]]\nname = 'box'\nat = 25\noffset = [0, 1.1, 0]";
    let mut simulation = start_level(
        &[track, &String::from_iter((50..95).step_by(5).map(format_spinner)), lift].concat(),
    );
    let start_height = simulation.get_entity_coordinate("box", 1);
    for expected_rise in [4.0, 0.0, 4.0] {
        simulation.hold_actions(60 * 11, &[]);
        assert!(simulation.world.physics.is_at_rest());
        assert_near(simulation.get_entity_coordinate("box", 1), start_height + expected_rise, 0.1);
        simulation.hold_actions(60 * 11, &[]);
    }
}

#[test]
fn distant_flip_drops_sleeping_box() {
    let flip_keys = "rotate = { kind = 'flip', axis = [0, 0, 1], pivot = [-2, 0, 0] }";
    let box_table = "[[box]]\nname = 'box'\nat = 83\noffset = [0, 3.5, 0]";
    let mut simulation =
        start_flat_level(&(format_platform([82.0, 3.0], [4.0, 1.0], flip_keys) + box_table));
    simulation.hold_actions(300, &[]);
    assert_near(simulation.get_entity_coordinate("box", 1), 4.0, 0.02);
    simulation.hold_actions(120, &[Jump]);
    assert_near(simulation.get_entity_coordinate("box", 1), 0.5, 0.02);
}

#[test]
fn upright_child_with_offset_pivot_blocks_laser_at_maximum_reach() {
    let parent_table = "[[platform]]\nname = 'wheel'\nat = 50\noffset = [0, 20, 0]\nsolid = false\nrotate = { kind = 'spin', speed = 180 }\n";
    // The child starts at 54 m and spins about the parent's center at 50 m. After both platforms
    // rotate 180°, the child is at 38 m, under the laser.
    let child_table = "[[platform]]\nat = 54\noffset = [0, 20, 0]\nsize = [1, 1, 1]\nparent = 'wheel'\nupright = true\n\
        rotate = { kind = 'spin', speed = 180, pivot = [-4, 0, 0] }\n";
    let mut simulation = start_flat_level(&format!(
        "{parent_table}{child_table}[[laser]]\nname = 'laser'\nat = 38\noffset = [0, 23, 0]\nrange = 5"
    ));
    simulation.hold_actions(60, &[]);
    assert_near(simulation.get_entity_field("laser", "length").as_f64().unwrap(), 2.5, 1e-3);
}

/// Returns the TOML of a platform that is present for only the first 2 of 202 music beats.
fn format_vanishing_block(keys: &str) -> String {
    format!("[[platform]]\n{keys}\nbeat = [true, true{}]\n", ", false".repeat(200))
}

/// Activates a checkpoint while a platform is at 60 m, and respawns once it has moved to 90 m.
fn respawn_after_platform_moves(extra_tables: &str, wait_ticks: u32) -> Simulation {
    let platform_tables = "[[checkpoint]]\nat = 2\n[[platform]]\nat = 60\noffset = [0, 4, 0]\n\
        travel = { points = [[30, 0, 0]], duration = 4, pause = 8, delay = 5 }\n";
    let mut simulation = start_flat_level(&format!("{platform_tables}{extra_tables}"));
    simulation.hold_actions(200, &[]);
    simulation.hold_actions(60, &[Right]);
    simulation.hold_actions(560 + wait_ticks, &[]);
    simulation.hold_until_event(&[Left, Right, Up, Down], Event::RESPAWN);
    simulation.hold_actions(140, &[]);
    simulation
}

#[test]
fn box_falls_when_one_of_its_two_supports_has_moved_at_respawn() {
    let plank = "[[platform]]\nat = 55\noffset = [0, 4, 0]\n\
        [[box]]\nname = 'plank'\nat = 57.5\noffset = [0, 4.25, 0]\nsize = [3, 0.3, 1]";
    assert!(respawn_after_platform_moves(plank, 0).get_entity_coordinate("plank", 1) < 2.0);
}

#[test]
fn box_moved_by_respawn_ignores_absent_platform() {
    let block = format_vanishing_block("at = 90.4\noffset = [0, 4.9, 0]\nsize = [1, 1, 2]");
    for wait_ticks in 0..8 {
        let extra_tables = format!("{block}[[box]]\nname = 'box'\nat = 60\noffset = [0, 4.25, 0]");
        assert_near(
            respawn_after_platform_moves(&extra_tables, wait_ticks).get_entity_coordinate("box", 0),
            90.0,
            0.02,
        );
    }
}

#[test]
fn woken_box_ignores_absent_platform() {
    let block = format_vanishing_block("at = 62.35\noffset = [0, 0.5, 0]\nsize = [3, 0.5, 0.5]");
    for delay in (0..8).map(|delay_ticks| 5.0 + f64::from(delay_ticks) / 60.0) {
        let piston = format!(
            "[[platform]]\nat = 58\noffset = [0, 0.6, 0]\nsize = [1, 1, 1]\n\
             travel = {{ points = [[1.9, 0, 0]], duration = 0.15, pause = 30, ease = 'linear', delay = {delay} }}\n"
        );
        let mut simulation =
            start_flat_level(&format!("{piston}{block}[[box]]\nname = 'box'\nat = 60"));
        simulation.hold_actions(450, &[]);
        assert!(simulation.get_entity_coordinate("box", 0) > 64.0, "with a delay of {delay}");
    }
}

#[test]
fn distant_signal_driven_platform_stays_inactive_and_blocks_laser_where_it_stops() {
    // The character sets the signal on its 61st step, after the lift has moved for 61 ticks.
    let mut simulation = start_flat_level(&format!(
        "{}[[laser]]\nname = 'laser'\nat = 80\noffset = [0, 9, 0]\n[[character]]\nat = 40\nto = 45\n\
         [[trigger]]\nfrom = 41.21\nto = 42\nsignal = 'stop'\naffects = 'others'",
        format_platform(
            [80.0, 1.0],
            [3.0, 0.2],
            "travel = { points = [[0, 4, 0]], duration = 2, pause = 0, ease = 'linear' }\non = 'not stop'",
        )
    ));
    for (tick_count, expected_rise) in [(30, 1.0), (90, 61.0 / 30.0)] {
        simulation.hold_actions(tick_count, &[]);
        assert!(!has_active_platform(&simulation));
        let length = simulation.get_entity_field("laser", "length").as_f64().unwrap();
        assert_near(length, 7.9 - expected_rise, 1e-3);
    }
}

proptest! {
    #![proptest_config(make_proptest_config(12))]

    #[test]
    fn signal_driven_platforms_equal_platforms_updated_on_every_tick(
        platforms in prop::collection::vec((20..45, 0..3_usize, 0..3_usize), 1..5),
        input_runs in prop::collection::vec((0..7_usize, 1..120), 20),
    ) {
        let motions = [LIFT_TRAVEL, "rotate = { kind = 'spin' }", "travel = { points = [[4, 0, 0]] }"];
        let extra_keys = ["", "when = 'not b'", "beat = [true, true, false]"];
        let tables = platforms.into_iter().map(|(at, motion_index, keys_index)| {
            format!("[[platform]]\nat = {at}\non = 'a'\n{}\n{}\n", motions[motion_index], extra_keys[keys_index])
        });
        // A distant character switches both signals on and off.
        let text = tables.collect::<String>()
            + "[[checkpoint]]\nat = 6\n[[character]]\nat = 90\nto = 94\nspeed = 2\npause = 0.4\n\
               [[plate]]\nfrom = 91\nto = 95\nsignal = 'a'\n[[plate]]\nfrom = 93\nto = 93.5\nsignal = 'b'\n\
               [[laser]]\nat = 47\noffset = [0, 9, 0]";
        let [mut actual, mut expected] = [(); 2].map(|()| start_flat_level(&text));
        let entities = Vec::from_iter(actual.query::<&KinematicBody>().map(|(entity, _)| entity));
        let inputs: [&[Action]; 7] =
            [&[], &[Right], &[Right, Run], &[Right, Run], &[Right, Jump], &[Left], &[Left, Right, Up, Down]];
        let (mut running_ticks, mut saved_running_ticks) = (0, 0);
        for (input_index, tick_count) in input_runs {
            for _ in 0..tick_count {
                entities.iter().for_each(|&entity| expected.world.entities.insert(entity, Active));
                running_ticks += u32::from(expected.world.signals().is_on(crate::signals::SignalId(0)));
                let events = expected.hold_actions(1, inputs[input_index]);
                if events.contains(&Event::RESPAWN) {
                    // A repeated respawn request returns to the level's start, which resets the
                    // clock.
                    let is_at_start = expected.world.checkpoint().point.distance == 0.0;
                    running_ticks = if is_at_start { 0 } else { saved_running_ticks };
                }
                if events.contains(&Event::CHECKPOINT) {
                    saved_running_ticks = running_ticks;
                }
                prop_assert_eq!(actual.hold_actions(1, inputs[input_index]), events);
                prop_assert_eq!(actual.courier().position, expected.courier().position);
                let platform = actual.get::<KinematicBody>(entities[0]).unwrap();
                prop_assert_eq!(platform.get_clock(entities[0], &actual.world).ticks, running_ticks);
            }
            prop_assert_eq!(&actual.trace()["things"], &expected.trace()["things"]);
        }
    }
}
