//! The arguments that select a suite's runs: a range of seeds, and a shard.

use std::ops::RangeInclusive;
use std::str::FromStr;

use crate::error::quote_text;

/// A non-empty range of seeds. It parses from `A..B`, which excludes `B`, or from `A..=B`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SeedRange(RangeInclusive<u64>);

impl FromStr for SeedRange {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parse_bounds = || {
            let (start, end) = text.split_once("..")?;
            let (end, is_inclusive) = end.strip_prefix('=').map_or((end, false), |end| (end, true));
            Some((start.trim().parse().ok()?, end.trim().parse::<u64>().ok()?, is_inclusive))
        };
        let (start, end, is_inclusive) = parse_bounds().ok_or_else(|| {
            format!("expected a range such as `0..1000` or `0..=999`, found {}", quote_text(text))
        })?;
        let last = end.checked_sub((!is_inclusive).into()).filter(|&last| last >= start);
        last.map(|last| Self(start..=last)).ok_or_else(|| {
            format!("the range is empty; `A..B` excludes B, so the seed {start} alone is `{start}..={start}`")
        })
    }
}

/// One of several shards of a suite. It parses from `M/N` or `hash:M/N`, where `M` counts from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Partition {
    /// The index of the shard, from 0.
    index: u32,
    count: u32,
}

impl Default for Partition {
    /// Returns the only shard of an undivided suite.
    fn default() -> Self {
        Self { index: 0, count: 1 }
    }
}

impl FromStr for Partition {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parse_shard = || {
            let (number, count) = text.strip_prefix("hash:").unwrap_or(text).split_once('/')?;
            let (index, count) = (number.parse::<u32>().ok()?.checked_sub(1)?, count.parse().ok()?);
            (index < count).then_some(Self { index, count })
        };
        parse_shard().ok_or_else(|| {
            format!("expected M/N with M from 1 to N, such as `1/4`, found {}", quote_text(text))
        })
    }
}

impl Partition {
    /// Returns the offset from `seed` to the first seed, at or after it, that this shard plays for
    /// the file `relative_name`. A run's shard index is the CRC-32 of that name plus its seed,
    /// modulo the shard count, so it depends on no other file.
    fn get_seed_offset(self, relative_name: &str, seed: u64) -> u64 {
        let count = u64::from(self.count);
        let shard_index =
            (u64::from(crc32fast::hash(relative_name.as_bytes())) + seed % count) % count;
        (u64::from(self.index) + count - shard_index) % count
    }

    /// Returns whether this shard has the file `relative_name`, if no seed range applies to it.
    pub(super) fn contains_file(self, relative_name: &str) -> bool {
        self.get_seed_offset(relative_name, 0) == 0
    }

    /// Returns the `seeds` with which this shard plays the script `relative_name`.
    pub(super) fn iter_seeds(
        self,
        relative_name: &str,
        SeedRange(seeds): &SeedRange,
    ) -> impl Iterator<Item = u64> {
        let first_seed =
            seeds.start().checked_add(self.get_seed_offset(relative_name, *seeds.start()));
        std::iter::successors(first_seed, move |seed| seed.checked_add(self.count.into()))
            .take_while(|seed| seed <= seeds.end())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::make_seeded_config;

    #[test]
    fn ranges_and_shards_parse_or_are_rejected() {
        assert_eq!("3..7".parse(), Ok(SeedRange(3..=6)));
        assert_eq!("3..=3".parse(), Ok(SeedRange(3..=3)));
        for text in ["3..3", "0..0", "4..=3", "..3", "3", "-1..3", "1...3"] {
            assert!(text.parse::<SeedRange>().is_err(), "{text}");
        }
        assert_eq!("hash:4/4".parse(), Ok(Partition { index: 3, count: 4 }));
        for text in ["0/4", "5/4", "1/0", "1", "count:1/4"] {
            assert!(text.parse::<Partition>().is_err(), "{text}");
        }
    }

    #[test]
    fn shard_is_the_crc_32_of_the_name_modulo_the_count() {
        // The standard check value of CRC-32 is 0xcbf43926, which is 3,421,780,262.
        assert!("263/1000".parse::<Partition>().unwrap().contains_file("123456789"));
    }

    proptest! {
        #![proptest_config(make_seeded_config(200))]

        #[test]
        fn every_run_is_in_exactly_one_shard(name: String, count in 1..9_u32, length in 0..30_u64, ends_at_max_seed: bool) {
            let start = if ends_at_max_seed { u64::MAX - length } else { 5 };
            let range = SeedRange(start..=start + length);
            let shards = || (0..count).map(|index| Partition { index, count });
            let mut seeds = Vec::from_iter(shards().flat_map(|shard| shard.iter_seeds(&name, &range)));
            seeds.sort_unstable();
            prop_assert_eq!(seeds, Vec::from_iter(start..=start + length));
            prop_assert_eq!(shards().filter(|shard| shard.contains_file(&name)).count(), 1);
        }
    }
}
