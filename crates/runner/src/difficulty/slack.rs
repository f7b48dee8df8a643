//! Measures how much earlier or later each timed input of a run could be.

use std::ops::ControlFlow;
use std::sync::Arc;

use serde::Serialize;
use teeter_core::{Action, Input, Level, Setup, Simulation, TICKS_PER_SECOND, Tick};

use super::crossing::list_crossings;
use super::shifted_run::{MAX_WINDOW_TICKS, SHIFT_STEP_TICKS, is_grounded, play_until_result};
use crate::search::SearchEngine;
use crate::search::moves::{SolverMove, matches_main_run};
use crate::{Error, Inputs};

/// The limit on each of the two phases that are simulated after a timed input: first until takeoff
/// (for `Jump`) or the next stop (for `Start`), and then until the player is on the ground.
const MAX_HORIZON_TICKS: Tick = 3 * TICKS_PER_SECOND;
/// The number of ticks for which `jump` must be held to reach the full height.
const FULL_JUMP_TICKS: Tick = 24;
/// The mean absolute timing error of the player that [`SlackReport::expected_misses`] models. The
/// error has a Laplace distribution around the center of each window.
const MEAN_ERROR_SECONDS: f64 = 0.1;

/// An action that the player must time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum TimedAction {
    /// A press of `jump`.
    Jump,
    /// A start of movement after a wait.
    Start,
    /// A move from one safe position to the next, which the run makes without a jump.
    Crossing,
}

/// The range of times at which one action succeeds.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct TimingWindow {
    /// The tick of the input in the measured run.
    pub tick: Tick,
    /// The player's distance along its track at that tick, in meters.
    #[serde(rename = "at")]
    pub distance: f64,
    /// The action that starts at that tick.
    pub action: TimedAction,
    /// The width of the window, in seconds.
    pub seconds: f64,
}

/// The timing slack of a run.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct SlackReport {
    /// The number of windows that a player with a mean timing error of 0.1 s is expected to miss.
    pub expected_misses: f64,
    /// The windows that are narrower than one second, narrowest first.
    pub windows: Vec<TimingWindow>,
}

/// A timed input, and the states of the unshifted run around it.
struct TimedInput {
    window: TimingWindow,
    /// The state [`MAX_WINDOW_TICKS`] before the input, or at tick 0.
    start: Simulation,
    /// The state that a shifted run must match.
    end: Simulation,
}

/// Measures the window of each [`TimedAction`] in `inputs`. If `requires_stamps`, a shifted input
/// that misses a stamp fails.
pub fn measure_slack(
    level: &Level,
    setup: &Setup,
    inputs: &Inputs,
    requires_stamps: bool,
) -> Result<SlackReport, Error> {
    let mut engine = SearchEngine::new(u64::MAX, |_, &()| ControlFlow::Continue(()));
    let start = Simulation::new(level, setup.clone());
    let timed_inputs =
        engine.run_batch([start.clone()], |start, _| list_timed_inputs(start, inputs))?;
    // Each window that is narrower than `MAX_WINDOW_TICKS`, with the tick on which its test ends.
    let input_windows =
        engine.run_batch(timed_inputs.into_iter().flatten(), |timed_input, _| {
            let mut width_ticks = 0;
            for direction in [1, -1] {
                let shifts = (SHIFT_STEP_TICKS..=MAX_WINDOW_TICKS - width_ticks)
                    .step_by(SHIFT_STEP_TICKS as usize)
                    .map(|tick_count| direction * tick_count.cast_signed());
                let tolerated_shifts = shifts.take_while(|&shift| {
                    timed_input.tolerates_shift(inputs, shift, requires_stamps)
                });
                width_ticks += SHIFT_STEP_TICKS * tolerated_shifts.count() as Tick;
            }
            let window = TimingWindow { seconds: to_seconds(width_ticks), ..timed_input.window };
            (width_ticks < MAX_WINDOW_TICKS).then_some((window, timed_input.end.tick()))
        })?;
    let input_windows = Vec::from_iter(input_windows.into_iter().flatten());

    // Drop the crossings that overlap a timed input's test, whose window already covers them.
    let mut crossings = list_crossings(&mut engine, start, inputs)?;
    crossings.retain(|crossing| {
        input_windows.iter().all(|(window, end_tick)| {
            *end_tick <= crossing.start.tick() || crossing.end.tick() <= window.tick
        })
    });
    let crossing_windows = engine.run_batch(&crossings, |crossing, _| {
        let (tick, distance) = (crossing.start.tick(), crossing.start.courier().at);
        let seconds = to_seconds(crossing.measure_window(inputs, requires_stamps)?);
        Some(TimingWindow { tick, distance, action: TimedAction::Crossing, seconds })
    })?;
    let mut windows = Vec::from_iter(input_windows.into_iter().map(|(window, _)| window));
    windows.extend(crossing_windows.into_iter().flatten());
    windows.sort_by(|left, right| left.seconds.total_cmp(&right.seconds));
    // Each term is the probability that the timing error exceeds half of the window's width.
    let expected_misses = (windows.iter())
        .fold(0.0, |sum, window| sum + (-window.seconds / 2.0 / MEAN_ERROR_SECONDS).exp());
    // Rounding hides the differences between platforms' implementations of `exp`.
    Ok(SlackReport { expected_misses: (expected_misses * 100.0).round() / 100.0, windows })
}

fn is_moving(input: Input) -> bool {
    input.get_axis(Action::Left, Action::Right) != 0.0
}

fn to_seconds(tick_count: Tick) -> f64 {
    f64::from(tick_count) / f64::from(TICKS_PER_SECOND)
}

/// Plays `inputs` on `simulation` until `should_stop` is true of the state and its next input, the
/// run finishes, or `end_tick` is reached.
fn play_until(
    simulation: &mut Simulation,
    inputs: &Inputs,
    end_tick: Tick,
    should_stop: impl Fn(&Simulation, Input) -> bool,
) {
    while simulation.tick() < end_tick && simulation.outcome().is_none() {
        let input = inputs.get_input(simulation.tick());
        if should_stop(simulation, input) {
            return;
        }
        simulation.step(input);
    }
}

fn list_timed_inputs(mut start: Simulation, inputs: &Inputs) -> Vec<TimedInput> {
    let (mut timed_inputs, mut simulation) = (Vec::new(), start.clone());
    for tick in 1..inputs.get_tick_count() {
        let (previous_input, input) = (inputs.get_input(tick - 1), inputs.get_input(tick));
        simulation.step(previous_input);
        let is_start = is_moving(input) && !is_moving(previous_input) && is_grounded(&simulation);
        let is_jump = input.is_held(Action::Jump) && !previous_input.is_held(Action::Jump);
        if !is_start && !is_jump {
            continue;
        }
        play_until(&mut start, inputs, tick.saturating_sub(MAX_WINDOW_TICKS), |_, _| false);
        // Shifting a jump moves its landing point, so the inputs after the landing no longer apply.
        // Shifting a `Start` changes only timer phases, so the inputs apply until the next stop.
        let mut end = simulation.clone();
        play_until(&mut end, inputs, tick + MAX_HORIZON_TICKS, |state, input| {
            if is_jump { !is_grounded(state) } else { !is_moving(input) }
        });
        let landing_deadline = end.tick() + MAX_HORIZON_TICKS;
        play_until(&mut end, inputs, landing_deadline, |state, _| is_grounded(state));
        let action = if is_jump { TimedAction::Jump } else { TimedAction::Start };
        let window = TimingWindow { tick, distance: simulation.courier().at, action, seconds: 0.0 };
        timed_inputs.push(TimedInput { window, start: start.clone(), end });
    }
    timed_inputs
}

impl TimedInput {
    /// Returns whether the run still succeeds if this input, and every later one, comes `shift`
    /// ticks later. The player may correct its leaning, and may hold a jump for longer.
    fn tolerates_shift(&self, inputs: &Inputs, shift: i32, requires_stamps: bool) -> bool {
        let tick = self.window.tick;
        let Some(shifted_tick) = tick.checked_add_signed(shift) else { return false };
        let padding = (shifted_tick.saturating_sub(tick), inputs.get_input(tick - 1));
        let shifted_inputs =
            inputs.splice(tick.min(shifted_tick)..tick, &Inputs::from_iter([padding]));
        let jump_ticks = shifted_tick..shifted_tick + FULL_JUMP_TICKS;
        let full_jump = (self.window.action == TimedAction::Jump).then(|| {
            let held_inputs = shifted_inputs.slice(jump_ticks.clone());
            let held_inputs = held_inputs.iter().map(|input| input.with(Action::Jump)).collect();
            shifted_inputs.splice(jump_ticks, &held_inputs)
        });
        let recorded_move = SolverMove::from_recorded_tick(self.start.tick());
        [shifted_inputs].into_iter().chain(full_jump).map(Arc::new).any(|inputs| {
            [recorded_move, recorded_move.with_balancing()].into_iter().any(|solver_move| {
                self.play_shifted_run(&inputs, solver_move, shift, requires_stamps)
            })
        })
    }

    /// Returns whether `solver_move`, which replays `inputs`, leads to a state that matches
    /// `self.end` without a setback.
    fn play_shifted_run(
        &self,
        inputs: &Arc<Inputs>,
        solver_move: SolverMove,
        shift: i32,
        requires_stamps: bool,
    ) -> bool {
        let end_tick = self.end.tick().saturating_add_signed(shift);
        play_until_result(&self.start, inputs, solver_move, |simulation| {
            let tick = simulation.tick();
            if simulation.setbacks() > self.end.setbacks() || tick >= end_tick + MAX_HORIZON_TICKS {
                return Some(false);
            }
            // A run that finishes in the air has no landing height to compare.
            (simulation.outcome().is_some() || tick >= end_tick && is_grounded(simulation)).then(
                || {
                    simulation.outcome().or(self.end.outcome()).is_some()
                        || matches_main_run(simulation, &self.end, requires_stamps)
                },
            )
        })
    }
}
