//! Helpers for the unit tests.

use proptest::test_runner::{Config, RngSeed};
use teeter_core::{Level, Setup, Simulation};

/// Returns a proptest configuration with a fixed seed, so that every run tests the same cases.
pub(crate) fn create_proptest_config(case_count: u32) -> Config {
    Config {
        cases: case_count,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..Config::default()
    }
}

pub(crate) fn create_simulation(level_toml: &str) -> Simulation {
    Simulation::new(
        &Level::parse(level_toml).unwrap_or_else(|error| panic!("{error}")),
        Setup::default(),
    )
}
