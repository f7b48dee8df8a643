//! The track's floor near the player, as a 2D profile. A `distance` here is horizontal: measured
//! along the track as seen from above. All lengths are in meters.

use std::borrow::Cow;

use glam::DVec2;
use smallvec::SmallVec;

use super::column::merge_ranges;
use crate::components::HALF_WIDTH;
use crate::track::{FloorSegment, Track, WALKABLE_COSINE};

/// The height of the tallest step that the player climbs without jumping.
pub(crate) const STEP_HEIGHT: f64 = 0.25;
/// Ground that is more than this above the feet collides with the side of the player's collider,
/// and so stops the player `HALF_WIDTH` away. The steepest walkable slope stays just below this
/// height.
const MIN_WALL_HEIGHT: f64 = 0.65;
/// The gap left before a wall, so that a player who is stopped by it still stands on the floor
/// segment in front of it.
const CLEARANCE: f64 = 1e-4;

/// The width of the narrowest hole that the player's collider fits into. The player walks over
/// narrower holes.
const MIN_HOLE_WIDTH: f64 = 2.0 * HALF_WIDTH - CLEARANCE;

fn is_steep(segment: &FloorSegment) -> bool {
    segment.slope.x < WALKABLE_COSINE
}

/// Returns how far `segment` may rise above the player's feet without blocking the player.
fn get_step_height(segment: &FloorSegment) -> f64 {
    if is_steep(segment) { CLEARANCE } else { STEP_HEIGHT }
}

/// Sets `slope` to horizontal in each sequence of steep segments whose total height is at most
/// `STEP_HEIGHT`, so that the sequence does not count as a wall.
fn flatten_low_steps(segments: &mut [FloorSegment]) {
    for sequence in segments
        .chunk_by_mut(|left, right| is_steep(left) == is_steep(right))
        .filter(|sequence| is_steep(&sequence[0]))
    {
        if sequence
            .iter()
            .map(|segment| (segment.heights[1] - segment.heights[0]).abs())
            .sum::<f64>()
            <= STEP_HEIGHT
        {
            sequence.iter_mut().for_each(|segment| segment.slope = DVec2::X);
        }
    }
}

pub(crate) struct LocalTerrain<'a> {
    segments: Cow<'a, [FloorSegment]>,
    /// Whether the track is steeper than a walkable slope anywhere in `segments`.
    pub has_steep_segment: bool,
    /// No segment stops a player whose feet are above this height.
    unobstructed_height: f64,
    /// The distances of the track's ends, which are unbounded on a closed track.
    ends: [f64; 2],
}

impl<'a> LocalTerrain<'a> {
    /// Builds the floor of `track` within `window`, a range of distances.
    #[inline]
    pub fn new(track: &'a Track, window: [f64; 2]) -> Self {
        let mut segments = track.get_floor_segments(window);
        let has_steep_segment = segments.iter().any(is_steep);
        if has_steep_segment {
            flatten_low_steps(segments.to_mut());
        }
        let get_obstructed_height =
            |segment: &FloorSegment| segment.get_height_bound() - get_step_height(segment);
        let unobstructed_height =
            (segments.iter().map(get_obstructed_height)).fold(f64::MIN, |max_height, height| {
                if height > max_height { height } else { max_height }
            });
        let ends =
            if track.is_closed() { [f64::MIN, f64::MAX] } else { [0.0, track.horizontal_length()] };
        Self { segments, has_steep_segment, unobstructed_height, ends }
    }

    /// Removes the floor in each of `holes`, a list of distance ranges, that the player fits into.
    pub fn subtract_holes(&mut self, holes: &mut SmallVec<[f64; 2], 4>) {
        merge_ranges(holes, CLEARANCE);
        for &[start, end] in holes.iter().filter(|[start, end]| end - start >= MIN_HOLE_WIDTH) {
            let mut clipped_segments = Vec::with_capacity(self.segments.len() + 1);
            for segment in self.segments.iter() {
                clipped_segments.extend(segment.clip_to_range(f64::MIN, start));
                clipped_segments.extend(segment.clip_to_range(end, f64::MAX));
            }
            self.segments = Cow::Owned(clipped_segments);
        }
    }

    /// Returns the floor's height and slope at `distance`, or `None` over a hole.
    pub fn sample_floor(&self, distance: f64) -> Option<(f64, DVec2)> {
        let mut floor: Option<&FloorSegment> = None;
        for segment in self.segments.iter().skip_while(|segment| segment.distances[1] < distance) {
            if distance < segment.distances[0] {
                break;
            }
            // Where two segments meet, use the flatter segment.
            floor = floor.filter(|floor| floor.slope.x > segment.slope.x).or(Some(segment));
        }
        floor.map(|segment| (segment.get_height_at(distance), segment.slope))
    }

    /// Returns how far a player with its feet at `height` can move from `distance` in `direction`.
    /// The result is negative if its collider already overlaps a wall on that side, as it does just
    /// after stepping off an edge.
    #[inline]
    pub fn get_free_distance(&self, distance: f64, height: f64, direction: f64) -> f64 {
        let distance_to_end =
            if direction > 0.0 { self.ends[1] - distance } else { distance - self.ends[0] };
        if height > self.unobstructed_height {
            return distance_to_end;
        }
        self.find_wall_distance(distance, height, direction).min(distance_to_end)
    }

    fn find_wall_distance(&self, distance: f64, height: f64, direction: f64) -> f64 {
        let mut wall_distance = f64::INFINITY;
        for segment in self.segments.iter() {
            let find_distance_to_height = |height: f64| {
                (segment.get_height_bound() > height)
                    .then(|| segment.find_distance_to_height(distance, direction, height))?
            };
            if let Some(feet_limit) = find_distance_to_height(height + get_step_height(segment)) {
                wall_distance = wall_distance.min((feet_limit - CLEARANCE).max(0.0));
            }
            if let Some(body_limit) = find_distance_to_height(height + MIN_WALL_HEIGHT) {
                wall_distance = wall_distance.min(body_limit - HALF_WIDTH);
            }
        }
        wall_distance
    }
}
