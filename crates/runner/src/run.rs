//! Simulates a playback to its end, with optional recording, tracing and a determinism check (the
//! sync test).

use std::path::Path;

use serde::Serialize;
use teeter_core::{Input, Outcome, Simulation, Tick};

use crate::coverage::{CoverageCollector, RunObserver, RunPaths};
use crate::error::catch_panic;
use crate::files::{self, AtomicFile};
use crate::replay::ReplayEncoder;
use crate::{Error, MAX_TICKS, Playback, sync_test, trace};

/// A summary of the simulation on the last tick of a run.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct FinalState {
    /// The number of ticks simulated, which is also the last tick.
    #[serde(rename = "ticks")]
    pub tick_count: Tick,
    /// The checksum of the last tick, in hexadecimal.
    pub hash: String,
    /// The result at the goal, or `None` if the run did not reach it.
    pub outcome: Option<Outcome>,
    /// The number of parcels in the level.
    #[serde(rename = "parcels")]
    pub total_parcel_count: usize,
    /// The number of setbacks (respawns at a checkpoint) during the run.
    #[serde(rename = "setbacks")]
    pub setback_count: u32,
    /// The player's distance along its track, in meters.
    #[serde(rename = "at")]
    pub distance: f64,
}

impl FinalState {
    pub(crate) fn from_simulation(simulation: &Simulation) -> Self {
        Self {
            tick_count: simulation.tick(),
            hash: simulation.checksum().to_string(),
            outcome: simulation.outcome(),
            total_parcel_count: simulation.level().total_parcel_count(),
            setback_count: simulation.setbacks(),
            distance: simulation.courier().at,
        }
    }
}

/// Options for [`run_playback`] and [`verify_playback`](crate::verify_playback).
#[derive(Clone, Copy, Debug, Default)]
pub struct RunOptions<'a> {
    /// The tick to stop on. By default, the run stops where its inputs end.
    pub end_tick: Option<Tick>,
    /// The path to save a replay to.
    pub replay_path: Option<&'a Path>,
    /// The path to save a trace to.
    pub trace_path: Option<&'a Path>,
    /// Whether to check determinism by repeating every tick from a restored snapshot.
    pub sync_test: bool,
    /// The collector to add the run's coverage to.
    pub coverage: Option<&'a CoverageCollector>,
}

/// The final state and failures of a run.
#[derive(Clone, Debug, Default, Serialize)]
pub struct RunReport {
    /// The final state, or `None` if the simulation panicked.
    #[serde(flatten)]
    pub final_state: Option<FinalState>,
    /// A message for each failed `expect` or `until`, panic, dialogue error or sync test failure.
    pub failures: Vec<String>,
    /// The player's simulated and recorded trajectories, if [`RunOptions::coverage`] was set.
    #[serde(skip)]
    pub paths: Option<RunPaths>,
}

/// Simulates `playback` until the goal or the end tick, whichever comes first, and checks a
/// script's expectations.
pub fn run_playback(playback: &Playback, options: RunOptions) -> Result<RunReport, Error> {
    let inputs = playback.get_inputs_including_panic_tick();
    let end_tick = options.end_tick.unwrap_or(inputs.get_tick_count());
    if end_tick > MAX_TICKS {
        return Err(Error::new(format_args!(
            "the end tick {end_tick} exceeds the limit of {MAX_TICKS} ticks (24 hours)"
        )));
    }
    let mut driver = SimulationDriver::new(playback, options)?;
    let mut checker = playback.create_checker(&driver.simulation)?;
    loop {
        let simulation = &driver.simulation;
        checker.iter_mut().for_each(|checker| checker.observe_tick(simulation));
        let is_finished = simulation.tick() == end_tick || simulation.outcome().is_some();
        if is_finished || !driver.step(inputs.get_input(simulation.tick()))? {
            break;
        }
    }
    if let Some(checker) = checker.filter(|_| !driver.has_panicked) {
        driver.failures.extend(checker.into_failures(&driver.simulation));
    }
    driver.finish()
}

/// Steps a simulation and performs the per-tick work that [`RunOptions`] requests.
pub(crate) struct SimulationDriver<'a> {
    pub simulation: Simulation,
    playback: &'a Playback,
    recording: Option<(&'a Path, ReplayEncoder)>,
    trace: Option<AtomicFile>,
    coverage: Option<(&'a CoverageCollector, RunObserver)>,
    /// The sync test's second simulation. It is `None` if the test is disabled or has failed.
    rollback_simulation: Option<Simulation>,
    failures: Vec<String>,
    has_panicked: bool,
}

impl<'a> SimulationDriver<'a> {
    pub fn new(playback: &'a Playback, options: RunOptions<'a>) -> Result<Self, Error> {
        let simulation = playback.create_simulation();
        let mut trace = options.trace_path.map(AtomicFile::create).transpose()?;
        trace.iter_mut().try_for_each(|trace| trace::append_tick(trace, &simulation))?;
        Ok(Self {
            playback,
            recording: options
                .replay_path
                .map(|path| (path, ReplayEncoder::new(playback.source(), &simulation))),
            trace,
            coverage: options
                .coverage
                .map(|collector| (collector, RunObserver::new(playback, &simulation))),
            rollback_simulation: options.sync_test.then(|| playback.create_simulation()),
            simulation,
            failures: Vec::new(),
            has_panicked: false,
        })
    }

    /// Simulates one tick. Returns `false` if the simulation panicked.
    pub fn step(&mut self, input: Input) -> Result<bool, Error> {
        let tick = self.simulation.tick() + 1;
        if let Err(message) = catch_panic(|| _ = self.simulation.step(input)) {
            self.recording
                .iter_mut()
                .for_each(|(_, encoder)| encoder.record_panic(input, &message));
            self.failures.push(format!("tick {tick} panicked at {message}"));
            self.has_panicked = true;
            return Ok(false);
        }
        let simulation = &self.simulation;
        self.recording.iter_mut().for_each(|(_, encoder)| encoder.record_tick(input, simulation));
        self.coverage.iter_mut().for_each(|(_, observer)| observer.observe_tick(simulation));
        let dialogue_errors =
            self.playback.source().format_diagnostics(simulation.dialogue_failure().as_slice());
        self.failures
            .extend(dialogue_errors.iter().map(|message| format!("tick {tick}: {message}")));
        self.trace.iter_mut().try_for_each(|trace| trace::append_tick(trace, simulation))?;
        if let Some(rollback_simulation) = &mut self.rollback_simulation
            && let Err(cause) =
                catch_panic(|| sync_test::check_tick(rollback_simulation, simulation, input))
                    .flatten()
        {
            self.failures.push(format!("the sync test failed at tick {tick}: {cause}"));
            self.rollback_simulation = None;
        }
        Ok(true)
    }

    /// Writes the trace and replay files, if requested, and returns the report.
    pub fn finish(self) -> Result<RunReport, Error> {
        self.trace.map(AtomicFile::commit).transpose()?;
        if let Some((path, encoder)) = self.recording {
            files::write_atomically(path, &encoder.into_bytes(self.playback.get_marks()))?;
        }
        let final_state =
            (!self.has_panicked).then(|| FinalState::from_simulation(&self.simulation));
        let paths =
            self.coverage.map(|(collector, observer)| collector.add_run(self.playback, observer));
        Ok(RunReport { final_state, failures: self.failures, paths })
    }
}
