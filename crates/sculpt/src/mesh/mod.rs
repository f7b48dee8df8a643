//! Extracts a volume's surface as a triangle mesh, by marching cubes.
//!
//! The surface is meshed in chunks. A chunk has the cubes whose minimum corner is in one brick,
//! which is a cube of `BRICK_SIZE` voxels on each side.

mod case_table;

use std::collections::BTreeMap;

use glam::{IVec3, Vec3};
use rayon::prelude::*;

use crate::bake::INSIDE_HASH;
use crate::padded_brick::PaddedBrick;
use crate::{BRICK_SIZE, VOLUME_SIZE, Voxel, VoxelVolume};
use case_table::CASE_TABLE;

/// A vertex of a [`SurfaceMesh`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SurfaceVertex {
    /// The position in model space, in meters.
    pub position: Vec3,
    /// The outward unit normal.
    pub normal: Vec3,
    /// Red, green and blue in sRGB, then metallic and roughness.
    pub material: [u8; 5],
}

/// An indexed triangle mesh, wound counterclockwise as seen from outside.
#[derive(Clone, Debug, Default)]
pub struct SurfaceMesh {
    /// The vertices that `triangles` refers to.
    pub vertices: Vec<SurfaceVertex>,
    /// Three indices into `vertices` for each triangle.
    pub triangles: Vec<[u32; 3]>,
}

/// Identifies a vertex shared with a neighboring chunk, by the start voxel and axis of its grid
/// edge. It is `None` for a vertex that is not shared.
type WeldKey = Option<([i32; 3], u8)>;

fn get_corner_offset(index: u8) -> IVec3 {
    IVec3::new((index & 1).into(), (index >> 1 & 1).into(), (index >> 2).into())
}

impl SurfaceMesh {
    /// Meshes the entire surface. The result is watertight: every edge has exactly two triangles.
    pub fn from_volume(volume: &VoxelVolume) -> Self {
        let chunk_origins: Vec<_> = Self::iter_chunks(volume).map(|(origin, _)| origin).collect();
        let chunks: Vec<_> = chunk_origins
            .into_par_iter()
            .map(|origin| {
                march_cubes(volume, &PaddedBrick::from_volume(volume, origin), origin, IVec3::ONE)
            })
            .collect();
        let (mut mesh, mut welded_indices) = (Self::default(), BTreeMap::new());
        for (chunk, weld_keys) in chunks {
            let mut add_vertex = |(vertex, weld_key): (SurfaceVertex, WeldKey)| {
                let mut push_vertex =
                    || (mesh.vertices.push(vertex), mesh.vertices.len() as u32 - 1).1;
                match weld_key {
                    Some(weld_key) => *welded_indices.entry(weld_key).or_insert_with(push_vertex),
                    None => push_vertex(),
                }
            };
            let indices: Vec<_> =
                chunk.vertices.into_iter().zip(weld_keys).map(&mut add_vertex).collect();
            mesh.triangles.extend(
                chunk
                    .triangles
                    .iter()
                    .map(|triangle| triangle.map(|index| indices[index as usize])),
            );
        }
        mesh
    }

    /// Iterates over the chunks that may contain surface. Each item is the chunk's minimum voxel
    /// and a hash that changes whenever the chunk does.
    pub fn iter_chunks(volume: &VoxelVolume) -> impl Iterator<Item = (IVec3, u64)> {
        // The first chunk on each axis starts outside the volume, to cover the cubes that straddle
        // its lower bound.
        let iter_axis_origins = || (-BRICK_SIZE..VOLUME_SIZE).step_by(BRICK_SIZE as usize);
        let origins = iter_axis_origins().flat_map(move |z| {
            iter_axis_origins()
                .flat_map(move |y| iter_axis_origins().map(move |x| IVec3::new(x, y, z)))
        });
        // A hash up to `INSIDE_HASH` means that the chunk is entirely outside or inside the model.
        origins
            .map(|origin| (origin, volume.get_chunk_hash(origin)))
            .filter(|(_, hash)| *hash > INSIDE_HASH)
    }

    /// Meshes one chunk from [`Self::iter_chunks`], sampling every `stride` voxels. Each component
    /// of `stride` must be 1, 2, 4 or 8.
    pub fn build_chunk(volume: &VoxelVolume, chunk_origin: IVec3, stride: IVec3) -> Self {
        march_cubes(volume, &PaddedBrick::from_volume(volume, chunk_origin), chunk_origin, stride).0
    }

    /// Returns the enclosed volume in cubic meters, as a sum of signed tetrahedra.
    pub fn compute_volume(&self) -> f64 {
        let origin = self.vertices.first().map_or(Vec3::ZERO, |vertex| vertex.position).as_dvec3();
        let get_position = |index: u32| self.vertices[index as usize].position.as_dvec3() - origin;
        self.triangles
            .iter()
            .map(|&[a, b, c]| get_position(a).dot(get_position(b).cross(get_position(c))) / 6.0)
            .sum()
    }
}

impl VoxelVolume {
    /// Returns red, green, blue, metallic and roughness at `point` by trilinear interpolation.
    /// `point` must be near the surface.
    pub fn sample_material(&self, point: Vec3) -> [u8; 5] {
        let grid_position = (point - self.grid().origin) / self.grid().voxel_size - 0.5;
        let grid_position = grid_position.clamp(Vec3::ZERO, Vec3::splat((VOLUME_SIZE - 1) as f32));
        let (base_voxel, mut sum) = (grid_position.floor(), [0.0; 5]);
        for offset in (0..8).map(get_corner_offset) {
            let weight =
                (1.0 - (base_voxel + offset.as_vec3() - grid_position).abs()).element_product();
            let material = get_voxel_material(self, base_voxel.as_ivec3() + offset);
            sum.iter_mut().zip(material).for_each(|(sum, channel)| *sum += weight * channel);
        }
        sum.map(|channel| (channel + 0.5) as u8)
    }
}

fn get_voxel_material(volume: &VoxelVolume, coordinates: IVec3) -> [f32; 5] {
    let Voxel { color: [red, green, blue], metallic, roughness, .. } =
        volume.get_voxel(coordinates.clamp(IVec3::ZERO, IVec3::splat(VOLUME_SIZE - 1)));
    [red.into(), green.into(), blue.into(), metallic.into(), roughness.into()]
}

/// Triangulates one chunk, and returns its mesh and a weld key for each vertex.
fn march_cubes(
    volume: &VoxelVolume,
    brick: &PaddedBrick,
    chunk_origin: IVec3,
    stride: IVec3,
) -> (SurfaceMesh, Vec<WeldKey>) {
    /// The minimum distance of a vertex from a grid point, as a fraction of the edge. It prevents
    /// vertices on different edges from coinciding.
    const EDGE_MARGIN: f32 = 0.004;
    let cube_counts = BRICK_SIZE / stride;
    let to_linear_index = |coordinates: IVec3| {
        (coordinates.x
            + (cube_counts.x + 1) * (coordinates.y + (cube_counts.y + 1) * coordinates.z))
            as usize
    };
    let (mut mesh, mut weld_keys) = (SurfaceMesh::default(), Vec::new());
    let (mut edge_vertex_indices, mut polygon) =
        (vec![[u32::MAX; 3]; to_linear_index(cube_counts) + 1], Vec::new());
    brick.for_each_surface_cube(stride, |cube, corner_mask| {
        for edge_loop in &CASE_TABLE[corner_mask] {
            polygon.clear();
            polygon.extend(edge_loop.edges.iter().map(|&(start_corner, axis)| {
                let (start, direction) =
                    (cube + get_corner_offset(start_corner), get_corner_offset(1 << axis));
                let vertex_index =
                    &mut edge_vertex_indices[to_linear_index(start)][usize::from(axis)];
                if *vertex_index == u32::MAX {
                    *vertex_index = mesh.vertices.len() as u32;
                    // At any stride, the zero crossing is interpolated between two adjacent voxels.
                    let is_inside = corner_mask >> start_corner & 1 == 1;
                    let mut voxels =
                        (0..stride.dot(direction)).map(|step| start * stride + direction * step);
                    let crossing_voxel = voxels
                        .find(|&voxel| (brick.get_distance(voxel + direction) < 0) != is_inside);
                    let crossing_voxel =
                        crossing_voxel.expect("an intersected edge must contain a sign change");
                    let [start_distance, end_distance] =
                        [crossing_voxel, crossing_voxel + direction]
                            .map(|voxel| f32::from(brick.get_distance(voxel)));
                    let fraction = (start_distance / (start_distance - end_distance))
                        .clamp(EDGE_MARGIN, 1.0 - EDGE_MARGIN);
                    let position = volume.grid().get_voxel_center(chunk_origin + crossing_voxel)
                        + direction.as_vec3() * fraction * volume.grid().voxel_size;
                    let outward = direction.as_vec3() * if is_inside { 1.0 } else { -1.0 };
                    let normal = (brick
                        .estimate_gradient(crossing_voxel)
                        .lerp(brick.estimate_gradient(crossing_voxel + direction), fraction)
                        / volume.grid().voxel_size)
                        .normalize_or(outward);
                    let [start_material, end_material] =
                        [crossing_voxel, crossing_voxel + direction]
                            .map(|voxel| get_voxel_material(volume, chunk_origin + voxel));
                    let material = std::array::from_fn(|channel| {
                        (start_material[channel]
                            + (end_material[channel] - start_material[channel]) * fraction
                            + 0.5) as u8
                    });
                    mesh.vertices.push(SurfaceVertex { position, normal, material });
                    let is_shared = (0..3).any(|other_axis| {
                        other_axis != usize::from(axis)
                            && start[other_axis] % cube_counts[other_axis] == 0
                    });
                    weld_keys.push(
                        is_shared.then_some(((chunk_origin + crossing_voxel).to_array(), axis)),
                    );
                }
                *vertex_index
            }));
            if edge_loop.needs_center_vertex {
                let iter_loop_vertices =
                    || polygon.iter().map(|&index| mesh.vertices[index as usize]);
                let position = iter_loop_vertices().map(|vertex| vertex.position).sum::<Vec3>()
                    / polygon.len() as f32;
                let normal = iter_loop_vertices()
                    .map(|vertex| vertex.normal)
                    .sum::<Vec3>()
                    .normalize_or(Vec3::Y);
                polygon.push(polygon[0]);
                polygon.insert(0, mesh.vertices.len() as u32);
                mesh.vertices.push(SurfaceVertex {
                    position,
                    normal,
                    material: volume.sample_material(position),
                });
                weld_keys.push(None);
            }
            mesh.triangles
                .extend(polygon[1..].windows(2).map(|pair| [polygon[0], pair[0], pair[1]]));
        }
    });
    (mesh, weld_keys)
}
