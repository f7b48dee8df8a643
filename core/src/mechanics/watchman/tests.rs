//! Tests of watchman patrols, perception and pursuit. A `[[ghost]]` table defines a watchman.

use crate::Action::{Crouch, Left, Right, Run, Up};
use crate::testing::{assert_near, start_flat_level, start_layered_level};
use crate::{Event, Simulation};

fn format_watchman(from: f64, to: f64, extra_keys: &str) -> String {
    format!("[[ghost]]\nname = 'watchman'\nfrom = {from}\nto = {to}\n{extra_keys}\n")
}

fn get_watchman_distance(simulation: &Simulation) -> f64 {
    simulation.get_entity_field("watchman", "at").as_f64().unwrap()
}

/// Holds `actions` for `tick_count` ticks. Returns the watchman's sequence of behaviors, separated
/// by spaces, and whether the player was caught.
fn record_behaviors(
    simulation: &mut Simulation,
    tick_count: u32,
    actions: &[crate::Action],
) -> (String, bool) {
    let mut behaviors = Vec::new();
    for _ in 0..tick_count {
        simulation.hold_actions(1, actions);
        behaviors
            .push(simulation.get_entity_field("watchman", "mood").as_str().unwrap().to_owned());
    }
    behaviors.dedup();
    (behaviors.join(" "), simulation.setbacks() > 0)
}

#[test]
fn watchman_patrols_and_pauses_at_each_end() {
    let mut simulation = start_flat_level(&format_watchman(40.0, 50.0, "speed = 2"));
    for (tick_count, expected) in [(150, 45.0), (150, 50.0), (55, 50.0), (155, 45.0), (180, 40.0)] {
        simulation.hold_actions(tick_count, &[]);
        assert_near(get_watchman_distance(&simulation), expected, 0.1);
    }
}

#[test]
fn watchman_suspects_chases_catches_and_resets_on_respawn() {
    let mut simulation = start_flat_level(&format!(
        "[player]\nat = 50\n{}",
        format_watchman(40.0, 48.0, "speed = 2")
    ));
    simulation.hold_until_event(&[], Event::SUSPECT);
    assert_near(get_watchman_distance(&simulation), 44.0, 0.05);
    assert_near(simulation.hold_until_event(&[], Event::CHASE).into(), 48.0, 1.0);
    // The chase covers 6 m minus the 0.7 m catch distance, at 4.6 m/s.
    assert_near(simulation.hold_until_event(&[], Event::SETBACK).into(), 69.0, 2.0);
    simulation.hold_until_event(&[], Event::RESPAWN);
    assert_eq!(
        (get_watchman_distance(&simulation), simulation.get_entity_field("watchman", "mood")),
        (40.0, "calm".into())
    );
}

#[test]
fn cover_hides_only_crouching_player_and_wall_hides_standing_player() {
    let (cover, wall) =
        ("[[cover]]\nfrom = 49\nto = 51", "[[platform]]\nat = 49\nsize = [1, 4, 2]");
    for (obstacle_table, patrol_end, actions, is_seen) in [
        (cover, 60.0, &[Crouch][..], false),
        (cover, 60.0, &[], true),
        ("", 60.0, &[Crouch], true),
        (wall, 47.0, &[], false),
    ] {
        let mut simulation = start_flat_level(&format!(
            "[player]\nat = 50\n{}{obstacle_table}",
            format_watchman(40.0, patrol_end, "")
        ));
        let (behaviors, is_caught) = record_behaviors(&mut simulation, 900, actions);
        assert_eq!(
            (behaviors != "calm", is_caught),
            (is_seen, is_seen),
            "{obstacle_table} {actions:?}"
        );
    }
}

#[test]
fn watchman_on_other_track_hears_running_and_dropped_parcels_but_not_walking() {
    let start_with_parcels = |parcel_count: u32| {
        let watchman_table = format_watchman(18.0, 20.0, "track = 'back'");
        start_layered_level(&format!(
            "[player]\nat = 10\nparcels = {parcel_count}\n{watchman_table}"
        ))
    };
    assert_eq!(start_with_parcels(0).hold_actions(400, &[Right]), []);
    assert_eq!(start_with_parcels(0).hold_actions(200, &[Right, Run]), [Event::SUSPECT]);
    let mut simulation = start_with_parcels(4);
    simulation.hold_until_event(&[crate::Action::LeanLeft], Event::DROP);
    assert!(simulation.events().contains(&Event::SUSPECT));
}

#[test]
fn watchman_chases_across_link_and_running_player_escapes() {
    let start_chase = || {
        let link = "[[link]]\nfrom = { at = 12 }\nto = { track = 'back', at = 12 }";
        let mut simulation = start_layered_level(&format!(
            "[player]\nat = 12\n{}{link}",
            format_watchman(6.5, 9.0, "")
        ));
        simulation.hold_until_event(&[], Event::CHASE);
        simulation.hold_actions(34, &[Up]);
        simulation
    };
    let mut idle_simulation = start_chase();
    idle_simulation.hold_until_event(&[], Event::SETBACK);
    assert_eq!(idle_simulation.get_entity_field("watchman", "track"), "back");
    let mut fleeing_simulation = start_chase();
    let outcome = record_behaviors(&mut fleeing_simulation, 2400, &[Right, Run]);
    assert_eq!(outcome, ("chasing searching calm".to_owned(), false));
    assert!(
        fleeing_simulation.get_entity_field("watchman", "track") != "back"
            && get_watchman_distance(&fleeing_simulation) < 9.001,
        "the watchman should be back in its patrol range"
    );
}

#[test]
fn zones_apply_according_to_affects_key() {
    for (affects, affects_player, affects_watchman) in
        [("player", true, false), ("others", false, true), ("both", true, true)]
    {
        for table in ["blocker", "slowdown", "kill_zone"] {
            let zone = format!("[[{table}]]\nfrom = 42\nto = 44\naffects = '{affects}'\n");
            let mut player_simulation = start_flat_level(&format!("[player]\nat = 48\n{zone}"));
            player_simulation.hold_actions(150, &[Left]);
            assert_eq!(player_simulation.courier().at > 40.5, affects_player, "{zone}");
            let mut watchman_simulation =
                start_flat_level(&format!("{zone}{}", format_watchman(40.0, 60.0, "speed = 2")));
            watchman_simulation.hold_actions(240, &[]);
            assert_eq!(
                get_watchman_distance(&watchman_simulation) < 47.5,
                affects_watchman,
                "{zone}"
            );
        }
    }
}

#[test]
fn watchman_turns_at_blocker_but_can_leave_one_from_inside() {
    for (from, expected_max_distance) in [(35, 34.5), (10, 40.0)] {
        let blocker = format!("[[blocker]]\nfrom = {from}\nto = 36\naffects = 'others'");
        let mut simulation =
            start_flat_level(&format!("{}{blocker}", format_watchman(20.0, 40.0, "speed = 4")));
        let distances = (0..400).map(|_| {
            simulation.hold_actions(1, &[]);
            get_watchman_distance(&simulation)
        });
        assert_near(distances.fold(0.0, f64::max), expected_max_distance, 0.02);
    }
}

#[test]
fn watchman_resets_when_no_return_path_exists() {
    let link = "[[link]]\nfrom = { at = 12 }\nto = { track = 'back', at = 12 }\none_way = true";
    let mut simulation =
        start_layered_level(&format!("[player]\nat = 12\n{}{link}", format_watchman(6.5, 9.0, "")));
    simulation.hold_until_event(&[], Event::CHASE);
    simulation.hold_actions(34, &[Up]);
    simulation.hold_actions(240, &[Right, Run]);
    assert_eq!(simulation.get_entity_field("watchman", "track"), "back");
    simulation.hold_actions(600, &[Right, Run]);
    assert_eq!(simulation.get_entity_field("watchman", "track"), "ground");
}

#[test]
fn box_hides_player_crouching_behind_but_not_on_top() {
    for (player_keys, is_seen) in [("at = 50", false), ("at = 49\nheight = 1", true)] {
        let mut simulation = start_flat_level(&format!(
            "[player]\n{player_keys}\n[[box]]\nat = 49\n{}",
            format_watchman(40.0, 46.0, "")
        ));
        assert_eq!(simulation.hold_actions(300, &[Crouch]).contains(&Event::SUSPECT), is_seen);
    }
}

#[test]
fn lint_warns_about_checkpoint_in_patrol_range_but_not_on_bridge() {
    let count_warnings = |tables: &str| {
        let text = crate::testing::format_flat_level(&format!(
            "[goal]\nat = 90\n[[checkpoint]]\nat = 45\n{tables}"
        ));
        crate::Level::parse(&text).unwrap().lint_level().len()
    };
    let bridge = "[[gap]]\nfrom = 43\nto = 47\n[[lever]]\nat = 1\nsignal = 'a'\n[[platform]]\nat = 45\nwhen = 'a'";
    assert_eq!([count_warnings(&format_watchman(40.0, 50.0, "")), count_warnings(bridge)], [1, 0]);
}

#[test]
fn watchman_disabled_by_signal_is_invisible_and_harmless() {
    use crate::Action::{Interact, Right};
    let mut simulation = crate::testing::start_flat_level(
        "[[lever]]\nat = 0\nsignal = 'off'\n[[ghost]]\nfrom = 10\nto = 20\nwhen = 'not off'",
    );
    let initial_item_count = simulation.view().items.len();
    simulation.hold_actions(1, &[Interact]);
    assert!(
        simulation.view().items.len() < initial_item_count
            && simulation.hold_actions(600, &[Right]).is_empty()
    );
}

#[test]
fn watchman_uses_teleporter_only_if_it_affects_npcs() {
    for (affects, expected_track) in [("player", "ground"), ("both", "back")] {
        let mut simulation = crate::testing::start_layered_level(&format!(
            "[player]\nat = 14\n[[teleporter]]\nfrom = {{ at = 14 }}\nto = {{ track = 'back', at = 14 }}\naffects = '{affects}'\n[[ghost]]\nname = 'watchman'\nfrom = 8.5\nto = 20"
        ));
        simulation.hold_until_event(&[], crate::Event::CHASE);
        simulation.hold_actions(130, &[crate::Action::Interact]);
        assert_eq!(simulation.get_entity_field("watchman", "track"), expected_track);
    }
}
