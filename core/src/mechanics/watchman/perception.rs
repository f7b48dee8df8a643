//! Watchman perception: sight, hearing and contact tests. Distances are in meters.

use super::components::{Watchman, WatchmanState};
use crate::prelude::*;

const EYE_HEIGHT: f64 = 0.9;
/// A player this far above or below the track, or farther, is neither seen nor caught.
const MAX_VERTICAL_REACH: f64 = 2.5;
/// The distance along the track within which a watchman touches the player.
const CATCH_DISTANCE: f64 = 0.7;
/// A grounded player faster than this, in meters per second, is audible, even on another track.
const MAX_SILENT_SPEED: f64 = 4.3;
const RUN_HEARING_RANGE: f64 = 8.0;
/// The distance within which a watchman hears the player drop a parcel.
const DROP_HEARING_RANGE: f64 = 12.0;

impl WatchmanState {
    /// Returns the signed track distance to the player in the facing direction, or `None` if the
    /// player is on another track, out of vertical reach or not vulnerable.
    fn get_player_distance_ahead(&self, static_world: &StaticWorld, world: &World) -> Option<f64> {
        let player = world.player();
        let is_reachable = player.track == self.point.track
            && player.altitude(static_world).abs() < MAX_VERTICAL_REACH;
        (is_reachable && world.is_vulnerable()).then(|| {
            static_world.tracks[player.track.0]
                .get_signed_distance(self.point.distance, player.distance)
                * self.facing
        })
    }

    /// Returns the distance visible along the track, limited by `sight_range` and the first solid.
    /// It stops measuring once the result is at least `required_distance`.
    pub fn get_sight_distance(
        &self,
        watchman: &Watchman,
        required_distance: f64,
        static_world: &StaticWorld,
        world: &World,
    ) -> f64 {
        /// The line of sight follows the track's curve as a series of rays of this length.
        const RAY_SEGMENT_LENGTH: f64 = 2.0;
        let track = &static_world.tracks[self.point.track.0];
        let get_eye_position = |distance_ahead: f64| {
            track.get_position(self.point.distance + distance_ahead * self.facing)
                + DVec3::Y * EYE_HEIGHT
        };
        let mut visible_distance = 0.0;
        while visible_distance < watchman.sight_range.min(required_distance) {
            let next_distance = (visible_distance + RAY_SEGMENT_LENGTH).min(watchman.sight_range);
            let (clear_length, length) = cast_segment(
                static_world,
                world,
                get_eye_position(visible_distance),
                get_eye_position(next_distance),
            );
            if clear_length < length {
                return visible_distance + f64::from(clear_length);
            }
            visible_distance = next_distance;
        }
        visible_distance
    }

    pub fn can_see_player(
        &self,
        watchman: &Watchman,
        static_world: &StaticWorld,
        world: &World,
    ) -> bool {
        self.get_player_distance_ahead(static_world, world).is_some_and(|distance_ahead| {
            (0.0..=watchman.sight_range).contains(&distance_ahead)
                && !is_player_hidden(static_world, world)
                && (distance_ahead
                    <= self.get_sight_distance(watchman, distance_ahead, static_world, world)
                    || self.can_see_player_head(static_world, world))
        })
    }

    /// Casts a ray to the player's head, since the solid that blocks the eye-level ray may be the
    /// one that the player stands on.
    fn can_see_player_head(&self, static_world: &StaticWorld, world: &World) -> bool {
        let eye_position = self.get_position(static_world) + DVec3::Y * EYE_HEIGHT;
        let head_position = world.player().position(static_world)
            + DVec3::Y * world.player().get_collider_height() * 0.8;
        let (clear_length, length) = cast_segment(static_world, world, eye_position, head_position);
        clear_length >= length
    }

    pub fn can_hear_player(&self, static_world: &StaticWorld, world: &World) -> bool {
        let player = world.player();
        let is_running = player.ground_contact().is_some() && player.speed.abs() > MAX_SILENT_SPEED;
        let hearing_range = match world.has_event(Event::DROP) {
            true => DROP_HEARING_RANGE,
            false if is_running => RUN_HEARING_RANGE,
            false => return false,
        };
        world.is_vulnerable()
            && player.position(static_world).distance(self.get_position(static_world))
                <= hearing_range
    }

    pub fn is_touching_player(&self, static_world: &StaticWorld, world: &World) -> bool {
        self.get_player_distance_ahead(static_world, world)
            .is_some_and(|distance_ahead| distance_ahead.abs() <= CATCH_DISTANCE)
    }
}
