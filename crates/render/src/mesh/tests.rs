//! Tests of watertightness, UV generation, level of detail and culling.

use std::f32::consts::TAU;

use glam::{Affine3A, Vec2, Vec3};
use teeter_core::view::{CrossSection, Pattern, Pose, Primitive, Shape};
use teeter_core::{Input, Sculpture};
use teeter_sculpt::{SurfaceMesh, VoxelVolume};

use super::{
    Mesh, MeshBatch, OutlineBuilder, PlainPrimitive, ResolvedMaterial, SmoothSurface,
    TemplateShape, Vertex, build_region_mesh, get_primitive_meshes, simplify_slab,
};
use crate::camera::Camera;
use crate::frame::RenderLayer;
use crate::palette::{INK, Palette};
use crate::scene::Scene;
use crate::style::Style;
use crate::testing::create_simulation;

/// Computes the signed volume of `mesh` by the divergence theorem. The result is correct only for a
/// closed, outward-facing surface, and independent of `origin` only for a closed surface.
fn compute_volume(mesh: &Mesh, origin: Vec3) -> f32 {
    let get_position = |index: u32| (mesh.vertices[index as usize].position - origin).as_dvec3();
    mesh.indices
        .chunks(3)
        .map(|triangle| {
            get_position(triangle[0])
                .dot(get_position(triangle[1]).cross(get_position(triangle[2])))
                / 6.0
        })
        .sum::<f64>() as f32
}

fn build_ground_mesh(level_toml: &str) -> Mesh {
    let scenery = create_simulation(level_toml).scenery();
    let mut batch = MeshBatch::default();
    let slabs = scenery.items.iter().filter(|item| matches!(item.shape, Shape::Slab(_)));
    slabs.for_each(|slab| {
        batch.add_item(slab, &Palette::from_realm(scenery.realm), &scenery.tracks)
    });
    batch.ground_sides.append(&batch.ground_tops);
    batch.ground_sides
}

#[test]
fn primitive_meshes_are_closed_and_have_expected_volume() {
    use std::f32::consts::PI;
    let volume_fractions = [
        (Primitive::Cuboid, 1.0),
        (Primitive::Pennant, 0.5),
        (Primitive::Cylinder, PI / 4.0),
        (Primitive::Cone, PI / 12.0),
        (Primitive::Sphere, PI / 6.0),
    ];
    for (kind, volume_fraction) in volume_fractions {
        let (size, pose) = (Vec3::new(2.0, 3.0, 4.0), Pose::new(Vec3::splat(5.0), Vec3::ONE));
        let mut batch = MeshBatch::default();
        for pattern in [Pattern::Planks, Pattern::Plain] {
            batch.add_shape(
                TemplateShape::Primitive(kind),
                size,
                pose,
                ResolvedMaterial { color: INK, pattern },
            );
        }
        let (primitive, mut plain) = (batch.primitives[0], Mesh::default());
        let mesh_index = primitive.select_mesh_index(&Camera::from_orbit(
            pose.translation,
            [0.0; 2],
            9.0,
            [1280, 720],
        ));
        primitive.append_to_mesh(&mut plain, mesh_index);
        let mut instanced_mesh = get_primitive_meshes()[mesh_index].clone();
        let apply_transform = |vertex: &mut Vertex| {
            vertex.position =
                primitive.create_instance().transform.transform_point3(vertex.position)
        };
        instanced_mesh.vertices.iter_mut().for_each(apply_transform);
        assert!(
            instanced_mesh
                .vertices
                .iter()
                .zip(&plain.vertices)
                .all(|(left, right)| left.position.distance(right.position) < 1e-5)
        );
        for mesh in [batch.patterns, plain] {
            assert!(
                (compute_volume(&mesh, Vec3::ZERO) / (24.0 * volume_fraction) - 1.0).abs() < 0.05,
                "{kind:?}"
            );
        }
    }
}

#[test]
fn sphere_lod_decreases_with_distance_and_outline_stays_circular() {
    let sphere = PlainPrimitive {
        kind: Primitive::Sphere,
        size: Vec3::ONE,
        pose: Pose::IDENTITY,
        color: [0; 4],
    };
    let mut index_counts = Vec::new();
    for distance in [15.0, 30.0, 60.0, 120.0, 240.0] {
        let camera = Camera::from_orbit(Vec3::ZERO, [0.3, 0.2], distance, [1280, 720]);
        let (mesh_index, mut outlines) = (sphere.select_mesh_index(&camera), Mesh::default());
        index_counts.push(get_primitive_meshes()[mesh_index].indices.len());
        sphere
            .add_outline(&mut OutlineBuilder { mesh: &mut outlines, camera: &camera }, mesh_index);
        let expected_radius = 0.5 / (distance * camera.get_pixel_angle());
        assert!(outlines.vertices.len() >= 4 * 6);
        for quad in outlines.vertices.chunks(4) {
            let view_ray =
                quad.iter().map(|vertex| vertex.position).sum::<Vec3>() / 4.0 - camera.eye;
            let actual_radius = view_ray.angle_between(-camera.eye) / camera.get_pixel_angle();
            assert!(
                (actual_radius - expected_radius).abs() < 1.0,
                "outline radius is {actual_radius} px at {distance} m, expected {expected_radius} px"
            );
        }
    }
    assert!(
        index_counts.is_sorted_by(|near, far| near >= far) && index_counts[4] * 5 < index_counts[0],
        "{index_counts:?}"
    );
}

#[test]
fn ground_mesh_is_closed_and_matches_track_volume() {
    let open_mesh = build_ground_mesh(
        "[[track]]\nwidth = 2\nthickness = 3\npoints = [[0,0,0], [50,4,0], [100,0,0]]\n[[gap]]\nfrom = 20\nto = 30",
    );
    let loop_mesh = build_ground_mesh(
        "[[track]]\nwidth = 2\nthickness = 3\nclosed = true\npoints = [[10,0,0], [0,0,-10], [-10,0,0], [0,0,10]]",
    );
    // The open track is 100 m long, minus the 10 m gap, plus 2.5 m past each end.
    // The loop is 59.5 m long.
    for (mesh, length) in [(open_mesh, 95.0), (loop_mesh, 59.5)] {
        let [volume, shifted_volume] = [Vec3::ZERO, Vec3::new(300.0, -200.0, 500.0)]
            .map(|origin| compute_volume(&mesh, origin));
        assert!(
            (volume / (length * 6.0) - 1.0).abs() < 0.04 && (volume - shifted_volume).abs() < 0.5,
            "volume is {volume}, or {shifted_volume} about a shifted origin"
        );
    }
}

#[test]
fn ground_uv_is_planar_and_uv2_follows_track() {
    // A 3-4-5 slope.
    let mesh = build_ground_mesh("[[track]]\npoints = [[0,0,0], [40,30,0]]");
    let slope_vertices: Vec<_> = mesh
        .vertices
        .iter()
        .filter(|vertex| (2.0..38.0).contains(&vertex.position.x) && vertex.normal.z > 0.9)
        .collect();
    assert!(slope_vertices.len() > 40);
    for vertex in slope_vertices {
        let Vec3 { x, y, .. } = vertex.position;
        assert!(vertex.uv.distance([x, y].into()) < 1e-4, "{vertex:?}");
        assert!(vertex.uv2.distance([x * 1.25, x * 0.75 - y].into()) < 1e-4, "{vertex:?}");
    }
}

#[test]
fn frame_index_count_is_independent_of_track_length() {
    let build_level_toml = |node_count: u16| {
        let points: Vec<_> = (0..node_count)
            .map(|node| [f32::from(node) * 4.0, f32::from(node % 2) * 0.3, 0.0])
            .collect();
        format!("[[track]]\npoints = {points:?}\n[player]\nat = 100")
    };
    let [short_index_count, long_index_count] = [60, 6000].map(|node_count| {
        let mut simulation = create_simulation(&build_level_toml(node_count));
        simulation.step(Input::NONE);
        Scene::new(&simulation, Style::PictureBook)
            .build_world(1.0, [1280, 720])
            .get_mesh(RenderLayer::Strata)
            .indices
            .len()
    });
    assert!(short_index_count > 0 && short_index_count == long_index_count);
}

#[test]
fn simplified_slab_has_fewer_cross_sections_and_stays_within_tolerance() {
    let level_toml = "[[track]]\npoints = [[0,0,0], [30,2,0], [50,0,-15], [55,3,-40]]";
    let scenery = create_simulation(level_toml).scenery();
    let Shape::Slab(slab) = &scenery.items[0].shape else { panic!("expected the ground's slab") };
    let simplified_slab = simplify_slab(slab);
    assert!(simplified_slab.cross_sections.len() * 4 < slab.cross_sections.len() * 3);
    let get_corner =
        |cross_section: &CrossSection| cross_section.points[0].position + cross_section.side;
    for point in slab.cross_sections.iter().map(get_corner) {
        let distances = simplified_slab.cross_sections.windows(2).map(|pair| {
            let (from, to) = (get_corner(&pair[0]), get_corner(&pair[1]));
            let fraction = (point - from).dot(to - from) / from.distance_squared(to);
            point.distance(from.lerp(to, fraction.clamp(0.0, 1.0)))
        });
        assert!(distances.fold(f32::MAX, f32::min) < 0.0061, "{point}");
    }
}

#[test]
fn sculpted_sphere_has_circular_silhouette_and_only_front_faces() {
    let text = "[[shape]]\nkind = 'sphere'\nsize = [1.5, 1.5, 1.5]";
    let volume = VoxelVolume::from_model(&Sculpture::parse(text).unwrap().model);
    let chunk_origins = SurfaceMesh::iter_chunks(&volume).map(|(origin, _)| origin);
    let mesh = build_region_mesh(&volume, chunk_origins, 8, Some(0.001), Style::Diorama);
    let camera = Camera::from_orbit(Vec3::ZERO, [0.3, 0.2], 10.0, [1280, 720]);
    let surface = SmoothSurface::new(&mesh, &Affine3A::IDENTITY, &camera);
    let [mut faces, mut outlines] = <[Mesh; 2]>::default();
    surface.add_silhouette(&mut OutlineBuilder { mesh: &mut outlines, camera: &camera }, 0.1);
    let expected_radius = (0.75_f32 / 10.0).asin().tan() / camera.get_pixel_angle();
    let get_line_ends = |quad: &[Vertex; 4]| {
        let ends = [(0, 3), (1, 2)]
            .map(|(right, left)| quad[right].position.midpoint(quad[left].position));
        ends.map(|end| camera.project(end) * Vec2::new(640.0, 360.0))
    };
    let lines: Vec<_> = outlines.vertices.as_chunks().0.iter().map(get_line_ends).collect();
    for point in lines.iter().flat_map(|&[start, end]| [start, start.midpoint(end)]) {
        assert!(
            (point.length() - expected_radius).abs() < 1.0,
            "{point}, expected {expected_radius}"
        );
    }
    // Consistently directed lines sweep one turn, plus an overshoot of 0.7 pixels at each end.
    let angle = lines.iter().map(|[start, end]| start.angle_to(*end)).sum::<f32>().abs();
    let expected_angle = TAU + lines.len() as f32 * 1.4 / expected_radius;
    assert!((angle - expected_angle).abs() < 0.05, "angle is {angle}, expected {expected_angle}");

    // The visible cap has the height r - r^2 / d, for radius r and camera distance d.
    surface.append_to_mesh(&mut faces);
    let get_area = |corners: &[u32; 3]| {
        let [a, b, c] = corners.map(|index| faces.vertices[index as usize].position);
        (b - a).cross(c - a).length() / 2.0
    };
    let area: f32 = faces.indices.as_chunks().0.iter().map(get_area).sum();
    let expected_area = TAU * 0.75 * (0.75 - 0.75 * 0.75 / 10.0);
    assert!((area / expected_area - 1.0).abs() < 0.03, "area is {area}, expected {expected_area}");
}
