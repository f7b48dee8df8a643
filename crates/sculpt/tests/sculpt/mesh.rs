//! Tests of marching cubes meshing.

use std::f64::consts::PI;

use glam::{DVec3, dvec3};
use proptest::prelude::*;
use teeter_sculpt::{SdfModel, SdfPrimitive, SdfShape, SurfaceMesh, VoxelVolume};

use crate::{generate_shape, make_model, make_seeded_config};

/// Returns whether every directed edge occurs once and has an opposite. Vertices are compared by
/// position, because an STL file stores no indices.
fn is_watertight(mesh: &SurfaceMesh) -> bool {
    let get_position_bits =
        |index: u32| mesh.vertices[index as usize].position.to_array().map(f32::to_bits);
    let index_pairs = mesh.triangles.iter().flat_map(|&[a, b, c]| [(a, b), (b, c), (c, a)]);
    let mut edges: Vec<_> =
        index_pairs.map(|(from, to)| (get_position_bits(from), get_position_bits(to))).collect();
    edges.sort_unstable();
    edges.windows(2).all(|pair| pair[0] != pair[1])
        && edges.iter().all(|&(from, to)| from != to && edges.binary_search(&(to, from)).is_ok())
}

#[test]
fn primitive_meshes_are_watertight_and_match_analytic_volume() {
    let make_rotated_shape =
        |kind, size| SdfShape { size, rotation: dvec3(20.0, 30.0, 40.0), ..SdfShape::new(kind) };
    let (get_sphere_volume, non_uniform_size) =
        (|diameter: f64| PI / 6.0 * diameter * diameter * diameter, dvec3(1.2, 0.5, 0.7));
    // A box of `non_uniform_size` has a volume of 0.42.
    for (shape, expected) in [
        (SdfShape::new(SdfPrimitive::Cube), 1.0),
        (make_rotated_shape(SdfPrimitive::Cube, non_uniform_size), 0.42),
        (make_rotated_shape(SdfPrimitive::Sphere, DVec3::splat(0.2)), get_sphere_volume(0.2)),
        (make_rotated_shape(SdfPrimitive::Sphere, non_uniform_size), PI / 6.0 * 0.42),
        (make_rotated_shape(SdfPrimitive::Cylinder, non_uniform_size), PI / 4.0 * 0.42),
        (make_rotated_shape(SdfPrimitive::Cone, non_uniform_size), PI / 12.0 * 0.42),
        (SdfShape::new(SdfPrimitive::Cone), PI / 12.0),
        (
            make_rotated_shape(SdfPrimitive::Torus, dvec3(1.2, 0.3, 1.2)),
            2.0 * PI * 0.45 * PI * 0.15 * 0.15,
        ),
        (
            SdfShape { wall_thickness: 0.1, ..SdfShape::new(SdfPrimitive::Sphere) },
            get_sphere_volume(1.0) - get_sphere_volume(0.8),
        ),
        // An inner cube, six face slabs, twelve quarter cylinders and eight sphere octants.
        (
            SdfShape { rounding: 0.2, ..SdfShape::new(SdfPrimitive::Cube) },
            0.216 + 6.0 * 0.36 * 0.2 + 3.0 * PI * 0.04 * 0.6 + get_sphere_volume(0.4),
        ),
        // These two are clipped by the bounds.
        (
            SdfShape { position: DVec3::X, ..SdfShape::new(SdfPrimitive::Sphere) },
            get_sphere_volume(1.0) / 2.0,
        ),
        (make_rotated_shape(SdfPrimitive::Cube, DVec3::splat(9.0)), 8.0),
    ] {
        let mesh = SurfaceMesh::from_volume(&VoxelVolume::from_model(&make_model([shape])));
        assert!(
            (mesh.compute_volume() / expected - 1.0).abs() < 0.005,
            "volume is {}, expected {expected}, for {shape:?}",
            mesh.compute_volume()
        );
        assert!(is_watertight(&mesh), "{shape:?}");
    }
}

#[test]
fn sphere_in_non_cubic_bounds_has_correct_radius_and_normals() {
    let shape = SdfShape {
        position: dvec3(5.0, 0.0, 1.0),
        color: Some([1, 2, 3]),
        ..SdfShape::new(SdfPrimitive::Sphere)
    };
    let mesh = SurfaceMesh::from_volume(&VoxelVolume::from_model(&SdfModel {
        bounds: [dvec3(2.0, -0.6, 0.0), dvec3(7.0, 0.6, 2.0)],
        shapes: vec![shape],
    }));
    assert!(!mesh.vertices.is_empty());
    for vertex in &mesh.vertices {
        let radial = vertex.position - shape.position.as_vec3();
        assert!(
            (radial.length() - 0.5).abs() < 1e-3
                && vertex.normal.dot(radial) > 0.499
                && vertex.material[..3] == [1, 2, 3]
        );
    }
}

#[test]
fn larger_stride_reduces_triangle_count_and_preserves_shape() {
    let volume = VoxelVolume::from_model(&make_model([SdfShape::new(SdfPrimitive::Sphere)]));
    let triangle_counts = [[1; 3], [2; 3], [4; 3], [2, 8, 4]].map(|stride| {
        let chunks: Vec<_> = SurfaceMesh::iter_chunks(&volume)
            .map(|(origin, _)| SurfaceMesh::build_chunk(&volume, origin, stride.into()))
            .collect();
        assert!(
            chunks.iter().flat_map(|chunk| &chunk.vertices).all(|vertex| (vertex
                .position
                .length()
                - 0.5)
                .abs()
                < 1e-3)
        );
        let triangles = chunks.iter().flat_map(|chunk| {
            chunk
                .triangles
                .iter()
                .map(|triangle| triangle.map(|index| chunk.vertices[index as usize].position))
        });
        let enclosed_volume: f32 = triangles.map(|[a, b, c]| a.dot(b.cross(c)) / 6.0).sum();
        assert!(
            (enclosed_volume / std::f32::consts::FRAC_PI_6 - 1.0).abs() < 0.01,
            "volume is {enclosed_volume} at stride {stride:?}, expected pi / 6"
        );
        chunks.iter().map(|chunk| chunk.triangles.len()).sum::<usize>()
    });
    assert!(
        triangle_counts[0] > triangle_counts[1] * 3
            && triangle_counts[1] > triangle_counts[2] * 3
            && triangle_counts[2] > 5000
            && triangle_counts[3] * 2 < triangle_counts[1],
        "{triangle_counts:?}"
    );
}

proptest! {
    #![proptest_config(make_seeded_config(5))]

    #[test]
    fn any_model_gives_watertight_mesh(shapes in prop::collection::vec(generate_shape(), 1..6)) {
        // Walls thinner than a voxel exercise the ambiguous marching cubes cases.
        let thin_shell = SdfShape { wall_thickness: 0.005, size: DVec3::splat(0.5), ..SdfShape::new(SdfPrimitive::Sphere) };
        let mesh = SurfaceMesh::from_volume(&VoxelVolume::from_model(&make_model([shapes, vec![thin_shell]].concat())));
        prop_assert!(is_watertight(&mesh) && mesh.compute_volume() > 0.0 && mesh.vertices.iter().all(|vertex| vertex.normal.is_normalized()));
    }
}
