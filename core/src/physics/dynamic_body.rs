//! A dynamic body: a cuboid that moves and rotates in its track's unrolled plane. In that plane, x
//! is the horizontal distance along the track and y is the height.

use glam::{DQuat, DVec2, DVec3, Quat, Vec2, Vec2Swizzles, Vec3, Vec3Swizzles};
use rapier3d::prelude::{Aabb, Collider, Pose};
use smallvec::SmallVec;
use teeter_ecs::Entity;

use super::layer::{Layer, cuboid};
use super::plane::Plane;
use crate::time::{TICK_SECONDS, Tick};
use crate::track::{Track, TrackConstraint};

/// Twice Earth's gravity, in m/s², so that bodies fall about as fast as the player.
pub const GRAVITY: f64 = 20.0;
/// Contacts are created across gaps of this many meters, in addition to the distance that a body
/// moves in a step. It allows for a body that an impact accelerates during the step.
const SPECULATIVE_DISTANCE: f64 = 0.04;
/// The limits on the speeds along x and y, in m/s, and on the angular speed, in rad/s.
const MAX_VELOCITY: DVec3 = DVec3::new(400.0, 400.0, 60.0);

/// The constant properties of a dynamic body.
#[derive(Clone, Copy)]
pub struct BodyProperties {
    /// The cuboid's length along the track, its height and its width, in meters.
    pub size: Vec3,
    /// The mass of one cubic meter. It must be positive, as must each component of `size`.
    pub density: f64,
    /// The coefficient of friction. A contact uses the mean of its two colliders' coefficients.
    pub friction: f32,
    /// The rate at which the angular velocity decays, in 1/s.
    pub angular_damping: f64,
    /// [`Layer::Solid`] if the body blocks the player, and otherwise [`Layer::Parcel`].
    pub layer: Layer,
}

/// The pose and velocity of a dynamic body, in world space.
#[derive(Clone, Copy)]
pub struct BodyState {
    /// The position of the body's center. It is an `f64`, so that precision does not depend on the
    /// distance from the origin.
    pub position: DVec3,
    /// The orientation.
    pub rotation: Quat,
    /// The linear velocity, in m/s.
    pub velocity: Vec3,
    /// The angular velocity, in rad/s.
    pub angular_velocity: Vec3,
    /// The body's track, and a distance along it at or near `position`.
    pub constraint: TrackConstraint,
}

impl BodyState {
    /// Creates the state of a body that is stationary at `pose`.
    pub fn from_pose(pose: Pose, constraint: TrackConstraint) -> Self {
        Self {
            position: pose.translation.as_dvec3(),
            rotation: pose.rotation,
            velocity: Vec3::ZERO,
            angular_velocity: Vec3::ZERO,
            constraint,
        }
    }

    /// Returns whether no value is infinite or NaN.
    pub fn is_finite(&self) -> bool {
        self.position.is_finite()
            && self.rotation.is_finite()
            && (self.velocity + self.angular_velocity).is_finite()
    }
}

/// The impulses of a contact in the last step, which are the initial guess for the next step.
#[derive(Clone, Copy)]
pub(super) struct CachedContact {
    /// The other body, or `None` for a level collider. Level colliders are not distinguished, so a
    /// contact keeps its impulses when it slides from one collider to the next.
    pub other: Option<Entity>,
    pub normal: Vec2,
    /// The offset of the contact's midpoint from the body's center along its tangent, in meters.
    pub offset: f32,
    pub impulses: Vec3,
}

#[derive(Clone)]
pub(super) struct DynamicBody {
    pub entity: Entity,
    /// Increases in the order of creation, and sets the order in which contacts are solved. Entity
    /// ids are reused, so their order depends on what has been despawned elsewhere in the level.
    pub sequence_number: u64,
    pub constraint: TrackConstraint,
    /// The x coordinate in the unrolled plane.
    pub horizontal_distance: f64,
    pub plane: Plane,
    /// The cosine and sine of half the angle of rotation in `plane`.
    half_rotation: DVec2,
    /// The speeds along x and y in m/s, and the angular speed in rad/s as z.
    pub velocity: DVec3,
    /// The inverse mass as x and y, and the inverse moment of inertia as z.
    pub inverse_mass: DVec3,
    pub half_extents: DVec3,
    /// The distance from the center to a corner, in the plane.
    pub radius: f64,
    /// The multiplier that damps the angular speed in each step.
    angular_decay: f64,
    /// The body's shape at its current pose, for queries.
    pub collider: Collider,
    /// Contains the body throughout the next step.
    pub swept_bounds: Aabb,
    /// The number of consecutive steps in which neither the body nor a collider beside it has moved.
    pub rest_ticks: Tick,
    /// The number of consecutive steps in which the body has been supported, and moved only along
    /// y, as on a lift.
    pub riding_ticks: Tick,
    pub cached_contacts: SmallVec<CachedContact, 2>,
}

impl DynamicBody {
    /// Creates a body in `state`, projected onto its track's plane.
    pub fn new(
        entity: Entity,
        sequence_number: u64,
        properties: BodyProperties,
        state: BodyState,
        tracks: &[Track],
    ) -> Self {
        let BodyProperties { size, density, friction, angular_damping, layer } = properties;
        let half_extents = size.as_dvec3() / 2.0;
        let (mass, radius) =
            (density * size.as_dvec3().element_product(), half_extents.xy().length());
        let mut body = Self {
            entity,
            sequence_number,
            constraint: state.constraint,
            horizontal_distance: 0.0,
            plane: Plane { center: state.position, heading: DVec2::X },
            half_rotation: DVec2::X,
            velocity: DVec3::ZERO,
            inverse_mass: DVec3::new(1.0, 1.0, 3.0 / (radius * radius)) / mass,
            half_extents,
            radius,
            angular_decay: (1.0 + angular_damping * TICK_SECONDS).recip(),
            collider: layer.assign(cuboid(size).friction(friction), Some(entity)).build(),
            swept_bounds: Aabb::new_invalid(),
            rest_ticks: 0,
            riding_ticks: 0,
            cached_contacts: SmallVec::new(),
        };
        body.set_state(state, tracks);
        body
    }

    pub fn get_state(&self) -> BodyState {
        BodyState {
            position: self.plane.center,
            rotation: self.collider.rotation(),
            velocity: self.plane.to_world_direction(self.velocity.with_z(0.0)).as_vec3(),
            angular_velocity: self.plane.to_world_direction(DVec3::Z * self.velocity.z).as_vec3(),
            constraint: self.constraint,
        }
    }

    /// Projects `state` onto its track's plane, and assigns it.
    pub fn set_state(&mut self, state: BodyState, tracks: &[Track]) {
        let track = &tracks[state.constraint.track.0];
        let (frame, distance) = track.get_frame_and_horizontal_distance(state.constraint.distance);
        let rotation = frame.rotation().conjugate() * state.rotation.as_dquat();
        self.constraint = state.constraint;
        self.horizontal_distance = distance + (state.position - frame.position).dot(frame.heading);
        self.plane.center.y = state.position.y;
        self.half_rotation = DVec2::new(rotation.w, rotation.z).normalize_or(DVec2::X);
        self.velocity = DVec3::new(
            state.velocity.as_dvec3().dot(frame.heading),
            state.velocity.y.into(),
            state.angular_velocity.as_dvec3().dot(frame.side()),
        );
        self.sync_world_pose(track);
    }

    /// Sets the linear velocity to the component of `velocity` that is in the body's plane.
    pub fn set_linear_velocity(&mut self, velocity: Vec3) {
        self.velocity = self.plane.to_local_direction(velocity.as_dvec3()).with_z(self.velocity.z);
        self.sync_swept_bounds();
    }

    /// Returns the unit vector along the body's length, in its plane.
    pub fn get_axis(&self) -> DVec2 {
        self.half_rotation.rotate(self.half_rotation)
    }

    /// Returns an upper bound on the speed of the body's corners at `velocity`, in m/s.
    pub fn get_corner_speed(&self, velocity: DVec3) -> f64 {
        velocity.x.abs() + velocity.y.abs() + velocity.z.abs() * self.radius
    }

    /// Returns the largest gap that the body could close in the next step, in meters.
    pub fn get_contact_margin(&self) -> f64 {
        SPECULATIVE_DISTANCE + self.get_corner_speed(self.velocity) * TICK_SECONDS
    }

    /// Returns the velocity that the body would have after a step without contacts.
    pub fn get_unconstrained_velocity(&self) -> DVec3 {
        let DVec3 { x, y, z } = self.velocity;
        DVec3::new(x, y - GRAVITY * TICK_SECONDS, z * self.angular_decay)
    }

    /// Assigns `velocity`, and moves the body for one step at `velocity` plus `correction`, a
    /// velocity that resolves penetration in this step only.
    pub fn integrate(&mut self, velocity: DVec3, correction: DVec3, tracks: &[Track]) {
        self.velocity = velocity.clamp(-MAX_VELOCITY, MAX_VELOCITY);
        let displacement = (self.velocity + correction) * TICK_SECONDS;
        self.horizontal_distance += displacement.x;
        self.plane.center.y += displacement.y;
        self.half_rotation =
            self.half_rotation.rotate(DVec2::new(1.0, displacement.z / 2.0)).normalize();
        self.sync_world_pose(&tracks[self.constraint.track.0]);
    }

    /// Keeps `horizontal_distance` on `track`, and derives every world-space value from it.
    fn sync_world_pose(&mut self, track: &Track) {
        let (frame, distance, horizontal_distance) =
            track.locate_horizontal_distance(self.horizontal_distance);
        if horizontal_distance != self.horizontal_distance && !track.is_closed() {
            self.velocity.x = 0.0;
        }
        (self.constraint.distance, self.horizontal_distance) = (distance, horizontal_distance);
        self.plane = Plane {
            center: frame.position.with_y(self.plane.center.y),
            heading: frame.heading.xz(),
        };
        let roll = DQuat::from_xyzw(0.0, 0.0, self.half_rotation.y, self.half_rotation.x);
        let rotation = (frame.rotation() * roll).as_quat();
        self.collider.set_position(Pose::from_parts(self.plane.center.as_vec3(), rotation));
        self.sync_swept_bounds();
    }

    fn sync_swept_bounds(&mut self) {
        let (axis, heading) = (self.get_axis().abs(), self.plane.heading.abs());
        let in_plane = axis * self.half_extents.x + axis.yx() * self.half_extents.y;
        let horizontal = heading * in_plane.x + heading.yx() * self.half_extents.z;
        let half_extents =
            DVec3::new(horizontal.x, in_plane.y, horizontal.y) + self.get_contact_margin();
        self.swept_bounds =
            Aabb::from_half_extents(self.collider.translation(), half_extents.as_vec3());
    }
}
