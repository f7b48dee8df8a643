//! Tests of cliff collapse order, debris and restoration.

use glam::Vec3;

use super::draw_debris;
use crate::Action::{Interact, Left, Right};
use crate::prelude::{Bounds, DrawList};
use crate::testing::{assert_near, format_flat_level, get_level_errors, start_flat_level};
use crate::{Event, Simulation};

/// Returns the piece index and the position of each piece of debris that is drawn.
fn get_debris(simulation: &Simulation) -> Vec<(u32, Vec3)> {
    let (mut draw_list, bounds) =
        (DrawList::default(), Bounds::from_center(glam::DVec3::ZERO, 99.0));
    draw_debris(simulation.static_world(), &simulation.world, bounds, &mut draw_list);
    draw_list.items.iter().map(|item| (item.id.part, item.pose.translation)).collect()
}

/// Starts a level with a cliff of five columns and three rows, triggered by a lever at the start.
fn start_with_lever_cliff(extra_keys: &str) -> Simulation {
    start_flat_level(&format!(
        "[[lever]]\nat = 0\nsignal = 'boom'\n[[cliff]]\nname = 'cliff'\nfrom = 10\nto = 20\npiece = 2\nrows = 3\nwhen = 'boom'\n{extra_keys}"
    ))
}

/// Returns the tick on which each piece falls, from the collapse's start, with the top row first.
fn record_fall_ticks(order: &str, duration_ticks: u32) -> [[u32; 5]; 3] {
    let mut simulation = start_with_lever_cliff(&format!(
        "order = '{order}'\ndelay = 0\nduration = {}",
        f64::from(duration_ticks) / 60.0
    ));
    let mut grid = [[u32::MAX; 5]; 3];
    for tick in 0..=duration_ticks {
        simulation.hold_actions(1, &[Interact]);
        for (piece, _) in get_debris(&simulation) {
            let cell = &mut grid[piece as usize % 3][piece as usize / 3];
            *cell = tick.min(*cell);
        }
    }
    grid
}

#[test]
fn pieces_fall_in_configured_order() {
    assert_eq!(record_fall_ticks("column", 4), [[0, 1, 2, 3, 4]; 3]);
    assert_eq!(record_fall_ticks("row", 2), [[2; 5], [1; 5], [0; 5]]);
    assert_eq!(
        record_fall_ticks("diagonal", 6),
        [[2, 3, 4, 5, 6], [1, 2, 3, 4, 5], [0, 1, 2, 3, 4]]
    );
    assert_eq!(record_fall_ticks("centre", 4), [[2, 1, 0, 1, 2], [3, 2, 1, 2, 3], [4, 3, 2, 3, 4]]);
    let random_ticks = record_fall_ticks("random", 100).concat();
    assert!(random_ticks.iter().all(|&tick| tick <= 100) && !random_ticks.is_sorted());
    assert_ne!(
        random_ticks[..5],
        random_ticks[5..10],
        "rows should have different random fall ticks"
    );
}

#[test]
fn walking_player_crosses_from_either_side_and_idle_player_falls() {
    for (start_distance, action) in [(8, Right), (32, Left)] {
        let tables = format!(
            "[player]\nat = {start_distance}\n[[cliff]]\nname = 'cliff'\nfrom = 10\nto = 30"
        );
        let mut simulation = start_flat_level(&tables);
        assert_eq!(simulation.hold_actions(600, &[action]), [Event::CRUMBLE]);
        assert_eq!(simulation.get_entity_field("cliff", "standing"), 0);

        let mut simulation = start_flat_level(&tables);
        simulation.hold_until_event(&[action], Event::CRUMBLE);
        simulation.hold_until_event(&[], Event::SETBACK);
    }
}

#[test]
fn signal_triggered_cliff_ignores_player_contact() {
    assert!(start_with_lever_cliff("").hold_actions(600, &[Right]).is_empty());
}

#[test]
fn debris_falls_and_disappears() {
    let mut simulation = start_with_lever_cliff("delay = 0\nduration = 0");
    simulation.hold_actions(70, &[Interact]);
    let debris = get_debris(&simulation);
    assert_eq!(debris.len(), 15);
    assert!(debris.iter().all(|(_, position)| position.y < -3.0), "{debris:?}");
    simulation.hold_actions(120, &[]);
    assert!(get_debris(&simulation).is_empty() && simulation.world.physics.is_at_rest());
}

#[test]
fn debris_moves_continuously_and_lands_on_lower_track() {
    let mut simulation = start_with_lever_cliff(
        "delay = 0\nduration = 0\n[[track]]\nname = 'low'\nwidth = 12\npoints = [[0, -4, 0], [40, -4, 0]]",
    );
    simulation.hold_actions(1, &[Interact]);
    for _ in 0..115 {
        let previous_debris = get_debris(&simulation);
        simulation.hold_actions(1, &[]);
        for ((_, previous), (_, position)) in
            previous_debris.into_iter().zip(get_debris(&simulation))
        {
            // A fall of 4 m at 12 m/s² ends at about 10 m/s.
            assert!(previous.distance(position) < 11.0 / 60.0, "from {previous} to {position}");
        }
    }
    let debris = get_debris(&simulation);
    // An overpass gets thin ground, so the cliff has one row of 5 pieces instead of 3 rows.
    assert_eq!(debris.len(), 5);
    debris.iter().for_each(|(_, position)| assert_near(position.y.into(), -3.7, 0.25));
}

#[test]
fn sleeping_box_falls_with_cliff() {
    let mut simulation = start_with_lever_cliff("[[box]]\nname = 'box'\nat = 15");
    simulation.hold_actions(300, &[]);
    assert!(simulation.get_entity_coordinate("box", 1) > 0.49);
    simulation.hold_actions(600, &[Interact]);
    assert_eq!(simulation.get_entity_field("box", "solid"), false);
}

#[test]
fn respawn_restores_cliff_even_if_collapsed_before_checkpoint() {
    for checkpoint in ["", "[[checkpoint]]\nat = 6"] {
        let mut simulation = start_with_lever_cliff(&format!(
            "delay = 0\nduration = 0.5\n{checkpoint}\n[[parcel]]\nat = 2"
        ));
        simulation.hold_actions(1, &[Interact]);
        simulation.hold_until_event(&[Right], Event::RESPAWN);
        assert_eq!(simulation.get_entity_field("cliff", "standing"), 5);
        assert!(get_debris(&simulation).is_empty());
        assert!(
            !simulation.hold_actions(500, &[Right]).contains(&Event::SETBACK)
                && simulation.courier().at > 20.0
        );
    }
}

#[test]
fn single_piece_cliff_never_collapses() {
    assert!(
        start_flat_level("[[cliff]]\nfrom = 2\nto = 9\ncut = false")
            .hold_actions(600, &[Right])
            .is_empty()
    );
    assert!(
        get_level_errors(&format_flat_level(
            "[[cliff]]\nfrom = 2\nto = 9\ncut = false\nwhen = 'a'"
        ))
        .contains("cannot collapse")
    );
}

#[test]
fn cliff_overlapping_gap_is_rejected() {
    assert_eq!(
        get_level_errors(&format_flat_level(
            "[[gap]]\nfrom = 8\nto = 12\n[[cliff]]\nfrom = 2\nto = 9"
        )),
        "line 8: this cliff overlaps the gap from 8 to 12"
    );
}
