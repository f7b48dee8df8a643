//! Measures where a set of runs went and what they touched, for `teeter verify --html`.
//! `docs/commands.md` defines "touched".

mod observer;
mod path;
mod profile;
#[cfg(test)]
mod tests;
mod visits;

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use teeter_core::prelude::hash_value;

pub(crate) use observer::RunObserver;
pub use path::ProfilePoint;
pub use profile::{EntityProfile, LevelProfile, TrackProfile};
pub use visits::{EventCluster, Visits};

use crate::{LevelSource, Playback};

/// Identifies one version of a level by its name and a hash of its content.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct LevelKey {
    /// The level's file name without its extension.
    pub stem: String,
    content_hash: u64,
}

impl LevelKey {
    fn from_source(source: &LevelSource) -> Self {
        let content_hash = hash_value(0, &(source.text(), Vec::from_iter(source.level().files())));
        Self { stem: source.stem().to_owned(), content_hash }
    }
}

/// The player's paths in one run, projected onto the level's side view ([`LevelProfile`]).
#[derive(Clone, Debug)]
pub struct RunPaths {
    /// The level that the run was simulated on.
    pub level_key: LevelKey,
    /// The simplified path that this build simulated.
    pub simulated: Vec<ProfilePoint>,
    /// The path through a replay's recorded samples. It is empty for a script, and for a replay
    /// whose samples all lie on the simulated path.
    pub recorded: Vec<ProfilePoint>,
}

/// A level, and what all its runs touched.
#[derive(Debug)]
pub struct LevelCoverage {
    /// The level's geometry and contents.
    pub profile: LevelProfile,
    /// The union over all runs.
    pub visits: Visits,
}

/// Accumulates coverage from runs on any number of threads. The result does not depend on their
/// order.
#[derive(Debug, Default)]
pub struct CoverageCollector(Mutex<BTreeMap<LevelKey, LevelCoverage>>);

impl CoverageCollector {
    /// Adds the finished run of `playback` that `observer` has observed, and returns its paths.
    pub(crate) fn add_run(&self, playback: &Playback, observer: RunObserver) -> RunPaths {
        let level_key = LevelKey::from_source(playback.source());
        let (visits, simulated, recorded) = observer.finish();
        let mut levels = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let coverage = levels.entry(level_key.clone()).or_insert_with(|| LevelCoverage {
            profile: LevelProfile::from_level(playback.source().level()),
            visits: Visits::default(),
        });
        coverage.visits.merge(visits);
        RunPaths { level_key, simulated, recorded }
    }

    /// Returns the coverage of each level that a run was simulated on.
    pub fn into_levels(self) -> BTreeMap<LevelKey, LevelCoverage> {
        self.0.into_inner().unwrap_or_else(PoisonError::into_inner)
    }
}
