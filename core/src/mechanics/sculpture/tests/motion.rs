//! Tests of sculptures that move, appear and disappear.

use super::helpers::*;
use crate::Action::{Down, Interact, Left, Right, Up};
use crate::testing::{assert_near, start_flat_level};
use crate::view::Shape;
use crate::{Event, Simulation};

/// Returns a slab of 6 m by 6 m whose top is 1 m above the origin.
fn format_slab() -> String {
    format_cube([0.0, 0.75, 0.0], [6.0, 0.5, 6.0])
}

#[test]
fn sculpture_carries_riders_as_a_platform_of_its_shape_does() {
    let riders = "[player]\nat = 9\nheight = 1\nparcels = 2\n[[box]]\nname = 'box'\nat = 11\noffset = [0, 1, 0]";
    for motion in [
        "travel = { points = [[8, 0, 0]], duration = 3 }",
        "travel = { points = [[3, 2, 0], [6, 1, 0]], duration = 4 }",
        "rotate = { kind = 'swing', degrees = 8, pivot = [0, PIVOT, 0] }",
        "travel = { points = [[4, 1, 1.5]], duration = 3 }",
    ] {
        let keys = format!("{motion}\n{riders}");
        let mut sculpture = start_on_flat_track(&format_slab(), &keys.replace("PIVOT", "0.75"));
        let mut platform = start_flat_level(&format!(
            "[[platform]]\nat = 10\noffset = [0, 0.75, 0]\nsize = [6, 0.5, 6]\n{}",
            keys.replace("PIVOT", "0")
        ));
        for _ in 0..12 {
            let step_and_sample = |simulation: &mut Simulation| {
                simulation.hold_actions(30, &[]);
                let [box_x, box_y] =
                    [0, 1].map(|axis| simulation.get_entity_coordinate("box", axis));
                let player = simulation.courier();
                [player.at, player.position.y, player.tilt, box_x, box_y]
            };
            for (actual, expected) in
                step_and_sample(&mut sculpture).into_iter().zip(step_and_sample(&mut platform))
            {
                assert!((actual - expected).abs() < 0.02, "{actual} != {expected}: {motion}");
            }
        }
    }
}

#[test]
fn rotation_brings_shape_from_outside_the_track_plane_onto_the_track() {
    // The block starts 4 m behind the track. A quarter turn puts it from 5 m to 7 m along it.
    let mut simulation = start_on_flat_track(
        &format_cube([0.0, 1.0, -4.0], [2.0, 2.0, 2.0]),
        "rotate = { kind = 'clock', axis = [0, 1, 0], degrees = 90, duration = 0.5, interval = 20 }",
    );
    simulation.hold_actions(200, &[Right]);
    // The colliders approximate the shape in layers, so a face may be off by half a layer.
    assert_near(simulation.courier().at, 4.7, 0.31);
}

#[test]
fn sculpture_follows_its_parents_while_their_signal_is_on() {
    let mut simulation = start_on_flat_track(
        &format_slab(),
        "name = 'engine'\nparent = 'base'\n\
         [[sculpture]]\nname = 'wagon'\nfile = 'a.toml'\nat = 20\nparent = 'engine'\n\
         [[platform]]\nname = 'base'\nat = 10\nsolid = false\non = 'go'\n\
         travel = { points = [[6, 0, 0]], duration = 2, ease = 'linear' }\n\
         [[lever]]\nat = 0\nsignal = 'go'",
    );
    simulation.hold_actions(60, &[]);
    assert_near(simulation.get_entity_coordinate("wagon", 0), 20.0, 1e-6);
    simulation.hold_actions(61, &[Interact]);
    assert_near(simulation.get_entity_coordinate("wagon", 0), 23.0, 0.06);
    simulation.hold_until_event(&[Left, Right, Up, Down], Event::RESPAWN);
    assert_near(simulation.get_entity_coordinate("wagon", 0), 20.0, 1e-6);
}

#[test]
fn sculpture_is_static_scenery_unless_it_can_change() {
    let count_static_sculptures = |simulation: &Simulation| {
        let items = simulation.scenery().items;
        items.iter().filter(|item| matches!(item.shape, Shape::Sculpture(..))).count()
    };
    for keys in ["", "hazard = true"] {
        let simulation = start_on_flat_track(&format_slab(), keys);
        assert!(
            count_static_sculptures(&simulation) == 1
                && find_drawn_sculpture(&simulation).is_none()
        );
        assert!(simulation.scenery().dynamic_sculptures.is_empty());
    }
    let mut simulation =
        start_on_flat_track(&format_slab(), "when = 'a'\n[[lever]]\nat = 0\nsignal = 'a'");
    assert!(
        count_static_sculptures(&simulation) == 0 && find_drawn_sculpture(&simulation).is_none()
    );
    assert_eq!(simulation.scenery().dynamic_sculptures.len(), 1);
    simulation.hold_actions(2, &[Interact]);
    let sculpture = find_drawn_sculpture(&simulation).unwrap();
    assert!(!sculpture.is_mutable && sculpture.revision == 0);
    simulation.hold_actions(300, &[Right]);
    assert_near(simulation.courier().at, 6.7, 0.06);
}

#[test]
fn hazardous_sculpture_causes_a_setback_on_contact() {
    let mut simulation = start_on_flat_track(&format_slab(), "hazard = true");
    simulation.hold_until_event(&[Right], Event::SETBACK);
    assert_near(simulation.courier().at, 6.7, 0.1);
}

#[test]
fn moving_sculpture_that_misses_every_track_has_no_colliders() {
    let mut simulation = start_on_flat_track(
        &format_cube([0.0, 1.0, -8.0], [2.0; 3]),
        "travel = { points = [[0, 2, 0]] }\n[[box]]\nat = 15",
    );
    simulation.hold_until(&[Right], |player| player.at > 14.0);
}

#[test]
fn invalid_motion_keys_name_the_sculpture() {
    for (keys, expected) in [
        ("on = 'a'", "`on` needs a sculpture that has its own"),
        ("parent = 'nothing'", "must name a platform, or a sculpture that is earlier"),
        ("hazard = true\nsolid = false", "needs a solid sculpture"),
    ] {
        let errors =
            get_errors(&format_slab(), &format!("[[sculpture]]\nfile = 'a.toml'\nat = 9\n{keys}"));
        assert!(errors.starts_with("line 7: ") && errors.contains(expected), "{errors}");
    }
}

#[test]
fn default_flip_pivot_is_on_an_edge_of_off_center_bounds() {
    // At a scale of 2 and an origin of 10 m, the bounds span 12 m to 18 m, and 0 m to 2 m in height.
    let sculpture = "bounds = [[1, 0, -1], [4, 1, 1]]\nshape = [{ kind = 'cube' }]";
    for (color, expected_x) in [("red", 18.0), ("blue", 12.0)] {
        let text = crate::testing::format_flat_level(&format!(
            "[[sculpture]]\nfile = 'a.toml'\nat = 10\nscale = 2\nrotate = {{ kind = 'flip', colour = '{color}' }}"
        ));
        let level = crate::Level::parse_with(&text, |_| Ok(sculpture.to_owned())).unwrap();
        let simulation = Simulation::new(&level, crate::Setup::default());
        let mut bodies = simulation.static_world().query::<&crate::prelude::KinematicBody>();
        let pivot = bodies.next().unwrap().1.motion.rotator.as_ref().unwrap().pivot;
        assert!(pivot.abs_diff_eq(glam::DVec3::new(expected_x, 1.0, 0.0), 1e-6), "{pivot}");
    }
}
