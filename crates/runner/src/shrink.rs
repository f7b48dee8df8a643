//! Minimizes a run's inputs by delta debugging, while they still meet a condition or reproduce a
//! failure.

use std::ops::ControlFlow;

use teeter_core::{Action, Input, Simulation, Tick};

use crate::condition::ConditionMonitor;
use crate::explore::CheckedStepFn;
use crate::search::SearchEngine;
use crate::{Condition, Error, FailureKind, Inputs, Playback};

/// The result of [`shrink_inputs`].
#[derive(Clone, Debug, PartialEq)]
pub struct ShrinkResult {
    /// The minimized inputs. They end on the tick that meets the condition or has the failure.
    pub inputs: Inputs,
    /// The failure that the inputs reproduce, if no condition was given.
    pub failure: Option<FailureKind>,
    /// `true` if shrinking stopped because no edit made the inputs smaller, and `false` if the
    /// budget ran out or the search was cancelled.
    pub is_minimal: bool,
}

/// The maximum number of ticks that one attempt simulates between two progress reports.
const REPORT_INTERVAL_TICKS: u64 = 1024;
/// The number of candidates simulated in parallel. It is fixed, so that the result does not depend
/// on the thread count.
const CANDIDATES_PER_BATCH: usize = 4;

/// Run-length encoded inputs. Each *input run* is a length in ticks and the input held for it.
type InputRunList = Vec<(Tick, Input)>;

/// The size to minimize, compared lexicographically: the counts of ticks, input runs, held actions,
/// and actions held at partial strength.
type InputSize = (Tick, usize, usize, usize);

/// Finds smaller inputs that still meet `condition` or, if it is `None`, reproduce the run's first
/// [`FailureKind`]. Smaller means fewer ticks, then fewer input runs, then fewer actions. Returns
/// `None` if the original run never reaches that target.
///
/// It simulates at most `budget_ticks` ticks, and fails if the original run needs more to reach the
/// target. `report_progress` receives the ticks simulated so far and the length of the best run in
/// ticks, and stops the search by returning `Break`. The result does not depend on the thread
/// count.
pub fn shrink_inputs(
    playback: &Playback,
    condition: Option<&Condition>,
    budget_ticks: u64,
    report_progress: impl FnMut(u64, Tick) -> ControlFlow<()>,
) -> Result<Option<ShrinkResult>, Error> {
    shrink_with_step_fn(
        FailureKind::step_and_check,
        playback,
        condition,
        budget_ticks,
        report_progress,
    )
}

fn shrink_with_step_fn(
    step_fn: CheckedStepFn,
    playback: &Playback,
    condition: Option<&Condition>,
    budget_ticks: u64,
    mut report_progress: impl FnMut(u64, Tick) -> ControlFlow<()>,
) -> Result<Option<ShrinkResult>, Error> {
    let simulation = playback.create_simulation();
    let monitor =
        condition.map(|condition| condition.create_monitor(&simulation, &simulation.trace()));
    let monitor = monitor.transpose().map_err(Error::new)?;
    let mut initial_attempt = ShrinkAttempt {
        step_fn,
        simulation,
        monitor,
        failure: None,
        has_reached_target: false,
        is_target_unreachable: false,
    };
    initial_attempt.observe_tick(None);

    let original_inputs = playback.get_inputs_including_panic_tick();
    let mut shrinker = Shrinker {
        engine: SearchEngine::new(budget_ticks, |simulated_ticks, &best_run_ticks: &Tick| {
            report_progress(simulated_ticks, best_run_ticks)
        }),
        initial_attempt: initial_attempt.clone(),
        input_runs: original_inputs.iter_input_runs().collect(),
        best_run_ticks: original_inputs.get_tick_count(),
    };
    let (original_attempt, tick_count) =
        shrinker.simulate_candidate(&initial_attempt, &shrinker.input_runs.clone())?;
    if !original_attempt.has_reached_target {
        if original_attempt.is_target_unreachable || tick_count == original_inputs.get_tick_count()
        {
            return Ok(None);
        }
        return Err(if u64::from(tick_count) < budget_ticks {
            Error::new("interrupted before the original run reached the target; nothing was saved")
        } else {
            Error::new(format_args!(
                "the budget of {budget_ticks} ticks ran out before the original run of {} ticks \
                 reached the target; use a budget of many times that length",
                original_inputs.get_tick_count()
            ))
        });
    }
    shrinker.initial_attempt.failure.clone_from(&original_attempt.failure);
    shrinker.input_runs = truncate_runs(&shrinker.input_runs, tick_count);
    shrinker.best_run_ticks = tick_count;
    while shrinker.run_pass()? {}
    Ok(Some(ShrinkResult {
        inputs: shrinker.input_runs.into_iter().collect(),
        failure: original_attempt.failure,
        is_minimal: !shrinker.engine.should_stop(),
    }))
}

/// A simulation in progress, with the state needed to detect the target condition or failure.
#[derive(Clone)]
struct ShrinkAttempt {
    step_fn: CheckedStepFn,
    simulation: Simulation,
    /// The monitor of the target condition, or `None` when the target is a failure.
    monitor: Option<ConditionMonitor>,
    /// The failure to reproduce, once the original run has found it.
    failure: Option<FailureKind>,
    has_reached_target: bool,
    /// Set after a panic, or once the condition can no longer be met.
    is_target_unreachable: bool,
}

impl ShrinkAttempt {
    /// Updates the target flags after a tick. `tick_failure` is the failure on that tick, if any.
    fn observe_tick(&mut self, tick_failure: Option<FailureKind>) {
        self.is_target_unreachable = matches!(tick_failure, Some(FailureKind::Panic(_)));
        if let Some(monitor) = &mut self.monitor {
            self.is_target_unreachable =
                self.is_target_unreachable || monitor.observe_tick(&self.simulation).is_err();
            self.has_reached_target =
                !self.is_target_unreachable && monitor.is_satisfied(&self.simulation);
        } else if let Some(tick_failure) = tick_failure {
            self.has_reached_target =
                self.failure.get_or_insert(tick_failure.clone()).get_signature()
                    == tick_failure.get_signature();
        }
    }

    fn is_decided(&self) -> bool {
        self.has_reached_target || self.is_target_unreachable
    }

    /// Simulates `inputs` until they end, or the target is reached or unreachable. Returns the
    /// number of ticks simulated.
    fn simulate_inputs(&mut self, mut inputs: impl Iterator<Item = Input>) -> Tick {
        let mut tick_count = 0;
        while !self.is_decided()
            && let Some(input) = inputs.next()
        {
            let tick_failure = (self.step_fn)(&mut self.simulation, input);
            self.observe_tick(tick_failure);
            tick_count += 1;
        }
        tick_count
    }

    /// Returns the player's distance along its track, unless the target is unreachable.
    fn get_distance(&self) -> Option<f64> {
        (!self.is_target_unreachable).then(|| self.simulation.courier().at)
    }
}

/// The state of the search. `input_runs` are the smallest inputs so far that reach the target, and
/// `best_run_ticks` is their length.
struct Shrinker<'a> {
    engine: SearchEngine<'a, Tick>,
    initial_attempt: ShrinkAttempt,
    input_runs: InputRunList,
    best_run_ticks: Tick,
}

impl Shrinker<'_> {
    /// Simulates each of `candidates` from `start` in parallel, until the target is reached or
    /// unreachable, or the engine stops. Returns each final state with its number of ticks.
    fn simulate_candidates(
        &mut self,
        start: &ShrinkAttempt,
        candidates: &[InputRunList],
    ) -> Result<Vec<(ShrinkAttempt, Tick)>, Error> {
        let mut attempts: Vec<_> = (candidates.iter())
            .map(|input_runs| {
                (start.clone(), 0, measure_size(input_runs).0, iter_inputs(input_runs))
            })
            .collect();
        loop {
            // The remaining budget is assigned in order, so that the batch cannot exceed it.
            let mut unassigned_ticks = self.engine.get_remaining_ticks();
            let mut jobs = Vec::new();
            for (attempt, tick_count, total_ticks, inputs) in &mut attempts {
                let max_ticks = u64::from(*total_ticks - *tick_count)
                    .min(REPORT_INTERVAL_TICKS)
                    .min(unassigned_ticks);
                if max_ticks > 0 && !attempt.is_decided() {
                    unassigned_ticks -= max_ticks;
                    jobs.push((attempt, tick_count, inputs.take(max_ticks as usize)));
                }
            }
            if jobs.is_empty() {
                return Ok(attempts
                    .into_iter()
                    .map(|(attempt, ticks, ..)| (attempt, ticks))
                    .collect());
            }
            self.engine.run_batch(jobs, |(attempt, tick_count, inputs), simulated_ticks| {
                let new_ticks = attempt.simulate_inputs(inputs);
                *tick_count += new_ticks;
                *simulated_ticks = new_ticks.into();
            })?;
            self.engine.report_progress(&self.best_run_ticks);
        }
    }

    fn simulate_candidate(
        &mut self,
        start: &ShrinkAttempt,
        input_runs: &[(Tick, Input)],
    ) -> Result<(ShrinkAttempt, Tick), Error> {
        Ok(self.simulate_candidates(start, &[input_runs.to_vec()])?.remove(0))
    }

    /// Tries every kind of edit, on spans of input runs from the longest to the shortest. Returns
    /// whether any succeeded.
    fn run_pass(&mut self) -> Result<bool, Error> {
        let initial_size = measure_size(&self.input_runs);
        let mut span_length = self.input_runs.len().next_power_of_two();
        while span_length > 0 {
            // Also try a span that is one input run longer, because it more often ends at a point
            // where the player's speed is steady.
            self.sweep_input_runs(span_length, |shrinker, prefix_attempt, remaining_runs| {
                let replace_span = |span_length| {
                    shrinker
                        .replace_span_with_sprint(prefix_attempt, remaining_runs, span_length)
                        .transpose()
                };
                [span_length + 1, span_length].into_iter().filter_map(replace_span).collect()
            })?;
            self.sweep_input_runs(span_length, |_, _, remaining_runs| {
                Ok(generate_simplified_spans(remaining_runs, span_length))
            })?;
            span_length /= 2;
        }
        self.sweep_input_runs(1, |_, _, remaining_runs| {
            Ok(generate_shortened_runs(remaining_runs))
        })?;
        Ok(measure_size(&self.input_runs) < initial_size)
    }

    /// Walks the input runs `stride` at a time, and applies the first candidate from
    /// `generate_candidates` that is smaller and still reaches the target. A candidate replaces
    /// only the remaining input runs, so the prefix is simulated once.
    fn sweep_input_runs(
        &mut self,
        stride: usize,
        generate_candidates: impl Fn(
            &mut Self,
            &ShrinkAttempt,
            &[(Tick, Input)],
        ) -> Result<Vec<InputRunList>, Error>,
    ) -> Result<(), Error> {
        let (mut prefix_runs, mut remaining_runs) =
            (InputRunList::new(), std::mem::take(&mut self.input_runs));
        let mut prefix_attempt = self.initial_attempt.clone();
        while !remaining_runs.is_empty() && !self.engine.should_stop() {
            let candidates = generate_candidates(self, &prefix_attempt, &remaining_runs)?;
            let size = measure_size(&remaining_runs);
            if let Some(smaller_runs) =
                self.find_smaller_candidate(&prefix_attempt, &candidates, size)?
            {
                self.best_run_ticks -= size.0 - measure_size(&smaller_runs).0;
                remaining_runs = smaller_runs;
            } else {
                let unchanged_runs = remaining_runs.drain(..stride.min(remaining_runs.len()));
                prefix_attempt =
                    self.simulate_candidate(&prefix_attempt, unchanged_runs.as_slice())?.0;
                prefix_runs.extend(unchanged_runs);
            }
        }
        let inputs: Inputs = prefix_runs.into_iter().chain(remaining_runs).collect();
        self.input_runs = inputs.iter_input_runs().collect();
        Ok(())
    }

    /// Returns the first of `candidates` that reaches the target from `start` and, without the
    /// inputs after that tick, is smaller than `size`.
    fn find_smaller_candidate(
        &mut self,
        start: &ShrinkAttempt,
        candidates: &[InputRunList],
        size: InputSize,
    ) -> Result<Option<InputRunList>, Error> {
        for batch in candidates.chunks(CANDIDATES_PER_BATCH) {
            let results = self.simulate_candidates(start, batch)?.into_iter().zip(batch);
            let smaller_runs = results
                .filter(|((attempt, _), _)| attempt.has_reached_target)
                .map(|((_, tick_count), input_runs)| truncate_runs(input_runs, tick_count))
                .find(|input_runs| measure_size(input_runs) < size);
            if smaller_runs.is_some() {
                return Ok(smaller_runs);
            }
        }
        Ok(None)
    }

    /// Returns `input_runs` with the first `span_length` input runs replaced by a sprint to the
    /// track distance where they end. Simply deleting a detour would shift the position of every
    /// later jump.
    fn replace_span_with_sprint(
        &mut self,
        start: &ShrinkAttempt,
        input_runs: &[(Tick, Input)],
        span_length: usize,
    ) -> Result<Option<InputRunList>, Error> {
        let (head, tail) = input_runs.split_at(span_length.min(input_runs.len()));
        let (original_attempt, tick_count) = self.simulate_candidate(start, head)?;
        let max_ticks = u64::from(tick_count).min(self.engine.get_remaining_ticks()) as Tick;
        let mut results =
            self.engine.run_batch([start.clone()], |mut attempt, simulated_ticks| {
                let target_distance = original_attempt.get_distance()?;
                let is_forward = target_distance > attempt.get_distance()?;
                let sprint_input = Input::NONE.with(Action::Run).with(if is_forward {
                    Action::Right
                } else {
                    Action::Left
                });
                for sprint_ticks in 1..=max_ticks {
                    *simulated_ticks +=
                        u64::from(attempt.simulate_inputs([sprint_input].into_iter()));
                    if (attempt.get_distance()? >= target_distance) == is_forward {
                        return Some([&[(sprint_ticks, sprint_input)], tail].concat());
                    }
                }
                None
            })?;
        Ok(results.remove(0))
    }
}

fn iter_inputs(input_runs: &[(Tick, Input)]) -> impl Iterator<Item = Input> {
    input_runs
        .iter()
        .flat_map(|&(tick_count, input)| std::iter::repeat_n(input, tick_count as usize))
}

/// Returns the first `tick_count` ticks of `input_runs`, with equal neighbors merged.
fn truncate_runs(input_runs: &[(Tick, Input)], tick_count: Tick) -> InputRunList {
    let inputs: Inputs = iter_inputs(input_runs).take(tick_count as usize).collect();
    inputs.iter_input_runs().collect()
}

fn measure_size(input_runs: &[(Tick, Input)]) -> InputSize {
    let iter_held_strengths = || {
        input_runs.iter().flat_map(|(_, input)| input.strengths()).filter(|&strength| strength > 0)
    };
    let tick_count = input_runs.iter().map(|(tick_count, _)| tick_count).sum();
    (
        tick_count,
        input_runs.len(),
        iter_held_strengths().count(),
        iter_held_strengths().filter(|&strength| strength < Input::FULL).count(),
    )
}

/// Returns candidates in which the first `span_length` input runs are deleted, merged into one
/// input, stripped of an action, or raised to full strength.
fn generate_simplified_spans(
    input_runs: &[(Tick, Input)],
    span_length: usize,
) -> Vec<InputRunList> {
    let (head, tail) = input_runs.split_at(span_length.min(input_runs.len()));
    let map_head = |map_input: &dyn Fn(Input) -> Input| -> InputRunList {
        head.iter()
            .map(|&(tick_count, input)| (tick_count, map_input(input)))
            .chain(tail.iter().copied())
            .collect()
    };
    let longest_run = head.iter().max_by_key(|(tick_count, _)| tick_count);
    let uniform_inputs = [head.first(), longest_run, tail.first()]
        .into_iter()
        .flatten()
        .map(|input_run| input_run.1);
    let mut candidates = vec![tail.to_vec()];
    candidates.extend(
        uniform_inputs.chain([Input::NONE]).map(|uniform_input| map_head(&|_| uniform_input)),
    );
    if let [first_run, (tick_count, _), later_runs @ ..] = input_runs {
        candidates.push([&[(first_run.0 + tick_count, first_run.1)], later_runs].concat());
    }
    candidates.extend(Action::ALL.map(|action| map_head(&|input| input.with_strength(action, 0))));
    candidates.push(map_head(&|input| {
        Action::ALL.into_iter().filter(|&action| input.is_held(action)).collect()
    }));
    candidates.retain(|candidate| candidate != input_runs);
    candidates.dedup();
    candidates
}

/// Returns candidates in which the first input run is shortened by a half, a quarter, and so on
/// down to one tick.
fn generate_shortened_runs(input_runs: &[(Tick, Input)]) -> Vec<InputRunList> {
    let (tick_count, input) = input_runs[0];
    let reductions = (1..Tick::BITS)
        .map(|halvings| tick_count >> halvings)
        .take_while(|&reduction| reduction > 0);
    reductions
        .map(|reduction| [&[(tick_count - reduction, input)], &input_runs[1..]].concat())
        .collect()
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicU64, Ordering};

    use proptest::prelude::*;
    use teeter_core::InvariantViolation;

    use super::*;
    use crate::testing::{
        create_flat_level, create_playback, generate_inputs, make_seeded_config, parse_inputs,
    };

    const NOISY_SCRIPT: &str = "40 left lean_left\n25 crouch up\n30 right=0.7 jump\n9 down\n20 left\n\
        200 right run lean_right\n8 right run interact\n50 right jump\n300 right down";

    fn shrink_noisy_script(tables: &str, condition_text: &str) -> Option<ShrinkResult> {
        let condition = Condition::parse(condition_text).unwrap();
        shrink_inputs(
            &create_playback(&create_flat_level(tables), NOISY_SCRIPT),
            Some(&condition),
            1_000_000,
            |_, _| ControlFlow::Continue(()),
        )
        .unwrap()
    }

    #[test]
    fn jump_condition_shrinks_to_one_tick_of_one_action() {
        assert_eq!(shrink_noisy_script("", "jump").unwrap().inputs, parse_inputs("1 jump"));
    }

    #[test]
    fn distance_condition_shrinks_to_shortest_sprint() {
        let ShrinkResult { inputs, is_minimal, .. } =
            shrink_noisy_script("", "player.at > 10").unwrap();
        let sprint = create_playback(&create_flat_level(""), "999 right run");
        let mut simulation = sprint.create_simulation();
        while simulation.courier().at <= 10.0 {
            simulation.step(sprint.get_input(0));
        }
        assert_eq!(
            Vec::from_iter(inputs.iter_input_runs()),
            [(simulation.tick(), sprint.get_input(0))]
        );
        assert!(is_minimal);
    }

    #[test]
    fn detour_is_removed_when_later_jump_depends_on_its_end_position() {
        let playback = create_playback(
            &create_flat_level("[[gap]]\nfrom = 20\nto = 23.5"),
            "200 right\n100 left\n165 right run\n60 right run jump",
        );
        let condition = Condition::parse("player.at > 24 and never setback").unwrap();
        let inputs =
            shrink_inputs(&playback, Some(&condition), 1_000_000, |_, _| ControlFlow::Continue(()))
                .unwrap()
                .unwrap()
                .inputs;
        // Covering 24 m at 6 m/s takes 240 ticks, and accelerating takes about 20 more.
        assert!(
            inputs.get_tick_count() < 270 && inputs.iter_input_runs().count() <= 3,
            "{inputs:?}"
        );
    }

    #[test]
    fn unreached_condition_or_violated_never_clause_returns_none() {
        assert_eq!(shrink_noisy_script("", "setback"), None);
        assert_eq!(shrink_noisy_script("[goal]\nat = 30", "finish and never jump"), None);
        assert!(
            shrink_noisy_script("[goal]\nat = 30", "finish and eventually jump")
                .unwrap()
                .inputs
                .iter()
                .any(|input| input.is_held(Action::Jump))
        );
    }

    #[test]
    fn shrinking_preserves_original_failure_kind() {
        let step_with_bugs: CheckedStepFn = |simulation, input| {
            simulation.step(input);
            let distance = simulation.courier().at;
            let original_violation = (distance > 5.0 && input.is_held(Action::Interact))
                .then_some(InvariantViolation::InsideSolid);
            let different_violation = (distance < 5.0 && input.is_held(Action::Interact))
                .then_some(InvariantViolation::NonFinite);
            original_violation.or(different_violation).map(FailureKind::InvariantViolation)
        };
        let result = shrink_with_step_fn(
            step_with_bugs,
            &create_playback(&create_flat_level(""), NOISY_SCRIPT),
            None,
            1_000_000,
            |_, _| ControlFlow::Continue(()),
        )
        .unwrap()
        .unwrap();
        assert_eq!(
            result.failure,
            Some(FailureKind::InvariantViolation(InvariantViolation::InsideSolid))
        );
        // Sprinting 5 m at 6 m/s takes 50 ticks, and accelerating from rest takes a few more.
        assert!(
            (50..80).contains(&result.inputs.get_tick_count())
                && result.inputs.iter_input_runs().count() <= 2,
            "{result:?}"
        );
    }

    #[test]
    fn every_simulated_tick_counts_against_the_budget_and_progress_is_reported() {
        static STEP_COUNT: AtomicU64 = AtomicU64::new(0);
        let count_step: CheckedStepFn = |simulation, input| {
            STEP_COUNT.fetch_add(1, Ordering::Relaxed);
            FailureKind::step_and_check(simulation, input)
        };
        let playback =
            create_playback(&create_flat_level(""), "repeat 200\n9 right\n6 left\nend\n600 right");
        let condition = Condition::parse("tick > 3000 and player.at > 5").unwrap();
        for budget in [100, 5_000, 50_000] {
            let mut reported_ticks = vec![0];
            let report_progress = |tick_count, _| {
                reported_ticks.push(tick_count);
                ControlFlow::Continue(())
            };
            let result = shrink_with_step_fn(
                count_step,
                &playback,
                Some(&condition),
                budget,
                report_progress,
            );
            assert_eq!(STEP_COUNT.swap(0, Ordering::Relaxed), budget);
            reported_ticks.push(budget);
            let max_interval = CANDIDATES_PER_BATCH as u64 * REPORT_INTERVAL_TICKS;
            assert!(
                reported_ticks.array_windows().all(|[left, right]| right - left <= max_interval)
            );
            match result {
                Ok(shrink_result) => assert!(budget > 100 && !shrink_result.unwrap().is_minimal),
                Err(error) => assert!(error.to_string().contains("budget of 100 ticks"), "{error}"),
            }
        }
    }

    #[test]
    fn result_is_independent_of_thread_count() {
        let [serial_result, parallel_result] = [1, 5].map(|thread_count| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(thread_count).build().unwrap();
            pool.install(|| shrink_noisy_script("[goal]\nat = 30", "finish and eventually jump"))
        });
        assert!(serial_result.is_some());
        assert_eq!(serial_result, parallel_result);
    }

    proptest! {
        #![proptest_config(make_seeded_config(12))]

        #[test]
        fn result_meets_condition_and_is_no_longer_for_any_budget(random_inputs in generate_inputs(12), budget in 0..40_000_u64) {
            let level = create_flat_level("[player]\nat = 50\nparcels = 3");
            let inputs: Inputs = random_inputs.iter_input_runs().chain(parse_inputs("600 right").iter_input_runs()).collect();
            let playback = Playback::from_inputs(level, Default::default(), inputs);
            let condition = Condition::parse("player.at > 56").unwrap();
            let minimized_inputs = shrink_inputs(&playback, Some(&condition), u64::from(playback.get_tick_count()) + budget, |_, _| ControlFlow::Continue(())).unwrap().unwrap().inputs;
            let mut simulation = playback.create_simulation();
            minimized_inputs.iter().for_each(|input| _ = simulation.step(input));
            prop_assert!(simulation.courier().at > 56.0 && minimized_inputs.get_tick_count() <= playback.get_tick_count());
        }
    }
}
