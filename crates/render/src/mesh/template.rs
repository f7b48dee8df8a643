//! Unit-size template meshes for primitives and terrain pillars, built on first use and cached.

use std::f32::consts::{PI, TAU};
use std::sync::LazyLock;

use glam::Vec3;
use teeter_core::view::{Pose, Primitive};

use super::{MeshEdge, get_jitter_phase};
use crate::decoration_rng::DecorationRng;

/// Adjacent faces form a crease if the dot product of their normals is below this value.
const CREASE_COSINE: f32 = 0.55;
pub(super) const PRIMITIVE_KINDS: [Primitive; 5] = {
    use Primitive::*;
    [Cuboid, Cylinder, Sphere, Cone, Pennant]
};
/// Number of segments around a round shape, for each level of detail (LOD).
pub(super) const LOD_SEGMENT_COUNTS: [usize; 3] = [8, 12, 20];

pub(super) struct MeshTemplate {
    /// Position and normal of each vertex.
    pub vertices: Vec<(Vec3, Vec3)>,
    pub indices: Vec<u32>,
    pub edges: Vec<MeshEdge>,
}

impl MeshTemplate {
    /// Builds a closed mesh from `faces`, which are counterclockwise polygons that index `points`.
    /// If `is_smooth`, normals are averaged except across creases.
    fn new(points: &[Vec3], faces: &[Vec<usize>], is_smooth: bool) -> Self {
        let get_face_edges = |face: &[usize]| -> Vec<_> {
            (0..face.len()).map(|index| [face[index], face[(index + 1) % face.len()]]).collect()
        };
        // Newell's method for a polygon's normal.
        let compute_normal = |face: &Vec<usize>| {
            get_face_edges(face)
                .iter()
                .map(|&[from, to]| points[from].cross(points[to]))
                .sum::<Vec3>()
                .normalize()
        };
        let normals: Vec<_> = faces.iter().map(compute_normal).collect();
        let mut template = Self { vertices: Vec::new(), indices: Vec::new(), edges: Vec::new() };
        for (face, &face_normal) in faces.iter().zip(&normals) {
            let mut find_or_add_vertex = |&point_index: &usize| {
                let adjacent_faces = faces.iter().zip(&normals).filter(|(other_face, normal)| {
                    other_face.contains(&point_index) && normal.dot(face_normal) > CREASE_COSINE
                });
                let vertex = (
                    points[point_index],
                    if is_smooth {
                        adjacent_faces.map(|(_, normal)| normal).sum::<Vec3>().normalize()
                    } else {
                        face_normal
                    },
                );
                template
                    .vertices
                    .iter()
                    .position(|&existing_vertex| existing_vertex == vertex)
                    .unwrap_or_else(|| {
                        template.vertices.push(vertex);
                        template.vertices.len() - 1
                    }) as u32
            };
            let face_indices: Vec<_> = face.iter().map(&mut find_or_add_vertex).collect();
            template.indices.extend(
                face_indices[1..].windows(2).flat_map(|pair| [face_indices[0], pair[0], pair[1]]),
            );
            for [from, to] in get_face_edges(face).into_iter().filter(|[from, to]| from < to) {
                let neighbor_index = faces
                    .iter()
                    .position(|other_face| get_face_edges(other_face).contains(&[to, from]))
                    .expect("the mesh must be closed: every edge needs a second face");
                let normals = [face_normal, normals[neighbor_index]];
                template.edges.push(MeshEdge {
                    ends: [points[from], points[to]],
                    normals,
                    is_crease: face_normal.dot(normals[1]) < CREASE_COSINE,
                    jitter_phases: [0.0; 2],
                });
            }
        }
        template
    }

    /// Builds a mesh by joining `rings` of points, lowest first. An end ring of one point is an
    /// apex; any other end ring is capped.
    fn from_rings(rings: &[Vec<Vec3>], is_smooth: bool) -> Self {
        let segment_count = rings.iter().map(Vec::len).max().expect("`rings` must not be empty");
        let get_point_index = |ring: usize, step: usize| {
            rings[..ring].iter().map(Vec::len).sum::<usize>() + step % rings[ring].len()
        };
        let mut faces: Vec<Vec<_>> = Vec::new();
        for (ring, step) in
            (1..rings.len()).flat_map(|ring| (0..segment_count).map(move |step| (ring, step)))
        {
            faces.push(vec![
                get_point_index(ring - 1, step),
                get_point_index(ring - 1, step + 1),
                get_point_index(ring, step + 1),
                get_point_index(ring, step),
            ]);
        }
        faces.push((0..segment_count).rev().map(|step| get_point_index(0, step)).collect());
        faces.push((0..segment_count).map(|step| get_point_index(rings.len() - 1, step)).collect());
        faces.iter_mut().for_each(Vec::dedup);
        faces.retain(|face| face.len() > 2);
        Self::new(&rings.concat(), &faces, is_smooth)
    }

    /// Builds a surface of revolution about the y axis from `profile`, whose points are
    /// `[radius, height]`.
    fn from_revolution(profile: impl IntoIterator<Item = [f32; 2]>, segment_count: usize) -> Self {
        let build_ring = |[radius, height]: [f32; 2]| -> Vec<_> {
            (0..if radius < 1e-4 { 1 } else { segment_count })
                .map(|step| get_ring_point(step as f32 / segment_count as f32, radius, height))
                .collect()
        };
        Self::from_rings(&profile.into_iter().map(build_ring).collect::<Vec<_>>(), true)
    }

    fn from_primitive(kind: Primitive, segment_count: usize) -> Self {
        match kind {
            Primitive::Cuboid => {
                let build_ring = |y: f32| {
                    [[0.5, 0.5], [0.5, -0.5], [-0.5, -0.5], [-0.5, 0.5]]
                        .map(|[x, z]| Vec3::new(x, y, z))
                        .to_vec()
                };
                Self::from_rings(&[build_ring(-0.5), build_ring(0.5)], false)
            }
            Primitive::Pennant => {
                let build_ring = |z: f32| {
                    [[0.5, 0.0], [-0.5, 0.5], [-0.5, -0.5]]
                        .map(|[x, y]| Vec3::new(x, y, z))
                        .to_vec()
                };
                Self::from_rings(&[build_ring(-0.5), build_ring(0.5)], false)
            }
            Primitive::Cylinder => Self::from_revolution([[0.5, -0.5], [0.5, 0.5]], segment_count),
            Primitive::Cone => Self::from_revolution([[0.5, -0.5], [0.0, 0.5]], segment_count),
            Primitive::Sphere => {
                let get_polar_sin_cos =
                    |ring: usize| (ring as f32 * 2.0 / segment_count as f32 * PI).sin_cos();
                Self::from_revolution(
                    (0..=segment_count / 2)
                        .map(get_polar_sin_cos)
                        .map(|(sine, cosine)| [sine / 2.0, -cosine / 2.0]),
                    segment_count,
                )
            }
        }
    }

    /// Builds an irregular rock pillar, with `variant` as the random seed.
    fn generate_crag(variant: u8) -> Self {
        const SIDE_COUNT: usize = 8;
        let mut rng = DecorationRng::new("crag", variant.into());
        let corner_polar_coordinates: Vec<_> = (0..SIDE_COUNT)
            .map(|side| {
                (
                    (side as f32 + rng.sample_range(-0.25, 0.25)) / SIDE_COUNT as f32,
                    rng.sample_range(0.9, 1.08),
                )
            })
            .collect();
        let profile =
            [[0.56, -0.5], [0.47, -0.2], [0.5, 0.0], [0.43, 0.2], [0.45, 0.38], [0.5, 0.5]];
        let mut build_ring = |[radius, height]: [f32; 2]| -> Vec<_> {
            let radius = radius * rng.sample_range(0.94, 1.04);
            corner_polar_coordinates
                .iter()
                .map(|&(turns, radius_scale)| get_ring_point(turns, radius * radius_scale, height))
                .collect()
        };
        Self::from_rings(&profile.map(&mut build_ring), false)
    }

    /// Returns the cached template of `shape`. `lod` is an index into [`LOD_SEGMENT_COUNTS`].
    pub fn get_cached(shape: TemplateShape, lod: usize) -> &'static Self {
        static PRIMITIVES: LazyLock<
            [[MeshTemplate; LOD_SEGMENT_COUNTS.len()]; PRIMITIVE_KINDS.len()],
        > = LazyLock::new(|| {
            PRIMITIVE_KINDS.map(|kind| {
                LOD_SEGMENT_COUNTS
                    .map(|segment_count| MeshTemplate::from_primitive(kind, segment_count))
            })
        });
        static CRAGS: LazyLock<[MeshTemplate; 6]> = LazyLock::new(|| {
            std::array::from_fn(|variant| MeshTemplate::generate_crag(variant as u8))
        });
        static TURRET: LazyLock<MeshTemplate> = LazyLock::new(|| {
            let build_ring = |[radius, height]: [f32; 2]| {
                (0..8).map(|side| get_ring_point(side as f32 / 8.0, radius, height)).collect()
            };
            MeshTemplate::from_rings(
                &[[0.42, -0.5], [0.42, 0.36], [0.52, 0.42], [0.52, 0.5]].map(build_ring),
                false,
            )
        });
        match shape {
            TemplateShape::Turret => &TURRET,
            TemplateShape::Primitive(kind) => &PRIMITIVES[kind as usize][lod],
            TemplateShape::Crag(variant) => &CRAGS[usize::from(variant) % CRAGS.len()],
        }
    }
}

/// Returns a point on a horizontal circle. `turns` is the angle in revolutions, counterclockwise as
/// seen from above.
fn get_ring_point(turns: f32, radius: f32, height: f32) -> Vec3 {
    let (sine, cosine) = (turns * TAU).sin_cos();
    Vec3::new(radius * cosine, height, -radius * sine)
}

/// Horizontal size, in meters, above which a round shape uses the highest LOD.
const MIN_HIGH_LOD_SIZE: f32 = 0.45;

/// Size, in meters, above which a shape is outlined. An outline would cover a smaller shape
/// entirely.
const MIN_OUTLINED_SIZE: f32 = 0.1;

#[derive(Clone, Copy)]
pub(crate) enum TemplateShape {
    Primitive(Primitive),
    /// A rock pillar with a turf top. The value selects a variant.
    Crag(u8),
    /// A masonry pillar that uses the ground's shaders.
    Turret,
}

impl TemplateShape {
    pub(super) fn get_template(self, size: Vec3) -> &'static MeshTemplate {
        MeshTemplate::get_cached(self, if size.x.max(size.z) > MIN_HIGH_LOD_SIZE { 2 } else { 1 })
    }

    /// Returns the candidate outline edges, in world space.
    pub fn iter_edges(self, size: Vec3, pose: Pose) -> impl Iterator<Item = MeshEdge> {
        self.get_template(size)
            .get_outline_edges(size)
            .iter()
            .map(move |edge| edge.transform_to_world(size, pose))
    }
}

impl MeshTemplate {
    /// Returns each vertex's world position and unit normal, scaled by `size` and positioned at
    /// `pose`.
    pub(super) fn transform_vertices(
        &self,
        size: Vec3,
        pose: Pose,
    ) -> impl Iterator<Item = (Vec3, Vec3)> {
        self.vertices.iter().map(move |&(position, normal)| {
            (pose * (position * size), pose.rotation * (normal / size).normalize())
        })
    }

    /// Returns the candidate outline edges, or an empty slice if `size` is too small to outline.
    pub(super) fn get_outline_edges(&self, size: Vec3) -> &[MeshEdge] {
        if size.max_element() > MIN_OUTLINED_SIZE { &self.edges } else { &[] }
    }
}

impl MeshEdge {
    /// Transforms the edge from template space to world space.
    pub(super) fn transform_to_world(&self, size: Vec3, pose: Pose) -> Self {
        Self {
            ends: self.ends.map(|end| pose * (end * size)),
            normals: self.normals.map(|normal| pose.rotation * (normal / size)),
            jitter_phases: self.ends.map(|end| get_jitter_phase(end * size)),
            ..*self
        }
    }
}
