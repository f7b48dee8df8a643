//! A character's static component.

use crate::prelude::*;

/// The static component of a `[[character]]` table.
pub struct Character {
    /// The spawn point, which is one end of the patrol.
    pub(super) home: TrackPoint,
    /// Signed track distance from `home` to the other end of the patrol, in meters.
    pub(super) patrol_offset: f64,
    /// The distance walked per tick, in meters.
    pub(super) distance_per_tick: f64,
    pub(super) pause_ticks: Tick,
    /// If set, this replaces the timed patrol: the character walks to the far end while the
    /// condition is true.
    pub(super) outbound_condition: Option<Expression>,
    pub(super) presence_condition: Option<Expression>,
    pub(super) dialogue_node: Option<String>,
    /// The distance in meters within which the first conversation starts automatically.
    pub(super) approach_range: Option<f64>,
    pub(super) look: CharacterLook,
}

impl Character {
    /// Returns the point that is `offset` meters along the track from `home`.
    pub(super) fn get_point_at(&self, offset: f64) -> TrackPoint {
        TrackPoint { distance: self.home.distance + offset, ..self.home }
    }

    /// Returns the track range covered by a step of `displacement` meters that starts at `offset`.
    pub(super) fn get_walked_range(&self, offset: f64, displacement: f64) -> TrackRange {
        let start_distance = self.home.distance + offset;
        TrackRange::between(self.home.track, start_distance, start_distance + displacement)
    }

    pub(super) fn is_present(&self, entity: Entity, world: &World) -> bool {
        world.signals().evaluate_optional(&self.presence_condition)
            || get_conversation_partner(world) == Some(entity)
    }

    pub(super) fn can_talk(&self, world: &World) -> bool {
        self.dialogue_node.is_some()
            && world.signals().evaluate_optional(&self.presence_condition)
            && world.player().track == self.home.track
            && world.player().ground_contact().is_some()
    }

    pub(crate) fn get_patrol_range(&self) -> TrackRange {
        TrackRange::between(
            self.home.track,
            self.home.distance,
            self.home.distance + self.patrol_offset,
        )
    }
}

/// The character's body shape and costume.
#[derive(Clone, Copy, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(extend("default" = "clerk"))]
pub(super) enum CharacterLook {
    #[default]
    Clerk,
    Baker,
    Lamplighter,
    Sailor,
    Elder,
    Child,
    Ghost,
}
