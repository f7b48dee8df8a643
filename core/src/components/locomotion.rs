//! The player's movement state. Its position is always a track, a distance along that track and a
//! height.

use glam::{DVec2, DVec3};
use serde::Serialize;
use teeter_ecs::{Component, Entity, Scope, serialize_entity};

use super::player_dimensions::{CROUCHING_HEIGHT, STANDING_HEIGHT};
use super::surface::SurfaceSample;
use super::{PlayerCollider, build_player_collider};
use crate::math::lerp;
use crate::static_world::StaticWorld;
use crate::time::Tick;
use crate::track::{Track, TrackFrame, TrackId, TrackPoint, TrackRange};

/// The player's position and movement. Speeds are in m/s, and positive toward the track's end.
#[derive(Clone, Serialize)]
pub struct Locomotion {
    /// The track that the player is bound to.
    pub track: TrackId,
    /// The distance along `track`, in meters.
    pub distance: f64,
    /// The world-space height of the feet, in meters.
    pub height: f64,
    /// The speed along the ground, relative to the ground.
    pub speed: f64,
    /// The velocity along the track that is inherited from a conveyor or a moving solid.
    pub surface_velocity: f64,
    /// The upward velocity of the solid under the player, which is added to a jump.
    pub(crate) platform_vertical_velocity: f64,
    /// Whether `surface_velocity` came from a moving solid, and not from a `Surface`.
    pub(crate) is_riding_platform: bool,
    /// On a moving solid, the player follows a point of its surface. This is that point's offset
    /// from the track's vertical plane, in meters toward the viewer.
    pub(crate) platform_side_offset: f64,
    /// The vertical velocity, positive upward.
    pub vertical_velocity: f64,
    /// 1 when the player faces the track's end, and -1 when it faces the start.
    pub facing: f64,
    /// The speed scale of the last surface that the player stood on. It persists in the air.
    pub(crate) speed_scale: f64,
    /// From 0 (standing) to 1 (fully crouched).
    pub(crate) crouch_fraction: f64,
    pub(crate) mode: MovementMode,
    /// The remaining ticks in which the player can still jump after leaving the ground.
    pub(crate) coyote_ticks: u8,
    /// The remaining ticks in which a `jump` press made in the air is still applied on landing.
    pub(crate) jump_buffer_ticks: u8,
    /// The remaining ticks of immunity after a respawn, which let the player leave a checkpoint
    /// that a hazard covers.
    pub(crate) immunity_ticks: u8,
    /// Whether the updraft of the `NoSetbacks` assist is lifting the player out of a pit.
    pub(crate) is_in_updraft: bool,
    /// The movement in the last tick.
    pub motion: Motion,
    /// A track, a distance and the world position of the curve there. Most systems read the
    /// player's position, and this saves a search of the track until `track` or `distance` changes.
    #[serde(skip)]
    cached_curve_point: (TrackId, f64, DVec3),
}

#[derive(Clone, Copy, Serialize)]
pub(crate) enum MovementMode {
    Grounded(GroundContact),
    Airborne,
    Scripted(ScriptedMove),
}

/// The ground or solid that the player stands on.
#[derive(Clone, Copy, Serialize)]
pub struct GroundContact {
    /// The cosine and sine of the slope. The sine is positive if it rises toward the track's end.
    pub slope: DVec2,
    /// The solid under the player, or `None` on the track itself.
    #[serde(serialize_with = "serialize_entity")]
    pub solid: Option<Entity>,
    /// The combined properties, such as friction, of all surfaces under the player.
    pub surface: SurfaceSample,
}

/// The player's movement in the last tick.
#[derive(Clone, Copy, Default, Serialize)]
pub struct Motion {
    /// The signed distance along the track, in meters.
    pub displacement: f64,
    /// Whether the player stood on the track itself both before and after the tick.
    pub(crate) stayed_on_track: bool,
    /// The actual velocity along the ground, after collisions.
    pub velocity: f64,
    /// The change in `velocity` since the previous tick.
    pub velocity_change: f64,
    /// The downward speed at landing, or 0 if the player did not land.
    pub impact_speed: f64,
    /// The dynamic body that the player walked into.
    #[serde(serialize_with = "serialize_entity")]
    pub pushed_body: Option<Entity>,
}

impl Component for Locomotion {
    const NAME: &'static str = "locomotion";
    const SCOPE: Scope = Scope::Run;
}

impl Locomotion {
    pub(crate) fn new(point: TrackPoint, track: &Track) -> Self {
        Self {
            track: point.track,
            distance: point.distance,
            height: point.get_world_position(track).y,
            speed: 0.0,
            surface_velocity: 0.0,
            platform_vertical_velocity: 0.0,
            is_riding_platform: false,
            platform_side_offset: 0.0,
            vertical_velocity: 0.0,
            facing: 1.0,
            speed_scale: 1.0,
            crouch_fraction: 0.0,
            mode: MovementMode::Airborne,
            coyote_ticks: 0,
            jump_buffer_ticks: 0,
            immunity_ticks: 0,
            is_in_updraft: false,
            motion: Motion::default(),
            cached_curve_point: (point.track, point.distance, track.get_position(point.distance)),
        }
    }

    /// Sets the player's upward velocity to `vertical_velocity` m/s, and makes it airborne. It has
    /// no effect during a scripted move, such as a respawn.
    pub fn launch(&mut self, vertical_velocity: f64) {
        if !matches!(self.mode, MovementMode::Scripted(_)) {
            self.mode = MovementMode::Airborne;
            self.vertical_velocity = vertical_velocity;
            (self.coyote_ticks, self.jump_buffer_ticks) = (0, 0);
        }
    }

    /// The track's frame at the player.
    pub fn frame(&self, static_world: &StaticWorld) -> TrackFrame {
        let frame = static_world.tracks[self.track.0].get_frame(self.distance);
        TrackFrame { position: self.add_scripted_move_offset(frame.position), ..frame }
    }

    /// Caches the curve's point, which speeds up [`Self::position`] and [`Self::altitude`] until
    /// `track` or `distance` changes.
    pub(crate) fn cache_curve_point(&mut self, static_world: &StaticWorld) {
        let point = static_world.tracks[self.track.0].get_position(self.distance);
        self.cached_curve_point = (self.track, self.distance, point);
    }

    /// Returns the `position` of [`Self::frame`].
    #[inline]
    fn get_frame_position(&self, static_world: &StaticWorld) -> DVec3 {
        let (track, distance, cached_point) = self.cached_curve_point;
        self.add_scripted_move_offset(if (track, distance) == (self.track, self.distance) {
            cached_point
        } else {
            static_world.tracks[self.track.0].get_position(self.distance)
        })
    }

    /// Moves `track_position` by the offset of the scripted move in progress, if any.
    #[inline]
    fn add_scripted_move_offset(&self, track_position: DVec3) -> DVec3 {
        match &self.mode {
            MovementMode::Scripted(scripted_move) => track_position + scripted_move.offset,
            _ => track_position,
        }
    }

    /// The player's position in track coordinates.
    pub fn track_point(&self, static_world: &StaticWorld) -> TrackPoint {
        TrackPoint {
            track: self.track,
            distance: self.distance,
            height: self.altitude(static_world),
        }
    }

    /// The position of the player's feet in world space.
    #[inline]
    pub fn position(&self, static_world: &StaticWorld) -> DVec3 {
        self.get_frame_position(static_world).with_y(self.height)
    }

    /// The height of the feet above the track's curve, in meters. It is negative in a gap.
    pub fn altitude(&self, static_world: &StaticWorld) -> f64 {
        self.height - self.get_frame_position(static_world).y
    }

    /// Returns whether the player's feet are no more than 0.5 m below `point`.
    pub fn is_at_or_above(&self, static_world: &StaticWorld, point: TrackPoint) -> bool {
        const HEIGHT_TOLERANCE: f64 = 0.5;
        self.altitude(static_world) >= point.height - HEIGHT_TOLERANCE
    }

    /// Builds the player's collision box at its current pose.
    pub fn build_collider(&self, static_world: &StaticWorld) -> PlayerCollider {
        build_player_collider(&self.frame(static_world), self.height, self.get_collider_height())
    }

    /// Returns the player's height, which crouching reduces.
    pub fn get_collider_height(&self) -> f64 {
        lerp([STANDING_HEIGHT, CROUCHING_HEIGHT], self.crouch_fraction)
    }

    /// What the player stands on, or `None` in the air and during a scripted move.
    pub fn ground_contact(&self) -> Option<GroundContact> {
        match self.mode {
            MovementMode::Grounded(contact) => Some(contact),
            MovementMode::Airborne | MovementMode::Scripted(_) => None,
        }
    }

    /// Returns whether the player has just respawned, and is therefore immune to hazards.
    pub fn has_respawn_immunity(&self) -> bool {
        self.immunity_ticks > 0
    }

    /// Returns whether the player is in the scripted move that respawns it at a checkpoint.
    pub fn is_respawning(&self) -> bool {
        matches!(self.mode, MovementMode::Scripted(scripted_move) if scripted_move.is_respawn())
    }

    /// Returns whether the player is more than half crouched.
    pub fn is_crouching(&self) -> bool {
        self.crouch_fraction > 0.5
    }

    /// Returns the distance to `point` from the vertical segment between the player's feet and
    /// head.
    pub fn distance_to(&self, static_world: &StaticWorld, point: DVec3) -> f64 {
        let feet = self.position(static_world);
        point.distance(feet + DVec3::Y * (point.y - feet.y).clamp(0.0, self.get_collider_height()))
    }

    /// Returns whether the player is in a scripted move.
    pub fn is_in_scripted_move(&self) -> bool {
        matches!(self.mode, MovementMode::Scripted(_))
    }

    /// The zero-length track range at the player's position.
    pub fn current_range(&self) -> TrackRange {
        TrackRange::between(self.track, self.distance, self.distance)
    }

    /// The track range that the player passed over in the last tick, at any height.
    pub fn swept_range(&self) -> TrackRange {
        TrackRange::between(self.track, self.distance - self.motion.displacement, self.distance)
    }

    /// Returns the track range that the player's feet touched in the last tick.
    pub fn get_contact_range(&self) -> Option<TrackRange> {
        let stands_on_track = self.ground_contact().is_some_and(|contact| contact.solid.is_none());
        if self.motion.stayed_on_track {
            Some(self.swept_range())
        } else {
            stands_on_track.then(|| self.current_range())
        }
    }
}

/// The walking speed on level ground, in m/s.
pub(crate) const WALK_SPEED: f64 = 3.2;

/// A respawn, hop or teleport: the engine moves the player along `Exploration::path`.
#[derive(Clone, Copy, Serialize)]
pub(crate) struct ScriptedMove {
    pub(crate) kind: ScriptedMoveKind,
    pub(crate) destination: TrackPoint,
    /// The player's height above the track at `start_tick`.
    pub(crate) start_altitude: f64,
    pub(crate) start_tick: Tick,
    pub(crate) arrival_tick: Tick,
    /// The offset from the player's track position to its actual position while it crosses a link.
    pub(crate) offset: DVec3,
    /// Whether the player is between the two ends of a teleporter, in any `kind` of move.
    pub(crate) is_teleporting: bool,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
pub(crate) enum ScriptedMoveKind {
    /// The move to the checkpoint after a setback.
    Respawn,
    /// A jump from one endpoint of a link to the other.
    Hop,
    Teleport,
}

impl ScriptedMove {
    pub fn is_respawn(&self) -> bool {
        self.kind == ScriptedMoveKind::Respawn
    }
}
