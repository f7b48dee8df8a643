//! Platform activation. Only platforms marked [`Active`] are updated on a tick, so the others cost
//! nothing.
//!
//! An *animated* platform is one whose pose is a function of its clock or of its flip progress.
//! That includes a signal-controlled platform while its clock runs. Drawing and traces compute that
//! pose directly, so the collider needs updating only while the player or a body could touch it.

use glam::{DVec3, Vec3};
use rapier3d::parry::bounding_volume::BoundingVolume;
use teeter_ecs::Entity;

use crate::kinematics::{
    Active, HasNearbyBody, KinematicBody, MotionClock, MotionTime, SignalClock,
};
use crate::physics::Layer;
use crate::spatial::Bounds;
use crate::static_world::StaticWorld;
use crate::systems::bodies::{teleport_body, wake_riders};
use crate::time::Tick;
use crate::world::World;

/// The distance from the player within which platforms are active, in meters. It covers the tallest
/// stack and the parcels that fall from it.
const ACTIVATION_RADIUS: f64 = 12.0;
/// The interval at which active animated platforms are checked for deactivation.
const DEACTIVATION_INTERVAL_TICKS: Tick = 8;
/// A platform cannot disturb a resting dynamic body that is more than this many meters outside its
/// bounds.
const CONTACT_MARGIN: f64 = 0.2;

impl KinematicBody {
    /// Also returns `true` if a navigation link ends nearby, since the player can arrive there.
    fn has_nearby_body(&self, static_world: &StaticWorld, world: &World) -> bool {
        let dynamic_colliders = world.physics.find_dynamic_colliders(
            self.get_motion_bounds(CONTACT_MARGIN),
            &[Layer::Solid, Layer::Parcel],
        );
        !dynamic_colliders.is_empty()
            || static_world.has_link_endpoint(self.get_player_contact_bounds())
    }

    /// Removes [`Active`] unless the platform still needs updates. `nearby_entities` is the result
    /// of [`activate_platforms`]. The caller must check that the platform's collider is up to date.
    pub(crate) fn try_deactivate(
        &self,
        entity: Entity,
        nearby_entities: Option<&[Entity]>,
        static_world: &StaticWorld,
        world: &mut World,
    ) {
        if self.is_animated(entity, world) {
            if nearby_entities
                .is_none_or(|nearby_entities| nearby_entities.binary_search(&entity).is_ok())
            {
                return;
            }
            let is_changing = self.is_time_driven(entity, world)
                || self.presence_condition.is_some()
                || self.flip.is_some_and(|flip| flip.is_turning_or_just_stopped(world));
            let has_nearby_body = self.has_nearby_body(static_world, world);
            if is_changing && has_nearby_body {
                return;
            }
            world.entities.set_marker(entity, HasNearbyBody, has_nearby_body);
        }
        world.entities.remove::<Active>(entity);
    }

    /// Adds [`Active`]. A stale collider is teleported, because moving it that far in one physics
    /// step would launch any body that it touched.
    fn activate(&self, entity: Entity, static_world: &StaticWorld, world: &mut World) {
        if world.entities.set_marker(entity, Active, true)
            && self.is_animated(entity, world)
            && !wake_riders(static_world, world, entity)
        {
            teleport_body(static_world, world, entity, self.get_pose(entity, world), Vec3::ZERO);
        }
    }

    /// Starts or stops the platform's clock, and activates the platform if its motion or its
    /// presence changes.
    fn apply_signals(&self, entity: Entity, static_world: &StaticWorld, world: &mut World) {
        if let Some(condition) = self.motion.find_run_condition() {
            let (clock, is_running) =
                (self.get_clock(entity, world), condition.evaluate(world.signals()));
            if is_running != clock.is_running {
                self.activate(entity, static_world, world);
                let clock = SignalClock::new(MotionClock { is_running, ..clock }, world);
                world.entities.insert(entity, clock);
            }
        }
        if self.presence_condition.is_some()
            && self.is_enabled(world) != self.is_present(entity, world)
        {
            self.activate(entity, static_world, world);
        }
    }
}

/// Advances the platforms' clocks, and activates the platforms that a signal has changed, or that
/// are near the player or an awake body. Returns those nearby entities, sorted, once every
/// [`DEACTIVATION_INTERVAL_TICKS`], and `None` on other ticks.
pub(crate) fn activate_platforms(
    static_world: &StaticWorld,
    world: &mut World,
) -> Option<Vec<Entity>> {
    for (entity, platform) in static_world.query_signal_changes::<&KinematicBody>(world.signals()) {
        platform.apply_signals(entity, static_world, world);
    }
    if world.resources.get::<MotionTime>().is_some() {
        world.resources.write::<MotionTime>().0 += 1;
    }
    let position = world.player().position(static_world);
    if world.tick() % DEACTIVATION_INTERVAL_TICKS != 1 {
        activate_new_platforms_near(static_world, world, position);
        return None;
    }
    deactivate_lifts_with_riders(static_world, world, position);
    Some(activate_platforms_near(static_world, world, position))
}

/// Deactivates the lifts that are far from `player_position`, and that are active only because of
/// their riders: the boxes that rest on them.
fn deactivate_lifts_with_riders(
    static_world: &StaticWorld,
    world: &mut World,
    player_position: DVec3,
) {
    let player_bounds = get_player_bounds(player_position);
    for (entity, Active) in world.entities.query_cloned() {
        let platform = static_world.read::<KinematicBody>(entity);
        if platform.get_steady_lift_range().is_some()
            && let contact_bounds = platform.get_player_contact_bounds()
            && !contact_bounds.0.intersects(&player_bounds.0)
            && !static_world.has_link_endpoint(contact_bounds)
        {
            platform.try_sleep_riders(
                entity,
                platform.get_motion_bounds(CONTACT_MARGIN),
                static_world,
                world,
            );
        }
    }
}

/// Activates the animated platforms near `player_position` or near an awake body, and returns the
/// entities there, sorted.
pub(crate) fn activate_platforms_near(
    static_world: &StaticWorld,
    world: &mut World,
    player_position: DVec3,
) -> Vec<Entity> {
    let mut entities = world.physics.take_nearby_collider_owners(true);
    let nearby_platforms =
        static_world.query_bounds::<&KinematicBody>(get_player_bounds(player_position));
    entities.extend(nearby_platforms.map(|(entity, _)| entity));
    entities.sort_unstable();
    entities.dedup();
    activate_animated_platforms(static_world, world, entities.iter().copied());
    entities
}

/// Like [`activate_platforms_near`], but skips each body whose list of nearby colliders has not
/// been rebuilt. Those platforms are still active, because an animated platform is deactivated only
/// by the check every [`DEACTIVATION_INTERVAL_TICKS`].
fn activate_new_platforms_near(
    static_world: &StaticWorld,
    world: &mut World,
    player_position: DVec3,
) {
    let owners = world.physics.take_nearby_collider_owners(false);
    let nearby_platforms =
        static_world.query_bounds::<&KinematicBody>(get_player_bounds(player_position));
    activate_animated_platforms(
        static_world,
        world,
        nearby_platforms.map(|(entity, _)| entity).chain(owners),
    );
}

fn get_player_bounds(player_position: DVec3) -> Bounds {
    Bounds::from_center(player_position, ACTIVATION_RADIUS)
}

/// Activates those `entities` that are animated platforms, in order of entity id.
fn activate_animated_platforms(
    static_world: &StaticWorld,
    world: &mut World,
    entities: impl Iterator<Item = Entity>,
) {
    let mut inactive_platforms = Vec::new();
    entities.for_each(|entity| {
        if !world.entities.has::<Active>(entity)
            && let Some(platform) = static_world.get::<KinematicBody>(entity)
            && platform.is_animated(entity, world)
        {
            inactive_platforms.push((entity, platform));
        }
    });
    inactive_platforms.sort_unstable_by_key(|&(entity, _)| entity);
    for (entity, platform) in inactive_platforms {
        platform.activate(entity, static_world, world);
    }
}
