//! Paths in profile coordinates, and their simplification.

use glam::{DVec3, Vec2, Vec3Swizzles};
use teeter_core::{Track, TrackId};

/// A point on a level's profile: a plot of height against distance along each track.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ProfilePoint {
    /// The track.
    pub track: TrackId,
    /// The distance along the track, in meters.
    pub distance: f32,
    /// The world height, in meters.
    pub y: f32,
    /// Whether this point starts a new polyline, so that no line joins it to the previous point.
    pub is_polyline_start: bool,
}

impl ProfilePoint {
    pub(super) fn new(track: TrackId, distance: f64, y: f64) -> Self {
        Self { track, distance: distance as f32, y: y as f32, is_polyline_start: false }
    }

    fn to_vector(self) -> Vec2 {
        Vec2::new(self.distance, self.y)
    }
}

/// Projects world positions onto the nearest track. It is used for points whose track is unknown,
/// such as a replay's samples.
pub(super) struct TrackProjector {
    /// The line segments that approximate the tracks. Each has its track, and the track distance
    /// and world position of its two ends.
    segments: Vec<(TrackId, [(f64, DVec3); 2])>,
}

impl TrackProjector {
    pub fn new(tracks: &[Track]) -> Self {
        const MAX_SEGMENTS: f64 = 4000.0;
        let spacing = (tracks.iter().map(Track::length).sum::<f64>() / MAX_SEGMENTS).max(1.0);
        let mut segments = Vec::new();
        for (index, track) in tracks.iter().enumerate() {
            let count = (track.length() / spacing).ceil() as u32;
            let get_end = |end_index: u32| {
                let distance = track.length() * f64::from(end_index) / f64::from(count);
                (distance, track.get_frame(distance).position)
            };
            segments
                .extend((0..count).map(|start| (TrackId(index), [start, start + 1].map(get_end))));
        }
        Self { segments }
    }

    /// Returns the point of the nearest track. The player is always directly above or below its
    /// track, so height matters only where tracks overlap as seen from above.
    pub fn project(&self, position: DVec3) -> ProfilePoint {
        /// The cost of one meter of vertical offset, relative to one meter of horizontal offset.
        const HEIGHT_WEIGHT: f64 = 0.1;
        let measure_segment =
            |&(track, [(from, start), (to, end)]): &(TrackId, [(f64, DVec3); 2])| {
                let chord = (end - start).xz();
                let fraction =
                    (position - start).xz().dot(chord) / chord.length_squared().max(1e-9);
                let offset = position - start.lerp(end, fraction.clamp(0.0, 1.0));
                let cost = offset.xz().length() + offset.y.abs() * HEIGHT_WEIGHT;
                (cost, track, from + (to - from) * fraction.clamp(0.0, 1.0))
            };
        let nearest = self
            .segments
            .iter()
            .map(measure_segment)
            .min_by(|left, right| left.0.total_cmp(&right.0));
        let (_, track, distance) = nearest.expect("a level has a track of positive length");
        ProfilePoint::new(track, distance, position.y)
    }
}

/// Appends `point` to `path`. It starts a new polyline if its track differs from the previous
/// point's, or if it is more than `max_gap_meters` along the track from that point.
pub(super) fn append_point(
    path: &mut Vec<ProfilePoint>,
    mut point: ProfilePoint,
    max_gap_meters: f32,
) {
    point.is_polyline_start |= path.last().is_none_or(|previous| {
        previous.track != point.track || (previous.distance - point.distance).abs() > max_gap_meters
    });
    path.push(point);
}

/// Removes the least significant points until at most `max_points`, which is at least 2, remain.
pub(super) fn simplify_path(path: &mut Vec<ProfilePoint>, max_points: usize) {
    /// The deviation assigned to the end of a polyline, in meters. It is so large that such a point
    /// is removed last.
    const POLYLINE_END_DEVIATION: f32 = 1000.0;
    // In meters. It grows whenever a pass removes no point and the path is still too long.
    let mut tolerance = 0.01;
    // At least one pass runs, so that a short straight path is simplified too.
    loop {
        let mut kept_points = Vec::with_capacity(path.len());
        let mut index = 0;
        while let Some(&point) = path.get(index) {
            index += 1;
            let neighbors = kept_points.last().copied().zip(path.get(index).copied());
            match neighbors {
                Some((previous, mut next)) => {
                    let deviation = if point.is_polyline_start || next.is_polyline_start {
                        POLYLINE_END_DEVIATION
                    } else {
                        // `min` also maps NaN to a finite value, so that the loop ends.
                        measure_deviation(previous, point, next).min(POLYLINE_END_DEVIATION)
                    };
                    if deviation < tolerance {
                        // Drop `point` but keep `next`, to bound this pass's error by `tolerance`.
                        next.is_polyline_start |= point.is_polyline_start;
                        kept_points.push(next);
                        index += 1;
                    } else {
                        kept_points.push(point);
                    }
                }
                None => kept_points.push(point),
            }
        }
        let has_shrunk = kept_points.len() < path.len();
        *path = kept_points;
        if !has_shrunk {
            if path.len() <= max_points {
                return path.shrink_to_fit();
            }
            tolerance *= 1.5;
        }
    }
}

/// Returns the distance from `point` to the line segment between `start` and `end`.
fn measure_deviation(start: ProfilePoint, point: ProfilePoint, end: ProfilePoint) -> f32 {
    let (offset, chord) =
        (point.to_vector() - start.to_vector(), end.to_vector() - start.to_vector());
    let fraction = offset.dot(chord) / chord.length_squared().max(1e-9);
    offset.distance(chord * fraction.clamp(0.0, 1.0))
}
