//! Speeds up the spawn point lint, which runs a simulation from each checkpoint. It *prunes* each
//! of those simulations by stopping the entities that cannot affect that checkpoint, so that their
//! cost does not grow with the level.

use std::collections::BTreeSet;

use glam::Vec3;
use rapier3d::parry::bounding_volume::{Aabb, BoundingVolume};
use teeter_ecs::Entity;

use super::Simulation;
use crate::components::{Barrier, Body, ContactSensor, Sensor};
use crate::kinematics::{Active, KinematicBody, has_transient_floor};
use crate::level::{EntityDefinition, Transform};
use crate::mechanics::character::{Character, schedule_patrols};
use crate::mechanics::checkpoint::Checkpoint;
use crate::mechanics::watchman::Watchman;
use crate::physics::decode_owner;
use crate::signals::SignalId;
use crate::spatial::Bounds;
use crate::static_world::StaticWorld;
use crate::systems::bodies::despawn_body;
use crate::systems::passages::Passage;
use crate::systems::transform::get_transform;
use crate::track::{TrackPoint, TrackRange};

/// A simulation with at most this many moving entities is not pruned. It is also the limit, per
/// checkpoint, on distant entities that keep moving because they can set a signal read near it.
pub(super) const MAX_UNPRUNED_ENTITIES: usize = 32;
/// An entity affects the spawn points that are within this many meters along every axis.
const PRUNING_RADIUS: f32 = 30.0;

#[derive(Clone, Copy)]
struct SpawnPoint {
    point: TrackPoint,
    position: Vec3,
    line: usize,
}

#[derive(Clone, Copy)]
struct MovingEntity {
    entity: Entity,
    position: Vec3,
    /// The bounds of the entities that react to any signal that this entity can set.
    influence_bounds: Option<Aabb>,
}

/// Calls `visit` with each checkpoint's point and level file line, and with a copy of `simulation`
/// whose cost per tick depends only on the entities near that checkpoint.
pub(super) fn visit_checkpoints(
    simulation: &Simulation,
    visit: &mut impl FnMut(&Simulation, TrackPoint, usize),
) {
    let (static_world, world) = (simulation.static_world(), &simulation.world);
    let mut spawn_points: Vec<_> = static_world
        .query::<(&Checkpoint, &EntityDefinition)>()
        // A checkpoint on a floor that a jump or a signal can remove activates only while the
        // player stands on that floor.
        .filter(|(_, (checkpoint, _))| !has_transient_floor(static_world, checkpoint.point))
        .map(|(_, (&Checkpoint { point }, definition))| SpawnPoint {
            point,
            position: point.get_world_position(&static_world.tracks[point.track.0]).as_vec3(),
            line: definition.line,
        })
        .collect();
    if spawn_points.is_empty() {
        return;
    }
    let characters = static_world
        .query::<&Character>()
        .map(|(entity, character)| (entity, Some(character.get_patrol_range())));
    let bodies = world.physics.iter_awake_bodies().filter_map(|(_, collider)| {
        let entity = decode_owner(collider.user_data)?;
        let range = world.entities.get::<Body>(entity)?.constraint.map(|constraint| {
            let [from, to] = [-PRUNING_RADIUS, PRUNING_RADIUS]
                .map(|offset| constraint.distance + f64::from(offset));
            TrackRange::between(constraint.track, from, to)
        });
        Some((entity, range))
    });
    let platforms = world.entities.query::<&Active>().map(|(entity, _)| (entity, None));
    let signal_influences = compute_signal_influences(static_world);
    let moving_entities = characters.chain(bodies).chain(platforms).map(|(entity, range)| {
        let signals = range.into_iter().flat_map(|range| iter_sensor_signals(static_world, range));
        let influences = signals.filter_map(|signal| signal_influences[signal.0]);
        let influence_bounds = influences.reduce(|left, right| left.merged(&right));
        MovingEntity {
            entity,
            position: get_transform(static_world, world, entity).position,
            influence_bounds,
        }
    });
    visit_subdivisions(simulation.clone(), moving_entities.collect(), &mut spawn_points, visit);
}

/// Returns the signals that an entity can set by moving in `range`.
fn iter_sensor_signals(
    static_world: &StaticWorld,
    range: TrackRange,
) -> impl Iterator<Item = SignalId> {
    static_world.find_range_hits(range).filter_map(|hit| {
        let sensor_signal = static_world.get::<Sensor>(hit.entity).map(|sensor| sensor.signal);
        sensor_signal.or_else(|| Some(static_world.get::<ContactSensor>(hit.entity)?.signal))
    })
}

/// Returns the influence bounds of each signal: the bounds of the entities that react to it, or to
/// a signal that it can change through a `when` condition or a character. It is unbounded if a
/// watchman may react, because a watchman can go anywhere.
fn compute_signal_influences(static_world: &StaticWorld) -> Vec<Option<Aabb>> {
    let has_watchmen = static_world.any_entity_has::<Watchman>();
    let get_entity_bounds = |entity: Entity| {
        if static_world.has::<Watchman>(entity)
            || has_watchmen
                && (static_world.has::<Barrier>(entity) || static_world.has::<Passage>(entity))
        {
            Aabb::new(Vec3::MIN, Vec3::MAX)
        } else if let Some(&range) = static_world.get::<TrackRange>(entity) {
            Bounds::from_track_range(&static_world.tracks[range.track.0], range, 0.0).0
        } else {
            let transform = static_world.get::<Transform>(entity).copied().unwrap_or_default();
            Aabb::new(transform.position, transform.position)
        }
    };
    // For each signal, the signals that can change it.
    let mut source_signals = vec![BTreeSet::new(); static_world.signal_subscribers.len()];
    for (signal, expression) in &static_world.data.signal_graph.derived {
        source_signals[signal.0].extend(expression.collect_signals());
    }
    // Pairs of a signal and bounds that are still to be merged into its influence.
    let mut pending_bounds = Vec::new();
    for (signal, entities) in (0..).map(SignalId).zip(&static_world.signal_subscribers) {
        for &entity in entities {
            // A character can endanger the player only by setting a signal.
            match static_world.get::<Character>(entity) {
                Some(character) => iter_sensor_signals(static_world, character.get_patrol_range())
                    .for_each(|output| _ = source_signals[output.0].insert(signal)),
                None => pending_bounds.push((signal, get_entity_bounds(entity))),
            }
        }
    }
    let mut influences: Vec<Option<Aabb>> = vec![None; source_signals.len()];
    let mut changed_signals = BTreeSet::new();
    loop {
        for (signal, bounds) in pending_bounds.drain(..) {
            let merged = Some(influences[signal.0].map_or(bounds, |other| other.merged(&bounds)));
            if std::mem::replace(&mut influences[signal.0], merged) != merged {
                changed_signals.insert(signal);
            }
        }
        for signal in std::mem::take(&mut changed_signals) {
            let bounds = influences[signal.0];
            pending_bounds.extend(
                source_signals[signal.0].iter().filter_map(|&cause| Some((cause, bounds?))),
            );
        }
        if pending_bounds.is_empty() {
            return influences;
        }
    }
}

/// Stops the `moving_entities` that do not affect `spawn_points`, and recurses into each half of
/// the points, as in a k-d tree. Each entity is therefore stopped a logarithmic number of times,
/// and not once for each point.
fn visit_subdivisions(
    mut simulation: Simulation,
    mut moving_entities: Vec<MovingEntity>,
    spawn_points: &mut [SpawnPoint],
    visit: &mut impl FnMut(&Simulation, TrackPoint, usize),
) {
    let bounds = Aabb::from_points(spawn_points.iter().map(|spawn_point| spawn_point.position));
    let get_separation =
        |mins: Vec3, maxs: Vec3| (bounds.mins - maxs).max(mins - bounds.maxs).max_element();
    if moving_entities.len() > MAX_UNPRUNED_ENTITIES {
        let get_distance = |moving_entity: &MovingEntity| {
            get_separation(moving_entity.position, moving_entity.position)
        };
        let (mut signal_setters, mut stopped_entities): (Vec<_>, Vec<_>) = moving_entities
            .extract_if(.., |moving_entity| get_distance(moving_entity) > PRUNING_RADIUS)
            .partition(|moving_entity| {
                moving_entity
                    .influence_bounds
                    .is_some_and(|aabb| get_separation(aabb.mins, aabb.maxs) <= PRUNING_RADIUS)
            });
        // If every entity set a signal that is read everywhere, keeping them all would take
        // quadratic time. Keep those with the smallest influence bounds, and among equals the
        // nearest.
        let max_count = MAX_UNPRUNED_ENTITIES * spawn_points.len();
        if signal_setters.len() > max_count {
            signal_setters.sort_by_cached_key(|moving_entity| {
                let extent =
                    moving_entity.influence_bounds.map_or(0.0, |aabb| aabb.extents().max_element());
                // The bits of non-negative floats have the same order as their values.
                [extent, get_distance(moving_entity)].map(f32::to_bits)
            });
            stopped_entities.extend(signal_setters.drain(max_count..));
        }
        moving_entities.append(&mut signal_setters);
        stopped_entities
            .iter()
            .for_each(|moving_entity| simulation.stop_entity(moving_entity.entity));
        schedule_patrols(&simulation.shared.static_world, &mut simulation.world);
    }
    if moving_entities.len() <= MAX_UNPRUNED_ENTITIES || spawn_points.len() <= 1 {
        return spawn_points.iter().for_each(|spawn| visit(&simulation, spawn.point, spawn.line));
    }
    let axis = bounds.extents().max_position();
    spawn_points.sort_by(|left, right| left.position[axis].total_cmp(&right.position[axis]));
    let (lower_half, upper_half) = spawn_points.split_at_mut(spawn_points.len() / 2);
    visit_subdivisions(simulation.clone(), moving_entities.clone(), lower_half, visit);
    visit_subdivisions(simulation, moving_entities, upper_half, visit);
}

impl Simulation {
    /// Excludes a platform, a dynamic body or a character from the per-tick updates.
    fn stop_entity(&mut self, entity: Entity) {
        let (static_world, world) = (&self.shared.static_world, &mut self.world);
        if static_world.has::<KinematicBody>(entity) {
            world.entities.remove::<Active>(entity);
        } else if world.entities.has::<Body>(entity) {
            despawn_body(static_world, world, entity);
        } else {
            world.entities.remove_all_components(entity);
        }
    }
}
