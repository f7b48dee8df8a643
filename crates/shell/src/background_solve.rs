//! Runs the level solver, which searches for inputs that finish a level, without blocking the frame
//! loop. A native process uses a thread. A browser uses a Web Worker, which runs a second instance
//! of the program.

use std::ops::ControlFlow;

use glam::DVec3;
use serde::{Deserialize, Serialize};
use teeter_core::{CollectibleKind, Input, Level, Setup, Simulation};
use teeter_runner::{LevelSource, SolveOptions, solve};

/// A message from a [`BackgroundSolve`]. Every variant other than `Progress` is the last.
#[derive(Serialize, Deserialize)]
pub enum SolveUpdate {
    /// The search continues. Its best run ends this many meters from the goal.
    Progress(f64),
    /// The search has ended.
    Finished {
        /// Whether the run finishes the level with every parcel and stamp.
        is_solved: bool,
        /// The distance from the end of the run to the goal, in meters.
        remaining_distance: f64,
        /// The input of each tick of the best run, for [`Setup::default`].
        inputs: Vec<Input>,
        /// The player's position at the start, and after each tick.
        route: Vec<DVec3>,
    },
    /// The search could not run, for this reason.
    Failed(String),
}

/// A search for a run that collects everything. Dropping it stops the search.
pub struct BackgroundSolve(backend::Task);

impl BackgroundSolve {
    /// Starts a search that stops after simulating approximately `budget_ticks` ticks.
    pub fn start(source: &LevelSource, budget_ticks: u64) -> Self {
        Self(backend::Task::start(source, budget_ticks))
    }

    /// Returns the oldest update that has not been returned yet.
    pub fn poll_update(&mut self) -> Option<SolveUpdate> {
        self.0.poll_update()
    }
}

/// Runs the search to its end, or until `send_update` returns `Break`.
fn run_search(
    level: &Level,
    budget_ticks: u64,
    send_update: impl Fn(SolveUpdate) -> ControlFlow<()>,
) {
    let options = SolveOptions {
        setup: Setup::default(),
        required_collectibles: vec![CollectibleKind::Parcel, CollectibleKind::Stamp],
        is_fair: false,
        budget_ticks,
    };
    // JSON cannot represent the infinite distance of an unreachable goal.
    let limit_distance = |distance: f64| distance.min(f64::MAX);
    let result = solve(level, &options, |progress| {
        send_update(SolveUpdate::Progress(limit_distance(progress.furthest.remaining_distance)))
    });
    let _ = send_update(match result {
        Err(error) => SolveUpdate::Failed(error.to_string()),
        Ok(solution) => {
            let mut simulation = Simulation::new(level, options.setup.clone());
            let mut route = vec![simulation.courier().position];
            for input in solution.inputs.iter() {
                simulation.step(input);
                route.push(simulation.courier().position);
            }
            SolveUpdate::Finished {
                is_solved: solution.is_solved,
                remaining_distance: limit_distance(solution.progress.furthest.remaining_distance),
                inputs: solution.inputs.iter().collect(),
                route,
            }
        }
    });
}

#[cfg(target_family = "wasm")]
pub(crate) use backend::run_if_worker;

#[cfg(not(target_family = "wasm"))]
mod backend {
    use std::sync::mpsc::{Receiver, channel};

    use super::*;

    pub struct Task(Receiver<SolveUpdate>);

    impl Task {
        pub fn start(source: &LevelSource, budget_ticks: u64) -> Self {
            let ((sender, receiver), level) = (channel(), source.level().clone());
            std::thread::spawn(move || {
                run_search(&level, budget_ticks, |update| {
                    sender.send(update).map_or(ControlFlow::Break(()), ControlFlow::Continue)
                })
            });
            Self(receiver)
        }

        pub fn poll_update(&mut self) -> Option<SolveUpdate> {
            self.0.try_recv().ok()
        }
    }
}

#[cfg(target_family = "wasm")]
mod backend {
    use teeter_runner::{LevelLoader, Pack};
    use wasm_bindgen::prelude::*;

    use super::*;

    // `web/solver.js` defines the class, and `web/solver-worker.js` the functions. Messages are JSON.
    #[wasm_bindgen(js_namespace = teeter)]
    extern "C" {
        type SolverWorker;
        #[wasm_bindgen(constructor)]
        fn new(request: &str) -> SolverWorker;
        #[wasm_bindgen(method, js_name = takeUpdate)]
        fn take_update(this: &SolverWorker) -> Option<String>;
        #[wasm_bindgen(method)]
        fn terminate(this: &SolverWorker);
        #[wasm_bindgen(js_name = getSolveRequest)]
        fn get_solve_request() -> Option<String>;
        #[wasm_bindgen(js_name = postSolveUpdate)]
        fn post_solve_update(update: &str, is_last: bool);
    }

    pub struct Task(SolverWorker);

    impl Task {
        pub fn start(source: &LevelSource, budget_ticks: u64) -> Self {
            let request = serde_json::to_string(&(Pack::from_source(source), budget_ticks));
            Self(SolverWorker::new(&request.expect("a pack is serializable")))
        }

        pub fn poll_update(&mut self) -> Option<SolveUpdate> {
            let update = serde_json::from_str(&self.0.take_update()?);
            Some(update.unwrap_or_else(|error| SolveUpdate::Failed(error.to_string())))
        }
    }

    impl Drop for Task {
        fn drop(&mut self) {
            self.0.terminate();
        }
    }

    /// If this instance of the program is running in the solver's Web Worker, runs the requested
    /// search and then aborts, so that `main` never opens a window. Otherwise it does nothing.
    pub fn run_if_worker(loader: &LevelLoader) {
        let Some(request) = get_solve_request() else { return };
        let (pack, budget_ticks): (Pack, u64) =
            serde_json::from_str(&request).expect("`Task::start` wrote the request");
        let send_update = |update: SolveUpdate| {
            let text = serde_json::to_string(&update).expect("an update is serializable");
            post_solve_update(&text, !matches!(update, SolveUpdate::Progress(_)));
            ControlFlow::Continue(())
        };
        match pack.into_level_source("level", loader) {
            Ok(source) => run_search(source.level(), budget_ticks, send_update),
            Err(error) => _ = send_update(SolveUpdate::Failed(error.to_string())),
        }
        std::process::abort()
    }
}
