//! Exports a sculpture's mesh as glTF or STL.

mod gltf;

use std::path::Path;

use glam::Vec3;
use teeter_sculpt::SurfaceMesh;

use crate::{Error, OutputKind, files};

/// A mesh file format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MeshFormat {
    /// Binary glTF, with vertex colors and metallic-roughness materials.
    Glb,
    /// Binary STL, which stores only geometry, for 3D printing.
    Stl,
}

impl MeshFormat {
    /// Returns the format that the extension of `path` selects.
    pub fn from_path(path: &Path) -> Result<Self, Error> {
        let matching_entry = [("glb", Self::Glb), ("stl", Self::Stl)]
            .into_iter()
            .find(|(extension, _)| files::has_extension(path, extension));
        matching_entry.map(|(_, format)| format).ok_or_else(|| {
            Error::in_file(
                path.display(),
                "unknown mesh format: expected the extension .glb or .stl",
            )
        })
    }

    /// Returns the kind of file that [`Self::write_mesh`] produces.
    pub fn get_output_kind(self) -> OutputKind {
        match self {
            Self::Glb => OutputKind::Glb,
            Self::Stl => OutputKind::Stl,
        }
    }

    /// Writes `mesh` to `path` atomically. Fails if the mesh has no triangles.
    pub fn write_mesh(self, mesh: &SurfaceMesh, path: &Path) -> Result<(), Error> {
        if mesh.triangles.is_empty() {
            return Err(Error::in_file(
                path.display(),
                "not written: the mesh is empty, since no surface lies within the sculpture's bounds",
            ));
        }
        files::write_atomically(
            path,
            &if self == Self::Glb { gltf::encode_glb(mesh) } else { encode_stl(mesh) },
        )
    }
}

/// Converts `mesh` to the coordinates that 3D printing software expects: millimeters, with z up and
/// the sculpture's front toward -y, centered on the z axis and resting on z = 0. With `height_mm`,
/// it is scaled to that height.
pub fn convert_for_printing(mesh: &mut SurfaceMesh, height_mm: Option<f32>) {
    let rotate = |vector: Vec3| Vec3::new(vector.x, -vector.z, vector.y);
    let iter_positions = || mesh.vertices.iter().map(|vertex| rotate(vertex.position));
    let (min, max) =
        (iter_positions().fold(Vec3::MAX, Vec3::min), iter_positions().fold(Vec3::MIN, Vec3::max));
    let scale = height_mm.map_or(1000.0, |height_mm| height_mm / (max.z - min.z));
    let origin = min.midpoint(max).with_z(min.z);
    for vertex in &mut mesh.vertices {
        vertex.position = (rotate(vertex.position) - origin) * scale;
        vertex.normal = rotate(vertex.normal);
    }
}

fn encode_stl(mesh: &SurfaceMesh) -> Vec<u8> {
    let make_facet = |indices: &[u32; 3]| {
        let [a, b, c] = indices.map(|index| mesh.vertices[index as usize].position);
        let normal = stl_io::Normal::new((b - a).cross(c - a).normalize_or_zero().into());
        stl_io::Triangle {
            normal,
            vertices: [a, b, c].map(|position| stl_io::Vertex::new(position.into())),
        }
    };
    let mut bytes = Vec::new();
    stl_io::write_stl(&mut bytes, mesh.triangles.iter().map(make_facet))
        .expect("writing to a Vec cannot fail");
    bytes
}
