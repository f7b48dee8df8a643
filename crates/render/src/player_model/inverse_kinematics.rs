//! Two-bone inverse kinematics.

use glam::Vec3;

/// Returns the middle joint of a limb from `root` to `tip`, with two bones of `bone_length`, bent
/// toward `bend_direction`. If `tip` is out of reach, the limb is straight and stretches.
pub(super) fn solve_middle_joint(
    root: Vec3,
    tip: Vec3,
    bone_length: f32,
    bend_direction: Vec3,
) -> Vec3 {
    let axis = (tip - root).normalize_or(Vec3::NEG_Y);
    let joint_offset =
        (bone_length * bone_length - root.distance_squared(tip) / 4.0).max(0.0).sqrt();
    root.midpoint(tip)
        + bend_direction.reject_from_normalized(axis).normalize_or(axis.any_orthonormal_vector())
            * joint_offset
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::create_proptest_config;

    #[test]
    fn joint_matches_3_4_5_triangle() {
        assert!(
            solve_middle_joint(Vec3::Y * 8.0, Vec3::ZERO, 5.0, Vec3::X)
                .distance(Vec3::new(3.0, 4.0, 0.0))
                < 1e-6
        );
    }

    proptest! {
        #![proptest_config(create_proptest_config(200))]

        #[test]
        fn bones_keep_length_when_target_is_reachable(tip in [-1.5..1.5_f32, -1.5..1.5, -1.5..1.5], bend in [-1..2_i8, -1..2, -1..2]) {
            let (tip, bend) = (Vec3::from(tip), Vec3::from(bend.map(f32::from)));
            let joint = solve_middle_joint(Vec3::ZERO, tip, 1.0, bend);
            let expected_length = (tip.length() / 2.0).max(1.0);
            prop_assert!((joint.length() - expected_length).abs() < 1e-4 && (joint.distance(tip) - expected_length).abs() < 1e-4);
            prop_assert!((joint - tip / 2.0).dot(bend) > -1e-4);
        }
    }
}
