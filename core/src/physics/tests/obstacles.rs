//! Tests of boxes that meet seams, steps, corners and closing platforms.

use glam::DVec3;

use crate::Action::{Left, Right};
use crate::components::Body;
use crate::testing::{assert_near, start_flat_level, start_level};
use crate::{Event, Simulation};

/// Returns the body of the entity called `box`, or `None` if it has been removed.
fn get_box(simulation: &Simulation) -> Option<Body> {
    simulation.world.entities.get(simulation.static_world().find_entity("box")?).copied()
}

#[test]
fn pushed_box_stays_level_across_flush_surfaces() {
    let gap = "[[gap]]\nfrom = 6\nto = 9\n";
    let sunken_boxes =
        String::from_iter([6.5, 7.5, 8.5].map(|x| format!("[[box]]\nposition = [{x}, -1, 0]\n")));
    for surface in [
        format!("{gap}[[platform]]\nposition = [7.5, -0.25, 0]\nsize = [3, 0.5, 2]"),
        format!("{gap}[[platform]]\nposition = [7.5, -0.25, 0]\nsize = [3, 0.5, 2]\nbeat = [true]"),
        format!(
            "{gap}[[platform]]\nposition = [7.5, -1.25, 0]\nsize = [3, 0.5, 2]\n{sunken_boxes}"
        ),
        "[[platform]]\nposition = [7.5, -0.25, 0]\nsize = [3, 0.5, 2]".to_owned(),
    ] {
        let mut simulation = start_flat_level(&format!(
            "[player]\nat = 3\n[[box]]\nname = 'box'\nat = 4.2\n{surface}"
        ));
        for _ in 0..330 {
            simulation.hold_actions(1, &[Right]);
            let height = get_box(&simulation).unwrap().position.y;
            assert!(
                (height - 0.5).abs() < 0.01,
                "the box is at y = {height}; expected 0.5, on {surface}"
            );
        }
        assert!(get_box(&simulation).unwrap().position.x > 10.0, "{surface}");
    }
}

#[test]
fn low_step_stops_box_on_belt() {
    let mut simulation = start_flat_level(
        "[[conveyor]]\nfrom = 2\nto = 20\nspeed = 0.5\n[[box]]\nname = 'box'\nat = 5\nsize = [2, 0.5, 1]\n\
         [[platform]]\nposition = [8.5, -0.23, 0]\nsize = [3, 0.5, 2]",
    );
    simulation.hold_actions(300, &[]);
    assert_near(simulation.get_entity_coordinate("box", 0), 6.0, 0.01);
}

#[test]
fn belt_does_not_move_box_on_platform_above_it() {
    let mut simulation = start_flat_level(
        "[[conveyor]]\nfrom = 2\nto = 20\n[[platform]]\nat = 9\n[[box]]\nname = 'box'\nat = 9\noffset = [0, 0.25, 0]",
    );
    simulation.hold_actions(60, &[]);
    assert_near(simulation.get_entity_coordinate("box", 0), 9.0, 1e-3);
}

#[test]
fn box_is_pushed_around_sharp_corner() {
    let mut failures = Vec::new();
    for degrees in [-120.0_f64, -90.0, 0.0, 45.0, 90.0, 135.0] {
        for (slope, action) in [(0.0, Right), (0.0, Left), (0.15, Right), (-0.15, Right)] {
            let (sine, cosine) = libm::sincos(degrees.to_radians());
            let corner = DVec3::X * 10.0;
            let end = corner + DVec3::new(cosine, slope, sine) * 10.0;
            let points = [DVec3::ZERO, DVec3::ZERO, corner, corner, corner, end, end]
                .map(|point| point.to_array());
            let direction = if action == Right { 1.0 } else { -1.0 };
            let mut simulation = start_level(&format!(
                "[[track]]\ncurve = 'bezier'\npoints = {points:?}\n[player]\nat = {}\n[[box]]\nname = 'box'\nat = {}",
                10.0 - 4.0 * direction,
                10.0 - 3.0 * direction
            ));
            simulation.hold_actions(420, &[action]);
            let body = get_box(&simulation).unwrap();
            let distance = body.constraint.unwrap().distance;
            let height = f64::from(body.position.y) - slope * (distance - 10.0).max(0.0);
            let progress = (distance - 10.0) * direction;
            let is_upright = (body.rotation * glam::Vec3::Y).y > 0.95;
            // The floor on the inside of a sloping hairpin is steep, and can tip the box over.
            let must_stay_upright = slope == 0.0 || degrees.abs() <= 90.0;
            if progress < 3.0 || must_stay_upright && ((height - 0.5).abs() > 0.06 || !is_upright) {
                failures.push((degrees, slope, action, progress, height, is_upright));
            }
        }
    }
    assert!(
        failures.is_empty(),
        "(degrees, slope, action, progress, height, is_upright): {failures:?}"
    );
}

/// Returns a platform that is centered at x = 10, and descends to the ground in `duration` seconds.
fn format_descending_platform(duration: f64) -> String {
    format!(
        "[[platform]]\nposition = [10, 3.25, 0]\nsize = [4, 0.5, 2]\n\
         travel = {{ points = [[0, -3, 0]], duration = {duration}, pause = 1 }}\n"
    )
}

#[test]
fn trapped_box_is_despawned_and_is_restored_on_respawn() {
    let closing_walls = "[[platform]]\nposition = [7, 1.5, 0]\nsize = [0.5, 3, 2]\ntravel = { points = [[5, 0, 0]], duration = 2 }\n\
        [[platform]]\nposition = [12, 1.5, 0]\nsize = [0.5, 3, 2]\n";
    let lift = "[[gap]]\nfrom = 8\nto = 12\n[[platform]]\nposition = [10, -0.25, 0]\ntravel = { points = [[0, 3, 0]] }\n\
        [[platform]]\nposition = [10, 3.25, 0]\n";
    let upper_box = "[[box]]\nat = 10\noffset = [0, 1, 0]\n";
    for trap in [
        format_descending_platform(0.4),
        format_descending_platform(3.0),
        format_descending_platform(3.0) + upper_box,
        closing_walls.to_owned(),
        lift.to_owned(),
    ] {
        let mut simulation = start_flat_level(&format!(
            "[player]\nat = 2\n[[kill_zone]]\nfrom = 0\nto = 1\n[[box]]\nname = 'box'\nat = 10\n{trap}"
        ));
        for _ in 0..300 {
            simulation.hold_actions(1, &[]);
            let position = get_box(&simulation).map(|body| body.position);
            let is_in_trap =
                |position: glam::Vec3| position.x < 11.75 && (0.0..3.0).contains(&position.y);
            assert!(position.is_none_or(is_in_trap), "the box is at {position:?}, outside {trap}");
        }
        assert_eq!(simulation.get_entity_field("box", "solid"), false, "{trap}");
        simulation.hold_until_event(&[Left], Event::RESPAWN);
        assert_eq!(simulation.get_entity_field("box", "solid"), true, "{trap}");
    }
}

#[test]
fn box_under_edge_of_descending_platform_is_pushed_out_sideways() {
    for (distance, free_range) in [(12.2, 12.49..13.0), (7.9, 7.0..7.51)] {
        let mut simulation = start_flat_level(&format!(
            "[[box]]\nname = 'box'\nat = {distance}\n{}",
            format_descending_platform(2.0)
        ));
        simulation.hold_actions(220, &[]);
        let x = simulation.get_entity_coordinate("box", 0);
        assert!(free_range.contains(&x), "the box is at x = {x}; expected {free_range:?}");
        assert_near(simulation.get_entity_coordinate("box", 1), 0.5, 0.01);
    }
}

#[test]
fn stack_that_lands_on_rising_lift_is_not_crushed() {
    let mut simulation = start_flat_level(
        "[[platform]]\nat = 10\ntravel = { points = [[0, 6, 0]], duration = 2, pause = 0 }\n\
         [[box]]\nname = 'box'\nat = 10\noffset = [0, 5, 0]\n[[box]]\nat = 10\noffset = [0, 7, 0]",
    );
    simulation.hold_actions(120, &[]);
    assert_near(simulation.get_entity_coordinate("box", 1), 6.75, 0.05);
}

#[test]
fn box_keeps_belt_speed_far_from_its_start() {
    let mut simulation = start_level(
        "[[track]]\npoints = [[0, 0, 0], [400, 0, 0]]\n[[conveyor]]\nfrom = 5\nto = 400\nspeed = 5\n[[box]]\nname = 'box'\nat = 9",
    );
    simulation.hold_actions(60, &[]);
    let start_x = simulation.get_entity_coordinate("box", 0);
    simulation.hold_actions(3600, &[]);
    assert_near(simulation.get_entity_coordinate("box", 0) - start_x, 300.0, 0.05);
}

#[test]
fn tall_stack_stays_upright_on_horizontally_moving_platform() {
    let format_box = |index: u32| {
        format!("[[box]]\nname = '{index}'\nat = 20\noffset = [0, {}.25, 0]\n", index + 1)
    };
    let platform = "[[platform]]\nat = 20\noffset = [0, 1, 0]\ntravel = { points = [[6, 0, 0]], duration = 10, pause = 0 }\n";
    let mut simulation =
        start_flat_level(&(platform.to_owned() + &String::from_iter((0..8).map(format_box))));
    simulation.hold_actions(3600, &[]);
    assert_near(simulation.get_entity_coordinate("7", 0), 20.0, 0.05);
    assert_near(simulation.get_entity_coordinate("7", 1), 8.75, 0.05);
}
