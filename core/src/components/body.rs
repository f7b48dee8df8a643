//! A rigid body's pose and velocity. The checksum hashes this component, and not the physics world.

use glam::{Quat, Vec3};
use serde::Serialize;
use teeter_ecs::Component;

use crate::math::Pose;
use crate::physics::{BodyState, ColliderId};
use crate::time::Tick;
use crate::track::TrackConstraint;

/// The pose and velocity of a kinematic or dynamic body, as of the last physics step.
///
/// It is stale for an inactive platform, and for a box that sleeps on a lift. `get_transform` returns
/// the current pose.
#[derive(Clone, Copy, Serialize)]
pub struct Body {
    /// The collider of a kinematic body, or `None` for a dynamic body.
    #[serde(skip)]
    pub(crate) collider_id: Option<ColliderId>,
    /// The position of the body's center, in world space.
    pub position: Vec3,
    /// The orientation, in world space.
    pub rotation: Quat,
    /// The linear velocity in m/s, which is zero for a kinematic body.
    pub velocity: Vec3,
    /// The angular velocity in rad/s, which is zero for a kinematic body.
    pub angular_velocity: Vec3,
    /// The track to whose vertical plane the body is constrained, or `None` for a kinematic body.
    pub constraint: Option<TrackConstraint>,
    /// The last tick on which the body moved, and its previous pose. It is read only during that
    /// tick, so it is not hashed.
    #[serde(skip)]
    pub(crate) last_move: Option<(Tick, Pose)>,
}

impl Component for Body {
    const NAME: &'static str = "body";
}

impl Body {
    pub(crate) fn from_pose(
        pose: Pose,
        collider_id: Option<ColliderId>,
        constraint: Option<TrackConstraint>,
    ) -> Self {
        let (position, rotation, velocity) = (pose.translation, pose.rotation, Vec3::ZERO);
        Self {
            collider_id,
            position,
            rotation,
            velocity,
            angular_velocity: Vec3::ZERO,
            constraint,
            last_move: None,
        }
    }

    pub(crate) fn from_state(state: BodyState) -> Self {
        let BodyState { position, rotation, velocity, angular_velocity, constraint } = state;
        let pose = Pose::from_parts(position.as_vec3(), rotation);
        Self { velocity, angular_velocity, ..Self::from_pose(pose, None, Some(constraint)) }
    }

    /// Returns the collider of a kinematic body. Panics if the body is dynamic.
    pub fn collider_id(&self) -> ColliderId {
        self.collider_id
            .expect("`Body::collider_id` called on a dynamic body; expected a kinematic body")
    }

    /// The position and orientation.
    pub fn pose(&self) -> Pose {
        Pose::from_parts(self.position, self.rotation)
    }
}

/// The last position and orientation of a level entity whose body was collected or fell out of the
/// level.
#[derive(Clone, Copy, Serialize)]
pub struct Despawned(pub Vec3, pub Quat);

impl Component for Despawned {
    const NAME: &'static str = "despawned";
}
