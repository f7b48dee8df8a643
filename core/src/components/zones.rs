//! Zones: static components that act on any actor (the player, or an NPC such as a watchman or a
//! character) in their entity's track range. A mechanic gets the behavior by inserting the
//! component, and needs no system.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use teeter_ecs::Component;

use crate::signals::{Expression, SignalId};

/// Who is affected: the courier (`player`), watchmen and characters (`others`), or `both`.
#[derive(Clone, Copy, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[expect(missing_docs, reason = "variant docs would change the JSON Schema")]
#[schemars(extend("default" = "both"))]
pub enum Affects {
    Player,
    Others,
    #[default]
    Both,
}

impl Affects {
    /// Returns whether the player is affected.
    pub fn includes_player(self) -> bool {
        self != Self::Others
    }

    /// Returns whether watchmen and characters are affected.
    pub fn includes_npcs(self) -> bool {
        self != Self::Player
    }
}

/// Blocks entry to the range at any height. An actor that is already inside can leave. A system can
/// switch it with [`set_barrier_enabled`](crate::prelude::set_barrier_enabled).
pub struct Barrier {
    /// The actors that are blocked.
    pub affects: Affects,
    /// The condition under which the barrier blocks actors. With `None`, it always does.
    pub condition: Option<Expression>,
}

/// Marks a [`Barrier`] that [`set_barrier_enabled`](crate::prelude::set_barrier_enabled) disabled.
#[derive(Clone, Serialize)]
pub struct DisabledBarrier(pub(crate) ());

impl Component for DisabledBarrier {
    const NAME: &'static str = "disabled_barrier";
}

/// Scales the speed of an actor in the range. Where several overlap, the lowest scale applies.
pub struct SpeedScale {
    /// The actors that are slowed.
    pub affects: Affects,
    /// The factor on their speed, at most 1.
    pub scale: f64,
}

/// Respawns the player at the checkpoint, or an NPC at its start, when it touches the ground in the
/// range.
pub struct Hazard {
    /// The actors that respawn on contact.
    pub affects: Affects,
}

/// Sets a signal when an actor passes over the range, at any height.
pub struct Sensor {
    /// The actors that are detected.
    pub affects: Affects,
    /// The signal to set.
    pub signal: SignalId,
    /// The value that `signal` is set to.
    pub value: bool,
}

/// Keeps a signal on while an actor stands on the ground in the range.
pub struct ContactSensor {
    /// The signal to keep on, through [`SignalRefCounts`](crate::prelude::SignalRefCounts).
    pub signal: SignalId,
}

/// Hides a crouching player in the range from NPCs.
pub struct Cover;
