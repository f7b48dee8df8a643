//! Tests of solids that carry or push the player.

use glam::DVec3;
use proptest::prelude::*;

use super::{format_block, generate_inputs};
use crate::Action::{Jump, Right};
use crate::physics::Layer;
use crate::spatial::Bounds;
use crate::testing::{assert_near, make_proptest_config, start_flat_level, start_level};
use crate::view::PlayerMode;
use crate::{Event, Simulation};

/// Starts the player on a platform named `lift`, 50 m along the track and 40 m above it. `travel`
/// holds the keys of its motion.
fn start_on_lift(travel: &str, tables: &str) -> Simulation {
    let keys = format!("name = 'lift'\ntravel = {{ {travel}, ease = 'linear' }}");
    let lift = format_block([50.0, 39.75], [3.0, 0.5], &keys);
    start_flat_level(&format!("[player]\nat = 50\nheight = 40\n{lift}{tables}"))
}

#[test]
fn jump_leaves_descending_lift_at_any_speed() {
    for speed in [3.0, 10.0, 10.4, 11.0, 12.0, 18.0] {
        let travel = format!("points = [[0, -36, 0]], duration = {}", 36.0 / speed);
        let mut simulation = start_on_lift(&travel, "");
        simulation.hold_actions(30, &[]);
        assert_eq!(simulation.hold_actions(15, &[Jump]), [Event::JUMP], "{speed} m/s");
        let clearance =
            simulation.courier().position.y - simulation.get_entity_coordinate("lift", 1) - 0.25;
        assert!(clearance > 1.2, "{speed} m/s: expected over 1.2 m, got {clearance}");
    }
}

#[test]
fn rider_stays_on_stationary_solid_that_fast_lift_descends_through() {
    for step in 0..6 {
        let floor_height = 20.0 + f64::from(step) * 0.1;
        let floor = format_block([50.0, floor_height - 0.05], [8.0, 0.1], "");
        let mut simulation = start_on_lift("points = [[0, -36, 0]], duration = 1", &floor);
        assert_eq!(simulation.hold_actions(60, &[]), []);
        assert_near(simulation.courier().position.y, floor_height, 1e-4);
    }
}

#[test]
fn wall_that_moves_with_platform_does_not_push_rider() {
    for speed in [2.0, 6.0, 15.0] {
        let wall = format_block([49.2, 41.0], [1.0, 2.0], "parent = 'lift'");
        let travel = format!("points = [[30, 0, 0]], duration = {}", 30.0 / speed);
        let mut simulation = start_on_lift(&travel, &wall);
        simulation.hold_actions(100, &[]);
        assert_near(simulation.courier().at, simulation.get_entity_coordinate("lift", 0), 1e-3);
    }
}

#[test]
fn jump_beside_wall_that_moves_with_platform_keeps_platform_speed() {
    let wall = format_block([51.0, 42.0], [1.0, 4.0], "parent = 'lift'");
    let mut simulation = start_on_lift("points = [[30, 0, 0]], duration = 7", &wall);
    simulation.hold_actions(30, &[Right]);
    simulation.hold_actions(1, &[]);
    simulation.hold_until_event(&[Jump], Event::LAND);
    assert_near(simulation.courier().at - simulation.get_entity_coordinate("lift", 0), 0.2, 1e-3);
}

#[test]
fn jump_beside_rotating_platform_on_curved_track_does_not_enter_it() {
    let tumbling_block = "[[track]]\npoints = [[0, -1.41, 0], [4.8, -1.87, 1.33], [8.92, -0.52, 4.15], \
        [9.41, -1.91, 9.01], [7.2, -0.67, 12.46], [5.65, -0.54, 16.58], [7.95, -1.55, 20.23]]\n\
        [player]\nat = 2\nparcels = 4\n\
        [[platform]]\nat = 8.02\noffset = [-0.34, 0.66, -0.05]\nsize = [1.76, 0.57, 1.33]\n\
        rotate = { kind = 'clock', axis = [-0.73, -0.36, -0.72] }";
    let spinning_block_under_ramp = "[[track]]\npoints = [[0, 0, 0], [3.75, 0, 2.3], [7.38, 0, 5.55], \
        [6.86, 0, 10.27], [5.33, 0, 14.61], [2.64, 0, 18.31], [1.35, 0, 22.8]]\n\
        [[platform]]\nat = 7.02\noffset = [-0.27, 0.71, 0]\nrotation = [0, 0, -34.14]\n\
        [[platform]]\nat = 6.08\noffset = [0.46, -0.1, 0]\nsize = [1.48, 1.97, 1.83]\n\
        rotate = { kind = 'spin' }";
    for (text, walk_ticks, jump_ticks) in
        [(tumbling_block, 231, 1), (spinning_block_under_ramp, 282, 2)]
    {
        let mut simulation = start_level(text);
        for (tick_count, actions) in [(walk_ticks, &[Right][..]), (jump_ticks, &[Jump]), (60, &[])]
        {
            for _ in 0..tick_count {
                simulation.hold_actions(1, actions);
                assert_eq!(simulation.fault(), None, "on tick {} of:\n{text}", simulation.tick());
            }
        }
    }
}

#[test]
fn falling_solid_moves_player_aside_without_throwing_it() {
    for (offset, height) in [(0.4, 3.0), (0.55, 6.0), (-0.5, 10.0), (0.7, 4.0)] {
        let x = 20.0 + offset;
        let drop_keys =
            format!("travel = {{ points = [[0, -{height}, 0]], duration = 0.8, pause = 9 }}");
        for solid in [
            format!("[[box]]\nposition = [{x}, {height}, 0]"),
            format_block([x, height + 0.5], [1.0, 1.0], &drop_keys),
        ] {
            let mut simulation = start_flat_level(&format!("[player]\nat = 20\n{solid}"));
            for _ in 0..150 {
                assert_eq!(simulation.hold_actions(1, &[]), [], "{solid}");
                assert_eq!((simulation.courier().velocity.x, simulation.fault()), (0.0, None));
            }
            // Half of the solid's length, plus half of the player's width.
            assert_near((simulation.courier().at - x).abs(), 0.8, 0.03);
        }
    }
}

#[test]
fn wall_pushes_player_up_solid_ramp() {
    let ramp = format_block([20.0, 0.0], [20.0, 0.5], "rotation = [0, 0, 30]");
    let travel = "travel = { points = [[6, 0, 0]], duration = 3, pause = 9 }";
    let wall = format_block([17.0, 4.0], [1.0, 8.0], travel);
    let mut simulation = start_flat_level(&format!("[player]\nat = 18\n{ramp}{wall}"));
    assert_eq!(simulation.hold_actions(200, &[]), []);
    assert_near(simulation.courier().at, 23.8, 0.1);
}

#[test]
fn idle_rider_does_not_drift_on_platform_that_orbits_along_curved_track() {
    let get_point = |index: u32| {
        let (sine, cosine) = libm::sincos(f64::from(index * 60).to_radians());
        [8.0 * cosine, 0.0, -7.5 * sine]
    };
    let points: Vec<_> = (0..6).map(get_point).collect();
    // Each motion has a period of six seconds.
    for (pivot_x, speed, is_upright) in [(0.0, 60, false), (0.0, -60, false), (7.0, 60, true)] {
        let mut simulation = start_level(&format!(
            "[[track]]\nclosed = true\npoints = {points:?}\n[player]\nheight = 1.25\n\
             [[platform]]\nname = 'hub'\nposition = [{pivot_x}, 1, 0]\nsolid = false\n\
             rotate = {{ kind = 'spin', axis = [0, 1, 0], speed = {speed} }}\n\
             [[platform]]\nposition = [8, 1, 0]\nsize = [6, 0.5, 6]\n\
             parent = 'hub'\nupright = {is_upright}"
        ));
        assert_eq!(simulation.hold_actions(4 * 360, &[]), []);
        let player = simulation.courier();
        assert_eq!(player.mode, PlayerMode::Grounded);
        assert_near(player.position.distance(DVec3::new(8.0, 1.25, 0.0)), 0.0, 1e-3);
    }
}

proptest! {
    #![proptest_config(ProptestConfig { max_shrink_iters: 0, ..make_proptest_config(40) })]

    /// Parry's intersection test is the reference, because the controller does not use it.
    #[test]
    fn boxes_and_platforms_on_hills_never_overlap_player(
        track_offsets in prop::collection::vec([-1.5..1.5, -2.0..2.0], 4),
        solids in prop::collection::vec((0..6_usize, [4.0..14.0, 0.0..2.0, 0.5..4.0, 0.3..2.0, -90.0..90.0]), 1..5),
        inputs in generate_inputs(450),
    ) {
        let points: Vec<_> = track_offsets.iter().zip(0..).map(|(&[y, z], index)| [f64::from(index * 6), y, z]).collect();
        let mut text = format!("[[track]]\npoints = {points:?}\n[player]\nat = 1\n");
        for (kind_index, [distance, altitude, length, height, degrees]) in solids {
            let tables = [
                "[[box]]".to_owned(),
                format!("[[platform]]\nrotation = [0, 0, {degrees}]"),
                format!("[[platform]]\nshape = 'spire'\nrotation = [20, 0, {degrees}]"),
                "[[platform]]\nrotate = { kind = 'swing' }".to_owned(),
                format!("[[platform]]\nshape = 'pillar'\nrotate = {{ kind = 'spin', speed = {degrees} }}"),
                format!("[[platform]]\ntravel = {{ points = [[{}, -2, 0]], duration = 1 }}", degrees / 20.0),
            ];
            text += &format!("{}\nat = {distance}\noffset = [0, {altitude}, 0]\nsize = [{length}, {height}, 2]\n", tables[kind_index]);
        }
        let mut simulation = start_level(&text);
        for input in inputs {
            simulation.step(input);
            let (static_world, world) = (simulation.static_world(), &simulation.world);
            let mut collider = world.player().build_collider(static_world);
            collider.shape.half_extents -= 0.003;
            let solids = world.physics.find_colliders(Bounds::from_center(world.player().position(static_world), 2.0), &[Layer::Solid]);
            let is_clear = !solids.iter().any(|&solid| collider.overlaps(solid)) && world.player().altitude(static_world) > -1e-3;
            prop_assert!(is_clear || !world.is_in_play(), "on tick {} of:\n{text}", simulation.tick());
        }
    }
}

#[test]
fn rider_of_lift_that_descends_meters_per_tick_lands_on_solid_in_its_path() {
    // The lift descends 3 m in each tick, from a height of 9 m.
    for block_top in [1.0, 3.6, 4.0, 7.0] {
        let mut simulation = start_flat_level(&format!(
            "[player]\nat = 10\nheight = 9\n[[platform]]\nposition = [10, 8.75, 0]\n\
             travel = {{ points = [[0, -18, 0]], duration = 0.1, pause = 1, delay = 0.5, ease = 'linear' }}\n\
             [[platform]]\nposition = [10, {}, 0]\nsize = [2, {block_top}, 2]",
            block_top / 2.0
        ));
        for _ in 0..60 {
            simulation.hold_actions(1, &[]);
            assert_eq!(simulation.fault(), None, "block top {block_top}");
        }
        assert_near(simulation.courier().position.y, block_top, 1e-3);
        assert_eq!(simulation.setbacks(), 0);
    }
}
