//! The progress of flip platforms, which turn over on every jump. All flips with the same duration
//! share one progress value, stored on the first of them (the leader), so a jump's cost does not
//! depend on the number of flips.

use serde::Serialize;
use teeter_ecs::{Component, Entity};

use crate::level::LoadContext;
use crate::solver_hints::SolverHints;
use crate::static_world::StaticWorld;
use crate::time::Tick;
use crate::world::World;

/// A handle to the shared flip progress, for a platform that flips or has an ancestor that flips.
#[derive(Clone, Copy)]
pub struct Flip {
    /// The duration of a turn, in ticks.
    pub duration: Tick,
    /// The platform that stores the shared [`FlipProgress`].
    pub(crate) leader: Entity,
}

/// How far a flip has turned, and in which direction.
#[derive(Clone, Copy, Default, Serialize)]
pub struct FlipProgress {
    /// The progress in ticks, from 0 to the flip's duration.
    pub ticks: Tick,
    /// Whether `ticks` is increasing or at its maximum.
    pub is_forward: bool,
}

impl Component for FlipProgress {
    const NAME: &'static str = "flip";
}

/// Marks a flip leader from the tick of a jump until the tick after its turn ends.
#[derive(Clone, Copy, Serialize)]
pub(crate) struct Turning;

impl Component for Turning {
    const NAME: &'static str = "turning";
}

impl Flip {
    /// Creates the flip of the entity being loaded.
    pub fn new(duration: Tick, context: &mut LoadContext) -> Self {
        let FlipLeaders(leaders) = context.resources.get_or_default();
        Self { duration, leader: *leaders.entry(duration).or_insert(context.entity) }
    }

    /// Returns the progress shared by all flips of this duration.
    pub fn get_progress(self, world: &World) -> FlipProgress {
        world.entities.read(self.leader)
    }

    /// Returns the progress at which the current turn ends.
    pub fn get_target_ticks(self, world: &World) -> Tick {
        if self.get_progress(world).is_forward { self.duration } else { 0 }
    }

    /// Returns whether the turn is in progress.
    pub fn is_turning(self, world: &World) -> bool {
        self.get_progress(world).ticks != self.get_target_ticks(world)
    }

    /// Returns whether the flip is turning, or stopped on this tick.
    pub(crate) fn is_turning_or_just_stopped(self, world: &World) -> bool {
        world.entities.has::<Turning>(self.leader)
    }
}

/// Adds the flip direction to the level solver's search key. Every jump toggles all flip platforms,
/// so reading the first platform is sufficient.
pub fn collect_flip_solver_hints(_: &StaticWorld, world: &World, hints: &mut SolverHints) {
    if let Some((_, flip_progress)) = world.entities.query_cloned::<FlipProgress>().first() {
        hints.add_to_key(&flip_progress.is_forward);
    }
}

/// Maps each flip duration to its leader: the first flip loaded with that duration.
#[derive(Default)]
struct FlipLeaders(std::collections::BTreeMap<Tick, Entity>);
