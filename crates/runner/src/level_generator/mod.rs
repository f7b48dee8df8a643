//! Generates random levels from a registry's JSON Schema, to test mechanics in combination.

mod tables;
#[cfg(test)]
mod tests;
mod tracks;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::Value;
use teeter_core::Files;

use crate::{LevelLoader, LevelSource};
use tables::{
    DIALOGUE_FILE, SCULPTURE_FILE, ValueGenerator, choose_keys, choose_table, sample_number,
};
use tracks::{MIN_TRACK_LENGTH, generate_degenerate_tracks, generate_playable_tracks};

/// The sculpture file that generated levels refer to: a mound with an overhang.
const SCULPTURE_TEXT: &str = "[[shape]]\nkind = 'sphere'\nsize = [1.2, 0.6, 1.2]\n\
    [[shape]]\nkind = 'sphere'\nposition = [0.7, 0.8, 0]\nsize = [0.9, 0.3, 0.8]\nblend = 0.2\nname = 'a'\n";
const DIALOGUE_TEXT: &str = "title: Start\n---\nHello.\n-> Yes\n-> No\n===\n";

/// A table's keys are chosen up to `KEY_SET_ATTEMPTS` times, and the values for each set of keys up
/// to `VALUE_ATTEMPTS` times. Choosing new keys on every attempt would favor tables with few keys.
const KEY_SET_ATTEMPTS: usize = 4;
const VALUE_ATTEMPTS: usize = 8;

/// A seeded generator of levels that use the mechanics of one loader, including those from other
/// crates. The same version of Teeter always generates the same level from the same seed.
///
/// ```
/// # use std::ops::ControlFlow;
/// # use teeter_core::Setup;
/// # use teeter_runner::{LevelGenerator, LevelLoader, explore_level};
/// let source = LevelGenerator::new(LevelLoader::standard()).generate_level(1);
/// let report = explore_level(source.level(), &Setup::default(), 600, |_| ControlFlow::Continue(())).unwrap();
/// assert!(report.findings.is_empty(), "{}", source.text());
/// ```
pub struct LevelGenerator {
    loader: LevelLoader,
    schema: Value,
}

impl LevelGenerator {
    /// Creates a generator for the mechanics of `loader`.
    pub fn new(loader: LevelLoader) -> Self {
        Self { schema: loader.registry().build_level_schema(), loader }
    }

    /// Generates a valid level about 25 m long. Its entities are in two clusters just ahead of the
    /// start, so that they overlap each other and a short run reaches them.
    pub fn generate_level(&self, seed: u64) -> LevelSource {
        let rng = &mut ChaCha8Rng::seed_from_u64(seed);
        let files = [(SCULPTURE_FILE, SCULPTURE_TEXT), (DIALOGUE_FILE, DIALOGUE_TEXT)];
        let files = Files::from(files.map(|(name, text)| (name.to_owned(), text.to_owned())));
        let origin = format!("generated-{seed}.toml");
        let parse = |text: String| self.loader.parse_text_with_files(&origin, text, files.clone());

        // The center of each cluster, in meters along the track.
        let cluster_distances = [sample_number(rng, 6.0, 10.0), sample_number(rng, 10.0, 17.0)];
        // Starting between the clusters lets a run reach the second if the first is impassable.
        let start_distance = if rng.random_ratio(1, 4) { 10 } else { 2 };
        let mut text = generate_playable_tracks(rng);
        text += &format!("[player]\nat = {start_distance}\nparcels = {}\n", rng.random_range(0..6));
        if seed.is_multiple_of(3) {
            text += "throw = true\n";
        }
        text += &format!("[goal]\nat = {MIN_TRACK_LENGTH}\n");
        if rng.random_ratio(1, 8) {
            text += &format!("[dialogue]\nfile = '{DIALOGUE_FILE}'\n");
        }
        let mut source = parse(text).expect("the generated tracks should be valid");

        let is_placed_on_track = |name: &str, table: &Value| {
            let has_key = |key: &str| table["properties"].get(key).is_some();
            !matches!(name, "player" | "goal") && (has_key("at") || has_key("from"))
        };
        for index in 0..rng.random_range(5..=12) {
            let (name, table) = choose_table(&self.schema, rng, is_placed_on_track);
            let anchor_distance = cluster_distances[index % 2];
            let extended_source = (0..KEY_SET_ATTEMPTS).find_map(|_| {
                let keys = choose_keys(table, rng);
                let mut values = ValueGenerator { rng, anchor_distance, boundary_numbers: &[] };
                (0..VALUE_ATTEMPTS).find_map(|_| {
                    parse(source.text().to_owned() + &values.generate_table(name, table, &keys))
                        .ok()
                })
            });
            source = extended_source.unwrap_or(source);
        }
        source
    }

    /// Generates the TOML of two tracks that may reverse direction, be vertical or be invalid, to
    /// test a level reader.
    pub fn generate_unchecked_tracks(&self, seed: u64) -> String {
        generate_degenerate_tracks(&mut ChaCha8Rng::seed_from_u64(seed))
    }

    /// Generates the TOML of one table of any kind, to append to the result of
    /// [`Self::generate_unchecked_tracks`]. One in five of its numbers is taken from
    /// `boundary_numbers`. The table may be invalid.
    pub fn generate_unchecked_table(&self, seed: u64, boundary_numbers: &[f64]) -> String {
        let rng = &mut ChaCha8Rng::seed_from_u64(seed);
        let (name, table) = choose_table(&self.schema, rng, |_, _| true);
        let (keys, anchor_distance) = (choose_keys(table, rng), sample_number(rng, 2.0, 7.0));
        ValueGenerator { rng, anchor_distance, boundary_numbers }.generate_table(name, table, &keys)
    }
}
