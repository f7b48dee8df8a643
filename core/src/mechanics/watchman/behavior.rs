//! The watchman's state machine: patrolling, investigating, chasing and searching.

use super::components::{Watchman, WatchmanBehavior, WatchmanState};
use crate::prelude::*;

/// Time for `alert_level` to rise from 0 to 1 while the player is visible.
const ALERT_RISE_SECONDS: f64 = 0.8;
/// Time for `alert_level` to fall from 1 to 0 while the player is not visible.
const ALERT_DECAY_SECONDS: f64 = 4.0;
/// How long a chasing watchman still knows the position of a player who is out of sight.
const CHASE_MEMORY_TICKS: Tick = seconds_to_ticks(1.5);
const SEARCH_TICKS: Tick = seconds_to_ticks(3.0);
/// Interval at which a searching watchman turns around.
const SEARCH_TURN_TICKS: Tick = seconds_to_ticks(1.0);
/// The chase speed in meters per second, between the player's walking and running speeds.
const CHASE_SPEED: f64 = 4.6;
/// The speed at which a suspicious watchman walks to a noise, in meters per second.
const INVESTIGATE_SPEED: f64 = 2.4;

impl WatchmanState {
    /// Sets the behavior, target and timer. A change of behavior discards the current path segment.
    fn set_behavior(&mut self, behavior: WatchmanBehavior, target: TrackPoint, timer_ticks: Tick) {
        if behavior != self.behavior {
            self.segment_progress = None;
        }
        (self.behavior, self.target, self.timer_ticks) = (behavior, target, timer_ticks);
    }

    /// Runs one tick of perception, state transitions and movement.
    fn update_behavior(&mut self, watchman: &Watchman, static_world: &StaticWorld, world: &World) {
        let player_point = TrackPoint { height: 0.0, ..world.player().track_point(static_world) };
        let sees_player = self.can_see_player(watchman, static_world, world);
        let alert_rate =
            if sees_player { 1.0 / ALERT_RISE_SECONDS } else { -1.0 / ALERT_DECAY_SECONDS };
        self.alert_level = (self.alert_level + alert_rate * TICK_SECONDS).clamp(0.0, 1.0);
        self.timer_ticks = self.timer_ticks.saturating_sub(1);
        let is_chasing = self.behavior == WatchmanBehavior::Chasing;
        if sees_player && (is_chasing || self.alert_level == 1.0) {
            self.set_behavior(WatchmanBehavior::Chasing, player_point, CHASE_MEMORY_TICKS);
        } else if is_chasing && self.timer_ticks > 0 && !world.player().is_respawning() {
            self.target = player_point;
        } else if sees_player || self.can_hear_player(static_world, world) {
            self.set_behavior(
                if is_chasing { WatchmanBehavior::Chasing } else { WatchmanBehavior::Suspicious },
                player_point,
                0,
            );
        }
        match self.behavior {
            WatchmanBehavior::Calm if self.timer_ticks > 0 => {}
            WatchmanBehavior::Calm => {
                if !self.move_toward_target(watchman, watchman.speed, static_world, world) {
                    let other_end =
                        watchman.patrol_ends[usize::from(self.target == watchman.patrol_ends[0])];
                    self.set_behavior(WatchmanBehavior::Calm, other_end, watchman.pause_ticks);
                    // Reset a watchman that has no path back to its patrol range, for example after
                    // a one-way link.
                    if !watchman.is_in_patrol_range(static_world, self.point) {
                        *self = watchman.get_initial_state();
                    }
                }
            }
            WatchmanBehavior::Suspicious if sees_player => {}
            WatchmanBehavior::Suspicious | WatchmanBehavior::Chasing => {
                let speed = if self.behavior == WatchmanBehavior::Chasing {
                    CHASE_SPEED
                } else {
                    INVESTIGATE_SPEED
                };
                if !self.move_toward_target(watchman, speed, static_world, world)
                    && self.timer_ticks == 0
                {
                    self.set_behavior(WatchmanBehavior::Searching, self.target, SEARCH_TICKS);
                }
            }
            WatchmanBehavior::Searching if self.timer_ticks == 0 => {
                self.set_behavior(WatchmanBehavior::Calm, watchman.patrol_ends[0], 0)
            }
            WatchmanBehavior::Searching if self.timer_ticks.is_multiple_of(SEARCH_TURN_TICKS) => {
                self.facing = -self.facing
            }
            WatchmanBehavior::Searching => {}
        }
    }

    /// Returns whether the watchman catches the player. Crouching in `Cover` does not protect the
    /// player while a chasing watchman still knows the player's position.
    fn catches_player(&self, static_world: &StaticWorld, world: &World) -> bool {
        let knows_player_position =
            self.behavior == WatchmanBehavior::Chasing && self.timer_ticks > 0;
        !self.is_crossing_link()
            && self.is_touching_player(static_world, world)
            && (knows_player_position || !is_player_hidden(static_world, world))
    }
}

/// Runs each watchman's perception and movement, and respawns a player who is caught.
pub fn update_watchmen(static_world: &StaticWorld, world: &mut World) {
    for (entity, mut state) in world.entities.query_cloned::<WatchmanState>() {
        let (watchman, previous_behavior, previous_point) =
            (static_world.read::<Watchman>(entity), state.behavior, state.point);
        if !watchman.is_present(world) {
            world.entities.insert(entity, watchman.get_initial_state());
            continue;
        }
        // Reset on respawn: a chase restored from the checkpoint could catch the player endlessly.
        if world.has_event(Event::RESPAWN) {
            state = watchman.get_initial_state();
        } else if state.is_crossing_link() {
            state.move_toward_target(watchman, CHASE_SPEED, static_world, world);
        } else {
            state.update_behavior(watchman, static_world, world);
        }
        match (previous_behavior, state.behavior) {
            (
                WatchmanBehavior::Calm,
                WatchmanBehavior::Suspicious | WatchmanBehavior::Searching,
            ) => world.emit_event(Event::SUSPECT),
            (old_behavior, WatchmanBehavior::Chasing)
                if old_behavior != WatchmanBehavior::Chasing =>
            {
                world.emit_event(Event::CHASE)
            }
            _ => {}
        }
        if let Some(walked_range) = state.get_walked_range(static_world, previous_point) {
            trigger_sensors(static_world, world, walked_range, Affects::includes_npcs);
        }
        world.entities.insert(entity, state);
        if state.catches_player(static_world, world) {
            start_respawn(static_world, world);
        }
    }
}
