//! The narrow phase: creates the contacts of a body with level colliders and with other bodies.

use glam::{DMat3, DVec2, DVec3};
use rapier3d::parry::bounding_volume::BoundingVolume;
use rapier3d::prelude::Pose;

use super::awake_set::AwakeBody;
use super::contact_solver::{Contact, LEVEL_BODY_INDEX};
use super::dynamic_body::DynamicBody;
use super::level_colliders::{ColliderId, KinematicTarget, LevelColliders};
use super::manifold::{
    FLUSH_TOLERANCE, Face, Manifold, ManifoldPoint, build_rectangle, build_segment,
    collide_polygons,
};
use super::placed_collider::PlacedCollider;
use super::projection::{project_collider, slice_quad};
use crate::time::TICK_SECONDS;
use crate::track::{Track, TrackConstraint};

/// Shapes on a body's own track collide in the unrolled plane, where x is the horizontal distance
/// along the track, if they are within this many meters of the body along the track. Farther ones
/// can be near only where the track bends back, so they are projected in world space.
const UNROLLED_RANGE: f64 = 6.0;
/// A solid that overlaps a body's side by less than this fraction of the body's half width does
/// not collide with the body.
const SIDE_TOLERANCE_FRACTION: f64 = 0.04;
/// Manifolds are parallel if the cosine between their normals exceeds this value.
const MIN_PARALLEL_COSINE: f64 = 1.0 - 1e-7;
/// Parallel manifolds are merged if their points are within this many meters of one line.
const COPLANAR_TOLERANCE: f64 = 2e-4;
/// Ground counts as a floor if the y component of its normal exceeds this value. A conveyor moves
/// only floors, and not the walls at its ends.
const MIN_FLOOR_NORMAL_Y: f64 = 0.1;

/// How the ground under a body acts on it.
#[derive(Clone, Copy)]
pub(crate) struct GroundSurface {
    /// The velocity toward the track's end, in m/s.
    pub velocity: f64,
    /// The multiplier for the coefficient of friction.
    pub friction_scale: f64,
}

/// The read-only inputs of a step, other than the dynamic bodies.
pub(super) struct StepContext<'a> {
    pub tracks: &'a [Track],
    pub level_colliders: &'a LevelColliders,
    /// Sorted by id.
    pub kinematic_targets: &'a [KinematicTarget],
    pub get_surface: &'a dyn Fn(TrackConstraint) -> GroundSurface,
}

/// A body's manifold with one or more level colliders.
#[derive(Clone, Copy)]
pub(super) struct LevelManifold {
    manifold: Manifold,
    /// The surface's speed in m/s. x and y are along the normal at the two points, and z is along
    /// the tangent.
    surface_speeds: DVec3,
    friction: f64,
    /// Whether a kinematic body that moves in this step is part of the surface.
    pub is_moving: bool,
}

/// Returns a body's Jacobian for one contact. `arms` are the lever arms from the body's center to
/// the two contact points and to the point at which friction acts.
#[inline]
fn build_jacobian(normal: DVec2, tangent: DVec2, arms: [DVec2; 3]) -> DMat3 {
    let build_row = |direction: DVec2, arm: DVec2| direction.extend(arm.perp_dot(direction));
    DMat3::from_cols(
        build_row(normal, arms[0]),
        build_row(normal, arms[1]),
        build_row(tangent, arms[2]),
    )
}

impl Manifold {
    /// Returns the point of each constraint row: the two contact points, and then the deeper of
    /// them, at which friction acts.
    #[inline]
    fn get_row_points(&self) -> [ManifoldPoint; 3] {
        let [first, second] = self.points;
        [first, second, if second.separation < first.separation { second } else { first }]
    }

    #[inline]
    fn build_jacobian(&self) -> DMat3 {
        let [first, second, deepest] = self.get_row_points();
        let arms = [first.position, second.position, deepest.position];
        build_jacobian(self.normal, self.normal.perp(), arms)
    }

    /// Returns the offset of the point at `index` along the tangent, in meters.
    fn get_tangent_offset(&self, index: usize) -> f64 {
        self.normal.perp_dot(self.points[index].position)
    }

    #[inline]
    fn to_contact(self, body_indices: [usize; 2], other_jacobian: DMat3, friction: f64) -> Contact {
        Contact {
            body_indices,
            jacobians: [self.build_jacobian(), other_jacobian],
            normal: self.normal,
            separations: DVec2::new(self.points[0].separation, self.points[1].separation),
            surface_speeds: DVec3::ZERO,
            friction,
            impulses: DVec3::ZERO,
        }
    }
}

impl LevelManifold {
    #[inline]
    pub fn to_contact(self, body_index: usize) -> Contact {
        let contact =
            self.manifold.to_contact([body_index, LEVEL_BODY_INDEX], DMat3::ZERO, self.friction);
        Contact { surface_speeds: self.surface_speeds, ..contact }
    }

    /// For the point at `index`, returns its offset along the tangent as x, and its gap after the
    /// surface has moved as y.
    fn get_offset_and_gap(&self, index: usize) -> DVec2 {
        let gap =
            self.manifold.points[index].separation - self.surface_speeds[index] * TICK_SECONDS;
        DVec2::new(self.manifold.get_tangent_offset(index), gap)
    }

    /// If `other` is in the same plane, returns the manifold of one solid that spans both. The
    /// manifold nearer to the body's center supplies the friction and the tangential speed.
    fn merge(&self, other: &Self) -> Option<Self> {
        (self.manifold.normal.dot(other.manifold.normal) > MIN_PARALLEL_COSINE).then_some(())?;
        let [left, right] = [self, other].map(|entry| [0, 1].map(|i| entry.get_offset_and_gap(i)));
        let first = if right[0].x < left[0].x { other } else { self };
        let last = if right[1].x > left[1].x { other } else { self };
        let (start, end) = (first.get_offset_and_gap(0), last.get_offset_and_gap(1));
        let is_on_line = |point: &DVec2| {
            (end - start).perp_dot(*point - start).abs() <= COPLANAR_TOLERANCE * (end.x - start.x)
        };
        left.iter().chain(&right).all(is_on_line).then_some(())?;
        let get_center_distance = |[start, end]: [DVec2; 2]| start.x.max(-end.x);
        let central =
            if get_center_distance(right) < get_center_distance(left) { other } else { self };
        Some(Self {
            manifold: Manifold {
                normal: central.manifold.normal,
                points: [first.manifold.points[0], last.manifold.points[1]],
            },
            surface_speeds: DVec3::new(
                first.surface_speeds.x,
                last.surface_speeds.y,
                central.surface_speeds.z,
            ),
            friction: central.friction,
            is_moving: self.is_moving || other.is_moving,
        })
    }
}

/// Adds `manifold` to `manifolds`, merged with those in the same plane, so that a solid acts the same
/// however it is cut into pieces.
fn add_manifold(manifolds: &mut Vec<LevelManifold>, manifold: LevelManifold) {
    for existing in &mut *manifolds {
        if let Some(merged) = existing.merge(&manifold) {
            return *existing = merged;
        }
    }
    manifolds.push(manifold);
}

/// A body, with the values that all its collision tests share.
pub(super) struct BodyShape<'a> {
    body: &'a DynamicBody,
    rectangle: [Face; 4],
    margin: f64,
}

impl<'a> BodyShape<'a> {
    #[inline]
    pub fn new(body: &'a DynamicBody) -> Self {
        let rectangle = build_rectangle(DVec2::ZERO, body.get_axis(), body.half_extents.truncate());
        Self { body, rectangle, margin: body.get_contact_margin() }
    }

    /// Returns the manifold with `obstacle`, which can approach by `obstacle_margin` meters in the
    /// step.
    #[inline]
    fn collide(&self, obstacle: &[Face], obstacle_margin: f64) -> Option<Manifold> {
        let flush_tolerance =
            FLUSH_TOLERANCE.min(self.body.half_extents.truncate().min_element() / 2.0);
        collide_polygons(&self.rectangle, obstacle, self.margin + obstacle_margin, flush_tolerance)
    }

    fn collide_projection(
        &self,
        collider: PlacedCollider,
        obstacle_margin: f64,
    ) -> Option<Manifold> {
        let half_width = self.body.half_extents.z * (1.0 - SIDE_TOLERANCE_FRACTION);
        self.collide(&project_collider(collider, self.body.plane, half_width)?, obstacle_margin)
    }

    fn get_friction(&self, other_friction: f32) -> f64 {
        f64::from(self.body.collider.friction() + other_friction) / 2.0
    }

    /// Returns the offset along `track` from the body to `horizontal_distance`. On a closed track,
    /// it is at most half a lap.
    fn get_track_offset(&self, track: &Track, horizontal_distance: f64) -> f64 {
        let (offset, length) =
            (horizontal_distance - self.body.horizontal_distance, track.horizontal_length());
        if track.is_closed() && offset.abs() > length / 2.0 {
            offset - (offset / length).round() * length
        } else {
            offset
        }
    }

    /// Returns the velocity, in the body's plane, with which the body would rigidly follow a
    /// kinematic body from the pose `from` to the pose `to` in one step.
    fn get_rider_velocity(&self, from: Pose, to: Pose) -> DVec3 {
        let plane = self.body.plane;
        let mut displacement = to.translation.as_dvec3() - from.translation.as_dvec3();
        let mut angle = 0.0;
        if from.rotation != to.rotation {
            let rotation =
                (to.rotation.as_dquat() * from.rotation.as_dquat().conjugate()).normalize();
            let arm = plane.center - from.translation.as_dvec3();
            displacement += rotation * arm - arm;
            // This is the inverse of the rotation in `DynamicBody::integrate`, so a rider does not
            // drift. The divisor is clamped for rotations of more than 120° in a step.
            angle = 2.0 * plane.to_local_direction(rotation.xyz()).z
                / rotation.w.abs().max(0.5).copysign(rotation.w);
        }
        plane.to_local_direction(displacement).with_z(angle) * TICK_SECONDS.recip()
    }

    /// Appends the manifolds with the solid `id`. Returns whether that solid is near the body and
    /// moves in this step.
    fn collide_solid(
        &self,
        id: ColliderId,
        context: &StepContext,
        manifolds: &mut Vec<LevelManifold>,
    ) -> bool {
        let (solid, targets) = (context.level_colliders.get(id), context.kinematic_targets);
        let target =
            targets.binary_search_by_key(&id, |target| target.id).map(|index| &targets[index]);
        let bounds = target.map_or(solid.bounds, |target| solid.bounds.merged(&target.bounds));
        if !bounds.intersects(&self.body.swept_bounds) || !solid.is_solid() {
            return false;
        }
        let velocity =
            target.map_or(DVec3::ZERO, |target| self.get_rider_velocity(solid.pose, target.pose));
        let margin = self.body.get_corner_speed(velocity) * TICK_SECONDS;
        let mut add_collider = |collider: PlacedCollider| {
            if let Some(manifold) = self.collide_projection(collider, margin) {
                let surface_speeds = manifold.build_jacobian().transpose() * velocity;
                let (friction, is_moving) = (self.get_friction(collider.friction), target.is_ok());
                add_manifold(
                    manifolds,
                    LevelManifold { manifold, surface_speeds, friction, is_moving },
                );
            }
        };
        match solid.get_single_collider() {
            Some(collider) => add_collider(collider),
            None => solid.for_each_collider_in(
                &self.body.swept_bounds.loosened(margin as f32),
                add_collider,
            ),
        }
        target.is_ok()
    }

    /// Returns the manifold with one quad of the ground collider `id`.
    fn collide_quad(
        &self,
        id: ColliderId,
        quad_index: usize,
        context: &StepContext,
    ) -> Option<Manifold> {
        let (body, level_colliders) = (self.body, context.level_colliders);
        let profile = level_colliders.get_definition(id).ground_profile.as_ref()?;
        if profile.track == body.constraint.track {
            let (start, end) = (profile.points[quad_index], profile.points[quad_index + 1]);
            let half_vector = (end - start) / 2.0;
            let middle = DVec2::new(
                self.get_track_offset(&context.tracks[profile.track.0], start.x + half_vector.x),
                start.y + half_vector.y - body.plane.center.y,
            );
            let gaps = middle.abs() - half_vector.abs() - self.margin;
            if gaps.x <= body.radius + UNROLLED_RANGE {
                let half_extents = self.rectangle[0].start.abs().max(self.rectangle[1].start.abs());
                gaps.cmple(half_extents).all().then_some(())?;
                return self
                    .collide(&build_segment(middle - half_vector, middle + half_vector)?, 0.0);
            }
        }
        let collider = level_colliders.get(id).get_ground_collider();
        let segment = slice_quad(
            collider.shape.as_trimesh()?,
            collider.pose.translation,
            quad_index,
            body.plane,
        )?;
        self.collide(&segment, 0.0)
    }

    /// Appends the manifolds of the body in `entry` with level colliders. Returns whether a
    /// kinematic body near it moves in this step.
    pub fn collide_with_level(
        &self,
        entry: &AwakeBody,
        context: &StepContext,
        manifolds: &mut Vec<LevelManifold>,
    ) -> bool {
        let mut surface = None;
        for &(id, quad_index) in &entry.nearby_quads {
            if let Some(manifold) = self.collide_quad(id, quad_index as usize, context)
                && let ground = context.level_colliders.get(id)
                && ground.is_solid()
            {
                let collider = ground.get_ground_collider();
                let GroundSurface { velocity, friction_scale } =
                    *surface.get_or_insert_with(|| (context.get_surface)(self.body.constraint));
                // The tangent of a floor points toward the track's start.
                let speed = if manifold.normal.y > MIN_FLOOR_NORMAL_Y { -velocity } else { 0.0 };
                let (surface_speeds, friction) =
                    (DVec3::Z * speed, self.get_friction(collider.friction) * friction_scale);
                add_manifold(
                    manifolds,
                    LevelManifold { manifold, surface_speeds, friction, is_moving: false },
                );
            }
        }
        let solids = entry.nearby_solids.iter();
        solids.fold(false, |has_moving_solid, &id| {
            has_moving_solid | self.collide_solid(id, context, manifolds)
        })
    }

    /// Appends the contacts with `other`. `body_indices` are those of the body and `other`.
    #[inline]
    pub fn collide_body(
        &self,
        other: &DynamicBody,
        body_indices: [usize; 2],
        tracks: &[Track],
        contacts: &mut Vec<Contact>,
    ) {
        let (body, track) = (self.body, self.body.constraint.track);
        let center = DVec2::new(
            self.get_track_offset(&tracks[track.0], other.horizontal_distance),
            other.plane.center.y - body.plane.center.y,
        );
        if other.constraint.track == track
            && center.x.abs() <= body.radius + other.radius + UNROLLED_RANGE
        {
            let rectangle =
                build_rectangle(center, other.get_axis(), other.half_extents.truncate());
            if let Some(manifold) = self.collide(&rectangle, other.get_contact_margin()) {
                contacts.push(self.build_body_contact(manifold, other, body_indices, 1.0, -center));
            }
        } else {
            // The bodies are in different planes, and a contact covers only motion in its first
            // body's plane, so each body gets its own contact.
            let [index, other_index] = body_indices;
            contacts.extend(self.collide_across_planes(other, body_indices));
            contacts
                .extend(BodyShape::new(other).collide_across_planes(body, [other_index, index]));
        }
    }

    fn collide_across_planes(&self, other: &DynamicBody, indices: [usize; 2]) -> Option<Contact> {
        let manifold =
            self.collide_projection((&other.collider).into(), other.get_contact_margin())?;
        let cosine = self.body.plane.heading.dot(other.plane.heading);
        let center = other.plane.to_local_point(self.body.plane.center).truncate();
        Some(self.build_body_contact(manifold, other, indices, cosine, center))
    }

    /// Converts `manifold` to a contact with `other`. `cosine` is the cosine of the angle between
    /// the two bodies' planes, and `center` is the body's center in the plane of `other`.
    #[inline]
    fn build_body_contact(
        &self,
        manifold: Manifold,
        other: &DynamicBody,
        body_indices: [usize; 2],
        cosine: f64,
        center: DVec2,
    ) -> Contact {
        let (normal, scale) = (manifold.normal, DVec2::new(cosine, 1.0));
        let get_arm =
            |point: ManifoldPoint| center + (point.position - normal * point.separation) * scale;
        let [first, second, deepest] = manifold.get_row_points();
        let arms = [get_arm(first), get_arm(second), get_arm(deepest)];
        let jacobian = build_jacobian(-normal * scale, -normal.perp() * scale, arms);
        manifold.to_contact(body_indices, jacobian, self.get_friction(other.collider.friction()))
    }
}
