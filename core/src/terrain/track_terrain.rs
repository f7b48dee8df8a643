//! Builds the ground meshes of one track.
//!
//! The ground is divided into slabs at *seams*: vertical boundaries with random offsets. The
//! offsets depend only on the seed and the seam's location, so the slabs on both sides get the same
//! vertices and no crack opens between them. Each slab is a sequence of vertical cross-sections,
//! its [`CrossSection`]s.

use std::ops::RangeInclusive;

use glam::{DVec2, DVec3};
use teeter_ecs::Random;

use super::TerrainCut;
use crate::level::TrackDefinition;
use crate::math::inverse_lerp;
use crate::track::{Track, TrackId, TrackRange};
use crate::view::{CrossSection, Slab, SlabPoint};

const ROW_HEIGHT: f64 = 1.0;
/// How far the ground is drawn past an open track's ends, in meters, so that the player never
/// stands on the edge of the mesh.
const END_EXTENSION: f64 = 2.5;
/// A seam's offsets displace the cross-sections within this distance of it, in meters.
const SEAM_FALLOFF_DISTANCE: f64 = 1.6;
/// The maximum seam offset, as a fraction of the spacing between seams or rows. It is below 0.5, so
/// that neighboring seams or rows never cross.
const SEAM_JITTER_FRACTION: f64 = 0.36;
const MAX_RIB_SPACING: f64 = 2.0;
/// Seams closer together than this, in meters, are merged.
const SEAM_TOLERANCE: f64 = 1e-3;

/// Builds the meshes of the ground under one track.
pub struct TrackTerrain<'a> {
    id: TrackId,
    track: &'a Track,
    definition: &'a TrackDefinition,
    seed: u64,
    base_height: f64,
    cuts: Vec<&'a TerrainCut>,
    /// The distances of the seams, sorted.
    seams: Vec<f64>,
    /// The sorted distances at which the ground borders a gap or a track end: `[0]` where the
    /// ground ends, and `[1]` where it starts.
    exposed_edges: [Vec<f64>; 2],
}

impl TrackDefinition {
    /// Returns the number of rows (horizontal bands) in the track's ground mesh, excluding the
    /// extra row that extends down to the base height.
    pub fn get_row_count(&self) -> u32 {
        self.thickness.map_or(TrackTerrain::MAX_ROWS, |thickness| {
            ((thickness / ROW_HEIGHT).round() as u32).clamp(1, TrackTerrain::MAX_ROWS)
        })
    }
}

impl<'a> TrackTerrain<'a> {
    /// The maximum number of rows in a track's ground.
    pub const MAX_ROWS: u32 = 8;

    pub(crate) fn new(
        id: TrackId,
        track: &'a Track,
        definition: &'a TrackDefinition,
        seed: u64,
        base_height: f64,
        all_cuts: &'a [TerrainCut],
    ) -> Self {
        let mut cuts: Vec<_> = all_cuts.iter().filter(|cut| cut.range.track == id).collect();
        cuts.sort_by(|left, right| left.range.from.total_cmp(&right.range.from));
        let repeat_for_each_lap_and_sort = |distances: &mut dyn Iterator<Item = f64>| {
            let mut distances: Vec<_> = distances
                .flat_map(|distance| {
                    track.iter_lap_offsets().map(move |lap_offset| distance + lap_offset)
                })
                .collect();
            distances.sort_by(f64::total_cmp);
            distances.dedup_by(|next, previous| *next - *previous < SEAM_TOLERANCE);
            distances
        };
        let ends = if track.is_closed() {
            Vec::new()
        } else {
            vec![-END_EXTENSION, track.length() + END_EXTENSION]
        };
        let column_edges = cuts
            .iter()
            .flat_map(|cut| (0..cut.column_count).map(|column| cut.get_column_range(column).to));
        let cut_edges = cuts.iter().flat_map(|cut| [cut.range.from, cut.range.to]);
        let seams = repeat_for_each_lap_and_sort(
            &mut column_edges.chain(cut_edges).chain(ends.iter().copied()),
        );
        let iter_gaps = || cuts.iter().filter(|cut| cut.column_count == 0).map(|cut| cut.range);
        let exposed_edges = [
            repeat_for_each_lap_and_sort(
                &mut iter_gaps().map(|gap| gap.from).chain(ends.last().copied()),
            ),
            repeat_for_each_lap_and_sort(
                &mut iter_gaps().map(|gap| gap.to).chain(ends.first().copied()),
            ),
        ];
        Self { id, track, definition, seed, base_height, cuts, seams, exposed_edges }
    }

    /// Returns the ranges of ordinary ground, which no [`TerrainCut`] overlaps.
    pub fn get_uncut_ranges(&self) -> Vec<TrackRange> {
        let length = self.track.length();
        let (mut from, end) = match self.cuts.first() {
            // Cover one lap from the first cut. The last cut may wrap around and overlap the first.
            Some(first_cut) if self.track.is_closed() => (
                self.cuts
                    .iter()
                    .map(|cut| cut.range.to - length)
                    .fold(first_cut.range.from, f64::max),
                first_cut.range.from + length,
            ),
            _ => (0.0, length),
        };
        let mut uncut_ranges = Vec::new();
        for [cut_start, cut_end] in
            self.cuts.iter().map(|cut| [cut.range.from, cut.range.to]).chain([[end, end]])
        {
            if cut_start - from >= SEAM_TOLERANCE {
                uncut_ranges.push(TrackRange { track: self.id, from, to: cut_start });
            }
            from = from.max(cut_end);
        }
        uncut_ranges
    }

    /// Returns whether the start and the end of `range` each border a gap or an end of the track.
    pub fn get_exposed_ends(&self, range: TrackRange) -> [bool; 2] {
        [
            contains_distance(&self.exposed_edges[1], range.from),
            contains_distance(&self.exposed_edges[0], range.to),
        ]
    }

    /// Builds one full-depth mesh for `range`.
    pub fn build_slab(&self, mut range: TrackRange) -> Slab {
        let is_loop = self.seams.is_empty();
        if !self.track.is_closed() {
            range.from -= if range.from == 0.0 { END_EXTENSION } else { 0.0 };
            range.to += if range.to == self.track.length() { END_EXTENSION } else { 0.0 };
        }
        Slab { is_loop, ..self.build_piece(range, 0..=self.get_last_boundary_index()) }
    }

    /// Builds the mesh for `range`. `boundaries` are the indices of the horizontal edges between
    /// rows that it spans, counted downward from 0 at the surface.
    pub fn build_piece(&self, range: TrackRange, boundaries: RangeInclusive<u32>) -> Slab {
        let seam_offsets = [range.from, range.to].map(|distance| self.get_seam_offsets(distance));
        let falloff_distance = SEAM_FALLOFF_DISTANCE.min(range.length());
        let build_cross_section = |distance: f64| {
            let seam_weights = [
                inverse_lerp([range.from + falloff_distance, range.from], distance),
                inverse_lerp([range.to - falloff_distance, range.to], distance),
            ];
            // Away from the seams a cross-section is straight, so it needs only its end points.
            let is_needed = |boundary_index: &u32| {
                seam_weights != [0.0; 2]
                    || boundary_index == boundaries.start()
                    || boundary_index == boundaries.end()
            };
            let build_point = |boundary_index: u32| {
                let offset = seam_offsets[0][boundary_index as usize] * seam_weights[0]
                    + seam_offsets[1][boundary_index as usize] * seam_weights[1];
                self.build_slab_point(distance + offset.x, boundary_index, offset.y)
            };
            let side = get_side_vector(self.track, distance) * self.definition.width / 2.0;
            CrossSection {
                side: side.as_vec3(),
                points: boundaries.clone().filter(is_needed).map(build_point).collect(),
            }
        };
        let mut cross_section_distances =
            self.track.sample_distances(range.from, range.to, MAX_RIB_SPACING);
        cross_section_distances.extend(
            [range.from + falloff_distance, range.to - falloff_distance]
                .into_iter()
                .filter(|_| range.length() > 2.0 * SEAM_FALLOFF_DISTANCE),
        );
        cross_section_distances.sort_by(f64::total_cmp);
        Slab {
            cross_sections: cross_section_distances.into_iter().map(build_cross_section).collect(),
            is_loop: false,
        }
    }

    fn get_last_boundary_index(&self) -> u32 {
        self.definition.get_row_count() + u32::from(self.definition.thickness.is_none())
    }

    fn get_row_height(&self) -> f64 {
        self.definition
            .thickness
            .map_or(ROW_HEIGHT, |thickness| thickness / f64::from(self.definition.get_row_count()))
    }

    /// Returns the offset of each row boundary at `distance`, with x along the track and y
    /// downward. All are zero if there is no seam there.
    fn get_seam_offsets(&self, distance: f64) -> Vec<DVec2> {
        let mut offsets = vec![DVec2::ZERO; self.get_last_boundary_index() as usize + 1];
        let distance =
            if self.track.is_closed() { self.track.wrap_or_clamp(distance) } else { distance };
        let index = self.seams.partition_point(|&seam| seam <= distance - SEAM_TOLERANCE);
        let Some(&seam) = self.seams.get(index).filter(|&&seam| seam < distance + SEAM_TOLERANCE)
        else {
            return offsets;
        };
        let neighbors = [index.wrapping_sub(1), index + 1]
            .into_iter()
            .filter_map(|index| self.seams.get(index));
        let amplitude =
            neighbors.map(|neighbor| (neighbor - seam).abs()).fold(SEAM_FALLOFF_DISTANCE, f64::min)
                * SEAM_JITTER_FRACTION;
        // A face next to empty space is offset only into the ground, so that a body falling past
        // the face does not appear to intersect it.
        let [min_offset, max_offset] =
            match self.exposed_edges.each_ref().map(|edges| contains_distance(edges, seam)) {
                [true, false] => [-amplitude, 0.0],
                [false, true] => [0.0, amplitude],
                _ => [-amplitude, amplitude],
            };
        let millimeters = (seam * 1000.0).round() as i64;
        let lap_millimeters = (self.track.length() * 1000.0).round() as i64;
        let location_key = if self.track.is_closed() {
            millimeters.rem_euclid(lap_millimeters)
        } else {
            millimeters
        };
        let mut random =
            Random::from_key(self.seed, &("seam", &self.definition.name, location_key));
        for offset in &mut offsets[1..] {
            *offset = DVec2::new(
                random.sample_range(min_offset, max_offset),
                random.sample_range(-SEAM_JITTER_FRACTION, SEAM_JITTER_FRACTION)
                    * self.get_row_height(),
            );
        }
        offsets
    }

    fn build_slab_point(&self, distance: f64, boundary_index: u32, depth_offset: f64) -> SlabPoint {
        let frame = self.track.get_frame(distance);
        let overshoot = if self.track.is_closed() {
            0.0
        } else {
            distance - self.track.wrap_or_clamp(distance)
        };
        let top = frame.position + frame.heading * overshoot;
        let depth = if boundary_index > self.definition.get_row_count() {
            top.y - self.base_height
        } else {
            f64::from(boundary_index) * self.get_row_height() + depth_offset
        };
        let position = (top - DVec3::Y * depth).as_vec3();
        SlabPoint {
            position,
            curved_uv: [distance as f32, depth as f32],
            flat_uv: [
                (self.track.get_horizontal_distance(distance) + overshoot) as f32,
                position.y,
            ],
        }
    }
}

/// Returns the side vector of `track` at `distance`. At a corner, it bisects the two side vectors.
pub(super) fn get_side_vector(track: &Track, distance: f64) -> DVec3 {
    let [side_before, side_after] =
        [-SEAM_TOLERANCE, SEAM_TOLERANCE].map(|offset| track.get_frame(distance + offset).side());
    (side_before + side_after).normalize_or(side_after)
}

fn contains_distance(sorted_distances: &[f64], distance: f64) -> bool {
    sorted_distances
        .get(sorted_distances.partition_point(|&entry| entry <= distance - SEAM_TOLERANCE))
        .is_some_and(|&entry| entry < distance + SEAM_TOLERANCE)
}
