//! Checks a script's `expect` lines against a run, tick by tick.

use teeter_core::{Event, Simulation, Tick};

use super::schedule::Schedule;
use super::{ConditionLine, InputScript};
use crate::Error;
use crate::condition::ConditionMonitor;
use crate::error::quote_text;

pub(crate) struct ExpectationChecker<'a> {
    script: &'a InputScript,
    schedule: &'a Schedule,
    states: Vec<ExpectationState<'a>>,
    /// Indices into `states` of the expectations with a temporal operator, which are evaluated on
    /// every tick.
    temporal_indices: Vec<usize>,
    /// The remaining checks as pairs of tick and index into `states`, in ascending order of tick.
    scheduled_checks: &'a [(Tick, usize)],
    /// The tick on which each event last occurred.
    last_event_ticks: Vec<(Event, Tick)>,
}

struct ExpectationState<'a> {
    line: &'a ConditionLine,
    /// The exclusive start and the inclusive end of the checked range.
    since: Option<Tick>,
    until: Option<Tick>,
    monitor: ConditionMonitor,
    /// The first failure. Later failures are ignored.
    failure: Option<String>,
}

impl ExpectationState<'_> {
    fn record_result(&mut self, tick: Tick, result: Result<(), String>) {
        if let Err(actual) = result {
            self.failure.get_or_insert(format!("at tick {tick} {actual}"));
        }
    }
}

impl<'a> ExpectationChecker<'a> {
    /// Binds the script's conditions to the level. Fails if a condition has an unknown name or a
    /// value of the wrong type.
    pub fn new(
        script: &'a InputScript,
        schedule: &'a Schedule,
        simulation: &Simulation,
    ) -> Result<Self, Error> {
        let lines = script.expectations.iter().map(|expectation| &expectation.line);
        let monitors = script.create_monitors(lines, simulation)?;
        let get_label_tick = |label_index: usize| schedule.label_ticks[label_index];
        let states: Vec<_> = std::iter::zip(&script.expectations, monitors)
            .map(|(expectation, monitor)| ExpectationState {
                line: &expectation.line,
                since: expectation.since.map(get_label_tick),
                until: expectation.until.map(get_label_tick),
                monitor,
                failure: None,
            })
            .collect();
        let temporal_indices = (0..states.len())
            .filter(|&index| states[index].line.condition.has_temporal_operator())
            .collect();
        Ok(Self {
            script,
            schedule,
            states,
            temporal_indices,
            scheduled_checks: &schedule.checks,
            last_event_ticks: Vec::new(),
        })
    }

    /// Evaluates the expectations on the current tick. It must be called on every tick, starting at
    /// 0.
    pub fn observe_tick(&mut self, simulation: &Simulation) {
        let tick = simulation.tick();
        for &event in simulation.events() {
            self.last_event_ticks.retain(|&(previous_event, _)| previous_event != event);
            self.last_event_ticks.push((event, tick));
        }
        for &index in &self.temporal_indices {
            let state = &mut self.states[index];
            let (since, until) = (state.since, state.until);
            if since.is_none_or(|since| tick > since) && until.is_none_or(|until| tick <= until) {
                let result = state.monitor.observe_tick(simulation);
                state.record_result(tick, result);
            }
        }
        self.run_scheduled_checks(tick, simulation);
    }

    fn run_scheduled_checks(&mut self, max_tick: Tick, simulation: &Simulation) {
        while let [(tick, index), ref later_checks @ ..] = *self.scheduled_checks
            && tick <= max_tick
        {
            self.scheduled_checks = later_checks;
            let state = &mut self.states[index];
            let is_in_range = |tick: Tick| state.since.is_none_or(|since| tick > since);
            let events_in_range =
                self.last_event_ticks.iter().filter(|&&(_, tick)| is_in_range(tick));
            let events: Vec<_> = events_in_range.map(|&(event, _)| event).collect();
            let result = state.monitor.check_current(simulation, &events);
            state.record_result(simulation.tick(), result);
        }
    }

    /// Returns the failures, including an input line's unmet `until` condition, each formatted as
    /// `file:line: cause`. Call it after the run has stopped.
    pub fn into_failures(mut self, simulation: &Simulation) -> Vec<String> {
        let last_tick = simulation.tick();
        // A run stops at the goal, so checks scheduled after it are evaluated on the final state.
        if simulation.outcome().is_some() {
            self.run_scheduled_checks(Tick::MAX, simulation);
        }
        let format_unreached_tick =
            |tick: Tick| format!("the run stopped at tick {last_tick}, before tick {tick}");
        for &(tick, index) in self.scheduled_checks {
            self.states[index].failure.get_or_insert_with(|| format_unreached_tick(tick));
        }
        let hold_failure = &self.schedule.failure;
        let format_failure = |state: ExpectationState| {
            let unreached_range_failure = state
                .since
                .filter(|&since| since >= last_tick)
                .map(|since| format_unreached_tick(since + 1));
            let end_tick = state.until.map_or(last_tick, |until| until.min(last_tick));
            let eventually_failure = state
                .monitor
                .has_pending_eventually()
                .then(|| format!("it was not true on any tick up to tick {end_tick}"));
            // After a failed hold, these two failures would only be consequences of the early stop.
            let incomplete_range_failure =
                unreached_range_failure.or(eventually_failure).filter(|_| hold_failure.is_none());
            let actual = state.failure.or(incomplete_range_failure)?;
            let cause = format!("expected {}, but {actual}", quote_text(&state.line.text));
            Some(self.script.source_map.make_error(state.line.location, cause).to_string())
        };
        self.states.into_iter().filter_map(format_failure).chain(hold_failure.clone()).collect()
    }
}
