//! A platform's pose as a function of time: its own rotation and travel, composed with its
//! parent's.

use std::sync::Arc;

use glam::{DAffine3, DQuat, DVec3};

use super::rotator::{FlipColor, Rotator};
use super::rotator_state_machine::FractionalTick;
use super::travel::TravelPath;
use crate::math::Pose;
use crate::signals::Expression;
use crate::time::Tick;

/// A pose as a function of time.
pub struct KinematicMotion {
    /// The pose before any rotation or travel.
    pub rest_pose: Pose,
    /// The rotation, relative to the parent.
    pub rotator: Option<Rotator>,
    /// The translation, relative to the parent.
    pub travel: Option<TravelPath>,
    /// The motion of the platform that carries this one.
    pub parent: Option<Arc<KinematicMotion>>,
    /// Whether the body follows its parent's motion without inheriting its rotation.
    pub is_upright: bool,
    /// The signal condition under which the motion's clock advances.
    pub run_condition: Option<Expression>,
}

impl KinematicMotion {
    /// Returns this motion, followed by its ancestors from nearest to farthest.
    pub fn iter_self_and_ancestors(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |motion| motion.parent.as_deref())
    }

    /// Returns whether neither this motion nor any ancestor rotates or travels.
    pub fn is_stationary(&self) -> bool {
        self.iter_self_and_ancestors()
            .all(|motion| motion.rotator.is_none() && motion.travel.is_none())
    }

    /// Returns whether no point of the body ever moves along the unit vector `normal`.
    pub fn is_planar(&self, normal: DVec3) -> bool {
        /// The deviation that is ignored: in radians for a rotator's axis, and in meters for a
        /// travel path.
        const TOLERANCE: f64 = 1e-3;
        let is_path_planar = |TravelPath { curve, .. }: &TravelPath| {
            let distances = curve.sample_distances(0.0, curve.length(), f64::MAX);
            (distances.into_iter())
                .all(|distance| curve.get_position(distance).dot(normal).abs() < TOLERANCE)
        };
        self.iter_self_and_ancestors().all(|motion| {
            motion.rotator.iter().all(|rotator| rotator.axis.cross(normal).length() < TOLERANCE)
                && motion.travel.iter().all(is_path_planar)
        })
    }

    /// Returns whether the body rotates or travels unconditionally: no signal controls the motion,
    /// and it is not only a jump-triggered flip.
    pub(crate) fn is_time_driven(&self) -> bool {
        let is_not_flip = |rotator: &Rotator| rotator.flip.is_none();
        self.find_run_condition().is_none()
            && self.iter_self_and_ancestors().any(|motion| {
                motion.travel.is_some() || motion.rotator.as_ref().is_some_and(is_not_flip)
            })
    }

    /// Returns the run condition of this motion, or of the nearest ancestor that has one. That
    /// condition controls the clock of this motion and of all its ancestors.
    pub(crate) fn find_run_condition(&self) -> Option<&Expression> {
        self.iter_self_and_ancestors().find_map(|motion| motion.run_condition.as_ref())
    }

    /// Returns the color, which selects the hinge edge, and the duration of each flip rotator in
    /// this motion and its ancestors.
    pub fn iter_flips(&self) -> impl Iterator<Item = (FlipColor, Tick)> {
        self.iter_self_and_ancestors().filter_map(|motion| motion.rotator.as_ref()?.flip)
    }

    fn get_rest_center(&self) -> DVec3 {
        self.rest_pose.translation.as_dvec3()
    }

    /// Moves `point` from the rest pose to the pose at `time`, including the ancestors' motion.
    /// Returns the moved point and the rotation from the rest pose.
    fn transform_point(
        &self,
        mut point: DVec3,
        time: FractionalTick,
        flip_ticks: Tick,
    ) -> (DVec3, DQuat) {
        let mut rotation = DQuat::IDENTITY;
        if let Some(rotator) = &self.rotator {
            rotation = rotator.get_rotation(time, flip_ticks);
            point = rotator.pivot + rotation * (point - rotator.pivot);
        }
        if let Some(travel) = &self.travel {
            point += travel.get_offset(time);
        }
        let Some(parent) = &self.parent else { return (point, rotation) };
        if self.is_upright {
            let (center, _) = parent.transform_point(self.get_rest_center(), time, flip_ticks);
            (point + (center - self.get_rest_center()), rotation)
        } else {
            let (point, parent_rotation) = parent.transform_point(point, time, flip_ticks);
            (point, parent_rotation * rotation)
        }
    }

    /// Returns the transform from the rest pose to the pose at `time`.
    pub(super) fn get_transform(&self, time: FractionalTick, flip_ticks: Tick) -> DAffine3 {
        let (translation, rotation) = self.transform_point(DVec3::ZERO, time, flip_ticks);
        DAffine3::from_rotation_translation(rotation, translation)
    }

    /// Computes the pose at `time`. `flip_ticks` is the progress of the flip, if there is one.
    pub fn get_pose(&self, time: FractionalTick, flip_ticks: Tick) -> Pose {
        let (center, rotation) = self.transform_point(self.get_rest_center(), time, flip_ticks);
        let rotation = rotation * self.rest_pose.rotation.as_dquat();
        // `q` and `-q` are the same rotation. Traces show the one nearer to the identity.
        let rotation = if rotation.w < 0.0 { -rotation } else { rotation };
        Pose::from_parts(center.as_vec3(), rotation.as_quat())
    }

    /// For a body with the bounding `radius`, returns the center and radius of a sphere that
    /// contains it at all times, and an upper bound on how far any of its points moves from `tick`
    /// to the next tick. That bound excludes flips, which are not solid while they turn. Lengths
    /// are in meters.
    pub fn compute_motion_limits(&self, radius: f64, tick: Tick) -> (DVec3, f64, f64) {
        let (mut center, mut radius, mut max_displacement) = (self.get_rest_center(), radius, 0.0);
        for motion in self.iter_self_and_ancestors() {
            if let Some(rotator) = &motion.rotator {
                (center, radius) = (rotator.pivot, radius + center.distance(rotator.pivot));
                max_displacement += if rotator.flip.is_some() {
                    0.0
                } else {
                    radius * rotator.cycle().get_change_after(tick).to_radians()
                };
            }
            if let Some(travel) = &motion.travel {
                radius += travel.curve.length();
                max_displacement += travel.curve.length() * travel.cycle.get_change_after(tick);
            }
            // The parent's rotation moves only the center of an upright body.
            if motion.is_upright {
                (center, radius) =
                    (motion.get_rest_center(), radius + center.distance(motion.get_rest_center()));
            }
        }
        (center, radius, max_displacement)
    }
}
