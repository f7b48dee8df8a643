//! Tests of timing windows and blind play (periodic or random input that ignores the level), on
//! levels whose expected values follow from the player's speed.

use teeter_core::{Setup, Simulation};

use super::*;
use crate::testing::{create_flat_level, parse_inputs};

/// Returns the timing windows of `script`. Windows of 1 s or more are omitted.
fn measure_windows(tables: &str, script: &str, requires_stamps: bool) -> SlackReport {
    let (source, inputs) = (create_flat_level(tables), parse_inputs(script));
    measure_slack(source.level(), &Setup::default(), &inputs, requires_stamps).unwrap()
}

fn measure_policy(tables: &str, policy: BlindPolicy) -> BlindPlayReport {
    measure_blind_play(create_flat_level(tables).level(), &Setup::default(), policy).unwrap()
}

/// Runs right, and jumps at about 9.5 m.
const JUMP_SCRIPT: &str = "100 right run\n30 right run jump\n60 right run";

#[test]
fn jump_window_narrows_by_the_time_to_run_the_added_gap_length() {
    let [short_gap, long_gap] = [11.5, 12.7].map(|end| {
        let report =
            measure_windows(&format!("[[gap]]\nfrom = 10\nto = {end}"), JUMP_SCRIPT, false);
        let [window] = &report.windows[..] else { panic!("expected one window: {report:?}") };
        assert!(window.action == TimedAction::Jump && window.tick == 100, "{window:?}");
        // The miss probability is exp(-(window / 2) / 0.1 s), where 0.1 s is the mean timing error.
        assert!((report.expected_misses - (-5.0 * window.seconds).exp()).abs() < 0.006);
        window.seconds
    });
    // 1.2 m takes 0.2 s at 6 m/s, and the resolution is 2 ticks.
    assert!((short_gap - long_gap - 0.2).abs() < 0.04, "{short_gap} and {long_gap}");
}

#[test]
fn jump_on_flat_ground_is_timing_critical_only_for_a_required_stamp() {
    let tables = "[[stamp]]\nat = 11.5\noffset = [0, 3, 0]";
    let unbounded = SlackReport { expected_misses: 0.0, windows: Vec::new() };
    assert_eq!(measure_windows(tables, JUMP_SCRIPT, false), unbounded);
    assert_eq!(measure_windows(tables, JUMP_SCRIPT, true).windows.len(), 1);
}

#[test]
fn window_to_start_moving_is_laser_off_time_minus_crossing_time() {
    // The laser rests from 3 s to 3.8 s. The 0.6 m wide player crosses it in 0.19 s at 3.2 m/s.
    let tables = "[[laser]]\nat = 3\noffset = [0, 4, 0]\ntimer = { rest = 0.8, fire = 2.2 }";
    let report = measure_windows(tables, "144\n120 right", false);
    let [window] = &report.windows[..] else { panic!("expected one window: {report:?}") };
    assert!(
        window.action == TimedAction::Start && (window.seconds - 0.61).abs() < 0.08,
        "{window:?}"
    );
}

#[test]
fn passing_a_laser_without_stopping_reports_a_crossing_window() {
    // The player walks past the laser at about 1 s, in the middle of its first rest.
    let measure_laser = |rest: f64| {
        let timer = format!("{{ rest = {rest}, fire = 2.2, delay = 0.6 }}");
        let tables = format!("[[laser]]\nat = 3\noffset = [0, 4, 0]\ntimer = {timer}");
        measure_windows(&tables, "180 right", false).windows
    };
    let windows = measure_laser(0.8);
    let [window] = &windows[..] else { panic!("expected one window: {windows:?}") };
    // The 0.6 m wide player crosses the beam in 0.19 s at 3.2 m/s.
    assert!(
        window.action == TimedAction::Crossing && (window.seconds - 0.61).abs() < 0.08,
        "{window:?}"
    );
    assert!(measure_laser(1.6).is_empty());
}

#[test]
fn all_periodic_inputs_finish_an_empty_level_and_only_those_that_jump_cross_a_gap() {
    let report = measure_policy("[goal]\nat = 12", BlindPolicy::Periodic);
    assert_eq!((report.finished_count, report.run_count, report.median_progress), (48, 48, 1.0));

    let tables = "[goal]\nat = 12\n[[gap]]\nfrom = 5\nto = 7.5";
    let report = measure_policy(tables, BlindPolicy::Periodic);
    // Six of the 48 sequences never jump.
    assert!((1..=42).contains(&report.finished_count), "{report:?}");
    let mut simulation = Simulation::new(create_flat_level(tables).level(), Setup::default());
    report.best_inputs.iter().for_each(|input| _ = simulation.step(input));
    assert!(simulation.outcome().is_some());
}

#[test]
fn periodic_inputs_use_levers_and_links_but_never_turn_back() {
    let count_finishes = |tables: &str| {
        let tables = format!("{tables}\n[player]\nat = 6\n[[gate]]\nat = 12\nopen = 'a'");
        measure_policy(&tables, BlindPolicy::Periodic).finished_count
    };
    assert!(count_finishes("[goal]\nat = 14\n[[lever]]\nat = 9\nsignal = 'a'") > 0);
    assert_eq!(count_finishes("[goal]\nat = 14\n[[lever]]\nat = 2\nsignal = 'a'"), 0);
    let second_track_tables = "[[track]]\nname = 'lane'\npoints = [[0, 2, -5], [20, 2, -5]]\n\
        [goal]\ntrack = 'lane'\nat = 14\n[[link]]\nfrom = { at = 11 }\nto = { track = 'lane', at = 11 }";
    assert!(count_finishes(second_track_tables) > 0);
}

#[test]
fn progress_is_the_fraction_of_the_path_before_a_wall() {
    // The player stops 0.3 m before the wall's face at 5.5 m, a quarter of the way to the goal.
    let tables = "[goal]\nat = 20\n[[platform]]\nat = 6\nsize = [1, 30, 2]";
    for policy in [BlindPolicy::Periodic, BlindPolicy::Random] {
        let report = measure_policy(tables, policy);
        assert!(report.finished_count == 0 && (0.25..0.265).contains(&report.best_progress));
    }
}

#[test]
fn progress_follows_waypoints_that_lead_away_from_the_goal() {
    // The route is 10 m to the waypoint and 15 m back. The wall stops the player 0.2 m past it.
    let tables = "[player]\nat = 10\n[goal]\nat = 5\n[[waypoint]]\nat = 20\n\
        [[platform]]\nat = 21\nsize = [1, 30, 2]";
    let report = measure_policy(tables, BlindPolicy::Periodic);
    assert!((report.best_progress - 10.0 / 25.0).abs() <= 1.0 / 25.0, "{report:?}");
}

#[test]
fn level_without_a_goal_is_an_error() {
    let source = create_flat_level("");
    let result = measure_blind_play(source.level(), &Setup::default(), BlindPolicy::Random);
    assert!(result.unwrap_err().to_string().contains("no `[goal]` table"));
}
