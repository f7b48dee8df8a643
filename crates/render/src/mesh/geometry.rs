//! Vertices, triangle meshes, edges and the material attributes written to vertices.

use glam::{Vec2, Vec3};
use teeter_core::view::Pattern;

use crate::palette::{Rgb, to_rgba8};

/// A mesh vertex in world space.
#[derive(Clone, Copy, Debug, Default)]
pub struct Vertex {
    /// Position, in meters.
    pub position: Vec3,
    /// Normal. It must have unit length if the mesh's `RenderLayer` is lit.
    pub normal: Vec3,
    /// RGBA8 color.
    pub color: [u8; 4],
    /// First UV channel. On the ground it is a planar projection, so that the rock strata stay
    /// horizontal.
    pub uv: Vec2,
    /// Second UV channel. On the ground it follows the track's curve, for the turf and highlight
    /// along the top edge.
    pub uv2: Vec2,
    /// Selects a pattern in the layer's shader.
    pub pattern: f32,
}

/// An indexed triangle list with counterclockwise winding. The indices of each triangle must be
/// close together, so that a frontend can split the mesh into batches with 16-bit indices.
#[derive(Clone, Debug, Default)]
pub struct Mesh {
    /// Vertex buffer.
    pub vertices: Vec<Vertex>,
    /// Index buffer, three indices per triangle.
    pub indices: Vec<u32>,
}

impl Mesh {
    /// Adds a polygon as a triangle fan. It must be star-shaped with respect to its first corner.
    pub fn add_fan(&mut self, corners: impl IntoIterator<Item = Vertex>) {
        let base_index = self.vertices.len() as u32;
        self.vertices.extend(corners);
        self.indices.extend(
            (base_index + 2..self.vertices.len() as u32)
                .flat_map(|corner| [base_index, corner - 1, corner]),
        );
    }

    /// Appends the vertices and triangles of `other`.
    pub fn append(&mut self, other: &Self) {
        self.extend(other.vertices.iter().copied(), &other.indices);
    }

    /// Appends `vertices` and `indices`, which are relative to the first appended vertex.
    pub(super) fn extend(&mut self, vertices: impl IntoIterator<Item = Vertex>, indices: &[u32]) {
        let base_index = self.vertices.len() as u32;
        self.vertices.extend(vertices);
        self.indices.extend(indices.iter().map(|index| index + base_index));
    }
}

/// An edge between two faces, which may be outlined.
#[derive(Clone, Copy)]
pub(crate) struct MeshEdge {
    pub ends: [Vec3; 2],
    /// Normals of the two adjacent faces.
    pub normals: [Vec3; 2],
    /// A crease is outlined whenever it is visible. Other edges are outlined only on the
    /// silhouette.
    pub is_crease: bool,
    /// Phase of the outline's jitter at each end. It is computed in local space, so that the jitter
    /// moves with the shape.
    pub jitter_phases: [f32; 2],
}

/// A material whose palette color has been resolved to RGB.
#[derive(Clone, Copy)]
pub(crate) struct ResolvedMaterial {
    pub color: Rgb,
    pub pattern: Pattern,
}

impl From<Rgb> for ResolvedMaterial {
    fn from(color: Rgb) -> Self {
        Self { color, pattern: Pattern::Plain }
    }
}

impl ResolvedMaterial {
    /// Creates a vertex with this material. The pattern numbers must match `decals.glsl` and
    /// `patterns.glsl`.
    pub(super) fn create_vertex(self, position: Vec3, normal: Vec3, uv: Vec2) -> Vertex {
        let pattern = match self.pattern {
            Pattern::Plain | Pattern::Outline | Pattern::Light { .. } | Pattern::Masonry => 0.0,
            Pattern::Crate | Pattern::Parcel(_) | Pattern::Emblem => 1.0,
            Pattern::Face(_) | Pattern::Stamp => 1.25,
            Pattern::Planks => 2.0,
            Pattern::Stripes => 3.0,
            Pattern::Gloss => 4.0,
            Pattern::Chevrons { .. } => 5.0,
            Pattern::Dots => 6.0,
        };
        Vertex { position, normal, color: to_rgba8(self.color, 1.0), uv, uv2: Vec2::ZERO, pattern }
    }
}

/// Ground patterns. The discriminants must match `ground_top.glsl` and `ground_side.glsl`.
#[derive(Clone, Copy)]
pub(super) enum GroundPattern {
    Turf,
    Bare,
}

/// Returns the outline jitter phase at `local_position`. The oblique vector makes the phase vary
/// along all three axes.
pub(super) fn get_jitter_phase(local_position: Vec3) -> f32 {
    local_position.dot(Vec3::new(1.0, 0.83, 0.61))
}
