//! Tests of platforms that appear and disappear on music beats.

use super::format_platform;
use crate::Action::{Jump, Right};
use crate::testing::{assert_near, start_flat_level};
use crate::view::{Pattern, PlayerMode};
use crate::{Event, Simulation};

/// Starts a level with one beat platform, named `subject`, at 120 bpm, which is 30 ticks per beat.
fn start_with_beat_platform(
    center: [f64; 2],
    size: [f64; 2],
    pattern: &str,
    extra_tables: &str,
) -> Simulation {
    start_flat_level(&format!(
        "[music]\nbpm = 120\n{extra_tables}\n{}",
        format_platform(center, size, &format!("beat = {pattern}"))
    ))
}

#[test]
fn beat_pattern_loops_and_warns_before_each_switch() {
    let mut simulation =
        start_with_beat_platform([50.0, 1.0], [2.0, 1.0], "[true, true, true, false, false]", "");
    // One letter per tick: `x` is solid, `o` is absent, and upper case is a warning.
    let mut record_tick = |_| {
        let letter =
            if simulation.get_entity_field("subject", "solid") == true { 'x' } else { 'o' };
        let letter = if simulation.get_entity_field("subject", "warning") == true {
            letter.to_ascii_uppercase()
        } else {
            letter
        };
        simulation.hold_actions(1, &[]);
        letter
    };
    assert_eq!(
        (0..300).map(&mut record_tick).collect::<String>(),
        ["x".repeat(54), "X".repeat(36), "o".repeat(24), "O".repeat(36)].concat().repeat(2)
    );
}

#[test]
fn beat_timing_is_exact_after_one_hour() {
    let mut simulation = start_flat_level(&format!(
        "[music]\nbpm = 128\n{}",
        format_platform([50.0, 1.0], [2.0, 1.0], "beat = [true, false]")
    ));
    simulation.hold_actions(215_999, &[]);
    assert_eq!(simulation.get_entity_field("subject", "solid"), false);
    simulation.hold_actions(1, &[]);
    assert_eq!(simulation.get_entity_field("subject", "solid"), true);
}

#[test]
fn absent_platform_is_outlined_and_has_no_collision() {
    let mut simulation = start_with_beat_platform(
        [0.0, 1.5],
        [4.0, 1.0],
        "[true, false, false, false, false]",
        "[player]\nheight = 2\n[[box]]\nname = 'box'\nposition = [1.2, 2, 0]",
    );
    assert_eq!(simulation.hold_until(&[], |player| player.mode == PlayerMode::Airborne), 30);
    assert!(simulation.view().items.iter().any(|item| item.material.pattern == Pattern::Outline));
    simulation.hold_actions(60, &[]);
    assert!(
        simulation.courier().position.y == 0.0 && simulation.get_entity_coordinate("box", 1) < 0.6
    );
}

#[test]
fn reappearing_platform_waits_until_player_and_stack_are_clear() {
    for height in [1.0, 2.4] {
        let mut simulation = start_with_beat_platform(
            [0.0, height],
            [4.0, 1.0],
            "[false, true, true, true, true, true, true, true]",
            "[player]\nparcels = 3",
        );
        assert!(
            simulation.hold_actions(60, &[]).is_empty()
                && simulation.get_entity_field("subject", "solid") == false
        );
        assert!(
            simulation.hold_actions(90, &[Right]).is_empty()
                && simulation.get_entity_field("subject", "solid") == true
                && simulation.courier().parcel_count == 3
        );
    }
}

#[test]
fn platform_reappearing_just_above_feet_lifts_player() {
    // The platform appears on tick 30, when a full jump from tick 1 is 1.6 m high and descending.
    let mut simulation =
        start_with_beat_platform([0.0, 1.4], [4.0, 1.0], "[false, true, true, true]", "");
    simulation.hold_until_event(&[Jump], Event::LAND);
    assert_near(simulation.courier().position.y, 1.9, 1e-3);
}

#[test]
fn reappearing_platform_lifts_overlapping_dynamic_bodies() {
    let block = format_platform([10.0, 1.0], [3.0, 2.0], "beat = [false, true, true, true, true]");
    let mut simulation = start_flat_level(&format!(
        "{block}[[box]]\nname = 'overlapping'\nat = 10\n[[box]]\nname = 'adjacent'\nat = 12"
    ));
    simulation.hold_actions(100, &[]);
    assert_near(simulation.get_entity_coordinate("overlapping", 1), 2.5, 0.02);
    assert_near(simulation.get_entity_coordinate("adjacent", 1), 0.5, 0.02);
}
