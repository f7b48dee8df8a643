//! The solids near the player during one tick. Also caches the most recently used [`Column`]: the
//! heights that those solids block at one distance along the track.

use glam::{DVec3, Vec3};
use rapier3d::prelude::{Aabb, Collider};
use teeter_ecs::Entity;

use super::column::{Column, Solid};
use crate::physics::{Layer, PhysicsWorld};
use crate::spatial::Bounds;
use crate::track::Track;

/// The radius around the feet, in meters, outside which nothing can affect the player within one
/// tick.
pub(super) const QUERY_RADIUS: f64 = 1.2;
/// Slightly more than the distance from the center of the player's footprint to a corner, in meters.
const FOOTPRINT_RADIUS: f64 = 0.39;

/// Initially holds only the solids that the player's expected move can reach. If a push or a slide
/// needs a column that is farther away, all the solids within [`QUERY_RADIUS`] are loaded.
pub(super) struct LocalSolids<'a> {
    physics: &'a PhysicsWorld,
    full_bounds: Bounds,
    /// The range of horizontal distances at which `solids` is sufficient to build a column.
    loaded_range: [f64; 2],
    pub solids: Vec<Solid<'a>>,
    /// The horizontal distance and the collider height that `column` is for.
    column_key: Option<[f64; 2]>,
    pub column: Column,
}

const UNBOUNDED_RANGE: [f64; 2] = [f64::NEG_INFINITY, f64::INFINITY];

impl<'a> LocalSolids<'a> {
    /// Loads the solids for a player whose `feet` are at `horizontal_distance`, and that is expected
    /// to move at most `reach` meters. Its ground carries it down by `descent` meters in this tick.
    #[inline]
    pub fn new(
        physics: &'a PhysicsWorld,
        feet: DVec3,
        horizontal_distance: f64,
        collider_height: f64,
        reach: f64,
        descent: f64,
    ) -> Self {
        let center = feet + DVec3::Y * collider_height / 2.0;
        let mut full_bounds = Bounds::from_center(center, QUERY_RADIUS + collider_height / 2.0);
        full_bounds.0.mins.y -= descent as f32;
        let reach = reach.min(QUERY_RADIUS);
        let Aabb { mins, maxs } = Bounds::from_center(center, reach + FOOTPRINT_RADIUS).0;
        let with_height = |corner: Vec3, full_corner: Vec3| corner.with_y(full_corner.y);
        let bounds =
            Aabb::new(with_height(mins, full_bounds.0.mins), with_height(maxs, full_bounds.0.maxs));
        Self {
            physics,
            full_bounds,
            loaded_range: [horizontal_distance - reach, horizontal_distance + reach],
            solids: find_solids(physics, Bounds(bounds)),
            column_key: None,
            column: Column::default(),
        }
    }

    fn load_all_solids(&mut self) {
        if self.loaded_range != UNBOUNDED_RANGE {
            (self.solids, self.loaded_range) =
                (find_solids(self.physics, self.full_bounds), UNBOUNDED_RANGE);
        }
    }

    /// Replaces the colliders of `owner` with `colliders`.
    pub fn replace_colliders(&mut self, owner: Entity, colliders: &'a [Collider]) {
        self.load_all_solids();
        self.solids.retain(|solid| solid.collider.owner != Some(owner));
        self.solids.extend(colliders.iter().map(|collider| Solid::new(collider.into())));
        self.column_key = None;
    }

    /// Returns whether `column` is up to date for a player at `horizontal_distance`.
    #[inline]
    pub fn has_column(&self, horizontal_distance: f64, collider_height: f64) -> bool {
        self.solids.is_empty() && self.is_loaded(horizontal_distance) && self.column.is_empty()
            || self.column_key == Some([horizontal_distance, collider_height])
    }

    #[inline]
    fn is_loaded(&self, horizontal_distance: f64) -> bool {
        self.loaded_range[0] <= horizontal_distance && horizontal_distance <= self.loaded_range[1]
    }

    /// Recomputes `column` for a player at `horizontal_distance` along `track`.
    pub fn update_column(&mut self, track: &Track, horizontal_distance: f64, collider_height: f64) {
        if !self.is_loaded(horizontal_distance) {
            self.load_all_solids();
        }
        let frame = track.get_frame(track.get_track_distance(horizontal_distance));
        self.column.rebuild(&self.solids, &frame, collider_height);
        self.column_key = Some([horizontal_distance, collider_height]);
    }
}

fn find_solids(physics: &PhysicsWorld, bounds: Bounds) -> Vec<Solid<'_>> {
    physics.find_colliders(bounds, &[Layer::Solid]).iter().copied().map(Solid::new).collect()
}
