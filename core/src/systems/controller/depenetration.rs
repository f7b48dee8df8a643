//! Moving the player out of walls and solids that overlap it.

use glam::DVec2;
use smallvec::SmallVec;
use teeter_ecs::Entity;

use super::{CharacterController, MAX_WALKABLE_GRADIENT, bisect};
use crate::math::sign;

/// The maximum distance, in meters, that a solid can push the player in one tick. Beyond it the
/// player is crushed.
const MAX_PUSH_DISTANCE: f64 = 0.5;
/// The spacing of the distances at which a free position is searched for, in meters.
const SEARCH_STEP: f64 = 0.01;
/// The gap left between the player and the solid that pushed it, in meters. It exceeds the rounding
/// error between flush solids, so that the player can slide along them.
const PUSH_GAP: f64 = 5e-4;
/// The directions of a push, in order of preference.
const PUSH_DIRECTIONS: [DVec2; 4] = [DVec2::Y, DVec2::X, DVec2::NEG_X, DVec2::NEG_Y];

impl CharacterController<'_> {
    /// Moves the player by up to `max_distance` out of a terrain wall that it overlaps after
    /// dropping off an edge.
    pub fn resolve_wall_overlap(&mut self, max_distance: f64) {
        for direction in [-1.0, 1.0] {
            let overlap =
                -self.terrain.get_free_distance(self.horizontal_distance, self.height, direction);
            if overlap > 1e-6 {
                self.move_along_track(-direction * overlap.min(max_distance));
            }
        }
    }

    /// Returns the owners of the solids that overlap the player.
    pub fn find_overlapping_solids(&self) -> SmallVec<Entity, 4> {
        let column = self.get_column(self.horizontal_distance);
        column.iter_overlaps(self.height).map(|(solid, _)| solid).collect()
    }

    /// Moves the player out of the solids that overlap it, by the shortest horizontal or vertical
    /// distance, or else up a slope. Returns `false` if no position within `MAX_PUSH_DISTANCE` is
    /// free.
    pub fn depenetrate(&mut self) -> bool {
        let Some(position) =
            self.find_free_position(0.0).or_else(|| self.find_free_position(MAX_WALKABLE_GRADIENT))
        else {
            return false;
        };
        (self.horizontal_distance, self.height) = position.into();
        true
    }

    /// Returns the nearest free horizontal distance and height in any of `PUSH_DIRECTIONS`. A
    /// horizontal push also lifts the player along a rising floor, and onto a solid whose top rises
    /// by at most `max_gradient` times the length of the push.
    fn find_free_position(&self, max_gradient: f64) -> Option<DVec2> {
        let try_push = |direction: DVec2, distance: f64| {
            let DVec2 { x, y } =
                DVec2::new(self.horizontal_distance, self.height) + direction * distance;
            let floor_height = self.get_floor_height_at(x);
            if direction.x == 0.0 {
                let is_free = y >= floor_height && self.get_column(x).find_blocked_top(y).is_none();
                return is_free.then_some(DVec2::new(x, y));
            }
            if self.get_free_distance(sign(direction.x)) < distance {
                return None;
            }
            let height =
                self.find_passable_height(x, y.max(floor_height), max_gradient * distance)?;
            Some(DVec2::new(x, height))
        };
        (1..=(MAX_PUSH_DISTANCE / SEARCH_STEP) as u32).find_map(|step_count| {
            let distance = f64::from(step_count) * SEARCH_STEP;
            let pushes = PUSH_DIRECTIONS
                .into_iter()
                .filter(|&direction| try_push(direction, distance).is_some())
                .map(|direction| {
                    let is_blocked = |distance| try_push(direction, distance).is_none();
                    (direction, bisect([distance - SEARCH_STEP, distance], is_blocked)[1])
                });
            // A later direction wins only if it is shorter by more than `PUSH_GAP`, so that
            // rounding errors do not break the tie at a 45° face.
            let (direction, distance) =
                pushes.reduce(|best, push| if push.1 < best.1 - PUSH_GAP { push } else { best })?;
            try_push(direction, distance + PUSH_GAP).or_else(|| try_push(direction, distance))
        })
    }
}
