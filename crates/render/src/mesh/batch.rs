//! The CPU-side geometry of a group of shapes, separated by shader.

use glam::Vec3;
use teeter_core::view::Pattern;

use super::{Mesh, MeshEdge, PlainPrimitive, get_jitter_phase};

/// Triangles and outline edges of a group of shapes.
#[derive(Clone, Default)]
pub(crate) struct MeshBatch {
    /// Single-color primitives. They are meshed in each frame, when their size on screen is known.
    pub primitives: Vec<PlainPrimitive>,
    pub decals: Mesh,
    pub patterns: Mesh,
    pub masonry: Mesh,
    pub ground_tops: Mesh,
    pub ground_sides: Mesh,
    pub edges: Vec<MeshEdge>,
}

impl MeshBatch {
    /// Returns the mesh whose shader draws the procedural `pattern`.
    pub(super) fn get_pattern_mesh(&mut self, pattern: Pattern) -> &mut Mesh {
        if pattern == Pattern::Masonry { &mut self.masonry } else { &mut self.patterns }
    }

    /// Adds a crease: a sharp edge between two faces with `normals`. The phase of the outline's
    /// jitter at each endpoint is computed from the endpoint's offset from `origin`.
    pub(super) fn add_crease(&mut self, ends: [Vec3; 2], normals: [Vec3; 2], origin: Vec3) {
        self.edges.push(MeshEdge {
            ends,
            normals,
            is_crease: true,
            jitter_phases: ends.map(|end| get_jitter_phase(end - origin)),
        });
    }
}
