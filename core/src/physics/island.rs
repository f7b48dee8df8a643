//! Steps the awake bodies, one island at a time.
//!
//! An island is a group of bodies whose swept bounds are connected. Its iteration count and the order
//! of its contacts depend only on its own bodies, so a distant pile cannot change a collision.

use glam::DVec3;
use teeter_ecs::Entity;

use super::awake_set::{AwakeSet, Slot};
use super::contact_solver::{Contact, ContactRows, SolverBody, solve_contacts};
use super::contacts::{BodyShape, LevelManifold, StepContext};
use super::dynamic_body::{BodyState, CachedContact, GRAVITY};
use super::trapping::is_trapped;
use crate::time::{TICK_SECONDS, Tick, seconds_to_ticks};

/// A body is at rest while its corners are slower than this, in m/s.
const REST_SPEED: f64 = 0.01;
/// A body is supported if its contacts add this much to its upward speed in a step, in m/s.
const MIN_SUPPORT_SPEED_CHANGE: f64 = 0.05 * GRAVITY * TICK_SECONDS;
/// An island sleeps when all its bodies have been at rest for this long.
pub(super) const SLEEP_DELAY_TICKS: Tick = seconds_to_ticks(0.5);
/// A contact matches a cached contact from the previous step if the cosine between their normals
/// exceeds this value.
const MIN_MATCHING_COSINE: f32 = 0.95;
/// The largest impulse that is cached for warm starting, as a multiple of the island's weight. The
/// impulse of an impact or a jam would launch the bodies if the next step did not converge.
const MAX_CACHED_LOAD: f64 = 4.0;
/// An island is checked for trapped bodies only if a penetration exceeds this depth, in meters.
const TRAP_CHECK_DEPTH: f64 = 0.001;

/// The results of a step.
#[derive(Default)]
pub(crate) struct StepOutput {
    /// The dynamic bodies that may have moved.
    pub moved_bodies: Vec<(Entity, BodyState)>,
    /// The dynamic bodies that a kinematic body presses against another level collider.
    pub trapped_bodies: Vec<Entity>,
}

/// Steps islands. Its fields are scratch buffers, which carry no state between steps.
#[derive(Default)]
pub(super) struct IslandSolver {
    /// A union-find forest over the slots. Each root is the oldest body of its island.
    parents: Vec<Slot>,
    /// For each body, its root's sequence number, its own sequence number and its slot. Sorting
    /// them groups the bodies by island.
    members: Vec<(u64, u64, Slot)>,
    /// Maps a slot to an index in `bodies`.
    body_indices: Vec<usize>,
    /// An immovable body that represents all level colliders, followed by the bodies of the current
    /// island.
    bodies: Vec<SolverBody>,
    manifolds: Vec<LevelManifold>,
    contacts: Vec<Contact>,
    /// The indices of the contacts with moving kinematic bodies.
    pushing_contact_indices: Vec<usize>,
    rows: Vec<ContactRows>,
}

fn find_root(parents: &mut [Slot], mut slot: Slot) -> Slot {
    while parents[slot as usize] != slot {
        parents[slot as usize] = parents[parents[slot as usize] as usize];
        slot = parents[slot as usize];
    }
    slot
}

/// Returns the cache entry of `contact`, whose second body is `other`.
#[inline]
fn to_cached_contact(contact: &Contact, other: Option<Entity>, impulses: DVec3) -> CachedContact {
    // The angular terms of the two normal rows are the points' negated offsets along the tangent.
    let offset = -(contact.jacobians[0].x_axis.z + contact.jacobians[0].y_axis.z) / 2.0;
    let (normal, impulses) = (contact.normal.as_vec2(), impulses.as_vec3());
    CachedContact { other, normal, offset: offset as f32, impulses }
}

impl IslandSolver {
    /// Advances the bodies by one tick. Returns the results, and the slots of the bodies that have
    /// fallen asleep.
    pub fn step(
        &mut self,
        awake_set: &mut AwakeSet,
        context: &StepContext,
    ) -> (StepOutput, Vec<Slot>) {
        self.sort_into_islands(awake_set);
        let (members, mut resting_slots) = (std::mem::take(&mut self.members), Vec::new());
        let mut output = StepOutput::default();
        output.moved_bodies.reserve(members.len());
        for island in members.chunk_by(|left, right| left.0 == right.0) {
            let get_slot = |body_index: usize| Some(island.get(body_index.checked_sub(1)?)?.2);
            let slots = island.iter().map(|&(.., slot)| slot);
            self.build_contacts(slots.clone(), awake_set, context);
            self.load_cached_impulses(get_slot, awake_set);
            solve_contacts(&mut self.bodies, &mut self.contacts, &mut self.rows);
            self.find_trapped_bodies(get_slot, awake_set, &mut output.trapped_bodies);
            let mut can_sleep = true;
            for (slot, &SolverBody { velocity, correction, .. }) in
                slots.clone().zip(&self.bodies[1..])
            {
                let body = &mut awake_set[slot].body;
                let is_moving =
                    body.get_corner_speed(velocity.abs() + correction.abs()) > REST_SPEED;
                body.rest_ticks = if is_moving { 0 } else { body.rest_ticks.saturating_add(1) };
                let is_riding = velocity.y
                    > body.get_unconstrained_velocity().y + MIN_SUPPORT_SPEED_CHANGE
                    && body.get_corner_speed(velocity.with_y(0.0).abs() + correction.abs())
                        <= REST_SPEED;
                body.riding_ticks = if is_riding { body.riding_ticks.saturating_add(1) } else { 0 };
                can_sleep &= body.rest_ticks >= SLEEP_DELAY_TICKS;
                body.cached_contacts.clear();
            }
            self.cache_impulses(get_slot, awake_set);
            for (slot, &SolverBody { velocity, correction, .. }) in
                slots.clone().zip(&self.bodies[1..])
            {
                let body = &mut awake_set[slot].body;
                let velocity = if can_sleep { DVec3::ZERO } else { velocity };
                body.integrate(velocity, correction, context.tracks);
                output.moved_bodies.push((body.entity, body.get_state()));
                awake_set.refit(slot);
            }
            if can_sleep {
                resting_slots.extend(slots);
            }
        }
        self.members = members;
        (output, resting_slots)
    }

    /// Groups the bodies by island in `members`, and resets `body_indices`.
    fn sort_into_islands(&mut self, awake_set: &AwakeSet) {
        let get_sequence_number = |slot: Slot| awake_set[slot].body.sequence_number;
        self.parents.clear();
        self.parents.extend(0..awake_set.slot_count() as Slot);
        for (slot, entry) in awake_set.iter() {
            for (neighbor_slot, _) in awake_set.iter_older_neighbors(entry) {
                let mut roots =
                    [slot, neighbor_slot].map(|slot| find_root(&mut self.parents, slot));
                if get_sequence_number(roots[0]) > get_sequence_number(roots[1]) {
                    roots.reverse();
                }
                self.parents[roots[1] as usize] = roots[0];
            }
        }
        self.members.clear();
        self.members.extend(awake_set.iter().map(|(slot, entry)| {
            let root = find_root(&mut self.parents, slot);
            (get_sequence_number(root), entry.body.sequence_number, slot)
        }));
        self.members.sort_unstable();
        self.body_indices.clear();
        self.body_indices.resize(awake_set.slot_count(), 0);
    }

    /// Fills `bodies`, `contacts` and `pushing_contact_indices` for the island that consists of
    /// `slots`.
    fn build_contacts(
        &mut self,
        slots: impl Iterator<Item = Slot>,
        awake_set: &mut AwakeSet,
        context: &StepContext,
    ) {
        self.bodies.clear();
        self.bodies.push(SolverBody::default());
        self.contacts.clear();
        self.pushing_contact_indices.clear();
        for slot in slots {
            let (entry, body_index) = (&awake_set[slot], self.bodies.len());
            self.body_indices[slot as usize] = body_index;
            self.bodies.push(SolverBody {
                velocity: entry.body.get_unconstrained_velocity(),
                correction: DVec3::ZERO,
                inverse_mass: entry.body.inverse_mass,
            });
            let shape = BodyShape::new(&entry.body);
            self.manifolds.clear();
            let has_moving_solid = shape.collide_with_level(entry, context, &mut self.manifolds);
            for manifold in &self.manifolds {
                if manifold.is_moving {
                    self.pushing_contact_indices.push(self.contacts.len());
                }
                self.contacts.push(manifold.to_contact(body_index));
            }
            for (neighbor_slot, neighbor) in awake_set.iter_older_neighbors(entry) {
                // Skip a neighbor in another island: its bounds overlap only because that island
                // has already been stepped.
                let indices = [body_index, self.body_indices[neighbor_slot as usize]];
                if find_root(&mut self.parents, neighbor_slot) == find_root(&mut self.parents, slot)
                {
                    shape.collide_body(neighbor, indices, context.tracks, &mut self.contacts);
                }
            }
            if has_moving_solid {
                awake_set[slot].body.rest_ticks = 0;
            }
        }
    }

    /// Gives each contact the impulses of the most similar contact in the last step.
    fn load_cached_impulses(
        &mut self,
        get_slot: impl Fn(usize) -> Option<Slot>,
        awake_set: &mut AwakeSet,
    ) {
        for contact in &mut self.contacts {
            let [Some(slot), other_slot] = contact.body_indices.map(&get_slot) else { continue };
            let other = other_slot.map(|slot| awake_set[slot].body.entity);
            let CachedContact { normal, offset, .. } =
                to_cached_contact(contact, other, DVec3::ZERO);
            let cache = &mut awake_set[slot].body.cached_contacts;
            let (mut best_index, mut best_distance) = (None, f32::MAX);
            for (index, entry) in cache.iter().enumerate() {
                let distance = (entry.offset - offset).abs();
                if entry.other == other
                    && entry.normal.dot(normal) > MIN_MATCHING_COSINE
                    && distance < best_distance
                {
                    (best_index, best_distance) = (Some(index), distance);
                }
            }
            if let Some(index) = best_index {
                contact.impulses = cache.swap_remove(index).impulses.as_dvec3();
            }
        }
    }

    fn cache_impulses(&self, get_slot: impl Fn(usize) -> Option<Slot>, awake_set: &mut AwakeSet) {
        let mass: f64 = self.bodies[1..].iter().map(|body| body.inverse_mass.x.recip()).sum();
        let max_load = MAX_CACHED_LOAD * mass * GRAVITY * TICK_SECONDS;
        for contact in &self.contacts {
            let [Some(slot), other_slot] = contact.body_indices.map(&get_slot) else { continue };
            let load = contact.impulses.x + contact.impulses.y;
            let scale = if load > max_load { max_load / load } else { 1.0 };
            let other = other_slot.map(|slot| awake_set[slot].body.entity);
            let entry = to_cached_contact(contact, other, contact.impulses * scale);
            awake_set[slot].body.cached_contacts.push(entry);
        }
    }

    fn find_trapped_bodies(
        &self,
        get_slot: impl Fn(usize) -> Option<Slot>,
        awake_set: &AwakeSet,
        trapped_bodies: &mut Vec<Entity>,
    ) {
        let is_deep = |contact: &Contact| {
            contact.predict_separations(&self.bodies).min_element() < -TRAP_CHECK_DEPTH
        };
        if self.pushing_contact_indices.is_empty() || !self.contacts.iter().any(is_deep) {
            return;
        }
        for contact in self.pushing_contact_indices.iter().map(|&index| &self.contacts[index]) {
            let Some(slot) = get_slot(contact.body_indices[0]) else { continue };
            let body = &awake_set[slot].body;
            if trapped_bodies.last() != Some(&body.entity)
                && is_trapped(
                    contact,
                    body.half_extents.min_element(),
                    &self.bodies,
                    &self.contacts,
                )
            {
                trapped_bodies.push(body.entity);
            }
        }
    }
}
