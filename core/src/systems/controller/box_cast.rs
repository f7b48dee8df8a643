//! Casts a box against a convex shape, in `f64` and relative to the box. Unlike parry's shape
//! casts, the result is exact for flat faces, even for a cast that grazes a face or starts inside
//! the shape.

use glam::{DMat3, DVec2, DVec3, Vec3Swizzles};
use rapier3d::parry::shape::SupportMap;
use rapier3d::prelude::{Pose, Shape};

/// The distance from the true surface at which a cast stops refining its result, in meters.
const SURFACE_TOLERANCE: f64 = 1e-9;
/// Flat faces need about 5 iterations, and curved faces about 20.
const MAX_ITERATIONS: usize = 48;
/// No shape extends this many meters from the origin of a cast.
const MAX_SHAPE_DISTANCE: f64 = 1e5;
/// The z coordinate of the starting triangle's vertices, which is far below any shape. A cast that
/// ends with such a vertex has missed.
const INITIAL_VERTEX_Z: f64 = -1e9;

/// A box that can slide along the third of its `axes`.
pub(super) struct BoxCast {
    /// The position of the box's center at offset 0.
    pub origin: DVec3,
    /// The box's orthonormal axes, in world space.
    pub axes: [DVec3; 3],
    pub half_extents: DVec3,
}

/// Calls `visit` with each convex part of `shape`, and the world pose of that part. Height fields,
/// voxels and half-spaces have no convex parts.
pub(super) fn visit_convex_parts(
    shape: &dyn Shape,
    pose: &Pose,
    visit: &mut dyn FnMut(&dyn SupportMap, &Pose),
) {
    if let Some(convex_shape) = shape.as_support_map() {
        visit(convex_shape, pose);
    } else if let Some(composite) = shape.as_composite_shape() {
        for index in composite.bvh().leaves(|_| true) {
            composite.map_part_at(index, &mut |part_pose, part, _| {
                visit_convex_parts(part, &part_pose.map_or(*pose, |local| *pose * *local), visit);
            });
        }
    }
}

/// Returns twice the signed area that `point` forms with the edge opposite each vertex of
/// `triangle`.
fn compute_barycentric_weights(triangle: [DVec3; 3], point: DVec2) -> [f64; 3] {
    let [a, b, c] = triangle.map(|vertex| vertex.xy() - point);
    [b.perp_dot(c), c.perp_dot(a), a.perp_dot(b)]
}

impl BoxCast {
    /// Returns the greatest offset at which the box touches `shape`, and the shape's outward normal
    /// there, in terms of `axes`. Returns `None` if the box misses the shape at every offset.
    ///
    /// The offset is where the z axis, `axes[2]`, exits the top of the two shapes' Minkowski sum.
    /// The simplex method finds it by raising a triangle that surrounds that axis, one support
    /// point at a time.
    pub fn find_last_contact(&self, shape: &dyn SupportMap, pose: &Pose) -> Option<(f64, DVec3)> {
        let world_to_box = DMat3::from_cols(self.axes[0], self.axes[1], self.axes[2]).transpose();
        let shape_to_box = world_to_box * DMat3::from_quat(pose.rotation.as_dquat().normalize());
        let box_to_shape = shape_to_box.transpose();
        let center = world_to_box * (pose.translation.as_dvec3() - self.origin);
        let find_support_point = |normal: DVec3| {
            let local_point = shape.local_support_point((box_to_shape * normal).as_vec3());
            let corner =
                DVec3::select(normal.cmplt(DVec3::ZERO), -self.half_extents, self.half_extents);
            center + shape_to_box * local_point.as_dvec3() + corner
        };
        let mut triangle = [[1.0, 0.1], [-0.6, 0.9], [-0.5, -0.8]]
            .map(|[x, y]| DVec3::new(x, y, INITIAL_VERTEX_Z));
        let get_normal = |[a, b, c]: [DVec3; 3]| (b - a).cross(c - a).normalize_or(DVec3::Z);
        for _ in 0..MAX_ITERATIONS {
            let normal = get_normal(triangle);
            let point = find_support_point(normal);
            if normal.dot(point) < -MAX_SHAPE_DISTANCE * normal.z {
                return None;
            }
            if normal.dot(point - triangle[0]) <= SURFACE_TOLERANCE {
                break;
            }
            // The ratio test selects the vertex to replace so that the triangle still surrounds the
            // axis. A vertex with a negligible weight would leave a degenerate triangle.
            let axis_weights = compute_barycentric_weights(triangle, DVec2::ZERO);
            let point_weights = compute_barycentric_weights(triangle, point.xy());
            let min_weight = 1e-9 * point_weights.iter().map(|weight| weight.abs()).sum::<f64>();
            let get_ratio = |index: usize| axis_weights[index].abs() / point_weights[index];
            let index = (0..3)
                .filter(|&index| point_weights[index] > min_weight)
                .min_by(|&left, &right| get_ratio(left).total_cmp(&get_ratio(right)))?;
            triangle[index] = point;
        }
        let normal = get_normal(triangle);
        let is_hit = triangle.iter().all(|vertex| vertex.z != INITIAL_VERTEX_Z) && normal.z > 0.0;
        is_hit.then(|| (normal.dot(triangle[0]) / normal.z, normal))
    }
}

#[cfg(test)]
mod tests {
    use glam::Vec3;
    use proptest::prelude::*;
    use rapier3d::prelude::{ColliderBuilder, Cuboid, SharedShape};

    use super::*;
    use crate::physics::intersects_collider;
    use crate::testing::make_proptest_config;

    proptest! {
        #![proptest_config(make_proptest_config(600))]

        /// Round numbers make many casts degenerate: parallel to a face, or through a diagonal.
        #[test]
        fn last_contact_agrees_with_intersection_test(
            shape_index in 0..5_usize,
            position_steps in [-6..=6_i8, -6..=6_i8, -6..=6_i8],
            rotation_steps in prop_oneof![Just([0_i8; 3]), [-2..=2_i8, -2..=2_i8, -2..=2_i8]],
        ) {
            let cuboid = SharedShape::cuboid(1.0, 0.5, 0.75);
            let shape = [
                cuboid.clone(),
                SharedShape::cylinder(0.5, 1.0),
                SharedShape::cone(1.0, 1.0),
                SharedShape::ball(1.0),
                SharedShape::compound(vec![(Pose::translation(0.25, 0.0, 0.0), cuboid)]),
            ][shape_index].clone();
            let to_vector = |steps: [i8; 3]| Vec3::from(steps.map(f32::from));
            let pose = Pose::new(to_vector(position_steps) / 4.0, to_vector(rotation_steps) * std::f32::consts::FRAC_PI_4);
            let collider = ColliderBuilder::new(shape).position(pose).build();
            let cast = BoxCast { origin: DVec3::ZERO, axes: DVec3::AXES, half_extents: DVec3::splat(0.3) };
            let mut contact = None;
            visit_convex_parts(collider.shape(), &pose, &mut |part, pose| contact = cast.find_last_contact(part, pose));
            let intersects_at = |offset: f64, half_extents: Vec3| {
                intersects_collider(&Pose::translation(0.0, 0.0, offset as f32), &Cuboid::new(half_extents), &collider)
            };
            if let Some((offset, _)) = contact {
                prop_assert!(intersects_at(offset, Vec3::splat(0.303)));
                prop_assert!(!intersects_at(offset + 4.0, Vec3::new(0.297, 0.297, 4.297)));
            } else {
                prop_assert!(!intersects_at(0.0, Vec3::new(0.297, 0.297, 5.0)));
            }
        }
    }
}
