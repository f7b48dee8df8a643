//! Riders: boxes that sleep on a lift, which is a platform that moves only vertically.
//!
//! Vertical acceleration only scales gravity, so boxes that rest on a lift stay at rest on it for as
//! long as nothing else touches them. The lift can then be inactive: it still moves, but physics
//! keeps stale poses for it and its riders. A rider's current pose is derived from the lift's.

use glam::Vec3;
use serde::Serialize;
use teeter_ecs::{Component, Entity};

use super::KinematicBody;
use crate::components::Body;
use crate::math::Pose;
use crate::physics::{GRAVITY, Layer, decode_owner};
use crate::spatial::Bounds;
use crate::static_world::StaticWorld;
use crate::world::World;

/// The largest acceleration at which a lift's riders can sleep, as a fraction of gravity.
const MAX_ACCELERATION_FRACTION: f64 = 0.9;

/// The boxes that sleep on an inactive lift. The checksum covers only the presence of this component
/// and of [`Carrier`], since the poses determine which lift a box is on.
#[derive(Clone, Serialize)]
pub(crate) struct Riders {
    #[serde(skip)]
    pub entities: Vec<Entity>,
}

impl Component for Riders {
    const NAME: &'static str = "riders";
}

/// The lift on which a box sleeps. The box's [`Body`] and collider keep the pose from the tick on
/// which the lift became inactive.
#[derive(Clone, Copy, Serialize)]
pub(crate) struct Carrier {
    #[serde(skip)]
    pub lift: Entity,
}

impl Component for Carrier {
    const NAME: &'static str = "carrier";
}

impl KinematicBody {
    /// If the body is a lift that always runs, and never accelerates fast enough to leave a rider
    /// behind, returns the lowest and the highest y of its center.
    pub(crate) fn get_steady_lift_range(&self) -> Option<[f32; 2]> {
        let (motion, travel) = (&self.motion, self.motion.travel.as_ref()?);
        let has_only_travel = motion.rotator.is_none()
            && motion.parent.is_none()
            && motion.run_condition.is_none()
            && self.beat_pattern.is_none()
            && self.presence_condition.is_none();
        has_only_travel.then_some(())?;
        let (length, start_y) = (travel.curve.length(), motion.rest_pose.translation.y);
        let end = travel.curve.get_position(length);
        let end_y = start_y + end.y as f32;
        // The path is a straight vertical line if its end is directly above or below its start, at
        // a distance equal to its length.
        (end.with_y(0.0).length() < 1e-6
            && end.y.abs() > length * (1.0 - 1e-6)
            && length * travel.cycle.get_max_acceleration() < MAX_ACCELERATION_FRACTION * GRAVITY)
            .then_some([start_y.min(end_y), start_y.max(end_y)])
    }
}

/// Returns the current pose of `body`, which belongs to `entity`, even if it sleeps on a lift.
pub(crate) fn get_body_pose(
    static_world: &StaticWorld,
    world: &World,
    entity: Entity,
    body: &Body,
) -> Pose {
    let offset_y = world.entities.get(entity).map_or(0.0, |&Carrier { lift }| {
        static_world.read::<KinematicBody>(lift).get_pose(lift, world).translation.y
            - world.entities.read::<Body>(lift).position.y
    });
    Pose::from_parts(body.position + Vec3::Y * offset_y, body.rotation)
}

/// Returns the boxes that sleep on `lift`, with their current poses.
pub(crate) fn iter_riders(
    static_world: &StaticWorld,
    world: &World,
    lift: Entity,
) -> impl Iterator<Item = (Entity, Pose)> {
    let riders = world.entities.get(lift).into_iter().flat_map(|Riders { entities }| entities);
    riders.filter_map(|&rider| {
        Some((rider, get_body_pose(static_world, world, rider, world.entities.get(rider)?)))
    })
}

/// Returns the dynamic bodies on [`Layer::Solid`] that may be in `bounds`, with their poses, sorted
/// by entity id. Unlike a collider query, it returns the current pose of a box that sleeps on an
/// inactive lift.
pub fn find_solid_bodies(
    static_world: &StaticWorld,
    world: &World,
    bounds: Bounds,
) -> Vec<(Entity, Pose)> {
    let colliders = world.physics.find_dynamic_colliders(bounds, &[Layer::Solid]).into_iter();
    let mut bodies: Vec<_> = colliders
        .filter_map(|collider| Some((decode_owner(collider.user_data)?, *collider.position())))
        .filter(|&(entity, _)| !world.entities.has::<Carrier>(entity))
        .chain(
            static_world
                .find_in_bounds(bounds)
                .flat_map(|lift| iter_riders(static_world, world, lift)),
        )
        .collect();
    bodies.sort_unstable_by_key(|(entity, _)| entity.id());
    bodies.dedup_by_key(|&mut (entity, _)| entity);
    bodies
}
