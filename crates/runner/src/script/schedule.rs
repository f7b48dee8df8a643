//! Expands a script into the input of each tick. This is the only module that decides how long a
//! hold (a line that holds an input, such as `60 right`) lasts if it has an `until` condition.

use std::ops::Range;
use std::path::Path;

use teeter_core::{Input, Level, Setup, Simulation, Tick};

use super::{ConditionLine, Hold, InputScript, Statement};
use crate::condition::ConditionMonitor;
use crate::error::{catch_panic, quote_text};
use crate::{Error, Inputs};

/// A script whose `start` lines and stop conditions are valid on a given level.
#[derive(Debug)]
pub(crate) struct BoundScript {
    pub script: InputScript,
    /// The initial monitor of each of the script's stop conditions.
    monitors: Vec<ConditionMonitor>,
}

/// A script expanded for one level and seed: the input of every tick, and the ticks of its labels
/// and `expect` checks.
#[derive(Debug, Default)]
pub(crate) struct Schedule {
    pub inputs: Inputs,
    /// The ticks of the labels, in ascending order and without duplicates.
    pub marks: Vec<Tick>,
    /// The tick of each label, by label index.
    pub label_ticks: Vec<Tick>,
    /// The tick and the expectation index of each check, in ascending order of tick.
    pub(super) checks: Vec<(Tick, usize)>,
    /// The duration of each hold with `until`, in the order of play.
    hold_durations: Vec<Tick>,
    /// The error of a hold whose `until` condition failed. Later lines add no inputs or checks.
    pub failure: Option<String>,
}

/// Consecutive ticks whose input comes from one line of a script.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InputSpan<'a> {
    /// The ticks, as arguments of [`Playback::get_input`](crate::Playback::get_input). The range is
    /// never empty.
    pub ticks: Range<Tick>,
    /// The input that is held.
    pub input: Input,
    /// The file that has the line, or `None` if the script's text does not come from a file.
    pub path: Option<&'a Path>,
    /// The number of the line in that file, starting at 1.
    pub line_number: usize,
    /// If the line is in an included file, the number of the `include` line in the script's own
    /// file that leads to it.
    pub include_line_number: Option<usize>,
    /// Whether the line is inside a `repeat` block, in its own file or around an `include` line.
    pub is_repeated: bool,
    /// Whether the line has `until`, so that its length depends on the simulation.
    pub has_until: bool,
}

/// Supplies the states on which stop conditions are evaluated.
pub(crate) trait SimulationSource {
    /// Returns the state after `inputs`, or at the goal if that comes first. `inputs` extends those
    /// of the previous call. Fails with the message of a panic.
    fn simulate(&mut self, inputs: &Inputs) -> Result<&Simulation, String>;
}

/// A simulation that is created on first use, so that a script without `until` needs none.
struct LazySimulation<'a> {
    level: &'a Level,
    setup: &'a Setup,
    simulation: Option<Simulation>,
}

impl SimulationSource for LazySimulation<'_> {
    fn simulate(&mut self, inputs: &Inputs) -> Result<&Simulation, String> {
        let simulation =
            self.simulation.get_or_insert_with(|| Simulation::new(self.level, self.setup.clone()));
        catch_panic(|| {
            while simulation.tick() < inputs.get_tick_count() && simulation.outcome().is_none() {
                simulation.step(inputs.get_input(simulation.tick()));
            }
        })?;
        Ok(simulation)
    }
}

impl InputScript {
    /// Resolves the names in the conditions of `lines` against the level of `simulation`. Fails if
    /// a condition has an unknown name or a value of the wrong type.
    pub(super) fn create_monitors<'a>(
        &self,
        lines: impl Iterator<Item = &'a ConditionLine>,
        simulation: &Simulation,
    ) -> Result<Vec<ConditionMonitor>, Error> {
        let trace_line = simulation.trace();
        let (mut monitors, mut errors) = (Vec::new(), Vec::new());
        for line in lines {
            match line.condition.create_monitor(simulation, &trace_line) {
                Ok(monitor) => monitors.push(monitor),
                Err(cause) => errors.push(self.source_map.make_error(line.location, cause)),
            }
        }
        if errors.is_empty() { Ok(monitors) } else { Err(errors.into_iter().collect()) }
    }

    /// Returns the statements in the order of play, with `repeat` blocks expanded.
    fn iter_statements(&self) -> impl Iterator<Item = &Statement> {
        // Each open block has the index of its `RepeatEnd`, and its completed iteration count.
        let (mut next_index, mut open_blocks) = (0, Vec::<(usize, u32)>::new());
        std::iter::from_fn(move || {
            let (index, statement) = (next_index, self.statements.get(next_index)?);
            next_index += 1;
            if let Statement::RepeatEnd { start_index, iteration_count } = *statement {
                let block = open_blocks.pop_if(|(end_index, _)| *end_index == index);
                let completed_count = block.map_or(1, |(_, count)| count + 1);
                if completed_count < iteration_count {
                    open_blocks.push((index, completed_count));
                    next_index = start_index as usize;
                }
            }
            Some(statement)
        })
    }
}

impl BoundScript {
    /// Validates the `start` lines and the stop conditions of `script` on `level`.
    pub fn new(script: InputScript, level: &Level) -> Result<Self, Error> {
        for (initial_state, location) in &script.start_statements {
            initial_state
                .validate(level)
                .map_err(|cause| script.source_map.make_error(*location, cause))?;
        }
        let monitors = match &script.stop_conditions[..] {
            [] => Vec::new(),
            lines => script
                .create_monitors(lines.iter(), &Simulation::new(level, script.setup.clone()))?,
        };
        Ok(Self { script, monitors })
    }

    /// Expands the script for a run of `level` with `setup`. It simulates only as far as the end of
    /// the last hold with `until`.
    pub fn create_schedule(&self, level: &Level, setup: &Setup) -> Schedule {
        self.create_schedule_with(&mut LazySimulation { level, setup, simulation: None })
    }

    /// Like [`Self::create_schedule`], but takes the run's states from `source`.
    pub fn create_schedule_with(&self, source: &mut impl SimulationSource) -> Schedule {
        let mut schedule = Schedule::default();
        for statement in self.script.iter_statements() {
            let tick = schedule.inputs.get_tick_count();
            match statement {
                Statement::Label => schedule.label_ticks.push(tick),
                _ if schedule.failure.is_some() => {}
                Statement::Expect(index) => schedule.checks.push((tick, *index as usize)),
                Statement::Hold(hold) => {
                    let Some(index) = hold.stop_condition_index.map(usize::from) else {
                        schedule.inputs.push(hold.tick_count, hold.input);
                        continue;
                    };
                    let monitor = self.monitors[index].clone();
                    let result = hold_until(hold, monitor, &mut schedule.inputs, source);
                    schedule.hold_durations.push(schedule.inputs.get_tick_count() - tick);
                    schedule.failure = result.err().map(|actual| {
                        let text = quote_text(&self.script.stop_conditions[index].text);
                        let timeout = hold.tick_count;
                        let unit = if timeout == 1 { "tick" } else { "ticks" };
                        let cause =
                            format!("expected {text} within {timeout} {unit}, but {actual}");
                        self.script.source_map.make_error(hold.location, cause).to_string()
                    });
                }
                Statement::RepeatEnd { .. } => {}
            }
        }
        schedule.marks.clone_from(&schedule.label_ticks);
        schedule.marks.dedup();
        schedule
    }

    /// Returns the source line of each input in `schedule`, which must come from this script.
    pub fn iter_spans<'a>(&'a self, schedule: &'a Schedule) -> impl Iterator<Item = InputSpan<'a>> {
        let source_map = &self.script.source_map;
        let (mut tick, mut hold_durations) = (0, schedule.hold_durations.iter());
        let holds = self.script.iter_statements().filter_map(|statement| match statement {
            Statement::Hold(hold) => Some(hold),
            _ => None,
        });
        let spans = holds.map_while(move |hold| {
            let (start_tick, has_until) = (tick, hold.stop_condition_index.is_some());
            tick += if has_until { *hold_durations.next()? } else { hold.tick_count };
            let include_line = source_map.iter_include_chain(hold.location).skip(1).last();
            (start_tick < schedule.inputs.get_tick_count()).then(|| InputSpan {
                ticks: start_tick..tick,
                input: hold.input,
                path: source_map.get_file(hold.location).path.as_deref(),
                line_number: hold.location.line_number as usize,
                include_line_number: include_line.map(|line| line.line_number as usize),
                is_repeated: hold.is_repeated,
                has_until,
            })
        });
        spans.filter(|span| !span.ticks.is_empty())
    }
}

/// Appends the input of `hold` to `inputs`, one tick at a time, until `monitor` is satisfied. The
/// error describes what happened instead.
fn hold_until(
    hold: &Hold,
    mut monitor: ConditionMonitor,
    inputs: &mut Inputs,
    source: &mut impl SimulationSource,
) -> Result<(), String> {
    let describe_panic = |message| format!("the simulation panicked at {message}");
    let timeout_tick = inputs.get_tick_count() + hold.tick_count;
    // A run stops at the goal, so a later hold adds no ticks and is checked on the final state.
    let has_finished = source.simulate(inputs).map_err(describe_panic)?.outcome().is_some();
    loop {
        inputs.push((!has_finished).into(), hold.input);
        let simulation = source.simulate(inputs).map_err(describe_panic)?;
        let tick = simulation.tick();
        monitor.observe_tick(simulation).map_err(|actual| format!("at tick {tick} {actual}"))?;
        if monitor.is_satisfied(simulation) {
            return Ok(());
        }
        let reason = match simulation.outcome() {
            Some(_) => "the run reached the goal",
            None if tick == timeout_tick => "the hold timed out",
            None => continue,
        };
        let actual = monitor.check_current(simulation, simulation.events()).err();
        let actual = actual.map(|actual| format!(", where {actual}")).unwrap_or_default();
        return Err(format!("{reason} at tick {tick}{actual}"));
    }
}
