//! Resolves the current pose of any entity from its components.

use teeter_ecs::{Entity, PLAYER};

use crate::components::{Body, Despawned};
use crate::kinematics::{KinematicBody, get_body_pose};
use crate::level::Transform;
use crate::static_world::StaticWorld;
use crate::world::World;

/// A static component for an entity whose pose is computed on demand from its other components. The
/// function's last argument is the entity's static [`Transform`].
pub struct ComputedTransform(pub fn(Entity, &StaticWorld, &World, Transform) -> Transform);

/// Returns the current pose of `entity`, or the identity if it has none.
pub fn get_transform(static_world: &StaticWorld, world: &World, entity: Entity) -> Transform {
    let static_transform = static_world.get(entity).copied().unwrap_or_default();
    if entity == PLAYER {
        let (player, rotation) =
            (world.player(), world.player().frame(static_world).rotation().as_quat());
        Transform { position: player.position(static_world).as_vec3(), rotation }
    } else if let Some(ComputedTransform(compute)) = static_world.get(entity) {
        compute(entity, static_world, world, static_transform)
    } else if let Some(body) = static_world.get::<KinematicBody>(entity) {
        body.get_pose(entity, world).into()
    } else if let Some(body) = world.entities.get::<Body>(entity) {
        get_body_pose(static_world, world, entity, body).into()
    } else if let Some(&Despawned(position, rotation)) = world.entities.get(entity) {
        Transform { position, rotation }
    } else {
        world.entities.get(entity).copied().unwrap_or(static_transform)
    }
}
