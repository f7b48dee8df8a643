//! The mutable state of a run: entities, resources and physics.

mod build;
mod checkpoint;

use serde_json::Value;
use teeter_ecs::{Component, Entity, EntityStore, PLAYER, Resources};

pub use checkpoint::CheckpointSnapshot;

use crate::components::{Collectibles, EMPTY_STACK, Locomotion, ParcelStack, PlayerInput};
use crate::event::Event;
use crate::input::{Action, Input};
use crate::navigation::Exploration;
use crate::physics::PhysicsWorld;
use crate::resources::{Outcome, RequestContext, RunState};
use crate::signals::{SignalId, Signals};
use crate::static_world::StaticWorld;
use crate::time::Tick;

/// All mutable state. A clone is a snapshot.
///
/// The accessors are shorthands for the engine's resources and for the components of [`PLAYER`].
#[derive(Clone)]
pub struct World {
    /// The entities and their mutable components.
    pub entities: EntityStore,
    /// The global state.
    pub resources: Resources,
    /// The colliders and rigid bodies. They affect the checksum only through
    /// [`Body`](crate::prelude::Body) components.
    pub physics: PhysicsWorld,
}

/// A function that updates the world once per tick.
pub type System = fn(&StaticWorld, &mut World);

impl World {
    #[inline]
    fn get_player_component<C: Component>(&self) -> &C {
        self.entities.get(PLAYER).expect("an engine component was removed from the player")
    }

    /// Returns the player's position and movement.
    #[inline]
    pub fn player(&self) -> &Locomotion {
        self.get_player_component()
    }

    /// Returns [`Self::player`] for modification.
    #[inline]
    pub fn player_mut(&mut self) -> &mut Locomotion {
        self.entities.get_player_mut()
    }

    /// Returns this tick's input.
    #[inline]
    pub fn input(&self) -> &PlayerInput {
        self.get_player_component()
    }

    /// Returns [`Self::input`] for modification.
    #[inline]
    pub fn input_mut(&mut self) -> &mut PlayerInput {
        self.entities.get_player_mut()
    }

    /// Returns whether a press of `interact` selected the [`Interaction`](crate::prelude::Interaction)
    /// of `entity` on this tick.
    pub fn is_interaction_target(&self, entity: Entity) -> bool {
        self.input().interaction_target == Some(entity)
    }

    /// Returns the parcels that the player carries. The stack is empty in a level without parcels.
    #[inline]
    pub fn stack(&self) -> &ParcelStack {
        self.entities.get(PLAYER).unwrap_or(&EMPTY_STACK)
    }

    /// Returns [`Self::stack`] for modification. Panics if the level has no parcels.
    #[inline]
    pub fn stack_mut(&mut self) -> &mut ParcelStack {
        self.entities.get_player_mut()
    }

    /// Returns what the player has collected.
    #[inline]
    pub fn collectibles(&self) -> &Collectibles {
        self.get_player_component()
    }

    /// Returns [`Self::collectibles`] for modification.
    #[inline]
    pub fn collectibles_mut(&mut self) -> &mut Collectibles {
        self.entities.get_player_mut()
    }

    /// Returns the record of where the player has been.
    #[inline]
    pub fn exploration(&self) -> &Exploration {
        self.get_player_component()
    }

    /// Returns [`Self::exploration`] for modification.
    #[inline]
    pub fn exploration_mut(&mut self) -> &mut Exploration {
        self.entities.get_player_mut()
    }

    /// Returns the tick count and the results so far.
    #[inline]
    pub fn run_state(&self) -> &RunState {
        self.resources.read()
    }

    /// Returns [`Self::run_state`] for modification.
    #[inline]
    pub fn run_state_mut(&mut self) -> &mut RunState {
        self.resources.write()
    }

    /// Returns the current values of the signals.
    #[inline]
    pub fn signals(&self) -> &Signals {
        self.resources.read()
    }

    /// Returns the number of ticks that have run, including the current one. A respawn does not
    /// rewind it, so a deadline tick in a component restored from a checkpoint may already have
    /// passed. A component that stores the remaining ticks resumes its countdown instead.
    #[inline]
    pub fn tick(&self) -> Tick {
        self.run_state().tick
    }

    /// Sets `signal` to `is_on`, and updates the signals that are derived from it.
    pub fn set_signal(&mut self, static_world: &StaticWorld, signal: SignalId, is_on: bool) {
        self.resources.write::<Signals>().set(&static_world.data.signal_graph, signal, is_on);
    }

    /// Appends `event` to this tick's events.
    pub fn emit_event(&mut self, event: Event) {
        self.run_state_mut().events.push(event);
    }

    /// Returns whether `event` has been emitted in this tick.
    pub fn has_event(&self, event: Event) -> bool {
        self.run_state().events.contains(&event)
    }

    /// Returns whether the run is unfinished and the player is not in a scripted move.
    #[inline]
    pub fn is_in_play(&self) -> bool {
        self.run_state().outcome.is_none() && !self.player().is_in_scripted_move()
    }

    /// Returns whether [`Self::is_in_play`] is true and no other entity has the input focus.
    #[inline]
    pub fn has_player_control(&self) -> bool {
        self.is_in_play() && self.run_state().input_focus.is_none()
    }

    /// Returns whether hazards act on the player.
    pub fn is_vulnerable(&self) -> bool {
        self.has_player_control()
            && !self.player().has_respawn_immunity()
            && !self.run_state().is_invulnerable
    }

    /// Ends the run, and records its [`Outcome`].
    pub fn finish_run(&mut self) {
        let (delivered, stamps) =
            (self.stack().parcel_count() as u32, self.collectibles().stamps.count_ones());
        self.run_state_mut().outcome = Some(Outcome { tick: self.tick(), delivered, stamps });
        self.emit_event(Event::FINISH);
    }

    /// Advances the tick count, resets tick-scoped state, and derives [`PlayerInput`] from `input`.
    pub(crate) fn begin_tick(&mut self, input: Input) {
        /// A longer interval hashes less often, but each checksum must then hash more of the
        /// components that have been written since.
        const HASH_CACHING_INTERVAL_TICKS: Tick = 8;
        if self.tick().is_multiple_of(HASH_CACHING_INTERVAL_TICKS) {
            self.entities.cache_hashes();
        }
        self.entities.reset_tick_scope();
        self.resources.reset_tick_scope();
        let is_in_play = self.is_in_play();
        let respawn_request_context = if is_in_play {
            RequestContext::InPlay { is_grounded: self.player().ground_contact().is_some() }
        } else if self.run_state().outcome.is_some() {
            RequestContext::Finished
        } else if self.player().is_respawning() {
            RequestContext::Respawning { has_earlier_checkpoint: self.has_earlier_checkpoint() }
        } else {
            RequestContext::CrossingLink
        };
        let (held, run_state) =
            (if is_in_play { input } else { Input::NONE }, self.run_state_mut());
        run_state.tick += 1;
        run_state.events.clear();
        let detect_press = |action: Action, was_held: &mut bool| {
            !std::mem::replace(was_held, input.is_held(action)) && held.is_held(action)
        };
        let jump_pressed = detect_press(Action::Jump, &mut run_state.jump_was_held);
        let interact_pressed = detect_press(Action::Interact, &mut run_state.interact_was_held);
        run_state.manual_respawn.update(input, respawn_request_context);
        let requests_respawn = is_in_play && run_state.manual_respawn.is_pending();
        let common_input =
            PlayerInput { interact_pressed, requests_respawn, ..PlayerInput::default() };
        *self.input_mut() = match run_state.input_focus {
            Some(_) => PlayerInput { redirected_input: held, ..common_input },
            None => PlayerInput { held, jump_pressed, ..common_input },
        };
    }

    pub(crate) fn end_tick(&mut self) {
        self.resources.write::<Signals>().end_tick();
    }

    /// Returns the wrapping sum of [`Self::get_part_checksums`].
    pub(crate) fn get_checksum(&self) -> u64 {
        let resources = self.resources.get_part_checksums().map(|(_, checksum)| checksum);
        resources.fold(self.entities.get_checksum(), u64::wrapping_add)
    }

    pub(crate) fn get_part_checksums(&self) -> impl Iterator<Item = (&'static str, u64)> {
        self.resources.get_part_checksums().chain(self.entities.get_part_checksums())
    }

    /// Returns the resources and the player's components as JSON.
    pub(crate) fn inspect_globals(&self) -> impl Iterator<Item = (&'static str, Value)> {
        self.resources.inspect().chain(self.entities.inspect(PLAYER))
    }

    pub(crate) fn estimate_unshared_bytes(&self, other: &Self) -> usize {
        self.entities.estimate_unshared_bytes(&other.entities)
            + self.resources.estimate_unshared_bytes(&other.resources)
            + self.physics.estimate_unshared_bytes(&other.physics)
    }
}
