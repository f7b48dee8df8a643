//! Puts riders to sleep: the boxes on a lift (a platform that moves vertically) that is far from
//! the player. They stay asleep while the lift moves.

use teeter_ecs::Entity;

use crate::components::{Body, Surface};
use crate::kinematics::{Active, Carrier, KinematicBody, Riders};
use crate::spatial::Bounds;
use crate::static_world::StaticWorld;
use crate::track::{TrackConstraint, TrackRange};
use crate::world::World;

impl KinematicBody {
    /// If the active platform `entity` is a lift, and every dynamic body in `bounds` rides it without
    /// touching anything else, puts those bodies to sleep and deactivates the lift. `bounds` must
    /// contain everything that can touch the lift. Returns `None` if it changed nothing.
    pub(super) fn try_sleep_riders(
        &self,
        entity: Entity,
        bounds: Bounds,
        static_world: &StaticWorld,
        world: &mut World,
    ) -> Option<()> {
        let (heights, lift) = (self.get_steady_lift_range()?, world.entities.get::<Body>(entity)?);
        let offset_y_range = heights.map(|height| height - lift.position.y);
        let riders =
            world.physics.find_isolated_riders(lift.collider_id(), bounds, offset_y_range)?;
        for &rider in &riders {
            // A nearby `Surface` is harmless, because it acts only through the ground. Any other
            // entity, such as a plate, may read the box's height, which is stale during sleep.
            let TrackConstraint { track, distance } =
                world.entities.read::<Body>(rider).constraint?;
            let radius = f64::from(bounds.0.half_extents().x);
            let mut hits = static_world.find_range_hits(TrackRange::between(
                track,
                distance - radius,
                distance + radius,
            ));
            hits.all(|hit| world.entities.has::<Surface>(hit.entity)).then_some(())?;
        }
        for &rider in &riders {
            world.physics.sleep_body(rider);
            world.entities.insert(rider, Carrier { lift: entity });
        }
        world.entities.insert(entity, Riders { entities: riders });
        world.entities.remove::<Active>(entity);
        Some(())
    }
}
