//! Slicing: builds convex colliders for a sculpture's cross-section along a row of vertical
//! scanlines.
//!
//! It evaluates the model's shapes directly, never a baked voxel grid. Closely spaced vertical
//! scanlines find the solid spans, and spans on consecutive scanlines are merged into trapezoids
//! while the error stays within a tolerance.

use rapier3d::prelude::ColliderBuilder;
use teeter_sculpt::{DistanceField, SdfModel};

use super::scanlines::ScanGrid;
use crate::prelude::*;

/// Maximum vertical error between a trapezoid and the spans that it replaces, in meters.
const FIT_TOLERANCE: f32 = 0.008;
/// A height change between adjacent scanlines of more than this multiple of their spacing is
/// treated as a vertical step.
const MAX_SLOPE: f32 = 2.5;
/// An arbitrary offset in meters that shifts scanlines off round-number coordinates, where two
/// shapes may abut. A scanline exactly on their shared face would be inside neither shape.
const SCANLINE_OFFSET: DVec3 = DVec3::new(0.000_37, 0.0, 0.000_61);
/// The minimum height of a collider, in meters.
const MIN_THICKNESS: f32 = 0.02;

/// The bottom and top heights of a solid interval on a scanline.
type SolidSpan = [f32; 2];

/// Builds colliders from the signed distance field of one model.
pub(super) struct Slicer<'a> {
    field: DistanceField,
    grid: &'a ScanGrid,
    world_to_model: Pose,
}

/// Spans on consecutive scanlines that form one trapezoid.
struct SpanStrip {
    first_scanline: usize,
    spans: Vec<SolidSpan>,
}

impl SpanStrip {
    /// Returns whether the last span is `from`, and a trapezoid extended to `to` would match every
    /// span within `FIT_TOLERANCE`.
    fn can_extend(&self, [from, to]: [SolidSpan; 2]) -> bool {
        let (first_span, span_count) = (self.spans[0], self.spans.len() as f32);
        let is_within_tolerance = |(span, index): (&SolidSpan, u16)| {
            (0..2).all(|end| {
                (first_span[end] + (to[end] - first_span[end]) * f32::from(index) / span_count
                    - span[end])
                    .abs()
                    < FIT_TOLERANCE
            })
        };
        self.spans.last() == Some(&from) && self.spans.iter().zip(0..).all(is_within_tolerance)
    }
}

/// Returns the trapezoids that connect the spans of two adjacent scanlines.
fn connect_spans(left: &[SolidSpan], right: &[SolidSpan], spacing: f32) -> Vec<[SolidSpan; 2]> {
    let mut trapezoids = Vec::new();
    for (mut from, mut to) in left.iter().flat_map(|&from| right.iter().map(move |&to| (from, to)))
    {
        let overlap = [from[0].max(to[0]), from[1].min(to[1])];
        // Allow a small gap: a thin sloping wall's spans may not quite overlap on adjacent
        // scanlines.
        if overlap[1] - overlap[0] > -spacing {
            for end in 0..2 {
                if (from[end] - to[end]).abs() > MAX_SLOPE * spacing {
                    (from[end], to[end]) = (overlap[end], overlap[end]);
                }
            }
            trapezoids.push([from, to]);
        }
    }
    trapezoids
}

/// Returns whether `span` has a range of heights longer than `MAX_SLOPE * spacing` that neither
/// adjacent scanline covers, as a thin wall does.
fn has_uncovered_range(
    span: SolidSpan,
    adjacent_scanlines: [&[SolidSpan]; 2],
    spacing: f32,
) -> bool {
    let (mut neighbors, mut covered_height) = (adjacent_scanlines.concat(), span[0]);
    neighbors.sort_by(|left, right| left[0].total_cmp(&right[0]));
    neighbors.into_iter().chain([[span[1]; 2]]).any(|[bottom, top]| {
        let uncovered_length = bottom.min(span[1]) - covered_height;
        covered_height = covered_height.max(top);
        uncovered_length > MAX_SLOPE * spacing
    })
}

impl<'a> Slicer<'a> {
    /// `model` must have the bounds for which `grid` was created.
    pub fn new(model: &SdfModel, grid: &'a ScanGrid) -> Self {
        Self { field: DistanceField::from_model(model), grid, world_to_model: grid.pose.inverse() }
    }

    /// Returns the solid spans on each scanline of `row`, as heights above the grid's center.
    fn find_solid_spans(&self, row: &[TrackFrame]) -> Vec<Vec<SolidSpan>> {
        let ScanGrid { center, scale, voxel_size, .. } = *self.grid;
        let origins = row.iter().map(|frame| {
            let position = (frame.position + SCANLINE_OFFSET).with_y(center.y);
            self.world_to_model * position.as_vec3() / scale
        });
        let min_step = (MIN_THICKNESS / scale).clamp(voxel_size / 4.0, voxel_size / 2.0);
        let direction = self.world_to_model.rotation * Vec3::Y;
        let mut spans =
            self.field.find_inside_intervals(&Vec::from_iter(origins), direction, min_step);
        spans.iter_mut().flatten().flatten().for_each(|height| *height *= scale);
        spans
    }

    /// Returns the cross-section along `row`, whose scanlines must be the grid's spacing apart.
    pub fn find_trapezoids(&self, row: &[TrackFrame]) -> Vec<Trapezoid> {
        let spacing = self.grid.spacing;
        let (mut finished_strips, mut open_strips) = (Vec::new(), Vec::<SpanStrip>::new());
        let (mut far_left_spans, mut left_spans) = (Vec::new(), Vec::new());
        for (scanline, (frame, right_spans)) in
            row.iter().zip(self.find_solid_spans(row)).enumerate()
        {
            let mut extended_strips = Vec::new();
            for trapezoid in connect_spans(&left_spans, &right_spans, spacing as f32) {
                // A collider is straight, so a strip ends once the track has turned by about 6°.
                let is_straight = |strip: &SpanStrip| {
                    row[strip.first_scanline].heading.dot(frame.heading) > 0.995
                };
                let strip_index = open_strips
                    .iter()
                    .position(|strip| strip.can_extend(trapezoid) && is_straight(strip));
                let mut strip = strip_index.map_or_else(
                    || SpanStrip { first_scanline: scanline - 1, spans: vec![trapezoid[0]] },
                    |index| open_strips.remove(index),
                );
                strip.spans.push(trapezoid[1]);
                extended_strips.push(strip);
            }
            finished_strips.append(&mut std::mem::replace(&mut open_strips, extended_strips));
            let uncovered_spans = left_spans.iter().filter(|&&span| {
                has_uncovered_range(span, [&far_left_spans, &right_spans], spacing as f32)
            });
            finished_strips.extend(
                uncovered_spans
                    .map(|&span| SpanStrip { first_scanline: scanline - 1, spans: vec![span; 2] }),
            );
            far_left_spans = std::mem::replace(&mut left_spans, right_spans);
        }
        let to_trapezoid = |strip: SpanStrip| {
            let ends = [0, strip.spans.len() - 1];
            Trapezoid {
                scanline_indices: ends.map(|end| strip.first_scanline + end),
                spans: ends.map(|end| strip.spans[end]),
            }
        };
        finished_strips.into_iter().chain(open_strips).map(to_trapezoid).collect()
    }
}

/// A convex piece of a cross-section: the area between the spans on two scanlines of a row.
pub(super) struct Trapezoid {
    scanline_indices: [usize; 2],
    spans: [SolidSpan; 2],
}

impl Trapezoid {
    /// Returns the collider in world space. `row` and `grid` are those that were sliced.
    pub fn build_collider(&self, row: &[TrackFrame], grid: &ScanGrid) -> Option<ColliderBuilder> {
        let ends =
            self.scanline_indices.map(|index| row[index].get_position_at_height(grid.center.y));
        build_prism(ends, self.spans, grid.half_depth)
    }
}

/// Extrudes a trapezoid into a collider. The faces are listed explicitly, because computing a
/// convex hull uses platform-dependent trigonometry, which is not deterministic.
fn build_prism(
    [start, end]: [DVec3; 2],
    spans: [SolidSpan; 2],
    half_depth: f32,
) -> Option<ColliderBuilder> {
    const FACES: [[u32; 4]; 6] =
        [[0, 4, 6, 2], [1, 3, 7, 5], [0, 1, 5, 4], [2, 6, 7, 3], [0, 2, 3, 1], [4, 5, 7, 6]];
    let length_vector = (end - start).as_vec3();
    let half_depth_vector = (end - start).try_normalize()?.cross(DVec3::Y).as_vec3() * half_depth;
    // Bit 0 of `index` selects the end, bit 1 the bottom or top, and bit 2 the side.
    let get_corner = |index: usize| {
        let [bottom, top] = spans[index & 1];
        let height =
            if index & 2 == 0 { bottom.min(top - MIN_THICKNESS) } else { top } - spans[0][1];
        length_vector * (index & 1) as f32
            + Vec3::Y * height
            + if index & 4 == 0 { -half_depth_vector } else { half_depth_vector }
    };
    let triangles: Vec<_> = FACES.iter().flat_map(|&[a, b, c, d]| [[a, b, c], [a, c, d]]).collect();
    let collider = ColliderBuilder::convex_mesh((0..8).map(get_corner).collect(), &triangles)?;
    Some(collider.translation(start.as_vec3() + Vec3::Y * spans[0][1]).density(0.0).friction(0.9))
}
