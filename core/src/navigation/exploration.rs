//! Records where the player has been. The record persists across respawns. A respawn moves the
//! player back to the checkpoint along a path that uses only visited ranges and links.

use std::sync::Arc;

use serde::Serialize;
use smallvec::SmallVec;
use teeter_ecs::{Component, Entity, Scope};

use super::NavigationLink;
use super::path::{Path, PathSegment};
use crate::track::{Track, TrackId, TrackPoint, TrackRange};

/// The rounding tolerance for comparing the ends of ranges, in meters.
const RANGE_TOLERANCE: f64 = 1e-6;

/// The track ranges and links that the player has visited. A respawn path can use only these.
#[derive(Clone, Default, Serialize)]
pub struct Exploration {
    /// The ranges are sorted and disjoint, and each is between 0 and its track's length.
    visited_ranges: SmallVec<TrackRange, 2>,
    /// The sorted indices of the level's links that the player has crossed.
    crossed_link_indices: SmallVec<u8, 16>,
    /// `track` and `distance` are the player's last recorded position.
    track: TrackId,
    distance: f64,
    /// The minimum and maximum offset from `distance` that the player has reached since the last
    /// [`Self::commit`]. A jump is committed only on landing, so that a fall into a gap does not
    /// count as crossing it.
    pending_offsets: [f64; 2],
    /// The path of the scripted move in progress.
    pub(crate) path: Option<Arc<Path>>,
}

impl Component for Exploration {
    const NAME: &'static str = "exploration";
    const SCOPE: Scope = Scope::Run;
}

/// Splits `range` at the wrap point of a closed track, and shifts each subrange into the first lap.
fn split_at_wrap(track: &Track, range: TrackRange) -> impl Iterator<Item = TrackRange> {
    let length = track.length();
    let laps: &[f64] = if track.is_closed() { &[-1.0, 0.0, 1.0] } else { &[0.0] };
    let subranges = laps.iter().map(move |lap| TrackRange {
        from: (range.from + lap * length).max(0.0),
        to: (range.to + lap * length).min(length),
        ..range
    });
    subranges.filter(move |subrange| {
        subrange.length() > RANGE_TOLERANCE || subrange.length() == range.length()
    })
}

impl Exploration {
    /// Returns the shortest explored path from `from` to `to`, or a teleport if there is none.
    pub(crate) fn find_respawn_path(
        &self,
        tracks: &[Track],
        links: &[(Entity, NavigationLink)],
        from: TrackPoint,
        to: TrackPoint,
    ) -> Path {
        let crossed_links =
            self.crossed_link_indices.iter().map(|&index| links[usize::from(index)].1);
        let teleport = NavigationLink { ends: [from, to], is_one_way: true, is_teleport: true };
        Path::find_shortest(
            tracks,
            crossed_links,
            |from, to| self.find_walk_distance(tracks, from, to),
            from,
            to,
        )
        .unwrap_or_else(|| Path(vec![PathSegment::Link(teleport)]))
    }

    /// Records that the player arrived at `point` without moving along the track.
    pub(crate) fn record_arrival(&mut self, tracks: &[Track], point: TrackPoint) {
        (self.track, self.distance, self.pending_offsets) = (point.track, point.distance, [0.0; 2]);
        self.commit(tracks);
    }

    /// Records that the player moved along the current track to `distance`. The range is pending
    /// until [`Self::commit`].
    pub(crate) fn record_movement(&mut self, tracks: &[Track], distance: f64) {
        let displacement = tracks[self.track.0].get_signed_distance(self.distance, distance);
        self.pending_offsets = [
            (self.pending_offsets[0] - displacement).min(0.0),
            (self.pending_offsets[1] - displacement).max(0.0),
        ];
        self.distance = distance;
    }

    /// Marks the range that the player has covered since the last commit as visited.
    pub fn commit(&mut self, tracks: &[Track]) {
        let [from, to] =
            std::mem::take(&mut self.pending_offsets).map(|offset| self.distance + offset);
        for mut new_range in
            split_at_wrap(&tracks[self.track.0], TrackRange { track: self.track, from, to })
        {
            let ranges = &mut self.visited_ranges;
            let first_index = ranges.partition_point(|range| {
                (range.track, range.to + RANGE_TOLERANCE) < (new_range.track, new_range.from)
            });
            let mut end_index = first_index;
            while let Some(range) = ranges.get(end_index)
                && range.track == new_range.track
                && range.from <= new_range.to + RANGE_TOLERANCE
            {
                (new_range.from, new_range.to) =
                    (new_range.from.min(range.from), new_range.to.max(range.to));
                end_index += 1;
            }
            if end_index == first_index + 1 {
                ranges[first_index] = new_range;
            } else {
                ranges.drain(first_index..end_index);
                ranges.insert(first_index, new_range);
            }
        }
    }

    pub(crate) fn record_link_crossing(&mut self, link_index: u8) {
        if let Err(index) = self.crossed_link_indices.binary_search(&link_index) {
            self.crossed_link_indices.insert(index, link_index);
        }
    }

    /// Returns the signed distance of the shortest fully visited route from `from` to `to` along a
    /// single track, or `None` if there is no such route.
    pub(crate) fn find_walk_distance(
        &self,
        tracks: &[Track],
        from: TrackPoint,
        to: TrackPoint,
    ) -> Option<f64> {
        let track = &tracks[from.track.0];
        let is_explored = |subrange: TrackRange| {
            self.visited_ranges.iter().any(|visited_range| {
                visited_range.track == subrange.track
                    && visited_range.from - RANGE_TOLERANCE <= subrange.from
                    && subrange.to <= visited_range.to + RANGE_TOLERANCE
            })
        };
        let shortest_distance = (from.track == to.track)
            .then(|| track.get_signed_distance(from.distance, to.distance))?;
        track.iter_signed_distances_both_ways(shortest_distance).find(|signed_distance| {
            split_at_wrap(
                track,
                TrackRange::between(from.track, from.distance, from.distance + signed_distance),
            )
            .all(is_explored)
        })
    }
}
