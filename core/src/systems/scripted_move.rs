//! Scripted moves: the engine moves the player along a navigation link, or to the checkpoint during
//! a respawn.

use std::sync::Arc;

use glam::{DVec3, FloatExt, Vec3};
use teeter_ecs::Entity;

use super::controller::place_player;
use crate::components::{Motion, MovementMode, ScriptedMove, ScriptedMoveKind};
use crate::event::Event;
use crate::kinematics::{find_first_safe_tick, predict_respawn_point};
use crate::math::{Pose, lerp};
use crate::navigation::{NavigationLink, Path, PathSegment};
use crate::static_world::StaticWorld;
use crate::time::{Tick, seconds_to_ticks};
use crate::track::TrackPoint;
use crate::view::{DrawItem, DrawItemId, PaletteColor, Primitive, Shape};
use crate::world::World;

/// A respawn takes this time plus its path length divided by `RESPAWN_SPEED` (in m/s), up to
/// `MAX_RESPAWN_SECONDS`.
const MIN_RESPAWN_SECONDS: f64 = 0.8;
const MAX_RESPAWN_SECONDS: f64 = 2.5;
const RESPAWN_SPEED: f64 = 30.0;
const HOP_SECONDS: f64 = 0.55;
const TELEPORT_SECONDS: f64 = 1.1;
/// The player's height above the track during a respawn, in meters.
const RESPAWN_ALTITUDE: f64 = 1.6;
/// The height of a hop's arc, in meters.
const HOP_HEIGHT: f64 = 0.8;

fn start_scripted_move(
    static_world: &StaticWorld,
    world: &mut World,
    kind: ScriptedMoveKind,
    path: Path,
    destination: TrackPoint,
    arrival_tick: Tick,
) {
    let (start_tick, player) = (world.tick(), world.player_mut());
    player.mode = MovementMode::Scripted(ScriptedMove {
        kind,
        destination,
        start_altitude: player.altitude(static_world),
        start_tick,
        arrival_tick,
        offset: DVec3::ZERO,
        is_teleporting: false,
    });
    (player.speed, player.surface_velocity, player.vertical_velocity, player.motion) =
        (0.0, 0.0, 0.0, Motion::default());
    world.exploration_mut().path = Some(Arc::new(path));
}

/// Starts a respawn, which moves the player to the checkpoint and counts as a setback. Does nothing
/// during a scripted move or after the run has finished.
pub fn start_respawn(static_world: &StaticWorld, world: &mut World) {
    if !world.is_in_play() {
        return;
    }
    world.serve_respawn_requests();
    let (tracks, checkpoint) = (&static_world.tracks, world.checkpoint().point);
    // A respawn path uses only the track ranges that `exploration` lists as visited. Add the
    // movement up to the setback, such as a failed jump, to a copy, so the path can retrace it.
    let mut exploration = world.exploration().clone();
    exploration.record_movement(tracks, world.player().distance);
    exploration.commit(tracks);
    let find_path_to = |destination: TrackPoint| {
        exploration.find_respawn_path(
            tracks,
            &static_world.links,
            world.player().track_point(static_world),
            destination,
        )
    };
    let path = find_path_to(checkpoint);
    let seconds =
        (MIN_RESPAWN_SECONDS + path.get_length(tracks) / RESPAWN_SPEED).min(MAX_RESPAWN_SECONDS);
    // The checkpoint may be on a platform that moves or disappears.
    let arrival_tick =
        find_first_safe_tick(static_world, checkpoint, world.tick() + seconds_to_ticks(seconds));
    let destination = predict_respawn_point(static_world, checkpoint, arrival_tick);
    let path = if destination == checkpoint { path } else { find_path_to(destination) };
    start_scripted_move(
        static_world,
        world,
        ScriptedMoveKind::Respawn,
        path,
        destination,
        arrival_tick,
    );
    world.run_state_mut().setbacks += 1;
    world.emit_event(Event::SETBACK);
}

/// Starts moving the player along `link`, which is one direction of the `Passage` of `entity`.
pub fn start_link_traversal(
    static_world: &StaticWorld,
    world: &mut World,
    entity: Entity,
    link: NavigationLink,
) {
    let [entrance, destination] = link.ends;
    let link_index = static_world.links.iter().position(|&(link_entity, _)| link_entity == entity);
    world.exploration_mut().record_link_crossing(
        link_index.expect("`start_link_traversal` requires a `Passage` entity") as u8,
    );
    world.exploration_mut().record_movement(&static_world.tracks, entrance.distance);
    world.exploration_mut().commit(&static_world.tracks);
    let (kind, seconds) = match link.is_teleport {
        true => (ScriptedMoveKind::Teleport, TELEPORT_SECONDS),
        false => (ScriptedMoveKind::Hop, HOP_SECONDS),
    };
    let segment = PathSegment::Link(NavigationLink {
        ends: [world.player().track_point(static_world), destination],
        ..link
    });
    start_scripted_move(
        static_world,
        world,
        kind,
        Path(vec![segment]),
        destination,
        world.tick() + seconds_to_ticks(seconds),
    );
}

impl ScriptedMove {
    /// Returns the fraction of the path covered at `tick`, and the player's height above the path.
    fn compute_progress(&self, tick: Tick) -> (f64, f64) {
        let time_fraction =
            f64::from(tick - self.start_tick) / f64::from(self.arrival_tick - self.start_tick);
        let ease_between = |from: f64, to: f64| time_fraction.smoothstep(from, to);
        let base_altitude = lerp([self.start_altitude, self.destination.height], time_fraction);
        match self.kind {
            // Rise clear of a gap's walls before moving along the path, and descend on arrival.
            ScriptedMoveKind::Respawn => {
                let raised_altitude =
                    lerp([self.start_altitude, RESPAWN_ALTITUDE], ease_between(0.0, 0.35));
                (
                    ease_between(0.25, 0.95),
                    lerp([raised_altitude, self.destination.height], ease_between(0.75, 1.0)),
                )
            }
            ScriptedMoveKind::Hop => (
                ease_between(0.0, 1.0),
                base_altitude + 4.0 * HOP_HEIGHT * time_fraction * (1.0 - time_fraction),
            ),
            ScriptedMoveKind::Teleport => (ease_between(0.1, 0.9), base_altitude),
        }
    }
}

pub(crate) fn advance_scripted_move(
    static_world: &StaticWorld,
    world: &mut World,
    scripted_move: ScriptedMove,
) {
    if world.tick() == scripted_move.arrival_tick {
        return finish_scripted_move(static_world, world, scripted_move);
    }
    let tracks = &static_world.tracks;
    let path = world.exploration().path.as_ref().expect("a scripted move must have a path");
    let (path_fraction, altitude) = scripted_move.compute_progress(world.tick());
    let point = path.get_point_at(tracks, path_fraction * path.get_length(tracks));
    let player = world.player_mut();
    (player.track, player.distance) = (point.track_point.track, point.track_point.distance);
    player.height =
        point.track_point.get_world_position(&tracks[player.track.0]).y + point.offset.y + altitude;
    let (offset, is_teleporting) = (point.offset, point.is_teleporting);
    player.mode = MovementMode::Scripted(ScriptedMove { offset, is_teleporting, ..scripted_move });
}

fn finish_scripted_move(
    static_world: &StaticWorld,
    world: &mut World,
    ScriptedMove { kind, destination, .. }: ScriptedMove,
) {
    let facing = world.player().facing;
    world.exploration_mut().path = None;
    if kind == ScriptedMoveKind::Respawn {
        world.restore_checkpoint();
        world.run_state_mut().input_focus = None;
        world.emit_event(Event::RESPAWN);
        // Record the arrival at the checkpoint's saved position. If a platform has since carried
        // the checkpoint to `destination`, the next tick marks the range between them as visited.
        let checkpoint = world.checkpoint().point;
        world.exploration_mut().record_arrival(&static_world.tracks, checkpoint);
        place_player(static_world, world, destination);
    } else {
        world
            .run_state_mut()
            .events
            .extend((kind == ScriptedMoveKind::Teleport).then_some(Event::TELEPORT));
        world.exploration_mut().record_arrival(&static_world.tracks, destination);
        place_player(static_world, world, destination);
        world.player_mut().facing = facing;
        // Apply a respawn request made during this traversal before another traversal can start.
        if world.run_state().manual_respawn.is_pending() {
            start_respawn(static_world, world);
        }
    }
}

/// Draws a row of markers along the remaining respawn path, and a sphere in place of a teleporting
/// player.
pub(crate) fn draw_scripted_move(static_world: &StaticWorld, world: &World) -> Vec<DrawItem> {
    /// The `owner` of these items. It is lower than any entity's bits, and higher than the owner
    /// ids that frontends use.
    const OWNER_ID: u64 = 100;
    const MARKER_SPACING_METERS: f64 = 0.8;
    const MAX_MARKERS: usize = 80;
    let (MovementMode::Scripted(scripted_move), Some(path)) =
        (world.player().mode, &world.exploration().path)
    else {
        return Vec::new();
    };
    let build_sphere = |part: u32, center: DVec3, diameter: f32| DrawItem {
        id: DrawItemId { owner: OWNER_ID, part },
        shape: Shape::Primitive(Primitive::Sphere, Vec3::splat(diameter)),
        pose: Pose::from_translation(center.as_vec3() + Vec3::Y * 0.6),
        material: PaletteColor::Accent.into(),
    };
    let teleport_sphere = scripted_move
        .is_teleporting
        .then(|| build_sphere(0, world.player().position(static_world), 0.55));
    let (tracks, length) = (&static_world.tracks, path.get_length(&static_world.tracks));
    let first_index = (scripted_move.compute_progress(world.tick()).0 * length
        / MARKER_SPACING_METERS) as u32
        + 1;
    let marker_indices = (first_index..=(length / MARKER_SPACING_METERS) as u32)
        .filter(|_| scripted_move.is_respawn());
    let markers = marker_indices.take(MAX_MARKERS).map(|index| {
        let point = path.get_point_at(tracks, f64::from(index) * MARKER_SPACING_METERS);
        build_sphere(
            index,
            point.track_point.get_world_position(&tracks[point.track_point.track.0]) + point.offset,
            0.22,
        )
    });
    teleport_sphere.into_iter().chain(markers).collect()
}

/// Handles a player who is trapped in a solid: starts a respawn, or with the `NoSetbacks` assist
/// places the player on top of the solid.
pub(crate) fn crush_player(static_world: &StaticWorld, world: &mut World) {
    if !world.run_state().is_invulnerable {
        start_respawn(static_world, world);
    } else if !world.player().is_in_scripted_move() {
        place_player(static_world, world, world.player().track_point(static_world));
    }
}
