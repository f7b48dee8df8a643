//! Plays a variation of a run in which some inputs are earlier or later.

use std::sync::Arc;

use teeter_core::view::PlayerMode;
use teeter_core::{Simulation, TICKS_PER_SECOND, Tick};

use crate::Inputs;
use crate::search::moves::{MoveExecutor, SolverMove};

/// The width at which a timing window (the range of ticks on which an input succeeds) counts as
/// unbounded, and its measurement stops.
pub(super) const MAX_WINDOW_TICKS: Tick = TICKS_PER_SECOND;
/// The difference between two consecutive shifts that are tested, which is the resolution of a
/// window's width.
pub(super) const SHIFT_STEP_TICKS: Tick = 2;

pub(super) fn is_grounded(simulation: &Simulation) -> bool {
    simulation.courier().mode == PlayerMode::Grounded
}

/// Plays `selected_move`, which replays `inputs`, from `start`. Calls `get_result` after each tick,
/// and returns its first result. `get_result` must return `Some` by the tick on which the run
/// finishes, or this never returns.
pub(super) fn play_until_result<T>(
    start: &Simulation,
    inputs: &Arc<Inputs>,
    selected_move: SolverMove,
    mut get_result: impl FnMut(&Simulation) -> Option<T>,
) -> T {
    let mut executor = MoveExecutor::new(start.clone());
    executor.recorded_inputs = Some(inputs.clone());
    let (mut result, mut interval_index) = (None, 0);
    loop {
        executor.play_interval(selected_move, interval_index, |_, simulation| {
            if result.is_none() {
                result = get_result(simulation);
            }
        });
        if let Some(result) = result {
            return result;
        }
        interval_index += 1;
    }
}
