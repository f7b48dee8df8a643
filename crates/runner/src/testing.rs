//! Helpers for the unit tests.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use teeter_core::{Input, Setup};

use crate::{InputScript, Inputs, LevelLoader, LevelSource, Playback, Replay, encode_run};

/// Returns a proptest configuration with a fixed seed, so that every run tries the same cases.
pub(crate) fn make_seeded_config(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
}

/// Creates a level with a flat 100 m track along the x axis, followed by the TOML in `tables`.
pub(crate) fn create_flat_level(tables: &str) -> LevelSource {
    let text = format!("[[track]]\nname = 'ground'\npoints = [[0, 0, 0], [100, 0, 0]]\n{tables}");
    LevelLoader::standard().parse_text("flat", text).unwrap_or_else(|error| panic!("{error}"))
}

pub(crate) fn parse_script(text: &str) -> InputScript {
    InputScript::parse("test", text).unwrap_or_else(|error| panic!("{error}"))
}

pub(crate) fn create_playback(level: &LevelSource, script_text: &str) -> Playback {
    Playback::from_script(parse_script(script_text), level)
        .unwrap_or_else(|error| panic!("{error}"))
}

/// Returns the inputs of the script `text` on a flat level.
pub(crate) fn parse_inputs(text: &str) -> Inputs {
    create_playback(&create_flat_level(""), text).get_inputs().clone()
}

pub(crate) fn record_replay(level: &LevelSource, inputs: &Inputs) -> Replay {
    Replay::from_bytes("test", &encode_run(level, &Setup::default(), inputs, &[])).unwrap()
}

/// Returns a strategy for fewer than `max_input_runs` input runs. Each repeats one random input,
/// with digital or analog strengths, for under a second.
pub(crate) fn generate_inputs(max_input_runs: usize) -> impl Strategy<Value = Inputs> {
    let strength = prop_oneof![12 => Just(0), 4 => Just(Input::FULL), 1 => 1..Input::FULL];
    let input = prop::array::uniform10(strength)
        .prop_map(|strengths| Input::from_strengths(strengths).unwrap());
    prop::collection::vec((1..60_u32, input), 0..max_input_runs).prop_map(Inputs::from_iter)
}
