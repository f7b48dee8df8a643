//! A reference SDF evaluator that shares no code with the crate. It evaluates every shape in double
//! precision, without culling.

use glam::{DMat3, DVec2, DVec3, Vec3Swizzles, dvec2};
use teeter_sculpt::{CsgOperator, SdfModel, SdfPrimitive, SdfShape};

/// Returns the signed distance to the convex profile `corners` of a solid of revolution. The
/// closing side lies on the axis, so it is not part of the surface.
fn distance_to_profile(point: DVec2, corners: &[DVec2]) -> f64 {
    let iter_sides = || corners.windows(2).map(|pair| (point - pair[0], pair[1] - pair[0]));
    let distance_to_side = |(offset, side): (DVec2, DVec2)| {
        (offset - side * (offset.dot(side) / side.length_squared()).clamp(0.0, 1.0)).length()
    };
    let is_inside = iter_sides().all(|(offset, side)| side.perp_dot(offset) >= 0.0);
    iter_sides().map(distance_to_side).fold(f64::MAX, f64::min) * if is_inside { -1.0 } else { 1.0 }
}

/// Returns the exact signed distance to `shape`, which must not be elliptical, rounded or hollow.
pub fn distance_to_shape(shape: &SdfShape, point: DVec3) -> f64 {
    let [x, y, z] = shape.rotation.to_array().map(f64::to_radians);
    let rotation =
        DMat3::from_rotation_z(z) * DMat3::from_rotation_y(y) * DMat3::from_rotation_x(x);
    let (local_point, half_extents) =
        (rotation.transpose() * (point - shape.position), shape.size / 2.0);
    let (profile_point, base_corners) = (
        dvec2(local_point.xz().length(), local_point.y),
        [dvec2(0.0, -half_extents.y), dvec2(half_extents.x, -half_extents.y)],
    );
    match shape.kind {
        SdfPrimitive::Sphere => local_point.length() - half_extents.x,
        SdfPrimitive::Torus => {
            profile_point.distance(dvec2(half_extents.x - half_extents.y, 0.0)) - half_extents.y
        }
        SdfPrimitive::Cylinder => distance_to_profile(
            profile_point,
            &[base_corners[0], base_corners[1], half_extents.xy(), dvec2(0.0, half_extents.y)],
        ),
        SdfPrimitive::Cone => distance_to_profile(
            profile_point,
            &[base_corners[0], base_corners[1], dvec2(0.0, half_extents.y)],
        ),
        SdfPrimitive::Cube => {
            local_point.distance(local_point.clamp(-half_extents, half_extents))
                - (half_extents - local_point.abs()).min_element().max(0.0)
        }
    }
}

fn smooth_min(left: f64, right: f64, blend: f64) -> f64 {
    if blend == 0.0 {
        return left.min(right);
    }
    let weight = (0.5 + 0.5 * (right - left) / blend).clamp(0.0, 1.0);
    right + (left - right) * weight - blend * weight * (1.0 - weight)
}

pub fn distance_to_model(model: &SdfModel, point: DVec3) -> f64 {
    let model_distance = model.shapes.iter().fold(1e6, |accumulated, shape| {
        match (shape.operator, distance_to_shape(shape, point)) {
            (CsgOperator::Union, distance) => smooth_min(accumulated, distance, shape.blend),
            (CsgOperator::Subtract, distance) => -smooth_min(-accumulated, distance, shape.blend),
            (CsgOperator::Intersect, distance) => -smooth_min(-accumulated, -distance, shape.blend),
        }
    });
    // Clip to the default bounds, the cube from -1 to 1.
    model_distance.max(point.abs().max_element() - 1.0)
}
