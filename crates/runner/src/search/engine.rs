//! Runs simulation jobs in deterministic parallel batches, with a tick budget, progress reports and
//! cancellation.

use std::ops::ControlFlow;

use rayon::prelude::*;

use crate::Error;
use crate::error::catch_panic;

/// Receives the number of simulated ticks and a command's summary, and cancels by returning
/// `Break`.
type ProgressCallback<'a, Summary> = dyn FnMut(u64, &Summary) -> ControlFlow<()> + 'a;

/// The executor of one search. `Summary` describes the search's best result so far.
///
/// A search chooses each batch from the results of earlier batches alone, and results keep the
/// order of their jobs. The outcome therefore does not depend on the thread count.
pub(crate) struct SearchEngine<'a, Summary> {
    budget_ticks: u64,
    simulated_ticks: u64,
    is_cancelled: bool,
    on_progress: Box<ProgressCallback<'a, Summary>>,
}

impl<'a, Summary> SearchEngine<'a, Summary> {
    pub fn new(
        budget_ticks: u64,
        on_progress: impl FnMut(u64, &Summary) -> ControlFlow<()> + 'a,
    ) -> Self {
        let on_progress = Box::new(on_progress);
        Self { budget_ticks, simulated_ticks: 0, is_cancelled: false, on_progress }
    }

    pub fn get_simulated_ticks(&self) -> u64 {
        self.simulated_ticks
    }

    /// Returns the unused part of the budget, which is 0 after cancellation.
    pub fn get_remaining_ticks(&self) -> u64 {
        if self.is_cancelled { 0 } else { self.budget_ticks.saturating_sub(self.simulated_ticks) }
    }

    /// Returns whether the budget is exhausted or the search is cancelled.
    pub fn should_stop(&self) -> bool {
        self.get_remaining_ticks() == 0
    }

    /// Calls `run_job` for each of `jobs` on rayon's thread pool, and returns the results in order.
    /// `run_job` adds the number of ticks that it simulates to its second argument. Fails if a job
    /// panics.
    pub fn run_batch<Job: Send, Output: Send>(
        &mut self,
        jobs: impl IntoIterator<Item = Job>,
        run_job: impl Fn(Job, &mut u64) -> Output + Sync,
    ) -> Result<Vec<Output>, Error> {
        let run_counted_job = |job| {
            let mut tick_count = 0;
            (catch_panic(|| run_job(job, &mut tick_count)), tick_count)
        };
        let jobs = Vec::from_iter(jobs);
        // A single job runs on this thread, because waking the thread pool can cost more than the
        // job.
        let results: Vec<_> = match jobs.len() {
            0 | 1 => jobs.into_iter().map(run_counted_job).collect(),
            _ => jobs.into_par_iter().map(run_counted_job).collect(),
        };
        self.simulated_ticks += results.iter().map(|(_, tick_count)| tick_count).sum::<u64>();
        results.into_iter().map(|(result, _)| result).collect::<Result<_, _>>().map_err(|cause| {
            Error::new(format_args!(
                "the simulation panicked at {cause}; run `teeter explore` to search for a replay of the panic"
            ))
        })
    }

    /// Passes `summary` to the progress callback, which may cancel the search.
    pub fn report_progress(&mut self, summary: &Summary) {
        self.is_cancelled |= (self.on_progress)(self.simulated_ticks, summary).is_break();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn batch_keeps_job_order_and_counts_ticks_against_the_budget() {
        let mut engine = SearchEngine::new(6000, |_, &()| ControlFlow::Continue(()));
        let double = |job: u64, tick_count: &mut u64| {
            *tick_count += job;
            2 * job
        };
        assert_eq!(engine.run_batch(1..=100, double), Ok((2..=200).step_by(2).collect()));
        assert_eq!((engine.get_remaining_ticks(), engine.should_stop()), (6000 - 5050, false));
        engine.run_batch([1000], double).unwrap();
        assert_eq!((engine.get_simulated_ticks(), engine.should_stop()), (6050, true));
    }

    #[test]
    fn cancellation_is_permanent() {
        let mut engine = SearchEngine::new(10, |_, decision: &ControlFlow<()>| *decision);
        let decisions =
            [ControlFlow::Continue(()), ControlFlow::Break(()), ControlFlow::Continue(())];
        let stop_flags = decisions.map(|decision| {
            engine.report_progress(&decision);
            engine.should_stop()
        });
        assert_eq!(stop_flags, [false, true, true]);
    }

    #[test]
    fn first_panic_in_job_order_becomes_the_error() {
        let mut engine = SearchEngine::new(10, |_, &()| ControlFlow::Continue(()));
        let error = engine.run_batch(0..9, |job, _| assert!(job < 4, "job {job}")).unwrap_err();
        assert!(error.to_string().contains("job 4"), "{error}");
    }
}
