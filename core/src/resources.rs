//! The engine's resources: state of a run that belongs to no entity.

use serde::Serialize;
use smallvec::SmallVec;
use teeter_ecs::{Entity, Resource, Scope};

use crate::event::Event;
use crate::input::{Action, Input};
use crate::time::Tick;
use crate::track::TrackRange;

/// The result of a finished run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Outcome {
    /// The tick on which the run finished.
    pub tick: Tick,
    /// The number of parcels that the player carried at the finish.
    pub delivered: u32,
    /// The number of stamps that the player collected.
    pub stamps: u32,
}

/// The tick count and the results so far.
#[derive(Clone, Default, Serialize)]
pub struct RunState {
    /// The number of ticks that have run.
    pub tick: Tick,
    /// The number of setbacks.
    pub setbacks: u32,
    /// `None` until the run finishes.
    pub outcome: Option<Outcome>,
    pub(crate) events: SmallVec<Event, 4>,
    pub(crate) manual_respawn: ManualRespawnInput,
    pub(crate) jump_was_held: bool,
    pub(crate) interact_was_held: bool,
    /// The entity that receives input instead of the player. The value is derived from that
    /// entity's components, so the checksum omits it.
    #[serde(skip)]
    pub input_focus: Option<Entity>,
    /// Whether [`Assist::NoSetbacks`](crate::Assist::NoSetbacks) is on. It is constant, so the
    /// checksum omits it.
    #[serde(skip)]
    pub is_invulnerable: bool,
}

impl Resource for RunState {
    const NAME: &'static str = "run";
    const SCOPE: Scope = Scope::Run;
}

/// The track ranges that NPCs have stood on so far in this tick. It omits an NPC whose range is
/// supplied by its [`ComputedContactRange`](crate::prelude::ComputedContactRange). Each mechanic
/// that reads or writes this resource registers it.
#[derive(Clone, Default, Serialize)]
pub struct NpcContacts(pub Vec<TrackRange>);

impl Resource for NpcContacts {
    const NAME: &'static str = "npc_contacts";
    const SCOPE: Scope = Scope::Tick;

    fn get_checksum(&self) -> Option<u64> {
        None
    }
}

/// Detects the respawn chord (`left`, `right`, `up` and `down` held together), and queues each
/// press as a request. A request is *served* by the respawn that it causes.
#[derive(Clone, Copy, Default, Serialize)]
pub(crate) struct ManualRespawnInput {
    was_held: bool,
    /// The number of requests that no respawn has served yet.
    pending_count: u8,
    /// True from a served request until the player moves, jumps or interacts on the ground. Input
    /// during a fall does not clear it, because a player who respawns over a gap never lands.
    pub is_idle_since_respawn: bool,
}

/// The player's state on the tick in which [`ManualRespawnInput`] receives an input.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum RequestContext {
    InPlay { is_grounded: bool },
    CrossingLink,
    Respawning { has_earlier_checkpoint: bool },
    Finished,
}

impl ManualRespawnInput {
    /// Processes one tick's `input`. Each press of the chord is one request.
    pub fn update(&mut self, input: Input, context: RequestContext) {
        use Action::{Down, Interact, Jump, Left, Right, Up};
        // Replays have a fixed set of actions, so the request is a chord that normal play never
        // produces.
        let is_chord_held =
            [Left, Right, Up, Down].into_iter().all(|direction| input.is_held(direction));
        if !std::mem::replace(&mut self.was_held, is_chord_held) && is_chord_held {
            match context {
                // A respawn that a hazard started serves the first request made during it.
                RequestContext::Respawning { .. } if !self.is_idle_since_respawn => {
                    self.is_idle_since_respawn = true
                }
                RequestContext::Respawning { has_earlier_checkpoint: false }
                | RequestContext::Finished => {}
                _ => self.pending_count = self.pending_count.saturating_add(1),
            }
        } else if context == (RequestContext::InPlay { is_grounded: true })
            && !is_chord_held
            && !self.is_pending()
        {
            let actions = [Left, Right, Up, Down, Jump, Interact];
            self.is_idle_since_respawn &= !actions.into_iter().any(|action| input.is_held(action));
        }
    }

    /// Returns whether a request is waiting for a respawn to start.
    pub fn is_pending(&self) -> bool {
        self.pending_count > 0
    }

    /// Marks the pending requests as served, and returns how many are repeats: requests that
    /// follow another request with no other input in between. Each goes back one checkpoint.
    pub fn serve_requests(&mut self) -> u8 {
        let request_count = std::mem::take(&mut self.pending_count);
        let repeat_count = request_count.saturating_sub(u8::from(!self.is_idle_since_respawn));
        self.is_idle_since_respawn |= request_count > 0;
        repeat_count
    }
}
