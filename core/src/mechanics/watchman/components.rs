//! A watchman's static component and its mutable state.

use crate::prelude::*;

/// The static component of a watchman, a patrolling enemy. Its table is named `[[ghost]]`.
pub struct Watchman {
    pub(super) patrol_ends: [TrackPoint; 2],
    pub(super) speed: f64,
    pub(super) sight_range: f64,
    pub(super) pause_ticks: Tick,
    pub(super) presence_condition: Option<Expression>,
}

/// The states of a watchman's state machine. Traces report the current state as `mood`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum WatchmanBehavior {
    /// Patrols, or returns to the patrol range.
    Calm,
    /// Stands still while the player is visible, or walks to the source of a noise.
    Suspicious,
    Chasing,
    /// Looks both ways at the player's last known position.
    Searching,
}

#[derive(Clone, Copy, Serialize)]
pub(super) struct WatchmanState {
    /// The current track point. While crossing a link, this is the link's destination.
    pub point: TrackPoint,
    /// The facing direction along the track: 1 or -1.
    pub facing: f64,
    pub behavior: WatchmanBehavior,
    /// Ranges from 0 to 1. A chase begins at 1.
    pub alert_level: f64,
    /// The point that the watchman moves toward.
    pub target: TrackPoint,
    /// The remaining ticks of a patrol pause, of a search, or of a chase after losing sight.
    pub timer_ticks: Tick,
    /// The current segment of the path to `target`, and the meters traveled along it.
    pub segment_progress: Option<(PathSegment, f64)>,
}

impl Component for WatchmanState {
    const NAME: &'static str = "watchman_state";
}

impl Watchman {
    pub(super) fn is_present(&self, world: &World) -> bool {
        world.signals().evaluate_optional(&self.presence_condition)
    }

    /// Returns whether `point` lies between the patrol ends, or at most 5 cm beyond one.
    pub(super) fn is_in_patrol_range(&self, static_world: &StaticWorld, point: TrackPoint) -> bool {
        let ([from, to], track) = (self.patrol_ends, &static_world.tracks[point.track.0]);
        let length_via_point = track.get_signed_distance(from.distance, point.distance).abs()
            + track.get_signed_distance(point.distance, to.distance).abs();
        point.track == from.track
            && length_via_point < track.get_signed_distance(from.distance, to.distance).abs() + 0.1
    }

    pub(super) fn get_initial_state(&self) -> WatchmanState {
        let [point, target] = self.patrol_ends;
        WatchmanState {
            point,
            facing: 1.0,
            behavior: WatchmanBehavior::Calm,
            alert_level: 0.0,
            target,
            timer_ticks: 0,
            segment_progress: None,
        }
    }
}

impl WatchmanState {
    pub(super) fn is_crossing_link(&self) -> bool {
        matches!(self.segment_progress, Some((PathSegment::Link(_), _)))
    }

    pub(super) fn get_position(&self, static_world: &StaticWorld) -> DVec3 {
        let tracks = &static_world.tracks;
        let get_link_offset = |(segment, traveled): (PathSegment, f64)| {
            segment.get_point_at(tracks, traveled / segment.get_length(tracks)).offset
        };
        self.point.get_world_position(&tracks[self.point.track.0])
            + self.segment_progress.map_or(DVec3::ZERO, get_link_offset)
    }
}
