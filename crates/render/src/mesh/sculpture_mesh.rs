//! Builds the simplified mesh of a region of a sculpture's volume.

use std::collections::HashMap;

use glam::IVec3;
use meshopt_rs::simplify::{SimplificationOptions, simplify_with_attributes};
use meshopt_rs::vertex::cache::optimize_vertex_cache;
use teeter_sculpt::{SurfaceMesh, SurfaceVertex, VoxelVolume};

use crate::style::Style;

/// Difference in any 8-bit color channel at which an edge is split.
const SPLIT_THRESHOLD: u8 = 24;
/// The weight of each attribute of an [`AttributedVertex`]. In the simplifier's error metric, an
/// attribute error of 1 over a distance `d` equals a position error of `d` times the weight.
const ATTRIBUTE_WEIGHTS: [f32; 8] = [0.4, 0.4, 0.4, 0.7, 0.7, 0.7, 0.2, 0.1];

/// A vertex with the first `COUNT` of its attributes: the normal, the color, and then the metallic
/// and roughness values.
struct AttributedVertex<const COUNT: usize>(SurfaceVertex);

impl<const COUNT: usize> meshopt_rs::vertex::Vertex<COUNT> for AttributedVertex<COUNT> {
    fn pos(&self) -> [f32; 3] {
        self.0.position.to_array()
    }

    fn attrs(&self) -> [f32; COUNT] {
        std::array::from_fn(|index| match index {
            0..3 => self.0.normal[index],
            _ => f32::from(self.0.material[index - 3]) / 255.0,
        })
    }
}

/// Meshes the chunks at `chunk_origins` by sampling every `stride` voxels, and simplifies the result
/// to an error of about `tolerance`, in model space, unless that is `None`. The region's border is
/// not simplified, so adjacent regions join without cracks at any tolerances.
pub(crate) fn build_region_mesh(
    volume: &VoxelVolume,
    chunk_origins: impl Iterator<Item = IVec3>,
    stride: i32,
    tolerance: Option<f32>,
    style: Style,
) -> SurfaceMesh {
    let chunks =
        chunk_origins.map(|origin| SurfaceMesh::build_chunk(volume, origin, IVec3::splat(stride)));
    let mesh = weld_chunks(chunks);
    // The diorama style takes only the silhouette from the mesh, so colors do not matter.
    match (style, tolerance) {
        (Style::PictureBook, Some(tolerance)) => {
            simplify_mesh::<8>(&split_color_edges(mesh, volume), tolerance)
        }
        (Style::PictureBook, None) => split_color_edges(mesh, volume),
        (Style::Diorama, Some(tolerance)) => simplify_mesh::<3>(&mesh, tolerance),
        (Style::Diorama, None) => mesh,
    }
}

/// Merges `chunks` into one mesh. Adjacent chunks compute bit-identical positions for the vertices
/// that they share.
fn weld_chunks(chunks: impl Iterator<Item = SurfaceMesh>) -> SurfaceMesh {
    let (mut mesh, mut indices_by_position) = (SurfaceMesh::default(), HashMap::new());
    for chunk in chunks {
        let find_or_add_vertex = |vertex: SurfaceVertex| {
            let key = vertex.position.to_array().map(f32::to_bits);
            *indices_by_position.entry(key).or_insert_with(|| {
                mesh.vertices.push(vertex);
                mesh.vertices.len() as u32 - 1
            })
        };
        let indices: Vec<_> = chunk.vertices.into_iter().map(find_or_add_vertex).collect();
        let triangles = chunk.triangles.iter();
        mesh.triangles
            .extend(triangles.map(|corners| corners.map(|index| indices[index as usize])));
    }
    mesh
}

/// Splits each edge whose ends differ strongly in color, to sharpen the color boundary.
fn split_color_edges(mesh: SurfaceMesh, volume: &VoxelVolume) -> SurfaceMesh {
    let SurfaceMesh { mut vertices, triangles } = mesh;
    let mut midpoint_indices = HashMap::new();
    let mut find_or_add_midpoint = |from: u32, to: u32| {
        let [start, end] = [from, to].map(|index| vertices[index as usize]);
        let differs = |channel: usize| {
            start.material[channel].abs_diff(end.material[channel]) >= SPLIT_THRESHOLD
        };
        (0..3).any(differs).then(|| {
            *midpoint_indices.entry([from.min(to), from.max(to)]).or_insert_with(|| {
                let position = start.position.midpoint(end.position);
                let normal = (start.normal + end.normal).normalize_or(start.normal);
                let material = volume.sample_material(position);
                vertices.push(SurfaceVertex { position, normal, material });
                vertices.len() as u32 - 1
            })
        })
    };
    let (mut split_triangles, mut polygon) = (Vec::with_capacity(triangles.len()), Vec::new());
    for [a, b, c] in triangles {
        // Triangulate about an edge's midpoint: a fan about a corner can have zero-area triangles.
        let mut fan_center = 0;
        polygon.clear();
        for (from, to) in [(a, b), (b, c), (c, a)] {
            polygon.push(from);
            if let Some(midpoint) = find_or_add_midpoint(from, to) {
                fan_center = polygon.len();
                polygon.push(midpoint);
            }
        }
        polygon.rotate_left(fan_center);
        split_triangles.extend(polygon[1..].windows(2).map(|pair| [polygon[0], pair[0], pair[1]]));
    }
    SurfaceMesh { vertices, triangles: split_triangles }
}

/// Collapses edges until the quadric error of the positions and the first `COUNT` attributes would
/// exceed `tolerance`.
fn simplify_mesh<const COUNT: usize>(mesh: &SurfaceMesh, tolerance: f32) -> SurfaceMesh {
    if mesh.triangles.is_empty() {
        return SurfaceMesh::default();
    }
    let vertices: Vec<_> = mesh.vertices.iter().copied().map(AttributedVertex).collect();
    let mut indices = vec![0; mesh.triangles.len() * 3];
    let index_count = simplify_with_attributes(
        &mut indices,
        mesh.triangles.as_flattened(),
        &vertices,
        &std::array::from_fn::<_, COUNT, _>(|index| ATTRIBUTE_WEIGHTS[index]),
        None,
        0,
        tolerance,
        SimplificationOptions::SimplifyLockBorder | SimplificationOptions::SimplifyErrorAbsolute,
        None,
    );
    let mut triangles = vec![[0; 3]; index_count / 3];
    optimize_vertex_cache(triangles.as_flattened_mut(), &indices[..index_count], vertices.len());
    let (mut used_vertices, mut new_indices) = (Vec::new(), vec![None; vertices.len()]);
    for index in triangles.as_flattened_mut() {
        *index = *new_indices[*index as usize].get_or_insert_with(|| {
            used_vertices.push(mesh.vertices[*index as usize]);
            used_vertices.len() as u32 - 1
        });
    }
    SurfaceMesh { vertices: used_vertices, triangles }
}
