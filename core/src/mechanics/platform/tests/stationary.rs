//! Tests of collision with platforms that do not move.

use crate::Action::{Crouch, Jump, Right, Run};
use crate::Event;
use crate::testing::{assert_near, start_flat_level, start_level};
use crate::view::PlayerMode;

fn format_platform(center: [f64; 2], size: [f64; 2], extra_keys: &str) -> String {
    format!(
        "[[platform]]\nposition = [{}, {}, 0]\nsize = [{}, {}, 2]\n{extra_keys}\n",
        center[0], center[1], size[0], size[1]
    )
}

#[test]
fn thin_wall_stops_running_player_at_collider_half_width() {
    let mut simulation = start_flat_level(&format_platform([10.0, 2.0], [0.02, 4.0], ""));
    simulation.hold_actions(300, &[Right, Run]);
    assert_near(simulation.courier().at, 10.0 - 0.01 - 0.3, 2e-3);
    assert_eq!(simulation.courier().velocity.x, 0.0);
}

#[test]
fn player_lands_on_crosses_and_leaves_platform_at_full_speed() {
    let mut simulation = start_flat_level(&format_platform([35.0, 0.5], [60.0, 1.0], ""));
    simulation.hold_actions(120, &[Right]);
    simulation.hold_until_event(&[Right, Jump], Event::LAND);
    simulation.hold_actions(30, &[Right]);
    for _ in 0..900 {
        let previous_distance = simulation.courier().at;
        assert!(simulation.hold_actions(1, &[Right]).is_empty());
        assert_near(simulation.courier().at - previous_distance, 3.2 / 60.0, 1e-9);
        assert_near(simulation.courier().position.y, 1.0, 1e-3);
    }
    simulation.hold_until_event(&[Right], Event::LAND);
    assert_eq!(simulation.courier().position.y, 0.0);
}

#[test]
fn walking_on_maximum_size_platform_is_smooth() {
    let mut simulation = start_flat_level(
        "[[platform]]\nposition = [300, -499, 0]\nsize = [1000, 1000, 1000]\n[player]\nheight = 1",
    );
    simulation.hold_actions(60, &[Right]);
    for _ in 0..900 {
        assert!(simulation.hold_actions(1, &[Right]).is_empty());
        assert_eq!(simulation.courier().velocity.x, 3.2);
        assert_near(simulation.courier().position.y, 1.0, 1e-3);
    }
}

#[test]
fn player_steps_only_onto_low_platform() {
    for (height, is_passable) in [(0.2, true), (0.4, false)] {
        let mut simulation =
            start_flat_level(&format_platform([5.0, height / 2.0], [2.0, height], ""));
        assert!(simulation.hold_actions(180, &[Right]).is_empty());
        assert_eq!(simulation.courier().at > 7.0, is_passable);
    }
}

#[test]
fn ceiling_limits_jump_height() {
    let mut simulation = start_flat_level(&format_platform([0.0, 2.25], [4.0, 0.5], ""));
    let heights: Vec<_> = (0..40)
        .map(|_| {
            simulation.hold_actions(1, &[Jump]);
            simulation.courier().position.y
        })
        .collect();
    // The ceiling is at 2 m, and the player is 1.25 m tall.
    assert_near(heights.into_iter().fold(0.0, f64::max), 2.0 - 1.25, 0.02);
}

#[test]
fn player_stays_crouched_under_low_ceiling() {
    let mut simulation = start_flat_level(&format_platform([6.0, 1.6], [4.0, 1.0], ""));
    simulation.hold_actions(120, &[Right]);
    assert_near(simulation.courier().at, 3.7, 2e-3);
    simulation.hold_until(&[Right, Crouch], |player| player.at > 6.0);
    assert!(
        simulation.hold_actions(30, &[]).is_empty() && simulation.courier().head_offset.y <= 1.1
    );
    simulation.hold_until(&[Right], |player| player.head_offset.y == 1.25);
}

#[test]
fn ramp_is_climbable_unless_too_steep() {
    for (degrees, is_climbable) in [(30, true), (60, false)] {
        let mut simulation = start_flat_level(&format_platform(
            [10.0, 0.0],
            [12.0, 0.4],
            &format!("rotation = [0, 0, {degrees}]"),
        ));
        let mut max_height = 0.0_f64;
        for tick in 0..400 {
            simulation.hold_actions(
                1,
                if tick % 50 < 40 && !is_climbable { &[Right, Jump] } else { &[Right] },
            );
            max_height = max_height.max(simulation.courier().position.y);
        }
        assert_eq!(max_height > 2.9, is_climbable, "{degrees}° ramp: reached {max_height} m");
    }
}

#[test]
fn track_placed_platform_follows_track_heading() {
    let mut simulation = start_level(
        "[[track]]\npoints = [[0,0,0], [0,0,-50]]\n[[platform]]\nname = 'wall'\nat = 10\noffset = [1, 2, 0.5]\nsize = [0.2, 4, 6]",
    );
    // The heading is -z, so the viewer's side is +x.
    assert_eq!(
        simulation.get_entity_field("wall", "position"),
        serde_json::json!([0.5, 2.0, -11.0])
    );
    simulation.hold_actions(300, &[Right]);
    assert_near(simulation.courier().at, 11.0 - 0.1 - 0.3, 2e-3);
}

#[test]
fn player_starting_inside_platform_is_moved_on_top() {
    let simulation = start_flat_level(&format_platform([0.0, 0.5], [4.0, 3.0], ""));
    assert_eq!(simulation.courier().mode, PlayerMode::Grounded);
    assert_near(simulation.courier().position.y, 2.0, 1e-3);
}

#[test]
fn lint_warns_about_solid_platform_that_never_overlaps_track() {
    let has_warning = |keys: &str| {
        let level = crate::Level::parse(&crate::testing::format_flat_level(&format!(
            "[goal]\nat = 30\n[[platform]]\nat = 20\n{keys}"
        )))
        .unwrap();
        level.lint_level().iter().any(|warning| warning.message.contains("misses every track"))
    };
    assert!(
        has_warning("offset = [0, 1, 1.4]")
            && has_warning("offset = [0, 1, 3]\ntravel = { points = [[4, 0, 0]] }")
    );
    for keys in [
        "offset = [0, 9, 1.2]",
        "offset = [0, 1, 3]\nsolid = false",
        "offset = [0, 1, 3]\ntravel = { points = [[0, 0, -6]] }",
    ] {
        assert!(!has_warning(keys), "{keys}");
    }
}
