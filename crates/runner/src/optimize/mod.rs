//! Makes a finished run faster, with the same parcels and stamps.
//!
//! Each pass is a beam search along the route of the fastest run so far. Early passes use a narrow
//! beam, so that a search that is cancelled early already has a result.

mod beam;
mod control;
mod route;
#[cfg(test)]
mod tests;

use std::ops::ControlFlow;

use teeter_core::{Outcome, Simulation, Tick};

use crate::search::SearchEngine;
use crate::{Error, FinalState, Inputs, Playback};
use beam::{BeamPass, FasterRun, MAX_BATCH_SIZE};
use control::INTERVAL_TICKS;
use route::Route;

/// The default budget of `teeter optimize`, in ticks.
pub const DEFAULT_OPTIMIZE_BUDGET_TICKS: u64 = 6_000_000;

/// The number of route points, 0.5 m apart, that a search state may skip. The long lookahead can
/// remove a detour of up to 500 m. The run may need a detour, for example to push a box, so most
/// passes use the short lookahead, which removes at most 8 m.
const LONG_LOOKAHEAD_COUNT: usize = 1000;
const SHORT_LOOKAHEAD_COUNT: usize = 16;
/// Each pass's percentage of the remaining budget, and its lookahead in route points.
const PASSES: [(u64, usize); 4] = [
    (8, SHORT_LOOKAHEAD_COUNT),
    (15, LONG_LOOKAHEAD_COUNT),
    (35, SHORT_LOOKAHEAD_COUNT),
    (100, SHORT_LOOKAHEAD_COUNT),
];
/// The minimum width of the beam: the number of states that are simulated in each batch. A pass's
/// budget is its batch size times the run's length in ticks.
const MIN_BATCH_SIZE: u64 = 128;

/// The result of [`optimize_run`].
#[derive(Clone, Debug, PartialEq)]
pub struct OptimizeResult {
    /// The inputs of the fastest run, which end on its finish. They are the original inputs if no
    /// run is faster.
    pub inputs: Inputs,
    /// The state after the last input.
    pub final_state: FinalState,
    /// The outcome of the original run.
    pub original_outcome: Outcome,
    /// The original run's marks (bookmarked ticks), each moved to the tick on which the new run
    /// passes the same point.
    pub marks: Vec<Tick>,
    /// The number of ticks simulated.
    pub searched_ticks: u64,
}

/// Searches for a run that finishes sooner than `playback`, with the same parcels and stamps. Fails
/// if `playback` does not finish, or no longer has its recorded outcome.
///
/// It simulates about `budget_ticks` ticks at most. After each batch, `report_progress` receives
/// the ticks simulated so far and the length of the fastest run, and stops the search by returning
/// `Break`. The result does not depend on the thread count.
pub fn optimize_run(
    playback: &Playback,
    budget_ticks: u64,
    mut report_progress: impl FnMut(u64, Tick) -> ControlFlow<()>,
) -> Result<OptimizeResult, Error> {
    let mut engine = SearchEngine::new(budget_ticks, |searched_ticks, &tick_count: &Tick| {
        report_progress(searched_ticks, tick_count)
    });
    let initial_state = playback.create_simulation();
    let mut route = record_route(&mut engine, &initial_state, playback.get_inputs())?;
    let original_outcome = check_outcome(playback, route.final_state.outcome)?;
    let mut marks = playback.get_marks().to_vec();
    for (seed, (percentage, lookahead_count)) in (0..).zip(PASSES) {
        let (run_ticks, remaining_ticks) =
            (u64::from(route.inputs.get_tick_count()), engine.get_remaining_ticks());
        let budget_ticks = (remaining_ticks / 100 * percentage)
            .clamp(MIN_BATCH_SIZE * run_ticks, MAX_BATCH_SIZE * run_ticks)
            .min(remaining_ticks);
        let pass = BeamPass { route: &route, lookahead_count, budget_ticks, seed };
        if let Some(run) = pass.run(&mut engine, &initial_state)? {
            marks.iter_mut().for_each(|mark| *mark = map_tick_to_faster_run(&run, *mark));
            route = record_route(&mut engine, &initial_state, &run.inputs)?;
        }
    }
    marks.iter_mut().for_each(|mark| *mark = route.inputs.get_tick_count().min(*mark));
    marks.dedup();
    let searched_ticks = engine.get_simulated_ticks();
    Ok(OptimizeResult {
        inputs: route.inputs,
        final_state: route.final_state,
        original_outcome,
        marks,
        searched_ticks,
    })
}

fn record_route(
    engine: &mut SearchEngine<Tick>,
    initial_state: &Simulation,
    inputs: &Inputs,
) -> Result<Route, Error> {
    let mut routes = engine.run_batch([initial_state.clone()], |simulation, tick_count| {
        let route = Route::record(simulation, inputs);
        *tick_count = route.inputs.get_tick_count().into();
        route
    })?;
    Ok(routes.remove(0))
}

/// Returns `outcome`, the simulated outcome of `playback`, if there is one and it has the parcels
/// and stamps of any recorded outcome.
fn check_outcome(playback: &Playback, outcome: Option<Outcome>) -> Result<Outcome, Error> {
    let get_counts = |outcome: Outcome| (outcome.delivered, outcome.stamps);
    let recorded_outcome = playback.get_replay().and_then(|replay| replay.outcome);
    if recorded_outcome.is_some() && recorded_outcome.map(get_counts) != outcome.map(get_counts) {
        let change = crate::verify::describe_outcome_change(recorded_outcome, outcome);
        return Err(Error::new(format_args!("{change}; use `teeter repair` before optimizing it")));
    }
    outcome.ok_or_else(|| {
        Error::new("does not reach the goal; use `teeter solve --from` to finish it first")
    })
}

/// Maps `route_tick`, a tick of the previous run, to the tick on which `run` is at the same point.
fn map_tick_to_faster_run(run: &FasterRun, route_tick: Tick) -> Tick {
    let mut intervals = (1..).zip(&run.route_ticks);
    let interval = intervals.find(|&(_, &end_tick)| end_tick >= route_tick);
    interval.map_or(Tick::MAX, |(interval_count, end_tick)| {
        interval_count * INTERVAL_TICKS - (end_tick - route_tick).min(INTERVAL_TICKS)
    })
}
