//! The dynamic bodies that are at rest, indexed by a BVH. They are stored in a persistent map, so
//! snapshots share the unchanged bodies.

use std::sync::Arc;

use rapier3d::parry::partitioning::Bvh;
use rpds::RedBlackTreeMapSync;
use teeter_ecs::Entity;

use super::body_set::BodySet;
use super::dynamic_body::DynamicBody;

/// The sleeping bodies. The map's keys and the BVH's leaves are both the index of the owning
/// entity.
#[derive(Clone, Default)]
pub(super) struct SleepingSet {
    bodies: RedBlackTreeMapSync<u32, DynamicBody>,
    bvh: Arc<Bvh>,
}

impl BodySet for SleepingSet {
    fn is_empty(&self) -> bool {
        self.bodies.is_empty()
    }

    fn get_bvh(&self) -> &Bvh {
        &self.bvh
    }

    fn get_leaf_body(&self, leaf: u32) -> &DynamicBody {
        &self.bodies[&leaf]
    }
}

impl SleepingSet {
    pub fn insert(&mut self, body: DynamicBody) {
        Arc::make_mut(&mut self.bvh).insert(body.swept_bounds, body.entity.id());
        self.bodies.insert_mut(body.entity.id(), body);
    }

    pub fn get(&self, entity: Entity) -> Option<&DynamicBody> {
        self.bodies.get(&entity.id()).filter(|body| body.entity == entity)
    }

    pub fn remove(&mut self, entity: Entity) -> Option<DynamicBody> {
        let body = self.get(entity)?.clone();
        self.bodies.remove_mut(&entity.id());
        Arc::make_mut(&mut self.bvh).remove(entity.id());
        Some(body)
    }

    /// Estimates the bytes that `self` does not share with `other`.
    pub fn estimate_unshared_bytes(&self, other: &Self) -> usize {
        /// The size of the tree nodes that are copied along with one entry.
        const NODE_BYTES_PER_ENTRY: usize = 256;
        if Arc::ptr_eq(&self.bvh, &other.bvh) {
            return 0;
        }
        let is_shared = |(index, entry): &(&u32, &_)| {
            other.bodies.get(index).is_some_and(|other_entry| std::ptr::eq(*entry, other_entry))
        };
        let unshared_count = self.bodies.iter().filter(|entry| !is_shared(entry)).count();
        self.bvh.total_memory_size()
            + unshared_count * (NODE_BYTES_PER_ENTRY + size_of::<DynamicBody>())
    }
}
