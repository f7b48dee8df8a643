//! Character patrol movement. A level may have thousands of patrolling characters, so only those
//! marked [`Stepped`] are updated on every tick. The others' positions are computed on demand from
//! the tick, by [`Patrol::advance_to`].

use super::components::{Character, CharacterLook};
use super::schedule::{PatrolSchedule, SignalWrite, ZoneOverlap};
use super::trajectory::{DISPLACEMENT_TOLERANCE, Patrol, PatrolMode};
use crate::prelude::*;

/// A character that patrols over more triggers and plates than this is [`Stepped`]. The limit keeps
/// the size of the [`PatrolSchedule`] linear in the number of characters.
const MAX_SCHEDULED_ZONES: usize = 64;

/// Marks a character that is moved one tick at a time, because a zone on its patrol range can block
/// it, slow it or reset it to `home`, or because it exceeds [`MAX_SCHEDULED_ZONES`]. Its stored
/// [`Patrol`] is always current, and has the mode `Stopped` so that it is never extrapolated.
#[derive(Clone, Copy, Serialize)]
pub(super) struct Stepped;

impl Component for Stepped {
    const NAME: &'static str = "stepped_patrol";
    const IS_OPTIMIZATION_FLAG: bool = true;
}

impl Character {
    /// Returns the patrol state after the last update, or `None` if the character has no patrol.
    fn get_patrol(&self, entity: Entity, world: &World) -> Option<Patrol> {
        let patrol = world.entities.get::<Patrol>(entity)?;
        Some(patrol.advance_to(self, world.resources.read::<PatrolSchedule>().tick))
    }

    pub(super) fn get_track_point(&self, entity: Entity, world: &World) -> TrackPoint {
        self.get_point_at(self.get_patrol(entity, world).map_or(0.0, |patrol| patrol.offset))
    }

    /// Returns the signed track distance from the character to the player, in meters.
    pub(super) fn get_offset_to_player(
        &self,
        entity: Entity,
        static_world: &StaticWorld,
        world: &World,
    ) -> f64 {
        static_world.tracks[self.home.track.0].get_signed_distance(
            self.get_track_point(entity, world).distance,
            world.player().distance,
        )
    }

    /// Returns `patrol` with its mode and direction updated from the character's signal conditions,
    /// and from whether the player is talking to it.
    fn select_mode(&self, entity: Entity, world: &World, patrol: Patrol) -> Patrol {
        let is_stopped = match get_conversation_partner(world) == Some(entity) {
            true => self.outbound_condition.is_none(),
            false => !world.signals().evaluate_optional(&self.presence_condition),
        };
        match &self.outbound_condition {
            _ if is_stopped => Patrol { mode: PatrolMode::Stopped, ..patrol },
            None => Patrol { mode: PatrolMode::Looping, ..patrol },
            Some(condition) => {
                let is_outbound = condition.evaluate(world.signals());
                Patrol { mode: PatrolMode::OneWay, is_outbound, ..patrol }
            }
        }
    }

    /// Returns whether the character presses plates. One with the `ghost` look floats.
    fn has_ground_contact(&self, entity: Entity, world: &World) -> bool {
        self.look != CharacterLook::Ghost && self.is_present(entity, world)
    }

    /// Returns the signed displacement of the step from `patrol`, in meters.
    fn compute_step_displacement(
        &self,
        patrol: &Patrol,
        static_world: &StaticWorld,
        world: &World,
        disabled_barriers: &[(Entity, DisabledBarrier)],
    ) -> f64 {
        if patrol.mode == PatrolMode::Stopped || world.tick() < patrol.pause_end_tick {
            return 0.0;
        }
        let (point, offset) = (self.get_point_at(patrol.offset), patrol.get_remaining_offset(self));
        let offset =
            limit_npc_movement(static_world, world.signals(), disabled_barriers, point, offset);
        let distance_per_tick = self.distance_per_tick * get_npc_speed_scale(static_world, point);
        match offset.abs() - DISPLACEMENT_TOLERANCE <= distance_per_tick {
            true => offset,
            false => distance_per_tick.copysign(offset),
        }
    }

    /// Returns the character's signed displacement in the next tick, in meters.
    pub(super) fn get_displacement(
        &self,
        entity: Entity,
        static_world: &StaticWorld,
        world: &World,
    ) -> f64 {
        self.get_patrol(entity, world).map_or(0.0, |patrol| {
            let patrol = self.select_mode(entity, world, patrol);
            self.compute_step_displacement(
                &patrol,
                static_world,
                world,
                &world.entities.query_cloned(),
            )
        })
    }
}

/// Returns the track range in which a character presses plates: its [`ComputedContactRange`].
pub(super) fn compute_contact_range(
    entity: Entity,
    static_world: &StaticWorld,
    world: &World,
) -> Option<TrackRange> {
    let character = static_world.read::<Character>(entity);
    // Plates are first updated on tick 1.
    let patrol = character
        .get_patrol(entity, world)
        .filter(|patrol| patrol.has_contact && patrol.tick > 0)?;
    Some(character.get_point_at(patrol.offset).to_range())
}

/// Marks the characters that must be [`Stepped`], and registers the triggers and plates that the
/// others cross in the [`PatrolSchedule`]. Call it after the range index is built, and after
/// removing the components of any character.
pub fn schedule_patrols(static_world: &StaticWorld, world: &mut World) {
    if world.resources.get::<PatrolSchedule>().is_none() {
        return;
    }
    let is_obstacle = |hit: RangeHit| {
        let affected_actors = [
            static_world.get::<Barrier>(hit.entity).map(|zone| zone.affects),
            static_world.get::<SpeedScale>(hit.entity).map(|zone| zone.affects),
            static_world.get::<Hazard>(hit.entity).map(|zone| zone.affects),
        ];
        affected_actors.into_iter().flatten().any(Affects::includes_npcs)
    };
    let mut overlaps = Vec::new();
    for (entity, patrol) in world.entities.query_cloned::<Patrol>() {
        let (character, previous_count) = (static_world.read::<Character>(entity), overlaps.len());
        overlaps.extend(ZoneOverlap::find_all(static_world, entity).take(MAX_SCHEDULED_ZONES + 1));
        if overlaps.len() - previous_count > MAX_SCHEDULED_ZONES
            || static_world.find_range_hits(character.get_patrol_range()).any(is_obstacle)
        {
            overlaps.truncate(previous_count);
            world.entities.set_marker(entity, Stepped, true);
        } else if world.tick() == 0 {
            let has_contact = character.has_ground_contact(entity, world);
            let patrol = character.select_mode(entity, world, Patrol { has_contact, ..patrol });
            world.entities.insert(entity, patrol);
        }
    }
    PatrolSchedule::replace_watches(world, overlaps);
}

/// Moves each patrolling character, and applies the zones that it crosses.
pub fn move_characters(static_world: &StaticWorld, world: &mut World) {
    let (tick, partner) = (world.tick(), get_conversation_partner(world));
    let schedule = world.resources.write::<PatrolSchedule>();
    let previous_tick = std::mem::replace(&mut schedule.tick, tick);
    let previous_partner = std::mem::replace(&mut schedule.conversation_partner, partner);
    // After a respawn, each character continues from where it was at the checkpoint.
    if previous_tick + 1 != tick {
        schedule.invalidate_all();
        world.entities.update_all(|entity, patrol: &mut Patrol| {
            *patrol = Patrol {
                tick: tick - 1,
                ..patrol.advance_to(static_world.read(entity), previous_tick)
            };
            true
        });
    }
    let partners =
        if partner == previous_partner { [None; 2] } else { [partner, previous_partner] };
    update_scheduled_patrols(static_world, world, partners, Character::select_mode);
    let stepped_characters = world.entities.query_cloned::<Stepped>();
    let writes = step_characters(static_world, world, &stepped_characters);
    PatrolSchedule::update_triggers(static_world, world, writes);

    // A trigger may have just changed which characters are present.
    update_scheduled_patrols(static_world, world, partners, |character, entity, world, patrol| {
        Patrol { has_contact: character.has_ground_contact(entity, world), ..patrol }
    });
    PatrolSchedule::update_plates(static_world, world);
    for (entity, Stepped) in stepped_characters {
        let character = static_world.read::<Character>(entity);
        if character.has_ground_contact(entity, world) {
            let contact = character.get_track_point(entity, world).to_range();
            world.resources.write::<NpcContacts>().0.push(contact);
        }
    }
}

/// Applies `update` to the previous tick's [`Patrol`] of each character whose signals have changed,
/// and of `partners`, the characters that have just started or ended a conversation. Skips
/// [`Stepped`] characters.
fn update_scheduled_patrols(
    static_world: &StaticWorld,
    world: &mut World,
    partners: [Option<Entity>; 2],
    update: impl Fn(&Character, Entity, &World, Patrol) -> Patrol,
) {
    let partners = partners
        .into_iter()
        .flatten()
        .filter_map(|entity| Some((entity, static_world.get(entity)?)));
    for (entity, character) in
        static_world.query_signal_changes::<&Character>(world.signals()).into_iter().chain(partners)
    {
        if let Some(patrol) = world.entities.get::<Patrol>(entity)
            && !world.entities.has::<Stepped>(entity)
        {
            let patrol = patrol.advance_to(character, world.tick() - 1);
            let updated_patrol = update(character, entity, world, patrol);
            if updated_patrol != patrol {
                world.entities.insert(entity, updated_patrol);
                world
                    .resources
                    .write::<PatrolSchedule>()
                    .invalidate_character(static_world, entity);
            }
        }
    }
}

/// Moves `characters` by one tick, and returns the signal writes of the triggers that they cross.
fn step_characters(
    static_world: &StaticWorld,
    world: &mut World,
    characters: &[(Entity, Stepped)],
) -> Vec<SignalWrite> {
    if characters.is_empty() {
        return Vec::new();
    }
    let (disabled_barriers, tick) = (world.entities.query_cloned(), world.tick());
    let (mut writes, mut updates) = (Vec::new(), Vec::new());
    for &(entity, Stepped) in characters {
        let character: &Character = static_world.read(entity);
        let mut patrol = character.select_mode(entity, world, world.entities.read(entity));
        let displacement =
            character.compute_step_displacement(&patrol, static_world, world, &disabled_barriers);
        if displacement.abs() > DISPLACEMENT_TOLERANCE {
            let walked_range = character.get_walked_range(patrol.offset, displacement);
            let sensors =
                static_world.query_range::<&Sensor>(walked_range).map(|(_, sensor)| sensor);
            let sensors = sensors.filter(|sensor| sensor.affects.includes_npcs());
            writes.extend(sensors.map(|sensor| (entity, sensor.signal, sensor.value)));
            let is_reset_by_hazard = has_npc_hazard(static_world, walked_range);
            patrol.offset = if is_reset_by_hazard { 0.0 } else { patrol.offset + displacement };
        } else if patrol.mode == PatrolMode::Looping && tick >= patrol.pause_end_tick {
            patrol = patrol.turn_around(character, tick);
        } else {
            continue;
        }
        updates.push((entity, Patrol { mode: PatrolMode::Stopped, ..patrol }));
    }
    world.entities.update_each(&updates, |_, &updated_patrol, patrol| *patrol = updated_patrol);
    writes
}
