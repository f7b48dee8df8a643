//! Watchman pathfinding and movement along tracks and links. Watchmen ignore gaps and solids.

use super::components::{Watchman, WatchmanState};
use crate::prelude::*;

/// Interval between path searches. Repeating the search accounts for the player's movement and for
/// signal changes.
const REPLAN_TICKS: Tick = 12;
/// Path segments no longer than this many meters count as already traveled.
const ARRIVAL_TOLERANCE: f64 = 0.01;

/// Returns the first segment of the path to `to`, or, if no path exists, a direct walk as far as
/// the first obstacle. Returns `None` on arrival or if no movement is possible.
fn find_first_segment(
    static_world: &StaticWorld,
    world: &World,
    from: TrackPoint,
    to: TrackPoint,
) -> Option<PathSegment> {
    let disabled_barriers = world.entities.query_cloned();
    let limit_movement = |from: TrackPoint, displacement: f64| {
        limit_npc_movement(static_world, world.signals(), &disabled_barriers, from, displacement)
    };
    let get_direct_offset = |from: TrackPoint, to: TrackPoint| {
        (from.track == to.track).then(|| {
            static_world.tracks[to.track.0].get_signed_distance(from.distance, to.distance)
        })
    };
    let find_unobstructed_offset = |from: TrackPoint, to: TrackPoint| {
        let mut offsets = static_world.tracks[from.track.0]
            .iter_signed_distances_both_ways(get_direct_offset(from, to)?);
        offsets.find(|&displacement| limit_movement(from, displacement) == displacement)
    };
    let build_direct_path = |displacement: f64| Path(vec![PathSegment::Track(from, displacement)]);
    // A level's tracks run side by side, so an unobstructed direct walk is used without searching
    // for a shorter path over links.
    let path = (get_direct_offset(from, to)
        .filter(|&displacement| limit_movement(from, displacement) == displacement)
        .map(build_direct_path))
    .or_else(|| {
        Path::find_shortest(
            &static_world.tracks,
            iter_links_open_to_npcs(static_world, world),
            find_unobstructed_offset,
            from,
            to,
        )
    })
    .or_else(|| Some(build_direct_path(limit_movement(from, get_direct_offset(from, to)?))))?;
    path.0.into_iter().find(|segment| segment.get_length(&static_world.tracks) > ARRIVAL_TOLERANCE)
}

impl WatchmanState {
    /// Returns the range walked since `previous_point`, or `None` after a link crossing or a reset.
    pub fn get_walked_range(
        &self,
        static_world: &StaticWorld,
        previous_point: TrackPoint,
    ) -> Option<TrackRange> {
        /// A length in meters that exceeds one tick of movement at the chase speed. A longer
        /// displacement cannot be a walk.
        const MAX_STEP_LENGTH: f64 = 0.1;
        let displacement = (previous_point.track == self.point.track).then(|| {
            static_world.tracks[previous_point.track.0]
                .get_signed_distance(previous_point.distance, self.point.distance)
        })?;
        (displacement.abs() < MAX_STEP_LENGTH && !self.is_crossing_link()).then(|| {
            TrackRange::between(
                previous_point.track,
                previous_point.distance,
                previous_point.distance + displacement,
            )
        })
    }

    /// Moves one tick toward `target` at `speed`. Returns `false` if there is no segment to follow.
    /// A hazard on the way resets the watchman to its initial state.
    pub fn move_toward_target(
        &mut self,
        watchman: &Watchman,
        speed: f64,
        static_world: &StaticWorld,
        world: &World,
    ) -> bool {
        if self.segment_progress.is_none()
            || !self.is_crossing_link() && world.tick().is_multiple_of(REPLAN_TICKS)
        {
            self.segment_progress =
                find_first_segment(static_world, world, self.point, self.target)
                    .map(|segment| (segment, 0.0));
        }
        let Some((segment, previously_traveled)) = self.segment_progress else { return false };
        let (length, speed_scale) = (
            segment.get_length(&static_world.tracks),
            get_npc_speed_scale(static_world, self.point),
        );
        let traveled = (previously_traveled + speed * speed_scale * TICK_SECONDS).min(length);
        self.point = segment.get_point_at(&static_world.tracks, traveled / length).track_point;
        self.segment_progress = (traveled < length).then_some((segment, traveled));
        if let PathSegment::Track(from, displacement) = segment {
            self.facing = displacement.signum();
            let [step_start, step_end] = [previously_traveled, traveled]
                .map(|path_length| from.distance + path_length * self.facing);
            if has_npc_hazard(static_world, TrackRange::between(from.track, step_start, step_end)) {
                *self = watchman.get_initial_state();
            }
        }
        true
    }
}
