//! The phases of a tick, and the conditions under which a system runs.

use crate::static_world::StaticWorld;

/// A stage of a tick. Phases run in this order, and the systems of one phase in registration order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
    /// The player interacts with entities, and conversations advance.
    Interact,
    /// Entities react to signals. This is the last phase before anything moves.
    ApplySignals,
    /// Kinematic and dynamic bodies move.
    MoveBodies,
    /// The player moves.
    MovePlayer,
    /// Entities react to the player's movement.
    PostMove,
    /// Hazards and NPCs act on the player at its new position.
    Hazards,
    /// Sensors, collectibles, checkpoints and goals react.
    Triggers,
}

/// A predicate that decides, once at the start of a run, whether a level needs a system or a
/// mechanic.
pub type RunCondition = fn(&StaticWorld) -> bool;

/// The condition for running a system: a predicate is true, or the level uses the given mechanic.
#[derive(Clone, Copy)]
pub(super) enum SystemCondition {
    Predicate(RunCondition),
    MechanicIndex(usize),
}
