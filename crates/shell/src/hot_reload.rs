//! Hot reloading: polls the files of the run in the replay viewer, and reopens it when one changes.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use teeter_runner::{Error, InputScript, LevelChoice, LevelLoader, Playback};

const POLL_INTERVAL_SECONDS: f64 = 0.2;

/// The command-line arguments that select the run: its file, and optional overrides of its level
/// and seed.
#[derive(Clone)]
pub struct PlaybackArguments {
    /// The path of the replay or input script.
    pub replay_path: PathBuf,
    /// The path or built-in name of the level to play the inputs on, instead of the run's own.
    pub level: Option<String>,
    /// The seed to use instead of the run's own.
    pub seed: Option<u64>,
    /// The loader for the level.
    pub loader: LevelLoader,
}

impl PlaybackArguments {
    /// Reads the run, and applies the overrides.
    pub fn open_playback(&self) -> Result<Playback, Error> {
        let level = self.level.as_ref().map(|level| self.loader.load(level)).transpose()?;
        let level_choice = level.map_or(LevelChoice::Original, LevelChoice::Override);
        let playback = level_choice.open_playback(&self.replay_path, &self.loader)?;
        Ok(self.seed.into_iter().fold(playback, Playback::with_seed))
    }
}

/// A file's modification time and size in bytes, or `None` if the file is missing.
type FileFingerprint = Option<(SystemTime, u64)>;

fn read_fingerprint(path: &Path) -> FileFingerprint {
    let metadata = path.metadata().ok()?;
    Some((metadata.modified().ok()?, metadata.len()))
}

fn read_fingerprints(paths: impl IntoIterator<Item = PathBuf>) -> Vec<(FileFingerprint, PathBuf)> {
    paths.into_iter().map(|path| (read_fingerprint(&path), path)).collect()
}

/// Reopens a run when one of its files changes.
pub struct PlaybackWatcher {
    /// The arguments that select the run.
    pub arguments: PlaybackArguments,
    fingerprints: Vec<(FileFingerprint, PathBuf)>,
    seconds_since_poll: f64,
    /// Whether the previous poll detected a change, which has not been reloaded yet.
    has_pending_change: bool,
}

impl PlaybackWatcher {
    /// Starts watching the files of `playback`, which `arguments` opened.
    pub fn new(arguments: PlaybackArguments, playback: &Playback) -> Self {
        Self {
            arguments,
            fingerprints: read_fingerprints(playback.list_watched_files()),
            seconds_since_poll: 0.0,
            has_pending_change: false,
        }
    }

    /// Also watches `paths`, until [`Self::poll`] next reopens the run.
    pub fn watch_files(&mut self, mut paths: Vec<PathBuf>) {
        paths.retain(|path| self.fingerprints.iter().all(|(_, watched_path)| watched_path != path));
        self.fingerprints.extend(read_fingerprints(paths));
    }

    /// Advances the poll timer by `seconds`, and returns the reopened run if a reload is due.
    /// Reloading is debounced by one poll interval, because a text editor may truncate a file
    /// before writing it, and loading an empty script would reset the viewer to tick 0.
    pub fn poll(&mut self, seconds: f64) -> Option<Result<Playback, Error>> {
        self.seconds_since_poll += seconds;
        if self.seconds_since_poll < POLL_INTERVAL_SECONDS {
            return None;
        }
        self.seconds_since_poll = 0.0;
        let fingerprints =
            read_fingerprints(self.fingerprints.iter().map(|(_, path)| path.clone()));
        let is_unchanged =
            fingerprints == std::mem::replace(&mut self.fingerprints, fingerprints.clone());
        let should_reload =
            std::mem::replace(&mut self.has_pending_change, !is_unchanged) && is_unchanged;
        should_reload.then(|| {
            let result = self.arguments.open_playback();
            self.fingerprints = read_fingerprints(match &result {
                Ok(playback) => playback.list_watched_files(),
                // The error may be in a file that the script has only just started to include.
                Err(_) => {
                    let mut paths = InputScript::list_referenced_files(&self.arguments.replay_path);
                    paths.extend(self.fingerprints.iter().map(|(_, path)| path.clone()));
                    paths.sort();
                    paths.dedup();
                    paths
                }
            });
            result
        })
    }
}
