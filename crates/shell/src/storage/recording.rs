//! The player's data directories, and the automatic recording of every run to a replay file.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::UNIX_EPOCH;

use anyhow::{Context, Result};
use teeter_core::{Input, Simulation};
use teeter_runner::{Error, LevelSource, Recorder, disk};

use crate::platform;

/// The directories that hold the player's replays, clips, progress and settings.
#[derive(Clone)]
pub struct UserDirectories {
    data_directory: Option<PathBuf>,
    config_directory: Option<PathBuf>,
    download_directory: Option<PathBuf>,
}

impl UserDirectories {
    /// No directories. Screenshots use this, so that they neither read nor write the player's
    /// files.
    pub const NONE: Self =
        Self { data_directory: None, config_directory: None, download_directory: None };

    /// Returns the directory for everything except settings, if there is one.
    pub fn data_directory(&self) -> Option<&Path> {
        self.data_directory.as_deref()
    }

    pub(crate) fn config_directory(&self) -> Option<&Path> {
        self.config_directory.as_deref()
    }

    /// Returns the directory for exported files, such as backups, if there is one.
    pub fn download_directory(&self) -> Option<&Path> {
        self.download_directory.as_deref()
    }

    pub(crate) fn for_current_user() -> Self {
        let (data_directory, config_directory) =
            platform::get_data_and_config_directories().unzip();
        Self {
            data_directory,
            config_directory,
            download_directory: platform::get_download_directory(),
        }
    }

    /// Uses `root` as both the data and the config directory.
    pub fn from_root(root: &Path) -> Self {
        Self {
            data_directory: Some(root.to_owned()),
            config_directory: Some(root.to_owned()),
            ..Self::NONE
        }
    }

    /// Creates the subdirectory `name` of the data directory if necessary, and returns its path.
    pub(crate) fn create_subdirectory(&self, name: &str) -> Result<PathBuf> {
        let directory = self
            .data_directory()
            .context("cannot save: no home directory was found; set the HOME environment variable")?
            .join(name);
        disk::create_dir_all(&directory)
            .with_context(|| format!("cannot create the directory {}", directory.display()))?;
        Ok(directory)
    }

    /// Returns a new file path in `subdirectory`. The name sorts by level and then by time, and
    /// includes the process id so that it is unique across processes.
    pub(crate) fn create_unique_path(
        &self,
        subdirectory: &str,
        source: &LevelSource,
        extension: &str,
    ) -> Result<PathBuf> {
        let timestamp = format_timestamp();
        Ok(self.create_subdirectory(subdirectory)?.join(format!(
            "{}-{timestamp}-{}.{extension}",
            source.stem(),
            platform::process_id()
        )))
    }
}

/// A recorder, or `None` once its run is over.
type SharedRecorder = Mutex<Option<Recorder>>;

/// Locks `mutex`, even if a panic has poisoned it, because the recording must survive a panic.
fn lock_ignoring_poison<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A handle to the recorder of one thread's latest [`Recording`], which any thread can use.
#[derive(Clone, Default)]
pub(crate) struct ActiveRecorder(Arc<Mutex<Weak<SharedRecorder>>>);

impl ActiveRecorder {
    pub fn for_current_thread() -> Self {
        thread_local!(static ACTIVE_RECORDER: ActiveRecorder = ActiveRecorder::default());
        ACTIVE_RECORDER.with(Self::clone)
    }

    fn upgrade(&self) -> Option<Arc<SharedRecorder>> {
        lock_ignoring_poison(&self.0).upgrade()
    }

    /// Completes the replay, and stops recording. Errors are ignored, because the process is ending.
    #[cfg(not(target_family = "wasm"))]
    pub fn finish(&self) {
        _ = self
            .upgrade()
            .and_then(|recorder| lock_ignoring_poison(&recorder).take())
            .map(Recorder::finish);
    }
}

/// Returns the current UTC time for a file name, as in `20270108-174734-123456`.
pub(super) fn format_timestamp() -> String {
    let time = humantime::format_rfc3339_micros(UNIX_EPOCH + platform::get_unix_time());
    time.to_string().replace([':', '-', 'Z'], "").replace(['T', '.'], "-")
}

/// Flushes the current run's replay, so that the file is valid up to this tick. It is for code that
/// cannot reach the app: a fatal error, or a browser page that is hidden or has caught a panic.
#[cfg_attr(target_family = "wasm", wasm_bindgen::prelude::wasm_bindgen(js_name = flushRecording))]
pub fn flush_active_recording() {
    // The recorder is still locked if a panic has aborted one of its methods.
    if let Some(shared_recorder) = ActiveRecorder::for_current_thread().upgrade()
        && let Ok(Some(recorder)) = shared_recorder.try_lock().as_deref_mut()
    {
        // If play continues, the next tick retries the write and reports the error.
        let _ = recorder.flush();
    }
}

/// The replay file of the run in progress.
pub(crate) struct Recording {
    recorder: Arc<SharedRecorder>,
    path: PathBuf,
}

impl Recording {
    pub fn start(
        directories: &UserDirectories,
        source: &LevelSource,
        simulation: &Simulation,
    ) -> Result<Self> {
        let path = directories.create_unique_path("replays", source, "replay")?;
        let recorder = Arc::new(Mutex::new(Some(Recorder::create(&path, source, simulation)?)));
        *lock_ignoring_poison(&ActiveRecorder::for_current_thread().0) = Arc::downgrade(&recorder);
        teeter_runner::print_to_stderr(format_args!("recording to {}", path.display()));
        Ok(Self { recorder, path })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Applies `operation` to the recorder, unless the run is over.
    fn with_recorder(
        &mut self,
        operation: impl FnOnce(&mut Recorder) -> Result<(), Error>,
    ) -> Result<()> {
        Ok(lock_ignoring_poison(&self.recorder).as_mut().map_or(Ok(()), operation)?)
    }

    /// Records the tick that `input` just produced. Closes the file when the player reaches the
    /// goal.
    pub fn record(&mut self, input: Input, simulation: &Simulation) -> Result<()> {
        self.with_recorder(|recorder| recorder.record(input, simulation))?;
        if simulation.outcome().is_some() { self.finish() } else { Ok(()) }
    }

    pub fn record_accessibility_option(&mut self, name: &str) -> Result<()> {
        self.with_recorder(|recorder| recorder.record_accessibility_option(name))
    }

    pub fn flush(&mut self) -> Result<()> {
        self.with_recorder(Recorder::flush)
    }

    pub fn finish(&mut self) -> Result<()> {
        Ok(lock_ignoring_poison(&self.recorder).take().map_or(Ok(()), Recorder::finish)?)
    }

    /// Adds a mark (a bookmark for the replay viewer) at the current tick, and moves the replay to
    /// `kept/`, where recording continues.
    pub fn mark_and_keep(
        &mut self,
        directories: &UserDirectories,
        simulation: &Simulation,
    ) -> Result<()> {
        self.with_recorder(|recorder| recorder.add_mark(simulation.tick()))?;
        self.flush()?;
        let kept_path = directories
            .create_subdirectory("kept")?
            .join(self.path.file_name().expect("a replay path should end in a file name"));
        match &mut *lock_ignoring_poison(&self.recorder) {
            Some(recorder) => recorder.move_to(&kept_path)?,
            None => disk::rename(&self.path, &kept_path)
                .with_context(|| format!("cannot move the replay to {}", kept_path.display()))?,
        }
        self.path = kept_path;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use teeter_core::Setup;
    use teeter_runner::{LevelLoader, Replay};

    use super::*;

    #[test]
    fn flush_of_active_recording_completes_the_replay_and_recording_continues() {
        let home = tempfile::tempdir().unwrap();
        let level_text = "[[track]]\npoints = [[0, 0, 0], [9, 0, 0]]".to_owned();
        let source = LevelLoader::standard().parse_text("a.toml", level_text).unwrap();
        let mut simulation = Simulation::new(source.level(), Setup::default());
        let directories = UserDirectories::from_root(home.path());
        let mut recording = Recording::start(&directories, &source, &simulation).unwrap();
        for expected_tick_count in [7, 14] {
            for _ in 0..7 {
                simulation.step(Input::NONE);
                recording.record(Input::NONE, &simulation).unwrap();
            }
            assert!(Replay::open(recording.path()).unwrap().is_truncated);
            flush_active_recording();
            let replay = Replay::open(recording.path()).unwrap();
            assert_eq!(
                (replay.get_tick_count(), replay.is_truncated),
                (expected_tick_count, false)
            );
        }
    }
}
