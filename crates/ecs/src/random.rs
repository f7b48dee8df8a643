//! Seeded random numbers, with an independent stream for each entity.

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};
use serde::Serialize;

use crate::hash::hash_value;

/// A deterministic random number stream.
pub struct Random(ChaCha8Rng);

impl Random {
    /// Creates the stream for `seed` and `key`. The key should be the entity's type and position
    /// rather than its id, so that adding an entity does not change the streams of the others.
    pub fn from_key(seed: u64, key: &impl Serialize) -> Self {
        Self(ChaCha8Rng::seed_from_u64(hash_value(seed, key)))
    }

    /// Returns a uniform sample from 0 (inclusive) to 1 (exclusive).
    pub fn sample_fraction(&mut self) -> f32 {
        // An `f32` represents 24 bits exactly.
        (self.0.next_u32() >> 8) as f32 / (1 << 24) as f32
    }

    /// Returns a uniform sample from `low` to `high`.
    pub fn sample_range(&mut self, low: f64, high: f64) -> f64 {
        low + (high - low) * (f64::from(self.0.next_u32()) / f64::from(u32::MAX))
    }
}
