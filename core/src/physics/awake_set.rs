//! The awake dynamic bodies, and the broad phase, which lists the colliders that each of them could
//! touch.
//!
//! A body's swept bounds contain it throughout the next step. Its fat bounds are those plus a
//! margin, so that its lists of candidates need an update only occasionally. A body is older than
//! another if it was created earlier.
//!
//! Slots, fat bounds and candidate lists depend on the history of the whole level, so they must not
//! affect the result of a step. Contacts are filtered by exact bounds, and ordered by creation.

use std::collections::BTreeMap;
use std::ops::{Index, IndexMut};

use rapier3d::parry::bounding_volume::BoundingVolume;
use rapier3d::parry::partitioning::Bvh;
use rapier3d::prelude::{Aabb, Group};
use smallvec::SmallVec;
use teeter_ecs::Entity;

use super::body_set::BodySet;
use super::dynamic_body::DynamicBody;
use super::level_colliders::{ColliderId, LevelColliders};

/// How far a body can move before its surroundings are queried again, in meters.
const FAT_BOUNDS_MARGIN: f32 = 0.4;
/// The margin, in meters, within which level colliders are listed as nearby, in addition to the
/// body's motion in the next two steps. A platform is activated on the tick after it is listed,
/// which must be before the body can touch it.
const ACTIVATION_MARGIN: f32 = 0.3;
/// The slots are compacted when their count exceeds twice the body count plus this number.
const COMPACTION_HEADROOM: usize = 4;

/// The index of a body in the [`AwakeSet`]. It is reused after the body is removed.
pub(super) type Slot = u32;

#[derive(Clone)]
pub(super) struct AwakeBody {
    pub body: DynamicBody,
    /// The body's leaf in the BVH. It contains the body's swept bounds.
    fat_bounds: Aabb,
    /// The level colliders near `fat_bounds` other than the ground, sorted.
    pub nearby_solids: SmallVec<ColliderId, 4>,
    /// Whether `nearby_solids` was rebuilt since `PhysicsWorld::take_nearby_collider_owners` last
    /// reported it.
    pub has_unreported_solids: bool,
    /// The quads of ground meshes near `fat_bounds`, as sorted pairs of collider and quad index.
    pub nearby_quads: SmallVec<(ColliderId, u32), 6>,
    /// The older bodies whose fat bounds intersect `fat_bounds`, oldest first. It may also have
    /// slots that have since been vacated or reused.
    neighbor_slots: SmallVec<Slot, 4>,
}

#[derive(Clone, Default)]
pub(super) struct AwakeSet {
    slots: Vec<Option<AwakeBody>>,
    free_slots: Vec<Slot>,
    slots_by_entity: BTreeMap<Entity, Slot>,
    /// Each leaf is the fat bounds of the slot with the same index.
    bvh: Bvh,
    /// The slots whose fat bounds have changed since their candidates were listed.
    stale_slots: Vec<Slot>,
}

impl Index<Slot> for AwakeSet {
    type Output = AwakeBody;

    #[inline]
    fn index(&self, slot: Slot) -> &AwakeBody {
        self.slots[slot as usize].as_ref().expect("`slot` must hold a body")
    }
}

impl IndexMut<Slot> for AwakeSet {
    #[inline]
    fn index_mut(&mut self, slot: Slot) -> &mut AwakeBody {
        self.slots[slot as usize].as_mut().expect("`slot` must hold a body")
    }
}

impl BodySet for AwakeSet {
    fn is_empty(&self) -> bool {
        self.slots_by_entity.is_empty()
    }

    fn get_bvh(&self) -> &Bvh {
        &self.bvh
    }

    fn get_leaf_body(&self, leaf: Slot) -> &DynamicBody {
        &self[leaf].body
    }
}

/// Queries.
impl AwakeSet {
    pub fn slot_count(&self) -> usize {
        self.slots.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = (Slot, &AwakeBody)> {
        (0..).zip(&self.slots).filter_map(|(slot, entry)| Some((slot, entry.as_ref()?)))
    }

    pub fn find_slot(&self, entity: Entity) -> Option<Slot> {
        self.slots_by_entity.get(&entity).copied()
    }

    /// Returns the older bodies whose swept bounds intersect those of `entry`, oldest first.
    #[inline]
    pub fn iter_older_neighbors<'a>(
        &'a self,
        entry: &'a AwakeBody,
    ) -> impl Iterator<Item = (Slot, &'a DynamicBody)> {
        entry.neighbor_slots.iter().filter_map(|&slot| {
            let neighbor = &self.slots[slot as usize].as_ref()?.body;
            (neighbor.sequence_number < entry.body.sequence_number
                && neighbor.swept_bounds.intersects(&entry.body.swept_bounds))
            .then_some((slot, neighbor))
        })
    }

    /// Estimates the size of a clone, in bytes.
    pub fn estimate_bytes(&self) -> usize {
        /// The amortized size of one entry of `slots_by_entity`.
        const BYTES_PER_MAP_ENTRY: usize = 28;
        self.slots.len() * size_of::<AwakeBody>()
            + self.slots_by_entity.len() * BYTES_PER_MAP_ENTRY
            + self.bvh.total_memory_size()
    }
}

/// Mutation.
impl AwakeSet {
    pub fn insert(&mut self, body: DynamicBody) -> Slot {
        let slot = self.free_slots.pop().unwrap_or_else(|| {
            self.slots.push(None);
            self.slots.len() as Slot - 1
        });
        self.slots_by_entity.insert(body.entity, slot);
        self.slots[slot as usize] = Some(AwakeBody {
            body,
            fat_bounds: Aabb::new_invalid(),
            nearby_solids: SmallVec::new(),
            has_unreported_solids: false,
            nearby_quads: SmallVec::new(),
            neighbor_slots: SmallVec::new(),
        });
        self.refit(slot);
        slot
    }

    pub fn remove(&mut self, slot: Slot) -> DynamicBody {
        let entry = self.slots[slot as usize].take().expect("`slot` must hold a body");
        self.slots_by_entity.remove(&entry.body.entity);
        self.free_slots.push(slot);
        self.bvh.remove(slot);
        entry.body
    }

    /// Renumbers the slots if most are free, because a snapshot copies them all.
    pub fn compact(&mut self, level_colliders: &LevelColliders) {
        if self.slots.len() > 2 * self.slots_by_entity.len() + COMPACTION_HEADROOM {
            for entry in std::mem::take(self).slots.into_iter().flatten() {
                self.insert(entry.body);
            }
            self.update_candidates(level_colliders);
        }
    }

    /// Recenters the fat bounds in `slot` if they no longer contain the body's swept bounds. Call it
    /// after each change to a body's pose or velocity.
    #[inline]
    pub fn refit(&mut self, slot: Slot) {
        let AwakeBody { body, fat_bounds, .. } = &mut self[slot];
        if !fat_bounds.contains(&body.swept_bounds) {
            *fat_bounds = body.swept_bounds.loosened(FAT_BOUNDS_MARGIN);
            // An update in place would never shrink the leaf's ancestors.
            self.bvh.remove(slot);
            self.bvh.insert(self[slot].fat_bounds, slot);
            self.stale_slots.push(slot);
        }
    }

    /// Lists the level colliders and the bodies around each body whose fat bounds have changed.
    pub fn update_candidates(&mut self, level_colliders: &LevelColliders) {
        while let Some(slot) = self.stale_slots.pop() {
            if let Some(entry) = &mut self.slots[slot as usize] {
                entry.update_nearby_colliders(level_colliders);
                self.update_neighbors(slot);
            }
        }
    }

    pub fn mark_solids_reported(&mut self) {
        self.slots.iter_mut().flatten().for_each(|entry| entry.has_unreported_solids = false);
    }

    fn update_neighbors(&mut self, slot: Slot) {
        let slots: SmallVec<_, 16> = self.bvh.intersect_aabb(&self[slot].fat_bounds).collect();
        for &newer_slot in &slots {
            if self[newer_slot].body.sequence_number > self[slot].body.sequence_number {
                let candidates = std::mem::take(&mut self[newer_slot].neighbor_slots);
                self.set_neighbors(newer_slot, candidates.into_iter().chain([slot]));
            }
        }
        self.set_neighbors(slot, slots.into_iter());
    }

    /// Stores those `candidates` that are older neighbors of the body in `slot`.
    fn set_neighbors(&mut self, slot: Slot, candidates: impl Iterator<Item = Slot>) {
        let entry = &self[slot];
        let is_neighbor = |&candidate: &Slot| {
            self.slots[candidate as usize].as_ref().is_some_and(|neighbor| {
                neighbor.body.sequence_number < entry.body.sequence_number
                    && neighbor.fat_bounds.intersects(&entry.fat_bounds)
            })
        };
        let mut neighbor_slots: SmallVec<_, _> = candidates.filter(is_neighbor).collect();
        neighbor_slots.sort_by_key(|&neighbor_slot| self[neighbor_slot].body.sequence_number);
        neighbor_slots.dedup();
        self[slot].neighbor_slots = neighbor_slots;
    }
}

impl AwakeBody {
    fn update_nearby_colliders(&mut self, level_colliders: &LevelColliders) {
        self.has_unreported_solids = true;
        self.nearby_solids.clear();
        self.nearby_quads.clear();
        let margin = ACTIVATION_MARGIN + self.body.get_contact_margin() as f32;
        for id in level_colliders.find_candidates(&self.fat_bounds.loosened(margin), Group::ALL) {
            if level_colliders.get_definition(id).ground_profile.is_none() {
                self.nearby_solids.push(id);
            } else {
                let quad_indices = level_colliders.get(id).find_quads(&self.fat_bounds);
                self.nearby_quads.extend(quad_indices.into_iter().map(|index| (id, index)));
            }
        }
    }
}
