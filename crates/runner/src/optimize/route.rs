//! The route of the run being optimized, which measures how far any other state has progressed.
//!
//! A route has two sequences. Its points are positions along the run's path, so a pause has no
//! length. Its stages divide the run by what it has completed: each collectible, milestone (such as
//! a pulled lever) and dialogue event starts a new stage.

use glam::{DVec3, Vec3Swizzles};
use teeter_core::view::{CourierView, PlayerMode};
use teeter_core::{Event, Simulation, SolverHints, TICK_SECONDS, Tick, TrackId};

use crate::search::heuristic::count_reached_waypoints;
use crate::{FinalState, Inputs};

/// The distance between two route points, in meters.
const POINT_SPACING: f64 = 0.5;
/// The distance within which a state has reached a route point, in meters.
const POINT_RADIUS: f64 = 0.8;
/// The progress in meters that is credited for a new stage, for a change of track, and for each of
/// starting and finishing a scripted move, such as a teleport.
const EVENT_PROGRESS: f64 = 2.0;

/// What a state has completed so far. Two states with equal keys are in the same stage.
#[derive(Clone, Copy, PartialEq, Eq)]
struct StageKey {
    stamp_mask: u64,
    parcel_count: usize,
    milestone_count: u32,
    dialogue_event_count: usize,
}

impl StageKey {
    fn new(simulation: &Simulation, hints: &SolverHints, dialogue_event_count: usize) -> Self {
        Self {
            stamp_mask: simulation.stamps(),
            parcel_count: simulation.world().stack().parcel_count(),
            milestone_count: hints.milestone_count,
            dialogue_event_count,
        }
    }
}

#[derive(Clone, Copy)]
struct RoutePoint {
    track: TrackId,
    distance: f64,
    /// The world position, with its height capped at that of the last ground that the player stood
    /// on, so that a state can reach most points without jumping.
    position: DVec3,
    /// The first tick on which the run is here.
    tick: Tick,
    /// The stage that a state needs to pass this point.
    stage_index: usize,
    /// The number of the level's waypoints that a state needs to pass this point.
    waypoint_count: usize,
    /// The length of the route up to this point, in meters.
    progress: f64,
    /// Whether a scripted move, such as a teleport, leads here from the previous point.
    follows_scripted_move: bool,
}

impl RoutePoint {
    /// Returns the signed distance along the track from `player` to this point, in meters, or
    /// `None` if they are on different tracks.
    fn get_track_offset(&self, simulation: &Simulation, player: &CourierView) -> Option<f64> {
        let track = &simulation.static_world().tracks[self.track.0];
        (player.track == self.track).then(|| track.get_signed_distance(player.at, self.distance))
    }

    /// Returns the distance from `player`, in meters. Height counts only if the player is lower.
    fn get_distance(&self, simulation: &Simulation, player: &CourierView) -> f64 {
        const HEIGHT_TOLERANCE_METERS: f64 = 0.3;
        let offset = self.position - player.position;
        let horizontal_distance = self
            .get_track_offset(simulation, player)
            .map_or_else(|| offset.xz().length() + EVENT_PROGRESS, f64::abs);
        horizontal_distance + (offset.y - HEIGHT_TOLERANCE_METERS).max(0.0)
    }
}

/// How far a state has progressed along a route.
#[derive(Clone, Copy, Default)]
pub(super) struct RouteCursor {
    point_index: usize,
    stage_index: usize,
    waypoint_count: usize,
    dialogue_event_count: usize,
}

impl RouteCursor {
    /// Counts the next waypoints as passed if `hints` shows that they are reached.
    fn pass_waypoints(&mut self, hints: &SolverHints) {
        self.waypoint_count += count_reached_waypoints(hints, self.waypoint_count);
    }

    /// Counts the dialogue events of the last tick of `simulation`.
    pub fn observe_tick(&mut self, simulation: &Simulation) {
        const DIALOGUE_EVENTS: [Event; 4] =
            [Event::TALK, Event::LINE, Event::CHOOSE, Event::FAREWELL];
        self.dialogue_event_count +=
            simulation.events().iter().filter(|event| DIALOGUE_EVENTS.contains(event)).count();
    }
}

/// The state of the route's run on one tick.
pub(super) struct RouteSample {
    pub cursor: RouteCursor,
    /// The tilt of the stack, in radians.
    pub tilt: f64,
    track: TrackId,
    distance: f64,
    height: f64,
    /// The speed along the track, in m/s.
    speed: f64,
}

pub(super) struct Route {
    /// The run's inputs, up to the finish.
    pub inputs: Inputs,
    /// The state after the last input.
    pub final_state: FinalState,
    points: Vec<RoutePoint>,
    /// Each stage's key, and the index of the dialogue choice selected on the stage's last tick.
    stages: Vec<(StageKey, usize)>,
    /// The state of the route's run, indexed by tick.
    samples: Vec<RouteSample>,
}

impl Route {
    /// Plays `inputs` on `simulation` until they end or reach the goal, and returns their route.
    pub fn record(mut simulation: Simulation, inputs: &Inputs) -> Self {
        let mut route = Self {
            inputs: Inputs::default(),
            final_state: FinalState::from_simulation(&simulation),
            points: Vec::new(),
            stages: Vec::new(),
            samples: Vec::new(),
        };
        let (mut cursor, mut ground_height) = (RouteCursor::default(), f64::INFINITY);
        let (mut ground_tick, mut follows_scripted_move) = (0, false);
        loop {
            let (player, tick) = (simulation.courier(), simulation.tick());
            let hints = simulation.progress();
            cursor.pass_waypoints(&hints);
            let stage_key = StageKey::new(&simulation, &hints, cursor.dialogue_event_count);
            let is_new_stage = route.stages.last().is_none_or(|stage| stage.0 != stage_key);
            if is_new_stage {
                route.stages.push((stage_key, 0));
                // A jump that starts a new stage is required, so its points get their real heights.
                for point in
                    route.points.iter_mut().rev().take_while(|point| point.tick > ground_tick)
                {
                    point.position.y = route.samples[point.tick as usize].height;
                }
            }
            cursor.stage_index = route.stages.len() - 1;
            if let Some(speech) = simulation.speech() {
                route.stages[cursor.stage_index].1 = speech.selected_index;
            }
            if player.mode != PlayerMode::Airborne {
                (ground_height, ground_tick) = (player.position.y, tick);
            }
            let point = RoutePoint {
                track: player.track,
                distance: player.at,
                position: if is_new_stage {
                    player.position
                } else {
                    player.position.with_y(player.position.y.min(ground_height))
                },
                tick,
                stage_index: cursor.stage_index,
                waypoint_count: cursor.waypoint_count,
                progress: 0.0,
                follows_scripted_move,
            };
            follows_scripted_move = player.mode == PlayerMode::Guided;
            let has_finished = simulation.outcome().is_some();
            if !follows_scripted_move || route.points.is_empty() {
                route.add_point(point, has_finished);
            }
            cursor.point_index = route.points.len() - 1;
            route.samples.push(RouteSample {
                cursor,
                tilt: player.tilt,
                track: player.track,
                distance: player.at,
                height: player.position.y,
                speed: player.velocity.x,
            });
            if has_finished || tick == inputs.get_tick_count() {
                return Self { final_state: FinalState::from_simulation(&simulation), ..route };
            }
            route.inputs.push(1, inputs.get_input(tick));
            simulation.step(inputs.get_input(tick));
            cursor.observe_tick(&simulation);
        }
    }

    /// Appends `point` if it is the first or the last, follows a scripted move, starts a stage, or
    /// is at least [`POINT_SPACING`] from the previous point.
    fn add_point(&mut self, point: RoutePoint, is_last: bool) {
        let Some(previous) = self.points.last() else { return self.points.push(point) };
        let distance = previous.position.distance(point.position);
        if point.follows_scripted_move
            || distance >= POINT_SPACING
            || point.stage_index != previous.stage_index
            || is_last
        {
            let length = if point.follows_scripted_move {
                2.0 * EVENT_PROGRESS
            } else {
                distance.min(2.0 * POINT_SPACING)
            };
            self.points.push(RoutePoint { progress: previous.progress + length, ..point });
        }
    }

    /// Returns the state of the route's run on `tick`, or its final state.
    pub fn get_sample(&self, tick: Tick) -> &RouteSample {
        &self.samples[(tick as usize).min(self.samples.len() - 1)]
    }

    /// Returns a better estimate of `lead_ticks`, the ticks by which `simulation` is ahead of the
    /// route's run. Returns `None` if the player is too far from the route's position at the
    /// current tick plus `lead_ticks`.
    pub fn correct_lead(&self, lead_ticks: i32, simulation: &Simulation) -> Option<i32> {
        const MAX_ERROR_METERS: f64 = 1.5;
        /// Below this speed in m/s, an error in distance cannot be converted reliably to ticks.
        const MIN_SPEED: f64 = 1.0;
        const MAX_CORRECTION_TICKS: i32 = 3;
        let player = simulation.courier();
        if player.mode == PlayerMode::Guided {
            return Some(lead_ticks);
        }
        let sample = self.get_sample(simulation.tick().saturating_add_signed(lead_ticks));
        let track = &simulation.static_world().tracks[player.track.0];
        let error = track.get_signed_distance(sample.distance, player.at);
        let is_near = player.track == sample.track
            && error.abs().max((player.position.y - sample.height).abs()) <= MAX_ERROR_METERS;
        let correction = if sample.speed.abs() < MIN_SPEED {
            0
        } else {
            (error / sample.speed / TICK_SECONDS) as i32
        };
        is_near
            .then_some(lead_ticks + correction.clamp(-MAX_CORRECTION_TICKS, MAX_CORRECTION_TICKS))
    }

    /// Returns the index of the dialogue choice that the run selects at `cursor`.
    pub fn get_choice_index(&self, cursor: RouteCursor) -> usize {
        let stages = self.stages[cursor.stage_index..].iter();
        let current_stages =
            stages.take_while(|stage| stage.0.dialogue_event_count <= cursor.dialogue_event_count);
        current_stages.last().map_or(0, |stage| stage.1)
    }

    /// Returns the tick on which the run was nearest to the player, among the last points before
    /// `cursor`.
    pub fn find_matching_tick(&self, cursor: RouteCursor, simulation: &Simulation) -> Tick {
        const SEARCHED_POINT_COUNT: usize = 4;
        let player = simulation.courier();
        let points = self.points[..=cursor.point_index].iter().rev().take(SEARCHED_POINT_COUNT);
        let distances = points.map(|point| (point.get_distance(simulation, &player), point.tick));
        distances.min_by(|left, right| left.0.total_cmp(&right.0)).map_or(0, |(_, tick)| tick)
    }

    /// Moves `cursor` to the last of the next `lookahead_count` points that `simulation` has
    /// reached, which skips any shorter detour. Returns `None` if the state's [`StageKey`] matches
    /// neither the cursor's stage nor a later one within the lookahead.
    pub fn advance_cursor(
        &self,
        mut cursor: RouteCursor,
        simulation: &Simulation,
        hints: &SolverHints,
        lookahead_count: usize,
    ) -> Option<RouteCursor> {
        let stage_key = StageKey::new(simulation, hints, cursor.dialogue_event_count);
        let points = &self.points[cursor.point_index..];
        let points = &points[..points.len().min(lookahead_count)];
        // The last equal stage is chosen, which skips dropping a parcel and picking it up again.
        let max_stage_index = points[points.len() - 1].stage_index.max(cursor.stage_index);
        let stages = &self.stages[cursor.stage_index..=max_stage_index];
        cursor.stage_index += stages.iter().rposition(|stage| stage.0 == stage_key)?;
        cursor.pass_waypoints(hints);
        let player = simulation.courier();
        let is_reached = |point: &RoutePoint| {
            point.stage_index <= cursor.stage_index
                && point.waypoint_count <= cursor.waypoint_count
                && point.get_distance(simulation, &player) <= POINT_RADIUS
        };
        if player.mode != PlayerMode::Guided {
            cursor.point_index += points.iter().rposition(is_reached).unwrap_or(0);
        }
        Some(cursor)
    }

    /// Returns the progress of the state at `cursor` in meters, and the direction in which the
    /// route continues along the track: -1 or 1.
    pub fn measure_progress(&self, cursor: RouteCursor, simulation: &Simulation) -> (f64, f64) {
        let (player, point) = (simulation.courier(), &self.points[cursor.point_index]);
        let next_point = self.points.get(cursor.point_index + 1);
        let target = next_point.filter(|next| !next.follows_scripted_move).unwrap_or(point);
        let stage_progress = EVENT_PROGRESS * cursor.stage_index as f64;
        let progress = if player.mode == PlayerMode::Guided {
            point.progress + EVENT_PROGRESS
        } else {
            target.progress - target.get_distance(simulation, &player)
        };
        // At the last point, the goal is straight ahead.
        let offset = target.get_track_offset(simulation, &player).filter(|_| next_point.is_some());
        (stage_progress + progress, offset.map_or(player.facing, f64::signum))
    }
}
