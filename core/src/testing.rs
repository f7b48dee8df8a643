//! Helpers for the unit tests.

use proptest::test_runner::{Config, RngSeed};
use serde_json::Value;

use crate::view::CourierView;
use crate::{Action, Event, Input, Level, Setup, Simulation};

/// Returns a property test configuration that generates the same `cases` on every run.
pub(crate) fn make_proptest_config(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
}

/// Starts a level that has a flat 100 m track along x at height 0, with the TOML `tables` appended.
pub(crate) fn start_flat_level(tables: &str) -> Simulation {
    start_level(&format_flat_level(tables))
}

pub(crate) fn format_flat_level(tables: &str) -> String {
    format!("[[track]]\nname = 'ground'\npoints = [[0, 0, 0], [100, 0, 0]]\n{tables}")
}

/// Starts a level whose track is a polyline through the `[x, y]` `corners`, with the TOML
/// `tables` appended.
pub(crate) fn start_polyline_level(corners: &[[f64; 2]], tables: &str) -> Simulation {
    // A Bezier segment whose control points coincide with its endpoints is straight.
    let control_points = corners.iter().flat_map(|[x, y]| [[*x, *y, 0.0]; 3]);
    let points: Vec<_> = control_points.skip(1).take(corners.len() * 3 - 2).collect();
    start_level(&format!("[[track]]\ncurve = 'bezier'\npoints = {points:?}\n{tables}"))
}

pub(crate) fn start_level(text: &str) -> Simulation {
    start_level_with_seed(text, 0)
}

pub(crate) fn start_level_with_seed(text: &str, seed: u64) -> Simulation {
    Simulation::new(
        &Level::parse(text).unwrap_or_else(|error| panic!("{error}")),
        Setup::from_seed(seed),
    )
}

/// Returns the formatted errors of the invalid level `text`.
pub(crate) fn get_level_errors(text: &str) -> String {
    Level::parse(text).expect_err("expected the level to be invalid").to_string()
}

#[track_caller]
pub(crate) fn assert_near(actual: f64, expected: f64, tolerance: f64) {
    assert!(
        (actual - expected).abs() <= tolerance,
        "expected {expected} ± {tolerance}, got {actual}"
    );
}

impl Simulation {
    /// Holds `actions` for `tick_count` ticks, and returns the events emitted.
    pub(crate) fn hold_actions(&mut self, tick_count: u32, actions: &[Action]) -> Vec<Event> {
        let input: Input = actions.iter().copied().collect();
        (0..tick_count).flat_map(|_| self.step(input).to_vec()).collect()
    }

    /// Holds `actions` until `is_done` accepts the player's state, and returns the number of ticks
    /// run.
    #[track_caller]
    pub(crate) fn hold_until(
        &mut self,
        actions: &[Action],
        is_done: impl Fn(&CourierView) -> bool,
    ) -> u32 {
        self.step_until(actions, |simulation| is_done(&simulation.courier()))
    }

    /// Holds `actions` until `event` is emitted, and returns the number of ticks run.
    #[track_caller]
    pub(crate) fn hold_until_event(&mut self, actions: &[Action], event: Event) -> u32 {
        self.step_until(actions, |simulation| simulation.events().contains(&event))
    }

    #[track_caller]
    fn step_until(&mut self, actions: &[Action], is_done: impl Fn(&Self) -> bool) -> u32 {
        const TIMEOUT_TICKS: u32 = 3600;
        for tick_count in 1..=TIMEOUT_TICKS {
            self.hold_actions(1, actions);
            if is_done(self) {
                return tick_count;
            }
        }
        panic!(
            "the condition was still false after {TIMEOUT_TICKS} ticks; player: {:?}",
            self.courier()
        );
    }

    /// Returns the trace field `field` of the entity called `name`.
    pub(crate) fn get_entity_field(&self, name: &str, field: &str) -> Value {
        self.trace()["things"][name][field].clone()
    }

    /// Returns one coordinate of the position of the entity called `name`.
    pub(crate) fn get_entity_coordinate(&self, name: &str, axis: usize) -> f64 {
        self.get_entity_field(name, "position")[axis]
            .as_f64()
            .expect("the trace should have a position for the entity")
    }
}

/// Like [`start_flat_level`], with a second track called `back` that is 4 m behind and 1 m higher.
pub(crate) fn start_layered_level(tables: &str) -> Simulation {
    start_level(&format_layered_level(tables))
}

pub(crate) fn format_layered_level(tables: &str) -> String {
    format_flat_level(&format!(
        "[[track]]\nname = 'back'\npoints = [[0, 1, -4], [100, 1, -4]]\n{tables}"
    ))
}
