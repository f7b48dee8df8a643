//! Evaluates the `expect` lines of the input script that is open in the viewer.

use std::thread::JoinHandle;

use teeter_runner::{Playback, RunOptions, run_playback};

/// Runs the script on a worker thread, so that a long script does not block the window. A binary
/// replay has no expectations and starts no thread.
pub struct BackgroundScriptCheck {
    worker: Option<JoinHandle<Vec<String>>>,
    /// The failure messages, which are empty until the worker finishes.
    pub failures: Vec<String>,
}

impl BackgroundScriptCheck {
    /// Starts checking the expectations of `playback`.
    pub fn spawn(playback: &Playback) -> Self {
        let worker = playback.get_replay().is_none().then(|| {
            let playback = playback.clone();
            std::thread::spawn(move || match run_playback(&playback, RunOptions::default()) {
                Ok(report) => report.failures,
                Err(error) => vec![error.to_string()],
            })
        });
        Self { worker, failures: Vec::new() }
    }

    /// Returns whether [`Self::poll_failures`] has yet to collect the result.
    pub fn is_pending(&self) -> bool {
        self.worker.is_some()
    }

    /// Returns the failure messages on the first call after the worker finishes, and an empty slice
    /// on every other call.
    pub fn poll_failures(&mut self) -> &[String] {
        let Some(worker) = self.worker.take_if(|worker| worker.is_finished()) else {
            return &[];
        };
        self.failures = worker
            .join()
            .expect("the worker should not panic, because `run_playback` catches panics");
        &self.failures
    }
}
