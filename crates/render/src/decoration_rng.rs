//! Deterministic random numbers for decoration.

use xxhash_rust::xxh3::xxh3_64_with_seed;

/// A generator seeded by a stream name and an index. The same pair always yields the same sequence,
/// independently of other generators.
#[derive(Clone)]
pub(crate) struct DecorationRng(fastrand::Rng);

impl DecorationRng {
    pub fn new(stream_name: &str, index: i64) -> Self {
        Self(fastrand::Rng::with_seed(xxh3_64_with_seed(stream_name.as_bytes(), index as u64)))
    }

    pub fn sample_range(&mut self, min: f32, max: f32) -> f32 {
        min + (max - min) * self.0.f32()
    }

    pub fn sample_bool(&mut self, probability: f32) -> bool {
        self.sample_range(0.0, 1.0) < probability
    }
}
