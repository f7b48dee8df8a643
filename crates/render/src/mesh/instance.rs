//! Instancing and level of detail (LOD) for single-color primitives. Each primitive is an instance
//! of a shared unit mesh, whose segment count is chosen by its size on screen.

use std::f32::consts::PI;
use std::sync::LazyLock;

use glam::{Affine3A, Vec3};
use teeter_core::view::{Pose, Primitive};

use super::template::{LOD_SEGMENT_COUNTS, MeshTemplate, PRIMITIVE_KINDS};
use super::{Mesh, OutlineBuilder, TemplateShape, Vertex};
use crate::camera::Camera;

/// Maximum gap between a round shape's true outline and its polygonal approximation.
const MAX_CHORD_ERROR_PIXELS: f32 = 0.45;

/// Number of meshes that [`get_primitive_meshes`] returns.
pub const PRIMITIVE_MESH_COUNT: usize = PRIMITIVE_KINDS.len() * LOD_SEGMENT_COUNTS.len();

/// Returns the shared mesh of each primitive kind at each LOD. Each fills the unit cube centered on
/// the origin.
pub fn get_primitive_meshes() -> &'static [Mesh; PRIMITIVE_MESH_COUNT] {
    static MESHES: LazyLock<[Mesh; PRIMITIVE_MESH_COUNT]> = LazyLock::new(|| {
        std::array::from_fn(|mesh_index| {
            let MeshTemplate { vertices, indices, .. } = get_template(mesh_index);
            let to_vertex = |&(position, normal)| Vertex { position, normal, ..Vertex::default() };
            Mesh { vertices: vertices.iter().map(to_vertex).collect(), indices: indices.clone() }
        })
    });
    &MESHES
}

fn get_template(mesh_index: usize) -> &'static MeshTemplate {
    MeshTemplate::get_cached(
        TemplateShape::Primitive(PRIMITIVE_KINDS[mesh_index / LOD_SEGMENT_COUNTS.len()]),
        mesh_index % LOD_SEGMENT_COUNTS.len(),
    )
}

/// An instance of a mesh from [`get_primitive_meshes`].
#[derive(Clone, Copy, Debug)]
pub struct MeshInstance {
    /// Model-to-world transform: a per-axis scale, then a rotation and a translation.
    pub transform: Affine3A,
    /// RGBA8 color.
    pub color: [u8; 4],
}

/// A single-color primitive whose LOD has not been selected yet.
#[derive(Clone, Copy)]
pub(crate) struct PlainPrimitive {
    pub kind: Primitive,
    pub size: Vec3,
    pub pose: Pose,
    pub color: [u8; 4],
}

impl PlainPrimitive {
    pub fn is_visible(&self, camera: &Camera, margin: f32) -> bool {
        camera.is_sphere_visible(self.pose.translation, self.size.length() / 2.0 + margin)
    }

    /// Returns the index in [`get_primitive_meshes`] of the coarsest LOD that is within
    /// `MAX_CHORD_ERROR_PIXELS`, or else of the finest.
    pub fn select_mesh_index(&self, camera: &Camera) -> usize {
        /// Maximum gap between a unit circle and its inscribed polygon, for each LOD.
        static CHORD_ERRORS: LazyLock<[f32; LOD_SEGMENT_COUNTS.len()]> =
            LazyLock::new(|| LOD_SEGMENT_COUNTS.map(|count| 1.0 - (PI / count as f32).cos()));
        let radius = match self.kind {
            Primitive::Cuboid | Primitive::Pennant => 0.0,
            Primitive::Cylinder | Primitive::Cone => self.size.x.max(self.size.z) / 2.0,
            Primitive::Sphere => self.size.max_element() / 2.0,
        };
        let pixel_size =
            camera.get_depth(self.pose.translation).max(camera.near) * camera.get_pixel_angle();
        let is_within_tolerance =
            |chord_error: &f32| chord_error * radius < MAX_CHORD_ERROR_PIXELS * pixel_size;
        let lod = CHORD_ERRORS
            .iter()
            .position(is_within_tolerance)
            .unwrap_or(LOD_SEGMENT_COUNTS.len() - 1);
        self.kind as usize * LOD_SEGMENT_COUNTS.len() + lod
    }

    pub fn create_instance(&self) -> MeshInstance {
        let Pose { rotation, translation, .. } = self.pose;
        let transform = Affine3A::from_scale_rotation_translation(self.size, rotation, translation);
        MeshInstance { transform, color: self.color }
    }

    /// Appends the transformed triangles to `mesh`, for a frontend without instancing.
    pub fn append_to_mesh(&self, mesh: &mut Mesh, mesh_index: usize) {
        let (template, color) = (get_template(mesh_index), self.color);
        let to_vertex =
            |(position, normal)| Vertex { position, normal, color, ..Vertex::default() };
        mesh.extend(
            template.transform_vertices(self.size, self.pose).map(to_vertex),
            &template.indices,
        );
    }

    pub fn add_outline(&self, outline_builder: &mut OutlineBuilder, mesh_index: usize) {
        let local_eye = self.pose.inverse() * outline_builder.camera.eye / self.size;
        outline_builder.add_local_edges(
            local_eye,
            get_template(mesh_index).get_outline_edges(self.size),
            |edge| edge.transform_to_world(self.size, self.pose),
        );
    }
}
