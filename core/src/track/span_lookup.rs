//! Finds the span (a track's straight segment) at a distance in constant time, instead of by a
//! binary search over a whole track.

use std::ops::Range;

/// Divides a track into buckets of equal length, and records which spans end in each.
#[derive(Clone, Debug)]
pub(super) struct SpanLookup {
    /// The end distance of each span, in ascending order.
    ends: Vec<f64>,
    /// For each bucket, and for one past the last, the number of spans that end in earlier buckets.
    earlier_span_counts: Vec<u32>,
    buckets_per_meter: f64,
}

impl SpanLookup {
    /// `ends` must be ascending and not empty.
    pub fn new(ends: Vec<f64>) -> Self {
        let bucket_count = 2 * ends.len();
        let mut lookup = Self {
            buckets_per_meter: bucket_count as f64 / ends[ends.len() - 1],
            earlier_span_counts: vec![0; bucket_count + 1],
            ends,
        };
        for span_index in 0..lookup.ends.len() {
            let bucket = lookup.get_bucket(lookup.ends[span_index]);
            lookup.earlier_span_counts[bucket + 1] += 1;
        }
        for bucket in 0..bucket_count {
            lookup.earlier_span_counts[bucket + 1] += lookup.earlier_span_counts[bucket];
        }
        lookup
    }

    /// Returns the bucket of `distance`. The result never decreases as `distance` grows, so
    /// rounding cannot misplace a span.
    #[inline]
    fn get_bucket(&self, distance: f64) -> usize {
        ((distance * self.buckets_per_meter) as u32 as usize)
            .min(self.earlier_span_counts.len() - 2)
    }

    /// Returns the number of spans whose end satisfies `is_before`, which must be `< distance` or
    /// `<= distance`.
    #[inline]
    fn count_spans(&self, distance: f64, is_before: impl Fn(&f64) -> bool) -> usize {
        let bucket = self.get_bucket(distance);
        let [first, end] =
            [bucket, bucket + 1].map(|bucket| self.earlier_span_counts[bucket] as usize);
        first + self.ends[first..end].partition_point(is_before)
    }

    /// Returns the index of the first span that ends after `distance`, or else of the last span.
    #[inline]
    pub fn find_span(&self, distance: f64) -> usize {
        self.count_spans(distance, |&end| end <= distance).min(self.ends.len() - 1)
    }

    /// Returns the indices of the spans that touch `from..=to`.
    #[inline]
    pub fn find_spans(&self, [from, to]: [f64; 2]) -> Range<usize> {
        let first = self.count_spans(from, |&end| end < from);
        first..if to < 0.0 { first } else { first.max(self.find_span(to) + 1) }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::make_proptest_config;

    proptest! {
        #![proptest_config(make_proptest_config(100))]

        #[test]
        fn lookup_agrees_with_linear_scan(
            lengths in prop::collection::vec(prop_oneof![1e-6..1e-3, 0.1..1.0, 20.0..99.0], 1..40),
            window_length in 0.0..3.0,
        ) {
            let ends = Vec::from_iter(lengths.iter().scan(0.0, |end: &mut f64, length| {
                *end += length;
                Some(*end)
            }));
            let (lookup, starts) = (SpanLookup::new(ends.clone()), [&[0.0], &ends[..]].concat());
            let test_distances = starts.iter().flat_map(|&end| [end - 5.0, end.next_down(), end, end.next_up(), end + 5.0]);
            for from in test_distances {
                let expected = ends.iter().position(|&end| end > from).unwrap_or(ends.len() - 1);
                prop_assert_eq!(lookup.find_span(from), expected);
                let to = from + window_length;
                let expected = (0..ends.len()).filter(|&span| ends[span] >= from && starts[span] <= to);
                prop_assert!(lookup.find_spans([from, to]).eq(expected));
            }
        }
    }
}
