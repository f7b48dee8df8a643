//! Crossings: the spans of a run between two positions at which the player could wait safely.
//!
//! The solver often adjusts its speed so that it passes a hazard without stopping. A player who
//! arrives at another time must stop before the hazard, and choose when to cross it. A *window* is
//! a range of departure ticks from which the crossing succeeds.

use std::sync::Arc;

use teeter_core::{Action, Input, Simulation, TICKS_PER_SECOND, Tick};

use super::shifted_run::{MAX_WINDOW_TICKS, SHIFT_STEP_TICKS, is_grounded, play_until_result};
use crate::search::SearchEngine;
use crate::search::moves::{DECISION_INTERVAL_TICKS, SolverMove, matches_main_run};
use crate::{Error, Inputs};

/// The interval at which the states of a run are tested for safety. It is also the resolution of
/// the first, coarse measurement of a window.
const SAMPLE_INTERVAL_TICKS: Tick = 12;
/// A position is safe if the player can crouch there for this long.
const SAFE_WAIT_TICKS: Tick = 3 * TICKS_PER_SECOND;
/// How far a player who stops at a safe position may move, in meters.
const MAX_STOPPING_DISTANCE: f64 = 1.0;
/// The longest wait for a window. It exceeds the period of a watchman's typical patrol.
const MAX_WAIT_TICKS: Tick = 20 * TICKS_PER_SECOND;
/// A run from `solve --fair` tolerates a delay of one decision interval. A narrower window
/// therefore only shows that the recorded inputs fail when they start from rest, and is ignored.
const MIN_WINDOW_TICKS: Tick = DECISION_INTERVAL_TICKS + 1;
/// The extra time that a crossing may take, because it starts from rest.
const MAX_LAG_TICKS: Tick = TICKS_PER_SECOND;

/// Two consecutive safe states of a run, with no jump between them.
pub(super) struct Crossing {
    pub start: Simulation,
    pub end: Simulation,
}

/// Returns the crossings of the run that plays `inputs` from `simulation`.
pub(super) fn list_crossings(
    engine: &mut SearchEngine<()>,
    mut simulation: Simulation,
    inputs: &Inputs,
) -> Result<Vec<Crossing>, Error> {
    let samples = engine.run_batch([&mut simulation], |simulation, _| {
        let states = inputs.iter().filter_map(|input| {
            simulation.step(input);
            simulation.tick().is_multiple_of(SAMPLE_INTERVAL_TICKS).then(|| simulation.clone())
        });
        Vec::from_iter(states)
    })?;
    let safe_states = engine.run_batch(samples.into_iter().flatten(), |state, _| {
        let has_control = state.outcome().is_none() && state.speech().is_none();
        (has_control && is_grounded(&state) && can_wait_safely(&state)).then_some(state)
    })?;
    let safe_states = Vec::from_iter(safe_states.into_iter().flatten());
    let crossings = safe_states.array_windows().filter(|[start, end]| {
        (start.tick()..end.tick()).all(|tick| !inputs.get_input(tick).is_held(Action::Jump))
    });
    Ok(crossings.map(|[start, end]| Crossing { start: start.clone(), end: end.clone() }).collect())
}

/// Crouches and balances the stack from `start`, until `should_stop` is true of a state or
/// `tick_count` ticks have passed. Returns `false` if the player has a setback, loses a parcel or
/// moves more than [`MAX_STOPPING_DISTANCE`] first.
fn crouch_until(
    start: &Simulation,
    tick_count: Tick,
    mut should_stop: impl FnMut(&Simulation) -> bool,
) -> bool {
    let inputs = Arc::new(Inputs::from_iter([(tick_count, Input::NONE.with(Action::Crouch))]));
    let (selected_move, start_player) =
        (SolverMove::from_recorded_tick(0).with_balancing(), start.courier());
    play_until_result(start, &inputs, selected_move, |state| {
        let player = state.courier();
        let is_safe = state.setbacks() == start.setbacks()
            && player.parcel_count >= start_player.parcel_count
            && player.position.distance(start_player.position) <= MAX_STOPPING_DISTANCE;
        let has_ended = state.outcome().is_some() || state.tick() >= start.tick() + tick_count;
        (!is_safe || has_ended || should_stop(state)).then_some(is_safe)
    })
}

fn can_wait_safely(state: &Simulation) -> bool {
    crouch_until(state, SAFE_WAIT_TICKS, |_| false)
}

impl Crossing {
    /// Returns the width of the widest window in which a player who waits at the start can cross.
    /// Returns `None` if it is at least [`MAX_WINDOW_TICKS`], or if no whole window of at least
    /// [`MIN_WINDOW_TICKS`] was found.
    pub fn measure_window(&self, inputs: &Inputs, requires_stamps: bool) -> Option<Tick> {
        let mut inputs = inputs.slice(self.start.tick()..self.end.tick());
        inputs.push(MAX_LAG_TICKS, inputs.get_input(inputs.get_tick_count() - 1));
        let inputs = Arc::new(inputs);
        let mut width_ticks = 0;
        // Measure coarsely first. That costs a sixth as much, and is enough for the many crossings
        // that have no obstacle.
        for step_ticks in [SAMPLE_INTERVAL_TICKS, SHIFT_STEP_TICKS] {
            let (mut success_ticks, mut has_failed) = (0, false);
            width_ticks = 0;
            crouch_until(&self.start, MAX_WAIT_TICKS, |state| {
                if !(state.tick() - self.start.tick()).is_multiple_of(step_ticks) {
                    return false;
                }
                if self.can_cross_from(state, &inputs, requires_stamps) {
                    success_ticks += step_ticks;
                    return success_ticks >= MAX_WINDOW_TICKS + step_ticks;
                }
                // The successes before the first failure are not counted: that window began before
                // the player arrived, so its width is unknown.
                width_ticks = width_ticks.max(if has_failed { success_ticks } else { 0 });
                (success_ticks, has_failed) = (0, true);
                false
            });
            (success_ticks < MAX_WINDOW_TICKS + step_ticks).then_some(())?;
        }
        (MIN_WINDOW_TICKS..MAX_WINDOW_TICKS).contains(&width_ticks).then_some(width_ticks)
    }

    /// Returns whether `inputs` lead from `state` to a safe state that matches `self.end`.
    fn can_cross_from(
        &self,
        state: &Simulation,
        inputs: &Arc<Inputs>,
        requires_stamps: bool,
    ) -> bool {
        let timeout_tick = state.tick() + inputs.get_tick_count();
        let direction =
            inputs.get_input(inputs.get_tick_count() - 1).get_axis(Action::Left, Action::Right);
        let recorded_move = SolverMove::from_recorded_tick(0);
        [recorded_move.with_balancing(), recorded_move].into_iter().any(|selected_move| {
            play_until_result(state, inputs, selected_move, |state| {
                if state.outcome().is_some() {
                    return Some(true);
                }
                if state.setbacks() > self.end.setbacks() || state.tick() >= timeout_tick {
                    return Some(false);
                }
                let has_arrived = state.tick() + MAX_LAG_TICKS >= timeout_tick
                    && (state.courier().at - self.end.courier().at) * direction >= 0.0;
                has_arrived.then(|| {
                    matches_main_run(state, &self.end, requires_stamps) && can_wait_safely(state)
                })
            })
        })
    }
}
