//! Collision layers, and the encoding of a collider's owning entity in rapier's `user_data`.

use glam::Vec3;
use rapier3d::prelude::{Collider, ColliderBuilder, Group, InteractionGroups};
use teeter_ecs::Entity;

/// A collider's layer, by which queries select it. Dynamic bodies collide with every layer.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Layer {
    /// A track's floor. The player ignores it, and follows the track's curve instead.
    Ground,
    /// Blocks the player.
    Solid,
    /// A parcel, which does not block the player.
    Parcel,
    /// Keeps dynamic bodies from passing the end of an open track.
    TrackEnd,
}

impl Layer {
    pub(super) fn to_mask(layers: &[Self]) -> Group {
        Group::from_bits_retain(layers.iter().fold(0, |mask, &layer| mask | 1 << layer as u32))
    }

    /// Returns whether `collider` is on this layer.
    pub(crate) fn contains(self, collider: &Collider) -> bool {
        collider.collision_groups().memberships == Self::to_mask(&[self])
    }

    /// Puts `collider` on this layer, and stores `owner` in its `user_data`.
    pub fn assign(self, collider: ColliderBuilder, owner: Option<Entity>) -> ColliderBuilder {
        collider
            .collision_groups(InteractionGroups::all().with_memberships(Self::to_mask(&[self])))
            .user_data(owner.map_or(0, |entity| entity.to_bits().get().into()))
    }
}

/// Decodes the entity in a collider's `user_data`.
pub fn decode_owner(user_data: u128) -> Option<Entity> {
    Entity::from_bits(user_data as u64)
}

/// Returns a builder for a box collider with the full extents `size`.
pub fn cuboid(size: Vec3) -> ColliderBuilder {
    ColliderBuilder::cuboid(size.x / 2.0, size.y / 2.0, size.z / 2.0)
}

/// Returns whether `collider` is on a layer in `layer_mask`.
pub(super) fn matches_layers(collider: &Collider, layer_mask: Group) -> bool {
    collider.collision_groups().memberships.intersects(layer_mask)
}
