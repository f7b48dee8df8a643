//! Mesh generation: converts shapes to triangles and to candidate outline edges.

mod batch;
mod draw_item;
mod geometry;
mod instance;
mod light;
mod outline;
mod polyline;
mod primitive;
mod ribbon;
mod sculpture_mesh;
mod slab;
mod smooth_surface;
mod template;
#[cfg(test)]
mod tests;

pub(crate) use batch::MeshBatch;
pub(in crate::mesh) use geometry::{GroundPattern, get_jitter_phase};
pub use geometry::{Mesh, Vertex};
pub(crate) use geometry::{MeshEdge, ResolvedMaterial};
pub(crate) use instance::PlainPrimitive;
pub use instance::{MeshInstance, PRIMITIVE_MESH_COUNT, get_primitive_meshes};
pub(crate) use light::LightCone;
pub(crate) use outline::{LineStyle, OutlineBuilder};
pub(crate) use polyline::simplify_points;
pub(crate) use sculpture_mesh::build_region_mesh;
pub(crate) use slab::simplify_slab;
pub(crate) use smooth_surface::SmoothSurface;
pub(crate) use template::TemplateShape;
