//! Flip platforms, which reverse their rotation each time the player jumps.

use crate::event::Event;
use crate::kinematics::{Active, FlipProgress, HasNearbyBody, KinematicBody, Turning};
use crate::static_world::StaticWorld;
use crate::world::World;

/// Advances each turning flip platform by one tick.
pub(crate) fn advance_flips(static_world: &StaticWorld, world: &mut World) {
    for (entity, Turning) in world.entities.query_cloned() {
        let flip = static_world
            .get::<KinematicBody>(entity)
            .and_then(|platform| platform.flip)
            .expect("an entity with `Turning` must be a flip platform");
        let FlipProgress { ticks, is_forward } = flip.get_progress(world);
        if flip.is_turning(world) {
            let ticks = if is_forward { ticks + 1 } else { ticks - 1 };
            world.entities.insert(entity, FlipProgress { ticks, is_forward });
        } else {
            world.entities.remove::<Turning>(entity);
        }
    }
}

/// Reverses every flip platform from its current progress if the player jumped in this tick.
pub(crate) fn reverse_flips(_: &StaticWorld, world: &mut World) {
    if world.has_event(Event::JUMP) {
        for (entity, progress) in world.entities.query_cloned::<FlipProgress>() {
            world
                .entities
                .insert(entity, FlipProgress { is_forward: !progress.is_forward, ..progress });
            world.entities.insert(entity, Turning);
        }
        for (entity, HasNearbyBody) in world.entities.query_cloned() {
            world.entities.insert(entity, Active);
        }
    }
}
