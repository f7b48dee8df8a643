//! Runs the solver, which searches for inputs that finish the level, in the background. Its updates
//! are converted to a report for the level editor to show.

use glam::DVec3;
use teeter_core::TICK_SECONDS;
use teeter_runner::{Inputs, LevelSource};
use teeter_shell::{BackgroundSolve, SolveUpdate};

/// The search budget, in simulated ticks. It is several times what any built-in level needs.
pub(super) const TICK_BUDGET: u64 = 4_000_000;

/// The solver's progress or final result.
#[derive(Default)]
pub(super) struct SolverReport {
    pub message: String,
    /// The player's position at each tick of the best route. Empty until the search ends.
    pub route: Vec<DVec3>,
    /// Whether the search ended without finishing the level.
    pub is_stuck: bool,
    /// The inputs of the best route. `None` until the search ends.
    pub inputs: Option<Inputs>,
}

impl SolverReport {
    fn from_message(message: String) -> Self {
        Self { message, ..Self::default() }
    }

    fn from_update(update: SolveUpdate) -> Self {
        match update {
            SolveUpdate::Progress(distance) => {
                Self::from_message(format!("Solving: {distance:.0} m to go"))
            }
            SolveUpdate::Failed(cause) => {
                Self::from_message(format!("The solver could not run: {cause}"))
            }
            SolveUpdate::Finished { is_solved, remaining_distance, inputs: tick_inputs, route } => {
                let mut inputs = Inputs::default();
                tick_inputs.into_iter().for_each(|input| inputs.push(1, input));
                let message = match is_solved {
                    true => format!(
                        "Solved in {:.1} s, with every parcel and stamp",
                        f64::from(inputs.get_tick_count()) * TICK_SECONDS
                    ),
                    false => format!(
                        "The solver got stuck at the × mark, with {remaining_distance:.0} m to go. \
                         Adding a waypoint may help"
                    ),
                };
                Self { message, route, is_stuck: !is_solved, inputs: Some(inputs) }
            }
        }
    }

    /// Returns a par time in seconds that allows for human play, if the level was solved. It is 40%
    /// more than the solver's time, rounded up to 5 s, like the pars of the built-in levels.
    pub fn suggest_par(&self) -> Option<f64> {
        let tick_count = self.inputs.as_ref().filter(|_| !self.is_stuck)?.get_tick_count();
        Some((f64::from(tick_count) * TICK_SECONDS * 1.4 / 5.0).ceil().max(1.0) * 5.0)
    }
}

/// A search with its latest report. Dropping it stops the search.
pub(super) struct SolveMonitor {
    search: BackgroundSolve,
    latest_report: SolverReport,
}

impl SolveMonitor {
    pub fn start(source: &LevelSource, tick_budget: u64) -> Self {
        Self {
            search: BackgroundSolve::start(source, tick_budget),
            latest_report: SolverReport::from_message("Solving".to_owned()),
        }
    }

    /// Returns the most recent report.
    pub fn poll_report(&mut self) -> &SolverReport {
        if let Some(update) = std::iter::from_fn(|| self.search.poll_update()).last() {
            self.latest_report = SolverReport::from_update(update);
        }
        &self.latest_report
    }
}
