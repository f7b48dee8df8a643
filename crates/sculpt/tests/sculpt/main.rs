//! Tests baking and meshing against a reference evaluator and against analytic geometry.

mod bake;
mod blocks;
mod mesh;
mod reference;
mod scenes;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use teeter_sculpt::{AffectedChannels, CsgOperator, SdfModel, SdfShape};

fn make_seeded_config(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        max_shrink_iters: 50,
        ..Config::default()
    }
}

fn make_model(shapes: impl Into<Vec<SdfShape>>) -> SdfModel {
    SdfModel { shapes: shapes.into(), ..SdfModel::default() }
}

/// Generates arbitrary valid shapes, including wide blends, thin shapes and shapes that exceed the
/// bounds.
fn generate_shape() -> impl Strategy<Value = SdfShape> {
    use prop::sample::select;
    let generate_vector =
        |range: std::ops::Range<f64>| prop::array::uniform3(range).prop_map(glam::DVec3::from);
    let geometry = (
        select(&scenes::PRIMITIVES[..]),
        generate_vector(-0.9..0.9),
        generate_vector(-180.0..180.0),
        generate_vector(0.03..1.4),
        any::<bool>(),
    );
    let modifiers = (select(&[0.0, 0.0, 0.05, 2.0][..]), select(&[0.0, 0.0, 0.0, 0.06][..]));
    // A repeated entry is selected more often.
    let operators = select(
        &[
            CsgOperator::Union,
            CsgOperator::Union,
            CsgOperator::Union,
            CsgOperator::Union,
            CsgOperator::Subtract,
            CsgOperator::Subtract,
        ][..],
    );
    let combination = (
        operators,
        0..30,
        select(&[0.0, 0.01, 0.04, 0.15, 0.8][..]),
        select(
            &[
                AffectedChannels::Both,
                AffectedChannels::Both,
                AffectedChannels::Surface,
                AffectedChannels::Color,
            ][..],
        ),
    );
    (geometry, modifiers, combination, any::<Option<[u8; 3]>>(), 0.0..1.0, 0.0..1.0).prop_map(
        |(
            (kind, position, rotation, size, has_equal_xz_size),
            (rounding, wall_thickness),
            (operator, rare_case_selector, blend, affects),
            color,
            metallic,
            roughness,
        )| {
            let size = if has_equal_xz_size { size.with_z(size.x) } else { size };
            // One shape in 30 is an intersection, enlarged so that it keeps some of the model.
            let (operator, size) = if rare_case_selector == 0 {
                (CsgOperator::Intersect, size + 1.0)
            } else {
                (operator, size)
            };
            SdfShape {
                kind,
                position,
                rotation,
                size,
                rounding,
                wall_thickness,
                operator,
                blend,
                affects,
                color,
                metallic,
                roughness,
                is_hidden: rare_case_selector == 1,
            }
        },
    )
}
