//! Tests that riders (boxes on a lift), which sleep far from the player, behave as if awake.

use proptest::prelude::*;

use crate::Action::{Down, Jump, Left, Right, Run, Up};
use crate::prelude::{
    Bounds, DVec3, Pose, Vec3, find_solid_bodies, set_body_velocity, teleport_body,
};
use crate::testing::{assert_near, make_proptest_config, start_flat_level};
use crate::{Action, Simulation};

/// Returns a lift at 50 m with the extra `keys`, which carries the boxes `0` and `1`.
fn format_lift(rise: f64, duration: f64, pause: f64, keys: &str) -> String {
    format!(
        "[[platform]]\nat = 50\noffset = [0, 3, 0]\n{keys}\n\
         travel = {{ points = [[0, {rise}, 0]], duration = {duration}, pause = {pause} }}\n\
         [[box]]\nname = '0'\nat = 50\noffset = [0, 3.25, 0]\nsize = [1, 0.6, 1]\n\
         [[box]]\nname = '1'\nat = 50.2\noffset = [0, 3.85, 0]\nsize = [0.5, 0.5, 0.5]\n"
    )
}

fn get_drawn_heights(simulation: &Simulation) -> Vec<f32> {
    let bounds = Bounds::from_center(DVec3::X * 50.0, 10.0);
    let bodies = find_solid_bodies(simulation.static_world(), &simulation.world, bounds);
    bodies.into_iter().map(|(_, pose)| pose.translation.y).collect()
}

#[test]
fn riders_stay_awake_if_anything_else_could_affect_them() {
    let lift = format_lift(2.0, 2.0, 0.0, "");
    for (tables, should_sleep) in [
        (lift.clone(), true),
        (lift.clone() + "[[gap]]\nfrom = 48\nto = 52", true),
        (lift.clone() + "[[plate]]\nfrom = 49\nto = 51\nsignal = 'a'", false),
        (lift.clone() + "[[platform]]\nposition = [50, 6.6, 0]", false),
        (lift.clone() + "[[box]]\nat = 53", false),
        (lift.clone() + "[player]\nat = 40", false),
        (lift.replace("pause = 0", "pause = 0, ease = 'linear'"), false),
        // The acceleration peaks at 2 * π² / (2 * 0.73²) = 18.5 m/s², above the limit of 18 m/s².
        (format_lift(2.0, 0.73, 0.0, ""), false),
    ] {
        let mut simulation = start_flat_level(&tables);
        simulation.hold_actions(100, &[]);
        assert_eq!(simulation.world.physics.is_at_rest(), should_sleep, "{tables}");
    }
}

#[test]
fn sleeping_rider_can_be_teleported_or_launched() {
    let mut original = start_flat_level(&format_lift(2.0, 2.0, 0.0, ""));
    original.hold_actions(100, &[]);
    let (static_world, bounds) =
        (original.static_world(), Bounds::from_center(DVec3::X * 50.0, 10.0));
    let (rider, pose) = find_solid_bodies(static_world, &original.world, bounds)[1];

    let mut teleported = original.clone();
    let ground_pose = Pose::from_translation(Vec3::new(57.0, 0.25, 0.0));
    teleport_body(static_world, &mut teleported.world, rider, ground_pose, Vec3::ZERO);
    teleported.hold_actions(60, &[]);
    assert_near(f64::from(get_drawn_heights(&teleported)[1]), 0.25, 0.01);

    let mut launched = original.clone();
    set_body_velocity(static_world, &mut launched.world, rider, Vec3::Y * 10.0);
    launched.hold_actions(15, &[]);
    // In 0.25 s under a gravity of 20 m/s², it rises 10 * 0.25 - 20 * 0.25² / 2 = 1.875 m.
    assert_near(f64::from(get_drawn_heights(&launched)[1] - pose.translation.y), 1.875, 0.1);
}

proptest! {
    #![proptest_config(make_proptest_config(12))]

    /// An `on` condition that is always true keeps a lift's riders awake, and changes nothing else.
    #[test]
    fn sleeping_riders_match_simulated_riders(
        rise in prop_oneof![-2.0..-1.0, 1.0..3.0],
        duration in 1.0..3.0,
        pause in prop_oneof![Just(0.0), 0.1..2.0],
        wait_ticks in 100..300_u32,
    ) {
        let extra_tables = "[[lever]]\nat = 99\nsignal = 'off'\n[[checkpoint]]\nat = 3\n\
            [[laser]]\nname = 'laser'\nposition = [49.7, 9, 0]\nrange = 12\non = 'not off'\n";
        let [mut actual, mut expected] = ["", "on = 'not off'"]
            .map(|keys| start_flat_level(&(format_lift(rise, duration, pause, keys) + extra_tables)));
        let moves: [(u32, &[Action]); 4] =
            [(wait_ticks, &[]), (450, &[Right, Run]), (200, &[Left, Run, Jump]), (200, &[Left, Run])];
        for (tick_count, actions) in moves {
            for _ in 0..tick_count / 5 {
                let [actual_values, expected_values] = [&mut actual, &mut expected].map(|simulation| {
                    simulation.hold_actions(5, actions);
                    let entities = &simulation.trace()["things"];
                    let [lower, upper] = ["0", "1"].map(|name| &entities[name]["position"]);
                    let values = [&lower[0], &lower[1], &upper[0], &upper[1], &entities["laser"]["length"]];
                    let heights = get_drawn_heights(simulation).into_iter().map(f64::from);
                    Vec::from_iter(values.into_iter().filter_map(|value| value.as_f64()).chain(heights))
                });
                prop_assert_eq!(actual_values.len(), 7);
                for (actual_value, expected_value) in actual_values.into_iter().zip(expected_values) {
                    assert_near(actual_value, expected_value, 1e-3);
                }
            }
        }
        prop_assert_eq!(actual.awake_bodies(), 0);
    }

    #[test]
    fn riders_are_on_their_lift_after_a_respawn(wait_ticks in 0..240_u32, checkpoint in 20..40_u32) {
        let mut simulation = start_flat_level(&format!(
            "{}[player]\nat = {}\n[[checkpoint]]\nat = {checkpoint}",
            format_lift(2.0, 2.0, 0.0, "name = 'lift'"),
            checkpoint - 4
        ));
        simulation.hold_actions(60, &[]);
        simulation.hold_until(&[Right], |player| player.at > 42.0);
        simulation.hold_actions(wait_ticks, &[]);
        simulation.hold_until_event(&[Left, Right, Up, Down], crate::Event::RESPAWN);
        for _ in 0..60 {
            let [box_y, lift_y] = ["0", "lift"].map(|name| simulation.get_entity_coordinate(name, 1));
            assert_near(box_y - lift_y, 0.55, 2e-3);
            simulation.hold_actions(1, &[Right]);
        }
    }
}
