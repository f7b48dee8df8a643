//! Shows the progress of a search, and handles Ctrl+C.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use signal_hook::consts::SIGINT;
use signal_hook::flag;
use teeter_runner::{Error, escape_unprintable};

use crate::console::print_message;

/// Returns a flag that the first Ctrl+C sets. A second Ctrl+C ends the process.
pub fn register_interrupt_flag() -> Result<Arc<AtomicBool>, Error> {
    let is_interrupted = Arc::default();
    flag::register_conditional_default(SIGINT, Arc::clone(&is_interrupted))
        .and_then(|_| flag::register(SIGINT, Arc::clone(&is_interrupted)))
        .map_err(|cause| Error::new(format_args!("cannot handle Ctrl+C: {cause}")))?;
    Ok(is_interrupted)
}

/// Shows the progress of a search: as a bar on a terminal, otherwise as one line per tenth of the
/// budget.
pub struct ProgressReporter {
    bar: ProgressBar,
    budget_ticks: u64,
    /// The progress at the last update without a terminal, in tenths of the budget.
    tenths_shown: u64,
    is_interrupted: Arc<AtomicBool>,
}

impl ProgressReporter {
    /// Creates the reporter. From then on, the first Ctrl+C stops the search, and a second one ends
    /// the process.
    pub fn new(budget_ticks: u64) -> Result<Self, Error> {
        let is_interrupted = register_interrupt_flag()?;
        let style = ProgressStyle::with_template("{bar:20} {human_pos} ticks, {elapsed}: {msg}");
        let bar = ProgressBar::new(budget_ticks)
            .with_style(style.expect("the progress bar template is valid"))
            .with_finish(ProgressFinish::AndClear);
        Ok(Self { bar, budget_ticks, tenths_shown: 0, is_interrupted })
    }

    /// Shows `simulated_ticks` with the result of `format_message`. Returns `Break` after Ctrl+C.
    pub fn update(
        &mut self,
        simulated_ticks: u64,
        format_message: impl FnOnce() -> String,
    ) -> ControlFlow<()> {
        let tenths = simulated_ticks.saturating_mul(10) / self.budget_ticks.max(1);
        if !self.bar.is_hidden() {
            self.bar.set_position(simulated_ticks);
            self.bar.set_message(escape_unprintable(format_message()));
        } else if std::mem::replace(&mut self.tenths_shown, tenths) < tenths {
            let (budget_ticks, message) = (self.budget_ticks, format_message());
            print_message(
                "progress",
                format_args!("{simulated_ticks} of about {budget_ticks} ticks: {message}"),
            );
        }
        if self.is_interrupted.load(Ordering::Relaxed) {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    }

    /// Removes the progress bar. Returns whether the search was interrupted, and warns if so.
    pub fn finish(self) -> bool {
        self.bar.finish_and_clear();
        let is_interrupted = self.is_interrupted.load(Ordering::Relaxed);
        if is_interrupted {
            print_message("warning", "interrupted; this is the best result so far");
        }
        is_interrupted
    }
}
