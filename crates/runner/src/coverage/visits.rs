//! What one or more runs touched, and where they had setbacks and dropped parcels.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use teeter_core::TrackId;

/// The greatest distance between a cluster's center and its events, in meters.
const CLUSTER_RADIUS: u32 = 3;

/// The number of events in each meter of each track, by track index and rounded distance.
pub(super) type EventHistogram = BTreeMap<(usize, u32), u64>;

/// What one or more runs of a level touched.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Visits {
    /// The number of runs.
    pub run_count: usize,
    /// The ids of the entities that the player touched.
    pub entity_ids: BTreeSet<u32>,
    /// The indices of the signals whose value changed.
    pub signal_indices: BTreeSet<usize>,
    /// The line numbers of the lines of dialogue and enabled options that were shown.
    pub dialogue_lines: BTreeSet<usize>,
    pub(super) setbacks: EventHistogram,
    pub(super) drops: EventHistogram,
}

/// Events that happened close to each other on one track.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct EventCluster {
    /// The track.
    pub track: TrackId,
    /// The distance along the track that has the most events, rounded to whole meters.
    pub distance: u32,
    /// The number of events within 3 m of `distance` that belong to no other cluster.
    pub event_count: u64,
}

impl Visits {
    pub(super) fn merge(&mut self, other: Self) {
        self.run_count += other.run_count;
        self.entity_ids.extend(other.entity_ids);
        self.signal_indices.extend(other.signal_indices);
        self.dialogue_lines.extend(other.dialogue_lines);
        for (histogram, other_histogram) in
            [(&mut self.setbacks, other.setbacks), (&mut self.drops, other.drops)]
        {
            other_histogram
                .into_iter()
                .for_each(|(bin, count)| *histogram.entry(bin).or_default() += count);
        }
    }

    /// Returns the clusters of setbacks, largest first.
    pub fn find_setback_clusters(&self) -> Vec<EventCluster> {
        find_clusters(&self.setbacks)
    }

    /// Returns the clusters of dropped parcels, largest first.
    pub fn find_drop_clusters(&self) -> Vec<EventCluster> {
        find_clusters(&self.drops)
    }
}

/// Returns the clusters of `histogram`, largest first. Each cluster is the remaining bin with the
/// highest count, together with the remaining bins within [`CLUSTER_RADIUS`] of it.
pub(super) fn find_clusters(histogram: &EventHistogram) -> Vec<EventCluster> {
    let mut bins = Vec::from_iter(histogram);
    bins.sort_by_key(|&(_, count)| Reverse(count));
    let (mut remaining_bins, mut clusters) = (histogram.clone(), Vec::new());
    for (&(track_index, distance), _) in bins {
        if remaining_bins.contains_key(&(track_index, distance)) {
            let neighborhood = (track_index, distance.saturating_sub(CLUSTER_RADIUS))
                ..=(track_index, distance + CLUSTER_RADIUS);
            let event_count =
                remaining_bins.extract_if(neighborhood, |_, _| true).map(|(_, count)| count).sum();
            clusters.push(EventCluster { track: TrackId(track_index), distance, event_count });
        }
    }
    clusters.sort_by_key(|cluster| Reverse(cluster.event_count));
    clusters
}
