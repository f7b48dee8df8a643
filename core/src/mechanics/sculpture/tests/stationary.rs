//! Tests of the collision and loading of sculptures that never change.

use proptest::prelude::*;

use super::helpers::*;
use crate::Action::{Crouch, Jump, Right, Run};
use crate::testing::{assert_near, format_flat_level, make_proptest_config};
use crate::view::PlayerMode;
use crate::{Action, Event, Level};

/// A sphere of radius 10 m that rises 2 m above the ground, where it is 12 m across.
const HILL: &str = "[[shape]]\nkind = 'sphere'\nposition = [0, -8, 0]\nsize = [20, 20, 20]\n";

#[test]
fn player_follows_sphere_surface_without_dropping_parcels() {
    let mut simulation = start_on_flat_track(HILL, "[player]\nparcels = 1");
    while simulation.courier().at < 18.0 {
        assert!(
            simulation.hold_actions(1, &[Right]).is_empty() && simulation.tick() < 600,
            "at {}",
            simulation.courier().at
        );
        // The player's collider touches the hill with its uphill bottom corner, 0.29 m off center.
        let contact_offset = ((simulation.courier().at - 10.0).abs() - 0.29).max(0.0);
        assert_near(
            simulation.courier().position.y,
            ((100.0 - contact_offset * contact_offset).sqrt() - 8.0).max(0.0),
            0.03,
        );
    }
}

#[test]
fn transformed_sculpture_collides_only_in_track_plane() {
    // At half scale and 3 m off the track, the cross-section is a circle of radius 4 m centered 2 m
    // below the ground.
    let level_text = format_flat_level(
        "[player]\nat = 30\n[[sculpture]]\nfile = 'a.toml'\nposition = [30, 2, 3]\nrotation = [0, 70, 0]\nscale = 0.5",
    );
    let mut simulation = start_with_sculpture(&level_text, HILL);
    simulation.hold_actions(30, &[]);
    assert_near(simulation.courier().position.y, 2.0, 0.02);
    assert_eq!(
        start_with_sculpture(&format!("{level_text}\nsolid = false"), HILL).courier().position.y,
        0.0
    );
}

#[test]
fn wall_blocks_player_but_low_step_and_tunnel_are_passable() {
    let format_block =
        |height: f64| format!("[[shape]]\nkind = 'cube'\nsize = [4, {}, 4]\n", 2.0 * height);
    let tunnel = format_block(3.0)
        + "[[shape]]\nkind = 'cylinder'\nop = 'subtract'\nrotation = [0, 0, 90]\nsize = [2.2, 9, 2.2]";
    for (shapes, actions, is_passable) in [
        (format_block(1.0), &[Right][..], false),
        (format_block(0.2), &[Right], true),
        (tunnel.clone(), &[Right], false),
        (tunnel, &[Right, Crouch], true),
    ] {
        let mut simulation = start_on_flat_track(&shapes, "");
        simulation.hold_actions(600, actions);
        let distance = simulation.courier().at;
        assert!(
            if is_passable { distance > 15.0 } else { (distance - 7.7).abs() < 0.06 },
            "{distance}: {shapes}"
        );
    }
}

#[test]
fn sculpture_over_gap_supports_player_parcels_and_boxes() {
    let plank = "[[shape]]\nkind = 'cube'\nposition = [0, -0.25, 0]\nsize = [9, 0.5, 2]";
    let mut simulation = start_on_flat_track(
        plank,
        "[[gap]]\nfrom = 6\nto = 14\n[[parcel]]\nname = 'parcel'\nat = 9\noffset = [0, 3, 0]\n[[box]]\nname = 'box'\nat = 12\noffset = [0, 1, 0]",
    );
    assert!(
        !simulation.hold_actions(180, &[Right]).contains(&Event::SETBACK)
            && simulation.courier().mode == PlayerMode::Grounded
    );
    assert_near(simulation.get_entity_coordinate("parcel", 1), 0.23, 0.02);
    assert_near(simulation.get_entity_coordinate("box", 1), 0.5, 0.02);
}

#[test]
fn sculpture_is_solid_along_curved_track() {
    let circle_points: Vec<_> = (0..12)
        .map(|step| f64::from(step) * 30.0)
        .map(|degrees| {
            [6.0 * libm::cos(degrees.to_radians()), 0.0, 6.0 * libm::sin(degrees.to_radians())]
        })
        .collect();
    let level_text = format!(
        "[[track]]\nclosed = true\npoints = {circle_points:?}\n[[sculpture]]\nfile = 'a.toml'\nposition = [0, 0, 0]"
    );
    let mut simulation =
        start_with_sculpture(&level_text, "[[shape]]\nkind = 'torus'\nsize = [14, 2, 14]");
    for _ in 0..600 {
        simulation.hold_actions(1, &[Right, Run]);
        assert_near(simulation.courier().position.y, 1.0, 0.03);
    }
    assert!(simulation.courier().velocity.x > 5.9);
}

#[test]
fn sculpture_error_is_reported_once_with_its_file_and_line() {
    let level_text = format_flat_level(
        "[[sculpture]]\nfile = 'a.toml'\nat = 1\n[[sculpture]]\nfile = './a.toml'\nat = 2",
    );
    let error = Level::parse_with(&level_text, |_| Ok("[[shape]]\nkind = 'ball'".to_owned()))
        .unwrap_err()
        .to_string();
    assert_eq!(error.matches("a.toml:2: unknown value `ball`").count(), 1, "{error}");
}

proptest! {
    #![proptest_config(make_proptest_config(16))]

    #[test]
    fn random_input_never_puts_player_inside_sculpture(
        shapes in prop::collection::vec((0..5_usize, -6.0..6.0, -1.0..2.0, 0.0..180.0, 1.0..4.0, 0..4_u8), 2..9),
        inputs in prop::collection::vec((0..8_usize, 5..40_u32), 30),
    ) {
        let format_shape = |&(kind, x, y, degrees, size, op): &(usize, f64, f64, f64, f64, u8)| format!(
            "[[shape]]\nkind = '{}'\nposition = [{x}, {y}, 0.2]\nrotation = [0, 10, {degrees}]\nsize = [{size}, 1, 3]\nblend = 0.4\nop = '{}'\n",
            ["cube", "cylinder", "torus", "sphere", "cone"][kind],
            if op == 0 { "subtract" } else { "union" },
        );
        let shapes: String = shapes.iter().map(format_shape).collect();
        let field = teeter_sculpt::DistanceField::from_model(&crate::Sculpture::parse(&format!("{BOUNDS}{shapes}")).unwrap().model);
        let mut simulation = start_on_flat_track(&shapes, "[player]\nparcels = 2");
        for (action_index, ticks) in inputs {
            let actions: &[Action] = [&[Right][..], &[Right, Jump], &[Right, Run, Jump], &[Action::Left]][action_index % 4];
            for _ in 0..ticks {
                simulation.hold_actions(1, actions);
                let player_center = simulation.courier().position.as_vec3() + glam::Vec3::new(-10.0, 0.4, 0.0);
                prop_assert!(simulation.fault().is_none() && simulation.setbacks() == 0 && field.evaluate_distance(player_center) > 0.0, "{:?}", simulation.courier());
            }
        }
    }
}

#[test]
fn shapes_abutting_in_track_plane_leave_no_gap() {
    let halves = [-1.0, 1.0].map(|z| format_cube([0.0, 1.0, z], [4.0, 2.0, 2.0])).concat();
    let mut simulation = start_on_flat_track(&halves, "[player]\nat = 10\nheight = 4");
    simulation.hold_actions(60, &[]);
    assert_near(simulation.courier().position.y, 2.0, 0.01);
}

#[test]
fn thinnest_visible_wall_and_floor_are_solid_at_any_offset() {
    // With `scale = 0.2`, a voxel is 1.9 cm.
    for shift in (0..8).map(|step| f64::from(step) * 0.025) {
        for base in [String::new(), format_cube([0.0; 3], [20.0, 1.0, 5.0])] {
            let wall = format_cube([shift, 5.0, 0.0], [0.11, 10.0, 5.0]);
            let mut simulation = start_on_flat_track(&(wall + &base), "scale = 0.2");
            simulation.hold_actions(300, &[Right]);
            assert_near(simulation.courier().at, 9.7, 0.06);
        }
        let floor = format_cube([0.0, 10.0 + shift, 0.0], [10.0, 0.06, 5.0]);
        let mut simulation =
            start_on_flat_track(&floor, "scale = 0.2\n[player]\nat = 10\nheight = 4");
        simulation.hold_actions(60, &[]);
        assert_near(simulation.courier().position.y, 2.0, 0.05);
    }
}

#[test]
fn level_exceeding_slicing_budget_is_rejected() {
    let helix_points = (0..9000)
        .map(f64::from)
        .map(|angle| [9.0 * libm::cos(angle), angle / 1e3, 9.0 * libm::sin(angle)]);
    let points = Vec::from_iter(helix_points);
    let text = format!("[[track]]\npoints = {points:.3?}\n[[sculpture]]\nfile = 'a.toml'\nat = 0");
    let error =
        Level::parse_with(&text, |_| Ok(BOUNDS.to_owned() + &HILL.repeat(100))).unwrap_err();
    assert!(error.to_string().contains("too much track passes through"), "{error}");
}
