//! Compares the motion of bodies with values from elementary mechanics.

use glam::{DVec3, Vec3};
use proptest::prelude::*;

use crate::Simulation;
use crate::components::Body;
use crate::physics::{Layer, intersects_collider};
use crate::spatial::Bounds;
use crate::testing::{
    assert_near, make_proptest_config, start_flat_level, start_level, start_polyline_level,
};

const GRAVITY: f64 = 20.0;
/// The mean of the friction coefficients of a box and of the ground.
const BOX_FRICTION: f64 = (0.4 + 0.9) / 2.0;

fn get_body(simulation: &Simulation, name: &str) -> Body {
    simulation.world.entities.read(simulation.static_world().find_entity(name).unwrap())
}

fn get_position(simulation: &Simulation, name: &str) -> DVec3 {
    get_body(simulation, name).position.as_dvec3()
}

fn set_box_velocity(simulation: &mut Simulation, name: &str, velocity: Vec3) {
    let entity = simulation.static_world().find_entity(name).unwrap();
    simulation.world.physics.set_velocity(entity, velocity);
}

#[test]
fn sliding_box_stops_at_the_braking_distance() {
    for speed in [2.0, 5.0, 12.0] {
        let mut simulation = start_flat_level("[[box]]\nname = 'box'\nat = 10");
        set_box_velocity(&mut simulation, "box", Vec3::X * speed as f32);
        simulation.hold_actions(120, &[]);
        // Each step moves at the speed after its deceleration, which loses half a step's distance.
        let expected = speed * speed / (2.0 * BOX_FRICTION * GRAVITY) - speed / 120.0;
        assert_near(get_position(&simulation, "box").x - 10.0, expected, 2e-3);
        assert_eq!(simulation.awake_bodies(), 0);
    }
}

#[test]
fn box_slides_only_on_a_slope_steeper_than_its_friction_angle() {
    for slope in [0.3, 0.6, 0.7, 0.9] {
        let mut simulation = start_polyline_level(
            &[[0.0, 0.0], [100.0, 100.0 * slope]],
            "[[box]]\nname = 'box'\nat = 90\nsize = [1, 0.2, 1]",
        );
        simulation.hold_actions(90, &[]);
        let start_velocity = get_body(&simulation, "box").velocity;
        simulation.hold_actions(60, &[]);
        let acceleration = get_body(&simulation, "box").velocity.distance(start_velocity);
        let expected = GRAVITY * (slope - BOX_FRICTION).max(0.0) / (1.0 + slope * slope).sqrt();
        assert_near(acceleration.into(), expected, 0.01);
    }
}

#[test]
fn box_tips_off_a_ledge_only_if_its_center_overhangs() {
    for (distance, should_fall) in [(9.97, false), (10.03, true)] {
        for ledge in [
            "[[gap]]\nfrom = 10\nto = 14",
            "[[gap]]\nfrom = 6\nto = 14\n[[platform]]\nposition = [8, -0.25, 0]\nsize = [4, 0.5, 2]",
        ] {
            let mut simulation =
                start_flat_level(&format!("{ledge}\n[[box]]\nname = 'box'\nat = {distance}"));
            simulation.hold_actions(300, &[]);
            assert_eq!(simulation.get_entity_field("box", "solid"), !should_fall, "{ledge}");
        }
    }
}

#[test]
fn box_rests_on_top_of_each_shape() {
    for (keys, top) in [
        ("shape = 'pillar'\nsize = [2, 2, 2]", 3.0),
        ("shape = 'gear'\nsize = [3, 3, 1]", 3.5),
        ("size = [3, 2, 3]\nrotation = [0, 30, 0]", 3.0),
        // The box rests on the top edge, which runs along the track.
        ("size = [3, 1, 1]\nrotation = [45, 0, 0]", 2.0 + 0.5_f64.sqrt()),
    ] {
        let mut simulation = start_flat_level(&format!(
            "[[platform]]\nposition = [10, 2, 0]\n{keys}\n[[box]]\nname = 'box'\nposition = [10, 4, 0]"
        ));
        simulation.hold_actions(120, &[]);
        let error = get_position(&simulation, "box").distance(DVec3::new(10.0, top + 0.5, 0.0));
        assert!(error < 1e-3 && simulation.awake_bodies() == 0, "{error} m off on {keys}");
    }
}

#[test]
fn solid_stops_a_box_only_if_they_overlap_across_the_track() {
    for (wall_z, expected_x) in [(0.9, 9.0), (1.1, 20.0)] {
        let mut simulation = start_flat_level(&format!(
            "[[conveyor]]\nfrom = 2\nto = 20\nspeed = 1\n[[box]]\nname = 'box'\nat = 5\n\
             [[platform]]\nposition = [10, 1, {wall_z}]\nsize = [1, 2, 1]"
        ));
        simulation.hold_actions(1000, &[]);
        assert_near(get_position(&simulation, "box").x, expected_x, 0.05);
    }
}

#[test]
fn box_collides_with_the_ground_and_the_boxes_of_a_crossing_track() {
    let tracks = "[[track]]\npoints = [[0, 0, 0], [40, 0, 0]]\n\
        [[track]]\nname = 'cross'\npoints = [[20, 0, -20], [20, 0, 20]]\n";
    let gap = "[[gap]]\ntrack = 'cross'\nfrom = 15\nto = 25\n";
    let blocker = "[[box]]\nname = 'blocker'\ntrack = 'cross'\nat = 20\n";
    let mover = "[[box]]\nname = 'mover'\nat = 15\n[[conveyor]]\nfrom = 10\nto = 19.4\n";
    for boxes in [[blocker, mover], [mover, blocker]] {
        let mut simulation = start_level(&[tracks, gap, &boxes.concat()].concat());
        simulation.hold_actions(300, &[]);
        assert_near(
            get_position(&simulation, "blocker").distance(DVec3::new(20.0, 0.5, 0.0)),
            0.0,
            1e-3,
        );
        assert_near(get_position(&simulation, "mover").x, 19.0, 1e-3);
    }
}

#[test]
fn boxes_do_not_creep_on_a_swinging_platform() {
    let mut simulation = start_flat_level(
        "[[platform]]\nat = 10\noffset = [0, 4, 0]\nrotate = { kind = 'swing', degrees = 10, duration = 2.5, pause = 0 }\n\
         [[box]]\nname = 'center'\nat = 10\noffset = [0, 4.25, 0]\n\
         [[box]]\nname = 'edge'\nat = 11.1\noffset = [0, 4.25, 0]\nsize = [0.6, 0.6, 0.6]",
    );
    simulation.hold_actions(5 * 60 * 60, &[]);
    assert_near(get_position(&simulation, "center").x, 10.0, 1e-4);
    assert_near(get_position(&simulation, "edge").x, 11.1, 1e-4);
}

#[test]
fn light_box_carries_a_heavy_one() {
    let mut simulation = start_flat_level(
        "[[box]]\nname = 'light'\nat = 10\nsize = [1, 0.2, 0.5]\n\
         [[box]]\nname = 'heavy'\nat = 10\noffset = [0, 0.7, 0]\nsize = [2, 2, 2]",
    );
    simulation.hold_actions(300, &[]);
    assert_near(get_position(&simulation, "heavy").distance(DVec3::new(10.0, 1.2, 0.0)), 0.0, 5e-3);
    assert_eq!(simulation.awake_bodies(), 0);
}

proptest! {
    #![proptest_config(make_proptest_config(40))]

    /// Both boxes fall freely, so the collision between them conserves their momentum along x.
    #[test]
    fn projectile_hits_target_at_any_speed_and_distance(
        speed in 10.0..200.0_f32,
        gap in 0.1..5.0_f64,
        is_target_dynamic: bool,
    ) {
        let target = if is_target_dynamic {
            format!("[[box]]\nname = 'target'\nposition = [{}, 40, 0]\nsize = [2, 2, 2]", 12.0 + gap)
        } else {
            format!("[[platform]]\nposition = [{}, 30, 0]\nsize = [0.02, 40, 2]", 11.01 + gap)
        };
        let mut simulation = start_level(&format!(
            "[[track]]\npoints = [[0, 0, 0], [400, 0, 0]]\n[[box]]\nname = 'box'\nposition = [10, 40, 0]\nsize = [2, 2, 2]\n{target}"
        ));
        set_box_velocity(&mut simulation, "box", Vec3::X * speed);
        simulation.hold_actions(40, &[]);
        let body = get_body(&simulation, "box");
        let (expected_x, expected_speed) = if is_target_dynamic {
            (get_position(&simulation, "target").x - 2.0, speed / 2.0)
        } else {
            (10.0 + gap, 0.0)
        };
        assert_near(body.position.x.into(), expected_x, 0.01);
        assert_near(body.velocity.x.into(), expected_speed.into(), 0.01);
    }

    /// A box is up to 300 times as heavy as a parcel.
    #[test]
    fn box_that_falls_on_a_parcel_comes_to_rest_above_the_ground(
        size in [0.5..2.2_f64, 0.5..2.2_f64, 0.5..2.2_f64],
        offset in -0.4..0.4_f64,
        height in 0.6..25.0_f64,
        slope in 0.0..0.2_f64,
    ) {
        let mut simulation = start_polyline_level(
            &[[0.0, 0.0], [40.0, 40.0 * slope]],
            &format!(
                "[[parcel]]\nname = 'parcel'\nat = 20\n\
                 [[box]]\nat = {}\noffset = [0, {height}, 0]\nsize = {size:?}",
                20.0 + offset
            ),
        );
        for _ in 0..600 {
            simulation.hold_actions(1, &[]);
            let position = get_position(&simulation, "parcel");
            let clearance = position.y - position.x * slope;
            prop_assert!(clearance > 0.2, "the parcel's center is {clearance} m above the ground");
        }
        prop_assert_eq!(simulation.awake_bodies(), 0);
    }

    /// The parry crate checks for overlaps in three dimensions, independently of the 2D contact
    /// solver.
    #[test]
    fn random_pile_comes_to_rest_without_overlaps(
        boxes in prop::collection::vec((8.5..11.5, 0.3..1.4, 0.3..1.0, 0.0..90.0), 1..12),
        obstacle_shape in prop::sample::select(&["block", "pillar", "spire", "gear"][..]),
        obstacle_rotation in [0.0..90.0, 0.0..90.0, 0.0..90.0],
        slope in 0.0..0.3,
    ) {
        let box_tables = boxes.iter().zip(0..).map(|(&(x, length, height, degrees), index): (&(f64, f64, f64, f64), u32)| {
            format!("[[box]]\nposition = [{x}, {}, 0]\nsize = [{length}, {height}, 1]\nrotation = [0, 0, {degrees}]\n", 4 + 2 * index)
        });
        let obstacle_rotation: [f64; 3] = obstacle_rotation;
        let mut simulation = start_level(&format!(
            "[[track]]\npoints = [[-30, 0, 0], [0, {height}, 0], [10, 0, 0], [20, {height}, 0], [50, 0, 0]]\n\
             [[platform]]\nposition = [11, 0.3, 0]\nsize = [2, 2, 2]\nshape = '{obstacle_shape}'\nrotation = {obstacle_rotation:?}\n{}",
            String::from_iter(box_tables),
            height = 10.0_f64 * slope,
        ));
        simulation.hold_actions(900, &[]);
        prop_assert_eq!(simulation.awake_bodies(), 0);
        let layers = [Layer::Ground, Layer::Solid];
        let (bounds, physics) = (Bounds::from_center(DVec3::ZERO, 99.0), &simulation.world.physics);
        let bodies = physics.find_dynamic_colliders(bounds, &layers);
        prop_assert_eq!(bodies.len(), boxes.len());
        for body in bodies {
            let half_extents = body.shape().as_cuboid().unwrap().half_extents - Vec3::new(0.01, 0.01, 0.03);
            let shape = rapier3d::prelude::Cuboid::new(half_extents);
            let obstacles = physics.find_colliders(bounds, &layers).into_iter();
            let overlap_count = obstacles.filter(|&obstacle| intersects_collider(body.position(), &shape, obstacle)).count();
            prop_assert_eq!(overlap_count, 1, "the box at {} should overlap only itself", body.translation());
        }
    }
}
