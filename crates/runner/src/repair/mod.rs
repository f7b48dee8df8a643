//! Repairs a recorded run after a change to its level or to the rules, so that it reaches its
//! recorded outcome with as many of its inputs as possible.

mod changes;
mod recorded_path;
mod rejoin;
#[cfg(test)]
mod tests;

use std::ops::ControlFlow;
use std::sync::Arc;

use teeter_core::{Outcome, Tick};

pub use changes::InputChange;

use crate::search::best_first::{
    FurthestState, SearchProgress, SolveResult, create_engine, search_best_first,
};
use crate::search::heuristic::Objective;
use crate::search::moves::MoveExecutor;
use crate::search::tree::SearchNode;
use crate::{Error, FinalState, Inputs, Playback, SAMPLE_INTERVAL_TICKS};
use recorded_path::RecordedPath;
use rejoin::RejoinMoves;

/// The result of [`repair_run`].
#[derive(Clone, Debug, PartialEq)]
pub struct RepairResult {
    /// The new run. It is solved if it finishes with the recorded numbers of parcels and stamps.
    pub solution: SolveResult,
    /// The outcome that the replay recorded.
    pub recorded_outcome: Outcome,
    /// The differences from the recorded inputs up to the recorded finish, in order.
    pub changes: Vec<InputChange>,
    /// The replay's marks (bookmarks), mapped to the corresponding ticks of the new run.
    pub marks: Vec<Tick>,
}

impl RepairResult {
    /// Returns the number of ticks before the recorded finish whose inputs the new run keeps.
    pub fn count_kept_ticks(&self) -> Tick {
        let removed_counts =
            self.changes.iter().map(|change| change.old_ticks.end - change.old_ticks.start);
        self.recorded_outcome.tick - removed_counts.sum::<Tick>()
    }

    /// Returns [`Self::count_kept_ticks`] as a fraction of the recorded run, from 0 to 1.
    pub fn get_kept_fraction(&self) -> f64 {
        f64::from(self.count_kept_ticks()) / f64::from(self.recorded_outcome.tick.max(1))
    }
}

/// Searches for inputs that reach the recorded outcome of `playback` on its selected level, under
/// this build's rules. Fails unless `playback` is a replay that reached the goal.
///
/// It simulates about `budget_ticks` ticks at most. It calls `report_progress` after each batch,
/// and stops if that returns `Break`. The result does not depend on the thread count.
pub fn repair_run(
    playback: &Playback,
    budget_ticks: u64,
    report_progress: impl FnMut(&SearchProgress) -> ControlFlow<()>,
) -> Result<RepairResult, Error> {
    let replay = playback.get_replay().ok_or_else(|| {
        Error::new(
            "is an input script, which has no recorded outcome to restore; record it on the level \
             where it works with `teeter run --record`, and repair that replay",
        )
    })?;
    let recorded_outcome = replay.outcome.ok_or_else(|| {
        Error::new(
            "never reached the goal, so it has no outcome to restore; use `teeter solve --from` to \
             finish it",
        )
    })?;
    let old_inputs: Inputs = replay.inputs.iter().take(recorded_outcome.tick as usize).collect();
    let recorded_outcome = Outcome { tick: old_inputs.get_tick_count(), ..recorded_outcome };
    let mut engine = create_engine(budget_ticks, report_progress);
    let mut moves = RejoinMoves {
        objective: Objective::from_outcome(recorded_outcome),
        inputs: &old_inputs,
        path: RecordedPath::from_replay(replay),
        intact_tick: 0,
    };
    let unchanged_solution = engine
        .run_batch([&mut moves], |moves, tick_count| play_unchanged(playback, moves, tick_count))?
        .remove(0);
    let (solution, copied_ticks) = if let Some(solution) = unchanged_solution {
        let copied_ticks = (0..solution.inputs.get_tick_count()).map(|tick| (tick, tick)).collect();
        (solution, copied_ticks)
    } else {
        let mut executor = MoveExecutor::new(playback.create_simulation());
        executor.recorded_inputs = Some(Arc::new(old_inputs.clone()));
        let root = SearchNode { is_suspended: true, ..SearchNode::ROOT };
        let (solution, path) = search_best_first(&mut engine, &moves, executor, root)?;
        (solution, list_copied_ticks(&path))
    };
    let changes = changes::list_changes(&old_inputs, &solution.inputs, copied_ticks);
    let move_mark = |&tick| changes::map_tick(&changes, tick).min(solution.inputs.get_tick_count());
    let mut marks: Vec<_> = replay.marks.iter().map(move_mark).collect();
    marks.dedup();
    Ok(RepairResult { solution, recorded_outcome, changes, marks })
}

/// Plays the recorded inputs unchanged, and returns them as the solution if they meet the
/// objective. Sets `moves.intact_tick` to the last sampled tick that still matches the recording.
fn play_unchanged(
    playback: &Playback,
    moves: &mut RejoinMoves,
    tick_count: &mut u64,
) -> Option<SolveResult> {
    let mut simulation = playback.create_simulation();
    let mut has_diverged = false;
    for input in moves.inputs.iter() {
        simulation.step(input);
        *tick_count += 1;
        let tick = simulation.tick();
        if simulation.outcome().is_some() {
            break;
        }
        has_diverged = has_diverged
            || playback.get_replay().and_then(|replay| replay.matches_behavior(&simulation))
                == Some(false);
        // A replay from release 0.1.0 has only positions, which do not show a missed collectible.
        if !has_diverged
            && tick.is_multiple_of(SAMPLE_INTERVAL_TICKS)
            && !moves.has_missed_collectible(&simulation, &simulation.progress(), tick)
        {
            moves.intact_tick = tick;
        }
    }
    let player = simulation.courier();
    let furthest = FurthestState {
        distance: player.at,
        parcel_count: player.parcel_count,
        remaining_distance: 0.0,
    };
    let is_solved = simulation.outcome().is_some()
        && moves.objective.is_attainable(&simulation, &simulation.progress());
    is_solved.then(|| SolveResult {
        is_solved,
        inputs: moves.inputs.iter().take(simulation.tick() as usize).collect(),
        final_state: FinalState::from_simulation(&simulation),
        progress: SearchProgress { searched_ticks: *tick_count, furthest },
    })
}

/// Returns `(recorded tick, new tick)` for each input that the new run copies from the recording.
/// `path` has the nodes from the search's root to the solution.
fn list_copied_ticks(path: &[SearchNode]) -> Vec<(Tick, Tick)> {
    let spans = path.array_windows().filter_map(|[parent, node]| {
        Some((node.selected_move.recorded_tick?..).zip(parent.tick..node.tick))
    });
    spans.flatten().collect()
}
