//! Tests of toolkits and clay edits.

use proptest::prelude::*;
use teeter_sculpt::DistanceField;

use super::helpers::*;
use crate::Action::{self, Crouch, Down, Interact, Jump, Left, Right, Up};
use crate::testing::{assert_near, format_flat_level, make_proptest_config};
use crate::{Event, Input, Simulation};

/// Starts a level with clay `shapes` at 10 m, and a toolkit with `toolkit_keys` at 2 m.
fn start_with_clay(shapes: &str, toolkit_keys: &str, tables: &str) -> Simulation {
    start_on_flat_track(
        shapes,
        &format!(
            "name = 'clay'\nclay = true\n[[toolkit]]\nname = 'kit'\nat = 2\n{toolkit_keys}\n{tables}"
        ),
    )
}

/// Returns a block of clay from 10 m to `10 + length` m that stands on the ground.
fn format_wall(length: f64, height: f64) -> String {
    format_cube([length / 2.0, height / 2.0, 0.0], [length, height, 3.0])
}

/// Presses `interact` with `aim` held, and returns the events.
fn use_tool(simulation: &mut Simulation, aim: &[Action]) -> Vec<Event> {
    [simulation.hold_actions(1, &[aim, &[Interact]].concat()), simulation.hold_actions(9, &[])]
        .concat()
}

fn walk_to(simulation: &mut Simulation, distance: f64) {
    simulation.hold_until(&[Right], |player| player.at > distance - 0.2);
    simulation.hold_actions(30, &[]);
}

fn get_lump_and_cut_counts(simulation: &Simulation) -> [serde_json::Value; 2] {
    ["lumps", "cuts"].map(|field| simulation.get_entity_field("kit", field))
}

#[test]
fn built_step_lets_the_player_climb_a_wall_too_high_to_jump() {
    let mut simulation = start_with_clay(&format_wall(4.0, 2.5), "lumps = 1", "");
    walk_to(&mut simulation, 8.3);
    let measure_climb_height = |mut simulation: Simulation| {
        for _ in 0..2 {
            simulation.hold_actions(50, &[Right, Jump]);
            simulation.hold_actions(1, &[]);
        }
        simulation.courier().position.y
    };
    assert_eq!(measure_climb_height(simulation.clone()), 0.0);
    assert_eq!(simulation.view().prompts[0].text, "Build a step (1 left)");
    assert_eq!(use_tool(&mut simulation, &[]), [Event::new("build")]);
    assert_near(measure_climb_height(simulation.clone()), 2.5, 0.02);
    simulation.hold_actions(5, &[Left]);
    assert!(simulation.view().prompts.is_empty() && use_tool(&mut simulation, &[]).is_empty());
}

#[test]
fn outline_of_an_obstructed_step_is_drawn_in_front_of_the_player_and_the_tools() {
    let mut simulation = start_with_clay(&format_wall(4.0, 2.5), "lumps = 1", "");
    simulation.hold_actions(240, &[Right]);
    let (mut outline, mut other_items) = (Vec::new(), Vec::new());
    for item in simulation.view().items.iter() {
        let is_outline = item.material.color == crate::view::PaletteColor::Hazard;
        if is_outline { &mut outline } else { &mut other_items }.push(item.pose.translation.z);
    }
    let front_z = other_items.into_iter().fold(0.0, f32::max);
    assert!(outline.len() == 4 && outline.iter().all(|&z| z > front_z), "{outline:?}, {front_z}");
}

#[test]
fn player_against_a_wall_is_told_to_move_back_and_can_then_build() {
    let mut simulation = start_with_clay(&format_wall(4.0, 2.5), "lumps = 1", "");
    simulation.hold_actions(240, &[Right]);
    let prompts = simulation.view().prompts;
    assert!(prompts[0].text.contains("move back") && prompts[0].action.is_none());
    assert!(use_tool(&mut simulation, &[]).is_empty());
    simulation.hold_until(&[Left], |player| player.at < 7.5);
    walk_to(&mut simulation, 8.3);
    assert_eq!(use_tool(&mut simulation, &[]), [Event::new("build")]);
}

#[test]
fn lump_snaps_to_the_grid_cell_in_front_of_the_player() {
    let get_lump_center = |start_distance: f64| {
        let tables = format!("[player]\nat = {start_distance}\n[[toolkit]]\nat = {start_distance}");
        let mut simulation = start_with_clay("", "", &tables);
        simulation.hold_actions(2, &[]);
        use_tool(&mut simulation, &[]);
        find_drawn_sculpture(&simulation).unwrap().model.shapes[0].position.x
    };
    for (distance, expected) in [(11.75, 3.5), (12.2, 3.5), (12.65, 3.5), (12.75, 4.5)] {
        assert_near(get_lump_center(distance), expected, 0.03);
    }
}

#[test]
fn each_cut_digs_two_meters_of_tunnel_that_fits_three_parcels() {
    for (parcel_count, touches_ceiling) in [(3, false), (5, true)] {
        let tables = format!("[player]\nparcels = {parcel_count}");
        let mut simulation =
            start_with_clay(&format_wall(6.0, 6.0), "lumps = 0\ncuts = 3", &tables);
        let mut events = Vec::new();
        for distance in [9.0, 11.0, 13.0] {
            walk_to(&mut simulation, distance);
            events.extend(use_tool(&mut simulation, &[]));
        }
        assert_eq!(events.iter().filter(|&&event| event == Event::new("carve")).count(), 3);
        // The ceiling forces a stack that is too tall to lean back.
        simulation.hold_actions(180, &[]);
        assert_eq!(simulation.courier().tilt < -0.2, touches_ceiling);
        simulation.hold_until(&[Right], |player| player.at > 17.0);
        assert!(touches_ceiling || simulation.courier().parcel_count == parcel_count);
    }
}

#[test]
fn ramps_join_into_one_slope_in_both_directions() {
    for (aim, expected_height) in [(Up, 5.0), (Crouch, 1.0)] {
        for (direction, facing) in [(Right, 1.0), (Left, -1.0)] {
            // The player starts on a floor at 3 m, in a room from 9 m to 11 m.
            let shapes = format_cube([0.0, 5.0, 0.0], [20.0, 10.0, 3.0])
                + &format_cube([0.0, 5.0, 0.0], [2.0, 4.0, 4.0])
                + "op = 'subtract'";
            let tables = "[player]\nat = 10\nheight = 3\n[[toolkit]]\nat = 10\noffset = [0, 3, 0]\nlumps = 0\ncuts = 3";
            let mut simulation = start_with_clay(&shapes, "", tables);
            for aim in [&[aim][..], &[aim], &[]] {
                simulation.hold_actions(90, &[direction]);
                assert_eq!(use_tool(&mut simulation, aim), [Event::new("carve")]);
            }
            simulation.hold_actions(90, &[direction]);
            // Three cuts end 7 m from the center, and the player stops with its front there.
            assert_near(simulation.courier().at, 10.0 + 6.73 * facing, 0.07);
            assert_near(simulation.courier().position.y, expected_height, 0.02);
            simulation.hold_until(&[if facing > 0.0 { Left } else { Right }], |player| {
                (player.at - 10.0).abs() < 0.3
            });
            assert_near(simulation.courier().position.y, 3.0, 0.02);
        }
    }
}

#[test]
fn box_slides_over_ledges_and_down_a_ramp() {
    let tables = "[[gap]]\nfrom = 10\nto = 12\n[[box]]\nname = 'box'\nat = 15";
    let mut simulation = start_with_clay("", "lumps = 2", tables);
    for distance in [9.6, 10.6] {
        walk_to(&mut simulation, distance);
        assert_eq!(use_tool(&mut simulation, &[Crouch]), [Event::new("build")]);
    }
    walk_to(&mut simulation, 13.0);
    simulation.hold_until(&[Right, Jump], |player| player.at > 14.9);
    simulation.hold_until(&[Right], |player| player.at > 17.0);
    let events = simulation.hold_actions(420, &[Left]);
    assert!(!events.contains(&Event::SETBACK) && simulation.get_entity_coordinate("box", 0) < 9.0);
    assert_near(simulation.get_entity_coordinate("box", 1), 0.5, 0.02);

    let tables = "[player]\nat = 17\nheight = 1\n[[toolkit]]\nat = 17\noffset = [0, 1, 0]\nlumps = 0\ncuts = 1\n\
                  [[box]]\nname = 'box'\nat = 17\noffset = [-3, 1, 0]";
    let mut simulation = start_with_clay(&format_wall(10.0, 1.0), "", tables);
    walk_to(&mut simulation, 17.6);
    assert_eq!(use_tool(&mut simulation, &[Crouch]), [Event::new("carve")]);
    simulation.hold_until(&[Left], |player| player.at < 16.3);
    simulation.hold_until(&[Left, Jump], |player| player.at < 14.0);
    simulation.hold_until(&[Left], |player| player.at < 12.5);
    while simulation.get_entity_coordinate("box", 0) < 19.5 && simulation.tick() < 900 {
        simulation.hold_actions(1, &[Right]);
    }
    // On top of the uncut clay, the box's center would still be at a height of 1.5 m.
    assert!(simulation.get_entity_coordinate("box", 1) < 1.1);
    simulation.hold_actions(120, &[Right]);
    assert_near(simulation.get_entity_coordinate("box", 1), 0.5, 0.02);
}

#[test]
fn cuts_beyond_a_box_extend_a_ramp_that_the_box_slides_down_without_tipping() {
    // The player and the box start on a floor at 4 m, in a room from 6 m to 10 m.
    let shapes = format_cube([2.0, 5.0, 0.0], [14.0, 10.0, 3.0])
        + &format_cube([-2.0, 6.0, 0.0], [4.0, 4.0, 4.0])
        + "op = 'subtract'";
    let tables = "[player]\nat = 7\nheight = 4\n[[toolkit]]\nat = 7\noffset = [0, 4, 0]\nlumps = 0\ncuts = 3\n\
                  [[box]]\nname = 'box'\nat = 8.5\noffset = [0, 4, 0]";
    let mut simulation = start_with_clay(&shapes, "", tables);
    for _ in 0..3 {
        simulation.hold_actions(120, &[Right]);
        assert_eq!(use_tool(&mut simulation, &[Crouch]), [Event::new("carve")]);
    }
    simulation.hold_actions(120, &[]);
    // The ramp falls by 1 m in 2 m, from 9 m to a wall at 15 m. A unit cube on it extends 0.67 m beyond its
    // center, which is 0.56 m above the ramp.
    assert_near(simulation.get_entity_coordinate("box", 0), 15.0 - 0.67, 0.08);
    assert_near(simulation.get_entity_coordinate("box", 1), 1.0 + 0.67 / 2.0 + 0.56, 0.08);
    // The quaternion's z is the sine of half of the ramp's angle, -26.6°.
    let rotation = simulation.get_entity_field("box", "rotation");
    assert_near(rotation[2].as_f64().unwrap(), -0.23, 0.02);
}

#[test]
fn lump_is_refused_outside_the_bounds_and_in_the_ground_a_solid_or_a_box() {
    for (distance, aim, tables, is_possible) in [
        (8.3, &[][..], "", true),
        (23.3, &[], "", false),
        (8.3, &[Crouch], "", false),
        (8.3, &[], "[[platform]]\nat = 10\nsize = [2, 4, 2]", false),
        (8.3, &[], "[[box]]\nat = 10", false),
    ] {
        let mut simulation = start_with_clay("", "", tables);
        walk_to(&mut simulation, distance);
        assert_eq!(!use_tool(&mut simulation, aim).is_empty(), is_possible, "{distance} {tables}");
    }
}

#[test]
fn lever_in_reach_has_priority_over_the_tool() {
    let mut simulation = start_with_clay("", "", "[[lever]]\nat = 7\nsignal = 'a'");
    walk_to(&mut simulation, 8.0);
    assert_eq!(use_tool(&mut simulation, &[]), [Event::PULL]);
}

#[test]
fn reuse_turns_cuts_into_lumps_and_a_new_toolkit_replaces_the_old() {
    let tables = "[[toolkit]]\nname = 'second'\nat = 14\nlumps = 2";
    let mut simulation =
        start_with_clay(&format_wall(2.0, 4.0), "lumps = 0\ncuts = 2\nreuse = true", tables);
    walk_to(&mut simulation, 9.5);
    use_tool(&mut simulation, &[]);
    assert_eq!(get_lump_and_cut_counts(&simulation), [1, 1]);
    walk_to(&mut simulation, 14.0);
    assert_eq!(get_lump_and_cut_counts(&simulation), [0, 0]);
    assert_eq!(simulation.get_entity_field("second", "lumps"), 2);
}

#[test]
fn setback_restores_the_edits_and_the_tools_of_the_checkpoint() {
    let mut simulation =
        start_with_clay(&format_wall(6.0, 6.0), "lumps = 0\ncuts = 3", "[[checkpoint]]\nat = 10.5");
    walk_to(&mut simulation, 9.5);
    use_tool(&mut simulation, &[]);
    walk_to(&mut simulation, 11.5);
    let saved_sculpture = find_drawn_sculpture(&simulation);
    use_tool(&mut simulation, &[]);
    assert_ne!(find_drawn_sculpture(&simulation), saved_sculpture);
    // Holding all four directions requests a respawn.
    simulation.hold_until_event(&[Left, Right, Up, Down], Event::RESPAWN);
    simulation.hold_actions(120, &[Right]);
    assert_near(simulation.courier().at, 11.73, 0.07);
    assert_eq!(get_lump_and_cut_counts(&simulation), [0, 2]);
    assert_eq!(find_drawn_sculpture(&simulation), saved_sculpture);
}

#[test]
fn solver_hints_list_only_the_aims_that_make_different_edits() {
    let mut simulation = start_with_clay(&format_wall(6.0, 6.0), "lumps = 0\ncuts = 3", "");
    walk_to(&mut simulation, 4.0);
    let hints = simulation.progress();
    assert!(hints.available_actions.is_empty() && hints.available_chords.is_empty());
    walk_to(&mut simulation, 9.5);
    let hints = simulation.progress();
    assert_eq!(hints.available_actions, [Interact]);
    assert_eq!(hints.available_chords, [Crouch, Up].map(|aim| Input::from_iter([aim, Interact])));
    let keys = [&[][..], &[Up]].map(|aim| {
        let mut branch = simulation.clone();
        use_tool(&mut branch, aim);
        branch.progress().key
    });
    assert!(keys[0] != keys[1] && !keys.contains(&hints.key));
}

#[test]
fn invalid_clay_and_toolkits_are_rejected() {
    for (tables, expected) in [
        ("[[toolkit]]\nat = 1\nlumps = 13", "line 6: `lumps` must be from 0 to 12"),
        ("[[toolkit]]\nat = 1\nlumps = 0", "line 6: `lumps` and `cuts` are both 0"),
        ("[[toolkit]]\nat = 1\nreuse = true", "line 6: `reuse = true` needs `cuts`"),
        (
            "[[sculpture]]\nat = 1\nclay = true\nfile = 'a.toml'\nrotate = { kind = 'spin' }",
            "line 6: clay must be solid, harmless, stationary",
        ),
    ] {
        let errors = get_errors("", tables);
        assert!(errors.starts_with(expected), "{errors}");
    }
}

proptest! {
    #![proptest_config(make_proptest_config(8))]

    /// `simulation` shares its tile cache with clones that make other edits. `reference` loads the
    /// level separately, so its cache holds only its own edits.
    #[test]
    fn random_edits_match_the_drawn_model_and_do_not_depend_on_other_branches(
        degrees in 0.0..360.0,
        inputs in prop::collection::vec((0..8_usize, 3..25_u32), 40),
    ) {
        const INPUT_CHOICES: [&[Action]; 8] = [
            &[Right], &[Right], &[Right, Jump], &[Left], &[Interact], &[Right, Interact], &[Up, Interact], &[Crouch, Interact],
        ];
        let level_text = format_flat_level(&format!(
            "[[sculpture]]\nfile = 'a.toml'\nat = 10\nclay = true\nscale = 0.5\nrotation = [0, {degrees}, 0]\n\
             [player]\nat = 5\n[[toolkit]]\nat = 5\nlumps = 4\ncuts = 8"
        ));
        let [mut simulation, mut reference] = [(); 2]
            .map(|()| start_with_sculpture(&level_text, "[[shape]]\nkind = 'cylinder'\nsize = [14, 14, 14]"));
        let world_to_model = glam::Quat::from_rotation_y(-f64::to_radians(degrees) as f32);
        for (index, tick_count) in inputs {
            simulation.clone().hold_actions(1, INPUT_CHOICES[4 + index % 4]);
            for run in [&mut simulation, &mut reference] {
                run.hold_actions(tick_count, INPUT_CHOICES[index]);
                run.hold_actions(6, &[]);
            }
            prop_assert!(simulation.checksum() == reference.checksum() && simulation.fault().is_none() && simulation.setbacks() == 0);
            let field = DistanceField::from_model(&find_drawn_sculpture(&simulation).unwrap().model);
            let player = simulation.courier();
            let get_distance = |x: f32, y: f32| {
                let point = player.position.as_vec3() + glam::Vec3::new(x - 10.0, y, 0.0);
                0.5 * field.evaluate_distance(world_to_model * point / 0.5)
            };
            // Where cuts overlap, the field underestimates the distance, so only its sign is exact.
            for (x, y) in [(-0.2, 0.3), (0.2, 0.3), (0.0, 0.5), (-0.2, 0.8), (0.2, 0.8)] {
                prop_assert!(get_distance(x, y) > 0.0, "inside the clay: {player:?}");
            }
            let is_on_clay = player.mode == crate::view::PlayerMode::Grounded && player.position.y > 0.05;
            let is_supported = (-3..=3).any(|step| get_distance(step as f32 / 10.0, -0.05) < 0.08);
            prop_assert!(!is_on_clay || is_supported, "on invisible clay: {player:?}");
        }
    }
}
