//! Level solver: searches for a run that reaches the goal, from the start or from the end of an
//! existing run.

#[cfg(test)]
mod tests;

use std::ops::ControlFlow;

use teeter_core::{CollectibleKind, Input, Level, Setup, Simulation};

use crate::search::best_first::{SearchProgress, SolveResult, create_engine, search_best_first};
use crate::search::heuristic::{Objective, Requirement};
use crate::search::moves::{FairnessChecker, MoveExecutor};
use crate::search::tree::SearchNode;
use crate::{Error, Inputs};

/// The requirements and the budget of a search.
#[derive(Clone, Debug)]
pub struct SolveOptions {
    /// The seed and assists to play with.
    pub setup: Setup,
    /// The kinds of collectible for which the run must collect and deliver every item.
    pub required_collectibles: Vec<CollectibleKind>,
    /// Whether the run must still succeed when an input change is delayed by a tenth of a second.
    pub is_fair: bool,
    /// The approximate number of simulated ticks after which the search stops.
    pub budget_ticks: u64,
}

impl SolveOptions {
    /// The default budget of `teeter solve`, in ticks.
    pub const DEFAULT_BUDGET_TICKS: u64 = 20_000_000;
    /// The default budget with `--fair`, which also simulates runs with delayed inputs.
    pub const DEFAULT_FAIR_BUDGET_TICKS: u64 = 4 * Self::DEFAULT_BUDGET_TICKS;

    fn get_requirement(&self, kind: CollectibleKind) -> Requirement {
        if self.required_collectibles.contains(&kind) { Requirement::All } else { Requirement::Any }
    }
}

/// Searches for a run that finishes `level`, on rayon's thread pool. Calls `report_progress` after
/// each batch, and stops if it returns `Break`. The result does not depend on the thread count.
pub fn solve(
    level: &Level,
    options: &SolveOptions,
    report_progress: impl FnMut(&SearchProgress) -> ControlFlow<()>,
) -> Result<SolveResult, Error> {
    solve_from(level, &Inputs::default(), options, report_progress)
}

/// Like [`solve`], but searches for a run that starts with `prefix`. If `prefix` ends where a
/// setback is unavoidable, the search continues after the respawn. If `prefix` reaches the goal,
/// the run ends there.
pub fn solve_from(
    level: &Level,
    prefix: &Inputs,
    options: &SolveOptions,
    report_progress: impl FnMut(&SearchProgress) -> ControlFlow<()>,
) -> Result<SolveResult, Error> {
    /// The maximum number of idle ticks to wait for an unavoidable setback.
    const MAX_SETBACK_WAIT_TICKS: usize = 600;
    let objective = Objective {
        parcels: options.get_requirement(CollectibleKind::Parcel),
        stamps: options.get_requirement(CollectibleKind::Stamp),
    };
    let mut engine = create_engine(options.budget_ticks, report_progress);
    let mut start = SearchStart {
        simulation: Simulation::new(level, options.setup.clone()),
        inputs: Inputs::default(),
        node: SearchNode::ROOT,
    };
    engine.run_batch([&mut start], |start, _| prefix.iter().for_each(|input| start.step(input)))?;
    let mut can_wait_for_setback = prefix.get_tick_count() > 0;
    loop {
        let mut executor = MoveExecutor::new(start.simulation.clone());
        executor.fairness_checker =
            options.is_fair.then(|| FairnessChecker::new(objective.stamps == Requirement::All));
        let (mut result, _) = search_best_first(&mut engine, &objective, executor, start.node)?;
        result.inputs =
            start.inputs.iter_input_runs().chain(result.inputs.iter_input_runs()).collect();
        if result.is_solved || engine.should_stop() || !std::mem::take(&mut can_wait_for_setback) {
            return Ok(result);
        }
        // The search ran out of states before its budget, so `prefix` may end in a fall. Idle until
        // the setback, and retry.
        let setback_count = start.simulation.setbacks();
        let wait_for_setback = |start: &mut SearchStart, _: &mut u64| {
            (0..MAX_SETBACK_WAIT_TICKS).any(|_| {
                start.step(Input::NONE);
                start.simulation.setbacks() > setback_count
            })
        };
        if engine.run_batch([&mut start], wait_for_setback)? == [false] {
            return Ok(result);
        }
    }
}

/// The state from which the solver searches, and the inputs that lead to it.
struct SearchStart {
    simulation: Simulation,
    inputs: Inputs,
    node: SearchNode,
}

impl SearchStart {
    /// Plays `input` for one tick, unless the run has finished.
    fn step(&mut self, input: Input) {
        if self.simulation.outcome().is_none() {
            self.simulation.step(input);
            self.inputs.push(1, input);
            self.node.tick = self.simulation.tick();
            self.node.pass_waypoints(&self.simulation.progress());
        }
    }
}
