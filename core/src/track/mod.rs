//! Tracks: the curves that the player moves along, parameterized by arc length.
//!
//! A curve is stored as a polyline of short spans, each with its true arc length. Speed is
//! therefore uniform for any spacing of the control points, and ground movement and collision use
//! exactly the same geometry.
//!
//! A *distance* is an arc length from the track's start. A *horizontal distance* is measured along
//! the track's projection onto the ground plane. Both are in meters.
//!
//! A *closed* track is a loop, and an *open* one has two ends. On a closed track, a distance below
//! 0 or above the length is in the previous or the next *lap*, and a *lap offset* is the multiple
//! of the length that separates two laps.

mod floor_segment;
mod position;
mod span_lookup;
pub(crate) mod spline;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::sync::OnceLock;

use glam::{DQuat, DVec3};
use serde::Serialize;

pub(crate) use floor_segment::FloorSegment;
pub use position::{TrackConstraint, TrackPoint, TrackPosition};

use crate::math::{inverse_lerp, lerp, sign};
use span_lookup::SpanLookup;
use spline::Cubic;

/// The cosine of the steepest walkable slope, 50°.
pub(crate) const WALKABLE_COSINE: f64 = 0.642_787_6;
/// A span's minimum horizontal length, as a fraction of its arc length. It keeps the horizontal
/// distance invertible even on vertical spans.
const MIN_HORIZONTAL_FRACTION: f64 = 1e-4;

/// The index of a track in its level.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
pub struct TrackId(pub usize);

/// A range of distances on a track. On a closed track, `to` may exceed the length and extend into
/// the next lap.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct TrackRange {
    /// The track that the range is on.
    pub track: TrackId,
    /// The start distance, in meters.
    pub from: f64,
    /// The end distance, in meters. It is never less than `from`.
    pub to: f64,
}

impl TrackRange {
    /// Creates the range between two distances, given in either order.
    pub fn between(track: TrackId, first_distance: f64, second_distance: f64) -> Self {
        Self {
            track,
            from: first_distance.min(second_distance),
            to: first_distance.max(second_distance),
        }
    }

    /// Returns the length in meters.
    pub fn length(&self) -> f64 {
        self.to - self.from
    }

    /// Returns the distance at `fraction` of the range: `from` at 0, and `to` at 1.
    pub fn get_distance_at(&self, fraction: f64) -> f64 {
        lerp([self.from, self.to], fraction)
    }
}

/// The world position and the direction vectors of a track at one distance.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TrackFrame {
    /// The point on the curve.
    pub position: DVec3,
    /// The unit tangent, which points toward the track's end.
    pub tangent: DVec3,
    /// The horizontal unit direction toward the track's end. Where the track is vertical, it keeps
    /// the preceding heading.
    pub heading: DVec3,
}

impl TrackFrame {
    /// Returns the horizontal unit vector toward a viewer who has the track's end on their right.
    pub fn side(&self) -> DVec3 {
        self.heading.cross(DVec3::Y)
    }

    /// Returns the rotation about y that maps x to `heading` and z to [`Self::side`].
    pub fn rotation(&self) -> DQuat {
        // The half-angle identities avoid trigonometric functions, whose results differ between
        // targets.
        let half_sine = ((1.0 - self.heading.x).max(0.0) / 2.0).sqrt();
        let half_cosine = ((1.0 + self.heading.x).max(0.0) / 2.0).sqrt();
        DQuat::from_xyzw(0.0, -sign(self.heading.z) * half_sine, 0.0, half_cosine)
    }

    /// Returns `position` with its world y replaced by `height`.
    pub fn get_position_at_height(&self, height: f64) -> DVec3 {
        self.position.with_y(height)
    }
}

/// One straight segment of a track. Each field is a pair: the values at the span's start and end.
#[derive(Clone, Debug)]
pub(crate) struct Span {
    pub distances: [f64; 2],
    pub horizontal_distances: [f64; 2],
    pub points: [DVec3; 2],
    tangents: [DVec3; 2],
    headings: [DVec3; 2],
}

/// Selects a span's track distances or its horizontal distances.
#[derive(Clone, Copy)]
enum DistanceKind {
    Track,
    Horizontal,
}

impl Span {
    #[inline]
    fn get_distances(&self, kind: DistanceKind) -> [f64; 2] {
        match kind {
            DistanceKind::Track => self.distances,
            DistanceKind::Horizontal => self.horizontal_distances,
        }
    }

    #[inline]
    fn interpolate_position(&self, fraction: f64) -> DVec3 {
        let [start, end] = self.points;
        start + (end - start) * fraction
    }

    #[inline]
    fn interpolate_frame(&self, fraction: f64) -> TrackFrame {
        let blend = |[from, to]: [DVec3; 2]| match from == to {
            true => from,
            false => from.lerp(to, fraction).normalize_or(from),
        };
        TrackFrame {
            position: self.interpolate_position(fraction),
            tangent: blend(self.tangents),
            heading: blend(self.headings),
        }
    }

    /// Returns the part of the span between two track distances.
    fn slice(&self, distances: [f64; 2]) -> Self {
        let fractions = distances.map(|distance| inverse_lerp(self.distances, distance));
        let frames = fractions.map(|fraction| self.interpolate_frame(fraction));
        Self {
            distances,
            horizontal_distances: fractions
                .map(|fraction| lerp(self.horizontal_distances, fraction)),
            points: frames.map(|frame| frame.position),
            tangents: frames.map(|frame| frame.tangent),
            headings: frames.map(|frame| frame.heading),
        }
    }
}

/// A curve in world space, parameterized by arc length in meters.
#[derive(Clone, Debug)]
pub struct Track {
    spans: Vec<Span>,
    is_closed: bool,
    /// Built on first use, and discarded when `spans` change.
    lookup_tables: OnceLock<LookupTables>,
}

/// Data that is derived from a track's spans to speed up the queries made on every tick.
#[derive(Clone, Debug)]
struct LookupTables {
    /// Indexed by [`DistanceKind`].
    span_lookups: [SpanLookup; 2],
    /// One segment for each span.
    floor: Vec<FloorSegment>,
}

#[derive(Debug, PartialEq)]
pub(crate) enum TrackError {
    TooShort,
    TooManySpans,
}

impl Track {
    pub(crate) const MIN_LENGTH: f64 = 0.01;

    pub(crate) fn new(
        cubics: &[Cubic],
        is_closed: bool,
        max_span_count: usize,
    ) -> Result<Self, TrackError> {
        let mut spans: Vec<Span> = Vec::new();
        for cubic in cubics {
            cubic.flatten(&mut |segment| {
                let (distance, horizontal_distance) = spans
                    .last()
                    .map_or((0.0, 0.0), |span| (span.distances[1], span.horizontal_distances[1]));
                let length = segment.estimate_arc_length();
                let horizontal_length =
                    segment.chord().with_y(0.0).length().max(length * MIN_HORIZONTAL_FRACTION);
                spans.push(Span {
                    distances: [distance, distance + length],
                    horizontal_distances: [
                        horizontal_distance,
                        horizontal_distance + horizontal_length,
                    ],
                    points: [segment.0[0], segment.0[3]],
                    tangents: segment.get_end_tangents(),
                    headings: [DVec3::X; 2],
                });
            });
            if spans.len() > max_span_count {
                return Err(TrackError::TooManySpans);
            }
        }
        if spans.last().is_none_or(|span| span.distances[1] < Self::MIN_LENGTH) {
            return Err(TrackError::TooShort);
        }
        assign_headings(&mut spans);
        Ok(Self { spans, is_closed, lookup_tables: OnceLock::new() })
    }

    /// Returns the arc length in meters.
    pub fn length(&self) -> f64 {
        self.get_last_span().distances[1]
    }

    /// Returns whether the track's end joins its start.
    pub fn is_closed(&self) -> bool {
        self.is_closed
    }

    /// Maps `distance` onto the track, by wrapping it on a closed track and clamping it on an open
    /// one.
    pub fn wrap_or_clamp(&self, distance: f64) -> f64 {
        self.wrap_or_clamp_to(distance, self.length())
    }

    /// Returns the signed distance from `from` to `to`. On a closed track, it takes the shorter
    /// direction.
    pub fn get_signed_distance(&self, from: f64, to: f64) -> f64 {
        let offset = to - from;
        if self.is_closed {
            offset - (offset / self.length()).round() * self.length()
        } else {
            offset
        }
    }

    /// Returns the frame at `distance`, after applying [`Self::wrap_or_clamp`].
    ///
    /// ```
    /// # use teeter_core::Level;
    /// let level = Level::parse("[[track]]\npoints = [[0, 0, 0], [8, 6, 0]]")?;
    /// let track = level.tracks().next().unwrap();
    /// assert!(track.get_position(5.0).abs_diff_eq([4.0, 3.0, 0.0].into(), 1e-6));
    /// # Ok::<(), teeter_core::LevelError>(())
    /// ```
    pub fn get_frame(&self, distance: f64) -> TrackFrame {
        let (span, fraction) = self.find_span(self.wrap_or_clamp(distance), DistanceKind::Track);
        span.interpolate_frame(fraction)
    }

    /// Returns the `position` of [`Self::get_frame`], without computing the directions.
    pub fn get_position(&self, distance: f64) -> DVec3 {
        let (span, fraction) = self.find_span(self.wrap_or_clamp(distance), DistanceKind::Track);
        span.interpolate_position(fraction)
    }

    /// Returns [`Self::get_frame`] and [`Self::get_horizontal_distance`] with one search.
    /// `distance` must be within the first lap.
    pub(crate) fn get_frame_and_horizontal_distance(&self, distance: f64) -> (TrackFrame, f64) {
        let (span, fraction) = self.find_span(distance, DistanceKind::Track);
        (span.interpolate_frame(fraction), lerp(span.horizontal_distances, fraction))
    }

    /// Returns `(frame, track distance, horizontal distance)` at `horizontal_distance`, with one
    /// search. Both distances are wrapped or clamped to the first lap.
    pub(crate) fn locate_horizontal_distance(
        &self,
        horizontal_distance: f64,
    ) -> (TrackFrame, f64, f64) {
        let wrapped_distance = self.wrap_or_clamp_to(horizontal_distance, self.horizontal_length());
        let (span, fraction) = self.find_span(wrapped_distance, DistanceKind::Horizontal);
        (span.interpolate_frame(fraction), lerp(span.distances, fraction), wrapped_distance)
    }

    /// Returns distances from `from` to `to` inclusive, at most `max_spacing` apart. The track is
    /// straight between consecutive distances.
    pub fn sample_distances(&self, from: f64, to: f64, max_spacing: f64) -> Vec<f64> {
        const END_TOLERANCE: f64 = 1e-4;
        let span_ends = self
            .iter_spans_in([from, to], DistanceKind::Track)
            .map(|(lap_offset, index)| lap_offset + self.spans[index].distances[1]);
        let mut samples = vec![from];
        for span_end in span_ends
            .filter(|&distance| distance > from + END_TOLERANCE && distance < to - END_TOLERANCE)
            .chain([to])
        {
            let previous_distance = samples[samples.len() - 1];
            let step_count = ((span_end - previous_distance) / max_spacing).ceil() as u32;
            samples.extend((1..step_count).map(|step| {
                lerp([previous_distance, span_end], f64::from(step) / f64::from(step_count))
            }));
            samples.push(span_end);
        }
        samples
    }

    /// Returns the world y of the track's lowest point.
    pub fn get_min_height(&self) -> f64 {
        self.spans.iter().flat_map(|span| span.points).map(|point| point.y).fold(f64::MAX, f64::min)
    }

    /// Returns the distance offsets of the previous, current and next lap. An open track has only
    /// the offset 0.
    pub(crate) fn iter_lap_offsets(&self) -> impl Iterator<Item = f64> + use<> {
        let length = self.length();
        self.get_lap_indices().map(move |lap| f64::from(lap) * length)
    }

    fn get_lap_indices(&self) -> std::ops::RangeInclusive<i32> {
        if self.is_closed { -1..=1 } else { 0..=0 }
    }

    /// Returns `signed_distance` and, on a closed track, the signed distance to the same point
    /// going the other way around the loop.
    pub fn iter_signed_distances_both_ways(
        &self,
        signed_distance: f64,
    ) -> impl Iterator<Item = f64> + use<> {
        let opposite_distance =
            self.is_closed().then(|| signed_distance - self.length().copysign(signed_distance));
        [signed_distance].into_iter().chain(opposite_distance)
    }

    /// Returns the track distance of the point nearest to `point`, and the separation between the
    /// two. It is slow, and ambiguous where the track crosses itself, so use it only to place
    /// entities.
    pub fn project_point(&self, point: DVec3) -> (f64, f64) {
        let project_onto_span = |span: &Span| {
            let [start, end] = span.points;
            let fraction =
                ((point - start).dot(end - start) / start.distance_squared(end)).clamp(0.0, 1.0);
            (lerp(span.distances, fraction), start.lerp(end, fraction).distance(point))
        };
        // Branch and bound. `max_separation` is an upper bound on the result, initialized by
        // sampling every 256th span. If a span ends n meters farther from `point` than that bound,
        // the next n meters of track cannot be nearer, and are skipped.
        let mut max_separation = self
            .spans
            .iter()
            .step_by(256)
            .map(|span| project_onto_span(span).1)
            .fold(f64::MAX, f64::min);
        let (mut nearest, mut index) = (project_onto_span(&self.spans[0]), 0);
        while let Some(span) = self.spans.get(index) {
            let candidate = project_onto_span(span);
            if candidate.1 < nearest.1 {
                (nearest, max_separation) = (candidate, max_separation.min(candidate.1));
            }
            let resume_distance =
                span.distances[1] + span.points[1].distance(point) - max_separation - 1e-6;
            index += 1 + self.spans[index + 1..]
                .partition_point(|next| next.distances[1] < resume_distance);
        }
        nearest
    }

    /// Returns distances, half a meter apart, that cover every part of the track within `radius` of
    /// `point`, measured horizontally.
    pub fn sample_distances_near(&self, point: DVec3, radius: f64) -> impl Iterator<Item = f64> {
        const SPACING: f64 = 0.5;
        let get_clearance = move |distance: f64| {
            (self.get_position(distance) - point).with_y(0.0).length() - radius
        };
        let get_next_distance = move |&distance: &f64| {
            (distance < self.length()).then(|| distance + get_clearance(distance).max(SPACING))
        };
        std::iter::successors(Some(0.0), get_next_distance)
            .filter(move |&distance| get_clearance(distance) < SPACING)
    }

    pub(crate) fn span_count(&self) -> usize {
        self.spans.len()
    }

    /// Returns the length of the track's projection onto the ground plane, in meters.
    pub fn horizontal_length(&self) -> f64 {
        self.get_last_span().horizontal_distances[1]
    }

    /// Converts a track distance to a horizontal distance. On a closed track, whole laps are
    /// preserved, as in [`Self::get_track_distance`].
    pub fn get_horizontal_distance(&self, distance: f64) -> f64 {
        self.convert_distance(distance, DistanceKind::Track, DistanceKind::Horizontal)
    }

    /// Converts a horizontal distance to a track distance.
    pub fn get_track_distance(&self, horizontal_distance: f64) -> f64 {
        self.convert_distance(horizontal_distance, DistanceKind::Horizontal, DistanceKind::Track)
    }

    /// Returns the segments of floor that touch `window`, a range of horizontal distances.
    #[inline]
    pub(crate) fn get_floor_segments(&self, window: [f64; 2]) -> Cow<'_, [FloorSegment]> {
        let LookupTables { span_lookups, floor } = self.get_lookup_tables();
        if !self.is_closed || 0.0 < window[0] && window[1] < self.horizontal_length() {
            return Cow::Borrowed(
                &floor[span_lookups[DistanceKind::Horizontal as usize].find_spans(window)],
            );
        }
        let move_to_lap = |(lap_offset, index): (f64, usize)| FloorSegment {
            distances: floor[index].distances.map(|distance| distance + lap_offset),
            ..floor[index]
        };
        self.iter_spans_in(window, DistanceKind::Horizontal).map(move_to_lap).collect()
    }

    /// Returns the lap offset and the index of each span that touches `window`.
    fn iter_spans_in(
        &self,
        window: [f64; 2],
        kind: DistanceKind,
    ) -> impl Iterator<Item = (f64, usize)> {
        let length = self.get_last_span().get_distances(kind)[1];
        let span_lookup = &self.get_lookup_tables().span_lookups[kind as usize];
        self.get_lap_indices().flat_map(move |lap| {
            let lap_offset = f64::from(lap) * length;
            let indices = span_lookup.find_spans(window.map(|distance| distance - lap_offset));
            indices.map(move |index| (lap_offset, index))
        })
    }

    /// Raises each point of `range` by the result of `get_displacement`, whose argument is the
    /// point's distance from the start of `range`, in meters. Each track distance keeps its
    /// horizontal position, so nothing placed on the track shifts, but distances then underestimate
    /// the arc length of the added slopes.
    pub fn displace_height(&mut self, range: TrackRange, get_displacement: impl Fn(f64) -> f64) {
        const MAX_SPAN_LENGTH: f64 = 0.2;
        self.lookup_tables.take();
        for lap_offset in self.iter_lap_offsets() {
            let (from, to) = (range.from - lap_offset, range.to - lap_offset);
            let first_index = self.spans.partition_point(|span| span.distances[1] <= from);
            let end_index =
                self.spans.partition_point(|span| span.distances[0] < to).max(first_index);
            let mut new_spans = Vec::new();
            for span in &self.spans[first_index..end_index] {
                let overlap = [span.distances[0].max(from), span.distances[1].min(to)];
                let step_count =
                    ((overlap[1] - overlap[0]) / MAX_SPAN_LENGTH).ceil().max(1.0) as u32;
                let mut split_distances = vec![span.distances[0]];
                split_distances.extend(
                    (0..step_count)
                        .map(|step| lerp(overlap, f64::from(step) / f64::from(step_count))),
                );
                split_distances.extend([overlap[1], span.distances[1]]);
                split_distances.dedup();
                new_spans
                    .extend(split_distances.windows(2).map(|pair| span.slice([pair[0], pair[1]])));
            }
            let get_displacement_at =
                |distance: f64| get_displacement((distance - from).clamp(0.0, range.length()));
            // Skip spans outside `range`: changing an end's tangent would tilt the interpolated
            // tangent along the whole span.
            let is_in_range = |span: &&mut Span| span.distances[1] > from && span.distances[0] < to;
            for span in new_spans.iter_mut().filter(is_in_range) {
                for end in 0..2 {
                    let distance = span.distances[end];
                    let gradient = (get_displacement_at(distance + 0.01)
                        - get_displacement_at(distance - 0.01))
                        / 0.02;
                    span.points[end].y += get_displacement_at(distance);
                    span.tangents[end] = (span.tangents[end] + DVec3::Y * gradient).normalize();
                }
            }
            self.spans.splice(first_index..end_index, new_spans);
        }
    }

    fn get_last_span(&self) -> &Span {
        &self.spans[self.spans.len() - 1]
    }

    #[inline]
    fn wrap_or_clamp_to(&self, value: f64, length: f64) -> f64 {
        if self.is_closed && !(0.0..length).contains(&value) {
            value.rem_euclid(length)
        } else {
            value.clamp(0.0, length)
        }
    }

    #[inline]
    fn get_lookup_tables(&self) -> &LookupTables {
        self.lookup_tables.get_or_init(|| {
            let build_lookup = |kind| {
                SpanLookup::new(self.spans.iter().map(|span| span.get_distances(kind)[1]).collect())
            };
            let build_segment = |span: &Span| {
                FloorSegment::new(span.horizontal_distances, span.points.map(|point| point.y))
            };
            LookupTables {
                span_lookups: [DistanceKind::Track, DistanceKind::Horizontal].map(build_lookup),
                floor: self.spans.iter().map(build_segment).collect(),
            }
        })
    }

    /// Returns the span that contains `distance`, and the fraction of that span at which it lies.
    #[inline(always)]
    fn find_span(&self, distance: f64, kind: DistanceKind) -> (&Span, f64) {
        let span =
            &self.spans[self.get_lookup_tables().span_lookups[kind as usize].find_span(distance)];
        (span, inverse_lerp(span.get_distances(kind), distance))
    }

    /// Converts `distance` from `source_kind` to `target_kind`, preserving whole laps.
    #[inline(always)]
    fn convert_distance(
        &self,
        distance: f64,
        source_kind: DistanceKind,
        target_kind: DistanceKind,
    ) -> f64 {
        let length = self.get_last_span().get_distances(source_kind)[1];
        let distance_in_lap = self.wrap_or_clamp_to(distance, length);
        let (span, fraction) = self.find_span(distance_in_lap, source_kind);
        let result_in_lap = lerp(span.get_distances(target_kind), fraction);
        if !self.is_closed || distance == distance_in_lap {
            return result_in_lap;
        }
        let lap_count = ((distance - distance_in_lap) / length).round();
        result_in_lap + lap_count * self.get_last_span().get_distances(target_kind)[1]
    }
}

/// Computes each span's headings. A vertical span has no horizontal direction, and a slightly
/// overhanging span points backward. In both cases the span keeps the previous heading, so that the
/// player and the camera do not turn around.
fn assign_headings(spans: &mut [Span]) {
    let is_walkable = |tangent: &DVec3| tangent.with_y(0.0).length() >= WALKABLE_COSINE;
    let first_walkable_tangent = spans.iter().flat_map(|span| span.tangents).find(is_walkable);
    let mut heading =
        first_walkable_tangent.unwrap_or(spans[0].tangents[0]).with_y(0.0).normalize_or(DVec3::X);
    for span in spans {
        span.headings = span.tangents.map(|tangent| {
            let horizontal_direction = tangent.with_y(0.0).normalize_or_zero();
            // A steep span can still turn the heading by up to about 11°, as a spiral does.
            if is_walkable(&tangent) || horizontal_direction.dot(heading) > 0.98 {
                heading = horizontal_direction;
            }
            heading
        });
    }
}
