//! Named events that systems emit during a tick.

use serde::Serialize;

/// An event emitted during a tick. Traces and conditions identify it by its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Event(&'static str);

impl Event {
    /// The player jumped.
    pub const JUMP: Self = Self("jump");
    /// The player landed on the ground or on a solid.
    pub const LAND: Self = Self("land");
    /// The player reached a checkpoint.
    pub const CHECKPOINT: Self = Self("checkpoint");
    /// The player fell, touched a hazard, was crushed or gave up, which starts a respawn.
    pub const SETBACK: Self = Self("setback");
    /// The player finished respawning at the checkpoint, and the checkpoint's state was restored.
    pub const RESPAWN: Self = Self("respawn");
    /// The player exited a teleporter.
    pub const TELEPORT: Self = Self("teleport");
    /// A parcel fell off the stack.
    pub const DROP: Self = Self("drop");
    /// The player received a parcel, or collected a stamp, a key or a toolkit.
    pub const COLLECT: Self = Self("collect");
    /// The player threw the top parcel.
    pub const THROW: Self = Self("throw");
    /// The player caught a thrown parcel.
    pub const CATCH: Self = Self("catch");
    /// The player set the top parcel down.
    pub const SET_DOWN: Self = Self("set_down");
    /// A fragile parcel broke.
    pub const SHATTER: Self = Self("shatter");
    /// A carried wriggling parcel began to signal that it is about to push the stack sideways.
    pub const WRIGGLE: Self = Self("wriggle");
    /// The player reached the goal.
    pub const FINISH: Self = Self("finish");
    /// The player pulled a lever.
    pub const PULL: Self = Self("pull");
    /// A cliff began to collapse.
    pub const CRUMBLE: Self = Self("crumble");
    /// The player entered a portal.
    pub const ENTER: Self = Self("enter");
    /// The player began to cross a `[[link]]` between tracks.
    pub const HOP: Self = Self("hop");
    /// A watchman noticed the player.
    pub const SUSPECT: Self = Self("suspect");
    /// A watchman began to chase the player.
    pub const CHASE: Self = Self("chase");
    /// A conversation began.
    pub const TALK: Self = Self("talk");
    /// A line of dialogue began.
    pub const LINE: Self = Self("line");
    /// The player selected a dialogue option.
    pub const CHOOSE: Self = Self("choose");
    /// A conversation ended.
    pub const FAREWELL: Self = Self("farewell");

    /// Creates an event called `name`. Register it with
    /// [`MechanicBuilder::add_event`](crate::prelude::MechanicBuilder::add_event).
    pub const fn new(name: &'static str) -> Self {
        Self(name)
    }

    /// Returns the name used in traces and conditions.
    pub fn name(self) -> &'static str {
        self.0
    }
}
