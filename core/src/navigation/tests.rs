//! Tests of the respawn path, along which the player floats back to the checkpoint after a setback,
//! and of distances across links. The path uses only routes that the player has explored.

use crate::Action::{self, Down, Interact, Jump, Left, Right, Run, Up};
use crate::testing::{assert_near, start_flat_level, start_layered_level, start_level};
use crate::view::CourierView;
use crate::{Event, Simulation, TrackId, TrackPosition};

/// Holds `actions` until a setback, and returns the player's view on each tick of the respawn path.
fn record_respawn_path(simulation: &mut Simulation, actions: &[Action]) -> Vec<CourierView> {
    simulation.hold_until_event(actions, Event::SETBACK);
    let mut player_views = Vec::new();
    loop {
        match &simulation.hold_actions(1, &[Right, Jump, Interact, Up])[..] {
            [] => player_views.push(simulation.courier()),
            events => {
                assert_eq!(
                    events,
                    [Event::RESPAWN],
                    "input must have no effect on the respawn path"
                )
            }
        }
        if simulation.events() == [Event::RESPAWN] {
            assert!(
                player_views.len() <= 150,
                "the respawn took {} ticks; expected at most 150",
                player_views.len()
            );
            return player_views;
        }
    }
}

fn has_teleport(player_views: &[CourierView]) -> bool {
    player_views.iter().any(|player| player.is_teleporting)
}

#[test]
fn respawn_path_uses_teleporter_only_after_player_has_used_it() {
    let mut simulation = start_flat_level(
        "[[teleporter]]\nfrom = { at = 3 }\nto = { at = 60 }\n[[kill_zone]]\nfrom = 70\nto = 71",
    );
    assert!(!has_teleport(&record_respawn_path(&mut simulation, &[Right, Run])));
    simulation.hold_until(&[Right], |player| player.at > 2.5);
    simulation.hold_until_event(&[Interact], Event::TELEPORT);
    assert!(has_teleport(&record_respawn_path(&mut simulation, &[Right])));
    assert!(
        has_teleport(&record_respawn_path(&mut simulation, &[Right, Run])),
        "the teleporter must stay explored after a setback"
    );
    assert_eq!(simulation.courier().at, 0.0);
}

#[test]
fn respawn_path_reverses_only_two_way_links() {
    let start_with_link_keys = |keys: &str| {
        start_layered_level(&format!(
            "[[link]]\nfrom = {{ at = 10 }}\nto = {{ track = 'back', at = 10 }}\n\
             [[link]]\nfrom = {{ track = 'back', at = 30 }}\nto = {{ at = 30 }}\n{keys}\n\
             [[kill_zone]]\nfrom = 40\nto = 41"
        ))
    };
    for (keys, is_one_way) in [("", false), ("one_way = true", true)] {
        let mut simulation = start_with_link_keys(keys);
        simulation.hold_until(&[Right, Up], |player| player.at > 20.0);
        let player_views = record_respawn_path(&mut simulation, &[Right, Down]);
        // Without an explored path, the player teleports straight to the checkpoint.
        assert_eq!(has_teleport(&player_views), is_one_way);
        let mut middle_views =
            player_views.iter().filter(|player| (12.0..28.0).contains(&player.position.x));
        assert!(middle_views.all(|player| (player.position.z == -4.0) != is_one_way));
        assert!(
            player_views.windows(2).all(|pair| pair[0].position.distance(pair[1].position) < 1.5)
        );
        assert_eq!(simulation.courier().position.to_array(), [0.0; 3]);
    }
}

#[test]
fn respawn_path_on_closed_track_takes_shorter_direction_only_if_explored() {
    let closed_track_level = "[[track]]\nclosed = true\npoints = [[9,0,0], [0,0,-9], [-9,0,0], [0,0,9]]\n\
        [player]\nat = 2\n[[kill_zone]]\nfrom = 44\nto = 44.01";
    let mut simulation = start_level(closed_track_level);
    let passes_far_side = |player_views: Vec<CourierView>| {
        player_views.iter().any(|player| (20.0..30.0).contains(&player.at))
    };
    assert!(passes_far_side(record_respawn_path(&mut simulation, &[Right, Run])));
    simulation.hold_until(&[Left], |player| (44.0..45.0).contains(&player.at));
    simulation.hold_actions(60, &[Left, Jump]);
    simulation.hold_until(&[Left], |player| player.at < 3.0);
    assert!(!passes_far_side(record_respawn_path(&mut simulation, &[Right, Run])));
}

#[test]
fn respawn_path_crosses_gap_only_after_player_has_jumped_it() {
    let level_text = "[player]\nat = 10\n[[gap]]\nfrom = 14\nto = 17\n[[kill_zone]]\nfrom = 24\nto = 25\n\
        [[teleporter]]\nfrom = { at = 10 }\nto = { at = 18 }\none_way = true";
    let mut simulation = start_flat_level(level_text);
    let respawns_by_teleport = |simulation: &mut Simulation| {
        simulation.hold_actions(1, &[]);
        simulation.hold_until_event(&[Interact], Event::TELEPORT);
        has_teleport(&record_respawn_path(simulation, &[Right]))
    };
    // Fall into the gap from each side, which must not count as crossing it.
    record_respawn_path(&mut simulation, &[Right]);
    simulation.hold_actions(1, &[]);
    simulation.hold_until_event(&[Interact], Event::TELEPORT);
    record_respawn_path(&mut simulation, &[Left]);
    assert!(respawns_by_teleport(&mut simulation));
    simulation.hold_until(&[Right, Run], |player| player.at > 13.6);
    simulation.hold_until_event(&[Right, Run, Jump], Event::LAND);
    record_respawn_path(&mut simulation, &[Right]);
    assert!(!respawns_by_teleport(&mut simulation));
}

#[test]
fn respawn_trail_is_drawn_between_player_and_checkpoint() {
    let mut simulation = start_flat_level("[player]\nat = 5\n[[kill_zone]]\nfrom = 30\nto = 31");
    simulation.hold_until_event(&[Right, Run], Event::SETBACK);
    simulation.hold_actions(50, &[]);
    let marker_xs: Vec<_> =
        simulation.view().items.iter().map(|marker| marker.pose.translation.x).collect();
    assert!(
        marker_xs.len() > 5
            && marker_xs.iter().all(|&x| (5.0..simulation.courier().at).contains(&x.into()))
    );
    simulation.hold_until_event(&[], Event::RESPAWN);
    assert!(simulation.view().items.is_empty());
}

#[test]
fn distance_respects_link_direction() {
    let simulation = start_layered_level(
        "[[link]]\nfrom = { at = 10 }\nto = { track = 'back', at = 18 }\n\
         [[teleporter]]\nfrom = { track = 'back', at = 50 }\nto = { at = 90 }\none_way = true",
    );
    let make_front_position = |distance: f64| TrackPosition { track: TrackId(0), distance };
    // The link spans 8 m along the track, 1 m up and 4 m back, so it is 9 m long. A teleport costs
    // 3 m.
    assert_near(
        simulation.distance(make_front_position(0.0), make_front_position(95.0)),
        10.0 + 9.0 + 32.0 + 3.0 + 5.0,
        1e-6,
    );
    assert_near(
        simulation.distance(make_front_position(95.0), make_front_position(0.0)),
        95.0,
        1e-6,
    );
}
