//! Tests of the player's speeds, jumps and collisions with the ground.

mod box_blocking;
mod crevices;
mod invariance;
mod moving_solids;
mod seams;

use proptest::prelude::*;

use crate::Action::{self, Jump, Left, Right, Run};
use crate::systems::controller::CharacterController;
use crate::testing::{
    assert_near, make_proptest_config, start_flat_level, start_level, start_polyline_level,
};
use crate::view::PlayerMode;
use crate::{Event, Input, Simulation};

/// Formats a `[[platform]]` table for a block that is 2 m wide.
fn format_block([x, y]: [f64; 2], [length, height]: [f64; 2], extra_keys: &str) -> String {
    format!(
        "[[platform]]\nposition = [{x}, {y}, 0]\nsize = [{length}, {height}, 2]\n{extra_keys}\n"
    )
}

/// Generates about `tick_count` inputs. Each is held for 1 to 29 ticks, and most move right.
fn generate_inputs(tick_count: usize) -> impl Strategy<Value = Vec<Input>> {
    let input_run_strategy = (0..5_usize, any::<[bool; 2]>(), 0..8_u8, 1..30_usize);
    let expand_input_run = |(direction, [is_jumping, is_running], crouch_sample, run_length): (
        usize,
        [bool; 2],
        u8,
        usize,
    )| {
        let actions = [
            [None, Some(Left), Some(Right), Some(Right), Some(Right)][direction],
            is_jumping.then_some(Jump),
            is_running.then_some(Run),
            (crouch_sample == 0).then_some(Action::Crouch),
        ];
        std::iter::repeat_n(actions.into_iter().flatten().collect::<Input>(), run_length)
    };
    prop::collection::vec(input_run_strategy, tick_count / 15)
        .prop_map(move |input_runs| input_runs.into_iter().flat_map(expand_input_run).collect())
}

fn start_on_ramp(degrees: f64) -> Simulation {
    let (sine, cosine) = libm::sincos(degrees.to_radians());
    start_polyline_level(&[[0.0, 0.0], [100.0 * cosine, 100.0 * sine]], "[player]\nat = 50")
}

/// Returns the velocity along the track in m/s, measured after one second of acceleration.
fn measure_velocity(mut simulation: Simulation, input: Input) -> f64 {
    let mut run_one_second = || {
        for _ in 0..60 {
            simulation.step(input);
        }
        simulation.courier().at
    };
    let start_distance = run_one_second();
    run_one_second() - start_distance
}

/// Returns the height on each tick of a jump in which `Jump` is held for `held_ticks`.
fn record_jump_heights(held_ticks: usize) -> Vec<f64> {
    let mut simulation = start_flat_level("");
    let mut heights = Vec::new();
    while !simulation
        .hold_actions(1, if heights.len() < held_ticks { &[Jump] } else { &[] })
        .contains(&Event::LAND)
    {
        heights.push(simulation.courier().position.y);
    }
    heights
}

fn get_max_height(heights: &[f64]) -> f64 {
    heights.iter().copied().fold(0.0, f64::max)
}

#[test]
fn walk_run_and_analog_input_reach_expected_speeds() {
    let right = Input::NONE.with(Right);
    assert_near(measure_velocity(start_on_ramp(0.0), right), 3.2, 1e-9);
    assert_near(measure_velocity(start_on_ramp(0.0), right.with(Run)), 6.0, 1e-9);
    assert_near(
        measure_velocity(start_on_ramp(0.0), Input::NONE.with_strength(Left, 50)),
        -1.6,
        1e-9,
    );
    assert_near(measure_velocity(start_on_ramp(0.0), right.with(Left)), 0.0, 0.0);
}

#[test]
fn acceleration_and_braking_take_expected_ticks() {
    let mut simulation = start_flat_level("");
    assert_eq!(simulation.hold_until(&[Right], |player| player.velocity.x > 3.199), 12);
    assert_eq!(simulation.hold_until(&[], |player| player.velocity.x == 0.0), 10);
}

#[test]
fn speed_decreases_uphill_and_increases_downhill() {
    assert_near(
        measure_velocity(start_on_ramp(30.0), Input::NONE.with(Right)),
        3.2 * (1.0 - 0.75 * 0.5),
        1e-6,
    );
    assert_near(
        measure_velocity(start_on_ramp(30.0), Input::NONE.with(Left)),
        -3.2 * (1.0 + 0.4 * 0.5),
        1e-6,
    );
    assert_near(measure_velocity(start_on_ramp(45.0), Input::NONE), 0.0, 0.0);
}

#[test]
fn running_player_stays_grounded_over_hills() {
    let mut simulation = start_level(
        "[[track]]\npoints = [[0,0,0], [6,3,0], [12,0,-3], [18,3,0], [24,-1,4], [90,0,0]]",
    );
    for _ in 0..400 {
        assert!(simulation.hold_actions(1, &[Right, Run]).is_empty());
        let player = simulation.courier();
        assert_near(
            player.position.y,
            simulation.static_world().tracks[0].get_frame(player.at).position.y,
            1e-9,
        );
    }
}

#[test]
fn repeated_jumps_cannot_climb_steep_slope() {
    for slope_width in [4.5, 1.0, 0.0] {
        let mut simulation = start_polyline_level(
            &[[0.0, 0.0], [5.0, 0.0], [5.0 + slope_width, 6.0], [30.0, 6.0]],
            "",
        );
        for tick in 0..900 {
            simulation
                .hold_actions(1, if tick % 30 < 25 { &[Right, Run, Jump] } else { &[Right, Run] });
            assert!(simulation.courier().position.y < 2.0);
        }
        simulation.hold_actions(120, &[Right]);
        assert_eq!(simulation.courier().mode, PlayerMode::Grounded);
        assert_near(simulation.courier().position.y, 0.0, 1e-3);
    }
}

#[test]
fn player_jumps_onto_low_wall_and_falls_off_ledge() {
    let mut simulation = start_polyline_level(
        &[[0.0, 0.0], [5.0, 0.0], [5.0, 1.5], [10.0, 1.5], [10.0, -3.0], [30.0, -3.0]],
        "",
    );
    simulation.hold_actions(180, &[Right]);
    assert_near(simulation.courier().position.x, 4.7, 1e-3);
    simulation.hold_until_event(&[Right, Jump], Event::LAND);
    assert_eq!(simulation.courier().position.y, 1.5);
    simulation.hold_until(&[Right], |player| player.mode == PlayerMode::Airborne);
    // Even when steering back at the edge, the player lands clear of the wall.
    simulation.hold_until_event(&[Left], Event::LAND);
    assert_eq!(simulation.courier().position.y, -3.0);
    assert_near(simulation.courier().position.x, 10.3, 1e-3);
}

#[test]
fn wedged_player_can_jump_out_of_crevice() {
    let mut simulation = start_polyline_level(
        &[[0.0, 0.0], [5.0, 0.0], [5.6, -1.4], [6.2, 0.0], [30.0, 0.0]],
        "[player]\nat = 5.3",
    );
    simulation.hold_actions(120, &[]);
    assert!(
        simulation.courier().mode == PlayerMode::Grounded && simulation.courier().position.y < -0.8
    );
    assert!(simulation.hold_actions(60, &[]).is_empty());
    simulation.hold_until(&[Right, Jump], |player| player.position.x > 8.0);
}

#[test]
fn open_track_clamps_player_and_closed_track_wraps() {
    let mut simulation = start_polyline_level(&[[0.0, 0.0], [5.0, 0.0]], "");
    simulation.hold_actions(30, &[Left, Jump]);
    assert_eq!(simulation.courier().at, 0.0);
    simulation.hold_actions(300, &[Right]);
    assert_eq!((simulation.courier().at, simulation.courier().velocity.x), (5.0, 0.0));

    let mut closed_simulation =
        start_level("[[track]]\nclosed = true\npoints = [[3,0,0], [0,0,-3], [-3,0,0], [0,0,3]]");
    for action in [Right, Left] {
        closed_simulation.hold_actions(60, &[action]);
        for _ in 0..800 {
            let previous_position = closed_simulation.courier().position;
            closed_simulation.hold_actions(1, &[action]);
            assert_near(
                closed_simulation.courier().position.distance(previous_position),
                3.2 / 60.0,
                1e-4,
            );
        }
    }
}

#[test]
fn distance_is_continuous_on_helical_track() {
    let get_helix_point = |index: i32| {
        [
            6.0 * libm::cos(f64::from(index)),
            f64::from(index) * 0.4,
            -6.0 * libm::sin(f64::from(index)),
        ]
    };
    let mut simulation = start_level(&format!(
        "[[track]]\npoints = {:?}",
        (0..20).map(get_helix_point).collect::<Vec<_>>()
    ));
    for tick in 0..1500 {
        let previous_distance = simulation.courier().at;
        simulation.hold_actions(1, if tick % 60 < 40 { &[Right, Jump] } else { &[Right] });
        assert!((0.0..0.06).contains(&(simulation.courier().at - previous_distance)));
    }
}

#[test]
fn jump_height_increases_with_hold_duration() {
    let peaks = [1, 8, 14, 60].map(|held_ticks| get_max_height(&record_jump_heights(held_ticks)));
    assert!(peaks.is_sorted() && peaks[0] < 0.5 * peaks[3], "{peaks:?}");
    // v²/2g is 1.80 m, and the reduced gravity at the apex adds 0.05 m.
    assert_near(peaks[3], 1.85, 0.02);
}

#[test]
fn reduced_gravity_extends_time_at_apex() {
    let heights = record_jump_heights(60);
    let apex_ticks =
        heights.iter().filter(|&&height| height > get_max_height(&heights) - 0.1).count();
    // Under constant gravity the top 10 cm take 2·√(2·0.1/30) s, which is under 10 ticks.
    assert!(apex_ticks >= 13, "{apex_ticks} ticks");
}

#[test]
fn jump_does_not_repeat_while_held_or_airborne() {
    let mut simulation = start_flat_level("");
    let mut events = simulation.hold_actions(2, &[Jump]);
    events.extend(simulation.hold_actions(1, &[]));
    events.extend(simulation.hold_actions(200, &[Jump]));
    assert_eq!(events, [Event::JUMP, Event::LAND]);
}

#[test]
fn coyote_time_lasts_six_ticks() {
    for late_ticks in 1..=9 {
        let mut simulation = start_flat_level("[[gap]]\nfrom = 5\nto = 50");
        simulation.hold_until(&[Right], |player| player.mode == PlayerMode::Airborne);
        simulation.hold_actions(late_ticks - 1, &[Right]);
        assert_eq!(
            simulation.hold_actions(1, &[Right, Jump]) == [Event::JUMP],
            late_ticks <= 6,
            "{late_ticks} ticks late"
        );
    }
}

#[test]
fn jump_buffer_lasts_six_ticks() {
    let landing_tick = record_jump_heights(1).len() as u32 + 1;
    for early_ticks in 1..=9 {
        let mut simulation = start_flat_level("");
        simulation.hold_actions(1, &[Jump]);
        // The earliest possible jump is on the tick after the landing.
        simulation.hold_actions(landing_tick - early_ticks - 1, &[]);
        simulation.hold_actions(1, &[Jump]);
        assert_eq!(
            simulation.hold_actions(20, &[]).contains(&Event::JUMP),
            early_ticks <= 6,
            "{early_ticks} ticks early"
        );
    }
}

proptest! {
    #![proptest_config(make_proptest_config(60))]

    #[test]
    fn random_input_never_penetrates_solids_or_floor(
        track_offsets in prop::collection::vec([0.0..6.0, -3.0..3.0, -2.0..2.0], 6),
        platforms in prop::collection::vec(
            [0.0..12.0, -1.0..3.0, 0.1..3.0, 0.1..2.0, -90.0..90.0, -40.0..40.0],
            0..8,
        ),
        input_runs in prop::collection::vec((0..32_u8, 1..40_u32), 40),
    ) {
        let mut x = 0.0;
        let points = track_offsets.iter().map(|[x_step, y, z]| {
            x += x_step;
            [x, *y, *z]
        });
        let points: Vec<_> = points.chain([[45.0, 0.0, 0.0]]).collect();
        let mut text = format!("[[track]]\npoints = {points:?}\n");
        for [distance, altitude, length, height, roll, yaw] in platforms {
            text += &format!(
                "[[platform]]\nat = {}\noffset = [0, {altitude}, 0]\n\
                 size = [{length}, {height}, 2]\nrotation = [0, {yaw}, {roll}]\n",
                distance + 3.0
            );
        }
        let mut simulation = start_level(&text);
        for (action_bits, tick_count) in input_runs {
            // Bits 0 and 1 choose the direction, and each higher bit adds an action.
            let direction = if action_bits & 3 == 0 { Left } else { Right };
            let input: Input = [Jump, Run, Action::Crouch]
                .into_iter()
                .enumerate()
                .filter(|(index, _)| action_bits >> (index + 2) & 1 == 1)
                .map(|(_, action)| action)
                .chain([direction])
                .collect();
            for _ in 0..tick_count {
                prop_assert!(
                    !simulation.step(input).contains(&Event::SETBACK),
                    "expected no setback in a level without moving solids or gaps"
                );
                let (static_world, world) = (simulation.static_world(), &simulation.world);
                prop_assert!(
                    !CharacterController::new(static_world, world, world.player()).is_inside_solid()
                );
                prop_assert!(world.player().altitude(static_world) > -1e-6);
            }
        }
    }
}

#[test]
fn player_walks_over_steps_up_to_step_height() {
    for (slope_width, height, is_passable) in
        [(0.0, 0.01, true), (0.0, 0.24, true), (0.1, 0.2, true), (0.0, 0.3, false)]
    {
        let mut simulation = start_polyline_level(
            &[[0.0, 0.0], [5.0, 0.0], [5.0 + slope_width, height], [30.0, height]],
            "",
        );
        assert!(simulation.hold_actions(180, &[Right]).is_empty());
        assert_eq!(simulation.courier().position.x > 8.0, is_passable, "{height} m");
    }
}

#[test]
fn level_can_disable_jumping() {
    let mut simulation = start_flat_level("[player]\njump = false");
    assert!(
        simulation.hold_actions(30, &[Jump]).is_empty() && simulation.courier().position.y == 0.0
    );
}

#[test]
fn no_setbacks_assist_bypasses_hazards_and_allows_manual_respawn() {
    use crate::{Action, Assist, Level, Setup, Simulation};
    for hazard in [
        "[[kill_zone]]\nfrom = 8\nto = 12",
        "[[gap]]\nfrom = 8\nto = 22",
        "[[gap]]\nfrom = 8\nto = 11\ndepth = 30\n[[kill_zone]]\nfrom = 8\nto = 11",
        "[[laser]]\nat = 8\noffset = [0, 5, 0]",
        "[[ghost]]\nfrom = 12\nto = 20",
        "[[cliff]]\nfrom = 6\nto = 20\nduration = 0.5",
        "[[platform]]\nat = 12\noffset = [0, 3, 0]\nsize = [16, 1, 2]\ntravel = { points = [[0, -2.5, 0]], duration = 3 }",
    ] {
        let level =
            Level::parse(&crate::testing::format_flat_level(&format!("[goal]\nat = 30\n{hazard}")))
                .unwrap();
        let [mut default_simulation, mut assisted_simulation] = [&[][..], &[Assist::NoSetbacks]]
            .map(|assists| {
                Simulation::new(
                    &level,
                    Setup { assists: assists.iter().copied().collect(), ..Setup::default() },
                )
            });
        default_simulation.hold_until_event(&[Action::Right], Event::SETBACK);
        let mut respawn_simulation = assisted_simulation.clone();
        assisted_simulation.hold_until_event(&[Action::Right], Event::FINISH);
        assert_eq!(assisted_simulation.setbacks(), 0, "{hazard}");
        respawn_simulation.hold_until_event(
            &[Action::Left, Action::Right, Action::Up, Action::Down],
            Event::RESPAWN,
        );
    }
}
