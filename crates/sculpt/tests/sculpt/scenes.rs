//! The random model for bake tests and timings. The benchmark that compares this crate with the
//! `fidget` library includes this file.

use teeter_sculpt::{CsgOperator, SdfModel, SdfPrimitive, SdfShape};

pub const PRIMITIVES: [SdfPrimitive; 5] = [
    SdfPrimitive::Cube,
    SdfPrimitive::Cylinder,
    SdfPrimitive::Torus,
    SdfPrimitive::Sphere,
    SdfPrimitive::Cone,
];

/// Returns `count` shapes of all five primitives at random poses in the central 80% of the volume.
/// Half extents are 2% to 8% of the volume's width, and the blend radius is 2%. About a fifth of
/// the shapes subtract. If `is_elliptic` is true, all three extents of each shape differ.
pub fn make_random_model(count: usize, seed: u64, is_elliptic: bool) -> SdfModel {
    let mut rng = fastrand::Rng::with_seed(seed);
    let make_shape = |index: usize| {
        let mut sample_vector =
            |low: f64, high: f64| [(); 3].map(|()| low + (high - low) * rng.f64());
        let (position, rotation, [x, y, z]) =
            (sample_vector(-0.8, 0.8), sample_vector(0.0, 360.0), sample_vector(0.08, 0.32));
        let kind = PRIMITIVES[index % 5];
        let z = if is_elliptic || kind == SdfPrimitive::Cube { z } else { x };
        let y = match kind {
            SdfPrimitive::Torus => y.min(0.4 * x.min(z)),
            SdfPrimitive::Sphere if !is_elliptic => x,
            _ => y,
        };
        SdfShape {
            position: position.into(),
            rotation: rotation.into(),
            size: [x, y, z].into(),
            operator: if rng.f64() < 0.2 { CsgOperator::Subtract } else { CsgOperator::Union },
            blend: 0.04,
            color: Some([rng.u8(..), rng.u8(..), rng.u8(..)]),
            ..SdfShape::new(kind)
        }
    };
    SdfModel { shapes: (0..count).map(make_shape).collect(), ..SdfModel::default() }
}
