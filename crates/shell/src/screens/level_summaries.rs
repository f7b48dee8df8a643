//! Summaries for the level list: each level's thumbnail, and the medals that it offers. Building
//! one requires loading the level. Levels are loaded one at a time on a worker thread, so that the
//! list never waits for them.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, TryRecvError, channel};

use teeter_core::{Setup, Simulation};
use teeter_render::LevelThumbnail;
use teeter_runner::LevelSource;

use crate::storage::medals::Medal;

pub(super) struct LevelSummary {
    pub thumbnail: Arc<LevelThumbnail>,
    pub offered_medals: Vec<Medal>,
}

impl LevelSummary {
    fn from_source(source: &LevelSource) -> Option<Self> {
        let simulation = Simulation::try_new(source.level(), Setup::default()).ok()?;
        Some(Self {
            thumbnail: LevelThumbnail::new(&simulation).into(),
            offered_medals: Medal::ALL
                .into_iter()
                .filter(|medal| medal.is_offered_by(source.level()))
                .collect(),
        })
    }
}

#[derive(Default)]
pub(super) struct LevelSummaries {
    /// Each level's summary, by its key in the saved progress. `None` if it cannot be loaded.
    summaries: BTreeMap<String, Option<LevelSummary>>,
    /// The progress key of the level that is being loaded, and the channel for its summary.
    pending_load: Option<(String, Receiver<LevelSummary>)>,
}

impl LevelSummaries {
    /// Returns the summary for `progress_key`, if it is ready.
    pub fn get(&self, progress_key: &str) -> Option<&LevelSummary> {
        self.summaries.get(progress_key)?.as_ref()
    }

    /// Returns whether the load for `progress_key` has not started or has not finished.
    pub fn is_missing(&self, progress_key: &str) -> bool {
        !self.summaries.contains_key(progress_key)
    }

    /// Collects the pending summary if it is ready. Returns whether another load may start.
    pub fn poll(&mut self) -> bool {
        let Some((progress_key, receiver)) = &self.pending_load else { return true };
        let result = receiver.try_recv();
        if !matches!(result, Err(TryRecvError::Empty)) {
            self.summaries.insert(progress_key.clone(), result.ok());
            self.pending_load = None;
        }
        self.pending_load.is_none()
    }

    /// Starts to build the summary of the level that `load_source` returns.
    pub fn start_loading(
        &mut self,
        progress_key: &str,
        load_source: impl FnOnce() -> Option<LevelSource> + Send + 'static,
    ) {
        let (sender, receiver) = channel();
        let build_summary = move || {
            if let Some(summary) = load_source().as_ref().and_then(LevelSummary::from_source) {
                // The receiver is gone if the list has been closed.
                let _ = sender.send(summary);
            }
        };
        // A browser has no worker thread, so it loads one level in each frame.
        cfg_select! {
            target_family = "wasm" => build_summary(),
            _ => drop(std::thread::Builder::new().spawn(build_summary)),
        }
        self.pending_load = Some((progress_key.to_owned(), receiver));
    }
}
