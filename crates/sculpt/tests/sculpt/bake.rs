//! Tests of distance evaluation and baking.

use glam::{DVec3, IVec3, Vec3, dvec3};
use proptest::prelude::*;
use teeter_sculpt::{
    AffectedChannels, BAND_VOXELS, CsgOperator, DEFAULT_COLOR, DistanceField, InstructionSet,
    SdfModel, SdfPrimitive, SdfShape, VOLUME_SIZE, VoxelGrid, VoxelVolume,
};

use crate::scenes::{PRIMITIVES, make_random_model};
use crate::{generate_shape, make_model, make_seeded_config, reference};

const VOXEL_SIZE: f32 = 2.0 / 256.0;

/// Iterates over 120 random full rows of voxels, so that cell boundaries on every axis are sampled.
fn iter_sample_voxels() -> impl Iterator<Item = IVec3> {
    let mut rng = fastrand::Rng::with_seed(3);
    (0..120).flat_map(move |row| {
        let start = IVec3::from([(); 3].map(|()| rng.i32(0..VOLUME_SIZE)));
        (0..VOLUME_SIZE).map(move |coordinate| {
            IVec3::select(
                glam::BVec3::new(row % 3 == 0, row % 3 == 1, row % 3 == 2),
                IVec3::splat(coordinate),
                start,
            )
        })
    })
}

/// Returns the maximum error against `expected_distance`, in voxels: first within one voxel of the
/// surface, and then over all samples.
fn measure_max_errors(volume: &VoxelVolume, expected_distance: impl Fn(Vec3) -> f32) -> [f32; 2] {
    iter_sample_voxels().fold([0.0; 2], |[surface_error, overall_error], coordinates| {
        let expected = (expected_distance(volume.grid().get_voxel_center(coordinates))
            / VOXEL_SIZE)
            .clamp(-BAND_VOXELS, BAND_VOXELS);
        let error = (volume.get_voxel(coordinates).get_normalized_distance() * BAND_VOXELS
            - expected)
            .abs();
        [
            if expected.abs() < 1.0 { surface_error.max(error) } else { surface_error },
            overall_error.max(error),
        ]
    })
}

#[track_caller]
fn assert_matches_reference(model: &SdfModel) {
    let [surface_error, overall_error] =
        measure_max_errors(&VoxelVolume::from_model(model), |point| {
            reference::distance_to_model(model, point.into()) as f32
        });
    assert!(
        surface_error < 0.02 && overall_error < 0.1,
        "error is {surface_error} voxels at the surface (limit 0.02) and {overall_error} overall (limit 0.1)"
    );
}

fn make_sphere(x: f64, size: f64) -> SdfShape {
    SdfShape {
        position: DVec3::X * x,
        size: DVec3::splat(size),
        ..SdfShape::new(SdfPrimitive::Sphere)
    }
}

#[test]
fn many_blended_shapes_match_reference() {
    assert_matches_reference(&make_random_model(200, 5, false));
}

#[test]
fn wide_blend_matches_reference_and_smooth_minimum() {
    let chain =
        [-0.6, 0.6, -0.2, 0.25, 0.9].map(|x| SdfShape { blend: 0.9, ..make_sphere(x, 0.1) });
    assert_matches_reference(&make_model(chain));
    // Midway between two shapes, the smooth minimum subtracts a quarter of the blend radius.
    let field = DistanceField::from_model(&make_model([
        make_sphere(-0.25, 0.2),
        SdfShape { blend: 0.8, ..make_sphere(0.25, 0.2) },
    ]));
    assert!((field.evaluate_distance(Vec3::ZERO) - (0.15 - 0.2)).abs() < 1e-6);
}

#[test]
fn intersect_shape_removes_distant_geometry_unless_it_is_hidden() {
    let mut model = make_model([
        make_sphere(-0.7, 0.4),
        make_sphere(0.7, 0.4),
        SdfShape { operator: CsgOperator::Intersect, ..make_sphere(0.8, 0.3) },
    ]);
    let (mut volume, left_sphere_voxel) =
        (VoxelVolume::from_model(&model), IVec3::new(38, 128, 128));
    assert!(volume.iter_brick_hashes().all(|(corner, hash)| corner.x >= 192 || hash == 0));
    model.shapes[2].is_hidden = true;
    volume.update(&model);
    assert!(
        volume.get_voxel(left_sphere_voxel).distance < 0
            && volume == VoxelVolume::from_model(&model)
    );
}

#[test]
fn affected_channels_select_geometry_material_or_both() {
    const RED: [u8; 3] = [255, 0, 0];
    const BLUE: [u8; 3] = [0, 0, 255];
    // Surface points: on the large sphere inside the small one, and on the small sphere's far side.
    let (overlap_point, outer_point) = (Vec3::X * 0.5, Vec3::X * 0.7);
    for (operator, affects, color, point, expected_distance, expected_color) in [
        (CsgOperator::Union, AffectedChannels::Both, Some(BLUE), outer_point, 0.0, BLUE),
        (
            CsgOperator::Union,
            AffectedChannels::Surface,
            Some(BLUE),
            outer_point,
            0.0,
            DEFAULT_COLOR,
        ),
        (CsgOperator::Union, AffectedChannels::Color, Some(BLUE), overlap_point, 0.0, BLUE),
        (CsgOperator::Union, AffectedChannels::Color, Some(BLUE), -overlap_point, 0.0, RED),
        (CsgOperator::Subtract, AffectedChannels::Both, Some(BLUE), Vec3::X * 0.3, 0.0, BLUE),
        (CsgOperator::Subtract, AffectedChannels::Both, None, Vec3::X * 0.3, 0.0, RED),
        (CsgOperator::Subtract, AffectedChannels::Surface, Some(BLUE), Vec3::X * 0.31, 0.01, RED),
        (CsgOperator::Intersect, AffectedChannels::Color, Some(BLUE), -overlap_point, 0.0, BLUE),
    ] {
        let large_sphere =
            SdfShape { color: Some(RED), metallic: 1.0, roughness: 0.0, ..make_sphere(0.0, 1.0) };
        let model = make_model([
            large_sphere,
            SdfShape { operator, affects, color, ..make_sphere(0.5, 0.4) },
        ]);
        let metallic_roughness = if expected_color == RED { [255, 0] } else { [0, 205] };
        assert!(
            (DistanceField::from_model(&model).evaluate_distance(point) - expected_distance).abs()
                < 1e-6,
            "{operator:?} {affects:?}"
        );
        assert_eq!(
            VoxelVolume::from_model(&model).sample_material(point)[..],
            [&expected_color[..], &metallic_roughness].concat(),
            "{operator:?} {affects:?}"
        );
    }
}

#[test]
fn blend_of_equal_colors_has_uniform_color() {
    let make_blue_sphere =
        |x, blend| SdfShape { color: Some([0, 0, 255]), blend, ..make_sphere(x, 0.5) };
    let mesh = teeter_sculpt::SurfaceMesh::from_volume(&VoxelVolume::from_model(&make_model([
        make_blue_sphere(-0.35, 0.0),
        make_blue_sphere(0.35, 0.7),
    ])));
    assert!(
        mesh.vertices.len() > 1000
            && mesh.vertices.iter().all(|vertex| vertex.material[..3] == [0, 0, 255])
    );
}

#[test]
fn distances_and_normals_are_finite_on_axes_and_apexes() {
    let sizes = [DVec3::ONE, dvec3(1.0, 0.2, 0.4), dvec3(0.001, 1.0, 1.5)];
    for (kind, size, rounding) in PRIMITIVES.into_iter().flat_map(|kind| {
        sizes.into_iter().flat_map(move |size| [0.0, 9.0].map(|rounding| (kind, size, rounding)))
    }) {
        let field = DistanceField::from_model(&make_model([SdfShape {
            size,
            rounding,
            ..SdfShape::new(kind)
        }]));
        for offset in (0..27).map(|index| {
            dvec3((index % 3).into(), (index / 3 % 3).into(), (index / 9).into()) - 1.0
        }) {
            let point = (offset * size / 2.0).as_vec3();
            assert!(
                field.evaluate_distance(point).abs() < 2.0
                    && field.estimate_normal(point).is_normalized(),
                "{kind:?} {size} {point}"
            );
        }
    }
}

#[test]
fn bake_is_identical_for_any_simd_width_and_thread_count() {
    let model = make_random_model(150, 2, true);
    let volumes = InstructionSet::list_available().into_iter().zip([1, 2, 5]).map(
        |(instruction_set, thread_count)| {
            let mut volume = VoxelVolume::empty(VoxelGrid::from_model(&model));
            let pool = rayon::ThreadPoolBuilder::new().num_threads(thread_count).build().unwrap();
            pool.install(|| volume.update_with_instruction_set(&model, instruction_set));
            volume
        },
    );
    let expected = VoxelVolume::from_model(&model);
    assert_eq!(
        volumes.map(|volume| assert!(volume == expected)).count(),
        InstructionSet::list_available().len()
    );
}

#[test]
fn bake_in_bounded_steps_equals_bake_in_one_call_and_leaves_clones_unchanged() {
    let [first_model, second_model] = [3, 4].map(|seed| make_random_model(40, seed, true));
    let grid = VoxelGrid::with_cubic_voxels(&first_model, 0.016, u32::MAX);
    let [mut volume, mut expected] = [(); 2].map(|()| VoxelVolume::empty(grid));
    teeter_sculpt::VolumeBaker::new(&first_model, grid).bake(&mut volume);
    let baker = teeter_sculpt::VolumeBaker::new(&second_model, grid);
    baker.bake(&mut expected);
    let (clone, mut step_count) = (volume.clone(), 0);
    let clone_enclosed_volume = teeter_sculpt::SurfaceMesh::from_volume(&clone).compute_volume();
    while !baker.is_baked(&volume) {
        // A thread that exceeds the limit of 100 cells still finishes its current brick, which has
        // up to 64 cells.
        let cell_count = baker.bake_step(&mut volume, 100).baked_cell_count;
        assert!(
            cell_count <= 164 * rayon::current_num_threads(),
            "a step baked {cell_count} cells"
        );
        step_count += 1;
    }
    assert!(step_count > 4, "the bake took {step_count} steps");
    assert_eq!(
        teeter_sculpt::SurfaceMesh::from_volume(&clone).compute_volume(),
        clone_enclosed_volume
    );
    assert!(volume == expected);
}

#[test]
fn cubic_grid_obeys_each_limit_and_clips_model_to_its_bounds() {
    let make_filled_model = |size: DVec3| teeter_sculpt::SdfModel {
        bounds: [DVec3::ZERO, size],
        shapes: vec![SdfShape { size: size * 4.0, ..SdfShape::new(SdfPrimitive::Cube) }],
    };
    // The first case is limited by the minimum voxel size, the second by the voxel count, and the
    // third by the 256 voxels of an axis.
    for (size, expected_voxel_size) in
        [(dvec3(2.0, 1.0, 1.0), 0.05), (dvec3(8.0, 4.0, 4.0), 0.1), (dvec3(51.2, 4.0, 4.0), 0.2)]
    {
        let model = make_filled_model(size);
        let grid = VoxelGrid::with_cubic_voxels(&model, 0.05, 128_000);
        assert!((grid.voxel_size - expected_voxel_size).abs().max_element() < 1e-6, "{grid:?}");
        let mut volume = VoxelVolume::empty(grid);
        teeter_sculpt::VolumeBaker::new(&model, grid).bake(&mut volume);
        let enclosed_volume = teeter_sculpt::SurfaceMesh::from_volume(&volume).compute_volume();
        assert!((enclosed_volume / size.element_product() - 1.0).abs() < 0.01, "{size}");
    }
}

#[test]
fn large_models_rebake_incrementally_and_stay_within_memory_budget() {
    let mut model = make_random_model(1000, 1, false);
    let mut volume = VoxelVolume::empty(VoxelGrid::from_model(&model));
    let full_cell_count = volume.update(&model).baked_cell_count;
    assert_eq!(volume.update(&model).baked_cell_count, 0);
    model.shapes[500].position.x += 0.1;
    assert!((1..full_cell_count / 50).contains(&volume.update(&model).baked_cell_count));
    assert!(
        VoxelVolume::from_model(&make_random_model(10_000, 1, false)).estimate_bytes() < 110 << 20
    );
}

#[test]
fn ray_queries_find_shell_walls_and_hit_shape_index() {
    let field = DistanceField::from_model(&make_model([
        SdfShape { wall_thickness: 0.1, ..make_sphere(0.0, 1.0) },
        make_sphere(0.8, 0.2),
    ]));
    let crossings = field.find_inside_intervals(&[Vec3::NEG_X * 3.0], Vec3::X, 0.01)[0].concat();
    let expected = [2.5, 2.6, 3.4, 3.5, 3.7, 3.9];
    assert!(
        crossings.len() == 6
            && crossings
                .iter()
                .zip(expected)
                .all(|(actual, expected)| (actual - expected).abs() < 1e-4),
        "crossings are {crossings:?}, expected {expected:?}"
    );
    let hit_shapes = [0.0, 0.8, 0.6].map(|x| {
        field
            .cast_ray(Vec3::new(x, 5.0, 0.0), Vec3::NEG_Y)
            .and_then(|point| field.find_shape_index(point))
    });
    assert_eq!(hit_shapes, [Some(0), Some(1), None]);
}

proptest! {
    #![proptest_config(make_seeded_config(24))]

    #[test]
    fn intervals_on_a_line_do_not_depend_on_the_other_lines(
        shapes in prop::collection::vec(generate_shape(), 1..10),
        origins in prop::collection::vec(prop::array::uniform3(-1.3..1.3_f32).prop_map(Vec3::from), 1..40),
    ) {
        let field = DistanceField::from_model(&make_model(shapes));
        let find_intervals = |origins: &[Vec3]| field.find_inside_intervals(origins, Vec3::Y, 0.01);
        let expected = Vec::from_iter(origins.iter().flat_map(|&origin| find_intervals(&[origin])));
        prop_assert_eq!(find_intervals(&origins), expected);
    }

    #[test]
    fn non_elliptic_shapes_match_reference(shapes in prop::collection::vec(generate_shape(), 1..10)) {
        let simplify_shape = |shape: SdfShape| {
            let DVec3 { x, y, z } = shape.size;
            let size = match shape.kind {
                SdfPrimitive::Cube => dvec3(x, y, z),
                SdfPrimitive::Sphere => DVec3::splat(x),
                SdfPrimitive::Torus => dvec3(x, y.min(x * 0.45), x),
                _ => dvec3(x, y, x),
            };
            SdfShape { size, rounding: 0.0, wall_thickness: 0.0, affects: AffectedChannels::Both, is_hidden: false, ..shape }
        };
        assert_matches_reference(&make_model(Vec::from_iter(shapes.into_iter().map(simplify_shape))));
    }

    #[test]
    fn culling_preserves_distance_and_material(shapes in prop::collection::vec(generate_shape(), 1..14)) {
        let model = make_model(shapes);
        let (volume, field) = (VoxelVolume::from_model(&model), DistanceField::from_model(&model));
        let [surface_error, overall_error] = measure_max_errors(&volume, |point| field.evaluate_distance(point));
        prop_assert!(surface_error < 0.02 && overall_error < 0.1, "error is {surface_error} voxels at the surface (limit 0.02) and {overall_error} overall (limit 0.1)");
        for coordinates in iter_sample_voxels().filter(|&coordinates| volume.get_voxel(coordinates).get_normalized_distance().abs() < 0.3) {
            let (voxel, expected_material) = (volume.get_voxel(coordinates), field.evaluate_material(volume.grid().get_voxel_center(coordinates)));
            let baked_material = [voxel.color[0], voxel.color[1], voxel.color[2], voxel.metallic, voxel.roughness];
            // Metallic has only 8 levels and roughness has 32, so their tolerances are larger.
            let channels = baked_material.into_iter().zip(expected_material).zip([3.0, 3.0, 3.0, 21.0, 7.0]);
            prop_assert!(channels.into_iter().all(|((actual, expected), tolerance)| (f32::from(actual) - expected).abs() < tolerance), "baked material is {baked_material:?}, expected {expected_material:?}");
        }
    }

    #[test]
    fn incremental_bake_equals_full_bake_after_any_edit(
        shapes in prop::collection::vec(generate_shape(), 3..10),
        edits in prop::collection::vec((0..3, any::<prop::sample::Index>(), generate_shape()), 3),
    ) {
        let mut model = make_model(shapes);
        let mut volume = VoxelVolume::from_model(&model);
        for (operation, index, shape) in edits {
            let index = index.index(model.shapes.len());
            match operation {
                0 => model.shapes[index] = shape,
                1 => model.shapes.insert(index, shape),
                _ => model.shapes.rotate_left(index),
            }
            volume.update(&model);
            prop_assert!(volume == VoxelVolume::from_model(&model));
        }
    }
}
