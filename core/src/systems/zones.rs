//! The effects of [`Barrier`], [`SpeedScale`], [`Hazard`], [`Sensor`] and [`Cover`] on the player,
//! and the queries through which a mechanic applies them to its NPCs.

use teeter_ecs::Entity;

use super::scripted_move::start_respawn;
use crate::components::{
    Affects, Barrier, Cover, DisabledBarrier, Hazard, Sensor, SpeedScale, Surface,
};
use crate::signals::Signals;
use crate::spawn::SpawnContext;
use crate::static_world::StaticWorld;
use crate::track::{TrackPoint, TrackRange};
use crate::world::World;

/// A static component for an NPC that is not updated on every tick. The function returns the range
/// that the NPC stands on, within its indexed bounds. The NPC's own mechanic must update the
/// signal reference count of each [`ContactSensor`](crate::prelude::ContactSensor) in that range.
pub struct ComputedContactRange(pub fn(Entity, &StaticWorld, &World) -> Option<TrackRange>);

/// Modifies the `Surface` of `entity`, through which zones act on the player.
fn update_surface(world: &mut World, entity: Entity, update: impl FnOnce(&mut Surface)) {
    let mut surface = world.entities.get(entity).cloned().unwrap_or(Surface::DEFAULT);
    update(&mut surface);
    world.entities.insert(entity, surface);
}

fn apply_barrier(world: &mut World, entity: Entity, barrier: &Barrier) {
    let is_blocked = barrier.affects.includes_player()
        && !world.entities.has::<DisabledBarrier>(entity)
        && world.signals().evaluate_optional(&barrier.condition);
    update_surface(world, entity, |surface| surface.is_blocked = is_blocked);
}

/// Enables or disables the [`Barrier`] of `entity` for all actors. A barrier starts enabled, and
/// blocks while it is enabled and its `condition` is true. A respawn restores the checkpoint's
/// setting. Panics if `entity` has no `Barrier`.
pub fn set_barrier_enabled(
    static_world: &StaticWorld,
    world: &mut World,
    entity: Entity,
    is_enabled: bool,
) {
    world.entities.set_marker(entity, DisabledBarrier(()), !is_enabled);
    apply_barrier(world, entity, static_world.read(entity));
}

pub(crate) fn spawn_zone(context: &mut SpawnContext) {
    let (static_world, entity) = (context.static_world, context.entity);
    if let Some(barrier) = static_world.get::<Barrier>(entity) {
        context.subscribe_to_signals(&barrier.condition);
        apply_barrier(context.world, entity, barrier);
    }
    if let Some(zone) =
        static_world.get::<SpeedScale>(entity).filter(|zone| zone.affects.includes_player())
    {
        update_surface(context.world, entity, |surface| surface.speed_scale = zone.scale);
    }
}

pub(crate) fn update_barriers(static_world: &StaticWorld, world: &mut World) {
    for (entity, barrier) in static_world.query_signal_changes::<&Barrier>(world.signals()) {
        apply_barrier(world, entity, barrier);
    }
}

/// Returns whether `range` touches a [`Hazard`] that affects NPCs.
pub fn has_npc_hazard(static_world: &StaticWorld, range: TrackRange) -> bool {
    static_world.query_range::<&Hazard>(range).any(|(_, zone)| zone.affects.includes_npcs())
}

pub(crate) fn apply_hazards(static_world: &StaticWorld, world: &mut World) {
    let player = world.player();
    // A gap has no ground to touch, so a hazard there applies this many meters below the track.
    const MIN_FALL_DEPTH: f64 = 1.5;
    let has_fallen =
        || player.ground_contact().is_none() && player.altitude(static_world) < -MIN_FALL_DEPTH;
    let contact_range =
        player.get_contact_range().or_else(|| has_fallen().then(|| player.current_range()));
    if world.is_vulnerable()
        && contact_range.is_some_and(|range| {
            static_world
                .query_range::<&Hazard>(range)
                .any(|(_, zone)| zone.affects.includes_player())
        })
    {
        start_respawn(static_world, world);
    }
}

pub(crate) fn update_sensors(static_world: &StaticWorld, world: &mut World) {
    if world.is_in_play() {
        trigger_sensors(
            static_world,
            world,
            world.player().swept_range(),
            Affects::includes_player,
        );
    }
}

/// Applies each [`Sensor`] that touches `range` and whose `affects` satisfies `is_affected`.
pub fn trigger_sensors(
    static_world: &StaticWorld,
    world: &mut World,
    range: TrackRange,
    is_affected: fn(Affects) -> bool,
) {
    for (_, sensor) in
        static_world.query_range::<&Sensor>(range).filter(|(_, sensor)| is_affected(sensor.affects))
    {
        world.set_signal(static_world, sensor.signal, sensor.value);
    }
}

/// Returns an NPC's signed `displacement` from `from`, in meters, shortened to stop before the
/// first [`Barrier`] that currently blocks NPCs. `disabled_barriers` is the result of
/// `world.entities.query_cloned()`.
pub fn limit_npc_movement(
    static_world: &StaticWorld,
    signals: &Signals,
    disabled_barriers: &[(Entity, DisabledBarrier)],
    from: TrackPoint,
    displacement: f64,
) -> f64 {
    const CLEARANCE: f64 = 0.5;
    let blocks_npcs = |barrier: &Barrier| {
        barrier.affects.includes_npcs() && signals.evaluate_optional(&barrier.condition)
    };
    let range = TrackRange::between(from.track, from.distance, from.distance + displacement);
    let hits = static_world.query_range_hits::<&Barrier>(range).filter(|(hit, barrier)| {
        blocks_npcs(barrier) && disabled_barriers.iter().all(|(entity, _)| *entity != hit.entity)
    });
    let barrier_distances = hits.map(|(hit, _)| {
        let near_end = if displacement > 0.0 { hit.range.from } else { hit.range.to };
        (near_end + hit.lap_offset - from.distance) * displacement.signum()
    });
    let free_distances = barrier_distances
        .filter(|&distance| distance >= 0.0)
        .map(|distance| (distance - CLEARANCE).max(0.0));
    free_distances.fold(displacement.abs(), f64::min).copysign(displacement)
}

/// Returns the lowest [`SpeedScale`] that affects NPCs at `point`, or 1 if there is none.
pub fn get_npc_speed_scale(static_world: &StaticWorld, point: TrackPoint) -> f64 {
    let zones = static_world
        .query_range::<&SpeedScale>(point.to_range())
        .filter(|(_, zone)| zone.affects.includes_npcs());
    zones.map(|(_, zone)| zone.scale).fold(1.0, f64::min)
}

/// Returns whether the player is crouching in [`Cover`].
pub fn is_player_hidden(static_world: &StaticWorld, world: &World) -> bool {
    let player = world.player();
    player.is_crouching()
        && player.ground_contact().is_some()
        && static_world.query_range::<&Cover>(player.current_range()).next().is_some()
}
