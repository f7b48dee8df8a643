//! Schedules the ticks on which patrolling characters can change a signal.
//!
//! A [`SignalWatch`] monitors either all triggers or all plates of one signal, and lists the
//! patrols that overlap them. It is evaluated only on the first tick on which its result can
//! differ. Crossing a trigger whose signal is already set, or a plate whose signal another
//! character already keeps on, therefore costs nothing.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::components::Character;
use super::trajectory::Patrol;
use crate::prelude::*;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum ZoneKind {
    /// A [`Sensor`].
    Trigger,
    /// A [`ContactSensor`].
    Plate,
}

type WatchKey = (ZoneKind, SignalId);

/// A zone that touches the patrol range of the character `entity`.
pub(super) struct ZoneOverlap {
    key: WatchKey,
    entity: Entity,
    zone: RangeHit,
    /// The value that the zone gives its signal.
    value: bool,
    /// The zone's two ends as patrol offsets (distances from the character's home), each as an
    /// interval that covers rounding errors.
    end_offsets: [[f64; 2]; 2],
}

impl ZoneOverlap {
    /// Returns the triggers and plates that the character `entity` can operate.
    pub fn find_all(static_world: &StaticWorld, entity: Entity) -> impl Iterator<Item = Self> {
        let character: &Character = static_world.read(entity);
        let range = character.get_patrol_range();
        // This bounds the rounding error of converting between distances and patrol offsets.
        let tolerance =
            4.0 * f64::EPSILON * (range.to + static_world.tracks[range.track.0].length());
        let range = TrackRange { from: range.from - tolerance, to: range.to + tolerance, ..range };
        static_world.find_range_hits(range).flat_map(move |zone| {
            let trigger = static_world.get::<Sensor>(zone.entity);
            let trigger = trigger.filter(|sensor| sensor.affects.includes_npcs());
            let plate = static_world.get::<ContactSensor>(zone.entity);
            let outputs = [
                trigger.map(|sensor| ((ZoneKind::Trigger, sensor.signal), sensor.value)),
                plate.map(|sensor| ((ZoneKind::Plate, sensor.signal), true)),
            ];
            let end_offsets = [zone.range.from, zone.range.to].map(|distance| {
                let offset = distance + zone.lap_offset - character.home.distance;
                [offset - tolerance, offset + tolerance]
            });
            let create_overlap = move |(key, value)| Self { key, entity, zone, value, end_offsets };
            outputs.into_iter().flatten().map(create_overlap)
        })
    }

    /// Returns the character, and its state at the end of `tick`.
    fn get_patrol<'a>(
        &self,
        static_world: &'a StaticWorld,
        world: &World,
        tick: Tick,
    ) -> (&'a Character, Patrol) {
        let character = static_world.read(self.entity);
        (character, world.entities.read::<Patrol>(self.entity).advance_to(character, tick))
    }

    /// Returns whether [`StaticWorld::find_range_hits`] would find the zone in `range`.
    fn touches(&self, range: TrackRange) -> bool {
        let RangeHit { range: zone, lap_offset, .. } = self.zone;
        zone.from <= range.to - lap_offset && range.from - lap_offset <= zone.to
    }

    /// Returns the next tick, counting from the state `patrol`, on which the character touches the
    /// zone.
    fn find_next_visit_tick(&self, character: &Character, patrol: Patrol) -> Tick {
        patrol.find_next_visit_tick(character, [self.end_offsets[0][0], self.end_offsets[1][1]])
    }
}

/// The overlaps between patrols and the zones of one kind that set one signal.
struct SignalWatch {
    key: WatchKey,
    /// In order of entity id.
    overlaps: Vec<ZoneOverlap>,
}

impl SignalWatch {
    /// For a watch of plates, returns whether a character stands on any, and the next tick on which
    /// that can change.
    fn evaluate_plates(&self, static_world: &StaticWorld, world: &World) -> WatchTimer {
        let mut due_tick = Tick::MAX;
        for overlap in &self.overlaps {
            let (character, patrol) = overlap.get_patrol(static_world, world, world.tick());
            if !patrol.has_contact {
                continue;
            }
            if overlap.touches(character.get_point_at(patrol.offset).to_range()) {
                let [left, right] =
                    overlap.end_offsets.map(|end| patrol.find_next_visit_tick(character, end));
                return WatchTimer { due_tick: left.min(right), value: true };
            }
            due_tick = due_tick.min(overlap.find_next_visit_tick(character, patrol));
        }
        WatchTimer { due_tick, value: false }
    }

    /// For a watch of triggers, returns the signal's value, and the next tick on which a character
    /// can change it.
    fn evaluate_triggers(&self, static_world: &StaticWorld, world: &World) -> WatchTimer {
        let value = world.signals().is_on(self.key.1);
        let mut due_tick = Tick::MAX;
        for overlap in self.overlaps.iter().filter(|overlap| overlap.value != value) {
            let (character, patrol) = overlap.get_patrol(static_world, world, world.tick());
            due_tick = due_tick.min(overlap.find_next_visit_tick(character, patrol));
            // No visit can be earlier than the next tick. With many characters, this ends the loop
            // early.
            if due_tick == world.tick() + 1 {
                break;
            }
        }
        WatchTimer { due_tick, value }
    }

    /// For a watch of triggers, returns the signal write of the character with the highest entity
    /// id that moves inside one on this tick. It would overwrite any other character's write.
    fn find_last_write(&self, static_world: &StaticWorld, world: &World) -> Option<SignalWrite> {
        self.overlaps.iter().rev().find_map(|overlap| {
            let (character, previous) = overlap.get_patrol(static_world, world, world.tick() - 1);
            let displacement =
                previous.advance_to(character, world.tick()).offset - previous.offset;
            let is_crossing = displacement != 0.0
                && overlap.touches(character.get_walked_range(previous.offset, displacement));
            is_crossing.then_some((overlap.entity, self.key.1, overlap.value))
        })
    }
}

/// A character, the signal that it sets, and the new value.
pub(super) type SignalWrite = (Entity, SignalId, bool);

/// The result of a watch, which is valid until `due_tick`.
#[derive(Clone, Copy)]
struct WatchTimer {
    due_tick: Tick,
    value: bool,
}

#[derive(Clone, Default)]
struct TimerQueue {
    /// One timer for each watch.
    timers: Vec<WatchTimer>,
    /// The due tick and the index of each timer whose due tick is not `Tick::MAX`, which means
    /// never.
    pending: BTreeSet<(Tick, usize)>,
}

/// The watches and their timers. They are derived from the [`Patrol`] components and the signals.
#[derive(Clone, Default, Serialize)]
pub(super) struct PatrolSchedule {
    /// The last tick on which the characters were updated. A respawn restores it.
    pub tick: Tick,
    /// The character that was in a conversation on that tick.
    #[serde(serialize_with = "serialize_entity")]
    pub conversation_partner: Option<Entity>,
    /// Sorted by key.
    #[serde(skip)]
    watches: Arc<Vec<SignalWatch>>,
    #[serde(skip)]
    queue: Arc<TimerQueue>,
}

impl Resource for PatrolSchedule {
    const NAME: &'static str = "patrol_schedule";

    /// Nothing needs hashing: `tick` equals the world's tick after each update, and the rest is
    /// derived.
    fn get_checksum(&self) -> Option<u64> {
        None
    }

    fn estimate_unshared_bytes(&self, other: &Self) -> usize {
        const BYTES_PER_TIMER: usize = 40;
        let is_shared = Arc::ptr_eq(&self.queue, &other.queue);
        size_of::<Self>() + if is_shared { 0 } else { BYTES_PER_TIMER * self.watches.len() }
    }
}

impl PatrolSchedule {
    /// Replaces the watches with those for `overlaps`, which must be in order of entity id.
    pub fn replace_watches(world: &mut World, overlaps: Vec<ZoneOverlap>) {
        let mut overlaps_by_key = BTreeMap::<_, Vec<_>>::new();
        for overlap in overlaps {
            overlaps_by_key.entry(overlap.key).or_default().push(overlap);
        }
        let previous = world.resources.read::<Self>().clone();
        for (watch, timer) in previous.watches.iter().zip(&previous.queue.timers) {
            if let ((ZoneKind::Plate, signal), true) = (watch.key, timer.value) {
                world.resources.write::<SignalRefCounts>().update_count(signal, false);
            }
        }
        let watches =
            overlaps_by_key.into_iter().map(|(key, overlaps)| SignalWatch { key, overlaps });
        let schedule = world.resources.write::<Self>();
        schedule.watches = Arc::new(watches.collect());
        let timers = vec![WatchTimer { due_tick: Tick::MAX, value: false }; schedule.watches.len()];
        schedule.queue = Arc::new(TimerQueue { timers, pending: BTreeSet::new() });
        schedule.invalidate_all();
    }

    fn find_watch(&self, key: WatchKey) -> Option<usize> {
        self.watches.binary_search_by_key(&key, |watch| watch.key).ok()
    }

    fn set_timer(&mut self, index: usize, timer: WatchTimer) {
        let TimerQueue { timers, pending } = Arc::make_mut(&mut self.queue);
        pending.remove(&(std::mem::replace(&mut timers[index], timer).due_tick, index));
        pending.extend((timer.due_tick != Tick::MAX).then_some((timer.due_tick, index)));
    }

    fn invalidate_watch(&mut self, index: usize) {
        self.set_timer(index, WatchTimer { due_tick: 0, ..self.queue.timers[index] });
    }

    /// Makes every watch due.
    pub fn invalidate_all(&mut self) {
        (0..self.watches.len()).for_each(|index| self.invalidate_watch(index));
    }

    /// Makes the watches of the character `entity` due, because its [`Patrol`] has changed.
    pub fn invalidate_character(&mut self, static_world: &StaticWorld, entity: Entity) {
        for overlap in ZoneOverlap::find_all(static_world, entity) {
            self.find_watch(overlap.key).inspect(|&index| self.invalidate_watch(index));
        }
    }

    /// Returns the indices of the watches of `kind` that are due on this tick.
    fn iter_due_watches(&self, kind: ZoneKind) -> impl Iterator<Item = usize> {
        let due_timers = self.queue.pending.iter().take_while(|timer| timer.0 <= self.tick);
        due_timers.map(|timer| timer.1).filter(move |&index| self.watches[index].key.0 == kind)
    }

    /// Sets the signals of the triggers that characters cross on this tick, in order of entity id.
    /// `writes` come from the `Stepped` characters, which update on every tick and have no watch.
    pub fn update_triggers(
        static_world: &StaticWorld,
        world: &mut World,
        mut writes: Vec<SignalWrite>,
    ) {
        let (schedule, signals) = (world.resources.read::<Self>(), world.signals());
        // The watches of triggers sort first.
        let has_triggers =
            schedule.watches.first().is_some_and(|watch| watch.key.0 == ZoneKind::Trigger);
        if !has_triggers && writes.is_empty() {
            return;
        }
        let find_watch = |signal| schedule.find_watch((ZoneKind::Trigger, signal));
        let outdated_indices = signals.iter_changed().filter_map(|signal| {
            find_watch(signal)
                .filter(|&index| schedule.queue.timers[index].value != signals.is_on(signal))
        });
        let mut indices: Vec<_> =
            (schedule.iter_due_watches(ZoneKind::Trigger).chain(outdated_indices))
                .chain(writes.iter().filter_map(|&(_, signal, _)| find_watch(signal)))
                .collect();
        indices.sort_unstable();
        indices.dedup();
        for &index in &indices {
            writes.extend(schedule.watches[index].find_last_write(static_world, world));
        }
        writes.sort_by_key(|(entity, ..)| entity.id());
        writes
            .into_iter()
            .for_each(|(_, signal, value)| world.set_signal(static_world, signal, value));
        for index in indices {
            let timer = world.resources.read::<Self>().watches[index]
                .evaluate_triggers(static_world, world);
            world.resources.write::<Self>().set_timer(index, timer);
        }
    }

    /// Updates [`SignalRefCounts`] for the plates that characters enter or leave on this tick.
    pub fn update_plates(static_world: &StaticWorld, world: &mut World) {
        for index in
            Vec::from_iter(world.resources.read::<Self>().iter_due_watches(ZoneKind::Plate))
        {
            let schedule = world.resources.read::<Self>();
            let (watch, was_pressed) =
                (&schedule.watches[index], schedule.queue.timers[index].value);
            let (signal, timer) = (watch.key.1, watch.evaluate_plates(static_world, world));
            world.resources.write::<Self>().set_timer(index, timer);
            if timer.value != was_pressed {
                world.resources.write::<SignalRefCounts>().update_count(signal, timer.value);
            }
        }
    }
}
