//! Ground meshes: extrudes a slab's vertical profile to both sides of the track. A cross-section is
//! one vertical line of profile points, and the rim is the surface that joins the two side faces.

use std::ops::Range;

use glam::Vec3;
use teeter_core::view::{CrossSection, Pose, Slab, SlabPoint};

use super::polyline::simplify_polyline;
use super::{GroundPattern, MeshBatch, MeshEdge, Vertex, get_jitter_phase};
use crate::palette::{Rgb, to_rgba8};

/// A top face has turf only if the y component of its normal exceeds this value.
const MIN_TURF_NORMAL_Y: f32 = 0.6;
/// Adjacent faces form a crease if the dot product of their normals is below this value.
const CREASE_COSINE: f32 = 0.85;
/// Maximum distance between a removed cross-section and the simplified slab, in meters.
const SIMPLIFICATION_TOLERANCE: f32 = 0.006;
/// Maximum length of a simplified strip, in meters. Fog and outline widths are computed per vertex.
const MAX_STRIP_LENGTH: f32 = 2.0;

/// A point of the slab's profile, and the offset from it to the near side face.
#[derive(Clone, Copy)]
struct ProfilePoint {
    slab_point: SlabPoint,
    side: Vec3,
}

impl ProfilePoint {
    /// Returns the point of `cross_section` at `index`, clamped to the last point.
    fn from_cross_section(cross_section: &CrossSection, index: usize) -> Self {
        Self {
            slab_point: cross_section.points[index.min(cross_section.points.len() - 1)],
            side: cross_section.side,
        }
    }

    /// Returns the extruded position. `side_sign` is 1 for the near face and -1 for the far face.
    fn get_corner(self, side_sign: f32) -> Vec3 {
        self.slab_point.position + self.side * side_sign
    }
}

/// Returns the rim's outward normal between consecutive points, ordered clockwise as seen from the
/// near side.
fn get_rim_normal(from: ProfilePoint, to: ProfilePoint) -> Vec3 {
    from.side.cross(to.slab_point.position - from.slab_point.position).normalize_or(Vec3::Y)
}

/// Returns `slab` without the cross-sections that its shape does not need. A curved track has a
/// cross-section every few decimeters, and the tall, thin triangles between them are slow to
/// rasterize.
pub(crate) fn simplify_slab(slab: &Slab) -> Slab {
    let can_skip = |from: usize, index: usize, to: usize| {
        let cross_sections = [from, index, to].map(|index| &slab.cross_sections[index]);
        let [start, middle, end] =
            cross_sections.map(|cross_section| cross_section.points[0].curved_uv[0]);
        let is_within_tolerance = |(point_index, side_sign)| {
            let [from, corner, to] = cross_sections.map(|cross_section| {
                ProfilePoint::from_cross_section(cross_section, point_index).get_corner(side_sign)
            });
            from.lerp(to, (middle - start) / (end - start)).distance(corner)
                < SIMPLIFICATION_TOLERANCE
        };
        end - start <= MAX_STRIP_LENGTH
            && cross_sections.iter().all(|cross_section| cross_section.points.len() == 2)
            && [(0, 1.0), (0, -1.0), (1, 1.0), (1, -1.0)].into_iter().all(is_within_tolerance)
    };
    let kept_indices = simplify_polyline(slab.cross_sections.len(), can_skip);
    let cross_sections =
        kept_indices.into_iter().map(|index| slab.cross_sections[index].clone()).collect();
    Slab { cross_sections, is_loop: slab.is_loop }
}

/// Classifies a quad of the rim.
#[derive(Clone, Copy, PartialEq)]
enum RimKind {
    Top,
    End,
    /// The underside, or a top face that is too steep for turf or lies below the original surface.
    Bare,
}

struct SlabMesher<'a> {
    batch: &'a mut MeshBatch,
    pose: Pose,
    color: [u8; 4],
    pattern: GroundPattern,
}

impl SlabMesher<'_> {
    fn create_vertex(
        &self,
        point: ProfilePoint,
        side_sign: f32,
        normal: Vec3,
        pattern: GroundPattern,
    ) -> Vertex {
        Vertex {
            position: self.pose * point.get_corner(side_sign),
            normal: self.pose.rotation * normal,
            color: self.color,
            uv: point.slab_point.flat_uv.into(),
            uv2: point.slab_point.curved_uv.into(),
            pattern: pattern as u8 as f32,
        }
    }

    fn add_edge(&mut self, ends: [Vec3; 2], normals: [Vec3; 2], is_crease: bool) {
        let normals = normals.map(|normal| self.pose.rotation * normal);
        self.batch.edges.push(MeshEdge {
            ends: ends.map(|end| self.pose * end),
            normals,
            is_crease,
            jitter_phases: ends.map(get_jitter_phase),
        });
    }

    /// Triangulates both side faces between two cross-sections. Their point counts may differ, so
    /// the points are merged in order of depth below the ground's surface.
    fn add_side_faces(&mut self, left: &CrossSection, right: &CrossSection) {
        for side_sign in [1.0, -1.0] {
            let base_index = self.batch.ground_sides.vertices.len();
            for cross_section in [left, right] {
                for index in 0..cross_section.points.len() {
                    let vertex = self.create_vertex(
                        ProfilePoint::from_cross_section(cross_section, index),
                        side_sign,
                        cross_section.side.normalize() * side_sign,
                        self.pattern,
                    );
                    self.batch.ground_sides.vertices.push(vertex);
                }
            }
            let get_next_depth = |cross_section: &CrossSection, index: usize| {
                cross_section.points.get(index + 1).map_or(f32::MAX, |point| point.curved_uv[1])
            };
            let (mut left_index, mut right_index) = (0, 0);
            for _ in 2..left.points.len() + right.points.len() {
                let [a, b] = [left_index, left.points.len() + right_index];
                let advances_left =
                    get_next_depth(left, left_index) <= get_next_depth(right, right_index);
                let c = if advances_left { a + 1 } else { b + 1 };
                *if advances_left { &mut left_index } else { &mut right_index } += 1;
                let triangle = if side_sign > 0.0 { [a, c, b] } else { [a, b, c] };
                self.batch
                    .ground_sides
                    .indices
                    .extend(triangle.map(|corner| (base_index + corner) as u32));
            }
        }
    }

    /// Adds a rim quad, with `normals` at its two ends, and a crease along each of its sides.
    fn add_rim_quad(
        &mut self,
        [from, to]: [ProfilePoint; 2],
        normals: [Vec3; 2],
        rim_kind: RimKind,
    ) {
        let pattern = if rim_kind == RimKind::Bare { GroundPattern::Bare } else { self.pattern };
        let corners = [
            (from, 1.0, normals[0]),
            (to, 1.0, normals[1]),
            (to, -1.0, normals[1]),
            (from, -1.0, normals[0]),
        ];
        let corners = corners.map(|(point, side_sign, normal)| {
            let mut vertex = self.create_vertex(point, side_sign, normal, pattern);
            // Offset the far side's U by the slab's width, so that the turf pattern continues
            // across an end cap.
            vertex.uv2.x += (1.0 - side_sign) * point.side.length();
            vertex
        });
        if rim_kind == RimKind::Top {
            &mut self.batch.ground_tops
        } else {
            &mut self.batch.ground_sides
        }
        .add_fan(corners);
        for side_sign in [1.0, -1.0] {
            self.add_edge(
                [from.get_corner(side_sign), to.get_corner(side_sign)],
                [get_rim_normal(from, to), from.side * side_sign],
                true,
            );
        }
    }

    /// Adds an edge from the near face to the far face at `point`.
    fn add_cross_edge(&mut self, point: ProfilePoint, normals: [Vec3; 2]) {
        self.add_edge(
            [point.get_corner(1.0), point.get_corner(-1.0)],
            normals,
            normals[0].dot(normals[1]) < CREASE_COSINE,
        );
    }

    /// Adds an end cap through the clockwise `points`. `preceding_normal` and `following_normal`
    /// belong to the rim quads before and after the cap.
    fn add_end_cap(
        &mut self,
        points: &[ProfilePoint],
        preceding_normal: Vec3,
        following_normal: Vec3,
    ) {
        let mut previous_normal = preceding_normal;
        for (index, pair) in points.windows(2).enumerate() {
            let normal = get_rim_normal(pair[0], pair[1]);
            self.add_rim_quad([pair[0], pair[1]], [normal; 2], RimKind::End);
            self.add_edge(
                [pair[0].get_corner(1.0), pair[0].get_corner(-1.0)],
                [previous_normal, normal],
                index == 0,
            );
            previous_normal = normal;
        }
        self.add_cross_edge(points[points.len() - 1], [previous_normal, following_normal]);
    }
}

impl MeshBatch {
    /// Adds the strips in `strips`, and the end caps that they touch. Strip `i` lies between
    /// cross-sections `i` and `i + 1`.
    pub fn add_slab(
        &mut self,
        slab: &Slab,
        strips: Range<usize>,
        pose: Pose,
        color: Rgb,
        has_turf: bool,
    ) {
        let pattern = if has_turf { GroundPattern::Turf } else { GroundPattern::Bare };
        let mut mesher = SlabMesher { batch: self, pose, color: to_rgba8(color, 1.0), pattern };
        let cross_sections = &slab.cross_sections;
        let last_strip = cross_sections.len() - 2;
        let get_top_points = |strip: usize| {
            [
                ProfilePoint::from_cross_section(&cross_sections[strip], 0),
                ProfilePoint::from_cross_section(&cross_sections[strip + 1], 0),
            ]
        };
        let get_bottom_points = |strip: usize| {
            [
                ProfilePoint::from_cross_section(&cross_sections[strip + 1], usize::MAX),
                ProfilePoint::from_cross_section(&cross_sections[strip], usize::MAX),
            ]
        };
        let get_normal = |[from, to]: [ProfilePoint; 2]| get_rim_normal(from, to);
        for strip in strips {
            let (top_normal, bottom_normal) =
                (get_normal(get_top_points(strip)), get_normal(get_bottom_points(strip)));
            let neighbor_normals = [strip.saturating_sub(1), (strip + 1).min(last_strip)]
                .map(|neighbor| get_normal(get_top_points(neighbor)));
            let smooth_normals = neighbor_normals.map(|neighbor_normal| {
                if neighbor_normal.dot(top_normal) > CREASE_COSINE {
                    (neighbor_normal + top_normal).normalize()
                } else {
                    top_normal
                }
            });
            let is_original_surface = cross_sections[strip].points[0].curved_uv[1] == 0.0;
            mesher.add_side_faces(&cross_sections[strip], &cross_sections[strip + 1]);
            mesher.add_rim_quad(
                get_top_points(strip),
                smooth_normals,
                if is_original_surface && top_normal.y > MIN_TURF_NORMAL_Y {
                    RimKind::Top
                } else {
                    RimKind::Bare
                },
            );
            mesher.add_rim_quad(get_bottom_points(strip), [bottom_normal; 2], RimKind::Bare);
            mesher.add_cross_edge(get_top_points(strip)[0], [neighbor_normals[0], top_normal]);
            let get_cross_section_points = |cross_section: &CrossSection| -> Vec<_> {
                (0..cross_section.points.len())
                    .map(|index| ProfilePoint::from_cross_section(cross_section, index))
                    .collect()
            };
            if strip == 0 && !slab.is_loop {
                mesher.add_end_cap(
                    &get_cross_section_points(&cross_sections[0])
                        .into_iter()
                        .rev()
                        .collect::<Vec<_>>(),
                    bottom_normal,
                    top_normal,
                );
            }
            if strip == last_strip && !slab.is_loop {
                mesher.add_end_cap(
                    &get_cross_section_points(&cross_sections[last_strip + 1]),
                    top_normal,
                    bottom_normal,
                );
            }
            // Add vertical edges, which become silhouettes where the track curves away from the
            // camera.
            if strip > 0 {
                let side_normals = [strip - 1, strip]
                    .map(|strip| cross_sections[strip].side + cross_sections[strip + 1].side);
                for side_sign in [1.0, -1.0] {
                    mesher.add_edge(
                        [
                            get_top_points(strip)[0].get_corner(side_sign),
                            get_bottom_points(strip)[1].get_corner(side_sign),
                        ],
                        side_normals.map(|side| side * side_sign),
                        false,
                    );
                }
            }
        }
    }
}
