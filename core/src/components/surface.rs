//! The ground properties of track ranges. Mechanics write a [`Surface`], and the player and dynamic
//! bodies read it without depending on any mechanic.

use serde::Serialize;
use teeter_ecs::{Component, EntityStore};

use crate::range_index::RangeHit;
use crate::static_world::StaticWorld;
use crate::track::{TrackId, TrackRange};

/// How the ground in an entity's track range acts on the player and on dynamic bodies.
#[derive(Clone, Serialize)]
pub struct Surface {
    /// The velocity of the surface toward the track's end, in m/s.
    pub velocity: f64,
    /// The factor on friction: 1 for ordinary ground, and near 0 for ice.
    pub friction: f64,
    /// The factor on the player's speed.
    pub speed_scale: f64,
    /// Whether the player is kept out of the entity's range.
    pub is_blocked: bool,
    /// The start and end distances of missing floor, within the entity's range.
    pub holes: Vec<[f64; 2]>,
    /// The depth below the track, in meters, at which a fall through `holes` causes a respawn.
    pub pit_depth: f64,
}

impl Surface {
    /// The default `pit_depth`, in meters.
    pub const DEFAULT_PIT_DEPTH: f64 = 6.0;
    /// Ordinary ground.
    pub const DEFAULT: Self = Self {
        velocity: 0.0,
        friction: 1.0,
        speed_scale: 1.0,
        is_blocked: false,
        holes: Vec::new(),
        pit_depth: Self::DEFAULT_PIT_DEPTH,
    };
}

impl Component for Surface {
    const NAME: &'static str = "surface";
}

/// Returns the blocked ranges that touch `range`.
pub(crate) fn find_blocked_ranges(
    static_world: &StaticWorld,
    entities: &EntityStore,
    range: TrackRange,
) -> impl Iterator<Item = RangeHit> {
    let is_blocked = |hit: &RangeHit| {
        entities.get::<Surface>(hit.entity).is_some_and(|surface| surface.is_blocked)
    };
    static_world.find_range_hits(range).filter(is_blocked)
}

/// The combination of all surfaces at one position.
#[derive(Clone, Copy, Serialize)]
pub struct SurfaceSample {
    /// The sum of the velocities.
    pub velocity: f64,
    /// The lowest friction.
    pub friction: f64,
    /// The lowest speed scale.
    pub speed_scale: f64,
}

impl SurfaceSample {
    /// Ordinary ground.
    pub const DEFAULT: Self = Self { velocity: 0.0, friction: 1.0, speed_scale: 1.0 };

    /// Combines every [`Surface`] at `distance` along `track`.
    pub fn from_position(
        static_world: &StaticWorld,
        entities: &EntityStore,
        track: TrackId,
        distance: f64,
    ) -> Self {
        // A range excludes its end. Otherwise the velocities of two adjacent conveyors would add up
        // at their shared boundary.
        let hits = static_world
            .find_range_hits(TrackRange::between(track, distance, distance))
            .filter(|hit| hit.range.to + hit.lap_offset > distance);
        hits.filter_map(|hit| entities.get::<Surface>(hit.entity)).fold(
            Self::DEFAULT,
            |sample, surface| Self {
                velocity: sample.velocity + surface.velocity,
                friction: sample.friction.min(surface.friction),
                speed_scale: sample.speed_scale.min(surface.speed_scale),
            },
        )
    }
}
