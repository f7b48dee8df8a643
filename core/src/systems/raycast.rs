//! Ray casts for lasers and lines of sight. They are exact even far from the player, where the
//! colliders of inactive platforms, and of the boxes that sleep on them, are stale.

use glam::DVec3;
use rapier3d::prelude::{Aabb, Collider, Ray};
use teeter_ecs::Entity;

use crate::kinematics::{KinematicBody, iter_riders};
use crate::physics::Layer;
use crate::spatial::Bounds;
use crate::static_world::StaticWorld;
use crate::world::World;

/// Returns the distance along `ray` to the first hit, or `max_distance` if there is none. `layers`
/// must include [`Layer::Solid`].
pub fn cast_ray(
    static_world: &StaticWorld,
    world: &World,
    ray: &Ray,
    max_distance: f32,
    layers: &[Layer],
) -> f32 {
    let bounds = Bounds(Aabb::from_points([ray.origin, ray.point_at(max_distance)]));
    let (mut max_distance, mut stale_entities) = (max_distance, Vec::new());
    for (entity, distance) in
        cast_at_stale_colliders(static_world, world, bounds, ray, max_distance)
    {
        max_distance = max_distance.min(distance);
        stale_entities.push(entity);
        for (rider, pose) in iter_riders(static_world, world, entity) {
            let shape = world.physics.get_dynamic_collider(rider).shape();
            max_distance = shape.cast_ray(&pose, ray, max_distance, true).unwrap_or(max_distance);
            stale_entities.push(rider);
        }
    }
    world.physics.cast_ray(ray, max_distance, layers, &stale_entities)
}

/// Returns the unobstructed distance from `from` toward `to`, and the total distance between them.
pub fn cast_segment(
    static_world: &StaticWorld,
    world: &World,
    from: DVec3,
    to: DVec3,
) -> (f32, f32) {
    let (direction, length) = (to - from).as_vec3().normalize_and_length();
    (
        cast_ray(
            static_world,
            world,
            &Ray::new(from.as_vec3(), direction),
            length,
            &[Layer::Solid],
        ),
        length,
    )
}

/// Returns each platform in `bounds` that has a stale collider, with the distance at which `ray`
/// hits it at its current pose, or `max_distance` on a miss.
fn cast_at_stale_colliders(
    static_world: &StaticWorld,
    world: &World,
    bounds: Bounds,
    ray: &Ray,
    max_distance: f32,
) -> impl Iterator<Item = (Entity, f32)> {
    let platforms = static_world.query_bounds::<&KinematicBody>(bounds);
    platforms.filter(move |(entity, platform)| platform.has_stale_collider(*entity, world)).map(
        move |(entity, platform)| {
            let colliders = platform.should_be_present(world).then(|| {
                platform.build_current_colliders(entity, world, platform.get_pose(entity, world))
            });
            let cast_at_collider = |collider: Collider| {
                collider.shape().cast_ray(collider.position(), ray, max_distance, true)
            };
            (
                entity,
                colliders
                    .into_iter()
                    .flatten()
                    .filter_map(cast_at_collider)
                    .fold(max_distance, f32::min),
            )
        },
    )
}
