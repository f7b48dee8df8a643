//! Tests that transferring bodies between the awake and sleeping sets limits the cost of a step,
//! and loses no contacts.

use teeter_ecs::EntityStore;

use crate::Action::{Interact, Jump, Right, Run};
use crate::physics::*;
use crate::testing::{assert_near, start_flat_level, start_level};

fn format_boxes(distances: impl Iterator<Item = usize>) -> String {
    distances.map(|distance| format!("[[box]]\nname = '{distance}'\nat = {distance}\n")).collect()
}

#[test]
fn resting_bodies_sleep_and_still_collide() {
    let lift = "[[platform]]\nat = 95\noffset = [0, 4, 0]\n\
        travel = { points = [[0, 1, 0]], pause = 0, ease = 'linear' }\n[[box]]\nname = 'rider'\nat = 95\noffset = [0, 4.25, 0]\n";
    let mut simulation = start_flat_level(&(format_boxes((10..90).step_by(3)) + lift));
    simulation.hold_actions(1, &[]);
    assert_eq!(simulation.awake_bodies(), 28);
    simulation.hold_actions(200, &[]);
    // Only the box on the lift is still awake, and the other slots have been freed.
    assert_eq!(
        (simulation.world.physics.awake_set.slot_count(), simulation.awake_bodies()),
        (1, 1)
    );
    simulation.hold_actions(600, &[Right]);
    let [first_x, second_x, last_x] =
        ["10", "13", "88"].map(|name| simulation.get_entity_coordinate(name, 0));
    assert!(first_x > 12.5, "the first box is at x = {first_x}; expected more than 12.5");
    assert_near(first_x - simulation.courier().at, 0.8, 0.06);
    assert_near(second_x - first_x, 1.0, 0.06);
    assert_near(last_x, 88.0, 1e-3);
}

#[test]
fn queries_find_awake_and_sleeping_bodies_after_compaction() {
    let box_tables = format_boxes((0..300).map(|index| 10 + index * 7 % 300 * 20));
    let belt = "[[conveyor]]\nfrom = 5\nto = 200\nspeed = 6\n";
    let track = "[[track]]\npoints = [[0, 0, 0], [6020, 0, 0]]\n";
    let mut simulation = start_level(&[track, belt, &box_tables].concat());
    // After 120 ticks, only the 10 boxes on the conveyor are still awake.
    for (tick_count, expected_slot_count) in [(1, 300), (120, 10)] {
        simulation.hold_actions(tick_count, &[]);
        let physics = &simulation.world.physics;
        assert_eq!(physics.awake_set.slot_count(), expected_slot_count);
        for (entity, body) in simulation.world.entities.query_cloned::<crate::components::Body>() {
            let bounds = Bounds::from_center(body.position.as_dvec3(), 0.1);
            let matches = physics.find_dynamic_colliders(bounds, &[Layer::Solid]).into_iter();
            assert!(matches.map(|collider| decode_owner(collider.user_data)).eq([Some(entity)]));
        }
    }
}

#[test]
fn sleeping_stack_falls_when_its_support_is_removed() {
    let format_stack = |height: f64| {
        format!(
            "[[box]]\nat = 2.2\noffset = [0, {height}, 0]\nsize = [0.4, 0.4, 0.4]\n\
             [[box]]\nname = 'top'\nat = 2.2\noffset = [0, {}, 0]\nsize = [0.4, 0.4, 0.4]\n",
            height + 0.4
        )
    };
    let lever = "[[lever]]\nat = 0.5\nsignal = 'a'\n";
    let slab = "[[platform]]\nat = 2.2\noffset = [0, 1.75, 0]\nsize = [1, 0.5, 1]\n";
    for (support, height) in [
        (format!("{lever}[[gate]]\nat = 2.2\nopen = 'a'"), 3.2),
        (format!("{lever}{slab}when = 'not a'"), 2.0),
        (format!("{lever}{slab}on = 'a'\ntravel = {{ points = [[0, -3, 0]], pause = 60 }}"), 2.0),
        ("[player]\nat = 1.3\n[[parcel]]\nat = 2.2".to_owned(), 0.6),
    ] {
        let mut simulation = start_flat_level(&format!("{}{support}", format_stack(height)));
        simulation.hold_actions(200, &[]);
        assert!(
            simulation.awake_bodies() == 0 && simulation.get_entity_coordinate("top", 1) > 0.9,
            "{support}"
        );
        simulation.hold_actions(1, &[Interact]);
        simulation.hold_actions(200, &[]);
        assert!(simulation.get_entity_coordinate("top", 1) < 0.62, "{support}");
    }
}

#[test]
fn stack_does_not_drift_on_pausing_lift() {
    // The player is near enough to keep the stack awake.
    let lift = "[player]\nat = 45\n[[platform]]\nat = 50\noffset = [0, 1, 0]\ntravel = { points = [[0, 1, 0]], duration = 2, pause = 3 }\n";
    let format_box = |index: u32| {
        let distance = 50.0 + f64::from(index % 2) / 10.0;
        format!("[[box]]\nname = '{index}'\nat = {distance}\noffset = [0, {}.25, 0]\n", index + 1)
    };
    let mut simulation =
        start_flat_level(&(lift.to_owned() + &String::from_iter((0..4).map(format_box))));
    simulation.hold_actions(60 * 600, &[]);
    assert_near(simulation.get_entity_coordinate("3", 0), 50.1, 0.02);
    assert_near(simulation.get_entity_coordinate("3", 1), 4.75, 0.03);
}

#[test]
fn body_landing_during_compaction_does_not_tunnel() {
    // The boxes sleep on tick 30. From these heights, the parcel lands around that tick.
    for height in (0..12).map(|step| 2.0 + f64::from(step) / 10.0) {
        let boxes = format_boxes((20..95).step_by(3));
        let mut simulation = start_flat_level(&format!(
            "{boxes}[[parcel]]\nname = 'parcel'\nat = 10\noffset = [0, {height}, 0]"
        ));
        for (tick_count, expected_slot_count) in [(29, 26), (1, 1)] {
            simulation.hold_actions(tick_count, &[]);
            assert_eq!(simulation.world.physics.awake_set.slot_count(), expected_slot_count);
        }
        simulation.hold_actions(200, &[]);
        assert_near(simulation.get_entity_coordinate("parcel", 1), 0.25, 0.04);
    }
}

#[test]
fn pushed_box_wakes_only_touching_boxes() {
    let mut simulation = start_flat_level(&format_boxes((4..90).step_by(2)));
    simulation.hold_actions(100, &[]);
    simulation.hold_until(&[Right], |player| player.at > 3.6);
    assert_eq!(simulation.awake_bodies(), 1);
    simulation.hold_until(&[Right], |player| player.at > 4.6);
    assert_eq!(simulation.awake_bodies(), 2);
}

#[test]
fn tall_stack_does_not_sag_when_reactivated() {
    let format_box =
        |index: u32| format!("[[box]]\nname = '{index}'\nat = 20\noffset = [0, {index}, 0]\n");
    let mut simulation = start_flat_level(&String::from_iter((0..14).map(format_box)));
    simulation.hold_actions(600, &[]);
    let rest_height = simulation.get_entity_coordinate("13", 1);
    for _ in 0..10 {
        assert_eq!(simulation.awake_bodies(), 0);
        simulation.world.physics.wake_with_neighbors(EntityStore::get_initial_id(0));
        for _ in 0..200 {
            simulation.hold_actions(1, &[]);
            assert_near(simulation.get_entity_coordinate("13", 1), rest_height, 0.01);
        }
    }
    assert_near(simulation.get_entity_coordinate("13", 0), 20.0, 0.15);
}

#[test]
fn unshared_snapshot_bytes_do_not_grow_with_level_size() {
    let measure_unshared_bytes = |block_count: usize| {
        let format_block = |index| {
            let distance = 20 * index;
            format!(
                "[[platform]]\nat = {}\noffset = [0, 6, 0]\nrotate = {{ kind = 'flip' }}\n\
                 [[platform]]\nat = {}\noffset = [0, 6, 0]\nrotate = {{ kind = 'spin' }}\n[[box]]\nat = {}\n",
                distance + 1,
                distance + 6,
                distance + 16
            )
        };
        let track = format!("[[track]]\npoints = [[0, 0, 0], [{}, 0, 0]]\n", 20 * block_count);
        let mut simulation =
            start_level(&(track + &String::from_iter((0..block_count).map(format_block))));
        simulation.hold_actions(200, &[]);
        let snapshot = simulation.clone();
        simulation.hold_actions(30, &[Right, Run, Jump]);
        simulation.estimate_unshared_bytes(&snapshot)
    };
    assert!(
        measure_unshared_bytes(640) <= measure_unshared_bytes(64) * 11 / 10,
        "unshared bytes: {} for 640 blocks, {} for 64; expected at most 10% more",
        measure_unshared_bytes(640),
        measure_unshared_bytes(64)
    );
}
