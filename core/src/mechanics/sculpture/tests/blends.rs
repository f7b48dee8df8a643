//! Tests of blends: a sculpture's shapes growing or shrinking when a signal changes.

use super::helpers::*;
use crate::Action::{Down, Interact, Left, Right, Up};
use crate::testing::assert_near;
use crate::{Event, Simulation};

/// Starts a level with a sculpture `block`, whose cube `part` grows from the sculpture's origin to
/// 4 m long and 2 m high in 2 s. The player stands at that origin, beside the lever that starts it.
fn start_on_growing_block(keys: &str, tables: &str) -> Simulation {
    start_on_flat_track(
        &(format_cube([0.0, 1.0, 0.0], [4.0, 2.0, 2.0]) + "name = 'Part'"),
        &format!(
            "name = 'block'\nshapes = [{{ name = 'part', when = 'a', duration = 2, from = [0, 0, 0] }}]\n{keys}\n\
             [player]\nat = 10\n[[lever]]\nat = 10\nsignal = 'a'\noffset = [0, 0.4, 1.2]\n{tables}"
        ),
    )
}

#[test]
fn growing_shape_lifts_the_player_along_its_easing_curve() {
    let mut simulation = start_on_growing_block("", "");
    assert!(simulation.hold_actions(30, &[Interact]).contains(&Event::new("blend")));
    // The smoothstep of 1/4, 1/2, 3/4 and 1, times the height of 2 m.
    for expected_height in [0.3125, 1.0, 1.6875, 2.0] {
        assert_near(simulation.courier().position.y, expected_height, 0.02);
        assert_eq!(simulation.get_entity_field("block", "blending"), expected_height < 2.0);
        assert!(!simulation.hold_actions(30, &[]).contains(&Event::new("blend")));
    }
}

#[test]
fn blend_reverses_from_its_current_size_and_a_setback_restores_it() {
    let mut simulation = start_on_growing_block("", "");
    simulation.hold_actions(1, &[Interact]);
    simulation.hold_actions(39, &[]);
    let mut restored = simulation.clone();
    simulation.hold_actions(10, &[Interact]);
    assert_near(simulation.courier().position.y, 0.3125, 0.02);

    // Holding all four directions requests a respawn.
    restored.hold_until_event(&[Left, Right, Up, Down], Event::RESPAWN);
    restored.hold_actions(60, &[]);
    assert_eq!(restored.courier().position.y, 0.0);
    assert!(find_drawn_sculpture(&restored).unwrap().model.shapes[0].is_hidden);
}

#[test]
fn revision_changes_exactly_when_the_drawn_model_does() {
    let mut simulation = start_on_growing_block("", "");
    let mut previous = find_drawn_sculpture(&simulation).unwrap();
    for tick in 0..150 {
        simulation.hold_actions(1, if tick < 10 { &[] } else { &[Interact] });
        let current = find_drawn_sculpture(&simulation).unwrap();
        assert_eq!(current.revision == previous.revision, current.model == previous.model);
        assert!(current.is_mutable && current.source_hash == previous.source_hash);
        previous = current;
    }
    assert_eq!((previous.revision, previous.model.shapes[0].size.y), (0, 2.0));
}

#[test]
fn opening_hole_drops_a_sleeping_box() {
    let shapes = format_cube([0.0, 2.5, 0.0], [8.0, 1.0, 2.0])
        + &format_cube([0.0, 2.5, 0.0], [3.0; 3])
        + "name = 'hole'\nop = 'subtract'";
    let mut simulation = start_on_flat_track(
        &shapes,
        "shapes = [{ name = 'hole', when = 'a' }]\n[[lever]]\nat = 0\nsignal = 'a'\n\
         [[box]]\nname = 'box'\nat = 10\noffset = [0, 3, 0]",
    );
    simulation.hold_actions(120, &[]);
    assert_near(simulation.get_entity_coordinate("box", 1), 3.5, 0.02);
    simulation.hold_actions(180, &[Interact]);
    assert_near(simulation.get_entity_coordinate("box", 1), 0.5, 0.02);
}

#[test]
fn shape_grows_on_a_moving_sculpture() {
    let mut simulation = start_on_growing_block(
        "travel = { points = [[6, 0, 0]], duration = 2, pause = 9, delay = 0.5 }\non = 'go'",
        "[[signal]]\nname = 'go'\nwhen = 'a'",
    );
    simulation.hold_actions(180, &[Interact]);
    assert_near(simulation.courier().at, 16.0, 0.1);
    assert_near(simulation.courier().position.y, 2.0, 0.02);
}

#[test]
fn distant_ray_is_blocked_by_the_current_shape_of_an_inactive_sculpture() {
    let mut simulation = start_on_flat_track(
        &(format_cube([0.0, 3.0, 0.0], [4.0, 2.0, 2.0]) + "name = 'roof'"),
        "shapes = [{ name = 'roof', when = 'a' }]\ntravel = { points = [[1, 0, 0]] }\n\
         [player]\nat = 90\n[[lever]]\nat = 90\nsignal = 'a'",
    );
    simulation.hold_actions(60, &[]);
    let get_hit_distance = |simulation: &Simulation| {
        let ray = rapier3d::prelude::Ray::new([10.0, 9.0, 0.0].into(), glam::Vec3::NEG_Y);
        let (static_world, layers) = (simulation.static_world(), [crate::prelude::Layer::Solid]);
        f64::from(crate::prelude::cast_ray(static_world, &simulation.world, &ray, 20.0, &layers))
    };
    assert_eq!(get_hit_distance(&simulation), 20.0);
    simulation.hold_actions(90, &[Interact]);
    assert_near(get_hit_distance(&simulation), 5.0, 0.01);
}

#[test]
fn invalid_shape_lists_are_reported_at_their_line() {
    let shapes = "[[shape]]\nkind = 'cube'\nname = 'span'\n[[shape]]\nkind = 'cube'\nname = 'clip'\nop = 'intersect'";
    for (entries, expected) in [
        ("{ name = 'spam', when = 'a' }", "did you mean `span`"),
        ("{ name = 'clip', when = 'a' }", "only a `union` or a `subtract`"),
        ("{ name = 'span', when = 'a' }, { name = 'span', when = 'b' }", "lists `span` twice"),
        ("{ name = 'span', when = 'a', duration = 0 }", "`duration` must be from 0.05"),
    ] {
        let errors = get_errors(
            shapes,
            &format!("[[sculpture]]\nfile = 'a.toml'\nat = 9\nshapes = [{entries}]"),
        );
        assert!(errors.starts_with("line 7: ") && errors.contains(expected), "{errors}");
    }
    let table = "[[sculpture]]\nfile = 'a.toml'\nat = 9\nsolid = false\nshapes = [{ name = 'span', when = 'a' }]\n";
    assert!(get_errors(shapes, &table.repeat(17)).contains("at most 16 sculptures whose shapes"));
}
