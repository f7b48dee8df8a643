//! Draws a smooth mesh, such as a sculpture's: its visible triangles, and its silhouette, which
//! crosses the triangles instead of following their edges.

use glam::{Affine3A, UVec2, Vec2, Vec3};
use teeter_sculpt::{SurfaceMesh, SurfaceVertex};

use super::polyline::{join_segments, simplify_points};
use super::{LineStyle, Mesh, OutlineBuilder, Vertex, get_jitter_phase};
use crate::camera::Camera;
use crate::palette::INK;

/// A vertex is appended again if its previous copy is this many vertices back, because the three
/// indices of each triangle of a [`Mesh`] must be numerically close.
const MAX_INDEX_DISTANCE: u32 = 8192;

/// Maximum distance on screen between a silhouette and its simplified polyline, in pixels.
const SILHOUETTE_TOLERANCE_PIXELS: f32 = 0.3;

/// A smooth mesh in world space, as one camera sees it.
pub(crate) struct SmoothSurface<'a> {
    mesh: &'a SurfaceMesh,
    transform: &'a Affine3A,
    eye: Vec3,
    /// The world position and the frustum outcode of each vertex.
    points: Vec<(Vec3, u8)>,
}

impl<'a> SmoothSurface<'a> {
    /// Transforms the vertices of `mesh` to world space, and tests them against the view frustum.
    /// The scale of `transform` must be uniform.
    pub fn new(mesh: &'a SurfaceMesh, transform: &'a Affine3A, camera: &Camera) -> Self {
        let positions =
            mesh.vertices.iter().map(|vertex| transform.transform_point3(vertex.position));
        let points = positions.map(|position| (position, camera.get_outcode(position))).collect();
        Self { mesh, transform, eye: camera.eye, points }
    }

    /// Iterates over the triangles that may intersect the view frustum.
    fn iter_triangles_in_view(&self) -> impl Iterator<Item = [usize; 3]> {
        let triangles =
            self.mesh.triangles.iter().map(|corners| corners.map(|index| index as usize));
        triangles.filter(|&[a, b, c]| self.points[a].1 & self.points[b].1 & self.points[c].1 == 0)
    }

    /// Appends the front-facing triangles in view to `target`.
    pub fn append_to_mesh(&self, target: &mut Mesh) {
        let rotation = self.transform.matrix3 / self.transform.x_axis.length();
        // `sculpture.glsl` reads the normal and glossiness from the UV channels, and the metallic
        // value from `pattern`.
        let create_vertex = |index: usize| {
            let SurfaceVertex { normal, material, .. } = self.mesh.vertices[index];
            let (normal, [red, green, blue, metallic, roughness]) = (rotation * normal, material);
            Vertex {
                position: self.points[index].0,
                normal,
                color: [red, green, blue, 255],
                uv: normal.truncate(),
                uv2: Vec2::new(normal.z, 1.0 - f32::from(roughness) / 255.0),
                pattern: f32::from(metallic) / 255.0,
            }
        };
        let mut target_indices = vec![None::<u32>; self.points.len()];
        for triangle in self.iter_triangles_in_view() {
            let [a, b, c] = triangle.map(|index| self.points[index].0);
            if (b - a).cross(c - a).dot(self.eye - a) <= 0.0 {
                continue;
            }
            for index in triangle {
                let (target_index, next_index) =
                    (&mut target_indices[index], target.vertices.len() as u32);
                target_index.take_if(|previous| next_index - *previous > MAX_INDEX_DISTANCE);
                target.indices.push(*target_index.get_or_insert_with(|| {
                    target.vertices.push(create_vertex(index));
                    next_index
                }));
            }
        }
    }

    /// Draws the contour where the interpolated dot product of the normal and the view direction
    /// changes sign. It is moved `depth_bias` meters toward the camera, out of the surface.
    pub fn add_silhouette(&self, outline_builder: &mut OutlineBuilder, depth_bias: f32) {
        /// Without this bias, a flat face seen edge on would be covered in outlines.
        const COSINE_BIAS: f32 = 0.03;
        let (to_local, scale) = (self.transform.inverse(), self.transform.x_axis.length());
        let local_eye = to_local.transform_point3(self.eye);
        let get_view_cosine = |vertex: &SurfaceVertex| {
            let to_eye = local_eye - vertex.position;
            vertex.normal.dot(to_eye) / to_eye.length_squared().sqrt() - COSINE_BIAS
        };
        let view_cosines: Vec<_> = self.mesh.vertices.iter().map(get_view_cosine).collect();
        // A segment joins two edges, each given by its front-facing and its back-facing vertex. It
        // has the front faces on its left, so it starts on the edge where the previous segment ends.
        let find_segment =
            |[a, b, c]: [usize; 3]| match [a, b, c].map(|index| view_cosines[index] > 0.0) {
                [true, false, false] => Some([(a, b), (a, c)]),
                [false, true, false] => Some([(b, c), (b, a)]),
                [false, false, true] => Some([(c, a), (c, b)]),
                [false, true, true] => Some([(c, a), (b, a)]),
                [true, false, true] => Some([(a, b), (c, b)]),
                [true, true, false] => Some([(b, c), (a, c)]),
                _ => None,
            };
        let get_crossing = |(front, back): (usize, usize)| {
            let fraction = view_cosines[front] / (view_cosines[front] - view_cosines[back]);
            self.points[front].0.lerp(self.points[back].0, fraction)
        };
        let camera = outline_builder.camera;
        // The points are scaled so that a simplification tolerance of 1 means
        // `SILHOUETTE_TOLERANCE_PIXELS` on screen, and half of `depth_bias` in depth.
        let screen_scale = UVec2::from(camera.size).as_vec2() / 2.0 / SILHOUETTE_TOLERANCE_PIXELS;
        let to_tolerance_space = |&point: &Vec3| {
            (camera.project(point) * screen_scale)
                .extend(camera.get_depth(point) * 2.0 / depth_bias)
        };
        for edges in join_segments(self.iter_triangles_in_view().filter_map(find_segment).collect())
        {
            let points: Vec<_> = edges.into_iter().map(get_crossing).collect();
            let scaled_points: Vec<_> = points.iter().map(to_tolerance_space).collect();
            for indices in simplify_points(&scaled_points, 1.0).array_windows() {
                let ends = indices.map(|index| points[index]);
                outline_builder.add_line(
                    ends.map(|end| end.move_towards(self.eye, depth_bias)),
                    ends.map(|end| get_jitter_phase(to_local.transform_point3(end) * scale)),
                    LineStyle::hand_drawn(INK, outline_builder.get_half_width(ends[0])),
                );
            }
        }
    }
}
